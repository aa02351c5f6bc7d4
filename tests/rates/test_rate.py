import math
import pickle

import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from pointproc.rates import guard
from tests.helpers import SQUARE, UNIT, close, x, y

R = sp.Rational
t1, t2 = sp.symbols("t1 t2", positive=True)


@pytest.mark.parametrize(
    ("law", "at", "orthant", "index", "constant"),
    [
        (stats.beta(2.5, 3), 0, 1, R(5, 2), R(63, 8)),
        (stats.beta(2, 3, loc=1, scale=2), 3, -1, 3, R(1, 2)),
        (stats.gamma(1 / 3), 0, 1, R(1, 3), 3 / sp.gamma(R(1, 3))),
        (stats.norm(1, 2), 1, -1, 1, 1 / sp.sqrt(8 * sp.pi)),
        (stats.Normal(), sp.sqrt(2), 1, 1, sp.exp(-1) / sp.sqrt(2 * sp.pi)),
        (stats.make_distribution(stats.gamma)(a=3), 0, 1, 3, R(1, 6)),
        (stats.uniform(0.1, 0.2), 0.1 + 0.2, -1, 1, 5),
        (
            stats.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]]),
            (0, 0),
            (1, -1),
            2,
            5 / (8 * sp.pi),
        ),
        (stats.multivariate_t([0, 0], df=2), (1, 1), (1, 1), 2, 1 / (8 * sp.pi)),
    ],
)
def test_scipy_laws_have_exact_rates(law, at, orthant, index, constant):
    rate = pp.as_law(law).rate(at, orthant)
    assert (rate.index, rate.log_power) == (index, 0)
    assert sp.simplify(rate.constant - constant) == 0


def test_a_float_finds_a_rational_cusp_but_not_an_irrational_zero():
    cusp = pp.DensityLaw(9 * sp.sqrt(3 * abs(x - R(1, 3))) / (2 + 4 * sp.sqrt(2)), UNIT)
    assert cusp.rate(1 / 3, 1).index == R(3, 2)
    wave = pp.DensityLaw((1 + sp.cos(x)) / (2 * sp.pi), {x: (0, 2 * sp.pi)})
    assert wave.rate(math.e, 1).index == 1
    for at, orthant in [(math.pi, 1), (math.pi, -1), (2 * math.pi, 1)]:
        with pytest.raises(pp.RateUndecided, match="within rounding"):
            wave.rate(at, orthant)


def test_products_and_mixtures():
    logs = pp.DensityLaw(-sp.log(x), UNIT)
    product = pp.ProductLaw([logs, stats.beta(2, 1)]).rate((0, 0), (1, 1))
    assert (product.index, product.log_power, product.W) == (3, 1, t1 * t2**2)
    parts = [pp.ProductLaw([stats.beta(2, 1), stats.uniform()]), pp.DensityLaw(x + y, SQUARE)]
    mixed = pp.MixtureLaw(parts, [0.25, 0.75]).rate((0, 0), (1, 1))
    assert mixed((2, 1)) == close(0.25 * 4 + 0.75 * 3)
    hidden = pp.MixtureLaw([stats.lognorm(1), stats.expon(), stats.uniform(5)], [0.5, 0.25, 0.25])
    assert hidden.rate(0, 1).constant == R(1, 4)


@pytest.mark.parametrize(
    "wrong",
    [
        pp.Rate(R(3), 0, R(100001, 100000), t1 * t2 * (t1 + t2) / 2, 2),
        pp.Rate(R(3), 0, R(1), t1**2 * t2, 2),
        pp.Rate(R(3), R(1, 100), R(1), t1 * t2 * (t1 + t2) / 2, 2),
        pp.Rate(R(2), 0, R(1), t1 * t2, 2),
    ],
    ids=["constant", "W", "logarithm", "index"],
)
def test_the_guard_rejects_a_wrong_rate(wrong):
    law = pp.DensityLaw(x + y, SQUARE)
    with pytest.raises(pp.RateUndecided, match="not settling"):
        guard.confirm(wrong, lambda sides: law.log_mass((0, 0), sides))


def test_a_rate_pickles_and_renders():
    rate = pp.DensityLaw(x + y, SQUARE).rate((0, 0), (1, 1))
    assert rate.intensity == t1 + t2
    assert rate([(2, 1), (0, 1)]) == close([3, 0])
    assert pickle.loads(pickle.dumps(rate)) == rate
    assert "h^{3}" in rate._repr_latex_()
