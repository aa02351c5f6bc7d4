"""Integrate one smooth function over very many boxes, from one shared grid of its values."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from pointproc._util.checks import Floats, Integers
from pointproc._util.chunks import chunks
from pointproc.errors import AccuracyError
from pointproc.numerics.quadrature import panels
from pointproc.numerics.quadrature.contractions import along, contract, contract_in_groups, on_grid
from pointproc.numerics.quadrature.cubature import TOLERANCE
from pointproc.numerics.quadrature.integrand import Integrand

_MOST_NODES = 2 * 10**7
_MOST_PANELS = 200
_MOST_ROUNDS = 60
_NODES_PER_CALL = 2**18
_CHUNK = 2**22
_NEARLY_ONE = 0.999
_UNDERFLOW = 1e-300  # of the largest value


@dataclass(frozen=True)
class Separable:
    """The function ``exp(log_scale) * contract(core, [features(k, v[:, k]) for each axis k])``."""

    core: Floats
    features: Callable[[int, Floats], Floats]
    log_scale: float


class Table:
    """A piecewise polynomial, on a tensor grid, that stands in for an integrand without cuts.

    The integral over a box is ``exp(log_scale)`` times ``values`` contracted with one row of
    :meth:`weights` per axis. Panels are only added, so small boxes keep relative accuracy.

    Parameters
    ----------
    integrand : Integrand
        The function.
    low, high : ndarray of shape (d,)
        The box that the table spans.
    breaks : sequence of ndarray
        For each axis, the places inside the box at which a panel must end.
    is_analytic : bool
        Whether the integrand is known to have no kink between the breaks, which allows a closer
        bound on the error, and so fewer panels.
    """

    def __init__(
        self,
        integrand: Integrand,
        low: Floats,
        high: Floats,
        breaks: Sequence[Floats],
        *,
        is_analytic: bool = False,
    ) -> None:
        self._is_analytic = is_analytic
        self._integrand, self._low, self._dim = integrand, low, len(low)
        self._rule = panels.rule_for(self._dim)
        if is_analytic:
            self._rule = panels.gauss_rule(len(self._rule.nodes))
        with np.errstate(all="ignore"):
            self._log_unit = panels.log_unit(np.log(low), np.log(high - low))
        self._edges = [np.array([-np.inf, 0, *[np.inf][: int(end == np.inf)]]) for end in high]
        for axis, points in enumerate(breaks):
            if len(points):
                log_w = np.log(points - low[axis]) - self._log_unit[axis]
                self._edges[axis] = np.union1d(self._edges[axis], log_w)
        counts = np.array([len(edges) - 1.0 for edges in self._edges])
        if counts.max() > _MOST_PANELS or (counts * len(self._rule.nodes)).prod() > _MOST_NODES:
            raise AccuracyError("the table grows too large")
        self._logs = self._evaluate([(edges[:-1], edges[1:]) for edges in self._edges])
        self._summarise()

    def times(self, product: Integrand) -> "Table":
        """Return the table of the integrand times a smooth factor, on the same panels."""
        table = copy.copy(self)
        table._integrand, table._edges = product, list(self._edges)
        table._logs = table._evaluate([(edges[:-1], edges[1:]) for edges in self._edges])
        table._summarise()
        return table

    def refine_for(self, low: Floats, high: Floats) -> None:
        """Split panels until the integrals over these boxes are accurate, or raise."""
        for _ in range(_MOST_ROUNDS):
            with np.errstate(all="ignore"):
                sizes = np.abs(self._integrals(low, high))
                shares = [part / sizes[:, None] for part in self._errors(low, high)]
            if not self._split_worst(shares):
                return
        raise AccuracyError("the table does not converge")

    @np.errstate(all="ignore")
    def split_for(self, low: Floats, high: Floats, log_allowed: Floats) -> bool:
        """Refine once, towards an allowed error for each box; return whether anything changed."""
        sizes = np.exp(log_allowed - self.log_scale).clip(1e-300) / TOLERANCE
        return self._split_worst([part / sizes[:, None] for part in self._errors(low, high)])

    def _split_worst(self, shares: Sequence[Floats]) -> bool:
        """Split the panels that bring most relative error to the boxes that have too much."""
        if not (rough_boxes := np.hstack(shares).sum(axis=1) > TOLERANCE).any():
            return False
        worst = [part[rough_boxes].max(axis=0) for part in shares]
        bar = min(TOLERANCE / (2 * self._dim), max(part.max() for part in worst) / 2)
        try:
            for axis, part in enumerate(worst):
                if (part > bar).any():
                    self._split(axis, np.flatnonzero(part > bar))
        finally:  # a table that cannot grow along every axis still serves the easier boxes
            self._summarise()
        return True

    def log_integrals(self, low: Floats, high: Floats) -> Floats:
        """Return the log integral over each box, or NaN where it may be inaccurate."""
        logs, log_errors = self.log_estimates(low, high)
        is_trusted = (log_errors <= np.log(TOLERANCE) + logs) & (logs > self.log_scale - 644)
        return np.where(is_trusted, logs, np.nan)

    @np.errstate(all="ignore")
    def log_estimates(self, low: Floats, high: Floats) -> Floats:
        """Return two rows: the log integral over each box, and the log of its error."""
        found = np.empty((2, len(low)))
        for rows in chunks(len(low), _CHUNK // max(*self.values.shape, self._tails[0][0].size)):
            found[0, rows] = self._integrals(low[rows], high[rows])
            found[1, rows] = sum(part.sum(axis=1) for part in self._errors(low[rows], high[rows]))
        found[1] += np.maximum(-found[0], 0) + _UNDERFLOW
        return np.log(np.abs(found)) + self.log_scale

    def on_grid(self, lows: Sequence[Floats], highs: Sequence[Floats]) -> Floats:
        """Return the integrals over all products of one interval from each axis.

        They are in units of ``exp(log_scale)``. An axis whose intervals are all one has length 1.
        """
        weights = []
        for axis, (low, high) in enumerate(zip(lows, highs, strict=True)):
            count = 1 if (low == low[0]).all() and (high == high[0]).all() else len(low)
            weights.append(self.weights(axis, low[:count], high[:count]))
        return on_grid(self.values, weights)

    def errors_on_grid(self, lows: Sequence[Floats], highs: Sequence[Floats]) -> Floats:
        """Return the errors of :meth:`on_grid`."""
        overlaps, errors = list(map(self._overlaps, range(self._dim), lows, highs)), []
        for axis, own in enumerate(overlaps):
            for tail, is_used in (self._tails[axis], own < 1), (self._whole_tails[axis], own == 1):
                factors = [*overlaps[:axis], own * is_used, *overlaps[axis + 1 :]]
                errors.append(on_grid(tail, factors))
        return reduce(np.add, errors) + _UNDERFLOW

    def weights(self, axis: int, low: Floats | float, high: Floats) -> Floats:
        """Return the weights on this axis's nodes that integrate over each ``[low, high]``."""
        lower, upper = self._fractions(axis, low, high)
        weights = (upper - lower)[:, :, None] * self._rule.weights
        partial = (lower < upper) & (upper - lower < 1)
        weights[partial] = self._rule.weights_up_to(upper[partial])
        partial &= lower > 0
        weights[partial] -= self._rule.weights_up_to(lower[partial])
        return weights.reshape(len(weights), -1)

    def _fractions(self, axis: int, low: Floats | float, high: Floats) -> list[Floats]:
        """Return how far into each panel the intervals start and stop."""
        start, stop = self._edges[axis][:-1], self._edges[axis][1:]
        with np.errstate(all="ignore"):
            return [
                panels.locate(start, stop, np.log(end - self._low[axis])[:, None] - unit)
                for end in np.broadcast_arrays(low, high)
                for unit in [self._log_unit[axis]]
            ]

    def _integrals(self, low: Floats, high: Floats) -> Floats:
        """Contract once per distinct interval, which is cheap when the boxes form a grid."""
        weights, rows = [], []
        for axis in range(self._dim):
            first, row = distinct_rows(low[:, axis], high[:, axis])
            weights.append(self.weights(axis, low[first, axis], high[first, axis]))
            rows.append(row)
        if np.prod([float(len(part)) for part in weights]) > 64 * len(low):
            factors = [w[row] for w, row in zip(weights, rows, strict=True)]
            return contract_in_groups(self.values, factors, self._dim)
        return on_grid(self.values, weights)[tuple(rows)]

    def _overlaps(self, axis: int, low: Floats, high: Floats) -> Floats:
        """Return the share of each panel's error that each interval takes."""
        lower, upper = self._fractions(axis, low, high)
        if self._is_analytic:  # its errors are means over whole cells
            return np.where(lower < upper, np.where(upper - lower < 1, _NEARLY_ONE, 1.0), 0.0)
        # However little of a panel is used, its rounding error stays.
        return np.where(lower < upper, np.maximum(upper - lower, 0.05), 0.0)

    def _errors(self, low: Floats, high: Floats) -> list[Floats]:
        """Return, per axis, the error that each of its panels brings to each box."""
        overlaps = [self._overlaps(k, low[:, k], high[:, k]) for k in range(self._dim)]
        errors = []
        for axis, own in enumerate(overlaps):
            others = overlaps[:axis] + overlaps[axis + 1 :]
            error = contract(np.moveaxis(self._tails[axis], axis, -1), others)
            if self._is_analytic:
                whole = contract(np.moveaxis(self._whole_tails[axis], axis, -1), others)
                error = np.where(own == 1, whole, error)
            errors.append(own * error)
        return errors

    def _split(self, axis: int, chosen: np.ndarray) -> None:
        edges, size = self._edges[axis], len(self._rule.nodes)
        with np.errstate(all="ignore"):
            finer = np.union1d(edges, panels.middle(edges[chosen], edges[chosen + 1]))
        nodes = self._logs.size * len(finer) / len(edges)
        if len(finer) > _MOST_PANELS or nodes > _MOST_NODES or len(finer) == len(edges):
            raise AccuracyError("the table grows too large")
        parent = np.searchsorted(edges, finer[:-1], side="right") - 1
        new = np.isin(parent, chosen)
        spans = [(other[:-1], other[1:]) for other in self._edges]
        spans[axis] = (finer[:-1][new], finer[1:][new])
        logs = self._logs.take((size * parent[:, None] + np.arange(size)).ravel(), axis=axis)
        logs[(slice(None),) * axis + (new.repeat(size),)] = self._evaluate(spans)
        self._edges[axis] = finer
        self._logs = logs

    def _evaluate(self, spans: Sequence[tuple[Floats, Floats]]) -> Floats:
        """Return the log integrand times the Jacobian, at the nodes of these panels."""
        log_r, slopes = [], []
        with np.errstate(all="ignore"):
            for (start, stop), low, unit in zip(spans, self._low, self._log_unit, strict=True):
                log_w, slope = panels.place(start[:, None], stop[:, None], self._rule.nodes)
                log_r.append(np.logaddexp(np.log(low), unit + log_w.ravel()))
                slopes.append(unit + slope.ravel())
            logs = np.array(reduce(np.add, np.ix_(*slopes)))
            # An integrand that is itself read off a table shares work among more nodes.
            at_once = _NODES_PER_CALL * (8 if self._is_analytic else 1)
            for rows in chunks(len(logs), at_once // logs[0].size):
                logs[rows] += self._integrand(np.ix_(log_r[0][rows], *log_r[1:]))
        if not (logs < np.inf).all():
            raise AccuracyError("the integrand is infinite or NaN inside the table")
        return logs

    def _summarise(self) -> None:
        """Leave logarithms, and bound the error that each axis brings to each cell."""
        self.log_scale = max(float(self._logs.max()), -1e308)
        self.values = np.exp(self._logs - self.log_scale)
        size, axes = len(self._rule.nodes), range(self._dim)
        by_cell = self._panel_means if self._is_analytic else self._panel_maxima
        rounding = 1e-14 * by_cell(self.values, axes)
        self._tails, self._whole_tails = [], []
        for axis in axes:
            lines = _by_panel(self.values, axis, size)
            others = [other for other in axes if other != axis]
            last = self._rule.coefficients[[-2, -1, -6, -5] if self._is_analytic else [-2, -1]]
            sizes = np.abs(np.moveaxis(along(last, lines, axis + 1), axis + 1, 0))
            partial = whole = by_cell(sizes[0] + sizes[1], others)
            if self._is_analytic:
                earlier = by_cell(sizes[2] + sizes[3], others)
                partial, whole = self._extrapolated(axis, partial, earlier)
            self._tails.append(partial + rounding)
            self._whole_tails.append(whole + rounding)

    def _panel_maxima(self, values: Floats, axes: Iterable[int]) -> Floats:
        for axis in axes:
            values = _by_panel(values, axis, len(self._rule.nodes)).max(axis=axis + 1)
        return values

    def _panel_means(self, values: Floats, axes: Iterable[int]) -> Floats:
        for axis in axes:
            lines = _by_panel(values, axis, len(self._rule.nodes))
            values = along(self._rule.weights[None], lines, axis + 1).squeeze(axis + 1)
        return values

    def _extrapolated(self, axis: int, tails: Floats, earlier: Floats) -> tuple[Floats, Floats]:
        """Return the errors on part of each panel and on all of it, where its series falls fast.

        The series of an analytic function goes on falling as it did over its last four terms. A
        term beyond the last integrates to under a fiftieth of its size on any interval, and on the
        whole panel the rule is exact to twice the degree. An end panel may hold a pole.
        """
        fall = tails / np.maximum(earlier, 1e-300)
        is_inner = np.isfinite(np.diff(self._edges[axis]))
        is_fast = (fall < 0.2) & is_inner.reshape(-1, *[1] * (self._dim - 1 - axis))
        partial, whole = np.where(is_fast, 0.05, 1), np.where(is_fast, 0.25 * fall**2, 1)
        return tails * partial, tails * whole


def _by_panel(values: Floats, axis: int, size: int) -> Floats:
    return values.reshape(*values.shape[:axis], -1, size, *values.shape[axis + 1 :])


def distinct_rows(*columns: Floats | Integers) -> tuple[Integers, Integers]:
    """Return one row for each distinct combination of values, and each row's place among those."""
    codes = np.zeros(len(columns[0]), dtype=np.int64)
    first = codes[:1]
    for column in columns:
        if (column != column[:1]).any():  # on a grid, most ends are shared
            if codes.any():
                column = codes * float(len(codes)) + np.unique(column, return_inverse=True)[1]
            _, first, codes = np.unique(column, return_index=True, return_inverse=True)
    return first, codes
