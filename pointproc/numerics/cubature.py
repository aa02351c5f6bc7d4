"""Adaptive integration of a positive function over many boxes at once, in logarithms.

SciPy's ``cubature`` takes one box at a time and underflows; its ``tanhsinh`` does not adapt to
inner features. Neither keeps the cells, which here double as an envelope for exact draws.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import TypeAlias

import numpy as np

from pointproc.checks import Booleans, Floats, Integers
from pointproc.errors import AccuracyError, InfiniteMass
from pointproc.numerics import panels
from pointproc.numerics.logspace import log_subtract, log_sum_by

TOLERANCE = 2e-9  # of a cautious error estimate
_NODES_PER_CALL = 2**16
_MOST_NODES_PER_BOX = 6 * 10**7
_MOST_CELLS_PER_BOX = 30_000
_MOST_ROUNDS = 200
_DEEPEST_LOG = 2.0**17

# From the earlier coordinates, and the box's log start and log width on every axis, to log r.
Cut: TypeAlias = Callable[[Sequence[Floats], Sequence[Floats], Sequence[Floats]], Floats]


class Integrand(ABC):
    """A non-negative function of coordinates r > 0, which may have poles where some r is 0.

    ``cuts[k]`` lists where it changes branch along axis k, as functions of the earlier axes.
    """

    cuts: Sequence[Sequence[Cut]] = ()

    @abstractmethod
    def __call__(self, log_r: Sequence[Floats], log_weight: Floats | None = None) -> Floats:
        """Return its logarithm, from one array of log r per axis. The arrays broadcast.

        With ``log_weight``, only the weighted sum within each row needs relative accuracy.
        """


@dataclass(frozen=True)
class _Cells:
    """One panel per axis, within one piece between cuts, within one box."""

    box: Integers
    piece: Integers
    start: Floats
    stop: Floats

    def __getitem__(self, rows: Booleans | Integers | slice) -> "_Cells":
        return _Cells(self.box[rows], self.piece[rows], self.start[rows], self.stop[rows])

    def __add__(self, other: "_Cells") -> "_Cells":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return _Cells(*(np.concatenate(pair) for pair in pairs))

    def split(self, axes: Booleans, at: float | None = None) -> "_Cells":
        """Halve each cell along every axis that is marked for it."""
        cells = self
        for axis in np.flatnonzero(axes.any(axis=0)):
            marked = axes[:, axis]
            lower, upper = cells[marked], cells[marked]
            middle = panels.middle(lower.start[:, axis], lower.stop[:, axis]) if at is None else at
            lower.stop[:, axis] = upper.start[:, axis] = middle
            cells = cells[~marked] + lower + upper
            axes = np.concatenate([axes[~marked], axes[marked], axes[marked]])
        return cells


class Cubature:
    """The integrals over the boxes ``start <= r <= start + width``, both of shape ``(m, d)``."""

    def __init__(self, integrand: Integrand, start: Floats, width: Floats) -> None:
        self._integrand = integrand
        self._dim = start.shape[1]
        self._rule = panels.rule_for(self._dim)
        self._cuts = integrand.cuts or [()] * self._dim
        with np.errstate(all="ignore"):
            self._log_start, self._log_width = np.log(start), np.log(width)
            self._log_unit = panels.log_unit(self._log_start, self._log_width)
            self._adapt()

    def _first_cells(self) -> _Cells:
        count = np.array([len(cuts) + 1 for cuts in self._cuts])
        pieces = np.indices(tuple(count)).reshape(self._dim, -1).T
        box = np.arange(len(self._log_start)).repeat(len(pieces))
        piece = np.tile(pieces, (len(self._log_start), 1))
        cells = _Cells(box, piece, np.full(piece.shape, -np.inf), np.zeros(piece.shape))
        unbounded = (self._log_width[box] == np.inf) & (piece == count - 1)
        return replace(cells, stop=np.where(unbounded, np.inf, 0.0)).split(unbounded, at=0.0)

    def _adapt(self) -> None:
        boxes = len(self._log_start)
        cells = self._first_cells()
        found = self._measure(cells)
        most = min(_MOST_CELLS_PER_BOX, _MOST_NODES_PER_BOX // len(self._rule.nodes) ** self._dim)
        for rounds_left in reversed(range(_MOST_ROUNDS)):
            self.log_integrals = log_sum_by(cells.box, found[:, 0], boxes)
            total = np.maximum(self.log_integrals, -1e308)
            errors = np.exp(found[:, 2:] - total[cells.box, None])
            error = errors.sum(axis=1)
            # A huge logarithm cannot be stored to better than its own rounding.
            allowed = TOLERANCE + np.minimum(2e-14 * np.abs(total), 1e-3)
            unfinished = np.bincount(cells.box, error, boxes) > allowed
            if not unfinished.any():
                break
            count = np.bincount(cells.box, minlength=boxes)
            rough = unfinished[cells.box] & (error > (allowed / count)[cells.box])
            ends = np.where(np.isinf(cells.start), cells.stop, cells.start)[rough]
            if count.max() > most or np.abs(ends).max() > _DEEPEST_LOG or not rounds_left:
                raise _failure(cells[rough], error[rough], np.abs(ends).max())
            worst = errors[rough] > 0.1 * errors[rough].max(axis=1, keepdims=True)
            halves = cells[rough].split(worst)
            cells = cells[~rough] + halves
            found = np.concatenate([found[~rough], self._measure(halves)])
        self._cells, self._log_peaks = cells, found[:, 1]

    def _measure(self, cells: _Cells) -> Floats:
        """Return, per cell, the logs of the integral, the peak and the error along each axis."""
        found = np.empty((len(cells.box), 2 + self._dim))
        nodes, weights = self._rule.nodes, self._rule.weights
        grid = [axis[None] for axis in np.ix_(*[nodes] * self._dim)]
        step = max(1, _NODES_PER_CALL // len(nodes) ** self._dim)
        for first in range(0, len(found), step):
            rows = slice(first, first + step)
            logs = self._log_values(cells[rows], grid)
            flat = logs.reshape(len(logs), -1)
            peak = flat.max(axis=1)
            values = np.exp(flat - np.maximum(peak, -1e308)[:, None]).reshape(logs.shape)
            tails = [
                np.abs(np.moveaxis(values, axis + 1, -1) @ self._rule.tail.T).sum(axis=-1)
                for axis in range(self._dim)
            ]
            sums = [_average(values, weights), np.ones(len(peak))]
            sums += [_average(tail, weights) for tail in tails]
            found[rows] = np.log(np.column_stack(sums)) + peak[:, None]
        return found

    def _log_values(self, cells: _Cells, u: Sequence[Floats]) -> Floats:
        log_r, log_jacobian = self._locate(cells, u)
        logs = np.full(log_jacobian.shape, -np.inf)
        live = (log_jacobian > -np.inf).reshape(len(logs), -1).any(axis=1)  # cuts empty many
        if live.any():
            weight = log_jacobian[live]
            values = self._integrand([axis[live] for axis in log_r], weight)
            logs[live] = np.where(weight > -np.inf, values + weight, -np.inf)
        if not (logs < np.inf).all():
            raise AccuracyError("the integrand is infinite or NaN inside the box")
        return logs

    def _locate(self, cells: _Cells, u: Sequence[Floats]) -> tuple[list[Floats], Floats]:
        """Return log r and the log Jacobian, at the fractions u of each cell."""

        def columns(table: Floats | Integers) -> list[Floats]:
            return list(table.T.reshape(self._dim, -1, *[1] * (u[0].ndim - 1)))

        start, stop, piece = columns(cells.start), columns(cells.stop), columns(cells.piece)
        log_start, log_width, log_unit = (
            columns(table[cells.box])
            for table in (self._log_start, self._log_width, self._log_unit)
        )
        log_r: list[Floats] = []
        slopes = []
        for k, cuts in enumerate(self._cuts):
            log_w, slope = panels.place(start[k], stop[k], u[k])
            if cuts:
                at = [log_subtract(cut(log_r, log_start, log_width), log_start[k]) for cut in cuts]
                end = np.where(log_width[k] == np.inf, np.inf, 0.0)
                offset, stretch = _piece_between([x - log_unit[k] for x in at], end, piece[k])
                log_w, slope = np.logaddexp(offset, stretch + log_w), slope + stretch
            log_r.append(np.logaddexp(log_start[k], log_unit[k] + log_w))
            slopes.append(slope + log_unit[k])
        return log_r, reduce(np.add, slopes)

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return draws of r from the integrand on the first box, by rejection under the cells."""
        # A resolved integrand rises less than this between the nodes.
        log_ceilings = self._log_peaks + self._dim * np.log(1.15)
        chances = np.exp(log_ceilings - self.log_integrals[0])
        draws, tries_each = [np.empty((0, self._dim))], chances.sum()
        while size > 0:
            tries = min(int(1.2 * size * tries_each) + 32, _NODES_PER_CALL)
            chosen = rng.choice(len(chances), tries, p=chances / tries_each)
            with np.errstate(all="ignore"):
                u = list(rng.random((self._dim, tries)))
                log_r, log_jacobian = self._locate(self._cells[chosen], u)
                log_odds = self._integrand(log_r) + log_jacobian - log_ceilings[chosen]
                accepted = log_odds > -rng.exponential(size=tries)
                draws.append(np.exp(np.column_stack(log_r)[accepted][:size]))
            size -= len(draws[-1])
        return np.concatenate(draws)


def _average(values: Floats, weights: Floats) -> Floats:
    while values.ndim > 1:
        values = values @ weights
    return values


def _piece_between(log_cuts: list[Floats], end: Floats, piece: Floats) -> tuple[Floats, Floats]:
    """Return the log start and log unit of the given piece of w, among those the cuts leave."""
    inside = [np.where(cut == np.inf, -np.inf, np.minimum(cut, end)) for cut in log_cuts]
    edges = np.sort(np.stack(np.broadcast_arrays(-np.inf, *inside, end)), axis=0)
    index = piece[None].astype(int)
    lower, upper = (np.take_along_axis(edges, index + step, axis=0)[0] for step in (0, 1))
    return lower, panels.log_unit(lower, log_subtract(upper, lower))


def _failure(rough: _Cells, errors: Floats, depth: float) -> ValueError:
    at_an_end = (np.isinf(rough.start) | np.isinf(rough.stop)).any(axis=1)
    if depth > 500 and errors[at_an_end].sum() > 1e-4:
        return InfiniteMass("the mass is infinite: the integral diverges at a pole or in a tail")
    return AccuracyError(
        f"the integral did not reach relative accuracy 1e-8; its error is about "
        f"{errors.sum():.0e}. The integrand may be unbounded or discontinuous along a curve, "
        "oscillate without end, or have too many dimensions"
    )
