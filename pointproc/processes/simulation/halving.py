"""Halve a grid of ranks until no rectangle crosses a cell, as a k-d tree does.

A few rectangles in many dimensions make very many cells, so a whole level is halved at once.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pointproc._util.checks import Booleans, Integers

Ranks: TypeAlias = NDArray[np.int32]


class TooManyPieces(Exception):
    """A partition has more cells than it was allowed."""


class Cells(NamedTuple):
    """The corners of some cells, and each pair of a ``cell`` and a ``box`` that meet, by cell."""

    low: Ranks
    high: Ranks
    cell: Integers
    box: Integers

    @property
    def are_met(self) -> Booleans:
        """Which cells meet a box."""
        return np.bincount(self.cell, minlength=len(self.low)) > 0

    def take(self, is_kept: Booleans) -> "Cells":
        """Return some of the cells, with their pairs."""
        pairs, number = is_kept[self.cell], np.cumsum(is_kept) - 1
        return Cells(
            self.low[is_kept], self.high[is_kept], number[self.cell[pairs]], self.box[pairs]
        )

    def have(self, is_chosen: Booleans) -> Booleans:
        """Return which cells are in any of the chosen pairs."""
        return np.bincount(self.cell[is_chosen], minlength=len(self.low)) > 0


def halved(low: Ranks, high: Ranks, boxes: Ranks, located: Booleans, most: float = np.inf) -> Cells:
    """Cut one cell until each piece lies in a located box, or no box crosses it.

    ``boxes`` holds the lower corners, and then the upper ones. More than ``most`` pieces that
    meet a box raise :class:`TooManyPieces`.
    """
    count = boxes.shape[1]
    cells = Cells(low[None], high[None], np.zeros(count, dtype=np.intp), np.arange(count))
    finished, levels, filled = [], [], 0
    while len(cells.low):
        if filled + cells.are_met.sum() > most:
            raise TooManyPieces
        starts, stops = boxes.take(cells.box, axis=1)
        is_inner = np.array([cells.low[cells.cell] < starts, stops < cells.high[cells.cell]])
        crosses = np.asarray(is_inner.any(axis=(0, 2)))
        is_cut = cells.have(crosses) & ~cells.have(~crosses & located[cells.box])
        finished.append(cells.take(~is_cut))
        levels.append(is_cut)
        filled += int(finished[-1].are_met.sum())
        cells = _halves(cells.take(is_cut), boxes, is_inner[:, is_cut[cells.cell]])
    return _joined(finished, _depth_first(levels))


def _halves(cells: Cells, boxes: Ranks, is_inner: Booleans) -> Cells:
    """Cut each cell at the median face on the axis that has most. Lower halves come first."""
    count = len(cells.low)
    rows, firsts = np.arange(count), np.searchsorted(cells.cell, np.arange(count))
    faces = np.add.reduceat(is_inner.sum(axis=0, dtype=np.int32), firsts)
    axis = faces.argmax(axis=1)
    ends = boxes[:, cells.box, axis[cells.cell]]
    is_candidate = is_inner[:, np.arange(len(cells.cell)), axis[cells.cell]]
    span = int(cells.high.max(initial=0)) + 1
    ordered = np.sort((cells.cell * span + ends)[is_candidate])  # by cell, and then by rank
    sizes = faces[rows, axis]
    middle = ordered[np.cumsum(sizes) - sizes + sizes // 2] % span

    low, high = np.tile(cells.low, (2, 1)), np.tile(cells.high, (2, 1))
    high[rows, axis] = low[count + rows, axis] = middle
    below, above = ends[0] < middle[cells.cell], middle[cells.cell] < ends[1]
    cell = np.concatenate([cells.cell[below], count + cells.cell[above]])
    return Cells(low, high, cell, np.concatenate([cells.box[below], cells.box[above]]))


def _depth_first(levels: list[Booleans]) -> Integers:
    """Return the order of the uncut cells of all levels in which each lower half comes first."""
    order = ancestors = np.empty(0, dtype=np.intp)
    for is_cut in reversed(levels):
        uncut, parents = np.flatnonzero(~is_cut), np.tile(np.flatnonzero(is_cut), 2)
        ancestors = np.concatenate([uncut, parents[ancestors]])
        rank = np.argsort(ancestors, kind="stable")
        order = np.concatenate([np.arange(len(uncut)), len(uncut) + order])[rank]
        ancestors = ancestors[rank]
    return order


def _joined(parts: list[Cells], order: Integers) -> Cells:
    firsts = np.cumsum([0] + [len(part.low) for part in parts[:-1]])
    parts = [x._replace(cell=x.cell + first) for x, first in zip(parts, firsts, strict=True)]
    low, high, cell, box = map(np.concatenate, zip(*parts, strict=True))
    cell = np.argsort(order)[cell]
    pairs = np.argsort(cell, kind="stable")
    return Cells(low[order], high[order], cell[pairs], box[pairs])
