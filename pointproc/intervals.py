"""The one shape that every confidence interval takes."""

from typing import Any, NamedTuple

from pointproc._util.checks import as_probability

__all__ = ["ConfidenceInterval"]


class ConfidenceInterval(NamedTuple):
    """Lower and upper bounds: numbers for one estimate, arrays for several."""

    low: Any
    high: Any


def each_tail(confidence_level: float) -> float:
    """Return the probability that an equal-tailed interval leaves on each side."""
    return (1 - as_probability(confidence_level, "confidence_level")) / 2
