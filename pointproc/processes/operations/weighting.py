"""Weigh a process by a function of position: exactly, in an integral, or at random, by thinning."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, as_floats, as_rows
from pointproc._util.frozen import Frozen
from pointproc.geometry import Region, as_region
from pointproc.measures.integration.weights import (
    Weight,
    as_weight,
    require_probabilities,
)
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes.compensators.filtrations import Filtration
from pointproc.processes.paths.path import Path, RestrictedPath, WeightedPath
from pointproc.processes.point_process import BuiltInProcess, PointProcess, as_point_process
from pointproc.processes.process import Needs, SetIndexedProcess, Wrapper
from pointproc.processes.simulation.cloud import Cloud
from pointproc.processes.simulation.partition import Patch
from pointproc.processes.simulation.sources import Plan, Source


def integral(f: Any, process: SetIndexedProcess) -> SetIndexedProcess:
    """Return the process whose value on A is the integral of f over A, against another process.

    Parameters
    ----------
    f : sympy.Expr, Region or callable
        A formula or a condition in the local coordinates; a set, for its indicator; or a function
        from points of shape ``(m, d)`` to m values. Formulas and sets are exact. A function is
        probed finely enough to find any interval, or square in the plane, that covers a thousandth
        of a bounded set.

        A formula's symbols are those that the law was stated in, or have names that show their
        order, such as x, y or t1, t2. ``sympy.Lambda`` takes any others.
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
    return _weighted(
        f if isinstance(f, Region) else as_weight(f, process.dim, process._coordinates), process
    )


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

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> N = thin(pp.PoissonProcess(stats.uniform(), weight=10), lambda z: z)
    >>> round(N.mean(pp.Box(1)), 9)
    5.0
    """
    return _Thinned(as_point_process(process), keep)


def _weighted(f: float | Region | Weight, process: SetIndexedProcess) -> SetIndexedProcess:
    if isinstance(f, Region):
        return _Restricted(as_region(f, process.dim), process)
    return _Integral(f, process) if isinstance(f, Weight) else f * process


class _Restricted(Frozen, Wrapper):
    def __init__(self, part: Region, process: SetIndexedProcess) -> None:
        self.part, self.process = part, process

    def mean(self, region: Region) -> float:
        return self.process.mean(as_region(region, self.dim) & self.part)

    def _expected(self, f: Weight, region: Region) -> float:
        return self.process._expected(f, region & self.part)

    def _needs(self, regions: Sequence[Region], *, within: bool) -> Needs:
        return self.process._needs([region & self.part for region in regions], within=within)

    def _path(self, clouds: Mapping[Source, Cloud], region: Region | None) -> Path:
        path = self.process._path(clouds, region and region & self.part)
        return RestrictedPath(path, self.part, region or path.region)


class _Integral(Frozen, Wrapper):
    def __init__(self, f: Weight, process: SetIndexedProcess) -> None:
        self.f, self.process = f, process

    def mean(self, region: Region) -> float:
        return self.process._expected(self.f, region)

    def _expected(self, f: Weight, region: Region) -> float:
        return self.process._expected(self.f * f, region)

    def _needs(self, regions: Sequence[Region], *, within: bool) -> Needs:
        return self.process._needs(regions, within=True)

    def _path(self, clouds: Mapping[Source, Cloud], region: Region | None) -> Path:
        path = self.process._path(clouds, region)
        return WeightedPath(path, self.f, rf"\int f\,d({path._symbol})")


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


class _Thinned(BuiltInProcess, Wrapper):
    process: PointProcess

    def __init__(self, process: PointProcess, keep: Any) -> None:
        self.process, self.keep = process, keep
        self._chance: float | Region | Weight
        if isinstance(keep, Region):
            self._chance = as_region(keep, self.dim)
        elif callable(keep) or (isinstance(keep, sp.Basic) and not keep.is_number):
            self._chance = as_weight(keep, self.dim, process._coordinates, is_probability=True)
        else:
            self._chance = float(require_probabilities(as_floats(keep, "keep")))

    def _keep(self, points: Floats) -> Floats:
        """Return the probability of keeping each of some points."""
        if isinstance(self._chance, Region):
            return self._chance._holds(points).astype(float)
        if isinstance(self._chance, Weight):
            return self._chance(points)
        return np.full(len(points), self._chance)

    def _weighted(self, process: SetIndexedProcess) -> SetIndexedProcess:
        return _weighted(self._chance, process)

    def _key(self) -> Hashable:
        return self.process, self._chance

    @property
    def _sides(self) -> Floats:
        return self.process._sides

    @property
    def _trials(self) -> float | None:
        return self.process._trials

    def mean(self, region: Region) -> float:
        return self._weighted(self.process).mean(region)

    def _expected(self, f: Weight, region: Region) -> float:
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
