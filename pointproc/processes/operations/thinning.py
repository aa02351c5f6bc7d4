"""Keep each point of a process at random."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike
from scipy import stats

from pointproc._util.checks import Floats, as_floats, as_rows
from pointproc._util.frozen import cached_property
from pointproc.geometry import Region, as_region
from pointproc.laws import as_law
from pointproc.measures.integration.weights import (
    Weight,
    as_weight,
    require_probabilities,
)
from pointproc.processes.compensators.filtrations import Filtration
from pointproc.processes.operations.marking import with_mark
from pointproc.processes.operations.weighting import weighted
from pointproc.processes.point_process import DerivedProcess, PointProcess, as_point_process
from pointproc.processes.process import SetIndexedProcess
from pointproc.processes.simulation.realisations import Realisations
from pointproc.processes.simulation.sources import Mark, Realised, Requests


def thin(process: PointProcess, keep: Any) -> PointProcess:
    """Return the process that keeps each point independently, with a probability set by its place.

    It reads the same sample as the process. Its compensator is the integral of ``keep`` against
    the process's, under a filtration that also sees the points that were dropped.

    Parameters
    ----------
    process : PointProcess
        The points to thin.
    keep : float, sympy.Expr, Region or callable
        A probability, or one that depends on the place, in any form that :func:`integral` takes.

    Returns
    -------
    PointProcess
        The points that are kept.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> N = thin(pp.PoissonProcess(stats.uniform(), weight=10), lambda z: z)
    >>> round(N.mean(pp.Box(1)), 9)
    5.0
    """
    return _Thinned(as_point_process(process), keep)


class _Thinned(DerivedProcess):
    """Each point has a uniform mark, and is kept if that is below its chance."""

    def __init__(self, process: PointProcess, keep: Any) -> None:
        self.process, self.keep = process, keep
        self._chance: float | Region | Weight
        if isinstance(keep, Region):
            self._chance = as_region(keep, process.dim)
        elif callable(keep) or (isinstance(keep, sp.Basic) and not keep.is_number):
            self._chance = as_weight(keep, process.dim, process.stated_in, is_probability=True)
        else:
            self._chance = float(require_probabilities(as_floats(keep, "keep")))

    def _keep(self, points: Floats) -> Floats:
        """Return the probability of keeping each of some points."""
        if isinstance(self._chance, Region):
            return self._chance.holds(points).astype(float)
        if isinstance(self._chance, Weight):
            return self._chance(points)
        return np.full(len(points), self._chance)

    def _key(self) -> Hashable:
        return self.process, self._chance

    @property
    def inner(self) -> SetIndexedProcess:
        return weighted(self._chance, self.process)

    @cached_property
    def _coins(self) -> Mark:
        return Mark(self._key(), as_law(stats.uniform))

    def log_intensity(self, points: ArrayLike) -> Floats:
        local = as_rows(points, self.dim, "points", infinite=False)[0]
        with np.errstate(divide="ignore"):
            return self.process.log_intensity(local) + np.log(self._keep(local))

    def requests(self, regions: Sequence[Region], *, within: bool) -> Requests:
        return with_mark(self.process.requests(regions, within=True), self._coins)

    def points_of(self, realised: Realised, region: Region | None) -> Realisations:
        drawn = self.process.points_of(realised, region)
        points = drawn.points
        kept = (region or self.defined_on).holds(points)
        kept[kept] = drawn.marks[self._coins][kept, 0] < self._keep(points[kept])
        return drawn.moved_to(np.where(kept[:, None], points, np.nan))

    def compensator_under(self, filtration: Filtration | None) -> SetIndexedProcess:
        return weighted(self._chance, self.process.compensator_under(filtration))

    def __repr__(self) -> str:
        return f"thin({self.process}, {self.keep})"
