"""SciPy and SymPy are trusted only as far as they can be checked."""

import mpmath
import numpy as np
import pytest
import sympy as sp
import sympy.stats
from scipy import special, stats

import pointproc as pp
from tests.helpers import assert_uniform, close, x


def test_a_cdf_that_is_wrong_at_a_large_shape():
    def density(t):
        return mpmath.exp((10**7 - 1) * mpmath.log(t) - t - mpmath.loggamma(10**7))

    with mpmath.workdps(40):
        expected = float(mpmath.quad(density, [9985000, 9987000, 9989000]))
    assert pp.as_law(stats.gamma(10**7)).mass(9985000, 4000) == close(expected)


def test_a_cdf_draws_and_quantiles_that_underflow():
    law, height = pp.as_law(stats.gennorm(200)), 0.5 / special.gamma(1.005)
    assert law.mass(0.02, 0.5) == close(0.5 * height)
    assert law.quantile(np.array([0.505])) == close([0.005 / height])
    draws = law.sample(20_000, rng=0)
    assert_uniform(draws[np.abs(draws) < 0.05] * 10 + 0.5)


def test_a_far_quantile():
    assert pp.as_law(stats.t(3)).quantile(np.array([1e-200])) == close([-4.79527572e66])


def test_a_sampler_that_ignores_the_density():
    class Mismatched(stats.rv_continuous):
        def _pdf(self, x):
            return 2 * x

        def _rvs(self, size=None, random_state=None):
            return random_state.random(size)

    assert_uniform(pp.as_law(Mismatched(a=0, b=1)).sample(2000, rng=0) ** 2)


def test_a_cdf_that_belongs_to_another_density():
    class Mismatched(stats.rv_continuous):
        def _pdf(self, x):
            return x

        def _cdf(self, x):
            return x**2

    with pytest.raises(ValueError, match="disagrees with its cdf"):
        pp.as_law(Mismatched(a=0, b=1)).mass(0, 0.5)


def test_covariances_are_read_as_scipy_reads_them():
    normal = stats.multivariate_normal([0, 0], [[1, 0], [0.8, 1]])
    assert pp.as_law(normal).pdf([0.3, 1]) == close(normal.pdf([0.3, 1]))
    for seed in range(5):
        B = np.random.default_rng(seed).normal(size=(3, 2))
        with pytest.raises(ValueError, match="singular"):
            pp.as_law(stats.multivariate_normal(cov=B @ B.T, allow_singular=True))


def test_a_float32_correlation():
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(400, 4)) @ rng.normal(size=(4, 4))).astype("f4")
    rough, fine = (pp.copulas.Gaussian(np.corrcoef(X.T, dtype=kind)) for kind in ("f4", "f8"))
    assert rough.logpdf([0.3] * 4) == close(fine.logpdf([0.3] * 4), 1e-3)


def test_a_support_that_sympy_declares_wrongly():
    a = sp.Symbol("a", positive=True)
    law = pp.as_law(sympy.stats.Kumaraswamy("K", a, 3))
    assert law.rate(0, 1).index == a
    with pytest.raises(pp.NoMass):
        law.rate(1, 1)
    assert pp.as_law(sympy.stats.Kumaraswamy("K", 2, 3)).cdf(0.5) == close(1 - 0.75**3)


def test_an_incomplete_beta_integral_that_cancels():
    h = sp.S.Half
    with mpmath.workdps(60):
        expected = mpmath.betainc(2, 36, 0.5, mpmath.mpf("0.51")) / mpmath.betainc(2, 36, 0.5, 1)
    law = pp.CdfLaw(sp.betainc(2, 36, h, x) / sp.betainc(2, 36, h, 1), {x: (h, 1)})
    assert law.cdf(0.51) == close(float(expected))


def test_unusual_parameters():
    assert pp.as_law(stats.t(np.inf)).cdf(1) == close(stats.norm.cdf(1))
    assert pp.as_law(stats.invgauss(1e5)).mass(1, 1e-9) == close(1e-9 * stats.invgauss(1e5).pdf(1))
    assert pp.PoissonLimit(stats.pearson3(1, loc=800, scale=200), at=400).rate.index == 4


def test_a_subclass_that_replaces_half_a_density():
    class Faster(type(stats.expon)):
        def _pdf(self, x):
            return 2 * np.exp(-2 * x)

    with pytest.raises(ValueError, match="disagree"):
        pp.as_law(Faster(a=0))


@pytest.mark.slow
def test_a_density_that_sympy_writes_as_a_sum():
    assert pp.as_law(sympy.stats.UniformSum("S", 3)).cdf(1.5) == close(0.5)
