"""The Joe copula."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp
from scipy import special

from pointproc._util.checks import Floats
from pointproc.copulas._backend.interface import Backend
from pointproc.copulas._backend.sides import log_depth
from pointproc.copulas.archimedean.corners import Far, LogisticFamily
from pointproc.copulas.archimedean.frailty import (
    Frailty,
    log_polynomial,
    next_coefficients,
)
from pointproc.numerics.evaluation.arithmetic import Arithmetic, Values
from pointproc.numerics.evaluation.logspace import log_expm1, log_log1p, log_one_minus_exp
from pointproc.numerics.evaluation.precise import mp
from pointproc.numerics.symbolic.exact import power


class Joe(LogisticFamily):
    """The copula ``C(u) = 1 - (1 - prod(1 - (1 - u_i)**theta))**(1/theta)``.

    Parameters
    ----------
    theta : number
        At least 1, which is independence; above it the upper corner is tail dependent.
    dim : int
        The dimension d.

    References
    ----------
    Joe (2014), *Dependence Modeling with Copulas*, chapter 4.

    Examples
    --------
    >>> Joe(2).rate(at=(0, 1), orthant=(1, -1))
    Rate(index=3, log_power=0, constant=1, W=t1*t2**2)
    """

    def generator(self, u: sp.Expr) -> sp.Expr:
        return -sp.log(1 - power(1 - u, self.theta))

    def inverse(self, t: sp.Expr) -> sp.Expr:
        return 1 - power(1 - sp.exp(-t), 1 / self.theta)

    def _own_backend(self) -> Backend:
        return _Sibuya(self.theta)

    def _pair_cdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        theta = self._theta
        far, near = theta * xp.log1p(-xp.minimum(u, v)), theta * xp.log1p(-xp.maximum(u, v))
        fall = xp.expm1(far)
        both = fall * xp.expm1(near)
        rest = far + xp.log1p(-xp.exp(near - far) * fall)
        return -xp.expm1(xp.where(both < 0.5, xp.log1p(-both), rest) / theta)

    def _pair_pdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        return xp.exp(pair_log_pdf(xp.log1p(-u), xp.log1p(-v), self._beside_one[0], xp))

    def _draw_columns(self, size: int, rng: np.random.Generator) -> Floats:
        """Given Sibuya's frailty V, the φ(U_i) are independent exponentials with rate V."""
        theta = self._theta
        log_v = _log_sibuya(rng.standard_exponential(size), theta, self._beside_one[0] / theta)
        if log_v.max() > 600:
            return _Sibuya(self.theta).from_frailties(log_v, self.dim, rng)
        t = rng.standard_exponential((self.dim, size)) * np.exp(-log_v)
        return np.abs(np.expm1(np.log(-np.expm1(-t)) / theta))

    def _far(self, order: int, level: sp.Expr, t: list[sp.Symbol]) -> Far:
        return Far(sp.S(len(t)), self.theta ** (len(t) - 1) * sp.exp(-level), sp.prod(t))


def pair_log_pdf(log_rest_u: Values, log_rest_v: Values, excess: float, xp: Arithmetic) -> Values:
    """Return the log density in the plane, from log(1 - u) and log(1 - v), with θ = 1 + excess."""
    low, high = xp.minimum(log_rest_u, log_rest_v), xp.maximum(log_rest_u, log_rest_v)
    theta, gap = 1 + excess, low - high
    rise = xp.log1p(-xp.exp(theta * gap) * xp.expm1(theta * high))
    level = xp.log(excess + xp.exp(theta * high + rise))
    return level + (1 / theta - 2) * rise + excess * gap - high


def _log_sibuya(depth: Floats, theta: float, s: float) -> Floats:
    """Return the log of the least k with ``P(V > k) <= exp(-depth)``, where s = 1 - 1/θ.

    That chance is ``Γ(k + s) / (Γ(k + 1) Γ(s))``. Kershaw's inequality bounds it by two powers
    of k, which settle most k; the ratio of Gammas decides the others.
    """
    log_x = theta * (depth - math.lgamma(s))
    x = np.exp(log_x)
    k = np.maximum(np.ceil(x - s / 2), 1)
    near = np.flatnonzero((k - 1 > np.maximum(x + 0.5 - math.sqrt(s + 0.25), 0)) & (x < 1e15))
    k[near] -= special.poch(k[near] - 1 + s, 1 / theta) >= x[near] ** (1 / theta)
    return np.where(log_x > 40, log_x, np.log(k))


@lru_cache(maxsize=256)
def _coefficients(theta: sp.Expr, order: int) -> Floats:
    """Return log b_j, where a derivative of ψ has size ``(1 - ψ) Σ b_j / (exp(t) - 1)**j``."""
    logs = np.log([float(1 / theta)])
    for k in range(1, order):
        j = np.arange(k, dtype=float)
        logs = next_coefficients(logs, j + 1, j + float(1 - 1 / theta))
    return logs


class _Sibuya(Frailty):
    def log_generator(self, logit: Floats) -> Floats:
        return log_log1p(-log_expm1(np.log(self.theta) + log_depth(-logit)))

    def log_derivative(self, order: int, log_t: Floats) -> Floats:
        if not order:
            return log_one_minus_exp(log_log1p(-log_expm1(log_t)) - np.log(self.theta))
        t, log_gap, rest = np.exp(log_t), log_one_minus_exp(log_t), float(1 - 1 / self._exact)
        powers = [-(j - 1 + rest) * log_gap - j * t for j in range(1, order + 1)]
        return log_polynomial(_coefficients(self._exact, order), powers)

    def precisely(self, theta: Any, u: Sequence[Any]) -> tuple[list[Any], Any]:
        values = [-mp.log1p(-((1 - x) ** theta)) for x in u]
        return values, lambda t: 1 - (-mp.expm1(-t)) ** (1 / theta)
