"""Tests on simulated counts: that they are Poisson, and that two are independent."""

import numpy as np
from scipy import stats

from pointproc.checks import Integers

_LEAST_EXPECTED = 20


def poisson_pvalue(counts: Integers, mean: float) -> float:
    """Return Pearson's test of Poisson(mean), on cells that each expect enough replications."""
    law, size = stats.poisson(mean), len(counts)
    if mean == 0:
        return float(not counts.any())
    tops: list[float] = []  # each cell's largest count; the last cell is open
    least = max(_LEAST_EXPECTED / size, 0.02)
    while (reached := law.cdf(tops[-1]) if tops else 0.0) + 2 * least <= 1:
        if law.sf(top := law.ppf(reached + least)) < least:
            break
        tops.append(top)
    if not tops:  # nearly all counts are zero, so only their total can be tested
        total = stats.poisson(size * mean)
        return min(1.0, 2 * float(min(total.cdf(counts.sum()), total.sf(counts.sum() - 1))))
    observed = np.bincount(np.searchsorted(tops, counts), minlength=len(tops) + 1)
    return float(stats.chisquare(observed, size * np.diff(np.r_[0, law.cdf(tops), 1])).pvalue)


def independence_pvalue(one: Integers, other: Integers) -> float:
    """Return Fisher's exact test, on whether each count is above its own mean."""
    high, also = one > one.mean(), other > other.mean()
    table = np.bincount(2 * high + also, minlength=4).reshape(2, 2)
    return float(stats.fisher_exact(table).pvalue)


def bonferroni(pvalues: list[float]) -> float:
    """Return a p-value for the claim that all the hypotheses hold."""
    return min(1.0, len(pvalues) * min(pvalues)) if pvalues else 1.0
