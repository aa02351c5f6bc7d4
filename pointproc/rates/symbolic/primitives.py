"""Integrate a homogeneous intensity over the box [0, t], in closed form where one is at hand."""

import itertools
from collections.abc import Sequence

import sympy as sp

from pointproc.errors import RateUndecided
from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.exact import power, rational
from pointproc.rates.symbolic.series import at_most

_V = sp.Symbol("<v>", positive=True)


def integral_over_sides(
    integrand: sp.Expr, sides: Sequence[sp.Symbol], t: Sequence[sp.Symbol], index: sp.Expr
) -> tuple[sp.Expr, list[sp.Expr]] | None:
    """Integrate over some sides of the box [0, t], given that the result has order ``index``.

    Return the integral and what must be positive for it to converge; or None, if it has no
    closed form here.
    """
    if len(t) == 1:
        return integrand.xreplace({t[0]: 1}) * t[0] ** index / index, []
    if not integrand.has(sp.Piecewise) and (found := _of_monomials(integrand, sides, t)):
        return found
    if len(t) > 2:
        return None
    total = sp.S.Zero
    for moving in sides:
        (fixed,) = set(t) - {moving}
        if (along := _from_zero(integrand.xreplace({fixed: 1, moving: _V}))) is None:
            return None
        total += fixed**index * along.xreplace({_V: moving / fixed})
    # By homogeneity, the integral over the whole box is one over its two far sides.
    return total / index if len(sides) == 2 else total, []


def over_far_sides(integrand: sp.Expr, t: Sequence[sp.Symbol], index: sp.Expr) -> sp.Expr:
    """Return the integral over [0, t] as unevaluated ones over the far sides, by homogeneity."""
    inner = dict(zip(t, sp.symbols(f"u1:{len(t) + 1}", positive=True), strict=True))
    total = sp.S.Zero
    for fixed in t:
        moving = {side: u for side, u in inner.items() if side != fixed}
        limits = [(u, 0, side) for side, u in moving.items()]
        total += fixed * sp.Integral(integrand.xreplace(moving), *limits)
    return total / index


def _exponent(term: sp.Expr, variable: sp.Symbol) -> sp.Expr | None:
    """Return p if the term is a constant times ``variable**p``."""
    factors = sp.Mul.make_args(sp.expand_power_base(term, deep=False))
    powers = [factor.as_base_exp() for factor in factors if factor.has(variable)]
    if any(base != variable or exponent.has(variable) for base, exponent in powers):
        return None
    return rational(sp.Add(*(exponent for _, exponent in powers)))


def _of_monomials(
    integrand: sp.Expr, sides: Sequence[sp.Symbol], t: Sequence[sp.Symbol]
) -> tuple[sp.Expr, list[sp.Expr]] | None:
    total, positive = sp.S.Zero, []
    for term in sp.Add.make_args(sp.expand(integrand, power_exp=False, log=False)):
        for side in sides:
            if (exponent := _exponent(term, side)) is None or exponent.has(*t):
                return None
            if at_most(exponent, -sp.S.One):
                raise RateUndecided("the leading term of the density is not integrable")
            positive.append(exponent + 1)
            term *= side / (exponent + 1)
        total += term
    return sp.powsimp(total, combine="exp"), positive


def _from_zero(expr: sp.Expr) -> sp.Expr | None:
    """Return the integral from 0 to v, piece by piece."""
    if expr.has(sp.Piecewise) and any(x.free_symbols - {_V} for x in branches.seams(expr)):
        return None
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
        if integral.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I) or _has_power_of_zero(integral):
            return None
        pieces.append((integral, high > _V))
        so_far = integral.xreplace({_V: high}) if high.is_finite else so_far
    return sp.Piecewise(*pieces)


def _has_power_of_zero(expr: sp.Expr) -> bool:
    return any(x.base == 0 for x in expr.atoms(sp.Pow))


def antiderivative(expr: sp.Expr, variable: sp.Symbol) -> sp.Expr | None:
    """Return an antiderivative, or None. SymPy is only asked where its rules answer quickly."""
    parts = []
    for factor, moving in _terms(expr, variable):
        if (exponent := _exponent(moving, variable)) is not None:
            part = sp.log(variable) if exponent == -1 else moving * variable / (exponent + 1)
        elif (shifted := _about_its_pole(moving, variable)) is not None:
            part = shifted
        elif _is_simple(moving, variable):
            from sympy.integrals.manualintegrate import manualintegrate  # slow to import

            part = manualintegrate(moving, variable)
        else:
            return None
        parts.append(factor * part)
    total = sp.Add(*parts)
    return None if total.has(sp.Integral, sp.Piecewise) else total


def _about_its_pole(term: sp.Expr, variable: sp.Symbol) -> sp.Expr | None:
    """Integrate a polynomial times a power of a linear form u, as a sum of powers of u."""
    hard = [factor for factor in sp.Mul.make_args(term) if not factor.is_polynomial(variable)]
    if len(hard) != 1 or not hard[0].is_Pow or not hard[0].exp.is_number:
        return None
    base, exponent, u = hard[0].base, rational(hard[0].exp), sp.Dummy()
    if (slope := base.diff(variable)).has(variable):
        return None
    polynomial = (term / hard[0]).xreplace({variable: (u - base.subs(variable, 0)) / slope})
    powers = [(k + exponent + 1, c / slope) for (k,), c in sp.Poly(polynomial, u).terms()]
    return sp.Add(*(c * power(base, k) / k if k else c * sp.log(base) for k, c in powers))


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
