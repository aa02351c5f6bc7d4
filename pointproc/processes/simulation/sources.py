"""Where points come from: a sample, or Poisson points, that several processes may read."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from pointproc._util.checks import Floats
from pointproc.errors import TooLarge
from pointproc.laws import Law
from pointproc.measures import Measure
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes.simulation import random_counts
from pointproc.processes.simulation.measured_cells import DrawCounts, MeasuredCells, measured_cells
from pointproc.processes.simulation.partition import Patch
from pointproc.processes.simulation.realisations import Realisations

_MOST_POISSON_MEAN = 1e290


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

    def plan_many(self, wanted: tuple[Patch, ...], size: int) -> Plan:
        """Return the plan for many replications, which may repay more preparation.

        Parameters
        ----------
        wanted : tuple of Patch
            All that any process asked for.
        size : int
            The number of replications that will be drawn.

        Returns
        -------
        Plan
            By default, that of :meth:`plan`.
        """
        return self.plan(wanted)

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

    def plan_many(self, wanted: tuple[Patch, ...], size: int) -> Plan:
        return self.source.plan_many(wanted, size)


@dataclass(frozen=True)
class IidSource(Source):
    """n independent draws from a law. Cell counts are multinomial, whatever n is."""

    law: Law
    n: int

    def plan(self, wanted: tuple[Patch, ...]) -> Plan:
        return self.plan_many(wanted, 1)

    def plan_many(self, wanted: tuple[Patch, ...], size: int) -> Plan:
        cells = measured_cells(self.law, wanted, float(self.n), size)
        chances = np.r_[cells.logs, cells.log_outside]
        return _plan(cells, float(self.n), partial(random_counts.multinomial, self.n, chances))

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
        return self.plan_many(wanted, 1)

    def plan_many(self, wanted: tuple[Patch, ...], size: int) -> Plan:
        cells = measured_cells(self.measure, wanted, self.weight, size)
        log_means = cells.logs + np.log(self.weight)
        if (log_means > np.log(_MOST_POISSON_MEAN)).any():
            raise TooLarge(f"a Poisson mean is past the limit of {_MOST_POISSON_MEAN:.0e}")
        draw_counts = partial(random_counts.poisson, np.r_[np.exp(log_means), 0])
        return _plan(cells, self.weight, draw_counts)


def _plan(cells: MeasuredCells, weight: float, draw_counts: DrawCounts) -> Plan:
    points = float(np.exp(cells.logs[cells.is_located] + np.log(weight)).sum()) if weight else 0.0
    return Plan(partial(cells.draw, draw_counts), points, len(cells.logs))
