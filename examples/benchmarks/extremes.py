"""Time the estimates of joint extremes against what SciPy and NumPy offer."""

from functools import partial

import numpy as np
from scipy import stats

import pointproc as pp
from examples.benchmarks.timing import best, header, row, seconds


def distances(sample):
    return (stats.rankdata(-sample, axis=0) / (len(sample) + 1)).max(axis=1)


def pareto_shape(smallest, quantile):
    threshold = np.quantile(smallest, quantile)
    return stats.genpareto.fit(smallest[smallest > threshold] - threshold, floc=0)[0]


def scipy_eta(sample, quantiles):
    smallest = -1 / np.log1p(-distances(sample))
    return [pareto_shape(smallest, quantile) for quantile in quantiles]


def numpy_hill(sample):
    k = round(len(sample) ** 0.5)
    nearest = np.partition(distances(sample), k)[: k + 1]
    return np.log(nearest[k] / nearest[:k]).mean()


def numpy_chi(sample, quantiles):
    counts = np.searchsorted(np.sort(distances(sample)), 1 - quantiles)
    return counts / (len(sample) * (1 - quantiles))


def jobs(sample):
    """Yield each job's name, our way, the peer's name and its way."""
    ex, fit, ranks = pp.extremes, "`rankdata`, `genpareto.fit`", "`rankdata`, NumPy"
    default = partial(scipy_eta, sample, [ex.tail_dependence(sample).quantile])
    published = partial(scipy_eta, sample, [0.8])
    curve = partial(scipy_eta, sample, ex.eta_curve(sample).quantile)
    levels = ex.chi(sample).quantile
    yield "η, default", lambda: ex.tail_dependence(sample), fit, default
    yield "η and interval", lambda: ex.tail_dependence(sample).confidence_interval(), fit, default
    yield 'η, `"gpd"` at 0.8', lambda: ex.tail_dependence(sample, 0.8, "gpd"), fit, published
    yield "`eta_curve`", lambda: ex.eta_curve(sample), fit, curve
    yield "`joint_probability`", lambda: ex.joint_probability(sample, 1e-7), fit, default
    hill = partial(numpy_hill, sample)
    yield 'η, `"pivot"`', lambda: ex.tail_dependence(sample, method="pivot"), ranks, hill
    yield "`chi`", lambda: ex.chi(sample), ranks, partial(numpy_chi, sample, levels)


def main(sizes=(2000, 10**6)):
    header("Job", "n", "pointproc", "Peer", "Peer's time", "Ratio")
    rng = np.random.default_rng(0)
    for n in sizes:
        sample = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], n)
        for name, job, peer, peers_job in jobs(sample):
            repeats = 15 if n < 10**5 else 3
            ours, theirs = best(job, repeats), best(peers_job, repeats)
            row(name, f"{n:,}", seconds(ours), peer, seconds(theirs), f"{theirs / ours:.1f}")


if __name__ == "__main__":
    main()
