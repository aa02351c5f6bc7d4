import math
import pickle

import numpy as np
import pytest
import sympy as sp
from scipy import special, stats

import pointproc as pp
from pointproc.laws.tails import domains, scipy_ends
from pointproc.laws.tails.far_quantiles import Tail
from tests.helpers import assert_counts_follow, assert_mean, assert_uniform, close, x

n = domains.N
k, s = sp.symbols("k s", positive=True)
ROOT = sp.sqrt(2 * sp.log(n))
NORMAL = ROOT - (sp.log(sp.log(n)) + sp.log(4 * sp.pi)) / (2 * ROOT)
HALF_LINE = {x: (0, sp.oo)}
TEXTBOOK = {
    "gamma": (
        lambda: pp.DensityLaw(x ** (k - 1) * sp.exp(-x) / sp.gamma(k), HALF_LINE),
        1,
        sp.log(n) + (k - 1) * sp.log(sp.log(n)) - sp.loggamma(k),
    ),
    "weibull": (
        lambda: pp.DensityLaw(k / s * (x / s) ** (k - 1) * sp.exp(-((x / s) ** k)), HALF_LINE),
        s / k * sp.log(n) ** (1 / k - 1),
        s * sp.log(n) ** (1 / k),
    ),
    "normal": (lambda: stats.norm(1, 2), 2 / ROOT, 1 + 2 * NORMAL),
    "lognormal": (lambda: stats.lognorm(2), 2 * sp.exp(2 * NORMAL) / ROOT, sp.exp(2 * NORMAL)),
}


@pytest.mark.parametrize("name", TEXTBOOK)
def test_closed_forms_are_equivalent_to_the_textbooks(name):
    law, a, b = TEXTBOOK[name]
    found_a, found_b = pp.MaximaLimit(law()).asymptotic_norming
    far = {sp.log(n): sp.Float(1e12, 50), k: sp.Rational(7, 3), s: 3}
    assert abs((found_a / a).xreplace(far).evalf(30) - 1) < 1e-6
    assert abs(((found_b - b) / a).xreplace(far).evalf(30)) < 1e-6


def test_the_guards_catch_planted_errors():
    tail = Tail(pp.as_law(stats.norm()), 1)
    assert domains._is_norming(tail, 1 / ROOT, NORMAL)
    assert not domains._is_norming(tail, 1 / ROOT, ROOT)
    assert not domains._is_norming(tail, 1 / ROOT, NORMAL + 0.1 / ROOT)
    assert not domains._is_norming(tail, 1.1 / ROOT, NORMAL)
    with pytest.raises(pp.RateUndecided, match="not settling"):
        domains._confirm_index(Tail(pp.as_law(stats.t(50)), 1), 0.0, is_derived=True)


@pytest.mark.parametrize("name", scipy_ends.DENSITIES)
def test_the_densities_agree_with_scipy(name):
    special_shapes = {"truncweibull_min": [2.5, 0.2, 2], "skewcauchy": [0.4], "wrapcauchy": [0.3]}
    family = getattr(stats, name)
    shapes = special_shapes.get(name, [1.3, 2.6, 0.7][: family.numargs])
    density, *ends = scipy_ends.DENSITIES[name](x, *map(sp.nsimplify, shapes))
    assert np.array(ends, dtype=float) == pytest.approx(family.support(*shapes))
    for point in family.ppf([0.02, 0.8], *shapes):
        assert float(density.subs(x, point)) == close(family.pdf(point, *shapes))


def test_the_kth_largest_is_exact_at_n():
    limit, size = pp.MaximaLimit(stats.norm()), 10**100
    a, b = limit.norming(size)
    top = limit.largest(3, size=3000, n=size, rng=1)
    means = np.exp(special.log_ndtr(-(b + a * top)) + math.log(size))
    assert_uniform(special.gammainc(3, means[:, 2]))
    assert limit.cdf(top[0, 2], k=3, n=size) == close(special.gammaincc(3, means[0, 2]))
    a, b = limit.norming(4)
    assert_uniform(
        stats.beta(3, 2).cdf(special.ndtr(b + a * limit.largest(2, 3000, n=4, rng=2)[:, 1]))
    )
    assert limit.cdf(0.5, k=2, n=4) == close(stats.binom(4, stats.norm.sf(b + a / 2)).cdf(1))


def test_minima_and_the_compensator():
    limit = pp.MaximaLimit(stats.expon(), lower=True)
    assert limit.norming(10) == close((1 / 9, -math.log(0.9)))
    N, A = limit.empirical(10), pp.Box(-2)
    assert N.observe(np.r_[0.2, np.arange(1, 10)])(A) == 1
    assert_mean((N - pp.StarCompensator(N)).simulate([A], 2000, rng=0), 0)
    assert_counts_follow(limit.simulate([A], 2000, rng=0).ravel(), stats.poisson(2))
    assert pickle.loads(pickle.dumps(limit)) == limit


@pytest.mark.parametrize(
    "copula",
    [pp.copulas.MarshallOlkin(0.3, 0.5), pp.copulas.Gumbel(2, dim=3)],
    ids=str,
)
def test_max_stability_and_the_bounds_of_the_exponent(copula):
    limit = pp.MaximaLimit(copula)  # uniform margins, so the tail masses are 1 - x
    t = np.random.default_rng(0).lognormal(size=(20, copula.dim))
    ell = limit.exponent(1 - t)
    assert ((t.max(axis=1) <= ell * (1 + 1e-9)) & (ell <= t.sum(axis=1))).all()
    assert limit.exponent(1 - 7 * t) == close(7 * ell)
    level = np.linspace(0.3, 0.7, copula.dim)
    for size in (None, 10**12):
        below = (limit.largest(size=3000, n=size, rng=3) <= level).all(axis=1)
        assert_mean(below, limit.cdf(level))


def test_a_tail_that_only_de_haans_condition_decides():
    tail = x**-2 + x**-3 * sp.sin(x)
    limit = pp.MaximaLimit(pp.CdfLaw(1 - tail / tail.subs(x, 10), {x: (10, sp.oo)}))
    a, b = limit.norming(10**6)
    assert (limit.xi, a) == (sp.S.Half, close(b / 2))
    with pytest.raises(pp.RateUndecided, match="oscillates"):
        limit.penultimate(10**6)


def test_refusals():
    with pytest.raises(pp.NotRegularlyVarying, match="MaximaLimit"):
        pp.PoissonLimit(stats.norm(), np.inf)
    with pytest.raises(pp.RateUndecided, match="undecided"):
        pp.MaximaLimit(pp.CdfLaw(1 - sp.exp(-x - sp.sin(x)), HALF_LINE))
    with pytest.raises(ValueError, match="no k-th largest"):
        pp.MaximaLimit(pp.copulas.Gumbel(2)).cdf((0, 0), k=2)


def test_a_mixture_with_unequal_margins_and_a_singular_part():
    equal = pp.SklarLaw(pp.copulas.Comonotone(), [stats.pareto(1)] * 2)
    assert equal.mass((1e20, 0), (np.inf, np.inf)) == close(1e-20)
    apart = pp.ProductLaw([stats.pareto(1, scale=2), stats.pareto(2)])
    limit = pp.MaximaLimit(pp.MixtureLaw([equal, apart], [0.5, 0.5]))
    assert limit.exponent((0, 0)) == close(5 / 3)
