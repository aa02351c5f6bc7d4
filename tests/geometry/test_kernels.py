import numpy as np
import pytest
from scipy import special, stats
from scipy.spatial.distance import cdist

import pointproc as pp
from pointproc.geometry.kernels import as_kernel
from tests.helpers import close

PROFILES = {
    "cosine": lambda r: np.cos(np.pi * r / 2) ** 2,
    "uniform": np.ones_like,
    "triangular": lambda r: 1 - r,
    "epanechnikov": lambda r: 1 - r**2,
    "biweight": lambda r: (1 - r**2) ** 2,
    "triweight": lambda r: (1 - r**2) ** 3,
    "tricube": lambda r: (1 - r**3) ** 3,
}


def direct(points, places, radius, logs, kernel="cosine"):
    reach = cdist(places, points) / np.reshape(radius, (-1, 1))
    with np.errstate(divide="ignore"):
        weights = np.log(np.where(reach < 1, PROFILES[kernel](reach), 0))
    return special.logsumexp(weights + logs, axis=1)


@pytest.mark.parametrize("kernel", PROFILES)
@pytest.mark.parametrize("dim", [1, 3])
def test_sums_match_the_definition(kernel, dim):
    rng = np.random.default_rng(0)
    points, places, logs = (
        rng.random((300, dim)),
        1.6 * rng.random((200, dim)),
        rng.normal(size=300),
    )
    for radius in 0.2, rng.uniform(0.05, 0.5, 200):
        found = pp.PointPath(points).log_kernel_sums(
            places, radius, kernel=kernel, log_weights=logs
        )
        assert found == pytest.approx(direct(points, places, radius, logs, kernel), abs=1e-9)
        assert np.isinf(found).any()


@pytest.mark.parametrize("spread", [0, 30, 3000, 1e8])
@pytest.mark.parametrize("radius", [1e-8, 0.003, 0.05, 50])
def test_the_sweep_keeps_relative_accuracy_among_any_weights(spread, radius):
    rng = np.random.default_rng(1)
    points = rng.standard_cauchy((400, 1)) / 10
    places = points + radius * rng.uniform(-1.5, 1.5, (400, 1))
    logs = np.where(rng.random(400) < 0.1, -np.inf, spread * rng.normal(size=400))
    found = pp.PointPath(points).log_kernel_sums(places, radius, log_weights=[logs, np.zeros(400)])
    assert found[0] == pytest.approx(direct(points, places, radius, logs), rel=1e-14, abs=1e-7)
    assert found[1] == pytest.approx(direct(points, places, radius, 0), abs=1e-7)


def test_a_long_line_is_swept_in_stretches():
    rng = np.random.default_rng(3)
    points, places = rng.normal(size=(20_000, 1)), np.r_[rng.normal(-1, 0.3, (99, 1)), [[1], [9]]]
    found = pp.PointPath(points).log_kernel_sums(places, 0.1, log_weights=50 * points[:, 0])
    assert found == pytest.approx(direct(points, places, 0.1, 50 * points[:, 0]), abs=1e-9)


def test_a_huge_weight_on_the_edge_of_a_window_counts_for_nothing():
    path = pp.PointPath([0, 1, 2, 3])
    assert path.log_kernel_sums([1, 2], log_weights=[900, 0, 5, 900]) == pytest.approx([0, 5])


def test_pairs_come_once_each_across_batches():
    points = np.random.default_rng(2).random((1500, 2))
    batches = list(pp.PointPath(points).pairs_within(points, 0.2))
    found = np.concatenate([pairs.rows[pairs.window] * 1500 + pairs.point for pairs in batches])
    assert len(batches) > 1
    assert np.array_equal(np.sort(found), np.flatnonzero(cdist(points, points) <= 0.2))


def test_integrals_over_the_ball():
    assert np.exp(as_kernel("cosine").log_integral(1)) == close(1)
    assert np.exp(as_kernel("uniform").log_integral(3)) == close(4 * np.pi / 3)
    assert np.exp(as_kernel("epanechnikov").log_integral(2, power=2)) == close(np.pi / 3)


def test_a_path_with_no_points_has_empty_windows():
    assert pp.PointPath(np.empty((0, 1))).log_kernel_sums([0.0, 1.0]).tolist() == [-np.inf] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"radius": 0}, "radius"),
        ({"radius": [1, 2, 3]}, "radius"),
        ({"kernel": "gaussian"}, "one of"),
        ({"kernel": lambda r: 0.5 - r}, "positive weights"),
        ({"log_weights": [0.0]}, "shape"),
        ({"log_weights": [0, np.inf]}, "below"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        pp.PointPath([0, 1]).log_kernel_sums([0, 1], **options)


def test_a_window_must_have_been_observed():
    path = pp.EmpiricalPointProcess(stats.uniform(), 100).sample(pp.Box(0.5), rng=0)
    inside = np.abs(path.points - 0.25) <= 0.1
    assert np.exp(path.log_kernel_sums(0.25, 0.1, kernel="uniform")) == close([inside.sum()])
    with pytest.raises(ValueError, match="outside the observed region"):
        path.log_kernel_sums(0.45, 0.1)
