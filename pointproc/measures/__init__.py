"""Measures on R^d, of any total mass: what laws, rates and Poisson processes have in common."""

from pointproc.measures.cumulative import CdfMeasure
from pointproc.measures.density import DensityMeasure
from pointproc.measures.measure import Measure, Support
from pointproc.measures.power import PowerMeasure

__all__ = ["CdfMeasure", "DensityMeasure", "Measure", "PowerMeasure", "Support"]
