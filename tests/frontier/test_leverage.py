"""PoissonFrontier where few rows speak: at lone rows, beyond the data, and at a thin edge."""

import numpy as np
import pytest

from examples.benchmarks.frontier_leverage import LoneRows, outcome
from pointproc.frontier import PoissonFrontier


def test_a_typo_in_an_input_is_listed_and_the_interval_spans_both_readings():
    """Followed, this row takes the frontier to 0.23 of the truth, within [0.16, 0.32]."""
    rng = np.random.default_rng(0)
    X = rng.lognormal([9, 11], 0.7, (240, 2))
    errors = np.abs(rng.normal(0, 0.3, 240)) + rng.normal(0, 0.07, 240)
    y = 3e3 * X[:, 0] ** 0.7 * X[:, 1] ** 0.3 * np.exp(errors)
    X[0, 0] *= 10
    truth = 3e3 * X[0, 0] ** 0.7 * X[0, 1] ** 0.3
    model = PoissonFrontier(boundary="lower").fit(X, y)
    low, high = model.predict_interval(X[:1])
    assert model.outliers_.tolist() == [0]
    assert model.predict(X[:1]) == pytest.approx(truth, rel=0.25)
    assert low < y[0] < truth < high
    table = model.efficiency_table(X[::-1], y[::-1])
    assert np.flatnonzero(table.outlier).tolist() == [239]
    assert table.low[239] < 1 < truth / y[0] < table.high[239]


@pytest.mark.parametrize(
    "design",
    [
        LoneRows("x", 0.1, dim=1, noise=0),
        LoneRows("x", 1000, "lower", dim=1),
        LoneRows("x", 10, "lower", dim=1, count=3),
        LoneRows("x", 10, "lower", dim=3, n=120),
        LoneRows("x", 0.1, dim=1, outputs=2, n=120),
    ],
)
def test_rows_that_carry_the_curve_are_listed_or_covered(design):
    """Each fails in about 1 sample in 50; with the rows followed, in most."""
    found = outcome(design, np.random.default_rng(0))
    assert found["Either"] == 1
    assert found["Others listed"] == 0


def test_a_clean_lone_row_on_a_real_bend_keeps_its_coverage():
    """A true 0.95 fails with the chance 0.014. The fit without the row alone would miss."""
    design = LoneRows("bend", 15, dim=1, bend=0.7)
    assert sum(outcome(design, np.random.default_rng(k))["Covered"] for k in range(4)) >= 3


def test_far_beyond_the_data_the_interval_holds_a_trend_that_goes_on():
    design, far = LoneRows("", 1, dim=1), np.exp([[9 - 7.0], [9 + 7.0]])
    low, high = (
        PoissonFrontier().fit(*design.sample(np.random.default_rng(0))).predict_interval(far)
    )
    assert (low < design.frontier(far)).all()
    assert (design.frontier(far) < high).all()


def test_intervals_reach_the_edge_of_log_normal_depths():
    """The mean is near 0.92, with an error of 0.06. Without the widening it is 0.43."""
    hits = []
    for rng in np.random.default_rng(0).spawn(8):
        X, grid = rng.random((500, 1)), np.linspace(0.1, 0.9, 9)
        y = (1 + X[:, 0]) * np.exp(-rng.lognormal(-1, 0.5, 500))
        low, high = PoissonFrontier(noise=0).fit(X, y).predict_interval(grid[:, None])
        hits.append((low < 1 + grid) & (1 + grid < high))
    assert np.mean(hits) > 0.72
