"""Exact distances from binomial counts to Poisson ones."""

import numpy as np
from scipy import stats

from pointproc._util.checks import as_count, as_floats
from pointproc.errors import TooLarge
from pointproc.numerics.evaluation.precise import mp
from pointproc.numerics.symbolic.locking import locked

MAX_MEAN = 1e13


@locked
def poisson_distance(n: int, p: float) -> float:
    """Return the total variation between Binomial(n, p) and Poisson(n p).

    On a region of probability p, that is the distance from the empirical process to the Poisson
    process with mean n F, because given the count both place their points alike. It is not the
    distance to the limit, whose mean is W.

    Parameters
    ----------
    n : int
        The sample size.
    p : float
        The region's probability.

    Returns
    -------
    float
        The exact distance.

    References
    ----------
    Barbour, Holst and Janson (1992), *Poisson Approximation*.

    Examples
    --------
    >>> round(poisson_distance(10, 0.3), 10)
    0.0864088822
    """
    n, p = as_count(n, "n", least=1), float(as_floats(p, "p"))
    if not 0 <= p <= 1:
        raise ValueError(f"p must be a probability, not {p}")
    if (mean := n * p) > MAX_MEAN:
        raise TooLarge(f"the expected count {mean:.3g} is past the limit of {MAX_MEAN:.0e}")
    if p == 0:
        return 0.0
    # The distance is the binomial's excess where it is the larger, which is next to the mean.
    reach = 2 + 2 * np.sqrt(mean * (1 - p) * (1 - np.log1p(-p))) if p < 1 else 0
    first, last = max(0, int(mean - reach)), min(n, int(mean + reach))
    with mp.workdps(40 + 2 * len(str(n)) - 2 * int(np.log10(p))):
        rate = n * mp.mpf(p)
        log_poisson = first * mp.log(rate) - rate - mp.loggamma(first + 1)
        binomial = mp.binomial(n, first) * (rate / n) ** first * (1 - rate / n) ** (n - first)
        start = float(log_poisson), float(mp.log(binomial) - log_poisson)
        above_first, room = float(rate - first), float(n - rate)
    # Successive ratios involve no subtraction of probabilities, however small p is.
    steps = np.arange(last - first)
    log_chances = start[0] + np.r_[0, np.log(mean / (first + 1 + steps)).cumsum()]
    log_ratios = start[1] + np.r_[0, np.log1p((above_first - steps) / room).cumsum()]
    return float(np.exp(log_chances) @ np.expm1(log_ratios).clip(min=0))


@locked
def count_distance(n: int, mean: float, limit_mean: float) -> float:
    """Return the total variation between Binomial(n, mean / n) and Poisson(limit_mean)."""
    if mean > MAX_MEAN:
        raise TooLarge(f"the expected count {mean:.3g} is past the limit of {MAX_MEAN:.0e}")
    p = min(mean / n, 1.0)
    if p == 0:
        return float(-np.expm1(-limit_mean))
    if p == 1 or limit_mean == 0:
        return float(
            1 - stats.poisson.pmf(n, limit_mean) if p == 1 else -np.expm1(n * np.log1p(-p))
        )
    # The distance is the binomial's excess, which lies where the binomial has its mass.
    reach = 30 + 7 * np.sqrt(mean)
    first, last = max(0, int(mean - reach)), min(n, int(mean + reach))
    with mp.workdps(40 + 2 * len(str(n)) - 2 * int(np.log10(p))):
        chance, rate = mp.mpf(mean) / n, mp.mpf(limit_mean)
        log_poisson = first * mp.log(rate) - rate - mp.loggamma(first + 1)
        log_binomial = mp.log(mp.binomial(n, first) * chance**first * (1 - chance) ** (n - first))
        start = float(log_binomial), float(log_binomial - log_poisson)
        log_odds = float(mp.log(n * chance / (1 - chance) / rate))
    counts = first + np.arange(last - first)
    steps = log_odds + np.log1p(-counts / float(n))  # of the ratio of the two laws
    log_ratios = start[1] + np.r_[0, steps.cumsum()]
    log_chances = start[0] + np.r_[0, (steps + np.log(limit_mean / (counts + 1))).cumsum()]
    return float(np.exp(log_chances) @ -np.expm1(-log_ratios.clip(min=0)))
