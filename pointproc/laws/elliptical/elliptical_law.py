"""The multivariate normal and Student laws."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats, as_floats
from pointproc._util.frozen import Frozen, cached_property
from pointproc.geometry import Orthant, Rectangles
from pointproc.laws.elliptical.boxes import Standard
from pointproc.laws.elliptical.line import Intervals
from pointproc.laws.law import Law
from pointproc.measures import DensityMeasure, Support
from pointproc.measures.integration.rays import Ray
from pointproc.numerics.quadrature.breaks import NO_BREAKS, Breaks
from pointproc.numerics.quadrature.integrand import NO_HINTS, Hints, Integrand
from pointproc.numerics.symbolic.exact import Centre, exact, power
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.variables import symbols
from pointproc.rates import Rate, volume_rate


class EllipticalLaw(Frozen, Law):
    """Student's law with a location, a shape matrix and ``df``; normal if that is infinite.

    SciPy's own ``cdf`` is a Monte Carlo estimate with absolute accuracy, so it is not used.
    """

    def __init__(self, location: Any, shape: Any, df: float = np.inf) -> None:
        self.location = Centre.of(location)
        self.shape = tuple(map(tuple, as_floats(shape, "the covariance").tolist()))
        self.df = float(df)
        if not (np.diag(self.shape) > 0).all():
            raise ValueError("the covariance is singular, so the law has no density")
        self._scales = np.sqrt(np.diag(self.shape))
        correlation = self.shape / np.outer(self._scales, self._scales)
        if np.abs(np.tril(correlation, -1)).max(initial=0) > 1 - 1e-15:
            raise ValueError(
                "the covariance is singular within rounding, so the law has no density"
            )
        self._standard = Standard(correlation, self.df)

    @property
    def support(self) -> Support:
        return [(-np.inf, np.inf)] * len(self.location)

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        # From afar, quadrature could step over the bulk.
        far = np.abs(at.offset_from(self.location)) > 20 * self._scales
        return [[x] if is_far else [] for x, is_far in zip(self.location.exact, far, strict=True)]

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]:
        return [NO_BREAKS] * self.dim

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        return self.log_density_by_axis(at, list(offset.T))

    def log_density_by_axis(self, at: Centre, offsets: Sequence[Floats]) -> Floats:
        """Return the log density from one array per axis; on a grid, most work is on its edges."""
        shifts = at.offset_from(self.location)
        axes = zip(offsets, shifts, self._scales, strict=True)
        with np.errstate(all="ignore"):
            logs = self._standard.log_pdf([(x + shift) / scale for x, shift, scale in axes])
        if self.df < np.inf:  # a heavy tail has not run out where floats do
            logs = np.where(logs > -np.inf, logs, np.nan)
        return logs - np.log(self._scales).sum()

    def _sides(self, at: Centre, low: Floats, high: Floats) -> Intervals:
        sides = Intervals(low, high, np.log(high - low))
        return sides.standardised(self.location.offset_from(at), self._scales)

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        are_quadrants = self.dim == 2 and np.isinf(high - low).all()
        if len(low) > 16 and self.dim <= 3 and not are_quadrants:
            return super().log_box(at, low, high)  # many boxes share one table of the density
        return self._standard.log_masses(self._sides(at, low, high))

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        z, share = self._standard.draw(self._sides(at, low[None], high[None]), size, rng)
        offsets, short = self.location.offset_from(at) + self._scales * z, high - low < self._scales
        offsets[:, short] = low[short] + share[:, short] * (high - low)[short]
        return offsets

    def integrand(self, ray: Ray) -> Integrand:
        return _OnRay(self, ray)

    def draw_anywhere(self, size: int, rng: np.random.Generator) -> Floats:
        return np.asarray(self.location) + self._scales * self._standard.sample(size, rng).T

    @cached_property
    @locked
    def symbolic(self) -> DensityMeasure:
        x = symbols("u", self.dim)
        shape = sp.Matrix([[exact(entry, "the covariance") for entry in row] for row in self.shape])
        centred = sp.Matrix(x) - sp.Matrix(self.location.exact)
        squared = centred.dot(shape.inv() * centred)
        half, df = sp.Rational(self.dim, 2), exact(self.df, "df")
        if df == sp.oo:
            density = sp.exp(-squared / 2) / (2 * sp.pi) ** half
        else:
            density = sp.gamma(df / 2 + half) / sp.gamma(df / 2) / (df * sp.pi) ** half
            density *= power(1 + squared / df, -df / 2 - half)
        return DensityMeasure(density / sp.sqrt(shape.det()), dict.fromkeys(x, (-sp.oo, sp.oo)))

    def derive_rate(self, at: Centre, orthant: Orthant) -> Rate:
        """The density is positive and continuous, so the rate is its value times a volume."""
        point = dict(zip(self.symbolic.variables, at.exact, strict=True))
        return volume_rate(self.symbolic.expr.xreplace(point), self.dim)


class _OnRay(Integrand):
    def __init__(self, law: EllipticalLaw, ray: Ray) -> None:
        self._law, self._ray = law, ray

    def __call__(self, log_r: Sequence[Floats], hints: Hints = NO_HINTS) -> Floats:
        offsets = [sign * np.exp(x) for sign, x in zip(self._ray.signs, log_r, strict=True)]
        return self._law.log_density_by_axis(self._ray.anchor, offsets)
