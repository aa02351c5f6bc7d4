"""The Ali-Mikhail-Haq copula."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc.copulas._backend.base import Columns
from pointproc.copulas._backend.conditional import Conditional
from pointproc.copulas._backend.interface import Backend
from pointproc.copulas.archimedean.generator import Archimedean
from pointproc.copulas.copula import Ranges
from pointproc.copulas.family import Family, as_parameter
from pointproc.numerics.evaluation.arithmetic import Arithmetic, Values
from pointproc.numerics.evaluation.logspace import log_add, softplus


class AMH(Family, Archimedean):
    """The Ali-Mikhail-Haq copula ``C(u, v) = u v / (1 - theta (1 - u) (1 - v))``.

    Parameters
    ----------
    theta : number
        Between -1 and 1. At 1 it is ``Clayton(1)``, whose lower corner is tail dependent.

    References
    ----------
    Nelsen (2006), *An Introduction to Copulas*, second edition.

    Examples
    --------
    >>> AMH(0.5).rate(at=(0, 0), orthant=(1, 1))
    Rate(index=2, log_power=0, constant=2, W=t1*t2)
    """

    ranges: ClassVar[Ranges] = {"theta": (-1, 1)}

    def __init__(self, theta: Any) -> None:
        self.theta = as_parameter(theta, "theta", -1, 1)

    def generator(self, u: sp.Expr) -> sp.Expr:
        return 1 / u - 1 if self.theta == 1 else sp.log((1 - self.theta * (1 - u)) / u)

    def formula(self, *u: sp.Symbol) -> sp.Expr:
        return u[0] * u[1] / (1 - self.theta * (1 - u[0]) * (1 - u[1]))

    def _own_backend(self) -> Backend:
        return _Rational(self.theta, self._pair_cdf)

    def _pair_cdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        return u * (v / (self._theta * (u + v * (1 - u)) - self._beside_one[0]))

    def _pair_pdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        theta, (below, above) = self._theta, self._beside_one
        if theta > 0:  # each sign has its own form in which nothing cancels
            top = below * (below - theta * (u + v)) + theta * above * u * v
        else:
            top = above - theta * (2 * ((1 - u) + (1 - v)) - above * (1 - u) * (1 - v))
        bottom = theta * (u + v * (1 - u)) - below
        return top / (bottom * bottom * bottom)

    def _draw_columns(self, size: int, rng: np.random.Generator) -> Columns:
        """Given u, the odds of v solve a quadratic."""
        theta, (u, level) = self._theta, rng.random((2, size))
        rest = 1 - theta + theta * u
        tilted = 2 * level * rest
        middle, last, room = 1 - theta - tilted, tilted * rest, 2 - 2 * level
        total = np.abs(middle) + np.sqrt(middle * middle + room * last)
        return [u, np.where(middle > 0, last / (last + total), total / (total + room))]


class _Rational(Conditional):
    """In the odds p and q of u and v, ``C = p q / (1 - θ + p + q + p q)``."""

    def __init__(self, theta: sp.Expr, cdf: Any) -> None:
        super().__init__(float(theta), cdf)
        with np.errstate(divide="ignore"):
            self._minus, self._plus = np.log([float(1 - theta), float(1 + theta)])

    def log_odds(self, x: Floats, y: Floats) -> Floats:
        rest = log_add(self._minus, x)
        above = log_add(2 * rest, y + softplus(x) + log_add(self._minus, self._plus + x))
        return y + log_add(self._minus, y) + 2 * softplus(x) - above

    def log_pdf(self, logits: Sequence[Floats]) -> Floats:
        x, y = logits
        either = log_add(x, y)
        top = log_add(self._minus + log_add(self._minus, either), self._plus + x + y)
        bottom = log_add(log_add(self._minus, either), x + y)
        return top + 2 * (softplus(x) + softplus(y)) - 3 * bottom
