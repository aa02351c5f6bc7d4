"""The Plackett copula."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc.copulas._backend.base import Columns
from pointproc.copulas._backend.conditional import Conditional
from pointproc.copulas._backend.interface import Backend, Reflected
from pointproc.copulas._backend.plain import in_unit
from pointproc.copulas._backend.sides import log_of
from pointproc.copulas.copula import Ranges
from pointproc.copulas.family import Family, as_parameter, within_cube
from pointproc.numerics.evaluation.arithmetic import Arithmetic, Values
from pointproc.numerics.symbolic.exact import Centre
from pointproc.rates import Rate, volume_rate
from pointproc.rates.rate import undecided


class Plackett(Family):
    """The copula in which every 2 by 2 table has the odds ratio ``theta``.

    ``C(u, v) = (S - sqrt(S**2 - 4 theta (theta - 1) u v)) / (2 (theta - 1))``, with
    ``S = 1 + (theta - 1)(u + v)``.

    Parameters
    ----------
    theta : number
        Positive; 1 is independence.

    References
    ----------
    Nelsen (2006), *An Introduction to Copulas*, second edition.

    Examples
    --------
    >>> round(Plackett(9).cdf((0.5, 0.5)), 12)
    0.375
    """

    ranges: ClassVar[Ranges] = {"theta": (0, np.inf)}

    def __init__(self, theta: Any) -> None:
        self.theta = as_parameter(theta, "theta", 0)
        if self.theta == 0:
            raise ValueError("theta must be positive; its limit at 0 is Countermonotone()")

    def formula(self, *u: sp.Symbol) -> sp.Expr:
        theta, total = self.theta, 1 + (self.theta - 1) * sum(u)
        root = sp.sqrt(total**2 - 4 * theta * (theta - 1) * sp.prod(u))
        return 2 * theta * sp.prod(u) / (total + root)

    @property
    def _is_product(self) -> bool:
        return bool(self.theta == 1)

    def _declared_rate(self, at: Centre) -> Rate:
        """The density is positive and continuous on the closed square."""
        (u, v), gain = at.exact, self.theta - 1
        apart = gain * (u + v - 2 * u * v)
        density = self.theta * (1 + apart) / sp.sqrt(1 + 2 * apart + (gain * (u - v)) ** 2) ** 3
        return replace(
            volume_rate(density, 2), conditions=undecided([self.theta > 0, *within_cube(at)])
        )

    def _own_backend(self) -> Backend:
        if self.theta > 1:
            return _OddsRatio(float(self.theta), self._pair_cdf)
        return Reflected(Plackett(1 / self.theta).backend, np.array([False, True]))

    def _pair_cdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        theta, gain = self._theta, self._beside_one[0]
        total = 1 - xp.maximum(u, v) - xp.minimum(u, v) + theta * (u + v)
        if gain > 0:
            root = xp.sqrt(1 + gain * (2 * (u * (1 - v) + v * (1 - u)) + gain * (u - v) ** 2))
            return 2 * theta * u * v / (total + root)
        root = xp.sqrt(total**2 - 4 * theta * gain * u * v)
        return xp.where(total > 0, 2 * theta * u * v / (total + root), (total - root) / (2 * gain))

    def _pair_pdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        gain = self._beside_one[0]
        if gain > 0:
            return _density(gain, u * (1 - v) + v * (1 - u), u - v, xp)
        gap = xp.minimum(u, v) - (1 - xp.maximum(u, v))  # reflect v, and take 1 / θ
        return _density(-gain / self._theta, u * v + (1 - u) * (1 - v), gap, xp)

    def _draw_columns(self, size: int, rng: np.random.Generator) -> Columns:
        """Given u, v solves a quadratic."""
        theta, (u, level) = self._theta, rng.random((2, size))
        spread, gain = level * (1 - level), theta - 1
        middle = theta / 2 + spread * (u * (gain * (theta + 1)) - gain)
        spread *= gain**2
        root = np.sqrt(theta**2 + 4 * theta * spread * u * (1 - u))
        return [u, in_unit((middle + (level - 0.5) * root) / (theta + spread))]


def _density(gain: float, unlike: Values, gap: Values, xp: Arithmetic) -> Values:
    """Return the density at θ = 1 + gain > 1, from ``u (1 - v) + v (1 - u)`` and u - v."""
    apart = gain * unlike
    spread = 1 + 2 * apart + (gain * gap) ** 2
    return (1 + gain) * (1 + apart) / (spread * xp.sqrt(spread))


class _OddsRatio(Conditional):
    """For θ above 1."""

    def log_odds(self, x: Floats, y: Floats) -> Floats:
        lean = np.tanh(y / 2) - (self.theta - 1) * _gap(x, y)
        size = np.log(np.abs(lean)) - (np.log(4 * self.theta) + log_of(y) + log_of(-y)) / 2
        return 2 * np.sign(lean) * np.where(size < 20, np.arcsinh(np.exp(size)), size + np.log(2))

    def log_pdf(self, logits: Sequence[Floats]) -> Floats:
        (x, y), gain = logits, self.theta - 1
        apart = gain * (np.exp(log_of(x) + log_of(-y)) + np.exp(log_of(-x) + log_of(y)))
        spread = np.log1p(2 * apart + (gain * _gap(x, y)) ** 2)
        return np.log(self.theta) + np.log1p(apart) - 1.5 * spread


def _gap(x: Floats, y: Floats) -> Floats:
    """Return u - v, from their logits."""
    return np.exp(log_of(x) + log_of(-y)) - np.exp(log_of(-x) + log_of(y))
