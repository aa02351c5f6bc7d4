import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from tests.helpers import assert_counts_follow, close, x, y

LOGS = pp.Normalisation((1, 2), (0.5, 1), maps={x: sp.log(x), y: -y}, support=[(0, np.inf)] * 2)


def test_local_coordinates():
    assert pp.PointPath([[np.e, 5]], LOGS).points[0] == close([2, -3])
    with pytest.raises(ValueError, match="a point reaches outside"):
        pp.PointPath([[-1, 5]], LOGS)


def test_a_mapped_process_reads_the_same_sample():
    law = pp.ProductLaw([stats.lognorm(1), stats.expon()])
    N, plain = pp.EmpiricalPointProcess(law, 50, LOGS), pp.EmpiricalPointProcess(law, 50)
    box = pp.Box((2, 1))
    assert N.mean(box) == close(50 * (stats.norm.cdf(1) - 0.5) * (np.exp(-1) - np.exp(-2)))
    mapped, given = pp.JointProcess([N, plain]).sample(pp.Cube(1e3, 2), rng=0)
    assert mapped(box) == given(pp.increment((1, 1), (np.e, 2)))


def test_an_exponential_tail_under_its_own_map():
    def process(n):
        view = pp.Normalisation(np.inf, 1 / n, maps={y: sp.exp(-y)})
        return pp.EmpiricalPointProcess(stats.expon(), n, view)

    counts = process(10**40).simulate([pp.Box(3)], 2000, rng=0).ravel()
    assert_counts_follow(counts, stats.poisson(3))
    N = process(5)
    pp.testing.check_compensator(N, pp.StarCompensator(N), rng=0)
    sample = -np.log([0.1, 0.5, 0.6, 0.7, 0.8])
    assert pp.StarCompensator(N).observe(sample)(pp.Box(1)) == close(-np.log(0.9 * 0.8**4))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: pp.Normalisation(np.inf, maps={y: sp.exp(y)}), "finite at the centre"),
        (lambda: pp.EmpiricalPointProcess(pp.ProductLaw([stats.norm()] * 2), 3, LOGS), "outside"),
        (lambda: pp.PointPath([[1, 1]], LOGS, scale=2), "its own scale"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(ValueError, match=message):
        build()
