"""The Frank copula."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc.copulas._backend.base import Columns
from pointproc.copulas._backend.interface import Backend, Reflected
from pointproc.copulas._backend.plain import in_unit
from pointproc.copulas._backend.sides import log_of
from pointproc.copulas.archimedean.corners import Far, StrictFamily
from pointproc.copulas.archimedean.frailty import (
    Frailty,
    log_geometric,
    log_polynomial,
    next_coefficients,
)
from pointproc.copulas.family import as_parameter
from pointproc.numerics.evaluation.arithmetic import ARRAYS, Arithmetic, Values
from pointproc.numerics.evaluation.logspace import (
    log_add,
    log_expm1,
    log_log1p,
    log_one_minus_exp,
    softplus,
)
from pointproc.numerics.evaluation.precise import mp


class Frank(StrictFamily):
    """The copula ``C(u) = -log(1 + prod(g(u_i)) / g(1)**(d-1)) / theta``.

    Here ``g(u) = exp(-theta u) - 1``.

    Parameters
    ----------
    theta : number
        Zero is independence. It may be negative only in two dimensions.
    dim : int
        The dimension d.

    References
    ----------
    Nelsen (2006), *An Introduction to Copulas*, second edition.

    Examples
    --------
    >>> Frank(-4).pdf([(0, 0), (1, 0)]).round(10)
    array([0.07462944, 4.07462944])
    """

    def __init__(self, theta: Any, dim: int = 2) -> None:
        super().__init__(dim)
        self.theta = as_parameter(theta, "theta", -sp.oo if self._dim == 2 else 0)

    @classmethod
    def _ranges_in(cls, dim: int) -> dict[str, tuple[float, float]]:
        return {"theta": (-np.inf if dim == 2 else 0, np.inf)}

    def generator(self, u: sp.Expr) -> sp.Expr:
        return -sp.log((1 - sp.exp(-self.theta * u)) / (1 - sp.exp(-self.theta)))

    def inverse(self, t: sp.Expr) -> sp.Expr:
        return -sp.log(1 - (1 - sp.exp(-self.theta)) * sp.exp(-t)) / self.theta

    @property
    def _is_product(self) -> bool:
        return bool(self.theta == 0)

    def _own_backend(self) -> Backend:
        backend = _Logarithmic(abs(self.theta))
        return backend if self.theta > 0 else Reflected(backend, np.array([False, True]))

    def _pair_cdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        theta = self._theta
        if theta < -300:
            odds = xp.expm1(theta * u) * xp.expm1(theta * v)
            return softplus(xp.log(odds) + theta * (1 - u - v)) / -theta if xp is ARRAYS else np.nan
        if theta <= 5:
            product = xp.expm1(-theta * u) / xp.expm1(-theta) * xp.expm1(-theta * v)
            return xp.log1p(product) / -theta
        if theta < 700:  # 1 + product would cancel, so take its reciprocal in positive terms
            first, second = xp.expm1(theta * u), xp.expm1(theta * v)
            rest = second - (1 + first) * xp.expm1(theta * (v - 1))
            return xp.log1p(first / rest * second) / theta
        low, high = xp.minimum(u, v), xp.maximum(u, v)  # subtract the rest of the margin
        rest = xp.expm1(-theta * low) * xp.expm1(theta * (high - 1))
        values = low - xp.log1p(rest * xp.exp(theta * (low - high))) / theta
        return xp.where(values > 0.01 * low, values, np.nan)

    def _pair_pdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        return pair_pdf(u, v, 1 - v, self._theta, xp)

    def _draw_columns(self, size: int, rng: np.random.Generator) -> Columns:
        theta, (u, level) = abs(self._theta), rng.random((2, size))
        if self.dim > 2:  # the frailty is geometric, with a chance of success exp(-θ u)
            log_v = log_geometric(-log_expm1(np.log(theta * u)), rng)
            return _Logarithmic(self.theta).from_frailties(log_v, self.dim, rng)
        down = np.log1p((1 - level) * np.expm1(-theta * u))
        v = in_unit(u + (down - np.log1p(level * np.expm1(theta * (u - 1)))) / theta)
        return [u, v if self._theta > 0 else 1 - v]

    @property
    def _condition(self) -> sp.Basic:
        return sp.Ne(self.theta, 0)

    def _far(self, order: int, level: sp.Expr, t: list[sp.Symbol]) -> Far:
        slope = self.theta / (1 - sp.exp(-self.theta))
        return Far(sp.S(len(t)), slope ** (len(t) - 1) * sp.exp(-level), sp.prod(t))


def pair_pdf(u: Values, v: Values, rest: Values, theta: float, xp: Arithmetic) -> Values:
    """Return the density in the plane, where ``rest`` is 1 - v."""
    if abs(theta) < 1e-100:  # its square would underflow, and the density is 1 to all digits
        theta = 1e-100
    lean = xp.exp(theta / 2 * (v - u))
    root = lean * xp.expm1(-theta * v) + xp.expm1(-theta * rest) / lean
    return -theta * xp.expm1(-theta) / (root * root)


@lru_cache(maxsize=256)
def _coefficients(order: int) -> Floats:
    """Return log c_j, where a derivative of ψ has size ``Σ c_j (exp(θ ψ) - 1)**j / θ``."""
    logs = np.zeros(1)
    for k in range(1, order):
        j = np.arange(1, k + 1, dtype=float)
        logs = next_coefficients(logs, j, j)
    return logs


class _Logarithmic(Frailty):
    def log_generator(self, logit: Floats) -> Floats:
        below, above = (np.log(self.theta) + log_of(x) for x in (logit, -logit))
        return log_log1p(log_one_minus_exp(above) - log_expm1(below))

    def log_derivative(self, order: int, log_t: Floats) -> Floats:
        t, log_gap, log_theta = np.exp(log_t), log_one_minus_exp(log_t), np.log(self.theta)
        log_odds = log_one_minus_exp(log_theta) - t - log_add(-self.theta - t, log_gap)
        if order:
            powers = [j * log_odds for j in range(1, order + 1)]
            return log_polynomial(_coefficients(order), powers) - log_theta
        rest = softplus(log_expm1(log_theta) + log_gap) / self.theta
        return np.where(rest < 0.5, np.log1p(-rest), log_log1p(log_odds) - log_theta)

    def precisely(self, theta: Any, u: Sequence[Any]) -> tuple[list[Any], Any]:
        def generator(x: Any) -> Any:
            return mp.log1p(-mp.expm1(theta * (x - 1)) / mp.expm1(theta * x))

        def inverse(t: Any) -> Any:
            return -mp.log(mp.exp(-theta - t) - mp.expm1(-t)) / theta

        return [generator(x) if x else mp.inf for x in u], inverse
