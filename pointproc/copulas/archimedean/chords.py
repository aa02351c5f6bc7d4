"""Exact draws from a density on a box that depends only on the sum of the coordinates.

A log-convex function lies below its chords, and under a chord the coordinates are independent
truncated exponentials. So rejection takes a few tries, in any dimension and at any scale.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np

from pointproc._util.checks import Floats
from pointproc.errors import AccuracyError
from pointproc.numerics.evaluation.logspace import (
    log_add,
    log_exponential_below,
    log_one_minus_exp,
    log_subtract,
)
from pointproc.numerics.rejection import by_rejection

_MOST_GRID_POINTS, _MOST_TRIES = 10**6, 1000


def draw_sums(
    log_function: Callable[[Floats], Floats],
    log_start: float,
    spans: Floats,
    limits: tuple[float, float],
    log_mass: float,
    size: int,
    rng: np.random.Generator,
) -> Floats:
    """Return the logs of draws y from ``g(start + Σ y)``, with each y between 0 and its span.

    All arguments are logarithms, and so are g's argument and value. The sum matters only between
    the ``limits``, and ``log_mass`` is the whole integral.
    """

    def height(log_y: Floats) -> Floats:
        return log_function(log_add(log_start, log_y))

    knots = _knots(height, log_start, limits, len(spans))
    heights = height(knots)
    rates = np.log(np.maximum(-np.diff(heights), 1e-12)) - log_subtract(knots[1:], knots[:-1])
    at_zero = heights[:-1] + np.exp(rates + knots[:-1])
    masses = at_zero + (log_one_minus_exp(rates[:, None] + spans) - rates[:, None]).sum(axis=1)
    chances = np.exp(masses - log_mass)
    if not (tries_each := chances.sum()) < _MOST_TRIES:
        raise AccuracyError("the dependence is too strong for exact draws from this box")

    def accepted(missing: int) -> Floats:
        tries = min(int(1.2 * missing * tries_each) + 32, 2**16 // len(spans))
        chord = rng.choice(len(chances), tries, p=chances / tries_each)
        log_y = log_exponential_below(rates[chord] + spans[:, None], rng) - rates[chord]
        total = reduce(log_add, log_y)
        log_odds = height(total) - at_zero[chord] + np.exp(rates[chord] + total)
        inside = (knots[chord] <= total) & (total < knots[chord + 1])
        return log_y.T[inside & (log_odds > -rng.standard_exponential(tries))]

    return by_rejection(accepted, size, len(spans))


def _knots(
    height: Callable[[Floats], Floats], log_start: float, limits: tuple[float, float], dim: int
) -> Floats:
    """Return log sums between which the function bends by about the same small amount."""
    least, most = limits
    flat = min(log_start, most) - 10
    first = max(least, flat)
    count = int(min((most - first) * (10 + np.sqrt(dim)) + 2, _MOST_GRID_POINTS))
    grid = np.r_[[-np.inf] * bool(flat > least), np.linspace(first, most + 1e-9, count)]
    falls, steps = -np.diff(height(grid)), log_subtract(grid[1:], grid[:-1])
    bends = np.sqrt(np.fmax(falls[:-1] * np.exp(np.diff(steps)) - falls[1:], 0))
    is_knot = np.diff(np.cumsum(np.r_[0, bends]) // 1.5) > 0
    return grid[np.r_[True, is_knot, True]]
