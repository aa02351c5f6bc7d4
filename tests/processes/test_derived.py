"""Superposition, thinning, maps, integrals and likelihoods, against closed forms."""

import pickle

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from tests.helpers import assert_counts_follow, assert_fills_box, assert_mean, close, x, y

UNIFORM = pp.EmpiricalPointProcess(stats.uniform(), 6)
EXPONENTIAL = pp.EmpiricalPointProcess(stats.expon(), 2)
POISSON = pp.PoissonProcess(stats.uniform(), 4)


def test_superposed_copies_are_independent_of_each_other_and_of_the_original():
    both = pp.superpose(UNIFORM, UNIFORM)
    values = pp.JointProcess([both, UNIFORM, both]).simulate([pp.Box(0.5)], 20_000, rng=0)[:, :, 0]
    assert_counts_follow(values[:, 0], stats.binom(12, 0.5))
    assert_mean((values[:, 0] - 6) * (values[:, 1] - 3), 0)
    assert (values[:, 0] == values[:, 2]).all()
    assert both.mean(pp.Box(0.5)) == close(6)


def test_a_superposition_observes_its_parts_samples_in_order():
    halved = pp.SingleJumpProcess(stats.expon(), scale=2)
    N = pp.superpose(POISSON, EXPONENTIAL, halved)
    sample = [0.25, 3, 1, 0.1, 0.9]
    assert sorted(N.observe(sample).points[:, 0]) == [0.1, 0.25, 0.5, 0.9, 3]
    assert pp.StarCompensator(N).observe(sample)([0.75]) == close(3 + 0.25 + 0.75 + 1)
    assert pp.integral(lambda z: z, N).mean(pp.Box(np.inf)) == close(2 + 2 + 0.5)


def test_thinning_keeps_a_subset_by_position():
    thinned = pp.thin(UNIFORM, lambda z: z)
    values = pp.JointProcess([UNIFORM, thinned]).simulate([pp.Box(0.8)], 20_000, rng=0)[:, :, 0]
    assert (values[:, 1] <= values[:, 0]).all()
    assert_counts_follow(values[:, 1], stats.binom(6, 0.32))
    assert thinned.mean(pp.Box(0.8)) == close(6 * 0.32)
    many = pp.thin(pp.PoissonProcess(pp.copulas.FGM(0), 16_000), lambda z: z[:, 0] ** 2)
    assert_fills_box(many.sample(pp.Box((1, 1)), rng=0).points, lambda s, t: s**3 * t, (1, 1))


def test_thinning_twice_and_by_a_constant():
    N = pp.thin(pp.thin(POISSON, 0.5), lambda z: z)
    assert N.mean(pp.Box(1)) == close(1)
    assert_counts_follow(N.simulate([pp.Box(1)], 20_000, rng=0)[:, 0], stats.poisson(1))
    assert pickle.loads(pickle.dumps(pp.thin(POISSON, 0.5))) == pp.thin(POISSON, 0.5)


def test_the_thinned_compensator():
    compensator = pp.StarCompensator(pp.thin(EXPONENTIAL, lambda z: np.exp(-z)))
    t = np.linspace(0.1, 3, 30)
    expected = 2 - np.exp(-np.minimum(t, 0.5)) - np.exp(-np.minimum(t, 2))
    assert compensator.observe([0.5, 2])(t) == close(expected)


def test_a_map_moves_points_means_and_compensators():
    N = pp.transform(EXPONENTIAL, {x: -(x**2)})
    assert list(N.observe([0.5, 3]).points[:, 0]) == close([-0.25, -9])
    assert N.mean(pp.Box(-4)) == close(2 * stats.expon.cdf(2))
    assert N.mean(pp.Box(4)) == 0
    path = pp.StarCompensator(N).observe([0.5, 3])
    assert [path(-4), path(pp.Box(-4) - pp.Box(-1))] == close([2.5, 1])
    assert path.integrate(lambda z: z) == close(-(0.5**3 + 3**3) / 3)
    assert pp.integral(lambda z: z, N).mean(pp.Box(-np.inf)) == close(-4)
    assert list(path.points[:, 0]) == close([-0.25, -9])


def test_a_map_in_the_plane_and_under_a_joint_filtration():
    base = pp.EmpiricalPointProcess(pp.copulas.FGM(0), 10**20, scale=1e-10)
    N = pp.transform(base, {x: sp.sqrt(x), y: sp.log(1 + y)})
    points = N.sample(pp.Box((10, 4)), rng=0).points
    assert_fills_box(points, lambda s, t: s**2 * np.expm1(t), (10, 4))
    compensator = pp.StarCompensator(N, pp.JointFiltration([base], 4))
    assert compensator.sample(pp.Box((2, 1)), rng=0)((2, 1)) == close(4 * (np.e - 1))
    with pytest.raises(ValueError, match="window"):
        compensator.sample(pp.Box((3, 1)))


def test_integrals_are_processes():
    martingale = pp.integral(np.sin, UNIFORM - pp.StarCompensator(UNIFORM))
    values = martingale.simulate([pp.Box(0.9)], 20_000, rng=0)
    assert martingale.mean(pp.Box(0.9)) == 0
    assert_mean(values, 0)
    assert_mean(values**2, 6 * (0.45 - np.sin(1.8) / 4))  # the isometry
    twice = pp.integral(np.square, pp.integral(lambda z: z - 1, EXPONENTIAL))
    assert twice.observe([2, 3])([2.5, 9]) == close([4, 22])
    assert twice.mean(pp.Box(np.inf)) == close(2 * (6 - 2))


def test_many_samples_at_once():
    N = pp.EmpiricalPointProcess(pp.copulas.FGM(1), 30)
    martingale, samples = N - pp.StarCompensator(N), N.law.sample(90, rng=0).reshape(3, 30, 2)
    corners = np.random.default_rng(0).random((40, 2))
    expected = np.array([martingale.observe(x)(list(map(pp.Box, corners))) for x in samples])
    assert martingale.evaluate(samples, corners) == pytest.approx(expected, abs=1e-8)


def test_the_likelihood_on_a_line_is_the_compensators():
    N = pp.EmpiricalPointProcess(stats.weibull_min(2), 8, scale=0.5)
    path, compensator = pp.JointProcess([N, pp.StarCompensator(N)]).sample(pp.Box(2), rng=0)
    z = np.sort(path.points[:, 0])
    rates = (8 - np.arange(len(z))) * z / 2  # the number at risk, times the local hazard
    assert N.log_likelihood(path) == close(np.log(rates).sum() - compensator(2))


def test_other_likelihoods():
    sample = np.array([(0.2, 0.3), (0.9, 0.5)])
    N = pp.EmpiricalPointProcess(pp.copulas.FGM(1), 2)
    assert N.log_likelihood(N.observe(sample)) == close(np.log(2 * 1.24))
    path = pp.PointPath([0.25, 0.5])
    assert pp.thin(POISSON, lambda z: z.clip(0, 1)).log_likelihood(path) == close(np.log(2) - 2)
    assert pp.superpose(POISSON, POISSON).log_likelihood(path) == close(np.log(64) - 8)
    assert pp.transform(POISSON, {x: sp.sqrt(x)}).log_likelihood(path) == close(np.log(8) - 4)
    assert POISSON.log_likelihood(pp.PointPath([2])) == -np.inf
    assert EXPONENTIAL.log_likelihood(pp.PointPath([1, 2, 3])) == -np.inf
    limit = pp.PoissonLimit(stats.beta(1, 2), 1)
    path = limit.sample(pp.Box(-3), rng=0)
    assert limit.log_likelihood(path) == close(np.log(-2 * path.points).sum() - 9)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: pp.superpose(), "at least one"),
        (lambda: pp.superpose(UNIFORM, 2 * UNIFORM), "point process"),
        (lambda: pp.superpose(UNIFORM, pp.SingleJumpProcess(pp.copulas.FGM(0))), "dimension"),
        (lambda: pp.superpose(UNIFORM, UNIFORM).log_likelihood(pp.PointPath([1])), "neither"),
        (lambda: pp.thin(UNIFORM, 1.5), r"\[0, 1\]"),
        (lambda: pp.thin(UNIFORM, lambda z: z - 2).sample(pp.Box(1)), r"\[0, 1\]"),
        (lambda: pp.thin(EXPONENTIAL, 0.5).observe([1, 2]), "thinned"),
        (lambda: pp.transform(UNIFORM, {x: x + 1}), "keep 0"),
        (lambda: pp.transform(pp.SingleJumpProcess(stats.norm()), {x: x**2}), "monotone"),
        (lambda: pp.integral(UNIFORM, np.sin), "function and then a process"),
        (lambda: (UNIFORM - EXPONENTIAL).observe([0.1] * 8), "differ in law or n"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises((ValueError, TypeError), match=message):
        attempt()
