"""Weigh a process by a function of position: exactly, in an integral, or at random, by thinning."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from pointproc.checks import Floats, as_floats, as_rows
from pointproc.frozen import Frozen
from pointproc.geometry import Region
from pointproc.numerics.exact import Centre
from pointproc.processes.cloud import Cloud
from pointproc.processes.filtrations import Filtration
from pointproc.processes.integrals import Function, as_function, times
from pointproc.processes.partition import Patch
from pointproc.processes.paths import Path, WeightedPath
from pointproc.processes.points import BuiltInProcess, PointProcess, as_point_process
from pointproc.processes.process import Needs, SetIndexedProcess, Wrapper
from pointproc.processes.sources import Plan, Source


def integral(f: Callable[[Floats], ArrayLike], process: SetIndexedProcess) -> SetIndexedProcess:
    """Return the process whose value on A is the integral of f over A, against another process.

    Parameters
    ----------
    f : callable
        From local coordinates of shape ``(m, d)`` to m values.
    process : SetIndexedProcess
        A point process, a compensator, a martingale, or any combination.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> N = pp.SingleJumpProcess(stats.expon())
    >>> round(integral(np.square, N - pp.StarCompensator(N)).observe([1.5])(pp.Box(9)), 9)
    1.125
    """
    if not isinstance(process, SetIndexedProcess):
        raise TypeError(f"integral takes a function and then a process, not {process!r}")
    return _Integral(f, process)


def thin(process: PointProcess, keep: float | Callable[[Floats], ArrayLike]) -> PointProcess:
    """Return the process that keeps each point independently, with a probability set by its place.

    It reads the same sample as the process. Its compensator is the integral of ``keep`` against
    the process's, under a filtration that also sees the points that were dropped.

    Parameters
    ----------
    process : PointProcess
        The points to thin.
    keep : float or callable
        A probability, or a function from local coordinates of shape ``(m, d)`` to m of them.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> N = thin(pp.PoissonProcess(stats.uniform(), weight=10), lambda z: z)
    >>> round(N.mean(pp.Box(1)), 9)
    5.0
    """
    return _Thinned(as_point_process(process), keep)


class _Integral(Frozen, Wrapper):
    def __init__(self, f: Callable[[Floats], ArrayLike], process: SetIndexedProcess) -> None:
        self.f, self.process = f, process
        self._weight = as_function(f)

    def mean(self, region: Region) -> float:
        return self.process._expected(self._weight, region)

    def _expected(self, f: Function, region: Region) -> float:
        return self.process._expected(times(self._weight, f), region)

    def _needs(self, regions: Sequence[Region], *, within: bool) -> Needs:
        return self.process._needs(regions, within=True)

    def _path(self, clouds: Mapping[Source, Cloud], region: Region | None) -> Path:
        path = self.process._path(clouds, region)
        return WeightedPath(path, self._weight, rf"\int f\,d({path._symbol})")


@dataclass(frozen=True)
class _Coins(Source):
    """The seed of one thinning's coin tosses, held as a cloud of one row."""

    tag: Hashable

    @property
    def dim(self) -> int:
        return 1

    def plan(self, wanted: tuple[Patch, ...]) -> Plan:
        return Plan(_draw_seed, 0, 0)

    def observe(self, samples: Sequence[Floats]) -> Cloud:
        raise ValueError("a thinned process is random given the sample; use sample or simulate")


def _draw_seed(size: int, rng: np.random.Generator) -> Cloud:
    seed = np.array([[rng.integers(2**53)]], dtype=float)
    return Cloud([(Centre.origin(1), seed)], np.zeros((size, 1)), np.empty(0, dtype=np.int64))


def _probabilities(keep: float | Function, points: Floats) -> Floats:
    values = keep(points) if callable(keep) else np.full(len(points), keep)
    if len(wrong := values[(values < 0) | (values > 1)]):
        raise ValueError(f"a probability of keeping a point must lie in [0, 1], not {wrong[0]}")
    return values


class _Thinned(BuiltInProcess, Wrapper):
    process: PointProcess

    def __init__(self, process: PointProcess, keep: float | Callable[[Floats], ArrayLike]) -> None:
        self.process = process
        self.keep = keep if callable(keep) else float(as_floats(keep, "keep"))
        chance = as_function(keep) if callable(keep) else float(as_floats(keep, "keep"))
        self._keep = partial(_probabilities, chance)
        if not callable(keep):
            self._keep(np.zeros((1, self.dim)))

    def _weighted(self, process: SetIndexedProcess) -> SetIndexedProcess:
        return _Integral(self._keep, process) if callable(self.keep) else self.keep * process

    @property
    def _sides(self) -> Floats:
        return self.process._sides

    @property
    def _trials(self) -> float | None:
        return self.process._trials

    def mean(self, region: Region) -> float:
        return self._weighted(self.process).mean(region)

    def _expected(self, f: Function, region: Region) -> float:
        return self._weighted(self.process)._expected(f, region)

    def log_intensity(self, points: ArrayLike) -> Floats:
        local = as_rows(points, self.dim, "points", infinite=False)[0]
        with np.errstate(divide="ignore"):
            return self.process.log_intensity(local) + np.log(self._keep(local))

    def _needs(self, regions: Sequence[Region], *, within: bool) -> Needs:
        yield from self.process._needs(regions, within=True)
        yield _Coins(self), []

    def _points(self, clouds: Mapping[Source, Cloud], region: Region | None) -> Cloud:
        cloud = self.process._points(clouds, region)
        points = cloud.points
        kept = (region or self._domain)._holds(points)
        coins = np.random.default_rng(int(clouds[_Coins(self)].points.item())).random(kept.sum())
        kept[kept] = coins < self._keep(points[kept])
        return cloud.moved_to(np.where(kept[:, None], points, np.nan))

    def _compensator(self, filtration: Filtration | None) -> SetIndexedProcess:
        return self._weighted(self.process._compensator(filtration))

    def __repr__(self) -> str:
        return f"thin({self.process}, {self.keep})"
