"""The linear programmes of data envelopment analysis, each in the scale of its own unit.

HiGHS drops entries below 1e-9, and its tolerances are absolute. So each constraint is divided by
the unit's own input or output, and each peer is shrunk until it fits the unit's inputs. Whatever
is then dropped is negligible to that unit, however many decades the sample spans.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import optimize, sparse

from pointproc._util.checks import Floats, Integers
from pointproc.errors import AccuracyError
from pointproc.frontier.envelopment.dominance import batches

# A method, whether to presolve, and a tolerance. The simplex method is quickest without its
# presolve, but it can stall on a degenerate programme.
_ATTEMPTS = [
    ("highs", False, 1e-10),
    ("highs", True, 1e-10),
    ("highs", True, 1e-9),
    ("highs-ipm", True, 1e-9),
    ("highs", False, 1e-8),
    ("highs-ipm", True, 1e-7),
]
_INFEASIBLE = 2
_LARGEST = 1e9  # of an entry
_RESCALINGS = 3
_NO_WEIGHT, _NO_FACTOR = 1e-9, 1e-7
_CLEAR_SHARE = 0.01  # of an output: so much is no artefact of the solver's tolerances


@dataclass(frozen=True, eq=False)
class Programmes:
    """Mixtures of reference units, with weights that add up to 1 if ``is_convex``.

    All inputs and outputs are at least zero.
    """

    inputs: Floats
    outputs: Floats
    is_convex: bool
    saves_inputs: bool

    def factors(self, X: Floats, Y: Floats) -> Floats:
        """Return the least factor on each row's inputs, or the largest on its outputs; or NaN."""
        factors = np.full(len(X), np.nan)
        is_possible = (X >= 0).all(axis=1)
        if self.is_convex and self.saves_inputs:
            is_possible &= (self.outputs.max(axis=0) * (1 + 1e-12) >= Y).all(axis=1)
        rows = np.flatnonzero(is_possible)
        factors[rows] = self._in_turn(X[rows], Y[rows])
        is_idle = ~Y.any(axis=1) & ~np.isnan(factors) & (not self.saves_inputs)
        return np.where(is_idle, np.inf, factors)

    def weights(self, X: Floats, Y: Floats, factors: Floats) -> Any:
        """Return sparse weights of mixtures that reach the factors, and leave the most slack."""
        entries = [(np.empty(0), np.empty(0, dtype=int), np.empty(0, dtype=int))]
        factors = np.where(np.isinf(factors), 0, factors)
        feasible = np.flatnonzero(~np.isnan(factors))
        for rows in (feasible[some] for some in self._batches(len(feasible))):
            for allowance in 0, 1e-9, 1e-7:  # rounding can put a factor just out of reach
                eased = factors[rows] * (1 + allowance if self.saves_inputs else 1 - allowance)
                block = self._block(X[rows], Y[rows], eased)
                block.bounds[:, -1] = 1
                shares = _solve(block, block.slack_costs)[:, :-1]
                row, peer = np.nonzero(shares > _NO_WEIGHT)
                entries.append(((shares / block.sizes)[row, peer], rows[row], peer))
                if not len(rows := rows[np.isnan(shares[:, 0])]):
                    break
            else:
                raise AccuracyError(f"the peers of the rows {rows.tolist()} could not be found")
        values, row, peer = map(np.concatenate, zip(*entries, strict=True))
        return sparse.coo_array((values, (row, peer)), shape=(len(X), len(self.inputs)))

    def _in_turn(self, X: Floats, Y: Floats) -> Floats:
        """Return the factors a batch at a time, each of which saves work for the later ones.

        A reference unit that is some row's peer is on the frontier, and needs no programme. One
        that is found inside the frontier can be nobody's peer. So the least outputs go first.
        """
        factors, twins = np.empty(len(X)), self._twins(X, Y)
        own_factors = np.full(len(X), np.inf)
        own_factors[twins >= 0] = self.outputs[twins[twins >= 0], 0] / Y[twins >= 0, 0]
        waiting, needed = np.argsort(own_factors, kind="stable"), np.arange(len(self.inputs))
        while len(waiting):
            reference = replace(self, inputs=self.inputs[needed], outputs=self.outputs[needed])
            rows, waiting = np.split(waiting, [next(reference._batches(len(waiting))).stop])
            factors[rows], peers = reference._solved(X[rows], Y[rows])
            is_peer = np.isin(twins[waiting], needed[peers])
            factors[waiting[is_peer]], waiting = own_factors[waiting[is_peer]], waiting[~is_peer]
            is_inside = factors[rows] > (1 + _CLEAR_SHARE) * own_factors[rows]
            needed = np.setdiff1d(needed, twins[rows[is_inside & (own_factors[rows] > 0)]])
        return factors

    def _solved(self, X: Floats, Y: Floats) -> tuple[Floats, Integers]:
        """Return some units' factors, and the peers that make much of some unit's last output."""
        factors, rows, peers = self._guess(X, Y), np.arange(len(X)), []
        # A solution far from 1 has lost digits, and is found again in its own scale.
        for attempt in range(1, _RESCALINGS + 1):
            block = self._block(X[rows], Y[rows], factors[rows])
            solutions = _solve(block, block.radial_costs)
            found, made = solutions[:, -1], -block.entries[:, -1, :-1] * solutions[:, :-1]
            is_off = (found < 1e-3) | (found > 1e3)
            peers.append(np.flatnonzero((made[~is_off] > _CLEAR_SHARE).any(axis=0)))
            # What is still next to nothing is rounding, and more scaling would stall the solver.
            is_off &= (attempt < _RESCALINGS) & ((attempt == 1) | (found > _NO_FACTOR))
            factors[rows] *= np.where(is_off, np.maximum(found, 1e-4), np.maximum(found, 0))
            if not len(rows := rows[is_off]):
                break
        return factors, np.concatenate(peers)

    def _twins(self, X: Floats, Y: Floats) -> Integers:
        """Return the reference unit with each row's inputs, if one output is scaled; or else -1."""
        if self.saves_inputs or Y.shape[1] > 1 or not Y.all():
            return np.full(len(X), -1)
        numbers = {unit.tobytes(): number for number, unit in enumerate(self.inputs)}
        return np.array([numbers.get(row.tobytes(), -1) for row in X], dtype=np.int64)

    def _batches(self, count: int) -> Iterator[slice]:
        return batches(count, 8 * (self.inputs.size + self.outputs.size))

    @np.errstate(all="ignore")
    def _guess(self, X: Floats, Y: Floats) -> Floats:
        """Return the rough size of each factor, from the best single peer for each output."""
        sizes = np.fmax.reduce(self.inputs.T / X[..., None], axis=1, initial=0)[:, None]
        gains = np.where(Y[..., None] > 0, self.outputs.T / Y[..., None], np.inf)
        if self.saves_inputs:
            costs = np.where(gains >= self.is_convex, sizes / gains, np.inf)
            guess = np.fmin.reduce(costs, axis=2).max(axis=1)
            guess = np.maximum(guess, self.is_convex * sizes.min(axis=(1, 2)))
        else:
            guess = np.fmax.reduce(gains / np.maximum(sizes, self.is_convex), axis=2).min(axis=1)
        return np.where(np.isfinite(guess) & (guess > 0), guess, 1)

    def _block(self, X: Floats, Y: Floats, factors: Floats) -> "_Block":
        """Return the programmes of units whose scaled side is first multiplied by the factors."""
        X, Y = (X * factors[:, None], Y) if self.saves_inputs else (X, Y * factors[:, None])
        is_barred = ((X[..., None] == 0) & (self.inputs.T > 0)).any(axis=1)
        used = self.inputs.T / np.where(X > 0, X, np.inf)[..., None]
        sizes = np.where(is_barred, 1, np.maximum(used.max(axis=1), self.is_convex))
        made = self.outputs.T / np.where(Y > 0, Y, self.outputs.max(axis=0).clip(1e-300))[..., None]
        entries = np.concatenate([used, -made], axis=1) / sizes[:, None]
        entries = np.where(is_barred[:, None], 0, entries.clip(-_LARGEST, _LARGEST))
        # The side that is scaled is held against the factor, and the other against 1.
        limits = np.c_[np.ones(X.shape), -1.0 * (Y > 0)]
        is_scaled = (np.arange(limits.shape[1]) < X.shape[1]) == self.saves_inputs
        # With no output to scale, nothing else would bound the factor.
        most = np.where(Y.any(axis=1) | self.saves_inputs, np.inf, 1)
        upper = np.c_[np.where(is_barred, 0, np.inf), most]
        return _Block(
            np.concatenate([entries, -(limits * is_scaled)[..., None]], axis=2),
            limits * ~is_scaled,
            np.stack([np.zeros_like(upper), upper], axis=-1),
            sizes,
            self,
        )


@dataclass(frozen=True, eq=False)
class _Block:
    """A programme for each unit, in the peers' shares and then the factor.

    A peer's weight is its share over its size.
    """

    entries: Floats
    limits: Floats
    bounds: Floats
    sizes: Floats
    kind: Programmes

    @property
    def radial_costs(self) -> Floats:
        sign = 1 if self.kind.saves_inputs else -1
        return np.c_[np.zeros_like(self.sizes), np.full(len(self.sizes), sign)]

    @property
    def slack_costs(self) -> Floats:
        return self.entries.sum(axis=1)

    def part(self, rows: slice) -> "_Block":
        arrays = self.entries, self.limits, self.bounds, self.sizes
        entries, limits, bounds, sizes = (array[rows] for array in arrays)
        return _Block(entries, limits, bounds, sizes, self.kind)


def _solve(block: _Block, costs: Floats) -> Floats:
    """Solve the programmes as one, or singly if some fail. An infeasible one gives NaN."""
    count, totals = len(costs), {}
    if block.kind.is_convex:
        sums = np.c_[1 / block.sizes, np.zeros(count)][:, None]
        totals = {"A_eq": _diagonal(sums), "b_eq": np.ones(count)}
    problem = costs.ravel(), _diagonal(block.entries), block.limits.ravel()
    bounds = block.bounds.reshape(-1, 2)
    for method, presolve, tolerance in _ATTEMPTS:
        options = {f"{side}_feasibility_tolerance": tolerance for side in ("primal", "dual")}
        options["presolve"] = presolve
        result = optimize.linprog(*problem, **totals, bounds=bounds, method=method, options=options)
        if result.success:
            return result.x.reshape(count, -1)
        if count > 1:
            singles = (slice(row, row + 1) for row in range(count))
            return np.concatenate([_solve(block.part(row), costs[row]) for row in singles])
        if result.status == _INFEASIBLE:
            return np.full(costs.shape, np.nan)
    raise AccuracyError(f"a linear programme of the envelopment failed: {result.message}")


def _diagonal(blocks: Floats) -> Any:
    count = len(blocks)
    return sparse.bsr_array((blocks, np.arange(count), np.arange(count + 1))).tocsc()
