"""Set-indexed processes, their paths, filtrations and compensators."""

from pointproc.processes.compensator import StarCompensator
from pointproc.processes.empirical import EmpiricalPointProcess, SampleProcess, SingleJumpProcess
from pointproc.processes.filtrations import (
    Filtration,
    JointFiltration,
    MinimalFiltration,
    PoissonFiltration,
)
from pointproc.processes.paths import Path
from pointproc.processes.point_path import PointPath
from pointproc.processes.points import PointProcess
from pointproc.processes.poisson import PoissonProcess
from pointproc.processes.process import JointProcess, SetIndexedProcess
from pointproc.processes.superposition import superpose
from pointproc.processes.transforms import transform
from pointproc.processes.weighting import integral, thin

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
    "SampleProcess",
    "SetIndexedProcess",
    "SingleJumpProcess",
    "StarCompensator",
    "integral",
    "superpose",
    "thin",
    "transform",
]
