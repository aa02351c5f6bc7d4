"""The Hüsler-Reiss copula."""

import numpy as np
import sympy as sp
from scipy import special

from pointproc._util.checks import Floats
from pointproc.copulas._backend.interface import Backend
from pointproc.copulas.extreme_value.pickands import SmoothFamily, Spectral
from pointproc.errors import VanishesRapidly
from pointproc.laws.elliptical.tabulated import tabulated
from pointproc.numerics.evaluation.arithmetic import Arithmetic, Values
from pointproc.numerics.evaluation.logspace import log_subtract
from pointproc.rates import Rate, rate_of
from pointproc.rates.rate import SIDE


class HuslerReiss(SmoothFamily):
    """The copula ``C(u, v) = exp(-p Φ(1/theta + r) - q Φ(1/theta - r))``.

    Here p = -log u, q = -log v, ``r = theta log(p / q) / 2``, and Φ is the normal cdf.

    Parameters
    ----------
    theta : number
        At least 0, which is independence; above it the upper corner is tail dependent.

    References
    ----------
    Joe (2014), *Dependence Modeling with Copulas*, chapter 4.

    Examples
    --------
    >>> HuslerReiss(2).tail_dependence().chi
    erfc(sqrt(2)/4)
    """

    def _score(self, p: sp.Expr, q: sp.Expr) -> sp.Expr:
        return (1 / self.theta + self.theta / 2 * sp.log(p / q)) / sp.sqrt(2)

    def _overlap(self, p: sp.Expr, q: sp.Expr) -> sp.Expr:
        return (p * sp.erfc(self._score(p, q)) + q * sp.erfc(self._score(q, p))) / 2

    def _slope(self, p: sp.Expr, q: sp.Expr) -> sp.Expr:
        return sp.erfc(-self._score(p, q)) / 2

    def _intensity(self, p: sp.Expr, q: sp.Expr) -> sp.Expr:
        return self.theta * sp.exp(-(self._score(p, q) ** 2)) / (2 * q * sp.sqrt(2 * sp.pi))

    def _own_backend(self) -> Backend:
        return _LogNormal(float(self.theta), self._pair_cdf)

    def _pair_cdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        theta, p, q, normal = self._theta, xp.log(u), xp.log(v), tabulated(np.inf)
        lean = theta / 2 * xp.log(p / q)
        return xp.exp(p * normal.cdf(1 / theta + lean) + q * normal.cdf(1 / theta - lean))

    def _pair_pdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        p, q = xp.log(u), xp.log(v)
        return xp.exp(pair_log_pdf(p, q, xp.log(-p), xp.log(-q), self._theta, xp))

    def _log_ratios(self, size: int, rng: np.random.Generator) -> Floats:
        spread = 2 / self._theta
        return rng.normal(-(spread**2) / 2, spread, size)

    def _edge_rate(self, x: sp.Expr, y: sp.Expr, s: sp.Symbol, t: sp.Symbol) -> Rate:
        if y == 1:
            raise VanishesRapidly("the mass vanishes faster than every power")
        # The density is ∂ℓ/∂q over v, which falls faster than every power of log h.
        factor = self._slope(-sp.log(y), -sp.log(SIDE)) / y
        return rate_of(2, factor, s * t, 2, intensity=sp.S.One, remote=True)


def pair_log_pdf(
    log_u: Values, log_v: Values, log_p: Values, log_q: Values, theta: float, xp: Arithmetic
) -> Values:
    """Return the log density, where p = -log u and q = -log v."""
    lean = theta / 2 * (log_p - log_q)
    a, b = 1 / theta + lean, 1 / theta - lean
    log_a, log_b = xp.log_ndtr(a), xp.log_ndtr(b)
    slopes, bend = log_a + log_b, xp.log(theta / xp.sqrt(8 * np.pi)) - a**2 / 2 - log_q
    log_sum = xp.maximum(slopes, bend) + xp.log1p(xp.exp(-abs(slopes - bend)))
    return log_u * xp.expm1(log_a) + log_v * xp.expm1(log_b) + log_sum


class _LogNormal(Spectral):
    def slope(self, r: Floats) -> Floats:
        score = 1 / self.theta - self.theta * r / 2
        return special.log_ndtr(score) - special.log_ndtr(-score)

    def log_excess(self, r: Floats) -> Floats:
        low, high = (self.theta * r / 2 + k / self.theta for k in (-1, 1))
        # In the tail the two terms share a factor that would swamp their difference.
        mills = special.erfcx(-high / np.sqrt(2)) - special.erfcx(-low / np.sqrt(2))
        plain = log_subtract(r + special.log_ndtr(high), special.log_ndtr(low))
        return np.where(high < 0, np.log(np.maximum(mills, 0) / 2) - low**2 / 2, plain)

    def log_bend(self, r: Floats) -> Floats:
        score = 1 / self.theta + self.theta * r / 2
        return np.log(self.theta / np.sqrt(8 * np.pi)) - score**2 / 2
