"""SciPy's tail probabilities serve only where they agree with the density."""

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

import pointproc as pp
from pointproc.laws.adapters.scipy_tails import ScipyTail
from pointproc.numerics.symbolic.exact import Centre
from tests.helpers import close

LEVELS = 10.0 ** -np.arange(9, 1, -1)


def upper_tail(survival):
    tail = ScipyTail(survival, pp.as_law(stats.norm()).symbolic, stats.norm.isf(LEVELS), 0.0)
    return np.exp(tail.log_masses(Centre.origin(1), np.array([4.0, 5.5, 7.0])))


def test_a_sound_tail_serves_as_far_as_it_was_compared():
    masses = upper_tail(stats.norm.sf)
    assert masses[:2] == close([float(mp.ncdf(-4)), float(mp.ncdf(-5.5))])
    assert np.isnan(masses[2])


@pytest.mark.parametrize(
    "survival", [lambda x: 1 - stats.norm.cdf(x), lambda x: stats.norm.sf(x) * (1 + 1e-9)]
)
def test_a_tail_that_lacks_digits_is_not_used(survival):
    assert np.isnan(upper_tail(survival)).all()


def test_tails_at_an_end_that_standardising_rounds():
    distances = np.geomspace(1e-12, 1e-3, 30)
    law = pp.as_law(stats.beta(1, 2, loc=-1))
    assert law.mass(0, -distances) == close(distances**2)
