"""Exact binomial, multinomial and Poisson counts, at sizes that NumPy's samplers cannot take."""

import numpy as np

from pointproc._util.checks import Floats

# NumPy raises 1 - p to the power n, which keeps eight digits up to here.
_NUMPY_TRIALS = 2**24
# Below this p, a binomial and a Poisson law differ by less than p in total variation.
_RARE = 1e-12
_ONE_BY_ONE = 501  # cells


def binomial(n: Floats, p: Floats | float, rng: np.random.Generator) -> Floats:
    """Return one count for each number of trials. Counts are floats, so n may pass 2^63."""
    if (most := n.max(initial=0)) <= _NUMPY_TRIALS:
        return rng.binomial(n.astype(np.int64), p).astype(float)
    if (largest := np.max(p)) < _RARE and most * largest <= _NUMPY_TRIALS:
        return rng.poisson(n * p).astype(float)
    counts, n, chance = np.zeros(len(n)), n.copy(), np.full(len(n), p)
    while len(rows := np.flatnonzero(n > _NUMPY_TRIALS)):
        # Draw the k-th smallest of n uniforms, near p; one side of it is then settled.
        trials, odds = n[rows], chance[rows]
        k = np.clip(np.floor(trials * odds), 1, trials)
        below, above = rng.gamma(k), rng.gamma(trials - k + 1)
        kth = below / (below + above)
        hit = kth <= odds
        counts[rows] += k * hit
        n[rows] = np.where(hit, trials - k, k - 1)
        chance[rows] = np.where(hit, odds - kth, odds) / np.where(hit & (kth < 1), 1 - kth, kth)
    return counts + rng.binomial(n.astype(np.int64), chance)


def multinomial(n: int, log_chances: Floats, size: int, rng: np.random.Generator) -> Floats:
    """Return counts of shape ``(size, len(log_chances))`` that add up to n."""
    if len(log_chances) > _ONE_BY_ONE:
        return _by_pairs(n, log_chances, size, rng)
    order = np.argsort(log_chances)  # rarest first, so that no chance is one minus something
    log_left = np.logaddexp.accumulate(log_chances[order][::-1])[::-1]
    counts, left = np.empty((size, len(order))), np.full(size, float(n))
    for cell, log_rest in zip(order[:-1], log_left, strict=False):
        counts[:, cell] = binomial(left, np.exp(log_chances[cell] - log_rest), rng)
        left -= counts[:, cell]
    counts[:, order[-1]] = left
    return counts


def _by_pairs(n: int, log_chances: Floats, size: int, rng: np.random.Generator) -> Floats:
    """Draw the totals of pairs of cells, and then split them all in one call."""
    order, half = np.argsort(log_chances), len(log_chances) // 2
    rare, common = order[:half], order[half:]
    log_totals = log_chances[common]
    log_totals[:half] = np.logaddexp(log_totals[:half], log_chances[rare])
    totals = multinomial(n, log_totals, size, rng)
    shares = np.exp(log_chances[rare] - np.where(log_totals > -np.inf, log_totals, 0)[:half])
    parts = binomial(totals[:, :half].ravel(), np.tile(shares, size), rng).reshape(size, half)
    totals[:, :half] -= parts
    return np.hstack([parts, totals])[:, np.argsort(order)]


def poisson(means: Floats, size: int, rng: np.random.Generator) -> Floats:
    """Return independent counts of shape ``(size, len(means))``."""
    large = means > _NUMPY_TRIALS
    counts = rng.poisson(np.where(large, 0, means), (size, len(means))).astype(float)
    for cell in np.flatnonzero(large):
        counts[:, cell] = binomial(np.full(size, means[cell] / _RARE), _RARE, rng)
    return counts
