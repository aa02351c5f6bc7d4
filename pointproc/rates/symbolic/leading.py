"""The leading term of a formula over all directions, pieced together from its cones."""

from collections.abc import Callable, Sequence

import sympy as sp

from pointproc.errors import NoMass, VanishesRapidly
from pointproc.rates.symbolic.cones import Cone
from pointproc.rates.symbolic.expansion import Term, leading_term, on_cones, resolve
from pointproc.rates.symbolic.series import least, missing_order


def dominant_term(formula: Callable[[Cone], sp.Expr], dim: int) -> Term:
    """Return the largest leading term of all directions, with zero where another cone leads."""
    found = on_cones(dim, lambda cone: leading_term(formula(cone), cone))
    sizes = [(term.order, term.log_power) for _, term in found if term.coefficient != 0]
    if not sizes:
        raise NoMass("the law has no mass next to the centre")
    size = dominant(sizes)
    if size[0] == sp.oo:
        raise VanishesRapidly("the mass vanishes faster than every power")
    pieces = [(cone, x.coefficient * int((x.order, x.log_power) == size)) for cone, x in found]
    return Term(_pieced(pieces), *size)


def dominant(sizes: Sequence[tuple[sp.Expr, sp.Expr]]) -> tuple[sp.Expr, sp.Expr]:
    """Return the pair (a, b) for which s**a * L**b is largest."""
    orders = least(order for order, _ in sizes)
    logs = least(-log_power for order, log_power in sizes if order == orders[0])
    for tied in (orders, logs):
        if len(tied) > 1:
            raise missing_order(*tied[:2])
    return orders[0], -logs[0]


def by_cones(expr: sp.Expr, dim: int) -> sp.Expr:
    """Return a function of the direction with all its choices gathered into one."""
    return _pieced(on_cones(dim, lambda cone: resolve(expr, cone)))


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
