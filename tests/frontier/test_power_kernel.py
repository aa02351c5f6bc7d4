import numpy as np
import pytest
from scipy import special, stats
from scipy.spatial.distance import cdist

from pointproc.frontier import PowerKernelFrontier
from tests.helpers import FALSE_ALARM, assert_mean, close


def sample(n, dim=1, gamma=1, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.random((n, dim))
    return X, (1 + X.sum(axis=1)) * rng.beta(1, gamma, n)


def cosine(X, places, h):
    reach = cdist(places / h, X / h)
    return np.cos(np.pi * reach / 2) ** 2 * (reach < 1)


@pytest.mark.parametrize(("dim", "smoothness"), [(1, 1), (1, 0.5), (2, 1), (3, 0.7)])
def test_the_formula_and_the_default_rules(dim, smoothness):
    X, y = sample(400, dim)
    h = 4 * X.std(axis=0, ddof=1) * 400 ** (-1 / (dim + smoothness))
    p = 400 ** (smoothness / (dim + smoothness))
    weights = cosine(X, X[:50], h)
    model = PowerKernelFrontier(smoothness=smoothness).fit(X, y)
    assert model.predict(X[:50]) == close(((p + 1) * weights @ y**p / weights.sum(1)) ** (1 / p))
    assert [model.power_, *model.bandwidth_] == close([p, *h])


def test_a_known_gamma_a_given_radius_and_a_kernel_of_ones_own():
    X, y = sample(300, 2)
    weights = np.maximum(1 - cdist(X[:20], X) / 0.3, 0)
    expected = (weights @ y**7 / weights.sum(1) / (2.5 * special.beta(8, 2.5))) ** (1 / 7)
    for kernel in "triangular", lambda r: 3 - 3 * r:
        model = PowerKernelFrontier(7, 0.3, 2.5, kernel=kernel).fit(X, y)
        assert model.predict(X[:20]) == close(expected)


@pytest.mark.parametrize("unit", [1, 1e-6, 1e300, 1e-300])
def test_high_powers_neither_overflow_nor_underflow(unit):
    X, y = np.zeros((3, 1)), unit * np.array([800, 900, 1000])
    assert PowerKernelFrontier(200).fit(X, y).predict([[0]]) == close([unit * 1021.24601295])
    assert PowerKernelFrontier(1e200).fit(X, y).predict([[0]]) == close([unit * 1000])


def test_an_empty_window_widens_to_one_bandwidth_past_the_nearest_positive_output():
    X, y = np.array([[0], [0.5], [4], [9], [20]]), np.array([1, 2, 0, 3, 4])
    model = PowerKernelFrontier(power=1, bandwidth=1).fit(X, y)
    weights = np.cos(np.pi / 2 * np.array([2, 2.5]) / 3) ** 2
    assert model.predict([[-2]]) == close([2 * weights @ [1, 2] / weights.sum()])
    assert model.predict([[12]]) == close([6])
    assert (model.predict([[4], [-1e300], [1e300]]) > 0).all()
    assert np.ravel(model.asymptotic_interval([[12]])).tolist() == [0, np.inf]


@pytest.mark.parametrize("dim", [1, 2])
def test_degree_one_is_weighted_least_squares(dim):
    X, y = sample(500, dim)
    places = np.linspace([0] * dim, [1] * dim, 7)
    expected = []
    for place, root in zip(places, np.sqrt(cosine(X, places, 0.4)), strict=True):
        design = np.c_[np.ones(500), X - place] * root[:, None]
        expected.append(np.sqrt(np.linalg.lstsq(design, 3 * y**2 * root)[0][0]))
    assert PowerKernelFrontier(2, 0.4, degree=1).fit(X, y).predict(places) == close(expected)


def test_degree_one_keeps_the_constant_where_a_line_fails():
    X, y = [[0], [1], [5]], [1, 100, 3]
    constant, line = (PowerKernelFrontier(1, 2, degree=k).fit(X, y) for k in (0, 1))
    assert line.predict([[-0.5], [5.5], [30]]) == close(constant.predict([[-0.5], [5.5], [30]]))


def test_a_learnt_gamma_removes_most_of_the_bias():
    X, y = sample(3000, gamma=3)
    plain, learnt = (PowerKernelFrontier(gamma=g).fit(X, y) for g in (1, "auto"))
    errors = [np.abs(model.predict(X) - 1 - X[:, 0]).mean() for model in (plain, learnt)]
    assert 2 < learnt.gamma_ < 4.5
    assert errors[1] < 0.6 * errors[0]


def test_theorem_1_holds_for_half_normal_depths():
    """The limit at a given p is known, and the largest error falls as n grows."""
    rng, places, errors = np.random.default_rng(1), np.linspace(0.1, 0.9, 30)[:, None], []
    for n in 1000, 10_000, 100_000:
        X = rng.random((n, 1))
        y = (1 + X[:, 0]) * np.exp(-np.abs(rng.normal(0, 0.2, n)))
        model = PowerKernelFrontier().fit(X, y)
        ratios, p = model.predict(places) / (1 + places[:, 0]), model.power_
        errors.append(np.abs(ratios - 1).max())
    assert errors[2] < errors[1] / 2 < errors[0] / 4
    limit = ((p + 1) * special.erfcx(0.2 * p / np.sqrt(2))) ** (1 / p)
    assert ratios.mean() - 1 == pytest.approx(limit - 1, rel=0.15)


def independent_errors(n, h, p, gamma, rng):
    """Return ĝ / g - 1 and the intervals in 1000 disjoint windows, of n uniform points a unit."""
    X = rng.uniform(0, 2000 * h, (int(2000 * h * n), 1))
    y = (2 + np.sin(X[:, 0])) * rng.beta(1, gamma, len(X))
    places = h * np.arange(1, 2000, 2)[:, None]
    model, truth = PowerKernelFrontier(p, h, gamma).fit(X, y), 2 + np.sin(places[:, 0])
    low, high = model.asymptotic_interval(places, 0.8)
    return model.predict(places) / truth - 1, (low < truth) & (truth < high)


@pytest.mark.parametrize("gamma", [1, 2])
def test_theorem_2_gives_the_normal_limit_and_its_interval(gamma):
    n, h, p = 10**6, 4e-4, 3
    errors, covered = independent_errors(n, h, p, gamma, np.random.default_rng(2))
    assert_mean(covered, 0.8)
    if gamma == 1:
        scores = errors * np.sqrt((2 * p + 1) * n * h / 0.75)
        assert stats.kstest(scores, "norm").pvalue > FALSE_ALARM


def test_theorem_2_gives_the_rate():
    """Under Remark 2, h falls like n^(-1/2) and p grows a little slower than n^(1/2)."""
    rng = np.random.default_rng(3)
    for n in 10**4, 10**5:
        h, p = n**-0.5, 0.1 * n**0.3
        errors, _ = independent_errors(n, h, p, 1, rng)
        assert_mean(errors**2 * (2 * p + 1) * n * h, 0.75)


def test_remark_1_in_two_dimensions():
    X, y = sample(2000, 2)
    model = PowerKernelFrontier(5, 0.3, kernel="epanechnikov").fit(X, y)
    density = 2 / np.pi * np.maximum(1 - (cdist([[0.5, 0.5]], X) / 0.3) ** 2, 0).sum()
    margin = stats.norm.isf(0.025) * np.sqrt(4 / (3 * np.pi) / (11 * density))
    expected = model.predict([[0.5, 0.5]]) / [1 + margin, 1 - margin]
    assert np.ravel(model.asymptotic_interval([[0.5, 0.5]])) == close(expected)
