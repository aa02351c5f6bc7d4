"""The checkers accept what is true and reject what is false, wherever the mass lies."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from pointproc.testing import check_compensator, check_law
from tests.helpers import mostly_slow
from tests.testing import pairs

EP = pp.EmpiricalPointProcess


@pytest.mark.parametrize("seed", mostly_slow(range(1000, 1008), 5))
def test_generated_pairs(seed):
    pair = pairs.pair(seed)
    assert pairs.is_accepted(pair.process, pair.true, seed)
    assert not pairs.is_accepted(pair.process, pair.planted, seed)


@pytest.mark.parametrize("n", [1, 5])
@pytest.mark.parametrize(
    "law", [stats.norm(100, 1), stats.norm(1.7e9), stats.gamma(0.05), stats.beta(0.1, 0.1)]
)
def test_true_compensators_pass_wherever_the_mass_lies(law, n):
    assert check_compensator(EP(law, n), pp.StarCompensator(EP(law, n))) is None


@pytest.mark.parametrize("n", [600, 10**5])
def test_the_mean_fails_at_any_n(n):
    with pytest.raises(AssertionError):
        check_compensator(EP(stats.expon(), n), lambda sample, t: -n * np.expm1(-t[0]))


@pytest.mark.parametrize("start", [1.6, 9])
def test_an_error_in_the_tail_alone(start):
    def candidate(sample, t):
        stopped = np.minimum(sample[:, 0], t[0])
        return (stopped + np.maximum(stopped - start, 0)).sum()

    with pytest.raises(AssertionError):
        check_compensator(EP(stats.expon(), 5), candidate)


class Stationary(pp.PointProcess):
    dim = 1

    def mean(self, region):
        return (region & pp.Box(np.inf)).volume


class Twins(Stationary):
    def draw(self, low, high, rng):
        first = rng.uniform(-1, high[0], rng.poisson(max(high[0] + 1, 0) / 2))
        both = np.r_[first, first + 0.001]
        return both[both > 0]


class Renewal(Stationary):
    """Gaps are Gamma(2) with mean one, started in equilibrium: every other point of a Poisson."""

    def draw(self, low, high, rng):
        points = np.sort(rng.uniform(0, high[0], rng.poisson(2 * max(high[0], 0))))
        return points[rng.integers(2) :: 2]


def renewal_compensator(sample, t):
    points = np.sort(sample[sample <= t[0]])
    first, *others = 2 * np.diff(np.r_[0, points, t[0]])
    return first - np.log1p(first / 2) + sum(gap - np.log1p(gap) for gap in others)


@pytest.mark.parametrize("process", [Twins(), Renewal()])
def test_time_is_the_compensator_of_a_poisson_process_alone(process):
    with pytest.raises(AssertionError):
        check_compensator(process, lambda sample, t: t[0])


def test_a_renewal_process_has_its_own_compensator():
    assert check_compensator(Renewal(), renewal_compensator) is None
    with pytest.raises(AssertionError):
        check_compensator(Renewal(), lambda sample, t: (renewal_compensator(sample, t) + t[0]) / 2)


class Exponential(pp.Law):
    support = ((0, np.inf),)

    def log_box(self, at, low, high):
        return (np.log(-np.expm1(low - high)) - (at + low))[:, 0]


@pytest.mark.parametrize(
    ("member", "wrong", "broken"),
    [
        ("draw_anywhere", lambda _, n, rng: -np.log1p(-0.97 * rng.random((n, 1))), "sample"),
        ("draw_anywhere", lambda _, n, rng: rng.exponential(size=(n, 1)).clip(max=7), "sample"),
        ("draw_anywhere", lambda _, n, rng: rng.exponential(size=(n, 1)).clip(1e-3), "sample"),
        (
            "draw_anywhere",
            lambda _, n, rng: np.random.default_rng().exponential(size=(n, 1)),
            "sample",
        ),
        ("logpdf", lambda _, points: 0.5 * (points[:, 0] > 4) - points[:, 0], "density"),
        ("quantile", lambda _, levels: -np.log(levels), "quantile"),
        ("quantile", lambda _, levels: -1.001 * np.log1p(-levels), "quantile"),
        (
            "derive_rate",
            lambda _, at, e: pp.rates.volume_rate(1.05 * sp.exp(-at.exact[0]), 1),
            "rate",
        ),
        ("derive_rate", lambda _, at, e: pp.rates.volume_rate(sp.S.One, 1), "rate"),
    ],
)
def test_check_law_catches(member, wrong, broken):
    with pytest.raises(AssertionError, match=f"{broken} fails"):
        check_law(type("Planted", (Exponential,), {member: wrong})())


def test_check_law_accepts_the_same_members_when_they_are_right():
    members = {
        "draw_anywhere": lambda _, n, rng: rng.exponential(size=(n, 1)),
        "quantile": lambda _, levels: -np.log1p(-levels),
        "derive_rate": lambda _, at, e: pp.rates.volume_rate(sp.exp(-at.exact[0]), 1),
    }
    assert check_law(type("Right", (Exponential,), members)()) is None


@pytest.mark.parametrize("n", [[100, 10**30], [20, 10**4]])
@pytest.mark.parametrize("factor", [1, 1.03, 0.998])
def test_a_study_settles_only_on_the_limit_of_the_exact_mean(factor, n):
    limit, sets = pp.PoissonLimit(stats.expon(), at=0), [pp.Box(1), pp.Box(2) - pp.Box(1)]
    found = pp.study(limit.empirical, lambda A: factor * A.volume, sets, n, size=200, rng=0)
    assert found.settles == (factor == 1)


def test_a_study_follows_a_mean_that_converges_like_a_logarithm():
    x = sp.Symbol("x")
    limit = pp.PoissonLimit(pp.DensityLaw(-sp.log(x), {x: (0, 1)}), at=0)
    for factor in 1, 0.99:
        found = pp.study(
            limit.empirical,
            lambda A, c=factor: c * A.volume,
            pp.Box(2),
            [100, 10**30],
            size=50,
            rng=0,
        )
        assert found.settles == (factor == 1)


@pytest.mark.parametrize(
    "scale",
    [
        lambda n: 0.8 * n**-0.99,
        lambda n: np.log(n) / 18 / n,
        lambda n: (1 + 0.03 * np.sin(np.log(n))) / n,
    ],
)
def test_a_mean_that_only_passes_the_limit_has_not_settled(scale):
    def process(n):
        return EP(stats.uniform(), n, scale=scale(n))

    assert not pp.study(
        process, lambda A: A.volume, pp.Box(1), [100, 10**4, 10**8], size=50, rng=0
    ).settles


def test_a_mean_that_moves_in_steps_may_settle():
    def process(n):
        return EP(stats.uniform(), n, scale=1 / int(n**0.5) ** 2)

    assert pp.study(
        process, lambda A: A.volume, pp.Box(1), [150, 10**8 + 9000], size=50, rng=0
    ).settles


def test_a_huge_mean_still_gets_its_pvalue():
    def process(n):
        return EP(stats.uniform(), n, scale=1 / n)

    for factor in 1, 2:
        found = pp.study(
            process,
            lambda B, c=factor: c * B.volume,
            pp.Box(1e11),
            [10**22],
            rng=0,
            compensator=False,
        )
        assert (found.poisson_pvalue[-1] > 1e-5) == (factor == 1)
