"""A sample's ranks, counted from a corner of the unit cube, as a path."""

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats
from pointproc.extremes.ranked_sample import RankedSample
from pointproc.normalisation.ranks import Ranks
from pointproc.processes import PointPath


def corner_path(sample: ArrayLike, *, at: ArrayLike = 1) -> PointPath:
    """Return a sample's ranks as a path, with a corner of the unit cube as its origin.

    A value's coordinate is ``rank / (n + 1)``, where rank 1 is the most extreme and tied values
    share their average rank. So the path's value on ``Box(t)`` counts the rows in which every
    column j is among its most extreme share ``t[j]``.

    Parameters
    ----------
    sample : array_like of shape (n, d)
        One row per observation, in any units.
    at : 0, 1 or a sequence of them
        The corner: 1 for a column's upper tail, 0 for its lower.

    Returns
    -------
    PointPath
        On the unit cube.

    Examples
    --------
    >>> path = corner_path([[3, 1], [0, 2], [0, 3], [7, 4]], at=(1, 1))
    >>> path.points
    array([[0.4, 0.8],
           [0.7, 0.6],
           [0.7, 0.4],
           [0.2, 0.2]])
    >>> path([0.75, 0.5])
    2
    """
    ranks = RankedSample.joint(sample, at, "independent", None, "raise")
    return path_within(ranks, np.ones(ranks.dim))


def path_within(ranks: Ranks, sides: Floats, scale: float = 1.0) -> PointPath:
    """Return the rows in the corner's box with these sides, in units of a marginal probability."""
    return PointPath(ranks.average_ranks(sides), scale=(ranks.n + 1) * scale)
