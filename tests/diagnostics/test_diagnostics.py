import numpy as np
import pytest
from scipy import stats

import pointproc as pp
from pointproc.diagnostics import check_model, nelson_aalen, time_change
from tests.helpers import FALSE_ALARM, assert_uniform, close


@pytest.mark.parametrize("orthant", [1, -1])
def test_time_change_residuals_are_normalised_spacings(orthant):
    law = stats.logistic(3, 2)
    sample = law.rvs(3000, random_state=0)
    hazards = np.sort(-(law.logsf if orthant > 0 else law.logcdf)(sample))
    result = time_change(sample, law, orthant=orthant)
    assert result.residuals[1:] == close(np.diff(hazards) * np.arange(2999, 0, -1), 1e-6)
    assert_uniform(np.exp(-result.residuals))
    assert result.pvalue > FALSE_ALARM
    assert len(result.plot().collections[0].get_offsets()) == 3000


def test_time_change_sees_a_wrong_rate_and_rounding():
    sample = stats.expon().rvs(1000, random_state=0)
    assert time_change(sample, stats.expon(scale=1.4)).pvalue < 1e-6
    assert time_change(sample.round(2), stats.expon()).pvalue < 1e-6


def test_nelson_aalen_by_brute_force_with_ties():
    rng = np.random.default_rng(0)
    z, corners = rng.integers(-4, 5, (300, 2)) + 0.5, rng.normal(0, 4, (60, 2))
    at_risk = np.array([pp.precedes(point, z).sum() for point in z])
    expected = [(1 / at_risk[pp.precedes(z, t)]).sum() for t in corners]
    estimate = nelson_aalen(2 * z + (1, 7), at=(1, 7), scale=2)
    assert estimate(corners) == close(expected)
    assert estimate(pp.Box(corners[0])) == close(expected[0])


def test_nelson_aalen_estimates_the_product_of_hazards():
    sample = pp.ProductLaw([stats.expon()] * 2).sample(10**5, rng=0)
    estimate = nelson_aalen(sample * (1, -1))
    assert estimate((1, -0.5)) == pytest.approx(0.5, abs=4.5 * np.sqrt((np.e - 1) * 0.65 / 1e5))
    assert estimate.plot().collections


@pytest.mark.parametrize("law", [stats.norm(), pp.copulas.FGM(1)], ids=["line", "plane"])
def test_pvalues_are_uniform_under_the_law(law):
    rng = np.random.default_rng(0)
    draws = pp.as_law(law).sample(150 * 20, rng=rng).reshape(150, 20, -1)
    pvalues = np.array([check_model(x, law, simulations=3, rng=rng).pvalue for x in draws])
    assert (
        stats.chisquare(np.bincount((4 * pvalues).astype(int), minlength=5)[1:]).pvalue
        > FALSE_ALARM
    )


def test_the_envelope_is_left_just_when_the_test_rejects():
    sample = stats.norm(0.15).rvs(200, random_state=0)
    result = check_model(sample, stats.norm(), simulations=99, rng=0)
    for level in np.arange(1, 100) / 100:
        low, high = result.envelope(1 - level)
        outside = ((result.residuals < low) | (result.residuals > high)).any()
        assert outside == (result.pvalue <= level + 1e-12)
    expected = [
        (sample <= t).sum() + stats.norm.logsf(np.minimum(sample, t)).sum() for t in result.grid[0]
    ]
    assert result.residuals == pytest.approx(expected, abs=1e-6)
    assert list(result.plot().lines[0].get_ydata()) == list(result.residuals)


def test_a_wrong_copula_with_the_right_margins_is_found():
    sample = stats.multivariate_normal([0, 0], [[1, 0.4], [0.4, 1]]).rvs(300, random_state=0)
    result = check_model(sample, pp.ProductLaw([stats.norm()] * 2), simulations=99, rng=0)
    assert result.pvalue == 0.01
    assert len(result.plot().collections[-1].get_offsets()) > 0


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: check_model([], stats.norm()), "empty"),
        (lambda: check_model([1, -1], stats.expon()), "outside the law's support"),
        (lambda: check_model([1, np.nan], stats.norm()), "NaN"),
        (lambda: check_model([1, 2], stats.norm(), simulations=9).envelope(), "too few"),
        (lambda: check_model(np.ones((5, 4)), pp.ProductLaw([stats.expon()] * 4)), "at most 3"),
        (lambda: time_change([(0.1, 0.2)], pp.copulas.FGM(0)), "dimension"),
        (lambda: time_change([1, 2], stats.norm(), at=5), "no point"),
        (lambda: time_change([-1, 2], stats.expon()), "outside the law's support"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()


def test_the_first_residual_holds_all_of_a_heavy_tail():
    sample = stats.cauchy().ppf((np.arange(5000) + 0.5) / 5000)
    first = pp.diagnostics.time_change(sample, stats.cauchy()).residuals[0]
    assert first == pytest.approx(-5000 * np.log1p(-0.5 / 5000), rel=1e-9)


def test_a_short_gap_late_in_a_record_keeps_its_digits():
    process, gap = pp.RenewalProcess(stats.weibull_min(2)), 2.0**-12
    times = np.r_[np.arange(1.0, 5001), 5000 + gap]
    residual = pp.diagnostics.time_change(times, process).residuals[-1]
    rise = pp.StarCompensator(process).observe(times)(pp.increment(5000 + gap / 2, 5000 + gap))
    assert (residual, rise) == pytest.approx((gap**2, 0.75 * gap**2), rel=1e-8, abs=0)
