"""The second term of a small box's mass, where a formula has one that is a power."""

import numpy as np
import sympy as sp

from pointproc.errors import RateUndecided
from pointproc.geometry import Orthant, Rectangles
from pointproc.measures import CdfMeasure, DensityMeasure
from pointproc.measures.cumulative import mass_between
from pointproc.numerics.symbolic.exact import Centre
from pointproc.rates import guard
from pointproc.rates.rate import Rate
from pointproc.rates.symbolic.cones import Cone
from pointproc.rates.symbolic.expansion import S, leading_term, on_cones
from pointproc.rates.symbolic.parameters import admissible_values


def second_term(
    measure: DensityMeasure | CdfMeasure, at: Centre, orthant: Orthant, rate: Rate
) -> tuple[sp.Expr, sp.Expr]:
    """Return τ and V, for which ``F(h t) / F(h) - W(t)`` is asymptotic to ``h**τ V(t)``."""
    if rate.log_power != 0 or rate.drifts:
        raise RateUndecided("the rate has a slowly varying factor, so the approach is logarithmic")
    t, weights = rate.variables, rate.weights
    axes = zip(at.exact, orthant, t, weights, strict=True)
    far = [x + sign * S**weight * side for x, sign, side, weight in axes]
    if isinstance(measure, CdfMeasure):
        sides = [(x, y)[::sign] for x, y, sign in zip(at.exact, far, orthant, strict=True)]
        local = mass_between(measure.expr, measure.bounds, sides)
    else:
        moved = measure.expr.xreplace(dict(zip(measure.variables, far, strict=True)))
        local = moved * S ** sum(weights)

    def next_term(cone: Cone) -> tuple[sp.Expr, sp.Expr]:
        first = leading_term(local, cone)
        second = leading_term(local - first.coefficient * S**first.order, cone)
        if first.order != rate.index or second.log_power != 0 or second.order == sp.oo:
            raise RateUndecided("the second term of the mass is not a power")
        return second.order - first.order, second.coefficient

    if len(found := {term for _, term in on_cones(measure.dim, next_term)}) > 1:
        raise RateUndecided("the second term of the mass changes with the direction")
    ((order, mass),) = found
    if mass == 0:
        return sp.oo, mass
    if isinstance(measure, DensityMeasure):
        inner = sp.symbols(f"u:{len(t)}", positive=True, cls=sp.Dummy)
        limits = [(u, 0, side) for u, side in zip(inner, t, strict=True)]
        mass = sp.integrate(sp.expand(mass.xreplace(dict(zip(t, inner, strict=True)))), *limits)
    shape = (mass - mass.xreplace(dict.fromkeys(t, sp.S.One)) * rate.W) / rate.constant
    if shape.has(sp.Integral, sp.oo, sp.zoo, sp.nan):
        raise RateUndecided("the second term of the density has no finite closed-form integral")
    for values in admissible_values(measure, at, orthant, rate.conditions, with_extremes=False):
        trial = measure.bare(values), at.subs(values), orthant, rate.subs(values)
        _confirm(*trial, float(order.xreplace(values)), shape.xreplace(values))
    return order, sp.factor_terms(shape)


def _confirm(
    measure: DensityMeasure | CdfMeasure,
    at: Centre,
    orthant: Orthant,
    rate: Rate,
    order: float,
    shape: sp.Expr,
) -> None:
    """Compare at the scale where the term is 1e-5: above rounding, and far above the next one."""
    sides, h = guard.shapes(rate.dim), 1e-5 ** (1 / order)
    corners = sides * h ** np.array(rate.weights, dtype=float) * orthant
    logs = measure.log_masses(at, Rectangles.between(corners))
    found = (np.exp(logs - logs[0]) - rate(sides)) / 1e-5
    claimed = [float(shape.xreplace(dict(zip(rate.variables, x, strict=True)))) for x in sides]
    if not np.allclose(found, claimed, rtol=0, atol=0.05 * np.abs(claimed).max()):
        raise RateUndecided("the masses do not confirm the second term that was derived")
