"""Tables of a density on every ray of one box, which are refined for whatever is asked of them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from pointproc._util.checks import Floats, Integers
from pointproc.errors import AccuracyError
from pointproc.geometry import Rectangles
from pointproc.measures.integration.boxes_on_rays import as_separable
from pointproc.measures.integration.driver import finder, parts_of
from pointproc.measures.integration.rays import Ray
from pointproc.measures.measure import Measure
from pointproc.numerics.evaluation.logspace import EPSILON
from pointproc.numerics.quadrature.breaks import EFFORTS
from pointproc.numerics.quadrature.cubature import TOLERANCE
from pointproc.numerics.quadrature.integrand import NO_HINTS, Hints, Integrand
from pointproc.numerics.quadrature.piecewise import edges_within
from pointproc.numerics.quadrature.slices import Slices, turning_places
from pointproc.numerics.quadrature.table import Separable, Table
from pointproc.numerics.symbolic.exact import Centre

_BOXES_PER_REFINEMENT = 100
_MOST_PASSES = 6
_MOST_ROUNDS = 30
_NARROW = 1e-4  # of the distance from the centre; a table would lose the digits of such a box
_SLIVER = 1e-6
_LOG_TOLERANCE = np.log(TOLERANCE)


@dataclass(frozen=True, eq=False)
class _OnRay:
    """One table, and the box that it spans in the coordinates of its ray."""

    ray: Ray
    anchor: Floats  # as an offset from the centre
    low: Floats
    high: Floats
    density: Integrand
    breaks: Sequence[Floats]
    table: Table | Slices

    def ends(self, axis: int, one: Floats, other: Floats) -> tuple[Floats, Floats]:
        """Return the parts, on the ray, of intervals of offsets along one axis."""
        sign, anchor = self.ray.signs[axis], self.anchor[axis]
        a, b = ((sign * (x - anchor)).clip(self.low[axis], self.high[axis]) for x in (one, other))
        return np.minimum(a, b), np.maximum(a, b)

    def parts_of(self, boxes: Rectangles) -> tuple[Integers, Floats, Floats]:
        """Return which boxes meet it, and the corners of their parts."""
        sides = map(self.ends, range(len(self.low)), boxes.low.T, boxes.high.T)
        low, high = map(np.column_stack, zip(*sides, strict=True))
        rows = np.flatnonzero((low < high).all(axis=1))
        return rows, low[rows], high[rows]


class _TimesFactor(Integrand):
    """A density times a factor, which takes one array of offsets for each axis."""

    def __init__(self, part: _OnRay, log_factor: Callable[[Sequence[Floats]], Floats]) -> None:
        self._part, self._log_factor, self.cuts = part, log_factor, part.density.cuts

    def __call__(self, log_r: Sequence[Floats], hints: Hints = NO_HINTS) -> Floats:
        axes = zip(self._part.anchor, self._part.ray.signs, log_r, strict=True)
        log_factor = self._log_factor([anchor + sign * np.exp(x) for anchor, sign, x in axes])
        return self._part.density(log_r) + log_factor


class SharedTables:
    """The integrals over boxes within one hull. What tables cannot do raises ``AccuracyError``."""

    def __init__(self, at: Centre, parts: Sequence[_OnRay]) -> None:
        self._at, self._parts = at, parts

    @classmethod
    def of(
        cls, measure: Measure, at: Centre, hull: Rectangles, kinks: Sequence[Floats] = ()
    ) -> "SharedTables":
        """Return the tables of a density, with edges also at some offsets on each axis."""
        hull, parts = measure.clipped(at, hull), []
        if (hull.high - hull.low < _NARROW * np.abs(hull.near)).any():
            raise AccuracyError("the box is too narrow for a table")
        is_exact = not measure.resolution(at, hull.near).any()  # else it is a plain function
        for ray, _, start, width in parts_of(measure, at, hull):
            density, anchor = measure.integrand(ray), ray.anchor.offset_from(at)
            breaks = finder(measure, ray)(start, start + width, EFFORTS[0])
            if (any(breaks) and not is_exact) or not all(axis.is_complete for axis in breaks):
                raise AccuracyError("a table needs to know where every jump is")
            low, high, edges = start[0], (start + width)[0], edges_within(breaks, start, width)
            for k, places in enumerate(kinks):
                edges[k] = _with_kinks(
                    edges[k], ray.signs[k] * (places - anchor[k]), low[k], high[k]
                )
            if not density.cuts:
                table: Table | Slices = Table(density, low, high, edges, is_analytic=is_exact)
            elif len(at) == 2 and np.isfinite(high).all():
                table = Slices.of(density, low, high, edges)
            else:
                raise AccuracyError("a table follows seams only in a bounded box of the plane")
            parts.append(_OnRay(ray, anchor, low, high, density, edges, table))
        return cls(at, parts)

    def times(self, log_factor: Callable[[Sequence[Floats]], Floats]) -> "SharedTables":
        """Return the tables of the density times a factor, which is given offsets axis by axis.

        Without seams, those form an open grid.
        """
        parts = []
        for part in self._parts:
            parts.append(replace(part, table=part.table.times(_TimesFactor(part, log_factor))))
        return SharedTables(self._at, parts)

    @np.errstate(all="ignore")
    def _log_estimates(self, boxes: Rectangles) -> tuple[Floats, Floats]:
        logs = np.full((2, len(boxes)), -np.inf)
        for part in self._parts:
            rows, low, high = part.parts_of(boxes)
            if len(rows):
                logs[:, rows] = np.logaddexp(logs[:, rows], part.table.log_estimates(low, high))
        blur = np.where(boxes.solid, (np.abs(boxes.near) / (boxes.high - boxes.low)).sum(axis=1), 0)
        return logs[0], np.logaddexp(logs[1], logs[0] + np.log(8 * EPSILON * blur))

    def refine_for(self, boxes: Rectangles, log_floors: Floats) -> bool:
        """Refine until the errors on some boxes are small beside their integrals and floors.

        Return whether that took any refining.
        """
        for round_ in range(_MOST_ROUNDS):
            logs, log_errors = self._log_estimates(boxes)
            log_allowed = _LOG_TOLERANCE + np.logaddexp(logs, log_floors)
            is_rough = log_errors > log_allowed
            boxes, log_floors = boxes[is_rough], log_floors[is_rough]
            log_shares = log_allowed[is_rough] - np.log(max(len(self._parts), 1))
            has_changed = False
            for part in self._parts:
                rows, low, high = part.parts_of(boxes)
                has_changed |= len(rows) > 0 and part.table.split_for(low, high, log_shares[rows])
            if not has_changed:
                return round_ > 0
        raise AccuracyError("the tables do not converge")

    def log_integrals(self, boxes: Rectangles, log_floors: Floats | float = -np.inf) -> Floats:
        """Return the log integral over each box, or NaN where it may be inaccurate.

        An error matters only beside the sum of the integral and ``exp(log_floors)``.
        """
        logs, floors = np.full(len(boxes), np.nan), np.broadcast_to(log_floors, len(boxes))
        rows = np.arange(len(boxes))
        for attempt in range(_MOST_PASSES if len(boxes) else 0):
            chosen, is_last = _spread(rows), True
            with suppress(AccuracyError):  # tables that cannot grow still serve the easier boxes
                is_last = not self.refine_for(boxes[chosen], floors[chosen]) and attempt > 0
            found, log_errors = self._log_estimates(boxes[rows])
            is_sure = log_errors <= _LOG_TOLERANCE + np.logaddexp(found, floors[rows])
            logs[rows[is_sure]] = found[is_sure]
            if not len(rows := rows[~is_sure]) or is_last:
                break
        return logs

    def beyond_grid(
        self, ticks: Sequence[Floats], end: Floats, log_unit: float, *, errors: bool = False
    ) -> Floats:
        """Return the integrals from each point of a grid to one corner, or else their errors.

        They are in units of ``exp(log_unit)``.
        """
        total = np.zeros([len(x) for x in ticks])
        for part, table in self._plain_tables():
            lows, highs = zip(*map(part.ends, range(len(end)), ticks, end), strict=True)
            if all((low < high).any() for low, high in zip(lows, highs, strict=True)):
                term = table.errors_on_grid(lows, highs) if errors else table.on_grid(lows, highs)
                total += term * np.exp(table.log_scale - log_unit)
        return total

    @property
    def borders(self) -> list[Floats]:
        """The offsets, per axis, at which the tables end or the density has a break."""
        found: list[list[Floats]] = [[np.empty(0)] for _ in self._at]
        for part in self._parts:
            for k, places in enumerate(found):
                r = np.r_[part.low[k], part.breaks[k], part.high[k]]
                places.append(part.anchor[k] + part.ray.signs[k] * r)
        return list(map(np.concatenate, found))

    def separable(self) -> list[Separable]:
        """Return terms that add up to the integral over [0, v]."""
        pairs = self._plain_tables()
        return [as_separable(table, x.ray, self._at, x.low, x.high) for x, table in pairs]

    def _plain_tables(self) -> Iterator[tuple[_OnRay, Table]]:
        for part in self._parts:
            if not isinstance(part.table, Table):
                raise AccuracyError("a table that follows seams is no product of its axes")
            yield part, part.table


def _with_kinks(edges: Floats, kinks: Floats, low: float, high: float) -> Floats:
    """Add kinks to the edges of an interval, but none so near another as to leave a sliver."""
    for kink in kinks[(low < kinks) & (kinks < high)]:
        if np.abs(np.r_[low, edges, high] - kink).min() > _SLIVER * (high - low):
            edges = np.union1d(edges, kink)
    return edges


def _spread(rows: Integers) -> Integers:
    """Return some of the rows, from all over."""
    places = np.linspace(0, len(rows) - 1, min(len(rows), _BOXES_PER_REFINEMENT))
    return rows[places.astype(int)]


def count_rays(measure: Measure, at: Centre, box: Rectangles) -> int:
    """Return the number of tables that a box needs."""
    return sum(1 for _ in parts_of(measure, at, box)) if box.solid.all() else 0


def kinks_of_futures(measure: Measure, at: Centre, box: Rectangles) -> list[Floats]:
    """Return the offsets, per axis, at which the mass of a box beyond a point has kinks.

    The box is bounded and in the plane. The mass also has kinks along the seams themselves.
    """
    found = [[np.empty(0)] * 2]
    for ray, _, start, width in parts_of(measure, at, measure.clipped(at, box)):
        if (density := measure.integrand(ray)).cuts:
            places = turning_places(density, start[0], (start + width)[0])
            axes = zip(ray.anchor.offset_from(at), ray.signs, places, strict=True)
            found.append([anchor + sign * r for anchor, sign, r in axes])
    return [reduce(np.union1d, axis) for axis in zip(*found, strict=True)]
