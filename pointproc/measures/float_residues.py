"""The tiny jumps that rounded constants leave in a distribution function."""

import sympy as sp

from pointproc.numerics.symbolic.exact import evaluate
from pointproc.numerics.symbolic.one_sided import limit, substituted

_RESIDUE = 1e-13


def has_rounded_constants(expr: sp.Expr) -> bool:
    """Return whether some constant has as many digits as the result of float arithmetic."""
    return expr.has(sp.Float) or any(max(abs(x.p), x.q) > 1e11 for x in expr.atoms(sp.Rational))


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
