import numpy as np
import pytest
from scipy import stats

from pointproc.neighbours import density, gap_test, local_index
from tests.helpers import assert_mean, assert_uniform, close

NORMAL = np.random.default_rng(0).normal(size=3000)


@pytest.mark.parametrize("support", [None, [(0, 1)]])
def test_a_coarse_grid_gives_the_law_of_unrounded_data(support):
    sample = np.random.default_rng(0).random(200_000).round(1)
    at = np.linspace(0, 1, 1001)
    estimates = density(sample, at, k=10, support=support).estimate
    assert_uniform(stats.gamma(10).cdf(9 / estimates))
    assert_mean(estimates[:50], 1)


def test_rounding_to_significant_digits():
    sample = np.random.default_rng(0).uniform(0.5, 3, 200_000)
    sample = np.where(sample < 1, sample.round(2), sample.round(1))
    assert_mean(density(sample, np.linspace(0.98, 1.1, 100)).estimate, 0.4)


def test_rounded_values_stay_out_of_a_real_gap():
    sample = np.random.default_rng(0).random(5000).round(2)
    sample[::2] += 3
    assert density(sample, 1.1).confidence_interval().low == 0


@pytest.mark.parametrize(
    ("sample", "at"),
    [
        (NORMAL.round(), 0.3),
        (NORMAL.repeat(2), 0.3),
        (np.random.default_rng(0).choice(NORMAL, 3000), [-1, -0.5, 0.5, 1]),
        (np.r_[NORMAL, np.zeros(100)], 1e-4),
        (np.r_[NORMAL.round(2), np.zeros(300)], 1e-3),
        (np.c_[NORMAL, NORMAL[::-1] > 0], (0.3, 1)),
    ],
    ids=["too coarse", "doubled", "resampled", "atom", "atom on a grid", "discrete column"],
)
def test_other_ties_are_named(sample, at):
    with pytest.raises(ValueError, match="ties"):
        density(sample, at)


def test_an_atom_leaves_the_density_elsewhere():
    with_atom = density(np.r_[NORMAL, np.zeros(3000)], 1)
    assert with_atom.estimate == close(density(NORMAL, 1).estimate / 2)


@pytest.mark.parametrize(
    "sample", [[2, 2, 2, 2, 3, 5], [1, 1, 3, 3, 9], NORMAL.repeat(3), NORMAL.round(1)]
)
@pytest.mark.parametrize("method", [gap_test, local_index])
def test_ties_that_hide_an_index_are_named(sample, method):
    with pytest.raises(ValueError, match="ties"):
        method(sample, 2, k=min(len(sample) - 1, 9))


def test_rounding_across_a_ridge_widens_or_refuses():
    def rounded_pair(rho):
        cov = [[1, rho], [rho, 1]]
        return (4 * np.random.default_rng(0).multivariate_normal([0, 0], cov, 4000)).round() / 4

    found = density(rounded_pair(0.99), at=(0, 0), k=100)
    truth = 1 / (2 * np.pi * np.sqrt(1 - 0.99**2))
    assert (
        found.confidence_interval(0.999, widen=False)[1]
        < truth
        < found.confidence_interval(0.999)[1]
    )
    with pytest.raises(ValueError, match="collinear"):
        density(rounded_pair(0.9999), at=(0, 0))
