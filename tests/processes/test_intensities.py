"""Processes with a conditional intensity. Each statistical check errs with chance 1e-5."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import pointproc as pp
from pointproc import testing
from pointproc.errors import AccuracyError, InfiniteMass, TooLarge
from tests.helpers import assert_counts_follow, assert_mean, assert_uniform, close, x
from tests.memory_models import SelfCorrecting, Yule, hawkes_moments

HAWKES = pp.HawkesProcess(1.5, 0.6, stats.expon(scale=0.5))
EVENTS = np.array([0.3, 0.9, 1.0, 1.8])
K = np.arange(1, 3000)
seeds = st.integers(0, 2**16)


def test_hawkes_mean_and_variance():
    mean, variance = hawkes_moments(1.5, 0.6, 2, 3)
    assert HAWKES.mean(pp.Cube(3)) == close(mean)
    assert HAWKES.mean(pp.increment(1, 3)) == close(mean - hawkes_moments(1.5, 0.6, 2, 1)[0])
    assert HAWKES.mean(pp.Box(1e-20)) == close(1.5e-20)
    counts = HAWKES.simulate([pp.Box(3)], 50_000, rng=0)
    assert_mean(counts, mean)
    assert_mean((counts - mean) ** 2, variance)


@pytest.mark.parametrize(("shape", "t"), [(2, 1), (0.5, 30), (2, 1e5)])
def test_hawkes_mean_sums_its_generations(shape, t):
    k = shape * K[:200]
    generations = t * special.gammainc(k, t) - k * special.gammainc(k + 1, t)
    expected = 2 * (t + 0.7 ** K[:200] @ generations)
    assert pp.HawkesProcess(2, 0.7, stats.gamma(shape)).mean(pp.Box(t)) == close(expected)


@pytest.mark.parametrize(("shape", "t"), [(2, 1e-3), (3.5, 30), (0.5, 10)])
def test_renewal_function_and_counts(shape, t):
    N, tails = pp.RenewalProcess(stats.gamma(shape)), special.gammainc(shape * K, t)
    assert N.mean(pp.Box(t)) == close(tails.sum())
    assert N.mean(pp.increment(t / 2, t)) == close(
        (tails - special.gammainc(shape * K, t / 2)).sum()
    )
    if t > 1:
        counts = N.simulate([pp.Box(t)], 20_000, rng=0)
        assert_mean(counts, tails.sum())
        assert_mean(counts**2, (2 * K - 1) @ tails)


def test_renewal_function_of_a_law_with_jumps():
    N = pp.RenewalProcess(stats.uniform())
    assert N.mean(pp.Box(1.7)) == close(math.exp(1.7) - 0.7 * math.exp(0.7) - 1)
    assert N.mean(pp.Box(1e6)) == close(2e6 - 1 / 3)


def test_a_mean_out_of_reach_is_refused():
    # On a lattice coarser than the gaps, every solution is t / mean and lacks the constant.
    with pytest.raises(AccuracyError, match="simulate"):
        pp.RenewalProcess(stats.lomax(3)).mean(pp.Box(1e7))
    with pytest.raises(AccuracyError, match="simulate"):
        Yule().mean(pp.Box(1))
    with pytest.raises(InfiniteMass):
        HAWKES.mean(pp.Box(np.inf))


@pytest.mark.parametrize("delay", [stats.expon(scale=0.5), stats.gamma(0.5), stats.lomax(1.5)])
def test_hawkes_likelihood_and_compensator_by_brute_force(delay):
    N = pp.HawkesProcess(1.5, 0.6, delay)
    path = N.sample(pp.Box(100), rng=0)
    t = path.points[:, 0]
    lags = t[:, None] - t
    rates = 1.5 + 0.6 * delay.pdf(np.where(lags > 0, lags, -1)).sum(axis=1)
    expected = np.log(rates).sum() - 150 - 0.6 * delay.cdf(100 - t).sum()
    assert N.log_likelihood(path) == close(expected)
    assert N.log_likelihood(pd.Series(np.r_[t[::-1], 101]), until=100) == close(expected)
    assert N.intensity(t[7], t[:7]) == close(rates[7])
    assert pp.StarCompensator(N).observe(t)(t) == close(1.5 * t + 0.6 * delay.cdf(lags).sum(axis=1))


def test_the_exponential_likelihood_carries_across_chunks():
    t = HAWKES.sample(pp.Box(6000), rng=0).points[:, 0]
    excitation, total = 0.0, math.log(1.5)
    for gap in np.diff(t):
        excitation = (excitation + 1.2) * math.exp(-2 * gap)
        total += math.log(1.5 + excitation)
    expected = total - 9000 + 0.6 * np.expm1(-2 * (6000 - t)).sum()
    assert HAWKES.log_likelihood(t, until=6000) == close(expected)


def test_renewal_likelihood_and_compensator():
    law, gaps = stats.weibull_min(1.5), np.diff(np.r_[0, EVENTS, 40])
    N = pp.RenewalProcess(law)
    assert N.log_likelihood(EVENTS, until=40) == close(
        law.logpdf(gaps[:-1]).sum() - gaps[-1] ** 1.5
    )
    assert pp.StarCompensator(N).observe(EVENTS)(40) == close((gaps**1.5).sum())
    assert N.intensity(2.8, EVENTS) == close(1.5)


def test_a_subclass_gets_everything():
    assert_counts_follow(Yule().simulate([pp.Box(1)], 4000, rng=0)[:, 0] + 1, stats.geom(1 / np.e))
    total = np.diff(np.exp(np.r_[0, EVENTS, 2.5])) @ np.exp(-np.arange(5))
    assert pp.StarCompensator(SelfCorrecting()).observe(EVENTS)(2.5) == close(total)
    assert SelfCorrecting().log_likelihood(EVENTS, until=2.5) == close(EVENTS.sum() - 6 - total)
    assert Yule().log_likelihood([], until=2) == close(-2)


def test_jumps_and_fast_decay_of_a_users_intensity_are_integrated():
    class Spiked(Yule):
        def intensity(self, t, past):
            return (t > 7.123) + 1e4 * np.exp(-1e4 * (t - past)).sum()

    assert pp.StarCompensator(Spiked()).observe([1, 2])(50) == close(50 - 7.123 + 2)


@pytest.mark.parametrize(
    "delay", [stats.uniform(1, 1e-5), stats.expon(scale=1e-6), stats.gamma(0.3, scale=0.01)]
)
def test_integrals_find_narrow_delays_and_poles(delay):
    path = pp.StarCompensator(pp.HawkesProcess(1, 0.5, delay)).observe([1.3, 2])
    assert path.integrate(x, pp.Box(10)) == close(50 + 0.5 * (3.3 + 2 * delay.mean()))


def test_the_mean_of_a_thinned_hawkes_process():
    N = pp.thin(pp.HawkesProcess(1, 0.5, stats.expon()), sp.exp(-x))
    assert N.mean(pp.Box(3)) == close(-2 * math.expm1(-3) + math.expm1(-4.5) / 1.5)


OPERATIONS = [
    lambda N: N,
    lambda N: pp.thin(N, 0.5),
    lambda N: pp.thin(N, lambda t: 0.3 + 0.5 * (t[:, 0] > 0.7)),
    lambda N: pp.transform(N, {x: x**2}),
    lambda N: pp.superpose(N, pp.independent(N)),
    lambda N: pp.mark(N, stats.norm()),
]


@settings(max_examples=15)
@given(testing.intensity_processes(), st.sampled_from(OPERATIONS), seeds)
def test_the_martingale_has_mean_zero_and_variance_the_count(process, operation, seed):
    N = operation(process)
    both = pp.JointProcess([N, N - pp.StarCompensator(N)])
    counts, M = both.simulate([pp.Box(0.5), pp.increment(0.5, 1.5)], 400, rng=seed).swapaxes(0, 1)
    assert_mean(M[:, 1], 0)
    assert_mean(M[:, 1] * (counts[:, 0] > counts[:, 0].mean()), 0)
    assert_mean(M[:, 1] ** 2 - counts[:, 1], 0)


@settings(max_examples=15)
@given(testing.intensity_processes(), seeds)
def test_one_long_path_is_unit_poisson_in_its_own_time(N, seed):
    times = pickle.loads(pickle.dumps(N)).sample(pp.Box(60), rng=seed).points
    assert (np.diff(times[:, 0]) >= 0).all()
    assert_uniform(np.exp(-pp.diagnostics.time_change(times, N).residuals))


@settings(max_examples=10)
@given(testing.intensity_processes(), testing.increments(1, orthant=(1,)), seeds)
def test_the_compensator_is_additive_and_ignores_the_future(N, region, seed):
    times = N.sample(pp.Box(3), rng=seed).points
    whole, early = (pp.StarCompensator(N).observe(t) for t in (times, times[times <= 1]))
    assert whole(region) == close(early(region))
    assert whole(region) + whole(pp.Box(1) - region) == close(whole(1))
    assert whole(-1) == 0


class Explosive(pp.IntensityProcess):
    def intensity(self, t, past):
        return (1 + len(past)) ** 2

    def bound(self, start, stop, past):
        return (1 + len(past)) ** 2


class Unbounded(Yule):
    def bound(self, start, stop, past):
        return 0


class Negative(Yule):
    def intensity(self, t, past):
        return -1


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: pp.HawkesProcess(1, 1, stats.expon()), ValueError, "below 1"),
        (lambda: type("Own", (pp.HawkesProcess,), {"intensity": max}), TypeError, "subclass"),
        (lambda: pp.RenewalProcess(stats.norm()), ValueError, "must be positive"),
        (lambda: HAWKES.sample(pp.Box(1e8)), TooLarge, "limit"),
        (lambda: HAWKES.sample(pp.Box(np.inf)), TooLarge, "bounded"),
        (lambda: Explosive().sample(pp.Box(30), rng=0), TooLarge, "explode"),
        (lambda: Unbounded().sample(pp.Box(1), rng=0), ValueError, "above the bound"),
        (lambda: Negative().sample(pp.Box(1), rng=0), ValueError, "at least 0"),
        (lambda: HAWKES.log_likelihood(HAWKES.observe(EVENTS)), ValueError, "until"),
        (lambda: HAWKES.log_likelihood(HAWKES.sample(pp.increment(1, 2))), ValueError, "from 0"),
        (lambda: HAWKES.log_likelihood([1, 1], until=2), ValueError, "tied"),
        (lambda: HAWKES.log_likelihood([-1, 1], until=2), ValueError, "starts at time 0"),
        (lambda: pp.StarCompensator(HAWKES).observe([-1]), ValueError, "starts at time 0"),
        (lambda: pp.StarCompensator(HAWKES, pp.PoissonFiltration()), ValueError, "history"),
        (lambda: pp.superpose(HAWKES, HAWKES).observe(EVENTS), ValueError, "which part"),
        (
            lambda: pp.StarCompensator(pp.RenewalProcess(stats.uniform())).observe([3])(4),
            ValueError,
            "longer than",
        ),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("gaps", [stats.gamma(0.02, scale=50), stats.beta(1, 0.2)])
def test_gaps_that_floats_cannot_hold_give_no_compensator(gaps):
    with pytest.raises(pp.AccuracyError, match="rounding of their times"):
        pp.StarCompensator(pp.RenewalProcess(gaps)).simulate([pp.Box(100)], size=200, rng=0)


def test_a_poisson_process_takes_event_times_too():
    N = pp.PoissonProcess(stats.uniform(0, 10), weight=20)
    assert N.log_likelihood([1, 2, 7], until=4) == pytest.approx(2 * np.log(2) - 8)
    with pytest.raises(TypeError, match="neither Poisson"):
        pp.thin(pp.RenewalProcess(stats.gamma(2)), 0.5).log_likelihood([1], until=4)
