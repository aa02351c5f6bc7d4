import numpy as np
import pytest
import sympy as sp

import pointproc as pp
from tests.helpers import close, reference

FAMILIES = {"fgm": pp.copulas.FGM, "clayton": pp.copulas.Clayton}
CASES = [x for x in reference("rates") if x["kind"] != "copula" or x["family"] in FAMILIES]
ERRORS = {"no_mass": pp.NoMass, "not_regular": pp.NotRegularlyVarying}


def build(case):
    if case["kind"] == "copula":
        extra = {"dim": case["dim"]} if case["dim"] > 2 else {}
        return FAMILIES[case["family"]](**{k: sp.S(v) for k, v in case["params"].items()}, **extra)
    support = dict(zip(sp.symbols(case["variables"]), sp.S(case["support"]), strict=True))
    return (pp.DensityLaw if case["kind"] == "pdf" else pp.CdfLaw)(sp.S(case["expr"]), support)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_reference_rate(case):
    law, at = build(case), sp.S(case["centre"])
    if case["status"] != "regular":
        with pytest.raises(ERRORS[case["status"]]):
            law.rate(at, case["orthant"])
        return
    rate = law.rate(at, case["orthant"])
    assert float(rate.index) == close(case["alpha"], 1e-14)
    assert float(rate.log_power) == close(case["log_power"], 1e-14)
    assert float(rate.constant) == close(case["constant"])
    assert rate(case["W_check"]["point"]) == close(case["W_check"]["value"])
    assert rate(np.ones(law.dim)) == close(1)
    assert rate.singular == case["singular"]
