"""Evaluate a formula at one point in mpmath, raising the precision until its error is small.

Agreement between two precisions proves nothing, since both may drop the same term. So every
intermediate result carries a bound on its error.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import mpmath
import numpy as np
import sympy as sp

from pointproc.errors import AccuracyError
from pointproc.numerics import branches
from pointproc.numerics.limits import substituted

_MOST_BITS = 2**15
_Point: TypeAlias = tuple[tuple[sp.Symbol, Any], ...]
_Ball: TypeAlias = tuple[Any, Any]  # a value, and a bound on its absolute error


def evaluate_precisely(
    expr: sp.Expr,
    variables: Sequence[sp.Symbol],
    signs: Sequence[float],
    logs: Sequence[float],
    log_floor: float = -np.inf,
    bits: int = 0,
) -> tuple[float, float]:
    """Return the sign and the logarithm of a formula's value; below the floor, of zero.

    The logarithm is NaN where the value is not real. Exactly on a pole, the sign is zero too.
    ``bits`` is the first precision to try; by default, it suits the size of the inputs.
    """
    with mpmath.workprec(64):
        point = tuple(
            (x, sign * mpmath.exp(log)) for x, sign, log in zip(variables, signs, logs, strict=True)
        )
    depth = max((abs(x) for x in logs if math.isfinite(x)), default=0)
    bits = bits or min(128 * (1 + int(depth / 64)), 4096)

    def sign(margin: sp.Expr) -> int:
        return int(mpmath.sign(mpmath.re(_settle(margin, point, bits, -np.inf) or 0)))

    if (value := _settle(branches.choose(expr, sign), point, bits, log_floor)) is None:
        return 0.0, np.nan
    if abs(mpmath.im(value)) > 1e-13 * abs(value) or mpmath.isnan(value):
        return 1.0, np.nan
    return -1.0 if mpmath.re(value) < 0 else 1.0, float(mpmath.log(abs(value)))


def evaluate_at(expr: sp.Expr, values: Mapping[sp.Symbol, sp.Expr]) -> sp.Float:
    """Return a real formula's value at exact numbers, to 14 digits. ``evalf`` can lose them all."""
    with mpmath.workprec(2 * _MOST_BITS):
        point = tuple((x, y._to_mpmath(mpmath.mp.prec)) for x, y in values.items() if expr.has(x))
    if (value := _settle(expr, point, 256, -np.inf)) is None:
        raise AccuracyError(f"{expr} cannot be evaluated with {_MOST_BITS} bits")
    return sp.Float(mpmath.re(value), 15)


def _settle(expr: sp.Expr, point: _Point, first: int, log_floor: float) -> Any:
    if expr.has(sp.zoo):
        return None
    bits, error = first, mpmath.inf
    while bits <= _MOST_BITS:
        with mpmath.workprec(bits):
            value, error = _ball(expr, point)
        if error <= 1e-14 * abs(value) < mpmath.inf or mpmath.isnan(value):
            return value
        if mpmath.log(abs(value) + error) < log_floor or _is_zero(expr, point, bits > first):
            return mpmath.mpf(0)
        bits *= 2
    if error == mpmath.inf:
        return None
    where = [mpmath.nstr(x, 6) for _, x in point]
    raise AccuracyError(f"{expr} cannot be evaluated at {where} with {_MOST_BITS} bits")


def _is_zero(expr: sp.Expr, point: _Point, try_exactly: bool) -> bool:
    """No precision can show that a value is zero, but algebra may."""
    if (rest := _expanded(expr, tuple(x for x, value in point if not value))) == 0:
        return True
    are_short = all(value._mpf_[3] <= 8 for _, value in point)  # bits in the mantissa
    if not (try_exactly and (are_short or rest.is_rational_function())):
        return False
    finite = ((x, value) for x, value in point if mpmath.isfinite(value))
    exact = {x: sp.Rational(*mpmath.libmp.to_rational(value._mpf_)) for x, value in finite}
    return bool(sp.expand_mul(rest.xreplace(exact)) == 0)


@lru_cache(maxsize=4096)
def _expanded(expr: sp.Expr, zeros: tuple[sp.Symbol, ...]) -> sp.Expr:
    return sp.expand_mul(substituted(expr, dict.fromkeys(zeros, sp.S.Zero)))


def _ball(expr: sp.Expr, point: _Point) -> _Ball:
    """The nodes of a grid share their coordinates, and so every part in fewer variables."""
    used = _symbols(expr)
    if len(used) == len(point):
        return _compute(expr, point)
    return _remembered(expr, tuple(pair for pair in point if pair[0] in used), mpmath.mp.prec)


@lru_cache(maxsize=16384)
def _symbols(expr: sp.Expr) -> frozenset[sp.Symbol]:
    return frozenset(expr.free_symbols)


@lru_cache(maxsize=16384)
def _remembered(expr: sp.Expr, point: _Point, bits: int) -> _Ball:
    return _compute(expr, point)


def _compute(expr: sp.Expr, point: _Point) -> _Ball:
    if expr.is_Symbol:
        return point[0][1], mpmath.mpf(0)
    if expr.is_Integer:
        return mpmath.mpmathify(expr.p), mpmath.mpf(0)
    rounding = mpmath.ldexp(1, 4 - mpmath.mp.prec)
    function, arguments = _outermost(expr)
    balls = [_ball(argument, point) for argument in arguments]
    values, errors = [value for value, _ in balls], [error for _, error in balls]
    if any(map(mpmath.isnan, values)):
        return mpmath.nan, mpmath.inf
    if mpmath.inf in errors:
        return mpmath.mpf(0), mpmath.inf
    if expr.is_Add:
        return mpmath.fsum(values), mpmath.fsum(errors) + rounding * max(map(abs, values))
    if expr.is_Mul:
        product, error = balls[0]
        for value, slack in balls[1:]:
            product, error = product * value, error * (abs(value) + slack) + abs(product) * slack
        return product, error + rounding * abs(product)
    is_unbounded_at_zero = isinstance(expr, sp.log) or (expr.is_Pow and mpmath.re(values[1]) < 0)
    if is_unbounded_at_zero and 2 * errors[0] >= abs(values[0]):
        return mpmath.mpf(0), mpmath.inf
    try:
        value = +mpmath.mpmathify(function(*values))
        shift = function(*(x + 2 * slack for x, slack in balls)) - value if any(errors) else 0
    except (ZeroDivisionError, ValueError):  # mpmath's words for a pole
        return mpmath.mpf(0), mpmath.inf
    return value, abs(shift) + rounding * abs(value)


@lru_cache(maxsize=4096)
def _outermost(expr: sp.Expr) -> tuple[Callable[..., Any], list[sp.Expr]]:
    """Return the last operation as an mpmath function, and the operands that it takes."""
    if expr.is_Add or expr.is_Mul:
        return mpmath.fsum, list(expr.args)
    if expr.is_Pow and expr.exp.is_Integer:
        return lambda base, exponent: base ** int(exponent), list(expr.args)
    operands = [arg for arg in expr.args if isinstance(arg, sp.Expr)]
    slots = [sp.Dummy() for _ in operands]
    free = iter(slots)
    call = (
        expr.func(*(next(free) if arg in operands else arg for arg in expr.args)) if slots else expr
    )
    return sp.lambdify(slots, call, "mpmath", docstring_limit=0), operands
