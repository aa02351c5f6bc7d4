"""Evaluate a SymPy formula on arrays, with relative accuracy whatever cancels in it.

``lambdify`` alone returns noise for ``1 + cos(x)`` near pi, and zero for ``exp(-x**2)`` at 40.
Here floats work on logarithms and bound their own error, and mpmath redoes what they get wrong.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial, reduce
from typing import Any

import mpmath
import numpy as np
import sympy as sp
from scipy import special

from pointproc.errors import AccuracyError
from pointproc.numerics import branches, logspace
from pointproc.numerics.exact import evaluate
from pointproc.numerics.limits import substituted
from pointproc.numerics.logspace import EPSILON, Signed

TOLERANCE = 5e-11
_MOST_BITS = 40_000
_ARGUMENT = sp.Dummy("x")

_IN_FLOATS: dict[Any, Callable[..., Any]] = {
    sp.sin: np.sin,
    sp.cos: np.cos,
    sp.tan: np.tan,
    sp.asin: np.arcsin,
    sp.acos: np.arccos,
    sp.atan: np.arctan,
    sp.sinh: np.sinh,
    sp.tanh: np.tanh,
    sp.asinh: np.arcsinh,
    sp.acosh: np.arccosh,
    sp.atanh: np.arctanh,
    sp.floor: np.floor,
    sp.ceiling: np.ceil,
    sp.erf: special.erf,
    sp.erfc: special.erfc,
    sp.gamma: special.gamma,
    sp.besseli: special.iv,
    sp.besselj: special.jv,
    sp.besselk: special.kv,
    sp.lowergamma: lambda a, x: special.gammainc(a, x) * special.gamma(a),
    sp.uppergamma: lambda a, x: special.gammaincc(a, x) * special.gamma(a),
}

_COSTLY = {function.__name__ for function in _IN_FLOATS} | {"exp", "log", "cosh", "gammainc"}


class Formula:
    """A real formula in some variables, ready to evaluate.

    Examples
    --------
    >>> z = sp.Symbol("z", real=True)
    >>> value = Formula(z - sp.sin(z), [z])([Signed.of(np.array([1e-200]))])
    >>> print((value.log + np.log(6)) / np.log(10))
    [-600.]
    """

    def __init__(self, expr: sp.Expr, variables: Sequence[sp.Symbol]) -> None:
        self.expr = _prepare(expr, variables)
        self.variables = tuple(variables)

    def __call__(self, inputs: Sequence[Signed], log_floor: Any = -np.inf) -> Signed:
        """Return the values. An absolute error below ``exp(log_floor)`` is tolerated."""
        return self.refine(self.estimate(inputs), inputs, log_floor)

    def estimate(self, inputs: Sequence[Signed]) -> Signed:
        """Return what floats can tell, with its error."""
        with np.errstate(all="ignore"):
            value = _Evaluation(dict(zip(self.variables, inputs, strict=True))).of(self.expr)
        shape = np.broadcast_shapes(*(np.shape(x.log) for x in inputs))
        return Signed(*(np.broadcast_to(part, shape) for part in value))

    def refine(self, rough: Signed, inputs: Sequence[Signed], log_floor: Any) -> Signed:
        """Redo in mpmath the values whose error matters."""
        doubtful = ~(rough.error <= TOLERANCE)
        if not doubtful.any():
            return rough
        with np.errstate(all="ignore"):
            log_error = rough.log + np.log(rough.error)
            # A huge logarithm cannot be computed to better than a few of its own roundings.
            size = np.abs(rough.log)
            doubtful &= ~(rough.error < EPSILON * size * (50 + 8 * np.log(size)))
            doubtful &= ~(log_error < log_floor)
        sign, log = rough.sign.copy(), rough.log.copy()
        parts = [log_error, log_floor, *(part for x in inputs for part in x[:2])]
        rows = zip(*(np.broadcast_to(part, log.shape)[doubtful] for part in parts), strict=True)
        redone = [self._precisely(row[2::2], row[3::2], *row[:2]) for row in rows]
        sign[doubtful], log[doubtful] = np.reshape(redone, (-1, 2)).T
        return Signed(sign, log, np.where(doubtful, 0.0, rough.error))

    def _precisely(
        self, signs: Sequence[float], logs: Sequence[float], log_error: float, log_floor: float
    ) -> tuple[float, float]:
        """Return a sign and a logarithm, raising the precision until they settle.

        Exactly on a pole, the sign is zero and the logarithm NaN.
        """
        with mpmath.workprec(64):
            point = [sign * mpmath.exp(log) for sign, log in zip(signs, logs, strict=True)]
        first = 128 * (1 + int(max((abs(x) for x in logs if math.isfinite(x)), default=0) / 64))
        bits, previous = first, None
        while bits <= _MOST_BITS:
            value = self._at(self.expr, point, bits)
            # Two precisions can agree because both dropped the same term; the bound knows better.
            noise = log_error - 0.69 * (bits - 53) if math.isfinite(log_error) else np.nan
            if value is not None:
                log = float(mpmath.log(abs(value)))
                if noise < log_floor and log < log_floor:
                    return 1.0, -np.inf
                agrees = previous and abs(value - previous) <= 1e-13 * abs(value)
                if agrees and not log < noise + 30:
                    real = abs(mpmath.im(value)) <= 1e-13 * abs(value)
                    return float(mpmath.sign(mpmath.re(value))), log if real else np.nan
                if not log > noise + 30 and self._vanishes(point, bits, bits >= 4 * first, value):
                    return 1.0, -np.inf
            # A value that stands clear of the noise only needs confirming.
            is_clear = value and log > noise + 30 and not bits % 128
            bits, previous = bits + 64 if is_clear else 2 * (bits - bits % 128), value
        if previous is None:
            return 0.0, np.nan
        where = [mpmath.nstr(x, 6) for x in point]
        raise AccuracyError(f"{self.expr} cannot be evaluated at {where} with {_MOST_BITS} bits")

    def _vanishes(self, point: list[Any], bits: int, is_ample: bool, value: Any) -> bool:
        """Return whether the branch that holds at a point is exactly zero there."""
        margins = []

        def sign(expr: sp.Expr) -> int:
            margins.append(mpmath.re(self._at(expr, point, bits) or 0))
            return int(mpmath.sign(margins[-1]))

        zeros = {x: sp.S.Zero for x, value in zip(self.variables, point, strict=True) if not value}
        smooth = _expanded(branches.choose(self.expr, sign).xreplace(zeros))
        if smooth == 0:
            return is_ample or all(margins)  # a tie may be rounding
        return is_ample and value == 0 and bool(smooth.is_rational_function())

    def _at(self, expr: sp.Expr, point: list[Any], bits: int) -> Any:
        with mpmath.workprec(bits):
            try:
                value = mpmath.mpmathify(_in_mpmath(expr, self.variables)(*point))
            except ZeroDivisionError:
                return None
            return value if mpmath.isfinite(value) else None


@lru_cache(maxsize=4096)
def _in_mpmath(expr: sp.Expr, variables: tuple[sp.Symbol, ...]) -> Callable[..., Any]:
    function = sp.lambdify(variables, expr, "mpmath", dummify=True, docstring_limit=0)
    # The nodes of a grid share their coordinates, and so most calls.
    for name in set(function.__code__.co_names) & _COSTLY:
        function.__globals__[name] = partial(_remembered, function.__globals__[name])
    return function


def _remembered(function: Callable[..., Any], *arguments: Any) -> Any:
    return _call(function, mpmath.mp.prec, *arguments)


@lru_cache(maxsize=8192)
def _call(function: Callable[..., Any], bits: int, *arguments: Any) -> Any:
    return function(*arguments)


@lru_cache(maxsize=4096)
def _expanded(expr: sp.Expr) -> sp.Expr:
    return sp.expand_mul(expr)


def _prepare(expr: sp.Expr, variables: Sequence[sp.Symbol]) -> sp.Expr:
    """Cancel what can be cancelled exactly at the origin, as in 1 - (1 - z)**2."""
    origin = dict.fromkeys(variables, sp.S.Zero)

    def without_level(node: sp.Expr) -> sp.Expr:
        levels = {arg.as_independent(*variables, as_Add=True)[0] for arg in node.args}
        level = levels.pop()
        return node if levels or not level else level + node.func(*(x - level for x in node.args))

    def cancels(node: sp.Basic) -> bool:
        return (
            node.is_Add
            and node.xreplace(dict.fromkeys(node.atoms(sp.Min, sp.Max), sp.Dummy())).is_polynomial()
            and all(power.exp <= 8 for power in node.atoms(sp.Pow) if power.exp.is_Integer)
            and substituted(node, origin) == 0
        )

    if expr.has(sp.sign, sp.Heaviside):
        expr = expr.rewrite([sp.sign, sp.Heaviside], sp.Piecewise)
    expr = expr.replace(lambda node: isinstance(node, sp.Min | sp.Max), without_level)
    # lambdify forgets the word "regularized".
    expr = expr.replace(sp.betainc_regularized, lambda *x: sp.betainc(*x) / sp.beta(*x[:2]))
    if expr.has(sp.cosh, sp.sech):
        expr = expr.rewrite([sp.cosh, sp.sech], sp.exp)
    return expr.replace(cancels, lambda node: node.expand(power_exp=False, log=False))


@lru_cache(maxsize=4096)
def _constant(number: sp.Expr) -> Signed:
    value = evaluate(number)
    if not value.is_extended_real:
        return Signed(1.0, np.nan)
    if value.is_zero:
        return Signed(1.0, -np.inf)
    log = float(sp.log(abs(value)))
    return Signed(1.0 if value > 0 else -1.0, log, EPSILON * abs(log))


@lru_cache(maxsize=4096)
def _margin(relation: sp.Rel) -> sp.Expr:
    return relation.lhs - relation.rhs


class _Evaluation:
    """One walk over a formula, which visits each repeated subexpression once."""

    def __init__(self, inputs: dict[sp.Expr, Signed]) -> None:
        self.known = inputs

    def of(self, expr: sp.Expr) -> Signed:
        if expr not in self.known:
            self.known[expr] = _constant(expr) if _is_constant(expr) else self._compute(expr)
        return self.known[expr]

    def _compute(self, expr: sp.Expr) -> Signed:
        match expr:
            case sp.Add():
                return logspace.add([self.of(term) for term in expr.args])
            case sp.Mul():
                return logspace.multiply([self.of(factor) for factor in expr.args])
            case sp.Pow() if expr.exp.is_number:
                return logspace.raise_to(self.of(expr.base), float(expr.exp))
            case sp.Pow():
                log_base = logspace.log(self.of(expr.base))
                return logspace.exp(logspace.multiply([self.of(expr.exp), log_base]))
            case sp.exp():
                return logspace.exp(self.of(expr.exp))
            case sp.log():
                return logspace.log(self.of(expr.args[0]))
            case sp.Abs():
                return self.of(expr.args[0])._replace(sign=1.0)
            case sp.Max():
                return reduce(logspace.maximum, map(self.of, expr.args))
            case sp.Min():
                return -reduce(logspace.maximum, (-self.of(arg) for arg in expr.args))
            case sp.Piecewise():
                return self._choose(expr)
            case sp.Function() if all(map(_is_constant, expr.args[:-1])):
                return self._apply(expr)
        return Signed(1.0, np.nan, np.inf)  # left to mpmath

    def _apply(self, call: sp.Expr) -> Signed:
        """Apply a special function, in mpmath where floats underflow or overflow."""
        argument = Signed(*np.broadcast_arrays(*self.of(call.args[-1])))
        x, slack = argument.to_floats()
        value = shift = np.full(x.shape, np.nan)
        if function := _IN_FLOATS.get(call.func):
            parameters = [float(parameter) for parameter in call.args[:-1]]
            value = function(*parameters, x)
            shift = np.abs(function(*parameters, x + 2 * slack) - value)
        result = np.array(Signed.of(value, shift + 1e-14 * np.abs(value)))
        in_range = (np.abs(result[1]) < 690) & (argument.log > -690)
        for index in map(tuple, np.argwhere(~in_range & (argument.log < 690))):
            result[(slice(None), *index)] = _apply_in_mpmath(call, *(x[index] for x in argument))
        return Signed(*result)

    def _choose(self, expr: sp.Piecewise) -> Signed:
        chosen = Signed(1.0, np.nan)
        for branch, condition in reversed(expr.args):
            holds, unsure = self._test(condition)
            sign, log, error = (
                np.where(holds, new, old) for new, old in zip(self.of(branch), chosen, strict=True)
            )
            if np.any(unsure):  # the value is then only known to be one of the two
                log = np.where(unsure, np.maximum(self.of(branch).log, chosen.log), log)
                error = np.where(unsure, 1.0, error)
            chosen = Signed(sign, log, error)
        return chosen

    def _test(self, condition: sp.Basic) -> tuple[Any, Any]:
        """Return where a condition holds, and where rounding could have decided that."""
        if condition in (sp.true, sp.false):
            return bool(condition), False
        if isinstance(condition, sp.And | sp.Or):
            holds, unsure = zip(*map(self._test, condition.args), strict=True)
            combine = np.logical_and if isinstance(condition, sp.And) else np.logical_or
            return reduce(combine, holds), reduce(np.logical_or, unsure)
        if not condition.is_Relational:
            return self._test(condition.to_nnf())
        margin = self.of(_margin(condition))
        side = np.where(margin.log > -np.inf, margin.sign, 0.0)
        return _COMPARISONS[condition.rel_op](side, 0), ~np.less(margin.error, 0.5)


def _apply_in_mpmath(call: sp.Expr, sign: float, log: float, error: float) -> Signed:
    function = _in_mpmath(call.func(*call.args[:-1], _ARGUMENT), (_ARGUMENT,))
    with mpmath.workprec(64):
        x = sign * mpmath.exp(log)
        value, shifted = (
            mpmath.mpmathify(function(x * (1 + mpmath.mpf(e)))) for e in (0, 2 * error + 1e-18)
        )
        if mpmath.im(value):
            return Signed(1.0, np.nan)
        size = max(abs(value), abs(shifted - value))
        if not size:
            return Signed(1.0, -np.inf)
        size_log = float(mpmath.log(size))
        slack = float(abs(shifted - value) / size) + EPSILON * (1 + abs(size_log))
        return Signed(-1.0 if mpmath.re(value) < 0 else 1.0, size_log, slack)


_COMPARISONS: dict[str, np.ufunc] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}


@lru_cache(maxsize=16384)
def _is_constant(expr: sp.Expr) -> bool:
    return not expr.free_symbols
