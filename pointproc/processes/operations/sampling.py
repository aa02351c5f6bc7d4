"""Say that two processes read one sample, or that they do not."""

import uuid
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from pointproc._util.frozen import Frozen
from pointproc.geometry import Rectangles, Region
from pointproc.laws import Law
from pointproc.laws.same_law import require_same_law, require_same_masses
from pointproc.processes.paths.path import Path
from pointproc.processes.point_process import DerivedProcess, PointProcess, as_point_process
from pointproc.processes.process import SetIndexedProcess, Wrapper
from pointproc.processes.simulation.realisations import Realisations
from pointproc.processes.simulation.sources import (
    Copy,
    IidSource,
    Realised,
    Request,
    Requests,
    Source,
)

Route: TypeAlias = Callable[[Request], Request]  # to the source that is read in its place


def independent(process: PointProcess, label: Hashable = None) -> PointProcess:
    """Return a copy of a point process that reads a sample of its own.

    By default, processes with equal law and n read one sample, so that ``N - N`` is zero.

    Parameters
    ----------
    process : PointProcess
        The process to copy.
    label : hashable, optional
        Copies with equal labels follow the default rule among themselves. Without a label, no
        other copy shares this one's sample.

    Returns
    -------
    PointProcess
        With the same law, and a compensator that reads the same new sample.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> N = pp.EmpiricalPointProcess(stats.uniform(), n=200)
    >>> differences = (N - independent(N)).simulate([pp.Box(0.5)], size=10**4, rng=0)
    >>> round(differences.std())  # the root of 2 * 200 / 4
    10
    """
    label = uuid.uuid4() if label is None else label
    return _ReroutedPoints(as_point_process(process), _ToCopy(label))


def sharing(process: PointProcess, other: PointProcess) -> PointProcess:
    """Return a point process that reads the sample of another.

    That is the default only where the two laws are stated alike.

    Parameters
    ----------
    process, other : PointProcess
        Each reads one sample. The sizes must be equal, and the laws must give the same masses.

    Returns
    -------
    PointProcess
        The first process, on the second's sample.

    Examples
    --------
    >>> import pointproc as pp, sympy as sp
    >>> from scipy import stats
    >>> N = pp.EmpiricalPointProcess(stats.uniform(), n=200)
    >>> M = pp.EmpiricalPointProcess(pp.DensityLaw(1, {sp.Symbol("x"): (0, 1)}), n=200)
    >>> (N - sharing(M, N)).simulate([pp.Box(0.5)], size=3, rng=0).ravel()
    array([0., 0., 0.])
    """
    (_, own), (shared, sample) = _only_sample(process), _only_sample(other)
    if own.n != sample.n:
        raise ValueError(f"samples of sizes {own.n} and {sample.n} cannot be one sample")
    require_same_law(own.law, sample.law)
    return _ReroutedPoints(process, _ToShared(shared, own.law, sample.law))


def _only_sample(process: PointProcess) -> tuple[Source, IidSource]:
    """Return the source that a process reads, and the sample that it is or is a copy of."""
    sources = [x.source for x in as_point_process(process).requests([], within=True)]
    sample = sources[0]
    while isinstance(sample, Copy):
        sample = sample.source
    if len(set(sources)) > 1 or not isinstance(sample, IidSource):
        raise ValueError(f"{process} does not read one sample of independent draws")
    return sources[0], sample


@dataclass(frozen=True)
class _ToCopy:
    label: Hashable

    def __call__(self, request: Request) -> Request:
        return request._replace(source=Copy(request.source, self.label))


@dataclass(frozen=True)
class _ToShared:
    source: Source
    own_law: Law
    shared_law: Law

    def __call__(self, request: Request) -> Request:
        # At a large n, laws may differ just where the process looks, and nowhere that a probe does.
        for patch in request.patches:
            box = Rectangles(np.array([patch.low]), np.array([patch.high]))
            require_same_masses(self.own_law, self.shared_law, patch.at, box)
        return request._replace(source=self.source)


class _Rerouted(Frozen, Wrapper):
    """A process that reads other sources than its own."""

    def __init__(self, process: SetIndexedProcess, route: Route) -> None:
        self.process, self.route = process, route

    def requests(self, regions: Sequence[Region], *, within: bool) -> Requests:
        return map(self.route, self.process.requests(regions, within=within))

    def as_own(self, realised: Realised) -> Realised:
        """Return what was drawn, under the names of the process's own sources."""
        own = self.process.requests([], within=True)
        return {request.source: realised[self.route(request).source] for request in own}

    def path_of(self, realised: Realised, region: Region | None) -> Path:
        return self.process.path_of(self.as_own(realised), region)


class _ReroutedPoints(DerivedProcess):
    def __init__(self, process: PointProcess, route: Route) -> None:
        self.process, self.route = process, route

    @property
    def inner(self) -> _Rerouted:
        return _Rerouted(self.process, self.route)

    def points_of(self, realised: Realised, region: Region | None) -> Realisations:
        return self.process.points_of(self.inner.as_own(realised), region)

    def compensator_under(self, filtration: Any) -> SetIndexedProcess:
        return _Rerouted(self.process.compensator_under(filtration), self.route)

    def __repr__(self) -> str:
        if isinstance(self.route, _ToCopy):
            return f"independent({self.process})"
        return f"sharing({self.process}, ...)"
