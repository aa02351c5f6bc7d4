"""A source whose process draws many replications at once, and needs no exact mean to do so."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

import numpy as np

from pointproc._util.checks import Floats, Integers
from pointproc.errors import TooLarge
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes.point_process import PointProcess
from pointproc.processes.process import SetIndexedProcess
from pointproc.processes.simulation.measured_cells import MAX_POINTS_PER_PATH
from pointproc.processes.simulation.partition import Patch
from pointproc.processes.simulation.realisations import Realisations
from pointproc.processes.simulation.sources import Plan, Source

Batch: TypeAlias = tuple[Floats, Integers]  # points, and the replication of each


@dataclass(frozen=True)
class BatchSource(Source):
    """The points of a process between the two corners of all that is wanted."""

    process: PointProcess
    draw: Callable[[Floats, Floats, int, np.random.Generator], Batch] = field(compare=False)
    rough_count: Callable[[Floats, Floats], float] = field(compare=False)

    @property
    def dim(self) -> int:
        return self.process.dim

    @property
    def has_memory(self) -> bool:
        return True

    def plan(self, wanted: tuple[Patch, ...]) -> Plan:
        origin = (0.0,) * self.dim
        ends = np.array([(patch.low, patch.high) for patch in wanted] or [(origin, origin)])
        low, high = ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)
        return Plan(partial(self._realise, low, high), self.rough_count(low, high), 1)

    def _realise(
        self, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Realisations:
        return as_realisations(self.draw(low, high, size, rng), size, self.dim)


def as_realisations(batch: Batch, size: int, dim: int) -> Realisations:
    """Return a batch of located points in the form that paths read."""
    points, replication = batch
    blocks = [(Centre.origin(dim), points.reshape(-1, dim))]
    return Realisations(blocks, np.empty((size, 0)), replication)


def require_few_points(count: float) -> None:
    """Stop a simulation that has passed the limit on points, or is bound to."""
    if count > MAX_POINTS_PER_PATH:
        raise TooLarge(
            f"this simulation needs about {count:.3g} points or more at once; the limit is "
            f"{MAX_POINTS_PER_PATH:.0e}. Use a smaller set, and check that the process does not "
            "explode"
        )


def has_memory(process: SetIndexedProcess) -> bool:
    """Return whether a process is made from one with memory, and so may have no exact mean."""
    return any(request.source.has_memory for request in process.requests([], within=True))
