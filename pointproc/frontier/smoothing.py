"""Kernel averages of positive values, as ratios of two integrals against the observed path."""

from typing import Any

import numpy as np
from scipy import spatial

from pointproc._util.checks import Floats, as_floats
from pointproc.geometry.kernels import Kernel
from pointproc.geometry.search.windows import Pairs
from pointproc.normalisation import Normalisation
from pointproc.processes import PointPath

_FARTHEST = 1e9  # in bandwidths: beyond it, a window's width is lost in rounding
_SINGULAR = 1e-10


def varying(X: Floats) -> Any:
    """Return which columns are not constant."""
    return X.max(axis=0) > X.min(axis=0)


def bandwidths(given: Any, X: Floats, deviations: float) -> Floats:
    """Return a radius for each input: the given one, or else so many standard deviations.

    By that rule a constant column has an infinite radius, and so plays no part.
    """
    if given is None:
        size = np.where(varying(X), np.abs(X).max(axis=0), 1)  # squares could overflow
        spread = np.std(X / size, axis=0, ddof=min(1, len(X) - 1))
        return np.where(varying(X), deviations * spread * size, np.inf)
    radii = as_floats(given, "bandwidth")
    if radii.shape not in ((), X.shape[1:]) or (radii <= 0).any():
        raise ValueError(
            f"bandwidth must be one positive number, or one for each of the {X.shape[1]} inputs, "
            f"not {given!r}"
        )
    return np.full(X.shape[1], radii)


class Smoother:
    """The kernel regression of ``exp(log_values)`` on the rows of X."""

    def __init__(self, X: Floats, log_values: Floats, radii: Floats, kernel: Kernel) -> None:
        self._used = np.isfinite(radii) if np.isfinite(radii).any() else np.arange(len(radii)) == 0
        centre = X.min(axis=0) / 2 + X.max(axis=0) / 2
        # With no input that varies, any finite unit puts all the points at the centre.
        units = np.nan_to_num(radii[self._used], posinf=np.finfo(float).max)
        self._local_map = Normalisation(centre[self._used], units)
        points = self._local(X)
        if np.abs(points).max() > 1e100:
            raise ValueError(f"the bandwidth {radii} is below 1e-100 of the range of X")
        self.path, self.kernel = PointPath(points), kernel
        self._reach = np.abs(points).max() + _FARTHEST
        self._log_weights = np.array([log_values, np.zeros(len(X))])

    def log_weight(self, X: Floats) -> Floats:
        """Return the log of the kernel's sum over each window, as it was before any widening."""
        return self.path.log_kernel_sums(self._places(X), kernel=self.kernel)

    def log_mean(self, X: Floats, degree: int = 0) -> Floats:
        """Return the log of the local constant or linear fit.

        A window with no positive value is widened to one bandwidth past the nearest. There, and
        where a line is not determined or not positive, the fit is the constant.
        """
        places = self._places(X)
        totals, weights = self._sums(places, 1.0)
        if (empty := totals == -np.inf).any():
            positive = self.path.points[self._log_weights[0] > -np.inf]
            nearest, _ = spatial.cKDTree(positive).query(places[empty])
            totals[empty], weights[empty] = self._sums(places[empty], nearest * (1 + 1e-12) + 1)
        logs = totals - weights
        if degree == 1:
            filled = np.flatnonzero(~empty)
            for pairs in self.path.pairs_within(places[filled]):
                rows = filled[pairs.rows]
                logs[rows] += np.log(self._line_over_constant(pairs, places[rows]))
        return logs

    def _local(self, X: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return self._local_map.local(X[:, self._used])

    def _places(self, X: Floats) -> Floats:
        return np.clip(self._local(X), -self._reach, self._reach)

    def _sums(self, places: Floats, radius: float | Floats) -> Floats:
        return self.path.log_kernel_sums(
            places, radius, kernel=self.kernel, log_weights=self._log_weights
        )

    def _line_over_constant(self, pairs: Pairs, places: Floats) -> Floats:
        """Return the ratio of the two weighted least-squares fits at the windows' centres."""
        weights = np.maximum(self.kernel.profile(pairs.reach), 0)
        _, values = pairs.relative(
            np.where(weights > 0, self._log_weights[0, pairs.point], -np.inf)
        )
        offsets = (self.path.points[pairs.point] - places[pairs.window]).T

        def means(rows: Any, weights: Floats) -> Floats:
            totals = np.array([pairs.total(weights * row) for row in rows])
            return (totals / np.maximum(pairs.total(weights), np.finfo(float).tiny)).T

        centroid = means(offsets, weights)
        centred = offsets - centroid[pairs.window].T
        covariance = np.stack([means(centred * row, weights) for row in centred], axis=1)
        spreads, directions = np.linalg.eigh(covariance)
        pull, lever = (
            np.einsum("mjk,mj->mk", directions, x)
            for x in (means(centred, weights * values), centroid)
        )
        ratio = 1 - (pull * lever / np.where(spreads > _SINGULAR, spreads, np.inf)).sum(axis=1)
        return np.where(ratio > _SINGULAR, ratio, 1)
