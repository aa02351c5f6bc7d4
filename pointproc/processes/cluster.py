"""Cluster processes: each point of a parent process is replaced by its children."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np

from pointproc._util.checks import Floats, Integers, require_dimension
from pointproc._util.frozen import cached_property
from pointproc.errors import AccuracyError
from pointproc.geometry import Rectangles, Region, as_region
from pointproc.geometry.tiles import Span
from pointproc.laws import Law, as_law
from pointproc.measures import DensityMeasure
from pointproc.measures.integration.weights import Factor, Weight
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes.memory.batches import Batch, BatchSource, require_few_points
from pointproc.processes.memory.cluster_sizes import chances_of_sizes
from pointproc.processes.point_process import BuiltInProcess, PointProcess, as_point_process
from pointproc.processes.poisson_process import PoissonProcess
from pointproc.processes.simulation import runner
from pointproc.processes.simulation.sources import Source

_NEGLIGIBLE = 1e-13  # the expected number of children that come from beyond the margin


class ClusterProcess(BuiltInProcess):
    """The children of a process of parents, which are not themselves counted.

    Each parent has an independent number of children, and each child lies at its parent plus an
    independent draw from ``spread``. Parents outside a set send children into it, so there is no
    edge effect. With Poisson parents and no spread, it is the compound Poisson process.

    Parameters
    ----------
    parents : PointProcess
        In any dimension.
    sizes : int, mapping or discrete distribution of SciPy
        The number of children: fixed, as ``{size: chance}``, or such as ``stats.geom(0.5)``.
    spread : Law, optional
        Or anything that :func:`as_law` takes. By default, children lie on their parent.

    Attributes
    ----------
    size_chances : ndarray
        The chances of 0, 1, 2, ... children.

    References
    ----------
    Neyman and Scott (1958), Statistical approach to problems of cosmology, *JRSS B* 20.
    Brix and Kendall (2002), Simulation of cluster point processes without edge effects, *Advances
    in Applied Probability* 34.

    Examples
    --------
    >>> import pointproc as pp, sympy as sp
    >>> from scipy import stats
    >>> plane = {z: (-sp.oo, sp.oo) for z in sp.symbols("x y")}
    >>> parents = pp.PoissonProcess.from_intensity(2, plane)
    >>> thomas = ClusterProcess(parents, stats.poisson(5), stats.multivariate_normal([0, 0]))
    >>> round(thomas.mean(pp.Box((1, 3))), 8)
    30.0
    """

    def __init__(self, parents: PointProcess, sizes: Any, spread: Any = None) -> None:
        self.parents, self.size_chances = as_point_process(parents), chances_of_sizes(sizes)
        self.size_chances.flags.writeable = False
        self.spread = None if spread is None else as_law(spread)
        if self.spread is not None:
            require_dimension(self.spread.dim, parents.dim, "the spread")
        self._mean_size = float(np.arange(len(self.size_chances)) @ self.size_chances)

    def _key(self) -> Hashable:
        return self.parents, self.size_chances.tobytes(), self.spread

    def __repr__(self) -> str:
        sizes = f"<sizes with mean {self._mean_size:.6g}>"
        return f"ClusterProcess({self.parents}, {sizes}, spread={self.spread})"

    @property
    def dim(self) -> int:
        return self.parents.dim

    @property
    def defined_on(self) -> Region:
        return self.parents.defined_on

    @property
    def stated_in(self) -> tuple[Any, ...]:
        return self.parents.stated_in

    @property
    def signs_of_points(self) -> Floats:
        signs = self.parents.signs_of_points
        if self.spread is None:
            return signs
        low, high = self.spread.extent(Centre.origin(self.dim))
        return np.where(np.where(signs > 0, low >= 0, high <= 0), signs, 0.0)

    @property
    def point_source(self) -> Source:
        return BatchSource(self, self._draw, self._rough_count)

    @cached_property
    def _flat(self) -> tuple[float, Floats, Floats] | None:
        """The intensity and the support's corners, if the parents are homogeneous and Poisson."""
        parents = self.parents
        if not (
            isinstance(parents, PoissonProcess) and isinstance(parents.measure, DensityMeasure)
        ):
            return None
        if not parents.measure.expr.is_number or type(parents) is not PoissonProcess:
            return None
        rate = parents.weight * float(parents.measure.expr)
        return rate, *parents.measure.extent(Centre.origin(self.dim))

    @property
    def _has_parents_mean(self) -> bool:
        """Whether moving the children leaves their mean as it was."""
        return self.spread is None or (self._flat is not None and np.isinf(self._flat[1:]).all())

    def mean(self, region: Region) -> float:
        if self.spread is None or self._has_parents_mean:
            return self._mean_size * self.parents.mean(region)
        if not len(boxes := as_region(region, self.dim).rectangles):
            return 0.0
        around, missed = self._around(self.spread, boxes.low.min(axis=0), boxes.high.max(axis=0))
        chance = Weight((Factor(partial(_chance_of_landing, self.spread, boxes)),))
        mean = self._mean_size * self.parents.mean_of(chance, around)
        if missed > 1e-9 * mean:
            raise AccuracyError(f"{region} is too far from the parents for a mean accurate to 1e-8")
        return mean

    def mean_of(self, f: Weight, region: Region) -> float:
        if not self._has_parents_mean:
            raise AccuracyError("no formula is known for this mean; estimate it with simulate")
        return self._mean_size * self.parents.mean_of(f, region)

    def _around(self, spread: Law, low: Floats, high: Floats) -> tuple[Span, float]:
        """Return where the parents that matter lie, and about how many children that misses."""
        origin = Centre.origin(self.dim)
        first, last = spread.extent(origin)
        margin = np.abs(spread.sample(100, rng=0)).max(axis=0)

        def span(margin: Floats) -> Span:
            return Span(
                tuple(low - np.minimum(last, margin)), tuple(high - np.maximum(first, -margin))
            )

        for _ in range(200):
            margin = 1.5 * margin
            outside = Rectangles.whole(self.dim).minus(Rectangles(-margin[None], margin[None]))
            chance = np.exp(spread.log_masses(origin, outside)).sum()
            if chance < _NEGLIGIBLE:
                missed = chance * self._mean_size * max(1, self._parents_in(span(2 * margin)))
                if missed < _NEGLIGIBLE:
                    return span(margin), missed
        raise AccuracyError(
            f"the tails of {spread} bring children from parents at any distance. Parents of a "
            "constant intensity can still be simulated, and have a mean if they fill the space"
        )

    def _parents_in(self, region: Region) -> float:
        requests = self.parents.requests([region], within=True)
        return sum(x.source.plan(tuple(x.patches)).points for x in requests)

    def _parents_region(self, low: Floats, high: Floats) -> Region:
        if self.spread is None:
            return Span(tuple(low), tuple(high)) & self.defined_on
        return self._around(self.spread, low, high)[0]

    def _is_drawn_backwards(self, low: Floats, high: Floats) -> bool:
        is_bounded = bool(np.isfinite(high - low).all())
        if self.spread is None or self._flat is None or not is_bounded:
            return False
        # Otherwise there are fewer parents in all than there would be tries.
        _, first, last = self._flat
        return bool((last - first).prod() > self._mean_size * (high - low).prod())

    def _rough_count(self, low: Floats, high: Floats) -> float:
        if self._flat is not None and self._is_drawn_backwards(low, high):
            squares = np.arange(len(self.size_chances)) ** 2 @ self.size_chances
            return float(self._flat[0] * (high - low).prod() * squares)
        return (1 + self._mean_size) * self._parents_in(self._parents_region(low, high))

    def _draw(self, low: Floats, high: Floats, size: int, rng: np.random.Generator) -> Batch:
        if self._is_drawn_backwards(low, high):
            return self._draw_backwards(low, high, size, rng)
        region = self._parents_region(low, high)
        drawn = self.parents.points_of(runner.realise([self.parents], [region], size, rng), region)
        places = drawn.points[drawn.placeholders :]
        is_present = region.holds(places)
        places, labels = places[is_present], drawn.replication[is_present]
        children, parent = self._children(places, self.size_chances, rng)
        inside = Span(tuple(low), tuple(high)).holds(children)
        return children[inside], labels[parent[inside]]

    def _children(
        self, places: Floats, chances: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Integers]:
        counts = rng.choice(len(chances), len(places), p=chances)
        require_few_points(counts.sum())
        parent = np.arange(len(places)).repeat(counts)
        if self.spread is None:
            return places[parent], parent
        return places[parent] + self.spread.sample(len(parent), rng=rng), parent

    def _draw_backwards(
        self, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Batch:
        """Draw children in the window, then their parents, however far off, and their siblings.

        A cluster with k points in the window is so proposed k times too often, and is kept with
        chance 1 / k. Seen from one of its children, a cluster's size is biased by that size.
        """
        assert self._flat is not None
        assert self.spread is not None
        rate, first, last = self._flat
        counts = rng.poisson(rate * self._mean_size * (high - low).prod(), size)
        eldest = rng.uniform(low, high, (counts.sum(), self.dim))
        places = eldest - self.spread.sample(len(eldest), rng=rng)
        biased = np.arange(len(self.size_chances)) * self.size_chances / self._mean_size
        siblings, parent = self._children(places, biased[1:], rng)
        inside = Span(tuple(low), tuple(high)).holds(siblings)
        is_kept = rng.random(len(eldest)) * (1 + np.bincount(parent, inside, len(eldest))) < 1
        is_kept &= Span(tuple(first), tuple(last)).holds(places)
        inside &= is_kept[parent]
        labels = np.arange(size).repeat(counts)
        return np.r_[eldest[is_kept], siblings[inside]], np.r_[
            labels[is_kept], labels[parent[inside]]
        ]


def _chance_of_landing(spread: Law, boxes: Rectangles, places: Floats) -> Floats:
    """Return the chance that a child of a parent at each place lies in some disjoint boxes."""
    origin, chances = Centre.origin(spread.dim), np.zeros(len(places))
    for low, high in zip(boxes.low, boxes.high, strict=True):
        moved = Rectangles(low - places, high - places)
        chances += np.exp(spread.log_masses(origin, moved, np.log(1e-30)))
    return chances
