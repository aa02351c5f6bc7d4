import numpy as np
import pytest
from scipy import stats

import pointproc as pp
from tests.helpers import close

LINE = pp.EmpiricalPointProcess(stats.norm(), 40)
JOINT = pp.JointLimit(stats.expon(), [1, 2])
A = pp.Box(1)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: LINE.simulate([A], 30, rng=rng),
        lambda rng: LINE.draw([-1], [1], np.random.default_rng(rng)),
        lambda rng: pp.thin(LINE, 0.5).sample(A, rng=rng).points,
        lambda rng: pp.superpose(LINE, LINE).sample(A, rng=rng).points,
        lambda rng: JOINT.simulate([A], 30, rng=rng),
        lambda rng: JOINT.sample(pp.Box(30), rng=rng)[1].points,
        lambda rng: JOINT[0].convergence(A, [50], size=9, rng=rng).compensator_std,
        lambda rng: JOINT.convergence(A, [500], size=9, rng=rng)[1].compensator_std,
    ],
)
def test_a_seed_decides_everything(draw):
    assert np.array_equal(draw(1), draw(1))
    assert not np.array_equal(draw(1), draw(2))


def test_defaults():
    assert LINE.simulate(A).shape == (1, 1)
    assert JOINT.simulate([A]).shape == (1, 2, 1)
    assert JOINT[0].convergence(A, 500).size == JOINT.convergence(A, 500)[0].size == 1000
    assert pp.study(lambda n: JOINT, JOINT, A, 5).size == 2000
    assert pp.PoissonProcess(stats.uniform()).mean(A) == 1
    assert sum([LINE, LINE]) == LINE + LINE


def test_nearest_distances_by_brute_force():
    points = np.random.default_rng(0).normal(size=(5000, 2))
    expected = np.sort(np.linalg.norm(points, axis=1))
    for k in (1, 700, 4999):
        assert pp.PointPath(points).nearest_distances(k) == close(expected[:k], 1e-14)
    path = pp.PoissonProcess(pp.copulas.FGM(0), 400).sample(pp.Box((1, 0.2)), rng=0)
    assert path.nearest_distances(2)[-1] < 0.2
    with pytest.raises(ValueError, match="outside the observed region"):
        path.nearest_distances(len(path.points))


def test_a_point_on_an_axis_takes_a_scale_that_exists():
    N = pp.EmpiricalPointProcess(pp.copulas.FGM(0), 2, (1, 1), {(-1, -1): 0.5})
    assert N.observe([(1, 0.5), (0.75, 1)]).points.tolist() == [[0, -1], [-0.5, 0]]


def test_an_empty_sample_may_come_last():
    process = pp.PoissonProcess(stats.uniform())
    assert process.evaluate([[0.5], [], [0.1, 0.2], []], [1]).tolist() == [[1], [0], [2], [0]]
