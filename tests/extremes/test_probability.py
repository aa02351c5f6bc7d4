import numpy as np
import pytest
from scipy import integrate, stats

import pointproc as pp
from pointproc import extremes
from pointproc.inference.pivots import extrapolation_bound
from tests.helpers import close

SAMPLE = stats.norm.ppf(pp.copulas.Clayton(1).sample(3000, rng=0))


@pytest.mark.parametrize(("k", "reach"), [(3, 2), (5, 0.19), (50, 0.001), (50, 0.03), (900, 0.1)])
@pytest.mark.parametrize("upper", [False, True])
def test_the_pivotal_bound_leaves_its_chance(k, reach, upper):
    bound, mean = extrapolation_bound(k, k, reach, 0.025, upper), stats.gamma(k + 0.5)
    beyond, pivot = mean.sf if upper else mean.cdf, stats.gamma(k)
    b = np.linspace(0, pivot.isf(1e-12), 20_001)
    chance = integrate.simpson(pivot.pdf(b) * beyond(np.exp(bound + reach * b)), x=b)
    assert chance == close(0.025, 2e-3)


def test_the_estimate_is_homogeneous_with_the_pivots_index():
    eta = extremes.tail_dependence(SAMPLE, 0.98, "pivot").eta
    near, far = (extremes.joint_probability(SAMPLE, p, quantile=0.98) for p in (1e-3, 1e-5))
    assert far.extrapolated
    assert far.estimate / near.estimate == close(0.01 ** (1 / eta))
    side = np.sort((stats.rankdata(-SAMPLE, axis=0) / 3001).max(axis=1))[60]
    assert near.estimate == close(0.02 * (1e-3 / side) ** (1 / eta), 0.01)


def test_identical_columns_give_the_rarer_margin():
    column = np.arange(2000)
    event = extremes.joint_probability(np.c_[column, column], (1e-2, 1e-4))
    assert event.estimate == close(1e-4, 0.3)
    assert event.confidence_interval().high == close(1e-4)


def test_an_event_within_the_data_is_counted():
    inside = (stats.rankdata(SAMPLE, axis=0) <= [300, 900]).all(axis=1).sum()
    event = extremes.joint_probability(SAMPLE, (0.1, 0.3), at=0)
    assert (event.extrapolated, event.estimate) == (False, close(inside / 3000))
    expected = 0.1 * np.array(stats.binomtest(inside, 300).proportion_ci())
    assert event.confidence_interval() == close(expected)

    inside = ((SAMPLE[:, 0] < -0.5) & (SAMPLE[:, 1] > 0)).sum()
    event = extremes.joint_probability(SAMPLE, levels=(-0.5, 0), at=(0, 1))
    assert event.estimate == close(inside / 3000)
    assert event.confidence_interval() == close(stats.binomtest(inside, 3000).proportion_ci())


def test_levels_take_a_pareto_margin_and_a_wider_interval():
    event = extremes.joint_probability(SAMPLE, levels=(3, 1))
    top = np.sort(SAMPLE[:, 0])[-165:]  # 3√n is 164
    threshold = top[:2].mean()
    fitted = stats.genpareto(*stats.genpareto.fit(top[1:] - threshold, floc=0))
    counts = 164 * fitted.sf(3 - threshold), (SAMPLE[:, 1] > 1).sum()
    assert event.marginal == close(np.divide(counts, 3000), 1e-3)
    known = extremes.joint_probability(SAMPLE, event.marginal)
    assert event.estimate == close(known.estimate)
    assert event.confidence_interval().low < 0.99 * known.confidence_interval().low
    assert event.confidence_interval().high > 1.01 * known.confidence_interval().high
    mirrored = extremes.joint_probability(SAMPLE * [-1e-100, 1], levels=(-3e-100, 1), at=(0, 1))
    assert mirrored.confidence_interval() == close(event.confidence_interval(), 1e-4)


def test_return_periods_invert_the_probability():
    event = extremes.joint_probability(SAMPLE, 1e-3)
    low, high = event.confidence_interval(0.8)
    assert event.return_period() == close(1 / event.estimate)
    assert event.return_period(per_year=365) == close(1 / (365 * event.estimate))
    assert event.return_period_interval(0.8, per_year=4) == close((0.25 / high, 0.25 / low))


def test_tiny_probabilities_stay_in_logarithms():
    event = extremes.joint_probability(SAMPLE, 1e-300)
    low, high = event.log_confidence_interval()
    assert -np.inf < low < event.log_estimate < high < -700
    assert "log_estimate=" in repr(event)
    with pytest.raises(pp.AccuracyError, match="use log_estimate"):
        event.return_period()


def test_a_lopsided_event_keeps_to_frechets_bounds():
    sample = np.random.default_rng(0).normal(size=(2000, 2))
    event = pp.extremes.joint_probability(sample, (1e-3, 0.9999))
    low, high = event.log_confidence_interval()
    assert np.log(9e-4) - 1e-9 <= low <= event.log_estimate <= high <= np.log(1e-3) + 1e-9
