import re

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from tests.helpers import SQUARE, x, y

A, LAW = pp.Box(1), stats.uniform()
LIMIT, EDGE = pp.PoissonLimit(stats.norm(), 0), pp.PoissonLimit(LAW, 0)
INDEX = pp.PoissonLimit(LAW, 0, normalisation="index")
STEEP = pp.PoissonLimit(stats.gamma(0.01), 0)


def study(**change):
    return pp.study(**({"process": EDGE.empirical, "limit": EDGE, "sets": [A], "n": [10]} | change))


REFUSALS = [
    (lambda: pp.PoissonLimit(LAW, 2), "as_law(uniform()) has no mass near (2"),
    (lambda: pp.PoissonLimit(LAW, 0, normalisation="n"), "normalisation is 'mass' or 'index'"),
    (
        lambda: pp.PoissonLimit(
            pp.DensityLaw(-sp.log(x * y) / 2, SQUARE), (0, 0), normalisation="index"
        ),
        "the rate has a logarithmic factor",
    ),
    (lambda: LIMIT.rate, "the orthants [(1"),
    (lambda: LIMIT.scale(9), "the orthants [(1"),
    (lambda: LIMIT.asymptotic_scale(9), "the orthants [(1"),
    (lambda: EDGE.scale(9, -1), ") has no mass next to (0"),
    (lambda: EDGE.scale(0), "n must be a whole number of at least 1"),
    (lambda: INDEX.scale(0), "n must be a whole number of at least 1"),
    (lambda: EDGE.asymptotic_scale(1), "n must be a whole number of at least 2"),
    (lambda: LIMIT.scale(1, 1), "n = 1 is too small for a scale"),
    (lambda: STEEP.scale(10**9), ") is outside the range of floats"),
    (lambda: STEEP.asymptotic_scale(10**9), "the scale is outside the range of floats"),
    (lambda: pp.JointLimit(LAW, []), "a joint limit needs distinct centres"),
    (lambda: EDGE.convergence(A, [0]), "n must be a whole number of at least 1"),
    (lambda: EDGE.convergence(A, [9], size=1), "size must be a whole number of at least 2"),
    (lambda: pp.poisson_distance(0, 0.5), "n must be a whole number of at least 1"),
    (lambda: pp.poisson_distance(1, np.nan), "p contains NaN"),
    (lambda: pp.poisson_distance(1, 1.5), "p must be a probability"),
    (
        lambda: pp.poisson_distance(10**14, 0.5),
        "the expected count 5e+13 is past the limit of 1e+13",
    ),
    (lambda: study(n=[0]), "n must be a whole number of at least 1"),
    (lambda: study(n=[]), "a study needs at least one set and one n"),
    (lambda: study(n=[9, 9]), "the sample sizes must increase"),
    (lambda: study(sets=[pp.Box(0)]), "every set of a study must have volume"),
    (lambda: study(limit=lambda A: np.nan), "the limit's mean contains NaN"),
    (lambda: study(limit=lambda A: -1), "there must be one limit for each process"),
    (lambda: study(limit=[EDGE, EDGE]), "there must be one limit for each process"),
]


@pytest.mark.parametrize(("attempt", "cause"), REFUSALS, ids=range(len(REFUSALS)))
def test_a_refusal_names_its_cause(attempt, cause):
    with pytest.raises((ValueError, TypeError), match=re.escape(cause)):
        attempt()


def test_limits_say_what_they_are():
    assert repr(EDGE) == "PoissonLimit(as_law(uniform()), at=(0,))"
    assert repr(INDEX) == "PoissonLimit(as_law(uniform()), at=(0,), normalisation='index')"
    assert repr(pp.JointLimit(LAW, [0, 1])) == "JointLimit(as_law(uniform()), at=[(0,), (1,)])"
    right, left = (rate.latex() for rate in LIMIT.rates.values())
    rows = rf"(+):\quad & {right} \\ (-):\quad & {left}"
    assert LIMIT._repr_latex_() == rf"$\begin{{aligned}}{rows}\end{{aligned}}$"
    assert r"(+,+):\quad" in pp.PoissonLimit(pp.copulas.FGM(0), (0, 0))._repr_latex_()
