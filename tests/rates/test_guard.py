import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from pointproc import copulas
from tests.helpers import SQUARE, UNIT, close, x, y
from tests.rates import catalogue, planting

R, INF, CORNER = sp.Rational, np.inf, ((0, 0), (1, 1))
a = sp.Symbol("a", positive=True)
WITH_LOGARITHMS = [
    case
    for case in catalogue.generated(40)
    if not isinstance(case.expected, type) and case.expected[1] != 0 and len(case.at) == 1
]
PLAIN = [x for x in catalogue.tabulated() if not isinstance(x.expected, type)][::6]


PLANTED = [
    pytest.param(case, marks=[pytest.mark.slow] * (case.id == "generated-8"), id=case.id)
    for case in [*PLAIN, *WITH_LOGARITHMS[1:5]]
]


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize("case", PLANTED)
def test_the_guard_passes_the_truth_and_no_planted_error(case, hidden):
    assert planting.verdicts(case, hidden=hidden) == (True, [])


def on_ridge(density):
    return sp.Piecewise((density, y < x**2), (0, True))


def test_a_ridge_under_a_logarithm():
    law = pp.DensityLaw(on_ridge(-9 * sp.log(x) / (5 * x)) - 11 * sp.log(x) / 20, SQUARE)
    assert law.rate(*CORNER).constant == R(29, 20)


@pytest.mark.parametrize("weight", [R(1, 10**10), R(1, 10**200)])
def test_a_ridge_of_any_weight(weight):
    law = pp.DensityLaw(on_ridge(weight * x ** R(-21, 20)) + 1 - weight * 20 / 39, SQUARE)
    assert law.rate(*CORNER).index == R(39, 20)
    law = pp.DensityLaw((1 - weight) * 4 * x * y + weight * on_ridge(3), SQUARE)
    assert law.rate(*CORNER).index == 3


def test_a_faint_ridge_that_leads_by_a_logarithm_alone():
    def law(weight):
        return pp.DensityLaw(on_ridge(-weight * sp.log(x) / x) + 1 - weight / 4, SQUARE)

    assert law(R(1, 100)).rate(*CORNER).log_power == 1
    with pytest.raises(pp.RateUndecided, match="faint ridge"):  # no mass could confirm its rate
        law(R(1, 10**200)).rate(*CORNER)


def test_a_ridge_that_is_faint_through_its_width():
    ridge = sp.Piecewise((-sp.log(x) / x, y < x**2 / 10**12), (0, True))
    with pytest.raises(pp.RateUndecided, match="faint ridge"):
        pp.DensityLaw(1 - R(1, 4 * 10**12) + ridge, SQUARE).rate(*CORNER)


def test_a_smooth_ridge_at_another_corner():
    u, v = 1 - x, 1 - y
    law = pp.DensityLaw((1 / (u**2 + v) / (sp.log(2) + sp.pi / 2) + 999) / 1000, SQUARE)
    rate = law.rate((1, 1), (-1, -1))
    assert (rate.index, rate.log_power) == (1, 1)


@pytest.mark.slow
def test_a_ridge_that_leads_only_at_a_small_parameter():
    ridge = 10 * a * x ** (10 * a - 3) * sp.exp(-y / x**2)
    law = pp.DensityLaw((ridge + sp.exp(-y)) / 2, {x: (0, 1), y: (0, sp.oo)})
    with pp.time_limit(2), pytest.raises(pp.RateUndecided):
        law.rate(*CORNER)
    assert law.subs({a: 0.1}).rate(*CORNER).index == 1


@pytest.mark.parametrize("gap", [R(1, 1000), R(1, 10**5)])
def test_a_near_tie_is_right(gap):
    assert pp.CdfLaw((x + x ** (1 + gap)) / 2, UNIT).rate(0, 1).constant == R(1, 2)


@pytest.mark.parametrize("rho", [0.1, 0.3, 0.4, 0.5, 0.55, 0.565, 0.57, 0.574, 0.577])
def test_numerical_error_bars_hold_or_are_refused(rho):
    law = pp.SklarLaw(copulas.Gaussian(rho), [stats.pareto(1), stats.pareto(3)])
    try:
        rate = law.rate((INF, INF), (-1, -1))
    except pp.RateUndecided:
        assert rho > 0.4
        return
    log_power = (2 - rho * (3**0.5 + 3**-0.5)) / (2 * (1 - rho**2)) - 1
    assert abs(rate.log_power - log_power) <= rate.log_power_error
    assert abs(rate.index - (4 - 2 * rho * 3**0.5) / (1 - rho**2)) <= rate.error


@pytest.mark.parametrize("power", [2.00001, 2.00000001])
def test_nearly_tied_margins_are_refused(power):
    law = pp.SklarLaw(copulas.Clayton(1), [stats.powerlaw(2), stats.powerlaw(power)])
    with pytest.raises(pp.RateUndecided, match="too close"):
        law.rate(*CORNER)


def test_a_faint_component_leads_a_numerical_mixture():
    law = pp.MixtureLaw([stats.rice(1), stats.powerlaw(1.9)], [1 - R(1, 10**99), R(1, 10**99)])
    assert law.rate(0, 1).index == R(19, 10)


def test_values_must_give_a_law():
    m = sp.Symbol("m")
    sklar = pp.SklarLaw(copulas.AMH(m), [stats.uniform()] * 2)
    for law in (
        copulas.AMH(m),
        copulas.FGM(m).rotated(180),
        sklar,
        pp.DensityLaw(1 + m * (2 * x - 1) * (2 * y - 1), SQUARE),
    ):
        rate = law.rate(*CORNER)
        assert float(rate.subs({m: 0}).constant) == close(1)
        with pytest.raises(ValueError, match=r"theta must|holds only|negative"):
            rate.subs({m: -3})
        with pytest.raises(ValueError, match=r"theta must|holds only|negative"):
            rate.subs({m: 3})


@pytest.mark.parametrize(
    ("law", "at", "expected"),
    [
        (
            lambda: pp.DensityLaw(6 * (1 + x + y) ** -4, {x: (0, sp.oo), y: (0, sp.oo)}),
            (INF, INF),
            (2, 0, R(1, 4)),
        ),
        (lambda: pp.CdfLaw(1 - sp.exp(-2 * sp.LambertW(x)), {x: (0, sp.oo)}), (INF,), (2, 2, 1)),
        (lambda: pp.CdfLaw(x * (1000 - sp.log(x)) ** 3 / 10**9, UNIT), (0,), (1, 3, R(1, 10**9))),
    ],
)
def test_ordinary_formulas_that_trip_sympy(law, at, expected):
    rate = law().rate(at, [-1 if z else 1 for z in at])
    assert (rate.index, rate.log_power, rate.constant) == expected
