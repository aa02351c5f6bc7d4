"""The Galambos copula."""

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc.copulas._backend.interface import Backend
from pointproc.copulas.extreme_value.pickands import SmoothFamily, Spectral
from pointproc.copulas.family import is_below
from pointproc.numerics.evaluation.arithmetic import Arithmetic, Values
from pointproc.numerics.evaluation.logspace import log_expm1, log_log1p, log_one_minus_exp, softplus
from pointproc.numerics.symbolic.exact import power
from pointproc.rates import Rate, rate_of


class Galambos(SmoothFamily):
    """The copula ``C(u, v) = u v exp((p**-theta + q**-theta)**(-1/theta))``.

    Here p = -log u and q = -log v.

    Parameters
    ----------
    theta : number
        At least 0, which is independence; above it the upper corner is tail dependent.

    References
    ----------
    Joe (2014), *Dependence Modeling with Copulas*, chapter 4.

    Examples
    --------
    >>> Galambos(1).rate(at=(1, 1), orthant=(-1, -1))
    Rate(index=1, log_power=0, constant=1/2, W=2/(1/t2 + 1/t1))
    """

    def _overlap(self, p: sp.Expr, q: sp.Expr) -> sp.Expr:
        return power(power(p, -self.theta) + power(q, -self.theta), -1 / self.theta)

    def _slope(self, p: sp.Expr, q: sp.Expr) -> sp.Expr:
        return 1 - power(1 + power(p / q, self.theta), -1 - 1 / self.theta)

    def _intensity(self, p: sp.Expr, q: sp.Expr) -> sp.Expr:
        theta, total = self.theta, power(p, -self.theta) + power(q, -self.theta)
        return (1 + theta) * power(total, -1 / theta - 2) * power(p * q, -theta - 1)

    def _own_backend(self) -> Backend:
        return _NegativeLogistic(float(self.theta), self._pair_cdf)

    def _pair_cdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        theta, p, q = self._theta, xp.log(u), xp.log(v)
        shallow = xp.maximum(p, q)
        return xp.exp(p + q - shallow * (1 + (shallow / xp.minimum(p, q)) ** theta) ** (-1 / theta))

    def _pair_pdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        theta, p, q = self._theta, -xp.log(xp.minimum(u, v)), -xp.log(xp.maximum(u, v))
        odds = (q / p) ** theta
        rise = xp.log1p(odds) / theta
        share, level = xp.exp(-rise), odds / (1 + odds)  # the overlap is q times the share
        slopes = (level * share * q / p - 1) * xp.expm1(-(1 + theta) * rise)
        return xp.exp(q * share) * (slopes + (1 + theta) * share * level / ((1 + odds) * p))

    def _log_ratios(self, size: int, rng: np.random.Generator) -> Floats:
        theta = self._theta
        return (
            np.log(rng.standard_exponential(size) / rng.standard_gamma(1 + 1 / theta, size)) / theta
        )

    def _edge_rate(self, x: sp.Expr, y: sp.Expr, s: sp.Symbol, t: sp.Symbol) -> Rate:
        """Here q / p vanishes, and ``ℓ - p`` is ``q (q / p)**θ / θ``."""
        theta = self.theta
        if x != 0:
            factor = (1 / theta - 1 / sp.log(x)) * power(-sp.log(x), -theta)
        else:
            factor = 1 / theta if y == 1 else (1 + 1 / theta) * power(-sp.log(y), theta) / y
        shape = s * power(t, 1 + theta * int(y == 1))
        return rate_of(
            2 + theta * int(y == 1),
            factor,
            shape,
            2,
            log_power=-theta * int(x == 0),
            intensity=shape.diff(s, t),
            remote=is_below(theta, 0.2 if y == 1 else 1) or not is_below(theta, 20),
        )


class _NegativeLogistic(Spectral):
    def slope(self, r: Floats) -> Floats:
        return log_expm1(np.log1p(1 / self.theta) + log_log1p(-self.theta * r))

    def log_excess(self, r: Floats) -> Floats:
        return r + log_one_minus_exp(log_log1p(self.theta * r) - np.log(self.theta))

    def log_bend(self, r: Floats) -> Floats:
        theta = self.theta
        return np.log1p(theta) + theta * r - (2 + 1 / theta) * softplus(theta * r)
