import tracemalloc

import joblib
import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from pointproc.processes.simulation import random_counts
from tests.helpers import (
    SQUARE,
    assert_counts_follow,
    assert_fills_box,
    assert_mean,
    assert_uniform,
    close,
    x,
    y,
)

SUM = pp.DensityLaw(x + y, SQUARE)


@pytest.mark.parametrize("n", [10**9, 10**11, 10**18, 10**40])
def test_small_counts_of_huge_samples(n):
    drawn = random_counts.binomial(np.full(50_000, float(n)), 3 / n, np.random.default_rng(0))
    assert_counts_follow(drawn.astype(int), stats.poisson(3))  # within 3/n of the binomial


@pytest.mark.parametrize(("n", "p"), [(10**8, 0.5), (10**18, 0.3), (10**25, 1e-13)])
def test_large_counts(n, p):
    drawn = random_counts.binomial(np.full(20_000, float(n)), p, np.random.default_rng(0))
    assert_uniform(stats.norm.cdf((drawn - n * p) / np.sqrt(n * p * (1 - p))))


def test_large_poisson_counts():
    drawn = random_counts.poisson(np.array([1e17]), 20_000, np.random.default_rng(0))
    assert_uniform(stats.norm.cdf((drawn - 1e17) / np.sqrt(1e17)))


def test_counts_are_binomial_and_add_up():
    N = pp.EmpiricalPointProcess(SUM, 6)
    A, B = pp.Box((0.9, 0.5)), pp.Box((0.5, 0.9))
    values = N.simulate([A, B, A | B, A & B, pp.Cube(np.inf, 2)], 30_000, rng=0)
    assert values.dtype == np.int64
    assert_counts_follow(values[:, 0], stats.binom(6, 0.9 * 0.5 * 1.4 / 2))
    assert (values[:, 0] + values[:, 1] == values[:, 2] + values[:, 3]).all()
    assert (values[:, 4] == 6).all()


def test_many_sets_at_once():
    corners = np.random.default_rng(0).random((80, 2))
    values = pp.EmpiricalPointProcess(SUM, 9).simulate(list(map(pp.Box, corners)), 5000, rng=0)
    for (s, t), column in list(zip(corners, values.T, strict=True))[::16]:
        assert_counts_follow(column, stats.binom(9, s * t * (s + t) / 2))


@pytest.mark.parametrize("n", [10**18, 10**30])
def test_points_of_a_huge_sample(n):
    N = pp.EmpiricalPointProcess(SUM, n, scale=n ** (-1 / 3))
    points = N.sample(pp.Box((20, 10)), rng=0).points
    assert stats.poisson.ppf(1e-6, 3000) < len(points) < stats.poisson.isf(1e-6, 3000)
    assert_fills_box(points, lambda s, t: s * t * (s + t), (20, 10))


def test_memory_does_not_grow_with_n():
    def peak(n):
        N = pp.EmpiricalPointProcess(SUM, n, scale=n ** (-1 / 3))
        martingale = N - pp.StarCompensator(N, pp.JointFiltration([N], 2))
        martingale.simulate([pp.Box((2, 1))], 300, rng=0)
        tracemalloc.start()
        martingale.simulate([pp.Box((2, 1))], 300, rng=0)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(10**30) < 1.3 * peak(10**3)


def test_equal_law_and_n_read_one_sample():
    n, gap = 10**18, sp.Rational(1, 10**18)
    here, there = (
        pp.EmpiricalPointProcess(stats.uniform(), n, at, 1e-18) for at in (0.5, sp.S.Half + gap)
    )
    values = pp.JointProcess([here, there]).simulate([pp.Box(3) - pp.Box(1), pp.Box(2)], 500, rng=0)
    assert (values[:, 0, 0] == values[:, 1, 1]).all()
    assert values.any()
    other = pp.EmpiricalPointProcess(stats.uniform(), n + 1, 0.5, 1e-18)
    assert_mean((here - other).simulate([pp.Box(2)], 5000, rng=0) ** 2, 4)
    assert not (here + here - 2 * here).simulate([pp.Box(2)], 100, rng=0).any()


def test_minimal_compensators_at_two_centres_share_their_crowds():
    N = [pp.EmpiricalPointProcess(stats.expon(), 10**6, at, 1e-3) for at in (0, 1)]
    values = pp.JointProcess(map(pp.StarCompensator, N)).simulate([pp.Box(1e-3)], 20_000, rng=0)
    # Each is 1e-6 times the number of points beyond its centre.
    assert values[:, 0, 0] == close(np.ones(20_000), 1e-4)
    assert_mean((1e6 * values[:, 1, 0] - 1e6 / np.e) ** 2, 1e6 / np.e * (1 - 1 / np.e))


def test_work_that_cannot_fit_is_refused():
    N = pp.EmpiricalPointProcess(SUM, 10**18, scale=1e-6)
    with pytest.raises(pp.TooLarge, match="strips"):
        pp.StarCompensator(N).sample(pp.Box((1, 1)))
    with pytest.raises(pp.TooLarge, match=r"1e\+12 points"):
        N.sample(pp.Box((1e4, 1e4)))


def test_singular_intensities():
    steep = pp.PoissonProcess.from_intensity(x ** sp.Rational(-3, 2), {x: (0, 4)})
    for attempt in (steep.mean, steep.sample, lambda A: steep.simulate([A])):
        with pytest.raises(pp.InfiniteMass, match="infinite"):
            attempt(pp.Box(4))
    assert steep.mean(pp.Box(4) - pp.Box(1)) == close(1)
    assert_counts_follow(
        steep.simulate([pp.Box(4) - pp.Box(1)], 9000, rng=0)[:, 0], stats.poisson(1)
    )
    mild = pp.PoissonProcess.from_intensity(500 * x ** sp.Rational(-3, 4), {x: (0, 16)})
    assert mild.mean(pp.Box(16)) == close(500 * 8)
    assert_uniform((mild.sample(pp.Box(16), rng=0).points / 16) ** 0.25)
    with pytest.raises(ValueError, match="negative"):
        pp.PoissonProcess.from_intensity(sp.sin(x), {x: (0, 7)})


@pytest.mark.parametrize(
    "process",
    [
        pp.PoissonProcess(stats.norm(), 100),
        pp.EmpiricalPointProcess(pp.MixtureLaw([stats.expon(), stats.hypsecant()], [0.5, 0.5]), 70),
    ],
    ids=["poisson", "empirical"],
)
def test_a_seed_reaches_every_draw(process):
    def points(rng):
        return process.sample(pp.Box(9), rng=rng).points

    first = points(7)
    np.random.seed(123)  # noqa: NPY002
    state = np.random.get_state()  # noqa: NPY002
    assert np.array_equal(first, points(7))
    assert np.array_equal(state[1], np.random.get_state()[1])  # noqa: NPY002
    assert state[2] == np.random.get_state()[2]  # noqa: NPY002
    shared = np.random.default_rng(7)
    assert not np.array_equal(points(shared), points(shared))


def test_batches_give_the_same_numbers_on_two_cores():
    N = pp.EmpiricalPointProcess(stats.expon(), 1000)
    compensator = pp.StarCompensator(N)
    serial = compensator.simulate([pp.Box(1)], 2000, rng=0)
    with joblib.parallel_config(n_jobs=2):
        assert np.array_equal(serial, compensator.simulate([pp.Box(1)], 2000, rng=0))
    assert len(np.unique(serial)) == 2000
    assert_mean(serial, 1000 * (1 - 1 / np.e))


def test_a_subclass_needs_only_its_mean_and_a_draw():
    class Twins(pp.PointProcess):
        dim = 1

        def mean(self, region):
            return 2 * region.volume

        def draw(self, low, high, rng):
            return rng.uniform(low, high, rng.poisson(high - low)).repeat(2)

    values = Twins().simulate([pp.Box(-1), pp.Box(2)], 3000, rng=0)
    assert_counts_follow(values[:, 1] // 2, stats.poisson(2))
    assert (Twins() / 2).mean(pp.Box(3)) == 3
