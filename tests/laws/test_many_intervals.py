"""Many intervals of a SciPy law take their masses from a table, at no cost in accuracy."""

import numpy as np
import pytest
from scipy import stats

import pointproc as pp
from pointproc.numerics.interpolation import Table


@pytest.mark.parametrize(
    ("frozen", "at"),
    [
        (stats.gamma(0.3), 0),
        (stats.beta(0.5, 0.5), 0.25),
        (stats.cauchy(), -2),
        (stats.laplace(0.3), 1),
        (stats.dgamma(0.5), 0.5),
        (stats.norm(500, 2), 501),
        (stats.moyal(), 0),
    ],
    ids=lambda value: getattr(getattr(value, "dist", None), "name", None),
)
def test_masses_are_the_differences_of_the_levels(frozen, at):
    levels = np.random.default_rng(0).uniform(0.001, 0.999, 20_000)
    offsets = frozen.ppf(levels) - at
    expected = np.abs(frozen.cdf(at + offsets) - frozen.cdf(at))
    is_wide = expected > 1e-5  # where the subtraction has the digits to judge by
    found = pp.as_law(frozen).mass(at, offsets[is_wide])
    np.testing.assert_allclose(found, expected[is_wide], rtol=1e-9)


def test_a_table_owns_up_to_a_kink_and_knows_nothing_beyond_its_ends():
    def function(x):
        return np.sin(x) + np.abs(x - 0.123) ** 1.5

    table, x = Table(function, 1, floor=1), np.random.default_rng(0).uniform(-1, 1, 10**5)
    with np.errstate(invalid="ignore"):
        errors, beyond = np.abs(table(x) - function(x)), table(np.array([-np.inf, -1.001, 1.001]))
    assert np.nanmax(errors) < 1e-13
    assert 0 < np.isnan(errors).mean() < 0.1
    assert np.isnan(beyond).all()
