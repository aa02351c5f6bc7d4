"""Joint extremes as they come: ordered in time, mostly zeros, with gaps and with codes."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pointproc as pp
from examples.benchmarks import tails_coverage as study
from examples.benchmarks.series import SERIES
from pointproc import extremes
from tests.helpers import FALSE_ALARM, close

STORMY = SERIES["Gaussian AR(1), 0.95"].draw(4000, np.random.default_rng(0))
CALLS = {
    "eta": lambda x, **k: ((r := extremes.tail_dependence(x, **k)).eta, r),
    "chi": lambda x, **k: ((r := extremes.chi(x, 0.9, **k)).estimate, r),
    "chi_bar": lambda x, **k: ((r := extremes.chi_bar(x, 0.9, **k)).estimate, r),
    "probability": lambda x, **k: (
        (r := extremes.joint_probability(x, (1e-4, 1e-3), **k)).estimate,
        r,
    ),
    "levels": lambda x, **k: ((r := extremes.joint_probability(x, levels=2, **k)).estimate, r),
    "count": lambda x, **k: ((r := extremes.exceedances(x, 1.5, **k)).count, r),
}


@pytest.mark.parametrize("name", CALLS)
def test_the_order_moves_the_interval_and_not_the_estimate(name):
    estimate, timed = CALLS[name](STORMY)
    same, plain = CALLS[name](STORMY, rows="independent")
    also, ordered = CALLS[name](STORMY[STORMY[:, 1].argsort()])
    assert [same, also] == close([estimate] * 2)
    assert ordered.confidence_interval() == close(plain.confidence_interval())
    assert (plain.effective_rows, "effective_rows" in repr(plain)) == (4000, False)
    assert timed.effective_rows < 1500
    assert "effective_rows" in repr(timed)
    assert np.ptp(timed.confidence_interval()) > 1.5 * np.ptp(plain.confidence_interval())


def test_w_and_the_test_allow_for_the_order():
    timed, plain = (extremes.empirical_W(STORMY, rows=x) for x in ("auto", "independent"))
    assert np.ptp(timed.confidence_interval([0.5, 1])) > 1.5 * np.ptp(
        plain.confidence_interval([0.5, 1])
    )
    timed, plain = (
        extremes.dependence_test(STORMY, at=(0, 1), rows=x) for x in ("auto", "independent")
    )
    assert timed.statistic == close(plain.statistic / timed.inflation)


@pytest.mark.parametrize("name", ["Gaussian AR(1), 0.95", "Max-autoregression, 0.8"])
def test_intervals_cover_on_dependent_rows(name):
    rng = np.random.default_rng(0)
    covered = np.array([study.dependent(name, 2000, rng) for _ in range(40)], dtype=float)[..., 0]
    assert stats.binom.sf((covered == 0).sum(axis=0).max() - 1, 40, 0.07) > FALSE_ALARM


def test_rows_that_repeat_within_groups():
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.arange(2000).repeat(4))
    sample = rng.normal(size=(2000, 2))[labels] + 1e-3 * rng.normal(size=(8000, 2))
    assert extremes.chi(sample, 0.8, groups=labels).effective_rows == pytest.approx(2000, rel=0.05)


@pytest.mark.parametrize("dry", [0.6, 0.95, 0.98])
def test_dry_days_do_not_matter(dry):
    levels = pp.copulas.Gumbel(2).sample(3650, rng=1)
    rain = stats.gamma(0.8, scale=9).ppf(((levels - dry) / (1 - dry)).clip(0)).round(1)
    low, high = extremes.tail_dependence(rain).confidence_interval(0.999)
    assert 0.1 < low < 1 < high
    low, high = extremes.joint_probability(rain, 1e-4).confidence_interval(0.999)
    assert low < pp.copulas.Gumbel(2).mass((1, 1), (-1e-4, -1e-4)) < high
    low, high = extremes.fit_tail(rain[:, 0]).return_level(3650).confidence_interval(0.999)
    assert low < stats.gamma(0.8, scale=9).isf(1 / 3650 / (1 - dry)) < high
    assert extremes.dependence_test(rain).pvalue > 1e-3
    assert extremes.joint_probability(rain, levels=30).estimate > 0
    assert len(extremes.eta_curve(rain).estimate) > 0
    assert 0.3 < extremes.empirical_W(rain)([0.5, 1]) < 1


@pytest.mark.parametrize("name", CALLS)
def test_a_code_for_missing_is_named_and_may_be_omitted(name):
    table = pd.DataFrame(np.insert(STORMY, [5, 700, 3000], 99, axis=0), columns=["a", "b"])
    with pytest.raises(pp.NoFit, match=r"3 of the rows of column .* hold exactly 99"):
        CALLS[name](table)
    _, omitted = CALLS[name](table.replace(99, np.nan), nan_policy="omit")
    assert omitted.confidence_interval() == close(CALLS[name](STORMY)[1].confidence_interval())


@pytest.mark.parametrize(
    ("copula", "count"),
    [(pp.copulas.Gumbel(2), 11), (pp.copulas.Frank(-2), 11), (pp.copulas.Gaussian(0.5, dim=3), 4)],
)
def test_nested_events_are_in_order(copula, count):
    sample = stats.t(5).ppf(copula.sample(2000, rng=0))
    steps = np.geomspace(0.4, 3e-5, count) if count > 5 else 1e-3 / 1.1 ** np.arange(count)
    for name, values in ("marginal", steps), ("levels", stats.t(5).isf(steps)[:7]):
        events = itertools.product(values, repeat=copula.dim)
        logs = [extremes.joint_probability(sample, **{name: x}).log_estimate for x in events]
        table = np.reshape(logs, [len(values)] * copula.dim)
        assert max(np.diff(table, axis=axis).max() for axis in range(copula.dim)) < 1e-9
