import numpy as np
import pytest
from scipy import stats

import pointproc as pp
from pointproc import extremes
from tests.helpers import close

SAMPLE = np.random.default_rng(0).normal(size=(1000, 3)) @ np.triu(np.ones((3, 3)))
DISTANCES = stats.rankdata(-SAMPLE, axis=0) / 1001


def test_an_empty_window_has_a_count_and_a_bound_but_no_fit():
    nothing = extremes.exceedances([1, 2, 3], 10)
    assert (nothing.count, nothing.n) == (0, 3)
    assert nothing.confidence_interval(0.9) == close((0, 2.99573227355))
    tied_at_top = np.repeat([[1, 1], [2, 2], [3, 3]], 20, axis=0)
    with pytest.raises(ValueError, match="0 of the sample's 60 rows lie beyond the threshold"):
        extremes.tail_dependence(tied_at_top, 0.9, "gpd")
    assert extremes.exceedances([], 10).count == 0


def test_exceedances_are_strict_at_any_corner():
    sample = [[1, 5], [2, 4], [3, 3], [4, 2]]
    assert extremes.exceedances(sample, (2, 4), at=(1, 0)).count == 2
    expected = stats.chi2.ppf([0.025, 0.975], [4, 6]) / 2
    assert extremes.exceedances(sample, (3, 3), at=(0, 1)).confidence_interval() == close(expected)


@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.parametrize("quantile", [0.3, 0.9, 0.99])
def test_chi_and_chi_bar_by_direct_counting(dim, quantile):
    joint = int((DISTANCES[:, :dim] <= 1 - quantile).all(axis=1).sum())
    marginal = round(1000 * (1 - quantile))
    band = np.array(stats.binomtest(joint, marginal).proportion_ci(0.9))
    result = extremes.chi(SAMPLE[:, :dim], quantile)
    assert (result.estimate, result.exceedances) == (close(joint / marginal), joint)
    assert result.confidence_interval(0.9) == close(band)

    chances = np.r_[joint / marginal, band] * (1 - quantile)
    bar = extremes.chi_bar(SAMPLE[:, :dim], quantile)
    with np.errstate(divide="ignore"):  # a count of zero
        expected = (dim * np.log(1 - quantile) / np.log(chances) - 1) / (dim - 1)
    assert [bar.estimate, *bar.confidence_interval(0.9)] == close(expected)


def test_the_extreme_kinds_of_dependence():
    column = np.arange(200)
    for function, least in [(extremes.chi, 0), (extremes.chi_bar, -1)]:
        assert function(np.c_[column, column]).estimate == close(1)
        apart = function(np.c_[column, -column], [0.6, 0.9])
        assert (apart.estimate == least).all()
        assert (apart.confidence_interval().high > least).all()


def test_chi_bar_is_zero_on_a_full_grid_of_tied_values():
    grid = np.stack(np.meshgrid(np.arange(20), np.arange(7)), axis=-1).reshape(-1, 2)
    assert extremes.chi_bar(grid).estimate == pytest.approx(0, abs=1e-12)


def test_the_empirical_W_is_a_ratio_of_counts():
    W = extremes.empirical_W(SAMPLE, 0.9)
    t = np.array([[1, 1, 1], [0.5, 1, 1], [2, 0.3, 1.5], [0, 1, 1], [2, 2, 2]])
    counts = (W.scale * t[:, None] >= DISTANCES).all(axis=2).sum(axis=1)
    assert W(t) == close(counts / counts[0])
    assert W(t[1]) == W.path(pp.Box(t[1])) / W.exceedances
    low, high = W.confidence_interval(t)
    assert (low[0], high[0], low[3], high[3]) == (1, 1, 0, 0)
    assert ((low <= W(t)) & (W(t) <= high)).all()
    # For nested boxes the count is binomial, and the bounds are near Wilson's.
    wilson = stats.binomtest(counts[1], counts[0]).proportion_ci(method="wilson")
    assert W.confidence_interval(t[1]) == pytest.approx(wilson, abs=0.025)
