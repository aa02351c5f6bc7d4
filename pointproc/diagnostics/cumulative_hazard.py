"""The Nelson-Aalen estimate of the cumulative hazard, in any dimension and orthant."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointproc._util.checks import Floats
from pointproc._util.frozen import cached_property
from pointproc.geometry import by_orthant, sum_below
from pointproc.measures.integration.weights import Factor, Weight
from pointproc.normalisation import Scale
from pointproc.processes import Path, PointPath
from pointproc.processes.paths.path import WeightedPath


def nelson_aalen(sample: ArrayLike, at: Any = None, scale: Scale = 1.0) -> Path:
    """Return the estimate of ``H(A) = ∫_A dF(u) / F(E_u)``, which needs no law.

    Each point z in A adds one over the number of points that lie at or beyond z in every
    coordinate, away from the centre. Tied points are all at risk together.

    Parameters
    ----------
    sample : array_like of shape (n, d) or (n,)
        One row for each observation.
    at, scale
        As for :class:`PointPath`.

    Returns
    -------
    Path
        Callable on sets and corners, in local coordinates, and with a ``plot``.

    References
    ----------
    Aalen (1978), Nonparametric inference for a family of counting processes, *Annals of Statistics*
    6.

    Examples
    --------
    >>> nelson_aalen([1, 2, 4, -3])([1, 3, -5]).round(4)
    array([0.3333, 0.8333, 1.    ])
    """
    return _NelsonAalen(PointPath(sample, at, scale))


class _NelsonAalen(WeightedPath):
    """The points, each weighted by one over the number at risk. A line needs only one sort."""

    def __init__(self, path: PointPath) -> None:
        weight = Weight((Factor(partial(_one_over_at_risk, path.points)),))
        super().__init__(path, weight, r"\hat H")

    def on_boxes(self, corners: Floats, f: Weight | None = None) -> NDArray[Any]:
        # A point at the centre lies on both sides of it, and is weighted as if on the right.
        if self.dim > 1 or f is not None or not self.points.all():
            return super().on_boxes(corners, f)
        order, values = np.argsort(corners[:, 0]), np.empty((1, len(corners)))
        points, t = self._ordered, corners[order, 0]
        first, first_t = np.searchsorted(points, 0), np.searchsorted(t, 0)
        values[0, order[first_t:]] = _estimate(points[first:], t[first_t:])
        values[0, order[:first_t]] = _estimate(-points[:first][::-1], -t[:first_t])
        return values

    @cached_property
    def _ordered(self) -> Floats:
        return np.sort(self.points[:, 0])


def _estimate(points: Floats, t: Floats) -> Floats:
    """Return the estimate at each t, from points in increasing order."""
    if not len(t):
        return t
    is_new = np.append(True, points[1:] > points[:-1])[: len(points)]
    gone = np.maximum.accumulate(np.arange(len(points)) * is_new)  # before a point and its ties
    return np.append(0, (1 / (len(points) - gone)).cumsum())[np.searchsorted(points, t, "right")]


def _one_over_at_risk(points: Floats, places: Floats) -> Floats:
    at_risk = np.empty(len(places))
    for orthant, rows in by_orthant(places):
        at_risk[rows] = sum_below(-points * orthant, -np.abs(places[rows]))
    return 1 / at_risk
