"""Ridges, special functions, orderings and refusals. Expected values are worked by hand."""

import pytest
import sympy as sp
from sympy import Piecewise, exp, log, sqrt

import pointproc as pp
from pointproc.measures import CdfMeasure, DensityMeasure
from pointproc.numerics.symbolic.exact import Centre
from pointproc.rates import derive
from tests.helpers import UNIT, close, x, y, z

R = sp.Rational
t1, t2, t3 = sp.symbols("t1:4", positive=True)
a, b = sp.symbols("a b", positive=True)


def at_origin(expr, kind=DensityMeasure):
    support = {v: (0, 1) for v in (x, y, z) if expr.has(v)}
    return derive(kind(expr, support), Centre.origin(len(support)), (1,) * len(support))


def on(condition, value=1, elsewhere=0):
    return Piecewise((value, condition), (elsewhere, True))


@pytest.mark.parametrize(
    ("density", "log_power", "mass"),
    [
        (1 + exp(-y / x**2) / x**2, 0, t1),
        (1 + y * exp(-y / x**2) / x**4, 0, t1),
        (x**2 / (x**4 + y**2), 0, sp.pi / 2 * t1),
        ((x**2 + y) ** R(-5, 4), 0, 8 * sqrt(t1)),
        (exp(-x * y) / (x + y**3), 1, 2 * t2),
        (on(y < x**2, 1 / x, 1), 0, t1**2 / 2 + t1 * t2),
        (on(y > x**2, x**4 / y**3 + 1), 0, t1 / 2),
        (on((x**3 < y) & (y < x**2)), 0, t1**3 / 3),
        (on(y < x - sp.sin(x)), 0, t1**4 / 24),
        (on(y > sqrt(x)), 0, t2**3 / 3),
        (on(z < x * y), 0, t1**2 * t2**2 / 4),
        (sp.Max(x**2 - y, 0), 0, t1**5 / 10),
        (1 + x ** R(1, 100), 0, t1),
        (1 - x**x, 1, t1**2 / 2),
        (sp.expint(1, x), 1, t1),
        (x**2 * sp.besselk(1, x), 0, t1**2 / 2),
        (x**2 * sp.gamma(x), 0, t1**2 / 2),
        (sp.atanh(1 - x), 1, t1 / 2),
        (sqrt(sp.cot(x)), 0, 2 * sqrt(t1)),
        (sp.betainc_regularized(2, 3, 0, x), 0, 2 * t1**3),
        (x * log(1 + exp(1 / x)), 0, t1),
    ],
    ids=str,
)
def test_leading_terms(density, log_power, mass):
    rate = at_origin(density)
    assert rate.log_power == log_power
    assert sp.simplify(rate.constant * rate.W - mass) == 0


@pytest.mark.parametrize(
    ("density", "error", "message"),
    [
        (on(y < exp(-1 / x)), pp.NotRegularlyVarying, "faster than every power"),
        (exp(-1 / (x + y)), pp.NotRegularlyVarying, "faster than every power"),
        (log(-log(x / 3)), pp.RateUndecided, "not a power of the logarithm"),
        (1 + sp.sin(1 / x) / 2, pp.RateUndecided, "oscillates"),
        (on(abs(y - x) < x**2), pp.RateUndecided, "too close together"),
        (x**a + y**b, pp.RateUndecided, "a < b"),
        (on(y < x**2, x**-a, 1), pp.RateUndecided, "1 < 2 - a"),
    ],
    ids=str,
)
def test_refusals_name_their_cause(density, error, message):
    with pytest.raises(error, match=message):
        at_origin(density)


def test_the_root_of_a_squared_logarithm():
    gumbel = pp.CdfLaw(exp(-sqrt(log(x) ** 2 + log(y) ** 2)), {x: (0, 1), y: (0, 1)})
    rate = gumbel.rate((1, 0), (-1, 1))
    assert (rate.index, rate.log_power, rate.constant, rate.W) == (3, -1, R(1, 2), t1**2 * t2)


def test_a_parameter_may_move_the_edge_between_branches():
    law = pp.CdfLaw(sp.Min(x ** (1 - a) * y, x * y ** (1 - b)), {x: (0, 1), y: (0, 1)})
    rate = law.rate((1, 1), (-1, -1))
    for low, high in [(a, b), (b, a)]:
        marshall_olkin = rate.subs({low: 0.25, high: 0.5})
        assert marshall_olkin.constant == R(1, 4)
        assert marshall_olkin((3, 1) if low == a else (1, 3)) == close(2)


def test_an_ordering_is_never_picked_silently():
    with pytest.raises(pp.RateUndecided, match="whether a < b"):
        at_origin((x**a + 2 * x**b) / 3, CdfMeasure)
    assert at_origin((x ** (a + b) + 2 * x**b) / 3, CdfMeasure).constant == R(2, 3)


def test_conditions_that_assumptions_leave_open_are_stated_and_enforced():
    p, q = sp.symbols("p q")
    law = pp.DensityLaw(x ** (p - 1) * (1 - x) ** (q - 1) / sp.beta(p, q), UNIT)
    rate = law.rate(1, -1)
    assert (rate.index, rate.constant, rate.conditions) == (q, 1 / (q * sp.beta(p, q)), (q > 0,))
    mixed = pp.CdfLaw(p * x + (1 - p) * x**2, UNIT).rate(0, 1)
    with pytest.raises(ValueError, match="holds only where"):
        mixed.subs({p: 0})
    assert pp.DensityLaw(1 / a, {x: (0, a)}).rate(1, 1).conditions == (a - 1 > 0,)


def test_a_law_with_free_symbols_has_a_rate_but_no_numbers():
    limit = pp.PoissonLimit(pp.copulas.Clayton(a), (0, 1))
    assert limit.rate.index == 2 + a
    for attempt in (lambda: limit.scale(100), lambda: limit.mean(pp.Box((1, -1)))):
        with pytest.raises(ValueError, match="free symbols"):
            attempt()


def test_a_shape_without_a_closed_form_takes_parameters():
    rate = at_origin((x**2 + y**2) ** a).subs({a: 1})
    assert float(rate.constant) == close(2 / 3)
    assert rate((2, 1)) == close(5)


def test_a_symbols_name_stays_text():
    name = sp.Symbol(r"$\input{x}", positive=True)
    latex = at_origin(x**name)._repr_latex_()
    assert r"\input" not in latex
    assert latex.count("$") - latex.count(r"\$") == 2
