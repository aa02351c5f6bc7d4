"""The check of a fitted model."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from pointproc.diagnostics import check_model
from pointproc.inference import fit
from tests.helpers import assert_frequencies, x

C = pp.copulas


def test_pvalues_are_uniform_though_the_model_is_fitted():
    """Without ranks or refitting in the simulations, nearly all would be in the top quarter."""
    rng = np.random.default_rng(0)
    samples = (C.Gumbel(2).sample(100, rng=rng) for _ in range(80))
    pvalues = [check_model(z, C.Gumbel, simulations=3, rng=rng).pvalue for z in samples]
    assert_frequencies(np.bincount(np.int64(4 * np.array(pvalues)) - 1, minlength=4), [0.25] * 4)


def test_a_wrong_family_is_rejected():
    sample = stats.norm.ppf(C.Clayton(2).sample(300, rng=0))
    assert check_model(sample, fit(C.Gumbel, sample), simulations=19, rng=0).pvalue == 0.05


def test_a_law_with_symbols_is_refitted():
    rate, sample = sp.Symbol("rate", positive=True), np.random.default_rng(0).gamma(3, size=100)
    law = pp.DensityLaw(rate * sp.exp(-rate * x), {x: (0, sp.oo)})
    check = check_model(sample, law, simulations=19, rng=0)
    (ticks,) = check.grid
    expected = (sample[:, None] <= ticks).sum(axis=0) + 100 * np.expm1(-ticks / sample.mean())
    assert check.residuals == pytest.approx(expected, abs=1e-3)
    assert check.pvalue == 0.05


def test_a_fit_to_other_data_is_refused():
    sample = C.Gumbel(2).sample(100, rng=0)
    with pytest.raises(ValueError, match="another sample"):
        check_model(sample[:50], fit(C.Gumbel, sample))
