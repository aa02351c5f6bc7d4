"""The coordinates in which a neighbourhood is a Euclidean ball, and the box that cuts it."""

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, Integers
from pointproc._util.frozen import cached_property
from pointproc.inference.samples.prepared import PreparedSample
from pointproc.neighbours import calibration
from pointproc.neighbours.neighbourhoods.whitening import local_shape
from pointproc.normalisation import Normalisation

FARTHEST = 1e100


class Metric:
    """A sample in the coordinates of its metric.

    Attributes
    ----------
    points : ndarray of shape (n, d)
        Sorted, on a line.
    low, high : ndarray of shape (d,)
        The support if it is known, and otherwise the sample's bounding box, unless whitened.
    tied_columns : list of ndarray of shape (n,)
        The columns that repeat a value, in the order of the points.
    log_cell : float
        The log volume of a unit cube, in the user's units.
    """

    def __init__(self, sample: PreparedSample, scale: ArrayLike | None) -> None:
        faces = np.isfinite(np.inf if sample.support is None else sample.support)
        self.dim, self.is_known = sample.dim, sample.support is not None
        self.is_bounded = bool(faces.all())
        self._units, self._whitening = sample.units(scale), None
        self.require_in_range(sample.extent)
        if (shape := local_shape(sample)) is not None and scale is None:
            widths = np.linalg.norm(shape, axis=0)
            self._units = self._units * widths / widths.max()
            # Whitening would shear a box, and the exact volume needs square faces.
            if not faces.any() and np.linalg.cond(shape / widths) > calibration.MOST_OBLIQUE:
                self._whitening = np.linalg.inv(shape / widths)
        self._local_map = Normalisation.of(None, self._units, sample.dim)
        self._sample = sample
        columns = sample.ordered if sample.dim == 1 else sample.columns
        self.points = self.place(columns.T)
        self.tied_columns = [columns[axis] for axis in np.flatnonzero(sample.tied)]
        self.log_cell = float(np.log(self._units).sum())
        box = endless = np.outer([-np.inf, np.inf], np.ones(sample.dim))
        if self._whitening is None:
            box = self.place(sample.extent if sample.support is None else sample.support)
        else:
            self.log_cell -= np.linalg.slogdet(self._whitening)[1]
        self.low, self.high = np.where(box[0] < box[1], box, endless)

    @cached_property
    def rows(self) -> Integers:
        """Which row of the sample each of the points is."""
        return np.argsort(self._sample.columns[0]) if self.dim == 1 else np.arange(len(self.points))

    def place(self, points: Floats) -> Floats:
        """Return points of shape ``(m, d)`` in these coordinates."""
        scaled = np.ascontiguousarray(self._local_map.to_local(points))
        if self._whitening is None:
            return scaled
        # Unlike a matrix product, this rounds a row alike in every array that holds it.
        return np.einsum("mi,ij->mj", scaled, self._whitening)

    def require_in_range(self, points: Floats) -> None:
        """Raise if squared distances to these points might overflow."""
        if (np.abs(points) / FARTHEST > self._units).any():
            raise ValueError(f"a point is over {FARTHEST:.0e} times the sample's spread away")

    def distances_to_faces(self, centres: Floats) -> tuple[Floats, Floats]:
        """Return the distances to the faces below and above; the box stretches to each centre."""
        return np.maximum(centres - self.low, 0), np.maximum(self.high - centres, 0)
