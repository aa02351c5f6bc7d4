"""Evaluate a costly measure on very many intervals of a line, by one polynomial for each run.

It pays where successive intervals lie close together, as sorted ones do. What is interpolated is
the cumulative measure, so mass between two nodes cannot go unseen.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.polynomial import legendre

from pointproc._util.checks import Floats, Integers
from pointproc._util.chunks import chunks
from pointproc.numerics.quadrature.cubature import TOLERANCE
from pointproc.numerics.quadrature.panels import rule_of

# From the near and the far ends of intervals of r >= 0 to their measures.
Between: TypeAlias = Callable[[Floats, Floats], Floats]

_RULE = rule_of(13, 0.0)
_DEGREE = len(_RULE.nodes) - 1
# From Legendre coefficients to those of powers, the highest first.
_POWERS = np.array(
    [np.r_[legendre.leg2poly(row), np.zeros(_DEGREE)][_DEGREE::-1] for row in np.eye(_DEGREE + 1)]
)
_LENGTHS = (4096, 512, 64)  # of the runs that are tried, in turn
_FEWEST = 1024  # intervals that repay a try
_AT_ONCE = 2**14
_EXACTLY_AT_ONCE = 2**18


def rough_order(values: Floats) -> Integers:
    """Return an order that brings like positive values together, in a fifth of a sort's time."""
    if len(values) < _FEWEST:
        return np.arange(len(values))
    keys = values.view(np.int64)  # the bits of a float rise like its logarithm
    keys = keys - keys.min()
    keys >>= max(int(keys.max()).bit_length() - 16, 0)
    return np.argsort(keys.astype(np.uint16), kind="stable")


def from_zero(between: Between, far: Floats) -> Floats:
    """Return the measure of each interval from 0."""
    return _in_runs(between, None, far, _LENGTHS)


def of_intervals(between: Between, near: Floats, far: Floats) -> Floats:
    """Return the measure of each interval, to its own relative accuracy however short it is."""
    return _in_runs(between, near, far, _LENGTHS)


def _in_runs(between: Between, near: Floats | None, far: Floats, lengths: Sequence[int]) -> Floats:
    """Try runs of each length on what the longer ones have left. No ``near`` stands for zeros."""
    values = np.full(len(far), np.nan)
    if not lengths or len(far) < _FEWEST:
        near = np.zeros(len(far)) if near is None else near
        for rows in chunks(len(far), _EXACTLY_AT_ONCE):
            values[rows] = between(near[rows], far[rows])
        return values
    shape = len(far) // lengths[0], lengths[0]
    if count := shape[0] * shape[1]:
        nears = None if near is None else near[:count].reshape(shape)
        _interpolate(between, nears, far[:count].reshape(shape), values[:count].reshape(shape))
    left = np.flatnonzero(np.isnan(values))
    values[left] = _in_runs(between, None if near is None else near[left], far[left], lengths[1:])
    return values


def _interpolate(between: Between, near: Floats | None, far: Floats, out: Floats) -> None:
    """Write into ``out`` the measures of the runs, one to a row, that a polynomial can give."""
    start, stop = (far if near is None else near).min(axis=1), far.max(axis=1)
    if not len(runs := np.flatnonzero((start < stop) & (stop < np.inf))):
        return
    start, stop = start[runs, None], stop[runs, None]
    nodes = np.minimum(start + (stop - start) * _RULE.nodes, stop)
    base = np.zeros(nodes.shape) if near is None else np.broadcast_to(start, nodes.shape)
    values = between(base.ravel(), nodes.ravel()).reshape(nodes.shape)
    with np.errstate(all="ignore"):
        series = values @ _RULE.coefficients.T
        tails = np.abs(series[:, -2:]).sum(axis=1)
        powers, unit = series @ _POWERS, 2 / (stop - start)
        if near is None:
            is_close = tails < TOLERANCE / 20 * values[:, 0]
        else:  # the slope of a polynomial's error is up to the square of its degree times larger
            least_slope = tails * _DEGREE**2 / TOLERANCE
            is_close = least_slope < values[:, -1] / 2
        close = np.flatnonzero(is_close)
        for k in (close[rows] for rows in chunks(len(close), _AT_ONCE // far.shape[1])):
            b = (far[runs[k]] - start[k]) * unit[k] - 1
            if near is None:
                out[runs[k]] = _horner(powers[k], b)
            else:
                slopes = _slopes(powers[k], (near[runs[k]] - start[k]) * unit[k] - 1, b)
                slopes[slopes <= least_slope[k, None]] = np.nan
                out[runs[k]] = slopes * unit[k] * (far[runs[k]] - near[runs[k]])


def _horner(powers: Floats, x: Floats) -> Floats:
    """Return each row's polynomial at that row of x."""
    total = np.zeros(x.shape)
    for coefficient in powers.T[:, :, None]:
        total *= x
        total += coefficient
    return total


def _slopes(powers: Floats, a: Floats, b: Floats) -> Floats:
    """Return ``(p(b) - p(a)) / (b - a)`` for each row's polynomial p, without subtracting."""
    total, slope = np.zeros(a.shape), np.zeros(a.shape)
    for coefficient in powers.T[:-1, :, None]:
        total *= b
        total += coefficient
        slope *= a
        slope += total
    return slope
