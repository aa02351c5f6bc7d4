"""Add up H(t ∧ e) over many exits e, for many corners t, without forming the pairs."""

import itertools
from collections.abc import Sequence

import numpy as np

from pointproc.checks import Floats
from pointproc.geometry import sum_below
from pointproc.numerics.table import Separable, contract

_CHUNK = 2**23


def sum_stopped(term: Separable, exits: Floats, weights: Floats, corners: Floats) -> Floats:
    """Return ``sum(weights[i] * H(t ∧ exits[i]))`` for each corner t. All share one orthant."""
    dim = corners.shape[1]
    step = max(256, _CHUNK // max(term.core.shape) ** max(1, dim // 2))
    totals = np.zeros(len(corners))
    scaled = np.exp(np.log(weights) + term.log_scale)[:, None]
    for rows in _chunks(len(corners), step):
        t = corners[rows]
        at_t = [_features(term, axis, t[:, axis]) for axis in range(dim)]
        for points in _chunks(len(exits), step):
            e = exits[points]
            at_e = [_features(term, axis, e[:, axis]) for axis in range(dim)]
            for stopped in itertools.product((False, True), repeat=dim):
                totals[rows] += _one_pattern(
                    term.core, np.array(stopped), np.abs(e), at_e, scaled[points], np.abs(t), at_t
                )
    return totals


def _one_pattern(
    core: Floats,
    stopped: np.ndarray,
    exits: Floats,
    at_exits: Sequence[Floats],
    weights: Floats,
    corners: Floats,
    at_corners: Sequence[Floats],
) -> Floats:
    """Sum over the points that exit before t on the ``stopped`` axes, and on no others.

    For those, H(t ∧ e) is a dot product of a vector of e with a vector of t.
    """
    own, other = np.flatnonzero(stopped), np.flatnonzero(~stopped)
    left, right = [at_exits[k] for k in own], [at_corners[k] for k in other]
    if len(own) <= len(other):  # contract the core on the side that leaves shorter vectors
        of_e, of_t = _outer(left), contract(core.transpose(*other, *own), right)
    else:
        of_e, of_t = contract(core.transpose(*own, *other), left), _outer(right)
    sums = sum_below(
        np.where(stopped, np.nextafter(exits, np.inf), -exits),
        np.where(stopped, corners, -corners),
        weights * of_e.reshape(len(of_e), -1),
    )
    return np.einsum("...a,...a->...", sums, of_t.reshape(len(of_t), -1))


def _features(term: Separable, axis: int, v: Floats) -> Floats:
    distinct, rows = np.unique(v, return_inverse=True)
    return term.features(axis, distinct)[rows]


def _outer(factors: Sequence[Floats]) -> Floats:
    product = factors[0] if factors else np.ones((1, 1))
    for factor in factors[1:]:
        product = (product[:, :, None] * factor[:, None, :]).reshape(len(factor), -1)
    return product


def _chunks(length: int, step: int) -> list[slice]:
    return [slice(first, first + step) for first in range(0, length, step)]
