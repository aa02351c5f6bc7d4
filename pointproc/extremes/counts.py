"""Counts beyond given levels, and the exact intervals of counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import as_sample, require_same_order
from pointproc.inference.pivots import GammaPivot
from pointproc.intervals import ConfidenceInterval
from pointproc.normalisation.ranks import inward_signs, per_column


@dataclass(frozen=True)
class Exceedances:
    """The ``count`` of rows beyond some levels, out of ``n``; from :func:`exceedances`.

    Attributes
    ----------
    count : int
        The number of rows beyond the levels.
    n : int
        The number of rows in all.
    """

    count: int
    n: int

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return the exact, equal-tailed bounds on the mean of a Poisson count.

        Each end alone is a one-sided bound, at a level halfway between this one and 1.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            Bounds on the expected count.

        References
        ----------
        Garwood (1936), Fiducial limits for the Poisson distribution, *Biometrika* 28.
        """
        pivots = GammaPivot([max(self.count, 1), self.count + 1], np.zeros(2))
        lows, highs = np.exp(pivots.log_interval(confidence_level))
        return ConfidenceInterval(float(lows[0]) if self.count else 0.0, float(highs[1]))


def exceedances(sample: ArrayLike, levels: ArrayLike, *, at: ArrayLike = 1) -> Exceedances:
    """Count the rows in which every column is strictly beyond its level.

    This needs no fit, so it also answers where nothing was observed.

    Parameters
    ----------
    sample : array_like of shape (n, d) or (n,)
        One row for each observation.
    levels : float or sequence of floats
        One for each column, in its units.
    at : 0, 1 or a sequence of them
        The corner: 1 counts a column above its level, 0 below.

    Returns
    -------
    Exceedances
        The count, with its interval.

    Examples
    --------
    >>> nothing = exceedances([1, 2, 3], 10)
    >>> nothing, round(nothing.confidence_interval(0.9).high, 4)
    (Exceedances(count=0, n=3), 2.9957)
    """
    require_same_order(sample, levels, "levels")
    points = as_sample(sample)
    n, dim = points.shape
    signs = inward_signs(at, dim)
    beyond = points * signs < per_column(levels, dim, "levels") * signs
    return Exceedances(int(beyond.all(axis=1).sum()), n)
