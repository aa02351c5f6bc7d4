"""Unbounded sets hold the mass at the far ends of the axes, in the limit and at any n."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from pointproc import copulas
from tests.helpers import assert_mean, assert_uniform, close, x, y

INF = np.inf
EITHER = pp.Box((-1, -INF)) | pp.Box((-INF, -1))
HALF = pp.MixtureLaw([copulas.Comonotone(), copulas.Independence()], [0.5, 0.5])


def student_chi(rho, df):
    return 2 * stats.t.sf(np.sqrt((df + 1) * (1 - rho) / (1 + rho)), df + 1)


@pytest.mark.parametrize(
    ("copula", "chi"),
    [
        (copulas.MarshallOlkin(0.3, 0.5), 0.3),
        (copulas.Gumbel(2), 2 - np.sqrt(2)),
        (copulas.Comonotone(), 1),
        (HALF, 0.5),
        (copulas.Student(0.5, 4), student_chi(0.5, 4)),
        (copulas.Clayton(0.01).rotated(180), 2.0**-100),
    ],
)
def test_the_mean_of_either_is_the_stable_tail_dependence_function(copula, chi):
    limit = pp.PoissonLimit(copula, at=(1, 1), normalisation="index")
    assert limit.mean(EITHER) == close(2 - chi)
    assert pp.PoissonLimit(copula, at=(1, 1)).mean(pp.Box((-3, -INF))) == close(3 / chi)


@pytest.mark.parametrize("copula", [copulas.Gaussian(0.5), copulas.Independence()])
def test_a_margin_that_vanishes_more_slowly_has_infinite_mass(copula):
    with pytest.raises(pp.InfiniteMass):
        pp.PoissonLimit(copula, at=(1, 1)).mean(EITHER)


def test_mass_that_W_does_not_see_can_be_infinite():
    triangle = pp.DensityLaw(sp.Piecewise((2, y < x), (0, True)), {x: (0, 1), y: (0, 1)})
    assert pp.PoissonLimit(triangle, (0, 0)).mean(pp.Box((2, INF))) == close(4)
    far = pp.ProductLaw([stats.uniform(), stats.uniform(0.5, 0.5)])
    with pytest.raises(pp.InfiniteMass):
        pp.PoissonLimit(pp.MixtureLaw([triangle, far], [0.5, 0.5]), (0, 0)).mean(pp.Box((2, INF)))


@pytest.mark.parametrize(("copula", "far"), [(HALF, 0.5), (copulas.MarshallOlkin(0.3, 0.5), 0.7)])
def test_draws_put_that_mass_at_the_far_end(copula, far):
    limit = pp.PoissonLimit(copula, at=(1, 1), normalisation="index")
    points = limit.sample(pp.Box((-3000, -INF)), rng=0).points
    assert_mean(is_far := points[:, 1] == -INF, far)
    assert_uniform(points[is_far, 0] / -3000)
    assert_mean(limit.simulate([EITHER], 20_000, rng=0), 1 + far)
    with pytest.raises(pp.NoDensity):
        pp.integral(x, limit).mean(EITHER)


def test_a_function_that_vanishes_far_out_can_be_integrated():
    limit = pp.PoissonLimit(copulas.Independence(), at=(0, 0))
    assert pp.integral(sp.exp(-x - y), limit).mean(pp.Box((INF, INF))) == close(1)


def test_negative_coordinates_lie_at_the_far_end():
    law = pp.as_law(stats.multivariate_t([0, 0], np.eye(2), df=1))
    N = pp.EmpiricalPointProcess(law, 2000, at=(INF, INF), scale=1 / 2000)
    assert N.mean(EITHER) == close((1 + 2**-0.5) / np.pi, 1e-3)
    assert N.mean(pp.Box((-1, -INF))) == close(2000 * stats.cauchy.sf(2000))
    assert_mean(N.simulate([EITHER], 20_000, rng=0), N.mean(EITHER))
    assert_mean(N.sample(pp.Box((-500, -INF)), rng=0).points[:, 1] == -INF, 0.5)
    sample = law.sample(2000, rng=0)
    wide = pp.Box((-100, -INF)) | pp.Box((-INF, -100))
    assert N.observe(sample)(wide) == (sample.max(axis=1) > 20).sum()
    assert pp.PoissonLimit(law, (INF, INF), normalisation="index").mean(EITHER) == close(
        (1 + 2**-0.5) / np.pi
    )
    with pytest.raises(pp.NoDensity, match="far end"):
        pp.integral(x, N).mean(EITHER)


def test_a_line_at_infinity_holds_every_point():
    law = pp.as_law(stats.t(3))
    assert law.mass(INF, -INF) == law.mass(-INF, INF) == close(1)
    assert_mean(law.sample_box(INF, -INF, 2000, rng=0) == -INF, 0.5)
    assert pp.PointPath([-3, 0, 2], at=INF)([-1, -INF]).tolist() == [1, 3]


@pytest.mark.parametrize("theta", [2, 0.02])
def test_a_limit_in_many_dimensions_places_its_points_by_w(theta):
    """At θ = 0.02 the law has not reached its limit at 1e-70, and must not stand in for it."""
    limit = pp.PoissonLimit(pp.copulas.Clayton(theta, dim=4), at=(0,) * 4).measure
    (orthant_limit,) = [part for _, part, _ in limit._reflected(pp.Centre.origin(4))]
    assert orthant_limit._is_reached(np.zeros(4), np.ones(4)) == (theta == 2)


def test_counts_of_a_limit_on_many_boxes_in_eight_dimensions():
    """Each mean is within five standard errors, but for one run in 100,000."""
    corners = np.random.default_rng(0).uniform(0.5, 2, (20, 8))
    limit = pp.PoissonLimit(pp.copulas.Clayton(2, dim=8), at=(0,) * 8)
    counts = limit.simulate([pp.Box(t) for t in corners], 20_000, rng=0)
    means = (corners**-2.0).mean(axis=1) ** -0.5
    assert np.abs((counts.mean(axis=0) - means) / np.sqrt(means / 20_000)).max() < 5
