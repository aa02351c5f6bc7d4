"""Bounds of families that tend to a limiting family, against profiles that are found apart."""

import numpy as np
import pytest
import sympy as sp
from scipy import optimize, stats

import pointproc as pp
from pointproc.inference import fit
from tests.helpers import x

(m, w), (c, k, s) = sp.symbols("m w", real=True), sp.symbols("c k s", positive=True)
CUT_OFF = np.log(20)


def quantiles(law, n):
    return law.ppf((np.arange(n) + 0.5) / n)


def test_a_lognormal_with_a_threshold_that_cannot_be_told_from_a_normal_law():
    kernel = sp.exp(-((sp.log(x - w) - m) ** 2) / 2 / s**2)
    law = pp.DensityLaw(kernel / (x - w) / s / sp.sqrt(2 * sp.pi), {x: (w, sp.oo)})
    sample = quantiles(stats.lognorm(0.3, 800, 1100), 35)
    found = fit(law, sample, rows="independent")
    normal = stats.norm(sample.mean(), sample.std()).logpdf(sample).sum()
    assert found.log_likelihood - normal < CUT_OFF
    bounds = found.confidence_interval()
    assert (bounds["m"].high, bounds["s"].low, bounds["w"].low) == (np.inf, 0, -np.inf)


def test_a_shape_at_whose_bound_the_other_parameters_are_infinite():
    sample = quantiles(stats.burr12(2.8, 1.5, 0, 55000), 40)
    law = pp.CdfLaw(1 - (1 + (x / s) ** c) ** -k, {x: (0, sp.oo)})
    found = fit(law, sample, rows="independent")
    bounds = found.confidence_interval()

    def beyond_the_cut_off(shape):  # Burr's law tends to Weibull's
        weibull = stats.weibull_min(shape, 0, np.mean(sample**shape) ** (1 / shape))
        return found.log_likelihood - weibull.logpdf(sample).sum() - CUT_OFF

    assert bounds["c"].low == pytest.approx(optimize.brentq(beyond_the_cut_off, 1, 2), rel=1e-3)
    assert bounds["k"].high == bounds["s"].high == np.inf


@pytest.mark.parametrize("twice_normal_cdf", [lambda z: 1 + sp.erf(z), lambda z: sp.erfc(-z)])
def test_a_skew_normal_law_whose_formula_cancels_in_its_short_tail(twice_normal_cdf):
    z = (x - m) / s
    density = sp.exp(-(z**2) / 2) / s / sp.sqrt(2 * sp.pi) * twice_normal_cdf(w * z / sp.sqrt(2))
    sample = quantiles(stats.skewnorm(3, 60, 18), 200)
    found = fit(pp.DensityLaw(density, {x: (-sp.oo, sp.oo)}), sample, rows="independent")
    theta = [found.parameters[name] for name in "wms"]
    assert theta == pytest.approx(stats.skewnorm.fit(sample), rel=1e-3)
    assert found.law.logpdf([-3000]) == pytest.approx(stats.skewnorm.logpdf(-3000, *theta))
