"""Points that are spread all over a rectangle, at which a formula can be checked."""

from functools import cache

import numpy as np
from scipy import special

from pointproc._util.checks import Floats


def spread(u: Floats, low: Floats, high: Floats) -> Floats:
    """Map the unit cube onto a rectangle, increasingly; an open end gets many scales."""
    logit = special.logit(u)
    with np.errstate(invalid="ignore"):
        return np.select(
            [np.isfinite(high - low), np.isfinite(low), np.isfinite(high)],
            [low + u * (high - low), low + np.exp(logit), high - np.exp(-logit)],
            np.sinh(logit),
        )


@cache
def probes(dim: int) -> Floats:
    """Return points that fill the unit cube evenly."""
    from scipy.stats import qmc  # slow to import

    return qmc.Halton(dim, rng=0).random(4096)


def evenly(count: int) -> Floats:
    """Return numbers that fill (0, 1) evenly over any run of them, and need no seed."""
    return np.arange(count) * ((np.sqrt(5) - 1) / 2) % 1
