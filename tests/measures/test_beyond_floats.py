"""Formulas at places, or with constants, that floats do not hold."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from tests.helpers import close, x, y


@pytest.mark.parametrize("index", [1.001, 1.01, 1.02])
def test_a_mean_whose_mass_lies_past_1e300(index):
    N = pp.EmpiricalPointProcess(stats.pareto(index), 1)
    assert pp.integral(x, N).mean(pp.Box(np.inf)) == close(index / (index - 1))


def test_a_pole_whose_mass_lies_below_the_floats():
    N = pp.EmpiricalPointProcess(stats.uniform(), 1)
    assert pp.integral(x**-0.99, N).mean(pp.Box(1)) == close(100)


@pytest.mark.parametrize(("a", "b"), [(3e-5, 0.095), (1e-4, 0.1)])
def test_rounded_constants_leave_no_atom_at_an_end(a, b):
    law = pp.CdfLaw(1 - sp.exp(-a / b * (sp.exp(b * x) - 1)), {x: (0, sp.oo)})
    assert law.mass(at=0, offset=1e-20) == close(a * 1e-20)
    assert law.mass(at=100, offset=np.inf) == close(np.exp(-a / b * np.expm1(100 * b)))


def test_rounded_constants_leave_no_atom_at_a_splice():
    tail = np.exp(-2) * (2 / x) ** 3
    law = pp.CdfLaw(sp.Piecewise((1 - sp.exp(-x), x < 2), (1 - tail, True)), {x: (0, sp.oo)})
    assert law.mass(at=2, offset=[[-1e-20], [1e-20]]) == close(np.exp(-2) * np.r_[1e-20, 1.5e-20])
    assert law.mass(at=1e30, offset=np.inf) == close(np.exp(-2) * 8e-90)


@pytest.mark.parametrize(
    ("condition", "start", "stop", "sides"),
    [
        (sp.log(x) < 0, 0, 1, 1),
        (sp.sqrt(x) < 1, 0, 1, 1),
        (sp.sqrt(1 - x**2) < 0.5, 0.75**0.5, 1, 2),
    ],
)
def test_an_inequality_fails_where_it_is_not_real(condition, start, stop, sides):
    law, expected = pp.as_law(stats.norm()), sides * np.ptp(stats.norm.cdf([start, stop]))
    assert law.mass(pp.Where(condition, x)) == close(expected)
    assert law.mass(~pp.Where(condition, x)) == close(1 - expected)
    N = pp.thin(pp.EmpiricalPointProcess(law, 1), condition)
    assert N.mean(pp.Cube(50, 1)) == close(expected)


def test_a_root_in_the_plane():
    law = pp.ProductLaw([stats.uniform(-1, 2)] * 2)
    assert law.mass(pp.Where(sp.sqrt(x) < y, (x, y))) == close(1 / 12)


@pytest.mark.parametrize(("a", "b"), [(1 / 8761, 1 / 1234.7), (0.00123, 0.00456), (0.3, 0.1 / 7)])
def test_terms_that_cancel_but_for_rounding(a, b):
    first, second, both = (sp.exp(-rate * x) for rate in (a, b, a + b))
    standby = 1 - b / (b - a) * first + a / (b - a) * second
    parallel_density = a * first + b * second - (a + b) * both
    laws = {
        pp.CdfLaw(standby, {x: (0, sp.oo)}): a * b / 2,
        pp.CdfLaw(1 - first - second + both, {x: (0, sp.oo)}): a * b,
        pp.DensityLaw(parallel_density, {x: (0, sp.oo)}): a * b,
    }
    for law, constant in laws.items():
        assert law.mass(0, 1e-20) == close(constant * 1e-40)
        assert (law.rate(0, 1).index, float(law.rate(0, 1).constant)) == (2, close(constant))


@pytest.mark.parametrize("width", [2.0**-30, 2.0**-45])
def test_a_thin_box_at_a_far_end_where_a_polynomial_vanishes(width):
    for law in pp.as_law(stats.beta(2, 2)), pp.DensityLaw(6 * x * (1 - x), {x: (0, 1)}):
        assert law.mass(0.5, pp.increment(0.5 - width, 0.5)) == close(3 * width**2 - 2 * width**3)
