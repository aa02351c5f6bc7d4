"""Places on an axis where quadrature must split, because its nodes could step over a feature.

Knots are few and exact. Breaks are floats, and there may be a great many.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from pointproc._util.checks import Floats, Integers

# Where breaks have no end, as for hourly steps on a half-line, a search lists about this many.
# An integral is trusted once two successive efforts agree on it.
EFFORTS = (2**8, 2**12, 2**16)
_UNSEEN = 1e9  # an interval's length, over a distance from its end that its nodes still reach
_SAME_PLACE = 1e-13


@dataclass(frozen=True, eq=False)
class Breaks:
    """The breaks on one axis.

    Attributes
    ----------
    points : ndarray of shape (k,)
        In any order.
    is_complete : bool
        Whether a greater effort would find no more.
    crowded : ndarray of shape (j, 2)
        Intervals that are known to hold jumps, too many to list.
    is_periodic : bool
        Whether the function has steps or waves, whose phase needs an anchor nearby.
    """

    points: Floats = field(default_factory=lambda: np.empty(0))
    is_complete: bool = True
    crowded: Floats = field(default_factory=lambda: np.empty((0, 2)))
    is_periodic: bool = False

    def __bool__(self) -> bool:
        return len(self.points) > 0 or not self.is_complete or self.is_periodic

    def __or__(self, other: "Breaks") -> "Breaks":
        if not (self and other):
            return self or other
        return Breaks(
            np.concatenate([self.points, other.points]),
            self.is_complete and other.is_complete,
            np.concatenate([self.crowded, other.crowded]),
            self.is_periodic or other.is_periodic,
        )

    def mapped(self, monotone: Callable[[Floats], Floats]) -> "Breaks":
        """Return the breaks in another coordinate."""
        if not self:
            return self
        crowded = np.sort(monotone(self.crowded.ravel()).reshape(-1, 2), axis=1)
        return replace(self, points=monotone(self.points), crowded=crowded)

    def between(self, low: float, high: float) -> Floats:
        """Return the distinct places strictly inside an interval of r >= 0, in order."""
        points = np.unique(np.concatenate([self.points, self.crowded.ravel()]))
        points = points[(low < points) & (points < high)]
        return points[np.diff(points, prepend=0) > _SAME_PLACE * points]


NO_BREAKS = Breaks()


def at_extreme_lengths(low: float, high: float, finest: float, coarsest: float) -> Breaks:
    """Return breaks at a sum's finest and coarsest lengths, where nodes would not reach them.

    A narrow term could lie before the first node, and a wide one beyond the last node of an endless
    interval. The other terms would hide what the nodes see of either.
    """
    points = []
    for sign, near, far in (1, low, high), (-1, -high, -low):
        length = far if far < np.inf else coarsest
        if near < finest < length / _UNSEEN:
            points.append(sign * finest)
        if far == np.inf and coarsest / _UNSEEN > max(near, 1):
            points.append(sign * coarsest)
    return Breaks(np.array(points))


def merged(groups: Iterable[Sequence[Breaks]]) -> list[Breaks]:
    """Return, for each axis, the breaks of all the groups."""
    first, *others = groups
    for group in others:
        first = [one | other for one, other in zip(first, group, strict=True)]
    return list(first)


def reflected(breaks: Sequence[Breaks], signs: Sequence[int]) -> list[Breaks]:
    """Return the breaks with each axis multiplied by its sign."""
    pairs = zip(breaks, signs, strict=True)
    return [axis if sign > 0 else axis.mapped(np.negative) for axis, sign in pairs]


class Pieces(NamedTuple):
    """Boxes cut at their breaks. ``owner`` says which box each piece is from."""

    start: Floats
    width: Floats
    owner: Integers


def inner_range(points: Floats, start: Floats, width: Floats) -> tuple[Integers, Integers]:
    """Return the index of the first ordered point inside each interval, and their count."""
    first = np.searchsorted(points, start * (1 + 1e-15), side="right")
    stop = np.searchsorted(points, (start + width) * (1 - 1e-15))
    return first, np.maximum(stop - first, 0)


def cut(start: Floats, width: Floats, edges: Sequence[Floats]) -> Pieces:
    """Cut boxes at the ordered places that ``edges`` lists for each axis."""
    owner = np.arange(len(start))
    for axis, points in enumerate(edges):
        if not len(points):
            continue
        first, inside = inner_range(points, start[:, axis], width[:, axis])
        rows, rank = repeated(inside + 1)
        start, width, owner = start[rows], width[rows], owner[rows]
        below, above = (points.take(first[rows] + rank + k, mode="clip") for k in (-1, 0))
        low = np.where(rank > 0, below, start[:, axis])
        rest = start[:, axis] - low + width[:, axis]  # an uncut side keeps its exact width
        start[:, axis], width[:, axis] = low, np.where(rank < inside[rows], above - low, rest)
    return Pieces(start, width, owner)


def repeated(counts: Integers) -> tuple[Integers, Integers]:
    """Repeat each row by its count; return the rows, and each copy's rank among its own."""
    rows = np.arange(len(counts)).repeat(counts)
    return rows, np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
