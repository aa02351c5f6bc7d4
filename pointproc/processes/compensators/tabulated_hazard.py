"""dF / R from tables, where R is made of the masses of boxes and each of those is costly.

That is so across a curved seam, and in three or four dimensions. Tables of the density give R
everywhere at once, and tables of the quotient give H. What they cannot vouch for is integrated.
"""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

import numpy as np

from pointproc._util.checks import Floats
from pointproc.errors import AccuracyError
from pointproc.geometry import Rectangles
from pointproc.measures import Measure
from pointproc.measures.integration.shared_tables import SharedTables, count_rays, kinks_of_futures
from pointproc.numerics.quadrature.cubature import TOLERANCE
from pointproc.numerics.quadrature.table import Separable
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes.compensators.hazard_measures import (
    Hazard,
    IntegratedHazard,
    rungs_between,
)

_PAIRS_PER_VALUE = 1000  # of rays, which cost as much as one value by quadrature
_MOST_PASSES = 8
_NODES_PER_REFINEMENT = 100
_MOST_LOST = 0.2
_THIN = 0.02  # of the longest side on the same axis
_LOG_NEGLIGIBLE = np.log(1e-20)  # of the largest R
_FAR = 1000  # times the hull; no seam is looked at beyond


class Future(NamedTuple):
    """One term of R(u): the mass from ``stretch * u`` to ``end``, which are offsets from ``at``."""

    measure: Measure
    at: Centre
    stretch: Floats
    end: Floats

    def beyond(self, u: Floats) -> Rectangles:
        """Return its box at each u, within the support."""
        return self.measure.clipped(self.at, Rectangles.between(self.stretch * u, self.end))


def hazard_of_futures(
    careful: IntegratedHazard, futures: Sequence[Future], log_outside: float
) -> Hazard:
    """Return the quickest form of a hazard whose R is ``exp(log_outside)`` plus some futures."""
    measure = careful.measure
    if len(measure.factors) == measure.dim or not measure.has_density:
        return careful  # with independent coordinates, R is cheap
    if measure.dim in (3, 4) or (measure.dim == 2 and measure.has_curved_seams):
        return TabulatedHazard(careful, futures, log_outside)
    return careful


class TabulatedHazard(Hazard):
    """A hazard that keeps its tables for as long as they span the boxes that it is asked about."""

    def __init__(
        self, careful: IntegratedHazard, futures: Sequence[Future], log_outside: float
    ) -> None:
        self._careful, self._futures, self._log_outside = careful, futures, log_outside
        self._hull: Rectangles | None = None
        self._tables: SharedTables | None = None

    def span(self, boxes: Rectangles, values: float = np.inf) -> None:
        """Make the tables at once, for so many values within some boxes, if they repay it."""
        if len(boxes):
            self._tables_for(boxes, values)

    def log_on(self, boxes: Rectangles, log_floors: Floats | float = -np.inf) -> Floats:
        """Return log H, whose error matters only beside its sum with ``exp(log_floors)``."""
        logs = np.full(len(boxes), np.nan)
        if len(boxes) and (tables := self._tables_for(boxes)):
            # Thin boxes come last: they could use up the room that the others need in the tables.
            sides, floors = boxes.high - boxes.low, np.broadcast_to(log_floors, len(boxes))
            is_thin = (sides < _THIN * sides.max(axis=0)).any(axis=1)
            for rows in ~is_thin, is_thin:
                logs[rows] = tables.log_integrals(boxes[rows], floors[rows])
            self._fill_from_smaller_tables(logs, boxes, floors)
        if (is_left := np.isnan(logs)).any():
            logs[is_left] = self._careful.log_on(boxes[is_left])
        return logs

    def _fill_from_smaller_tables(self, logs: Floats, boxes: Rectangles, floors: Floats) -> None:
        """Give tables of their own to the boxes that are lost beside the hull, along each axis."""
        assert self._hull is not None
        shares = np.abs(boxes.far) / np.abs(self._hull.far)
        is_lost = np.isnan(logs) & (shares.min(axis=1) < _THIN)
        for axis in range(shares.shape[1]):
            if (rows := is_lost & (shares.argmin(axis=1) == axis)).any():
                smaller = TabulatedHazard(self._careful, self._futures, self._log_outside)
                logs[rows] = smaller.log_on(boxes[rows], floors[rows])

    def separable(self, corners: Floats) -> Sequence[Separable]:
        rungs = Rectangles.between(rungs_between(corners))
        tables = self._tables_for(rungs) if corners.shape[1] > 2 else None
        if tables and not np.isnan(tables.log_integrals(rungs)).any():
            return tables.separable()
        return self._careful.separable(corners)

    def _tables_for(self, boxes: Rectangles, values: float = np.inf) -> SharedTables | None:
        low, high = boxes.low.min(axis=0, keepdims=True), boxes.high.max(axis=0, keepdims=True)
        if self._hull is None or (low < self._hull.low).any() or (high > self._hull.high).any():
            self._hull, self._tables = Rectangles(low, high), None
            with suppress(AccuracyError):
                self._tables = self._tabulate(self._hull, values)
        return self._tables

    def _tabulate(self, hull: Rectangles, values: float) -> SharedTables:
        measure, at = self._careful.measure, self._careful.at
        if not (hull := measure.clipped(at, hull)).solid.all() or np.isinf(hull.far).any():
            raise AccuracyError("a table of the hazard needs a bounded box with volume")
        # The table on each ray reads those of all the rays beyond it, and a mixture has many.
        futures = ((x.measure, x.at, x.beyond(hull.near)) for x in self._futures)
        pairs = count_rays(measure, at, hull) * sum(itertools.starmap(count_rays, futures))
        if measure.dim > 2 and pairs > _PAIRS_PER_VALUE * values:
            raise AccuracyError("so few values do not repay the tables")
        risk = _Risk(self._futures, self._log_outside, hull)
        density = SharedTables.of(measure, at, hull, risk.kinks())
        _require_mass(density.log_integrals(hull), measure.log_masses(at, hull))
        log_risk = risk.log_at if measure.dim == 2 else risk.log_on_grid
        return density.times(lambda u: -log_risk(u))


class _Risk:
    """R within a hull, from a table of each future."""

    def __init__(self, futures: Sequence[Future], log_outside: float, hull: Rectangles) -> None:
        self._log_outside, self._hull = log_outside, hull
        self._futures = [x for x in futures if x.beyond(hull.near).solid.all()]
        self._log_largest = float(self._integrated(hull.near)[0])
        if self._log_largest == -np.inf:
            raise AccuracyError("nothing is at risk in this box")
        self._tables: list[SharedTables] = []
        boxes, self._log_cut_off = [x.beyond(hull.near) for x in self._futures], -np.inf
        if hull.low.shape[1] == 2:  # no table follows a seam without end
            for k, future in enumerate(self._futures):
                boxes[k], log_rest = self._bounded(future, boxes[k])
                self._log_cut_off = np.logaddexp(self._log_cut_off, log_rest)
            if self._log_cut_off > self._log_largest + _LOG_NEGLIGIBLE + 1:
                return  # the tail is heavy, so each R is integrated
        pairs = zip(self._futures, boxes, strict=True)
        self._tables = [SharedTables.of(x.measure, x.at, box) for x, box in pairs]
        _require_mass(self._tabulated(hull.near), np.array([self._log_largest]))

    def _bounded(self, future: Future, box: Rectangles) -> tuple[Rectangles, float]:
        """Return a bounded part of a box, and the log mass of the rest, if possible negligible."""
        if not (is_endless := np.isinf(box.far[0])).any():
            return box, -np.inf
        for times in 2.0 ** np.arange(1, 9):
            limit = np.where(is_endless, times * future.stretch * np.abs(self._hull.far[0]), np.inf)
            part = box.clip(-limit, limit)
            log_rest = np.logaddexp.reduce(future.measure.log_masses(future.at, box.minus(part)))
            if log_rest < self._log_largest + _LOG_NEGLIGIBLE:
                break
        return part, float(log_rest)

    def kinks(self) -> list[Floats]:
        """Return the offsets on each axis at which R may be less than smooth."""
        found = [[np.empty(0)] * self._hull.low.shape[1]]
        for k, future in enumerate(self._futures):
            places = self._turns_of(future) if len(future.end) == 2 else self._tables[k].borders
            found.append([x / a for x, a in zip(places, future.stretch, strict=True)])
        return [np.concatenate(axis) for axis in zip(*found, strict=True)]

    def _turns_of(self, future: Future) -> list[Floats]:
        box = future.beyond(self._hull.near)
        reach = _FAR * np.abs(self._hull.far[0]) * future.stretch
        limit = np.where(np.isinf(box.far[0]), reach, np.inf)
        return kinks_of_futures(future.measure, future.at, box.clip(-limit, limit))

    def _integrated(self, u: Floats) -> Floats:
        floor = self._log_outside + np.log(1e-12)
        terms = (x.measure.log_masses(x.at, x.beyond(u), floor) for x in self._futures)
        return reduce(np.logaddexp, terms, np.full(len(u), self._log_outside))

    def _tabulated(self, u: Floats) -> Floats:
        logs = np.full(len(u), self._log_outside)
        for future, tables in zip(self._futures, self._tables, strict=True):
            with np.errstate(invalid="ignore"):
                logs = np.logaddexp(logs, tables.log_integrals(future.beyond(u), self._log_floor))
        return np.where(self._log_cut_off <= logs + np.log(TOLERANCE / 20), logs, np.nan)

    @property
    def _log_floor(self) -> float:
        return self._log_outside - np.log(max(len(self._futures), 1))

    def log_at(self, columns: Sequence[Floats]) -> Floats:
        """Return log R at points in the plane, which are given by two arrays that broadcast."""
        first, second = np.broadcast_arrays(*columns)
        u = np.column_stack([first.ravel(), second.ravel()])
        logs = self._tabulated(u) if self._tables else np.full(len(u), np.nan)
        # A few are lost to rounding, next to a seam where R vanishes. They are left as NaN.
        if (is_left := np.isnan(logs)).mean() > _MOST_LOST:
            logs[is_left] = self._integrated(u[is_left])
        logs[logs == -np.inf] = np.inf  # where R is 0, so is dF
        return logs.reshape(first.shape)

    def log_on_grid(self, columns: Sequence[Floats]) -> Floats:
        """Return log R on an open grid."""
        ticks = [x.ravel() for x in columns]
        # The errors vary slowly, so some of the nodes can speak for all.
        some = [np.r_[x[:-1:3], x[-1]] for x in ticks]
        outside = np.exp(self._log_outside - self._log_largest)
        for _ in range(_MOST_PASSES):
            risk, error = outside + self._on_grid(some), self._on_grid(some, errors=True)
            if not len(rough := np.flatnonzero(~(error < 1.5 * TOLERANCE * risk))):
                return np.log(outside + self._on_grid(ticks)) + self._log_largest
            chosen = rough[np.linspace(0, len(rough) - 1, _NODES_PER_REFINEMENT).astype(int)]
            places = np.unravel_index(chosen, risk.shape)
            u = np.column_stack([x[k] for x, k in zip(some, places, strict=True)])
            for future, tables in zip(self._futures, self._tables, strict=True):
                tables.refine_for(future.beyond(u), np.full(len(u), self._log_floor))
        raise AccuracyError("the tables cannot give R to enough digits")

    def _on_grid(self, ticks: Sequence[Floats], *, errors: bool = False) -> Floats:
        terms = [np.zeros([len(x) for x in ticks])] if not self._futures else []
        for future, tables in zip(self._futures, self._tables, strict=True):
            own = [a * x for a, x in zip(future.stretch, ticks, strict=True)]
            terms.append(tables.beyond_grid(own, future.end, self._log_largest, errors=errors))
        return reduce(np.add, terms)


def _require_mass(tabulated: Floats, careful: Floats) -> None:
    """Tables must find all the mass: none in a ridge between their nodes, or without a density."""
    if not np.allclose(tabulated, careful, rtol=1e-14, atol=2 * TOLERANCE):
        raise AccuracyError("the tables miss some of the mass")
