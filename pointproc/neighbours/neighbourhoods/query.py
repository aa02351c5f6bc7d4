"""Measure the neighbourhood of every query: its volume, and how far to trust it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Booleans, Floats, Integers, as_count, as_rows, require_same_order
from pointproc.geometry.search.balls import log_volume_in_box
from pointproc.geometry.search.nearest import Neighbours, nearest
from pointproc.inference.pivots import GammaPivot
from pointproc.inference.samples.prepared import PreparedSample
from pointproc.inference.samples.rounding import are_crowded, tie_error
from pointproc.inference.thresholds import growing_count
from pointproc.neighbours import calibration
from pointproc.neighbours.neighbourhoods import flatness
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
        Of each density. The exposure is infinite outside a known support.
    allowance : ndarray of shape (2, m)
        How far each interval's log bounds move down and up.
    centres, radii : ndarray of shapes (m, d) and (m,)
        In the coordinates of the metric.
    """

    pivot: GammaPivot
    allowance: Floats
    centres: Floats
    radii: Floats


class Query:
    """A sample and the points at which its density is wanted, checked against each other."""

    def __init__(
        self, sample: ArrayLike, at: ArrayLike, k: Any, support: Any, scale: Any, method: str
    ) -> None:
        if method not in ("ball", "two-sided"):
            raise ValueError(f"method must be 'ball' or 'two-sided', not {method!r}")
        self.sample = PreparedSample.of(sample, support)
        n, dim, sides = self.sample.size, self.sample.dim, 1 if method == "ball" else 2
        if sides == 2 and dim > 1:
            raise ValueError(f"the two-sided estimator needs one dimension, not {dim}")
        self.at, self.is_single = as_rows(at, dim, "at", infinite=False)
        require_same_order(sample, at, "at")
        default = min(default_k(n, dim), n) // sides
        self.k = default if k is None else as_count(k, "k", least=2 // sides)
        self.method, self.count = method, sides * self.k
        if self.count > n:
            raise ValueError(f"k = {self.k} needs {self.count} points, but the sample has n = {n}")
        self.metric = Metric(self.sample, scale)
        self.metric.require_in_range(self.at)
        is_sample = np.array_equal(self.at, self.sample.given.T)
        self.centres = self.metric.place(self.sample.columns.T if is_sample else self.at)

    def measure(self, workers: int = -1) -> Neighbourhoods:
        """Search for the neighbours of every query."""
        metric, n, m = self.metric, self.sample.size, len(self.at)
        low, high = (-np.inf, np.inf) if self.sample.support is None else self.sample.support
        wanted = np.flatnonzero(((low <= self.at) & (self.at <= high)).all(axis=1))
        inside = self.centres.take(wanted, axis=0)
        radii, own, allowance = np.zeros(m), np.zeros(m, dtype=np.int64), np.zeros((2, m))
        size = min(max(self.count + 1, calibration.EXAMINED), n)
        for found in nearest(metric.points, inside, size, workers=workers):
            rows, at = wanted[found.centres], inside.take(found.centres, axis=0)
            own[rows] = mine = self._own(found, rows)
            radii[rows] = reach = found.distances[np.arange(len(rows)), self.count - 1 + mine]
            if (tied := self._are_tied(found, at, reach)).any():
                raise tie_error(self.at[rows[tied][0]])
            if size >= calibration.EXAMINED:
                allowance[0, rows], allowance[1, rows] = flatness.bias_allowance(
                    found,
                    mine,
                    self.count,
                    *metric.distances_to_faces(at),
                    may_end=not metric.is_known,
                )
        if size >= calibration.EXAMINED and not (self.sample.is_small or metric.is_bounded):
            allowance = np.maximum(
                allowance, allowance_for_width(metric.points, self.centres, radii, self.count)
            )
        centres, logs = self.centres.copy(), np.full(m, np.inf)
        if self.method == "ball":
            logs[wanted] = log_volume_in_box(radii[wanted], *metric.distances_to_faces(inside))
        elif len(wanted):
            left, right = self._two_sided(wanted, own[wanted])
            centres[wanted, 0], radii[wanted] = (left + right) / 2, (right - left) / 2
            logs[wanted] = np.log(right - left)
        pivot = GammaPivot(self.count, np.log(n - own) + logs + metric.log_cell)
        return Neighbourhoods(pivot, allowance, centres, radii)

    def _own(self, found: Neighbours, rows: Integers) -> Integers:
        """Return 1 for each query that is one of the sample's points, and so no neighbour."""
        own = (found.distances[:, 0] == 0) & (found.distances[:, 1] > 0)
        if own.any() and self.count == self.sample.size:
            raise ValueError(
                f"{self.at[rows[own][0]].tolist()} is a point of the sample, which is left out "
                f"of its own neighbours, so k = {self.k} is too large for n = {self.sample.size}"
            )
        return own.astype(np.int64)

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
