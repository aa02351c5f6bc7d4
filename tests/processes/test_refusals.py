import re

import numpy as np
import pytest
from scipy import stats

import pointproc as pp
from tests.helpers import x

A, LAW = pp.Box(1), stats.uniform()
N, FAR = (pp.EmpiricalPointProcess(LAW, 3, at, 0.1) for at in (0.2, 0.6))
PLANE = pp.SingleJumpProcess(pp.copulas.FGM(0))
POISSON = pp.PoissonProcess(LAW)
PATH = pp.PointPath([1, 2])
N_TEXT = "EmpiricalPointProcess(as_law(uniform()), n=3, at=(1/5,), scale=0.1)"
POISSON_TEXT = "PoissonProcess(measure=as_law(uniform()), weight=1.0)"


class Bare(pp.PointProcess):
    dim = 1

    def mean(self, region):
        return 0.0

    def draw(self, low, high, rng):
        return [[1, 2]]

    def __repr__(self):
        return "Bare()"


class Itself(pp.SampleProcess):
    def locate(self, sample):
        return sample


REFUSALS = [
    (lambda: pp.EmpiricalPointProcess(LAW, 0), "n must be a whole number of at least 1"),
    (lambda: pp.EmpiricalPointProcess(LAW, 10**300 + 1), "n is past the limit of 1e300"),
    (lambda: pp.EmpiricalPointProcess(LAW, 1, scale=0), "scale must be one positive number"),
    (lambda: pp.EmpiricalPointProcess(LAW, 1, scale={1: 0}), "scale must be one positive number"),
    (lambda: pp.EmpiricalPointProcess(LAW, 1, scale={}), "scale must name at least one orthant"),
    (lambda: Itself(LAW, 0, LAW, N.filtration), "n must be a whole number of at least 1"),
    (lambda: Itself(LAW, 1, LAW, N.filtration, 0), "scale must be one positive number"),
    (lambda: pp.PoissonProcess(LAW, 0), "weight must be one positive number"),
    (
        lambda: pp.PoissonProcess(LAW, 1e291).simulate([A]),
        "a Poisson mean is past the limit of 1e+290",
    ),
    (lambda: pp.PoissonProcess(LAW, 1e19).simulate([A]), "a count is past the limit of 2^63"),
    (lambda: N * np.nan, "the factor contains NaN"),
    (lambda: N + PLANE, "a term of the sum has dimension 2"),
    (lambda: N.mean(pp.Box((1, 1))), "but dimension 1 is needed"),
    (lambda: N.simulate([]), "simulate needs at least one set"),
    (lambda: N.simulate([A], -1), "size must be a whole number of at least 0"),
    (lambda: N.simulate([A] * 4, 10**8), "this needs 4e+08 numbers at once"),
    (
        lambda: pp.thin(pp.PoissonProcess(LAW, 10**7 - 1), 0.5).simulate([A], 2000),
        "2000 replications need 2e+10 points in all",
    ),
    (lambda: pp.PoissonProcess(LAW, 3e7).sample(A), "this depends on about 3e+07 points at once"),
    (lambda: N.observe([1]), "but the sample has 1 points"),
    (lambda: N.observe([[1, 2]]), "the sample has shape (1"),
    (lambda: N.filtration.strong_past(N, A, [[1, 2]]), "the sample has shape (1"),
    (lambda: Bare().sample(A), "the sample has shape (1"),
    (lambda: N.evaluate([], [A]), "there must be at least one sample"),
    (lambda: (N + POISSON).observe([1, 1, 1]), "one sample cannot be observed"),
    (lambda: pp.superpose(pp.thin(N, 0.5)).observe([1, 1, 1]), "random given the sample"),
    (
        lambda: pp.SingleJumpProcess(stats.norm(), scale={1: 1}).mean(pp.Box(-1)),
        ")) enters an orthant that has mass but was given no scale",
    ),
    (lambda: N.log_intensity([np.inf]), "points contains an infinite value"),
    (lambda: pp.thin(N, 0.5).log_intensity([np.inf]), "points contains an infinite value"),
    (
        lambda: pp.transform(N, {x: 2 * x}).log_intensity([np.inf]),
        "points contains an infinite value",
    ),
    (lambda: Bare().log_intensity([1]), "gives its mean on sets"),
    (lambda: Bare().log_likelihood(PATH), "is neither Poisson nor a count of independent draws"),
    (lambda: pp.integral(np.sin, Bare()).mean(A), "gives its mean on sets"),
    (lambda: pp.StarCompensator(Bare()), "no compensator is known for"),
    (lambda: pp.StarCompensator(-N), "a compensator belongs to a point process"),
    (lambda: pp.StarCompensator(N, 3), "such as MinimalFiltration()"),
    (lambda: pp.StarCompensator(POISSON, N.filtration), "a Poisson process has PoissonFiltration"),
    (lambda: pp.StarCompensator(N, POISSON.filtration), "is not a Poisson process"),
    (
        lambda: pp.StarCompensator(N, pp.JointFiltration([FAR], 1)),
        "is not one of the joint filtration's processes",
    ),
    (
        lambda: pp.StarCompensator(N, pp.JointFiltration([N], 0.5)).mean(A),
        ")) reaches outside the filtration's window",
    ),
    (
        lambda: pp.StarCompensator(N).observe([0.5, 0.5, -1e-9]),
        "the sample has points outside the law's support",
    ),
    (lambda: pp.StarCompensator(N).observe([1, 1, 1])(9), "a point lies on the support's far edge"),
    (lambda: pp.JointFiltration([N], 0), "half_width must be one positive number"),
    (
        lambda: pp.JointFiltration([POISSON], 1),
        "a joint filtration needs empirical processes with equal law and n",
    ),
    (lambda: pp.JointFiltration([FAR, N], 2.01), "the windows at (3/5"),
    (lambda: pp.PointPath([1], at=(0, 0)), "the centre has dimension 2"),
    (lambda: PATH(np.nan), "corners contains NaN"),
    (lambda: PATH.nearest_distances(0), "k must be a whole number of at least 1"),
    (lambda: PATH.nearest_distances(3), "k = 3 is more than the n = 2 points of the path"),
    (lambda: PATH.integrate("x"), "expected a formula"),
    (lambda: PATH.integrate(lambda z: np.nan), "the function's result contains NaN"),
    (lambda: PATH.integrate(lambda z: [1, 2, 3]), "f must give one value per row"),
    (lambda: N.sample(A)(2), ")) reaches outside the observed region"),
    (lambda: N.sample(pp.Box(0)).plot(), "there is nothing to draw"),
    (lambda: N.sample(pp.Box(2) - A).plot(), "the picture shows boxes [0"),
    (lambda: pp.superpose(), "superpose needs at least one process"),
    (lambda: pp.superpose(N, PLANE), "but dimension 1 is needed"),
    (lambda: pp.superpose(3), "expected a point process"),
    (lambda: pp.thin(N, np.nan), "keep contains NaN"),
    (lambda: pp.thin(N, 1.5), "a probability of keeping a point must lie in [0"),
    (lambda: pp.integral(N, 3), "integral takes a function and then a process"),
    (lambda: pp.transform(N, {x: x + 1}), "each map must keep 0 in place"),
]


@pytest.mark.parametrize(("attempt", "cause"), REFUSALS, ids=range(len(REFUSALS)))
def test_a_refusal_names_its_cause(attempt, cause):
    with pytest.raises((ValueError, TypeError), match=re.escape(cause)):
        attempt()


def test_processes_say_what_they_are():
    assert repr(N - POISSON / 2) == f"1 * {N_TEXT} + -0.5 * {POISSON_TEXT}"
    assert repr(pp.superpose(N, POISSON)) == f"superpose({N_TEXT}, {POISSON_TEXT})"
    assert repr(pp.thin(N, 0.5)) == f"thin({N_TEXT}, 0.5)"
    assert repr(pp.transform(N, {x: 2 * x})) == f"transform({N_TEXT}, {{z1: 2*z1}})"
    assert repr(PATH) == "<PointPath with 2 points on Cube(half_width=inf, dim=1)>"
