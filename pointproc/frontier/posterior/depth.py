"""The depth of a point below the frontier, as a single jump with a regularly varying compensator.

With u = s / (s + scale) and v = 4 s / (4 s + scale), the compensator H of the depth s has a local
exponent, d log H / d log s, that is a mean of four exponents with the weights

    (1 - v)^2,   (1 - u)^2 - (1 - v)^2,   2 u (1 - u),   u^2.

The first is gamma. So H starts as c s^gamma, as regular variation demands, and may bend below.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from pointproc._util.checks import Floats
from pointproc._util.frozen import cached_property
from pointproc.laws import HazardLaw

_NEAR = 4.0
_CELLS = 80
_RANGE = 1e250  # of depth over scale; beyond it, H is the power that it has become


@dataclass(frozen=True, eq=False, repr=False)
class DepthLaw(HazardLaw):
    """The law of a depth, whose compensator is ``exp(log_rate)`` at the depth ``reference``."""

    scale: float
    reference: float
    exponents: Floats
    log_rate: float = 0.0

    def terms(self, depth: Floats) -> tuple[Floats, Floats]:
        """Return what each exponent multiplies in log H, and in the local exponent."""
        logs, slopes = _terms(depth / self.scale)
        return logs - self._origin.reshape(-1, *[1] * depth.ndim), slopes

    @cached_property
    def _origin(self) -> Floats:
        return _terms(np.array([self.reference / self.scale]))[0]

    def log_cumulative_hazard(self, t: Floats) -> Floats:
        within = self._within_range(t)
        logs, slopes = self.terms(within)
        if (within != t).any():
            logs = logs + slopes * (np.log(t) - np.log(within))
        return self.log_rate + np.tensordot(self.exponents, logs, 1)

    def log_hazard(self, t: Floats) -> Floats:
        return self.log_cumulative_hazard(t) + np.log(self.exponent(t)) - np.log(t)

    def exponent(self, depth: Floats) -> Floats:
        """Return d log H / d log s."""
        return np.tensordot(self.exponents, self.terms(self._within_range(depth))[1], 1)

    def _within_range(self, depth: Floats) -> Floats:
        return np.clip(depth, self.scale / _RANGE, self.scale * np.sqrt(_RANGE))

    def logistic_scale(self, deviation: Floats) -> Floats:
        """Return the scale of the error in a depth, given its standard deviation.

        Below a gamma of 1, the frontier's posterior has a longer tail than its deviation says.
        """
        return deviation * np.sqrt(3) / np.pi / min(self.exponents[0], 1)

    def residuals_of(self, mean: Floats, deviation: Floats, log_risk: Floats) -> Floats:
        """Return :meth:`residuals`, given the standard deviations of the depths."""
        return self.residuals(mean, self.logistic_scale(deviation), log_risk)

    def given(self, measured: Floats, noise: Floats, log_risk: Floats) -> tuple[Floats, Floats]:
        """Return rising depths, and their chances given a measurement with normal noise."""
        reach = 7 * noise
        low = np.maximum(measured - reach, 0)
        high = np.where(
            measured > 0, measured + reach, reach**2 / (np.hypot(measured, reach) + abs(measured))
        )
        edges = low + (high - low) * np.linspace(0, 1, _CELLS + 1)[:, None] ** 1.5
        cumulative = np.exp(log_risk + self.log_cumulative_hazard(np.maximum(edges, 1e-200)))
        depths = (edges[1:] + edges[:-1]) / 2
        within = -np.expm1(-np.maximum(np.diff(cumulative, axis=0), 1e-300))
        logs = np.log(within) - cumulative[:-1] - ((depths - measured) / noise) ** 2 / 2
        return depths, special.softmax(logs, axis=0)

    def __repr__(self) -> str:
        return f"DepthLaw(gamma={self.exponents[0]:.3g}, scale={self.scale:.3g})"


def _terms(ratio: Floats) -> tuple[Floats, Floats]:
    """Return four weights that add up to one, after their integrals against d log s."""
    rest, near_rest = 1 / (1 + ratio), 1 / (1 + _NEAR * ratio)
    u = ratio * rest
    first = np.log(ratio * near_rest) + near_rest
    logs = np.array([first, np.log(u) - u - first, 2 * u, np.log1p(ratio) - u])
    return logs, np.array([near_rest**2, rest**2 - near_rest**2, 2 * u * rest, u**2])
