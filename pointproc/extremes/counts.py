"""Counts beyond given levels, and the exact intervals of counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import require_same_order
from pointproc.extremes import calibration
from pointproc.extremes.ranked_sample import RankedSample
from pointproc.inference.dependence import FromRows, read_rows
from pointproc.inference.pivots import GammaPivot
from pointproc.inference.thresholds import usual_count
from pointproc.intervals import ConfidenceInterval
from pointproc.normalisation.ranks import inward_signs, per_column


@dataclass(frozen=True, repr=False)
class Exceedances(FromRows):
    """The ``count`` of rows beyond some levels, out of ``n``; from :func:`exceedances`.

    Attributes
    ----------
    count : int
        The number of rows beyond the levels.
    n : int
        The number of rows in all.
    """

    count: int

    _shown = ("count", "n")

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
        effective = self.count / self.inflation
        pivots = GammaPivot([effective or 1, effective + 1], np.full(2, -np.log(self.inflation)))
        lows, highs = np.exp(pivots.log_interval(confidence_level))
        return ConfidenceInterval(float(lows[0]) if self.count else 0.0, float(highs[1]))


def exceedances(
    sample: ArrayLike,
    levels: ArrayLike,
    *,
    at: ArrayLike = 1,
    rows: str = "auto",
    groups: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> Exceedances:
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
    rows, groups, nan_policy
        How the rows depend, and what to do with missing values; see :func:`fit_tail`.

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
    points, order = read_rows(sample, rows, groups, nan_policy)
    n, dim = points.shape
    signs = inward_signs(at, dim)
    beyond = points * signs < per_column(levels, dim, "levels") * signs
    count = int(beyond.all(axis=1).sum())
    if not (varies := (points != points[:1]).any(axis=0)).any():
        return Exceedances(count, n=n)
    ranks = RankedSample(points[:, varies], (1 - signs[varies]) / 2, order)
    if count < usual_count(n, calibration.INFLATION_ROWS):
        return Exceedances(count, n=n, inflation=ranks.inflation(count))
    return Exceedances(count, n=n, inflation=ranks.inflation_of(np.flatnonzero(beyond.all(axis=1))))
