"""Set-indexed point processes: from a law and a point to the rate, the limit and simulations."""

from importlib.metadata import version

from pointproc import copulas, measures
from pointproc.errors import (
    AccuracyError,
    InfiniteMass,
    NoDensity,
    NoMass,
    NotRegularlyVarying,
    RateUndecided,
    TooLarge,
)
from pointproc.geometry import Box, Cube, Region, increment, meet, orthants, precedes
from pointproc.laws import CdfLaw, DensityLaw, Law, MixtureLaw, ProductLaw, as_law
from pointproc.limits import Convergence, JointLimit, PoissonLimit, poisson_distance
from pointproc.numerics.worker import time_limit
from pointproc.processes import (
    EmpiricalPointProcess,
    Filtration,
    JointFiltration,
    JointProcess,
    MinimalFiltration,
    Path,
    PointPath,
    PointProcess,
    PoissonFiltration,
    PoissonProcess,
    SetIndexedProcess,
    SingleJumpProcess,
    StarCompensator,
)
from pointproc.rates import NumericalRate, Rate

__version__ = version("pointproc")

__all__ = [
    "AccuracyError",
    "Box",
    "CdfLaw",
    "Convergence",
    "Cube",
    "DensityLaw",
    "EmpiricalPointProcess",
    "Filtration",
    "InfiniteMass",
    "JointFiltration",
    "JointLimit",
    "JointProcess",
    "Law",
    "MinimalFiltration",
    "MixtureLaw",
    "NoDensity",
    "NoMass",
    "NotRegularlyVarying",
    "NumericalRate",
    "Path",
    "PointPath",
    "PointProcess",
    "PoissonFiltration",
    "PoissonLimit",
    "PoissonProcess",
    "ProductLaw",
    "Rate",
    "RateUndecided",
    "Region",
    "SetIndexedProcess",
    "SingleJumpProcess",
    "StarCompensator",
    "TooLarge",
    "as_law",
    "copulas",
    "increment",
    "measures",
    "meet",
    "orthants",
    "poisson_distance",
    "precedes",
    "time_limit",
]
