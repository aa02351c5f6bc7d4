"""Derive rates symbolically. They are candidates, until the guard has confirmed them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import sympy as sp

from pointproc.errors import NoMass, NotRegularlyVarying, RateUndecided
from pointproc.geometry import Orthant, Rectangles
from pointproc.measures import CdfMeasure, DensityMeasure
from pointproc.measures.cumulative import mass_between
from pointproc.numerics.symbolic.exact import Centre, evaluate
from pointproc.rates.rate import Rate, undecided
from pointproc.rates.symbolic import ridges
from pointproc.rates.symbolic.cones import directions
from pointproc.rates.symbolic.expansion import S, Term
from pointproc.rates.symbolic.leading import by_cones, dominant_term
from pointproc.rates.symbolic.primitives import integral_over_sides, over_far_sides
from pointproc.rates.symbolic.series import less


def _far_corner(at: Centre, orthant: Orthant) -> list[sp.Expr]:
    sides = zip(at.exact, orthant, directions(len(at)), strict=True)
    return [x + sign * S * side for x, sign, side in sides]


def local_density(measure: DensityMeasure, at: Centre, orthant: Orthant) -> sp.Expr:
    """Return the density at ``at + orthant * S * t``."""
    corner = _far_corner(at, orthant)
    return measure.expr.xreplace(dict(zip(measure.variables, corner, strict=True)))


def from_cdf(measure: CdfMeasure, at: Centre, orthant: Orthant) -> Rate:
    """Expand the signed sum of the distribution function over the box's corners."""
    sides = zip(_far_corner(at, orthant), at.exact, orthant, strict=True)
    mass = mass_between(measure.expr, measure.bounds, [(x, far)[::e] for far, x, e in sides])
    term = dominant_term(lambda cone: mass, measure.dim)
    return _rate(_index(term.order), term.log_power, term.coefficient, measure.dim)


def along_rays(density: sp.Expr, dim: int) -> Rate:
    """Expand the density, and integrate its leading term over the box."""
    try:
        t, term = directions(dim), dominant_term(lambda cone: density, dim)
    except NoMass:
        if ridges.has_curved_seam(density, dim):
            raise RateUndecided("the density vanishes along rays, but may have a ridge") from None
        raise
    index = _index(term.order + dim)
    if (rate := _integrated(term, t, index, dim)) is None:
        return by_quadrature(term, index, dim)
    shape = sp.factor_terms(term.coefficient) / rate.constant
    return replace(rate, density=rate.W.diff(t[0]) if dim == 1 else shape)


def across_ridge(density: sp.Expr, dim: int, axis: int) -> Rate:
    """Integrate along one axis exactly, expand that, and integrate over the other axes."""
    term = ridges.section_term(density, dim, axis)
    others = [side for k, side in enumerate(directions(dim)) if k != axis]
    if (rate := _integrated(term, others, _index(term.order + dim - 1), dim)) is None:
        raise RateUndecided("the density has a ridge, along which it has no closed-form integral")
    return rate


def _integrated(term: Term, sides: Sequence[sp.Symbol], index: sp.Expr, dim: int) -> Rate | None:
    integrand = term.coefficient.rewrite([sp.Min, sp.Max], sp.Piecewise)
    if (found := integral_over_sides(integrand, sides, directions(dim), index)) is None:
        return None
    mass, positive = found
    return _rate(index, term.log_power, by_cones(mass, dim), dim, positive)


def by_quadrature(term: Term, index: sp.Expr, dim: int) -> Rate:
    """Return the rate of a density's leading term, with W as an integral."""
    t = directions(dim)
    scale, shape = sp.factor_terms(term.coefficient).as_independent(*t, as_Add=False)
    if scale.is_negative:
        scale, shape = -scale, -shape
    mass = over_far_sides(shape, t, index)
    measure = DensityMeasure(shape, dict.fromkeys(t, (0, 1)))
    if measure.parameters:
        at_one = mass.xreplace(dict.fromkeys(t, sp.S.One))
    else:
        unit = Rectangles.between(np.ones((1, dim)))
        at_one = sp.exp(sp.Float(measure.log_masses(Centre.origin(dim), unit)[0]))
    conditions = _all_positive([index, scale])
    return Rate(
        index, term.log_power, scale * at_one, mass / at_one, dim, shape / at_one, conditions
    )


def _index(order: sp.Expr) -> sp.Expr:
    if order == 0:
        raise NotRegularlyVarying("the mass vanishes more slowly than every power: its index is 0")
    if less(order, sp.S.Zero):
        raise RateUndecided("the leading term of the density is not integrable")
    return order


def _rate(
    index: sp.Expr, log_power: sp.Expr, mass: sp.Expr, dim: int, positive: Sequence[sp.Expr] = ()
) -> Rate:
    """Return the rate in which ``constant * W`` is ``mass``, if all of ``positive`` are."""
    t = directions(dim)
    scale, shape = sp.factor_terms(_without_zeros(mass, t)).as_independent(*t, as_Add=False)
    at_one = shape.xreplace(dict.fromkeys(t, sp.S.One))
    constant = scale * at_one
    if not constant.free_symbols and not evaluate(constant).is_positive:
        raise RateUndecided(f"the leading term {mass} is not a positive mass")
    W = t[0] ** index if dim == 1 else sp.piecewise_fold(sp.powsimp(shape, combine="exp") / at_one)
    conditions = _all_positive([index, *positive, constant])
    return Rate(index, log_power, constant, W, dim, conditions=conditions)


def _without_zeros(mass: sp.Expr, t: Sequence[sp.Symbol]) -> sp.Expr:
    """Drop the terms of a polynomial whose coefficients are zero in disguise."""
    if mass.free_symbols - set(t) or not mass.is_polynomial(*t):
        return mass
    terms = sp.Poly(mass, *t, domain=sp.EXRAW).terms()
    kept = [level * sp.prod(map(sp.Pow, t, powers)) for powers, level in terms if evaluate(level)]
    return mass if len(kept) == len(terms) else sp.Add(*kept)


def _all_positive(values: Sequence[sp.Expr]) -> tuple[sp.Rel, ...]:
    """Return the conditions, each without the factors that earlier ones have made positive."""
    known: list[sp.Expr] = []
    for value in values:
        doubtful = (
            factor
            for factor in sp.Mul.make_args(value)
            # Beta functions are positive where they are defined, which SymPy does not know.
            if (base := factor.as_base_exp()[0]) not in known and not isinstance(base, sp.beta)
            if not (factor.is_positive or base.is_positive)
        )
        known.append(sp.Mul(*doubtful))
    return undecided(x > 0 for x in known if x.free_symbols)
