import pickle

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from tests.helpers import (
    SQUARE,
    UNIT,
    assert_counts_follow,
    assert_fills_box,
    assert_mean,
    close,
    x,
    y,
)

TWO_SIDED = pp.DensityLaw(
    sp.Piecewise((1 / (4 * sp.sqrt(-x)), x < 0), (3 * x**2 / 2, True)), {x: (-1, 1)}
)


def test_the_main_job():
    limit = pp.PoissonLimit(pp.DensityLaw(x + y, SQUARE), at=(0, 0))
    A = pp.Box((2, 1))
    assert (limit.rate.index, str(limit.rate.W)) == (3, "t1*t2*(t1 + t2)/2")
    assert (limit.scale(10**15), limit.mean(A)) == (1e-5, 3.0)
    N = limit.empirical(n=10**15)
    assert A.contains(N.sample(A, rng=0).points).all()
    assert_counts_follow(N.simulate([A], size=10_000, rng=0)[:, 0], stats.poisson(3))
    assert pickle.loads(pickle.dumps(limit)).scale(1000) == close(0.1)


def test_each_orthant_has_its_own_rate_and_scale():
    limit = pp.PoissonLimit(TWO_SIDED, 0)
    assert {side: rate.index for side, rate in limit.rates.items()} == {(1,): 3, (-1,): sp.S.Half}
    assert [limit.scale(2000, side) for side in (1, -1)] == close([0.1, 1e-6])
    assert limit.mean(pp.Cube(4, 1)) == close(64 + 2) == limit.empirical(2000).mean(pp.Cube(4, 1))
    with pytest.raises(ValueError, match="orthant"):
        limit.scale(100)


def test_a_massless_orthant_has_no_scale_and_no_points():
    gap = pp.MixtureLaw([stats.uniform(), stats.uniform(2)], [0.5, 0.5])
    limit = pp.PoissonLimit(gap, at=1)
    assert limit.mean(pp.Box(100)) == limit.empirical(10).mean(pp.Box(100)) == 0
    with pytest.raises(pp.NoMass, match="no scale"):
        limit.scale(10, 1)
    with pytest.raises(pp.NoMass, match="no mass near"):
        pp.PoissonLimit(gap, at=1.5)


@pytest.mark.parametrize("n", [3, 10**6, 10**18, 10**200])
def test_the_scale_is_the_exact_root_not_the_asymptote(n):
    a = pp.PoissonLimit(pp.DensityLaw(-sp.log(x), UNIT), 0).scale(n)
    assert n * a * (1 - np.log(a)) == close(1, 1e-10)


def test_scales_at_the_extremes():
    assert pp.PoissonLimit(stats.uniform(0, 3), 0).scale(1) == close(3)
    with pytest.raises(ValueError, match="too small"):
        pp.PoissonLimit(stats.norm(), 9).scale(100, 1)
    with pytest.raises(pp.AccuracyError, match="range of floats"):
        pp.PoissonLimit(stats.gamma(0.01), 0).scale(10**9)


@pytest.mark.parametrize(
    ("law", "at", "corner", "W"),
    [
        (lambda: stats.beta(2, 0.5), 1, (-1e7,), np.sqrt),
        (lambda: pp.copulas.Clayton(2), (0, 0), (4e3, 6e3), lambda s, t: (s**-2 + t**-2) ** -0.5),
        (lambda: pp.CdfLaw(sp.Min(x, y), SQUARE), (1, 1), (-3e3, -5e3), np.minimum),
        (lambda: pp.copulas.FGM(1), (0, 1), (10, -20), lambda s, t: s * t * (s + t)),
    ],
    ids=["unbounded", "tail dependent", "singular", "vanishing"],
)
def test_draws_from_the_limit(law, at, corner, W):
    points = pp.PoissonLimit(law(), at).sample(pp.Box(corner), rng=0).points
    assert len(points) > 2500
    assert_fills_box(points, W, corner)


def test_distinct_centres_are_independent_in_the_limit_only():
    joint, A = pp.JointLimit(stats.uniform(), at=[0.25, 0.75]), pp.Box(1)
    values = joint.simulate([A, pp.Box(-2)], 20_000, rng=0)
    assert values.shape == (20_000, 2, 2)
    assert_counts_follow(values[:, 1, 1], stats.poisson(2))
    assert_mean((values[:, 0, 0] - 1) * (values[:, 1, 0] - 1), 0)
    values = joint.empirical(5).simulate([A], 40_000, rng=0)
    assert_mean((values[:, 0, 0] - 1) * (values[:, 1, 0] - 1), -1 / 5)
    assert pickle.loads(pickle.dumps(joint)) == joint
    with pytest.raises(ValueError, match="distinct"):
        pp.JointLimit(stats.norm(), [0, 0.0])


@pytest.mark.parametrize(
    ("n", "p"),
    [(10, 0.3), (1, 0.5), (4, 1.0), (300, 0.99), (50, 0.9), (2000, 0.2), (10**18, 3e-18)],
)
def test_total_variation_against_the_plain_sum(n, p):
    with mpmath.workdps(80):
        chance = mpmath.mpf(p)
        mean, gaps = n * chance, []
        for k in range(int(2 * mean) + 80):
            binomial = mpmath.binomial(n, k) * chance**k * (1 - chance) ** (n - k) if k <= n else 0
            gaps.append(abs(binomial - mean**k * mpmath.exp(-mean) / mpmath.factorial(k)))
        assert pp.poisson_distance(n, p) == close(float(sum(gaps) / 2))


def test_convergence():
    n = np.array([10, 10**3, 10**18])
    report = pp.PoissonLimit(stats.expon(), 0).convergence(pp.Box(2), n=n, size=4000, rng=0)
    assert report.limit_mean == 2
    assert report.mean == close(2 - 1 / n)
    assert report.total_variation[0] == close(pp.poisson_distance(10, 0.19))
    # One point adds min(Y, c) with c = 2 a, whose variance is 1 - 2 c exp(-c) - exp(-2 c).
    c = -2 * np.log1p(-1 / n[:2])
    spread = np.sqrt(n[:2] * (1 - 2 * c * np.exp(-c) - np.exp(-2 * c)))
    assert report.compensator_std[:2] == close(spread, 0.1)  # 6 standard errors
    assert report.compensator_mean == pytest.approx(report.mean, abs=5 * spread[0] / np.sqrt(4000))
    assert "TV to Poisson(n F)" in str(report)
    assert list(report.plot().lines[1].get_ydata()) == list(report.total_variation)


def test_convergence_without_a_density_leaves_the_compensator_out():
    limit = pp.PoissonLimit(pp.CdfLaw(sp.Min(x, y), SQUARE), (0, 0))
    report = limit.convergence(pp.Box((2, 3)), n=[100], rng=0)
    assert report.mean == close([2])
    assert report.compensator_mean is None
    assert "no density" in str(report)


def test_the_closed_scale_has_its_logarithm():
    limit, n = (
        pp.PoissonLimit(pp.CdfLaw(x**2 * (1 - 2 * sp.log(x)), UNIT), 0),
        sp.Symbol("n", positive=True),
    )
    assert sp.simplify(limit.rate.scale**2 * n * sp.log(n)) == 1
    assert limit.asymptotic_scale(10**6) == close((1e6 * np.log(1e6)) ** -0.5)
    errors = [limit.asymptotic_scale(10**k) / limit.scale(10**k) - 1 for k in (10, 100, 500)]
    assert errors[0] > errors[1] > errors[2] > 0
    assert errors[2] < 0.005


def test_normalising_by_the_index_alone():
    limit = pp.PoissonLimit(stats.beta(2, 3), 0, normalisation="index")
    assert limit.scale(10**4) == close(0.01)
    assert limit.rate.omega == sp.sqrt(6)
    assert limit.mean(pp.Box(2)) == close(6 * 4)  # omega**index, and not omega
    assert limit.empirical(10**30).mean(pp.Box(2)) == close(24)
    with pytest.raises(ValueError, match="logarithmic"):
        pp.PoissonLimit(pp.DensityLaw(-sp.log(x), UNIT), 0, normalisation="index")


def test_a_limit_explains_itself():
    limit = pp.PoissonLimit(stats.expon(), 0)
    assert all(part in limit._repr_latex_() for part in ("F(B_h)", "W(t)", "intensity", "a_n"))
    W, finite = limit.plot(n=[10]).lines
    assert W.get_ydata() == close(W.get_xdata())
    assert finite.get_ydata() == close(10 * (1 - 0.9 ** finite.get_xdata()))
