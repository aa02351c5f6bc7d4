"""Evaluate a formula node by node, in logarithms, with a bound on each value's error."""

from collections.abc import Sequence
from functools import lru_cache, partial, reduce
from typing import Any

import numpy as np
import sympy as sp
from mpmath import libmp
from scipy import special

from pointproc._util.checks import Floats
from pointproc.numerics.evaluation import logspace
from pointproc.numerics.evaluation.floats import Rounded, evaluate_linear, floor, is_linear
from pointproc.numerics.evaluation.increments import Increments, cancels_at_origin
from pointproc.numerics.evaluation.logspace import EPSILON, Signed
from pointproc.numerics.evaluation.precise import evaluate_precisely
from pointproc.numerics.evaluation.special_functions import (
    BESSELS,
    IN_FLOATS,
    PERIODS,
    SLOPES_AT_ZERO,
    bessel_near_zero,
)
from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.exact import difference, evaluate
from pointproc.numerics.symbolic.locking import locked

_ARGUMENT = sp.Dummy("x")


@lru_cache(maxsize=4096)
@locked
def _constant(number: sp.Expr) -> Signed:
    if number.is_Rational and number.p:  # the commonest kind needs none of SymPy's machinery
        size = libmp.from_rational(abs(number.p), number.q, 103, "n")
        log = libmp.to_float(libmp.mpf_log(size, 103), rnd="n")
        return Signed(1.0 if number.p > 0 else -1.0, log, EPSILON * abs(log))
    value = evaluate(number)
    if not value.is_extended_real:
        return Signed(1.0, np.nan)
    if value.is_zero:
        return Signed(1.0, -np.inf)
    log = float(sp.log(abs(value)))
    return Signed(1.0 if value > 0 else -1.0, log, EPSILON * abs(log))


@lru_cache(maxsize=4096)
@locked
def _margin(relation: sp.Rel) -> sp.Expr:
    return relation.lhs - relation.rhs


class Evaluation:
    """One walk over a formula, which visits each repeated subexpression once."""

    def __init__(
        self, inputs: dict[sp.Expr, Signed], floats: dict[sp.Expr, Floats], quick: bool
    ) -> None:
        self.known, self.floats, self.quick = inputs, floats, quick
        self.increments: Increments | None = None

    def of(self, expr: sp.Expr) -> Signed:
        if expr not in self.known:
            self.known[expr] = _constant(expr) if _is_constant(expr) else self._compute(expr)
        return self.known[expr]

    def _compute(self, expr: sp.Expr) -> Signed:
        match expr:
            case sp.floor() if self.floats and is_linear(expr):
                return Signed.of(*evaluate_linear(expr, self.floats))
            case sp.floor():
                argument = self.of(expr.args[0])
                steps = Signed.of(*floor(Rounded(*argument.to_floats())))
                is_huge = argument.log > 40  # its floor is the number itself, to all its digits
                return Signed(*map(partial(np.where, is_huge), argument, steps))
            case sp.Add():
                return self._add(expr)
            case sp.Mul():
                return logspace.multiply([self.of(factor) for factor in expr.args])
            case sp.Pow() if expr.exp.is_number:
                return logspace.raise_to(self.of(expr.base), difference(expr.exp, sp.S.Zero))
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
                return self._choose(expr, [self.of(branch) for branch, _ in expr.args])
            case sp.Function() if all(map(_is_constant, expr.args[:-1])):
                return self._apply(expr)
        return Signed(1.0, np.nan, np.inf)  # left to mpmath

    def _add(self, expr: sp.Add) -> Signed:
        """Add in logarithms, which keep ``1 - z`` accurate; where that cancels, try another way."""
        total = logspace.add([self.of(term) for term in expr.args])
        if self.floats and is_linear(expr):
            if (has_cancelled := ~(total.error < 1e-14)).any():
                plain = Signed.of(*evaluate_linear(expr, self.floats))
                is_better = has_cancelled & ~(total.error < plain.error)
                return Signed(*map(partial(np.where, is_better), plain, total))
        elif np.any(total.error > 1e-12) and cancels_at_origin(expr):
            self.increments = self.increments or Increments(self.of, self._choose)
            other = self.increments.total(expr)
            # Where neither has a digit, the logs are bounds, and the lower one says more.
            is_better = other.log + np.log(other.error) < total.log + np.log(total.error)
            return Signed(*map(partial(np.where, is_better), other, total))
        return total

    def _apply(self, call: sp.Expr) -> Signed:
        """Apply a special function, in mpmath where floats underflow or overflow."""
        argument = Signed(*np.broadcast_arrays(*self.of(call.args[-1])))
        x, slack = argument.to_floats()
        if self.floats and is_linear(call.args[-1]):
            x, slack = np.broadcast_arrays(*evaluate_linear(call.args[-1], self.floats))
        value = error = np.full(x.shape, np.nan)
        has_branch = isinstance(call, sp.LambertW) and len(call.args) > 1
        if function := None if has_branch else IN_FLOATS.get(call.func):
            parameters = [difference(parameter, sp.S.Zero) for parameter in call.args[:-1]]
            value = function(*parameters, x)
            error = np.abs(function(*parameters, x + 2 * slack) - value)
            if call.func in PERIODS:  # a shift by a whole period would hide the error
                error = np.where(slack > 0.1, 2.0, error)
            # SciPy's special functions lose digits in step with the size of their parameters.
            error = error + 1e-14 * max([1, *map(abs, parameters)]) * np.abs(value)
        result = np.array(Signed.of(value, error))
        in_range = (np.abs(result[1]) < 690) & (argument.log > -690)
        if call.func in SLOPES_AT_ZERO and (is_tiny := argument.log < -45).any():
            slope = SLOPES_AT_ZERO[call.func]
            near = (
                logspace.multiply([argument, Signed.of(slope)])
                if slope
                else Signed(1.0, 0.0, EPSILON)
            )
            result = np.where(is_tiny, np.broadcast_arrays(*near, x)[:3], result)
            in_range |= is_tiny
        if call.func in BESSELS and (is_tiny := (argument.log < -690) & (argument.sign > 0)).any():
            near = bessel_near_zero(call.func, parameters[0], argument)
            is_tiny &= np.isfinite(near.log)
            result = np.where(is_tiny, np.broadcast_arrays(*near), result)
            in_range |= is_tiny
        if call.func is sp.gamma and (is_large := (x > 100) & (argument.log < 690)).any():
            logs = special.gammaln(x)
            large = 1.0, logs, slack * argument.log + 4 * EPSILON * logs
            result = np.where(is_large, np.broadcast_arrays(*large), result)
            in_range |= is_large
        if call.func is sp.besseli and (is_large := (x > 600) & (x < 1e9)).any():
            logs = np.log(special.ive(parameters[0], x)) + x
            large = 1.0, logs, slack + 4 * EPSILON * logs + 1e-14 * max(1, abs(parameters[0]))
            is_large &= np.isfinite(logs)
            result = np.where(is_large, np.broadcast_arrays(*large), result)
            in_range |= is_large
        is_wanted = ~in_range & (argument.log < 690)
        if self.quick:  # an underflow is then as good as zero
            is_wanted &= function is None and np.abs(argument.log) < 7
        for index in map(tuple, np.argwhere(is_wanted)):
            np.moveaxis(result, 0, -1)[index] = _apply_in_mpmath(
                call, *(x[index] for x in argument)
            )
        return Signed(*result)

    def _choose(self, expr: sp.Piecewise, values: Sequence[Signed]) -> Signed:
        """Return, from a value for each branch, that of the branch that holds."""
        chosen = Signed(1.0, np.nan)
        for value, (_, condition) in zip(values[::-1], expr.args[::-1], strict=True):
            holds, unsure = self._test(condition)
            sign, log, error = (
                np.where(holds, new, old) for new, old in zip(value, chosen, strict=True)
            )
            if np.any(unsure):  # the value is then only known to be one of the two
                log = np.where(unsure, np.maximum(value.log, chosen.log), log)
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
            return self._test(branches.in_and_or(condition))
        margin = self.of(_margin(condition))
        side = np.where(margin.log > -np.inf, margin.sign, 0.0)
        return _COMPARISONS[condition.rel_op](side, 0), ~np.less(margin.error, 0.5)


@locked
def _apply_in_mpmath(call: sp.Expr, sign: float, log: float, error: float) -> Signed:
    outer = call.func(*call.args[:-1], _ARGUMENT)
    value, shifted = (
        evaluate_precisely(outer, [_ARGUMENT], [sign], [log + step], bits=64)
        for step in (0, 2 * error + 1e-18)
    )
    if log == -np.inf:
        return Signed(*value, 1e-14)
    if shifted[0] == value[0] and (slack := abs(shifted[1] - value[1])) < np.inf:
        return Signed(*value, slack + 1e-14)
    return Signed(1.0, np.nan, np.inf)  # even a zero may be rounding, as in acos(1 - z)


_COMPARISONS: dict[str, np.ufunc] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}


@lru_cache(maxsize=16384)
@locked
def _is_constant(expr: sp.Expr) -> bool:
    """A tower such as exp(-exp(1e9)) does not count: mpmath would try to write its digits out."""
    if expr.free_symbols:
        return False
    inner = (x for call in expr.atoms(sp.exp) for x in call.exp.atoms(sp.exp))
    return not any(x.exp.is_Number and x.exp > 700 for x in inner)
