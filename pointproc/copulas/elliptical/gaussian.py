"""The Gaussian copula."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import sympy as sp
from scipy import optimize, special

from pointproc._util.checks import Floats
from pointproc.copulas.copula import Ranges
from pointproc.copulas.elliptical.correlation import Elliptical, Place
from pointproc.errors import RateUndecided
from pointproc.laws.elliptical.quadrant import central_rise, log_quadrant
from pointproc.numerics.evaluation.arithmetic import ARRAYS, Arithmetic, Values
from pointproc.numerics.symbolic.exact import power
from pointproc.rates import Rate, rate_of
from pointproc.rates.rate import SIDE


class Gaussian(Elliptical):
    """The copula of a normal vector: ``C(u) = Φ_rho(Φ⁻¹(u_1), ..., Φ⁻¹(u_d))``.

    Parameters
    ----------
    rho : number or array_like of shape (d, d)
        The correlation of every pair, or a positive definite correlation matrix.
    dim : int, optional
        The dimension d: by default the matrix's, or 2.

    References
    ----------
    Joe (2014), *Dependence Modeling with Copulas*, chapter 4.

    Examples
    --------
    >>> rate = Gaussian(0.5).rate(at=(1, 1), orthant=(-1, -1))
    >>> rate.index, rate.log_power, rate.W
    (4/3, -1/3, t1**(2/3)*t2**(2/3))
    >>> round(Gaussian(0.5).log_mass(at=(1, 1), offset=(-1e-200, -1e-200)), 8)
    -615.95600284
    """

    _df = sp.oo
    ranges: ClassVar[Ranges] = {"rho": (-1, 1)}

    def __init__(self, rho: Any, dim: int | None = None) -> None:
        super().__init__(rho, dim)

    @property
    def _is_product(self) -> bool:
        return bool(self.rho == 0)

    def _plain_cdf(self, columns: Floats) -> Values:
        if self._in_plane[0] is None and self.dim == 2 and self._is_plain:
            return np.exp(
                log_quadrant(special.ndtri(columns[0]), special.ndtri(columns[1]), self._rho)
            )
        return super()._plain_cdf(columns)

    def _pair_cdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        if xp is not ARRAYS:
            return super()._pair_cdf(u, v, xp)
        h, k, product = self._margin.quantile(u), self._margin.quantile(v), u * v
        values = product + central_rise(h, k, self._rho)
        if (tails := ~(values > 1e-3 * product)).any():
            values[tails] = np.exp(log_quadrant(h[tails], k[tails], self._rho))
        return values

    def _pair_pdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        quantile = self._margin.quantile
        return xp.exp(pair_log_pdf(quantile(u), quantile(v), self._rho, xp))

    def _rate_at(self, place: Place) -> Rate:
        """Given the inner coordinates, the tails are normal, with their mass at the nearest point.

        With L = -log h, each threshold is near sqrt(2 L). The weights λ of the binding ones solve
        ``Σ λ = 1``, and W is the product of their ``t**λ``.
        """
        z, inner = place.quantiles, place.block(place.inner, place.inner)
        factor = sp.exp((z.T * (sp.eye(z.rows) - inner.inv()) * z)[0] / 2) / sp.sqrt(inner.det())
        covariance, shift = place.residual, -place.regression * z
        bound = _binding(covariance)
        free = [k for k in range(covariance.rows) if k not in bound]
        precision, mean = covariance.extract(bound, bound).inv(), shift.extract(bound, [0])
        weights = (precision * sp.ones(len(bound), 1)).applyfunc(sp.factor)
        log_power, drift = sp.factor((sum(weights) - len(bound)) / sp.S(2)), (weights.T * mean)[0]
        factor *= (
            power(4 * sp.pi, log_power) * sp.sqrt(sp.factor(precision.det())) / sp.Mul(*weights)
        )
        factor *= sp.exp(-(mean.T * precision * mean)[0] / 2 - drift * sp.sqrt(-2 * sp.log(SIDE)))
        ties = [k for k in free if (covariance.extract([k], bound) * weights)[0] == 1]
        if len(ties) > 1:
            raise RateUndecided(
                "several tails sit exactly on their thresholds at the nearest point"
            )
        for k in ties:  # it passes its threshold with a fixed probability
            slopes = covariance.extract([k], bound) * precision
            variance = covariance[k, k] - (slopes * covariance.extract(bound, [k]))[0]
            factor *= sp.erfc((shift[k] - (slopes * mean)[0]) / sp.sqrt(2 * variance)) / 2
        sides = place.sides([place.tails[k] for k in bound])
        shape = sp.Mul(*map(power, sides, weights), *place.sides(place.inner))
        rate = rate_of(
            sp.factor(sum(weights) + z.rows),
            factor,
            shape,
            self.dim,
            log_power=log_power,
            intensity=None
            if free
            else sp.Mul(*weights) * shape / sp.Mul(*place.sides(range(self.dim))),
            # The next terms are of order log(L)**2 / L times the precision, or of its root.
            remote=bool(
                free or any(mean) or (precision.is_symbolic() is False and precision.norm(1) > 6)
            ),
        )
        return replace(
            rate, conditions=tuple(x > 0 for x in weights if x.free_symbols and len(weights) > 2)
        )


def pair_log_pdf(x: Values, y: Values, rho: float, xp: Arithmetic) -> Values:
    """Return the log density in the plane, from the normal quantiles."""
    variance, residual = (1 - rho) * (1 + rho), y - rho * x
    return (y * y - residual * residual / variance - xp.log(variance)) / 2


def _binding(covariance: sp.Matrix) -> list[int]:
    """Return the axes whose thresholds hold the point of ``z >= 1`` that is nearest the origin."""
    axes = list(range(covariance.rows))
    if covariance.is_symbolic() or not axes:
        return axes
    root = np.linalg.cholesky(np.array(covariance, dtype=float))
    weights, _ = optimize.nnls(root.T, np.linalg.solve(root, np.ones(len(axes))))
    bound = [k for k in axes if weights[k] > 1e-10 * weights.max()]
    exact = covariance.extract(bound, bound).solve(sp.ones(len(bound), 1))
    if min(exact) <= 0 or min(covariance.extract(axes, bound) * exact) < 1:
        raise RateUndecided("rho is within rounding of a value where the rate changes its form")
    return bound
