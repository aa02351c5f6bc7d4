"""Weights, marks and curved sets as full citizens, and the distance to a limit."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from tests.helpers import SQUARE, assert_counts_follow, assert_mean, assert_uniform, close, x, y

FLAT = pp.ProductLaw([stats.uniform()] * 2)
LIMITS = {
    "weights": lambda: (pp.PoissonLimit(pp.copulas.FGM(0.5), (0, 0), weights=(2, 1)), (1, 2)),
    "marks": lambda: (pp.PoissonLimit(pp.copulas.FGM(1), (None, 1)), (0.5, -2)),
    "maxima": lambda: (pp.MaximaLimit(pp.copulas.FGM(1)), (-2, -2)),
}


@pytest.mark.parametrize("name", LIMITS)
def test_counts_less_the_compensator_have_mean_zero(name):
    limit, corner = LIMITS[name]()
    N = limit.empirical(8)
    increment = pp.increment(np.divide(corner, 3), corner)
    assert_mean((N - pp.StarCompensator(N)).simulate([increment], 300, rng=0), 0)


def test_marked_points_have_their_law():
    limit = pp.PoissonLimit(pp.copulas.FGM(1), (None, 1))
    marks, depths = limit.sample(pp.Box((1, -2000)), rng=0).points.T
    assert_uniform(np.r_[marks**2, -depths / 2000])


def test_weights_keep_the_far_end_and_name_several_corners():
    law = pp.SklarLaw(pp.copulas.Gumbel(2), [stats.pareto(1), stats.pareto(3)])
    limit = pp.PoissonLimit(law, (np.inf, np.inf), weights=(6, 2))
    assert limit.mean(pp.Box((-np.inf, -2))) == close(8 / (2 - np.sqrt(2)))
    with pytest.raises(pp.RateUndecided, match=r"\(1, 2\), \(2, 1\)"):
        pp.DensityLaw(4 * (x**3 + x * y + y**3) / 3, SQUARE).rate((0, 0), (1, 1), "auto")
    with pytest.raises(ValueError, match="positive"):
        FLAT.rate((0, 0), (1, 1), (1, 0))


@pytest.mark.parametrize(
    ("region", "area"),
    [
        (pp.Where(x**2 - x * y + y**2 < 1, (x, y)), 2 * np.pi / 27**0.5),
        (pp.Where((y < x**-2) & (x > 1), (x, y)), 1),
        (pp.Where(x + sp.exp(y) + y < sp.E + 1, (x, y)), 1.5),
        (pp.Box((1, 1)) & ~pp.Ball(1, 2), 1 - np.pi / 4),
    ],
    ids=str,
)
def test_curved_sets_have_their_means_and_counts(region, area):
    N = pp.PoissonLimit(FLAT, (0, 0)).empirical(10**30)
    assert N.mean(region) == close(area)
    assert_counts_follow(N.simulate([region], 2000, rng=0).ravel(), stats.poisson(area))


def test_curved_sets_in_paths_integrals_and_compensators():
    N, ball = pp.EmpiricalPointProcess(FLAT, 1), pp.Ball(1, 2)
    assert pp.integral(x * y, N).mean(ball) == close(1 / 8)
    assert pp.thin(N, ball).mean(pp.Box((1, 1))) == close(np.pi / 4)
    poisson = pp.PoissonProcess(FLAT, 4)
    martingale = (poisson - pp.StarCompensator(poisson)).observe([(0.5, 0.5), (0.9, 0.9)])
    assert martingale(ball) == close(1 - np.pi)
    with pytest.raises(TypeError, match="curved"):
        _ = ball.rectangles
    with pytest.raises(ValueError, match="outside the observed region"):
        poisson.sample(ball, rng=0)(pp.Ball(2, 2))


def test_a_far_seam_does_not_hide_a_heavy_tails_bulk():
    pair = pp.ProductLaw([stats.pareto(1)] * 2)
    assert pair.mass(pp.Where(x + y > 10**40, (x, y))) == close(2e-40)


def test_laws_of_counts_and_functions_of_the_points():
    N, A = pp.EmpiricalPointProcess(stats.uniform(-1, 2), 10), pp.Box(0.5)
    assert N.count_law(A).pmf(2) == close(45 * 0.25**2 * 0.75**8)
    assert N.void_probability(A) == close(0.75**10)
    assert N.nearest_cdf(0.3, k=2) == close(stats.beta(2, 9).cdf(0.3))
    assert_uniform(((N.replicate(np.max, pp.Ball(1), 2000, rng=0) + 1) / 2) ** 10)


def test_the_distance_to_the_limit():
    limit, A, counts = pp.PoissonLimit(stats.expon(), 0), pp.Box(2), np.arange(60)

    def distance(n):
        chance = 1 - (1 - 1 / n) ** 2
        return np.abs(stats.binom(n, chance).pmf(counts) - stats.poisson(2).pmf(counts)).sum() / 2

    assert limit.convergence(A, [5, 100], size=2).distance == close([distance(5), distance(100)])
    enough = limit.sample_size(A, 1e-3)
    assert distance(enough) <= 1e-3 < distance(int(0.98 * enough))
    assert limit.pace(A).endswith("n^-1")
    with pytest.raises(pp.TooLarge, match="logarithmic"):
        pp.MaximaLimit(stats.norm()).sample_size(pp.Box(-1), 1e-5)
