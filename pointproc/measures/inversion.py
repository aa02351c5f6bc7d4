"""Draw from a box when only masses are known: invert one conditional distribution per axis."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from pointproc._util.checks import Floats, Integers

# Conditioning on a slab this thin, relative to its coordinate, errs by its square on a smooth law.
_SLAB = 2.0**-22
_LOG_NEGLIGIBLE = np.log(1e-9)


def draw_by_inversion(
    log_mass: Callable[[Floats, Floats, Floats], Floats],
    low: Floats,
    high: Floats,
    size: int,
    rng: np.random.Generator,
    *,
    has_sections: bool = False,
) -> Floats:
    """Return ``size`` points of the box, also for a singular measure.

    ``log_mass(low, high, log_floor)`` may err by ``exp(log_floor)``. With ``has_sections`` it
    takes a box of no width on the first axis to mean the derivative along that axis.
    """
    lows, highs = np.tile(low, (size, 1)), np.tile(high, (size, 1))
    points = np.empty_like(lows)
    for axis in range(len(low)):
        log_total = log_mass(lows, highs, np.full(size, -np.inf))
        log_target = log_total - rng.exponential(size=size)
        floor = log_total + _LOG_NEGLIGIBLE
        x = points[:, axis] = _quantiles(log_mass, lows, highs, axis, log_target, floor)
        half = _SLAB * np.minimum(np.abs(x), high[axis] - low[axis]) + np.spacing(np.abs(x))
        if has_sections and axis == 0:
            half = np.zeros(size)
        lows[:, axis] = np.maximum(x - half, low[axis])
        highs[:, axis] = np.minimum(x + half, high[axis])
    return points


def points_at_shares(
    log_mass: Callable[[Floats, Floats], Floats], low: float, high: float, shares: Floats
) -> Floats:
    """Return the points of an interval below which lie given shares, as logits, of its mass."""
    points = np.empty(len(shares))
    log_total = log_mass(np.array([[low]]), np.array([[high]]))
    ends = _finite_ends(
        log_mass, low, high, log_total[0] - np.abs(shares).clip(max=700).max(initial=0) - 25
    )
    for sign in (1, -1):  # search from the nearer end, where the mass has its digits

        def reflected(lows: Floats, highs: Floats, _: Floats, sign: int = sign) -> Floats:
            return log_mass(*(sign * ends for ends in (lows, highs)[::sign]))

        if (rows := (shares < 0) == (sign > 0)).any():
            lows, highs = (np.full((rows.sum(), 1), sign * end) for end in ends[::sign])
            targets = log_total + special.log_expit(sign * shares[rows])
            points[rows] = sign * _quantiles(reflected, lows, highs, 0, targets, targets)
    return points


def _finite_ends(
    log_mass: Callable[[Floats, Floats], Floats], low: float, high: float, log_negligible: float
) -> list[float]:
    """Cut off infinite ends, since a light tail has no mass to compute near the largest floats."""
    ends, start = [low, high], float(np.clip(0, low, high))
    for k, sign in enumerate((-1, 1)):
        step, before = max(1e-12 * abs(start), 1e-100), np.inf
        while np.isinf(ends[k]) and step < 1e300:
            beyond = log_mass(*np.sort([start + sign * step, ends[k]]).reshape(2, 1, 1))[0]
            if beyond < log_negligible:
                ends[k] = start + sign * step
            step, before = step * (1e4 if beyond > before - 1e-9 else 8), beyond
    return ends


def _quantiles(
    log_mass: Callable[[Floats, Floats, Floats], Floats],
    lows: Floats,
    highs: Floats,
    axis: int,
    log_target: Floats,
    log_floor: Floats,
) -> Floats:
    """Search the floats in their order, which takes 64 bits at any scale and across any jump."""
    size = len(lows)
    probes = max(1, 512 // size)  # few points can afford many probes a round
    below, above = _rank(lows[:, axis]), _rank(highs[:, axis])
    lows, highs, log_floor = (part.repeat(probes, axis=0) for part in (lows, highs, log_floor))
    # The last bits would cost mpmath calls at every tie, and no test of a law could see them.
    resolution = np.clip(above // 2**30 - below // 2**30, 1, 2**13)
    while (above - resolution > below).any():
        step = np.maximum(above // (probes + 1) - below // (probes + 1) - 1, 1)
        ranks: Any = below[:, None] + step[:, None] * np.arange(1, probes + 1)
        ranks = np.minimum(ranks, above[:, None])
        highs[:, axis] = _unrank(ranks.ravel())
        short = log_mass(lows, highs, log_floor).reshape(size, probes) < log_target[:, None]
        ladder = np.column_stack([below, ranks, above])
        rung = (short & (ranks < above[:, None])).sum(axis=1)
        below, above = ladder[np.arange(size), rung], ladder[np.arange(size), rung + 1]
    return _unrank(above)


def _rank(x: Floats) -> Integers:
    return np.abs(x).view(np.int64) * np.where(x < 0, -1, 1)


def _unrank(rank: Integers) -> Floats:
    return np.abs(rank).view(np.float64) * np.sign(rank)
