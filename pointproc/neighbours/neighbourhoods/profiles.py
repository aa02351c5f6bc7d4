"""Tables of simple densities on the unit ball: what each does to the centroid and to the mass."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from pointproc._util.checks import Floats
from pointproc.neighbours import calibration

_CUTS = np.linspace(-1, 1, 401)
_RATES = 0.2 * np.sinh(np.linspace(-7, 7, 141))
_NARROWEST_CONE = 1e-3  # as a share of the ball


class Tilt(NamedTuple):
    """A variable x in the unit ball, under densities proportional to ``exp(rate * x)``."""

    means: Floats
    log_masses: Floats

    @classmethod
    def of(cls, x: Floats, log_weights: Floats) -> "Tilt":
        logs = special.log_softmax(log_weights) + _RATES[:, None] * x
        return cls(special.softmax(logs, axis=1) @ x, special.logsumexp(logs, axis=1))

    def log_bias(self, means: Floats, shrinkage: Floats) -> Floats:
        """Return the log mean density over a smaller ball, relative to that at its centre."""
        return np.interp(np.interp(means, self.means, _RATES) * shrinkage, _RATES, self.log_masses)


class Profiles:
    """The tables for one dimension.

    Attributes
    ----------
    slope, ridge, bend : Tilt
        Of one coordinate, of its square, and of the squared radius.
    """

    def __init__(self, dim: int) -> None:
        x = (_CUTS[1:] + _CUTS[:-1]) / 2
        self.slope = Tilt.of(x, (dim - 1) / 2 * np.log1p(-(x**2)))
        self.ridge = Tilt.of(x**2, (dim - 1) / 2 * np.log1p(-(x**2)))
        self.bend = Tilt.of(((1 + x) / 2) ** 2, (dim - 1) * np.log1p(x))
        self._shares, self._moments = _caps(dim)
        # Past a half ball, the support is taken for a cone. A direction in d dimensions has
        # the coordinates of a point in the ball of d - 2.
        deep = _CUTS >= 0
        depths, shares, moments = _CUTS[deep], self._shares[deep], self._moments[deep]
        self._depths = (moments / shares)[::-1], depths[::-1]
        self._cones = np.array([0.5]), np.array([0.5])
        if dim > 1:
            shares, moments = _caps(dim - 2)
            narrow = (_CUTS <= 0) & (shares > _NARROWEST_CONE)
            centroids = moments[narrow] / shares[narrow] * dim / (dim + 1)
            self._cones = centroids[::-1], shares[narrow][::-1]

    def share(self, below: Floats, above: Floats) -> Floats:
        """Return the share of the ball between two parallel faces."""
        low, high = np.interp([-below, above], _CUTS, self._shares)
        return np.maximum(high - low, 1e-300)

    def centroid(self, below: Floats, above: Floats) -> Floats:
        """Return the mean of one coordinate between two parallel faces."""
        left, right = np.interp([-below, above], _CUTS, self._moments)
        return np.clip((left - right) / self.share(below, above), -below, above)

    def log_share_in_support(self, centroid: Floats, shrinkage: Floats) -> Floats:
        """Return how much of a smaller ball lies within an edge that gives this centroid."""
        depth = np.interp(centroid, *self._depths)
        cap = np.interp(
            np.maximum(depth, (depth - calibration.DEPTH_ERROR) / shrinkage), _CUTS, self._shares
        )
        return np.log(np.where(depth > 0, cap, np.interp(centroid, *self._cones)))


def _caps(dim: int) -> tuple[Floats, Floats]:
    """Return the share of the ball below each cut, and the size of that part's first moment."""
    order = (dim + 1) / 2
    moments = (1 - _CUTS**2) ** order / special.beta(0.5, order) / (dim + 1)
    return special.betainc(order, order, (1 + _CUTS) / 2), moments


profiles = cache(Profiles)
