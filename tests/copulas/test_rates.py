"""Declared rates, against the table, the symbolic engine and masses far below floats."""

import itertools

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from pointproc.copulas import (
    AMH,
    Clayton,
    Frank,
    Galambos,
    Gaussian,
    Gumbel,
    HuslerReiss,
    Joe,
    MarshallOlkin,
    Plackett,
    Student,
)
from pointproc.copulas._backend.sides import Sides
from tests.copulas import textbook
from tests.helpers import assert_fills_box, assert_mean, close, reference

ROWS = [row for row in reference("rates") if row["kind"] == "copula"]
CHAIN = [[1, 0.6, -0.3], [0.6, 1, 0.2], [-0.3, 0.2, 1]]
SHAPE = np.array([0.4, 2.5, 1.3])


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["id"])
def test_reference(row):
    copula, at = textbook.build(row, sp.S), sp.S(row["centre"])
    if row["status"] != "regular":
        with pytest.raises(pp.NoMass if row["status"] == "no_mass" else pp.NotRegularlyVarying):
            copula.rate(at, row["orthant"])
        return
    rate, (point, value) = copula.rate(at, row["orthant"]), row["W_check"].values()
    found = [float(x) for x in (rate.index, rate.log_power, rate.constant)]
    assert found == close([row["alpha"], row["log_power"], row["constant"]])
    assert rate(point) == close(value)
    assert float(rate.W.subs(dict(zip(rate.variables, point, strict=True)))) == close(value)
    assert rate.singular == row["singular"]


def misfit(copula, at, depth):
    """Return the log of the mass over its asymptote, for sides of exp(-depth) times SHAPE."""
    at, t = np.array(at), SHAPE[: len(at)]
    rate, width = copula.rate(at, np.where(at == 1, -1, 1)), np.log(t) - depth
    with np.errstate(all="ignore"):
        log_mass = copula.backend.log_mass(
            Sides(*np.array([[np.log(at)], [width], [np.log1p(-at)]]))
        )
    size = float(rate.log_power) * np.log(depth) - float(rate.index) * depth
    W = rate.W.xreplace(dict(zip(rate.variables, t, strict=True)))
    log_W = np.log(rate(t) if W.has(sp.Integral) else float(W))
    return log_mass[0] - size - rate.log_constant_at(-depth) - log_W


@pytest.mark.parametrize(
    ("copula", "depth", "tolerance"),
    [
        (Clayton(0.01), 1e4, 1e-7),
        (Clayton(1.5, 3), 100, 1e-8),
        (Frank(-7), 100, 1e-8),
        (Frank(3, 3), 100, 1e-8),
        (Joe(2.5, 3), 100, 1e-8),
        (Plackett(0.2), 100, 1e-8),
        (Gumbel(2.5, 3), 1e6, 1e-4),
        (Galambos(1.5), 1e6, 1e-4),
        (HuslerReiss(1), 1e6, 1e-2),
        (Gaussian(0.6), 1e8, 1e-2),
        (Gaussian(-0.4), 1e8, 1e-2),
        (Student(-0.4, 2.5), 100, 1e-8),
        (Student(0.7, 60), 2000, 1e-7),
    ],
    ids=str,
)
def test_every_corner_edge_and_inner_point(copula, depth, tolerance):
    levels = [(0, 0.3, 1), (0, 0.8, 1), (0, 0.5, 1)][: copula.dim]
    for at in itertools.product(*levels):
        if isinstance(copula, HuslerReiss) and at.count(1) == 1:
            with pytest.raises(pp.NotRegularlyVarying):
                misfit(copula, at, depth)
        else:
            assert (
                abs(misfit(copula, at, 1000 if 0 not in at and depth == 1e6 else depth)) < tolerance
            ), at


@pytest.mark.parametrize("at", [(0, 0, 0), (1, 0, 1), (0, 0.3, 1), (0.2, 0.3, 0), (0.2, 0.3, 0.9)])
def test_correlation_matrices(at):
    assert abs(misfit(Gaussian(CHAIN), at, 1e7)) < 0.03
    assert abs(misfit(Student(CHAIN, 3), at, 100)) < 1e-7


@pytest.mark.parametrize("rho", [0.6, 0.5], ids=["beyond its threshold", "on its threshold"])
def test_a_gaussian_tail_that_the_others_bring_about(rho):
    copula = Gaussian([[1, 0, rho], [0, 1, rho], [rho, rho, 1]])
    rate = copula.rate((1, 1, 1), (-1, -1, -1))
    assert (rate.index, rate.constant, rate.singular) == (2, 1 if rho > 0.5 else sp.S.Half, True)
    assert abs(misfit(copula, (1, 1, 1), 1e7)) < 0.01


@pytest.mark.parametrize(
    "copula",
    [
        MarshallOlkin(0.25, 0.5),
        MarshallOlkin(0.5, 0.5),
        MarshallOlkin(1, 0.5),
        Clayton(-0.5),
        AMH(-1),
    ],
    ids=str,
)
def test_rates_of_singular_and_vanishing_families_follow_their_masses(copula):
    for at in itertools.product((0, 0.25, 1), (0, 0.25, 0.5, 1)):
        for orthant in copula.orthants_at(copula.centre(at)):
            log_mass = copula.log_mass(at, 1e-80 * SHAPE[:2] * orthant)
            if log_mass == -np.inf:
                with pytest.raises(pp.NoMass):
                    copula.rate(at, orthant)
                continue
            rate = copula.rate(at, orthant)
            expected = (
                rate.log_constant + float(rate.index) * np.log(1e-80) + np.log(rate(SHAPE[:2]))
            )
            assert log_mass == pytest.approx(expected, abs=1e-7), (at, orthant)


def test_free_parameters():
    rho, theta = sp.Symbol("rho", real=True), sp.Symbol("theta", positive=True)
    rate = Gaussian(rho).rate((1, 1), (-1, -1))
    assert (
        sp.simplify(rate.index - 2 / (1 + rho))
        == sp.simplify(rate.log_power + rho / (1 + rho))
        == 0
    )
    assert float(rate.subs({rho: 0.5}).constant) == close(1.117502744523996)
    assert Gumbel(theta).tail_dependence().chi == 2 - 2 ** (1 / theta)
    with pytest.raises(ValueError, match="holds only"):
        Gumbel(theta).rate((1, 1), (-1, -1)).subs({theta: 1})


def test_tail_coefficients():
    def numbers(tail):
        return [float(x) for x in (tail.chi, tail.chi_bar, tail.eta, tail.order)]

    assert numbers(Gaussian(-0.2).tail_dependence()) == close([0, -0.2, 0.4, 2.5])
    assert numbers(Clayton(2).tail_dependence((0, 0))) == close([2**-0.5, 1, 1, 1])
    assert numbers(Clayton(2).rotated(90).tail_dependence((1, 0))) == close([2**-0.5, 1, 1, 1])
    assert numbers(Clayton(-0.5).tail_dependence((0, 0))) == [0, -1, 0, np.inf]
    chi = 2 * stats.t.sf(np.sqrt(5 * 0.7 / 1.3), 5)
    assert numbers(Student(0.3, 4).tail_dependence()) == close([chi, 1, 1, 1])
    with pytest.raises(ValueError, match="corner"):
        Clayton(2).tail_dependence((0.5, 1))


def test_scales_at_a_corner():
    assert pp.PoissonLimit(Frank(2), (1, 1)).scale(10**20) == close(
        1e-10 * (2 / -np.expm1(-2)) ** -0.5
    )
    assert pp.PoissonLimit(Gumbel(2), (1, 1)).scale(10**20) == close(1e-20 / (2 - np.sqrt(2)))


def test_a_slow_factor_that_is_no_power_of_the_logarithm():
    limit = pp.PoissonLimit(Gaussian(0.6), (0, 0.2))
    rate, a = limit.rates[1, 1], limit.scale(10**15, (1, 1))
    assert rate.drifts
    assert not rate.parameters
    assert "a_n" not in rate.latex()
    assert 1e15 * Gaussian(0.6).mass((0, 0.2), (a, a)) == close(1)
    with pytest.raises(ValueError, match="no closed form"):
        limit.asymptotic_scale(10**15, (1, 1))


def test_the_published_gaussian_scale_drifts_and_ours_does_not():
    copula, sizes = Gaussian(0.5), 10.0 ** np.arange(2, 13, 2)
    printed = sizes * copula.mass((1, 1), -np.outer(sizes**-0.75, (1, 1)))
    assert printed.round(2).tolist() == [0.64, 0.54, 0.49, 0.45, 0.42, 0.40]
    limit = pp.PoissonLimit(copula, (1, 1))
    assert [limit.empirical(n).mean(pp.Box((-1, -1))) for n in sizes] == close([1] * 6)


@pytest.mark.parametrize("rho", [-0.6, 0.5])
def test_exact_draws_from_the_gaussian_corner_of_a_vast_sample(rho):
    limit, n = pp.PoissonLimit(Gaussian(rho), (1, 1)), 10**15
    process, a, side = limit.empirical(n), limit.scale(n), 4000 ** ((1 + rho) / 2)
    assert_mean(process.simulate([pp.Box((-1, -1))], size=20_000, rng=0), 1)

    def tail(s, t):  # a quadrature of the conditional normal tail, in SciPy
        h, k, x = (
            stats.norm.isf(a * s),
            stats.norm.isf(a * t),
            np.linspace(0, 5, 2001)[:, None, None],
        )
        return (
            np.trapezoid(
                stats.norm.pdf(h + x) * stats.norm.sf((k - rho * (h + x)) / np.sqrt(1 - rho**2)),
                x,
                axis=0,
            )
            * n
        )

    points = process.sample(pp.Box((-side, -side)), rng=0).points
    assert len(points) > 1000
    assert_fills_box(points, tail, (-side, -side))
