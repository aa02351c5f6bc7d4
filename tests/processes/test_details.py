"""Seeds, options and corner cases of processes and limits."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from pointproc.limits.count_tests import bonferroni, independence_pvalue, poisson_pvalue
from tests.helpers import FALSE_ALARM, assert_counts_follow, assert_mean, close, x, y

LINE = pp.EmpiricalPointProcess(stats.norm(), 40)
JOINT = pp.JointLimit(stats.expon(), [1, 2])
A = pp.Box(1)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: LINE.simulate([A], 30, rng=rng),
        lambda rng: LINE.draw([-1], [1], np.random.default_rng(rng)),
        lambda rng: pp.thin(LINE, 0.5).sample(A, rng=rng).points,
        lambda rng: pp.superpose(LINE, LINE).sample(A, rng=rng).points,
        lambda rng: JOINT.simulate([A], 30, rng=rng),
        lambda rng: JOINT.sample(pp.Box(30), rng=rng)[1].points,
        lambda rng: JOINT[0].convergence(A, [50], size=9, rng=rng).compensator_std,
        lambda rng: JOINT.convergence(A, [500], size=9, rng=rng)[1].compensator_std,
    ],
)
def test_a_seed_decides_everything(draw):
    assert np.array_equal(draw(1), draw(1))
    assert not np.array_equal(draw(1), draw(2))


def test_defaults():
    assert LINE.simulate(A).shape == (1, 1)
    assert JOINT.simulate([A]).shape == (1, 2, 1)
    assert JOINT[0].convergence(A, 500).size == JOINT.convergence(A, 500)[0].size == 1000
    assert pp.study(lambda n: JOINT, JOINT, A, 5).size == 2000
    assert pp.PoissonProcess(stats.uniform()).mean(A) == 1
    assert sum([LINE, LINE]) == LINE + LINE


def test_a_joint_limits_scales_means_and_paths():
    assert JOINT.scale(100, -1) == close(np.log1p(np.exp([1, 2]) / 100))
    assert JOINT[0].asymptotic_scale(100, -1) == close(np.e / 100)
    assert list(JOINT.mean(pp.Box(-3))) == [3, 3]
    first, second = JOINT.empirical(10).observe(np.arange(10) / 4)
    assert (first(pp.Box(-np.inf)), second(pp.Box(-np.inf))) == (5, 9)
    report = JOINT.convergence(pp.Box(2), [10**4], size=50, rng=0)[1]
    assert (report.at, report.region, report.n, report.size) == (
        JOINT[1].at,
        pp.Box(2),
        (10**4,),
        50,
    )
    assert report.mean == close([2 - np.exp(2) / 1e4])
    assert report.compensator_mean == close(report.mean, 1e-3)
    weighted = pp.PoissonLimit(stats.beta(2, 3), 0, normalisation="index")
    assert weighted.asymptotic_scale(100) == close(0.1)


def test_integrals_against_a_limit_in_each_orthant():
    law = pp.DensityLaw(sp.Piecewise((-x, x < 0), (3 * x**2 / 2, True)), {x: (-1, 1)})
    limit = pp.PoissonLimit(law, 0, normalisation="index")
    assert pp.integral(lambda z: z, limit).mean(pp.Cube(2, 1)) == close(6 - 8 / 3)
    assert limit.log_intensity([-2, 2]) == close(np.log([2, 6]))
    far_side = pp.Box(-3) - pp.Box(-2)
    assert_counts_follow(limit.simulate([far_side], 9000, rng=0)[:, 0], stats.poisson(2.5))


def test_a_weighted_martingale_on_boxes():
    N = pp.SingleJumpProcess(stats.expon(), scale=2)
    path = pp.integral(lambda z: z, N - pp.StarCompensator(N)).observe([3])
    assert path([1, 2]) == close([-1, 1.5 - 2.25])
    assert list(path.points[:, 0]) == [1.5]
    assert pp.integral(np.square, pp.StarCompensator(N)).mean(pp.Box(np.inf)) == close(0.5)
    assert N.log_intensity([1]) == close([np.log(2) - 2])


def test_a_superposition_and_a_map_keep_their_parts_properties():
    one_sided = pp.SingleJumpProcess(stats.expon())
    moved = pp.transform(pp.thin(pp.superpose(one_sided, one_sided), 0.5), {x: x**2})
    assert moved.mean(pp.Box(4)) == close(1 - np.exp(-2))
    again = pp.transform(pp.transform(one_sided, {x: -x}), {x: x**2})
    assert pp.StarCompensator(again).observe([3])([1, 4, 16]) == close([1, 2, 3])
    weighted = pp.integral(lambda z: z, pp.StarCompensator(again))
    assert weighted.observe([3])([1, 4]) == close([1 / 3, 8 / 3])
    assert weighted.mean(pp.Box(np.inf)) == close(2)
    assert again.log_intensity([4, -1]) == close([-2 - np.log(4), -np.inf])
    thinned = pp.thin(pp.SingleJumpProcess(stats.uniform()), lambda z: z)
    assert pp.integral(lambda z: z, thinned).mean(A) == close(1 / 3)
    assert (pp.thin(LINE, 1) - LINE).simulate([A], 50, rng=0).any() == np.False_
    assert not pp.thin(LINE, 0).simulate([A], 50, rng=0).any()


def test_a_filtration_reaches_the_parts_of_a_derived_process():
    joint = pp.JointFiltration([LINE], 1)
    sample = stats.norm().rvs(40, random_state=0)
    expected = pp.StarCompensator(LINE, joint).observe(sample)(0.5)
    assert pp.StarCompensator(pp.superpose(LINE), joint).observe(sample)(0.5) == close(expected)
    assert pp.StarCompensator(pp.thin(LINE, 0.5), joint).observe(sample)(0.5) == close(expected / 2)
    moved = pp.StarCompensator(pp.transform(LINE, {x: 4 * x}), joint).observe(sample)
    assert moved(2) == close(expected)
    with pytest.raises(ValueError, match="outside"):
        moved(5)
    assert pp.StarCompensator(LINE).filtration == pp.MinimalFiltration()
    assert pp.StarCompensator(LINE, joint).filtration is joint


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


def test_nearest_distances_by_brute_force():
    points = np.random.default_rng(0).normal(size=(5000, 2))
    expected = np.sort(np.linalg.norm(points, axis=1))
    for k in (1, 700, 4999):
        assert pp.PointPath(points).nearest_distances(k) == close(expected[:k], 1e-14)
    path = pp.PoissonProcess(pp.copulas.FGM(0), 400).sample(pp.Box((1, 0.2)), rng=0)
    assert path.nearest_distances(2)[-1] < 0.2
    with pytest.raises(ValueError, match="outside the observed region"):
        path.nearest_distances(len(path.points))


def test_independent_coordinates_in_four_dimensions():
    rng = np.random.default_rng(0)
    sample, corners = rng.exponential(size=(2, 60, 4)) * (1, 2, 0.5, 1)
    N = pp.EmpiricalPointProcess(pp.ProductLaw([stats.expon()] * 4), 60)
    expected = np.minimum(sample[:, None], corners).prod(axis=2).sum(axis=0)
    assert pp.StarCompensator(N).observe(sample)(corners) == close(expected)


def test_boxes_may_pass_the_support_on_one_axis():
    rng = np.random.default_rng(0)
    sample, corners = rng.random((2, 50, 2)) * [[[1, 9]], [[3, 9]]]
    law = pp.DensityLaw(sp.exp(-y), {x: (0, 1), y: (0, sp.oo)})
    stops = np.minimum(sample[:, None], corners)
    expected = (-np.log1p(-stops[..., 0]) * stops[..., 1]).sum(axis=0)
    path = pp.StarCompensator(pp.EmpiricalPointProcess(law, 50)).observe(sample)
    assert path(corners) == close(expected)


def test_lopsided_windows_overlap_only_where_they_meet():
    def window(at, left, right):
        return pp.SingleJumpProcess(stats.norm(), at, {-1: left, 1: right})

    for order in (1, -1):
        assert pp.JointFiltration([window(0, 5, 0.3), window(1, 0.7, 5)][::order], 1)
        with pytest.raises(ValueError, match="overlap"):
            pp.JointFiltration([window(0, 0.1, 0.31), window(1, 0.7, 0.1)][::order], 1)


def test_a_point_on_an_axis_takes_a_scale_that_exists():
    N = pp.EmpiricalPointProcess(pp.copulas.FGM(0), 2, (1, 1), {(-1, -1): 0.5})
    assert N.observe([(1, 0.5), (0.75, 1)]).points.tolist() == [[0, -1], [-0.5, 0]]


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


def test_an_empty_sample_may_come_last():
    process = pp.PoissonProcess(stats.uniform())
    assert process.evaluate([[0.5], [], [0.1, 0.2], []], [1]).tolist() == [[1], [0], [2], [0]]


def test_an_integral_against_a_poisson_compensator():
    limit = pp.PoissonLimit(stats.beta(2, 1), 0)  # W(t) = t**2
    process = pp.integral(lambda u: u[:, 0], pp.StarCompensator(limit))
    assert process.observe([0.5])(pp.Box(3)) == close(18)


@pytest.mark.parametrize("sign", [1, -1])
def test_one_simulation_serves_the_compensator_on_several_sets(sign):
    process = pp.EmpiricalPointProcess(stats.multivariate_normal([0, 0]), 30)
    sets = [pp.Box(sign * np.array(corner)) for corner in [(0.2, 1.0), (1.0, 0.2)]]
    values = pp.StarCompensator(process).simulate(sets, 2000, rng=0)
    for column in values.T:
        assert_mean(column, 30 * (stats.norm.cdf(0.2) - 0.5) * (stats.norm.cdf(1) - 0.5))


def test_a_sample_process_may_lose_some_of_its_draws():
    class Early(pp.SampleProcess):
        def locate(self, sample):
            return np.where(sample < 0.25, sample, np.nan)

    measure = pp.PoissonProcess.from_intensity(1, {x: (0, 0.25)}).measure
    process = Early(stats.uniform(), 8, measure, pp.MinimalFiltration())
    assert process.mean(A) == close(2)
    assert_counts_follow(process.simulate([A], 2000, rng=0)[:, 0], stats.binom(8, 0.25))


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
