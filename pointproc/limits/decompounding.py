"""The clusters behind replicated counts, if those are compound Poisson."""

from dataclasses import dataclass

import numpy as np
from scipy import signal, special

from pointproc._util.checks import Floats
from pointproc._util.results import Result
from pointproc.geometry import Region
from pointproc.intervals import ConfidenceInterval, each_tail

_LEAST_OF_EACH = 10  # empty and occupied replications
_LARGEST_SIZE, _SIZES_SHOWN = 50, 5


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClusterEstimate(Result):
    """The extremal index and the law of cluster sizes, from the counts on one set.

    A compound Poisson count with generating function P has ``log P(s) = λ (C(s) - 1)``, where λ is
    the mean number of clusters and C generates their sizes. The counts' own generating function
    gives both, and the extremal index is λ over the mean count. Intervals are by the delta method.

    Attributes
    ----------
    region : Region
        The set whose counts were used.
    extremal_index : float
        One over the mean size of a cluster.
    sizes : dict
        From each size to its chance, up to 50 or the largest count. They are the nearest
        numbers to the raw estimates that are at least 0 and add up to at most 1.

    References
    ----------
    Buchmann and Grübel (2003), Decompounding: an estimation problem for Poisson random sums,
    *Annals of Statistics* 31.
    """

    region: Region
    _estimates: Floats  # the index, and then the chance of each size; not yet clipped
    _errors: Floats

    _shown = ("extremal_index", "region")

    @property
    def extremal_index(self) -> float:
        return min(float(self._estimates[0]), 1.0)

    @property
    def sizes(self) -> dict[int, float]:
        raw = self._estimates[1:]
        cuts = (np.sort(raw)[::-1].cumsum() - 1) / np.arange(1, len(raw) + 1)
        return dict(enumerate(np.maximum(raw - max(cuts.max(), 0), 0).tolist(), start=1))

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return bounds on the extremal index.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            Within [0, 1].
        """
        return self._intervals(confidence_level)[0]

    def size_intervals(self, confidence_level: float = 0.95) -> dict[int, ConfidenceInterval]:
        """Return bounds on the chance of each size, one at a time.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        dict
            From each of ``sizes`` to its interval.
        """
        return dict(enumerate(self._intervals(confidence_level)[1:], start=1))

    def _intervals(self, confidence_level: float) -> list[ConfidenceInterval]:
        half = -special.ndtri(each_tail(confidence_level)) * self._errors
        ends = np.column_stack([self._estimates - half, self._estimates + half]).clip(0, 1)
        return [ConfidenceInterval(low, high) for low, high in ends.tolist()]

    @property
    def _summary(self) -> str:
        low, high = self.confidence_interval()
        likeliest = sorted(sorted(self.sizes, key=lambda k: -self.sizes[k])[:_SIZES_SHOWN])
        sizes = (f"{k}: {self.sizes[k]:.2f}" for k in likeliest if self.size_intervals()[k].low > 0)
        return (
            f"As compound Poisson counts, those on {self.region} have extremal index "
            f"{self.extremal_index:.2f} (95%: {low:.2f} to {high:.2f}).\n"
            f"The chances of their cluster sizes are {{{', '.join(sizes)}}}."
        )


def estimate_clusters(counts: Floats, region: Region) -> ClusterEstimate | None:
    """Return the estimates; None if the set is nearly always empty, or nearly never."""
    values, repeats = np.unique(counts.astype(np.int64), return_counts=True)
    if values[0] > 0 or min(repeats[0], len(counts) - repeats[0]) < _LEAST_OF_EACH:
        return None
    shares, k = repeats / len(counts), np.arange(min(values[-1], _LARGEST_SIZE) + 1)
    chances = np.zeros(len(k))
    chances[values[values < len(k)]] = shares[values < len(k)]
    # Power series are divided by filtering: these are 1 / P, and s P' / P = s (log P)'.
    inverse = signal.lfilter([1], chances, k == 0)
    rates = signal.lfilter([1], chances, k * chances)[1:] / k[1:]
    clusters, mean = -np.log(chances[0]), shares @ values
    index, sizes = clusters / mean, rates / clusters

    # The influence of one count of each value; that on log P is s^value / P - 1.
    on_clusters = 1 - (values == 0) / chances[0]
    lags = k[1:, None] - values
    on_rates = np.where(lags >= 0, inverse[lags.clip(min=0)], 0)
    on_index = (on_clusters - index * (values - mean)) / mean
    on_sizes = (on_rates - sizes[:, None] * on_clusters) / clusters
    variances = np.vstack([on_index, on_sizes]) ** 2 @ shares / len(counts)
    # A size that was never seen has no influence, but one such cluster could have been missed.
    variances += (1 / (clusters * repeats[0])) ** 2
    return ClusterEstimate(
        region=region, _estimates=np.r_[index, sizes], _errors=np.sqrt(variances)
    )
