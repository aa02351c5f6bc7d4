"""A rounded value stands for a cell, so thresholds and levels go to the edges of cells.

Small is extreme, as in a column's ranks.
"""

import math

import numpy as np

from pointproc._util.checks import Floats, Integers
from pointproc.extremes import calibration
from pointproc.extremes.ranked_sample import RankedSample
from pointproc.normalisation.ranks import tied_span

_FEWEST_IN_HEAP = 6


def threshold_for(column: RankedSample, count: int) -> float:
    """Return the point halfway from about the count-th most extreme value to the next one."""
    (ordered,), (clear,) = column.ordered, column.before_heaps
    before, through = tied_span(ordered, ordered[[min(count, clear) - 1]])
    inside = through[0] if through[0] < column.n else before[0]
    point = float(ordered[inside - 1] / 2 + ordered[inside] / 2)
    heaps = _heaps_near(column, point, count)
    return point if heaps is None else float(heaps.mean())


def clear_of_heaps(column: RankedSample, threshold: float) -> tuple[float, float]:
    """Return a threshold that heaps cannot bias, and their step; 0 if there are no coarse ones.

    Where only some values were coarsely rounded, a cell ends halfway between two of their heaps.
    """
    beyond = column.ordered[0, : np.searchsorted(column.ordered[0], threshold)]
    if not len(beyond) or (heaps := _heaps_near(column, threshold, len(beyond))) is None:
        return threshold, 0.0
    step = float(heaps[1] - heaps[0])
    before, through = tied_span(column.ordered[0], heaps)
    _, between = np.unique(column.ordered[0, through[0] : before[1]], return_counts=True)
    stand_out = (through - before).min() > 5 * between.max(initial=0)
    if not (stand_out and _is_coarse(step, threshold - beyond)):
        return threshold, 0.0
    return float(heaps.mean()), step


def _heaps_near(column: RankedSample, level: float, count: int) -> Floats | None:
    near = column.ordered[0, : min(3 * count, column.before_heaps[0])]
    return _heaps_around(near, level, max(_FEWEST_IN_HEAP, count / 30))


def _is_coarse(step: float, excesses: Floats) -> bool:
    return bool(step * math.sqrt(len(excesses)) > calibration.COARSE_STEP * excesses.mean())


def _heaps_around(ordered: Floats, level: float, least: float) -> Floats | None:
    """Return the nearest often repeated values strictly below a level and from it on, if any."""
    values, counts = np.unique(ordered, return_counts=True)
    heaps = values[counts >= least]
    place = int(np.searchsorted(heaps, level))
    return heaps[place - 1 : place + 1] if 0 < place < len(heaps) else None


def coarse_step(ordered: Floats, count: int) -> float:
    """Return the step of a rounded column after its first values, if it could bias their fit."""
    if count == len(ordered):
        return 0.0
    last, step = ordered[count - 1], float(ordered[count] - ordered[count - 1])
    earlier = ordered[:count][ordered[:count] < last - step / 100]
    is_grid = 0 < len(earlier) < count - 1 and 0.4 < (last - earlier[-1]) / step < 2.5
    return step if is_grid and _is_coarse(step, last + step / 2 - ordered[:count]) else 0.0


def unrounded(excesses: Floats, step: float) -> Floats:
    """Return excesses, largest first, with those of each cell spread as in an exponential tail.

    At the cells' midpoints they would make the scale too large, and the shape too low.
    """
    starts = np.floor(excesses / step)
    before, through = tied_span(-starts, -starts)
    shares = (through - np.arange(len(starts)) - 0.5) / (through - before)
    scale = excesses.mean()
    return step * starts - scale * np.log1p(shares * np.expm1(-step / scale))


def edge_between_heaps(ordered: Floats, level: float) -> float | None:
    """Return the point halfway between the two values around a level, if both are heaps."""
    heaps, hits = _heaps_around(ordered, level, _FEWEST_IN_HEAP), np.searchsorted(ordered, level)
    if heaps is None or (heaps != ordered[hits - 1 : hits + 1]).any():
        return None
    return float(heaps.mean())


def quantiles(column: RankedSample, shares: Floats | float) -> Floats:
    """Return quantiles before rounding: tied values are spread over their cell, unless a heap."""
    (ordered,), (clear,) = column.ordered, column.before_heaps
    places = np.atleast_1d(column.n * shares)
    low, high, before, through = _cells_at(ordered, places)
    in_cell = low + (high - low) * ((places - before) / (through - before)).clip(0, 1)
    between_values = np.interp(places - 0.5, np.arange(column.n), ordered)
    is_cell = (through - before > 1) & (before < clear)
    return np.where(is_cell, in_cell, between_values).reshape(np.shape(shares))


def outer_quantiles(column: RankedSample, shares: Floats) -> Floats:
    """Return a lower and an upper quantile, each at the outer edge of its cell if it has one."""
    low, high, before, through = _cells_at(column.ordered[0], column.n * shares)
    return np.where(through - before > 1, [low[0], high[1]], quantiles(column, shares))


def _cells_at(ordered: Floats, places: Floats) -> tuple[Floats, Floats, Integers, Integers]:
    """Return the edges of the cells at some places, within the data's range, and their spans."""
    values = ordered.take(places.astype(int), mode="clip")
    before, through = tied_span(ordered, values)
    gaps = np.abs(ordered.take([before - 1, through], mode="clip") - values)
    half = np.where(gaps > 0, gaps, np.inf).min(axis=0) / 2
    low, high = np.clip([values - half, values + half], ordered[0], ordered[-1])
    return low, high, before, through
