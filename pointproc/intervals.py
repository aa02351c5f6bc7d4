"""The one shape that every confidence interval takes."""

from typing import Any, NamedTuple

import numpy as np

from pointproc._util.checks import Floats, as_probability

__all__ = ["ConfidenceInterval"]


class ConfidenceInterval(NamedTuple):
    """Lower and upper bounds: numbers for one estimate, arrays for several."""

    low: Any
    high: Any


def each_tail(confidence_level: float) -> float:
    """Return the probability that an equal-tailed interval leaves on each side."""
    return (1 - as_probability(confidence_level, "confidence_level")) / 2


def in_quadrature(estimate: Any, *bounds: Any) -> Floats:
    """Return the bounds that independent errors give together, from those that each gives alone."""
    with np.errstate(invalid="ignore"):  # a bound and the estimate may both be infinite
        reaches = np.nan_to_num(
            [np.subtract(x, estimate) for x in bounds], posinf=np.inf, neginf=np.inf
        )
    down, up = np.hypot.reduce(np.abs(reaches), axis=0)
    return np.array([estimate - down, estimate + up])
