"""Several outputs and both orientations, against the definitions."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

from pointproc.frontier import DataEnvelopment, FreeDisposalHull, PoissonFrontier
from tests.helpers import close

each_orientation = pytest.mark.parametrize("orientation", ["input", "output"])
each_returns = pytest.mark.parametrize("returns", ["variable", "constant"])
may_be_infeasible = pytest.mark.filterwarnings("ignore:the programme is infeasible")


def units(outputs=2):
    rng = np.random.default_rng(0)
    X, Y = rng.integers(1, 9, (30, 3)) * 1.0, rng.integers(1, 9, (30, outputs)) * 1.0
    X[::7, 1], Y[::5, 1:] = 0, 0
    return X, Y if outputs > 1 else Y[:, 0]


def textbook(X, Y, x, y, orientation, returns):
    """The programme in the weights and then the factor, as Banker, Charnes and Cooper write it."""
    saves, n = orientation == "input", len(X)
    rows = np.r_[np.c_[X.T, -x * saves], np.c_[-Y.T, y * (not saves)]]
    total = (np.c_[np.ones((1, n)), 0], 1) if returns == "variable" else ()
    cost = np.r_[np.zeros(n), 1 if saves else -1]
    result = optimize.linprog(cost, rows, np.r_[x * (not saves), -y * saves], *total)
    if not result.success:
        return np.nan
    with np.errstate(divide="ignore"):
        return result.x[-1] if saves else 1 / abs(result.x[-1])


@each_orientation
@each_returns
@may_be_infeasible
@pytest.mark.parametrize("outputs", [1, 2])
def test_envelopment_scores_old_and_new_units_as_the_textbook_does(outputs, returns, orientation):
    X, y = units(outputs)
    Y = y.reshape(30, -1)
    model = DataEnvelopment(returns=returns, orientation=orientation).fit(X[:20], y[:20])
    expected = [
        textbook(X[:20], Y[:20], *unit, orientation, returns) for unit in zip(X, Y, strict=True)
    ]
    assert model.efficiency(X, y) == pytest.approx(expected, rel=1e-8, nan_ok=True)


@each_orientation
@each_returns
def test_targets_are_mixtures_of_peers_that_leave_no_slack(returns, orientation):
    X, Y = units()
    model = DataEnvelopment(returns=returns, orientation=orientation).fit(X, Y)
    weights, targets, radial = model.peers().toarray(), model.targets(), model.project()
    assert np.c_[targets] == pytest.approx(weights @ np.c_[X, Y])
    assert (np.c_[radial.X - targets.X, targets.y - radial.y] > -1e-7).all()
    assert (model.efficiency()[weights.any(axis=0)] == 1).all()
    total = (np.ones((1, 30)), 1) if returns == "variable" else ()
    for x, y in zip(*targets, strict=True):
        limits = np.r_[x, -y] + 1e-9
        best = optimize.linprog(X.sum(1) - Y.sum(1), np.r_[X.T, -Y.T], limits, *total)
        assert best.fun == pytest.approx(x.sum() - y.sum(), abs=1e-5)


@each_orientation
def test_the_free_disposal_hull_is_the_best_single_peer(orientation):
    X, Y = np.random.default_rng(0).integers(1, 9, (2, 60, 2))
    model = FreeDisposalHull(orientation=orientation).fit(X, Y)
    for x, y, found, *target in zip(X, Y, model.efficiency(), *model.targets(), strict=True):
        if orientation == "input":
            assert found == close((X[(y <= Y).all(axis=1)] / x).max(axis=1).min())
            assert (target[0] / x).max() == close(found)
        else:
            assert 1 / found == close((Y[(x >= X).all(axis=1)] / y).min(axis=1).max())
            assert (target[1] / y).min() == close(1 / found)


@pytest.mark.parametrize("dim", [1, 3, 8])
def test_small_units_are_right_beside_one_that_is_ten_decades_larger(dim):
    X, y = np.outer([1, 2, 4, 1e10], np.ones(dim)), [1, 3, 4, 1e8]
    places = np.outer([1, 2, 3, 5], np.ones(dim))
    slope = (1e8 - 4) / (1e10 - 4)
    assert DataEnvelopment().fit(X, y).predict(places) == close([1, 3, 3.5, 4 + slope])
    saving = DataEnvelopment(orientation="input").fit(X, y)
    new = np.outer([3, 1e10, 1], np.ones(dim)), [2, 2, 1e8]
    assert saving.efficiency(*new) == close([0.5, 1.5e-10, 1e10])
    assert DataEnvelopment(returns="constant").fit(X, y).efficiency()[3] == close(0.01 / 1.5)


@pytest.mark.parametrize("kind", [DataEnvelopment, FreeDisposalHull])
def test_infeasible_units_get_nan_and_are_named(kind):
    X, y = pd.DataFrame({"x": [2, 4, 6, 8]}), [1, 3, 4, 5]
    new = pd.DataFrame({"x": [1, 4]}, index=["tiny", "star"]), [0.8, 6]
    with pytest.warns(RuntimeWarning, match=r"rows \['tiny'\]"):
        assert kind().fit(X, y).efficiency(*new) == pytest.approx([np.nan, 2], nan_ok=True)
    with pytest.warns(RuntimeWarning, match=r"rows \['star'\]"):
        table = kind(orientation="input").fit(X, y).efficiency_table(*new)
    assert table.to_numpy().ravel() == pytest.approx([2, 1, np.nan, np.nan], nan_ok=True)


@each_orientation
def test_a_smooth_radial_frontier_is_found_in_any_units_and_order_of_columns(orientation):
    """The frontier is |y| = sqrt(x1 x2), so both efficiencies are |y| / sqrt(x1 x2)."""
    rng = np.random.default_rng(0)
    X, angles = rng.uniform(1, 10, (400, 2)), rng.uniform(0.1, 1.4, 400)
    Y = np.sqrt(X.prod(axis=1))[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    truth = np.exp(-np.abs(rng.normal(0, 0.3, 400)))
    X, Y = (X / truth[:, None], Y) if orientation == "input" else (X, Y * truth[:, None])
    model = PoissonFrontier(orientation=orientation).fit(X, Y)
    low, high = model.efficiency_interval()
    assert np.abs(model.efficiency() - truth).mean() < 0.03
    assert np.mean((low <= truth) & (truth <= high)) > 0.8
    inputs, outputs = model.project()
    assert np.abs(np.log(np.hypot(*outputs.T) / np.sqrt(inputs.prod(axis=1)))).mean() < 0.04
    other = PoissonFrontier(orientation=orientation).fit(
        X[:, ::-1] * [1e6, 1], Y[:, ::-1] * [1, 1e-4]
    )
    assert other.efficiency() == pytest.approx(model.efficiency(), abs=2e-3)


@pytest.mark.parametrize("kind", [PoissonFrontier, DataEnvelopment, FreeDisposalHull])
def test_what_a_radial_frontier_cannot_do_is_refused(kind):
    X, Y = units()
    Y = pd.DataFrame(Y, columns=["a", "b"])
    model = kind().fit(X, Y)
    with pytest.raises(ValueError, match="Use project"):
        model.predict(X)
    with pytest.raises(ValueError, match="1 outputs, and the fit had 2"):
        model.efficiency(X, Y["a"])
    with pytest.raises(ValueError, match="has the columns"):
        model.efficiency(X, Y[["b", "a"]])
    with pytest.raises(ValueError, match="needs y >= 0"):
        kind().fit(X, Y - 2)
