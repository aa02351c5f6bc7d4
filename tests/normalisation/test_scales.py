"""A scale for each axis. The right values are closed forms for independent exponential margins."""

import numpy as np
import pytest
from scipy import stats

import pointproc as pp
from pointproc.normalisation import Normalisation
from tests.helpers import assert_mean, close, x, y

SCALE = np.array([0.01, 3.0])
N = pp.EmpiricalPointProcess(pp.ProductLaw([stats.expon()] * 2), 50, scale=SCALE)
A = pp.Box((20, 0.5))


def test_means_counts_and_intensities():
    expected = 50 * np.prod(-np.expm1(-SCALE * A.corner))
    assert N.mean(A) == close(expected)
    assert_mean(N.simulate([A], 5000, rng=0), expected)
    assert np.exp(N.log_intensity([(20, 0.5)])) == close([50 * 0.03 * np.exp(-1.7)])
    assert pp.integral(x * y, N).mean(pp.Box((np.inf, np.inf))) == close(50 / 0.03)


def test_compensators():
    sample = N.law.sample(50, rng=0)
    expected = np.minimum(sample, SCALE * A.corner).prod(axis=1).sum()
    assert pp.StarCompensator(N).observe(sample)(A) == close(expected)
    five = pp.EmpiricalPointProcess(N.law, 5, scale=(0.5, 2))
    assert pp.testing.check_filtration(five, pp.JointFiltration([five], 1)) is None


def test_paths_and_orthants():
    path = pp.PointPath(
        [(3, 50), (1, 25)], at=(2, np.inf), scale={(1, -1): (0.5, 0.01), (-1, -1): 2}
    )
    assert path.points == close(np.array([(2, -2), (-0.5, -0.02)]))


def test_equal_scales_are_one_scale():
    assert Normalisation((0, 0), [2, 2]) == Normalisation((0, 0), 2)
    with pytest.raises(ValueError, match="one for each of the 2 axes"):
        Normalisation((0, 0), [1, 2, 3])
