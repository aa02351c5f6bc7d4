import numpy as np
import pytest
from scipy import optimize

from pointproc import TooLarge
from pointproc.frontier import (
    DataEnvelopment,
    FreeDisposalHull,
    GeffroyFrontier,
    KernelGeffroyFrontier,
)
from pointproc.frontier.envelopment import dominance
from tests.helpers import close

pytestmark = pytest.mark.filterwarnings("ignore:the programme is infeasible")


def units(kind, n, dim, rng):
    X = rng.integers(0, 4, (n, dim)).astype(float) if "tied" in kind else rng.random((n, dim))
    if kind == "collinear":
        X = X[:, :1] * np.arange(1, dim + 1)
    if kind == "skewed":
        X = np.exp(8 * X)
    if "coplanar" in kind:
        return X, X.sum(axis=1) - rng.integers(0, 2, n)
    return X, rng.integers(0, 4, n) if kind == "tied" else np.sqrt(X).sum(axis=1) * rng.random(n)


@pytest.mark.parametrize("dim", [1, 2, 3, 5, 8])
@pytest.mark.parametrize(
    "kind", ["general", "tied", "coplanar", "tied and coplanar", "collinear", "skewed"]
)
def test_envelopment_equals_the_linear_programme(kind, dim):
    rng = np.random.default_rng(dim)
    X, y = units(kind, 60, dim, rng)
    places = np.r_[X[:6], (X[:6] + X[6:12]) / 2, units(kind, 8, dim, rng)[0], X[:1] - 1e4]
    results = [optimize.linprog(-y, X.T, x, np.ones((1, 60)), 1) for x in places]
    expected = [-result.fun if result.success else np.nan for result in results]
    assert DataEnvelopment().fit(X, y).predict(places) == pytest.approx(
        expected, rel=1e-8, abs=1e-8, nan_ok=True
    )


@pytest.mark.parametrize("dim", [1, 2, 6])
@pytest.mark.parametrize("kind", ["general", "tied", "coplanar"])
def test_the_free_disposal_hull_equals_its_definition(kind, dim):
    rng = np.random.default_rng(dim)
    X, y = units(kind, 700, dim, rng)
    places = np.r_[X[:100], units(kind, 100, dim, rng)[0] - 0.1]
    expected = [max(y[(x >= X).all(axis=1)], default=np.nan) for x in places]
    np.testing.assert_array_equal(FreeDisposalHull().fit(X, y).predict(places), expected)


def test_the_concave_envelope_in_extreme_units():
    model = DataEnvelopment().fit(1e-10 * np.array([[1], [2], [4]]), [1e12, 3e12, 4e12])
    assert model.predict([[3e-10]]) == close([3.5e12])


def test_units_on_the_hull_are_exactly_efficient():
    X = np.random.default_rng(0).random((200, 2))
    assert (DataEnvelopment().fit(X, np.sqrt(X).sum(axis=1)).efficiency() == 1).all()


def test_geffroy_takes_cell_maxima_and_the_lowest_output_for_an_empty_cell():
    X, y = [[0.1], [0.2], [0.25], [0.9], [1.0]], [3, 5, 4, 2, 7]
    model = GeffroyFrontier(4, support=(0, 1)).fit(X, y)
    assert model.predict([[-5], [0], [0.3], [0.6], [0.8], [5]]).tolist() == [5, 5, 4, 2, 7, 7]
    plane = GeffroyFrontier(2).fit([[0, 0], [0, 1], [1, 0], [0.9, 0.1]], [1, 2, 3, 4])
    assert plane.predict([[0, 0], [0, 1], [1, 0], [1, 1]]).tolist() == [1, 2, 4, 1]


def test_kernel_geffroy_by_its_formula():
    rng = np.random.default_rng(0)
    x, y, places = rng.random(200), rng.random(200), np.linspace(0, 1, 9)[:, None]
    maxima = np.array([y[np.floor(15 * x) == cell].max() for cell in range(15)])
    reach = (places - (np.arange(15) + 0.5) / 15) / (10 * x.std(ddof=1) / np.sqrt(200))
    weights = np.cos(np.pi * reach / 2) ** 2 * (np.abs(reach) < 1)
    model = KernelGeffroyFrontier(support=(0, 1)).fit(x[:, None], y)
    assert model.predict(places) == close(weights @ maxima / weights.sum(1) + maxima.sum() / 185)


def test_too_many_cells_are_refused():
    with pytest.raises(TooLarge, match="cells"):
        GeffroyFrontier(100).fit(np.eye(5), np.ones(5))


@pytest.mark.parametrize("returns", ["variable", "constant"])
def test_what_one_batch_of_programmes_learns_changes_no_later_one(returns, monkeypatch):
    X, y = units("skewed", 50, 8, np.random.default_rng(0))
    total = (np.ones((1, 50)), 1) if returns == "variable" else ()
    expected = [-optimize.linprog(-y, X.T, x, *total).fun for x in X]
    monkeypatch.setattr(dominance, "_CELLS_AT_ONCE", 20_000)
    assert DataEnvelopment(returns=returns).fit(X, y).predict(X) == close(expected, rel=1e-7)
