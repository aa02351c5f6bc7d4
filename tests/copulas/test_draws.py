"""Draws against closed forms, and every family's consistency over its whole range."""

import numpy as np
import pytest
from scipy import stats

from pointproc.copulas import (
    AMH,
    FGM,
    Clayton,
    Comonotone,
    Countermonotone,
    Frank,
    Galambos,
    Gaussian,
    Gumbel,
    HuslerReiss,
    Independence,
    Joe,
    MarshallOlkin,
    Plackett,
    Student,
)
from pointproc.testing import check_law
from tests.helpers import (
    assert_fills_box,
    assert_frequencies,
    assert_mean,
    assert_uniform,
    mostly_slow,
)

RANGES = [
    Independence(3),
    Comonotone(3),
    Countermonotone(),
    *map(Gaussian, [-0.999, 1e-9, 0.5, 0.999999]),
    Gaussian(0.3, 3),
    Student(0.5, 4),
    Student(-0.99, 1),
    Student(0, 0.3),
    Student(0.999, 300),
    *map(Clayton, [-1, -0.5, -0.01, 1e-13, 2, 200]),
    Clayton(1.5, 4),
    *map(Gumbel, [1 + 1e-9, 1.1, 2, 400]),
    Gumbel(2, 3),
    *map(Frank, [-200, 1e-9, 5, 1000]),
    Frank(3, 3),
    *map(Joe, [1 + 1e-9, 2, 200]),
    Joe(2, 3),
    *map(AMH, [-1, 1e-9, 0.999999, 1]),
    *map(FGM, [-1, 1e-9, 1]),
    *map(Plackett, [1e-6, 1 + 1e-9, 1e6]),
    *map(Galambos, [0.02, 1, 100]),
    *map(HuslerReiss, [0.05, 1, 100]),
    MarshallOlkin(0.3, 0.5),
    MarshallOlkin(1, 0.2),
    MarshallOlkin(1e-9, 1e-9),
    Gumbel(2).rotated(90),
    MarshallOlkin(0.3, 0.5).rotated(270),
    Clayton(2, 3).reflected(1),
]


@pytest.mark.parametrize("copula", mostly_slow(RANGES, 4), ids=str)
def test_check_law(copula):
    check_law(copula)


def clayton(theta):
    return lambda *u: np.maximum(sum(x**-theta for x in u) - len(u) + 1, 0) ** (-1 / theta)


def logistic(theta):
    return lambda s, t: s + t - (s**theta + t**theta) ** (1 / theta)


@pytest.mark.parametrize(
    ("copula", "at", "offset", "cdf"),
    [
        (FGM(-1), (0, 0), (1e-50, 1e-50), lambda s, t: s * t * (s + t)),
        (AMH(-1), (1, 1), (-1e-50, -1e-50), lambda s, t: s * t * (s + t)),
        (Clayton(2), (0, 0), (1e-30, 1e-30), lambda s, t: (s**-2 + t**-2) ** -0.5),
        (Clayton(3), (1, 1), (-1e-100, -1e-100), np.multiply),
        (Clayton(3), (0, 1), (1e-100, -1e-100), lambda s, t: s**4 * t),
        (Clayton(0.5, dim=3), (0, 0, 0), (1, 1, 1), clayton(0.5)),
        (
            Galambos(1),
            (0, 0),
            (1, 1),
            lambda u, v: u * v * np.exp(-1 / (1 / np.log(u) + 1 / np.log(v))),
        ),
        (Clayton(-0.6), (0, 0), (1, 1), clayton(-0.6)),
        (
            Clayton(-0.8),
            (0, 1),
            (1e-50, -1e-41),
            lambda s, t: s - np.maximum(s**0.8 - 0.08 * t, 0) ** 1.25,
        ),
        (Gumbel(3), (1, 1), (-1e-200, -1e-200), logistic(3)),
        (Joe(1.5), (1, 1), (-1e-200, -1e-200), logistic(1.5)),
        (Galambos(2), (1, 1), (-1e-200, -1e-200), lambda s, t: (s**-2 + t**-2) ** -0.5),
        (
            MarshallOlkin(0.3, 0.5),
            (1, 1),
            (-1e-200, -1e-200),
            lambda s, t: np.minimum(0.3 * s, 0.5 * t),
        ),
        (Student(0.5, 3), (0, 0.5), (1e-90, -1e-90), lambda s, t: s ** (4 / 3) * t),
        (Student(0, 1), (0, 0), (1e-200, 1e-200), logistic(2)),
    ],
    ids=lambda value: None if callable(value) else str(value),
)
def test_draws_from_a_box_follow_its_limit(copula, at, offset, cdf):
    draws = copula.sample_box(at, offset, 20_000, rng=0) / offset
    assert_fills_box(draws, cdf, np.ones(copula.dim))


@pytest.mark.parametrize(
    "copula",
    [
        Gaussian(0.4, 12),
        Student(0.4, 3, 12),
        Clayton(2, 12),
        Gumbel(2, 12),
        Frank(5, 12),
        Joe(2, 12),
    ],
    ids=str,
)
def test_a_dozen_dimensions(copula):
    sample = copula.sample(20_000, rng=0)
    assert_uniform(sample[:, -1])
    assert_mean((sample < 0.8).all(axis=1), copula.cdf([0.8] * 12))
    at, offset = np.ones(12), np.full(12, -1e-4)
    inner = np.r_[offset[:2] / 2, offset[2:]]
    hits = (copula.sample_box(at, offset, 4000, rng=0) > inner).all(axis=1).sum()
    chance = np.exp(copula.log_mass(at, inner) - copula.log_mass(at, offset))
    assert_frequencies([hits, 4000 - hits], [chance, 1 - chance])


def test_draws_with_a_correlation_matrix():
    matrix = np.array([[1, 0.6, -0.3], [0.6, 1, 0.2], [-0.3, 0.2, 1]])
    z = stats.norm.ppf(Gaussian(matrix).sample(20_000, rng=0))
    for i, j in zip(*np.triu_indices(3), strict=True):
        assert_mean(z[:, i] * z[:, j], matrix[i, j])
