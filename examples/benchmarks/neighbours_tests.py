"""Measure the size and power of the neighbour tests, and the coverage of the other intervals."""

import argparse

import numpy as np
from scipy import stats

from examples.benchmarks.timing import header, row
from pointproc import neighbours
from pointproc._util.replication import run_tasks

N = 2000
UNIT, ENDLESS = [(0, 1)], [(-np.inf, np.inf)]


def replicate(trial, size, rng):
    return np.array(run_tasks([trial] * size, rng))


def covers(result, truth, **options):
    low, high = result.confidence_interval(**options)
    return np.all((low <= truth) & (truth <= high))


def normal(dim):
    return lambda rng: rng.normal(size=(N, dim))


def uniform(dim):
    return lambda rng: rng.random((N, dim))


def power_law(index):
    return lambda rng: rng.random(N) ** (1 / index)


def gap_tests(size, rng):
    header("Gap test at level 0.05", "k", "Null index", "True index", "Rejections", "Formula")
    cases = [
        ("exponential at 0", lambda rng: rng.exponential(size=N), 0, 2, 1, 1, {}),
        ("normal at 0.5, one side", normal(1), 0.5, 10, 1, 1, {"orthant": 1}),
        ("normal at 0.5, against less", normal(1), 0.5, 10, 1, 1, {"alternative": "less"}),
        ("normal, rounded to 0.002", lambda g: (normal(1)(g) * 500).round() / 500, 0, 40, 1, 1, {}),
        ("normal, d = 2, one orthant", normal(2), (0, 0), 10, 2, 2, {"orthant": (1, -1)}),
        ("normal, d = 3", normal(3), (0.5, 0, 0), 10, 3, 3, {}),
        ("normal, d = 5", normal(5), (0.5,) * 5, 5, 5, 5, {}),
        ("corner of a square", uniform(2), (0, 0), 20, 2, 2, {"alternative": "two-sided"}),
        ("power law", power_law(2.5), 0, 10, 2.5, 2.5, {}),
        ("power law", power_law(2), 0, 2, 1, 2, {}),
        ("power law", power_law(2), 0, 10, 1, 2, {}),
        ("beta(2, 3) at 0", lambda rng: rng.beta(2, 3, N), 0, 20, 1, 2, {}),
        ("power law, against less", power_law(0.5), 0, 10, 1, 0.5, {"alternative": "less"}),
    ]
    for name, draw, at, k, null, index, options in cases:

        def test(rng, draw=draw, at=at, k=k, null=null, options=options):
            return neighbours.gap_test(draw(rng), at, k, null, **options)

        results = replicate(test, size, rng)
        rate = np.mean([result.pvalue <= 0.05 for result in results])
        row(name, k, null, index, f"{rate:.3f}", f"{results[0].power(index):.3f}")


def law_of_the_estimate(size, rng):
    header("Two-sided k", "Mean", "Variance", "1 / (2k - 2)", "KS p-value", "Without 2k - 1")
    for k in (1, 3, 10):

        def ratio(rng, k=k):
            result = neighbours.density(normal(1)(rng), 0.5, k, method="two-sided")
            return result.estimate / stats.norm.pdf(0.5)

        ratios = replicate(ratio, size, rng)
        laws = stats.invgamma(2 * k, scale=2 * k - 1), stats.invgamma(2 * k)
        pvalues = (f"{stats.kstest(ratios, law.cdf).pvalue:.2g}" for law in laws)
        row(k, f"{ratios.mean():.3f}", f"{ratios.var():.3f}", f"{laws[0].var():.3f}", *pvalues)


def density_at(draw, at, pdf, simultaneous=False, **options):
    def trial(rng):
        result = neighbours.density(draw(rng), at, **options)
        return covers(result, pdf(at), simultaneous=simultaneous)

    return trial


def integral_of(function, draw, at, pdf, weights, **options):
    """The truth is the rule's own sum, because its error is no part of the interval."""
    truth = np.sum(weights * function(at) * pdf(at))
    return lambda g: covers(neighbours.integral(draw(g), function, at, weights, **options), truth)


def equal(draw, at, other=None, **options):
    def trial(rng):
        second = None if other is None else other(rng)
        return neighbours.equality_test(draw(rng), at, other=second, **options).pvalue <= 0.05

    return trial


def other_rates(size, rng):
    bell, flat = stats.norm.pdf, lambda x: 1.0
    few, many, wide = (
        (np.arange(10) + 0.5) / 10,
        (np.arange(200) + 0.5) / 200,
        np.arange(-30, 31) / 10,
    )
    plane = np.stack(np.meshgrid(few, few), axis=-1).reshape(-1, 2)
    spread = np.linspace(-1.5, 1.5, 7)
    trials = {
        "coverage: two-sided, k = 1": density_at(normal(1), 1, bell, k=1, method="two-sided"),
        "coverage: two-sided, default k": density_at(normal(1), 1, bell, method="two-sided"),
        "coverage: two-sided, near a face": density_at(
            uniform(1), 0.002, flat, support=UNIT, method="two-sided"
        ),
        "coverage: simultaneous, 7 points apart": density_at(normal(1), spread, bell, True),
        "coverage: simultaneous, 200 that overlap": density_at(uniform(1), many, flat, True),
        "coverage: `local_index`, index 2, k = 10": lambda rng: covers(
            neighbours.local_index(rng.beta(2, 3, N), 0, 10), 2
        ),
        "coverage: `local_index`, d = 3, k = 20": lambda rng: covers(
            neighbours.local_index(normal(3)(rng), (0.5, 0, 0), 20), 3
        ),
        "coverage: `integral`, 10 nodes, k = 3": integral_of(
            np.sqrt, uniform(1), few, flat, 0.1, k=3, support=UNIT
        ),
        "coverage: `integral`, 10 nodes": integral_of(np.sqrt, uniform(1), few, flat, 0.1),
        "coverage: `integral`, 10 nodes, two-sided": integral_of(
            np.sqrt, uniform(1), few, flat, 0.1, method="two-sided", support=UNIT
        ),
        "coverage: `integral`, both signs": integral_of(
            lambda x: x - 0.3, uniform(1), few, flat, 0.1, k=5, support=UNIT
        ),
        "coverage: `integral`, 200 that overlap": integral_of(
            np.square, uniform(1), many, flat, 0.005, support=UNIT
        ),
        "coverage: `integral`, the total mass": integral_of(
            np.ones_like, uniform(1), many, flat, 0.005, support=UNIT
        ),
        "coverage: `integral`, 100 in a square": integral_of(
            lambda x: x.prod(axis=1), uniform(2), plane, flat, 0.01, support=UNIT * 2
        ),
        "coverage: `integral`, normal on [-3, 3]": integral_of(
            np.square, normal(1), wide, bell, 0.1, support=ENDLESS
        ),
        "size: `equality_test`, k = 5": equal(normal(1), [-1, 1], k=5),
        "size: `equality_test`, d = 2": equal(uniform(2), [(0, 0), (0.5, 0.5)], support=UNIT * 2),
        "size: `equality_test`, two samples": equal(normal(2), (1, 0), other=normal(2)),
        "power: `equality_test`, ratio 2": equal(normal(1), [0, np.sqrt(np.log(4))]),
    }
    header("Nominal 0.95 or 0.05", "Rate")
    for name, trial in trials.items():
        row(name, f"{replicate(trial, size, rng).mean():.3f}")


def main(size=10_000):
    rng = np.random.default_rng(0)
    gap_tests(size, rng)
    law_of_the_estimate(size, rng)
    other_rates(size // 2, rng)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=10_000, help="samples for each figure")
    main(parser.parse_args().size)
