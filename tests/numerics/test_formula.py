import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from pointproc.numerics.evaluation.formula import Formula
from pointproc.numerics.evaluation.logspace import Signed
from pointproc.numerics.symbolic.exact import exact
from tests.helpers import close_log

r = sp.Symbol("r", real=True)

CANCELLING = [
    1 - sp.cos(r),
    r - sp.sin(r) + r**5,
    1 - sp.exp(-r) * (1 + r + r**2 / 2),
    1 - (1 + r) ** sp.Rational(-7, 3),
    sp.log(1 + r**2) - r**2,
    sp.sqrt(1 + r) - 1 - r / 2,
    sp.erf(r) - 2 * r / sp.sqrt(sp.pi),
    sp.Max(1 - r, sp.exp(-r)) - 1 + r,
    sp.Piecewise((r**3, sp.sin(r) < r), (1, True)),
    sp.erfc(r) * sp.exp(r),
    sp.Max(0, sp.sqrt(r + sp.Rational(1, 4)) - sp.S.Half) ** 2,
    sp.acos(1 / (1 + r)),
    sp.besselj(2, r) - r**2 / 8,
    sp.loggamma(1 + r) + sp.EulerGamma * r,
]


@pytest.mark.parametrize("expr", CANCELLING, ids=str)
@given(exponent=st.floats(-250, 2))
def test_values_agree_with_mpmath(expr, exponent):
    point = 10.0**exponent
    value = Formula(expr, [r])([Signed.of(np.array([point]))])
    with mpmath.workdps(30 + int(4 * max(0, -exponent))):
        expected = sp.lambdify(r, expr, "mpmath")(mpmath.mpf(point))
        assert value.sign[0] == mpmath.sign(expected)
        assert value.log[0] == close_log(mpmath.log(abs(expected)))


@given(st.fractions(-1000, 1000, max_denominator=10**5))
def test_a_float_is_the_short_fraction_that_rounds_to_it(fraction):
    assert exact(float(fraction), "x") == sp.Rational(fraction.numerator, fraction.denominator)


def test_a_long_float_keeps_its_distance_from_one():
    assert float(1 - exact(1 - 1e-12, "x")) == 1 - (1 - 1e-12)
