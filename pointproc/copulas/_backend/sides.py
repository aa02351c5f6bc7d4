"""Intervals of (0, 1) that keep their digits at either end, however narrow they are.

A point is held as its logit, ``log(u / (1 - u))``. Callers silence NumPy's warnings.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from pointproc._util.checks import Booleans, Floats
from pointproc.numerics.evaluation.logspace import log_add, log_log1p, softplus
from pointproc.numerics.quadrature.rows import GAUSS_SHARES, log_gauss_mean
from pointproc.numerics.symbolic.exact import Centre


class Sides(NamedTuple):
    """The logs of the length below each interval, of its width, and of the length above it."""

    below: Floats
    width: Floats
    above: Floats

    @classmethod
    def of(cls, at: Centre, low: Floats, high: Floats) -> "Sides":
        """Return the sides of the boxes from ``at + low`` to ``at + high``."""
        room = Centre((sp.S.One,) * len(at)).offset_from(at)
        return cls(np.log(np.asarray(at) + low), np.log(high - low), np.log(room - high))

    @property
    def low(self) -> Floats:
        """The logits of the lower ends."""
        return self.below - log_add(self.width, self.above)

    @property
    def high(self) -> Floats:
        """The logits of the upper ends."""
        return log_add(self.below, self.width) - self.above

    @property
    def is_narrow(self) -> Booleans:
        """Whether a side is short beside its distance from both 0 and 1."""
        return self.width < np.minimum(self.below, self.above) - 3

    def take(self, index: Any) -> "Sides":
        """Return some of them."""
        return Sides(*(part[index] for part in self))

    def reflected(self, where: Booleans) -> "Sides":
        """Return their images under u → 1 - u, where that is asked for."""
        below, above = (
            np.where(where, self.above, self.below),
            np.where(where, self.below, self.above),
        )
        return Sides(below, self.width, above)

    def lower_part(self, share: Floats) -> "Sides":
        """Return the parts that end at a share of the width, which is given as a logit."""
        rest = log_add(self.above, self.width + log_of(-share))
        return Sides(*np.broadcast_arrays(self.below, self.width + log_of(share), rest))

    def log_integral(self, log_function: Callable[[Floats], Floats]) -> Floats:
        """Integrate a function of the logit across a flat array of narrow sides."""
        nodes = self.lower_part(np.log(GAUSS_SHARES / (1 - GAUSS_SHARES))).high
        return self.width + log_gauss_mean(log_function(nodes))


def log_of(logit: Floats) -> Floats:
    """Return log u."""
    return -softplus(-logit)


def log_depth(logit: Floats) -> Floats:
    """Return log(-log u)."""
    return log_log1p(-logit)


def offsets_at(shares: Floats, low: Floats, high: Floats) -> Floats:
    """Return the points at shares, given as logits, of the way from ``low`` to ``high``."""
    step = (high - low) * np.exp(log_of(-np.abs(shares)))
    return np.where(shares < 0, low + step, high - step)


def shares_at(offsets: Floats, low: Floats, high: Floats) -> Floats:
    """Undo :func:`offsets_at`."""
    return np.log(offsets - low) - np.log(high - offsets)


def log_spans(centre: Floats, low: Floats, high: Floats) -> Floats:
    """Return ``log(upper end / lower end)`` for the sides between two offsets."""
    return np.log1p((high - low) / (centre + low))


def offsets_below(centre: Floats, high: Floats, drops: Floats) -> Floats:
    """Return the offsets of the points u at which ``log(upper end / u)`` takes given values."""
    top = centre + high
    return np.where(drops < 0.5, high + top * np.expm1(-drops), top * np.exp(-drops) - centre)
