"""The shared tables and polynomials behind many values of H, against independent integrals."""

import itertools

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import pointproc as pp
from pointproc.processes.compensators.hazard_measures import IntegratedHazard
from tests.helpers import SQUARE, close, x, y


@pytest.fixture
def tables_alone(monkeypatch):
    """Fail if any value is handed to the careful quadrature, which would hide a broken table."""
    monkeypatch.setattr(IntegratedHazard, "log_on", lambda *_: pytest.fail("not from a table"))


def on_simplex():
    return pp.DensityLaw(sp.Piecewise((2, x + y < 1), (0, True)), SQUARE)


def simplex_hazard(s, t):
    """The integral of 2 / (1 - u - v)^2 over [0, s] x [0, t]."""
    return 2 * np.log1p(s * t / (1 - s - t))


@pytest.mark.parametrize("layout", ["grid", "scattered"])
def test_many_corners_next_to_a_seam_where_the_hazard_has_a_pole(layout, tables_alone):
    law, rng = on_simplex(), np.random.default_rng(0)
    samples = [law.sample(12, rng=seed) for seed in (0, 1)]
    samples[0][0] = 0.3, 0.698
    ticks = np.linspace(0.01, 1.2, 15)
    is_grid = layout == "grid"
    corners = np.array(list(itertools.product(ticks, ticks))) if is_grid else rng.random((40, 2))
    stops = np.minimum(np.array(samples)[:, :, None], corners)
    expected = simplex_hazard(stops[..., 0], stops[..., 1]).sum(axis=1)
    compensator = pp.StarCompensator(pp.EmpiricalPointProcess(law, 12))
    assert compensator.evaluate(samples, corners) == close(expected)


def test_a_thin_box_keeps_its_digits_beside_a_wide_one():
    corners = np.array([(0.3, 1e-15), (1e-15, 0.3), (0.3, 0.3)])
    path = pp.StarCompensator(pp.SingleJumpProcess(on_simplex())).observe([(0.4, 0.5)])
    assert path(corners) == close(simplex_hazard(*corners.T))


def test_a_seam_without_end(tables_alone):
    """R is exp(-v) (1 + v - u), so the hazard is 1 / (1 + v - u) above the diagonal."""
    law = pp.DensityLaw(
        sp.Piecewise((sp.exp(-y), x < y), (0, True)), dict.fromkeys((x, y), (0, sp.oo))
    )
    value = pp.StarCompensator(pp.SingleJumpProcess(law)).observe([(2, 5)])((9, 9))
    assert value == close(integrate.quad(lambda u: np.log(6 - u), 0, 2)[0])


def test_a_joint_window_whose_side_meets_the_seam(tables_alone):
    law, side = pp.DensityLaw(sp.Piecewise((2, y < x**2), (0.5, True)), SQUARE), 0.6

    def unseen(u, v):
        start = max(u, v**0.5)
        under = (side**3 - start**3) / 3 - v * (side - start) if start < side else 0
        return 0.5 * (side - u) * (side - v) + 1.5 * under

    def slice_at(u, top):
        def hazard(v):
            return (2 if v < u**2 else 0.5) / (1 - unseen(0, 0) + unseen(u, v))

        return integrate.quad(hazard, 0, top, points=[u**2, side**2], epsrel=1e-11)[0]

    def H(s, t):
        return integrate.quad(slice_at, 0, s, (t,), points=[min(s, t**0.5)], epsrel=1e-11)[0]

    N = pp.EmpiricalPointProcess(law, 3)
    path = pp.StarCompensator(N, pp.JointFiltration([N], side))
    value = path.observe([(0.4, 0.1), (0.9, 0.2), (0.1, 0.7)])(pp.Box((0.55, 0.5)))
    assert value == close(2 * H(0.55, 0.5) + H(0.4, 0.1))


@pytest.mark.parametrize("filtration", ["minimal", "joint"])
def test_a_dependent_law_in_three_dimensions(filtration, tables_alone):
    """Clayton's copula at θ = 1, seen downwards from a point, by a plain product rule."""
    at, sample = np.array([0.6, 0.7, 0.5]), np.array([(0.4, 0.55, 0.35), (0.05, 0.05, 0.05)])

    def cdf(*u):
        return 1 / (sum(1 / v for v in u) - 2)

    def mass(low, high):
        sides = [((a, -1), (b, 1)) for a, b in zip(low, high, strict=True)]
        corners = (zip(*corner, strict=True) for corner in itertools.product(*sides))
        return sum(np.prod(signs) * cdf(*u) for u, signs in corners)

    def H(low):
        nodes, weights = np.polynomial.legendre.leggauss(24)
        u = np.ix_(*(a + (b - a) * (nodes + 1) / 2 for a, b in zip(low, at, strict=True)))
        risk = cdf(*u) if filtration == "minimal" else outside + mass(at - 0.25, u)
        hazard = 6 * cdf(*u) ** 4 / (u[0] * u[1] * u[2]) ** 2 / risk
        return hazard @ weights @ weights @ weights * np.prod(at - low) / 8

    outside, corner = 1 - mass(at - 0.25, at + 0.25), np.array([-0.25, -0.2, -0.22])
    N = pp.EmpiricalPointProcess(pp.copulas.Clayton(1, dim=3), 2, at)
    chosen = N.filtration if filtration == "minimal" else pp.JointFiltration([N], 0.25)
    expected = sum(map(H, np.maximum(sample, at + corner)))
    assert pp.StarCompensator(N, chosen).observe(sample)(pp.Box(corner)) == close(expected)


STEPS = pp.MixtureLaw([stats.uniform(), stats.uniform(0.3, 1e-4)], [1 - 1e-6, 1e-6])
LINES = {
    "weibull": (stats.weibull_min(0.5), lambda s, t: (t - s) / (np.sqrt(s) + np.sqrt(t))),
    "heavy": (stats.lomax(0.5), lambda s, t: 0.5 * np.log1p((t - s) / (1 + s))),
    "a faint spike": (
        STEPS,
        lambda s, t: np.log1p(
            ((1 - 1e-6) * (t - s) + 1e-2 * (t.clip(0.3, 0.3001) - s.clip(0.3, 0.3001)))
            / ((1 - 1e-6) * (1 - t) + 1e-2 * (0.3001 - t.clip(0.3, 0.3001)))
        ),
    ),
}


@pytest.mark.parametrize("name", LINES)
def test_many_points_on_a_line_against_closed_forms(name):
    (law, hazard), n = LINES[name], 30_000
    sample = pp.as_law(law).sample(n, rng=0)[:, 0]
    ordered = np.sort(sample)
    gaps = hazard(np.r_[0, ordered[:-1]], ordered) * np.arange(n, 0, -1)
    residuals = pp.diagnostics.time_change(sample, law).residuals
    np.testing.assert_allclose(residuals, gaps, rtol=1e-8)
    path = pp.StarCompensator(pp.EmpiricalPointProcess(law, n)).observe(sample)
    np.testing.assert_allclose(path(sample)[np.argsort(sample)], gaps.cumsum(), rtol=1e-8)


def test_replications_on_both_sides_of_a_line_with_ties():
    samples = np.random.default_rng(0).laplace(size=(3, 900)).round(2)
    t = np.array([0.5, -1, 0, 3, -0.25, 0.5, np.inf])
    N = pp.EmpiricalPointProcess(stats.laplace(), 900)
    ahead = samples[..., None] * np.where(t < 0, -1, 1)
    assert pp.StarCompensator(N).evaluate(samples, t) == close(ahead.clip(0, abs(t)).sum(axis=1))
    assert (N.evaluate(samples, t) == ((ahead >= 0) & (ahead <= abs(t))).sum(axis=1)).all()


@pytest.mark.parametrize("n", [1, 40, 5000])
@pytest.mark.parametrize("scale", [0.2, 1, 1.1])
def test_the_time_change_is_tested_as_scipy_would(n, scale):
    sample = np.random.default_rng(n).exponential(scale, n).round(4)
    found = pp.diagnostics.time_change(sample, stats.expon())
    assert (found.statistic, found.pvalue) == close(stats.kstest(found.residuals, "expon")[:2])


def test_nelson_aalen_on_a_line_by_brute_force():
    rng = np.random.default_rng(0)
    sample, t = rng.normal(size=200).round(1) + 0.05, rng.normal(size=50)
    t[:10] = sample[:10]
    at_risk = (sample * np.sign(sample)[:, None] >= abs(sample)[:, None]).sum(axis=1)
    inside = (sample * t[:, None] > 0) & (abs(sample) <= abs(t)[:, None])
    assert pp.diagnostics.nelson_aalen(sample)(t) == close(inside @ (1 / at_risk))


@pytest.mark.parametrize(
    "law",
    [
        pp.copulas.Independence(dim=6),
        pp.copulas.Gumbel(1, dim=6),
        pp.SklarLaw(pp.copulas.Independence(dim=6), [stats.uniform()] * 6),
    ],
)
def test_an_independence_copula_has_a_product_of_hazards(law):
    sample = np.random.default_rng(0).random((50, 6))
    compensator = pp.StarCompensator(pp.EmpiricalPointProcess(law, 50))
    expected = (-np.log1p(-np.minimum(sample, 0.8))).prod(axis=1).sum()
    assert compensator.observe(sample)(pp.Cube(0.8, 6)) == close(expected)


def test_boxes_of_very_different_sizes_get_tables_of_their_own(tables_alone):
    law = on_simplex()
    path = pp.StarCompensator(pp.EmpiricalPointProcess(law, 50)).observe(law.sample(50, rng=0))
    sides = np.array([[1e-10, 1e-14], [1e-15, 1e-10], [1e-12, 1e-12]])
    values = path([pp.Box(t) for t in [(0.4, 0.4), *sides]])
    # So near the corner, every point is at risk, and R is 1.
    assert values[1:] == close(50 * 2 * sides.prod(axis=1))
