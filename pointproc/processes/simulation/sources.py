"""Where points come from: a sample, or Poisson points, that several processes may read."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple, TypeAlias

import numpy as np

from pointproc._util.checks import Floats
from pointproc.errors import AccuracyError, InfiniteMass, TooLarge
from pointproc.laws import Law
from pointproc.measures import Measure
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes.simulation import random_counts
from pointproc.processes.simulation.partition import (
    Partition,
    Patch,
    TooManyPieces,
    hulls,
    log_masses,
)
from pointproc.processes.simulation.realisations import Realisations

_MOST_POISSON_MEAN = 1e290
_FEW_CELLS = 500
_MOST_LOCATED = 1e6


@dataclass(frozen=True)
class Plan:
    """How to draw replications, and what one of them costs.

    Attributes
    ----------
    draw : callable
        From a number of replications and a generator to :class:`Realisations`.
    points : float
        The expected number of located points in one replication.
    cells : int
        The number of cells.
    """

    draw: Callable[[int, np.random.Generator], Realisations]
    points: float
    cells: int


class Source(ABC):
    """A random set of points. Equal sources are drawn once within one expression."""

    @property
    @abstractmethod
    def dim(self) -> int:
        """The dimension of its points."""

    @property
    def size(self) -> int | None:
        """The number of its points, if that is fixed."""
        return None

    @property
    def has_memory(self) -> bool:
        """Whether its points bear on one another, as Poisson points and independent draws don't."""
        return False

    @abstractmethod
    def plan(self, wanted: tuple[Patch, ...]) -> Plan:
        """Return the plan that realises these patches exactly.

        Parameters
        ----------
        wanted : tuple of Patch
            All that any process asked for.

        Returns
        -------
        Plan
            It draws at least what is wanted.
        """

    def observe(self, samples: Sequence[Floats]) -> Realisations:
        """Return the replications with these points.

        Parameters
        ----------
        samples : sequence of ndarray
            A user's samples.

        Returns
        -------
        Realisations
            One for each sample.
        """
        for points in samples:
            if self.size not in (None, len(points)):
                raise ValueError(
                    f"the process has n = {self.size}, but the sample has {len(points)} points"
                )
        return Realisations.of(*samples)


class Mark(NamedTuple):
    """An independent draw from a law for each point. Equal marks of a source are drawn once.

    Attributes
    ----------
    name : hashable
        What tells it from other marks with this law.
    law : Law
        The law of each mark.
    """

    name: Hashable
    law: Law


class Request(NamedTuple):
    """What a process must know of one source: its points in some patches, and their marks.

    Attributes
    ----------
    source : Source
        The source.
    patches : sequence of Patch
        Where its points matter.
    marks : tuple of Mark
        The marks that each must carry.
    """

    source: Source
    patches: Sequence[Patch]
    marks: tuple[Mark, ...] = ()


Requests: TypeAlias = Iterable[Request]
Realised: TypeAlias = Mapping[Source, Realisations]


@dataclass(frozen=True)
class Copy(Source):
    """A source that is drawn apart from its equals, unless they have the same label."""

    source: Source
    label: Hashable

    @property
    def dim(self) -> int:
        return self.source.dim

    @property
    def size(self) -> int | None:
        return self.source.size

    @property
    def has_memory(self) -> bool:
        return self.source.has_memory

    def plan(self, wanted: tuple[Patch, ...]) -> Plan:
        return self.source.plan(wanted)


@dataclass(frozen=True)
class IidSource(Source):
    """n independent draws from a law. Cell counts are multinomial, whatever n is."""

    law: Law
    n: int

    def plan(self, wanted: tuple[Patch, ...]) -> Plan:
        partition, cells, logs = _measured(self.law, wanted, float(self.n))
        chances = np.r_[logs, partition.log_outside(self.law, logs)]
        draw_counts = partial(random_counts.multinomial, self.n, chances)
        return _plan(self.law, cells, float(self.n) * np.exp(logs), draw_counts)

    @property
    def dim(self) -> int:
        return self.law.dim

    @property
    def size(self) -> int:
        return self.n

    def require_possible(self, drawn: Realisations) -> None:
        """Raise if a user's sample has points that the law cannot give."""
        points, (low, high) = drawn.points, self.law.extent(Centre.origin(self.dim))
        rounding = 2 * np.spacing(np.abs(points))
        if ((points < low - rounding) | (points > high + rounding)).any():
            raise ValueError("the sample has points outside the law's support")


@dataclass(frozen=True)
class PoissonSource(Source):
    """A Poisson process with mean ``weight * measure``. Cell counts are independent."""

    measure: Measure
    weight: float

    @property
    def dim(self) -> int:
        return self.measure.dim

    def plan(self, wanted: tuple[Patch, ...]) -> Plan:
        _, cells, logs = _measured(self.measure, wanted, self.weight)
        if (logs + np.log(self.weight) > np.log(_MOST_POISSON_MEAN)).any():
            raise TooLarge(f"a Poisson mean is past the limit of {_MOST_POISSON_MEAN:.0e}")
        means = np.exp(logs + np.log(self.weight))
        return _plan(self.measure, cells, means, partial(random_counts.poisson, np.r_[means, 0]))


@lru_cache(maxsize=128)
def _measured(
    measure: Measure, wanted: tuple[Patch, ...], weight: float
) -> tuple[Partition, list[Patch], Floats]:
    """Return a partition, and the cells to draw from with their log masses."""
    try:
        partition = Partition(wanted, measure.dim, _FEW_CELLS)
    except TooManyPieces:
        partition = _cells_or_points(measure, wanted, weight)
        return partition, *partition.merged(log_masses(measure, partition.cells))
    return partition, partition.cells, log_masses(measure, partition.cells)


def _cells_or_points(measure: Measure, wanted: tuple[Patch, ...], weight: float) -> Partition:
    """Where patches cut space into more cells than it has points, locate the points instead."""
    around, points = Partition(hulls(wanted), measure.dim), np.inf
    with suppress(InfiniteMass, AccuracyError):
        points = weight * np.exp(log_masses(measure, around.cells)).sum()
    try:
        return Partition(wanted, measure.dim, points if points < _MOST_LOCATED else np.inf)
    except TooManyPieces:
        return around


def _plan(
    measure: Measure,
    cells: Sequence[Patch],
    means: Floats,
    draw_counts: Callable[[int, np.random.Generator], Floats],
) -> Plan:
    """``draw_counts`` gives one column for each cell, and a last for what lies outside them."""
    points = float(means[[cell.located for cell in cells]].sum())
    return Plan(partial(_draw, measure, cells, draw_counts), points, len(cells))


def _draw(
    measure: Measure,
    cells: Sequence[Patch],
    draw_counts: Callable[[int, np.random.Generator], Floats],
    size: int,
    rng: np.random.Generator,
) -> Realisations:
    found = draw_counts(size, rng)
    occupied = [(k, cells[k]) for k in np.flatnonzero(found[:, :-1].any(axis=0)).tolist()]
    counted = [k for k, cell in occupied if not cell.located]
    blocks = [(cells[k].at, _somewhere_in(measure, cells[k])) for k in counted]
    blocks.append((Centre.origin(measure.dim), np.full((1, measure.dim), np.nan)))
    replication = [np.empty(0, dtype=np.int64)]
    for k, (at, low, high, located) in occupied:
        if located:
            replication.append(np.arange(size).repeat(found[:, k].astype(np.int64)))
            blocks.append(
                (at, measure.draw_in(at, np.array(low), np.array(high), len(replication[-1]), rng))
            )
    return Realisations(blocks, found[:, [*counted, -1]], np.concatenate(replication))


@lru_cache(maxsize=2**15)
def _somewhere_in(measure: Measure, cell: Patch) -> Floats:
    low, high = np.clip([cell.low, cell.high], *measure.extent(cell.at))
    reach = 1 + 2 * np.abs(np.nan_to_num([low, high], posinf=0, neginf=0)).sum(axis=0)
    return (np.maximum(low, -reach) / 2 + np.minimum(high, reach) / 2)[None]
