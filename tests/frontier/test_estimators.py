"""What every frontier owes to scikit-learn and to its users."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from pointproc.frontier import (
    DataEnvelopment,
    FreeDisposalHull,
    GeffroyFrontier,
    KernelGeffroyFrontier,
    PoissonFrontier,
    PowerKernelFrontier,
)
from tests.helpers import close

KINDS = [
    PoissonFrontier,
    PowerKernelFrontier,
    GeffroyFrontier,
    KernelGeffroyFrontier,
    FreeDisposalHull,
    DataEnvelopment,
]
each_kind = pytest.mark.parametrize("kind", KINDS)


def sample(n=80, dim=1):
    rng = np.random.default_rng(0)
    X = rng.random((n, dim))
    return X, (1 + X.sum(axis=1)) * rng.random(n)


may_be_infeasible = pytest.mark.filterwarnings("ignore:the programme is infeasible")


@pytest.mark.parametrize("kind", [pytest.param(KINDS[0], marks=pytest.mark.slow), *KINDS[1:]])
@may_be_infeasible
def test_scikit_learns_checks(kind):
    check_estimator(kind(), on_skip=None)


@each_kind
@pytest.mark.parametrize("dim", [1, 2])
def test_estimates_follow_a_change_of_units_and_ignore_the_order_of_rows(kind, dim):
    X, y = sample(dim=dim)
    expected = kind().fit(X, y).predict(X)
    for inputs, output in ([1e-10, 1e7], 1e12), ([1e200, 1e-200], 1e-250):
        moved = (X + 3) * inputs[:dim]
        found = kind().fit(moved[::-1], output * y[::-1]).predict(moved)
        assert found == close(output * expected, rel=1e-6)


@each_kind
def test_containers_and_constant_columns_change_nothing(kind):
    X, y = (np.ceil(60 * part) for part in sample(40))
    model = kind().fit(X, y)
    expected = model.predict(X)
    for inputs, outputs in [
        (X.astype(np.uint8), y.astype(np.uint8)),
        (X.astype(np.float32).tolist(), y.astype(np.float32)),
        (pd.DataFrame(X, columns=["a"]), pd.Series(y).astype("Int64")),
        (np.c_[X, np.full(40, 0.1)], y),
    ]:
        assert kind().fit(inputs, outputs).predict(inputs) == close(expected)
    places = X.copy()
    X[:], y[:] = 0, 0
    assert pickle.loads(pickle.dumps(model)).predict(places).tolist() == expected.tolist()


@each_kind
def test_degenerate_data_and_far_places_give_positive_numbers(kind):
    X, y = sample(30)
    for data in (X, y), (X, np.full(30, 2.0)), (np.ones((30, 1)), y):
        places = [[1], [7], [1e300]]
        if not issubclass(kind, FreeDisposalHull):
            places += [[-1e300], [-5], [0.5]]
        found = kind().fit(*data).predict(places)
        assert (np.isfinite(found) & (found > 0)).all()


@each_kind
def test_mismatched_labels_masks_and_text_are_refused(kind):
    X = pd.DataFrame({"x": range(6)})
    with pytest.raises(ValueError, match="different pandas indexes"):
        kind().fit(X, pd.Series(range(6), index=range(5, -1, -1)))
    with pytest.raises(ValueError, match="masked"):
        kind().fit(X, np.ma.masked_equal(range(6), 3))
    with pytest.raises((TypeError, ValueError), match=r"string|real numbers"):
        kind().fit(X, list("abcdef"))
    with pytest.raises(NotFittedError):
        kind().efficiency()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (PowerKernelFrontier(power=0), "power"),
        (PowerKernelFrontier(power=1e-9), "power"),
        (PowerKernelFrontier(bandwidth=[1, 2]), "bandwidth"),
        (PowerKernelFrontier(bandwidth=1e-200), "bandwidth"),
        (PowerKernelFrontier(gamma="best"), "gamma"),
        (PowerKernelFrontier(degree=2), "degree"),
        (PowerKernelFrontier(smoothness=2), "smoothness"),
        (GeffroyFrontier(0), "cells"),
        (GeffroyFrontier(support=(0, 0.5)), "support"),
        (KernelGeffroyFrontier(80), "fewer cells"),
        (PoissonFrontier(boundary="top"), "boundary"),
        (PoissonFrontier(noise=-1), "noise"),
        (PoissonFrontier(noise="0.1"), "noise"),
        (PoissonFrontier(rows="time"), "rows"),
        (PoissonFrontier(orientation="input", boundary="lower"), "do not apply"),
        (PoissonFrontier(orientation="input", concave=True), "only shape"),
        (FreeDisposalHull(orientation="in"), "orientation"),
        (DataEnvelopment(returns="crs"), "returns"),
        (PoissonFrontier(depth="log"), "depth"),
        (PoissonFrontier(monotone=[1, 1]), "monotone"),
        (PoissonFrontier(concave=True, convex=True), "not both"),
    ],
)
def test_bad_parameters_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*sample())


def test_powers_refuse_negative_outputs():
    with pytest.raises(ValueError, match="y >= 0"):
        PowerKernelFrontier().fit([[0], [1]], [1, -1])


def test_the_score_efficiency_and_shortfall_by_hand():
    model = FreeDisposalHull().fit([[1], [2], [3]], [2, 1, 4])
    assert model.efficiency().tolist() == [1, 0.5, 1]
    assert model.shortfall([[2], [2]], [0, 3]).tolist() == [2, -1]
    assert model.score([[2], [2]], [0, 3]) == close(-(0.01 * 2 + 0.99 * 1) / 2)
    with pytest.raises(ValueError, match="use shortfall"):
        model.efficiency([[2]], [-1])
    with pytest.raises(ValueError, match="both X and y"):
        model.efficiency([[2]])


@pytest.mark.parametrize("kind", [PoissonFrontier, FreeDisposalHull])
def test_a_ratio_of_logarithms_is_refused_where_the_sign_or_the_name_shows_it(kind):
    X, y = sample(30)
    logs = np.log(y)
    model = kind().fit(X, logs)
    with pytest.raises(ValueError, match=f"not logged, but row {y.argmin()} of the fit"):
        model.efficiency_table(X[logs > 0], logs[logs > 0])
    model.fit(X, pd.Series(logs + 9, name="log_output"))
    with pytest.raises(ValueError, match="named 'log_output'"):
        model.efficiency_table()
    assert np.isfinite(model.shortfall()).all()


def test_which_names_are_those_of_logarithms():
    def is_refused(name):
        try:
            FreeDisposalHull().fit([[1], [2]], pd.Series([1, 2], name=name)).efficiency()
        except ValueError:
            return True
        return False

    assert all(map(is_refused, ["ln(q)", "lny", "logCost", "Log cost", "cost_ln", "log10_y"]))
    assert not any(map(is_refused, ["logins", "LOGINS", "catalog", "logs", "kiln", "lng", "y"]))


def test_plain_arrays_are_still_checked_at_prediction():
    model = FreeDisposalHull().fit(*sample())
    for bad, message in (
        ([[np.nan]], "NaN"),
        ([[1.0, 2]], "features"),
        (np.ones((0, 1)), "0 sample"),
    ):
        with pytest.raises(ValueError, match=message):
            model.predict(np.array(bad))


@may_be_infeasible
def test_grid_search_picks_a_boundary_and_not_the_middle_of_the_data():
    X, y = sample(400)
    grid = {"powerkernelfrontier__bandwidth": [0.002, 0.3, 30]}
    search = GridSearchCV(make_pipeline(StandardScaler(), PowerKernelFrontier()), grid, cv=3)
    assert search.fit(X, y).best_params_ == {"powerkernelfrontier__bandwidth": 0.3}
    assert np.isfinite(cross_val_score(DataEnvelopment(), *sample(60, 3), cv=3)).all()


@pytest.mark.parametrize("kind", [PoissonFrontier, DataEnvelopment])
@pytest.mark.parametrize("names", [[r"$\bad{ or $"], ["$a_$", "b"]])
def test_pictures_keep_column_names_as_text(kind, names):
    X, y = sample(dim=len(names))
    model = kind().fit(pd.DataFrame(X, columns=names), pd.Series(y, name="$^$"))
    ax = model.plot()
    ax.figure.canvas.draw()
    assert ax.get_xlabel() == names[0].replace("$", r"\$")
    assert ax.collections[0 if len(names) == 1 else -1].get_offsets()[:, 0].tolist() == list(
        X[:, 0]
    )
    if len(names) == 1:
        grid, curve = ax.lines[0].get_data()
        assert curve == close(model.predict(pd.DataFrame(grid, columns=names)))


def test_three_inputs_cannot_be_drawn():
    with pytest.raises(ValueError, match="one or two inputs"):
        FreeDisposalHull().fit(*sample(dim=3)).plot()
