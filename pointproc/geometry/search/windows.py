"""The points within a radius of many places, a bounded number of pairs at a time."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import spatial

from pointproc._util.checks import Floats, Integers
from pointproc._util.frozen import cached_property

_PAIRS_AT_ONCE = 2**16
_SURVEY_STEP = 16


class Pairs(NamedTuple):
    """All that lies in the windows of the places numbered ``rows``.

    Pair k joins the place ``rows[window[k]]`` to the point ``point[k]``, and ``reach[k]`` is their
    distance as a share of the radius.
    """

    rows: Integers
    window: Integers
    point: Integers
    reach: Floats

    def total(self, values: Floats) -> Floats:
        """Add up one value per pair, window by window."""
        return np.bincount(self.window, values, len(self.rows)).astype(float, copy=False)

    def relative(self, logs: Floats) -> tuple[Floats, Floats]:
        """Return the largest log in each window, and each pair's value as a share of that."""
        top = np.full(len(self.rows), -np.finfo(float).max)
        np.maximum.at(top, self.window, logs)
        return top, np.exp(logs - top[self.window])


class Windows:
    """Euclidean balls over a fixed set of points."""

    def __init__(self, points: Floats) -> None:
        self.points = points

    @cached_property
    def _tree(self) -> Any:
        return spatial.cKDTree(self.points, balanced_tree=False)

    def pairs(self, places: Floats, radius: float | Floats) -> Iterator[Pairs]:
        """Yield the pairs of each place once. The radius is shared, or one for each place."""
        if not len(places):
            return
        order = spatial.cKDTree(places, balanced_tree=False).indices
        # Neighbours in the tree's order have similar counts, so a survey can size the batches.
        step = _SURVEY_STEP if np.ndim(radius) == 0 else 1
        radii, survey = np.broadcast_to(radius, len(places)), order[::step]
        counts = self._tree.query_ball_point(places[survey], radii[survey], return_length=True)
        batch = np.cumsum(counts + 16).repeat(step)[: len(places)] * step // _PAIRS_AT_ONCE
        for rows in np.split(order, np.flatnonzero(np.diff(batch)) + 1):
            if np.ndim(radius) == 0:
                yield self._within_one_radius(rows, places[rows], float(radius))
            else:
                yield self._within_own_radii(rows, places[rows], radii[rows])

    def _within_one_radius(self, rows: Integers, places: Floats, radius: float) -> Pairs:
        tree = spatial.cKDTree(places)
        found = tree.sparse_distance_matrix(self._tree, radius, output_type="ndarray")
        return Pairs(rows, found["i"].copy(), found["j"].copy(), found["v"] / radius)

    def _within_own_radii(self, rows: Integers, places: Floats, radii: Floats) -> Pairs:
        found = self._tree.query_ball_point(places, radii, return_sorted=False)
        window = np.arange(len(rows)).repeat([len(points) for points in found])
        point = np.fromiter(itertools.chain.from_iterable(found), np.int64, len(window))
        distances = np.linalg.norm(self.points[point] - places[window], axis=1)
        return Pairs(rows, window, point, np.minimum(distances / radii[window], 1))
