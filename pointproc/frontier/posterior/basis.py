"""The functions of the inputs from which a frontier is built."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline

from pointproc._util.checks import Floats, Integers
from pointproc._util.chunks import chunks
from pointproc.frontier import calibration

MARGIN = 0.15  # how far the curve continues past the data, as a share of an axis
MOST_SPLINED = 6  # with more inputs, polynomials stand in for the splines
_MOST_PIECES, _MOST_PRODUCTS = 300, 250
_STRAYS = 0.02  # the share of the values at each end that may be typos
_VALUES_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class Axis:
    """One input, mapped onto [0, 1] by a shifted logarithm that undoes its skew, with splines.

    Sizes, which are positive and skewed to the right, are logged first. So it makes no difference
    whether the user has logged them.
    """

    is_log: bool
    low: float
    high: float
    skew: float
    knots: Floats

    @classmethod
    def of(cls, values: Floats, pieces: int) -> "Axis":
        """Return the axis of a column, with at most so many quadratic pieces."""
        distinct = np.unique(values)
        if len(distinct) == 1:
            distinct = distinct + np.array([-1, 1])
        is_log = bool(distinct[0] > 0 and _skew_odds(distinct) > calibration.SKEW_OF_SIZES)
        natural = np.log(distinct) if is_log else distinct
        low, high, odds = natural[0], natural[-1], _skew_odds(natural)
        if is_log:  # one far row must not bend the axis on which an elasticity is a straight line
            inner = np.quantile(natural, [_STRAYS, 0.5, 1 - _STRAYS])
            odds = float(np.median([0, odds, _skew_odds(inner)]))
        skew = np.copysign(max(2 * (abs(odds) - calibration.MILD_SKEW), 1e-6), odds)
        places = cls(is_log, low, high, skew, np.empty(0)).place(distinct)
        # Knots follow the data in part, so that neither a crowd nor a gap goes without.
        shares = 0.7 * places + 0.3 * np.linspace(0, 1, len(places))
        inner = np.interp(np.linspace(0, 1, min(pieces, 2 * len(places)) + 1), shares, places)
        outer = MARGIN * np.array([0.2, 0.5, 1, 1.5, 2])
        return cls(is_log, low, high, skew, np.r_[-outer[::-1], inner, 1 + outer])

    def place(self, values: Floats) -> Floats:
        """Return positions, which are 0 and 1 at the ends of the data and stop at the margins."""
        values = self._natural(values)
        skew, origin = abs(self.skew), self.low if self.skew > 0 else self.high
        with np.errstate(over="ignore"):
            shares = np.sign(self.skew) * (values - origin) / (self.high - self.low)
            ends = np.expm1(skew * np.array([-MARGIN, 1 + MARGIN]))
            places = np.log1p(np.clip(shares * np.expm1(skew), *ends)) / skew
        return places if self.skew > 0 else 1 - places

    def value(self, places: Floats) -> Floats:
        """Undo :meth:`place`."""
        shares = np.expm1(self.skew * places) / np.expm1(self.skew)
        natural = self.low + shares * (self.high - self.low)
        return np.exp(natural) if self.is_log else natural

    def overshoot(self, values: Floats, ends: Floats) -> Floats:
        """Return how far values lie beyond two ends, as a share of the range between them."""
        values, (low, high) = self._natural(values), self._natural(ends)
        if low == high:
            low, high = self.low, self.high
        with np.errstate(over="ignore"):
            shares = np.abs(values - np.clip(values, low, high)) / (high - low)
        return np.minimum(shares, 1e100)

    def _natural(self, values: Floats) -> Floats:
        return np.log(np.maximum(values, np.finfo(float).tiny)) if self.is_log else values

    @property
    def centres(self) -> Floats:
        """Where each spline peaks."""
        return (self.knots[1:-2] + self.knots[2:-1]) / 2

    def splines(self, places: Floats) -> Any:
        """Return the sparse matrix of every spline at every position."""
        if not len(places):  # SciPy refuses that
            return sparse.csr_array((0, len(self.centres)))
        return BSpline.design_matrix(places, self.knots, 2, extrapolate=True)


@dataclass(frozen=True, eq=False)
class Basis:
    """Splines in each input, and then products of Legendre polynomials of the given degrees."""

    axes: tuple[Axis, ...]
    degrees: Integers

    @classmethod
    def of(cls, inputs: Floats, fineness: float) -> "Basis":
        """Return a basis that grows with the sample; a ``fineness`` of 1 suits the usual noise."""
        n, dim = inputs.shape
        pieces = int(min(fineness * calibration.PIECES * n ** (1 / 3), _MOST_PIECES / dim) / dim)
        axes = tuple(Axis.of(column, max(pieces, 3)) for column in inputs.T)
        degrees = _interactions(
            dim, min(fineness * calibration.PRODUCTS * np.sqrt(n), _MOST_PRODUCTS)
        )
        if dim > MOST_SPLINED:
            alone = [k * np.eye(dim, dtype=int) for k in range(1, 2 + min(3, 100 // dim))]
            degrees = np.vstack([np.zeros(dim, dtype=int), *alone, degrees])
        return cls(axes, degrees)

    @property
    def splined(self) -> tuple[Axis, ...]:
        """The axes whose splines are in the basis: all or none."""
        return self.axes if len(self.axes) <= MOST_SPLINED else ()

    def place(self, inputs: Floats) -> Floats:
        """Return the positions of inputs on the axes."""
        return np.column_stack([a.place(x) for a, x in zip(self.axes, inputs.T, strict=True)])

    def inputs(self, places: Floats) -> Floats:
        """Undo :meth:`place`."""
        return np.column_stack([a.value(u) for a, u in zip(self.axes, places.T, strict=True)])

    def __call__(self, places: Floats) -> Any:
        """Return every function at every position: sparse for one input, and dense otherwise."""
        splines = [axis.splines(u) for axis, u in zip(self.splined, places.T, strict=False)]
        if len(self.axes) == 1:
            return splines[0]
        products = np.ones((len(self.degrees), len(places)))
        for u, degrees in zip(places.T, self.degrees.T, strict=True):
            used = np.flatnonzero(degrees)
            table = np.polynomial.legendre.legvander((u - 0.5) / (0.5 + MARGIN), degrees.max())
            products[used] *= (table * np.sqrt(2 * np.arange(table.shape[1]) + 1)).T[degrees[used]]
        return np.hstack([*(block.toarray() for block in splines), products.T])

    def unresolved(self, coefficients: Floats) -> Floats:
        """Return the coefficients of a curve's third differences, in size.

        They are large at a kink or a jump, which is where splines miss by about as much.
        """
        parts, first = [], 0
        for u in (axis.centres for axis in self.splined):
            slopes = np.diff(coefficients[first : (first := first + len(u))]) / np.diff(u)
            bends = np.diff(slopes) / (u[2:] - u[:-2]) * 2
            sizes = np.pad(np.abs(np.diff(bends)) * np.diff(u)[1:-1] ** 2, 2)
            parts.append(np.maximum(sizes[1:], sizes[:-1]))
        return np.concatenate([*parts, np.zeros(len(self.degrees))])

    def dense(self, places: Floats) -> Floats:
        """Return the same, always as an array."""
        matrix = self(places)
        return matrix.toarray() if sparse.issparse(matrix) else matrix

    def apply(self, function: Callable[[Any], Floats], places: Floats) -> Floats:
        """Return a function of the basis at many positions, a few at a time."""
        width = len(self.degrees) + sum(len(axis.knots) for axis in self.splined)
        parts = (places[rows] for rows in chunks(max(len(places), 1), _VALUES_AT_ONCE // width))
        return np.concatenate([function(self(part)) for part in parts])


def _skew_odds(distinct: Floats) -> float:
    """Return the log odds that a place within the range of sorted values is above their median."""
    low, middle, high = distinct[0], np.median(distinct), distinct[-1]
    return float(np.clip(np.log(high - middle) - np.log(middle - low), -14, 14))


def _interactions(dim: int, count: float) -> Integers:
    """Return the degrees of about ``count`` products of several inputs, lowest total first."""
    found: list[tuple[int, ...]] = []
    level = {(0,) * dim}
    while 0 < dim * (dim - 1) / 2 <= _MOST_PRODUCTS:
        level = {(*k[:j], k[j] + 1, *k[j + 1 :]) for k in level for j in range(dim)}
        mixed = sorted(k for k in level if np.count_nonzero(k) > 1)
        if found and len(found) + len(mixed) > 1.3 * count:
            break
        found += mixed
    return np.array(found, dtype=np.int64).reshape(-1, dim)
