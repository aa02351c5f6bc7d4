"""The nearest points of a fixed set to many centres, found in batches of bounded size."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import KDTree, distance

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc._util.chunks import chunks
from pointproc.errors import TooLarge

MAX_NEIGHBOURS = 10**10
MAX_COMPARISONS = 10**13

_BATCH = 2**16  # neighbours at a time, so that a batch stays in the processor's cache
_FEW_CENTRES, _FEW_PAIRS = 8, 50_000  # up to here a scan costs less than building a tree
_MOST_TREE_DIMENSIONS = 12
_WORTH_THREADS = 500  # centres


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The k nearest points to each of some centres.

    Attributes
    ----------
    centres : ndarray of shape (m,)
        Which of the centres these are.
    rows : ndarray of shape (m, k)
        Which of the points are nearest, in no stated order.
    offsets : ndarray of shape (d, m, k)
        Those points minus their centre.
    distances : ndarray of shape (m, k)
        In increasing order.
    """

    centres: Integers
    rows: Integers
    offsets: Floats
    distances: Floats

    def of_centres(self, kept: Booleans) -> "Neighbours":
        """Return those of some of the centres."""
        return Neighbours(
            self.centres[kept], self.rows[kept], self.offsets[:, kept], self.distances[kept]
        )


def nearest(points: Floats, centres: Floats, k: int, *, workers: int = -1) -> Iterator[Neighbours]:
    """Yield the k nearest points to every centre, in batches of centres that lie close together.

    Parameters
    ----------
    points : ndarray of shape (n, d)
        At least k of them. On a line they must be sorted.
    centres : ndarray of shape (m, d)
    workers : int
        Threads for a tree search; -1 is one for each core.

    Examples
    --------
    >>> next(nearest(np.array([[0.0], [1], [4]]), np.array([[2.0]]), 3)).distances
    array([[1., 2., 2.]])
    """
    if k > len(points):
        raise ValueError(f"k = {k} is more than the n = {len(points)} points")
    if k * len(centres) > MAX_NEIGHBOURS:
        raise TooLarge(f"k times the number of centres is past the limit of {MAX_NEIGHBOURS:.0e}")
    if points.shape[1] == 1:
        return _on_a_line(points[:, 0], centres[:, 0], k)
    is_cheap = len(centres) <= _FEW_CENTRES or len(centres) * len(points) <= _FEW_PAIRS
    if is_cheap or points.shape[1] > _MOST_TREE_DIMENSIONS:
        if points.size * len(centres) > MAX_COMPARISONS:
            raise TooLarge(
                f"in {points.shape[1]} dimensions every point is compared with every centre, and "
                f"n m d is past the limit of {MAX_COMPARISONS:.0e}"
            )
        return _by_scan(points, centres, k)
    return _by_tree(points, centres, k, workers)


def _batches(order: Integers, cost: int) -> Iterator[Integers]:
    return (order[rows] for rows in chunks(len(order), _BATCH // cost))


def _on_a_line(line: Floats, centres: Floats, k: int) -> Iterator[Neighbours]:
    """The neighbours are a run of k points, whose start is found by bisection."""
    windows = sliding_window_view(line, k)
    for batch in _batches(np.argsort(centres), k):
        at = centres[batch]
        start = np.maximum(np.searchsorted(line, at) - k, 0)
        for power in reversed(range(k.bit_length())):
            trial = np.minimum(start + 2**power, len(line) - k)
            start = np.where(at - line[trial - 1] > line[trial + k - 1] - at, trial, start)
        offsets = windows[start] - at[:, None]
        distances = np.abs(offsets)
        distances.sort(axis=1)
        yield Neighbours(batch, start[:, None] + np.arange(k), offsets[None], distances)


def _by_scan(points: Floats, centres: Floats, k: int) -> Iterator[Neighbours]:
    for batch in _batches(np.arange(len(centres)), len(points) // 16 + k):
        squares = distance.cdist(centres[batch], points, "sqeuclidean")
        rows = np.argpartition(squares, k - 1, axis=1)[:, :k]
        distances = np.sqrt(np.sort(np.take_along_axis(squares, rows, axis=1), axis=1))
        yield Neighbours(batch, rows, _offsets(points, rows, centres[batch]), distances)


def _by_tree(points: Floats, centres: Floats, k: int, workers: int) -> Iterator[Neighbours]:
    tree = _tree(points)
    # In a tree's own order, successive searches read the same memory.
    for batch in _batches(_tree(centres).indices, k // 4 + 1):
        at, threads = centres[batch], workers if len(batch) >= _WORTH_THREADS else 1
        distances, rows = tree.query(at, range(1, k + 1), workers=threads)
        yield Neighbours(batch, rows, _offsets(points, rows, at), distances)


def _tree(points: Floats) -> KDTree:
    return KDTree(points, leafsize=32, balanced_tree=False, compact_nodes=False)


def _offsets(points: Floats, rows: Integers, centres: Floats) -> Floats:
    found = points.take(rows, axis=0).transpose(2, 0, 1)
    return np.subtract(found, centres.T[..., None], order="C")


def overlapping_pair(centres: Floats, radii: Floats) -> tuple[int, int] | None:
    """Return the positions of two balls that overlap, or None if all are disjoint.

    Examples
    --------
    >>> overlapping_pair(np.array([[0.0], [5], [7]]), np.array([2, 2, 0.5]))
    (1, 2)
    """
    tree = _tree(centres)
    for one in np.argsort(-radii):  # the larger of two such balls has the other's centre nearby
        near = np.array(tree.query_ball_point(centres[one], 2 * radii[one]))
        apart = np.linalg.norm(centres[near] - centres[one], axis=1)
        if len(met := near[(apart < radii[one] + radii[near]) & (near != one)]):
            return int(min(one, met[0])), int(max(one, met[0]))
    return None
