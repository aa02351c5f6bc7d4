"""Families that a user writes, with the floats that a fit returns."""

import itertools

import numpy as np
import pytest
import sympy as sp

import pointproc as pp
from pointproc.copulas import Archimedean, Clayton, ExtremeValue, Gumbel
from tests.helpers import close, close_log


def archimedean(generator, inverse=None, dim=2):
    methods = {"generator": generator} | ({"inverse": inverse} if inverse else {})
    return type("Mine", (Archimedean,), {k: staticmethod(f) for k, f in methods.items()})(dim)


def extreme_value(pickands):
    return type("Mine", (ExtremeValue,), {"pickands": staticmethod(pickands)})()


def gumbels(theta):
    def generator(u):
        return (-sp.log(u)) ** theta

    return [
        archimedean(generator),
        archimedean(generator, lambda t: sp.exp(-(t ** (1 / theta)))),
        extreme_value(lambda w: (w**theta + (1 - w) ** theta) ** (1 / theta)),
    ]


@pytest.mark.parametrize("theta", [4, 2**0.5, 1.886156485776488])
@pytest.mark.parametrize("way", range(3), ids=["solved", "inverse", "Pickands"])
def test_three_ways_to_write_gumbel(theta, way):
    mine, known = gumbels(theta)[way], Gumbel(theta)
    for at in itertools.product((0, 1), repeat=2):
        offset = np.where(at, -1e-70, 3e-70)
        assert mine.log_mass(at, offset) == close_log(known.log_mass(at, offset))
    assert mine.pdf((0.4, 0.7)) == close(known.pdf((0.4, 0.7)))
    assert float(mine.tail_dependence((1, 1)).chi) == close(2 - 2 ** (1 / theta))
    assert float(mine.tail_dependence((0, 1)).order) == close(1 + theta)


def test_a_generator_that_is_finite_at_zero():
    mine = archimedean(lambda u: 1 - sp.sqrt(u))
    u = [(0.1, 0.2), (0.5, 0.7)]
    assert mine.cdf(u) == close(Clayton(-0.5).cdf(u))


def test_a_generator_in_three_dimensions():
    assert archimedean(lambda u: 1 / u - 1, dim=3).cdf([0.5] * 3) == close(0.25)


def test_a_study_of_an_own_family():
    limit = pp.PoissonLimit(extreme_value(lambda w: 1 - w * (1 - w) / 2), (1, 1))
    assert pp.study(
        limit.empirical, limit, [pp.Box((-2, -1))], [10**6, 10**12], size=200, rng=0
    ).settles


@pytest.mark.parametrize(
    ("copula", "message"),
    [
        (archimedean(lambda u: 1 / u - 1, lambda t: 1 / (1 + t) ** 2), "not a copula"),
        (archimedean(lambda u: 1 / u), "not a copula"),
        (archimedean(lambda u: 1 / u - 1 - sp.log(u) * sp.cos(u)), "define inverse"),
        (extreme_value(lambda w: 1 - w * (1 - w) / 2 - w / 10), "not a copula"),
        (extreme_value(lambda w: 1 - 3 * w * (1 - w) / 2), "negative mass"),
    ],
)
def test_a_mistyped_family_gives_no_number(copula, message):
    with pytest.raises(ValueError, match=message):
        copula.cdf((0.3, 0.6))
