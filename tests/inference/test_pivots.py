import numpy as np
import pytest
from scipy import stats

from pointproc.inference.pivots import GammaPivot, RatioPivot, power
from tests.helpers import close


def test_the_interval_is_garwoods_chi_squared_one():
    pivot = GammaPivot(5, np.log(2))
    assert np.exp(pivot.log_interval(0.95)) == close([3.246973 / 4, 20.483177 / 4], 1e-6)
    assert np.exp(pivot.log_estimate) == close(2)


def test_pvalues_are_poisson_tails():
    pivot, at_least_four = GammaPivot(4, np.log(0.5)), stats.poisson(1.5).sf(3)
    assert pivot.pvalue(3, "greater") == close(at_least_four)
    assert pivot.pvalue(3, "less") == close(1 - at_least_four)
    assert pivot.pvalue(3, "two-sided") == close(2 * at_least_four)
    assert GammaPivot(1, np.log(200)).pvalue(1, "less") == close(np.exp(-200))
    with pytest.raises(ValueError, match="alternative must be one of"):
        pivot.pvalue(3, "larger")


def test_power_for_an_exponential_pivot():
    assert power(1, 3, 0.1, "greater") == close(1 - 0.9**3)
    assert power(1, 0.5, 0.1, "less") == close(0.1**0.5)
    assert power(1, 3, 0.1, "two-sided") == close(1 - 0.95**3 + 0.05**3)


def test_a_ratio_follows_fishers_law():
    ratio, law = RatioPivot(GammaPivot(3, np.log(2)), GammaPivot(7, np.log(10))), stats.f(6, 14)
    observed = (2 / 3) / (10 / 7)
    assert ratio.pvalue("greater") == close(law.cdf(observed))
    assert ratio.pvalue("less") == close(law.sf(observed))
    assert np.exp(ratio.log_interval(0.9)) == close(law.ppf([0.05, 0.95]) / observed)
