"""Adaptive integration of a positive function over many boxes at once, in logarithms.

SciPy's ``cubature`` takes one box at a time and underflows; its ``tanhsinh`` does not adapt to
inner features. Neither keeps the cells, which here double as an envelope for exact draws.
"""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc._util.chunks import chunks
from pointproc.errors import AccuracyError, InfiniteMass
from pointproc.numerics.evaluation.budget import budget
from pointproc.numerics.evaluation.logspace import (
    VAST_LOG,
    log_subtract,
    log_sum_by,
)
from pointproc.numerics.quadrature import panels
from pointproc.numerics.quadrature.cubature_cells import (
    Cells,
    in_whole_rows,
    piece_between,
    refuse_slivers,
)
from pointproc.numerics.quadrature.doubts import log_hidden_peaks, log_rounding
from pointproc.numerics.quadrature.integrand import LOG_NEGLIGIBLE, NO_HINTS, Hints, Integrand
from pointproc.numerics.rejection import by_rejection

TOLERANCE = 2e-9  # of a cautious error estimate
_NODES_PER_CALL = 2**16
_MOST_NODES_PER_BOX = 6 * 10**7
_MOST_CELLS_PER_BOX = 30_000
_MOST_CELLS_AT_ONCE = 3 * 10**6
_MOST_PRECISE_WORK = 2e6
_MOST_ROUNDS = 200
_MOST_TRIES_PER_DRAW = 1e6
_QUICK_NODES = 7
_DEEPEST_LOG = 2.0**17
_DEEPEST_START = 5000
_FAR = 10  # the log ratio of two coordinates, past which one's scale is beyond the other's nodes
_POWER = 3  # one coordinate's mass is sought up to this power of another


class TooManyCells(AccuracyError):
    """These boxes would fill the memory together, so take fewer at a time."""


def most_pieces(dim: int) -> int:
    """Return the number of cells that the budget of evaluations allows one integral."""
    return _MOST_NODES_PER_BOX // len(panels.rule_for(dim).nodes) ** dim


def _inset(log_start: Floats, log_width: Floats) -> float:
    """Return how far inside the end nodes must lie, for rounding not to carry them over a jump."""
    ratio = np.exp(np.quantile((log_start - log_width).max(axis=1).clip(0, 50), 0.9))
    rounding = 3e-14 * ratio * max(1, -log_width.min() / 10)
    return float(10.0 ** np.clip(np.ceil(np.log10(rounding)), -10, -3))


class Cubature:
    """The integrals over boxes ``start <= r <= start + width``, given as logs of shape ``(m, d)``.

    Parameters
    ----------
    integrand : Integrand
    log_start, log_width : ndarray of shape (m, d)
    owner : ndarray of shape (m,), optional
        Numbers from 0 up. Boxes with one owner are pieces of one integral.
    log_known : ndarray, optional
        What the caller will add to each integral; an error matters only beside the sum.
    quick : bool
        Take a single pass with few nodes, and give NaN where that is not enough.
    """

    def __init__(
        self,
        integrand: Integrand,
        log_start: Floats,
        log_width: Floats,
        *,
        owner: Integers | None = None,
        log_known: Floats | float = -np.inf,
        quick: bool = False,
    ) -> None:
        self._integrand, self._is_quick, self._log_known = integrand, quick, log_known
        self._log_start, self._log_width = log_start, log_width
        self._owner = np.arange(len(log_start)) if owner is None else owner
        self._dim = log_start.shape[1]
        # A ridge such as y < x**7 lies deeper, in logarithms, the smaller its box is.
        self._ridge_depth = -8 * float(log_width.min())
        self._cuts = integrand.cuts or [()] * self._dim
        # Panels grade towards one end, so a piece with poles at both is taken in two halves.
        self._halves = np.array([1 + any(cut.is_pole for cut in cuts) for cuts in self._cuts])
        self._log_least = np.full(self._owner[-1] + 1, -np.inf)
        with (
            np.errstate(all="ignore"),
            budget(_MOST_PRECISE_WORK * (1 + len(self._log_least) / 30)),
        ):
            is_plain = owner is None and log_width.min() > -1000
            inset = panels.INSET if is_plain else _inset(log_start, log_width)
            self._rule = (
                panels.rule_of(_QUICK_NODES) if quick else panels.rule_for(self._dim, inset)
            )
            self._log_unit = panels.log_unit(log_start, log_width)
            self._adapt()

    @classmethod
    def of(cls, integrand: Integrand, start: Floats, width: Floats, **options: Any) -> "Cubature":
        """Return the integrals over boxes that are given as floats."""
        with np.errstate(divide="ignore"):
            return cls(integrand, np.log(start), np.log(width), **options)

    @np.errstate(divide="ignore")
    def log_pieces(self) -> Floats:
        """Return the log integral over each box, whoever owns it."""
        return log_sum_by(self._cells.box, self._log_cells, len(self._owner))

    def _first_cells(self) -> Cells:
        count = np.array([len(cuts) + 1 for cuts in self._cuts]) * self._halves
        pieces = np.indices(tuple(count)).reshape(self._dim, -1).T
        box = np.arange(len(self._log_start)).repeat(len(pieces))
        piece = np.tile(pieces, (len(self._log_start), 1))
        cells = Cells(box, piece, np.full(piece.shape, -np.inf), np.zeros(piece.shape))
        unbounded = (self._log_width[box] == np.inf) & (piece == count - self._halves)
        return replace(cells, stop=np.where(unbounded, np.inf, 0.0)).split(unbounded, at=0.0)

    def _reaching_far(self, cells: Cells) -> Cells:
        """Give more panels to a piece that is far out on one axis, and endless on another.

        Under a heavy tail its mass lies far out on both. Beside the other pieces, the first nodes
        would show too little of that to call for a closer look.
        """
        has_pieces = self._integrand.cuts or len(self._log_least) < len(self._owner)
        if self._dim == 1 or not has_pieces or (cells.stop < np.inf).all():
            return cells
        log_r, log_jacobian, _ = self._locate(cells, [np.full((1, 1), 0.5)] * self._dim)
        middles = np.column_stack(log_r)
        farthest = np.where(log_jacobian[:, 0] > -np.inf, middles.max(axis=1), -np.inf)
        is_short = ((cells.stop == np.inf) & (middles < farthest[:, None] - _FAR)).any(axis=1)
        if not is_short.any():
            return cells
        short, reach = cells[is_short], min(_POWER * farthest[is_short].max(), _DEEPEST_START)
        while short.start.max() < reach:
            short = short.split(short.stop == np.inf)
        return cells[~is_short] + short

    def _adapt(self) -> None:
        integrals = len(self._log_least)
        self._is_checked = self._has_ridge = False
        cells = self._reaching_far(self._first_cells())
        found = self._measure(cells)
        self._is_checked = True
        most = min(_MOST_CELLS_PER_BOX, most_pieces(self._dim))
        most += 4 * np.bincount(self._owner).max()
        before, deepest = np.zeros(integrals), max(_DEEPEST_LOG, 2 * self._ridge_depth)
        for rounds_left in reversed(range(_MOST_ROUNDS)):
            owner = self._owner[cells.box]
            self.log_integrals = log_sum_by(owner, found[:, 0], integrals)
            total = np.maximum(np.maximum(self.log_integrals, self._log_known), -1e308)
            errors = np.exp(found[:, 2:] - total[owner, None])
            error = errors.sum(axis=1)
            # A huge logarithm cannot be stored to better than its own rounding.
            allowed = TOLERANCE + np.minimum(2e-14 * np.abs(total), 1e-3)
            unfinished = np.bincount(owner, error, integrals) > allowed
            count = np.bincount(owner, minlength=integrals)
            # A logarithm this vast is all rounding, and so it is as good as it gets once it rests.
            is_at_rest = (total < -VAST_LOG) & (np.abs(total - before) < 1e-9 * np.abs(total))
            unfinished &= ~(is_at_rest & (count > 500))
            before = total
            if self._is_quick or not unfinished.any():
                self.log_integrals[unfinished] = np.nan
                break
            rough = unfinished[owner] & (error > (allowed / count)[owner])
            ends = np.where(np.isinf(cells.start), cells.stop, cells.start)[rough]
            if count.max() > most or np.abs(ends).max() > deepest or not rounds_left:
                raise _failure(cells[rough], error[rough], np.abs(ends).max())
            if len(owner) > _MOST_CELLS_AT_ONCE and integrals > 1:
                raise TooManyCells
            worst = errors[rough] >= 0.1 * errors[rough].max(axis=1, keepdims=True)
            sure = found[:, 2:].max(axis=1) < found[:, 0] - 3
            self._log_least = log_sum_by(owner[sure], found[sure, 0], integrals)
            halves = cells[rough].split(worst)
            cells = cells[~rough] + halves
            found = np.concatenate([found[~rough], self._measure(halves)])
        self._cells, self._log_cells, self._log_peaks = cells, found[:, 0], found[:, 1]

    def _measure(self, cells: Cells) -> Floats:
        """Return, per cell, the logs of the integral, the peak and the error along each axis."""
        found = np.empty((len(cells.box), 2 + self._dim))
        nodes, weights = self._rule.nodes, self._rule.weights
        grid = [axis[None] for axis in np.ix_(*[nodes] * self._dim)]
        for rows in chunks(len(found), _NODES_PER_CALL // len(nodes) ** self._dim):
            logs, log_r, log_blur = self._log_values(cells[rows], grid)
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
            found[rows, 2] = np.logaddexp(found[rows, 2], log_blur)
            hidden = self._log_hidden_peaks(cells[rows], logs, found[rows, 0])
            found[rows, 2:] = np.maximum(found[rows, 2:], hidden)
            if not self._integrand.cuts:
                for axis, r in enumerate(log_r if (peak == -np.inf).any() else ()):
                    # Far out, even the logarithm of a light tail overflows, so look nearer zero.
                    is_first = cells.start[rows, axis] == -np.inf
                    is_first &= self._log_start[cells.box[rows], axis] == -np.inf
                    is_far = in_whole_rows(r > -7)
                    found[rows, 2 + axis][is_first & is_far & (peak == -np.inf)] = np.inf
            found[rows, 2:][self._overshoots(cells[rows], log_r)] = np.inf
        return found

    def _log_hidden_peaks(self, cells: Cells, logs: Floats, log_cells: Floats) -> Floats:
        owner = self._owner[cells.box]
        log_total = self._log_least.copy()
        np.maximum.at(log_total, owner, log_cells)
        heights = log_hidden_peaks(
            logs,
            self._rule.nodes,
            (cells.stop == np.inf).astype(int) - (cells.start == -np.inf),
            lambda rows, u: self._log_values(cells[rows], u, is_search=True)[0],
            log_total[owner] + LOG_NEGLIGIBLE,
            at_ends=self._has_ridge,
        )
        self._has_ridge |= bool((heights > -np.inf).any())
        return heights

    def _overshoots(self, cells: Cells, log_r: Sequence[Floats]) -> Booleans:
        """Return where a piece starts at some r > 0 that its first node leaves far behind.

        The integrand may well fall from there on that scale, unseen.
        """
        deepest = max(_DEEPEST_START, self._ridge_depth)
        suspect = (cells.start == -np.inf) & (cells.stop > -deepest)
        has_start = (self._log_start[cells.box] > -np.inf) | (cells.piece > 0)
        has_start |= bool(self._integrand.cuts)  # a far cut may stretch a piece past the bulk
        if not (suspect := suspect & has_start).any():
            return suspect
        nodes = self._rule.nodes
        for axis in np.flatnonzero(suspect.any(axis=0)).tolist():
            grid = np.ix_(
                *(nodes if k < axis else nodes[:1] * (k > axis) for k in range(self._dim))
            )
            edge = self._locate(cells, [x[None] for x in grid])[0][axis]
            edge = np.where(edge == -np.inf, 0.0, edge)
            first = log_r[axis].take([0], axis=axis + 1)
            suspect[:, axis] &= ~in_whole_rows(~((first - edge > 1) & (edge > -deepest)))
        return suspect

    def _log_values(
        self, cells: Cells, u: Sequence[Floats], *, is_search: bool = False
    ) -> tuple[Floats, list[Floats], Floats]:
        """Return the log integrand times the Jacobian, and log r, at fractions u of each cell.

        The last result is the log of each cell's rounding error, where those two logs cancel.
        """
        log_r, log_jacobian, beside_poles = self._locate(cells, u)
        logs = np.full(log_jacobian.shape, -np.inf)
        least = self._log_least[self._owner[cells.box]].reshape(-1, *[1] * (logs.ndim - 1))
        left = ~in_whole_rows(log_jacobian == -np.inf)  # cuts leave many cells empty
        for members, hints in [*beside_poles, (left, NO_HINTS)]:
            if (rows := members & left).any():
                weight = log_jacobian[rows]
                distance = None if hints.log_distance is None else hints.log_distance[rows]
                beside = hints.cut, hints.side, distance
                told = Hints(weight, least[rows], *beside, cells.box[rows], is_search)
                values = self._integrand([axis[rows] for axis in log_r], told)
                logs[rows] = np.where(weight > -np.inf, values + weight, -np.inf)
                left &= ~rows
        if not (logs < np.inf).all():
            raise AccuracyError("the integrand is infinite or NaN inside the box")
        return logs, log_r, log_rounding(logs, log_jacobian)

    def _locate(
        self, cells: Cells, u: Sequence[Floats]
    ) -> tuple[list[Floats], Floats, list[tuple[Booleans, Hints]]]:
        """Return log r, the log Jacobian, and the cells that grade towards each pole."""

        def columns(table: Floats | Integers) -> list[Floats]:
            return list(table.T.reshape(self._dim, -1, *[1] * (u[0].ndim - 1)))

        start, stop, piece = columns(cells.start), columns(cells.stop), columns(cells.piece)
        log_start, log_width, log_unit = (
            columns(table[cells.box])
            for table in (self._log_start, self._log_width, self._log_unit)
        )
        log_r: list[Floats] = []
        slopes: list[Floats] = []
        beside_poles = []
        for k, cuts in enumerate(self._cuts):
            log_w, slope = panels.place(start[k], stop[k], u[k])
            if cuts:
                # An empty piece lies on a cut, where later ones cancel and are costly to place.
                pairs = zip(log_r, slopes, strict=True)
                lines = [np.where(stretch > -np.inf, r, -np.inf) for r, stretch in pairs]
                found = (cut.log_r(lines, log_start, log_width) for cut in cuts)
                places = [log_subtract(place, log_start[k]) - log_unit[k] for place in found]
                end = np.where(log_width[k] == np.inf, np.inf, 0.0)
                is_grid = u[k].size > 1 and u[k].ndim > 2  # and no lone line, far out in a cell
                if k == self._dim - 1 and not self._is_checked and is_grid:
                    is_solid: Any = True
                    for earlier, unit in zip(slopes, log_unit, strict=False):
                        is_solid = is_solid & (earlier > unit - 25)
                    refuse_slivers(cuts, places, np.where(is_solid, end, -np.inf))
                halves = int(self._halves[k])
                index, downwards = np.divmod(piece[k], halves)
                base, stretch = piece_between(places, end, index, downwards, halves)
                step, slope = stretch + log_w, slope + stretch
                log_w = np.where(downwards, log_subtract(base, step), np.logaddexp(base, step))
                for (cut, place), side in itertools.product(
                    zip(cuts, places, strict=True), (1, -1)
                ):
                    if cut.is_pole:
                        touches = (place == base) & (base > -np.inf) & (downwards == (side < 0))
                        hints = Hints(cut=cut, side=side, log_distance=step + log_unit[k])
                        beside_poles.append((in_whole_rows(touches), hints))
            log_r.append(np.logaddexp(log_start[k], log_unit[k] + log_w))
            slopes.append(slope + log_unit[k])
        return log_r, reduce(np.add, slopes), beside_poles[::-1]

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return draws of r from the integrand on the first box, by rejection under the cells."""
        cells, log_peaks = self._cells, self._log_peaks
        with np.errstate(all="ignore"):
            # Many draws repay a closer envelope.
            while len(cells.box) * (2 * len(self._rule.nodes)) ** self._dim < size // 4:
                cells = cells.split(np.ones(cells.start.shape, dtype=bool))
                log_peaks = self._measure(cells)[:, 1]
            # A resolved integrand rises less than this between the nodes.
            log_ceilings = log_peaks + self._dim * np.log(1.15)
            chances = np.exp(log_ceilings - self.log_integrals[0])
            if (tries_each := chances.sum()) > _MOST_TRIES_PER_DRAW:
                raise AccuracyError("the density has no envelope close enough to draw under")

            def accepted(missing: int) -> Floats:
                tries = min(int(1.2 * missing * tries_each) + 32, _NODES_PER_CALL // 2)
                chosen, used = _in_rows(rng.multinomial(tries, chances / tries_each))
                shares = list(rng.random((self._dim, *used.shape)))
                logs, log_r, _ = self._log_values(cells[chosen], shares)
                odds = np.exp(logs - log_ceilings[chosen, None])
                kept = np.flatnonzero(used & (rng.random(used.shape) < odds))
                kept = rng.permutation(kept)[:missing]
                return np.exp(np.column_stack([x.ravel()[kept] for x in log_r]))

            return by_rejection(accepted, size, self._dim)


def _in_rows(counts: Integers) -> tuple[Integers, Booleans]:
    """Lay tries out in rows that share a cell; return each row's cell, and the places in use."""
    length = max(1, int(counts.sum() // (8 * np.count_nonzero(counts))))
    rows = -(-counts // length)
    chosen = np.arange(len(counts)).repeat(rows)
    before = length * (np.arange(len(chosen)) - (rows.cumsum() - rows)[chosen])
    return chosen, np.arange(length) < (counts[chosen] - before)[:, None]


def _average(values: Floats, weights: Floats) -> Floats:
    while values.ndim > 1:
        values = values @ weights
    return values


def _failure(rough: Cells, errors: Floats, depth: float) -> ValueError:
    at_an_end = (np.isinf(rough.start) | np.isinf(rough.stop)).any(axis=1)
    if depth > 500 and errors[at_an_end].sum() > 1e-4:
        return InfiniteMass("the mass is infinite, or has a pole or a tail too heavy to integrate")
    return AccuracyError(
        f"the integral did not reach the margin that accuracy to 1e-8 needs; its error is about "
        f"{errors.sum():.0e}. The integrand may be unbounded or discontinuous along a curve, "
        "oscillate without end, or have too many dimensions"
    )
