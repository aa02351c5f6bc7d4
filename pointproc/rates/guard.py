"""Hold a derived rate to the numerical masses, which share none of the engine's algebra."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TypeAlias

import numpy as np

from pointproc.checks import Floats
from pointproc.errors import AccuracyError, RateUndecided
from pointproc.geometry import Orthant, Rectangles
from pointproc.measures import Measure
from pointproc.numerics.exact import Centre
from pointproc.rates.rate import Rate

# From the sides of boxes at the centre, of shape (m, d), to their log masses.
LogMass: TypeAlias = Callable[[Floats], Floats]

_SMALL = 1e-40
_EVER_SMALLER = ((_SMALL, 1e-80, 1e-160), (1e-65, 1e-130, 1e-260))  # log h doubles
_TOLERANCE = 1e-7


def masses_of(measure: Measure, at: Centre, orthant: Orthant) -> LogMass:
    """Return the log masses of the boxes at a centre, as a function of their sides."""
    return lambda sides: measure.log_masses(at, Rectangles.between(sides * orthant))


def shapes(dim: int) -> Floats:
    """Return the cube's sides and two lopsided boxes'."""
    lopsided = np.resize([0.37, 2.3, 1.19, 0.61, 3.1], dim)
    return np.array([np.ones(dim), lopsided, 1 / lopsided])


def confirm(rate: Rate, log_mass: LogMass) -> None:
    """Raise unless the masses of small boxes tend to the rate's asymptote, W included."""
    sides = shapes(rate.dim)
    log_shape = rate.log_W(sides)

    @cache
    def misfit(h: float) -> Floats:
        size = float(rate.index) * np.log(h) + float(rate.log_power) * np.log(-np.log(h))
        return log_mass(h * sides) - log_shape - size - rate.log_constant_at(np.log(h))

    tolerance = _TOLERANCE + 1e-11 * float(rate.index)
    if np.abs(misfit(_SMALL)).max() < tolerance:
        return
    for ladder in _EVER_SMALLER:
        first, second, last = map(misfit, ladder)
        with np.errstate(all="ignore"):
            # A correction in a power of 1/log h shrinks geometrically here: sum what is left of it.
            step, size = np.abs(last - second).max(), np.abs(last).max()
            ratio = step / np.abs(second - first).max()
            limit = np.abs(last + (last - second) * ratio / (1 - ratio)).max()
            # A correction in a small power of h shrinks faster: its ratio squares at each step.
            surprise = np.abs(last - second * (second / first) ** 2).max()
        if size < tolerance or (
            ratio < 0.9 and min(limit / max(step, size), surprise / size) < 0.3
        ):
            return
    raise RateUndecided(
        f"the expansion gives {rate}, but at h = {ladder[-1]} the mass is "
        f"exp({last[np.abs(last).argmax()]:.4g}) times that, and not settling on it"
    )


def confirm_no_mass(dim: int, log_mass: LogMass) -> None:
    """Raise unless small boxes are empty."""
    if (log_mass(1e-200 * shapes(dim)) > -np.inf).any():
        raise RateUndecided("the density vanishes along every ray, yet a ridge carries mass")


def _local_index(dim: int, log_mass: LogMass, larger: float, smaller: float) -> float:
    logs = log_mass(np.outer([larger, smaller], np.ones(dim)))
    with np.errstate(invalid="ignore"):
        return float((logs[0] - logs[1]) / np.log(larger / smaller))


def confirm_rapid_decay(dim: int, log_mass: LogMass) -> None:
    """Raise unless the local index keeps rising as the cube shrinks."""
    for h in (1e-3, 1e-8, 1e-20, 0.2, 0.5):  # the law's unit may be small, or its decay too fast
        with suppress(AccuracyError):
            first, second = (_local_index(dim, log_mass, x, x / 2) for x in (h, h**2))
            if second > 1.2 * first + 1:
                return
            if h == 1e-20 and np.isfinite(second):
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
        logs = log_mass(np.outer(h * np.exp(0.83 * np.arange(24)), np.ones(dim)))
        swings.append(np.abs(np.diff(logs, 3)).max())
    return bool(swings[1] > max(1e-4, 0.8 * swings[0]))
