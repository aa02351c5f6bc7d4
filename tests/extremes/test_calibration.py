"""Small runs of the coverage study. Each rate fails falsely with a chance below FALSE_ALARM."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

from examples.benchmarks import extremes_coverage as study
from tests.helpers import FALSE_ALARM

CASES = study.USUAL | study.HARDER


def run(name, measures, n=2000, size=150):
    case, rng = study.Case(*CASES[name]), np.random.default_rng(0)
    outcomes = np.array([study.trial(case, n, measures, rng) for _ in range(size)])
    return outcomes.transpose(1, 2, 0)


def assert_at_least(successes, rate):
    assert stats.binom.cdf(successes.sum(), len(successes), rate) > FALSE_ALARM


@pytest.mark.parametrize(
    ("name", "eta_width", "decades"),
    [
        ("Gaussian(-0.3)", 0.6, 4.5),
        ("Gumbel(2)", 0.64, 3),
        ("Frank(5)", 0.6, 3),
        ("Clayton(2), d = 3", 0.6, np.inf),
    ],
)
def test_default_intervals_cover_and_are_narrow(name, eta_width, decades):
    outcomes = run(name, [study.Case.eta_interval, study.Case.probability])
    for (covered, widths), limit in zip(outcomes, [eta_width, decades], strict=True):
        assert_at_least(covered, 0.92)
        assert_at_least(widths <= limit, 0.5)


def test_size_and_power():
    assert_at_least(1 - run("Student(0.5, 4)", [study.Case.rejects], size=300)[0, 0], 0.94)
    assert_at_least(run("Gaussian(0.5)", [study.Case.rejects], size=300)[0, 0], 0.65)


def test_the_bound_holds_where_negative_dependence_fades():
    assert_at_least(run("Frank(-5)", [study.Case.probability], size=50)[0, 0], 0.92)


def test_intervals_cover_under_rounding_and_for_unequal_margins():
    names = "η, rounded", "P, rounded", "χ(0.9), rounded", "W(0.3, 1), rounded"
    unequal = partial(study.Case.probability, counts=(0.1, 100))
    for covered, _ in run("Gaussian(-0.3)", [*map(study.TIES.get, names), unequal], size=80):
        assert_at_least(covered, 0.92)
