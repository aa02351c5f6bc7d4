import numpy as np
import pytest
from scipy import signal

import pointproc as pp
from examples.benchmarks.dimension import cube, grid, seasons, sobol, sphere, swiss_roll
from pointproc.neighbours import density, dimension
from tests.helpers import close

RNG = np.random.default_rng(0)
SPHERE = sphere(2, RNG)


@pytest.mark.parametrize(("shape", "dim"), [(cube, 1), (swiss_roll, 2), (sphere, 4), (cube, 6)])
def test_known_dimensions(shape, dim):
    """Each error lies four standard deviations or more inside its bound."""
    found = dimension(shape(dim, np.random.default_rng(dim)))
    assert found.estimate == pytest.approx(dim, rel=0.1)
    low, high = found.confidence_interval(0.9999)
    assert 0.7 * dim < low < dim <= high < 1.3 * dim


def test_units_order_and_copies_change_nothing():
    expected = dimension(SPHERE).estimate
    assert dimension(RNG.permutation(SPHERE)[:, ::-1] * [1e6, 1, 1e-3]).estimate == close(expected)
    copied = RNG.permutation(np.r_[SPHERE, SPHERE[:500].astype(np.float32)])
    assert dimension(copied).estimate == pytest.approx(expected, rel=0.02)


def test_rounding():
    assert dimension(SPHERE.round(2)).estimate == pytest.approx(2, rel=0.1)
    with pytest.raises(pp.NoFit, match="rounded so coarsely"):
        dimension(SPHERE.round(1))


def test_a_smooth_path_has_the_dimension_of_the_set_that_it_fills():
    path = signal.lfilter(*signal.butter(4, 0.01), RNG.normal(size=(100_000, 3)), axis=0)
    assert dimension(path).estimate == pytest.approx(3, rel=0.15)


def test_a_heavy_tailed_table_has_no_more_dimensions_than_columns():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(2500, 20)) / np.sqrt(rng.chisquare(8, (2500, 1)))
    low, high = dimension(table).confidence_interval()
    assert low < 20 == high


def test_skewed_columns_are_whole_dimensions():
    found = dimension(np.random.default_rng(0).lognormal(0, 2, (5000, 3)))
    assert found.estimate == pytest.approx(3, rel=0.05)


@pytest.mark.parametrize(
    ("draw", "dim"),
    [
        (lambda rng: rng.beta(0.5, 0.5, (4000, 3)), 3),
        (lambda rng: rng.dirichlet([0.7] * 5, 4000), 4),
        (lambda rng: np.vander(rng.normal(size=4000), 3)[:, :2], 1),
    ],
    ids=["poles at both ends", "shares", "a parabola with a skewed column"],
)
def test_crowded_columns_leave_the_dimension(draw, dim):
    """Left as they are, the first two are 8% low; by their own ranks, the last is far too high."""
    assert dimension(draw(np.random.default_rng(0))).estimate == pytest.approx(dim, rel=0.055)


def test_an_interval_on_a_curved_ridge_reaches_its_crest():
    """It covers 0.94, and 0.33 if flattening is ignored. A false alarm has a chance below 1e-6."""
    rng, covered = np.random.default_rng(0), 0
    for _ in range(60):
        x, noise = rng.normal(size=(2, 4000))
        found = density(np.c_[x, x**2 + 0.1 * noise], at=(-1.5, 2.25))
        low, high = found.confidence_interval()
        covered += low < np.exp(-(1.5**2) / 2) / (2 * np.pi * 0.1) < high
    assert covered >= 44


def test_the_interval_allows_for_the_thickness_that_rounding_gives():
    """Three of five stations are interpolated from the other two. The estimate is about 2.15."""
    weights = np.array([[8, 7.7], [0, 2]]) @ [[1, 0, 0.5, 0.3, 0.8], [0, 1, 0.5, 0.7, 0.2]]
    stations = np.random.default_rng(0).normal(size=(5000, 2)) @ weights
    low, high = dimension(stations.round(1)).confidence_interval()
    assert 1.6 < low < 2 < high < 2.9


@pytest.mark.parametrize(("design", "dim"), [(seasons, 1), (grid, 1), (grid, 3), (sobol, 2)])
def test_a_design_that_is_more_even_than_random_keeps_its_dimension(design, dim):
    # Read as Poisson processes, these have a dimension that is a third too high, or more.
    found = dimension(design(dim, np.random.default_rng(1)))
    low, high = found.confidence_interval()
    assert low <= dim <= high
    assert found.estimate == pytest.approx(dim, rel=0.25)


def test_a_small_grid_is_refused():
    angles = np.random.default_rng(0).permutation(np.linspace(0, 6, 150))
    with pytest.raises(pp.NoFit, match="more evenly than at random"):
        dimension(np.c_[np.cos(angles), np.sin(angles)])


def test_a_smooth_path_is_refused_unless_its_order_means_nothing():
    t = np.linspace(0, 2 * np.pi, 2000)
    curve = np.c_[np.sin(3 * t), np.sin(2 * t)]
    with pytest.raises(pp.NoFit, match="smooth path"):
        dimension(curve)
    low, high = dimension(curve, rows="independent").confidence_interval()
    assert low <= 1 <= high < 2


@pytest.mark.parametrize("decades", [3, 12])
def test_a_grid_that_is_even_in_the_logarithm(decades):
    levels = np.logspace(0, decades, 60)
    points = np.stack(np.meshgrid(levels, levels), axis=-1).reshape(-1, 2)
    assert dimension(points, rows="independent").estimate == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("dtype", [float, np.float32])
def test_periods_that_repeat_but_for_rounding_count_once(dtype):
    t = (np.arange(5000) * 2 * np.pi / 400).astype(dtype)
    low, high = dimension(np.c_[np.sin(t), np.sin(t + 1)], rows="independent").confidence_interval()
    assert low < 1 < high < 2


def test_jittered_copies_count_once_or_are_refused():
    rng = np.random.default_rng(0)
    copies, jitter = (
        rng.normal(size=(300, 3))[rng.integers(300, size=3000)],
        rng.normal(size=(3000, 3)),
    )
    for size in 1e-4, 0.02:
        assert dimension(copies + size * jitter).estimate == pytest.approx(3, rel=0.2)
    with pytest.raises(pp.NoFit, match="clumps"):
        dimension(copies + 0.04 * jitter)
