"""Masses, distribution functions and densities, against tables and mpmath."""

import pickle

import mpmath as mp
import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import pointproc as pp
from pointproc.copulas import (
    AMH,
    FGM,
    Clayton,
    Comonotone,
    Countermonotone,
    Frank,
    Galambos,
    Gaussian,
    Gumbel,
    HuslerReiss,
    Independence,
    Joe,
    MarshallOlkin,
    Plackett,
    Student,
)
from tests.copulas import textbook
from tests.helpers import close, close_log, reference

FORMULAS = [
    *map(Clayton, [1e-13, 2, 200]),
    Clayton(0.5, 4),
    *map(Gumbel, [1 + 1e-9, 1.3, 400]),
    Gumbel(3, 3),
    *map(Frank, [1e-9, 7, -400, 500]),
    Frank(3, 4),
    *map(Joe, [1 + 1e-9, 8]),
    Joe(2, 3),
    *map(AMH, [-1, 0.9999, 1]),
    FGM(-1),
    *map(Plackett, [1e-6, 1 + 1e-9, 1e8]),
    *map(Galambos, [0.02, 1, 300]),
    *map(HuslerReiss, [0.1, 1, 30]),
    MarshallOlkin(0.3, 0.5),
    MarshallOlkin(0.5, 0.5),
    MarshallOlkin(1, 1e-6),
]
ALL = [*FORMULAS, Clayton(-0.5), Gaussian(-0.7), Student(0.4, 3), Countermonotone(), Comonotone(3)]
MATRIX = np.array([[1, 0.6, -0.3], [0.6, 1, 0.2], [-0.3, 0.2, 1]])


@pytest.mark.parametrize("case", reference("joint_tails"), ids=lambda case: case["family"])
def test_reference_corners(case):
    offset = np.where(case["corner"], -1, 1) * np.array(case["x"])
    assert textbook.build(case).log_mass(case["corner"], offset) == close_log(case["log_p"])


@pytest.mark.parametrize("copula", FORMULAS, ids=str)
def test_boxes_anywhere_agree_with_inclusion_exclusion(copula):
    rng, compared = np.random.default_rng(0), 0
    for depth in [1, 3, 8, 40] * 6:
        at = rng.choice([0, 1, 0.125, 0.5, 0.9375], copula.dim)
        upwards = (at == 0) | ((at < 1) & (rng.random(copula.dim) < 0.5))
        offset = np.where(upwards, 1 - at, -at) * 10 ** (-depth * rng.random(copula.dim))
        found, expected = copula.log_mass(at, offset), textbook.log_mass(copula, at, offset, 400)
        assert found < -800 if expected is None else found == close_log(expected)
        compared += expected is not None
    assert compared >= 5


@pytest.mark.parametrize("copula", [*FORMULAS, Clayton(-0.5), Clayton(-0.3, 3)], ids=str)
def test_cdf_keeps_its_digits(copula):
    even = np.random.default_rng(0).random((3, 8, copula.dim))
    u = np.r_[even[0], 10 ** (-20 * even[1] ** 3), 1 - 10 ** (-15 * even[2])]
    with mp.workdps(400):
        expected = [float(textbook.cdf(copula, *map(mp.mpf, row))) for row in u]
    assert copula.cdf(u) == pytest.approx(expected, rel=1e-11, abs=1e-300)


@pytest.mark.parametrize("copula", [x for x in FORMULAS if x.has_density], ids=str)
def test_density_is_the_mass_of_a_tiny_box(copula):
    u = copula.sample(3, rng=0)
    expected = [textbook.log_mass(copula, x, [1e-30] * copula.dim, 600) for x in u]
    assert np.log(copula.pdf(u)) == pytest.approx(
        np.add(expected, 30 * copula.dim * np.log(10)), abs=1e-9
    )


def test_strong_dependence():
    assert Clayton(200).cdf((0.01, 0.01)) == close(0.00996540262828, 1e-11)
    assert Gumbel(400).cdf((0.9, 0.9)) == close(0.899835554297, 1e-11)
    assert Frank(100).cdf((0.7, 0.7)) == close(0.693068528194, 1e-11)


@pytest.mark.parametrize(
    "copula",
    [
        Clayton(1e-13),
        Clayton(0),
        Gumbel(1),
        Frank(0),
        Joe(1),
        Plackett(1),
        Galambos(0),
        HuslerReiss(0),
        AMH(0),
        FGM(0),
        Gaussian(0),
        MarshallOlkin(0, 1),
        Independence(),
    ],
    ids=str,
)
def test_at_and_next_to_independence(copula):
    assert copula.cdf((0.2, 0.6)) == close(0.12, 1e-12)
    assert copula.pdf((0.2, 0.6)) == close(1, 1e-12)
    assert copula.mass((1, 0.5), (-1e-30, 1e-40)) == close(1e-70, 1e-11)


@pytest.mark.parametrize("copula", ALL, ids=str)
def test_arguments_of_zero_and_one(copula):
    u = np.ones((4, copula.dim))
    u[0, :2], u[1, 0], u[2, -1] = (0.3, 0), 0.3, 0.8
    assert copula.cdf(u).tolist() == [0, 0.3, 0.8, 1]
    assert pickle.loads(pickle.dumps(copula)) == copula


def test_densities_on_faces():
    assert Frank(-4).pdf([(0, 0), (1, 0)]) == close([0.0746294414551, 4.07462944146], 1e-11)
    assert FGM(0.5).pdf([(0.2, 0.9), (0, 0)]) == close([1 - 0.5 * 0.6 * 0.8, 1.5])
    assert Clayton(1).pdf([(0, 0.5), (1, 0.3), (1, 1)]) == close([0, 0.6, 2])
    assert Plackett(4).pdf([(0, 0), (0, 1)]) == close([4, 0.25])
    for copula in Gaussian(0.01), Student(0.5, 3), Gumbel(2), HuslerReiss(1):
        assert copula.pdf([(0, 0.2), (1, 0.2)]).tolist() == [0, 0]
    for copula in Clayton(1), Gaussian(0.5), Gumbel(2):
        with pytest.raises(ValueError, match="no limit"):
            copula.pdf((0, 0))


def test_far_student_quantiles():
    line = Student(0.5, 3)._standard.line
    with np.errstate(all="ignore"):
        found = line.quantile(np.log([1e-200, 1e-250]))
    assert found == close([-4.79527572e66, -2.22576982e83])
    assert Student(0.5, 3).mass((0, 0), (1e-250, 1e-250)) == close(0.3125e-250)


@pytest.mark.parametrize("rho", [-0.999, -0.9, -0.3, 0.2, 0.95, 0.99999])
def test_gaussian_cdf_against_mpmath(rho):
    u = np.r_[np.random.default_rng(0).random((5, 2)), [(0.5, 0.5), (0.5, 0.01), (1e-9, 0.99)]]

    def cdf(h, k):  # the correlation runs up from -1, so that every term is positive
        def slope(angle):
            return mp.exp(-(h * h - 2 * h * k * mp.sin(angle) + k * k) / (2 * mp.cos(angle) ** 2))

        top = mp.asin(rho)
        knots = [top - (top + mp.pi / 2) / mp.mpf(2) ** j for j in range(16)]
        scale = slope(top) if rho < 0 else 1
        rise = mp.quad(lambda x: slope(x) / scale, [*knots, top]) * scale / (2 * mp.pi)
        return float(max(mp.ncdf(h) - mp.ncdf(-k), 0) + rise)

    expected = [cdf(*map(mp.mpf, row)) for row in stats.norm.ppf(u)]
    assert Gaussian(rho).cdf(u) == pytest.approx(expected, rel=1e-9, abs=1e-300)


@pytest.mark.parametrize("df", [np.inf, 0.7, 5])
def test_elliptical_orthants_have_closed_forms(df):
    def family(rho, dim=None):
        return Gaussian(rho, dim) if df == np.inf else Student(rho, df, dim)

    angles = np.arcsin(MATRIX[np.triu_indices(3, 1)])
    assert family(MATRIX).cdf([0.5] * 3) == close(1 / 8 + angles.sum() / (4 * np.pi))
    assert family(MATRIX).cdf([0.5, 1, 0.5]) == close(1 / 4 + angles[1] / (2 * np.pi))
    for dim in 4, 30:
        assert family(0.5, dim).cdf([0.5] * dim) == close(1 / (dim + 1))


@pytest.mark.parametrize("df", [np.inf, 2.5])
def test_elliptical_boxes_and_densities_against_scipy(df):
    shape = [[1, -0.6], [-0.6, 1]]
    copula, joint, margin = (
        (Gaussian(-0.6), stats.multivariate_normal(cov=shape), stats.norm())
        if df == np.inf
        else (Student(-0.6, df), stats.multivariate_t(shape=shape, df=df), stats.t(df))
    )
    low, high = margin.ppf([(0.1, 0.45), (0.7, 0.46)])
    expected = integrate.cubature(joint.pdf, low, high, rtol=1e-12).estimate
    assert copula.mass((0.1, 0.45), (0.6, 0.01)) == close(expected)
    density = joint.pdf(low) / margin.pdf(low).prod()
    assert copula.pdf((0.1, 0.45)) == close(density)
    assert copula.mass((0.1, 0.45), (1e-100, -1e-9)) == close(density * 1e-109)


def test_a_common_correlation_agrees_with_the_general_method():
    almost = np.full((4, 4), 0.4) + 0.6 * np.eye(4)
    almost[0, 1] = almost[1, 0] = 0.4 + 1e-13
    at, offset = (0, 1, 0.3, 0), (1e-8, -1e-3, 1e-20, 0.2)
    assert Gaussian(0.4, 4).log_mass(at, offset) == close_log(Gaussian(almost).log_mass(at, offset))
    assert Student(0.4, 4, 4).log_mass(at, offset) == close_log(
        Student(almost, 4).log_mass(at, offset)
    )


@pytest.mark.parametrize(
    "copula", [Clayton(2, 20), Gumbel(2, 20), Frank(4, 20), Joe(3, 20)], ids=str
)
def test_upper_corner_in_twenty_dimensions(copula):
    with mp.workdps(300):
        level = 1 - mp.mpf(1e-6)
        terms = (
            (-1) ** k * mp.binomial(20, k) * textbook.cdf(copula, *[level] * k, 1, 1)
            for k in range(21)
        )
        expected = mp.log(mp.fsum(terms))
    assert copula.log_mass([1] * 20, [-1e-6] * 20) == close_log(expected)


def test_singular_mass_on_its_curve():
    assert Comonotone().mass((0.25, 0.5), (0.25, 0.1)) == 0
    assert Countermonotone().cdf((0.25, 0.75 + 2.0**-40)) == close(2.0**-40)
    assert Countermonotone().mass((1 / 3, 2 / 3), (3e-200, -2e-200)) == close(2e-200)
    assert Countermonotone().mass((1 / 3, 2 / 3), (1e-9, 1e-9)) == 0
    # At (1/4, 1/2) with a = 1/4 and b = 1/2, the curve has 2**-2.5 of mass per unit of log Z.
    assert MarshallOlkin(0.25, 0.5).mass((0.25, 0.5), (1e-200, 3e-200)) == close(2**-2.5 * 1e-200)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotations_turn_the_square_anticlockwise(degrees):
    base, (u, v) = MarshallOlkin(0.2, 0.7), (0.3, 0.6)
    expected = {
        90: v - base.cdf((v, 1 - u)),
        180: u + v - 1 + base.cdf((1 - u, 1 - v)),
        270: u - base.cdf((1 - v, u)),
    }[degrees]
    turned = base.rotated(degrees)
    assert turned.cdf((u, v)) == close(expected)
    assert float(turned.formula(sp.S(u), sp.S(v))) == close(expected)


def test_logpdf_takes_what_pdf_takes():
    copula = Gumbel(2)
    assert copula.logpdf([0.3, 0.6]) == close(np.log(copula.pdf((0.3, 0.6))))
    assert copula.logpdf([(0.3, 1.5)]).tolist() == [-np.inf]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: FGM(1.1), "at most 1"),
        (lambda: Clayton(-0.6, dim=3), "at least -1/2"),
        (lambda: Gumbel(0.5), "at least 1"),
        (lambda: Gumbel(np.inf), "finite"),
        (lambda: Frank(-1, dim=3), "at least 0"),
        (lambda: Plackett(0), "positive"),
        (lambda: Joe(np.nan), "NaN"),
        (lambda: Gaussian(1), "Comonotone"),
        (lambda: Gaussian([[1, 0.5], [0.4, 1]]), "symmetric"),
        (lambda: Gaussian([[1, 2], [2, 1]]), "positive definite"),
        (lambda: Gaussian(MATRIX, dim=2), "2 by 2"),
        (lambda: Student(0.5, 0), "df"),
        (lambda: Independence(10**6), "limit"),
        (lambda: FGM(0).cdf((2, 0.5)), "unit cube"),
        (lambda: Comonotone().pdf((0.5, 0.5)), "no density"),
        (lambda: Gumbel(sp.Symbol("a")).cdf((0.5, 0.5)), "free symbols"),
        (lambda: Gumbel(2, 3).rotated(90), "reflected"),
        (lambda: Gumbel(2).reflected(2), "distinct"),
        (lambda: Gaussian(-0.05, 10).cdf([0.5] * 10), "limit is"),
        (lambda: Student(0.5, 0.2).mass((0, 0), (1e-200, 1e-200)), "range of floats"),
        (lambda: pp.SklarLaw(FGM(0), [stats.norm()]), "dimension"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
