import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from tests.helpers import assert_mean, close, x, y


def test_independent_coordinates_in_four_dimensions():
    rng = np.random.default_rng(0)
    sample, corners = rng.exponential(size=(2, 60, 4)) * (1, 2, 0.5, 1)
    N = pp.EmpiricalPointProcess(pp.ProductLaw([stats.expon()] * 4), 60)
    expected = np.minimum(sample[:, None], corners).prod(axis=2).sum(axis=0)
    assert pp.StarCompensator(N).observe(sample)(corners) == close(expected)


def test_boxes_may_pass_the_support_on_one_axis():
    rng = np.random.default_rng(0)
    sample, corners = rng.random((2, 50, 2)) * [[[1, 9]], [[3, 9]]]
    law = pp.DensityLaw(sp.exp(-y), {x: (0, 1), y: (0, sp.oo)})
    stops = np.minimum(sample[:, None], corners)
    expected = (-np.log1p(-stops[..., 0]) * stops[..., 1]).sum(axis=0)
    path = pp.StarCompensator(pp.EmpiricalPointProcess(law, 50)).observe(sample)
    assert path(corners) == close(expected)


def test_lopsided_windows_overlap_only_where_they_meet():
    def window(at, left, right):
        return pp.SingleJumpProcess(stats.norm(), at, {-1: left, 1: right})

    for order in (1, -1):
        assert pp.JointFiltration([window(0, 5, 0.3), window(1, 0.7, 5)][::order], 1)
        with pytest.raises(ValueError, match="overlap"):
            pp.JointFiltration([window(0, 0.1, 0.31), window(1, 0.7, 0.1)][::order], 1)


@pytest.mark.parametrize("sign", [1, -1])
def test_one_simulation_serves_the_compensator_on_several_sets(sign):
    process = pp.EmpiricalPointProcess(stats.multivariate_normal([0, 0]), 30)
    sets = [pp.Box(sign * np.array(corner)) for corner in [(0.2, 1.0), (1.0, 0.2)]]
    values = pp.StarCompensator(process).simulate(sets, 2000, rng=0)
    for column in values.T:
        assert_mean(column, 30 * (stats.norm.cdf(0.2) - 0.5) * (stats.norm.cdf(1) - 0.5))
