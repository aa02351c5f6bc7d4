"""Each study that should confirm a limit has a false-alarm rate of about 2%, and is seeded."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from pointproc.limits import count_tests
from pointproc.limits.decompounding import estimate_clusters
from tests import memory_models as models
from tests.helpers import FALSE_ALARM, assert_mean, x

LINE = pp.PoissonProcess.from_intensity(1, {x: (-sp.oo, sp.oo)})
TIMES, LEVELS = [pp.Box(1), pp.Box(2) - pp.Box(1)], [pp.Box(-1), pp.Box(-2)]


def test_a_rarely_thinned_hawkes_process_is_poisson():
    def process(n):
        return pp.thin(pp.HawkesProcess(n / 2, 0.5, stats.expon(scale=1 / n)), 1 / n)

    report = pp.study(process, LINE, TIMES, [10, 60, 600], size=500, rng=0)
    assert report.confirmed
    assert report.order == pytest.approx(0.5, abs=0.1)


def test_many_renewal_processes_are_poisson():
    def process(n):
        return pp.superpose(*[pp.RenewalProcess(stats.uniform(0, n))] * n)

    report = pp.study(process, LINE, TIMES, [5, 20, 80], size=1000, rng=0)
    assert report.confirmed
    assert report.order == pytest.approx(1, abs=0.15)


def test_a_compensator_without_an_exact_mean():
    class Tired(pp.IntensityProcess):
        def __init__(self, n):
            self.n = n

        def intensity(self, t, past):
            return 1 / (1 + len(past) / self.n)

        def bound(self, start, stop, past):
            return 1

    report = pp.study(Tired, LINE, TIMES, [10, 1000], size=300, rng=0)
    assert report.confirmed
    assert report.mean_standard_error.shape == report.mean.shape


@pytest.mark.parametrize("sequence", models.SEQUENCES.values(), ids=models.SEQUENCES)
def test_clusters_are_recovered_and_confirmed(sequence):
    sizes = {k: sequence.chance(k) for k in range(1, 60)}
    limit = pp.ClusterProcess(pp.thin(LINE, sequence.index), sizes)
    report = pp.study(models.exceedances(sequence), limit, LEVELS, [1000], rng=0)
    assert report.confirmed
    assert "compound Poisson: yes" in str(report)
    (found,) = report.clusters
    assert found.extremal_index == pytest.approx(sequence.index, abs=0.05)
    for k, (low, high) in list(found.size_intervals(1 - FALSE_ALARM).items())[:4]:
        assert low <= sizes[k] <= high < low + 0.3


def test_wrong_conjectures_are_rejected():
    def study(index, limit):
        return pp.study(
            models.exceedances(models.MaxAutoregression(index)), limit, LEVELS, [500], rng=0
        )

    assert "extremal index 0." in str(report := study(0.9, LINE))
    assert not report.is_poisson
    assert not study(0.5, pp.ClusterProcess(pp.thin(LINE, 0.5), 2)).is_poisson
    assert not study(1, lambda A: 1.2 * A.volume).settles
    assert (report := study(1, LINE)).confirmed
    assert 0.9 < report.detectable_index < 0.95
    assert "or less would have been seen" in str(report)
    with pytest.raises(ValueError, match="no spread"):
        study(1, pp.ClusterProcess(LINE, 2, stats.norm()))


@pytest.mark.parametrize("mean", [0.03, 1, 100])
def test_dispersion_keeps_its_size_and_has_the_stated_power(mean):
    rng, shape = np.random.default_rng(0), (200, 1000)
    pairs = mean * (1 - count_tests.detectable_index(1000, mean, 0.05, 0.9))

    def rejections(counts):
        return sum(count_tests.dispersion_pvalue(row) < 0.05 for row in counts)

    assert rejections(rng.poisson(mean, shape)) <= stats.binom.isf(FALSE_ALARM, 200, 0.05)
    clustered = rng.poisson(mean - 2 * pairs, shape) + 2 * rng.poisson(pairs, shape)
    assert rejections(clustered) >= stats.binom.ppf(FALSE_ALARM, 200, 0.9)


def test_intervals_cover_and_the_compound_test_keeps_its_size():
    rng = np.random.default_rng(0)
    rows = rng.poisson(0.4, (400, 2000)) + 3 * rng.poisson(0.2, (400, 2000))
    found = [estimate_clusters(row, pp.Box(1)) for row in rows]
    assert_mean(
        [low <= 0.6 <= high for low, high in (x.confidence_interval() for x in found)], 0.95
    )
    assert_mean(
        [low <= 1 / 3 <= high for low, high in (x.size_intervals()[3] for x in found)], 0.95
    )
    rates = np.array([0, 0.4, 0, 0.2])
    assert_mean([count_tests.compound_pvalue(row, rates) < 0.2 for row in rows], 0.2)
    assert estimate_clusters(rng.poisson(30, 2000), pp.Box(30)) is None


def test_the_chances_of_sizes_add_up_to_one_at_most():
    N = pp.ClusterProcess(pp.PoissonProcess(stats.uniform()), {1: 3 / 7, 4: 4 / 7})
    sizes = pp.study(lambda n: N, N, [pp.Box(1)], n=[10], rng=0).clusters[0].sizes
    assert min(sizes.values()) >= 0
    assert 0.9 < sum(sizes.values()) < 1 + 1e-12
