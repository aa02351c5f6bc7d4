"""Numerical rates of laws whose true rates are known, with their formulas hidden."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from tests.helpers import UNIT, assert_fills_box, close, x
from tests.rates import catalogue
from tests.rates.planting import Hidden


def covered(case):
    """Return whether the errors cover the truth, or None for a refusal."""
    try:
        rate = Hidden(case.law()).rate(case.at, case.orthant)
    except (pp.RateUndecided, pp.NoMass):
        return None
    if isinstance(case.expected, type):
        return False
    index, log_power, constant = map(float, case.expected[:3])
    return bool(
        abs(rate.index - index) <= rate.error
        and abs(rate.log_power - log_power) <= rate.log_power_error
        and abs(rate.constant / constant - 1) <= rate.constant_error
    )


def test_error_estimates_cover_the_truth():
    cases = [case for case in catalogue.tabulated() if len(case.at) == 1]
    results = [covered(case) for case in cases]
    assert False not in results
    assert results.count(True) >= 22


@pytest.mark.parametrize(
    ("law", "at", "orthant", "index", "constant"),
    [
        (stats.rice(1), 0, 1, 2, np.exp(-0.5) / 2),
        (stats.mielke(2, 3, loc=5), 5, 1, 2, 1),
        (stats.hypsecant(), 0, -1, 1, 1 / np.pi),
        (stats.skewcauchy(0), np.inf, -1, 1, 1 / np.pi),
    ],
)
def test_other_scipy_laws_get_a_numerical_rate(law, at, orthant, index, constant):
    rate = pp.as_law(law).rate(at, orthant)
    assert rate.numerical
    assert "Numerical" in repr(rate)
    assert abs(rate.index - index) <= rate.error < 1e-6
    assert float(rate.constant) == close(constant, rate.constant_error)


def test_a_distribution_function_in_plain_floats():
    class Naive(pp.Law):
        support = ((0, 1),)

        def log_box(self, at, low, high):
            return np.log((1 - (at + low)) ** 3 - (1 - (at + high)) ** 3)[:, 0]

    rate = Naive().rate(1, -1)
    assert abs(rate.index - 3) <= rate.error < 1e-6


def test_a_limit_from_masses_alone():
    limit = pp.PoissonLimit(Hidden(pp.copulas.Clayton(2)), (0, 0))
    assert limit.mean(pp.Box((3, 4))) == close(np.sqrt(2) * 12 / 5)
    assert limit.scale(10**18) == close(np.sqrt(2) * 1e-18)
    points = limit.sample(pp.Box((2000, 3000)), rng=0).points
    assert_fills_box(points, lambda s, t: (s**-2 + t**-2) ** -0.5, (2000, 3000))


def test_masses_that_do_not_settle_are_refused():
    wobbling = pp.CdfLaw(x * (1 + sp.sin(sp.log(x)) / 2), UNIT)
    for law in (wobbling, pp.as_law(stats.lognorm(1))):
        with pytest.raises(pp.RateUndecided, match="does not settle"):
            Hidden(law).rate(0, 1)
