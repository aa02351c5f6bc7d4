"""The compensator checker on processes that a user defines."""

import numpy as np
import pytest

import pointproc as pp


class Twenty(pp.PointProcess):
    dim = 2

    def mean(self, region):
        return 20 * (region & pp.Box((1, 1))).volume

    def draw(self, low, high, rng):
        points = rng.random((20, 2))
        return points[((points >= low) & (points <= high)).all(axis=1)]


class Twins(pp.PointProcess):
    dim = 1

    def mean(self, region):
        return region.volume

    def draw(self, low, high, rng):
        return rng.uniform(low[0], high[0], rng.poisson((high[0] - low[0]) / 2)).repeat(2)


def hazards(sample, t):
    return (-np.log1p(-np.minimum(sample, np.clip(t, 0, 1)))).prod(axis=1).sum()


def test_a_candidate_sees_the_points_that_are_still_at_risk():
    pp.testing.check_compensator(Twenty(), hazards)  # false alarm: below 1 in 1,000
    with pytest.raises(AssertionError):
        pp.testing.check_compensator(Twenty(), lambda sample, t: 1.1 * hazards(sample, t))


def test_tied_points_are_named():
    with pytest.raises(ValueError, match="tied points"):
        pp.testing.check_compensator(Twins(), lambda sample, t: abs(t[0]))
