"""The engine on tabulated, generated and parametric formulas."""

import numpy as np
import pytest

from tests.helpers import close, reference
from tests.rates import catalogue

ROWS = {row["id"]: row for row in reference("rates")}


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


@pytest.mark.parametrize("case", list(catalogue.parametric()), ids=lambda case: case.id)
def test_free_parameters(case):
    assert case.verdict(case.law()) == "right"


@pytest.mark.slow
def test_generated_formulas_are_mostly_answered_and_never_wrong():
    verdicts = [case.verdict(case.law()) for case in catalogue.generated()]
    assert "wrong" not in verdicts
    assert verdicts.count("right") >= 0.95 * len(verdicts) >= 100


def test_some_generated_formulas_are_never_wrong():
    """A few of those above, for the quick run."""
    cases = list(catalogue.generated())[::15]
    assert [case.verdict(case.law()) for case in cases] == ["right"] * len(cases)
