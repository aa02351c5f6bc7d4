"""Integrate a function with curved seams over very many boxes in the plane, from shared values.

The seams cut the plane into pieces, each of which is mapped onto a square and tabulated there. The
integral along a vertical slice is then a polynomial, and a box needs only an integral over x.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre
from scipy import optimize

from pointproc._util.checks import Floats, Integers
from pointproc._util.chunks import chunks
from pointproc.errors import AccuracyError
from pointproc.numerics.evaluation.logspace import EPSILON, log_range_sums
from pointproc.numerics.quadrature import panels
from pointproc.numerics.quadrature.cubature import TOLERANCE
from pointproc.numerics.quadrature.integrand import Cut, Integrand

_NODES = 17
_ACROSS = panels.rule_of(_NODES, 1e-3)  # the map of x squares this distance from an end
_OUTER = panels.rule_of(_NODES, 1e-6)
_ROUNDING_OF_A_CUT = 1e-14
_MOST_CELLS = 1500
_MOST_HALVINGS = 24
_BOXES_AT_ONCE = 2**13
_INTERVALS_AT_ONCE = 2**9


@np.errstate(all="ignore")
def _cuts(integrand: Integrand, low: Floats, high: Floats, x: Floats | None = None) -> list[Floats]:
    """Return where seams cut one box: along the first axis or, at each x, along the second."""
    earlier = [] if x is None else [np.log(x)]
    places = (cut.log_r(earlier, *_log_sides(low, high)) for cut in integrand.cuts[len(earlier)])
    return [np.broadcast_to(_place(logs), 1 if x is None else x.shape) for logs in places]


def _place(logs: Floats) -> Floats:
    """A cut that is not real lies at zero, below every box."""
    return np.fmax(np.exp(logs), 0.0)


def _log_sides(low: Floats, high: Floats) -> tuple[list[Floats], list[Floats]]:
    return list(np.log(np.atleast_2d(low)).T), list(np.log(np.atleast_2d(high - low)).T)


def _crossings(integrand: Integrand, low: Floats, high: Floats) -> list[Floats]:
    """Return where the seams cross the sides of boxes. Quadrature makes up for any rounding."""
    sides = _log_sides(low, high)
    cuts = (cut for cut in integrand.cuts[0] if not cut.is_seam)
    places = (x.estimate([], *sides)[0] if x.estimate else x.log_r([], *sides) for x in cuts)
    return [np.broadcast_to(_place(logs), len(low)) for logs in places]


def _heights(cut: Cut, low: Floats, high: Floats, x: Floats) -> tuple[Floats, Floats]:
    """Return a seam's height in a box at each x, and a bound on its error."""
    sides, log_x = _log_sides(low, high), np.log(x)
    if cut.estimate is None:
        logs, errors = cut.log_r([log_x], *sides), np.array(_ROUNDING_OF_A_CUT)
    else:
        logs, errors = cut.estimate([log_x], *sides)
    y, errors = np.array(np.broadcast_to(np.exp(logs), x.shape)), np.broadcast_to(errors, x.shape)
    doubts = errors * y
    # High precision is slow, and is not needed where a seam only grazes zero.
    if (is_lost := ~((errors < 0.01) & (doubts < 1e-9 * np.maximum(y, high[1])))).any():
        y[is_lost] = _place(cut.log_r([log_x[is_lost]], *sides))
        doubts[is_lost] = _ROUNDING_OF_A_CUT * y[is_lost]
    is_inside = (low[1] < y + doubts) & (y - doubts < high[1])
    return y.clip(low[1], high[1]), np.where(is_inside, doubts, 0.0)


@np.errstate(all="ignore")
def _seams_in(integrand: Integrand, low: Floats, high: Floats) -> list[Cut]:
    """Return the seams of a strip, without those that lie on another ray."""
    x = low[0] + (high[0] - low[0]) * _ACROSS.nodes
    floor = np.array([low[0], 0.0])
    return [cut for cut in integrand.cuts[1] if _heights(cut, floor, high, x)[0].any()]


def _strips(
    integrand: Integrand, low: Floats, high: Floats, breaks: Floats, least: float = 1e-13
) -> Floats:
    """Return the values of x between which no seam begins, ends or crosses another in a box.

    No strip is narrower than the share ``least`` of the box.
    """
    places = np.concatenate([breaks, *_cuts(integrand, low, high)])
    margin = max(least * (high[0] - low[0]), 1e-13 * high[0])
    places = np.unique(places[(low[0] + margin < places) & (places < high[0] - margin)])
    return np.r_[low[0], places[np.diff(places, prepend=-np.inf) > margin], high[0]]


def turning_places(integrand: Integrand, low: Floats, high: Floats) -> list[Floats]:
    """Return, per axis, where seams turn, cross or leave a box.

    The integral over the part of the box beyond a point has kinks as the point passes these.
    """
    strips, levels = _strips(integrand, low, high, np.empty(0), least=1e-6), []

    def height(x: Floats, seam: int, sign: float = 1.0) -> Floats:
        heights = _cuts(integrand, low, high, np.atleast_1d(x))[seam]
        return sign * heights.clip(low[1], high[1])

    seams = range(len(integrand.cuts[1]))
    for (left, right), seam in itertools.product(itertools.pairwise(strips), seams):
        x = np.linspace(left, right, 65)
        y = height(x, seam)
        levels += [y[0], y[-1]]
        rises = np.sign(np.diff(y))
        for k in np.flatnonzero((rises[:-1] != 0) & (rises[1:] != rises[:-1])):
            turn = optimize.minimize_scalar(
                lambda x, *seam_and_sign: height(x, *seam_and_sign)[0],
                args=(seam, -rises[k]),
                bounds=(x[k], x[k + 2]),
                options={"xatol": 1e-8 * (right - left)},
            )
            levels.append(abs(turn.fun))
    return [strips, np.array(levels)]


class _Parts(NamedTuple):
    """Integrals over parts of boxes. Each lies in one column of a piece's cells."""

    box: Integers
    column: Integers
    value: Floats
    doubt: Floats  # the error from all but the table
    cover: Floats  # the area that it takes from each cell of its column


@dataclass(eq=False)
class _Piece:
    """What lies in a box between two successive seams, as a square with coordinates (t, s).

    x runs across the box as sin²(πt/2), which smooths a seam's vertical tangent at either end, and
    y runs evenly in s from the lower seam to the upper one.
    """

    integrand: Integrand
    low: Floats
    high: Floats
    seams: Sequence[Cut]
    rank: int  # how many of those lie below it
    edges: list[Floats]  # of the cells, in t and in s
    upwards: panels.Rule

    def __post_init__(self) -> None:
        self._known: dict[tuple[float, ...], Floats] = {}
        self._tabulate(self.edges)

    def _slice(self, t: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return x, the two ends of the slice there, and how far off they may be."""
        x = self.low[0] + (self.high[0] - self.low[0]) * np.sin(np.pi / 2 * t) ** 2
        seams = [_heights(cut, self.low, self.high, x) for cut in self.seams]
        heights = [y for y, _ in seams]
        ordered = np.sort(heights, axis=0) if len(seams) > 1 else heights
        ends = [np.full_like(x, self.low[1]), *ordered, np.full_like(x, self.high[1])]
        bottom, top = ends[self.rank : self.rank + 2]
        doubts = (np.where((y == bottom) | (y == top), doubt, 0.0) for y, doubt in seams)
        return x, bottom, top, sum(doubts, np.zeros_like(x))

    def _t_of(self, x: Floats) -> Floats:
        x = x.clip(self.low[0], self.high[0])
        return 2 / np.pi * np.arctan2(np.sqrt(x - self.low[0]), np.sqrt(self.high[0] - x))

    def _log_values(self, cells: Floats) -> Floats:
        """Return the log integrand at the nodes of cells, given as rows (t0, t1, s0, s1)."""
        t = cells[:, :1] + np.diff(cells[:, :2]) * _ACROSS.nodes
        s = cells[:, 2:3] + np.diff(cells[:, 2:]) * self.upwards.nodes
        x, bottom, top, doubt = (part[..., None] for part in self._slice(t))
        margin = 3e-13 * top + 2 * doubt  # rounding must not carry a node over a seam
        if not (is_open := top - bottom > 3 * margin).any():
            return np.full((len(cells), _NODES, _NODES), -np.inf)
        y = (bottom + (top - bottom) * s[:, None]).clip(bottom + margin, top - margin)
        logs = self.integrand([np.log(x), np.log(np.where(is_open, y, self.high[1]))])
        return np.where(np.broadcast_to(is_open, y.shape), logs, -np.inf)

    @np.errstate(all="ignore")
    def _tabulate(self, edges: list[Floats]) -> None:
        """Find each cell's polynomial for the integral from the lower seam, and its errors."""
        spans = (itertools.pairwise(x.tolist()) for x in edges)
        cells = [(*t, *s) for t, s in itertools.product(*spans)]
        if len(cells) > _MOST_CELLS:
            raise AccuracyError("the table grows too large")
        new = [cell for cell in cells if cell not in self._known]
        self._known.update(zip(new, self._log_values(np.array(new)), strict=True))
        logs = np.array([self._known[cell] for cell in cells])
        is_unknown = np.isnan(logs)
        if (logs == np.inf).any() or is_unknown.all(axis=(1, 2)).any():
            raise AccuracyError("the integrand is infinite or unknown inside the table")
        self.edges = edges  # only now, so that a piece which cannot grow stays whole
        logs = np.where(is_unknown, np.nanmax(logs, axis=(1, 2), keepdims=True), logs)
        self.is_empty = bool(logs.max() == -np.inf)
        top = max(float(logs.max()), -1e308)
        self.log_scale = top + np.log(self.high - self.low).sum()
        values = np.exp(logs - top).reshape(len(self.edges[0]) - 1, -1, _NODES, _NODES)
        series = _ACROSS.coefficients @ values @ self.upwards.coefficients.T
        sizes, self._peaks = np.abs(series), values.max(axis=(2, 3))
        self._tails = [sizes[:, :, -2:].sum(axis=(2, 3)), sizes[..., -2:].sum(axis=(2, 3))]
        # A cell with a value that the integrand could not give is split until no box needs it.
        self._tails[1] += self._peaks * is_unknown.any(axis=(1, 2)).reshape(self._peaks.shape)
        # A polynomial density needs few terms.
        rows, columns = np.nonzero((sizes > 1e-14 * self._peaks[..., None, None]).any(axis=(0, 1)))
        series = series[:, :, : rows.max(initial=0) + 1, : columns.max(initial=0) + 1]
        series = series * np.diff(self.edges[1])[:, None, None]
        self._series = legendre.legint(series, lbnd=-1, scl=0.5, axis=3)
        self._series[:, 1:, :, 0] += series[:, :-1, :, 0].cumsum(axis=1)

    def _up_to(self, column: Integers, t: Floats, s: Floats) -> tuple[Floats, Floats]:
        """Return the integral over s from 0, and the peak of the cell that it ends in."""
        (across, up), (_, rows, t_terms, s_terms) = self.edges, self._series.shape
        row = np.minimum(np.searchsorted(up, s, side="right") - 1, rows - 1)
        cell = (column * rows + row).astype(np.int16)
        order = np.argsort(cell, kind="stable")
        u = ((t - across[column]) / np.diff(across)[column])[order]
        v = ((s - up[row]) / np.diff(up)[row])[order]
        in_t = legendre.legvander(2 * u - 1, t_terms - 1).T
        in_s = legendre.legvander(2 * v - 1, s_terms - 1).T
        totals, counts = np.empty(len(t)), np.bincount(cell)
        stops = counts.cumsum()
        for k in np.flatnonzero(counts).tolist():
            run = slice(stops[k] - counts[k], stops[k])
            terms = self._series[divmod(k, rows)] @ in_s[:, run]
            totals[order[run]] = np.einsum("ij,ij->j", terms, in_t[:, run])
        return totals, self._peaks[column, row]

    def _measure(
        self, column: Integers, start: Floats, stop: Floats, floor: Floats, ceiling: Floats
    ) -> Floats:
        """Return the value, two errors and the cover, for each interval of t and range of y."""
        t = start[:, None] + (stop - start)[:, None] * _OUTER.nodes
        _, bottom, top, doubt = self._slice(t)
        lower, upper = np.maximum(bottom, floor[:, None]), np.minimum(top, ceiling[:, None])
        is_met, height = lower < upper, top - bottom
        first, last = (np.where(is_met, (y - bottom) / height, 0.0) for y in (lower, upper))
        values, rounding = np.zeros(t.shape), np.zeros(t.shape)
        columns = np.broadcast_to(column[:, None], t.shape)
        for sign, s, y in (1, last, upper), (-1, first, lower):
            if (on := s > 0).any():
                totals, peaks = self._up_to(columns[on], t[on], s[on])
                values[on] += sign * totals
                blur = (2 * EPSILON * y[on] + doubt[on]) / height[on]
                blur += 8 * EPSILON  # the series cancels where s is small
                rounding[on] += 4 * EPSILON * np.abs(totals) + peaks * blur
        area = (stop - start)[:, None] * np.pi / 2 * np.sin(np.pi * t)
        area *= height / (self.high[1] - self.low[1])
        weights, values = area * np.abs(_OUTER.weights), area * values
        cover = [
            np.einsum("ij,ij->i", weights, last.clip(a, b) - first.clip(a, b))
            for a, b in itertools.pairwise(self.edges[1])
        ]
        roughness = np.abs(values @ _OUTER.tail.T).sum(axis=1)
        blurs = (weights * rounding).sum(axis=1)
        return np.column_stack([values @ _OUTER.weights, roughness, blurs, *cover])

    def parts(self, low: Floats, high: Floats, crossings: Sequence[Floats]) -> _Parts:
        """Integrate over boxes, whose sides meet the seams at the x in ``crossings``."""
        first, last = self._t_of(low[:, 0]), self._t_of(high[:, 0])
        last = np.where((low[:, 1] < self.high[1]) & (self.low[1] < high[:, 1]), last, first)
        ticks = np.column_stack(
            [np.tile(self.edges[0], (len(low), 1)), *map(self._t_of, crossings)]
        )
        ticks = np.sort(ticks.clip(first[:, None], last[:, None]), axis=1)
        box, place = np.nonzero(np.diff(ticks) > 0)
        start, stop = ticks[box, place], ticks[box, place + 1]
        column = np.searchsorted(self.edges[0], start, side="right") - 1
        found, totals = [], np.zeros(len(low))
        for halvings_left in reversed(range(_MOST_HALVINGS)):
            measured = np.empty((len(box), 2 + len(self.edges[1])))
            for k in chunks(len(box), _INTERVALS_AT_ONCE):
                heights = low[box[k], 1], high[box[k], 1]
                measured[k] = self._measure(column[k], start[k], stop[k], *heights)
            (value, roughness, blur), cover = measured.T[:3], measured[:, 3:]
            sizes = np.abs(totals + np.bincount(box, value, len(low)))
            # There is no use in following the table more closely than it follows the integrand.
            noise = 4 * blur + self.table_errors(column, cover)
            is_rough = roughness > np.maximum(TOLERANCE / 50 * sizes[box], noise)
            is_rough &= halvings_left > 0 and len(box) < 200 * len(low)
            found.append([x[~is_rough] for x in (box, column, value, roughness + blur, cover)])
            totals += np.bincount(box, value * ~is_rough, len(low))
            if not is_rough.any():
                break
            start, stop, box, column = (x[is_rough] for x in (start, stop, box, column))
            middle = (start + stop) / 2
            start, stop = np.r_[start, middle], np.r_[middle, stop]
            box, column = np.tile(box, 2), np.tile(column, 2)
        return _Parts(*map(np.concatenate, zip(*found, strict=True)))

    def table_errors(self, column: Integers, cover: Floats) -> Floats:
        """Return the error that the table brings to each part."""
        errors = self._tails[0] + self._tails[1] + 3e-14 * self._peaks
        return np.einsum("ij,ij->i", cover, errors[column])

    def split_for(self, parts: _Parts, allowed: Floats) -> bool:
        """Halve the cells that bring most error to parts of boxes; return whether there are any."""
        shares = []
        for tails in self._tails:
            worst = np.zeros(tails.shape)
            np.maximum.at(worst, parts.column, parts.cover / allowed[parts.box, None])
            shares.append(np.where(tails > 1e-13 * self._peaks, worst * tails, 0.0))
        # Next to a pole on one axis the other's tails are large too, but only for that reason.
        shares = [np.where(x > 0.03 * np.maximum(*shares), x, 0.0) for x in shares]
        chosen = [shares[0].max(axis=1) > 0.05, shares[1].max(axis=0) > 0.05]
        if not any(x.any() for x in chosen):
            return False
        pairs = zip(self.edges, chosen, strict=True)
        self._tabulate([np.union1d(x, (x[:-1] + x[1:])[marks] / 2) for x, marks in pairs])
        return True


class Slices:
    """Tables that stand in for an integrand with cuts, on a bounded box in the plane."""

    def __init__(self, integrand: Integrand, pieces: Sequence[_Piece]) -> None:
        self._integrand, self._pieces = integrand, [x for x in pieces if not x.is_empty]

    @classmethod
    def of(
        cls, integrand: Integrand, low: Floats, high: Floats, breaks: Sequence[Floats]
    ) -> "Slices":
        """Return the tables for a box, which are also cut at the ordered breaks on each axis."""
        pieces, whole = [], np.array([0.0, 1.0])
        for bottom, top in itertools.pairwise([low[1], *breaks[1], high[1]]):
            band = np.array([low[0], bottom]), np.array([high[0], top])
            for left, right in itertools.pairwise(_strips(integrand, *band, breaks[0])):
                corners = np.array([left, bottom]), np.array([right, top])
                seams, rule = _seams_in(integrand, *corners), panels.rule_of(_NODES)
                for rank in range(len(seams) + 1):
                    pieces.append(_Piece(integrand, *corners, seams, rank, [whole, whole], rule))
                if len(pieces) > _MOST_CELLS:
                    raise AccuracyError("the table grows too large")
        return cls(integrand, pieces)

    def times(self, product: Integrand) -> "Slices":
        """Return the tables of the integrand times a factor that is smooth within each piece.

        The factor may have a pole on a seam, so the nodes keep further from those. It may be NaN
        next to one.
        """
        pieces = [replace(x, integrand=product, upwards=_ACROSS) for x in self._pieces]
        return Slices(product, pieces)

    def _parts(self, low: Floats, high: Floats) -> Iterator[tuple[_Piece, _Parts]]:
        crossings = _crossings(self._integrand, low, high)
        return ((piece, piece.parts(low, high, crossings)) for piece in self._pieces)

    @np.errstate(all="ignore")
    def log_estimates(self, low: Floats, high: Floats) -> Floats:
        """Return two rows: the log integral over each box, and the log of its error."""
        return _by_steps(self._log_estimates, low, high)

    def _log_estimates(self, low: Floats, high: Floats) -> Floats:
        logs = np.full((2, len(low)), -np.inf)
        for rows in chunks(len(low), _BOXES_AT_ONCE):
            count = rows.stop - rows.start
            for piece, parts in self._parts(low[rows], high[rows]):
                errors = parts.doubt + piece.table_errors(parts.column, parts.cover)
                sums = np.abs([np.bincount(parts.box, x, count) for x in (parts.value, errors)])
                logs[:, rows] = np.logaddexp(logs[:, rows], np.log(sums) + piece.log_scale)
        return logs

    @np.errstate(all="ignore")
    def split_for(self, low: Floats, high: Floats, log_allowed: Floats) -> bool:
        """Refine once, towards an allowed error for each box; return whether anything changed."""
        changed = [
            piece.split_for(parts, np.exp(log_allowed - piece.log_scale).clip(1e-300))
            for piece, parts in self._parts(low, high)
        ]
        return any(changed)


def _by_steps(log_on: Callable[[Floats, Floats], Floats], low: Floats, high: Floats) -> Floats:
    """Integrate boxes that differ only in their last x by adding up the steps between them."""
    order = np.lexsort([high[:, 0], high[:, 1], *low.T])
    low, high = low[order], high[order]
    follows = np.r_[False, (low[1:] == low[:-1]).all(axis=1) & (high[1:, 1] == high[:-1, 1])]
    low[follows, 0] = np.roll(high[:, 0], 1)[follows]
    is_step = low[:, 0] < high[:, 0]  # the others repeat a box
    steps, stop = log_on(low[is_step], high[is_step]), is_step.cumsum()
    first = np.maximum.accumulate(np.where(follows, 0, stop - 1))[is_step]
    sums = np.array([log_range_sums(row, first, stop[is_step]) for row in steps])
    logs = np.empty((len(sums), len(low)))
    logs[:, order] = sums[:, stop - 1]
    return logs
