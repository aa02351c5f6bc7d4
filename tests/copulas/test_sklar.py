import numpy as np
import pytest
from scipy import stats

import pointproc as pp
from pointproc.copulas import FGM, Clayton, Comonotone, Galambos, Gaussian, Gumbel, MarshallOlkin
from tests.helpers import UNIT, assert_fills_box, assert_uniform, close, close_log, x

NORMAL = pp.SklarLaw(Gaussian(0.5), [stats.norm(1, 2), stats.norm()])
JOINT = stats.multivariate_normal([1, 0], [[4, 1], [1, 1]])


@pytest.mark.parametrize(
    ("at", "offset"),
    [
        ((0, 0), (1, -2)),
        ((3, 1), (1e-200, 1e-9)),
        ((90, 45), (np.inf, np.inf)),
        ((-60, 0), (-1, 1)),
    ],
)
def test_normal_margins_give_the_normal_law(at, offset):
    assert NORMAL.log_mass(at, offset) == close_log(pp.as_law(JOINT).log_mass(at, offset))


def test_density_and_inner_rate():
    points = np.array([(0.5, -1), (40, 20)])
    assert NORMAL.logpdf(points) == close(JOINT.logpdf(points))
    assert float(NORMAL.rate((0.5, -1), (1, -1)).constant) == close(JOINT.pdf(points[0]))


def test_the_rate_far_out_in_a_margin():
    assert float(NORMAL.rate((25, 11), (1, 1)).constant) == close(JOINT.pdf((25, 11)))


def test_margins_of_draws():
    law = pp.SklarLaw(Gumbel(2), [stats.gamma(3), pp.DensityLaw(2 * x, UNIT)])
    sample = law.sample(4000, rng=0)
    u = np.column_stack([stats.gamma(3).cdf(sample[:, 0]), sample[:, 1] ** 2])
    assert_uniform(u[:, 1])
    assert_fills_box(u, lambda s, t: np.exp(-np.hypot(np.log(s), np.log(t))), (1, 1))


def test_heavy_tails_at_infinity():
    law = pp.SklarLaw(Galambos(1), [stats.pareto(2), stats.pareto(2, scale=3)])
    limit = pp.PoissonLimit(law, (np.inf, np.inf))

    def tail(s, t):
        return 1 / (s**-2.0 + (3 * t) ** -2.0)

    assert not limit.rate.numerical
    assert limit.rate((2, 0.5)) == close(tail(2, 0.5) / tail(1, 1))
    assert_fills_box(
        limit.empirical(10**15).sample(pp.Box((-50, -50)), rng=0).points, tail, (-50, -50)
    )


def test_margins_that_vanish_at_different_paces():
    margins = [stats.beta(2, 1), stats.expon()]
    rate = pp.SklarLaw(FGM(0.5), margins).rate((0, 0), (1, 1))
    assert (rate.index, float(rate.constant), rate((2, 3))) == (3, 1.5, close(12))
    # Under tail dependence the rarer margin decides, and no closed form is claimed.
    rate = pp.SklarLaw(Clayton(2), margins).rate((0, 0), (1, 1))
    assert rate.numerical
    assert float(rate.index) == close(2, 1e-6)


def test_equal_margins_keep_the_diagonal():
    law = pp.SklarLaw(Comonotone(), [stats.norm(), stats.norm()])
    assert law.mass((1, 1), (2e-30, 1e-30)) == close(1e-30 * stats.norm.pdf(1))
    assert law.mass((1, 1), (1e-30, -1e-30)) == 0
    assert law.rate((1, 1), (1, 1)).index == 1


@pytest.mark.parametrize("copula", [Gumbel(2), MarshallOlkin(0.3, 0.6)], ids=str)
def test_check_law(copula):
    pp.testing.check_law(pp.SklarLaw(copula, [stats.norm(), stats.expon()]))


@pytest.mark.parametrize(
    "margin", [stats.expon(), stats.norm(), stats.gumbel_r(), stats.pareto(0.5)]
)
def test_draws_beyond_two_levels(margin):
    law = pp.SklarLaw(Gaussian(0), [margin, margin])
    draws = 2 + law.sample_box((2, 2), (np.inf, np.inf), 1000, rng=0)
    assert_uniform(margin.sf(draws) / margin.sf(2))


def test_cdf_and_pdf():
    law = pp.SklarLaw(FGM(1), [stats.expon(), stats.uniform()])
    assert law.cdf((np.log(2), 0.5)) == close(0.25 * 1.25)
    assert law.pdf([(np.log(2), 0.1), (-1, 0.1)]) == close([0.5, 0])
