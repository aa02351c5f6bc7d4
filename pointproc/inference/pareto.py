"""The generalised Pareto likelihood, reduced to one dimension."""

from collections.abc import Callable

import numpy as np
from scipy import optimize, special

from pointproc._util.checks import Floats
from pointproc.errors import AccuracyError
from pointproc.intervals import ConfidenceInterval, each_tail

FEWEST_EXCESSES = 10

_GRID = np.r_[-25, -18, -12, -8:16:2, 18, 24, 32, 50, 100].astype(float)


class ParetoFit:
    """The maximum-likelihood fit of ``P(X > x) = (1 + shape x / scale)**(-1 / shape)``.

    Given τ = shape / scale, ``log(1 + τ X)`` is exponential with the shape as its mean, so only
    τ is searched for. It is written ``v = log(1 + τ max(x))``, which has no units and no bound.
    The likelihood is unbounded below a shape of -1, so the search stops there.
    """

    def __init__(self, excesses: Floats) -> None:
        self._unit = float(excesses.max())
        self._x = excesses / self._unit
        grid = _GRID
        if self._best(grid[0])[0] < -1:
            first = optimize.brentq(lambda v: self._best(v)[0] + 1, grid[0], 0)
            grid = np.r_[first, grid[grid > first]]
        self._ends = grid[0], grid[-1]
        peak = int(np.argmin([self._deviance(v) for v in grid]))
        self._v = _lowest(self._deviance, grid[max(peak - 1, 0)], grid[: peak + 2][-1]).x
        self._least = self._deviance(self._v)
        self.is_interior = grid[0] + 1e-3 < self._v < grid[-1] - 1e-3
        self.shape, scale = self._best(self._v)
        self.scale = scale * self._unit

    def _best(self, v: float) -> tuple[float, float]:
        """Return the likeliest shape and scale at v."""
        tau = np.expm1(v)
        shape = float(np.log1p(tau * self._x).sum()) / len(self._x)
        return shape, float(shape / tau if tau else self._x.mean())

    def _deviance(self, v: float) -> float:
        shape, scale = self._best(v)
        return 2 * len(self._x) * (np.log(scale) + shape + 1)

    @property
    def standard_error(self) -> float:
        """The shape's, from the observed information: its variance given v, and through v."""
        step = 1e-3
        around = self._v - step, self._v + step
        curvature = sum(self._deviance(v) - self._least for v in around) / (2 * step**2)
        slope = (self._best(around[1])[0] - self._best(around[0])[0]) / (2 * step)
        return float(np.sqrt(self.shape**2 / len(self._x) + slope**2 / curvature))

    def likelihood_ratio(self, shape: float) -> float:
        """Return twice the log likelihood that is lost by fixing a positive shape."""

        def deviance(log_scale: float) -> float:
            logs = np.log1p(shape * self._x / np.exp(log_scale))
            return 2 * (len(logs) * log_scale + (1 + 1 / shape) * logs.sum())

        return max(0.0, float(_lowest(deviance, np.log(self._x.min()), 0).fun - self._least))

    def shape_interval(self, confidence_level: float) -> ConfidenceInterval:
        """Return the profile-likelihood interval of the shape."""
        return self._range(lambda tau, shape, scale: shape, confidence_level)

    def log_survival(self, excess: float) -> float:
        """Return the log of the fitted probability beyond an excess."""
        return _log_survival(excess / self._unit, np.expm1(self._v), self.scale / self._unit)

    def log_survival_interval(self, excess: float, confidence_level: float) -> ConfidenceInterval:
        """Return the profile-likelihood interval of that logarithm."""
        x = excess / self._unit
        # Searched for as 1 / (1 - log), which stays finite past an upper end.
        ends = self._range(
            lambda tau, shape, scale: 1 / (1 - _log_survival(x, tau, scale)), confidence_level
        )
        return ConfidenceInterval(*(1 - 1 / end if end else -np.inf for end in ends))

    def _range(
        self, quantity: Callable[[float, float, float], float], confidence_level: float
    ) -> ConfidenceInterval:
        """Return a quantity's extremes over the likelihood region; given τ, it is monotone."""
        limit = self._least + special.ndtri(each_tail(confidence_level)) ** 2

        def spare(v: float) -> float:
            return limit - self._deviance(v)

        def edges(v: float) -> list[float]:
            # Dividing the best shape and scale by y costs a deviance of 2 k (y - 1 - log y).
            shape, scale = self._best(v)
            cost = max(spare(v) / (2 * len(self._x)), 1e-15)
            roots = -special.lambertw(-np.exp(-1 - cost), [0, -1]).real
            return [quantity(np.expm1(v), shape / y, scale / y) for y in roots]

        span = [
            end if spare(end) > 0 else optimize.brentq(spare, end, self._v) for end in self._ends
        ]
        low = min(_lowest(lambda v: min(edges(v)), *span).fun, *edges(span[0]))
        high = max(-_lowest(lambda v: -max(edges(v)), *span).fun, *edges(span[1]))
        return ConfidenceInterval(float(low), float(high))


def _log_survival(x: float, tau: float, scale: float) -> float:
    if tau * x <= -1:
        return -np.inf
    return float(-(np.log1p(tau * x) / tau if tau else x) / scale)


def _lowest(f: Callable[[float], float], low: float, high: float) -> optimize.OptimizeResult:
    found = optimize.minimize_scalar(
        f, bounds=(low, high), method="bounded", options={"xatol": 1e-7}
    )
    if not found.success:
        raise AccuracyError(f"the search of the Pareto likelihood failed: {found.message}")
    return found
