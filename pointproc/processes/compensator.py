"""The *-compensator: the number at risk, integrated against dF / R."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointproc.checks import Floats
from pointproc.errors import AccuracyError
from pointproc.frozen import Frozen
from pointproc.geometry import Orthant, Rectangles, Region, as_region, by_orthant
from pointproc.processes.cloud import Cloud
from pointproc.processes.filtrations import Filtration
from pointproc.processes.paths import Function, Path, PointPath, common_region
from pointproc.processes.points import MeasureProcess
from pointproc.processes.process import Needs, SetIndexedProcess
from pointproc.processes.sources import Sample, Source
from pointproc.processes.stopped_sums import sum_stopped

_PAIRS_PER_CALL = 2**19


class StarCompensator(Frozen, SetIndexedProcess):
    """The increasing Λ for which N - Λ has mean zero on every increment, given its strong past.

    With F the law and R(u) the probability of being at risk at u::

        Λ(A) = ∫_A (number at risk at u) dF(u) / R(u)

    Parameters
    ----------
    process : EmpiricalPointProcess or PoissonProcess
        The process N.
    filtration : Filtration, optional
        By default the process's own: minimal, or Poisson.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> N = pp.EmpiricalPointProcess(stats.expon(scale=2), n=4, scale=0.5)
    >>> round(StarCompensator(N).observe([0.2, 0.7, 1.3, 3.1])(pp.Box(2)), 10)
    1.45
    """

    def __init__(self, process: MeasureProcess, filtration: Filtration | None = None) -> None:
        if not isinstance(process, MeasureProcess):
            raise TypeError(
                f"a compensator is known for an empirical or a Poisson process, not for {process}. "
                "For a sum, add the terms' compensators under one filtration"
            )
        if not isinstance(filtration, Filtration | None):
            raise TypeError(
                f"expected a Filtration, such as MinimalFiltration(), not {filtration!r}"
            )
        self.process = process
        self.filtration = process.filtration if filtration is None else filtration
        self.filtration.check(process)

    @property
    def dim(self) -> int:
        return self.process.dim

    def mean(self, region: Region) -> float:
        self.filtration.swept(as_region(region, self.dim))
        return self.process.mean(region)

    def _needs(self, regions: Sequence[Region], *, within: bool) -> Needs:
        for region in regions:
            self.process._offsets(region)  # refuses an orthant without a scale
        swept = [self.filtration.swept(region) for region in regions]
        wanted = self.filtration.reads(self.process, Rectangles.concatenate(swept)) if swept else []
        yield self.process._source, list(wanted)

    def _path(self, clouds: Mapping[Source, Cloud], region: Region | None) -> Path:
        cloud = clouds[self.process._source]
        if cloud.is_observed and isinstance(source := self.process._source, Sample):
            source.require_possible(cloud)
        return CompensatorPath(self, cloud, self.process._path(clouds, region))


class CompensatorPath(Path):
    """The path of a compensator: each point adds H on the part of a set where it is at risk."""

    _symbol = r"\Lambda"

    def __init__(self, compensator: StarCompensator, cloud: Cloud, counts: PointPath) -> None:
        self._process, self._filtration = compensator.process, compensator.filtration
        self._cloud, self._counts = self._filtration.population(cloud), counts
        self.region = common_region(counts.region, self._filtration.domain(counts.dim))

    @property
    def points(self) -> Floats:
        return self._counts.points

    def _exits(self, orthant: Orthant) -> Floats:
        """Return the exits as unsigned offsets; zero for a stand-in that stands for no one."""
        exits = self._filtration.exits(self._process, self._cloud, orthant)
        crowds = self._cloud.crowds
        present = np.r_[crowds.any(axis=0), np.ones(len(exits) - crowds.shape[1], dtype=bool)]
        return np.where(present[:, None], exits, 0) * self._process.frame.scale_in(orthant)

    def _on_sets(self, sets: Sequence[Region]) -> NDArray[Any]:
        parts = [region.rectangles for region in sets]
        values = self._on_rectangles(Rectangles.concatenate(parts))
        stops = np.cumsum([len(part) for part in parts])
        return np.column_stack([part.sum(axis=1) for part in np.split(values, stops[:-1], axis=1)])

    def _on_boxes(self, corners: Floats) -> NDArray[Any]:
        boxes = self._process.frame.to_offsets(Rectangles.between(corners))
        values, solid = np.zeros(len(corners)), np.flatnonzero(boxes.solid)
        for orthant, rows in by_orthant(boxes.far[solid]):
            values[solid[rows]] = self._in_orthant(orthant, boxes[solid[rows]])
        return values

    def _in_orthant(self, orthant: Orthant, boxes: Rectangles) -> Floats:
        """Return the values on boxes from the centre, avoiding the pairs where they are many."""
        hazard, sizes = self._filtration.hazard(self._process, orthant), np.abs(boxes.far)
        exits = np.minimum(self._exits(orthant), sizes.max(axis=0))
        at_risk = (exits > 0).all(axis=1)
        stops, weights = exits[at_risk], self._cloud.weights[at_risk]
        if len(stops) * len(sizes) > 2**self.dim * (len(stops) + len(sizes)):
            sizes = np.minimum(sizes, stops.max(axis=0))
            with suppress(AccuracyError):  # the pairs are integrated one by one instead
                terms = hazard.separable(
                    np.r_[sizes, np.minimum(stops, sizes.max(axis=0))] * orthant
                )
                parts = (sum_stopped(x, stops * orthant, weights, sizes * orthant) for x in terms)
                return sum(parts, np.zeros(len(sizes)))
        return self._pairwise(orthant, boxes, hazard.log_on)[0]

    def _on_rectangles(
        self, local: Rectangles, log_factor: Callable[[Floats], Floats] | None = None
    ) -> Floats:
        """Return each replication's value on each rectangle, or its integral of a factor."""
        boxes = self._process.frame.to_offsets(local)
        values, solid = np.zeros((self._cloud.size, len(boxes))), np.flatnonzero(boxes.solid)
        for orthant, rows in by_orthant(boxes.far[solid]):
            log_on = self._filtration.hazard(self._process, orthant).log_on
            if log_factor is not None:
                quadrature = self._filtration.quadrature(self._process, orthant)
                log_on = partial(quadrature.log_on, log_factor=log_factor)
            values[:, solid[rows]] = self._pairwise(orthant, boxes[solid[rows]], log_on)
        return values

    def _pairwise(
        self, orthant: Orthant, boxes: Rectangles, log_on: Callable[[Rectangles], Floats]
    ) -> Floats:
        """Add, over the points, the hazard of the part of each rectangle before their exit."""
        exits = self._exits(orthant)
        values = np.empty((self._cloud.size, len(boxes)))
        step = max(1, _PAIRS_PER_CALL // max(1, len(exits)))
        for first in range(0, len(boxes), step):
            chunk = boxes[first : first + step]
            near, far = np.abs(chunk.near), np.abs(chunk.far)
            through = np.asarray((exits >= far[:, None]).all(axis=2))  # these add all of it
            whole = np.flatnonzero(through.any(axis=1))
            box, point = np.nonzero((exits > near[:, None]).all(axis=2) & ~through)
            starts = np.r_[near[whole], near[box]] * orthant
            stops = np.r_[far[whole], np.minimum(far[box], exits[point])] * orthant
            hazards = np.exp(log_on(Rectangles.between(starts, stops)))
            shares = np.zeros(through.shape)
            shares[whole] = through[whole] * hazards[: len(whole), None]
            shares[box, point] = hazards[len(whole) :]
            values[:, first : first + step] = self._cloud.total(shares.T)
        return values

    def _integral(self, f: Function, region: Region) -> float:
        """Write f as a difference of two smooth positive functions, which quadrature needs."""
        rectangles, to_local = region.rectangles, self._process.frame.to_local

        def total(part: Function) -> float:
            def log_factor(offsets: Floats) -> Floats:
                return np.log(part(f(to_local(offsets)))) if len(offsets) else np.empty(0)

            return float(self._on_rectangles(rectangles, log_factor).sum())

        signs: set[float] = set()

        def size(values: Floats) -> Floats:
            signs.update(np.unique(np.sign(values)))
            if {-1, 1} <= signs:
                raise _ChangesSign(np.abs(values).mean())
            return np.abs(values)

        try:
            return total(size) * (-1 if -1 in signs else 1)
        except _ChangesSign as change:
            level = change.args[0]
        return total(lambda x: np.hypot(x, level) + x / 2) - total(
            lambda x: np.hypot(x, level) - x / 2
        )


class _ChangesSign(Exception):
    """The function takes both signs. The argument is its typical size."""
