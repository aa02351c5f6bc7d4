"""Set-indexed processes, their paths, filtrations and compensators."""

from pointproc.measures.integration.weights import Weight
from pointproc.processes.cluster import ClusterProcess
from pointproc.processes.compensators.filtrations import Filtration
from pointproc.processes.compensators.hazard_measures import Hazard
from pointproc.processes.compensators.joint_filtration import JointFiltration
from pointproc.processes.compensators.own_filtrations import MinimalFiltration, PoissonFiltration
from pointproc.processes.compensators.star_compensator import StarCompensator
from pointproc.processes.empirical import EmpiricalPointProcess, SampleProcess, SingleJumpProcess
from pointproc.processes.hawkes import HawkesProcess
from pointproc.processes.intensity import HistoryFiltration, IntensityProcess
from pointproc.processes.measure_process import MeasureProcess
from pointproc.processes.operations.marking import mark
from pointproc.processes.operations.sampling import independent, sharing
from pointproc.processes.operations.superposition import superpose
from pointproc.processes.operations.thinning import thin
from pointproc.processes.operations.transforms import transform
from pointproc.processes.operations.weighting import integral
from pointproc.processes.paths.path import Path
from pointproc.processes.paths.point_path import PointPath
from pointproc.processes.point_process import PointProcess
from pointproc.processes.poisson_process import PoissonProcess
from pointproc.processes.process import JointProcess, SetIndexedProcess
from pointproc.processes.renewal import RenewalProcess
from pointproc.processes.sequence import SequenceProcess
from pointproc.processes.simulation.partition import Patch
from pointproc.processes.simulation.realisations import Realisations
from pointproc.processes.simulation.sources import Mark, Plan, Request, Source

__all__ = [
    "ClusterProcess",
    "EmpiricalPointProcess",
    "Filtration",
    "HawkesProcess",
    "Hazard",
    "HistoryFiltration",
    "IntensityProcess",
    "JointFiltration",
    "JointProcess",
    "Mark",
    "MeasureProcess",
    "MinimalFiltration",
    "Patch",
    "Path",
    "Plan",
    "PointPath",
    "PointProcess",
    "PoissonFiltration",
    "PoissonProcess",
    "Realisations",
    "RenewalProcess",
    "Request",
    "SampleProcess",
    "SequenceProcess",
    "SetIndexedProcess",
    "SingleJumpProcess",
    "Source",
    "StarCompensator",
    "Weight",
    "independent",
    "integral",
    "mark",
    "sharing",
    "superpose",
    "thin",
    "transform",
]
