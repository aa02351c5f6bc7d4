"""The filtrations that an empirical process and a Poisson process generate themselves."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from pointproc._util.checks import Floats
from pointproc._util.frozen import Frozen
from pointproc.geometry import Orthant, Rectangles, by_orthant
from pointproc.measures import Measure
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes.compensators.filtrations import Filtration, orthant_of, own_places
from pointproc.processes.compensators.hazard_measures import (
    ConstantHazard,
    Hazard,
    IntegratedHazard,
    LineHazard,
    ProductHazard,
)
from pointproc.processes.compensators.tabulated_hazard import Future, hazard_of_futures
from pointproc.processes.measure_process import MeasureProcess
from pointproc.processes.simulation.partition import Patch
from pointproc.processes.simulation.realisations import Realisations
from pointproc.processes.simulation.sources import PoissonSource


def _log_future(measure: Measure, at: Centre, orthant: Orthant, offsets: Floats) -> Floats:
    return measure.log_masses(at, Rectangles.between(offsets, np.inf * np.array(orthant)))


def _minimal_hazard(measure: Measure, at: Centre, orthant: Orthant) -> Hazard:
    log_risk = partial(_log_future, measure, at, orthant)
    if measure.dim == 1:
        return LineHazard(measure, at, log_risk)
    future = Future(measure, at, np.ones(measure.dim), np.inf * np.array(orthant))
    return hazard_of_futures(IntegratedHazard(measure, at, log_risk), [future], -np.inf)


class MinimalFiltration(Frozen, Filtration):
    """An empirical process's own filtration: a point is at risk while it lies in the future.

    Then ``R(u) = F(E_u)``, where ``E_u`` holds all that lies beyond u in every coordinate.

    References
    ----------
    Dabrowski, Ivanoff and Kulik, *Poisson limits for empirical point processes*, Examples 2.2 to
    2.4.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> N = pp.SingleJumpProcess(stats.expon())
    >>> pp.StarCompensator(N, MinimalFiltration()).observe([2.0])([1, 5]).round(9)
    array([1., 2.])
    """

    def exits(self, process: MeasureProcess, drawn: Realisations, orthant: Orthant) -> Floats:
        return own_places(process.local(drawn), orthant)

    def log_risk(self, process: MeasureProcess, u: Floats) -> Floats:
        orthant, local_map = orthant_of(u), process.local_map
        return _log_future(process.measure, local_map.at, orthant, u * local_map.scale_in(orthant))

    def reads(self, process: MeasureProcess, rectangles: Rectangles) -> Iterable[Patch]:
        """Points beyond the sets in every coordinate are only counted."""
        offsets = process.local_map.to_offsets(rectangles)
        offsets = offsets[offsets.solid]
        for orthant, rows in by_orthant(offsets.far):
            first, last = np.abs(offsets.near[rows]).min(0), np.abs(offsets.far[rows]).max(0)
            future, beyond = (
                Rectangles.between(corner[None] * orthant, np.inf * np.array(orthant))
                for corner in (first, last)
            )
            yield from process.patches_for(future.minus(beyond), located=True)
            yield from process.patches_for(beyond, located=False)

    def hazard(self, process: MeasureProcess, orthant: Orthant) -> Hazard:
        factors: list[tuple[Hazard, slice]] = []
        for factor in process.measure.factors:
            start = factors[-1][1].stop if factors else 0
            axes = slice(start, start + factor.dim)
            at = Centre(process.local_map.at.exact[axes])
            factors.append((_minimal_hazard(factor, at, orthant[axes]), axes))
        return ProductHazard(factors) if len(factors) > 1 else factors[0][0]


class PoissonFiltration(Frozen, Filtration):
    """A Poisson process's own filtration. Nothing is depleted, so the compensator is the mean.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> N = pp.PoissonProcess(stats.uniform(), weight=8)
    >>> round(pp.StarCompensator(N, PoissonFiltration()).observe([0.1])(pp.Box(0.5)), 9)
    4.0
    """

    def check(self, process: MeasureProcess) -> None:
        if not isinstance(process.point_source, PoissonSource):
            raise ValueError(f"{process} is not a Poisson process: its points deplete its sample")

    def population(self, drawn: Realisations) -> Realisations:
        """A Poisson process depletes nothing, so the number at risk is constant: it counts as 1."""
        at, rows = drawn.blocks[0]
        nobody = np.empty(0, dtype=np.int64)
        return Realisations(
            [(at, np.full((1, rows.shape[1]), np.nan))], np.ones((drawn.size, 1)), nobody
        )

    def exits(self, process: MeasureProcess, drawn: Realisations, orthant: Orthant) -> Floats:
        return np.full_like(process.local(drawn), np.inf)

    def log_risk(self, process: MeasureProcess, u: Floats) -> Floats:
        return np.full(len(u), -np.log(process.weight))

    def reads(self, process: MeasureProcess, rectangles: Rectangles) -> Sequence[Patch]:
        return []

    def hazard(self, process: MeasureProcess, orthant: Orthant) -> Hazard:
        return ConstantHazard(process.measure, process.local_map.at, np.log(process.weight))

    def _seen_at(self, process: MeasureProcess, drawn: Realisations, orthant: Orthant) -> Floats:
        return own_places(process.local(drawn), orthant)
