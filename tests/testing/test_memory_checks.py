"""The checker on processes with memory. Its false-alarm rate is below 1 in 1,000."""

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import pointproc as pp
from pointproc import testing
from tests.memory_models import MixedPoisson, Yule


@settings(max_examples=8)
@given(testing.intensity_processes(), st.data())
def test_true_compensators_pass_and_others_fail(N, data):
    filtration = data.draw(testing.filtrations(N))
    testing.check_filtration(N, filtration)
    with pytest.raises(AssertionError):
        testing.check_compensator(N, 1.01 * pp.StarCompensator(N), filtration)


def test_a_written_compensator_passes_and_the_mean_fails():
    N = pp.HawkesProcess(1, 0.5, stats.expon(scale=0.5))

    def truth(sample, t):
        return t[0] - 0.5 * np.expm1(-2 * (t[0] - sample[sample < t[0]])).sum()

    testing.check_compensator(N, truth)
    with pytest.raises(AssertionError):
        testing.check_compensator(N, lambda _, t: 2 * t[0] + np.expm1(-t[0]))


def test_a_process_that_ends_or_grows_needs_no_mean():
    class Deaths(Yule):
        def intensity(self, t, past):
            return 3 - len(past)

        def bound(self, start, stop, past):
            return 3 - len(past)

    testing.check_compensator(Deaths(), lambda x, t: np.minimum(x, t).sum() + (3 - len(x)) * t[0])
    with pytest.raises(AssertionError):
        testing.check_compensator(Yule(), lambda _, t: np.expm1(t[0]))


def test_a_slightly_mixed_poisson_process_is_told_from_a_poisson_one():
    N = MixedPoisson(shape=100)
    testing.check_compensator(N, N.compensator)
    with pytest.raises(AssertionError, match="goes on the way it has gone"):
        testing.check_compensator(N, lambda _, t: t[0])


def test_an_intensity_that_changes_late_is_seen():
    t = sp.Symbol("t")
    N = pp.PoissonProcess.from_intensity(sp.Piecewise((1, t < 700), (2, True)), {t: (0, sp.oo)})
    with pytest.raises(AssertionError, match="uniqueness"):
        pp.testing.check_compensator(N, lambda sample, t: t[0])
