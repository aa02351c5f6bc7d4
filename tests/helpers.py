"""Reference data, and the statistical checks that the tests share."""

import json
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from scipy import stats

x, y, z = sp.symbols("x y z")
UNIT = {x: (0, 1)}
SQUARE = {x: (0, 1), y: (0, 1)}
CUBE = {x: (0, 1), y: (0, 1), z: (0, 1)}

# Each statistical check raises a false alarm with this probability. All are seeded.
FALSE_ALARM = 1e-5


def reference(name):
    return json.loads((Path(__file__).parent / "reference" / f"{name}.json").read_text())


def close(expected, rel=1e-8):
    """Relative accuracy only: pytest's default would accept any value below 1e-12."""
    return pytest.approx(expected, rel=rel, abs=0)


def close_log(expected):
    return pytest.approx(float(expected), rel=1e-14, abs=1e-8)


def assert_uniform(values):
    assert stats.kstest(np.ravel(values), "uniform").pvalue > FALSE_ALARM


def assert_mean(values, expected):
    """A two-sided normal test, with the sample's own variance."""
    error = np.std(values, ddof=1) / np.sqrt(len(values))
    assert abs(np.mean(values) - expected) <= stats.norm.isf(FALSE_ALARM / 2) * error + 1e-12


def assert_frequencies(observed, chances):
    """Pearson's test, with the rare cells pooled."""
    observed, expected = np.ravel(observed), np.sum(observed) * np.ravel(chances)
    assert np.sum(chances) == pytest.approx(1, abs=1e-6)
    assert not observed[expected == 0].any()
    rare = expected < 10
    observed = np.r_[observed[~rare], observed[rare].sum()]
    expected = np.r_[expected[~rare], max(expected[rare].sum(), 1)]
    statistic = ((observed - expected) ** 2 / expected).sum()
    assert stats.chi2.sf(statistic, len(expected) - 1) > FALSE_ALARM


def assert_counts_follow(counts, law):
    top = counts.max() + 1
    chances = np.r_[law.pmf(np.arange(top)), law.sf(top - 1)]
    assert_frequencies(np.bincount(counts, minlength=top + 1), chances)


def assert_fills_box(points, cdf, corner, cells=5):
    """Compare points in [0, corner] with a distribution function, on a grid of cells."""
    edges = [np.linspace(0, 1, cells + 1) ** 2 * abs(side) for side in corner]
    observed, _ = np.histogramdd(points * np.sign(corner), edges)
    assert observed.sum() == len(points)
    with np.errstate(all="ignore"):
        masses = np.nan_to_num(cdf(*np.meshgrid(*edges, indexing="ij")))
    for axis in range(len(corner)):
        masses = np.diff(masses, axis=axis)
    assert_frequencies(observed, masses.round(14) / masses.sum())


def mostly_slow(cases, every):
    """Leave all but every so many cases to ``pytest -m slow``."""
    return [
        pytest.param(case, marks=[pytest.mark.slow] * bool(k % every))
        for k, case in enumerate(cases)
    ]
