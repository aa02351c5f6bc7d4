"""Evaluate ``f(c + z) - f(c)`` in floats, however small z is.

That difference is the height of any curved edge above a point on it. Subtracting loses all its
digits, but each operation has an identity that passes a small change on, such as
``exp(c + z) - exp(c) = exp(c) * expm1(z)``. A formula's *level* is its value at the origin, and
its *change* is the formula less that level. Errors are carried as in :mod:`logspace`.
"""

from collections.abc import Callable, Sequence
from contextvars import Context
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import sympy as sp

from pointproc.errors import AccuracyError
from pointproc.numerics.evaluation import logspace
from pointproc.numerics.evaluation.budget import budget
from pointproc.numerics.evaluation.logspace import EPSILON, Signed
from pointproc.numerics.evaluation.precise import ACCURACY, evaluate_precisely
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.one_sided import substituted

_ZERO, _UNKNOWN = Signed(1.0, -np.inf), Signed(1.0, np.nan, np.inf)
_HALF, _MINUS_TWO = Signed.of(0.5), Signed.of(-2.0)
_ELEMENTARY = (sp.exp, sp.log, sp.sin, sp.cos, sp.Abs, sp.Piecewise, sp.Min, sp.Max)
_LOG_UNSEEN = -800.0  # a level below this is not followed further, and is kept as an error
_MOST_WORK = 3000  # on a pole, the precision would be raised in vain to its limit


@lru_cache(maxsize=4096)
@locked
def level(expr: sp.Expr) -> Signed:
    """Return a formula's value where all its symbols are zero; NaN if it has none."""
    try:  # outside the caller's budgets, since the result outlives the calculation that asked
        sign, log = Context().run(_at_origin, expr)
    except AccuracyError:
        return _UNKNOWN
    if log != -np.inf:
        return Signed(sign, log, ACCURACY + EPSILON * abs(log)) if log < np.inf else _UNKNOWN
    is_zero = substituted(expr, dict.fromkeys(expr.free_symbols, sp.S.Zero)) == 0
    return _ZERO if is_zero else Signed(1.0, _LOG_UNSEEN, 1.0)


def _at_origin(expr: sp.Expr) -> tuple[float, float]:
    origin = [0.0] * len(expr.free_symbols)
    with budget(_MOST_WORK):
        return evaluate_precisely(expr, list(expr.free_symbols), origin, origin, _LOG_UNSEEN)


@lru_cache(maxsize=4096)
def cancels_at_origin(total: sp.Add) -> bool:
    """Return whether a sum's terms cancel at the origin, and so all around it."""
    # A special function has no identity here, and SymPy may take minutes over its level.
    if not all(isinstance(call, _ELEMENTARY) for call in total.atoms(sp.Function)):
        return False
    return any(level(total).log < level(term).log - 3 for term in total.args)


class Increments:
    """The changes of formulas, given how to evaluate them and how to choose among branches."""

    def __init__(
        self,
        value: Callable[[sp.Expr], Signed],
        choose: Callable[[sp.Piecewise, Sequence[Signed]], Signed],
    ) -> None:
        self._value, self._choose = value, choose
        self._known: dict[sp.Expr, Signed] = {}

    def total(self, expr: sp.Expr) -> Signed:
        """Return the formula's value, as its level plus its change."""
        return logspace.add([level(expr), self._change(expr)])

    def _change(self, expr: sp.Expr) -> Signed:
        if expr not in self._known:
            self._known[expr] = _ZERO if expr.is_number else self._compute(expr)
        return self._known[expr]

    def _compute(self, expr: sp.Expr) -> Signed:
        match expr:
            case sp.Symbol():
                return self._value(expr)
            case sp.Add():
                return _sum([self._change(term) for term in expr.args if not term.is_number])
            case sp.Mul():
                return self._of_product(expr.args)
            case sp.exp():
                return logspace.multiply([level(expr), _expm1(self._change(expr.exp))])
            case sp.log():
                return self._of_logarithm(expr.args[0])
            case sp.Pow() if level(expr.base).log > _LOG_UNSEEN and expr.exp.is_number:
                of_log = logspace.multiply([level(expr.exp), self._of_logarithm(expr.base)])
                return logspace.multiply([level(expr), _expm1(of_log)])
            case sp.Pow() if level(expr.base).log > _LOG_UNSEEN:
                of_log = self._of_product([expr.exp, sp.log(expr.base, evaluate=False)])
                return logspace.multiply([level(expr), _expm1(of_log)])
            case sp.sin() | sp.cos():
                return self._of_wave(expr)
            case sp.Piecewise():
                return self._choose(expr, [self._above(x, expr) for x, _ in expr.args])
            case sp.Abs():
                return logspace.maximum(*(self._above(s * expr.args[0], expr) for s in (1, -1)))
            case sp.Max():
                return reduce(logspace.maximum, (self._above(x, expr) for x in expr.args))
            case sp.Min():
                return -reduce(logspace.maximum, (-self._above(x, expr) for x in expr.args))
        return logspace.add([self._value(expr), -level(expr)])

    def _above(self, branch: sp.Expr, whole: sp.Expr) -> Signed:
        """Return one branch of a formula, less the level of the whole."""
        return logspace.add([level(branch - whole), self._change(branch)])

    def _of_product(self, factors: Sequence[sp.Expr]) -> Signed:
        """Move one factor at a time from its level to its value."""
        steps = []
        for k, factor in enumerate(factors):
            if not factor.is_number:
                moved, waiting = map(self._value, factors[:k]), map(level, factors[k + 1 :])
                steps.append(logspace.multiply([*moved, self._change(factor), *waiting]))
        return _sum(steps)

    def _of_logarithm(self, argument: sp.Expr) -> Signed:
        inverse = logspace.raise_to(level(argument), -1)
        return _log1p(logspace.multiply([self._change(argument), inverse]))

    def _of_wave(self, wave: sp.Expr) -> Signed:
        """Use f(c + z) - f(c) = f'(c) sin(z) - 2 f(c) sin(z/2)**2, for the sine and the cosine."""
        step = self._change(wave.args[0])
        half = _sin(logspace.multiply([_HALF, step]))
        odd = logspace.multiply([level(_slope(wave)), _sin(step)])
        return logspace.add([odd, logspace.multiply([_MINUS_TWO, level(wave), half, half])])


@lru_cache(maxsize=1024)
@locked
def _slope(wave: sp.Expr) -> sp.Expr:
    return wave.fdiff()


def _sum(terms: list[Signed]) -> Signed:
    return logspace.add(terms) if len(terms) > 1 else terms[0]


def _near_identity(function: Callable[[Any], Any]) -> Callable[[Signed], Signed]:
    """Return a function that is like z near zero, for |z| < 1/2; beyond, subtracting will do."""

    def apply(z: Signed) -> Signed:
        plain = z.sign * np.exp(np.maximum(z.log, -50))
        ratio = np.where(z.log < np.log(0.5), function(plain) / plain, np.nan)
        # On this range, each of the three enlarges a relative error by less than half.
        return logspace.multiply([z, Signed(1.0, np.log(ratio), z.error / 2 + 4 * EPSILON)])

    return apply


_expm1, _log1p, _sin = map(_near_identity, (np.expm1, np.log1p, np.sin))
