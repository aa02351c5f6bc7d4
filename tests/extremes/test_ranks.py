import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import optimize, stats

import pointproc as pp
from pointproc import extremes
from pointproc.extremes.corner.tail import nearest_rows
from pointproc.extremes.tied_ranks import spread_evenly
from pointproc.normalisation.ranks import Ranks
from tests.helpers import close

SHAPES = st.tuples(st.integers(4, 40), st.integers(2, 4))
TIED = arrays(np.int64, SHAPES, elements=st.integers(0, 9), fill=st.nothing()).filter(
    lambda sample: np.ptp(sample, axis=0).all()
)


def test_tied_values_share_their_average_rank():
    sample = np.c_[[3, 0, 0, 0, 7, 9], np.arange(6)]
    expected = np.array([4, 2, 2, 2, 5, 6]) / 7
    assert extremes.corner_path(sample, at=0).points[:, 0] == close(expected)
    assert extremes.corner_path(sample, at=1).points[:, 0] == close(1 - expected)


@given(TIED, st.data())
def test_ranking_only_the_nearest_rows_agrees_with_ranking_all(sample, data):
    n, dim = sample.shape
    at = np.array(data.draw(st.tuples(*[st.integers(0, 1)] * dim)))
    k, powers = data.draw(st.integers(1, n)), np.array([1, 1.7, 1, 3])[:dim]
    points = stats.rankdata(sample * (1 - 2 * at), axis=0) / (n + 1)
    assert extremes.corner_path(sample, at=at).points == close(points)
    found = nearest_rows(Ranks(sample, at), k, powers, spread=False).distances
    assert len(found) >= k
    assert found == close(np.sort((points**powers).max(axis=1))[: len(found)])


def test_spreading_inverts_the_expected_count_across_many_magnitudes():
    rng = np.random.default_rng(0)
    low = np.r_[1e-40, 1e-30, rng.integers(1, 9, 50)]
    high = low * rng.uniform(1.1, 3, len(low))

    def surplus(log_x, count):
        return np.clip((np.exp(log_x) - low) / (high - low), 0, 1).sum() - count

    roots = [optimize.brentq(surplus, -100, 5, args=i + 0.5) for i in range(len(low))]
    assert spread_evenly(low, high) == close(np.exp(roots))


def test_spreading_leaves_distinct_ranks_in_place():
    column = np.arange(100.0)
    nearest = nearest_rows(Ranks(np.c_[column, column], 0), 10).distances
    assert nearest[:10] == close(np.arange(1, 11) / 101)


def summary(sample, **corner):
    eta = extremes.tail_dependence(sample, **corner)
    event = extremes.joint_probability(sample, (1e-3, 1e-4), **corner)
    return [
        eta.eta,
        *eta.confidence_interval(),
        extremes.tail_dependence(sample, 0.8, "gpd", **corner).eta,
        extremes.tail_dependence(sample, method="pivot", **corner).eta,
        extremes.dependence_test(sample, **corner).pvalue,
        *event.confidence_interval(),
        *extremes.chi(sample, **corner).estimate,
        extremes.empirical_W(sample, **corner)([0.5, 1.5]),
    ]


@pytest.fixture(scope="module")
def rounded():
    return np.round(10 * stats.norm.ppf(pp.copulas.Clayton(1).sample(800, rng=0)))


def test_shuffling_tied_rows_changes_nothing(rounded):
    assert summary(np.random.default_rng(0).permutation(rounded)) == summary(rounded)


@pytest.mark.parametrize("at", [(0, 0), (0, 1), (1, 0)])
def test_a_corner_is_the_upper_one_of_the_reflected_sample(rounded, at):
    assert summary(rounded, at=at) == summary(rounded * (2 * np.array(at) - 1))


def test_containers_types_and_units_change_nothing(rounded):
    expected, before = summary(rounded), rounded.copy()
    for sample in [
        rounded.tolist(),
        (rounded + 100).astype(np.uint8),
        rounded.astype(np.float32),
        pd.DataFrame(rounded, index=np.arange(len(rounded))[::-1]),
        np.asfortranarray(rounded * [1e-300, 1e300]),
        np.exp(rounded),
    ]:
        assert summary(sample) == expected
    assert np.array_equal(rounded, before)
