"""Evaluate an elementary formula in plain floats, with a bound on the error.

It is much faster than :class:`Formula`, which holds logarithms, and which takes the points
that this cannot vouch for. Callers silence NumPy's warnings.
"""

from collections.abc import Sequence
from functools import lru_cache, reduce

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc.numerics.evaluation.floats import Rounded
from pointproc.numerics.evaluation.logspace import EPSILON
from pointproc.numerics.symbolic.exact import evaluate
from pointproc.numerics.symbolic.locking import locked

_UNDERFLOW = 1e-300
_LINEAR = 1e-3  # a smaller change passes through a function by its slope, within 1%


def in_floats(expr: sp.Expr, variables: Sequence[sp.Symbol], points: Sequence[Floats]) -> Rounded:
    """Return the values at exact floats, one array per variable; NaN for any other function."""
    known = {x: Rounded(values) for x, values in zip(variables, points, strict=True)}

    def of(node: sp.Expr) -> Rounded:
        if node not in known:
            known[node] = _constant(node) or compute(node)
        return known[node]

    def compute(node: sp.Expr) -> Rounded:
        match node:
            case sp.Add():
                return reduce(_sum, map(of, node.args))
            case sp.Mul():
                return reduce(_product, map(of, node.args))
            case sp.Pow() if exponent := _constant(node.exp):
                return _power(of(node.base), exponent)
            case sp.Pow():
                return _exp(_product(of(node.exp), _log(of(node.base))))
            case sp.exp():
                return _exp(of(node.exp))
            case sp.log():
                return _log(of(node.args[0]))
            case sp.Min() | sp.Max():
                values, errors = zip(*map(of, node.args), strict=True)
                extreme = np.minimum if isinstance(node, sp.Min) else np.maximum
                return Rounded(reduce(extreme, values), reduce(np.maximum, errors))
        return Rounded(np.nan, np.nan)

    return of(expr)


@lru_cache(maxsize=4096)
@locked
def _constant(node: sp.Expr) -> Rounded | None:
    """Return a number, or None for a formula that is not one."""
    if node.free_symbols:
        return None
    value = np.float64(number) if (number := evaluate(node)).is_real else np.float64(np.nan)
    is_exact = node.is_Integer and abs(value) < 2**53
    return Rounded(value) if is_exact else _rounded(Rounded(value))


def _rounded(x: Rounded) -> Rounded:
    return Rounded(x.value, x.error + (2 * EPSILON * np.abs(x.value) + _UNDERFLOW))


def _sum(x: Rounded, y: Rounded) -> Rounded:
    return _rounded(Rounded(x.value + y.value, x.error + y.error))


def _product(x: Rounded, y: Rounded) -> Rounded:
    error = x.error * (np.abs(y.value) + y.error) + np.abs(x.value) * y.error
    return _rounded(Rounded(x.value * y.value, error))


def _power(base: Rounded, exponent: Rounded) -> Rounded:
    value, size = base.value**exponent.value, np.abs(base.value)
    change = max(abs(exponent.value), 1) * base.error / size
    if exponent.error:
        change = change + exponent.error * np.abs(np.log(size))
    error = 1.01 * change * np.abs(value)
    if not np.all(is_linear := change < _LINEAR):  # as next to zero, where only the size is known
        most = 2 * (size + base.error) ** exponent.value if exponent.value > 0 else np.inf
        error = np.where(is_linear, error, most)
    return _rounded(Rounded(value, error))


def _exp(x: Rounded) -> Rounded:
    value = np.exp(x.value)
    return _rounded(Rounded(value, np.where(x.error < _LINEAR, 1.01 * x.error * value, np.inf)))


def _log(x: Rounded) -> Rounded:
    change = x.error / x.value
    return _rounded(Rounded(np.log(x.value), np.where(change < _LINEAR, 1.01 * change, np.inf)))
