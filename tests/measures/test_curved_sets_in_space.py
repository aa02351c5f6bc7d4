"""Masses of curved sets in three dimensions, against the laws of a sum and of a radius."""

import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from tests.helpers import close

COORDINATES = sp.symbols("x y z")


def test_a_half_space_without_end():
    law = pp.ProductLaw([stats.expon()] * 3)
    assert law.mass(pp.Where(sum(COORDINATES) > 5, COORDINATES)) == close(stats.gamma(3).sf(5))


@pytest.mark.slow
def test_a_ball():
    law = pp.ProductLaw([stats.norm()] * 3)
    assert law.mass(pp.Ball(1.5, dim=3)) == close(stats.chi(3).cdf(1.5))
