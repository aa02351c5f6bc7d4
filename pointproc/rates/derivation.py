"""From the formula of a density or a distribution function to its rate at a point."""

import itertools
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import sympy as sp

from pointproc.errors import (
    AccuracyError,
    InfiniteMass,
    NoMass,
    NotRegularlyVarying,
    RateUndecided,
    VanishesRapidly,
)
from pointproc.geometry import Orthant, Rectangles
from pointproc.measures import CdfMeasure, DensityMeasure
from pointproc.measures.cumulative import value_at
from pointproc.numerics.exact import Centre
from pointproc.rates import guard
from pointproc.rates.cones import Cone, directions
from pointproc.rates.expansion import Oscillates, S, Term, leading_term, on_cones, resolve
from pointproc.rates.primitives import box_integral
from pointproc.rates.rate import Rate
from pointproc.rates.series import least, less, missing_order


@lru_cache(maxsize=1024)
def derive(measure: DensityMeasure | CdfMeasure, at: Centre, orthant: Orthant) -> Rate:
    """Return the rate of a formula, once the numerical masses have confirmed it."""
    if measure.parameters:
        raise RateUndecided(f"{measure} has free symbols; substitute numbers for them")

    def log_mass(sides: np.ndarray) -> np.ndarray:
        return measure.log_masses(at, Rectangles.between(sides * orthant))

    dim = measure.dim
    try:
        try:
            rate = _expand(measure, at, orthant)
        except NoMass:
            guard.confirm_no_mass(dim, log_mass)
            raise
        except Oscillates:
            if guard.keeps_oscillating(dim, log_mass):
                raise NotRegularlyVarying("the mass oscillates at every scale") from None
            raise
        except VanishesRapidly:
            # A density may vanish rapidly along every ray, and still have a ridge.
            may_hide_ridge = dim > 1 and isinstance(measure, DensityMeasure)
            if may_hide_ridge and not guard.decays_rapidly(dim, log_mass):
                raise RateUndecided("the density is not regular along rays") from None
            raise
        guard.confirm(rate, log_mass)
    except (AccuracyError, InfiniteMass) as error:
        raise RateUndecided(f"the rate could not be confirmed numerically: {error}") from error
    return rate


def _expand(measure: DensityMeasure | CdfMeasure, at: Centre, orthant: Orthant) -> Rate:
    t = directions(measure.dim)
    point = [x + sign * S * side for x, sign, side in zip(at.exact, orthant, t, strict=True)]
    if isinstance(measure, DensityMeasure):
        term = dominant_term(
            measure.expr.xreplace(dict(zip(measure.variables, point, strict=True))), t
        )
        return _from_density(term, t)
    corners = itertools.product(
        *([(far, sign), (x, -sign)] for far, x, sign in zip(point, at.exact, orthant, strict=True))
    )
    mass = sp.Add(
        *(
            sp.prod(signs) * value_at(measure.expr, measure.bounds, corner)
            for corner, signs in (zip(*pairs, strict=True) for pairs in corners)
        )
    )
    term = dominant_term(mass, t)
    return normalised(_index(term.order), term.log_power, term.coefficient, len(t))


def dominant_term(expr: sp.Expr, t: Sequence[sp.Symbol]) -> Term:
    """Return the largest leading term of all directions, with zero where another cone leads."""
    found = on_cones(len(t), lambda cone: leading_term(expr, cone))
    terms = [term for _, term in found if term.coefficient != 0]
    if not terms:
        raise NoMass("the law has no mass next to the centre")
    order, log_power = dominant([(term.order, term.log_power) for term in terms])
    if order == sp.oo:
        raise VanishesRapidly("the mass vanishes faster than every power")
    pieces = [
        (
            cone,
            term.coefficient if (term.order, term.log_power) == (order, log_power) else sp.S.Zero,
        )
        for cone, term in found
    ]
    return Term(_pieced(pieces), order, log_power)


def dominant(sizes: Sequence[tuple[sp.Expr, sp.Expr]]) -> tuple[sp.Expr, sp.Expr]:
    """Return the pair (a, b) for which s**a * L**b is largest."""
    orders = least(order for order, _ in sizes)
    logs = least(-log_power for order, log_power in sizes if order == orders[0])
    for tied in (orders, logs):
        if len(tied) > 1:
            raise missing_order(*tied[:2])
    return orders[0], -logs[0]


def _pieced(pieces: list[tuple[Cone, sp.Expr]]) -> sp.Expr:
    *first, (cone, last) = ((cone, _tidy(value, cone.variables)) for cone, value in pieces)
    if len(first) == 1 and last != 0 and first[0][1] != 0:
        other = first[0][1]
        slope = _tidy((last - other) / cone.conditions[0].lhs, cone.variables)
        if slope.is_number and slope != 0:  # the two agree on their common edge
            larger = slope.is_positive == isinstance(cone.conditions[0], sp.StrictGreaterThan)
            scale, side = last.as_coeff_Mul()
            return scale * (sp.Max if larger == (scale > 0) else sp.Min)(other / scale, side)
    return sp.Piecewise(*((value, sp.And(*cone.conditions)) for cone, value in first), (last, True))


def _tidy(expr: sp.Expr, t: Sequence[sp.Symbol]) -> sp.Expr:
    """Factor a rational function. Its coefficients are masked: exp(p/q) would have degree p."""
    if not expr.is_rational_function(*t) or expr.count_ops() > 100:
        return expr
    masks = {x: sp.Dummy() for x in expr.atoms(sp.Pow, sp.Function, sp.Float) if not x.has(*t)}
    return sp.factor(expr.xreplace(masks)).xreplace({mask: x for x, mask in masks.items()})


def _index(order: sp.Expr) -> sp.Expr:
    if order == 0:
        raise NotRegularlyVarying("the mass vanishes more slowly than every power: its index is 0")
    if not less(sp.S.Zero, order):
        raise missing_order(order, sp.S.Zero)
    return order


def _from_density(term: Term, t: Sequence[sp.Symbol]) -> Rate:
    index, intensity = _index(term.order + len(t)), term.coefficient
    mass = box_integral(intensity.rewrite([sp.Min, sp.Max], sp.Piecewise), t, index)
    if mass is not None:
        mass = _pieced(on_cones(len(t), lambda cone: resolve(mass, cone)))
        return normalised(index, term.log_power, mass, len(t), intensity)
    unit = Rectangles.between(np.ones((1, len(t))))
    measure = DensityMeasure(intensity, dict.fromkeys(t, (0, 1)))
    constant = sp.exp(sp.Float(measure.log_masses(Centre.origin(len(t)), unit)[0]))
    u = sp.symbols(f"u1:{len(t) + 1}", positive=True)
    integrand = intensity.xreplace(dict(zip(t, u, strict=True))) / constant
    W = sp.Integral(integrand, *((inner, 0, side) for inner, side in zip(u, t, strict=True)))
    return Rate(index, term.log_power, constant, W, len(t), intensity / constant)


def normalised(
    index: sp.Expr, log_power: sp.Expr, mass: sp.Expr, dim: int, density: sp.Expr | None = None
) -> Rate:
    """Return the rate in which ``constant * W`` is ``mass``, with that density if it is known."""
    t = directions(dim)
    scale, shape = sp.factor_terms(mass).as_independent(*t, as_Add=False)
    at_one = shape.xreplace(dict.fromkeys(t, sp.S.One))
    if (scale * at_one).is_number and not (scale * at_one).evalf().is_positive:
        raise RateUndecided(f"the leading term {mass} is not a positive mass")
    W = t[0] ** index if dim == 1 else shape / at_one
    if density is not None:
        density = W.diff(t[0]) if dim == 1 else sp.factor_terms(density) / scale / at_one
    return Rate(index, log_power, scale * at_one, W, dim, density)
