"""A sample's ranks, counted from a corner of the unit cube, as a path."""

import numpy as np
from numpy.typing import ArrayLike

from pointproc.checks import Floats, Integers, as_floats, as_sample
from pointproc.processes import PointPath


def per_column(values: ArrayLike, dim: int, name: str) -> Floats:
    """Return one float for each column; a single number serves them all."""
    array = as_floats(values, name)
    if array.shape not in ((), (dim,)):
        raise ValueError(
            f"{name} must be one number, or one for each of the {dim} columns, "
            f"but has shape {array.shape}"
        )
    return np.broadcast_to(array, dim)


def inward_signs(at: ArrayLike, dim: int) -> Floats:
    """Return the orthant in which the unit cube lies, seen from its corner ``at``."""
    corner = per_column(at, dim, "at")
    if not np.isin(corner, (0, 1)).all():
        raise ValueError(
            f"at is a corner, with 1 for a column's upper tail and 0 for its lower, not {at!r}"
        )
    return 1 - 2 * corner


class Ranks:
    """The columns of a sample, turned so that small is extreme, and ranked only when asked.

    A value's distance from the corner is its average rank over n + 1. Most calls need a few
    √n rows, so sorting the columns is the only work that touches them all.
    """

    def __init__(self, sample: ArrayLike, at: ArrayLike) -> None:
        points = as_sample(sample)
        self.n, self.dim = points.shape
        if self.n < 2 or self.dim < 2 or self.dim > max(self.n, 10):
            raise ValueError(
                "joint extremes need one row per observation and two or more columns, "
                f"but the sample has shape {np.shape(sample)}"
            )
        self.signs = inward_signs(at, self.dim)
        self.columns = np.multiply(points.T, self.signs[:, None], order="C")
        self.ordered = np.sort(self.columns, axis=1)
        if len(constant := np.flatnonzero(self.ordered[:, 0] == self.ordered[:, -1])):
            raise ValueError(f"column {constant[0]} is constant, so it has no extremes")

    def marginal_counts(self, sides: Floats) -> Integers:
        """Return how many values of each column lie within its side, along the last axis."""
        counts = []
        for ordered, side in zip(self.ordered, sides.T, strict=True):
            reach = np.round(side * (self.n + 1), 9)
            last = ordered[np.clip(reach.astype(int), 1, self.n) - 1]
            before, through = _tied_span(ordered, last)
            counts.append(np.where((before + through + 1) / 2 <= reach, through, before))
        return np.array(counts).T

    def path(self, sides: Floats, scale: float = 1.0) -> PointPath:
        """Return the distances of the rows in the corner's box with these sides."""
        return self._path(self._rows(sides), scale)

    def nearest(self, k: int, powers: Floats | float = 1.0) -> Floats:
        """Return the smallest of the rows' ``max(distances**powers)``, in order.

        They reach past the kth and all that tie with it, unless the sample ends there.
        """
        side, roots = k / self.n, np.ones(self.dim) / powers
        while True:
            side = min(2 * side, 1.0)
            if len(rows := self._rows(side**roots)) > k or side == 1:
                found = np.sort((self._path(rows).points ** powers).max(axis=1))
                if side == 1 or found[-1] > found[k - 1]:
                    return found

    def _rows(self, sides: Floats) -> Integers:
        inside = np.ones(self.n, dtype=bool)
        counts = self.marginal_counts(sides)
        for column, ordered, count in zip(self.columns, self.ordered, counts, strict=True):
            if count < self.n:
                inside &= column < ordered[count]
        return np.flatnonzero(inside)

    def _path(self, rows: Integers, scale: float = 1.0) -> PointPath:
        ranks = np.empty((self.dim, len(rows)))
        for rank, column, ordered in zip(ranks, self.columns[:, rows], self.ordered, strict=True):
            order = np.argsort(column)  # searches in order stay in cache
            rank[order] = (sum(_tied_span(ordered, column[order])) + 1) / 2
        return PointPath(ranks.T, scale=(self.n + 1) * scale)


def _tied_span(ordered: Floats, values: Floats) -> tuple[Integers, Integers]:
    return np.searchsorted(ordered, values), np.searchsorted(ordered, values, side="right")


def corner_path(sample: ArrayLike, *, at: ArrayLike = 1) -> PointPath:
    """Return a sample's ranks as a path, with a corner of the unit cube as its origin.

    A value's coordinate is ``rank / (n + 1)``, where rank 1 is the most extreme and tied values
    share their average rank. So the path's value on ``Box(t)`` counts the rows in which every
    column j is among its most extreme share ``t[j]``.

    Parameters
    ----------
    sample : array_like of shape (n, d)
        One row per observation, in any units.
    at : 0, 1 or a sequence of them
        The corner: 1 for a column's upper tail, 0 for its lower.

    Examples
    --------
    >>> path = corner_path([[3, 1], [0, 2], [0, 3], [7, 4]], at=(1, 1))
    >>> path.points
    array([[0.4, 0.8],
           [0.7, 0.6],
           [0.7, 0.4],
           [0.2, 0.2]])
    >>> path([0.75, 0.5])
    2
    """
    ranks = Ranks(sample, at)
    return ranks.path(np.ones(ranks.dim))
