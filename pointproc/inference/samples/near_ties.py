"""Values that differ only by rounding, as after a trip through float32, count as tied."""

import numpy as np

from pointproc._util.checks import Floats, Integers

_ROUNDING = 1e-6  # relative: a few steps of float32
_APART = 1e-3  # what is left of a tie, at most, beside the gap to the next value
_BLUR, _FEWEST_STEPS = 0.03, 6  # the noise on a grid, as a share of its step
_MOST_COPIES = 3


def merge_near_ties(column: Floats, ordered: Floats) -> Floats:
    """Return a column in which each isolated run of nearly equal values has become one value.

    Such runs also arise by chance, so nothing changes unless they hold a hundredth of the column.
    """
    gaps = np.diff(ordered)
    is_tiny, apart = gaps <= _ROUNDING * np.abs(ordered[1:]), _APART
    if (step := _blurred_step(gaps)) > 0:
        is_tiny, apart = gaps < _BLUR * step, 2 * _BLUR
    if np.count_nonzero(is_tiny) < len(column) / 100 or not gaps[is_tiny].any():
        return column
    firsts, lasts = np.flatnonzero(np.diff(is_tiny, prepend=False, append=False)).reshape(-1, 2).T
    around = np.r_[np.inf, gaps, np.inf]
    widths, room = ordered[lasts] - ordered[firsts], np.minimum(around[firsts], around[lasts + 1])
    is_tie = (widths > 0) & (widths < apart * room) & (room < np.inf)
    if (lasts - firsts)[is_tie].sum() < len(column) / 100:
        return column
    lows, highs = ordered[firsts[is_tie]], ordered[lasts[is_tie]]
    runs = np.searchsorted(lows, column, side="right") - 1
    return np.where((runs >= 0) & (column <= highs[runs]), lows[runs], column)


def _blurred_step(gaps: Floats) -> float:
    """Return the step of a grid that holds most values up to a little noise, or else 0.

    A difference of two large rounded readings is such a value.
    """
    central = gaps[len(gaps) // 20 : len(gaps) - len(gaps) // 20]
    wide = central[central > _BLUR * central.max(initial=0)]
    if not _FEWEST_STEPS <= len(wide) < 0.7 * len(central):
        return 0.0
    counts = wide / wide.min()
    is_on_grid = np.abs(counts - counts.round()) < 2 * _BLUR
    return float(wide.min()) if is_on_grid.mean() > 0.9 else 0.0


def copies_of_centre(distances: Floats, sizes: Floats) -> Integers:
    """Return how many of each centre's ordered distances, up to three, are the centre itself.

    ``sizes`` are the centres' largest coordinates, in the same units, which are near the spread.
    """
    return stand_apart(distances[:, : _MOST_COPIES + 1], _APART, _ROUNDING * (1 + sizes[:, None]))


def stand_apart(
    distances: Floats, ratio: Floats | float, most: Floats | float = np.inf
) -> Integers:
    """Return how many of each row's ordered distances come before its last wide gap."""
    near, beyond = distances[:, :-1], distances[:, 1:]
    is_last_copy = (near <= most) & (near < ratio * beyond)
    return np.asarray((is_last_copy * np.arange(1, near.shape[1] + 1)).max(axis=1, initial=0))
