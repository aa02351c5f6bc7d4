"""Elliptical boxes by tilting, against integrals over one factor. Each misses once in 1,000."""

import numpy as np
import pytest

import pointproc as pp
from examples.benchmarks.elliptical_boxes import log_truth, one_factor
from pointproc.errors import AccuracyError
from tests.helpers import close


@pytest.mark.parametrize(
    ("dim", "df", "level", "side"),
    [
        (10, np.inf, 4.5, np.inf),
        (30, np.inf, 1, 2),
        (6, 3, 500, np.inf),
        (9, 5, 1, 1e-4),
        (8, 0.5, 2.5, np.inf),
        (8, 1, 1.4, np.inf),
    ],
)
def test_the_error_is_relative(dim, df, level, side):
    loadings, low = np.linspace(-0.3, 0.9, dim), np.full(dim, level)
    found = one_factor(loadings, df).log_mass(low, np.full(dim, side), rtol=2e-3)
    assert found == pytest.approx(log_truth(loadings, df, low, low + side), abs=2e-3)


def test_a_copula_passes_the_tolerance_on():
    """Two independent triples, whose orthants have a closed form."""
    copula = pp.copulas.Student(np.kron(np.eye(2), np.eye(3) * 1.3 - 0.3), df=4)
    expected = (1 / 8 + 3 * np.arcsin(-0.3) / (4 * np.pi)) ** 2
    assert copula.rotated(180).cdf([0.5] * 6, rtol=1e-3) == close(expected, 1e-3)
    with pytest.raises(AccuracyError, match="as in rtol=1e-3"):
        copula.cdf([0.5] * 6)


def test_what_is_out_of_reach_says_what_to_ask_for():
    law = one_factor(np.linspace(-0.9, 0.9, 40), np.inf)
    with pytest.raises(AccuracyError, match="ask for rtol="):
        law.cdf(np.zeros(40), rtol=1e-6)
    with pytest.raises(ValueError, match="rtol must be between"):
        law.cdf(np.zeros(40), rtol=0)


def test_a_likely_box_keeps_its_complement():
    loadings, high = np.linspace(0.8, 0.99, 10), np.full(10, 4.75)
    found = np.log(one_factor(loadings, np.inf).cdf(high, rtol=1e-6))
    assert found == close(-7.19e-6, 0.02)  # by quadrature over the factor
