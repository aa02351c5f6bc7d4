"""Integrate one smooth function over very many boxes, from one shared grid of its values."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from pointproc._util.checks import Floats, Integers
from pointproc._util.chunks import alike, chunks
from pointproc.errors import AccuracyError
from pointproc.numerics.quadrature import panels
from pointproc.numerics.quadrature.cubature import TOLERANCE
from pointproc.numerics.quadrature.integrand import Integrand

_MOST_NODES = 2 * 10**7
_MOST_PANELS = 200
_MOST_ROUNDS = 60
_NODES_PER_CALL = 2**18
_CHUNK = 2**22
_UNDERFLOW = 1e-300  # of the largest value
_MOST_PRODUCTS = 2**24  # in a contraction that is not worth sharing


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
    """

    def __init__(
        self, integrand: Integrand, low: Floats, high: Floats, breaks: Sequence[Floats]
    ) -> None:
        self._integrand, self._low, self._dim = integrand, low, len(low)
        self._rule = panels.rule_for(self._dim)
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
        for axis, part in enumerate(worst):
            if (part > bar).any():
                self._split(axis, np.flatnonzero(part > bar))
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

    def on_grid(self, lows: Sequence[Floats], highs: Sequence[Floats]) -> tuple[Floats, Floats]:
        """Return the integrals over all products of one interval from each axis, and their errors.

        Both are in units of ``exp(log_scale)``. An axis whose intervals are all one has length 1.
        """
        ends = [
            (low[:1], high[:1])
            if (low == low[0]).all() and (high == high[0]).all()
            else (low, high)
            for low, high in zip(lows, highs, strict=True)
        ]
        weights = [self.weights(axis, *pair) for axis, pair in enumerate(ends)]
        overlaps = [self._overlaps(axis, *pair) for axis, pair in enumerate(ends)]
        errors = reduce(np.add, self._tails) + _UNDERFLOW
        return _on_grid(self.values, weights), _on_grid(errors, overlaps)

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
            return _contract_in_groups(self.values, factors, self._dim)
        return _on_grid(self.values, weights)[tuple(rows)]

    def _overlaps(self, axis: int, low: Floats, high: Floats) -> Floats:
        """Return the share of each panel's error that each interval takes."""
        lower, upper = self._fractions(axis, low, high)
        # However little of a panel is used, its rounding error stays.
        return np.where(lower < upper, np.maximum(upper - lower, 0.05), 0.0)

    def _errors(self, low: Floats, high: Floats) -> list[Floats]:
        """Return, per axis, the error that each of its panels brings to each box."""
        overlaps = [self._overlaps(k, low[:, k], high[:, k]) for k in range(self._dim)]
        return [
            overlaps[axis]
            * contract(np.moveaxis(tail, axis, -1), overlaps[:axis] + overlaps[axis + 1 :])
            for axis, tail in enumerate(self._tails)
        ]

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
            for rows in chunks(len(logs), _NODES_PER_CALL // logs[0].size):
                logs[rows] += self._integrand(np.ix_(log_r[0][rows], *log_r[1:]))
        if not (logs < np.inf).all():
            raise AccuracyError("the integrand is infinite or NaN inside the table")
        return logs

    def _summarise(self) -> None:
        """Leave logarithms, and bound the error that each axis brings to each cell."""
        self.log_scale = max(float(self._logs.max()), -1e308)
        self.values = np.exp(self._logs - self.log_scale)
        size, axes = len(self._rule.nodes), range(self._dim)
        rounding = 1e-14 * _panel_maxima(self.values, axes, size)
        self._tails = []
        for axis in axes:
            lines = _by_panel(self.values, axis, size)
            tails = np.abs(np.tensordot(self._rule.tail, lines, (1, axis + 1))).sum(axis=0)
            others = [other for other in axes if other != axis]
            self._tails.append(_panel_maxima(tails, others, size) + rounding)


def _by_panel(values: Floats, axis: int, size: int) -> Floats:
    return values.reshape(*values.shape[:axis], -1, size, *values.shape[axis + 1 :])


def _panel_maxima(values: Floats, axes: Iterable[int], size: int) -> Floats:
    for axis in axes:
        values = _by_panel(values, axis, size).max(axis=axis + 1)
    return values


def _on_grid(core: Floats, factors: Sequence[Floats]) -> Floats:
    """Contract each axis of the core with every row of its factor, the shortest factor first."""
    for axis in np.argsort([len(factor) for factor in factors], kind="stable").tolist():
        core = _along(factors[axis], core, axis)
    return core


def _along(matrix: Floats, values: Floats, axis: int) -> Floats:
    """Apply a matrix along one axis, without moving the values about in memory."""
    before, after = values.shape[:axis], values.shape[axis + 1 :]
    if not after:
        return (values.reshape(-1, values.shape[-1]) @ matrix.T).reshape(*before, -1)
    stacked = values.reshape(math.prod(before), values.shape[axis], -1)
    return (matrix @ stacked).reshape(*before, -1, *after)


def _contract_in_groups(core: Floats, factors: Sequence[Floats], axes_left: int) -> Floats:
    """Return :func:`contract`. Boxes that end in the same panels share the sum over those between."""
    if not axes_left or core.size * len(factors[0]) < _MOST_PRODUCTS or core.ndim < 3:
        return contract(core, factors)
    axis, totals = core.ndim - axes_left, np.empty(len(factors[0]))
    is_used = factors[axis] != 0
    for _, rows in alike(np.column_stack([is_used.argmax(axis=1), is_used.sum(axis=1)])):
        own = [factor[rows] for factor in factors]
        varies = (own[axis] != own[axis][0]).any(axis=0)
        shared = _along(own[axis][:1] * ~varies, core, axis)
        smaller = np.concatenate([core.compress(varies, axis), shared], axis)
        own[axis] = np.column_stack([own[axis][:, varies], np.ones(len(rows))])
        totals[rows] = _contract_in_groups(smaller, own, axes_left - 1)
    return totals


def distinct_rows(*columns: Floats) -> tuple[Integers, Integers]:
    """Return one row for each distinct combination of values, and each row's place among those."""
    codes = np.zeros(len(columns[0]), dtype=np.int64)
    first = codes[:1]
    for column in columns:
        if (column != column[0]).any():  # on a grid, most ends are shared
            if codes.any():
                column = codes * float(len(codes)) + np.unique(column, return_inverse=True)[1]
            _, first, codes = np.unique(column, return_index=True, return_inverse=True)
    return first, codes


def contract(core: Floats, factors: Sequence[Floats]) -> Floats:
    """Return ``sum(core[a, b, ...] * factors[0][i, a] * factors[1][i, b] * ...)`` for each i.

    Axes of the core beyond the factors are kept, flattened into one.
    """
    if not factors:
        return core.reshape(1, -1)
    kept = core.size // int(np.prod(core.shape[: len(factors)]))
    result = np.empty((len(factors[0]), kept))
    for rows in chunks(len(result), _CHUNK // core[0].size):
        partial = factors[0][rows] @ core.reshape(len(core), -1)
        for factor in factors[1:]:
            stacked = partial.reshape(len(partial), factor.shape[1], -1)
            partial = np.einsum("ia,iab->ib", factor[rows], stacked)
        result[rows] = partial
    return result[:, 0] if core.ndim == len(factors) else result
