"""The commonest copulas in the plane, in plain floats, for likelihoods.

A search asks for the density at the same points many times. So a :class:`Column` keeps what does
not depend on the parameters, and no copula is built. Callers silence NumPy's warnings.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special

from pointproc._util.checks import Floats
from pointproc._util.frozen import cached_property
from pointproc.copulas.archimedean import clayton, frank, gumbel, joe
from pointproc.copulas.archimedean.clayton import Clayton
from pointproc.copulas.archimedean.frank import Frank
from pointproc.copulas.archimedean.gumbel import Gumbel
from pointproc.copulas.archimedean.joe import Joe
from pointproc.copulas.elliptical import gaussian, student
from pointproc.copulas.elliptical.gaussian import Gaussian
from pointproc.copulas.elliptical.student import Student
from pointproc.copulas.extreme_value import husler_reiss
from pointproc.copulas.extreme_value.husler_reiss import HuslerReiss
from pointproc.copulas.extreme_value.tawn import Tawn
from pointproc.laws.elliptical.line import Line
from pointproc.numerics.evaluation.arithmetic import ARRAYS
from pointproc.numerics.evaluation.logspace import softplus

_NODES = chebyshev.chebpts1(28)
_TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1))
_FEWEST_INTERPOLATED = 200


class Column:
    """Values ``u`` in (0, 1), with ``rest = 1 - u`` held apart so that both keep their digits."""

    def __init__(self, u: Floats, rest: Floats) -> None:
        self.u, self.rest = u, rest
        self._student: tuple[float, Floats] = (np.nan, u)

    @classmethod
    def at_logits(cls, logits: Floats) -> "Column":
        """Return the values with these log odds."""
        return cls(special.expit(logits), special.expit(-logits))

    @cached_property
    def flipped(self) -> "Column":
        """The values 1 - u."""
        return Column(self.rest, self.u)

    @cached_property
    def log(self) -> Floats:
        """log u."""
        return np.where(self.rest < 1e-3, np.log1p(-self.rest.clip(max=0.5)), np.log(self.u))

    @cached_property
    def log_depth(self) -> Floats:
        """log(-log u)."""
        return np.log(-self.log)

    @cached_property
    def normal(self) -> Floats:
        """The normal quantiles."""
        return np.copysign(special.ndtri(np.minimum(self.u, self.rest)), self.u - self.rest)

    def student(self, df: float) -> Floats:
        """Return Student's quantiles. The last ones are kept."""
        if (last := self._student)[0] != df:
            self._student = last = df, self._student_quantiles(df)
        return last[1]

    def _student_quantiles(self, df: float) -> Floats:
        """The log of their ratio to the normal ones is smooth, so a few of them give all."""
        if self.u.size < _FEWEST_INTERPOLATED or not np.isfinite(self.normal).all():
            return Line(df).quantile(self.log - self.flipped.log)
        z, basis = self._interpolation
        exact = Line(df).quantile(special.log_ndtr(z) - special.log_ndtr(-z))
        return self.normal * np.exp(basis @ (_TO_COEFFICIENTS @ np.log(exact / z)))

    @cached_property
    def _interpolation(self) -> tuple[Floats, Floats]:
        sizes = np.arcsinh(np.abs(self.normal))
        top = max(sizes.max(), 1.0)
        basis = chebyshev.chebvander(2 * sizes / top - 1, len(_NODES) - 1)
        return np.sinh(top * (_NODES + 1) / 2), basis


class Pair(NamedTuple):
    """A family's formulas. Each takes two columns and then the parameters.

    Attributes
    ----------
    near_tau : callable
        Parameters whose Kendall's τ is roughly the one given.
    log_pdf : callable
        The log density.
    log_given : callable or None
        ``log P(V < v | U = u)``, which keeps its digits near 0 too.
    """

    near_tau: Callable[[float], tuple[float, ...]]
    log_pdf: Callable[..., Floats]
    log_given: Callable[..., Floats] | None = None


def _gaussian_pdf(u: Column, v: Column, rho: float) -> Floats:
    return gaussian.pair_log_pdf(u.normal, v.normal, rho, ARRAYS)


def _gaussian_given(u: Column, v: Column, rho: float) -> Floats:
    return special.log_ndtr((v.normal - rho * u.normal) / np.sqrt(1 - rho**2))


def _student_pdf(u: Column, v: Column, rho: float, df: float) -> Floats:
    return student.pair_log_pdf(u.student(df), v.student(df), rho, df, ARRAYS)


def _student_given(u: Column, v: Column, rho: float, df: float) -> Floats:
    x, y = u.student(df), v.student(df)
    return Line(df + 1).log_cdf((y - rho * x) / np.sqrt((1 - rho**2) * (df + x * x) / (df + 1)))


def _clayton_pdf(u: Column, v: Column, theta: float) -> Floats:
    return clayton.pair_log_pdf(u.log, v.log, theta, ARRAYS)


def _clayton_given(u: Column, v: Column, theta: float) -> Floats:
    return -(1 + 1 / theta) * softplus(theta * (u.log - v.log) + np.log(-np.expm1(theta * v.log)))


def _gumbel_pdf(u: Column, v: Column, theta: float) -> Floats:
    return gumbel.pair_log_pdf(u.log, v.log, np.abs(u.log_depth - v.log_depth), theta - 1, ARRAYS)


def _gumbel_given(u: Column, v: Column, theta: float) -> Floats:
    rise = softplus(theta * (v.log_depth - u.log_depth)) / theta
    return u.log * np.expm1(rise) - (theta - 1) * rise


def _frank_pdf(u: Column, v: Column, theta: float) -> Floats:
    return np.log(frank.pair_pdf(u.u, v.u, v.rest, theta, ARRAYS))


def _frank_given(u: Column, v: Column, theta: float) -> Floats:
    theta = theta or 1e-100
    odds = np.expm1(-theta * v.rest) / np.expm1(-theta * v.u)
    return -softplus(theta * (u.u - v.u) + np.log(odds))


def _joe_pdf(u: Column, v: Column, theta: float) -> Floats:
    return joe.pair_log_pdf(u.flipped.log, v.flipped.log, theta - 1, ARRAYS)


def _husler_reiss_pdf(u: Column, v: Column, theta: float) -> Floats:
    return husler_reiss.pair_log_pdf(u.log, v.log, u.log_depth, v.log_depth, theta, ARRAYS)


def _husler_reiss_given(u: Column, v: Column, theta: float) -> Floats:
    lean = theta / 2 * (u.log_depth - v.log_depth)
    log_a = special.log_ndtr(1 / theta + lean)
    return log_a + u.log * np.expm1(log_a) + v.log * special.ndtr(1 / theta - lean)


def _tawn_pdf(u: Column, v: Column, theta: float, a: float, b: float) -> Floats:
    lean = theta * (v.log_depth - u.log_depth + np.log(b / a))
    rise, other = softplus(lean) / theta, softplus(-lean) / theta
    depth = -a * u.log * np.exp(rise)
    first, second = a * np.exp((1 - theta) * rise), b * np.exp((1 - theta) * other)
    level = (1 - a + first) * (1 - b + second) + (theta - 1) * first * second / depth
    return np.log(level) - a * u.log - b * v.log - depth


def _tawn_given(u: Column, v: Column, theta: float, a: float, b: float) -> Floats:
    rise = softplus(theta * (v.log_depth - u.log_depth + np.log(b / a))) / theta
    return (1 - b) * v.log + a * u.log * np.expm1(rise) + np.log1p(a * np.expm1((1 - theta) * rise))


def _odds(tau: float) -> float:
    return tau / (1 - abs(tau))


PAIRS: dict[type, Pair] = {
    Gaussian: Pair(lambda tau: (np.sin(np.pi * tau / 2),), _gaussian_pdf, _gaussian_given),
    Student: Pair(lambda tau: (np.sin(np.pi * tau / 2), 8.0), _student_pdf, _student_given),
    Clayton: Pair(lambda tau: (2 * _odds(tau),), _clayton_pdf, _clayton_given),
    Gumbel: Pair(lambda tau: (1 + _odds(tau),), _gumbel_pdf, _gumbel_given),
    Frank: Pair(lambda tau: (4 * _odds(tau) + 4 * tau,), _frank_pdf, _frank_given),
    Tawn: Pair(lambda tau: (1 + _odds(tau), 0.9, 0.5), _tawn_pdf, _tawn_given),
    Joe: Pair(lambda tau: (1 + 1.8 * _odds(tau),), _joe_pdf),
    HuslerReiss: Pair(
        lambda tau: (1.1 * _odds(tau) + abs(tau) ** 0.25,), _husler_reiss_pdf, _husler_reiss_given
    ),
}
