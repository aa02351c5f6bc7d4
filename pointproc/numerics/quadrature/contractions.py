"""Sums of a large array against one vector of weights for each of its axes."""

import math
from collections.abc import Sequence

import numpy as np

from pointproc._util.checks import Floats
from pointproc._util.chunks import alike, chunks

_CHUNK = 2**22
_MOST_PRODUCTS = 2**24  # in a contraction that is not worth sharing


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


def on_grid(core: Floats, factors: Sequence[Floats]) -> Floats:
    """Contract each axis of the core with every row of its factor, the shortest factor first."""
    for axis in np.argsort([len(factor) for factor in factors], kind="stable").tolist():
        core = along(factors[axis], core, axis)
    return core


def along(matrix: Floats, values: Floats, axis: int) -> Floats:
    """Apply a matrix along one axis, without moving the values about in memory."""
    before, after = values.shape[:axis], values.shape[axis + 1 :]
    if not after:
        return (values.reshape(-1, values.shape[-1]) @ matrix.T).reshape(*before, -1)
    stacked = values.reshape(math.prod(before), values.shape[axis], -1)
    return (matrix @ stacked).reshape(*before, -1, *after)


def contract_in_groups(core: Floats, factors: Sequence[Floats], axes_left: int) -> Floats:
    """Return :func:`contract`. Rows that end in the same panels share the sum over the rest."""
    if not axes_left or core.size * len(factors[0]) < _MOST_PRODUCTS or core.ndim < 3:
        return contract(core, factors)
    axis, totals = core.ndim - axes_left, np.empty(len(factors[0]))
    is_used = factors[axis] != 0
    for _, rows in alike(np.column_stack([is_used.argmax(axis=1), is_used.sum(axis=1)])):
        own = [factor[rows] for factor in factors]
        varies = (own[axis] != own[axis][0]).any(axis=0)
        shared = along(own[axis][:1] * ~varies, core, axis)
        smaller = np.concatenate([core.compress(varies, axis), shared], axis)
        own[axis] = np.column_stack([own[axis][:, varies], np.ones(len(rows))])
        totals[rows] = contract_in_groups(smaller, own, axes_left - 1)
    return totals
