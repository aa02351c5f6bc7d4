"""A rounded value stands for a cell, so thresholds and levels go to the edges of cells.

Small is extreme, as in a column's ranks.
"""

import math

import numpy as np

from pointproc._util.checks import Floats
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
    # Where only some values were rounded, a cell ends halfway between two of their heaps.
    near = ordered[: min(3 * count, clear)]
    heaps = _heaps_around(near, point, max(_FEWEST_IN_HEAP, count / 30))
    return point if heaps is None else float(heaps.mean())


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
    mean_excess = last + step / 2 - ordered[:count].mean()
    is_coarse = step * math.sqrt(count) > calibration.COARSE_STEP * mean_excess
    return step if is_grid and is_coarse else 0.0


def edge_between_heaps(ordered: Floats, level: float) -> float | None:
    """Return the point halfway between the two values around a level, if both are heaps."""
    heaps, hits = _heaps_around(ordered, level, _FEWEST_IN_HEAP), np.searchsorted(ordered, level)
    if heaps is None or (heaps != ordered[hits - 1 : hits + 1]).any():
        return None
    return float(heaps.mean())
