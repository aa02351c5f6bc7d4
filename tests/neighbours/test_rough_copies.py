"""Values that would be tied, but for a little noise."""

import numpy as np
import pytest

from pointproc import neighbours

BASE, STEP = np.random.default_rng(0).normal(size=(2, 5000))


def difference(level, dtype):
    after, before = ((level + x).round(1).astype(dtype) for x in (BASE + STEP, BASE))
    return after - before


@pytest.mark.parametrize(
    "sample",
    [
        np.r_[STEP[:2500].round(1), STEP[2500:].round(1).astype("f4")],
        difference(1e4, "f8"),
        difference(1013, "f4"),
    ],
)
def test_a_blurred_grid_is_a_grid(sample):
    clean = neighbours.density(sample.astype(float).round(1), at=[0.3, 0.35]).estimate
    assert neighbours.density(sample, at=[0.3, 0.35]).estimate == pytest.approx(clean, rel=0.02)


@pytest.mark.parametrize("decimals", [2, 3, 5])
def test_rounded_copies_of_rows_are_no_dimension(decimals):
    points = np.random.default_rng(0).normal(size=(3000, 3))
    found = neighbours.dimension(np.r_[points, points[:300].round(decimals)])
    assert found.estimate == pytest.approx(3, rel=0.1)


def test_a_grid_that_was_rounded_twice_has_no_holes():
    mph = (np.random.default_rng(0).uniform(0, 30, 10_000).round() * 1.15078).round()
    found = neighbours.density(mph, at=np.linspace(3, 30, 300), k=100)
    assert found.estimate * 30 * 1.15078 == pytest.approx(np.ones(300), rel=0.5)


@pytest.mark.parametrize(("share", "decimals"), [(0.1, 1), (0.5, 1), (0.2, 12)])
def test_a_record_of_mixed_precision_has_no_false_peaks(share, decimals):
    readings = (20 + 5 * BASE).round(decimals)
    readings[: int(5000 * share)] = (20 + 5 * BASE[: int(5000 * share)]).round()
    low, high = neighbours.density(readings, at=[20, 20.5], k=100).confidence_interval(0.999)
    assert (low < 0.0796).all()
    assert (high > 0.0796).all()
