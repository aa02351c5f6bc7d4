"""Rates with a scale per axis, as ordinary rates in other coordinates.

A box with sides h**w_j t_j is a box of one scale in the coordinates u_j = y_j**(1 / w_j).
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import sympy as sp

from pointproc._util.checks import require_dimension
from pointproc.errors import AccuracyError, OutOfTime
from pointproc.geometry import Orthant
from pointproc.measures import CdfMeasure, DensityMeasure
from pointproc.measures.cumulative import mass_between
from pointproc.measures.mapped import MappedMeasure
from pointproc.numerics.maps import Map, X
from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.exact import Centre, exact, power, rational
from pointproc.rates.derivation import FAILURES
from pointproc.rates.numerical import NumericalRate
from pointproc.rates.rate import SIDE, Rate
from pointproc.rates.symbolic.cones import Cone, Split, directions
from pointproc.rates.symbolic.expansion import S, leading_power

Weights: TypeAlias = tuple[sp.Expr, ...]
Powers: TypeAlias = tuple[sp.Expr, ...]  # of a monomial in the sides

_MOST_TERMS = 6  # of a sum that is no polynomial
_MOST_RATIO = 100


def as_weights(weights: Any, dim: int) -> Weights:
    """Return a user's weights, exactly, and scaled so that the least is 1."""
    if np.ndim(weights) != 1:
        raise ValueError(f"weights is 'auto' or one positive number for each axis, not {weights!r}")
    require_dimension(len(weights), dim, "the list of weights")
    found = [exact(x, "a weight") for x in weights]
    if not all(x.is_number and x.is_positive for x in found):
        raise ValueError(f"the weights must be finite and positive, not {weights!r}")
    if max(found) > _MOST_RATIO * min(found):
        raise ValueError(f"the weights may differ by a factor of {_MOST_RATIO} at most")
    return tuple(x / min(found) for x in found)


def whole_multiple(weights: Weights) -> sp.Expr:
    """Return a factor that makes the weights small whole numbers, so polynomials stay such."""
    multiple = math.lcm(*(x.q for x in weights)) if all(x.is_Rational for x in weights) else 1
    return sp.S(multiple if multiple * max(weights) <= 12 else 1)


def root_map(centre: sp.Expr, ends: tuple[sp.Expr, sp.Expr], weight: sp.Expr) -> Map:
    """Return y → the signed distance from the centre, to the power 1 / weight."""
    if weight == 1:
        return Map.affine(-centre, sp.S.One)

    def odd(x: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        if centre in ends:
            sign = 1 if centre == ends[0] else -1
            return sign * power(sign * x, exponent)
        return sp.Piecewise((power(x, exponent), x > 0), (-power(-x, exponent), True))

    low = (centre, sp.S.Zero) if centre == ends[0] else (-sp.oo, -sp.oo)
    high = (centre, sp.S.Zero) if centre == ends[1] else (sp.oo, sp.oo)
    domain, images = zip(low, high, strict=True)
    return Map(odd(X - centre, 1 / weight), centre + odd(X, weight), domain, images)


def in_own_sides(rate: Rate, weights: Weights, multiple: sp.Expr) -> Rate:
    """Return the rate in y, from that in the roots u_j = y_j**(1 / (multiple * w_j))."""
    pairs = list(zip(rate.variables, (multiple * x for x in weights), strict=True))
    roots = {t: power(t, 1 / x) for t, x in pairs}
    slopes = sp.prod(root.diff(t) for t, root in roots.items())
    constant = rate.constant.xreplace({sp.log(SIDE): sp.log(SIDE) / multiple})
    found = replace(
        rate,
        index=rate.index / multiple,
        constant=constant / multiple**rate.log_power,
        W=rate.W if isinstance(rate.W, sp.core.function.AppliedUndef) else rate.W.xreplace(roots),
        density=None if rate.density is None else rate.density.xreplace(roots) * slopes,
        weights=weights,
    )
    if not isinstance(found, NumericalRate):
        return found
    maps = [root_map(sp.S.Zero, (sp.S.Zero, sp.oo), x).reversed for _, x in pairs]
    return replace(found, magnified=MappedMeasure(found.magnified, maps))


def _log_slopes(rate: Rate) -> np.ndarray:
    """Return the gradient of log W in the log sides, for boxes of many shapes."""
    logs = np.random.default_rng(0).normal(scale=4, size=(8 * rate.dim, 1, rate.dim))
    corners = np.exp(logs + np.r_[np.zeros((1, rate.dim)), 0.1 * np.eye(rate.dim)])
    values = rate.log_W(corners.reshape(-1, rate.dim)).reshape(len(logs), -1)
    values = values[np.isfinite(values).all(axis=1)]
    return (values[:, 1:] - values[:, :1]) / 0.1


def is_corner(rate: Rate) -> bool:
    """Return whether the weights are a corner of the index: no others keep W homogeneous."""
    try:
        slopes = _log_slopes(rate)
    except AccuracyError:
        return False
    tolerance = 1e-2 if rate.numerical else 1e-6
    return bool(np.linalg.matrix_rank(slopes - slopes[:1], tol=tolerance) >= rate.dim - 1)


def idle_axes(rate: Rate) -> list[int]:
    """Return the axes on which W does not depend, so that all points have a zero there."""
    if not isinstance(rate.W, sp.core.function.AppliedUndef):
        return [k for k, t in enumerate(rate.variables) if not rate.W.has(t)]
    return np.flatnonzero(np.abs(rate.log_W(1 - np.eye(rate.dim) / 2)) < 1e-6).tolist()


def rival_powers(
    measure: DensityMeasure | CdfMeasure, at: Centre, orthant: Orthant
) -> Iterator[list[Powers]]:
    """Yield, for each sum or seam of a formula, the monomials that may lead it at the centre."""
    t = directions(measure.dim)
    far = [x + sign * side for x, sign, side in zip(at.exact, orthant, t, strict=True)]
    expr = measure.expr.xreplace(dict(zip(measure.variables, far, strict=True)))
    if isinstance(measure, CdfMeasure):
        sides = [(x, y)[::sign] for x, y, sign in zip(at.exact, far, orthant, strict=True)]
        expr = mass_between(measure.expr, measure.bounds, sides)
    sums = {case for x in expr.atoms(sp.Add) for case in branches.cases(x)} | branches.seams(expr)
    for total in sums:
        if len(total.free_symbols & set(t)) > 1:
            yield leading_powers(_expanded(total, t), t)


def _expanded(expr: sp.Expr, t: Sequence[sp.Symbol]) -> sp.Expr:
    """Return the first terms of a sum's expansion at zero, each term expanded on its own."""
    total, cone = sp.S.Zero, Cone.whole(len(t))
    for part in sp.Add.make_args(sp.expand(expr)):
        if _powers_of(part, t) is not None:
            total += part
            continue
        rest = part.xreplace({x: S * x for x in t})
        try:
            for _ in range(_MOST_TERMS):
                if (term := leading_power(rest, cone)).order == sp.oo or term.coefficient == 0:
                    break
                total += term.coefficient
                rest -= term.coefficient * S**term.order
        except OutOfTime:
            raise
        except (*FAILURES, Split):
            continue
    return total


def _powers_of(term: sp.Expr, t: Sequence[sp.Symbol]) -> Powers | None:
    """Return a monomial's powers, whatever logarithms stand beside it."""
    found = dict.fromkeys(t, sp.S.Zero)
    for base, exponent in (x.as_base_exp() for x in sp.Mul.make_args(term) if x.has(*t)):
        if base in found and exponent.is_number:
            found[base] += rational(exponent)
        elif not (isinstance(base, sp.log) and base.args[0] in found):
            return None
    return tuple(found.values())


def leading_powers(total: sp.Expr, t: Sequence[sp.Symbol]) -> list[Powers]:
    """Return the powers of a sum's monomials, less those that another outweighs on every axis."""
    found = {_powers_of(term, t) for term in sp.Add.make_args(sp.expand(total))}
    powers = [x for x in found if x is not None]
    return [p for p in powers if not any(q != p and all(map(sp.Le, q, p)) for q in powers)]


def balancing_weights(rivals: Iterable[Sequence[Powers]], dim: int) -> set[Weights]:
    """Return the weights at which enough pairs of rivals tie to leave no freedom."""
    pairs = (pair for group in rivals for pair in itertools.combinations(group, 2))
    gaps = {tuple(a - b for a, b in zip(p, q, strict=True)) for p, q in pairs}
    found = set()
    for rows in itertools.combinations(gaps, dim - 1):
        if len(space := sp.Matrix(rows).nullspace()) == 1 and (total := sum(space[0])) != 0:
            with suppress(ValueError):  # some weight is not positive
                found.add(as_weights([sp.simplify(x / total) for x in space[0]], dim))
    return found
