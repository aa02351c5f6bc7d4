"""Give each point of a process an independent mark."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pointproc.geometry import Region
from pointproc.laws import as_law
from pointproc.processes.paths.point_path import SHOWN
from pointproc.processes.point_process import DerivedProcess, PointProcess, as_point_process
from pointproc.processes.simulation.realisations import Realisations
from pointproc.processes.simulation.sources import Mark, Realised, Requests


def mark(process: PointProcess, law: Any) -> PointProcess:
    """Return the process whose points each carry an independent draw from a law.

    A simulated path has them as ``marks``. They stay with their points through :func:`thin` and
    :func:`transform`, and through :func:`superpose` if every part has as many. Equal calls give
    the same marks within one expression; mark a marked process for a second, independent one.

    Parameters
    ----------
    process : PointProcess
        The points to mark. Marks that they already have come first.
    law : Law
        Or anything that :func:`as_law` takes.

    Returns
    -------
    PointProcess
        With the same points, mean and compensator.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> claims = mark(pp.EmpiricalPointProcess(stats.uniform(), n=3), stats.pareto(2))
    >>> claims.sample(pp.Box(1), rng=0).marks.shape
    (3, 1)
    """
    return _Marked(as_point_process(process), law)


def with_mark(requests: Requests, mark: Mark) -> Requests:
    """Return some requests, each asking for one more mark."""
    return [request._replace(marks=(*request.marks, mark)) for request in requests]


class _Marked(DerivedProcess):
    def __init__(self, process: PointProcess, law: Any) -> None:
        self.process, self.law = process, as_law(law)
        self._mark = Mark(process, self.law)

    def requests(self, regions: Sequence[Region], *, within: bool) -> Requests:
        return with_mark(self.process.requests(regions, within=within), self._mark)

    def points_of(self, realised: Realised, region: Region | None) -> Realisations:
        drawn = self.process.points_of(realised, region)
        earlier = drawn.marks.get(SHOWN, np.empty((len(drawn), 0)))
        return drawn.marked(SHOWN, np.hstack([earlier, drawn.marks[self._mark]]))

    def __repr__(self) -> str:
        return f"mark({self.process}, {self.law})"
