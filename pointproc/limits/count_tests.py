"""Tests on simulated counts: that they are Poisson, and that two are independent."""

import numpy as np
from scipy import special, stats

from pointproc._util.checks import Integers
from pointproc.errors import AccuracyError

_LEAST_EXPECTED = 20
_NEARLY_NORMAL = 1e9  # above this mean, the two distribution functions differ by less than 3e-6


def poisson_pvalue(counts: Integers, mean: float) -> float:
    """Return Pearson's test of Poisson(mean), on cells that each expect enough replications."""
    size = len(counts)
    if mean == 0:
        return float(not counts.any())
    least = max(_LEAST_EXPECTED / size, 0.02)
    tops: list[float] = []  # each cell's largest count; the last cell is open
    reached = [0.0]
    for top in _candidate_tops(mean):
        if reached[-1] + least <= (level := _cdf(top, mean)) <= 1 - least:
            tops.append(top)
            reached.append(level)
    if not tops:  # nearly all counts are zero, so only their total can be tested
        total = float(counts.sum())
        return min(1.0, 2 * min(_cdf(total, size * mean), 1 - _cdf(total - 1, size * mean)))
    observed = np.bincount(np.searchsorted(tops, counts), minlength=len(tops) + 1)
    return float(stats.chisquare(observed, size * np.diff([*reached, 1])).pvalue)


def _candidate_tops(mean: float) -> list[float]:
    """Return counts that span the law finely. SciPy's own quantiles are NaN at a large mean."""
    reach = 3 * np.sqrt(mean) + 3
    return np.unique(np.floor(np.linspace(max(mean - reach, 0), mean + reach, 600))).tolist()


def _cdf(count: float, mean: float) -> float:
    if mean > _NEARLY_NORMAL:
        return float(special.ndtr((count + 0.5 - mean) / np.sqrt(mean)))
    return float(special.pdtr(count, mean)) if count >= 0 else 0.0


def independence_pvalue(one: Integers, other: Integers) -> float:
    """Return Fisher's exact test, on whether each count is above its own mean."""
    high, also = one > one.mean(), other > other.mean()
    table = np.bincount(2 * high + also, minlength=4).reshape(2, 2)
    return float(stats.fisher_exact(table).pvalue)


def bonferroni(pvalues: list[float]) -> float:
    """Return a p-value for the claim that all the hypotheses hold."""
    if np.isnan(pvalues).any():
        raise AccuracyError("a test of the counts gave no p-value")
    return min(1.0, len(pvalues) * min(pvalues)) if pvalues else 1.0
