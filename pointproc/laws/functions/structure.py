"""Rates of functions that follow from their structure. Each is held to the function's masses."""

import itertools
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import sympy as sp

from pointproc.errors import AccuracyError, InfiniteMass, NoDensity, NoMass, VanishesRapidly
from pointproc.geometry import Box, Orthant, Rectangles, Where
from pointproc.laws.law import Law
from pointproc.laws.tails.scipy_ends import with_formula
from pointproc.measures.integration.curved_sets import log_mass_of
from pointproc.measures.integration.weighted import WeightedMeasure
from pointproc.measures.integration.weights import PositiveWeight, as_weight
from pointproc.numerics.symbolic.exact import Centre, power
from pointproc.numerics.symbolic.variables import symbols
from pointproc.rates import Rate, guard, mixture_rate
from pointproc.rates.symbolic.cones import directions


def confirmed(rate: Rate | None, law: Law, at: Centre, orthant: Orthant) -> Rate | None:
    """Return the rate, unless the masses contradict it."""
    if rate is not None:
        with suppress(
            AccuracyError
        ):  # it is a theorem, which needs no masses that are out of reach
            guard.confirm(rate, guard.masses_of(law, at, orthant), may_hide_mass=False)
    return rate


def _on_the_line(rate: Rate, degree: sp.Expr, factor: sp.Expr) -> Rate:
    """Return the rate of a variable that is of the order of the side to a power."""
    index, constant = rate.index / degree, factor * rate.constant / degree**rate.log_power
    return Rate(index, rate.log_power, constant, directions(1)[0] ** index, 1)


def _is_exact(rate: Rate) -> bool:
    return not (rate.numerical or rate.drifts)


def homogeneous_rate(law: Law, g: sp.Expr, level: sp.Expr, side: int) -> Rate | None:
    """Return the rate where g - level is homogeneous about a point, and small only next to it.

    It is the law's rate there, times the limit's mean on the set where that difference is below 1.
    """
    x, size = symbols("x", law.dim), sp.Dummy(positive=True)
    for centre in _centres(law, g, level):
        gap = side * (g.xreplace({y: c + y for y, c in zip(x, centre.exact, strict=True)}) - level)
        scaled = sp.factor_terms(gap.xreplace({y: size * y for y in x}))
        shape, degree = scaled.as_coeff_exponent(size)
        if shape.has(size) or not degree.is_positive:
            continue
        unit, parts = Where(gap < 1, x), []
        for orthant in law.orthants_at(centre):
            if not np.isfinite(unit.reach.get(orthant, 0)).all():
                return None  # mass that W does not see may then add to the rate, or change it
            with suppress(NoMass, VanishesRapidly):
                if not _is_exact(rate := law.rate(centre, orthant)) or rate.singular:
                    return None
                mirrored = unit.condition([sign * y for sign, y in zip(orthant, x, strict=True)])
                log_mean = log_mass_of(rate.measure, Centre.origin(law.dim), Where(mirrored, x))
                parts.append(_on_the_line(rate, degree, sp.Float(np.exp(log_mean))))
        return mixture_rate(parts, [sp.S.One] * len(parts)) if parts else None
    return None


def _centres(law: Law, g: sp.Expr, level: sp.Expr) -> Iterator[Centre]:
    """Yield the origin and the support's corners, if g has this level there."""
    x = symbols("x", law.dim)
    for point in dict.fromkeys([(sp.S.Zero,) * law.dim, *itertools.product(*law.bounds)]):
        if (
            all(y.is_finite for y in point)
            and g.xreplace(dict(zip(x, point, strict=True))) == level
        ):
            yield Centre(point)


def one_large_variable(law: Law, g: sp.Expr) -> Rate | None:
    """Return the rate at +∞ of a sum or a product of independent variables with a power tail."""
    x, laws = symbols("x", law.dim), [with_formula(part) for part in law.factors]  # type: ignore[arg-type]
    if len(laws) < law.dim:
        return None
    slopes = [g.diff(y) for y in x]
    if all(slope.is_number for slope in slopes):
        # The sum is large when one term is: Feller (1971), section VIII.8.
        rates = [_tail(part, slope) for part, slope in zip(laws, slopes, strict=True)]
        heavy = [rate for rate in rates if rate is not None]
        is_known = heavy and all(map(_is_exact, heavy))
        return mixture_rate(heavy, [sp.S.One] * len(heavy)) if is_known else None
    if (scale := g / sp.Mul(*x)).is_number:
        return _breiman(laws, scale)
    return None


def _tail(law: Law, slope: sp.Expr) -> Rate | None:
    """Return the rate of slope * Y at +∞; None if that tail is light."""
    sign = int(sp.sign(slope))
    try:
        rate = law.rate(sign * sp.oo, -sign)
    except (NoMass, VanishesRapidly):
        return None
    return _on_the_line(rate, sp.S.One, power(abs(slope), rate.index)) if _is_exact(rate) else rate


def _breiman(laws: list[Law], scale: sp.Expr) -> Rate | None:
    """The heaviest factor's tail, times the others' moments of its index: Breiman (1965)."""
    tails = {(k, sign): _tail(law, sign * scale) for k, law in enumerate(laws) for sign in (1, -1)}
    heavy = {key: rate for key, rate in tails.items() if rate is not None}
    if not heavy or not all(map(_is_exact, heavy.values())):
        return None
    index = min(rate.index for rate in heavy.values())
    leaders = {key: rate for key, rate in heavy.items() if rate.index == index}
    if len(owners := {k for k, _ in leaders}) > 1:
        return None
    moments = {1: 1.0, -1: 0.0}  # of the others' product, on each side of zero
    for law in (law for k, law in enumerate(laws) if k not in owners):
        try:
            above, below = (_moment(law, index, sign) for sign in (1, -1))
        except (InfiniteMass, NoDensity):
            return None
        moments = {sign: moments[sign] * above + moments[-sign] * below for sign in (1, -1)}
    parts = [
        (rate, sp.Float(moments[sign])) for (_, sign), rate in leaders.items() if moments[sign]
    ]
    return mixture_rate(*zip(*parts, strict=True)) if parts else None


def _moment(law: Law, order: sp.Expr, sign: int) -> float:
    origin, (y,) = Centre.origin(1), symbols("x", 1)
    half: Rectangles = law.clipped(origin, Box(sign * np.inf).rectangles)
    if not half.solid[0]:
        return 0.0
    weight = PositiveWeight(as_weight(power(sp.Abs(y), order), 1, ()), lambda values: values.log)
    return float(np.exp(WeightedMeasure(law, origin, None, weight).log_integrals(half)[0]))
