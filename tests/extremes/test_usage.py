import pickle
import runpy
import subprocess
import sys
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

import pointproc as pp
from pointproc import extremes
from tests.helpers import close

SAMPLE = pp.copulas.Clayton(1).sample(500, rng=0)
CURVES = [extremes.chi, extremes.chi_bar, extremes.eta_curve]
FITS = [
    extremes.tail_dependence,
    extremes.eta_curve,
    extremes.dependence_test,
    extremes.empirical_W,
    partial(extremes.joint_probability, marginal=1e-4),
]
CALLS = [*FITS, extremes.chi, extremes.chi_bar]


@pytest.mark.parametrize("call", CALLS)
def test_bad_input_is_refused_by_name(call):
    for sample, options, message in [
        ([], {}, "two or more columns"),
        ([[1, 2]], {}, "two or more columns"),
        (SAMPLE[:, 0], {}, "two or more columns"),
        (SAMPLE.T, {}, "one row per observation"),
        (np.r_[SAMPLE, [[np.nan, 0]]], {}, "NaN"),
        (np.r_[SAMPLE, [[np.inf, 0]]], {}, "infinite"),
        (SAMPLE * [1, 0], {}, "column 1 is constant"),
        (SAMPLE, {"at": (1, -1)}, "at is a corner"),
        (SAMPLE, {"at": (1, 1, 1)}, "each of the 2 columns"),
        (SAMPLE, {"quantile": 80}, "between 0 and 1"),
        (SAMPLE, {"quantile": 0.9999}, "needs at least|on one side"),
    ]:
        with pytest.raises(ValueError, match=message):
            call(sample, **options)
    with pytest.raises(TypeError, match="real numbers"):
        call([["a", "b"], ["c", "d"]])


@pytest.mark.parametrize("call", FITS)
def test_a_fit_refuses_too_few_rows_and_heavy_ties(call):
    with pytest.raises(ValueError, match="needs at least"):
        call(SAMPLE[:5])
    with pytest.raises(ValueError, match="capped"):
        call(np.maximum(SAMPLE, [0.4, 0]), at=0)
    with pytest.raises(ValueError, match="coarsely rounded"):
        call(np.r_[np.round(SAMPLE), [[-1, -1]]], at=0)


def test_other_refusals():
    column, probability = np.arange(500), partial(extremes.joint_probability, SAMPLE)
    heaped = extremes.tail_dependence(np.round(4 * stats.norm.ppf(SAMPLE)), 0.6, "gpd", at=0)
    for call, message in [
        (lambda: extremes.tail_dependence(SAMPLE, method="hill"), "method must be"),
        (lambda: extremes.dependence_test(SAMPLE, method="pivot"), "method must be"),
        (lambda: extremes.tail_dependence(np.c_[column, -column]), "keeps away"),
        (lambda: extremes.tail_dependence(SAMPLE).confidence_interval(95), "confidence_level"),
        (heaped.confidence_interval, "average ranks bias"),
        (lambda: extremes.empirical_W(SAMPLE)([-1, 1]), "measured inwards"),
        (lambda: extremes.empirical_W(SAMPLE)([100, 1]), "measured inwards"),
        (lambda: probability((0.1, 0)), "marginal must lie"),
        (lambda: probability(levels=2), "fitted to column 0 ends"),
        (lambda: probability(0.01).return_period(per_year=0), "per_year"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    for event in [{}, {"marginal": 0.1, "levels": 0.9}]:
        with pytest.raises(TypeError, match="either marginal or levels"):
            probability(**event)


@pytest.mark.parametrize("call", CALLS)
def test_results_are_frozen_readable_and_pickle(call):
    result = call(SAMPLE)
    copy = pickle.loads(pickle.dumps(result))
    assert repr(copy) == repr(result)
    assert len(repr(result)) < 160
    with pytest.raises(AttributeError):
        result.exceedances = 0


@pytest.mark.parametrize("call", CURVES)
def test_a_curve_draws_its_estimate_and_band(call):
    curve, ax = call(SAMPLE, [0.9, 0.6, 0.8]), plt.subplots()[1]
    assert curve.plot(ax, confidence_level=0.5) is ax
    assert ax.lines[-1].get_xydata() == close(np.c_[curve.quantile, curve.estimate][[1, 2, 0]])
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert np.unique(heights) == close(np.unique(curve.confidence_interval(0.5)))


@pytest.mark.parametrize("method", ["gpd", "pivot"])
def test_the_fitted_counts_follow_the_observed(method):
    column = np.arange(2000)
    observed, fitted = extremes.tail_dependence(np.c_[column, column], 0.9, method).plot().lines
    assert observed.get_ydata() == close(np.arange(1, 201))
    assert fitted.get_ydata()[20:] == close(observed.get_ydata()[20:], 0.1)


def test_import_loads_no_optional_package():
    code = "import sys, pointproc.extremes; print({'matplotlib', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_rainfalls_interval_holds_the_published_level(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "rainfall.py"))
    low, high = names["level"].confidence_interval()
    assert low < 106.3 < high  # Coles (2001), section 4.4.1


def test_the_example_reaches_its_event(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "wave_and_surge.py"))
    assert names["design"].return_period() == close(10_000, 1e-6)
    assert (tmp_path / "wave_and_surge.png").exists()
