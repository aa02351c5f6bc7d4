"""Monotone maps, and centres at infinity."""

import pickle

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from tests.helpers import assert_counts_follow, assert_mean, assert_uniform, close, x, y

INF = np.inf
t1, t2 = sp.symbols("t1 t2", positive=True)


@pytest.mark.parametrize(
    ("base", "formula", "image"),
    [
        (stats.norm(), sp.exp(x), stats.lognorm(1)),
        (stats.uniform(), -sp.log(x), stats.expon()),
        (stats.expon(), x**2, stats.weibull_min(0.5)),
        (stats.hypsecant(), sp.exp(x), stats.halfcauchy()),
        (pp.CdfLaw(1 - sp.exp(-x), {x: (0, sp.oo)}), 1 / x, stats.invweibull(1)),
    ],
    ids=["exp", "falling", "square", "no formula", "cdf"],
)
def test_mapped_laws_are_the_known_ones(base, formula, image):
    law = pickle.loads(pickle.dumps(pp.as_law(base).mapped({x: formula})))
    assert law.mass(1, [1e-40, INF, -INF]) == close(
        [1e-40 * image.pdf(1), image.sf(1), image.cdf(1)]
    )
    assert_uniform(image.cdf(law.sample(3000, rng=0)))
    assert_uniform(image.sf(2 + law.sample_box(2, INF, 3000, rng=0)) / image.sf(2))
    assert law.logpdf(np.array([[0.7]])) == close([image.logpdf(0.7)])


def test_rates_follow_maps():
    assert pp.as_law(stats.norm()).mapped({x: x**3}).rate(0, -1).index == sp.Rational(1, 3)
    rate = pp.copulas.Clayton(2).mapped({x: x**2, y: -sp.log(y)}).rate((0, 0), (1, 1))
    assert sp.sqrt(t1) ** 3 * t2 == rate.W
    pareto = pp.copulas.Clayton(1).mapped({x: 1 / x, y: 1 / y})
    assert pareto.rate((INF, INF), (-1, -1))((1, 3)) == close(1.5)


@pytest.mark.parametrize("formula", [x**2, 1 / x, sp.log(x), x * y])
def test_other_maps_are_refused(formula):
    with pytest.raises(ValueError, match="map"):
        pp.as_law(stats.norm()).mapped({x: formula})


@pytest.mark.parametrize(
    ("law", "at", "index", "constant"),
    [
        (stats.pareto(3, scale=2), INF, 3, 8),
        (stats.cauchy(5), -sp.oo, 1, 1 / sp.pi),
        (stats.t(2), INF, 2, sp.S.Half),
        (stats.genextreme(-0.5), INF, 2, 4),
        (
            pp.MixtureLaw([stats.norm(), stats.t(2), stats.uniform(-5)], [0.5, 0.25, 0.25]),
            INF,
            2,
            0.125,
        ),
        (pp.ProductLaw([stats.pareto(2), stats.expon()]), (INF, 0), 3, 1),
    ],
)
def test_heavy_tails(law, at, index, constant):
    rate = pp.PoissonLimit(law, at).rate
    assert rate.index == index
    assert float(rate.constant) == close(float(constant))


@pytest.mark.parametrize(
    ("law", "at", "error"),
    [
        (stats.norm(), INF, pp.NotRegularlyVarying),
        (stats.gumbel_r(), -INF, pp.NotRegularlyVarying),
        (pp.CdfLaw(1 / (1 + sp.exp(-x)), {x: (-sp.oo, sp.oo)}), -INF, pp.NotRegularlyVarying),
        (stats.uniform(), INF, pp.NoMass),
        (stats.expon(), -INF, pp.NoMass),
    ],
)
def test_light_and_absent_tails(law, at, error):
    with pytest.raises(error):
        pp.PoissonLimit(law, at)


def test_the_maximum_of_a_heavy_tail_is_frechet():
    limit = pp.PoissonLimit(stats.pareto(3), INF)
    assert limit.scale(10**18) == close(1e-6)
    # No point in [-t, 0] means that the maximum is below 1 / (t a_n).
    counts = limit.empirical(10**18).simulate([pp.Box(-1.2)], 20_000, rng=0)[:, 0]
    assert_counts_follow(counts, stats.poisson(1.2**3))


def test_paths_and_compensators_at_infinity():
    N, sample, S = (
        pp.EmpiricalPointProcess(stats.cauchy(), 4, INF),
        [-3, 0.5, 2, 10],
        stats.cauchy.sf,
    )
    assert list(N.observe(sample).points[:, 0]) == [-INF, -2, -0.5, -0.1]
    expected = -np.log1p(-S([1, 1, 2, 10])).sum()  # the sweep comes down from infinity to 1
    assert pp.StarCompensator(N).observe(sample)(-1) == close(expected)


def test_both_tails_and_the_middle_share_one_sample():
    processes = pp.JointLimit(stats.t(2), [-INF, 0, INF]).empirical(20)
    filtration = pp.JointFiltration(processes, 1.5)
    values = processes.simulate([pp.Cube(1, 1)], 40_000, rng=0)[:, :, 0]
    assert_mean((values[:, 0] - 1) * (values[:, 2] - 1), -1 / 20)
    martingale = processes[2] - pp.StarCompensator(processes[2], filtration)
    assert_mean(martingale.simulate([pp.Box(-1)], 20_000, rng=0) ** 2, 1)
