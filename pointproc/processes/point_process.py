"""Point processes: the base to extend, and the bases of those that the framework samples."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from pointproc._util.checks import (
    Floats,
    Seed,
    as_count,
    as_positive,
    as_rows,
    as_sample,
    one_or_many,
    require_dimension,
)
from pointproc._util.chunks import even_shares
from pointproc._util.frozen import Frozen, cached_property
from pointproc.errors import NoCompensator, NoDensity
from pointproc.geometry import Ball, Box, Rectangles, Region, as_region
from pointproc.geometry.tiles import Span
from pointproc.normalisation import Normalisation
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes.count_laws import at_least, fewer_than, law_of_count
from pointproc.processes.paths.point_path import PointPath
from pointproc.processes.process import SetIndexedProcess, Wrapper
from pointproc.processes.simulation import runner
from pointproc.processes.simulation.partition import Patch, patches
from pointproc.processes.simulation.realisations import Realisations
from pointproc.processes.simulation.sources import Plan, Realised, Request, Requests, Source

_POINTS_PER_BATCH = 10**6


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
        """Return one realisation's points between two corners; any beyond them are ignored.

        Parameters
        ----------
        low : ndarray of shape (d,)
            The lower corner.
        high : ndarray of shape (d,)
            The upper corner.
        rng : numpy.random.Generator
            The source of randomness.

        Returns
        -------
        array_like of shape (m, d)
            The points.
        """

    def observe(self, sample: ArrayLike) -> PointPath:
        return cast(PointPath, super().observe(sample))

    def sample(self, region: Region, *, rng: Seed = None) -> PointPath:
        return cast(PointPath, super().sample(region, rng=rng))

    @cached_property
    def local_map(self) -> Normalisation:
        """The centre and scale that turn original coordinates into local ones."""
        return Normalisation(Centre.origin(self.dim))

    @property
    def point_source(self) -> Source:
        """What its points are read from. Processes with equal sources share them."""
        return _Drawn(self)

    def offsets_of(self, region: Region) -> Rectangles:
        """Return a local set's rectangles, as offsets from the centre."""
        if not self.defined_on.covers(as_region(region, self.dim).rectangles).all():
            raise ValueError(f"{region} enters an orthant that has mass but was given no scale")
        return self.local_map.to_offsets(region.rectangles)

    def requests(self, regions: Sequence[Region], *, within: bool) -> Requests:
        wanted = (self.patches_for(self.offsets_of(x), located=within) for x in regions)
        yield Request(self.point_source, [patch for group in wanted for patch in group])

    def path_of(self, realised: Realised, region: Region | None) -> PointPath:
        drawn = self.points_of(realised, region)
        return PointPath.of(drawn, region or self.defined_on, is_whole=region is None)

    def points_of(self, realised: Realised, region: Region | None) -> Realisations:
        """Return its points, in local coordinates."""
        drawn = realised[self.point_source]
        return drawn.moved_to(self.local(drawn))

    def local(self, drawn: Realisations) -> Floats:
        """Return the local coordinates of each row that was drawn; NaN if it gives no point.

        Parameters
        ----------
        drawn : Realisations
            The points that were drawn or observed.

        Returns
        -------
        ndarray of shape (len(drawn), d)
            The local coordinates.
        """
        return drawn.local(self.local_map)

    def patches_for(self, boxes: Rectangles, *, located: bool) -> list[Patch]:
        """Return the parts of the source's space that decide the points at these offsets."""
        return patches(self.local_map.origin, self.local_map.to_original(boxes), located=located)

    def compensator_under(self, filtration: Any) -> SetIndexedProcess:
        """Return what :class:`StarCompensator` evaluates, for a :class:`Filtration` or None.

        Parameters
        ----------
        filtration : Filtration or None
            None stands for the process's own.

        Returns
        -------
        SetIndexedProcess
            A process that reads the same source. By default :class:`NoCompensator` is raised.
        """
        raise NoCompensator(
            f"no compensator is known for {self}; pointproc.testing.check_compensator tests a guess"
        )

    @property
    def independent_draws(self) -> float | None:
        """The number of independent draws behind it: infinite if it is Poisson, None if neither."""
        return None

    @property
    def signs_of_points(self) -> Floats:
        """For each axis, the sign that all its points have there, or zero."""
        return np.zeros(self.dim)

    def log_intensity(self, points: ArrayLike) -> Floats:
        """Return the log density of the mean measure, at local points of shape ``(m, d)``.

        Parameters
        ----------
        points : array_like of shape (d,) or (m, d)
            One point, or m of them.

        Returns
        -------
        ndarray of shape (m,)
            The log intensities.
        """
        raise NoDensity(f"{self} gives its mean on sets, but no intensity")

    def count_law(self, region: Region) -> Any:
        """Return the exact law of the number of points in a set.

        Parameters
        ----------
        region : Region
            A set, in local coordinates.

        Returns
        -------
        scipy.stats frozen distribution
            Poisson for a Poisson process, and binomial for n draws. Past n = 2^62, where SciPy has
            no binomial, it is the Poisson law that equals it to rounding.

        Examples
        --------
        >>> import pointproc as pp
        >>> limit = pp.PoissonLimit(pp.copulas.Independence(), at=(0, 0))
        >>> float(limit.count_law(pp.Box((2, 3))).var())
        6.0
        """
        return law_of_count(self.mean(region), self._draws)

    @property
    def _draws(self) -> float:
        if (n := self.independent_draws) is None:
            raise TypeError(f"{self} is neither Poisson nor a count of independent draws")
        return n

    def void_probability(self, region: Region) -> float:
        """Return the probability that a set holds no point.

        Parameters
        ----------
        region : Region
            A set, in local coordinates.

        Returns
        -------
        float
            ``exp(-mean)`` for a Poisson process, and ``(1 - mean / n)**n`` for n draws.
        """
        return float(fewer_than(1, np.array([self.mean(region)]), self._draws)[0])

    def nearest_cdf(self, radius: ArrayLike, k: int = 1) -> Any:
        """Return the probability that the k-th nearest point lies within a distance of the centre.

        Parameters
        ----------
        radius : float or array_like of shape (m,)
            Euclidean distances, in local coordinates.
        k : int
            The rank, with 1 for the nearest point.

        Returns
        -------
        float or ndarray of shape (m,)
            The probability of at least k points in each ball.
        """
        radii, single = as_rows(radius, 1, "radius", infinite=False)
        means = np.array([self.mean(Ball(r, self.dim)) if r > 0 else 0.0 for r in radii[:, 0]])
        return one_or_many(at_least(as_count(k, "k", least=1), means, self._draws), single)

    def replicate(
        self, function: Callable[[Floats], Any], region: Region, size: int = 1, *, rng: Seed = None
    ) -> NDArray[Any]:
        """Return any function of the points in a set, for many independent replications.

        Parameters
        ----------
        function : callable
            From one replication's local points, of shape ``(m, d)``, to a number or an array.
            There may be no points.
        region : Region
            A set, in local coordinates.
        size : int
            The number of replications.
        rng : int or numpy.random.Generator, optional
            The seed or generator of the random numbers.

        Returns
        -------
        ndarray of shape (size, ...)
            The function's values.

        Examples
        --------
        >>> import pointproc as pp
        >>> from scipy import stats
        >>> N = pp.PoissonLimit(stats.expon(), at=0).empirical(10**30)
        >>> float(N.replicate(np.sum, pp.Box(2), size=4000, rng=0).mean().round())
        2.0
        """
        hull, size = as_region(region, self.dim).hull, as_count(size, "size")
        generator, values = np.random.default_rng(rng), []
        plans = [x.source.plan(tuple(x.patches)) for x in self.requests([hull], within=True)]
        points_in_all = size * (1 + sum(plan.points for plan in plans))
        batches = min(size, 1 + int(points_in_all / _POINTS_PER_BATCH))
        for part in even_shares(size, batches) if size else []:
            drawn = self.points_of(runner.realise([self], [hull], part, generator), hull)
            inside = region.holds(points := drawn.points)
            values += [function(points[rows[inside[rows]]]) for rows in drawn.located_rows()]
        return np.array(values)

    def log_likelihood(self, path: PointPath | ArrayLike, *, until: float | None = None) -> float:
        """Return the log density of a path's points on its region, in local coordinates.

        For k points z with intensity λ, and mean m on the region, that is
        ``sum(log λ(z)) - m`` for a Poisson process, and for n draws::

            log(n! / ((n - k)! n**k)) + sum(log λ(z)) + (n - k) log(1 - m / n)

        On a line, from the edge of the support, both equal ``sum(log dΛ/dt at z) - Λ``.

        Parameters
        ----------
        path : PointPath or array_like of shape (k,)
            The points, with the region in which they were observed; or event times. The region of
            a path from :meth:`observe` is the whole support, so a shorter record needs ``until``.
        until : float, optional
            For event times, when the record that began at 0 ends.

        Returns
        -------
        float
            The log likelihood.

        References
        ----------
        Daley and Vere-Jones (2003), *An Introduction to the Theory of Point Processes*, volume I,
        chapter 7.

        Examples
        --------
        >>> import pointproc as pp
        >>> from scipy import stats
        >>> N = pp.PoissonProcess(stats.uniform(), weight=np.e)
        >>> round(N.log_likelihood(N.observe([0.1, 0.5, 0.7])), 6)  # 3 - e
        0.281718
        """
        n = self._draws
        if until is not None:
            require_dimension(self.dim, 1, "a process of event times")
            times = path.points if isinstance(path, PointPath) else as_sample(path, 1)
            record = Box(as_positive(until, "until"))
            if isinstance(path, PointPath) and not path.region.covers(record.rectangles).all():
                raise ValueError(f"the path is known only on {path.region}, not until {until:g}")
            path = PointPath.of(Realisations.of(times), record, is_whole=False)
        if not isinstance(path, PointPath):
            raise ValueError("the likelihood depends on when the record ends; give that as until=")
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

    def _draw(self, low: Floats, high: Floats, size: int, rng: np.random.Generator) -> Realisations:
        dim = self.process.dim
        parts = [as_sample(self.process.draw(low, high, rng), dim) for _ in range(size)]
        points = np.concatenate([np.empty((0, dim)), *parts])
        replication = np.arange(size).repeat([len(part) for part in parts])
        return Realisations([(self.process.local_map.at, points)], np.empty((size, 0)), replication)


class BuiltInProcess(Frozen, PointProcess):
    """A point process that the framework samples itself."""

    def draw(self, low: Floats, high: Floats, rng: np.random.Generator) -> Floats:
        return self.sample(Span(tuple(low), tuple(high)), rng=rng).points


class DerivedProcess(Wrapper, BuiltInProcess):
    """A point process that is like another in whatever a subclass does not define."""

    process: PointProcess

    @property
    def signs_of_points(self) -> Floats:
        return self.process.signs_of_points

    @property
    def independent_draws(self) -> float | None:
        return self.process.independent_draws

    def log_intensity(self, points: ArrayLike) -> Floats:
        return self.process.log_intensity(points)

    def points_of(self, realised: Realised, region: Region | None) -> Realisations:
        return self.process.points_of(realised, region)

    def path_of(self, realised: Realised, region: Region | None) -> PointPath:
        return PointProcess.path_of(self, realised, region)

    def compensator_under(self, filtration: Any) -> SetIndexedProcess:
        return self.process.compensator_under(filtration)
