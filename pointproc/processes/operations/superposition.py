"""Independent point processes, laid over one another."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, require_dimension
from pointproc.geometry import Region
from pointproc.processes.compensators.filtrations import Filtration
from pointproc.processes.operations.sampling import independent
from pointproc.processes.paths.point_path import PointPath
from pointproc.processes.point_process import BuiltInProcess, PointProcess, as_point_process
from pointproc.processes.process import Combination, SetIndexedProcess, Wrapper
from pointproc.processes.simulation.realisations import Realisations
from pointproc.processes.simulation.sources import Realised


def superpose(*processes: PointProcess) -> PointProcess:
    """Return the sum of independent copies of some point processes.

    Its compensator is the sum of theirs, under the filtration that watches each separately.

    Parameters
    ----------
    *processes : PointProcess
        The parts, of one dimension.

    Returns
    -------
    PointProcess
        With the points of them all.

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
class _Place:
    """The label of one part. Hashing all the parts for each would take quadratic time."""

    position: int
    parts: tuple[PointProcess, ...] = field(hash=False)


class _Superposition(Wrapper, BuiltInProcess):
    def __init__(self, parts: Sequence[PointProcess]) -> None:
        self.parts = tuple(parts)
        self._copies = [independent(part, _Place(k, self.parts)) for k, part in enumerate(parts)]
        self.process = Combination([(1.0, copy) for copy in self._copies])

    @property
    def signs_of_points(self) -> Floats:
        signs = np.array([part.signs_of_points for part in self.parts])
        return np.where((signs == signs[0]).all(axis=0), signs[0], 0.0)

    @property
    def independent_draws(self) -> float | None:
        return np.inf if all(part.independent_draws == np.inf for part in self.parts) else None

    def log_intensity(self, points: ArrayLike) -> Floats:
        return reduce(np.logaddexp, (part.log_intensity(points) for part in self.parts))

    def points_of(self, realised: Realised, region: Region | None) -> Realisations:
        return Realisations.merge([copy.points_of(realised, region) for copy in self._copies])

    def path_of(self, realised: Realised, region: Region | None) -> PointPath:
        return PointProcess.path_of(self, realised, region)

    def compensator_under(self, filtration: Filtration | None) -> SetIndexedProcess:
        return Combination([(1.0, copy.compensator_under(filtration)) for copy in self._copies])

    def __repr__(self) -> str:
        return f"superpose{self.parts}"
