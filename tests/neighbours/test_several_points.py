import pickle

import numpy as np
import pytest
from scipy import stats

from pointproc.neighbours import density, equality_test, integral
from tests.helpers import FALSE_ALARM, assert_mean, assert_uniform, close

UNIT, LINE = [(0, 1)], [(-np.inf, np.inf)]
SAMPLE = [0, 1, 3, 20, 24, 32]  # the third neighbours of 2 and 22 are 2 and 10 away


def test_the_joint_law():
    law = density(SAMPLE, [2, 22], k=3).ratio_law()
    assert law.mass((0, 0), (1, 2)) == close(stats.gamma(3).sf(2) * stats.gamma(3).sf(1))
    with pytest.raises(ValueError, match=r"\[2.0\] and \[5.0\] overlap"):
        density(SAMPLE, [2, 22, 5], k=3).ratio_law()
    with pytest.raises(ValueError, match="outside the support"):
        density(SAMPLE, [2, 50], k=3, support=[(0, 40)]).ratio_law()


def test_equality_is_an_f_test():
    result, law = equality_test(SAMPLE, [2, 22], k=3, support=LINE), stats.f(6, 6)
    assert result.statistic == close(5)
    assert result.pvalue == close(2 * law.sf(5))
    assert result.confidence_interval() == close(tuple(5 * law.ppf([0.025, 0.975])))
    other = equality_test(SAMPLE, 2, 3, LINE, other=[1, 5, 7], alternative="greater")
    assert (other.statistic, other.pvalue) == close((15 / 12, law.sf(15 / 12)))
    assert pickle.loads(pickle.dumps(result)).confidence_interval() == result.confidence_interval()


def test_equality_has_its_size_and_allows_for_an_edge():
    rng = np.random.default_rng(0)
    samples = rng.random((400, 300))
    assert_uniform([equality_test(x, [0, 0.6], k=5, support=UNIT).pvalue for x in samples])
    apart = np.where(samples < 0.5, samples, samples + 1)[:100]
    rejected = sum(equality_test(x, [0.5, 1.75], k=30).pvalue <= 0.05 for x in apart)
    assert stats.binom(100, 0.1).sf(rejected - 1) > FALSE_ALARM  # ignoring the edge gives 0.75


def test_an_integral_over_disjoint_balls():
    result = integral(SAMPLE, lambda x: x - 3, [2, 22], weights=[2, 1], k=3, support=LINE)
    terms = np.array([2 * -1 * 2 / (6 * 4), 19 * 2 / (6 * 20)])
    assert result.estimate == close(terms.sum())
    assert result.standard_error**2 == close((terms**2).sum() / 2 - terms.sum() ** 2 / 6 * 3 / 2)
    trapezoid = integral(SAMPLE, np.ones_like, [2, 22], k=3, support=LINE)
    assert trapezoid.estimate == close(10 * (2 / 24 + 2 / 120))


def test_an_integral_over_one_node_has_the_density_interval():
    sample, options = np.random.default_rng(0).random(10**5), {"k": 4, "support": UNIT}
    low, high = density(sample, 0.5, **options).confidence_interval()
    result = integral(sample, lambda x: -2, 0.5, weights=1, **options)
    assert result.confidence_interval() == close((-2 * high, -2 * low), 1e-3)


@pytest.mark.parametrize("nodes", [8, 200])
def test_an_integral_covers_with_and_without_overlaps(nodes):
    rng, at = np.random.default_rng(0), (np.arange(nodes) + 0.5) / nodes
    truth = np.mean(at - 0.4)
    results = [
        integral(rng.random(1000), lambda x: x - 0.4, at, 1 / nodes, k=12, support=UNIT)
        for _ in range(300)
    ]
    low, high = np.transpose([result.confidence_interval(0.8) for result in results])
    assert (
        stats.binomtest(int(((low < truth) & (truth < high)).sum()), 300, 0.8).pvalue > FALSE_ALARM
    )
    assert_mean([result.estimate for result in results], truth)
    assert_mean([(x.estimate - truth) ** 2 - x.standard_error**2 for x in results], 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: equality_test(SAMPLE, [2, 5], k=3), "overlap"),
        (lambda: equality_test(SAMPLE, 2, k=3), "two points"),
        (lambda: equality_test(SAMPLE, [2, 50], 3, [(0, 40)]), "outside the support"),
        (lambda: integral(SAMPLE, np.sin, [2, 22], k=2), "infinite variance"),
        (lambda: integral(SAMPLE, np.sin, [22, 2]), "give weights"),
        (lambda: integral(SAMPLE, np.sin, [2, 22], [1, 2, 3]), "2 nodes"),
        (lambda: integral(SAMPLE, lambda x: x * np.nan, [2, 22]), "NaN"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
