"""Two laws are equal only if they are the same law."""

import pickle

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from tests.helpers import SQUARE, UNIT, close, x, y

INF = np.inf


class Exponential:
    """It has the name and the bulk of a SciPy family, and a Pareto tail above u."""

    __make_distribution_version__ = "1.16.0"

    @property
    def parameters(self):
        return {"u": {"endpoints": (0, INF)}}

    @property
    def support(self):
        return {"endpoints": (0, INF)}

    def pdf(self, x, u):
        return np.where(x < u, np.exp(-x), np.exp(-u) * (np.maximum(x, u) / u) ** (-u - 1))

    def cdf(self, x, u):
        return np.where(x < u, -np.expm1(-x), 1 - np.exp(-u) * (np.maximum(x, u) / u) ** -u)


class Stateful(stats.rv_continuous):
    def __init__(self, power=1, **options):
        super().__init__(**{"a": 0, "b": 1, "name": "uniform"} | options)
        self.power = power

    def _pdf(self, x):
        return self.power * x ** (self.power - 1)


class Private(pp.copulas.Copula):
    def __init__(self, theta):
        self._theta = theta

    def formula(self, u, v):
        return u * v * (1 + self._theta * (1 - u) * (1 - v))


def test_laws_that_differ_only_in_the_tail():
    counts = [990, 9, 1], [990, 1, 9]
    laws = [pp.as_law(stats.rv_histogram((c, [0, 1, 2, 3]), density=False)) for c in counts]
    assert [law.mass(INF, -1 / 2.5) for law in laws] == close([0.0005, 0.0045])
    family = stats.make_distribution(Exponential())
    assert pp.as_law(family(u=5.0)).mass(50, INF) == close(np.exp(-5) * 1e-5)
    assert pp.as_law(family(u=20.0)) != pp.as_law(family(u=21.0))
    assert pp.as_law(family(u=20.0)) == pp.as_law(family(u=20.0))


def test_a_users_own_state_counts():
    assert [pp.as_law(Stateful(k)).mass(0, 0.5) for k in (2, 3)] == close([0.25, 0.125])
    limits = [pp.PoissonLimit(Private(theta), (0, 0)) for theta in (0.25, 0.5)]
    assert [limit.scale(10**20) for limit in limits] == close(1e-10 / np.sqrt([1.25, 1.5]))


@pytest.mark.parametrize(
    "build",
    [
        lambda: stats.rice(2, scale=3),
        lambda: stats.truncate(stats.Normal(), -1, 2),
        lambda: stats.exp(stats.Normal()),
        lambda: stats.make_distribution(stats.rice)(b=2.0),
        lambda: Stateful(2),
    ],
)
def test_laws_that_are_built_alike_are_equal_even_after_use_and_pickling(build):
    law = pp.as_law(build())
    law.sample(10, rng=0)
    assert law == pp.as_law(build()) == pickle.loads(pickle.dumps(law))


@pytest.mark.parametrize(
    ("name", "shapes"), [("fisk", {"c": 3}), ("chi2", {"df": 3}), ("halfnorm", {})]
)
def test_scipys_families_keep_their_formulas(name, shapes):
    law = pp.as_law(2 * stats.make_distribution(getattr(stats, name))(**shapes) + 1)
    assert law == pp.as_law(getattr(stats, name)(**shapes, loc=1, scale=2))
    assert not law.rate(1, 1).numerical


def test_maps_go_by_the_laws_own_symbols():
    law = pp.DensityLaw(2 * x, SQUARE)
    assert law.mapped({y: y**2, x: x}).rate((0, 0), (1, 1)).index == sp.Rational(5, 2)
    moved = pp.transform(pp.PoissonProcess(law), {y: y**2, x: x})
    assert moved.mean(pp.Box((0.5, 0.25))) == close(0.125)
    with pytest.raises(ValueError, match="coordinates"):
        law.mapped({y: y**2, (z := sp.Symbol("z")): z})


def test_subs_gives_a_law_that_is_checked():
    a = sp.Symbol("a", positive=True)
    assert pp.DensityLaw(a * x ** (a - 1), UNIT).subs({a: 2}) == pp.DensityLaw(2 * x, UNIT)
    assert pp.copulas.Clayton(a, dim=3).subs({a: 2}) == pp.copulas.Clayton(2, dim=3)
    with pytest.raises(ValueError, match="integrate to one"):
        pp.DensityLaw(a * x, UNIT).subs({a: 3})


@pytest.mark.parametrize(("shape", "size"), [(1.5200252572, 3.28676887), (1.3688215, 3.5634124737)])
@pytest.mark.parametrize("power", [sp.Pow, lambda base, k: sp.exp(k * sp.log(base))])
def test_fitted_values_may_meet_in_a_power(power, shape, size):
    # SymPy would take hours to simplify one long fraction to the power of another.
    k, s = sp.symbols("k s", positive=True)
    law = pp.CdfLaw(1 - sp.exp(-power(x / s, k)), {x: (0, INF)})
    values = {k: shape, s: size}
    assert law.subs(values).cdf(2.0) == close(stats.weibull_min(shape, scale=size).cdf(2.0))
    assert float(law.rate(0, 1).subs(values).constant) == close(size**-shape)
