"""The engine on tabulated, generated and parametric formulas."""

import numpy as np
import pytest
import sympy as sp

import pointproc as pp
from tests.helpers import close, reference
from tests.rates import catalogue

ROWS = {row["id"]: row for row in reference("rates")}
FAMILIES = {"fgm": pp.copulas.FGM, "clayton": pp.copulas.Clayton}
COPULAS = [row for row in ROWS.values() if row.get("family") in FAMILIES]


@pytest.mark.parametrize("case", list(catalogue.tabulated()), ids=lambda case: case.id)
def test_tabulated(case):
    law, row = case.law(), ROWS[case.id]
    assert case.verdict(law) == "right"
    if row["status"] == "regular":
        rate = law.rate(case.at, case.orthant)
        assert rate.singular == row["singular"]
        assert rate(np.ones(law.dim)) == close(1)
        if law.dim < 3:  # the formula itself, and not only the numbers behind rate(t)
            value = rate.W.subs(dict(zip(rate.variables, case.shape, strict=True)))
            assert float(value) == close(row["W_check"]["value"])


@pytest.mark.parametrize("row", COPULAS, ids=lambda row: row["id"])
def test_copulas(row):
    extra = {"dim": row["dim"]} if row["dim"] > 2 else {}
    copula = FAMILIES[row["family"]](**{k: sp.S(v) for k, v in row["params"].items()}, **extra)
    if row["status"] == "no_mass":
        with pytest.raises(pp.NoMass):
            copula.rate(sp.S(row["centre"]), row["orthant"])
        return
    rate = copula.rate(sp.S(row["centre"]), row["orthant"])
    found = [float(x) for x in (rate.index, rate.log_power, rate.constant)]
    assert found == close([row["alpha"], row["log_power"], row["constant"]])
    assert rate(row["W_check"]["point"]) == close(row["W_check"]["value"])
    assert rate.singular == row["singular"]


@pytest.mark.parametrize("case", list(catalogue.parametric()), ids=lambda case: case.id)
def test_free_parameters(case):
    assert case.verdict(case.law()) == "right"


def test_generated_formulas_are_mostly_answered_and_never_wrong():
    verdicts = [case.verdict(case.law()) for case in catalogue.generated()]
    assert "wrong" not in verdicts
    assert verdicts.count("right") >= 0.95 * len(verdicts) >= 100
