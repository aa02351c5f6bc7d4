"""Point processes: the base to extend, and those that have a mean measure."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike
from scipy import special

from pointproc._util.checks import Floats, as_rows, as_sample
from pointproc._util.frozen import Frozen, cached_property
from pointproc.errors import InfiniteMass, NoCompensator, NoDensity
from pointproc.geometry import Box, Rectangles, Region, as_region, by_orthant
from pointproc.geometry.sets import Span
from pointproc.measures import Measure
from pointproc.measures.integration.weighted import WeightedMeasure
from pointproc.measures.integration.weights import PositiveWeight, Weight, signed_integral
from pointproc.normalisation import Normalisation
from pointproc.numerics.evaluation.logspace import Signed, from_log
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes.compensators.at_risk import AtRiskIntegral
from pointproc.processes.compensators.filtrations import Filtration
from pointproc.processes.paths.point_path import PointPath
from pointproc.processes.process import Needs, SetIndexedProcess
from pointproc.processes.simulation.cloud import Cloud
from pointproc.processes.simulation.partition import Patch, patches
from pointproc.processes.simulation.sources import Plan, Source


class PointProcess(SetIndexedProcess):
    """A process that counts points.

    A subclass gives ``dim``, ``mean`` and ``draw``. Paths, simulation and arithmetic follow.

    Examples
    --------
    >>> import pointproc as pp
    >>> class ShiftedLattice(PointProcess):
    ...     dim = 1
    ...     def mean(self, region):
    ...         return region.volume
    ...     def draw(self, low, high, rng):
    ...         return np.arange(np.floor(low[0]), high[0]) + rng.random()
    >>> ShiftedLattice().simulate([pp.Box(3)], size=2, rng=0).ravel()
    array([3, 3])
    """

    @abstractmethod
    def draw(self, low: Floats, high: Floats, rng: np.random.Generator) -> ArrayLike:
        """Return one realisation's points between two corners; any beyond them are ignored."""

    @cached_property
    def local_map(self) -> Normalisation:
        """The centre and scale that turn original coordinates into local ones."""
        return Normalisation(Centre.origin(self.dim))

    @property
    def _source(self) -> Source:
        return _Drawn(self)

    def _offsets(self, region: Region) -> Rectangles:
        if not self._domain.covers(as_region(region, self.dim).rectangles).all():
            raise ValueError(f"{region} enters an orthant that has mass but was given no scale")
        return self.local_map.to_offsets(region.rectangles)

    def _needs(self, regions: Sequence[Region], *, within: bool) -> Needs:
        wanted = (self._patches(self._offsets(x), located=within) for x in regions)
        yield self._source, [patch for group in wanted for patch in group]

    def _path(self, clouds: Mapping[Source, Cloud], region: Region | None) -> PointPath:
        cloud = self._points(clouds, region)
        return PointPath._of(cloud, region or self._domain, is_whole=region is None)

    def _points(self, clouds: Mapping[Source, Cloud], region: Region | None) -> Cloud:
        """Return its points, in local coordinates."""
        cloud = clouds[self._source]
        return cloud.moved_to(self.local(cloud))

    def local(self, cloud: Cloud) -> Floats:
        """Return the local coordinates of a cloud's rows; NaN for one that gives no point."""
        return cloud.local(self.local_map)

    def _patches(self, boxes: Rectangles, *, located: bool) -> list[Patch]:
        """Return the parts of the source's space that decide the points at these offsets."""
        return patches(self.local_map.at, self.local_map.to_original(boxes), located=located)

    def _compensator(self, filtration: Filtration | None) -> SetIndexedProcess:
        raise NoCompensator(
            f"no compensator is known for {self}; pointproc.testing.check_compensator tests a guess"
        )

    @property
    def _trials(self) -> float | None:
        """The number of independent draws behind it: infinite if it is Poisson, None if neither."""
        return None

    @property
    def _sides(self) -> Floats:
        """For each axis, the sign that all its points have there, or zero."""
        return np.zeros(self.dim)

    def log_intensity(self, points: ArrayLike) -> Floats:
        """Return the log density of the mean measure, at local points of shape ``(m, d)``."""
        raise NoDensity(f"{self} gives its mean on sets, but no intensity")

    def log_likelihood(self, path: PointPath) -> float:
        """Return the log density of a path's points on its region, in local coordinates.

        For k points z with intensity λ, and mean m on the region, that is
        ``sum(log λ(z)) - m`` for a Poisson process, and for n draws::

            log(n! / ((n - k)! n**k)) + sum(log λ(z)) + (n - k) log(1 - m / n)

        On a line, from the edge of the support, both equal ``sum(log dΛ/dt at z) - Λ``.

        Examples
        --------
        >>> import pointproc as pp
        >>> from scipy import stats
        >>> N = pp.PoissonProcess(stats.uniform(), weight=np.e)
        >>> round(N.log_likelihood(N.observe([0.1, 0.5, 0.7])), 6)  # 3 - e
        0.281718
        """
        if (n := self._trials) is None:
            raise TypeError(f"{self} is neither Poisson nor a count of independent draws")
        mean, k = self.mean(path.region), len(path.points)
        if k > n:
            return -np.inf
        at_points = float(self.log_intensity(path.points).sum())
        if n == np.inf:
            return at_points - mean
        unseen = special.xlog1py(n - k, -min(mean / n, 1))
        return at_points + float(np.log1p(-np.arange(k) / n).sum() + unseen)


def as_point_process(process: object) -> PointProcess:
    """Return the process, if it counts points."""
    if not isinstance(process, PointProcess):
        raise TypeError(f"expected a point process, not {process!r}")
    return process


@dataclass(frozen=True)
class _Drawn(Source):
    """The points of a subclass, drawn one replication at a time around all that is wanted."""

    process: PointProcess

    @property
    def dim(self) -> int:
        return self.process.dim

    def plan(self, wanted: tuple[Patch, ...]) -> Plan:
        origin = (0.0,) * self.process.dim
        ends = np.array([(patch.low, patch.high) for patch in wanted] or [(origin, origin)])
        low, high = ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)
        return Plan(
            partial(self._draw, low, high), self.process.mean(Span(tuple(low), tuple(high))), 1
        )

    def _draw(self, low: Floats, high: Floats, size: int, rng: np.random.Generator) -> Cloud:
        dim = self.process.dim
        parts = [as_sample(self.process.draw(low, high, rng), dim) for _ in range(size)]
        points = np.concatenate([np.empty((0, dim)), *parts])
        owners = np.arange(size).repeat([len(part) for part in parts])
        return Cloud([(self.process.local_map.at, points)], np.empty((size, 0)), owners)


class BuiltInProcess(Frozen, PointProcess):
    """A point process that the framework samples itself."""

    def draw(self, low: Floats, high: Floats, rng: np.random.Generator) -> Floats:
        return self.sample(Span(tuple(low), tuple(high)), rng=rng).points


class MeasureProcess(BuiltInProcess):
    """A point process whose mean is ``weight`` times a ``measure``, in local coordinates."""

    measure: Measure
    weight: float
    filtration: Filtration

    @property
    def dim(self) -> int:
        return self.measure.dim

    def mean(self, region: Region) -> float:
        logs = self.measure.log_masses(self.local_map.at, self._offsets(region))
        return float(from_log(np.log(self.weight) + np.logaddexp.reduce(logs)))

    def _expected(self, f: Weight, region: Region) -> float:
        boxes = self._offsets(region)
        self._require_density_on(region.rectangles, f)
        boxes = boxes[boxes.solid]
        parts = (
            (self.local_map.scale_in(signs), boxes[rows]) for signs, rows in by_orthant(boxes.far)
        )
        return (
            sum(
                signed_integral(partial(self._integral, part, f.of_offsets(scale)))
                for scale, part in parts
            )
            + 0.0
        )

    def _integral(self, boxes: Rectangles, f: Weight, log_of: Callable[[Signed], Floats]) -> float:
        weighted = WeightedMeasure(self.measure, self.local_map.at, None, PositiveWeight(f, log_of))
        logs = weighted.log_integrals(boxes)
        return float(np.exp(np.log(self.weight) + np.logaddexp.reduce(logs)))

    def _require_density_on(self, local: Rectangles, f: Weight | None) -> None:
        """Refuse to integrate over mass at the far end of an axis, unless f vanishes there."""
        local = local[np.flatnonzero(np.isinf(local.far).any(axis=1))]
        if not len(local) or (f is not None and f.vanishes_far_out(local)):
            return
        if self.measure.has_mass_at_infinity(self.local_map.at, self.local_map.to_offsets(local)):
            raise NoDensity(
                "this set is unbounded, and holds mass at the far end of an axis, which has no "
                "density. Means and counts include it; an integral or a compensator needs a "
                "bounded set, or a function that vanishes at infinity"
            )

    @property
    def _coordinates(self) -> tuple[sp.Symbol, ...]:
        return self.measure.coordinates

    def log_intensity(self, points: ArrayLike) -> Floats:
        local = as_rows(points, self.dim, "points", infinite=False)[0]
        scales = np.broadcast_to(self.local_map.scales_of(local), local.shape)
        logs = self.measure.log_density_anywhere(self.local_map.at, local * scales)
        return np.nan_to_num(np.log(scales).sum(axis=1)) + logs + np.log(self.weight)

    @property
    def _sides(self) -> Floats:
        low, high = self.measure.extent(self.local_map.at)
        return (low >= 0).astype(float) - (high <= 0)

    @property
    def _trials(self) -> float:
        return self._source.size or np.inf

    def _compensator(self, filtration: Filtration | None) -> SetIndexedProcess:
        return AtRiskIntegral(self, self.filtration if filtration is None else filtration)

    def _needs(self, regions: Sequence[Region], *, within: bool) -> Needs:
        if len(regions) > 32:  # so many sets may cut space into more cells than it has points
            reach = Rectangles.concatenate(region.rectangles for region in regions).reach
            hulls = [Box(corner) for corner in reach.values()]
            with suppress(InfiniteMass):
                if sum(map(self.mean, hulls)) < len(regions) ** min(self.dim, 2):
                    regions, within = hulls, True
        return super()._needs(regions, within=within)
