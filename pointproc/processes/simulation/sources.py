"""Where points come from: the one sample, or Poisson scatter, that several processes may read."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from pointproc._util.checks import Floats
from pointproc.errors import TooLarge
from pointproc.laws import Law
from pointproc.measures import Measure
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes.simulation import random_counts
from pointproc.processes.simulation.cloud import Cloud
from pointproc.processes.simulation.partition import Partition, Patch, log_masses

_MOST_POISSON_MEAN = 1e290


@dataclass(frozen=True)
class Plan:
    """How to draw replications, and what one of them costs."""

    draw: Callable[[int, np.random.Generator], Cloud]
    points: float  # expected number that are located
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
    def is_part(self) -> bool:
        """Whether it is one of the independent parts of a superposition."""
        return False

    @abstractmethod
    def plan(self, wanted: tuple[Patch, ...]) -> Plan:
        """Return the plan that realises these patches exactly."""

    def observe(self, samples: Sequence[Floats]) -> Cloud:
        """Return the replications with these points."""
        for points in samples:
            if self.size not in (None, len(points)):
                raise ValueError(
                    f"the process has n = {self.size}, but the sample has {len(points)} points"
                )
        return Cloud.of(*samples)


@dataclass(frozen=True)
class Sample(Source):
    """n independent draws from a law. Cell counts are multinomial, whatever n is."""

    law: Law
    n: int

    def plan(self, wanted: tuple[Patch, ...]) -> Plan:
        partition, logs = _measured(self.law, wanted)
        chances = np.r_[logs, partition.log_outside(self.law, logs)]
        draw_counts = partial(random_counts.multinomial, self.n, chances)
        return _plan(self.law, partition.cells, float(self.n) * np.exp(logs), draw_counts)

    @property
    def dim(self) -> int:
        return self.law.dim

    @property
    def size(self) -> int:
        return self.n

    def require_possible(self, cloud: Cloud) -> None:
        """Raise if a user's sample has points that the law cannot give."""
        points, (low, high) = cloud.points, self.law.extent(Centre.origin(self.dim))
        slack = 2 * np.spacing(np.abs(points))
        if ((points < low - slack) | (points > high + slack)).any():
            raise ValueError("the sample has points outside the law's support")


@dataclass(frozen=True)
class Scatter(Source):
    """A Poisson process with mean ``weight * measure``. Cell counts are independent."""

    measure: Measure
    weight: float

    @property
    def dim(self) -> int:
        return self.measure.dim

    def plan(self, wanted: tuple[Patch, ...]) -> Plan:
        partition, logs = _measured(self.measure, wanted)
        if (logs + np.log(self.weight) > np.log(_MOST_POISSON_MEAN)).any():
            raise TooLarge(f"a Poisson mean is past the limit of {_MOST_POISSON_MEAN:.0e}")
        means = np.exp(logs + np.log(self.weight))
        return _plan(
            self.measure, partition.cells, means, partial(random_counts.poisson, np.r_[means, 0])
        )


@lru_cache(maxsize=128)
def _measured(measure: Measure, wanted: tuple[Patch, ...]) -> tuple[Partition, Floats]:
    partition = Partition(wanted, measure.dim)
    return partition, log_masses(measure, partition.cells)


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
) -> Cloud:
    found = draw_counts(size, rng)
    occupied = [(k, cell) for k, cell in enumerate(cells) if found[:, k].any()]
    counted = [k for k, cell in occupied if not cell.located]
    blocks = [(cells[k].at, _somewhere_in(measure, cells[k])) for k in counted]
    blocks.append((Centre.origin(measure.dim), np.full((1, measure.dim), np.nan)))
    owners = [np.empty(0, dtype=np.int64)]
    for k, (at, low, high, located) in occupied:
        if located:
            owners.append(np.arange(size).repeat(found[:, k].astype(np.int64)))
            blocks.append(
                (at, measure.draw_in(at, np.array(low), np.array(high), len(owners[-1]), rng))
            )
    return Cloud(blocks, found[:, [*counted, -1]], np.concatenate(owners))


def _somewhere_in(measure: Measure, cell: Patch) -> Floats:
    low, high = np.clip([cell.low, cell.high], *measure.extent(cell.at))
    reach = 1 + 2 * np.abs(np.nan_to_num([low, high], posinf=0, neginf=0)).sum(axis=0)
    return (np.maximum(low, -reach) / 2 + np.minimum(high, reach) / 2)[None]
