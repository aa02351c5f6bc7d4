"""Set-indexed processes, their paths, filtrations and compensators."""

from pointproc.processes.compensators.filtrations import (
    Filtration,
    JointFiltration,
    MinimalFiltration,
    PoissonFiltration,
)
from pointproc.processes.compensators.star_compensator import StarCompensator
from pointproc.processes.empirical import EmpiricalPointProcess, SampleProcess, SingleJumpProcess
from pointproc.processes.operations.superposition import superpose
from pointproc.processes.operations.transforms import transform
from pointproc.processes.operations.weighting import integral, thin
from pointproc.processes.paths.path import Path
from pointproc.processes.paths.point_path import PointPath
from pointproc.processes.point_process import PointProcess
from pointproc.processes.poisson_process import PoissonProcess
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
    "SampleProcess",
    "SetIndexedProcess",
    "SingleJumpProcess",
    "StarCompensator",
    "integral",
    "superpose",
    "thin",
    "transform",
]
