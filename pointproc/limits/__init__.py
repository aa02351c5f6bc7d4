"""Poisson limits, their scales, and how fast they are reached."""

from pointproc.limits.convergence import Convergence
from pointproc.limits.decompounding import ClusterEstimate
from pointproc.limits.distance import poisson_distance
from pointproc.limits.evidence import Study
from pointproc.limits.joint_limit import JointLimit
from pointproc.limits.maxima_limit import MaximaLimit
from pointproc.limits.poisson_limit import PoissonLimit
from pointproc.limits.studies import study

__all__ = [
    "ClusterEstimate",
    "Convergence",
    "JointLimit",
    "MaximaLimit",
    "PoissonLimit",
    "Study",
    "poisson_distance",
    "study",
]
