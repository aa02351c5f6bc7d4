"""Set-indexed processes, their paths, filtrations and compensators."""

from pointproc.processes.compensator import StarCompensator
from pointproc.processes.filtrations import (
    Filtration,
    JointFiltration,
    MinimalFiltration,
    PoissonFiltration,
)
from pointproc.processes.paths import Path, PointPath
from pointproc.processes.points import (
    EmpiricalPointProcess,
    PointProcess,
    PoissonProcess,
    SingleJumpProcess,
)
from pointproc.processes.process import JointProcess, SetIndexedProcess

__all__ = [
    "EmpiricalPointProcess",
    "Filtration",
    "JointFiltration",
    "JointProcess",
    "MinimalFiltration",
    "Path",
    "PointPath",
    "PointProcess",
    "PoissonFiltration",
    "PoissonProcess",
    "SetIndexedProcess",
    "SingleJumpProcess",
    "StarCompensator",
]
