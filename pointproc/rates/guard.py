"""Hold a derived rate to the numerical masses, which share none of the engine's algebra."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from pointproc.checks import Floats
from pointproc.errors import RateUndecided
from pointproc.rates.rate import Rate

# From the sides of boxes at the centre, of shape (m, d), to their log masses.
LogMass: TypeAlias = Callable[[Floats], Floats]

_SMALL = 1e-100
_EVER_SMALLER = (1e-65, 1e-130, 1e-260)  # log h doubles
_TOLERANCE = 1e-7


def shapes(dim: int) -> Floats:
    """Return the cube's sides and two lopsided boxes'."""
    lopsided = np.resize([0.37, 2.3, 1.19, 0.61, 3.1], dim)
    return np.array([np.ones(dim), lopsided, 1 / lopsided])


def confirm(rate: Rate, log_mass: LogMass) -> None:
    """Raise unless the masses of small boxes tend to the rate's asymptote, W included."""
    sides = shapes(rate.dim)
    log_shape = rate.log_W(sides) + rate.log_constant

    def misfit(h: float) -> Floats:
        size = float(rate.index) * np.log(h) + float(rate.log_power) * np.log(-np.log(h))
        return log_mass(h * sides) - log_shape - size

    tolerance = _TOLERANCE + 1e-11 * float(rate.index)
    if (np.abs(misfit(_SMALL)) < tolerance).all():
        return
    first, second, last = map(misfit, _EVER_SMALLER)
    with np.errstate(all="ignore"):
        # A correction in a power of 1/log h shrinks geometrically here: sum what is left of it.
        step = np.abs(last - second).max()
        ratio = step / np.abs(second - first).max()
        limit = last + (last - second) * ratio / (1 - ratio)
        if not np.abs(last).max() < tolerance and not (
            ratio < 0.9 and np.abs(limit).max() < 0.3 * step
        ):
            raise RateUndecided(
                f"the expansion gives {rate}, but at h = 1e-260 the mass is "
                f"{np.exp(last[np.abs(last).argmax()]):.6g} times that, and not settling on it"
            )


def confirm_no_mass(dim: int, log_mass: LogMass) -> None:
    """Raise unless small boxes are empty."""
    if (log_mass(_SMALL * shapes(dim)) > -np.inf).any():
        raise RateUndecided("the density vanishes along every ray, yet a ridge carries mass")


def decays_rapidly(dim: int, log_mass: LogMass) -> bool:
    """Return whether the local index keeps rising as the cube shrinks."""
    h = np.array([1e-2, 1e-3, 1e-5, 1e-6])
    slopes = np.diff(log_mass(np.outer(h, np.ones(dim)))) / np.diff(np.log(h))
    return bool(slopes[2] > 1.2 * slopes[0] + 1)


def keeps_oscillating(dim: int, log_mass: LogMass) -> bool:
    """Return whether the local index swings as much at 1e-200 as at 1e-100."""
    swings = []
    for h in (_SMALL, _SMALL**2):
        logs = log_mass(np.outer(h * np.exp(0.83 * np.arange(24)), np.ones(dim)))
        swings.append(np.abs(np.diff(logs, 3)).max())
    return bool(swings[1] > max(1e-4, 0.8 * swings[0]))
