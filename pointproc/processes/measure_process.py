"""Point processes whose mean is a measure."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, as_rows
from pointproc.errors import InfiniteMass, NoDensity
from pointproc.geometry import Box, Rectangles, Region, as_region, by_orthant
from pointproc.measures import Measure
from pointproc.measures.integration.curved_sets import around, indicator_of
from pointproc.measures.integration.weighted import WeightedMeasure
from pointproc.measures.integration.weights import PositiveWeight, Weight, signed_integral
from pointproc.numerics.evaluation.logspace import Signed, from_log
from pointproc.processes.point_process import BuiltInProcess
from pointproc.processes.simulation.sources import Requests


class MeasureProcess(BuiltInProcess):
    """A point process whose mean is ``weight`` times a ``measure``, in local coordinates."""

    measure: Measure
    weight: float

    @property
    def dim(self) -> int:
        return self.measure.dim

    def mean(self, region: Region) -> float:
        if as_region(region, self.dim).is_curved:
            return self.mean_of(indicator_of(region), around(region))
        logs = self.measure.log_masses(self.local_map.at, self.offsets_of(region))
        return float(from_log(np.log(self.weight) + np.logaddexp.reduce(logs)))

    def mean_of(self, f: Weight, region: Region) -> float:
        if region.is_curved:
            return self.mean_of(indicator_of(region) * f, around(region))
        boxes = self.measure.clipped(self.local_map.at, self.offsets_of(region))
        self.require_density_on(region.rectangles[boxes.solid], f)
        boxes = boxes[boxes.solid]
        total = 0.0
        for orthant, rows in by_orthant(boxes.far):
            of_offsets = f.of_offsets(self.local_map.scale_in(orthant))
            total += signed_integral(partial(self._integral, boxes[rows], of_offsets))
        return total

    def _integral(self, boxes: Rectangles, f: Weight, log_of: Callable[[Signed], Floats]) -> float:
        weighted = WeightedMeasure(self.measure, self.local_map.at, None, PositiveWeight(f, log_of))
        logs = weighted.log_integrals(boxes)
        return float(np.exp(np.log(self.weight) + np.logaddexp.reduce(logs)))

    def require_density_on(self, local: Rectangles, f: Weight | None) -> None:
        """Refuse to integrate over mass at the far end of an axis, unless f vanishes there."""
        local = local[np.flatnonzero(np.isinf(local.far).any(axis=1))]
        if not len(local) or (f is not None and f.vanishes_far_out(local)):
            return
        if self.measure.has_mass_at_infinity(self.local_map.at, self.local_map.to_offsets(local)):
            raise NoDensity(
                "this set is unbounded, and holds mass at the far end of an axis, which has no "
                "density. Means and counts on boxes include it; an integral, a compensator or a "
                "curved set needs a bounded set, or a function that vanishes at infinity"
            )

    @property
    def stated_in(self) -> tuple[sp.Symbol, ...]:
        return self.measure.coordinates

    def log_intensity(self, points: ArrayLike) -> Floats:
        local = as_rows(points, self.dim, "points", infinite=False)[0]
        scales = np.broadcast_to(self.local_map.scales_of(local), local.shape)
        logs = self.measure.log_density_anywhere(self.local_map.at, local * scales)
        return np.nan_to_num(np.log(scales).sum(axis=1)) + logs + np.log(self.weight)

    @property
    def signs_of_points(self) -> Floats:
        low, high = self.measure.extent(self.local_map.at)
        return (low >= 0).astype(float) - (high <= 0)

    @property
    def independent_draws(self) -> float:
        return self.point_source.size or np.inf

    def requests(self, regions: Sequence[Region], *, within: bool) -> Requests:
        if len(regions) > 32:  # so many sets may cut space into more cells than it has points
            reach = Rectangles.concatenate(region.rectangles for region in regions).reach
            hulls = [Box(corner) for corner in reach.values()]
            with suppress(InfiniteMass):
                if sum(map(self.mean, hulls)) < len(regions) ** min(self.dim, 2):
                    regions, within = hulls, True
        return super().requests(regions, within=within)
