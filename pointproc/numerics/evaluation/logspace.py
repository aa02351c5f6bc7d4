"""Arithmetic on numbers held as a sign and a logarithm, with a running bound on the error.

Callers silence NumPy's floating-point warnings: infinities and NaN are part of the algebra.
"""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from pointproc._util.chunks import chunks

EPSILON = float(np.finfo(float).eps)
VAST_LOG = 1e11  # a number with such a logarithm has no digits, so only the logarithm's count
_UNDERFLOW = 1e-307
# What takes a number of each decade to 14 whole digits. Powers of ten are exact up to 1e22.
_UP = np.array([np.nan, *(float(10 ** max(k, 0)) for k in range(22, -23, -1)), np.nan])
_DOWN = _UP[::-1].copy()
_DECADE_OF_ONE, _LOG10_E = 10, 1 / float(np.log(10))


class Signed(NamedTuple):
    """The number ``sign * exp(log)``. ``error`` bounds the error of ``log``.

    An error near 1 or NaN means that no digit is right; ``log`` then bounds the magnitude.
    """

    sign: Any
    log: Any
    error: Any = 0.0

    @classmethod
    def of(cls, value: Any, error: Any = None) -> "Signed":
        """Return floats in this form; ``error`` is their absolute error, if any."""
        size = np.abs(value) if error is None else np.maximum(np.abs(value), error)
        relative = 0.0 if error is None else error / np.maximum(size, _UNDERFLOW)
        return _rounded(np.copysign(1.0, value), np.log(size), relative)

    def to_floats(self) -> tuple[Any, Any]:
        """Return floats and their absolute error."""
        size = np.exp(self.log)
        underflow = np.where(self.log > -np.inf, _UNDERFLOW, 0.0)
        return self.sign * size, size * (self.error + EPSILON) + underflow

    def __neg__(self) -> "Signed":
        return self._replace(sign=-self.sign)


def _rounded(sign: Any, log: Any, error: Any) -> Signed:
    return Signed(sign, log, np.where(log == -np.inf, 0.0, error + EPSILON * np.abs(log)))


def multiply(factors: list[Signed]) -> Signed:
    """Return the product."""
    factors = sorted(factors, key=lambda factor: np.size(factor.log))  # full-size work comes last
    signs, logs, errors = zip(*factors, strict=True)
    return _rounded(reduce(np.multiply, signs), reduce(np.add, logs), reduce(np.add, errors))


def raise_to(base: Signed, exponent: float) -> Signed:
    """Return a constant power. A fractional power of a negative number is NaN."""
    error = np.where(base.error < 0.5, abs(exponent) * base.error, 1.0 if exponent > 0 else np.inf)
    negative = (base.sign < 0) & (base.log > -np.inf)
    if exponent % 1:
        return _rounded(1.0, np.where(negative, np.nan, exponent * base.log), error)
    return _rounded(base.sign if exponent % 2 else 1.0, exponent * base.log, error)


def add(terms: list[Signed]) -> Signed:
    """Return the sum. Adding the first term last keeps ``1 - (1 - z)**a`` accurate."""
    first, *others = terms
    return _add_two(first, others[0] if len(others) == 1 else _add_many(others))


def _add_two(a: Signed, b: Signed) -> Signed:
    top = np.maximum(np.maximum(a.log, b.log), -1e308)
    gap = np.minimum(a.log, b.log) - top
    a_leads = a.log >= b.log
    ratio = np.exp(gap)
    product = a.sign * b.sign
    growth = np.log1p(product * ratio)
    if np.any(product < 0):
        growth = np.where((product < 0) & (ratio > 0.5), np.log(-np.expm1(gap)), growth)
    slack = np.where(a_leads, a.error + ratio * b.error, b.error + ratio * a.error) + _UNDERFLOW
    log_slack = np.log(slack)
    size = np.maximum(growth, log_slack)
    error = np.exp(log_slack - size) + 2 * EPSILON * np.abs(size)
    return _rounded(np.where(a_leads, a.sign, b.sign), np.maximum(a.log, b.log) + size, error)


def _add_many(terms: list[Signed]) -> Signed:
    top = reduce(np.maximum, (term.log for term in terms), -1e308)
    total: Any = 0.0
    slack: Any = 0.0
    for term in terms:
        size = np.exp(term.log - top)
        total = total + term.sign * size
        slack = slack + (term.error + 2 * EPSILON) * size
    scaled = Signed.of(total, slack)
    return _rounded(scaled.sign, scaled.log + top, scaled.error)


def maximum(a: Signed, b: Signed) -> Signed:
    """Return the larger number."""
    gap = _add_two(a, -b)
    is_clear = gap.error < 0.5
    # In a tie, keep the larger magnitude: a zero could not carry the error.
    takes_a = np.where(is_clear, gap.sign > 0, a.log > b.log)
    sign, log, error = (np.where(takes_a, x, y) for x, y in zip(a, b, strict=True))
    return Signed(sign, log, np.where(is_clear, error, 2 * (a.error + b.error)))


def exp(value: Signed) -> Signed:
    """Return the exponential."""
    return _rounded(1.0, *value.to_floats())


def log(value: Signed) -> Signed:
    """Return the logarithm; NaN for a negative number, and for one that may be zero."""
    is_positive = (value.sign >= 0) & np.less(value.error, 0.5)
    return Signed.of(np.where(is_positive, value.log, np.nan), value.error)


def log_subtract(larger: Any, smaller: Any) -> Any:
    """Return ``log(exp(larger) - exp(smaller))``, or -inf where that is not positive."""
    return np.where(larger > smaller, larger + np.log(-np.expm1(smaller - larger)), -np.inf)


def softplus(x: Any) -> Any:
    """Return ``log(1 + exp(x))``, several times faster than ``np.logaddexp``."""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


def log_add(a: Any, b: Any) -> Any:
    """Return ``log(exp(a) + exp(b))``, several times faster than ``np.logaddexp``."""
    top = np.maximum(a, b)
    return top + np.log1p(np.exp(np.fmin(np.minimum(a, b) - top, 0)))


def log_log1p(log_x: Any) -> Any:
    """Return ``log(log(1 + x))`` from log x."""
    return np.where(log_x < -40, log_x, np.log(softplus(log_x)))


def log_one_minus_exp(log_x: Any) -> Any:
    """Return ``log(1 - exp(-x))`` from log x."""
    x = np.exp(log_x)
    return np.where(x > 1, np.log1p(-np.exp(-x)), np.where(x < 1e-18, log_x, np.log(-np.expm1(-x))))


def log_exponential_below(log_limit: Any, rng: np.random.Generator) -> Any:
    """Return the logs of standard exponential draws, given that they are below the limits."""
    log_level = log_one_minus_exp(log_limit) - rng.standard_exponential(np.shape(log_limit))
    return np.where(log_level < -40, log_level, np.log(-np.log1p(-np.exp(log_level))))


def log_expm1(log_x: Any) -> Any:
    """Return ``log(exp(x) - 1)`` from log x."""
    return np.exp(log_x) + log_one_minus_exp(log_x)


def log_sum_by(groups: Any, logs: Any, size: int) -> Any:
    """Return the logarithm of the sum of ``exp(logs)`` in each of ``size`` groups."""
    top = np.full(size, -1e308)
    np.maximum.at(top, groups, logs)
    return top + np.log(np.bincount(groups, np.exp(logs - top[groups]), size))


def log_range_sums(logs: Any, first: Any, stop: Any) -> Any:
    """Return the log of ``exp(logs[first:stop]).sum()`` for many ranges, with no subtraction."""
    sums = np.full(len(first), -np.inf)
    while (is_open := first < stop).any():  # take the odd ends, then add the rest up in pairs
        logs = np.append(logs, [-np.inf] * (2 - len(logs) % 2))
        for is_odd, index in ((first % 2 == 1, first), (stop % 2 == 1, stop - 1)):
            rows = is_open & is_odd
            sums[rows] = np.logaddexp(sums[rows], logs[index[rows]])
        logs, first, stop = np.logaddexp(logs[::2], logs[1::2]), (first + 1) // 2, stop // 2
    return sums


def from_log(logs: Any) -> Any:
    """Return the exponential to 14 digits, so that a mass of 3 prints as 3.0."""
    logs = np.asarray(logs)
    flat, values = logs.ravel(), np.empty(logs.size)
    with np.errstate(all="ignore"):
        for rows in chunks(logs.size):
            plain = np.exp(flat[rows])
            # Whatever lies beyond the tables, NaN included, meets one of their ends.
            decade = (flat[rows] * _LOG10_E + _DECADE_OF_ONE).astype(np.int64)
            up, down = _UP.take(decade, mode="clip"), _DOWN.take(decade, mode="clip")
            rounded = np.rint(plain * up / down) * down / up
            values[rows] = np.where(np.isnan(rounded), plain, rounded)
    return values.reshape(logs.shape)
