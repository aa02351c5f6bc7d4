"""Cut overlapping rectangles, from any number of centres, into disjoint cells."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import sympy as sp

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc.geometry import Rectangles
from pointproc.measures import Measure
from pointproc.numerics.evaluation.logspace import log_sum_by
from pointproc.numerics.symbolic.exact import Centre, difference
from pointproc.numerics.symbolic.locking import locked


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


def log_masses(measure: Measure, cells: Sequence[Patch]) -> Floats:
    """Return the log mass of each patch."""
    logs = np.empty(len(cells))
    for at in dict.fromkeys(cell.at for cell in cells):
        rows = [row for row, cell in enumerate(cells) if cell.at == at]
        low, high = np.array([(cells[row].low, cells[row].high) for row in rows]).swapaxes(0, 1)
        logs[rows] = measure.log_masses(at, Rectangles(low, high))
    return logs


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


class TooManyPieces(Exception):
    """A partition has more cells than it was allowed."""


class Partition:
    """Disjoint cells, such that each patch's count or points can be read off some of them.

    Edges are ordered in exact arithmetic, so a window of width 1e-18 is resolved wherever it is.
    More than ``most`` cells raise :class:`TooManyPieces`.

    Attributes
    ----------
    cells : list of Patch
        They cover the patches, and nothing else.
    """

    def __init__(self, wanted: Sequence[Patch], dim: int, most: float = np.inf) -> None:
        self._edges: list[list[tuple[sp.Expr, float]]] = []
        ranks = np.empty((2, len(wanted), dim), dtype=np.int64)
        for axis in range(dim):
            ends = [(x.at.exact[axis], end[axis]) for x in wanted for end in (x.low, x.high)]
            ends += [(sp.S.Zero, -np.inf), (sp.S.Zero, np.inf)]
            places = [
                _fraction(x) + Fraction(step) if abs(step) < np.inf else step for x, step in ends
            ]
            edge_at = dict(zip(places, ends, strict=True))
            rank_of = {place: rank for rank, place in enumerate(sorted(edge_at))}
            self._edges.append([edge_at[place] for place in rank_of])
            ranks[:, :, axis] = np.reshape([rank_of[place] for place in places[:-2]], (-1, 2)).T
        located = np.array([patch.located for patch in wanted], dtype=bool)
        last = np.array([len(edges) - 1 for edges in self._edges])
        inside, self._gaps = [], []
        rows = np.arange(len(wanted))
        for low, high, covering in _cut(np.zeros_like(last), last, ranks, located, rows):
            if not len(covering):
                self._gaps.append((low, high))
                continue
            inside.append((low, high, covering))
            if len(inside) > most:
                raise TooManyPieces
        self.cells = [self._patch(a, b, bool(located[k].any())) for a, b, k in inside]
        self._covering = [covering.tobytes() for *_, covering in inside]

    def merged(self, log_masses: Floats) -> tuple[list[Patch], Floats]:
        """Return cells and their log masses, with one for all that are only ever counted together.

        Those lie in the same patches, so the heaviest of them can stand for the rest.
        """
        kinds = [k if cell.located else self._covering[k] for k, cell in enumerate(self.cells)]
        number = {kind: k for k, kind in enumerate(dict.fromkeys(kinds))}
        groups = np.array([number[kind] for kind in kinds])
        order = np.lexsort([-log_masses, groups])
        heaviest = order[np.flatnonzero(np.diff(groups[order], prepend=-1))]
        with np.errstate(divide="ignore"):
            return [self.cells[k] for k in heaviest], log_sum_by(groups, log_masses, len(number))

    def log_outside(self, law: Measure, log_inside: Floats) -> float:
        """Return the log probability of what the cells leave, given their own."""
        if (inside := np.exp(log_inside).sum()) < 0.5:
            return float(np.log1p(-inside))
        gaps = [self._patch(low, high, False) for low, high in self._gaps]
        return float(np.logaddexp.reduce(log_masses(law, gaps)))

    def _patch(self, low: Integers, high: Integers, located: bool) -> Patch:
        """Measure each side from the centre that is nearest to one of its ends."""
        sides = []
        for edges, first, last in zip(self._edges, low, high, strict=True):
            ends = edges[first], edges[last]
            centre = min(ends, key=lambda end: abs(end[1]))[0]
            sides.append(
                (
                    centre,
                    *(step + (0.0 if x is centre else difference(x, centre)) for x, step in ends),
                )
            )
        at, starts, stops = zip(*sides, strict=True)
        return Patch(Centre(at), starts, stops, located)


@lru_cache(maxsize=1024)
@locked
def _fraction(x: sp.Expr) -> Fraction:
    rational = x if x.is_Rational else sp.Rational(x.evalf(340))
    return Fraction(rational.p, rational.q)


def _cut(
    low: Integers, high: Integers, ranks: Integers, located: Booleans, rows: Integers
) -> Iterator[tuple[Integers, Integers, Integers]]:
    """Halve a cell until it is located or no patch crosses it; say which of the rows meet it.

    ``ranks`` holds the lower corners of all the patches, and then their upper ones.
    """
    starts, stops = ranks.take(rows, axis=1)
    meets = ((starts < high) & (low < stops)).all(axis=1)
    starts, stops, rows = starts[meets], stops[meets], rows[meets]
    covers = ((starts <= low) & (high <= stops)).all(axis=1)
    if covers.all() or (covers & located[rows]).any():
        yield low, high, rows
        return
    edges = np.concatenate([starts, stops])
    inner = (low < edges) & (edges < high)
    axis = inner.sum(axis=0).argmax()
    candidates = np.sort(edges[inner[:, axis], axis])
    middle = np.where(np.arange(len(low)) == axis, candidates[len(candidates) // 2], -1)
    yield from _cut(low, np.where(middle < 0, high, middle), ranks, located, rows)
    yield from _cut(np.maximum(low, middle), high, ranks, located, rows)
