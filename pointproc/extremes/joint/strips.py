"""A region of the plane, cut into thin strips whose mass any fitted model can give quickly.

Only ``holds`` is asked of the region, so it may be curved. Callers silence NumPy's warnings.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pointproc._util.checks import Booleans, Floats
from pointproc.errors import AccuracyError
from pointproc.extremes.joint.censored import Member, column
from pointproc.extremes.joint.margin import Margin, Tail
from pointproc.geometry import Rectangles, Region

LEAST_CHANCE = 1e-20  # that the strips resolve

_HALVINGS = 24  # of a cell, to find the region's boundary
_MOST_TILT = 0.15  # of a boundary across one strip, in the log odds of the other column
_AGREEMENT = 0.01  # between the masses on two grids


class Scenario(NamedTuple):
    """One joint law: the two tails, and a copula."""

    tails: tuple[Tail, Tail]
    member: Member


class Strips(NamedTuple):
    """Rectangles, in values that are turned so that large is extreme."""

    left: Floats
    right: Floats
    bottom: Floats
    top: Floats

    def take(self, rows: np.ndarray) -> "Strips":
        """Return some of them."""
        return Strips(*(x[rows] for x in self))

    def masses(self, margins: Sequence[Margin], scenario: Scenario) -> Floats:
        """Return each one's probability: its width's, times the chance of its height midway."""
        (first, second), (family, strength) = scenario.tails, scenario.member
        start, stop = (margins[0].survival(x, first) for x in (self.left, self.right))
        middle, ends = (start + stop) / 2, []
        for y in self.bottom, self.top:
            chances = margins[1].survival(y, second)
            if (inner := (chances > 0) & (chances < 1) & (start > stop)).any():
                chances[inner] = family.given(
                    column(middle[inner]), column(chances[inner]), strength
                )
            ends.append(chances)
        return (start - stop) * np.maximum(ends[0] - ends[1], 0)


def cut(region: Region, margins: Sequence[Margin], best: Scenario) -> tuple[Strips, bool]:
    """Return the region's part beyond some threshold, and whether it has another part."""
    masses = []
    for fineness in 1, 2, 5, 12:
        strips = (cutter := _Cutter(region, margins, fineness)).strips()
        in_body = (strips.right <= margins[0].threshold) & (strips.top <= margins[1].threshold)
        masses.append((strips := strips.take(~in_body)).masses(margins, best).sum())
        if fineness == 1:
            cells = cutter.cells()
            continue
        agree = abs(masses[-1] - masses[-2]) <= _AGREEMENT * masses[-1] + LEAST_CHANCE
        is_seen = masses[-1] > LEAST_CHANCE or in_body.any()
        if agree and (is_seen or _misses(region, cells, margins, best)):
            return strips, bool(in_body.any())
    raise AccuracyError(f"{region} is too thin or too ragged for its probability to be found")


def _misses(region: Region, cells: Strips, margins: Sequence[Margin], best: Scenario) -> bool:
    """Return whether a region surely has no likely part that slipped between the probes."""
    if not region.is_curved:
        return True
    cells = cells.take(cells.masses(margins, best) > 1e-12)
    first, second = margins
    pairs = (cells.left, cells.bottom), (cells.right, cells.top)
    corners = [np.c_[first.observed(x), second.observed(y)] for x, y in pairs]
    return bool((~region).covers(Rectangles.between(*corners)).all())


def section(region: Region, margins: Sequence[Margin], axis: int, x: float) -> Strips:
    """Return the region's intervals on the other axis, where one axis has a value."""
    cutter = _Cutter(region, margins, 12, axis)
    _, bottom, top = cutter.intervals(np.array([x]))
    return Strips(np.full(len(top), x), np.full(len(top), x), bottom, top)


class _Cutter:
    def __init__(
        self, region: Region, margins: Sequence[Margin], fineness: int, axis: int = 0
    ) -> None:
        self._region, self._order = region, slice(None, None, -1 if axis else 1)
        self._along, self._across = margins[self._order]
        boxes = region.hull.rectangles
        corners = np.r_[boxes.low, boxes.high].T[self._order]
        self._edges = _grid(self._along, corners[0], 2 * fineness)
        self._cells = _grid(self._across, corners[1], fineness)

    def _holds(self, x: Floats, y: Floats) -> Booleans:
        pair = np.broadcast_arrays(self._along.observed(x), self._across.observed(y))
        points = np.column_stack([part.ravel() for part in pair[self._order]])
        return self._region.holds(points).reshape(pair[0].shape)

    def cells(self) -> Strips:
        """Return the grid's cells that lie beyond some threshold."""
        x, y = np.meshgrid(self._edges, self._cells, indexing="ij")
        cells = Strips(x[:-1, 1:], x[1:, 1:], y[1:, :-1], y[1:, 1:])
        return cells.take(
            (cells.right > self._along.threshold) | (cells.top > self._across.threshold)
        )

    def intervals(self, x: Floats) -> tuple[np.ndarray, Floats, Floats]:
        """Return the intervals above each x: whose they are, and their two ends."""
        probes = self._cells[:-1] / 2 + self._cells[1:] / 2
        inside = np.pad(self._holds(x[:, None], probes), [(0, 0), (1, 1)])
        rows, cells = np.nonzero(inside[:, 1:] != inside[:, :-1])
        low, high = probes.take(cells - 1, mode="clip"), probes.take(cells, mode="clip")
        was_inside = inside[rows, cells]
        for _ in range(_HALVINGS):
            middle = low / 2 + high / 2
            is_before = self._holds(x[rows], middle) == was_inside
            low, high = np.where(is_before, middle, low), np.where(is_before, high, middle)
        edges = self._cells[cells]  # where a box's side lies, exactly
        ends = np.where((low <= edges) & (edges <= high), edges, high)
        ends = np.where(cells == 0, -np.inf, np.where(cells == len(probes), np.inf, ends))
        return rows[::2], ends[::2], ends[1::2]

    def strips(self) -> Strips:
        """Return the strips, which are split where the boundary is steep."""
        edges, across = self._edges, self._across
        for rounds_left in range(5, -1, -1):
            rows, bottom, top = self.intervals(edges[:-1] / 2 + edges[1:] / 2)
            chances = across.survival(np.array([bottom, top]), across.fitted)
            heights = np.bincount(rows, chances[0] - chances[1], len(edges) - 1)
            steep = np.abs(np.diff(np.log(heights + 1e-9) - np.log(1.01 - heights))) > _MOST_TILT
            split = np.flatnonzero(np.r_[steep, False] | np.r_[False, steep])
            if not (rounds_left and len(split)) or len(edges) > 3 * len(self._edges):
                break
            edges = np.union1d(edges, edges[split] / 2 + edges[split + 1] / 2)
        edges = np.r_[edges[:-1], np.inf]
        found = Strips(edges[rows], edges[rows + 1], bottom, top)
        # Short of the first threshold, the second one parts the model from the counted rows.
        level = np.where(found.right <= self._along.threshold, across.threshold, -np.inf)
        parts = (
            found._replace(top=np.minimum(top, level)),
            found._replace(bottom=np.maximum(bottom, level)),
        )
        both = Strips(*np.concatenate(parts, axis=1))
        return both.take(both.bottom < both.top)


def _grid(margin: Margin, corners: Floats, fineness: int) -> Floats:
    """Return values that resolve a margin, any heavier one that is plausible, and some corners."""
    tail, corners = margin.fitted, np.unique(margin.sign * corners[np.isfinite(corners)])
    logits = np.r_[np.linspace(7, -14, 35 * fineness), np.linspace(-14, -55, 12 * fineness)]
    levels = margin.level(1 / (1 + np.exp(-logits)), tail)
    farther = margin.threshold + tail.scale * np.geomspace(3, 1e9, 12 * fineness)
    atoms = np.r_[margin.atom_starts, margin.atoms]
    values = np.r_[levels, farther, atoms, margin.threshold, corners[corners > margin.knots[0]]]
    return np.union1d(values, [2 * np.abs(values).max()])
