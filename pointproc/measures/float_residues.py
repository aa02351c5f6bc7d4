"""What rounded constants leave in a formula: tiny jumps, and terms that should have cancelled."""

from collections.abc import Iterator, Mapping

import sympy as sp

from pointproc.numerics.symbolic.exact import evaluate
from pointproc.numerics.symbolic.one_sided import limit, substituted

_RESIDUE = 1e-13
_ORDERS, _MOST_OPERATIONS = 8, 300


def has_rounded_constants(expr: sp.Expr) -> bool:
    """Return whether some constant has as many digits as the result of float arithmetic."""
    return expr.has(sp.Float) or any(max(abs(x.p), x.q) > 1e11 for x in expr.atoms(sp.Rational))


def cancelled(expr: sp.Expr, x: sp.Symbol, first_orders: Mapping[sp.Expr, int]) -> sp.Expr:
    """Return a sum whose derivatives vanish at some ends wherever they do so but for rounding.

    ``first_orders`` gives the order of the first derivative that matters at each end. The weights
    of the terms are moved in their last digits, so the formula keeps its form and its tails.
    """
    if expr.has(sp.Piecewise) or sp.count_ops(expr) > _MOST_OPERATIONS:
        return expr
    terms = sp.Add.make_args(sp.expand_mul(expr))
    rows = [row for end in first_orders.items() for row in _vanishing(terms, x, *end)]
    if all(sum(row) == 0 for row in rows):
        return expr
    # A distribution function's constant term is its total.
    free = [k for k, term in enumerate(terms) if term.has(x)] or [0]
    matrix = sp.Matrix(rows)[:, free]
    if not all(entry.is_Rational for entry in matrix):
        return expr
    changes = dict(zip(free, -matrix.pinv() * sp.Matrix([sum(row) for row in rows]), strict=True))
    if max(map(abs, changes.values())) > 100 * _RESIDUE:
        return expr
    return sp.Add(*(term * (1 + changes.get(k, 0)) for k, term in enumerate(terms)))


def _vanishing(
    terms: tuple[sp.Expr, ...], x: sp.Symbol, end: sp.Expr, first: int
) -> Iterator[list[sp.Expr]]:
    """Yield the terms' successive derivatives at an end, while they add up to nearly nothing."""
    for order in range(first, _ORDERS if len(terms) > 1 else 0):
        values = [substituted(term.diff(x, order), {x: end}) for term in terms]
        if not all(value.is_number and value.is_finite and value.is_real for value in values):
            return
        sizes = [float(evaluate(value)) for value in values]
        if abs(sum(sizes)) > _RESIDUE * sum(map(abs, sizes)):
            return
        yield values


def from_zero(
    cdf: sp.Expr, x: sp.Symbol, low: sp.Expr, inside: dict[sp.Symbol, sp.Expr]
) -> sp.Expr:
    """Return the function less its value at an axis's lower end, if that is only rounding.

    SymPy turns ``exp(-a * (exp(x) - 1))`` into a rounded constant times ``exp(-a * exp(x))``.
    """
    face = substituted(cdf, {x: low})
    return cdf - face if _is_residue(substituted(face, inside)) else cdf


def joined(cdf: sp.Expr, x: sp.Symbol, knot: sp.Expr) -> sp.Expr:
    """Return a function on the line less its jump at a knot, if that is only rounding."""
    if not isinstance(pieces := sp.piecewise_fold(cdf), sp.Piecewise):
        return cdf
    step = (abs(knot) or 1) * sp.Rational(1, 10**30)
    before, after = (
        next((value for value, when in pieces.args if when.subs(x, knot + side * step)), sp.nan)
        for side in (-1, 1)
    )
    jump = limit(after, x, knot, 1) - limit(before, x, knot, -1)
    if not _is_residue(jump):
        return cdf
    is_beyond = x >= knot if substituted(pieces, {x: knot}) == after.subs(x, knot) else x > knot
    return cdf - sp.Piecewise((jump, is_beyond), (0, True))


def _is_residue(value: sp.Expr) -> bool:
    if not (value.is_number and value.is_finite) or value == 0:
        return False
    return bool(1e-25 < abs(evaluate(value)) < _RESIDUE)
