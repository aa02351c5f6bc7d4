"""Each study that should confirm a limit has a false-alarm rate of about 2%, and is seeded."""

import joblib
import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from pointproc.limits.count_tests import independence_pvalue, poisson_pvalue
from tests.helpers import SQUARE, close, x, y

N = [10**2, 10**4, 10**12]
RIGHT = [pp.Box(1), pp.Box(1.5) - pp.Box(1)]
TWO_SIDED = pp.DensityLaw(sp.Piecewise((-x, x < 0), (3 * x**2 / 2, True)), {x: (-1, 1)})


def powers(right, left):
    def mean(region):
        near, far = np.abs(region.rectangles.near[:, 0]), region.rectangles.far[:, 0]
        index = np.where(far > 0, right, left)
        return (np.abs(far) ** index - near**index).sum()

    return mean


def at_the_edge(n):
    return pp.EmpiricalPointProcess(stats.gamma(2), n, scale=np.sqrt(2 / n))


class Twins(pp.PointProcess):
    dim = 1

    def mean(self, region):
        return region.volume

    def draw(self, low, high, rng):
        return rng.uniform(low, high, rng.poisson((high - low) / 2)).repeat(2)


def test_theorem_3_1():
    report = pp.study(at_the_edge, powers(2, 0), RIGHT, N, rng=0)
    assert report.confirmed
    assert report.order == pytest.approx(0.5, abs=0.01)  # the mass is h**2 / 2 - h**3 / 3
    assert report.mean_error[0] == close(
        1 - 100 * np.diff(stats.gamma(2).cdf(np.sqrt(0.02) * np.array([1, 1.5])))[0] / 1.25
    )
    assert "NO" not in str(report)
    assert list(report.plot().lines[0].get_ydata()) == list(report.mean_error)


def test_corollary_3_2():
    sets = [*RIGHT, pp.Box(-1.5)]
    assert pp.study(pp.PoissonLimit(TWO_SIDED, 0).empirical, powers(3, 2), sets, N, rng=0).confirmed


def test_theorem_3_3():
    process = pp.JointLimit(TWO_SIDED, [0, 0.8]).empirical
    report = pp.study(process, [powers(3, 2), powers(1, 1)], [*RIGHT, pp.Box(-1)], N, rng=0)
    assert report.confirmed
    assert report.compensator_mean[-1] == close(np.array([[1, 2.375, 1], [1, 0.5, 1]]), 1e-6)


def test_theorem_3_4():
    joint = pp.JointLimit(pp.DensityLaw(x + y, SQUARE), [(0, 0), (0.7, 0.7)])
    sets = [pp.Box((1, 1)), pp.increment((1, 0.5), (1.5, 1.5)), pp.Box((-1, 1))]
    report = pp.study(joint.empirical, joint, sets, [10**3, 10**12], size=1000, rng=0)
    assert report.confirmed
    assert report.limit_mean == close(np.array([[1, 1.125, 0], [1, 0.5, 1]]))


def test_a_law_that_changes_with_n():
    def process(n):
        return pp.EmpiricalPointProcess(stats.expon(scale=n), n)

    assert pp.study(process, lambda A: A.volume, RIGHT, N, rng=0).confirmed


@pytest.mark.parametrize(
    "guess", [powers(2.2, 0), lambda A: 1.02 * powers(2, 0)(A)], ids=["index", "constant"]
)
def test_a_wrong_limit_does_not_settle(guess):
    report = pp.study(at_the_edge, guess, RIGHT, [10**8, 10**12], rng=0)
    assert not report.settles
    assert not report.confirmed
    assert "mean: NO" in str(report)


def test_clusters_with_the_right_mean_are_not_poisson():
    report = pp.study(lambda n: Twins(), lambda A: A.volume, RIGHT, [10, 100], size=500, rng=0)
    assert (report.settles, report.is_independent, report.is_poisson) == (True, True, False)
    assert report.compensator_error is report.order is None
    assert not report.confirmed


def test_one_process_read_twice_is_not_independent():
    limit = pp.PoissonLimit(stats.uniform(), 0)
    report = pp.study(lambda n: [limit, limit], [limit, limit], [pp.Box(1)], [10], rng=0)
    assert (report.settles, report.is_poisson, report.is_independent) == (True, True, False)
    assert not report.confirmed


def test_a_given_compensator_is_used():
    def doubled(process):
        return 2 * pp.StarCompensator(process)

    report = pp.study(at_the_edge, powers(2, 0), RIGHT, N, compensator=doubled, size=100, rng=0)
    assert report.compensator_error[-1] == close(1, 1e-4)


def test_two_cores_give_the_same_numbers():
    serial = pp.study(at_the_edge, powers(2, 0), RIGHT, N, size=6000, rng=0)
    with joblib.parallel_config(n_jobs=2):
        parallel = pp.study(at_the_edge, powers(2, 0), RIGHT, N, size=6000, rng=0)
    assert np.array_equal(serial.compensator_std, parallel.compensator_std)
    assert np.array_equal(serial.poisson_pvalue, parallel.poisson_pvalue)


@pytest.mark.parametrize("mean", [0.004, 1, 300])
def test_the_count_tests_keep_their_size_and_have_power(mean):
    rng = np.random.default_rng(0)
    counts = rng.poisson(mean, (400, 2, 2000))
    most = stats.binom.isf(1e-5, 400, 0.05)
    assert sum(poisson_pvalue(one, mean) < 0.05 for one, _ in counts) <= most
    assert sum(independence_pvalue(*pair) < 0.05 for pair in counts) <= most
    assert poisson_pvalue(rng.poisson(mean + 0.3 * np.sqrt(mean), 2000), mean) < 1e-6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"n": [100, 10]}, "increase"),
        ({"sets": []}, "at least one"),
        ({"sets": [pp.Box(0)]}, "volume"),
        ({"limit": [powers(2, 0)] * 2}, "one limit for each"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(ValueError, match=message):
        pp.study(at_the_edge, **({"limit": powers(2, 0), "sets": RIGHT, "n": N} | change))
