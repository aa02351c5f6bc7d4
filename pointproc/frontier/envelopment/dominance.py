"""Which units use no more than others, and produce no less."""

from collections.abc import Iterator

import numpy as np

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc._util.chunks import chunks

_BLOCK = 256
_CELLS_AT_ONCE = 2**18


def batches(count: int, width: int) -> Iterator[slice]:
    """Return slices of rows that each take ``width`` cells of memory."""
    return chunks(count, _CELLS_AT_ONCE // max(width, 1))


def _within(units: Floats, X: Floats) -> Booleans:
    """Return, for each row of X and each unit, whether the unit uses no more of any input."""
    fits = np.ones((len(X), len(units)), dtype=bool)
    for own, limit in zip(np.ascontiguousarray(units.T), X.T, strict=True):
        fits &= own <= limit[:, None]
    return fits


def first_within(units: Floats, X: Floats) -> Integers:
    """Return the first of some undominated units that each row affords, or else their number."""
    if units.shape[1] == 1:
        return np.searchsorted(-units[:, 0], -X[:, 0])
    first = np.empty(len(X), dtype=np.int64)
    for rows in batches(len(X), len(units)):
        fits = _within(units, X[rows])
        first[rows] = np.where(fits.any(axis=1), fits.argmax(axis=1), len(units))
    return first


def undominated(X: Floats, y: Floats) -> Integers:
    """Return the rows that no other matches with no more of any input, by falling y."""
    rest = np.lexsort([*X.T, -y])  # a unit can only be dominated by an earlier one
    if X.shape[1] == 1:
        return rest[X[rest, 0] < np.r_[np.inf, np.minimum.accumulate(X[rest[:-1], 0])]]
    kept = []
    while len(rest):
        block, rest = rest[:_BLOCK], rest[_BLOCK:]
        kept.append(block[~np.tril(_within(X[block], X[block]), -1).any(axis=1)])
        rest = rest[first_within(X[kept[-1]], X[rest]) == len(kept[-1])]
    return np.concatenate(kept)


def best_dominating(
    inputs: Floats, outputs: Floats, X: Floats, Y: Floats, *, saves_inputs: bool
) -> tuple[Floats, Integers]:
    """Return the factor that takes each unit as far as one of some others allows, and which one.

    The factor is NaN where none has enough output, or in the output orientation few enough inputs.
    """
    factors, peers = np.empty(len(X)), np.empty(len(X), dtype=np.int64)
    for rows in batches(len(X), inputs.size + outputs.size):
        with np.errstate(all="ignore"):  # 0 / 0 is no constraint, and fmax and fmin skip it
            if saves_inputs:
                is_fit = _within(-outputs, -Y[rows])
                costs = np.fmax.reduce(inputs.T[:, None] / X[rows].T[..., None], initial=0)
                is_fit &= costs < np.inf
            else:
                is_fit = _within(inputs, X[rows])
                costs = -np.fmin.reduce(outputs.T[:, None] / Y[rows].T[..., None], initial=np.inf)
        costs[~is_fit] = np.inf
        peers[rows] = costs.argmin(axis=1)
        factors[rows] = np.where(is_fit.any(axis=1), np.abs(costs.min(axis=1)), np.nan)
    return factors, peers
