"""The Student copula."""

from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
import sympy as sp
from scipy import special

from pointproc.copulas.copula import Ranges
from pointproc.copulas.elliptical.correlation import Elliptical, Place
from pointproc.copulas.family import as_parameter, is_below
from pointproc.errors import RateUndecided
from pointproc.laws.elliptical.boxes import Standard
from pointproc.laws.elliptical.line import Intervals
from pointproc.numerics.evaluation.arithmetic import Arithmetic, Values
from pointproc.numerics.symbolic.exact import power
from pointproc.rates import Rate, rate_of, volume_rate
from pointproc.rates.symbolic.primitives import over_far_sides

_HALF, _MOST_DF = sp.S.Half, 1000


class Student(Elliptical):
    """The copula of a Student vector. Every corner is tail dependent.

    Parameters
    ----------
    rho : number or array_like of shape (d, d)
        The correlation of every pair, or a positive definite correlation matrix.
    df : number
        The degrees of freedom: at least 0.1, and finite.
    dim : int, optional
        The dimension d: by default the matrix's, or 2.

    References
    ----------
    Joe (2014), *Dependence Modeling with Copulas*, chapter 4.

    Examples
    --------
    >>> round(float(Student(0.5, df=3).tail_dependence().chi), 12)
    0.3125
    """

    ranges: ClassVar[Ranges] = {"rho": (-1, 1), "df": (0.5, _MOST_DF)}

    def __init__(self, rho: Any, df: Any, dim: int | None = None) -> None:
        super().__init__(rho, dim)
        self.df = as_parameter(df, "df", sp.Rational(1, 10))

    @property
    def _df(self) -> sp.Expr:
        return self.df

    @property
    def _is_ordinary(self) -> bool:
        """With more degrees of freedom, the density's terms cancel to too few digits."""
        return super()._is_ordinary and bool(self.df <= _MOST_DF)

    def _pair_pdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        quantile, df = self._margin.quantile, self._standard.line.df
        return xp.exp(pair_log_pdf(quantile(u), quantile(v), self._rho, df, xp))

    def _rate_at(self, place: Place) -> Rate:
        """Far out, the density is homogeneous in the tail coordinates, and ignores the others."""
        df, z, tails = self.df, place.quantiles, len(place.tails)
        margins = sp.Mul(*(_peak(df, 1) * power(1 + x**2 / df, -(df + 1) / 2) for x in z))
        inner = place.block(place.inner, place.inner)
        factor = _peak(df, z.rows) / sp.sqrt(inner.det()) / margins
        if not tails:
            squared = (z.T * inner.inv() * z)[0]
            return volume_rate(factor * power(1 + squared / df, -(df + z.rows) / 2), self.dim)
        if tails > 1 and df.is_number and df > _MOST_DF:
            raise RateUndecided(
                f"with df above {_MOST_DF}, the corner's limit sets in only far below the range "
                "of floats; at any real scale it is the Gaussian copula's"
            )
        # Given the inner coordinates, the tails are Student with more degrees of freedom.
        more, t, covariance = df + z.rows, place.sides(place.tails), place.residual
        factor *= _tail(more) / power(_tail(df), more / df)
        y = [power(x, -1 / df) / sp.sqrt(covariance[k, k]) for k, x in enumerate(t)]
        scales = sp.diag(*(1 / sp.sqrt(x) for x in covariance.diagonal()))
        correlation, volume = scales * covariance * scales, sp.Mul(*place.sides(place.inner))
        squared = (sp.Matrix(y).T * correlation.inv() * sp.Matrix(y))[0]
        intensity = (
            _peak(more, tails) * more ** (_HALF * tails) / _tail(more) / sp.sqrt(correlation.det())
        )
        intensity *= power(squared, -(more + tails) / 2) * sp.Mul(
            *(x / (df * s) for x, s in zip(y, t, strict=True))
        )
        index, remote = z.rows + more / df, not is_below(df, 20)
        if tails <= 2:
            shape = power(y[0], -more) if tails == 1 else _two_tails(y, correlation[0, 1], more)
            intensity = shape.diff(*t) if tails == 1 else intensity
            return rate_of(
                index, factor, shape * volume, self.dim, intensity=intensity, remote=remote
            )
        at_one = _many_tails([x.xreplace(dict.fromkeys(t, 1)) for x in y], correlation, more)
        W = over_far_sides(intensity, t, more / df) * volume / at_one
        return Rate(
            index, sp.S.Zero, (factor * at_one).n(), W, self.dim, intensity / at_one, remote=remote
        )


@lru_cache(maxsize=16)
def _log_level(rho: float, df: float) -> float:
    """Return the log density in the middle of the square."""
    return float(np.log(df / 2 / special.poch(df / 2, 0.5) ** 2 / np.sqrt((1 - rho) * (1 + rho))))


def pair_log_pdf(x: Values, y: Values, rho: float, df: float, xp: Arithmetic) -> Values:
    """Return the log density in the plane, from Student's quantiles."""
    first, residual = x * x / df, y - rho * x
    joint = xp.log1p(first + residual * residual / ((1 - rho) * (1 + rho) * df))
    margins = xp.log((1 + first) * (1 + y * y / df))
    return _log_level(rho, df) + (df + 1) / 2 * margins - (df + 2) / 2 * joint


def _peak(df: sp.Expr, dim: int) -> sp.Expr:
    """Return the spherical density at the origin."""
    half = sp.Float(df / 2, 60) if df.is_number and df > 200 else df / 2  # no vast factorials
    return sp.gamma(half + _HALF * dim) / sp.gamma(half) / (df * sp.pi) ** (_HALF * dim)


def _tail(df: sp.Expr) -> sp.Expr:
    """Return K, where a margin passes ``y sqrt(df)`` with a probability near ``K y**-df``."""
    return _peak(df, 1) / sp.sqrt(df)


def _two_tails(y: list[sp.Expr], rho: sp.Expr, df: sp.Expr) -> sp.Expr:
    """Return the mass beyond two far thresholds, in units of K."""

    def beyond(one: sp.Expr, other: sp.Expr) -> sp.Expr:
        lean = rho - other / one
        level = (1 + lean / sp.sqrt(1 - rho**2 + lean**2)) / 2
        return power(one, -df) * sp.betainc_regularized((df + 1) / 2, (df + 1) / 2, 0, level)

    return beyond(*y) + beyond(*y[::-1])


def _many_tails(y: list[sp.Expr], correlation: sp.Matrix, df: sp.Expr) -> sp.Expr:
    """Return the same mass for more thresholds, from a box so far out that it is a power."""
    if sp.Tuple(*y, *correlation, df).free_symbols:
        raise RateUndecided("with three or more tails, the constant is an integral; give numbers")
    far, law = 1e9, Standard(np.array(correlation, dtype=float), float(df))
    low = far * np.array([y], dtype=float) * np.sqrt(float(df))
    log_mass = law.log_masses(Intervals(low, np.inf * low, np.inf * low))[0]
    return sp.exp(sp.Float(log_mass + float(df) * np.log(far))) / _tail(df)
