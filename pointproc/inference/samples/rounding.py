"""Ties: undo those that rounding made, and refuse the rest where they would mislead."""

import zlib
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc.errors import NoFit

_FEWEST_REPEATED_VALUES, _FEWEST_HEAPS = 10, 5
_LARGEST_ROUNDED_SHARE = 0.25  # a grid is too coarse if one value holds more of the sample


def rounding_step(ordered: Floats) -> float:
    """Return the grid step that explains a sorted column's ties, or zero if there is none.

    Rounding makes about as many gaps of one step as it makes repeated values. Duplicated rows
    and atoms make no two gaps alike.

    Examples
    --------
    >>> rounding_step(np.arange(20.0).repeat(3)), rounding_step(np.sqrt(np.arange(20.0)).repeat(9))
    (1.0, 0.0)
    """
    if np.count_nonzero(ordered[1:] == ordered[:-1]) < len(ordered) / 100:
        return 0.0
    values, counts = np.unique(ordered, return_counts=True)
    repeated = np.count_nonzero(counts > 1)
    too_coarse = counts[~_are_atoms(counts)].max(initial=0) > _LARGEST_ROUNDED_SHARE * len(ordered)
    if repeated < _FEWEST_REPEATED_VALUES or too_coarse:
        return 0.0
    gaps = np.sort(np.diff(values))
    step = gaps[repeated // 2]
    alike = gaps[np.abs(gaps - step) < 0.07 * step]
    return float(alike.mean()) if len(alike) >= max(repeated / 3, 8) else 0.0


def on_coarsest_grid(column: Floats, ordered: Floats) -> Floats:
    """Return a column in which only some values were coarsely rounded, with all of them so.

    That shows in evenly spaced heaps, which would otherwise be taken for peaks of the density.
    """
    if np.count_nonzero(ordered[1:] == ordered[:-1]) < len(ordered) / 100:
        return column
    values, counts = np.unique(ordered, return_counts=True)
    own, beside = counts[1:-1], np.maximum(counts[:-2], counts[2:])
    heaps = values[1:-1][own > beside + 2 * np.sqrt(own + beside)]
    if len(heaps) < _FEWEST_HEAPS:
        return column
    step = float(np.median(gaps := np.diff(heaps)))
    if np.mean(np.abs(gaps / step - 1) < 1e-3) < 0.7:
        return column
    origin = heaps[np.argmin(np.abs(gaps - step))]
    return origin + step * np.floor((column - origin) / step + 0.501)


def _are_atoms(counts: Integers) -> Booleans:
    """Which values are far more frequent than the values beside them."""
    padded = np.r_[0, counts, 0]
    return counts > 12 + 4 * np.maximum(padded[:-2], padded[2:])


def unround(columns: Floats, steps: Floats, axes: Integers, low: Floats, high: Floats) -> Floats:
    """Return columns of shape ``(d, n)`` with each rounded value moved at random within a step.

    Triangular noise turns them into a sample from the frequency polygon. It is reflected at
    ``low`` and ``high``, and seeded by the counts, so that neither the units nor the order of
    the rows changes it; ``axes`` is the columns' own order. Atoms stay where they are.
    """
    order, moved = np.lexsort(columns[axes]), columns.copy()
    for axis in np.flatnonzero(steps):
        column = columns[axis, order]
        values, which, counts = np.unique(column, return_inverse=True, return_counts=True)
        column = (values := _respaced(values, counts))[which]
        below, above = _cells(values, counts, steps[axis])[:, which]
        rng = np.random.default_rng(
            [zlib.crc32(counts.astype("<i8").tobytes()), axes.tolist().index(axis)]
        )
        coins, depths = rng.random((2, len(column)))
        sides = np.where(coins * (below + above) < below, -below, above)
        column = column + sides * (1 - np.sqrt(depths))
        for edge, beyond in (low[axis], np.less), (high[axis], np.greater):
            column = np.where(beyond(column, edge), 2 * edge - column, column)
        moved[axis, order] = column
    return moved


def _respaced(values: Floats, counts: Integers) -> Floats:
    """Return to an even grid the values that were converted to other units, and rounded again."""
    common = np.flatnonzero((counts >= _FEWEST_REPEATED_VALUES) & ~_are_atoms(counts))
    if len(common) < _FEWEST_REPEATED_VALUES:
        return values
    run = np.arange(common[0], common[-1] + 1)
    gaps, even = np.diff(values[run]), np.polynomial.Polynomial.fit(run, values[run], 1)(run)
    if np.ptp(gaps) < 0.07 * gaps.min() or np.abs(even - values[run]).max() > 0.65 * gaps.min():
        return values
    return np.r_[values[: run[0]], even, values[run[-1] + 1 :]]


def _cells(values: Floats, counts: Integers, step: float) -> Floats:
    """Return how far below and above each distinct value its points are spread.

    Rounding to significant digits leaves a coarser grid among the large values, so a repeated
    value reaches the next one on each side, unless a real gap lies between.
    """
    gaps = sliding_window_view(np.r_[np.inf, np.inf, np.diff(values), np.inf, np.inf], 4).T
    beside, beyond = gaps[[1, 2]], gaps[[0, 3]]
    is_grid = (beside < 1.1 * beyond) & (beyond < 1.1 * beside)
    reach = np.where(counts > 1, np.where(is_grid, beside, beside.min(axis=0)), step)
    return np.where(_are_atoms(counts), 0, reach)


def are_crowded(values: Floats, k: int) -> Booleans:
    """Which rows of one coordinate of k neighbours repeat too often to come from a density."""
    ordered = np.sort(values, axis=-1)
    repeats = (ordered[..., 1:] == ordered[..., :-1]).sum(axis=-1)
    return repeats >= min(max(k - 1, 2), max(k / 4, 4))


def tie_error(point: Any) -> NoFit:
    """Return the error for a point whose neighbours are tied."""
    return NoFit(
        f"the neighbours of {np.ravel(point).tolist()} have too many ties (duplicate values) to "
        "come from a density, and fine rounding does not explain them. Drop duplicated rows, treat "
        "an atom or a discrete column separately, or pass a rounded column untransformed"
    )
