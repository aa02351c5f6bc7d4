import numpy as np
from scipy import stats

import pointproc as pp
from tests.helpers import assert_counts_follow, assert_mean, close, x

A = pp.Box(1)


def test_a_sample_process_has_its_scale_and_compensator():
    class Smaller(pp.SampleProcess):
        def locate(self, sample):
            return sample.min(axis=1)

    pairs = pp.ProductLaw([stats.expon()] * 2)
    N = Smaller(pairs, 3, stats.expon(scale=0.5), pp.MinimalFiltration(), scale=0.25)
    assert N.scale == 0.25
    assert pp.StarCompensator(N).observe([(0.1, 1), (2, 3), (1, 0.4)])(2) == close(2)
    assert_counts_follow(N.simulate([A], 9000, rng=0)[:, 0], stats.binom(3, -np.expm1(-0.5)))
    assert_mean((N - pp.StarCompensator(N)).simulate([A], 9000, rng=0), 0)


def test_a_sample_process_may_lose_some_of_its_draws():
    class Early(pp.SampleProcess):
        def locate(self, sample):
            return np.where(sample < 0.25, sample, np.nan)

    measure = pp.PoissonProcess.from_intensity(1, {x: (0, 0.25)}).measure
    process = Early(stats.uniform(), 8, measure, pp.MinimalFiltration())
    assert process.mean(A) == close(2)
    assert_counts_follow(process.simulate([A], 2000, rng=0)[:, 0], stats.binom(8, 0.25))
