"""A fitted W is the limit's, or is refused: masses at a tiny scale can still be far from it."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp

x, y = sp.symbols("x y")
SQUARE = {x: (0, 1), y: (0, 1)}


@pytest.mark.parametrize("rho", [-0.9, -0.5, 0.6])
def test_gaussian_copula_with_unequal_pareto_margins(rho):
    law = pp.SklarLaw(pp.copulas.Gaussian(rho), [stats.pareto(1), stats.pareto(2)])
    p, q = (np.array([1, 2]) - rho * np.sqrt(2)) / (1 - rho**2)
    try:
        mean = pp.PoissonLimit(law, (np.inf, np.inf)).mean(pp.Box((-10, -0.1)))
    except pp.AccuracyError:
        assert rho > 0
    else:
        assert mean == pytest.approx(10**p * 0.1**q, rel=1e-3)


def test_the_exponents_lie_within_their_error():
    law = pp.SklarLaw(pp.copulas.Gumbel(2), [stats.expon(), stats.gamma(2)])
    rate = law.rate((0, 0), (1, 1))
    exponents = np.log(rate([[np.e, 1], [1, np.e]]))
    assert np.abs(exponents - np.array([1, 4]) / np.sqrt(5)).max() < rate.exponent_error < 1e-3


def test_a_leading_term_with_a_negative_coefficient():
    rate = pp.DensityLaw(abs(sp.log(x / y)), SQUARE).rate((0, 0), (1, 1))
    assert (rate.index, float(rate.constant)) == (2, pytest.approx(1, rel=1e-8))


def test_a_value_at_which_the_formula_is_undefined():
    a = sp.Symbol("a", positive=True)
    law = pp.DensityLaw((x + y) ** (a - 2) * a * (a - 1) / (2**a - 2), SQUARE)
    with pytest.raises(ValueError, match="undefined"):
        law.rate((0, 0), (1, 1)).subs({a: 1})


@pytest.mark.parametrize(
    ("density", "expected"),
    [
        (sp.besselk(0, x * y), (2, 1, 2)),
        (sp.besselk(sp.S.One / 3, x * y), (4 / 3, 0, 9 * sp.gamma(1 / 3) * 2 ** (1 / 3) / 8)),
    ],
)
def test_a_bessel_function_below_the_range_of_floats(density, expected):
    k = sp.Symbol("k", positive=True)
    rate = pp.DensityLaw(k * density, SQUARE).rate((0, 0), (1, 1))
    found = [float(part) for part in (rate.index, rate.log_power, rate.constant / k)]
    assert found == pytest.approx([float(part) for part in expected])
