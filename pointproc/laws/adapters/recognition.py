"""Recognise SciPy's distributions on the line by what they are, and give them their formulas."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp
from scipy import stats

from pointproc.laws.adapters.histogram import HistogramLaw
from pointproc.laws.adapters.identity import is_new_style, is_scipys_own
from pointproc.laws.adapters.scipy_laws import ScipyFamily, ScipyLaw
from pointproc.laws.families import FAMILIES, workable
from pointproc.laws.law import Law
from pointproc.measures import DensityMeasure
from pointproc.numerics.maps import Map
from pointproc.numerics.symbolic.exact import exact
from pointproc.numerics.symbolic.locking import locked

_FAR = 1000  # this many scales from zero, SciPy's own shift rounds too much


@locked
def from_classic(family: Any, *args: Any, **keywords: Any) -> Law:
    """Adapt an ``rv_continuous`` with its parameters, which may be SymPy numbers."""
    names = [*_shapes(family), "loc", "scale"]
    given = dict(zip(names, args, strict=False)) | keywords
    if any(np.ndim(value) for value in given.values()):
        raise ValueError(f"{family.name} has array parameters; use ProductLaw for a vector")
    values = {name: exact(value, name) for name, value in given.items()}
    if not all(value.is_number for value in values.values()):
        raise ValueError("SciPy takes no free symbols; use sympy.stats or DensityLaw")
    label = f"{family.name}({', '.join(f'{name}={value}' for name, value in given.items())})"
    loc, scale = values.get("loc", sp.S.Zero), values.get("scale", sp.S.One)
    if not (loc.is_finite and scale.is_finite and scale > 0):
        raise ValueError(f"SciPy does not accept the parameters of {label}")
    if type(family) is stats.rv_histogram:
        return HistogramLaw(family._hpdf[1:-1], float(scale) * family._hbins, loc)
    if is_own := is_scipys_own(family):
        if family.name == "t" and values["df"] == sp.oo:
            return from_classic(stats.norm, loc, scale)
        if family.name in FAMILIES:
            return _with_formula(family.name, label, **values)
    if abs(loc) > _FAR * scale:
        standard = from_classic(family, **{name: values[name] for name in _shapes(family)})
        return standard.image([Map.affine(loc, scale)])
    return ScipyLaw(_frozen(family, label, values), label, is_smooth=is_own)


def _frozen(family: Any, label: str, values: dict[str, sp.Expr]) -> Any:
    frozen = family(**{name: float(value) for name, value in values.items()})
    frozen.dist = family  # freezing builds the family anew, and forgets a subclass's own state
    if np.isnan(frozen.support()).any():
        raise ValueError(f"SciPy does not accept the parameters of {label}")
    return frozen


def _shapes(family: Any) -> list[str]:
    return (family.shapes or "").replace(",", " ").split()


@lru_cache(maxsize=256)
def _with_formula(title: str, label: str, /, **values: sp.Expr) -> Law:
    return as_formula(FAMILIES[title], getattr(stats, title), label, values)


def as_formula(
    formula: Callable[..., tuple[Any, ...]], family: Any, label: str, values: dict[str, sp.Expr]
) -> Law:
    """Return a classic family's law, whose density has this formula."""
    frozen = _frozen(family, label, values)
    loc, scale, x = values.get("loc", sp.S.Zero), values.get("scale", sp.S.One), sp.Dummy(real=True)
    shapes = [workable(values[name]) for name in _shapes(family)]
    density, *ends = formula((x - loc) / scale, *shapes)
    if density.has(sp.nan, sp.zoo, sp.oo, -sp.oo):  # an infinite parameter, read as a limit
        return ScipyLaw(frozen, label, is_smooth=True)
    support = {x: (loc + scale * ends[0], loc + scale * ends[1])}
    return ScipyFamily(frozen, label, DensityMeasure(density / scale, support))


@locked
def from_new(distribution: Any) -> Law:
    """Adapt a ``ContinuousDistribution``, through its classic twin if it has one."""
    if np.ndim(distribution.support()[0]):
        raise ValueError(f"{distribution} has array parameters; use ProductLaw for a vector")
    if np.isnan(distribution.support()).any():
        raise ValueError(f"SciPy does not accept the parameters of {distribution}")
    loc, scale, standard = sp.S.Zero, sp.S.One, distribution
    if is_new_style(distribution, "ShiftedScaledDistribution"):
        loc, scale = exact(distribution.loc, "loc"), exact(distribution.scale, "scale")
        standard = distribution._dist
    if type(standard) in (stats.Normal, type(stats.Normal())):
        mean, spread = exact(standard.mu, "mu"), exact(standard.sigma, "sigma")
        return from_classic(stats.norm, *map(_plain, (loc + scale * mean, abs(scale) * spread)))
    if type(standard) is stats.Uniform:
        low, high = sorted(loc + scale * exact(end, "a bound") for end in standard.support())
        return from_classic(stats.uniform, _plain(low), _plain(high - low))
    if (family := _classic_family(standard)) is not None and scale > 0:
        shapes = [getattr(standard, name) for name in _shapes(family)]
        return from_classic(family, *shapes, loc=_plain(loc), scale=_plain(scale))
    if scale < 0 or abs(loc) > _FAR * scale:
        return from_new(standard).image([Map.affine(loc, scale)])
    return ScipyLaw(distribution, str(distribution), is_smooth=_is_made_by_scipy(standard))


def _plain(number: sp.Expr) -> Any:
    """Return a number as the float that stands for it, if there is one; that prints better."""
    return float(number) if exact(float(number), "a parameter") == number else number


def _classic_family(distribution: Any) -> Any:
    """Return the classic family whose own methods ``make_distribution`` put into this class."""
    if type(distribution) is getattr(stats, "Logistic", None):
        return stats.logistic
    methods = (vars(type(distribution)).get(name) for name in ("_pdf_formula", "_logpdf_formula"))
    owners = (getattr(method, "__self__", None) for method in methods)
    return next((x for x in owners if isinstance(x, stats.rv_continuous)), None)


def _is_made_by_scipy(distribution: Any) -> bool:
    """Return whether its density is SciPy's own throughout, and so holds no narrow surprise."""
    if is_new_style(distribution, "TransformedDistribution"):
        return _is_made_by_scipy(distribution._dist)
    if (family := _classic_family(distribution)) is not None:
        return is_scipys_own(family)
    return type(distribution) in (stats.Normal, type(stats.Normal()), stats.Uniform)
