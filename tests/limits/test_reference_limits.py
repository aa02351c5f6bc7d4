"""The catalogue of limits, whose values were computed in mpmath from the definitions."""

import os

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from tests.helpers import close, reference, x, y, z

CASES = reference("limits")
SLOW = {("maxima", 13), ("maxima", 14), ("weights", 4), ("sets", 2), ("functions", 2)}


def read(text):
    return eval(text, {"np": np, "sp": sp, "pp": pp, "stats": stats, "x": x, "y": y, "z": z})


def group(name):
    """The slowest cases run only in the long search, with EXAMPLES set."""
    cases = enumerate(CASES[name])
    chosen = {k: case for k, case in cases if "EXAMPLES" in os.environ or (name, k) not in SLOW}
    return pytest.mark.parametrize("case", chosen.values(), ids=chosen)


@group("maxima")
def test_maxima(case):
    if case["xi"] is None:
        with pytest.raises(pp.NotRegularlyVarying):
            pp.MaximaLimit(read(case["law"]))
        return
    limit = pp.MaximaLimit(read(case["law"]))
    assert limit.xi == sp.S(case["xi"])
    assert limit.rho == (case["rho"] and sp.S(case["rho"]))
    for row in case["norming"]:
        assert limit.norming(10 ** row["log10_n"]) == close((row["a"], row["b"]))
        assert limit.penultimate(10 ** row["log10_n"]) == pytest.approx(row["xi_n"], abs=1e-6)


@group("exponents")
def test_exponents(case):
    assert pp.MaximaLimit(read(case["law"])).exponent(case["x"]) == close(case["exponent"])


@group("weights")
def test_weights(case):
    rate = pp.as_law(read(case["law"])).rate(read(case["at"]), case["orthant"], weights="auto")
    assert rate.weights == tuple(map(sp.S, case["weights"]))
    assert rate.index == sp.S(case["index"])
    assert rate(case["t"]) == close(case["W"])


@group("marks")
def test_marks(case):
    limit = pp.PoissonLimit(read(case["law"]), read(case["at"]))
    assert limit.mean(pp.Box(case["box"])) == close(case["mean"])


@group("sets")
def test_sets(case):
    limit = pp.PoissonLimit(read(case["law"]), read(case["at"]))
    region = pp.Where(sp.S(case["condition"]), (x, y, z)[: limit.dim])
    assert limit.mean(region) == close(case["mean"])


@group("functions")
def test_functions(case):
    joint, at = read(case["law"]), read(case["at"])
    law, sign = joint.pushforward(sp.S(case["function"]), (x, y, z)[: joint.dim]), -1 if at else 1
    rate = law.rate(at, sign)
    assert (rate.index, rate.log_power) == (sp.S(case["index"]), sp.S(case["log_power"]))
    assert float(rate.constant) == close(float(sp.S(case["constant"])))
    assert law.mass(at, sign * 1e-6) == close(case["mass_within_1e_minus_6"])
