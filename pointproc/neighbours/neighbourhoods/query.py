"""Measure the neighbourhood of every query: its volume, and how far to trust it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import (
    Booleans,
    Floats,
    Integers,
    as_count,
    as_floats,
    as_rows,
)
from pointproc._util.frozen import cached_property
from pointproc.geometry.search.balls import log_volume_in_box
from pointproc.geometry.search.nearest import Neighbours, nearest
from pointproc.inference.pivots import GammaPivot
from pointproc.inference.samples.near_ties import copies_of_centre
from pointproc.inference.samples.prepared import PreparedSample
from pointproc.inference.samples.rounding import are_crowded, tie_error
from pointproc.inference.thresholds import growing_count
from pointproc.neighbours import calibration
from pointproc.neighbours.neighbourhoods import flatness
from pointproc.neighbours.neighbourhoods.blur import log_loss_to_rounding
from pointproc.neighbours.neighbourhoods.metric import FARTHEST, Metric
from pointproc.neighbours.neighbourhoods.wide_balls import allowance_for_width


def default_k(n: int, dim: int) -> int:
    """Return the number of neighbours in a ball when none is given.

    It is ``0.3 n**(4 / (d + 4)) / d``, kept between 3 and 32. That leaves the bias well below
    the noise, so that intervals cover; a k that minimised the error would be larger.

    Parameters
    ----------
    n : int
        The sample size.
    dim : int
        The dimension d.

    Returns
    -------
    int
        The number of neighbours.

    Examples
    --------
    >>> [default_k(2000, dim) for dim in (1, 2, 3, 5)]
    [32, 23, 7, 3]
    """
    return int(growing_count(n, calibration.NEIGHBOURS / dim, 4 / (dim + 4), least=3, most=32))


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """One ball for each of m queries.

    Attributes
    ----------
    pivot : GammaPivot
        Of each density. The exposure is infinite outside a known support, and NaN where
        the neighbours are tied.
    inflation : ndarray of shape (m,)
        Of each count's variance, by dependent rows.
    allowance : ndarray of shape (2, m)
        How far each interval's log bounds move down and up.
    centres, radii : ndarray of shapes (m, d) and (m,)
        In the coordinates of the metric.
    """

    pivot: GammaPivot
    inflation: Floats
    allowance: Floats
    centres: Floats
    radii: Floats

    @property
    def is_tied(self) -> Booleans:
        """Which queries have no answer."""
        return np.isnan(self.pivot.log_exposure)

    def answered(self, at: Floats) -> "Neighbourhoods":
        """Return the same, if every query has an answer."""
        if self.is_tied.any():
            raise tie_error(at[self.is_tied][0])
        return self


class Query:
    """A sample and the points at which its density is wanted, checked against each other."""

    def __init__(
        self, sample: PreparedSample, at: ArrayLike, k: Any, scale: Any, method: str
    ) -> None:
        if method not in ("ball", "two-sided"):
            raise ValueError(f"method must be 'ball' or 'two-sided', not {method!r}")
        self.at, self.is_single = as_rows(at, sample.dim, "at", infinite=False)
        low, high = (
            np.full((2, sample.dim), [[-np.inf], [np.inf]])
            if sample.support is None
            else sample.support.copy()
        )
        # A constant column is no dimension, unless a sample is too small to tell.
        kept = sample.varies | (sample.is_small and scale is not None) | ~sample.varies.any()
        low[~kept] = high[~kept] = sample.ordered[~kept, 0]
        self._is_inside = np.asarray(((low <= self.at) & (self.at <= high)).all(axis=1))
        if not kept.all():
            sample.units(scale)  # checks it against all the columns
            sample, scale = (
                sample.on_axes(kept),
                as_floats(scale, "scale")[kept] if np.ndim(scale) else scale,
            )
        self.sample, self._at = sample, self.at[:, kept]
        n, dim, sides = sample.size, sample.dim, 1 if method == "ball" else 2
        if sides == 2 and dim > 1:
            raise ValueError(f"the two-sided estimator needs one dimension, not {dim}")
        default = min(default_k(n, dim), n) // sides
        self.k = default if k is None else as_count(k, "k", least=2 // sides)
        self.method, self.count = method, sides * self.k
        if self.count > n:
            raise ValueError(f"k = {self.k} needs {self.count} points, but the sample has n = {n}")
        self.metric = Metric(sample, scale)
        self.metric.require_in_range(self._at)
        self.centres = self.metric.place(self._at)

    def measure(self, workers: int = -1) -> Neighbourhoods:
        """Search for the neighbours of every query."""
        metric, n, m = self.metric, self.sample.size, len(self.at)
        wanted, is_answered = np.flatnonzero(self._is_inside), self._is_inside.copy()
        radii, own, inflation = np.zeros(m), np.zeros(m, dtype=np.int64), np.ones(m)
        allowance = np.zeros((2, m))
        size = min(max(self.count + 1, calibration.EXAMINED), n)
        for found in nearest(metric.points, self.centres[wanted], size, workers=workers):
            rows = wanted[found.centres]
            found = self._with_own_at_centre(found, rows)
            own[rows] = self._own(found, rows)
            radii[rows] = found.distances[np.arange(len(rows)), self.count - 1 + own[rows]]
            if (is_tied := self._are_tied(found, self.centres[rows], radii[rows])).any():
                is_answered[rows[is_tied]] = False
                found, rows = found.of_centres(~is_tied), rows[~is_tied]
            inflation[rows] = self._inflation(found)
            if size >= calibration.EXAMINED:
                faces = metric.distances_to_faces(self.centres[rows])
                allowance[:, rows] = flatness.bias_allowance(
                    found, own[rows], self.count, *faces, may_end=not metric.is_known
                )
        if size >= calibration.EXAMINED and not (self.sample.is_small or metric.is_bounded):
            by_width = allowance_for_width(metric.points, self.centres, radii, self.count)
            allowance = np.maximum(allowance, by_width)
        if self.sample.steps.any():
            loss = log_loss_to_rounding(self.sample, self._at)
            allowance += flatness.beyond_noise(
                np.array([-loss, loss]), self.count, calibration.BLUR_NOISE
            )
        if self.sample.memory:
            allowance[1] += self._for_one_more_excursion()
        centres, logs = self.centres.copy(), np.where(self._is_inside, np.nan, np.inf)
        rows = np.flatnonzero(is_answered)
        if self.method == "ball":
            logs[rows] = log_volume_in_box(radii[rows], *metric.distances_to_faces(centres[rows]))
        elif len(rows):
            left, right = self._two_sided(rows, own[rows])
            centres[rows, 0], radii[rows] = (left + right) / 2, (right - left) / 2
            logs[rows] = np.log(right - left)
        pivot = GammaPivot(self.count, np.log(n - own) + logs + metric.log_cell)
        return Neighbourhoods(pivot, inflation, allowance, centres, radii)

    @cached_property
    def _own_rows(self) -> Integers:
        return self.sample.rows_equal_to(self._at)

    def _with_own_at_centre(self, found: Neighbours, rows: Integers) -> Neighbours:
        """Put back a query's own point, which was moved when the sample's rounding was undone."""
        if self.method != "ball" or not self.sample.steps.any():
            return found
        offsets = np.where(
            self.metric.rows[found.rows] == self._own_rows[rows, None], 0, found.offsets
        )
        return replace(found, offsets=offsets, distances=np.sort(np.linalg.norm(offsets, axis=0)))

    def _own(self, found: Neighbours, rows: Integers) -> Integers:
        """Return 1 for each query that is one of the sample's points, and so no neighbour."""
        own = copies_of_centre(found.distances, np.abs(self.centres[rows]).max(axis=1)) > 0
        if own.any() and self.count == self.sample.size:
            raise ValueError(
                f"{self.at[rows[own][0]].tolist()} is a point of the sample, which is left out "
                f"of its own neighbours, so k = {self.k} is too large for n = {self.sample.size}"
            )
        return own.astype(np.int64)

    def _inflation(self, found: Neighbours) -> Floats | float:
        """Return how much each ball's points cluster in time, or in groups."""
        if self.sample.order.groups is None and not self.sample.memory:
            return 1.0
        nearest_first = np.argsort(np.linalg.norm(found.offsets, axis=0))
        inside = np.take_along_axis(found.rows, nearest_first[:, : self.count], axis=1)
        return self.sample.order.count_inflation(self.metric.rows[inside], self.sample.memory)

    def _for_one_more_excursion(self) -> Floats:
        """Return the log of what it would add to the rows that are as far out as each query.

        A slow series may hardly have come there, and its few rows cannot show how long it stays.
        """
        axes = zip(self.sample.ordered, self._at.T, strict=True)
        below = np.array([np.searchsorted(ordered, at) for ordered, at in axes])
        beyond = np.minimum(below, self.sample.size - below).min(axis=0)
        return np.log1p(calibration.EXCURSION * self.sample.memory / (beyond + self.count))

    def _are_tied(self, found: Neighbours, at: Floats, radii: Floats) -> Booleans:
        """Which balls have no radius beyond rounding error, or repeat a value too often."""
        tied = radii <= 1e-15 * np.abs(at).sum(axis=1) + 1 / FARTHEST
        for column in self.metric.tied_columns:
            values = column[found.rows]
            suspects = np.flatnonzero(are_crowded(values, 3))
            lengths = np.linalg.norm(found.offsets[:, suspects], axis=0)
            inner = np.where(
                lengths <= radii[suspects, None] * (1 + 1e-12), values[suspects], np.nan
            )
            tied[suspects] |= are_crowded(values[suspects], values.shape[1])
            tied[suspects] |= are_crowded(inner, self.count)
        return tied

    def _two_sided(self, rows: Integers, own: Integers) -> tuple[Floats, Floats]:
        """Return the kth neighbours below and above. A short side runs to the edge instead."""
        metric, line, at = self.metric, self.metric.points[:, 0], self.centres[rows, 0]
        first = np.searchsorted(line, at, side="right") - own - self.k
        last = first + self.count - 1 + own
        shift = np.maximum(-first, 0) - np.maximum(last + 1 - len(line), 0)
        edges = np.r_[metric.low, metric.high]
        are_faces = np.isfinite(edges) & metric.is_known
        if (shift != 0).all() and not are_faces[(shift < 0).astype(int)].any():
            raise ValueError(
                f"the two-sided estimator needs k = {self.k} neighbours on each side, and at "
                f"{self.at[rows[0], 0]} the n = {len(line)} points leave one side short. Give "
                "the support, lower k, or use method='ball'"
            )
        low, high = np.where(are_faces, edges, line[[0, -1]])
        return (
            np.where(shift > 0, np.minimum(low, at), line[first + shift]),
            np.where(shift < 0, np.maximum(high, at), line[last + shift]),
        )
