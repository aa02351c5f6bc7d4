"""A shift of the origin, as with time stamps, changes nothing."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from tests.helpers import assert_uniform, close, x

STANDARD = [
    stats.norm(),
    stats.expon(),
    stats.gamma(2),
    stats.gumbel_r(),
    stats.logistic(),
    stats.rice(1),
]


@pytest.mark.parametrize("loc", [1000, -1e9, 1.7e9, 1700000000.1])
@pytest.mark.parametrize("standard", STANDARD, ids=lambda law: law.dist.name)
def test_a_shifted_scipy_law(standard, loc):
    law = pp.as_law(standard.dist(*standard.args, loc=loc))
    z = np.array([2.0**-10, 0.5, 2, 3])
    assert law.pdf(loc + z) == close(standard.pdf(z))
    assert law.cdf(loc + z) == close(standard.cdf(z))
    assert law.mass(loc, 2) == close(standard.cdf(2) - standard.cdf(0))
    assert_uniform(standard.cdf(law.sample(500, rng=0) - loc))


def test_shifted_formulas():
    law = pp.DensityLaw(2 * (x - 10**6), {x: (10**6, 10**6 + 1)})
    assert law.mass(10**6, 0.5) == close(0.25)
    law = pp.CdfLaw(sp.exp(-sp.exp(1.7e9 - x)), {x: (-sp.oo, sp.oo)})
    assert law.cdf(1.7e9 + 1) == close(np.exp(-np.exp(-1)))
    law = pp.as_law(stats.norm()).mapped({x: 1.7e9 + 3 * x})
    assert [law.cdf(1.7e9 + 1), law.pdf(1.7e9 + 1)] == close(
        [stats.norm.cdf(1 / 3), stats.norm.pdf(1 / 3) / 3]
    )


def test_an_end_that_no_float_holds():
    law = pp.as_law(stats.uniform(1.7e9, 0.1))
    assert law.cdf([1.7e9 + 0.0625, 2e9]) == close([0.625, 1])
    assert pp.as_law(stats.beta(0.5, 0.5, loc=0.3)).pdf(0.3) == np.inf


def test_a_narrow_box_of_a_mapped_law():
    N = pp.SingleJumpProcess(pp.as_law(stats.expon()).mapped({x: sp.sqrt(x)}))
    assert N.mean(pp.increment(1, 1 + 2.0**-45)) == close(2 * np.exp(-1) * 2.0**-45)


def test_a_side_from_a_far_centre_that_ends_within_a_narrow_law():
    law, far = pp.as_law(stats.gumbel_r(0, 2**-9)).mapped({x: x**3}), 1.0564010702958602e64
    assert law.mass(sp.Rational(-far), far) == close(np.exp(-1))


def test_a_side_between_two_narrow_modes():
    modes = [stats.norm(0, 1e-6), stats.norm(2.0**40, 2.0**-10)]
    law = pp.MixtureLaw(modes, [0.25, 0.75]).mapped({x: x**3})
    assert law.mass(0, 2.0**120) == close(0.5)
    share = np.mean(law.sample_box(0, 2.0**120, 4000, rng=0) < 1)
    assert share == pytest.approx(0.25, abs=0.031)  # 4.5 deviations: a false alarm in 1e5


def test_a_logarithm_whose_argument_cancels_at_an_irrational_centre():
    law, step = pp.as_law(stats.lognorm(7.5, 1.7e9, 0.125)), 8.5124536544406e-09
    expected = np.diff(stats.lognorm(7.5, 0, 0.125).cdf([step, step + 1e-4]))[0]
    assert law.mass(sp.cbrt(sp.Rational(4.913e27)), 1e-4) == close(expected)


def test_a_far_component_of_a_mapped_mixture():
    far = pp.DensityLaw(sp.Rational(1, 30), {x: (1.7e9, 1.7e9 + 30)})
    law = pp.MixtureLaw([far, stats.uniform(100)], [0.5, 0.5]).mapped({x: x**3})
    level = (1.7e9 + 1) ** 3
    share = float((sp.cbrt(sp.Rational(level)) - 17 * 10**8).evalf(30)) / 30
    assert law.cdf([level, 5e27]) == close([0.5 + share / 2, 1])


@pytest.mark.parametrize("sign", [1, -1])
def test_an_inner_knot_that_rounds_to_the_end_of_a_side(sign):
    law, far = pp.as_law(stats.genlogistic(1, 100, 8)), sign * 2.0**68
    below = stats.logistic.cdf(-12.5)
    assert law.mass(sp.Rational(far), -far) == close(below if sign < 0 else 1 - below)


def test_an_integral_across_a_mapped_jump_between_two_floats():
    class Step(pp.Law):
        support = ((1.7e9, 1.7e9 + 1),)

        def logpdf(self, points):
            return np.log(np.where(points[:, 0] < 1.7e9 + 0.5, 0.5, 1.5))

    N = pp.integral(x < 4.913000006e27, pp.PoissonProcess(Step().mapped({x: x**3})))
    with pytest.raises(pp.AccuracyError, match="density jumps"):
        N.mean(pp.increment(4.913000001e27, 4.913000008e27))


def test_an_offset_that_was_subtracted_from_an_end_reaches_it():
    """As decimals, 0.9999 + (1 - 0.9999) is 1e-17 short of 1, which holds 5% of the box's mass."""
    law = pp.as_law(stats.beta(1, 0.1))
    assert law.mass(0.9999, 1 - 0.9999) == close(1e-4**0.1)
