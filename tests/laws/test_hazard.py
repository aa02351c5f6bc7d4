import numpy as np
import pytest
from scipy import stats

import pointproc as pp
from tests.helpers import assert_uniform, close, close_log


class Weibull(pp.HazardLaw):
    def log_cumulative_hazard(self, t):
        return 2.5 * np.log(t)

    def log_hazard(self, t):
        return np.log(2.5) + 1.5 * np.log(t)


class Step(pp.HazardLaw):
    """The hazard is 1 up to 1, and then 5."""

    def log_cumulative_hazard(self, t):
        return np.log(t + 4 * np.maximum(t - 1, 0))

    def log_hazard(self, t):
        return np.log(np.where(t < 1, 1, 5))


@pytest.mark.parametrize(("at", "offset"), [(0, 1e-200), (1, 2), (3, 1e-40), (20, np.inf), (2, -5)])
def test_masses_are_those_of_the_family(at, offset):
    expected = pp.as_law(stats.weibull_min(2.5)).log_mass(at, offset)
    assert Weibull().log_mass(at, offset) == close_log(expected)


def test_a_narrow_box_across_a_jump_of_the_hazard():
    step = 2.0**-20
    expected = np.exp(step - 1) * -np.expm1(-11 * step)
    assert Step().mass(1 - step, 3 * step) == close(expected)


def test_the_compensator_draws_and_rate():
    law = Weibull()
    assert pp.StarCompensator(pp.SingleJumpProcess(law)).observe([4])([1, 9]) == close([1, 32])
    assert_uniform(stats.weibull_min.cdf(law.sample(2000, rng=0), 2.5))
    assert float(law.rate(0, 1).index) == close(2.5, rel=1e-6)
    assert law.residuals([0.5, 2], [1e-6, 1e-6]) == close([0.5**2.5, 2**2.5], rel=1e-3)


def test_a_law_offers_users_only_what_they_call():
    shown = {name for name in dir(pp.as_law(stats.norm())) if not name.startswith("_")}
    assert {"mass", "sample", "rate"} <= shown
    assert not {"log_masses", "log_box", "breaks", "extent"} & shown


def by_formulas(cumulative, hazard):
    class Given(pp.HazardLaw):
        def log_cumulative_hazard(self, t):
            return np.log(cumulative(t))

        def log_hazard(self, t):
            return np.log(hazard(t))

    return Given()


@pytest.mark.parametrize(
    ("cumulative", "hazard", "message"),
    [
        (lambda t: -np.expm1(-t), lambda t: np.exp(-t), "grow without bound"),
        (lambda t: t + 0.1, np.ones_like, "start from 0"),
        (lambda t: t + 4 * (t - 3).clip(0), np.ones_like, "not the derivative"),
        (lambda t: t + 0.5 * (t >= 1), np.ones_like, "jumps at t = 1"),
        (np.square, lambda t: 2.1 * t, "not the derivative"),
    ],
)
def test_functions_that_make_no_law_are_refused(cumulative, hazard, message):
    with pytest.raises(ValueError, match=message):
        by_formulas(cumulative, hazard).cdf(1)


def test_a_hazard_that_jumps_is_read_on_the_right_side():
    law = by_formulas(lambda t: t + 2 * (t - 1).clip(0), lambda t: np.where(t < 1, 1.0, 3.0))
    masses = law.mass(1, [[-1e-20], [1e-20]])
    assert masses == pytest.approx(np.array([1e-20, 3e-20]) / np.e, rel=1e-8, abs=0)


def test_a_large_residual_is_not_capped():
    law = by_formulas(lambda t: t, np.ones_like)
    assert law.residuals([1000.0], [1e-3]) == pytest.approx(1000, abs=1e-2)


@pytest.mark.parametrize("side", [1e-12, 1e-15, 1e-17])
def test_a_small_mass_survives_a_formula_that_cancels(side):
    law = by_formulas(lambda t: np.exp(t) - 1, np.exp)
    assert law.mass(0, side) == pytest.approx(side, rel=1e-8, abs=0)
