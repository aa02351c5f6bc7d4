"""Tests on simulated counts: that they are Poisson or compound Poisson, and independent."""

from typing import Any

import numpy as np
from scipy import optimize, special, stats

from pointproc._util.checks import Floats, Integers
from pointproc.errors import AccuracyError, TooLarge

_LEAST_EXPECTED = 20
_MOST_COMPOUND_COUNT = 10**7
_NEARLY_NORMAL = 1e9  # above this mean, the two distribution functions differ by less than 3e-6


def poisson_pvalue(counts: Integers, mean: float) -> float:
    """Return Pearson's test of Poisson(mean), on cells that each expect enough replications."""
    size = len(counts)
    if mean == 0:
        return float(not counts.any())
    if (
        pvalue := _pearson(counts, [(x, _cdf(x, mean)) for x in _candidate_tops(mean)])
    ) is not None:
        return pvalue
    total = float(counts.sum())  # nearly all counts are zero, so only their total can be tested
    return min(1.0, 2 * min(_cdf(total, size * mean), 1 - _cdf(total - 1, size * mean)))


def compound_pvalue(counts: Integers, rates: Floats) -> float:
    """Return Pearson's test of the compound Poisson law with ``rates[k]`` clusters of size k."""
    if not (clusters := rates[1:].sum()):
        return float(not counts.any())
    sizes = np.flatnonzero(rates)
    # Past this count lies too little mass to matter, when the transform folds it back.
    top = sizes @ rates[sizes] + 12 * np.sqrt(sizes**2 @ rates[sizes]) + 8 * sizes[-1]
    if top > _MOST_COMPOUND_COUNT:
        raise TooLarge(f"a compound Poisson count may reach at most {_MOST_COMPOUND_COUNT:.0e}")
    length = 2 ** int(np.log2(top) + 1)
    chances = np.fft.irfft(np.exp(np.fft.rfft(rates, length) - rates.sum()), length)
    if (pvalue := _pearson(counts, list(enumerate(chances.cumsum())))) is not None:
        return pvalue
    return float(
        stats.binomtest(np.count_nonzero(counts), len(counts), -np.expm1(-clusters)).pvalue
    )


def _pearson(counts: Integers, cdf: list[tuple[float, float]]) -> float | None:
    """Return the test against a table of the distribution function; None if it has one cell."""
    least = max(_LEAST_EXPECTED / len(counts), 0.02)
    tops: list[float] = []  # each cell's largest count; the last cell is open
    reached = [0.0]
    for top, level in cdf:
        if reached[-1] + least <= level <= 1 - least:
            tops.append(top)
            reached.append(level)
    if not tops:
        return None
    observed = np.bincount(np.searchsorted(tops, counts), minlength=len(tops) + 1)
    return float(stats.chisquare(observed, len(counts) * np.diff([*reached, 1])).pvalue)


def dispersion_pvalue(counts: Integers) -> float:
    """Return Fisher's test that no more pairs of points share a replication than by chance.

    It is the score test of Poisson counts against clusters of two.
    """
    size, mean = len(counts), float(counts.mean())
    if size * mean < 1.5:
        return 1.0
    excess = (((counts - mean) ** 2).sum() - (size - 1) * mean) / 2
    return float(_law_of_excess_pairs(size, mean).sf(excess - 0.5))


def _law_of_excess_pairs(size: int, mean: float) -> Any:
    """Return a law with the three exact moments of the centred number of pairs, given the total."""
    total, p = size * mean, 1 / size
    variance = total * (total - 1) / 2 * p * (1 - p)
    third = variance * (1 - 2 * p + 2 * (total - 2) * p)
    return stats.pearson3(third / variance**1.5, scale=np.sqrt(variance))


def detectable_index(size: int, mean: float, level: float, power: float) -> float:
    """Return the largest extremal index that the test of dispersion finds with a given power.

    That is for clusters of one or two points, which are the hardest to see. It is 0 if even
    clusters that are all pairs would be missed.
    """
    if size * mean < 2:
        return 0.0
    critical = _law_of_excess_pairs(size, mean).isf(level) + 0.5

    def margin(index: float) -> float:
        pairs = mean * (1 - index)  # the mean number of clusters of two
        spread = np.sqrt(size * (pairs + (mean + 2 * pairs) ** 2 / 2))
        return float(size * pairs - critical - special.ndtri(power) * spread)

    return float(optimize.brentq(margin, 0.5, 1)) if margin(0.5) > 0 else 0.0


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
