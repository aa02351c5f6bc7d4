"""The generalised Pareto likelihood, reduced to one dimension."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from pointproc._util.checks import Floats
from pointproc.errors import AccuracyError
from pointproc.intervals import ConfidenceInterval, each_tail

Quantity: TypeAlias = Callable[[float, float, float], float]  # of τ, the shape and the scale

FEWEST_EXCESSES = 10

_GRID = np.r_[-25, -18, -12, -8:16:2, 18, 24, 32, 50, 100].astype(float)


class ParetoFit:
    """The maximum-likelihood fit of ``P(X > x) = (1 + shape x / scale)**(-1 / shape)``.

    Given τ = shape / scale, ``log(1 + τ X)`` is exponential with the shape as its mean, so only
    τ is searched for. It is written ``v = log(1 + τ max(x))``, which has no units and no bound.
    The likelihood is unbounded below a shape of -1, so no shape is taken below that.
    For dependent rows, the log likelihood is divided by their ``inflation``.
    """

    def __init__(self, excesses: Floats, inflation: float = 1.0) -> None:
        self.inflation = inflation
        self._unit = float(excesses.max())
        self._x = excesses / self._unit
        peak = int(np.argmin([self._deviance(v) for v in _GRID]))
        self._v = _lowest(self._deviance, _GRID[max(peak - 1, 0)], _GRID[: peak + 2][-1]).x
        self._least = self._deviance(self._v)
        shape, scale = self._best(self._v)
        self.is_interior = shape > -1 and _GRID[0] + 1e-3 < self._v < _GRID[-1] - 1e-3
        self.shape, self.scale = max(shape, -1), scale / max(-shape, 1) * self._unit

    @property
    def has_pole(self) -> bool:
        """Whether the density may rise towards an end, which no likelihood fits."""
        return self.shape < -0.99

    def _best(self, v: float) -> tuple[float, float]:
        """Return the likeliest shape and scale at v, whether or not that shape is below -1."""
        tau = math.expm1(v)
        shape = float(np.log1p(tau * self._x).sum()) / len(self._x)
        return shape, float(shape / tau if tau else self._x.mean())

    def _deviance(self, v: float) -> float:
        shape, scale = self._best(v)
        # At a shape of -1 the law is uniform.
        each = math.log(scale) + shape + 1 if shape > -1 else math.log(-scale / shape)
        return 2 * len(self._x) * each

    @property
    def standard_errors(self) -> tuple[float, float]:
        """The shape's and the scale's, by the observed information: given v, and through v."""
        step = 1e-3
        around = self._v - step, self._v + step
        curvature = sum(self._deviance(v) - self._least for v in around) / (2 * step**2)
        slopes = np.subtract(self._best(around[1]), self._best(around[0])) / (2 * step)
        variances = np.square(self._best(self._v)) / len(self._x) + slopes**2 / curvature
        of_shape, of_scale = np.sqrt(self.inflation * variances).tolist()
        return of_shape, of_scale * self._unit

    def likelihood_ratio(self, shape: float) -> float:
        """Return twice the log likelihood that is lost by fixing a positive shape."""

        def deviance(log_scale: float) -> float:
            logs = np.log1p(shape * self._x / np.exp(log_scale))
            return 2 * (len(logs) * log_scale + (1 + 1 / shape) * logs.sum())

        lost = _lowest(deviance, np.log(self._x.min()), 0).fun - self._least
        return max(0.0, float(lost)) / self.inflation

    def shape_interval(self, confidence_level: float, allowance: float = 0.0) -> ConfidenceInterval:
        """Return the profile-likelihood interval of the shape.

        Here and below, the upper bound lies an ``allowance`` of standard errors farther out.
        """
        return self._range(lambda tau, shape, scale: shape, confidence_level, allowance)

    def log_survival(self, excess: float) -> float:
        """Return the log of the fitted probability beyond an excess."""
        return _log_survival(excess / self._unit, np.expm1(self._v), self.scale / self._unit)

    def log_survival_interval(
        self, excess: float, confidence_level: float, allowance: float = 0.0
    ) -> ConfidenceInterval:
        """Return the profile-likelihood interval of that logarithm."""
        x = excess / self._unit

        def searched(tau: float, shape: float, scale: float) -> float:
            """Past an upper end, where the logarithm is infinite, this goes on falling."""
            return 1 + tau * x if tau * x <= -1 else 1 / (1 - _log_survival(x, tau, scale))

        ends = self._range(searched, confidence_level, allowance)
        return ConfidenceInterval(*(1 - 1 / end if end > 0 else -np.inf for end in ends))

    def excess_at(self, log_survival: ArrayLike) -> Floats:
        """Return the excess beyond which the fitted probability has this logarithm."""
        return _excess_at(np.asarray(log_survival, dtype=float), self.shape, self.scale)

    def excess_interval(
        self, log_survival: float, confidence_level: float, allowance: float = 0.0
    ) -> ConfidenceInterval:
        """Return the profile-likelihood interval of that excess."""

        def searched(tau: float, shape: float, scale: float) -> float:
            return float(np.log(_excess_at(log_survival, shape, scale).clip(1e-300, 1e300)))

        ends = self._range(searched, confidence_level, allowance)
        return ConfidenceInterval(*(self._unit * np.exp(ends)).tolist())

    def _range(
        self, quantity: Quantity, confidence_level: float, allowance: float
    ) -> ConfidenceInterval:
        score = -special.ndtri(each_tail(confidence_level))
        low = self._least_within(quantity, score)
        high = -self._least_within(lambda *x: -quantity(*x), score + allowance)
        return ConfidenceInterval(low, high)

    def _least_within(self, quantity: Quantity, score: float) -> float:
        """Return a quantity's least value over a likelihood region; given τ, it is monotone."""
        limit = self._least + self.inflation * score**2

        def spare(v: float) -> float:
            return limit - self._deviance(v)

        def least_at(v: float) -> float:
            # Dividing the best shape and scale by y costs a deviance of 2 k (y - 1 - log y).
            shape, scale = self._best(v)
            cost = max(limit / (2 * len(self._x)) - (math.log(scale) + shape + 1), 1e-15)
            roots = -special.lambertw(-math.exp(-1 - cost), [0, -1]).real
            return min(
                quantity(math.expm1(v), shape / y, scale / y) for y in roots.clip(min=-shape)
            )

        ends = _GRID[0], _GRID[-1]
        span = [end if spare(end) > 0 else optimize.brentq(spare, end, self._v) for end in ends]
        return float(min(_lowest(least_at, *span).fun, *map(least_at, span)))


@np.errstate(over="ignore")
def _excess_at(log_survival: Any, shape: float, scale: float) -> Floats:
    return -scale * log_survival * special.exprel(-shape * log_survival)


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
