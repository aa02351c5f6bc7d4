"""Measure the error and the time of normal and Student boxes that are asked for with ``rtol``.

The correlations are products of loadings of either sign. Given one factor and a radius, the axes
are then independent, so a plain grid over those two gives the truth.
"""

import time

import numpy as np
from scipy import special, stats

import pointproc as pp
from examples.benchmarks.timing import header, row, seconds


def one_factor(loadings, df):
    shape = np.outer(loadings, loadings)
    np.fill_diagonal(shape, 1)
    if df == np.inf:
        return pp.as_law(stats.multivariate_normal(cov=shape))
    return pp.as_law(stats.multivariate_t(shape=shape, df=df))


def log_truth(loadings, df, low, high):
    factor, log_radius, log_weights = np.arange(-25, 25, 0.05), np.zeros((1, 1)), 0
    if df < np.inf:
        log_radius = np.arange(-16, 2.5, 0.05)[:, None]
        log_weights = stats.chi(df, scale=df**-0.5).logpdf(np.exp(log_radius)) + log_radius
        log_weights += np.log(0.05)
    logs = log_weights + stats.norm.logpdf(factor) + np.log(0.05)
    for a, *ends in zip(loadings, low, high, strict=True):
        start, stop = ((x * np.exp(log_radius) - a * factor) / np.sqrt(1 - a * a) for x in ends)
        near, far = special.log_ndtr(np.where(start > -stop, [-start, -stop], [stop, start]))
        logs = logs + near + np.log(-np.expm1(far - near))
    return special.logsumexp(logs)


def main(boxes=10):
    header("d", "df", "Beyond", "rtol", "Median probability", "Worst error / rtol", "Median time")
    rng = np.random.default_rng(0)
    for dim, df, level, rtol in [
        (10, np.inf, 4.3, 1e-3),
        (10, np.inf, -1, 1e-4),
        (5, 4, -1, 1e-4),
        (6, 3, 1000, 1e-3),
        (20, 10, 3, 1e-3),
        (50, np.inf, 2, 1e-3),
        (50, 4, 2, 1e-2),
    ]:
        results = []
        for _ in range(boxes):
            loadings, low = rng.uniform(-0.3, 0.9, dim), level * rng.uniform(0.7, 1.1, dim)
            sides = np.where(rng.random(dim) < 0.2 * (dim != 10), abs(level), np.inf)
            law, start = one_factor(loadings, df), time.process_time()
            found = law.log_mass(low, sides, rtol=rtol)
            spent = time.process_time() - start
            results.append((found, abs(found - log_truth(loadings, df, low, low + sides)), spent))
        logs, errors, times = np.transpose(results)
        cells = f"{np.exp(np.median(logs)):.0e}", f"{errors.max() / rtol:.2f}"
        row(dim, df, level, rtol, *cells, seconds(np.median(times)))


if __name__ == "__main__":
    main()
