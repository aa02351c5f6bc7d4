import tracemalloc

import numpy as np
import pytest

from pointproc.geometry import sum_below, sum_in_boxes
from tests.helpers import close


@pytest.mark.parametrize("dim", [1, 2, 3, 5])
@pytest.mark.parametrize("digits", [0, 2, 9], ids=["grid", "ties", "distinct"])
@pytest.mark.parametrize("n", [0, 7, 4096, 5000])
def test_counts_and_sums_agree_with_brute_force(dim, digits, n):
    rng = np.random.default_rng(1)
    points, corners = (rng.normal(1, 1, (k, dim)).round(digits) for k in (n, 700))
    below = (points <= corners[:, None]).all(axis=2)
    weights = np.exp(rng.normal(0, 30, (n, 2)))  # small sums must survive beside large ones
    assert (sum_below(points, corners) == below.sum(axis=1)).all()
    assert sum_below(points, corners, weights) == close(below @ weights, 1e-12)
    low, high = np.minimum(corners, 0)[:, None], np.maximum(corners, 0)[:, None]
    inside = ((low <= points) & (points <= high)).all(axis=2)
    assert (sum_in_boxes(points, corners) == inside.sum(axis=1)).all()


def test_memory_is_linear():
    points, corners = np.random.default_rng(0).random((2, 10**5, 2))
    tracemalloc.start()
    sum_in_boxes(points, corners)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * points.nbytes
