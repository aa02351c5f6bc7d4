"""The one compensator formula: the number at risk, integrated against dF / R."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc._util.chunks import chunks
from pointproc._util.frozen import Frozen
from pointproc.errors import AccuracyError
from pointproc.geometry import Orthant, Rectangles, Region, as_region, by_orthant
from pointproc.measures.integration.weights import PositiveWeight, Weight, signed_integral
from pointproc.processes.compensators.filtrations import Filtration
from pointproc.processes.compensators.hazard_measures import ConstantHazard, Hazard, along
from pointproc.processes.compensators.stopped_sums import (
    is_plane_grid,
    sum_along_line,
    sum_on_grid,
    sum_stopped,
)
from pointproc.processes.compensators.tabulated_hazard import TabulatedHazard
from pointproc.processes.measure_process import MeasureProcess
from pointproc.processes.paths.path import Path, common_region
from pointproc.processes.paths.point_path import PointPath
from pointproc.processes.process import SetIndexedProcess, Wrapper
from pointproc.processes.simulation.realisations import Realisations
from pointproc.processes.simulation.sources import IidSource, Realised, Request, Requests

_PAIRS_PER_CALL = 2**19


class FilteredProcess(MeasureProcess):
    """A process with a mean measure and a filtration of its own, and so with a compensator."""

    filtration: Filtration

    def compensator_under(self, filtration: Filtration | None) -> SetIndexedProcess:
        return AtRiskIntegral(self, self.filtration if filtration is None else filtration)


class AtRiskIntegral(Frozen, Wrapper):
    """The compensator of a process that has a mean measure, under one of its filtrations."""

    process: MeasureProcess

    def __init__(self, process: MeasureProcess, filtration: Filtration) -> None:
        filtration.check(process)
        self.process, self.filtration = process, filtration

    def mean(self, region: Region) -> float:
        self.filtration.swept(as_region(region, self.dim).hull)
        return self.process.mean(region)

    @property
    def defined_on(self) -> Region:
        return common_region(self.process.defined_on, self.filtration.domain(self.dim))

    def requests(self, regions: Sequence[Region], *, within: bool) -> Requests:
        for region in regions:
            self.process.offsets_of(region)  # refuses an orthant without a scale
        swept = [self.filtration.swept(region) for region in regions]
        wanted = self.filtration.reads(self.process, Rectangles.concatenate(swept)) if swept else []
        yield Request(self.process.point_source, list(wanted))

    def path_of(self, realised: Realised, region: Region | None) -> Path:
        drawn = realised[self.process.point_source]
        if drawn.is_observed and isinstance(source := self.process.point_source, IidSource):
            source.require_possible(drawn)
        return CompensatorPath(self, drawn, self.process.path_of(realised, region))


class CompensatorPath(Path):
    """The path of a compensator: each point adds H on the part of a set where it is at risk."""

    latex_name = r"\Lambda"

    def __init__(self, compensator: AtRiskIntegral, drawn: Realisations, counts: PointPath) -> None:
        self._process, self._filtration = compensator.process, compensator.filtration
        self._drawn, self._counts = self._filtration.population(drawn), counts
        self.region = common_region(counts.region, self._filtration.domain(counts.dim))

    @property
    def points(self) -> Floats:
        return self._counts.points

    def _exits(self, orthant: Orthant) -> Floats:
        """Return the exits as unsigned offsets; zero for a placeholder that stands for no one."""
        exits = self._filtration.exits(self._process, self._drawn, orthant)
        offsets = exits * self._process.local_map.scale_in(orthant)
        offsets[: self._drawn.placeholders][~self._drawn.cell_counts.any(axis=0)] = 0
        return offsets

    def on_sets(self, sets: Sequence[Region], f: Weight | None = None) -> NDArray[Any]:
        parts = [region.rectangles for region in sets]
        values = self._on_rectangles(Rectangles.concatenate(parts), f, self._pairwise)
        stops = np.cumsum([len(part) for part in parts])
        return np.column_stack([part.sum(axis=1) for part in np.split(values, stops[:-1], axis=1)])

    def on_boxes(self, corners: Floats, f: Weight | None = None) -> NDArray[Any]:
        if self.dim == 1 and f is None:
            return self._on_line(corners[:, 0])
        return self._on_rectangles(Rectangles.between(corners), f, self._from_the_centre)

    def _on_line(self, t: Floats) -> Floats:
        """Return the values on intervals from the centre."""
        values = np.zeros((self._drawn.size, len(t)))
        for sign in 1, -1:
            scale = self._process.local_map.scale_in((sign,))[0]
            if not scale or not (is_ahead := (sizes := sign * scale * t) > 0).any():
                continue
            hazard = self._filtration.hazard(self._process, (sign,))
            if not isinstance(hazard, ConstantHazard) and sizes.max() == np.inf:
                self._process.require_density_on(Rectangles.between(t[sizes == np.inf, None]), None)
            rows = slice(None) if is_ahead.all() else is_ahead
            values[:, rows] = sum_along_line(
                along(hazard, sign), self._exits((sign,))[:, 0], self._drawn, sizes[rows]
            )
        return values

    def _on_rectangles(
        self,
        local: Rectangles,
        f: Weight | None,
        add_up: Callable[[Orthant, Rectangles, Hazard], Floats],
    ) -> Floats:
        local_map = self._process.local_map
        boxes = local_map.to_offsets(local)
        values, solid = np.zeros((self._drawn.size, len(boxes))), np.flatnonzero(boxes.solid)
        for orthant, rows in by_orthant(boxes.far[solid]):
            hazard = self._filtration.hazard(self._process, orthant)
            if f is not None or not isinstance(hazard, ConstantHazard):
                self._process.require_density_on(local[solid[rows]], f)
            total = partial(add_up, orthant, boxes[solid[rows]])
            values[:, solid[rows]] = (
                total(hazard) if f is None else self._weighted(total, orthant, f)
            )
        return values

    def _weighted(self, total: Callable[[Hazard], Floats], orthant: Orthant, f: Weight) -> Floats:
        hazard = self._filtration.quadrature(self._process, orthant)
        weight = f.of_offsets(self._process.local_map.scale_in(orthant))
        return signed_integral(
            lambda log_of: total(replace(hazard, weight=PositiveWeight(weight, log_of)))
        )

    def _from_the_centre(self, orthant: Orthant, boxes: Rectangles, hazard: Hazard) -> Floats:
        """Return the values on boxes [0, t], without the pairs where they are many."""
        sizes = np.abs(boxes.far)
        exits = np.minimum(self._exits(orthant), sizes.max(axis=0))
        at_risk = np.asarray((exits > 0).all(axis=1))
        count = at_risk.sum() / self._drawn.size
        if count * len(sizes) > 2**self.dim * (count + len(sizes)):
            sizes = np.minimum(sizes, exits[at_risk].max(axis=0))
            groups = [
                (exits[rows[keep]] * orthant, weights[keep])
                for rows, weights in self._drawn.replications()
                for keep in [at_risk[rows] & (weights > 0)]
            ]
            with suppress(AccuracyError):  # the pairs are integrated one by one instead
                terms = hazard.separable(np.r_[sizes, exits[at_risk]] * orthant)
                parts = (sum_stopped(term, groups, sizes * orthant) for term in terms)
                return sum(parts, np.zeros((len(groups), len(sizes))))
            if isinstance(hazard, TabulatedHazard) and is_plane_grid(sizes):
                hazard.span(Rectangles.between(sizes * orthant))
                return sum_on_grid(hazard, groups, sizes * orthant)
        return self._pairwise(orthant, boxes, hazard)

    def _pairwise(self, orthant: Orthant, boxes: Rectangles, hazard: Hazard) -> Floats:
        """Add, over the points, the hazard of the part of each rectangle before their exit."""
        exits = self._exits(orthant)
        values = np.empty((self._drawn.size, len(boxes)))
        if isinstance(hazard, TabulatedHazard):
            at_risk = exits[(exits > 0).all(axis=1)]
            reach = at_risk.max(axis=0, initial=0) * orthant
            needed = boxes.clip(np.minimum(reach, 0), np.maximum(reach, 0))
            hazard.span(needed[needed.solid], len(at_risk) * len(boxes))
        for columns in chunks(len(boxes), _PAIRS_PER_CALL // max(1, len(exits))):
            chunk = boxes[columns]
            near, far = np.abs(chunk.near), np.abs(chunk.far)
            through = np.asarray((exits >= far[:, None]).all(axis=2))  # these add all of it
            whole = np.flatnonzero(through.any(axis=1))
            box, point = np.nonzero((exits > near[:, None]).all(axis=2) & ~through)
            starts = np.r_[near[whole], near[box]] * orthant
            stops = np.r_[far[whole], np.minimum(far[box], exits[point])] * orthant
            wanted = Rectangles.between(starts, stops)
            if isinstance(hazard, TabulatedHazard):
                hazards = self._from_tables(hazard, wanted, through, box, point)
            else:
                hazards = np.exp(hazard.log_on(wanted))
            shares = np.zeros(through.shape)
            shares[whole] = through[whole] * hazards[: len(whole), None]
            shares[box, point] = hazards[len(whole) :]
            values[:, columns] = self._drawn.total(shares.T)
        return values

    def _from_tables(
        self,
        hazard: TabulatedHazard,
        wanted: Rectangles,
        through: Booleans,
        box: Integers,
        point: Integers,
    ) -> Floats:
        """Return H of the whole rectangles, and then of the parts that single points add.

        A part's error matters only beside what the points that outlast its rectangle add.
        """
        whole, stops_inside = through.any(axis=1), np.zeros(through.shape)
        stops_inside[box, point] = 1
        outlasting, stopping = (self._drawn.total(x.T) for x in (through, stops_inside))
        logs = np.full(len(through), -np.inf)
        logs[whole] = hazard.log_on(wanted[: whole.sum()])
        with np.errstate(divide="ignore"):
            log_floors = logs + np.log((outlasting / np.maximum(stopping, 1)).min(axis=0))
        parts = hazard.log_on(wanted[whole.sum() :], log_floors[box])
        return np.exp(np.r_[logs[whole], parts])
