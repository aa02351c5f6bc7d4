"""Evaluate a formula at one point in mpmath, raising the precision until its error is small.

Agreement between two precisions proves nothing, since both may drop the same term. So every
intermediate result carries a bound on its error.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import mpmath
import numpy as np
import sympy as sp
from sympy.printing.pycode import MpmathPrinter
from sympy.utilities.lambdify import MPMATH_TRANSLATIONS

from pointproc.errors import AccuracyError
from pointproc.numerics.evaluation.budget import spend
from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.exact import held
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.one_sided import substituted

# Our own context, so that users' precision and ours leave each other alone. Use it under the lock.
mp = mpmath.mp.clone()
mp.prec = 53

ACCURACY = 1e-14  # the relative error of a settled value
_CHOOSING = 150  # operations that take as long as rebuilding a formula with its branches chosen
_SLOW = (sp.Sum, sp.Integral, sp.meijerg)
_MOST_BITS = 2**15
_LARGEST_EXACT = 1000  # SymPy would write out every digit of a power or a factorial of more
_FUNCTIONS = {name: getattr(mp, name) for name in dir(mpmath) if hasattr(mp, name)}
_FUNCTIONS |= {name: getattr(mp, twin) for name, twin in MPMATH_TRANSLATIONS.items()}
_Point: TypeAlias = tuple[tuple[sp.Symbol, Any], ...]
_Ball: TypeAlias = tuple[Any, Any]  # a value, and a bound on its absolute error


@locked
def evaluate_precisely(
    expr: sp.Expr,
    variables: Sequence[sp.Symbol],
    factors: Sequence[float],
    logs: Sequence[float],
    log_floor: float = -np.inf,
    bits: int = 0,
) -> tuple[float, float]:
    """Return the sign and the logarithm of a formula's value; below the floor, of zero.

    Each variable is ``factor * exp(log)``. The result's logarithm is NaN where the value is not
    real. Exactly on a pole, the sign is zero too. ``bits`` is the first precision to try; by
    default, it suits the size of the inputs.
    """
    with mp.workprec(64):
        values = [float(x) * mp.exp(float(log)) for x, log in zip(factors, logs, strict=True)]
    point = tuple(zip(variables, values, strict=True))
    depth = max((abs(mp.mag(x)) for x in values if mp.isnormal(x)), default=0)
    bits = bits or min(128 * (1 + depth // 92), 4096)

    def sign(margin: sp.Expr) -> int:
        return int(mp.sign(mp.re(_settle(margin, point, bits, -np.inf) or 0)))

    def floor(argument: sp.Expr) -> sp.Expr:
        argument = branches.choose(argument, sign)
        nearest = _nearest_integer(argument, point, bits)
        whole = sp.Integer(nearest - (sign(argument - nearest) < 0))
        return held(whole) if abs(whole) > _LARGEST_EXACT and _may_be_vast(expr) else whole

    if expr.has(sp.floor) or branches.has_branches(expr):
        spend(_CHOOSING, 0)
    if expr.has(sp.floor):
        expr = _written_out(expr.replace(sp.floor, floor))
    if (value := _settle(branches.choose(expr, sign), point, bits, log_floor)) is None:
        return 0.0, np.nan
    if abs(mp.im(value)) > 1e-13 * abs(value) or mp.isnan(value):
        return 1.0, np.nan
    return -1.0 if mp.re(value) < 0 else 1.0, float(mp.log(abs(value)))


@locked
def evaluate_at(expr: sp.Expr, values: Mapping[sp.Symbol, sp.Expr]) -> sp.Float:
    """Return a real formula's value at exact numbers, to 14 digits. ``evalf`` can lose them all."""
    with mp.workprec(2 * _MOST_BITS):
        point = tuple((x, mp.mpf(y._to_mpmath(mp.prec))) for x, y in values.items() if expr.has(x))
    if (value := _settle(expr, point, 256, -np.inf)) is None:
        raise AccuracyError(f"{expr} cannot be evaluated with {_MOST_BITS} bits")
    return sp.Float(mp.re(value)._mpf_, 15)


@lru_cache(maxsize=1024)
def _written_out(expr: sp.Expr) -> sp.Expr:
    """Write out the sums whose limits have become numbers; mpmath would treat them as series."""
    return expr.replace(lambda node: isinstance(node, sp.Sum), lambda node: node.doit())


def _may_be_vast(expr: sp.Expr) -> bool:
    has_power = any(power.exp.has(sp.floor) for power in expr.atoms(sp.Pow))
    return has_power or expr.has(sp.factorial, sp.gamma, sp.binomial)


def _nearest_integer(expr: sp.Expr, point: _Point, bits: int) -> int:
    while bits <= _MOST_BITS:
        with mp.workprec(bits):
            value, error = _ball(expr, point)
            if error < 0.25:
                return int(mp.nint(mp.re(value)))
        bits *= 2
    raise AccuracyError(f"the floor of {expr} cannot be found with {_MOST_BITS} bits")


def _settle(expr: sp.Expr, point: _Point, first: int, log_floor: float) -> Any:
    if expr.has(sp.zoo):
        return None
    bits, error = first, mp.inf
    while bits <= _MOST_BITS:
        with mp.workprec(bits):
            value, error = _ball(expr, point)
        if error <= ACCURACY * abs(value) < mp.inf or mp.isnan(value):
            return value
        if mp.log(abs(value) + error) < log_floor or _is_zero(expr, point, bits > first):
            return mp.mpf(0)
        bits *= 2
    if error == mp.inf:
        return None
    where = [mp.nstr(x, 6) for _, x in point]
    raise AccuracyError(f"{expr} cannot be evaluated at {where} with {_MOST_BITS} bits")


def _is_zero(expr: sp.Expr, point: _Point, try_exactly: bool) -> bool:
    """No precision can show that a value is zero, but algebra may."""
    if (rest := _expanded(expr, tuple(x for x, value in point if not value))) == 0:
        return True
    are_short = all(value._mpf_[3] <= 8 for _, value in point)  # bits in the mantissa
    try_exactly &= all(abs(mp.mag(value)) < 10**4 for _, value in point if mp.isnormal(value))
    if not (try_exactly and (are_short or rest.is_rational_function())):
        return False
    finite = ((x, value) for x, value in point if mp.isfinite(value))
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
    return _remembered(expr, tuple(pair for pair in point if pair[0] in used), mp.prec)


@lru_cache(maxsize=16384)
def _symbols(expr: sp.Expr) -> frozenset[sp.Symbol]:
    return frozenset(expr.free_symbols)


@lru_cache(maxsize=16384)
def _remembered(expr: sp.Expr, point: _Point, bits: int) -> _Ball:
    return _compute(expr, point)


def _compute(expr: sp.Expr, point: _Point) -> _Ball:
    if expr.is_Symbol:
        return point[0][1], mp.mpf(0)
    if expr.is_Integer:
        return mp.mpmathify(expr.p), mp.mpf(0)
    spend(1 if expr.is_Add or expr.is_Mul else 500 if isinstance(expr, _SLOW) else 3, mp.prec)
    rounding = mp.ldexp(1, 4 - mp.prec)
    function, arguments = _outermost(expr)
    balls = [_ball(argument, point) for argument in arguments]
    values, errors = [value for value, _ in balls], [error for _, error in balls]
    if any(map(mp.isnan, values)):
        return mp.nan, mp.inf
    if mp.inf in errors:
        return mp.mpf(0), mp.inf
    if expr.is_Add:
        return mp.fsum(values), mp.fsum(errors) + rounding * max(map(abs, values))
    if expr.is_Mul:
        product, error = balls[0]
        for value, slack in balls[1:]:
            product, error = product * value, error * (abs(value) + slack) + abs(product) * slack
        return product, error + rounding * abs(product)
    is_unbounded_at_zero = isinstance(expr, sp.log) or (expr.is_Pow and mp.re(values[1]) < 0)
    if is_unbounded_at_zero and 2 * errors[0] >= abs(values[0]):
        return mp.mpf(0), mp.inf
    try:
        value = +mp.mpmathify(function(*values))
        shift = function(*(x + 2 * slack for x, slack in balls)) - value if any(errors) else 0
    except (ZeroDivisionError, ValueError):  # mpmath's words for a pole
        return mp.mpf(0), mp.inf
    except (NameError, OverflowError, mp.NoConvergence) as error:
        raise AccuracyError(f"mpmath cannot evaluate {expr.func} here: {error}") from None
    return value, abs(shift) + rounding * abs(value)


@lru_cache(maxsize=4096)
def _outermost(expr: sp.Expr) -> tuple[Callable[..., Any], list[sp.Expr]]:
    """Return the last operation as an mpmath function, and the operands that it takes."""
    if expr.is_Add or expr.is_Mul:
        return mp.fsum, list(expr.args)
    if expr.is_Pow and expr.exp.is_Integer:
        return lambda base, exponent: base ** int(exponent), list(expr.args)
    operands = [arg for arg in expr.args if isinstance(arg, sp.Expr)]
    slots = [sp.Dummy() for _ in operands]
    free = iter(slots)
    call = (
        expr.func(*(next(free) if arg in operands else arg for arg in expr.args)) if slots else expr
    )
    printer = MpmathPrinter({"fully_qualified_modules": False, "allow_unknown_functions": True})
    return sp.lambdify(slots, call, [_FUNCTIONS], printer, docstring_limit=0), operands
