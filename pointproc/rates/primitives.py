"""Integrate a homogeneous intensity over the box [0, t], in closed form where one is at hand."""

import itertools
from collections.abc import Sequence

import sympy as sp
from sympy.integrals.manualintegrate import manualintegrate

from pointproc.errors import RateUndecided
from pointproc.numerics import branches
from pointproc.rates.series import less, missing_order

_V = sp.Symbol("<v>", positive=True)


def box_integral(intensity: sp.Expr, t: Sequence[sp.Symbol], index: sp.Expr) -> sp.Expr | None:
    """Return the integral over [0, t], which is homogeneous of order ``index``; or None."""
    if len(t) == 1:
        return intensity.xreplace({t[0]: 1}) * t[0] ** index / index
    if not intensity.has(sp.Piecewise) and (total := _of_monomials(intensity, t)) is not None:
        return total
    if len(t) > 2:
        return None
    # By homogeneity, the integral over the box is one over its two far sides.
    sides = []
    for fixed, moving in (t, t[::-1]):
        along = _from_zero(intensity.xreplace({fixed: 1, moving: _V}))
        if along is None:
            return None
        sides.append(fixed**index * along.xreplace({_V: moving / fixed}) / index)
    return sp.Add(*sides)


def _of_monomials(intensity: sp.Expr, t: Sequence[sp.Symbol]) -> sp.Expr | None:
    total = sp.S.Zero
    for term in sp.Add.make_args(sp.expand(intensity, power_exp=False)):
        for variable in t:
            exponent = sp.simplify(variable * term.diff(variable) / term)
            if exponent.has(*t):
                return None
            if not less(-sp.S.One, exponent):
                raise _diverges() if exponent.is_number else missing_order(exponent, -sp.S.One)
            term *= variable / (exponent + 1)
        total += term
    return total


def _diverges() -> RateUndecided:
    return RateUndecided(
        "the leading term of the density is not integrable: its mass is on a ridge"
    )


def _from_zero(expr: sp.Expr) -> sp.Expr | None:
    """Return the integral from 0 to v, piece by piece."""
    seams = branches.knots(expr, _V, sp.S.Zero, sp.oo) if expr.has(sp.Piecewise) else []
    ends = [sp.S.Zero, *(seam for seam in seams if seam != 0), sp.oo]
    pieces, so_far = [], sp.S.Zero
    for low, high in itertools.pairwise(ends):
        inside = {_V: (low + high) / 2 if high.is_finite else low + 1}
        smooth = expr.replace(
            sp.Piecewise,
            lambda *args, at=inside: next(e for e, when in args if when.xreplace(at)),
        )
        if (rising := antiderivative(smooth, _V)) is None:
            return None
        integral = so_far + rising - rising.xreplace({_V: low})
        if integral.has(sp.nan, sp.zoo, sp.oo, sp.I):
            return None
        pieces.append((integral, high > _V))
        so_far = integral.xreplace({_V: high}) if high.is_finite else so_far
    return sp.Piecewise(*pieces)


def antiderivative(expr: sp.Expr, variable: sp.Symbol) -> sp.Expr | None:
    """Return an antiderivative, or None. SymPy is only asked where its rules answer quickly."""
    parts = []
    for factor, moving in _terms(expr, variable):
        exponent = sp.simplify(variable * moving.diff(variable) / moving)
        if not exponent.has(variable):
            part = sp.log(variable) if exponent == -1 else moving * variable / (exponent + 1)
        elif _is_simple(moving, variable):
            part = manualintegrate(moving, variable)
        else:
            return None
        parts.append(factor * part)
    total = sp.Add(*parts)
    return None if total.has(sp.Integral, sp.Piecewise) else total


def _terms(expr: sp.Expr, variable: sp.Symbol) -> list[tuple[sp.Expr, sp.Expr]]:
    """Multiply out sums, leaving denominators whole; return each constant and its cofactor."""
    if expr == 0:
        return []
    if expr.is_Add:
        return [pair for term in expr.args for pair in _terms(term, variable)]
    factor, moving = expr.as_independent(variable, as_Add=False)
    for part in sp.Mul.make_args(moving):
        if part.is_Add and part.has(variable):
            return _terms(
                sp.Add(*(factor * term * (moving / part) for term in part.args)), variable
            )
    return [(factor, moving)]


def _is_simple(term: sp.Expr, variable: sp.Symbol) -> bool:
    """Return whether it is a polynomial times one power or logarithm of a low-degree one."""
    hard = [factor for factor in sp.Mul.make_args(term) if not factor.is_polynomial(variable)]
    if len(hard) != 1:
        return not hard
    if isinstance(hard[0], sp.exp | sp.log):
        base, exponent = hard[0].args[0], sp.S.One
    else:
        base, exponent = hard[0].as_base_exp()
    if not base.is_polynomial(variable) or exponent.has(variable):
        return False
    degree = sp.degree(base, variable)
    return bool(degree == 1 or (degree == 2 and (2 * exponent).is_Integer and abs(exponent) <= 2))
