import pickle

import numpy as np
import pytest
from scipy import stats

from pointproc.neighbours import gap_power, gap_test, local_index
from tests.helpers import assert_frequencies, assert_mean, assert_uniform, close


def test_the_formulas():
    sample, total = [3, 0, 6, 10, -40], np.log(8 / 1) + np.log(8 / 2) + np.log(8 / 4)
    index = local_index(sample, at=2, k=4)
    assert index.estimate == close(2 / total)
    assert index.confidence_interval(0.9) == close(tuple(stats.gamma(3).ppf([0.05, 0.95]) / total))
    test = gap_test(sample, at=2, k=4, index=0.5, alternative="less")
    assert test.statistic == close(1 / 64)
    assert test.pvalue == close(stats.gamma(3).sf(total / 2))
    assert pickle.loads(pickle.dumps(test)) == test


def test_two_neighbours_on_one_side():
    sample = np.uint8([1, 8, 13, 14, 200])
    assert gap_test(sample, 10, k=2, orthant=1).pvalue == close(1 - 3 / 4)
    assert gap_test(sample, 10, k=2, orthant=-1).pvalue == close(1 - 2 / 9)
    assert gap_test(sample, 13, k=2).pvalue == close(1 - 1 / 5)  # 13 itself is left out


def test_an_orthant_and_the_default_null_index():
    sample = [(3, -4), (6, -8), (1, 1), (-1, -2), (30, -1)]
    assert gap_test(sample, (0, 0), 2, orthant=(1, -1), scale=1).pvalue == close(1 - 0.5**2)


def test_units_change_nothing():
    sample = np.random.default_rng(0).normal(size=(300, 2))
    expected = local_index(sample, (0.5, 1), 20).estimate
    assert local_index(sample * [1e-200, 1e9], (0.5e-200, 1e9), 20).estimate == close(expected)


def test_at_infinity_it_is_hills_estimator():
    assert local_index([1, 2, 4, 16, -50], np.inf, k=3).estimate == close(1 / np.log(8 * 2))


@pytest.mark.parametrize(
    ("draw", "at", "options"),
    [
        (lambda rng: rng.normal(size=500), 0.5, {"orthant": -1}),
        (lambda rng: rng.normal(size=(500, 2)) * [1, 1e6], (0, 0), {}),
        (lambda rng: rng.random(50) ** 2, 0, {"index": 0.5, "alternative": "two-sided"}),
    ],
)
def test_pvalues_are_uniform_under_the_null(draw, at, options):
    rng = np.random.default_rng(0)
    assert_uniform([gap_test(draw(rng), at, 4, **options).pvalue for _ in range(500)])


def test_power_and_bias_at_a_larger_index():
    samples = np.sqrt(np.random.default_rng(0).random((600, 40)))
    tests = [gap_test(sample, 0, k=8) for sample in samples]
    rejected, chance = sum(test.pvalue <= 0.05 for test in tests), tests[0].power(2)
    assert chance == close(stats.chi2(14).cdf(2 * 6.570631), 1e-6)
    assert_frequencies([rejected, 600 - rejected], [chance, 1 - chance])
    assert_mean([local_index(sample, 0, k=8).estimate for sample in samples], 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: local_index([0, 1, 4], 2, k=2), "at least 3"),
        (lambda: gap_test([0, 1, 4], 2, k=4), "k = 4 is more than the n = 3"),
        (lambda: gap_test([0, 1, 4], 2, k=2, orthant=1), "k = 2 is more than the n = 1"),
        (lambda: gap_test([0, 1, 4], [2, 3], k=2), "one point"),
        (lambda: gap_test([0, 1, np.nan], 2, k=2), "NaN"),
        (lambda: gap_test([0, 1, 4], 2, k=2, index=0), "positive"),
        (lambda: gap_power(5, [1, -1], 1), "positive"),
        (lambda: gap_power(5, 2, 1, size=5), "between 0 and 1"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
