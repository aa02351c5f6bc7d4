"""Select the points of a sample that are nearest to one centre."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pointproc._util.checks import Floats, as_rows
from pointproc._util.frozen import cached_property
from pointproc.errors import NoFit
from pointproc.geometry import as_orthant
from pointproc.inference.nearest_points import NearestPoints
from pointproc.inference.samples.prepared import PreparedSample
from pointproc.inference.samples.rounding import are_crowded, tie_error
from pointproc.normalisation import Normalisation


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The points that may be neighbours of a centre, as ``offsets`` of shape ``(m, d)`` from it.

    Attributes
    ----------
    units : ndarray of shape (d,)
        The length that counts as 1 on each axis.
    is_cube : bool
        Whether a distance is the largest coordinate, and not Euclid's.
    n : int
        The size of the sample, less any point at the centre.
    """

    sample: PreparedSample
    centre: Floats
    offsets: Floats
    units: Floats
    is_cube: bool
    n: int

    @classmethod
    def of(
        cls, sample: PreparedSample, at: Any, orthant: Any, scale: Any, *, is_cube: bool
    ) -> "Surroundings":
        """Return those in an orthant, or in all. A point at the centre itself is left out."""
        centres, _ = as_rows(at, sample.dim, "at")
        if len(centres) != 1:
            raise ValueError(f"at must be one point, not {len(centres)}")
        offsets = Normalisation(centres[0]).local(sample.columns.T)
        if (is_tail := np.isinf(centres[0])).any():  # a point at the far end is no neighbour
            offsets = offsets[np.isfinite(offsets).all(axis=1)]
        if orthant is not None:
            offsets = offsets[(offsets * as_orthant(orthant, sample.dim) >= 0).all(axis=1)]
        at_centre = ~offsets.any(axis=1)
        if at_centre.sum() > 1:
            raise tie_error(at)
        offsets, units = offsets[~at_centre], sample.units(scale)
        if is_tail.any() and scale is None and len(offsets):
            units = np.where(is_tail, np.median(np.abs(offsets), axis=0), units)
        return cls(sample, centres[0], offsets, units, is_cube, sample.size - at_centre.sum())

    @cached_property
    def distances(self) -> Floats:
        """Each point's distance from the centre."""
        sizes = np.abs(self.offsets) / self.units
        return np.asarray(sizes.max(axis=1) if self.is_cube else np.hypot.reduce(sizes, axis=1))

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
        rows = np.argpartition(self.distances, k - 1)[:k]
        rows = rows[np.argsort(self.distances[rows])]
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
        return NearestPoints(distances[:-1], float(distances[-1]), int(self.n)), offsets[:-1]
