"""Studies on curved sets, and of limits that are approached slowly."""

import sympy as sp
from scipy import stats

import pointproc as pp


def test_a_study_takes_a_ball_and_a_ring():
    limit = pp.PoissonLimit(pp.copulas.Independence(), at=(0.5, 0.5))
    sets = [pp.Ball(0.5, 2), pp.Ball(1, 2) - pp.Ball(0.5, 2)]
    assert pp.study(limit.empirical, limit, sets, n=[10**6], size=300, rng=0).confirmed


def test_a_logarithmic_approach_is_named():
    limit, x = pp.MaximaLimit(stats.norm()), sp.Symbol("x")
    sizes, above = [10**20, 10**80], [pp.Where(x > 1, x)]
    assert "like (log n)^-1.0" in str(pp.study(limit.empirical, limit, above, n=sizes, size=50))


def test_a_process_with_no_mean_is_replicated():
    N = pp.thin(pp.RenewalProcess(stats.gamma(2)), lambda t: t[:, 0] < 1)
    assert N.replicate(lambda t: (t < 1).all(), pp.Box(5), size=20, rng=0).all()
