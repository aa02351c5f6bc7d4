"""Select the points of a sample that are nearest to one centre."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from pointproc._util.checks import Floats, Integers, as_rows
from pointproc._util.frozen import cached_property
from pointproc.errors import NoFit
from pointproc.geometry import as_orthant
from pointproc.inference import calibration
from pointproc.inference.nearest_points import NearestPoints
from pointproc.inference.samples.near_ties import copies_of_centre
from pointproc.inference.samples.prepared import PreparedSample
from pointproc.inference.samples.rounding import are_crowded, tie_error
from pointproc.inference.thresholds import usual_count
from pointproc.normalisation import Normalisation


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The points that may be neighbours of a centre, as ``offsets`` of shape ``(m, d)`` from it.

    Attributes
    ----------
    rows : ndarray of int
        Which of the sample they are.
    units : ndarray of shape (d,)
        The length that counts as 1 on each axis.
    is_cube : bool
        Whether a distance is the largest coordinate, and not Euclid's.
    n : int
        The size of the sample, less any point at the centre.
    """

    sample: PreparedSample
    centre: Floats
    rows: Integers
    offsets: Floats
    units: Floats
    is_cube: bool
    n: int

    @classmethod
    def of(
        cls, sample: PreparedSample, at: Any, orthant: Any, scale: Any, *, is_cube: bool
    ) -> "Surroundings":
        """Return those in an orthant, or in all. The centre itself is left out, with its copies."""
        centres, _ = as_rows(at, sample.dim, "at")
        if len(centres) != 1:
            raise ValueError(f"at must be one point, not {len(centres)}")
        offsets = Normalisation(centres[0]).local(sample.columns.T)
        is_tail, units = np.isinf(centres[0]), sample.units(scale)
        # A point at the far end is no neighbour.
        is_candidate = reduce(np.logical_and, np.isfinite(offsets).T)
        if is_tail.any() and scale is None and is_candidate.any():
            units = np.where(is_tail, np.median(np.abs(offsets[is_candidate]), axis=0), units)
        own = _rows_at_centre(offsets / units, np.where(is_tail, 0, centres[0]) / units, at)
        is_candidate[own] = False
        if orthant is not None:
            signs = as_orthant(orthant, sample.dim)
            is_candidate &= (np.sign(offsets) * signs >= 0).all(axis=1)
        rows = np.flatnonzero(is_candidate)
        return cls(sample, centres[0], rows, offsets[rows], units, is_cube, sample.size - len(own))

    @cached_property
    def distances(self) -> Floats:
        """Each point's distance from the centre."""
        sizes = (
            np.abs(column) / unit for column, unit in zip(self.offsets.T, self.units, strict=True)
        )
        return reduce(np.maximum if self.is_cube else np.hypot, sizes)

    def nearest(self, k: int, *, is_flat: bool = False) -> tuple[NearestPoints, Floats]:
        """Return the points within the kth distance, and their offsets, unless ties hide the index.

        ``is_flat`` says that they serve only to test for a positive density.
        """
        at = self.centre.tolist()
        if k > len(self.offsets):
            raise NoFit(
                f"k = {k} is more than the n = {len(self.offsets)} points that can be neighbours "
                f"of {at}"
            )
        # Whether the k nearest cluster in time is judged among more.
        wider = self._within(max(k, usual_count(self.n, calibration.MEMORY_ROWS)))
        rows = wider[np.argsort(self.distances[wider])[:k]]
        distances, offsets = self.distances[rows], self.offsets[rows]
        if distances[0] == distances[-1] or are_crowded(offsets.T[self.sample.tied], k).any():
            raise tie_error(at)
        # Within a step of the centre, spreading rounded values makes any density look flat.
        steps = self.sample.steps * np.isfinite(self.centre)
        blurred = (np.abs(offsets) < steps).any(axis=1).sum()
        if blurred > (k / 2 if is_flat else np.sqrt(k)):
            raise NoFit(
                f"the sample has ties from rounding, and {blurred} of the k = {k} neighbours are "
                f"within one step of {at}, which hides the index; use a larger k"
            )
        order, tied = self.sample.order, wider[self.distances[wider] <= distances[-1]]
        inflation = float(order.count_inflation(self.rows[tied], order.memory([self.rows[wider]])))
        points = NearestPoints(distances[:-1], float(distances[-1]), self.n, inflation=inflation)
        return points, offsets[:-1]

    def _within(self, k: int) -> Integers:
        """Return the places of the k nearest, and of any that tie with the last."""
        last = min(k, len(self.rows)) - 1
        return np.flatnonzero(self.distances <= np.partition(self.distances, last)[last])


def _rows_at_centre(offsets: Floats, centre: Floats, at: Any) -> Integers:
    """Return the rows that are the centre itself, or a few copies of it."""
    sizes = reduce(np.maximum, np.abs(offsets).T)
    first = np.argpartition(sizes, min(4, len(sizes) - 1))[:4]
    first = first[np.argsort(sizes[first])]
    (count,) = copies_of_centre(sizes[None, first], np.abs(centre).max(keepdims=True))
    if sizes[first[count]] == 0:
        raise tie_error(at)
    return first[:count]
