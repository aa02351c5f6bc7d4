"""Extremes on data: the Poisson limit at the end of one column, or at a corner of several."""

from pointproc.extremes.asymptotic import DependenceTest, dependence_test
from pointproc.extremes.clusters import Clusters, ExtremalIndex, decluster, extremal_index
from pointproc.extremes.counts import Exceedances, exceedances
from pointproc.extremes.curves import ThresholdCurve, chi, chi_bar, eta_curve
from pointproc.extremes.eta import TailDependence, tail_dependence
from pointproc.extremes.joint_fit import JointFit, fit_joint
from pointproc.extremes.probability import JointProbability, joint_probability
from pointproc.extremes.rank_path import corner_path
from pointproc.extremes.return_curves import ReturnCurve
from pointproc.extremes.return_periods import Probability
from pointproc.extremes.shape import EmpiricalW, empirical_W
from pointproc.extremes.tail_fit import ReturnLevel, TailFit, fit_tail

__all__ = [
    "Clusters",
    "DependenceTest",
    "EmpiricalW",
    "Exceedances",
    "ExtremalIndex",
    "JointFit",
    "JointProbability",
    "Probability",
    "ReturnCurve",
    "ReturnLevel",
    "TailDependence",
    "TailFit",
    "ThresholdCurve",
    "chi",
    "chi_bar",
    "corner_path",
    "decluster",
    "dependence_test",
    "empirical_W",
    "eta_curve",
    "exceedances",
    "extremal_index",
    "fit_joint",
    "fit_tail",
    "joint_probability",
    "tail_dependence",
]
