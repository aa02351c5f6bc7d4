"""The cells that independent points are drawn in: counted where that is enough, or else located."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import TypeAlias

import numpy as np

from pointproc._util.checks import Booleans, Floats
from pointproc._util.frozen import cached_property
from pointproc.errors import AccuracyError, InfiniteMass, TooLarge
from pointproc.measures import Measure
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes.simulation.halving import TooManyPieces
from pointproc.processes.simulation.partition import Partition, Patch, hulls
from pointproc.processes.simulation.realisations import Realisations

# From a number of replications to a column for each cell, and a last for what lies outside them.
DrawCounts: TypeAlias = Callable[[int, np.random.Generator], Floats]

MAX_POINTS_PER_PATH = 2 * 10**7
_FEW_CELLS, _MOST_CELLS = 500, 2 * 10**6
_POINTS_PER_CORNER = 5  # that can be located in the time that one corner of a cell's mass takes


@dataclass(frozen=True, eq=False)
class MeasuredCells:
    """The cells of a partition to draw from, with their log masses."""

    measure: Measure
    partition: Partition
    cells: list[Patch]
    logs: Floats

    @cached_property
    def is_located(self) -> Booleans:
        """In which cells the points' places are needed."""
        return np.array([cell.located for cell in self.cells], dtype=bool)

    @cached_property
    def log_outside(self) -> float:
        """The log probability of what the cells leave."""
        return self.partition.log_outside(self.measure, self.logs)

    def draw(self, draw_counts: DrawCounts, size: int, rng: np.random.Generator) -> Realisations:
        """Return replications, given the law of the cells' counts."""
        found = draw_counts(size, rng)
        is_occupied = found[:, :-1].any(axis=0)
        counted = np.flatnonzero(is_occupied & ~self.is_located).tolist()
        runs = groupby(counted, key=lambda k: self.cells[k].at)
        blocks = [(at, self._somewhere_in(at, list(run))) for at, run in runs]
        blocks.append((Centre.origin(self.measure.dim), np.full((1, self.measure.dim), np.nan)))
        replication = [np.empty(0, dtype=np.int64)]
        for k in np.flatnonzero(is_occupied & self.is_located):
            at, (low, high) = self.cells[k].at, self._corners[k]
            replication.append(np.arange(size).repeat(found[:, k].astype(np.int64)))
            blocks.append((at, self.measure.draw_in(at, low, high, len(replication[-1]), rng)))
        return Realisations(blocks, found[:, [*counted, -1]], np.concatenate(replication))

    @cached_property
    def _corners(self) -> Floats:
        return np.array([(cell.low, cell.high) for cell in self.cells])

    def _somewhere_in(self, at: Centre, rows: list[int]) -> Floats:
        """Return a point inside each of some cells that share a centre."""
        corners = self._corners[rows].clip(*self.measure.extent(at))
        reach = 1 + 2 * np.abs(corners).sum(axis=1, where=np.isfinite(corners))
        return np.maximum(corners[:, 0], -reach) / 2 + np.minimum(corners[:, 1], reach) / 2


def measured_cells(
    measure: Measure, wanted: tuple[Patch, ...], weight: float, size: int
) -> MeasuredCells:
    """Return the cells for ``size`` replications of points with mean ``weight * measure``."""
    return _few_cells(measure, wanted) or _cells_or_points(measure, wanted, weight, size)


@lru_cache(maxsize=128)
def _few_cells(measure: Measure, wanted: tuple[Patch, ...]) -> MeasuredCells | None:
    try:
        partition = Partition(wanted, measure.dim, _FEW_CELLS)
    except TooManyPieces:
        return None
    return MeasuredCells(measure, partition, partition.cells(), partition.log_masses(measure))


@lru_cache(maxsize=4)
def _cells_or_points(
    measure: Measure, wanted: tuple[Patch, ...], weight: float, size: int
) -> MeasuredCells:
    """Measure all the cells that the patches make, unless it is quicker to locate the points."""
    partition, points = Partition(hulls(wanted), measure.dim), np.inf
    with suppress(InfiniteMass, AccuracyError):
        points = weight * np.exp(partition.log_masses(measure)).sum()
    # The mass of a cell is a sum over its corners, but a product for independent coordinates.
    corners = 1 if len(measure.factors) == measure.dim else 2 ** min(measure.dim, 20)
    repaid = points * min(size / (_POINTS_PER_CORNER * corners), 50)
    can_locate = points <= MAX_POINTS_PER_PATH
    try:
        most = min(repaid, _MOST_CELLS) if can_locate else _MOST_CELLS
        partition = Partition(wanted, measure.dim, most, hull_first=True)
    except TooManyPieces:
        if not can_locate:
            raise TooLarge(
                f"these sets cut space into more than {_MOST_CELLS:,} cells, and hold too many "
                "points to draw each. Use fewer sets at once, or a smaller n"
            ) from None
    return MeasuredCells(measure, partition, *partition.merged(partition.log_masses(measure)))
