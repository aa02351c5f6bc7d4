"""Box masses against closed forms and mpmath."""

import pickle

import mpmath
import numpy as np
import pytest
import sympy as sp
import sympy.stats
from mpmath import log, mpf
from scipy import stats

import pointproc as pp
from pointproc.laws.families import FAMILIES
from tests.helpers import CUBE, SQUARE, UNIT, close, close_log, x, y, z

INF, R, LINE = np.inf, sp.Rational, {x: (-sp.oo, sp.oo)}
LAPLACE = sp.Piecewise((sp.exp(x) / 2, x < 0), (1 - sp.exp(-x) / 2, True))
DISC = sp.Piecewise((1 / sp.pi, x**2 + y**2 < 1), (0, True))
DIRICHLET = sp.Piecewise((1 / (2 * sp.pi * sp.sqrt(x * y * (1 - x - y))), x + y < 1), (0, True))


def equicorrelated(dim, rho):
    return rho + (1 - rho) * np.eye(dim)


MASSES = {
    "normal far": (lambda: stats.norm(), 100, INF, log(mpmath.ncdf(-100))),
    "normal narrow": (lambda: stats.norm(), 50, -1e-200, log(mpmath.npdf(50) * 1e-200)),
    "new normal": (lambda: 2 * stats.Normal() + 1, -79, -INF, log(mpmath.ncdf(-40))),
    "beta zero": (lambda: stats.beta(2, 3), 1, -1e-200, log(4 * mpf(1e-200) ** 3)),
    "beta pole": (lambda: stats.beta(1, 0.05), 1, -1e-200, 0.05 * log(1e-200)),
    "beta next to its end": (lambda: stats.beta(1, 3), 1 - 2**-40, INF, -120 * log(2)),
    "gamma shifted": (lambda: stats.gamma(2, 5, 3), 5, 3e-100, log(mpf(1e-100) ** 2 / 2)),
    "student far": (lambda: stats.t(2), 1e200, INF, log(mpf(1e200) ** -2 / 2)),
    "triangle tip": (lambda: stats.triang(0.25), 1, -1e-7, log(mpf(1e-7) ** 2 / 0.75)),
    "no formula": (lambda: stats.hypsecant(), 30, INF, log(2 / mpmath.pi * mpmath.exp(-30))),
    "transformed": (lambda: stats.exp(stats.Normal()), 1, 1e-30, log(mpmath.npdf(0) * 1e-30)),
    "sympy": (lambda: sympy.stats.Beta("B", 2, 3), 1, -1e-50, log(4 * mpf(1e-50) ** 3)),
    "sympy linear": (lambda: 1 - 2 * sympy.stats.Exponential("E", 1), -1999, -INF, -1000),
    "strong pole": (lambda: pp.DensityLaw(x**-0.99 / 100, UNIT), 0, 1e-200, log(0.01)),
    "far pole": (lambda: pp.DensityLaw((1 - x) ** -0.9 / 10, UNIT), 0.3, 0.7, log(0.7) / 10),
    "zero at pi": (
        lambda: pp.DensityLaw((1 + sp.cos(x)) / (2 * sp.pi), {x: (0, 2 * sp.pi)}),
        sp.pi,
        -1e-100,
        log(mpf(1e-100) ** 3 / (12 * mpmath.pi)),
    ),
    "distant spike": (
        lambda: pp.DensityLaw(sp.exp(-((x - 1000) ** 2) * 10**6) * 1000 / sp.sqrt(sp.pi), LINE),
        0,
        1000,
        log(0.5),
    ),
    "normal cdf": (
        lambda: pp.CdfLaw((1 + sp.erf(x / sp.sqrt(2))) / 2, LINE),
        40,
        INF,
        log(mpmath.ncdf(-40)),
    ),
    "pieced cdf": (lambda: pp.CdfLaw(LAPLACE, LINE), 900, 1, log((1 - 1 / mpmath.e) / 2) - 900),
    "sum": (
        lambda: pp.DensityLaw(x + y, SQUARE),
        (0, 0),
        (2e-200, 1e-200),
        log(3 * mpf(1e-200) ** 3),
    ),
    "corner pole": (
        lambda: pp.DensityLaw((x + y) ** R(-3, 2) / (8 - 4 * sp.sqrt(2)), SQUARE),
        (0, 0),
        (9e-40, 16e-40),
        log(2e-20 / (2 - mpmath.sqrt(2))),
    ),
    "thin ridge": (
        lambda: pp.DensityLaw(sp.Piecewise((3, y < x**2), (0, True)), SQUARE),
        (0, 0),
        (1e-30, 1e-30),
        log(1e-90),
    ),
    "disc's cap": (
        lambda: pp.DensityLaw(DISC, {x: (-1, 1), y: (-1, 1)}),
        (-0.7, 0.9999),
        (1.5, 1),
        log((mpmath.acos(0.9999) - 0.9999 * mpmath.sqrt(1 - mpf(0.9999) ** 2)) / mpmath.pi),
    ),
    "pole on a line": (lambda: pp.DensityLaw(DIRICHLET, SQUARE), (0, 0), (0.25, 1), log(0.5)),
    "simplex": (
        lambda: pp.DensityLaw(sp.Piecewise((6, x + y + z < 1), (0, True)), CUBE),
        (0, 0, 0),
        (0.5, 0.5, 0.5),
        log(0.625),
    ),
    "diagonal": (lambda: pp.CdfLaw(sp.Min(x, y), SQUARE), (1, 1), (-1e-90, -2e-90), log(1e-90)),
    "logistic tail": (
        lambda: pp.CdfLaw(1 / (1 + sp.exp(-x) + sp.exp(-y)), LINE | {y: (-sp.oo, sp.oo)}),
        (800, 800),
        (INF, INF),
        log(2) - 1600,
    ),
    "normal orthant": (
        lambda: stats.multivariate_normal([1, 2], equicorrelated(2, -0.9999)),
        (1, 2),
        (INF, INF),
        log(0.25 + mpmath.asin(-0.9999) / (2 * mpmath.pi)),
    ),
    "student orthant": (
        lambda: stats.multivariate_t([0, 0, 0], equicorrelated(3, 0.9), df=1.5),
        (0, 0, 0),
        (-INF, -INF, -INF),
        log(0.125 + 3 * mpmath.asin(0.9) / (4 * mpmath.pi)),
    ),
    "student margin": (
        lambda: stats.multivariate_t([0, 0], np.eye(2), df=2),
        (1e200, 0),
        (INF, INF),
        log(mpf(1e200) ** -2 / 4),
    ),
    "product": (
        lambda: pp.ProductLaw([stats.expon(), pp.DensityLaw(x + y, SQUARE)]),
        (1000, 0, 0),
        (INF, 1e-9, 1e-9),
        log(1e-27) - 1000,
    ),
    "mixture": (
        lambda: pp.MixtureLaw([stats.uniform(), stats.expon()], [0.9, 0.1]),
        1,
        1e-40,
        log(1e-41) - 1,
    ),
}


@pytest.mark.parametrize("name", MASSES)
def test_mass(name):
    build, at, offset, expected = MASSES[name]
    law = pp.as_law(build())
    assert law.log_mass(at, offset) == close_log(expected)
    twin = pickle.loads(pickle.dumps(law))
    assert twin == law
    assert twin.log_mass(at, offset) == law.log_mass(at, offset)


def test_normal_far_tail_against_a_one_dimensional_integral():
    rho, root = mpf(0.5), mpmath.sqrt(0.75)

    def given_first(u):
        return mpmath.exp(600 - u * u / 2) * mpmath.ncdf((rho * u - 30) / root)

    scaled = mpmath.quad(given_first, mpmath.linspace(30, 33, 40)) / mpmath.sqrt(2 * mpmath.pi)
    law = pp.as_law(stats.multivariate_normal([0, 0], equicorrelated(2, 0.5)))
    assert law.log_mass((30, 30), (INF, INF)) == close_log(log(scaled) - 600)


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_many_boxes_at_once_keep_relative_accuracy(dim):
    variables = [x, y, z][:dim]
    density = sp.prod(1 / (2 * sp.sqrt(v)) for v in variables)
    sides = 10 ** np.random.default_rng(0).uniform(-12, 0, (3000 // dim**4, dim))
    law = pp.DensityLaw(density, dict.fromkeys(variables, (0, 1)))
    assert law.mass([0] * dim, sides) == close(np.sqrt(sides).prod(axis=1))


@pytest.mark.parametrize("name", FAMILIES)
def test_family_formulas_agree_with_scipy(name):
    special = {"erlang": [3], "trapezoid": [0.2, 0.7], "triang": [0.3], "genextreme": [-0.3]}
    family = getattr(stats, name)
    frozen = family(*special.get(name, [1.3, 2.6][: family.numargs]), loc=0.5, scale=2)
    law = pp.as_law(frozen)
    # SciPy declares the whole line for Pearson's type III, whose density starts at -2 / skew.
    support = (0.5 - 2 * 2 / 1.3, np.inf) if name == "pearson3" else frozen.support()
    assert np.array(law.support[0], dtype=float) == pytest.approx(support)
    for point in frozen.ppf([0.05, 0.4, 0.9]):
        assert law.mass(point, 1e-30) == close(1e-30 * frozen.pdf(point))


def test_empty_boxes_have_no_mass():
    law = pp.CdfLaw(sp.Min(x, y), SQUARE)
    assert list(law.mass((0.5, 0.5), [(0.3, -0.3), (0, 0.1)])) == [0, 0]
    assert pp.as_law(stats.expon()).log_mass(0, -1) == -INF


def test_a_law_known_only_at_floats_refuses_what_they_cannot_resolve():
    class Rising(pp.Law):
        support = ((0, 1),)

        def logpdf(self, points):
            return -np.log(4 * (1 - points[:, 0])) / 2

    class Logarithmic(Rising):
        def logpdf(self, points):
            return np.log(-np.log1p(-points[:, 0]))

    assert Rising().mass(1, [-0.01, -1e-100]) == close([0.1, 1e-50])
    assert Logarithmic().mass(1, -0.01) == close(0.01 * (1 - np.log(0.01)))
    with pytest.raises(pp.AccuracyError, match="known only at floats"):
        Logarithmic().mass(1, -1e-16)


def test_accuracy_beyond_three_dimensions_is_kept_or_refused():
    law = pp.as_law(stats.multivariate_normal(np.zeros(4), equicorrelated(4, 0.5)))
    peak = 1 / (2 * np.pi) ** 2 / np.sqrt(5 / 16)
    assert law.mass(np.zeros(4), np.full(4, 1e-9)) == close(1e-36 * peak)
    with pytest.raises(pp.AccuracyError, match="limit is 5"):
        pp.as_law(stats.multivariate_t(np.zeros(9), equicorrelated(9, -0.1))).mass(
            np.zeros(9), np.ones(9)
        )
