"""The Joe copula."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc.copulas._backend.interface import Backend
from pointproc.copulas._backend.sides import log_depth
from pointproc.copulas.archimedean.corners import Far, LogisticFamily
from pointproc.copulas.archimedean.frailty import (
    Frailty,
    log_geometric,
    log_polynomial,
    next_coefficients,
)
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

    def _pair_cdf(self, u: Floats, v: Floats) -> Floats:
        theta = float(self.theta)
        far, near = (theta * np.log1p(-x) for x in (np.minimum(u, v), np.maximum(u, v)))
        both = np.expm1(far) * np.expm1(near)
        rest = far + np.log1p(-np.exp(near - far) * np.expm1(far))
        return -np.expm1(np.where(both < 0.5, np.log1p(-both), rest) / theta)

    def _draw_columns(self, size: int, rng: np.random.Generator) -> Floats:
        """Sibuya's frailty is geometric, with a chance of success that is Beta(1/θ, 1 - 1/θ)."""
        # Boosting a shape by one keeps a tiny Gamma variable from underflowing.
        wins, losses = (
            np.log(rng.standard_gamma(shape + 1, size)) - rng.standard_exponential(size) / shape
            for shape in (float(1 / self.theta), float(1 - 1 / self.theta))
        )
        return _Sibuya(self.theta).from_frailties(log_geometric(wins - losses, rng), self.dim, rng)

    def _far(self, order: int, level: sp.Expr, t: list[sp.Symbol]) -> Far:
        return Far(sp.S(len(t)), self.theta ** (len(t) - 1) * sp.exp(-level), sp.prod(t))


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
