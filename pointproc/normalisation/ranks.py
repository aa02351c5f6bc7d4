"""The data's own normalisation: each value goes to its column's share of more extreme ones."""

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, Integers, as_floats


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
    corner = per_column(at, dim, "at, which is 1 for an upper tail and 0 for a lower,")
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

    def __init__(self, points: Floats, at: ArrayLike) -> None:
        self.n, self.dim = points.shape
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

    def rows_within(self, counts: Integers) -> Integers:
        """Return the rows that are among the first ``counts`` values of every column."""
        inside = np.ones(self.n, dtype=bool)
        for column, ordered, count in zip(self.columns, self.ordered, counts, strict=True):
            if count < self.n:
                inside &= column < ordered[count]
        return np.flatnonzero(inside)

    def average_ranks(self, sides: Floats) -> Floats:
        """Return those of the rows in the corner's box with these sides."""
        before, through = self.spans(self.rows_within(self.marginal_counts(sides)))
        return (before + through + 1) / 2

    def spans(self, rows: Integers) -> tuple[Integers, Integers]:
        """Return :func:`tied_span` of each value in some rows."""
        spans = np.empty((2, self.dim, len(rows)), dtype=np.int64)
        for j, column in enumerate(self.columns[:, rows]):
            order = np.argsort(column)  # searches in order stay in cache
            spans[:, j, order] = tied_span(self.ordered[j], column[order])
        return spans[0].T, spans[1].T


def tied_span(ordered: Floats, values: Floats) -> tuple[Integers, Integers]:
    """Return how many of the ordered values come before each of them, and up to its last tie."""
    before = np.searchsorted(ordered, values)
    through = np.array(before + 1)
    tied = ordered.take(through, mode="clip") == values  # most are not, and need no second search
    through[tied] = np.searchsorted(ordered, values[tied], side="right")
    return before, through
