"""Hold a derived rate to the numerical masses, which share none of the engine's algebra.

The depth of a box with side h is L = -log h. A formula has masses at depths far beyond floats.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from typing import TypeAlias

import numpy as np

from pointproc._util.checks import Floats
from pointproc.errors import AccuracyError, InfiniteMass, RateUndecided
from pointproc.geometry import Orthant
from pointproc.measures import Measure
from pointproc.numerics.evaluation.budget import budget
from pointproc.numerics.extrapolation import limit_of_logs
from pointproc.numerics.symbolic.exact import Centre
from pointproc.numerics.symbolic.locking import locked
from pointproc.rates.rate import Rate

# From the log sides of boxes at the centre, of shape (m, d), to their log masses.
LogMass: TypeAlias = Callable[[Floats], Floats]

_SHALLOW = 92.0  # h = 1e-40
# The first is for formulas in which nothing cancels, the second for those that mpmath can follow,
# and the rest for laws that take floats.
_DEEPEST = (2.0**20, 2.0**12, 600.0, 300.0, 150.0)
_DEEP_WORK = 5e4  # a depth that needs more high-precision work than this is passed over
_LADDER = 2.0 ** (np.arange(-12, 1) / 3)
_TOLERANCE = 1e-7
_MOST_DOUBT = 0.01  # about the limit of a misfit that fades slowly


def masses_of(measure: Measure, at: Centre, orthant: Orthant) -> LogMass:
    """Return the log masses of the boxes at a centre, as a function of their log sides."""
    return partial(measure.log_corner, at, orthant)


def shapes(dim: int) -> Floats:
    """Return the cube's sides and two lopsided boxes'."""
    lopsided = np.resize([0.37, 2.3, 1.19, 0.61, 3.1], dim)
    return np.array([np.ones(dim), lopsided, 1 / lopsided])


@locked
def confirm(rate: Rate, log_mass: LogMass, *, may_hide_mass: bool = True) -> None:
    """Raise unless the masses of small boxes tend to the rate's asymptote, W included.

    Agreement at h = 1e-40 is enough only if no ridge ``may_hide_mass`` that shows further down.
    """
    sides = shapes(rate.dim)
    log_shape = rate.log_W(sides)

    @cache
    def misfit(depth: float) -> Floats:
        with np.errstate(invalid="ignore"):
            logs = log_mass(np.log(sides) - depth) - rate.log_asymptote(-depth)
            return np.where(logs == log_shape, 0.0, logs - log_shape)

    def holds_at(depth: float) -> bool:
        return _tends_to_zero(misfit, depth, _TOLERANCE + 1e-13 * float(rate.index) * depth)

    # A user's own arithmetic loses its digits where the masses near the end of the floats.
    usable = [x for x in _DEEPEST if not -750 < rate.log_asymptote(-x) < -700]
    if not may_hide_mass:
        if np.abs(misfit(_SHALLOW)).max() < _TOLERANCE + 1e-11 * float(rate.index):
            return
        if holds_at(_at_greatest_depth(misfit, usable[2:])[0]):
            return
    depth, last = _at_greatest_depth(misfit, usable)
    if not holds_at(depth):
        raise RateUndecided(
            f"the rate is said to be {rate}, but at h = exp(-{depth:.0f}) the mass is "
            f"exp({last[np.abs(last).argmax()]:.4g}) times that, and not settling on it"
        )


def _tends_to_zero(misfit: Callable[[float], Floats], depth: float, tolerance: float) -> bool:
    """Return whether misfits vanish, or are heading for zero at this depth."""
    size = np.abs(last := misfit(depth))
    if size.max() < tolerance or not np.isfinite(size).all():
        return bool(size.max() < tolerance)
    first, second = misfit(depth / 4), misfit(depth / 2)
    if ((size > _MOST_DOUBT) & (size > 0.999 * np.abs(second))).any():
        return False
    with np.errstate(all="ignore"):
        # A correction in one power of 1/L shrinks geometrically here: sum what is left of it.
        ratio = (last - second) / (second - first)
        limit = last + (last - second) * ratio / (1 - ratio)
    if ((size < _MOST_DOUBT) & (np.abs(ratio - 0.4) < 0.35) & (np.abs(limit) < 0.05 * size)).all():
        return True
    misfits = np.array([misfit(x) for x in (depth * _LADDER).tolist()])
    return all(_fades(depth * _LADDER, column, tolerance) for column in misfits.T)


def _at_greatest_depth(
    function: Callable[[float], Floats], depths: Iterable[float] = _DEEPEST
) -> tuple[float, Floats]:
    """Return the greatest depth at which the masses can be had, and the function there."""
    for depth in depths:
        work = budget(_DEEP_WORK if depth > 700 else np.inf)
        with suppress(AccuracyError, InfiniteMass), np.errstate(all="ignore"), work:
            if np.isfinite(values := function(depth)).all():
                return depth, values
    return _SHALLOW, function(_SHALLOW)


def _fades(depths: Floats, misfits: Floats, tolerance: float) -> bool:
    """Return whether the misfits tend to zero, as far as extrapolation can tell."""
    if abs(misfits[-1]) < tolerance:
        return True
    if not np.isfinite(misfits).all():
        return False
    limit, error = limit_of_logs(depths, misfits, tolerance / 1000)
    allowed = tolerance + error + 0.01 * abs(misfits[-1])
    return error < 2 * _MOST_DOUBT and abs(limit) < min(allowed, _MOST_DOUBT)


def confirm_part(rate: Rate, log_mass: LogMass) -> None:
    """Raise if a faint part of a density gains on the rate, as it would then overtake it."""

    def shares(depth: float) -> Floats:
        depths = np.array([depth / 2, depth])
        logs = log_mass(np.outer(-depths, np.ones(rate.dim)))
        return np.maximum(logs, -1e300) - list(map(rate.log_asymptote, -depths))

    _, (before, after) = _at_greatest_depth(shares)
    # A part that is not faint shows in the whole, and may be the rate's own slow approach.
    if after > -1e299 and after - before > (0.01 if before < -5 else 0.03):
        raise RateUndecided(f"the expansion gives {rate}, but a faint ridge vanishes more slowly")


def confirm_no_mass(dim: int, log_mass: LogMass) -> None:
    """Raise unless small boxes are empty."""
    if (log_mass(np.log(1e-200 * shapes(dim))) > -np.inf).any():
        raise RateUndecided("the density vanishes along every ray, yet a ridge carries mass")


def _local_index(dim: int, log_mass: LogMass, larger: float, smaller: float) -> float:
    logs = log_mass(np.log(np.outer([larger, smaller], np.ones(dim))))
    with np.errstate(invalid="ignore"):
        return float((logs[0] - logs[1]) / np.log(larger / smaller))


def confirm_rapid_decay(dim: int, log_mass: LogMass) -> None:
    """Raise unless the local index keeps rising as the cube shrinks."""
    # The law's unit may be small, or its decay too fast.
    for h in (1e-3, 1e-8, 1e-20, 1e-100, 0.2, 0.5):
        with suppress(AccuracyError):
            first, second = (_local_index(dim, log_mass, x, x / 2) for x in (h, h**2))
            if second > 1.2 * first + 1:
                return
            if h == 1e-100 and np.isfinite(second):
                break
    raise RateUndecided("the expansion vanishes faster than every power, but the mass does not")


def confirm_index_zero(dim: int, log_mass: LogMass) -> None:
    """Raise unless the local index keeps falling as the cube shrinks."""
    first, second = (_local_index(dim, log_mass, h, h**2) for h in (1e-30, 1e-120))
    if not second < 0.7 * first:
        raise RateUndecided("the expansion has index 0, but the mass does not")


def keeps_oscillating(dim: int, log_mass: LogMass) -> bool:
    """Return whether the local index swings as much at 1e-200 as at 1e-100."""
    swings = []
    for h in (1e-100, 1e-200):
        logs = log_mass(np.outer(np.log(h) + 0.83 * np.arange(24), np.ones(dim)))
        swings.append(np.abs(np.diff(logs, 3)).max())
    return bool(swings[1] > max(1e-4, 0.8 * swings[0]))
