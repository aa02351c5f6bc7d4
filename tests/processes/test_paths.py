import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pointproc as pp
from tests.helpers import close


def test_nan_is_refused():
    with pytest.raises(ValueError, match="NaN"):
        pp.PointPath([0, 1, np.nan, 4], at=2)
    with pytest.raises(ValueError, match="NaN"):
        pp.EmpiricalPointProcess(stats.norm(), 4).observe([0, 1, np.nan, 4])
    with pytest.raises(ValueError, match="masked"):
        pp.PointPath(np.ma.masked_equal([0, 1, -999], -999))


def test_integers_act_as_their_float_copy():
    path = pp.PointPath(np.array([10, 200, 250], dtype=np.uint8), at=np.uint8(240))
    assert list(path.nearest_distances(3)) == [10, 40, 230]
    assert pp.PointPath(np.array([3000])).integrate(lambda z: z**8) == close(3000.0**8)


@pytest.mark.parametrize(
    "sample", [[0, 1, 4], [[0], [1], [4]], pd.Series([0, 1, 4], index=[7, 5, 3])]
)
@pytest.mark.parametrize("corners", [[-2, -1, 2], [[-2], [-1], [2]]])
def test_columns_and_flat_arrays_are_alike(sample, corners):
    path = pp.PointPath(sample, at=2)
    assert list(path.nearest_distances(3)) == [1, 2, 2]
    assert list(path(corners)) == [2, 1, 1]


def test_the_callers_array_is_neither_shared_nor_changed():
    sample = np.array([[1.0, 2.0]])
    path = pp.PointPath(sample)
    sample[0, 0] = 9
    assert path((1, 2)) == 1
    assert sample.flags.writeable
    assert not path.points.flags.writeable


def test_each_orthant_has_its_own_scale():
    path = pp.PointPath([-1, 0, 1], scale={1: 0.5, -1: 4})
    assert list(path.points[:, 0]) == [-0.25, 0, 2]
    assert path(pp.Box(2) | pp.Box(-1)) == 3  # the centre is counted once


def test_an_orthant_with_mass_needs_a_scale():
    with pytest.raises(ValueError, match="outside the observed region"):
        pp.PointPath([-1, 1], scale={1: 2})(-5)
    N = pp.EmpiricalPointProcess(stats.norm(), 10, scale={1: 2})
    with pytest.raises(ValueError, match="no scale"):
        N.simulate([pp.Cube(1, 1)])


def test_a_simulated_path_knows_where_it_was_observed():
    region = pp.Box((2, 1)) | pp.Box((1, 2))
    path = pp.PoissonProcess(pp.copulas.FGM(0), 50).sample(region, rng=0)
    assert path(region) == len(path.points) == path([region, pp.Box((1, 1))])[1]
    for outside in [pp.Box((1.5, 1.5)), [(1, 1), (1.5, 1.5)], (-1, 1), pp.Cube(1, 2)]:
        with pytest.raises(ValueError, match="outside the observed region"):
            path(outside)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: pp.PointPath([[1, 2]])(pp.Box(1)), "dimension"),
        (lambda: pp.PointPath([[1, 2]])([1, 2, 3]), "dimension"),
        (lambda: pp.PointPath([[1, 2]], at=0), "dimension"),
        (lambda: pp.PointPath([1, np.inf]), "infinite"),
        (lambda: pp.PointPath([1], scale=0), "positive"),
        (lambda: pp.PointPath([0, 1, 4]).nearest_distances(4), "k = 4.*n = 3"),
        (lambda: pp.PointPath([[1, 2]]).integrate(lambda z: z), "one value per row"),
        (lambda: pp.SingleJumpProcess(stats.norm()).observe([1, 2]), "n = 1"),
        (lambda: pp.EmpiricalPointProcess(stats.norm(), 2.5), "whole number"),
        (lambda: pp.PointPath([[1, 2, 3]]).plot(), "one or two dimensions"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()


def test_paths_pickle():
    N = pp.EmpiricalPointProcess(stats.norm(), 50)
    path = (N - pp.StarCompensator(N)).sample(pp.Box(1), rng=0)
    assert path(0.7) == pickle.loads(pickle.dumps(path))(0.7)


def test_pictures_show_the_paths_values():
    N = pp.EmpiricalPointProcess(stats.expon(), 3)
    ax = (N - pp.StarCompensator(N)).observe([0.5, 1, 2]).plot()
    lines = {line.get_label(): line.get_ydata()[-1] for line in ax.lines}
    assert [lines[name] for name in ("$N$", r"$\Lambda$", r"$N - \Lambda$")] == close(
        [3, 3.5, -0.5]
    )

    N = pp.EmpiricalPointProcess(pp.copulas.FGM(0.5), 30)
    path = N.sample(pp.Box((1, 1)), rng=0)
    assert (path.plot().collections[-1].get_offsets() == path.points).all()
    assert path.plot(counts=True).collections[0].get_array().max() == path((239 / 240,) * 2)
    surface = pp.StarCompensator(N).observe(path.points).plot().collections[0].get_array()
    assert (np.diff(surface, axis=0) >= -1e-9).all()
