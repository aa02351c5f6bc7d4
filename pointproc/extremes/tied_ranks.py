"""Tied values: how to spread them, and when they defeat a fit."""

import numpy as np

from pointproc._util.checks import Floats, Integers
from pointproc.errors import NoFit
from pointproc.extremes import calibration
from pointproc.normalisation.ranks import tied_span

_CHANCE_OF_CAP = 5e-4
_USUAL_CODES = (99, 99.9, 99.99, 999, 999.9, 9999, 9999.9, 99_999, 999_999)


def spread_evenly(low: Floats, high: Floats) -> Floats:
    """Return where the count reaches 1/2, 3/2, ..., if each point is uniform between its ends."""
    ends, slopes = np.r_[low, high], np.r_[1 / (high - low), -1 / (high - low)]
    order = np.lexsort([slopes, ends])
    # Summed from the right, so that rounding in the steep first slopes spoils no later one.
    densities = -np.cumsum(slopes[order[:0:-1]])[::-1]
    counts = np.cumsum(densities * np.diff(ends[order]))
    return np.interp(np.arange(len(low)) + 0.5, np.r_[0, counts], ends[order])


def describe_ties(
    before: Integers, through: Integers, size: int, powers: Floats | float = 1.0
) -> Floats:
    """Return each row's blur, and whether it is capped, from its columns' spans.

    The blur is the log ratio of the largest distance that its ties allow to the smallest. A row
    is capped if that largest distance comes from a tie at the very end of a column.
    """
    first, last = powers * np.log((before + 1) / size), powers * np.log(through / size)
    largest = last.max(axis=1, keepdims=True)
    capped = ((before == 0) & (through > 1) & (last == largest)).any(axis=1)
    return np.c_[largest[:, 0] - first.max(axis=1), capped]


def values_before_heap(ordered: Floats) -> int:
    """Return how many of a column's values, most extreme first, come before a heap of ties.

    A heap, such as the dry days of a rain gauge, holds a tenth of the column, and either ends it
    or dwarfs what precedes it. Its ties do not matter to a threshold that stops short of it.
    """
    n = len(ordered)
    before, through = tied_span(ordered, ordered[np.arange(1, 11) * n // 10 - 1])
    is_large = (through - before > max(n / 10, 2)) & (before > 0)
    return int(before[is_large & ((through == n) | (through > 3 * before))].min(initial=n))


def require_no_code(ordered: Floats, sign: float, name: str) -> None:
    """Raise if a column's most extreme value is repeated or all nines, and far from the rest."""
    if len(ordered) < 2 or (ordered[0] != ordered[1] and abs(ordered[0]) not in _USUAL_CODES):
        return
    values, counts = (x[:11] for x in np.unique(ordered, return_counts=True))
    # Where the next values repeat as often, as in moving maxima, only the gap is evidence.
    times = 2 if counts[0] > np.median(counts[1:]) else 6
    if len(values) == 11 and _stands_apart(np.asarray(values, dtype=float), times):
        raise NoFit(
            f"{counts[0]} of the rows of {name} hold exactly {sign * values[0]:g}, far "
            f"beyond the next value, {sign * values[1]:g}. That is likely a code for 'missing': "
            "drop those rows, or set them to NaN and pass nan_policy='omit'"
        )


def _stands_apart(values: Floats, times: float) -> bool:
    """Return whether the gap after the first value is so many times the rest's range."""
    # A heavy tail has wide gaps of its own, but not between its logarithms.
    scales = [values, np.log(np.abs(values))] if np.ptp(np.sign(values)) == 0 else [values]
    return all(abs(x[1] - x[0]) > times * abs(x[-1] - x[1]) for x in scales)


def require_no_stray(ordered: Floats, sign: float, name: str) -> None:
    """Raise if one value lies so far out that a Pareto tail does it in one sample of 100,000."""
    # The next ten reach on to the value after them, since rounding may have tied them all.
    values = np.unique(ordered[: np.searchsorted(ordered, ordered[:11][-1], "right") + 1])
    if len(values) > 2 and _stands_apart(values, 12):
        raise NoFit(
            f"the value {sign * values[0]:g} of {name} lies too far beyond the next, "
            f"{sign * values[1]:g}, for any tail. If it is a faulty reading, set it to NaN and "
            "pass nan_policy='omit'"
        )


def require_no_cap(ordered: Floats, storms: int, sign: float, name: str) -> None:
    """Raise if the most extreme value repeats far more than the next, as at a sensor's limit."""
    values, counts = np.unique(ordered, return_counts=True)
    if len(values) < 2:
        return
    # In an exponential tail, each further storm ends in the last cell with about this chance.
    nearest = ordered[: counts[0] + 20]
    scale = max((nearest[-1] - nearest).sum() / 20, 1e-300)
    chance = -np.expm1(-np.diff(values[:6]).min() / scale)
    is_unlikely = storms > 3 and chance ** (storms - 1) < _CHANCE_OF_CAP
    if counts[0] > (1.75 if is_unlikely else 3) * counts[1:6].mean():
        raise NoFit(
            f"{counts[0]} values of {name} are tied at its very end, {sign * values[0]:g}, as if "
            "it were capped there. A fit would take the tail for lighter than it is"
        )


def require_small_heaps(ties: Floats) -> None:
    """Raise if points at their average ranks bias a fit by a good part of its sampling error."""
    if np.median(ties[:, 0]) * np.sqrt(len(ties)) > calibration.MOST_HEAPED:
        raise NoFit(
            "the sample is so rounded that average ranks bias method='gpd' by more than its "
            "interval or test allows for; the default method spreads the ties"
        )


def require_fittable(ties: Floats, least: int, source: str) -> None:
    """Raise unless there are enough points, and their ties leave them sharp enough."""
    blur, capped = ties.T
    if len(ties) < least:
        fault = f"a tail fit needs at least {least}; it takes more data or a lower threshold"
    elif capped.sum() > max(calibration.MOST_CAPPED * np.sqrt(len(ties)), 3):
        fault = f"{capped.sum():.0f} are tied at the very end of a column, as if it were capped"
    elif np.mean(blur**2) > calibration.MOST_BLUR:
        fault = "too many are tied, as if a column were coarsely rounded, or mostly zeros"
    else:
        return
    raise NoFit(f"{len(ties)} of {source} lie beyond the threshold, but {fault}")
