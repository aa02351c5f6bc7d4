"""Formulas in plain floats against mpmath, in the bulk and where the careful path takes over."""

import mpmath as mp
import numpy as np
import pytest
import sympy as sp
from scipy import special, stats

import pointproc as pp
from pointproc.copulas import (
    AMH,
    FGM,
    Clayton,
    Copula,
    ExtremeValue,
    Frank,
    Galambos,
    Gaussian,
    Gumbel,
    HuslerReiss,
    Joe,
    Plackett,
    Student,
)
from pointproc.copulas.archimedean.joe import _log_sibuya
from pointproc.laws.elliptical.quadrant import log_student_rise
from pointproc.laws.elliptical.tabulated import tabulated
from tests.copulas import textbook

POINTS = np.array(
    [(0.3, 0.6), (0.5, 0.5), (0.97, 0.02), (1e-7, 3e-7), (1e-20, 0.4), (1 - 1e-9, 1 - 3e-10)]
)
NEAR_ONE = 1 + sp.Rational(1, 10**11)


def exactly(values):
    return pytest.approx(np.array(values, dtype=float), rel=1e-10, abs=1e-300)


def one_by_one(function, points):
    return [function(tuple(point)) for point in points.tolist()]


@pytest.mark.parametrize(
    "copula",
    [
        *map(Clayton, [-0.9, -0.4, 1e-9, 2, 20]),
        *map(Frank, [-400, -12, 1e-9, 5, 30, 650, 800]),
        *(family(theta) for family in (Gumbel, Joe) for theta in (NEAR_ONE, 2, 15)),
        *(family(theta) for family in (AMH, FGM) for theta in (-1, 0.5, 1)),
        *map(Plackett, [1e-8, 4, 1e8]),
        *(family(theta) for family in (Galambos, HuslerReiss) for theta in (0.05, 1.5)),
    ],
    ids=str,
)
def test_cdf_and_density_in_arrays_and_singly(copula):
    with mp.workdps(500 if abs(copula.theta) >= 15 else 150):
        step, cdf, pdf = mp.mpf(10) ** -40, [], []
        for u, v in POINTS.tolist():
            a, b, c, d = (
                textbook.cdf(copula, u + i * step, v + j * step) for i in (0, 1) for j in (0, 1)
            )
            cdf.append(a)
            pdf.append((a - b - c + d) / step**2)
    for function, expected in (copula.cdf, cdf), (copula.pdf, pdf):
        assert function(POINTS) == exactly(expected)
        assert one_by_one(function, POINTS) == exactly(expected)


def student_quadrant(h, k, u, v, rho, df):
    """Integrate the derivative in the correlation, from -1."""

    def slope(z):
        square = (h + k) ** 2 * (1 + mp.exp(-2 * z)) + (h - k) ** 2 * (1 + mp.exp(2 * z))
        return (
            mp.exp(-square / 8) if df == np.inf else (1 + square / 4 / df) ** (-df / 2)
        ) / mp.cosh(z)

    cuts = [mp.atanh(rho) - x for x in (45, 20, 12, 8, 6, 4, 3, 2, 1, 0.3, 0.05, 0)]
    unit = max(map(slope, cuts))
    rise = mp.quad(lambda z: slope(z) / unit, cuts, method="gauss-legendre", maxdegree=4)
    return max(mp.mpf(u) + v - 1, 0) + unit * rise / 2 / mp.pi


@pytest.mark.parametrize(
    ("rho", "df"),
    [
        (0.5, 1),
        (-0.3, 2),
        (-0.8, 3),
        (0.5, 4),
        (0.999, 30),
        (-0.9, 59),
        (0.2, 0.4),
        (0.5, 4.5),
        (0, 200.5),
        (-0.6, np.inf),
    ],
)
def test_elliptical_cdf(rho, df):
    copula = Gaussian(rho) if df == np.inf else Student(rho, df)
    z = np.array([(0, 0), (0, -1), (0.674, -0.8136), (1.5, 2), (-2.1, -1.9), (-3.8, 0.5), (-6, -7)])
    u = stats.t.cdf(z, df)
    expected = [student_quadrant(*x, *y, rho, df) for x, y in zip(z, u, strict=True)]
    assert copula.cdf(u) == exactly(expected)
    assert one_by_one(copula.cdf, u) == exactly(expected)
    assert copula.mass((0, 0), u) == exactly(expected)


def test_the_careful_student_rule_vouches_only_for_right_values():
    """A check by halving the rule would pass some errors of 1e-9 and more here."""
    h, k = np.random.default_rng(0).normal(size=(2, 3000))
    u, vouched = stats.t.cdf([h, k], 30), 0
    for rho in 0.5, 0.999:
        rise = np.exp(log_student_rise(h, k, np.full(3000, rho), 30))
        values, kept = rise + np.maximum(u.sum(axis=0) - 1, 0), ~np.isnan(rise)
        assert values[kept] == exactly(Student(rho, 30).cdf(u.T[kept]))
        vouched += kept.sum()
    assert vouched > 300


@pytest.mark.parametrize("df", [0.3, 1, 4, 7.7, 1000, np.inf])
def test_tables(df):
    z = np.sinh(np.linspace(-3, 3, 2001))
    u = special.stdtr(df, z)
    assert tabulated(df).cdf(z) == pytest.approx(u, rel=2e-13, abs=0)
    with np.errstate(all="ignore"):
        assert tabulated(df).quantile(u[:1001]) == pytest.approx(z[:1001], rel=1e-12, abs=1e-13)


@pytest.mark.parametrize("df", [2.5, np.inf])
@pytest.mark.parametrize("dim", [2, 3])
def test_elliptical_density(df, dim):
    z, rho = -np.abs(np.random.default_rng(0).normal(0, 2, (1500, dim))), np.eye(dim) / 5 + 0.8
    copula = Gaussian(rho) if df == np.inf else Student(rho, df)
    logs = stats.multivariate_t(shape=rho, df=df).logpdf(z) - stats.t.logpdf(z, df).sum(axis=1)
    u = stats.t.cdf(z, df)
    assert copula.pdf(u) == exactly(np.exp(logs))
    assert one_by_one(copula.pdf, u[:5]) == exactly(np.exp(logs[:5]))
    assert copula.logpdf(u) == pytest.approx(logs, abs=1e-10)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_copula_agrees_with_its_boxes(degrees):
    copula = Clayton(3).rotated(degrees)
    assert copula.cdf(POINTS) == pytest.approx(copula.mass((0, 0), POINTS), rel=1e-9, abs=0)
    with np.errstate(all="ignore"):
        careful = copula.backend.log_pdf(list(np.log(POINTS.T) - np.log1p(-POINTS.T)))
    assert copula.pdf(POINTS) == exactly(np.exp(careful))


def test_clayton_next_to_the_end_of_its_mass():
    u = np.array([(0.25, 0.25 + gap) for gap in (-1e-3, -1e-12, 1e-12, 1e-5, 1e-3)])
    with mp.workdps(50):
        rest = [max(mp.sqrt(x) + mp.sqrt(y) - 1, 0) for x, y in u.tolist()]
    assert Clayton(-0.5).cdf(u) == exactly([x**2 for x in rest])
    assert Clayton(-0.5).pdf(u) == exactly([0, 0, *(0.5 / np.sqrt(u[2:].prod(axis=1)))])


def test_a_negative_clayton_in_three_dimensions():
    copula = Clayton(-0.5, dim=3)
    u = [(0.9, 0.8, 0.7), (0.1, 0.2, 0.9), (0.25, 0.25002, 0.9999601), (1e-9, 1, 1 - 1e-7)]
    with mp.workdps(50):
        assert copula.cdf(u) == exactly([textbook.cdf(copula, *x) for x in u])


@pytest.mark.parametrize("theta", [1.01, 2, 9])
def test_sibuya_frailties_are_exact_quantiles(theta):
    depths = np.random.default_rng(0).standard_exponential(20_000)
    k = np.rint(np.exp(_log_sibuya(depths, theta, 1 - 1 / theta)))
    survival = np.cumprod(1 - 1 / theta / np.arange(1, 1001))
    assert (k.clip(max=1001) == 1 + np.searchsorted(-survival, -np.exp(-depths))).all()


class Logistic(ExtremeValue):
    def pickands(self, w):
        return (w**2.5 + (1 - w) ** 2.5) ** (1 / 2.5)


class Cancelling(Copula):
    def formula(self, u, v):
        """The Frank copula at θ = 1e-7, of which floats lose seven digits."""
        theta = sp.Rational(1, 10**7)
        first, second, whole = (sp.exp(-theta * x) - 1 for x in (u, v, 1))
        return -sp.log(1 + first * second / whole) / theta


@pytest.mark.parametrize(
    ("mine", "known"), [(Logistic(), Gumbel(2.5)), (Cancelling(), Frank(1e-7))]
)
def test_a_formula_of_ones_own(mine, known):
    assert mine.cdf(POINTS) == exactly(known.cdf(POINTS))
    assert mine.pdf(POINTS) == exactly(known.pdf(POINTS))
    at, sides = (0.31234, 0.77123), np.geomspace((0.2, -0.3), (2e-6, -3e-6), 6)
    assert mine.mass(at, sides) == pytest.approx(known.mass(at, sides), rel=1e-8, abs=0)
    rate = mine.rate(at, (1, -1))
    assert (rate.index, float(rate.constant)) == (2, pytest.approx(known.pdf(at), rel=1e-12))


def test_an_error_names_the_users_class():
    class TooStrong(Copula):
        def formula(self, u, v):
            return u * v * (1 + 3 * (1 - u) * (1 - v))

    with pytest.raises(ValueError, match=r"^TooStrong\(\) is not a distribution function"):
        TooStrong().cdf((0.3, 0.6))


def test_margins_far_out():
    law = pp.SklarLaw(Gaussian(-0.7), [stats.norm(), stats.norm()])
    normal = stats.multivariate_normal(cov=[[1, -0.7], [-0.7, 1]])
    z = np.array([(0.3, -1), (3.7, 3.8), (-9, 8.5), (9, -2), (-4, -4), (-9, 8.5)])
    assert law.logpdf(z) == pytest.approx(normal.logpdf(z), abs=1e-9)
    assert law.cdf(z) == pytest.approx(pp.as_law(normal).cdf(z), rel=1e-9, abs=0)


@pytest.mark.parametrize(
    "u", [(0.3, np.nan), np.array([[0.3, np.nan]]), (0.3, 1.2), np.full((2, 1), 0.5)]
)
def test_bad_points_are_refused(u):
    for function in Gumbel(2).cdf, Gumbel(2).pdf:
        with pytest.raises(ValueError, match=r"NaN|unit cube|shape"):
            function(u)


@pytest.mark.parametrize("rtol", [None, 1e-12, 0.5])
def test_a_bad_tolerance_is_refused_at_ordinary_points_too(rtol):
    with pytest.raises((TypeError, ValueError), match="rtol"):
        Gumbel(2).cdf((0.3, 0.6), rtol=rtol)
