import numpy as np
from scipy import stats

import pointproc as pp
from pointproc.limits.count_tests import bonferroni, independence_pvalue, poisson_pvalue
from tests.helpers import FALSE_ALARM, close

A = pp.Box(1)


def test_the_tests_on_counts_by_hand():
    assert (bonferroni([0.5, 0.02]), bonferroni([0.9, 0.8]), bonferroni([])) == (0.04, 1, 1)
    counts, p = np.repeat([0, 1, 2, 9], [30, 40, 20, 10]), np.exp(-1)
    expected = stats.chisquare([30, 40, 30], 100 * np.array([p, p, 1 - 2 * p])).pvalue
    assert poisson_pvalue(counts, 1) == close(expected)
    assert poisson_pvalue(np.repeat([0, 1], [97, 3]), 0.01) == close(2 * stats.poisson(1).sf(2))
    assert poisson_pvalue(np.zeros(100, int), 0.05) == close(2 * np.exp(-5))
    assert poisson_pvalue(np.repeat([0, 1], [99, 1]), 0.01) == 1
    assert (poisson_pvalue(np.zeros(9, int), 0), poisson_pvalue(np.ones(9, int), 0)) == (1, 0)
    assert independence_pvalue(*[np.array([0, 0, 0, 1, 2, 3])] * 2) == close(1 / 15)
    assert pp.poisson_distance(5, 0) == 0
    assert pp.poisson_distance(10**12, 1e-4) == close(1e-4 / np.sqrt(2 * np.pi * np.e), 1e-4)


def test_a_study_of_a_law_known_only_by_its_masses():
    class Flat(pp.Law):
        support = ((0, 1),)

        def log_box(self, at, low, high):
            return np.log(high - low)[:, 0]

    def process(n):
        return pp.EmpiricalPointProcess(Flat(), n, scale=1 / n)

    found = pp.study(process, lambda A: A.volume, [A], [100, 10**5], rng=0)
    assert found.settles
    assert found.poisson_pvalue[-1] > FALSE_ALARM
