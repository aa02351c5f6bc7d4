"""The identities of compensators, over laws, orthants, sets and samples."""

from typing import NamedTuple

import numpy as np
import pytest
import sympy as sp
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

import pointproc as pp
from pointproc import testing
from tests.helpers import SQUARE, assert_mean, close, x, y

MARGINS = [stats.norm(1, 2), stats.gamma(2.5), stats.beta(0.7, 2), stats.t(3), stats.uniform(-1, 3)]
DEPENDENT = [
    pp.copulas.FGM(-1),
    pp.copulas.Clayton(1.5),
    pp.DensityLaw(x + y, SQUARE),
    pp.as_law(stats.multivariate_normal([0, 1], [[1, -0.6], [-0.6, 2]])),
]
seeds = st.integers(0, 2**16)


class Setting(NamedTuple):
    N: pp.EmpiricalPointProcess
    compensator: pp.StarCompensator
    s: np.ndarray
    t: np.ndarray


def centres(law, seed):
    """Two centres well inside the law, and a scale at which their windows are disjoint."""
    ends = np.quantile(law.sample(100, rng=seed), [0.35, 0.7], axis=0).round(2)
    return ends, float(np.ptp(ends, axis=0).min() / 2.1)


@st.composite
def settings(draw, n=1, dims=(1, 2, 3), kinds=(pp.MinimalFiltration, pp.JointFiltration)):
    dim = draw(st.sampled_from(dims))
    N = draw(testing.processes(dim, n=st.just(n), poisson=False))
    filtration = draw(testing.filtrations(N).filter(lambda found: isinstance(found, kinds)))
    t = np.array(draw(testing.boxes(dim, max_side=0.9)).corner)
    share = draw(st.tuples(*[st.floats(0.2, 0.9)] * dim))
    return Setting(N, pp.StarCompensator(N, filtration), t * share, t)


def original(N, local):
    return N.at + N.scale * np.asarray(local)


@given(settings(n=30), seeds)
def test_count_and_compensator_have_mean_n_f(setting, seed):
    N, compensator, s, t = setting
    sets = [pp.Box(t), pp.increment(s, t)]
    values = pp.JointProcess([N, compensator]).simulate(sets, 1000, rng=seed)
    assert_mean(values[:, 1, 0], 30 * N.law.mass(N.at, N.scale * t))
    assert_mean(values[:, 1, 1], 30 * N.law.mass(original(N, s), N.scale * (t - s)))
    hits = stats.binomtest(int(values[:, 0, 0].sum()), 30_000, N.law.mass(N.at, N.scale * t))
    assert hits.pvalue > 1e-6


@pytest.mark.slow
@given(settings(), seeds)
def test_locality_mean_and_predictability(setting, seed):
    N, compensator, _, _ = setting
    assert testing.check_compensator(N, compensator, compensator.filtration, seed) is None


@given(settings(n=4), seeds)
def test_increasing_continuous_and_zero_on_the_axes(setting, seed):
    N, compensator, s, t = setting
    path = compensator.observe(N.law.sample(4, rng=seed))
    assert path(pp.increment(s, t)) >= 0
    assert path(pp.Box(t) - pp.Box(s)) + path(s) == close(path(t))
    assert path(t * (1 + 1e-10)) == close(path(t), 1e-7)
    assert path(np.r_[0, t[1:]]) == 0


@given(settings(n=3), seeds)
def test_additive_over_sample_points(setting, seed):
    N, compensator, _, t = setting
    sample = N.law.sample(3, rng=seed)
    single = pp.SingleJumpProcess(N.law, N.at, N.scale)
    filtration = compensator.filtration
    if isinstance(filtration, pp.JointFiltration):
        members = (pp.SingleJumpProcess(p.law, p.at, p.scale) for p in filtration.processes)
        filtration = pp.JointFiltration(members, 1)
    parts = [pp.StarCompensator(single, filtration).observe([point])(t) for point in sample]
    assert compensator.observe(sample)(t) == close(sum(parts))


@given(settings(n=6, kinds=pp.MinimalFiltration), seeds, st.floats(-30, 30))
def test_minimal_ignores_the_scale(setting, seed, exponent):
    N, compensator, _, t = setting
    sample, factor = N.law.sample(6, rng=seed), 10**exponent
    rescaled = pp.EmpiricalPointProcess(N.law, 6, N.at, N.scale * factor)
    value = pp.StarCompensator(rescaled).observe(sample)(t / factor)
    assert value == close(compensator.observe(sample)(t))


@given(st.sampled_from([-1, 0.5, 1]), st.tuples(*[st.floats(0.05, 0.95)] * 4), seeds)
def test_minimal_survives_monotone_maps(theta, points, seed):
    """(u, v) becomes (-log u, sqrt v): one map falls and one rises."""

    def mapped(points):
        return np.stack([-np.log(points[..., 0]), np.sqrt(points[..., 1])], axis=-1)

    def compensator(law, sample, at, corner):
        N = pp.EmpiricalPointProcess(law, 6, at)
        return pp.StarCompensator(N).observe(sample)(corner - at)

    copula, (at, corner) = pp.copulas.FGM(theta), np.reshape(points, (2, 2))
    assume(np.abs(at - corner).min() > 1e-3)
    density = (1 + theta * (1 - 2 * sp.exp(-x)) * (1 - 2 * y**2)) * sp.exp(-x) * 2 * y
    image = pp.DensityLaw(density, {x: (0, sp.oo), y: (0, 1)})
    given_ = copula.sample(6, rng=seed), at, corner
    assert compensator(image, *map(mapped, given_)) == close(compensator(copula, *given_))


@given(st.sampled_from([*DEPENDENT[:3], pp.as_law(stats.beta(2, 3))]), st.data())
def test_joint_is_minimal_when_one_window_covers_the_support(law, data):
    at, t = (np.array(data.draw(st.tuples(*[st.integers(1, 15)] * law.dim))) / 16 for _ in range(2))
    N, sample = pp.EmpiricalPointProcess(law, 6, at), law.sample(6, rng=data.draw(seeds))
    joint = pp.StarCompensator(N, pp.JointFiltration([N], 1)).observe(sample)
    assert joint(t - at) == close(pp.StarCompensator(N).observe(sample)(t - at))


@given(settings(n=20, dims=[1]), seeds)
def test_variance_is_the_mean_compensator_on_a_line(setting, seed):
    N, compensator, _, t = setting
    assert_mean((N - compensator).simulate([pp.Box(t)], 20_000, rng=seed) ** 2, N.mean(pp.Box(t)))


@given(settings(n=20, dims=[1], kinds=pp.JointFiltration), seeds)
def test_joint_martingales_are_uncorrelated(setting, seed):
    filtration = setting.compensator.filtration
    assume(len(filtration.processes) == 2)
    martingales = pp.JointProcess(
        N - pp.StarCompensator(N, filtration) for N in filtration.processes
    )
    values = martingales.simulate([pp.Box(setting.s), pp.Box(setting.t)], 5000, rng=seed)
    assert_mean(values[:, 0, 0] * values[:, 1, 1], 0)


@given(st.sampled_from(MARGINS), st.floats(0.1, 1), st.sampled_from([1, -1]), seeds)
def test_joint_hazards_add_up_to_a_log_ratio(margin, v, sign, seed):
    ends, scale = centres(pp.as_law(margin), seed)
    processes = [pp.SingleJumpProcess(margin, at, scale) for at in ends]
    filtration = pp.JointFiltration(processes, 1)
    outside = [ends.mean()]  # between the windows, so always at risk
    total = sum(pp.StarCompensator(N, filtration).observe(outside)(sign * v) for N in processes)

    def at_risk(u):
        return (
            1 - np.abs(margin.cdf(ends + sign * scale * u) - margin.cdf(ends - sign * scale)).sum()
        )

    assert total == close(np.log(at_risk(0) / at_risk(v)))


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_variance_on_the_whole_uniform_cube(dim):
    N = pp.EmpiricalPointProcess(pp.ProductLaw([stats.uniform()] * dim), 3)
    values = (N - pp.StarCompensator(N)).simulate([pp.Box([1] * dim)], 60_000, rng=0)
    assert_mean(values**2, 3 * (2**dim - 1))


@given(settings(n=5, dims=[1, 2]), seeds)
def test_disjoint_counts_are_negatively_correlated(setting, seed):
    N, _, s, t = setting
    A, B = pp.Box(4 * t), pp.Cube(np.inf, N.dim) - pp.Box(4 * t) - pp.Box(-s)
    values = N.simulate([A, B], 40_000, rng=seed) - [N.mean(A), N.mean(B)]
    assert_mean(values.prod(axis=1), -N.mean(A) * N.mean(B) / 5)
