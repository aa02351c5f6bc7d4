"""Independent point processes, laid over one another."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, require_dimension
from pointproc._util.frozen import Frozen
from pointproc.geometry import Region
from pointproc.processes.compensators.filtrations import Filtration
from pointproc.processes.paths.path import Path
from pointproc.processes.point_process import BuiltInProcess, PointProcess, as_point_process
from pointproc.processes.process import Combination, Needs, SetIndexedProcess, Wrapper
from pointproc.processes.simulation.cloud import Cloud
from pointproc.processes.simulation.partition import Patch
from pointproc.processes.simulation.sources import Plan, Source


def superpose(*processes: PointProcess) -> PointProcess:
    """Return the sum of independent copies of some point processes.

    Its compensator is the sum of theirs, under the filtration that watches each separately.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> N = pp.SingleJumpProcess(stats.uniform())
    >>> sorted(set(superpose(N, N).simulate([pp.Box(0.5)], size=100, rng=0).ravel().tolist()))
    [0, 1, 2]
    """
    if not processes:
        raise ValueError("superpose needs at least one process")
    for process in processes:
        require_dimension(as_point_process(process).dim, processes[0].dim, "a part")
    return _Superposition(processes)


@dataclass(frozen=True)
class _Copy(Source):
    """A source that is drawn apart from its equals."""

    source: Source
    tag: Hashable

    @property
    def dim(self) -> int:
        return self.source.dim

    @property
    def size(self) -> int | None:
        return self.source.size

    @property
    def is_part(self) -> bool:
        return True

    def plan(self, wanted: tuple[Patch, ...]) -> Plan:
        return self.source.plan(wanted)

    def observe(self, samples: Sequence[Floats]) -> Cloud:
        return self.source.observe(samples)


class _Independent(Frozen, Wrapper):
    """A process that reads copies of its sources."""

    def __init__(self, process: SetIndexedProcess, tag: Hashable) -> None:
        self.process, self.tag = process, tag

    def own(self, clouds: Mapping[Source, Cloud]) -> dict[Source, Cloud]:
        copies = ((key, cloud) for key, cloud in clouds.items() if isinstance(key, _Copy))
        return {key.source: cloud for key, cloud in copies if key.tag == self.tag}

    def _needs(self, regions: Sequence[Region], *, within: bool) -> Needs:
        for source, patches in self.process._needs(regions, within=within):
            yield _Copy(source, self.tag), patches

    def _path(self, clouds: Mapping[Source, Cloud], region: Region | None) -> Path:
        return self.process._path(self.own(clouds), region)


class _Superposition(Wrapper, BuiltInProcess):
    def __init__(self, parts: Sequence[PointProcess]) -> None:
        self.parts = tuple(parts)
        self._copies = [_Independent(part, (k, self.parts)) for k, part in enumerate(parts)]
        self.process = Combination([(1.0, copy) for copy in self._copies])

    @property
    def _sides(self) -> Floats:
        return np.trunc(np.mean([part._sides for part in self.parts], axis=0))

    @property
    def _trials(self) -> float | None:
        return np.inf if all(part._trials == np.inf for part in self.parts) else None

    def log_intensity(self, points: ArrayLike) -> Floats:
        return reduce(np.logaddexp, (part.log_intensity(points) for part in self.parts))

    def _needs(self, regions: Sequence[Region], *, within: bool) -> Needs:
        return self.process._needs(regions, within=within)

    def _points(self, clouds: Mapping[Source, Cloud], region: Region | None) -> Cloud:
        pairs = zip(self.parts, self._copies, strict=True)
        return Cloud.merge([part._points(copy.own(clouds), region) for part, copy in pairs])

    def _compensator(self, filtration: Filtration | None) -> SetIndexedProcess:
        pairs = zip(self.parts, self._copies, strict=True)
        return Combination(
            [(1.0, _Independent(x._compensator(filtration), y.tag)) for x, y in pairs]
        )

    def __repr__(self) -> str:
        return f"superpose{self.parts}"
