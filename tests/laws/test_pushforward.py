import numpy as np
import pytest
import sympy as sp
import sympy.stats
from scipy import special, stats

import pointproc as pp
from pointproc.laws.functions.function_law import FunctionLaw
from pointproc.numerics.symbolic.variables import symbols
from tests.helpers import assert_frequencies, assert_uniform, close, x, y

PAIR = pp.ProductLaw([stats.weibull_min(1.5), stats.beta(2, 2)])
CASES = {
    "sum": (pp.copulas.Gaussian(0.5), x + y),
    "ratio": (pp.ProductLaw([stats.expon()] * 2), x / y),
    "singular minimum": (pp.copulas.MarshallOlkin(0.3, 0.5), sp.Min(x, y)),
    "maximum": (pp.copulas.Gaussian(0.5), sp.Max(x, y)),
    "normal": (stats.multivariate_normal([1, 2], [[1, 0.5], [0.5, 2]]), 2 * x - y),
}


@pytest.mark.parametrize("name", CASES)
def test_a_pushforward_fits_its_own_sample(name):
    joint, g = pp.as_law(CASES[name][0]), CASES[name][1]
    values = sp.lambdify((x, y), g)(*joint.sample(20_000, rng=0).T)
    edges = np.quantile(values[:100], [0.1, 0.5, 0.9])
    chances = np.diff(np.r_[0, joint.pushforward(g, (x, y)).cdf(edges), 1])
    assert_frequencies(np.bincount(np.searchsorted(edges, values[100:])), chances)


def test_a_homogeneous_function_has_an_exact_rate_and_draws():
    law = FunctionLaw(PAIR, (sum(symbols("x", 2)),))  # which spares the search for a closed form
    rate = law.rate(0, 1)
    assert rate.index == sp.Rational(7, 2)
    assert float(rate.constant) == close(9 * special.gamma(1.5) / special.gamma(4.5))
    assert_uniform((law.sample_box(0, 1e-9, 500, rng=0) / 1e-9) ** 3.5)


def test_mass_that_the_limit_does_not_see_adds_to_a_minimum():
    law = pp.MixtureLaw([pp.copulas.Comonotone(), pp.copulas.Independence()], [0.5, 0.5])
    assert law.pushforward(sp.Min(x, y), (x, y)).rate(0, 1).constant == sp.Rational(3, 2)


def test_vectors_and_sympys_variables():
    law = pp.ProductLaw([stats.expon()] * 2).pushforward((x + y, x - y), (x, y))
    assert law.pdf([(2, 1), (1, 2)]) == close([np.exp(-2) / 2, 0])
    total = sympy.stats.Uniform("U", 0, 1) + sympy.stats.Uniform("V", 0, 1)
    assert pp.as_law(total).cdf(1.5) == close(7 / 8)


@pytest.mark.parametrize(
    ("g", "message"),
    [
        (sp.Max(x - y, 0), "no atoms"),
        (sp.sqrt(x - y), "not a real number"),
        (x + sp.Symbol("c"), "free symbols"),
        ((x + y, 2 * x + 2 * y), "linearly dependent"),
    ],
)
def test_refusals(g, message):
    with pytest.raises(ValueError, match=message):
        pp.copulas.Independence().pushforward(g, (x, y))
