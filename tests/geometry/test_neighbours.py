import numpy as np
import pytest

from pointproc.errors import TooLarge
from pointproc.geometry.search.nearest import nearest, overlapping_pair
from tests.helpers import close


@pytest.mark.parametrize(("dim", "m"), [(1, 3000), (2, 3), (2, 600), (5, 600), (15, 40)])
@pytest.mark.parametrize("k", [1, 7, 32, 100])
@pytest.mark.parametrize("decimals", [1, 12])
def test_every_search_agrees_with_brute_force(dim, m, k, decimals):
    rng = np.random.default_rng(k)
    points, centres = rng.normal(size=(100, dim)).round(decimals), 2 * rng.normal(size=(m, dim))
    points = points[np.argsort(points[:, 0])]
    expected = np.sort(np.linalg.norm(points - centres[:, None], axis=2), axis=1)[:, :k]
    seen = []
    for found in nearest(points, centres, k):
        offsets = points[found.rows] - centres[found.centres, None]
        np.testing.assert_allclose(found.distances, expected[found.centres], rtol=1e-12)
        np.testing.assert_array_equal(found.offsets.transpose(1, 2, 0), offsets)
        np.testing.assert_allclose(np.sort(np.linalg.norm(offsets, axis=2)), found.distances)
        seen.extend(found.centres)
    assert sorted(seen) == list(range(m))


def test_a_line_with_long_runs_of_one_value():
    points = np.repeat([0.0, 1.0, 5.0], 6)[:, None]
    (found,) = nearest(points, np.array([[-1], [0.9], [2.9], [3.1], [9]]), 4)
    assert found.distances[:, -1] == close([1, 0.1, 1.9, 1.9, 4])


def test_refusals():
    with pytest.raises(ValueError, match="k = 4 is more than the n = 3"):
        nearest(np.zeros((3, 2)), np.zeros((1, 2)), 4)
    line, cloud = (np.broadcast_to(0.0, (10**6, dim)) for dim in (1, 20))
    with pytest.raises(TooLarge, match="number of centres"):
        nearest(line, line, 10**5)
    with pytest.raises(TooLarge, match="20 dimensions"):
        nearest(cloud, cloud, 3)


def test_overlaps_agree_with_all_pairs():
    rng, verdicts = np.random.default_rng(0), set()
    for _ in range(60):
        centres, radii = rng.random((8, 2)), 0.2 * rng.random(8) ** 3
        meet = np.linalg.norm(centres - centres[:, None], axis=2) < radii + radii[:, None]
        np.fill_diagonal(meet, False)
        pair = overlapping_pair(centres, radii)
        assert meet[pair] if pair else not meet.any()
        verdicts.add(pair is None)
    assert verdicts == {True, False}
