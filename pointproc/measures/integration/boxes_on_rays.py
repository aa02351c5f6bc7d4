"""Integrals and draws on boxes, from a density that is given ray by ray."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from pointproc._util.checks import Floats
from pointproc._util.chunks import chunks
from pointproc.errors import AccuracyError
from pointproc.measures.integration.rays import Ray
from pointproc.numerics.quadrature.breaks import EFFORTS, Breaks
from pointproc.numerics.quadrature.cubature import TOLERANCE, Cubature
from pointproc.numerics.quadrature.integrand import Integrand
from pointproc.numerics.quadrature.panels import rule_of
from pointproc.numerics.quadrature.piecewise import (
    FindBreaks,
    along_line,
    count_pieces,
    edges_within,
    piece_by_piece,
    settled_cubature,
)
from pointproc.numerics.quadrature.table import Separable, Table
from pointproc.numerics.symbolic.exact import Centre

_BOXES_PER_REFINEMENT = 500
_NARROW = 1e-4  # a table finds such boxes by subtraction, and loses their digits


def log_integrals(
    integrand: Integrand,
    start: Floats,
    width: Floats,
    find: FindBreaks,
    log_known: Floats | None = None,
) -> Floats:
    """Return the log integral over each box, sharing work among them where that pays.

    With ``log_known``, an error matters only beside the sum of the two.
    """
    breaks = find(start, start + width, EFFORTS[0])
    if not all(axis.is_complete for axis in breaks):
        return _without_all_breaks(integrand, start, width, find)
    edges, dim = edges_within(breaks, start, width), start.shape[1]
    if log_known is not None or len(start) == 1:
        return piece_by_piece(
            integrand, start, width, edges, -np.inf if log_known is None else log_known
        )
    logs, is_broken = np.full(len(start), np.nan), any(map(len, edges))
    if dim == 1 and len(start) > 4 and len(edges[0]) > 4 and _are_sharp(edges[0]):
        return along_line(integrand, start, width, edges[0])
    wide = (width > _NARROW * start).all(axis=1) & all(map(_are_sharp, edges))
    if wide.sum() > (200 if dim == 1 else 16) and not integrand.cuts:
        logs[wide] = _from_table(integrand, start[wide], width[wide], breaks)
    slim = np.isnan(logs) & (width < 0.01 * start).all(axis=1)
    if slim.sum() > 16 and not integrand.cuts and dim <= 3:
        slim &= count_pieces(start, width, edges) == 1
        logs[slim] = _by_one_panel(integrand, start[slim], width[slim])
    if integrand.cuts and len(start) > 16 and not is_broken:
        # Between its seams, such a density is often polynomial.
        logs = Cubature.of(integrand, start, width, quick=True).log_integrals
    left = np.isnan(logs)
    logs[left] = piece_by_piece(integrand, start[left], width[left], edges)
    return logs


def _are_sharp(points: Floats) -> bool:
    """Return whether rounding leaves every piece between some breaks its width."""
    return bool((np.diff(points) > 1e-7 * points[1:]).all())


def _without_all_breaks(
    integrand: Integrand, start: Floats, width: Floats, find: FindBreaks
) -> Floats:
    """Integrate boxes that have too many breaks together: in two groups, or the one alone."""
    if len(start) == 1:
        return settled_cubature(integrand, start, width, find).log_integrals
    logs = np.empty(len(start))
    for rows in np.array_split(np.argsort((start + width).max(axis=1)), 2):
        logs[rows] = log_integrals(integrand, start[rows], width[rows], find)
    return logs


@np.errstate(all="ignore")
def _by_one_panel(integrand: Integrand, start: Floats, width: Floats) -> Floats:
    """Integrate slim boxes with few nodes and no set-up; NaN where that is not enough."""
    rule, dim, logs = rule_of(5), start.shape[1], np.empty(len(start))
    nodes = [u[..., None] for u in np.ix_(*[rule.nodes] * dim)]
    for rows in chunks(len(start), 2**15 // 5**dim):
        values = integrand(
            [np.log(start[rows, k] + u * width[rows, k]) for k, u in enumerate(nodes)]
        )
        values = np.broadcast_to(values, (*[5] * dim, len(logs[rows])))
        top = values.max(axis=tuple(range(dim)))
        mean = values = np.exp(values - top)
        tails = (np.abs(np.tensordot(rule.tail, values, (1, k))) for k in range(dim))
        error = sum(tail.max(axis=tuple(range(dim))) for tail in tails)
        for _ in range(dim):
            mean = np.tensordot(rule.weights, mean, 1)
        logs[rows] = np.where(error < TOLERANCE * mean, top + np.log(mean), np.nan)
    return logs + np.log(width).sum(axis=1)


def _from_table(
    integrand: Integrand, low: Floats, width: Floats, breaks: Sequence[Breaks]
) -> Floats:
    logs, high = np.full(len(low), np.nan), low + width
    with suppress(AccuracyError):  # what the table cannot do is integrated box by box
        table = Table(
            integrand, low.min(axis=0), high.max(axis=0), edges_within(breaks, low, width)
        )
        for _ in range(3):
            rows = np.flatnonzero(np.isnan(logs))
            if not len(rows):
                break
            extremes = np.r_[low[rows].argmax(axis=0), high[rows].argmin(axis=0)]
            spread = np.linspace(0, len(rows) - 1, min(len(rows), _BOXES_PER_REFINEMENT))
            chosen = rows[np.r_[extremes, spread.astype(int)]]
            table.refine_for(low[chosen], high[chosen])
            logs[rows] = table.log_integrals(low[rows], high[rows])
    return logs


def tabulate(
    integrand: Integrand, ray: Ray, at: Centre, start: Floats, width: Floats, find: FindBreaks
) -> Separable:
    """Return the integral over the part of [0, v] on one ray, as a function of the offset v."""
    breaks = find(start, start + width, EFFORTS[0])
    if integrand.cuts or not all(axis.is_complete for axis in breaks):
        raise AccuracyError("a table cannot follow a curved seam, or endless steps")
    low, high = start.min(axis=0), (start + width).max(axis=0)
    table = Table(integrand, low, high, edges_within(breaks, start, width))
    table.refine_for(start, start + width)
    return as_separable(table, ray, at, low, high)


def as_separable(table: Table, ray: Ray, at: Centre, low: Floats, high: Floats) -> Separable:
    """Return the same from a table that spans a box on the ray."""
    anchor = ray.anchor.offset_from(at)

    def features(axis: int, v: Floats) -> Floats:
        ends = ray.signs[axis] * (np.array([np.zeros_like(v), v]) - anchor[axis])
        return table.weights(axis, *np.sort(ends.clip(low[axis], high[axis]), axis=0))

    return Separable(table.values, features, table.log_scale)


class Envelope:
    """Draws from one box, given the cubature of its part on each ray."""

    def __init__(self, at: Centre, parts: dict[Ray, Cubature]) -> None:
        self._at, self._parts = at, list(parts.items())
        self._logs = np.array([part.log_integrals[0] for part in parts.values()])

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return offsets from the centre."""

        def on_ray(index: int, count: int) -> Floats:
            ray, part = self._parts[index]
            return ray.offsets(self._at, part.draw(count, rng))

        return draw_from_parts(self._logs, on_ray, size, len(self._at), rng)


def draw_from_parts(
    log_masses: Floats,
    draw: Callable[[int, int], Floats],
    size: int,
    dim: int,
    rng: np.random.Generator,
) -> Floats:
    """Pick a part for each point by its mass; ``draw(part, count)`` then places them."""
    chances = np.exp(log_masses - log_masses.max())
    choice = rng.choice(len(chances), size, p=chances / chances.sum())
    points = np.empty((size, dim))
    for part in np.flatnonzero(counts := np.bincount(choice)):
        points[choice == part] = draw(int(part), int(counts[part]))
    return points
