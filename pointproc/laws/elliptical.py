"""The multivariate normal and Student laws."""

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np
import sympy as sp
from scipy import linalg, special

from pointproc.checks import Floats, as_floats
from pointproc.frozen import Frozen
from pointproc.geometry import Orthant
from pointproc.laws.law import Law
from pointproc.measures import DensityMeasure, Support
from pointproc.measures.rays import Ray
from pointproc.measures.symbolic import symbols
from pointproc.numerics.exact import Centre, exact, power
from pointproc.numerics.integrand import NO_HINTS, Hints, Integrand
from pointproc.rates import Rate, volume_rate


class EllipticalLaw(Frozen, Law):
    """Student's law with a location, a shape matrix and ``df``; normal if that is infinite.

    SciPy's own ``cdf`` is a Monte Carlo estimate with absolute accuracy, so it is not used.
    """

    def __init__(self, location: Any, shape: Any, df: float = np.inf) -> None:
        self.location = Centre.of(location)
        self.shape = tuple(map(tuple, as_floats(shape, "the covariance").tolist()))
        self.df = float(df)
        try:
            self._root = linalg.cholesky(self.shape, lower=True)
        except linalg.LinAlgError:
            raise ValueError("the covariance is singular, so the law has no density") from None
        dim = len(self.location)
        self._whiten = linalg.solve_triangular(self._root, np.eye(dim), lower=True)
        peak = special.poch(df / 2, dim / 2) / (df / 2) ** (dim / 2) if df < np.inf else 1.0
        self._log_peak = np.log(peak) - np.log(np.sqrt(2 * np.pi) * np.diag(self._root)).sum()

    @property
    def support(self) -> Support:
        return [(-np.inf, np.inf)] * len(self.location)

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        # From afar, quadrature could step over the bulk.
        far = np.abs(at.offset_from(self.location)) > 20 * np.sqrt(np.diag(self.shape))
        return [[x] if is_far else [] for x, is_far in zip(self.location.exact, far, strict=True)]

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        return self.log_density_by_axis(at, list(offset.T))

    def log_density_by_axis(self, at: Centre, offsets: Sequence[Floats]) -> Floats:
        """Return the log density from one array per axis; on a grid, most work is on its edges."""
        shifts = at.offset_from(self.location)
        centred = [x + shift for x, shift in zip(offsets, shifts, strict=True)]
        white = [
            reduce(np.add, map(np.multiply, row[: k + 1], centred))
            for k, row in enumerate(self._whiten)
        ]
        with np.errstate(over="ignore"):
            squared = reduce(np.add, map(np.square, white))
        if self.df == np.inf:
            return self._log_peak - squared / 2
        growth = np.log1p(squared / self.df)
        if (squared == np.inf).any():
            growth = 2 * np.log(reduce(np.hypot, white, np.sqrt(self.df)) / np.sqrt(self.df))
        return self._log_peak - (self.df + self.dim) / 2 * np.where(growth < np.inf, growth, np.nan)

    def integrand(self, ray: Ray) -> Integrand:
        return _OnRay(self, ray)

    def draw_anywhere(self, size: int, rng: np.random.Generator) -> Floats:
        points = rng.standard_normal((size, self.dim)) @ self._root.T
        if self.df < np.inf:
            points /= np.sqrt(rng.chisquare(self.df, (size, 1)) / self.df)
        return np.asarray(self.location) + points

    @cached_property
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
