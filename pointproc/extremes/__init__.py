"""Joint extremes on data: the Poisson limit at a corner, read from a sample's ranks."""

from pointproc.extremes.asymptotic import DependenceTest, dependence_test
from pointproc.extremes.counts import Exceedances, exceedances
from pointproc.extremes.curves import ThresholdCurve, chi, chi_bar, eta_curve
from pointproc.extremes.eta import TailDependence, tail_dependence
from pointproc.extremes.probability import JointProbability, joint_probability
from pointproc.extremes.rank_path import corner_path
from pointproc.extremes.shape import EmpiricalW, empirical_W

__all__ = [
    "DependenceTest",
    "EmpiricalW",
    "Exceedances",
    "JointProbability",
    "TailDependence",
    "ThresholdCurve",
    "chi",
    "chi_bar",
    "corner_path",
    "dependence_test",
    "empirical_W",
    "eta_curve",
    "exceedances",
    "joint_probability",
    "tail_dependence",
]
