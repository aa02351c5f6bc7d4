"""Draws from tiny boxes, against the shape that the law has there."""

import numpy as np
import pytest
import sympy as sp
from scipy import special, stats

import pointproc as pp
from tests.helpers import CUBE, SQUARE, assert_fills_box, assert_uniform, x, y, z


class FromMasses(pp.Law):
    """The FGM copula with theta = 1, known only through its box masses."""

    support = ((0, 1), (0, 1))

    def log_box(self, at, low, high):
        middle = at + (low + high) / 2
        return np.log((high - low).prod(axis=1) * (1 + (1 - 2 * middle).prod(axis=1)))


# The law, a centre, a box, and the distribution function there, on the unit cube.
DRAWS = {
    "pole": (lambda: stats.beta(2, 0.1), 1, [-1e-200], lambda s: s**0.1),
    "zero": (lambda: stats.gamma(4), 0, [1e-100], lambda s: s**4),
    "far": (lambda: stats.expon(), 5000, [3], lambda s: 1 - np.exp(-3 * s)),
    "cancelling cdf": (
        lambda: pp.CdfLaw((x - sp.sin(x)) / (2 * sp.pi), {x: (0, 2 * sp.pi)}),
        2 * sp.pi,
        [-1e-12],
        lambda s: s**3,
    ),
    "sum": (
        lambda: pp.DensityLaw(x + y, SQUARE),
        (0, 0),
        [2e-90, 1e-90],
        lambda s, t: s * t * (2 * s + t),
    ),
    "corner pole": (
        lambda: pp.DensityLaw((x + y) ** -1.5 / (8 - 4 * sp.sqrt(2)), SQUARE),
        (0, 0),
        [1e-50, 1e-50],
        lambda s, t: np.sqrt(s) + np.sqrt(t) - np.sqrt(s + t),
    ),
    "pole on a line": (
        lambda: pp.DensityLaw(3 / (8 * sp.sqrt(abs(x - y))), SQUARE),
        (0.5, 0.5),
        [-1e-20, -1e-20],
        lambda s, t: s**1.5 + t**1.5 - np.abs(s - t) ** 1.5,
    ),
    "partly singular": (
        lambda: pp.CdfLaw((x * y + sp.Min(x, y)) / 2, SQUARE),
        (1, 1),
        [-0.5, -0.5],
        lambda s, t: s * t / 2 + np.minimum(s, t),
    ),
    "three dimensions": (
        lambda: pp.DensityLaw(2 * (x + y + z) / 3, CUBE),
        (0, 0, 0),
        [1e-30] * 3,
        lambda s, t, u: s * t * u * (s + t + u),
    ),
    "normal tail": (
        lambda: stats.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]]),
        (3000, -3000),
        [5e-4, -5e-4],
        lambda s, t: np.expm1(-3 * s) * np.expm1(-3 * t),
    ),
    "mixture": (
        lambda: pp.MixtureLaw([stats.uniform(0, 0.5), stats.beta(2, 1)], [0.2, 0.8]),
        0,
        [1],
        lambda s: 0.2 * np.minimum(2 * s, 1) + 0.8 * s**2,
    ),
    "product": (
        lambda: pp.ProductLaw([stats.beta(3, 1), stats.norm()]),
        (0, 7),
        [1e-40, -1e-40],
        lambda s, t: s**3 * t,
    ),
    "masses only": (FromMasses, (0, 0), [1, 1], lambda s, t: s * t * (1 + (1 - s) * (1 - t))),
}


@pytest.mark.parametrize("name", DRAWS)
def test_draws_from_a_box(name):
    build, at, offset, cdf = DRAWS[name]
    draws = pp.as_law(build()).sample_box(at, offset, 8000, rng=0)
    assert draws.shape == (8000, len(offset))
    assert_fills_box(draws / offset, cdf, np.ones(len(offset)))


def test_singular_draws_lie_on_their_support():
    draws = pp.CdfLaw(sp.Min(x, y, z), CUBE).sample_box((1, 1, 1), [-1e-9] * 3, 60, rng=0)
    assert np.ptp(draws, axis=1).max() < 1e-17
    assert_uniform(draws[:, 0] / -1e-9)


def test_draws_from_an_unbounded_box():
    draws = pp.as_law(stats.norm()).sample_box(50, np.inf, 5000, rng=0)
    assert_uniform(np.exp(special.log_ndtr(-50 - draws) - special.log_ndtr(-50)))


def test_a_pole_that_is_past_quadrature():
    draws = pp.CdfLaw(1 / (1 - sp.log(x)), {x: (0, 1)}).sample(2000, rng=0)
    levels = 1 / (1 - np.log(draws[draws > 1e-300]))
    assert_uniform((levels - 1 / 691.8) / (1 - 1 / 691.8))


def test_whole_samples():
    law = stats.multivariate_t([1, 2], [[2, 1], [1, 3]], df=3)
    centred = pp.as_law(law).sample(5000, rng=0) - law.loc
    squared = np.einsum("ij,jk,ik->i", centred, np.linalg.inv(law.shape), centred)
    assert_uniform(stats.f(2, 3).cdf(squared / 2))
    assert_uniform(pp.DensityLaw(3 / x**4, {x: (1, sp.oo)}).sample(5000, rng=0) ** -3)
    mixture = stats.Mixture([stats.Normal(), stats.Normal(mu=4)], weights=[0.3, 0.7])
    first_half = pp.as_law(mixture).sample(5000, rng=0)[:2500]
    assert_uniform(mixture.cdf(first_half))
