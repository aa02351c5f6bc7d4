"""Count or weigh the points in many boxes at once, in memory linear in points plus boxes.

Weighted sums only ever add, so a small box keeps its relative accuracy beside large ones.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc._util.chunks import chunks
from pointproc.geometry.order import by_orthant

_CHUNK = 2**21
_FEW_PAIRS = 2**15


def sum_in_boxes(points: Floats, corners: Floats, weights: Floats | None = None) -> NDArray[Any]:
    """Return the number or weight of the points in the closed box [0, t], for each corner t.

    Examples
    --------
    >>> sum_in_boxes(np.array([[1.0, 1], [2, 3], [-1, 1]]), np.array([[2.0, 3], [-5, 5]]))
    array([2, 1])
    """
    totals = np.zeros(len(corners), dtype=np.int64 if weights is None else float)
    for orthant, rows in by_orthant(corners):
        reflected = points * orthant
        inside = (reflected >= 0).all(axis=1)
        column = None if weights is None else weights[inside, None]
        totals[rows] = sum_below(reflected[inside], np.abs(corners[rows]), column).ravel()
    return totals


def sum_below(points: Floats, corners: Floats, weights: Floats | None = None) -> NDArray[Any]:
    """Return, for each corner, the total weight of the points that exceed it on no axis.

    ``weights`` has shape ``(n, k)`` and gives shape ``(m, k)``. Without it, points are counted.
    """
    n, dim = points.shape
    if dim == 1:
        return _by_sorting(points[:, 0], corners[:, 0], weights)
    if n * len(corners) <= _FEW_PAIRS:
        return _by_comparison(points, corners, weights)
    ticks, corner_ranks = zip(
        *(np.unique(axis, return_inverse=True) for axis in corners.T), strict=True
    )
    if math.prod(len(axis) + 1 for axis in ticks) <= 4 * (n + len(corners)):
        return _cumulative_histogram(points, ticks, weights)[corner_ranks]
    if dim == 2:
        return _by_merge_tree(points, corners, weights)
    if weights is None:
        return _by_bit_sets(points, corners)
    return _by_comparison(points, corners, weights)


def _zeros(rows: int, weights: Floats | None) -> NDArray[Any]:
    return np.zeros(rows, np.int64) if weights is None else np.zeros((rows, weights.shape[1]))


def _by_sorting(points: Floats, corners: Floats, weights: Floats | None) -> NDArray[Any]:
    """On a line. Searching for the corners in order keeps the search in cache."""
    ranks, order = np.empty(len(corners), dtype=np.int64), np.argsort(corners)
    if weights is None:
        ranks[order] = np.searchsorted(np.sort(points), corners[order], side="right")
        return ranks
    rising = np.argsort(points)
    ranks[order] = np.searchsorted(points[rising], corners[order], side="right")
    return np.concatenate([_zeros(1, weights), weights[rising]]).cumsum(axis=0)[ranks]


def _by_comparison(points: Floats, corners: Floats, weights: Floats | None) -> NDArray[Any]:
    totals = _zeros(len(corners), weights)
    for rows in chunks(len(corners), _CHUNK // max(1, len(points))):
        chunk = corners[rows]
        below: Booleans = np.ones((len(chunk), len(points)), dtype=bool)
        for axis in range(points.shape[1]):
            below &= points[:, axis] <= chunk[:, axis, None]
        totals[rows] = below.sum(axis=1) if weights is None else below @ weights
    return totals


def _cumulative_histogram(
    points: Floats, ticks: tuple[Floats, ...], weights: Floats | None
) -> NDArray[Any]:
    """For corners on a grid."""
    shape = tuple(len(axis) + 1 for axis in ticks)
    bins = [np.searchsorted(axis, column) for axis, column in zip(ticks, points.T, strict=True)]
    cells, size = np.ravel_multi_index(bins, shape), math.prod(shape)
    if weights is None:
        totals = np.bincount(cells, minlength=size)
    else:
        entries = np.ones(len(cells)), cells, np.arange(len(cells) + 1)
        totals = sparse.csc_array(entries, shape=(size, len(cells))) @ weights
    totals = totals.reshape(shape + totals.shape[1:])
    for axis in range(len(shape)):
        np.cumsum(totals, axis=axis, out=totals)
    return totals


def _by_merge_tree(points: Floats, corners: Floats, weights: Floats | None) -> NDArray[Any]:
    """In the plane: the points left of a corner are one aligned block per binary digit."""
    n = len(points)
    by_x = np.argsort(points[:, 0])
    by_y = np.argsort(points[by_x, 1])
    left = np.searchsorted(points[by_x, 0], corners[:, 0], side="right")
    lower = np.searchsorted(points[by_x[by_y], 1], corners[:, 1], side="right")
    in_order = np.argsort(left)  # keeps the searches below in cache
    left, lower = left[in_order], lower[in_order]

    padded = 1 << n.bit_length()
    y_rank = np.full(padded, n)
    y_rank[by_y] = np.arange(n)
    if weights is not None:
        weights = np.vstack([weights[by_x[by_y]], _zeros(1, weights)])
    totals = _zeros(len(corners), weights)
    for level in range(n.bit_length()):
        # A prefix only ever ends in an even-numbered block.
        blocks = np.sort(y_rank.reshape(-1, 2, 1 << level)[:, 0], axis=1)
        keys = (blocks + (n + 1) * np.arange(len(blocks))[:, None]).ravel()
        rows = np.flatnonzero(left >> level & 1)
        block = left[rows] >> (level + 1)
        found = np.searchsorted(keys, (n + 1) * block + lower[rows]) - (block << level)
        if weights is None:
            totals[rows] += found
        else:
            some = found > 0
            totals[rows[some]] += weights[blocks].cumsum(axis=1)[block[some], found[some] - 1]
    return totals[np.argsort(in_order)]


def _by_bit_sets(points: Floats, corners: Floats) -> Integers:
    """In any dimension: intersect one bit set per axis, 64 points to the word."""
    counts = np.zeros(len(corners), dtype=np.int64)
    words = 64
    for part in chunks(len(points), 64 * words):
        chunk = points[part]
        prefixes, ranks = [], []
        for column, limits in zip(chunk.T, corners.T, strict=True):
            order = np.argsort(column)
            bits = np.zeros((len(chunk) + 1, words), dtype=np.uint64)
            bits[np.arange(len(chunk)) + 1, order // 64] = 1 << (order % 64).astype(np.uint64)
            prefixes.append(np.bitwise_or.accumulate(bits, axis=0))
            ranks.append(np.searchsorted(column[order], limits, side="right"))
        for rows in chunks(len(corners), 1024):
            common = prefixes[0][ranks[0][rows]]
            for prefix, rank in zip(prefixes[1:], ranks[1:], strict=True):
                common &= prefix[rank[rows]]
            counts[rows] += np.bitwise_count(common).sum(axis=1, dtype=np.uint16)
    return counts
