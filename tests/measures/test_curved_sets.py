"""Masses of curved sets where the mass hides, against the laws of a sum and of a radius."""

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from tests.helpers import close, x, y

COORDINATES = sp.symbols("x y z")


def test_a_half_space_without_end():
    law = pp.ProductLaw([stats.expon()] * 3)
    assert law.mass(pp.Where(sum(COORDINATES) > 5, COORDINATES)) == close(stats.gamma(3).sf(5))


@pytest.mark.slow
def test_a_ball():
    law = pp.ProductLaw([stats.norm()] * 3)
    assert law.mass(pp.Ball(1.5, dim=3)) == close(stats.chi(3).cdf(1.5))


@pytest.mark.parametrize("level", [1e3, 1e30, 1e100])
def test_a_heavy_tail_beyond_a_far_line(level):
    law = pp.DensityLaw(2 / (1 + x + y) ** 3, dict.fromkeys((x, y), (0, sp.oo)))
    assert law.mass(pp.Where(x + y > level, (x, y))) == close((1 + 2 * level) / (1 + level) ** 2)


def test_a_pole_on_the_rim_of_a_disc():
    """The radius is Gamma(0.1), so 3% of the mass is within 1e-16 of the rim's point at zero."""
    radius, shape = sp.sqrt(x**2 + y**2), sp.Rational(1, 10)
    density = sp.exp(-radius) * radius ** (shape - 2) / (2 * sp.pi * sp.gamma(shape))
    law = pp.DensityLaw(density, dict.fromkeys((x, y), (-sp.oo, sp.oo)))

    def within(angle):
        return mpmath.gammainc(0.1, 0, 2 * mpmath.sin(angle), regularized=True) / mpmath.pi

    expected = float(mpmath.quad(within, [0, mpmath.pi / 2]))
    assert law.mass(pp.Where((x - 1) ** 2 + y**2 < 1, (x, y))) == close(expected)


def test_the_hull_of_a_set_that_plain_floats_would_call_empty():
    strip = pp.Where(1 - sp.cos(x) < sp.Rational(1, 10**20), x)
    assert strip.hull.holds(np.array([[1.4e-10]])).all()


@pytest.mark.parametrize(
    ("df", "rho", "level"), [(np.inf, 0.9999, 10), (np.inf, 0.99, 40), (30, 0.9999, 10)]
)
def test_a_sum_of_nearly_equal_risks(df, rho, level):
    # The mass lies on a ridge that is far thinner than the gaps between the first nodes.
    law = pp.as_law(stats.multivariate_t([0, 0], [[1, rho], [rho, 1]], df=df))
    expected = stats.t.sf(level / np.sqrt(2 + 2 * rho), df)
    assert law.mass(pp.Where(x + y > level, (x, y))) == pytest.approx(expected, rel=1e-8, abs=0)


@pytest.mark.parametrize(
    ("rho", "sigmas", "medians", "level"),
    [(0.999, (0.1, 2), (1e6, 150), 1e11), (0.9, (0.1, 2), (np.exp(14), np.exp(5)), 1e11)],
)
def test_a_product_of_risks_in_large_units(rho, sigmas, medians, level):
    margins = [stats.lognorm(s, scale=m) for s, m in zip(sigmas, medians, strict=True)]
    law = pp.SklarLaw(pp.copulas.Gaussian(rho), margins)
    spread = np.sqrt(np.dot(sigmas, sigmas) + 2 * rho * np.prod(sigmas))
    expected = stats.norm.sf(np.log(level / np.prod(medians)) / spread)
    assert law.mass(pp.Where(x * y > level, (x, y))) == close(expected)


def test_a_thin_component_on_a_broad_one():
    broad = stats.multivariate_normal([0, 0], [[1, 1.8], [1.8, 4]])
    thin = stats.multivariate_normal([0.3, 0.7], [[1e-6, -1.98e-6], [-1.98e-6, 4e-6]])
    point = pp.SingleJumpProcess(pp.MixtureLaw([broad, thin], [0.5, 0.5]))
    assert pp.integral(x**2, point).mean(pp.Cube(100, 2)) == close((1 + 0.3**2 + 1e-6) / 2)


def test_two_readings_that_differ_either_way():
    law = pp.as_law(stats.multivariate_normal([0, 0], [[100, 99], [99, 100]]))
    assert law.mass(pp.Where(abs(x - y) > 5, (x, y))) == close(2 * stats.norm.sf(5 / np.sqrt(2)))
