"""Extremes that come in clusters: the extremal index, and the clusters themselves."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pointproc._util.checks import Floats, Integers, as_count, as_number, complete_rows
from pointproc._util.results import Result
from pointproc.errors import NoFit
from pointproc.extremes import calibration
from pointproc.extremes.column.cells import threshold_for
from pointproc.extremes.ranked_sample import RankedSample
from pointproc.inference.thresholds import usual_count
from pointproc.intervals import ConfidenceInterval, each_tail

_FEWEST_EXCEEDANCES = 5


@dataclass(frozen=True, eq=False, repr=False)
class ExtremalIndex(Result):
    """An estimate of θ, the reciprocal of the mean number of exceedances in a cluster.

    Attributes
    ----------
    estimate : float
        Between 0 and 1.
    threshold : float
        The level that was used, in the sample's units.
    exceedances : int
        The number of values beyond it.
    """

    estimate: float
    threshold: float
    exceedances: int
    _log_error: float

    _shown = ("estimate", "threshold", "exceedances")

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return bounds on θ, from the normal limit of its logarithm.

        With C clusters whose sizes have the coefficient of variation v, the variance is
        ``(1 + v**2) / C``.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            At most 1.
        """
        factor = math.exp(-special.ndtri(each_tail(confidence_level)) * self._log_error)
        return ConfidenceInterval(self.estimate / factor, min(self.estimate * factor, 1.0))


@dataclass(frozen=True, eq=False, repr=False)
class Clusters(Result):
    """The clusters of exceedances of one column, in order of time; from :func:`decluster`.

    Attributes
    ----------
    peaks : ndarray
        The most extreme value of each.
    peak_rows, first_rows, last_rows : ndarray of int
        The positions of its peak, and of its first and last exceedance, in the sample as given.
    sizes : ndarray of int
        Its number of exceedances.
    threshold : float
        The level that they exceed.
    run : int
        The number of successive values within the threshold that ends a cluster.
    """

    peaks: Floats
    peak_rows: Integers
    first_rows: Integers
    last_rows: Integers
    sizes: Integers
    threshold: float
    run: int

    _shown = ("peaks", "threshold", "run")

    def __len__(self) -> int:
        return len(self.peaks)


def extremal_index(
    sample: ArrayLike, threshold: float | None = None, *, at: int = 1, nan_policy: str = "raise"
) -> ExtremalIndex:
    """Estimate the extremal index θ of a time series, from the times between its exceedances.

    Those times T are 0 within a cluster and exponential between clusters, in the limit. So θ is
    ``2 E[T]**2 / E[T**2]``, which is estimated with a correction for whole-numbered times.

    Parameters
    ----------
    sample : array_like of shape (n,)
        One value for each step in time.
    threshold : float, optional
        By default, 4√n values lie beyond it.
    at : {1, 0}
        1 for the upper tail, and 0 for the lower.
    nan_policy : {"raise", "omit"}
        With "omit", missing values are dropped, and the others keep their order.

    Returns
    -------
    ExtremalIndex
        The estimate, with its interval.

    References
    ----------
    Ferro and Segers (2003), Inference for clusters of extreme values, *JRSS B* 65.

    Examples
    --------
    >>> z = np.random.default_rng(0).pareto(1, 20_000)
    >>> round(extremal_index(np.maximum(z[1:], z[:-1])).estimate, 1)  # each shock lasts two steps
    0.5
    """
    column = RankedSample.single(sample, at, "auto", None, nan_policy)
    return _index_of(*_exceedances(column, threshold))


def decluster(
    sample: ArrayLike,
    threshold: float | None = None,
    *,
    run: int | None = None,
    at: int = 1,
    nan_policy: str = "raise",
) -> Clusters:
    """Group the exceedances of a time series into clusters that are nearly independent.

    Parameters
    ----------
    sample, threshold
        As for :func:`extremal_index`.
    run : int, optional
        So many successive values within the threshold end a cluster. By default it is chosen so
        that the number of clusters matches the extremal index.
    at, nan_policy
        As for :func:`extremal_index`.

    Returns
    -------
    Clusters
        With each cluster's peak, place and size.

    References
    ----------
    Ferro and Segers (2003), Inference for clusters of extreme values, *JRSS B* 65, section 4.

    Examples
    --------
    >>> decluster([0, 7, 9, 0, 0, 0, 8, 0, 6], threshold=5, run=2).peaks
    array([9., 8.])
    """
    column = RankedSample.single(sample, at, "auto", None, nan_policy)
    rows, level = _exceedances(column, threshold)
    run = _natural_run(rows, _intervals_estimate(rows)) if run is None else as_count(run, "run")
    starts = _starts(rows, run)
    sizes = np.diff(starts, append=len(rows))
    by_size = np.lexsort([column.columns[0, rows], np.arange(len(starts)).repeat(sizes)])
    peaks, positions = rows[by_size[starts]], np.flatnonzero(complete_rows(sample, nan_policy)[1])
    return Clusters(
        column.columns[0, peaks] * column.signs[0],
        positions[peaks],
        positions[rows[starts]],
        positions[rows[starts + sizes - 1]],
        sizes,
        level,
        run,
    )


def storms_per_exceedance(ranks: RankedSample) -> ExtremalIndex:
    """Return the extremal index of the rows nearest to a corner, in any dimension."""
    _require_time(ranks)
    return _index_of(ranks.rows_near(usual_count(ranks.n, calibration.CLUSTER_ROWS)), np.nan)


def _require_time(ranks: RankedSample) -> None:
    if ranks.order.kind == "independent":
        raise ValueError(
            "clusters need rows in the order of time, but these are sorted by a column, or were "
            "declared independent or grouped"
        )


def _exceedances(column: RankedSample, threshold: float | None) -> tuple[Integers, float]:
    """Return the rows beyond a threshold, and the threshold in the sample's units."""
    _require_time(column)
    if threshold is None:
        turned = threshold_for(column, usual_count(column.n, calibration.CLUSTER_ROWS))
    else:
        turned = as_number(threshold, "threshold") * column.signs[0]
    return np.flatnonzero(column.columns[0] < turned), float(turned * column.signs[0])


def _index_of(rows: Integers, threshold: float) -> ExtremalIndex:
    estimate = _intervals_estimate(rows)
    sizes = np.diff(_starts(rows, _natural_run(rows, estimate)), append=len(rows))
    # A few clusters understate the spread of their sizes, so it is at least a geometric law's.
    spread = max(sizes.var() / sizes.mean() ** 2, 1 - estimate)
    error = math.sqrt((1 + spread) / (estimate * len(rows)))
    return ExtremalIndex(estimate, threshold, len(rows), error)


def _intervals_estimate(rows: Integers) -> float:
    if len(rows) < _FEWEST_EXCEEDANCES:
        raise NoFit(
            f"{len(rows)} values lie beyond the threshold, and an extremal index needs at least "
            f"{_FEWEST_EXCEEDANCES}"
        )
    times = np.diff(rows).astype(float)
    if times.max() <= 2:
        raise NoFit(f"the {len(rows)} exceedances form a single cluster, which shows no index")
    return min(float(2 * np.mean(times - 1) ** 2 / np.mean((times - 1) * (times - 2))), 1.0)


def _natural_run(rows: Integers, index: float) -> int:
    """Return the run that leaves as many clusters as the index implies, or fewer at a tie."""
    longest_first = np.append(np.sort(np.diff(rows))[::-1], 0)
    return int(longest_first[min(int(index * len(rows)), len(rows) - 1)])


def _starts(rows: Integers, run: int) -> Integers:
    """Return where each cluster starts, among the exceedances."""
    return np.flatnonzero(np.diff(rows, prepend=-run - 1) > run)
