"""Set-indexed point processes: from a law and a point to the rate, the limit and simulations."""

from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from threading import RLock
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pointproc import copulas, diagnostics, measures
    from pointproc import extremes as extremes
    from pointproc import frontier as frontier
    from pointproc import inference as inference
    from pointproc import neighbours as neighbours
    from pointproc import testing as testing
    from pointproc.copulas import SklarLaw
    from pointproc.errors import (
        AccuracyError,
        InfiniteMass,
        NoCompensator,
        NoDensity,
        NoFit,
        NoMass,
        NotRegularlyVarying,
        RateUndecided,
        TooLarge,
    )
    from pointproc.geometry import (
        Ball,
        Box,
        Cube,
        Rectangles,
        Region,
        Where,
        increment,
        meet,
        orthants,
        precedes,
    )
    from pointproc.laws import CdfLaw, DensityLaw, HazardLaw, Law, MixtureLaw, ProductLaw, as_law
    from pointproc.limits import (
        Convergence,
        JointLimit,
        MaximaLimit,
        PoissonLimit,
        Study,
        poisson_distance,
        study,
    )
    from pointproc.normalisation import Normalisation
    from pointproc.numerics.symbolic.exact import Centre
    from pointproc.numerics.symbolic.timeouts import time_limit
    from pointproc.processes import (
        ClusterProcess,
        EmpiricalPointProcess,
        Filtration,
        HawkesProcess,
        Hazard,
        IntensityProcess,
        JointFiltration,
        JointProcess,
        MinimalFiltration,
        Patch,
        Path,
        PointPath,
        PointProcess,
        PoissonFiltration,
        PoissonProcess,
        Realisations,
        RenewalProcess,
        SampleProcess,
        SequenceProcess,
        SetIndexedProcess,
        SingleJumpProcess,
        StarCompensator,
        independent,
        integral,
        mark,
        sharing,
        superpose,
        thin,
        transform,
    )
    from pointproc.rates import NumericalRate, Rate

__version__ = version("pointproc")

__all__ = [
    "AccuracyError",
    "Ball",
    "Box",
    "CdfLaw",
    "Centre",
    "ClusterProcess",
    "Convergence",
    "Cube",
    "DensityLaw",
    "EmpiricalPointProcess",
    "Filtration",
    "HawkesProcess",
    "Hazard",
    "HazardLaw",
    "InfiniteMass",
    "IntensityProcess",
    "JointFiltration",
    "JointLimit",
    "JointProcess",
    "Law",
    "MaximaLimit",
    "MinimalFiltration",
    "MixtureLaw",
    "NoCompensator",
    "NoDensity",
    "NoFit",
    "NoMass",
    "Normalisation",
    "NotRegularlyVarying",
    "NumericalRate",
    "Patch",
    "Path",
    "PointPath",
    "PointProcess",
    "PoissonFiltration",
    "PoissonLimit",
    "PoissonProcess",
    "ProductLaw",
    "Rate",
    "RateUndecided",
    "Realisations",
    "Rectangles",
    "Region",
    "RenewalProcess",
    "SampleProcess",
    "SequenceProcess",
    "SetIndexedProcess",
    "SingleJumpProcess",
    "SklarLaw",
    "StarCompensator",
    "Study",
    "TooLarge",
    "Where",
    "as_law",
    "copulas",
    "diagnostics",
    "increment",
    "independent",
    "integral",
    "mark",
    "measures",
    "meet",
    "orthants",
    "poisson_distance",
    "precedes",
    "sharing",
    "study",
    "superpose",
    "thin",
    "time_limit",
    "transform",
]

_LAYERS = (
    "errors",
    "numerics.symbolic.timeouts",
    "geometry",
    "numerics.symbolic.exact",
    "rates",
    "laws",
    "normalisation",
    "processes",
    "limits",
    "copulas",
)


_LOADING = RLock()  # two threads that import SymPy at once may each see half of it


def __getattr__(name: str) -> Any:
    """Load each name on first use, so that a program pays only for its layers."""
    with _LOADING:
        if name.isidentifier() and find_spec(f"pointproc.{name}"):
            return import_module(f"pointproc.{name}")
        for layer in _LAYERS if name in __all__ else ():
            if hasattr(module := import_module(f"pointproc.{layer}"), name):
                return globals().setdefault(name, getattr(module, name))
    raise AttributeError(f"module 'pointproc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "extremes", "frontier", "inference", "neighbours", "testing"]
