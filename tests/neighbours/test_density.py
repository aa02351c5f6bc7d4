"""The density's formulas, its results, and what it does with awkward input."""

import pickle
from dataclasses import FrozenInstanceError

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pointproc import AccuracyError
from pointproc.neighbours import density
from tests.helpers import close, close_log

LINE = [(-np.inf, np.inf)]
CLOUD = np.random.default_rng(0).normal(size=(500, 3))
SQUARE = np.random.default_rng(1).random((500, 2))


def kth_distance(sample, at, k):
    return np.sort(np.linalg.norm(sample - at, axis=1))[k - 1]


def test_the_ball_formula():
    at = CLOUD[:20] / 2
    exposures = np.array([500 * 4 / 3 * np.pi * kth_distance(CLOUD, x, 6) ** 3 for x in at])
    result = density(CLOUD, at, k=6, support=LINE * 3, scale=1)
    assert result.estimate == close(5 / exposures)
    low, high = result.confidence_interval(0.9, widen=False)
    assert low == close(stats.gamma(6).ppf(0.05) / exposures)
    assert high == close(stats.gamma(6).ppf(0.95) / exposures)
    assert (
        result.widened == np.any(np.array(result.confidence_interval(0.9)) != (low, high), 0)
    ).all()
    simultaneous = result.confidence_interval(simultaneous=True, widen=False)
    assert simultaneous.low == close(stats.gamma(6).ppf(0.025 / 20) / exposures)


@pytest.mark.parametrize(("k", "estimate"), [(1, 1 / (6 * 3)), (2, 3 / (6 * 8))])
def test_the_two_sided_formula(k, estimate):
    result = density([8, 0, 1, 4, 20, -7], at=2, k=k, method="two-sided")
    assert result.estimate == close(estimate)
    expected = stats.gamma(2 * k).ppf([0.025, 0.975]) * estimate / (2 * k - 1)
    assert result.confidence_interval() == close(tuple(expected))


def test_a_short_side_runs_to_the_edge():
    sample, options = [1, 2, 4, 7, 8, 9.5], {"k": 2, "method": "two-sided"}
    known = density(sample, [1.5, 9, 11], support=[(0, 10)], **options)
    assert known.estimate == close([3 / (6 * 7), 3 / (6 * 6), 0])
    assert density(sample, [0.5, 5], **options).estimate == close([3 / (6 * 6.5), 3 / (6 * 6)])
    with pytest.raises(ValueError, match="neighbours on each side"):
        density(sample, 0.5, **options)


def test_a_face_that_the_point_is_not_on():
    at, depth = (0.02, 0.5), 0.02
    r = kth_distance(SQUARE, at, 10)
    area = np.pi * r**2 - r**2 * np.arccos(depth / r) + depth * np.sqrt(r**2 - depth**2)
    result = density(SQUARE, [at, (-0.1, 0.5)], k=10, support=[(0, 1)] * 2, scale=1)
    assert result.estimate == close([9 / (500 * area), 0])
    assert result.confidence_interval().high[1] == 0


def test_scale_sets_only_the_metric():
    r = kth_distance(SQUARE / [1, 3], np.array([0.5, 0.5]) / [1, 3], 5)
    for scale in [(1, 3), (1e-9, 3e-9)]:
        result = density(SQUARE, (0.5, 0.5), k=5, scale=scale)
        assert result.estimate == close(4 / (500 * 3 * np.pi * r**2))


@pytest.mark.parametrize("mixing", [np.eye(3), np.tril(np.ones((3, 3)))])
@pytest.mark.parametrize("decimals", [1, 12])
def test_units_and_the_order_of_rows_change_nothing(mixing, decimals):
    sample, units = (CLOUD @ mixing).round(decimals), np.array([1e-150, 3.0, 7e100])
    at = sample[:30] * 1.1 + 0.01
    one, other = density(sample, at), density(sample[::-1] * units, at * units)
    assert other.estimate * units.prod() == close(one.estimate)
    assert np.multiply(other.confidence_interval(), units.prod()) == close(
        np.array(one.confidence_interval()), 1e-6
    )


@pytest.mark.parametrize("mixing", [np.eye(3), np.tril(np.ones((3, 3)))])
def test_a_batch_gives_what_its_points_give_alone(mixing):
    sample = CLOUD @ mixing
    at = np.r_[sample[:12], 2 * sample[:200]]
    alone = [density(sample, x).confidence_interval() for x in at[:24]]
    assert np.transpose(density(sample, at).confidence_interval())[:24] == close(np.array(alone))
    assert density(sample, at).estimate[:12] == close(density(sample, sample).estimate[:12])


def test_a_point_is_not_its_own_neighbour():
    assert density([0, 1, 4, 9], 1, k=2, support=LINE).estimate == close(1 / (3 * 6))
    assert density([0, 1, 4, 9], 1, k=1, method="two-sided").estimate == close(1 / (3 * 4))


def test_pitfall_a_neighbour_at_distance_zero():
    for at in (2, 2 + 1e-9):
        with pytest.raises(ValueError, match=r"ties \(duplicate"):
            density([2, 2, 2, 2, 3, 5], at, k=3)
    assert density([2, 2, 2, 2, 3, 5], 2, k=5, support=LINE).estimate == close(4 / (6 * 2))


def test_pitfall_more_neighbours_than_points():
    assert density([0, 1, 4], 2, k=3, support=LINE).estimate == close(2 / (3 * 4))
    with pytest.raises(ValueError, match=r"k = 4 .* n = 3"):
        density([0, 1, 4], 2, k=4)
    with pytest.raises(ValueError, match="k = 3 is too large for n = 3"):
        density([0, 1, 4], 1, k=3)


def test_pitfall_nan():
    with pytest.raises(ValueError, match="NaN"):
        density([0, 1, np.nan, 4], 2, k=2)


def test_pitfall_integers():
    result = density(np.uint8([10, 200, 250]), np.uint8(240), k=2, support=LINE)
    assert result.estimate == close(1 / (3 * 80))
    far = density(3000 * np.eye(8, dtype=np.int64), [0] * 8, k=2, support=LINE * 8, scale=1)
    assert far.estimate == close(1 / (8 * np.pi**4 / 24 * 3000.0**8))


@pytest.mark.parametrize("wrap", [list, np.float32, pd.Series, pd.DataFrame, lambda x: np.c_[x]])
def test_pitfall_columns_and_flat_arrays(wrap):
    result = density(wrap([0, 1, 4]), wrap([2, 3, 0.5]), k=2, support=LINE)
    assert result.estimate == close([1 / 12, 1 / 12, 1 / 3])


def test_pitfall_high_dimension():
    sample = np.random.default_rng(0).normal(size=(1000, 400))
    sample *= (np.arange(21, 1021) / np.linalg.norm(sample, axis=1))[:, None]
    options = {"at": np.zeros(400), "k": 5, "support": LINE * 400, "scale": 1}
    assert density(sample, **options).log_estimate == close_log(-658.785780843)
    tiny = density(10 * sample, **options)
    assert tiny.log_estimate == close_log(-658.785780843 - 400 * np.log(10))
    low, high = tiny.log_confidence_interval(widen=False)
    assert high - low == close(np.log(20.483177 / 3.246973), 1e-6)
    assert "log_estimate=-1580" in repr(tiny)
    with pytest.raises(AccuracyError, match="logarithms"):
        _ = tiny.estimate


@pytest.mark.parametrize(
    ("sample", "at", "options", "message"),
    [
        ([], 0, {}, "n = 0"),
        ([1], 0, {}, "n = 1"),
        ([0, 1, np.inf], 0, {}, "infinite"),
        ([0, 1, 4], np.inf, {}, "infinite"),
        ([0, 1, 4], 1e200, {}, "spread away"),
        (np.r_[SQUARE, [(1e200, 0)]], (0, 0), {}, "spread away"),
        ([0, 1, 4], 2, {"k": 1}, "at least 2"),
        ([0, 1, 4], 2, {"method": "box"}, "method must be"),
        ([0, 1, 4], 2, {"support": [(0, 3)]}, "outside its support"),
        ([0, 1, 4], 2, {"support": [(9, -9)]}, "lo < hi"),
        (SQUARE, (0, 0), {"support": [(0, 1)]}, "each of the 2 columns"),
        (SQUARE, (0, 0), {"scale": (1, 0)}, "scale must be"),
        (SQUARE, (0, 0), {"method": "two-sided"}, "one dimension"),
        (SQUARE, (0, 0, 0), {}, "shape"),
        (SQUARE * 0, (0, 0), {}, "the sample is constant"),
        (np.c_[SQUARE, SQUARE.sum(axis=1)], (0, 0, 0), {}, "linear function"),
        (pd.DataFrame(SQUARE), pd.DataFrame(SQUARE)[[1, 0]], {}, "sample's order"),
    ],
)
def test_refusals(sample, at, options, message):
    with pytest.raises(ValueError, match=message):
        density(sample, at, **options)


def test_results_are_values_and_inputs_are_untouched():
    sample = CLOUD[:, 0].round(1)
    at, before = np.array([0.0, 1.0]), sample.copy()
    result = density(sample, at)
    at += 1
    assert (sample == before).all()
    assert result.at.tolist() == [[0], [1]]
    assert (pickle.loads(pickle.dumps(result)).estimate == result.estimate).all()
    assert density(sample, []).confidence_interval().low.shape == (0,)
    assert type(density(sample, 0).estimate) is float
    with pytest.raises(FrozenInstanceError):
        result.k = 3


def test_the_plot_shows_the_band_along_the_varying_coordinate():
    result = density(SQUARE, [(0.5, 0.9), (0.5, 0.1), (0.5, 0.4)])
    ax = result.plot(confidence_level=0.8)
    assert ax.get_xlabel() == "x[1]"
    assert ax.lines[0].get_ydata() == close(result.estimate[[1, 2, 0]])
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert set(heights) == set(np.ravel(result.confidence_interval(0.8)))
    scattered = density(np.c_[SQUARE, SQUARE[::-1, 0]], np.eye(3) / 2)
    bars = np.array(scattered.plot().collections[0].get_segments())[..., 1]
    assert close(np.array(scattered.confidence_interval())) == bars.T
