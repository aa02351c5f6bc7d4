"""Draws in bulk. Each test of fit has the false-alarm rate of tests/helpers.py."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from pointproc.geometry import Rectangles
from pointproc.geometry.enclosures import range_of
from pointproc.measures.draws.fitted_grid import squeeze_of
from pointproc.measures.draws.squeeze import Squeeze
from pointproc.numerics.symbolic.exact import Centre
from tests.helpers import SQUARE, UNIT, assert_frequencies, assert_uniform, x, y

SIZE = 10**5


def has_squeeze(law):
    origin = Centre.origin(law.dim)
    return squeeze_of(law, origin, *map(tuple, law.extent(origin))) is not None


def test_a_loose_squeeze_with_a_rest_is_exact_in_any_part_of_the_sample():
    """The density 2x: two cells up to 0.8, and the rest by inversion."""
    squeeze = Squeeze(
        Rectangles(np.array([[0.0], [0.3]]), np.array([[0.3], [0.8]])),
        np.array([0, 0.5]),
        np.array([0.9, 1.6]),
        lambda points: np.log(2 * points[:, 0]),
        np.log(0.36),
        lambda size, rng: np.sqrt(rng.uniform(0.64, 1, (size, 1))),
    )
    levels = squeeze.draw(SIZE, np.random.default_rng(0)) ** 2
    for part in levels, levels[:5000], levels[-5000:]:
        assert_uniform(part)


@pytest.mark.parametrize(
    ("density", "support", "to_uniform"),
    [
        (x + y, SQUARE, lambda s, t: (s * (s + 1) / 2, t * (2 * s + t) / (2 * s + 1))),
        (sp.Piecewise((3, y < x**2), (0, True)), SQUARE, lambda s, t: (s**3, t / s**2)),
        (
            sp.exp(-x) / (2 * sp.sqrt(y)),
            {x: (0, sp.oo), y: (0, 1)},
            lambda s, t: (np.exp(-s), t**0.5),
        ),
        (1 / (sp.pi * (1 + x**2)), {x: (-sp.oo, sp.oo)}, lambda s: [stats.cauchy.cdf(s)]),
    ],
    ids=["smooth", "curved edge", "tail and pole", "heavy tails"],
)
def test_draws_follow_the_density_out_to_its_ends(density, support, to_uniform):
    law = pp.DensityLaw(density, support)
    assert has_squeeze(law)
    levels = np.column_stack(to_uniform(*law.sample(SIZE, rng=0).T))
    edges = np.r_[0, 2e-4, 0.002, np.linspace(0.02, 0.98, 12), 0.998, 1 - 2e-4, 1]
    for column in levels.T:
        assert_frequencies(np.histogram(column, edges)[0], np.diff(edges))
    counts = np.histogramdd(levels, 10, [(0, 1)] * law.dim)[0]
    assert_frequencies(counts, np.full(counts.shape, 1 / counts.size))


def test_a_spike_far_narrower_than_a_cell_gets_its_share():
    law = pp.DensityLaw(0.99 + sp.Piecewise((10**4, abs(x - 0.3) < 5e-7), (0, True)), UNIT)
    inside = np.count_nonzero(abs(law.sample(SIZE, rng=0) - 0.3) < 5e-7)
    assert_frequencies([inside, SIZE - inside], [0.01 + 0.99e-6, 0.99 - 0.99e-6])


@pytest.mark.parametrize("start", [8, 40])  # at 40 the density underflows, so there is no squeeze
def test_a_normal_tail(start):
    offsets = pp.as_law(stats.norm()).sample_box(start, 1, SIZE, rng=0)
    assert_uniform(stats.truncnorm(start, start + 1).cdf(start + offsets))


@pytest.mark.parametrize(
    "formula",
    [
        sp.sin(7 * x) * sp.cos(3 * y) + sp.erf(x - y),
        sp.Piecewise((x, (y < x**2) & (x > 0)), (2 + y, ~((x < y) | (y > 0.5))), (-3, True)),
    ],
    ids=str,
)
def test_bounds_hold_all_over_their_rectangles(formula):
    rng = np.random.default_rng(0)
    low, width = rng.uniform(-1, 1, (2, 500)), rng.random((2, 500)) ** 3
    least, most = range_of(
        formula, {x: (low[0], (low + width)[0]), y: (low[1], (low + width)[1])}, 1e-12
    )
    values = sp.lambdify((x, y), formula)(*(low + width * rng.random((200, 2, 500))).swapaxes(0, 1))
    assert ((least <= values) & (values <= most)).all()
    assert np.median(most - least) < 2
