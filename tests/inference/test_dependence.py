import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import signal, stats

from pointproc.inference.dependence import Order, read_rows
from tests.helpers import FALSE_ALARM

RNG = np.random.default_rng(0)
SERIES = signal.lfilter([1], [1, -0.8], RNG.normal(size=200_000))


def test_the_inflation_of_an_autoregression():
    assert Order.of(SERIES[:, None]).inflation(SERIES) == pytest.approx(1.8 / 0.2, rel=0.1)


def test_the_inflation_of_a_count_in_clusters_of_three():
    hits = np.flatnonzero((RNG.random(30_000) < 0.02).repeat(3))
    order = Order(90_000, "auto")
    assert order.count_inflation(hits, order.memory([hits])) == pytest.approx(3, rel=0.1)


def test_groups_in_any_order():
    labels = RNG.permutation(np.arange(4000).repeat(5))
    scores = RNG.normal(size=4000)[labels] + RNG.normal(size=20_000)
    order = Order.of(scores[:, None], groups=[f"unit {x}" for x in labels])
    assert order.inflation(scores) == pytest.approx(1 + 4 * 0.5, rel=0.1)
    whole_groups = np.flatnonzero(labels < 100)
    assert order.count_inflation(whole_groups, 0) == pytest.approx(5, rel=0.01)


def test_independent_rows_are_seldom_taken_for_dependent():
    order, alarms = Order(2000, "auto"), np.zeros(2)
    for _ in range(1000):
        scores = RNG.normal(size=2000)
        alarms += order.inflation(scores) > 1, order.memory([np.flatnonzero(scores > 1.5)]) > 0
    assert stats.binom.sf(alarms.max() - 1, 1000, 0.01) > FALSE_ALARM


def test_a_sorted_table_has_no_order_in_time():
    table = np.c_[SERIES[:500], np.zeros(500), RNG.random(500)]
    assert not Order.of(table).is_independent
    assert Order.of(table[np.argsort(-table[:, 2].round(1))].round(1)).is_independent
    assert Order.of(table, "independent").inflation(SERIES[:500]) == 1


@pytest.mark.parametrize(
    "hold",
    [
        lambda x: np.array(list(x.values()), dtype=float).T,
        lambda x: np.ma.masked_invalid(np.array(list(x.values()), dtype=float).T),
        lambda x: list(zip(*x.values(), strict=True)),
        pd.DataFrame,
        lambda x: pd.DataFrame(x).convert_dtypes(),
        pl.DataFrame,
        pa.table,
    ],
)
def test_incomplete_rows_are_dropped_in_order(hold):
    sample = hold({"a": [3, None, 1, 2, 9], "b": [1.5, 2.5, 0.5, np.nan, 7.0]})
    points, order = read_rows(sample, "auto", list("xyzwv"), "omit")
    assert points.tolist() == [[3, 1.5], [1, 0.5], [9, 7]]
    assert order.groups.tolist() == [1, 2, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("time", None, "raise"), "rows must be"),
        (("auto", [1, 2], "raise"), "one label for each"),
        (("auto", [1, 1, 2], "raise"), "three groups"),
        (("auto", [1, None, 2], "raise"), "missing labels"),
        (("serial", [1, 2, 3], "raise"), "cannot too"),
        (("auto", pd.Series([1, 2, 3], index=[2, 1, 0]), "raise"), "indexes"),
        (("auto", None, "drop"), "nan_policy"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        read_rows(pd.Series([1.0, 3, 2]), *options)
