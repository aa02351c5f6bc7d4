"""Cut overlapping rectangles, from any number of centres, into disjoint cells."""

from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats, Integers
from pointproc.geometry import Rectangles
from pointproc.measures import Measure
from pointproc.numerics.evaluation.logspace import log_sum_by
from pointproc.numerics.quadrature.table import distinct_rows
from pointproc.numerics.symbolic.exact import Centre, difference
from pointproc.numerics.symbolic.locking import locked
from pointproc.processes.simulation.halving import Cells, Ranks, halved


class Patch(NamedTuple):
    """A rectangle, in offsets from a centre, whose points are to be located or only counted.

    Attributes
    ----------
    at : Centre
        The centre.
    low : tuple of float
        The lower corner, as an offset.
    high : tuple of float
        The upper corner, as an offset.
    located : bool
        Whether the points' places are needed, and not only their number.
    """

    at: Centre
    low: tuple[float, ...]
    high: tuple[float, ...]
    located: bool


def patches(at: Centre, boxes: Rectangles, *, located: bool) -> list[Patch]:
    """Return a patch for each rectangle that has volume."""
    boxes = boxes[boxes.solid]
    ends = zip(boxes.low.tolist(), boxes.high.tolist(), strict=True)
    return [Patch(at, tuple(low), tuple(high), located) for low, high in ends]


def hulls(wanted: Sequence[Patch]) -> list[Patch]:
    """Return a located patch around all those in each orthant at each centre."""
    groups: dict[tuple[Centre, tuple[bool, ...]], list[Patch]] = {}
    for patch in wanted:
        groups.setdefault((patch.at, tuple(x < 0 for x in patch.low)), []).append(patch)
    found = []
    for (at, _), group in groups.items():
        low, high = np.min([x.low for x in group], 0), np.max([x.high for x in group], 0)
        found.append(Patch(at, tuple(low.tolist()), tuple(high.tolist()), True))
    return found


class Partition:
    """Disjoint cells, such that each patch's count or points can be read off some of them.

    Edges are ordered in exact arithmetic, so a window of width 1e-18 is resolved wherever it is.
    More than ``most`` cells raise :class:`TooManyPieces`. With ``hull_first``, what surrounds the
    patches is cut away before they are, which saves most of the cells in many dimensions.
    """

    def __init__(
        self, wanted: Sequence[Patch], dim: int, most: float = np.inf, *, hull_first: bool = False
    ) -> None:
        self._axes = [_Axis(wanted, axis) for axis in range(dim)]
        ranks = np.stack([axis.ranks for axis in self._axes], axis=-1)
        located = np.array([patch.located for patch in wanted], dtype=bool)
        low, high = np.array([(0, len(x.steps) - 1) for x in self._axes], dtype=np.int32).T
        self._gaps = []
        if hull_first:
            hull = np.array([ranks[0].min(axis=0), ranks[1].max(axis=0)])
            around = halved(low, high, hull[:, None], np.array([False]))
            self._gaps.append(around.take(~around.are_met))
            low, high = hull
        cells = halved(low, high, ranks, located, most)
        self._gaps.append(cells.take(~cells.are_met))
        self._cells = cells.take(cells.are_met)
        self._located = self._cells.have(located[self._cells.box])

    def cells(self, rows: Integers | slice = slice(None)) -> list[Patch]:
        """Return the cells, which cover the patches and nothing else; or some of them."""
        centres, which, boxes = self._placed(self._cells.low[rows], self._cells.high[rows])
        parts = (x.tolist() for x in (which, boxes.low, boxes.high, self._located[rows]))
        return [
            Patch(centres[k], tuple(low), tuple(high), located)
            for k, low, high, located in zip(*parts, strict=True)
        ]

    def log_masses(self, measure: Measure) -> Floats:
        """Return the log mass of each cell."""
        return self._log_masses(measure, self._cells)

    def merged(self, log_masses: Floats) -> tuple[list[Patch], Floats]:
        """Return cells and their log masses, with one for all that are only ever counted together.

        Those lie in the same patches, so the heaviest of them can stand for the rest.
        """
        patches, size = self._cells.box.tobytes(), self._cells.box.itemsize
        ends = size * np.searchsorted(self._cells.cell, np.arange(len(log_masses) + 1))
        kinds: list[Hashable] = [patches[a:b] for a, b in pairwise(ends.tolist())]
        for row in np.flatnonzero(self._located).tolist():
            kinds[row] = row
        number = {kind: k for k, kind in enumerate(dict.fromkeys(kinds))}
        groups = np.array([number[kind] for kind in kinds])
        order = np.lexsort([-log_masses, groups])
        heaviest = order[np.flatnonzero(np.diff(groups[order], prepend=-1))]
        with np.errstate(divide="ignore"):
            return self.cells(heaviest), log_sum_by(groups, log_masses, len(number))

    def log_outside(self, law: Measure, log_inside: Floats) -> float:
        """Return the log probability of what the cells leave, given their own."""
        if (inside := np.exp(log_inside).sum()) < 0.5:
            return float(np.log1p(-inside))
        logs = np.concatenate([self._log_masses(law, gaps) for gaps in self._gaps])
        return float(np.logaddexp.reduce(logs))

    def _log_masses(self, measure: Measure, cells: Cells) -> Floats:
        centres, which, boxes = self._placed(cells.low, cells.high)
        logs = np.empty(len(boxes))
        for k, at in enumerate(centres):
            logs[which == k] = measure.log_masses(at, boxes[which == k])
        return logs

    def _placed(self, low: Ranks, high: Ranks) -> tuple[list[Centre], Integers, Rectangles]:
        """Return the centres that some cells need, the one of each, and its offsets from that."""
        sides = [x.sides(a, b) for x, a, b in zip(self._axes, low.T, high.T, strict=True)]
        anchors, starts, stops = map(np.column_stack, zip(*sides, strict=True))
        first, which = distinct_rows(*anchors.T)
        centres = [
            Centre(tuple(x.centres[k] for x, k in zip(self._axes, row, strict=True)))
            for row in anchors[first]
        ]
        return centres, which, Rectangles(starts, stops)


class _Axis:
    """The patches' edges on one axis, in order. Each is a step from one of a few centres."""

    def __init__(self, wanted: Sequence[Patch], axis: int) -> None:
        ends = [(x.at.exact[axis], end[axis]) for x in wanted for end in (x.low, x.high)]
        ends += [(sp.S.Zero, -np.inf), (sp.S.Zero, np.inf)]
        places = [_fraction(x) + Fraction(step) if abs(step) < np.inf else step for x, step in ends]
        edge_at = dict(zip(places, ends, strict=True))
        rank_of = {place: rank for rank, place in enumerate(sorted(edge_at))}
        ranks = np.array([rank_of[place] for place in places[:-2]], dtype=np.int32)
        self.ranks = ranks.reshape(-1, 2).T
        centres, steps = zip(*(edge_at[place] for place in rank_of), strict=True)
        number = {x: k for k, x in enumerate(dict.fromkeys(centres))}
        self.centres, self.steps = list(number), np.array(steps)
        self._anchors = np.array([number[x] for x in centres])

    def sides(self, low: Ranks, high: Ranks) -> tuple[Integers, Floats, Floats]:
        """Measure each side from the centre that is nearest to one of its ends."""
        is_high_nearer = np.abs(self.steps[high]) < np.abs(self.steps[low])
        anchors = self._anchors[np.where(is_high_nearer, high, low)]
        return anchors, self._offsets(low, anchors), self._offsets(high, anchors)

    def _offsets(self, ranks: Ranks, anchors: Integers) -> Floats:
        offsets = self.steps[ranks]
        for row in np.flatnonzero((self._anchors[ranks] != anchors) & np.isfinite(offsets)):
            own, other = self._anchors[ranks[row]], anchors[row]
            offsets[row] += difference(self.centres[own], self.centres[other])
        return offsets


@lru_cache(maxsize=1024)
@locked
def _fraction(x: sp.Expr) -> Fraction:
    rational = x if x.is_Rational else sp.Rational(x.evalf(340))
    return Fraction(rational.p, rational.q)
