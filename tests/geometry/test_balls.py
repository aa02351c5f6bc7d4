import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, stats

from pointproc.geometry.search.balls import log_ball_volume, log_volume_in_box
from tests.helpers import FALSE_ALARM, close, close_log

INF = np.inf


def log_volume(radius, below, above):
    return log_volume_in_box(np.array([radius]), np.array([below]), np.array([above]))[0]


def by_slices(radius, below, above):
    """Integrate the volumes of sections, splitting wherever one meets a face or a corner."""
    if len(below) == 1:
        return min(below[0], radius) + min(above[0], radius)
    squares = [0.0]
    for pair in zip(below[1:], above[1:], strict=True):
        squares = [s + h**2 for s in squares for h in (0, *pair)]
    ends = -min(below[0], radius), min(above[0], radius)
    kinks = {sign * np.sqrt(radius**2 - s) for s in squares if s < radius**2 for sign in (-1, 1)}
    return integrate.quad(
        lambda x: by_slices(np.sqrt(radius**2 - x**2), below[1:], above[1:]),
        *ends,
        points=[x for x in kinks if ends[0] < x < ends[1]] or None,
        epsabs=1e-11,
        epsrel=1e-11,
    )[0]


def test_whole_balls():
    assert np.exp([log_ball_volume(d) for d in (1, 2, 3)]) == close([2, np.pi, 4 * np.pi / 3])
    assert log_ball_volume(400) == close_log(-634.286010023)
    assert log_volume(2, [INF, 2], [3, INF]) == close_log(np.log(4 * np.pi))


@pytest.mark.parametrize(("dim", "cases"), [(1, 5), (2, 40), (3, 4)])
def test_any_faces_agree_with_quadrature(dim, cases):
    rng = np.random.default_rng(dim)
    radii, (below, above) = rng.uniform(0.5, 1.5, cases), rng.random((2, cases, dim))
    expected = [by_slices(*case) for case in zip(radii, below, above, strict=True)]
    assert np.exp(log_volume_in_box(radii, below, above)) == close(expected, 1e-9)


@pytest.mark.parametrize(("dim", "faces"), [(2, 2), (5, 3), (5, 5), (12, 9), (400, 2), (400, 400)])
def test_each_face_through_the_centre_halves_the_ball(dim, faces):
    below = np.where(np.arange(dim) < faces, 0, INF)
    expected = log_ball_volume(dim) - faces * np.log(2)
    assert log_volume(1, below, np.full(dim, INF)) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("dim", [4, 5, 9, 60])
def test_two_faces_in_any_dimension(dim):
    a, b = 0.3 / np.sqrt(dim), 0.9 / np.sqrt(dim)

    def angle(r):  # of the circle of radius r, in the plane of the two normals, that is inside
        cuts = [mp.acos(min(h / r, 1)) for h in (a, b)]
        return 2 * mp.pi - 2 * sum(cuts) + max(sum(cuts) - mp.pi / 2, 0)

    plane = mp.quad(
        lambda r: r * angle(r) * (1 - r**2) ** (dim / 2 - 1), [0, a, b, np.hypot(a, b), 1]
    )
    below = np.r_[a, b, np.full(dim - 2, INF)]
    expected = mp.log(plane) + log_ball_volume(dim - 2)
    assert log_volume(1, below, np.full(dim, INF)) == close_log(expected)


@pytest.mark.parametrize("dim", [2, 3, 5, 20, 100])
def test_a_ball_that_holds_the_box(dim):
    below, above = np.random.default_rng(dim).random((2, dim))
    radius = 1.01 * np.linalg.norm(np.maximum(below, above))
    assert log_volume(radius, below, above) == close_log(np.log(below + above).sum())


def test_a_thin_box_loses_no_digits():
    thin = [1e-9, 1e-12]
    expected = np.log(by_slices(1, [0.2, 0.5], [2, 0.7])) + np.log(3e-9 * 3e-12)
    found = log_volume(1, [0.2, 0.5, *thin], [2, 0.7, *np.multiply(thin, 2)])
    assert found == close_log(expected)


@pytest.mark.parametrize("dim", [5, 8])
def test_many_faces_agree_with_random_points(dim):
    rng = np.random.default_rng(dim)
    below, above = rng.uniform(0, 0.9, (2, dim))
    hits = (np.linalg.norm(rng.uniform(-below, above, (200_000, dim)), axis=1) < 1).sum()
    share = np.exp(log_volume(1, below, above)) / (below + above).prod()
    assert stats.binomtest(hits, 200_000, share).pvalue > FALSE_ALARM
