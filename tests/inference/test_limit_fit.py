import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pointproc as pp
from examples.benchmarks.limit_coverage import trial
from pointproc.inference import fit_limit
from tests.helpers import FALSE_ALARM, assert_fills_box, assert_uniform, close

CORNER = pp.copulas.FGM(-1).sample(200_000, rng=0)  # mass t1 t2 (t1 + t2) near the origin


def test_a_fit_by_hand():
    fit = fit_limit([1, 2, 4, 8, 100], at=0, k=4)
    exposure = 6 * np.log(2)
    assert fit.index == close(2 / exposure)
    assert fit.confidence_interval(0.8) == close(stats.gamma(3).ppf([0.1, 0.9]) / exposure)
    assert fit.mass([8, 0.5]) == close([0.6, 0.6 * 16**-fit.index])
    assert fit.constant == close(0.6 * 8**-fit.index)
    assert fit.mass(fit.scale(1000)) == close(1e-3)


@pytest.mark.parametrize("side", [1e-12, 0.05, 0.3])
def test_the_intervals_are_exact_for_a_power_law(side):
    rng, misses = np.random.default_rng(0), []
    for _ in range(300):
        fit = fit_limit(rng.beta(3, 1, 1000), at=0, k=60)
        intervals = fit.confidence_interval(0.6), fit.mass_interval(side, 0.6)
        misses.append([not a < x < b for (a, b), x in zip(intervals, [3, side**3], strict=True)])
    for count in np.sum(misses, axis=0):
        assert stats.binomtest(count, 300, 0.4).pvalue > FALSE_ALARM


@pytest.mark.parametrize("name", ["gamma(3) at 0", "Cauchy at ∞", "Gumbel(2) at (1, 1)"])
def test_the_chosen_k_keeps_the_coverage(name):
    rng = np.random.default_rng(0)
    hits = np.sum([trial(name, 5000, rng)[:2] for _ in range(100)], axis=0)
    assert stats.binom.cdf(hits.min(), 100, 0.92) > FALSE_ALARM


def test_the_fit_is_the_twin_of_the_limit():
    fit, limit = fit_limit(CORNER, (0, 0), k=500), pp.PoissonLimit(pp.copulas.FGM(-1), (0, 0))
    for box in (pp.Box((1, 1)), pp.Box((1, 0.5)), pp.Box((2, 2)) - pp.Box((2, 1))):
        assert fit.process.mean(box) == pytest.approx(limit.mean(box), rel=0.3)
    assert fit.process.mean(pp.Cube(1, 2)) == close(1)
    assert_uniform(-np.expm1(-fit.residuals()))
    true, fitted = (line.get_ydata() for line in fit.plot(limit.plot(n=[])).lines)
    assert fitted[20:] == pytest.approx(true[20:], rel=0.4)


def test_the_fitted_process_is_simulated_from_its_own_mean():
    process = fit_limit(CORNER, (0, 0), k=50).process
    points = process.sample(pp.Box((20, 10)), rng=0).points
    cdf = np.vectorize(lambda s, t: process.mean(pp.Box((s, t))))
    assert_fills_box(points, cdf, (20, 10))


def test_on_a_line_the_fitted_process_has_a_likelihood():
    fit = fit_limit(np.random.default_rng(0).normal(size=999), at=0.5, k=40)
    path, unit = fit.process.observe([0.3]), fit.process.mean(pp.Box(1))
    assert fit.process.log_intensity(path.points) == close(
        [np.log(unit * fit.index * 0.3 ** (fit.index - 1))]
    )


def test_units_shifts_and_tables_change_nothing():
    fit = fit_limit(CORNER[:5000], (0, 0))
    other = fit_limit(pd.DataFrame(CORNER[:5000] * [1e6, -1] + [0, 7]), (0, 7))
    assert (other.k, other.index) == close((fit.k, fit.index))
    assert other.mass([1e3, -2e-3]) == close(fit.mass([1e-3, 2e-3]))
    with pytest.raises(pp.NoFit, match="like units"):
        _ = other.constant
    with pytest.raises(pp.NoFit, match="like units"):
        other.plot()


@pytest.mark.parametrize(
    ("offset", "message"), [((0.9, 0.9), "count its points"), ((-1e-3, 1e-3), "only 0 of")]
)
def test_masses_that_the_points_do_not_determine(offset, message):
    with pytest.raises(ValueError, match=message):
        fit_limit(CORNER, (0, 0)).mass(offset)
