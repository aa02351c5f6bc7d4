import numpy as np
import sympy as sp
from scipy import stats

import pointproc as pp
from tests.helpers import assert_counts_follow, close, x

JOINT = pp.JointLimit(stats.expon(), [1, 2])


def test_a_joint_limits_scales_means_and_paths():
    assert JOINT.scale(100, -1) == close(np.log1p(np.exp([1, 2]) / 100))
    assert JOINT[0].asymptotic_scale(100, -1) == close(np.e / 100)
    assert list(JOINT.mean(pp.Box(-3))) == [3, 3]
    first, second = JOINT.empirical(10).observe(np.arange(10) / 4)
    assert (first(pp.Box(-np.inf)), second(pp.Box(-np.inf))) == (5, 9)
    report = JOINT.convergence(pp.Box(2), [10**4], size=50, rng=0)[1]
    assert (report.at, report.region, report.n, report.size) == (
        JOINT[1].at,
        pp.Box(2),
        (10**4,),
        50,
    )
    assert report.mean == close([2 - np.exp(2) / 1e4])
    assert report.compensator_mean == close(report.mean, 1e-3)
    weighted = pp.PoissonLimit(stats.beta(2, 3), 0, normalisation="index")
    assert weighted.asymptotic_scale(100) == close(0.1)


def test_integrals_against_a_limit_in_each_orthant():
    law = pp.DensityLaw(sp.Piecewise((-x, x < 0), (3 * x**2 / 2, True)), {x: (-1, 1)})
    limit = pp.PoissonLimit(law, 0, normalisation="index")
    assert pp.integral(lambda z: z, limit).mean(pp.Cube(2, 1)) == close(6 - 8 / 3)
    assert limit.log_intensity([-2, 2]) == close(np.log([2, 6]))
    far_side = pp.Box(-3) - pp.Box(-2)
    assert_counts_follow(limit.simulate([far_side], 9000, rng=0)[:, 0], stats.poisson(2.5))


def test_an_integral_against_a_poisson_compensator():
    limit = pp.PoissonLimit(stats.beta(2, 1), 0)  # W(t) = t**2
    process = pp.integral(lambda u: u[:, 0], pp.StarCompensator(limit))
    assert process.observe([0.5])(pp.Box(3)) == close(18)
