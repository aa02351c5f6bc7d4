import pickle

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, optimize, stats

import pointproc as pp
from pointproc.frontier import FrontierLaw
from tests.helpers import SQUARE, UNIT, assert_counts_follow, assert_uniform, close, x, y


def test_draws_follow_the_model():
    law = pickle.loads(pickle.dumps(FrontierLaw(1 + x**2, UNIT, 2.5, density=6 * x * (1 - x))))
    inputs, outputs = law.sample(5000, rng=0).T
    assert_uniform(stats.beta(2, 2).cdf(inputs))
    assert_uniform((1 - outputs / (1 + inputs**2)) ** 2.5)


def test_the_mass_of_a_box_that_the_frontier_cuts():
    expected, _ = integrate.quad(lambda u: (1 - 1.2 / (1 + u)) ** 2, 0.2, 0.9)
    assert FrontierLaw(1 + x, UNIT, 2).mass(at=(0.1, 1.2), offset=(0.8, 5)) == close(expected)


@pytest.mark.parametrize("start", [0.5, 0.9999])
def test_the_mass_under_a_pole_along_a_curve(start):
    level = float(np.exp(start) + start)
    expected, _ = integrate.quad(lambda u: np.sqrt(1 - level / (np.exp(u) + u)), start, 1, epsabs=0)
    assert FrontierLaw(sp.exp(x) + x, UNIT, 0.5).mass((0, level), (1, np.inf)) == close(expected)


@pytest.mark.parametrize("orthant", [(1, 1), (1, -1), (-1, -1)])
def test_the_rate_at_a_float_point_of_the_frontier(orthant):
    law, g, slope = FrontierLaw(sp.exp(x), UNIT, 2), np.exp(0.3), np.exp(0.3) * orthant[0]
    rate = law.rate((0.3, g), orthant)

    def mass_over(u):
        ends = np.maximum(slope * u - np.array([0, 0.7 * orthant[1]]), 0)
        return abs(np.diff(ends**2)[0]) / g**2

    expected, _ = integrate.quad(mass_over, 0, 2, points=[0.7 / abs(slope)])
    assert rate.index == 3
    assert float(rate.constant) * rate((2, 0.7)) == close(expected)


def test_there_is_no_mass_above_a_peak():
    with pytest.raises(pp.NoMass):
        FrontierLaw(2 - sp.Abs(x - 0.5), UNIT).rate((0.5, 2), (1, 1))


def test_the_poisson_limit_under_a_flat_frontier():
    limit = pp.PoissonLimit(FrontierLaw(2, UNIT, 2), at=(0.5, 2))
    assert set(limit.rates) == {(1, -1), (-1, -1)}
    assert limit.scale(4 * 10**9, (1, -1)) == close(1e-3)
    counts = limit.empirical(4 * 10**9).simulate([pp.Box((1, -2))], 5000, rng=0)
    assert_counts_follow(counts[:, 0], stats.poisson(4))


def test_two_inputs():
    law = FrontierLaw(1 + x + y, SQUARE, 3)
    first, second, outputs = law.sample(2000, rng=0).T
    assert_uniform((1 - outputs / (1 + first + second)) ** 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((x - 0.5, UNIT), "positive inside"),
        ((1, UNIT, 0), "gamma"),
        ((1, {x: (0, sp.oo)}), "infinite support"),
        ((1 + y, UNIT), "free symbols"),
    ],
)
def test_bad_models_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        FrontierLaw(*arguments)


@pytest.mark.parametrize("gamma", [0.5, 2])
def test_the_limit_under_a_frontier_that_no_formula_inverts(gamma):
    frontier = (1 + sp.sin(3 * x)) * (2 - sp.exp(-8 * x**2))
    g = sp.lambdify(x, frontier)
    limit = pp.PoissonLimit(FrontierLaw(frontier, UNIT, gamma), (0.3, g(0.3)))
    assert {rate.index for rate in limit.rates.values()} == {1 + sp.Rational(gamma)}
    side = limit.scale(1000, (1, 1))

    def share(u):
        above = np.maximum(1 - (g(0.3) + np.array([0, side])) / g(u), 0) ** gamma
        return above[0] - above[1]

    kink = optimize.brentq(lambda u: g(u) - g(0.3) - side, 0.3, 0.3 + side, xtol=1e-15)
    mass, _ = integrate.quad(share, 0.3, 0.3 + side, points=[kink], epsabs=0, epsrel=1e-10)
    assert mass == close(1e-3)
