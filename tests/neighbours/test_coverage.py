"""Seeded simulations of the density. Each check's false-alarm rate is at most FALSE_ALARM."""

import numpy as np
import pytest
from scipy import stats

from examples.benchmarks.neighbours_coverage import (
    ball,
    clusters,
    normal,
    product,
    rounded,
    stripes,
    trial,
)
from pointproc.neighbours import density
from tests.helpers import FALSE_ALARM, assert_mean, assert_uniform

UNIFORM = stats.uniform()


def assert_covers(case, least, most=1.0, samples=60, **options):
    """Queries share a sample, so the standard error comes from the spread between samples."""
    rng = np.random.default_rng(0)
    shares, bare = np.transpose([trial(case, options, rng) for _ in range(samples)])
    margin = stats.norm.isf(FALSE_ALARM / 2) * shares.std(ddof=1) / np.sqrt(samples)
    assert least - margin <= shares.mean() <= most + margin
    return bare.mean()


@pytest.mark.parametrize("dim", [1, 2, 3, 5])
@pytest.mark.parametrize("k", [5, None])
def test_coverage_in_a_normal_law(dim, k):
    assert_covers(normal(dim), 0.93, 0.97, k=k)


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [
        product(UNIFORM, 2, faces=1),
        product(UNIFORM, 5, faces=2, depth=0.1),
        normal(2, units=np.array([1, 1e6])),
        normal(3, rho=0.999),
        clusters(3),
        clusters(5, apart=100 * np.eye(5)[0]),
        stripes(),
        rounded(normal(1), 0.25),
        rounded(normal(2), 0.25),
    ],
)
def test_coverage_on_faces_in_any_units_and_after_rounding(case):
    assert_covers(case, 0.93, 0.97)


def test_coverage_on_faces_of_an_unknown_box():
    assert assert_covers(product(UNIFORM, 2, faces=1).unknown, 0.9) > 0.9


@pytest.mark.parametrize(
    ("case", "k", "least"),
    [
        (ball(2), None, 0.9),
        (ball(2, depth=0.3), None, 0.9),
        (ball(3), None, 0.9),
        (ball(2, depth=-1.5), None, 0.9),
        (normal(2, level=0.99), None, 0.9),
        (normal(2, level=0.999).unknown, None, 0.8),
        (normal(3), 400, 0.9),
        (normal(15), None, 0.9),
    ],
)
def test_widening_repairs_what_the_bare_formula_misses(case, k, least):
    assert assert_covers(case, least, k=k, samples=40) < 0.75


def test_a_sharp_peak_widens_the_interval_upwards():
    result = density(np.random.default_rng(0).laplace(size=2000), 0, k=1500, support=[(-99, 99)])
    assert result.confidence_interval().high > 1.3 * result.confidence_interval(widen=False).high


def test_flat_densities_are_seldom_widened():
    rng = np.random.default_rng(0)
    sample, at = rng.random((50_000, 2)), rng.random((1000, 2))
    assert density(sample, at, support=[(0, 1)] * 2).widened.mean() < 0.06
    unknown = density(sample, at)
    ratios = unknown.confidence_interval().high / unknown.confidence_interval(widen=False).high
    assert np.median(ratios) == 1
    assert ratios.mean() < 1.1


@pytest.mark.parametrize(
    ("method", "k", "count"), [("two-sided", 1, 2), ("two-sided", 3, 6), ("ball", 4, 4)]
)
def test_the_law_of_the_estimate(method, k, count):
    rng = np.random.default_rng(k)
    at = np.linspace(-1, 1, 2000)  # so far apart that their neighbourhoods never meet
    ratios = density(rng.normal(size=400_000), at, k, method=method).estimate / stats.norm.pdf(at)
    assert_uniform(stats.gamma(count).cdf((count - 1) / ratios))
    if count > 4:
        assert_mean(ratios, 1)
        assert_mean((ratios - 1) ** 2, 1 / (count - 2))


@pytest.mark.parametrize("decimals", [5, 16])
def test_the_law_at_the_points_of_the_sample(decimals):
    sample = np.random.default_rng(0).random(30_000).round(decimals)
    estimates = density(sample, sample, k=3, support=[(0, 1)]).estimate
    assert_uniform(stats.gamma(3).cdf(2 / estimates[:1000]))
