import numpy as np
import pytest
from scipy import stats

import pointproc as pp
from tests.helpers import close, x

LINE = pp.EmpiricalPointProcess(stats.norm(), 40)
A = pp.Box(1)


def test_a_weighted_martingale_on_boxes():
    N = pp.SingleJumpProcess(stats.expon(), scale=2)
    path = pp.integral(lambda z: z, N - pp.StarCompensator(N)).observe([3])
    assert path([1, 2]) == close([-1, 1.5 - 2.25])
    assert list(path.points[:, 0]) == [1.5]
    assert pp.integral(np.square, pp.StarCompensator(N)).mean(pp.Box(np.inf)) == close(0.5)
    assert N.log_intensity([1]) == close([np.log(2) - 2])


def test_a_superposition_and_a_map_keep_their_parts_properties():
    one_sided = pp.SingleJumpProcess(stats.expon())
    moved = pp.transform(pp.thin(pp.superpose(one_sided, one_sided), 0.5), {x: x**2})
    assert moved.mean(pp.Box(4)) == close(1 - np.exp(-2))
    again = pp.transform(pp.transform(one_sided, {x: -x}), {x: x**2})
    assert pp.StarCompensator(again).observe([3])([1, 4, 16]) == close([1, 2, 3])
    weighted = pp.integral(lambda z: z, pp.StarCompensator(again))
    assert weighted.observe([3])([1, 4]) == close([1 / 3, 8 / 3])
    assert weighted.mean(pp.Box(np.inf)) == close(2)
    assert again.log_intensity([4, -1]) == close([-2 - np.log(4), -np.inf])
    thinned = pp.thin(pp.SingleJumpProcess(stats.uniform()), lambda z: z)
    assert pp.integral(lambda z: z, thinned).mean(A) == close(1 / 3)
    assert (pp.thin(LINE, 1) - LINE).simulate([A], 50, rng=0).any() == np.False_
    assert not pp.thin(LINE, 0).simulate([A], 50, rng=0).any()


def test_a_filtration_reaches_the_parts_of_a_derived_process():
    joint = pp.JointFiltration([LINE], 1)
    sample = stats.norm().rvs(40, random_state=0)
    expected = pp.StarCompensator(LINE, joint).observe(sample)(0.5)
    assert pp.StarCompensator(pp.superpose(LINE), joint).observe(sample)(0.5) == close(expected)
    assert pp.StarCompensator(pp.thin(LINE, 0.5), joint).observe(sample)(0.5) == close(expected / 2)
    moved = pp.StarCompensator(pp.transform(LINE, {x: 4 * x}), joint).observe(sample)
    assert moved(2) == close(expected)
    with pytest.raises(ValueError, match="outside"):
        moved(5)
    assert pp.StarCompensator(LINE).filtration == pp.MinimalFiltration()
    assert pp.StarCompensator(LINE, joint).filtration is joint
