"""Differences from a point on a curve keep their digits in floats, within their stated error."""

import mpmath
import numpy as np
import pytest
import sympy as sp

import pointproc as pp
from pointproc.numerics.evaluation.formula import Formula
from pointproc.numerics.evaluation.logspace import Signed
from tests.helpers import close, x, y

z = sp.Symbol("z", real=True)
CENTRE = sp.Rational(3, 10)


def change_of(curve):
    return curve.subs(z, CENTRE + z) - curve.subs(z, CENTRE)


@pytest.mark.parametrize(
    "curve",
    [
        (sp.sin(sp.pi * z) + 2) * (3 - sp.exp(-64 * z**2)),
        sp.cos(sp.sqrt(1 + z)) / (2 + z) ** 3,
        sp.log(2 + sp.exp(z)) + 2**z,
        (1 + z) ** (1 + z),
        sp.Abs(sp.exp(z) - 2) + sp.Max(sp.sin(z), z**2) + sp.Min(sp.exp(z), 5),
        sp.Piecewise((sp.exp(z), z < CENTRE), (sp.exp(2 * z - CENTRE), True)),
    ],
    ids=str,
)
@pytest.mark.parametrize("sign", [1.0, -1.0])
def test_floats_alone_find_a_small_change(curve, sign):
    logs = np.array([-1.5, -4, -12, -40, -300, -1000])
    found = Formula(change_of(curve), [z]).estimate([Signed(sign, logs)])
    with mpmath.workdps(600):
        function = sp.lambdify(z, change_of(curve), "mpmath")
        values = [function(sign * mpmath.exp(log)) for log in logs]
        expected = np.array([float(mpmath.log(abs(value))) for value in values])
    assert list(found.sign) == [mpmath.sign(value) for value in values]
    assert (found.error < 1e-10).all()
    assert (np.abs(found.log - expected) <= found.error).all()


def test_what_cancels_to_second_order_is_still_right():
    value = Formula(change_of(sp.exp(z)) - z * sp.exp(CENTRE), [z]).at_floats([np.array([1e-30])])
    assert np.exp(value.log[0]) == close(np.exp(0.3) * 1e-60 / 2)


def test_the_rate_under_a_parabola_that_lies_above_zero():
    height = 1 + x**2 - y
    law = pp.DensityLaw(
        sp.Piecewise((15 * height / 14, height > 0), (0, True)), {x: (0, 1), y: (0, 2)}
    )
    rate = law.rate((0, 1), (1, 1))
    assert (rate.index, rate.constant) == (5, sp.Rational(3, 28))  # 15/14 of h**5 / 10
