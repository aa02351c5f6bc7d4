"""Point processes: the base to extend, the empirical process and the Poisson process."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from pointproc.checks import Floats, as_count, as_positive, as_sample
from pointproc.errors import InfiniteMass, TooLarge
from pointproc.frozen import Frozen
from pointproc.geometry import Box, Cube, Orthant, Rectangles, Region, as_region
from pointproc.geometry.sets import Span
from pointproc.laws import as_law
from pointproc.measures import DensityMeasure, Measure
from pointproc.numerics.exact import Centre
from pointproc.numerics.logspace import from_log
from pointproc.processes.cloud import Cloud
from pointproc.processes.filtrations import Filtration, MinimalFiltration, PoissonFiltration
from pointproc.processes.frame import Frame, Scale
from pointproc.processes.partition import Patch
from pointproc.processes.paths import PointPath
from pointproc.processes.process import Needs, SetIndexedProcess
from pointproc.processes.sources import Plan, Sample, Scatter, Source

MAX_N = 10**300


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
    def frame(self) -> Frame:
        """The centre and scale that turn original coordinates into local ones."""
        return Frame(Centre.origin(self.dim))

    @property
    def _source(self) -> Source:
        return _Drawn(self)

    @property
    def _domain(self) -> Region:
        return Cube(np.inf, self.dim)

    def _offsets(self, region: Region) -> Rectangles:
        if not self._domain.covers(as_region(region, self.dim).rectangles).all():
            raise ValueError(f"{region} enters an orthant that has mass but was given no scale")
        return self.frame.to_offsets(region.rectangles)

    def _needs(self, regions: Sequence[Region], *, within: bool) -> Needs:
        wanted = (self.frame.patches(self._offsets(x), located=within) for x in regions)
        yield self._source, [patch for group in wanted for patch in group]

    def _path(self, clouds: Mapping[Source, Cloud], region: Region | None) -> PointPath:
        cloud = clouds[self._source]
        return PointPath._of(cloud, self.frame, region or self._domain, is_whole=region is None)


@dataclass(frozen=True)
class _Drawn(Source):
    """The points of a subclass, drawn one replication at a time around all that is wanted."""

    process: PointProcess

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
        return Cloud([(self.process.frame.at, points)], np.empty((size, 0)), owners)


class MeasureProcess(Frozen, PointProcess):
    """A point process whose mean is ``weight`` times a ``measure``, seen in a frame."""

    measure: Measure
    weight: float
    filtration: Filtration

    @property
    def dim(self) -> int:
        return self.measure.dim

    def mean(self, region: Region) -> float:
        logs = self.measure.log_masses(self.frame.at, self._offsets(region))
        return float(from_log(np.log(self.weight) + np.logaddexp.reduce(logs)))

    def draw(self, low: Floats, high: Floats, rng: np.random.Generator) -> Floats:
        return self.sample(Span(tuple(low), tuple(high)), rng=rng).points

    def _needs(self, regions: Sequence[Region], *, within: bool) -> Needs:
        if len(regions) > 32:  # so many sets may cut space into more cells than it has points
            reach = Rectangles.concatenate(region.rectangles for region in regions).reach
            hulls = [Box(corner) for corner in reach.values()]
            with suppress(InfiniteMass):
                if sum(map(self.mean, hulls)) < len(regions) ** min(self.dim, 2):
                    regions, within = hulls, True
        return super()._needs(regions, within=within)


class EmpiricalPointProcess(MeasureProcess):
    """The count ``N(A) = sum(1{(Y_i - at) / scale in A})`` of n independent draws from a law.

    Parameters
    ----------
    law : Law
        Or anything that :func:`as_law` takes.
    n : int
        The sample size, up to 1e300. Simulation does not cost more for a larger one.
    at : number or sequence of numbers, optional
        The centre; by default the origin. An infinite coordinate is first mapped by y → -1/y.
    scale : float, or mapping from orthant to float
        An orthant that has no mass next to the centre may be left out, and then has no points.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> EmpiricalPointProcess(stats.uniform(), n=10**18, at=1, scale=1e-18).mean(pp.Box(-3))
    3.0
    """

    filtration = MinimalFiltration()

    def __init__(self, law: Any, n: int, at: Any = None, scale: Scale = 1.0) -> None:
        self.law = as_law(law)
        self.n = as_count(n, "n", least=1)
        if self.n > MAX_N:
            raise TooLarge("n is past the limit of 1e300")
        self.frame = Frame(
            Centre.origin(self.law.dim) if at is None else self.law.centre(at), scale
        )
        vars(self).update(measure=self.law.seen_from(self.at)[0], weight=float(self.n))
        self.measure.extent(self.frame.at)  # refuses free symbols

    @property
    def at(self) -> Centre:
        """The centre."""
        return self.frame.centre

    @property
    def scale(self) -> float | dict[Orthant, float]:
        """The scale: one number, or one for each orthant."""
        return self.frame.scale

    @property
    def _source(self) -> Source:
        return Sample(self.law, self.n)

    @cached_property
    def _domain(self) -> Region:
        return self.frame.domain(
            lambda: self.measure.orthants_at(self.frame.at),
            lambda signs: self.law.log_mass(self.at, 1e-100 * np.array(signs)) > -np.inf,
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.law}, n={self.n}, at={self.at}, scale={self.scale})"


class SingleJumpProcess(EmpiricalPointProcess):
    """The indicator ``1{(Y - at) / scale in A}`` of one draw from a law.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> SingleJumpProcess(stats.expon()).observe([0.7])([0.5, 1.0])
    array([0, 1])
    """

    def __init__(self, law: Any, at: Any = None, scale: Scale = 1.0) -> None:
        super().__init__(law, 1, at, scale)


class PoissonProcess(MeasureProcess):
    """The Poisson process whose mean on a set A is ``weight * measure(A)``.

    Parameters
    ----------
    measure : Measure
        Any measure of :mod:`pointproc.measures`, or anything that :func:`as_law` takes.
    weight : float
        For a law, the expected number of points in all.

    Examples
    --------
    >>> import pointproc as pp
    >>> x = sp.Symbol("x")
    >>> PoissonProcess.from_intensity(x ** sp.Rational(-3, 4), {x: (0, 16)}).mean(pp.Box(16))
    8.0
    """

    filtration = PoissonFiltration()

    def __init__(self, measure: Any, weight: float = 1.0) -> None:
        self.measure = measure if isinstance(measure, Measure) else as_law(measure)
        self.weight = as_positive(weight, "weight")

    @staticmethod
    def from_intensity(expr: Any, support: Mapping[sp.Symbol, tuple[Any, Any]]) -> "PoissonProcess":
        """Return the Poisson process with an intensity, on a rectangle ``{x: (low, high), ...}``.

        The total mass may be infinite. A set of infinite mass raises :class:`InfiniteMass`.
        """
        measure = DensityMeasure(expr, support)
        measure.require_non_negative()
        return PoissonProcess(measure)

    @property
    def _source(self) -> Source:
        return Scatter(self.measure, self.weight)
