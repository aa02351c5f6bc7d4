"""The Gumbel copula."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp
from scipy import special

from pointproc._util.checks import Floats
from pointproc.copulas._backend.base import Columns
from pointproc.copulas._backend.interface import Backend
from pointproc.copulas._backend.sides import log_depth
from pointproc.copulas.archimedean.corners import Far, LogisticFamily
from pointproc.copulas.archimedean.frailty import Frailty, log_polynomial, next_coefficients
from pointproc.copulas.family import is_below
from pointproc.numerics.evaluation.arithmetic import Arithmetic, Values
from pointproc.numerics.evaluation.precise import mp
from pointproc.numerics.symbolic.exact import power


class Gumbel(LogisticFamily):
    """The copula ``C(u) = exp(-sum((-log u_i)**theta)**(1/theta))``.

    Parameters
    ----------
    theta : number
        At least 1, which is independence; above it the upper corner is tail dependent.
    dim : int
        The dimension d.

    References
    ----------
    Nelsen (2006), *An Introduction to Copulas*, second edition.

    Examples
    --------
    >>> Gumbel(2).tail_dependence(corner=(1, 1)).chi, Gumbel(2).tail_dependence(corner=(0, 0)).eta
    (2 - sqrt(2), sqrt(2)/2)
    """

    def generator(self, u: sp.Expr) -> sp.Expr:
        return power(-sp.log(u), self.theta)

    def inverse(self, t: sp.Expr) -> sp.Expr:
        return sp.exp(-power(t, 1 / self.theta))

    def _own_backend(self) -> Backend:
        return _Stable(self.theta)

    def _pair_cdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        theta, p, q = self._theta, xp.log(u), xp.log(v)
        deep = xp.minimum(p, q)
        return xp.exp(deep * (1 + (xp.maximum(p, q) / deep) ** theta) ** (1 / theta))

    def _pair_pdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        p, q = xp.log(u), xp.log(v)
        return xp.exp(pair_log_pdf(p, q, abs(xp.log(p / q)), self._beside_one[0], xp))

    def _draw_columns(self, size: int, rng: np.random.Generator) -> Columns:
        """Split -log C(U), which is a mixture of Gamma variables, uniformly among the φ(U_i)."""
        alpha, dim = 1 / self._theta, self.dim
        if dim == 2:
            share, first, second = rng.random((3, size))
            log_joint = np.log(first * np.minimum(second / alpha, 1))
            return [np.exp(log_joint * x**alpha) for x in (share, 1 - share)]
        shapes = np.arange(1, dim + 1)
        chances = special.softmax(_coefficients(self.theta, dim) + special.gammaln(shapes))
        depth = rng.standard_gamma(rng.choice(shapes, size, p=chances))
        shares = rng.standard_exponential((dim, size))
        return np.exp(-depth * (shares / shares.sum(axis=0)) ** alpha)

    def _far(self, order: int, level: sp.Expr, t: list[sp.Symbol]) -> Far:
        theta, share = self.theta, power(sp.S(len(t)), 1 / self.theta) / len(t)
        # The next terms are of order (θ - 1) / L and level / L**(θ - 1).
        remote = (level != 0 and is_below(theta, 1.5)) or not is_below(theta, 20)
        shape = sp.prod(power(x, share) for x in t)
        return Far(
            len(t) * share, (share / theta) ** order, shape, order * (1 - theta), None, remote
        )


def pair_log_pdf(
    log_u: Values, log_v: Values, gap: Values, excess: float, xp: Arithmetic
) -> Values:
    """Return the log density in the plane, at θ = 1 + excess; ``gap`` is |log(log u / log v)|."""
    rise = xp.log1p(xp.exp(-(1 + excess) * gap)) / (1 + excess)
    log_cdf = xp.minimum(log_u, log_v) * xp.exp(rise)
    return xp.log1p(-excess / log_cdf) - excess * (gap + 2 * rise) + log_cdf - log_u - log_v


@lru_cache(maxsize=256)
def _coefficients(theta: sp.Expr, order: int) -> Floats:
    """Return log a_j, where a derivative of ψ has size ``ψ Σ a_j t**(j/θ - order)``."""
    alpha, rest = float(1 / theta), float(1 - 1 / theta)
    logs = np.log([alpha])
    for k in range(1, order):
        j = np.arange(1, k + 1)
        logs = next_coefficients(logs, k - j + j * rest, np.full(k, alpha))
    return logs


class _Stable(Frailty):
    def log_generator(self, logit: Floats) -> Floats:
        return self.theta * log_depth(logit)

    def log_derivative(self, order: int, log_t: Floats) -> Floats:
        logs, rest = -np.exp(log_t / self.theta), float(1 - 1 / self._exact)
        if order:
            powers = [-(order - j + j * rest) * log_t for j in range(1, order + 1)]
            logs += log_polynomial(_coefficients(self._exact, order), powers)
        return logs

    def precisely(self, theta: Any, u: Sequence[Any]) -> tuple[list[Any], Any]:
        return [abs(mp.log(x)) ** theta for x in u], lambda t: mp.exp(-(t ** (1 / theta)))
