import pickle

import numpy as np
import pytest
from scipy import stats

import pointproc as pp
from tests.helpers import UNIT, assert_counts_follow, assert_mean, assert_uniform, x

N = pp.EmpiricalPointProcess(stats.uniform(), 40)
HALF = [pp.Box(0.5)]


def test_an_independent_copy_has_its_own_sample_and_compensator():
    copy = pickle.loads(pickle.dumps(pp.independent(N)))
    assert_counts_follow(
        (N + copy).simulate(HALF, 3000, rng=0).ravel().astype(int), stats.binom(80, 0.5)
    )
    assert not (copy - copy).simulate(HALF, 10, rng=0).any()
    assert (copy - pp.independent(N)).simulate(HALF, 10, rng=0).any()
    assert not (pp.independent(N, "a") - pp.independent(N, "a")).simulate(HALF, 10, rng=0).any()
    # A martingale's variance is its mean count; on another sample it would be twice as large.
    assert_mean((copy - pp.StarCompensator(copy)).simulate(HALF, 3000, rng=0) ** 2, 20)


def test_laws_that_are_stated_differently_may_share_a_sample():
    M = pp.EmpiricalPointProcess(pp.DensityLaw(1, UNIT), 40, at=1)
    left, right = pp.JointProcess([N, pp.sharing(M, N)]).sample(pp.Cube(1, 1), rng=0)
    assert np.sort(left.points, axis=0) - 1 == pytest.approx(np.sort(right.points, axis=0))


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (pp.EmpiricalPointProcess(stats.beta(1, 1.001), 40), "different laws"),
        (pp.EmpiricalPointProcess(stats.uniform(), 41), "sizes 41 and 40"),
        (pp.PoissonProcess(stats.uniform(), 40), "one sample"),
        (pp.superpose(N, N), "one sample"),
    ],
)
def test_samples_that_cannot_be_shared(other, message):
    with pytest.raises(ValueError, match=message):
        pp.sharing(other, N)


def test_laws_that_differ_only_where_the_process_looks():
    speck = pp.MixtureLaw([stats.expon(), stats.uniform(0, 1e-12)], [1 - 1e-10, 1e-10])
    one, other = (
        pp.EmpiricalPointProcess(law, 10**12, scale=1e-12) for law in (speck, stats.expon())
    )
    with pytest.raises(ValueError, match="different laws"):
        pp.sharing(one, other).simulate(HALF)


def test_marks_are_independent_draws():
    twice = pp.mark(pp.mark(pp.PoissonProcess(stats.uniform(), 3000), stats.expon()), stats.expon())
    path = twice.sample(pp.Box(1), rng=0)
    assert_uniform(stats.gamma(2).cdf(path.marks.sum(axis=1)))
    assert_mean(path.marks[:, 0] * path.points[:, 0], 0.5)


def test_marks_stay_with_their_points():
    marked = pp.mark(N, stats.norm())
    moved = pp.transform(pp.thin(marked, 0.5), {x: 2 * x})
    whole, part = pp.JointProcess([marked, moved]).sample(pp.Box(2), rng=0)
    by_mark = dict(zip(whole.marks[:, 0], whole.points[:, 0], strict=True))
    assert 5 < len(part.points) < 35
    assert [2 * by_mark[value] for value in part.marks[:, 0]] == pytest.approx(part.points[:, 0])
    far = pp.mark(pp.SingleJumpProcess(stats.uniform(5)), stats.uniform(100))
    both = pp.superpose(marked, far).sample(pp.Box(9), rng=0)
    assert ((both.points > 5) == (both.marks > 100)).all()


def test_a_sample_with_marks():
    assert pp.PointPath([1, -2], scale={1: 2.0}, marks=[7, 8]).marks.tolist() == [[7]]
    with pytest.raises(ValueError, match="2 points, but 1 marks"):
        pp.PointPath([1, 2], marks=[7])
