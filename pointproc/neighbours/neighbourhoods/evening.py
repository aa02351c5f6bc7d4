"""Spread out crowded columns before a dimension is estimated. A monotone map keeps the dimension.

Where most values crowd together, the neighbourhoods are flat, and seem to lack an axis. But a set
that is evenly filled, such as a circle, has crowded columns too, and would only be bent.
"""

import numpy as np
from scipy import special
from scipy.interpolate import PchipInterpolator

from pointproc._util.checks import Floats
from pointproc.geometry.search.nearest import nearest
from pointproc.inference.samples.prepared import PreparedSample
from pointproc.neighbours import calibration

_PILOT, _NEIGHBOUR = 600, 8
_FEWEST_LEVELS = 12


def more_even(points: Floats, sample: PreparedSample) -> Floats:
    """Return the points with crowded columns made uniform, unless they fill their set evenly."""
    # A tied column is judged by its levels, as those of a grid that is even in the logarithm.
    levels = [
        np.unique(x) if tied else x for x, tied in zip(sample.ordered, sample.tied, strict=True)
    ]
    has_levels = ~sample.tied | (np.array([len(x) for x in levels]) >= _FEWEST_LEVELS)
    axes = [x for x in np.flatnonzero(sample.varies & has_levels) if _is_crowded(levels[x])]
    if not axes or sample.size <= 2 * _NEIGHBOUR:
        return points
    if (
        _unevenness(points[sample.evenly_picked(min(sample.size, _PILOT))])
        < calibration.MOST_UNEVEN
    ):
        return points
    evened = points.copy()
    for axis in axes:
        evened[:, axis] = 2 * _shares_below(points[:, axis])  # so that its quartiles are 1 apart
    return evened


def _is_crowded(ordered: Floats) -> bool:
    knots = ordered[np.linspace(0, len(ordered) - 1, 21).round().astype(int)]
    cells, sides = np.diff(knots), np.diff(knots[[1, 10, 19]])
    has_pole = min(cells[0], cells[-1]) < np.median(cells) / calibration.MOST_CROWDED
    return bool(has_pole or sides.max() > calibration.MOST_SKEW * sides.min())


def _shares_below(column: Floats) -> Floats:
    """Each value's own rank would shake it off a thin set, so the map runs through a few knots."""
    scores = np.linspace(1, -1, 21) * special.ndtri(1 / (len(column) + 1))
    levels = np.r_[0, special.ndtr(scores[1:-1]), 1]
    knots, first = np.unique(np.quantile(column, levels), return_index=True)
    return PchipInterpolator(knots, levels[first])(column)


def _unevenness(points: Floats) -> float:
    """Return the variance of the log distance to a near neighbour, over that for a flat density."""
    found = nearest(points, points, _NEIGHBOUR + 1)
    near, far = np.log(np.concatenate([x.distances[:, [2, -1]] for x in found]).clip(1e-300)).T
    # Both variances are over the squared dimension, and the second is the same for any density.
    of_near, of_far = special.polygamma(1, [2, _NEIGHBOUR])
    return float(far.var() / of_far / max((far - near).var() / (of_near - of_far), 1e-300))
