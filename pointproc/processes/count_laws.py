"""The law of a count: binomial for n independent draws, and Poisson for infinitely many."""

from typing import Any

import numpy as np
from scipy import special, stats

from pointproc._util.checks import Floats
from pointproc.errors import TooLarge

# Past this n, a binomial probability of k differs from the Poisson's by a share k**2 / n at most.
_LARGEST_BINOMIAL = 2**62


def law_of_count(mean: float, n: float) -> Any:
    """Return the frozen SciPy law of a count with this mean, among n draws."""
    if n < _LARGEST_BINOMIAL:
        return stats.binom(int(n), min(mean / n, 1.0))
    if mean > 1e-10 * n:
        raise TooLarge("SciPy has no binomial law with n past 2^62, and this one is not Poisson")
    return stats.poisson(mean)


def fewer_than(k: int, means: Floats, n: float) -> Floats:
    """Return the probability that a count with each of these means, among n draws, is below k."""
    if k > n:
        return np.ones(len(means))
    if k == 1 and n < _LARGEST_BINOMIAL:  # several times quicker than the beta function
        return np.exp(special.xlog1py(float(n), -np.minimum(means / float(n), 1)))
    if n < _LARGEST_BINOMIAL:
        return special.betaincc(k, float(n - k + 1), np.minimum(means / float(n), 1))
    return special.gammaincc(k, means)


def at_least(k: int, means: Floats, n: float) -> Floats:
    """Return one less :func:`fewer_than`, with the digits of a small probability."""
    if k > n:
        return np.zeros(len(means))
    if n < _LARGEST_BINOMIAL:
        return special.betainc(k, float(n - k + 1), np.minimum(means / float(n), 1))
    return special.gammainc(k, means)
