"""Diagnostics of a process from its event times. Each check errs with chance 1e-5."""

import numpy as np
import polars as pl
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from pointproc.diagnostics import check_model, time_change
from pointproc.errors import NoCompensator
from tests.helpers import FALSE_ALARM, assert_mean, close, x
from tests.memory_models import Yule

HAWKES = pp.HawkesProcess(1, 0.7, stats.expon(scale=0.2))
POISSON = pp.PoissonProcess.from_intensity(sp.Rational(10, 3), {x: (0, sp.oo)})


def test_residuals_in_closed_form():
    assert time_change(pl.Series([4, 1, 2]), Yule()).residuals == close([1, 2, 6])
    assert time_change([0.3, 0.9], POISSON).residuals == close([1, 2])
    found = check_model([1, 2, 9], Yule(), until=2.5, simulations=5, rng=0)
    assert found.grid[0][-1] == 2.5
    assert found.residuals[-1] == close(2 - 4.5)


def test_the_poisson_model_is_rejected_for_clustered_events():
    times = HAWKES.sample(pp.Box(300), rng=0).points
    assert time_change(times, HAWKES).pvalue > FALSE_ALARM
    assert time_change(times, POISSON).pvalue < FALSE_ALARM
    found = check_model(times, POISSON, until=300, simulations=39, rng=0)
    assert found.pvalue == 0.025
    assert (np.abs(found.residuals) > found.envelope().high).any()


def test_the_model_check_is_exact():
    rng = np.random.default_rng(0)
    paths = (HAWKES.sample(pp.Box(10), rng=rng) for _ in range(100))
    found = [check_model(path.points, HAWKES, until=10, simulations=3, rng=rng) for path in paths]
    assert_mean([check.pvalue for check in found], 5 / 8)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: time_change([1], HAWKES, at=1), ValueError, "no centre"),
        (lambda: time_change([1], HAWKES, orthant=-1), ValueError, "forwards"),
        (lambda: time_change([], HAWKES), ValueError, "empty"),
        (lambda: time_change([-1, 1], POISSON), ValueError, "starts at time 0"),
        (lambda: time_change([2], pp.transform(HAWKES, {x: x**2})), ValueError, "moves"),
        (lambda: time_change([1], pp.ClusterProcess(POISSON, 2)), NoCompensator, "no compensator"),
        (lambda: check_model([1], stats.expon(), until=2), ValueError, "record"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_rounded_times_are_refused_and_not_rejected():
    times = np.random.default_rng(0).exponential(size=1000).cumsum().round()
    with pytest.raises(ValueError, match="times are tied"):
        pp.diagnostics.time_change(times, pp.HawkesProcess(1, 0, stats.expon()))
