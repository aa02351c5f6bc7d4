"""The bivariate Student distribution function in plain floats, from Owen's T for that law.

With ``r**2 = h**2 + x**2``, and the chance ``K = (1 + r**2 / df)**(-df / 2)`` of a radius above r,
``T(h, g)`` is the integral of ``h K / (2 pi r**2)`` over x from 0 to g. Each method gives NaN where
its error could pass 1e-10 of the value. Callers silence NumPy's warnings.

References
----------
Dunnett and Sobel (1954), A bivariate generalization of Student's t-distribution, with tables for
certain special cases, *Biometrika* 41.
"""

import math
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from scipy import special
from scipy.special import cython_special

from pointproc.numerics.evaluation.arithmetic import ARRAYS, FLOATS, Arithmetic, Values

_TURN = 2 * math.pi
_MOST_SUMMED = 60  # degrees of freedom; past them, quadrature is faster than the closed form
_LEAST_BY_DIFFERENCE = 5e-5  # terms of order 1 err by 5e-15 together
_SMALLEST = 1e-250  # below it, a wedge may have underflowed
_FEWEST_IN_ARRAYS = 30  # fewer points are done sooner one by one
MOST_DF = 1000  # past it, SciPy's Jacobi rule overflows

Rule: TypeAlias = list[list[float]]


class Wedges:
    """``P(X < h, Y < k)`` at one correlation, from h and k and their levels u and v.

    The ray from the origin through (h, k) cuts the quadrant into two wedges. The normal law is
    served only at single floats; arrays have faster rules in ``quadrant``.
    """

    def __init__(self, rho: float, df: float) -> None:
        self._rho, self._df, self._root = rho, df, math.sqrt((1 - rho) * (1 + rho))
        self._is_summed = df <= _MOST_SUMMED and df % 1 == 0
        powers = range(int(df) % 2 + 2, int(df) - 1, 2) if self._is_summed else []
        self._orders = [(1 / j, 1 - 1 / j) for j in powers]

    def cdf(self, h: Values, k: Values, u: Values, v: Values, xp: Arithmetic) -> Values:
        """Return the probability."""
        if not self._is_summed and self._df < math.inf:
            return self._at_levels(h, k, u, v, xp)
        h, k, gap_h, gap_k = self._with_gaps(h, k)
        if self._is_summed:
            both = (self._summed(h, gap_h, xp) + self._summed(k, gap_k, xp)) / _TURN
        else:
            both = cython_special.owens_t(h, gap_h / h) + cython_special.owens_t(k, gap_k / k)
        values = (u + v - (h * k < 0)) / 2 - both
        return xp.mend(values, values > _LEAST_BY_DIFFERENCE, self._at_levels, h, k, u, v, xp)

    def _with_gaps(self, h: Values, k: Values) -> tuple[Values, Values, Values, Values]:
        """Return the bounds, and how far each leaves the other above its conditional mean."""
        h, k = h + 1e-100, k + 1e-100  # a bound of zero needs a side
        return h, k, (k - self._rho * h) / self._root, (h - self._rho * k) / self._root

    def _at_levels(self, h: Values, k: Values, u: Values, v: Values, xp: Arithmetic) -> Values:
        if self._df > MOST_DF:
            return math.nan
        return self.by_quadrature(h, k, xp.minimum(u, 1 - u), xp.minimum(v, 1 - v), xp)

    def _summed(self, h: Values, g: Values, xp: Arithmetic) -> Values:
        """Return 2π T at whole degrees of freedom, as Dunnett and Sobel's finite sum.

        With ``x = sqrt(df + h**2) tan(φ)``, lowering the power of K by one splits off the integral
        of a power of cos(φ), and each of those follows from the last.
        """
        df = self._df
        square = df + h * h
        scale, whole = xp.sqrt(square), square + g * g
        shrink = df / square
        if df % 2:
            sine = g / xp.sqrt(whole)
            angle = xp.atan(math.sqrt(df) * sine / h)
            if df == 1:
                return angle
            integral, weight = sine, math.sqrt(df) * h / square
            edge = sine * square / whole
        else:
            angle = xp.atan(g / h)
            integral, weight, edge = xp.atan(g / scale), h / scale, g * scale / whole
        total, cosine_squared = weight * integral, square / whole
        for share, rest in self._orders:
            integral = share * edge + rest * integral
            weight *= shrink
            total += weight * integral
            edge *= cosine_squared
        return angle - total

    def by_quadrature(
        self, h: Values, k: Values, tail_h: Values, tail_k: Values, xp: Arithmetic
    ) -> Values:
        """Return the probability from the wedges themselves, which keep their digits when small.

        The tails are those beyond |h| and |k|.
        """
        if xp is ARRAYS and len(h) < _FEWEST_IN_ARRAYS:
            rows = np.column_stack([h, k, tail_h, tail_k]).tolist()
            return np.array([self.by_quadrature(a, b, c, d, FLOATS) for a, b, c, d in rows])
        h, k, gap_h, gap_k = self._with_gaps(h, k)
        first, size_h = self._wedge(abs(h), -gap_h, tail_h, xp)
        second, size_k = self._wedge(abs(k), -gap_k, tail_k, xp)
        values = ((h > 0) & (k > 0)) - xp.copysign(1.0, h) * first - xp.copysign(1.0, k) * second
        least = _LEAST_BY_DIFFERENCE * (size_h + size_k) + _SMALLEST
        return xp.where(values > least, values, math.nan)

    def _wedge(self, h: Values, g: Values, tail: Values, xp: Arithmetic) -> tuple[Values, Values]:
        """Return ``tail / 2 - T(h, g)`` for h > 0, and a size of which its error is 5e-15."""
        is_far = g * g * (1 + self._df / 15) > self._df + h * h
        part = xp.mend(0 * h, is_far, self._near, h, g, xp)
        part = xp.mend(part, xp.logical_not(is_far), self._far, h, g, xp)
        near_size = 10 * tail + xp.where(h < abs(g), 0.2, 0.0)
        far = xp.where(g > 0, part, tail - part)
        return xp.where(is_far, far, tail / 2 - part), xp.where(is_far, 200 * far, near_size)

    def _near(self, h: Values, g: Values, xp: Arithmetic) -> Values:
        """Return T by Legendre's rule. A pole at x = ih that is close is taken out first."""
        df, is_close = self._df, xp.where(h < abs(g), 1.0, 0.0)
        start, length, total = h * h / df, g * g / df, 0.0
        for node, weight in _rules(df)[0]:
            square = start + node * length
            total += weight * (xp.exp(-df / 2 * xp.log1p(square)) - is_close) / square
        return (is_close * xp.atan(g / h) + h * g / df * total) / _TURN

    def _far(self, h: Values, g: Values, xp: Arithmetic) -> Values:
        """Return the integral from |g| on by Jacobi's rule, whose weight takes in all of K."""
        df, square, start = self._df, h * h, g * g
        radius, scale, total = square + start, df + square, 0.0
        for node, weight in _rules(df)[1]:
            total += weight / (xp.sqrt(start + node * scale) * (radius + node * df))
        return h * (df + radius) * total / (2 * _TURN) * xp.exp(-df / 2 * xp.log1p(radius / df))


@lru_cache(maxsize=64)
def _rules(df: float) -> tuple[Rule, Rule]:
    """Return the nodes and weights for a near wedge and for a far one.

    The first integrand is even, so half of Legendre's rule will do; its nodes are squared. The
    second rule has the weight ``(1 - y)**((df - 1) / 2)`` on (0, 1).
    """
    count = 11 if df < 25 else 13
    nodes, weights = special.roots_legendre(2 * count)
    near = np.column_stack([nodes**2, weights])[count:]
    nodes, weights = special.roots_sh_jacobi(count, (df + 1) / 2, 1)
    far = np.column_stack([nodes, weights / weights.sum() * 2 / (df + 1)])
    return near.tolist(), far.tolist()
