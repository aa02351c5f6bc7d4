"""A sample's ranks, counted from a corner of the unit cube, as a path."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, Integers, as_floats, as_sample
from pointproc.extremes.tied_ranks import describe_ties, spread_evenly, tied_span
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


class Nearest(NamedTuple):
    """The smallest ``distances`` among n rows, in order, with each row's ``ties``."""

    distances: Floats
    ties: Floats
    n: int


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
            reach = side * (self.n + 1) * (1 + 1e-12)  # 1 - 0.9 falls short of 0.1
            last = ordered.take(reach.astype(int) - 1, mode="clip")
            before, through = tied_span(ordered, last)
            counts.append(np.where((before + through + 1) / 2 <= reach, through, before))
        return np.array(counts).T

    def mismatch(self, sides: Floats) -> Floats:
        """Return the log of each column's count over what its side would hold without ties."""
        counts, wanted = self.marginal_counts(sides), sides * (self.n + 1)
        return np.where(np.abs(counts - wanted) <= 1, 0, np.log((counts + 1) / (wanted + 1)))

    def path(self, sides: Floats, scale: float = 1.0) -> PointPath:
        """Return the distances of the rows in the corner's box with these sides."""
        return self._path(*self._spans(self._rows(self.marginal_counts(sides))), scale)

    def nearest(self, k: int, powers: Floats | float = 1.0, *, spread: bool = True) -> Nearest:
        """Return at least the k smallest of the rows' ``max(distances**powers)``, or all n.

        With ``spread``, tied rows are spaced evenly over the ranks that they share. Otherwise
        they form heaps, and a fit depends on where its threshold falls between two of them.
        """
        side, roots, size = k / self.n, np.ones(self.dim) / powers, self.n + 1
        while True:
            side = min(1.5 * side, 1.0)
            counts = self.marginal_counts(side**roots)
            if len(rows := self._rows(counts)) < k and side < 1:
                continue
            before, through = self._spans(rows)
            distances = (self._path(before, through).points ** powers).max(axis=1)
            ties = describe_ties(before, through, size, powers)
            ties = ties[np.lexsort([*ties.T, distances])]
            if spread:  # past the box's nearest edge, rows outside it would have a share
                edge = (np.where(counts < self.n, (counts + 0.5) / size, 1) ** powers).min()
                ends = ((((x + 0.5) / size) ** powers).max(axis=1) for x in (before, through))
                # Within a tie, rows thin out towards the corner as they do in the whole box.
                index = np.log(len(rows) / size) / np.log(edge) if edge < 1 and ties.any() else 1
                distances = spread_evenly(*(x**index for x in ends)) ** (1 / index)
                distances = distances[distances < edge]
            if len(distances) >= k or side == 1:
                return Nearest(np.sort(distances), ties, self.n)

    def _rows(self, counts: Integers) -> Integers:
        inside = np.ones(self.n, dtype=bool)
        for column, ordered, count in zip(self.columns, self.ordered, counts, strict=True):
            if count < self.n:
                inside &= column < ordered[count]
        return np.flatnonzero(inside)

    def _spans(self, rows: Integers) -> tuple[Integers, Integers]:
        spans = np.empty((2, self.dim, len(rows)), dtype=np.int64)
        for j, column in enumerate(self.columns[:, rows]):
            order = np.argsort(column)  # searches in order stay in cache
            spans[:, j, order] = tied_span(self.ordered[j], column[order])
        return spans[0].T, spans[1].T

    def _path(self, before: Integers, through: Integers, scale: float = 1.0) -> PointPath:
        return PointPath((before + through + 1) / 2, scale=(self.n + 1) * scale)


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
