"""Every refusal, word for word: the message is what tells a user the cause and the cure."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from tests.helpers import SQUARE, x, y

A, LAW = pp.Box(1), stats.uniform()
N, FAR = (pp.EmpiricalPointProcess(LAW, 3, at, 0.1) for at in (0.2, 0.6))
PLANE = pp.SingleJumpProcess(pp.copulas.FGM(0))
POISSON = pp.PoissonProcess(LAW)
PATH = pp.PointPath([1, 2])
LIMIT, EDGE = pp.PoissonLimit(stats.norm(), 0), pp.PoissonLimit(LAW, 0)
INDEX = pp.PoissonLimit(LAW, 0, normalisation="index")
STEEP = pp.PoissonLimit(stats.gamma(0.01), 0)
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


def study(**change):
    return pp.study(**({"process": EDGE.empirical, "limit": EDGE, "sets": [A], "n": [10]} | change))


def whole(name, least, value):
    return f"{name} must be a whole number of at least {least}, not {value}"


def positive(name):
    return f"{name} must be one positive number, not 0"


def dimension(name, found, needed):
    return f"{name} has dimension {found}, but dimension {needed} is needed"


WRONG_SHAPE = "the sample has shape (1, 2), but points of dimension 1 need shape (n, 1)"
TWO_SIDES = "the orthants [(1,), (-1,)] all have mass; use "
RANGE = "outside the range of floats, 1e-300 to 1e300"
ONE_LIMIT = "there must be one limit for each process, with a non-negative mean"

REFUSALS = [
    (lambda: pp.EmpiricalPointProcess(LAW, 0), whole("n", 1, 0)),
    (lambda: pp.EmpiricalPointProcess(LAW, 10**300 + 1), "n is past the limit of 1e300"),
    (lambda: pp.EmpiricalPointProcess(LAW, 1, scale=0), positive("scale")),
    (lambda: pp.EmpiricalPointProcess(LAW, 1, scale={1: 0}), positive("scale")),
    (lambda: pp.EmpiricalPointProcess(LAW, 1, scale={}), "scale must name at least one orthant"),
    (lambda: Itself(LAW, 0, LAW, N.filtration), whole("n", 1, 0)),
    (lambda: Itself(LAW, 1, LAW, N.filtration, 0), positive("scale")),
    (lambda: pp.PoissonProcess(LAW, 0), positive("weight")),
    (
        lambda: pp.PoissonProcess(LAW, 1e291).simulate([A]),
        "a Poisson mean is past the limit of 1e+290",
    ),
    (
        lambda: pp.PoissonProcess(LAW, 1e19).simulate([A]),
        "a count is past the limit of 2^63; use a smaller set",
    ),
    (lambda: N * np.nan, "the factor contains NaN"),
    (lambda: N + PLANE, dimension("a term of the sum", 2, 1)),
    (lambda: N.mean(pp.Box((1, 1))), dimension("the set", 2, 1)),
    (lambda: N.simulate([]), "simulate needs at least one set"),
    (lambda: N.simulate([A], -1), whole("size", 0, -1)),
    (
        lambda: N.simulate([A] * 4, 10**8),
        "this needs 4e+08 numbers at once, which take 3.2 GB; the limit is 2.4 GB",
    ),
    (
        lambda: pp.thin(pp.PoissonProcess(LAW, 10**7 - 1), 0.5).simulate([A], 2000),
        "2000 replications need 2e+10 points in all; the limit is 1e+10",
    ),
    (
        lambda: pp.PoissonProcess(LAW, 3e7).sample(A),
        "this depends on about 3e+07 points at once; the limit is 2e+07. Use a smaller set or n. "
        "A minimal compensator in two or more dimensions needs the strips along the axes, and a "
        "JointFiltration does not",
    ),
    (lambda: N.observe([1]), "the process has n = 3, but the sample has 1 points"),
    (lambda: N.observe([[1, 2]]), WRONG_SHAPE),
    (lambda: N.filtration.strong_past(N, A, [[1, 2]]), WRONG_SHAPE),
    (lambda: Bare().sample(A), WRONG_SHAPE),
    (lambda: N.evaluate([], [A]), "there must be at least one sample"),
    (
        lambda: (N + POISSON).observe([1, 1, 1]),
        "one sample cannot be observed by processes that read 2: they differ in law or n, are "
        "independent Poisson processes, or are thinned at random",
    ),
    (
        lambda: pp.superpose(pp.thin(N, 0.5)).observe([1, 1, 1]),
        "a thinned process is random given the sample; use sample or simulate",
    ),
    (
        lambda: pp.SingleJumpProcess(stats.norm(), scale={1: 1}).mean(pp.Box(-1)),
        "Box((-1.0,)) enters an orthant that has mass but was given no scale",
    ),
    (lambda: N.log_intensity([np.inf]), "points contains an infinite value"),
    (lambda: pp.thin(N, 0.5).log_intensity([np.inf]), "points contains an infinite value"),
    (
        lambda: pp.transform(N, {x: 2 * x}).log_intensity([np.inf]),
        "points contains an infinite value",
    ),
    (lambda: Bare().log_intensity([1]), "Bare() gives its mean on sets, but no intensity"),
    (
        lambda: Bare().log_likelihood(PATH),
        "Bare() is neither Poisson nor a count of independent draws",
    ),
    (
        lambda: pp.integral(np.sin, Bare()).mean(A),
        "Bare() gives its mean on sets, but no intensity to integrate against",
    ),
    (
        lambda: pp.StarCompensator(Bare()),
        "no compensator is known for Bare(); pointproc.testing.check_compensator tests a guess",
    ),
    (
        lambda: pp.StarCompensator(-N),
        f"a compensator belongs to a point process, and -1 * {N_TEXT} is none. For a sum, use "
        "superpose, or add the terms' compensators under one filtration",
    ),
    (lambda: pp.StarCompensator(N, 3), "expected a Filtration, such as MinimalFiltration(), not 3"),
    (
        lambda: pp.StarCompensator(POISSON, N.filtration),
        "MinimalFiltration() depletes a sample; a Poisson process has PoissonFiltration",
    ),
    (
        lambda: pp.StarCompensator(N, POISSON.filtration),
        f"{N_TEXT} is not a Poisson process: its points deplete its sample",
    ),
    (
        lambda: pp.StarCompensator(N, pp.JointFiltration([FAR], 1)),
        f"{N_TEXT} is not one of the joint filtration's processes",
    ),
    (
        lambda: pp.StarCompensator(N, pp.JointFiltration([N], 0.5)).mean(A),
        "Box((1.0,)) reaches outside the filtration's window, Cube(half_width=0.5, dim=1)",
    ),
    (
        lambda: pp.StarCompensator(N).observe([0.5, 0.5, -1e-9]),
        "the sample has points outside the law's support",
    ),
    (
        lambda: pp.StarCompensator(N).observe([1, 1, 1])(9),
        "the compensator is infinite: a point lies on the support's far edge",
    ),
    (lambda: pp.JointFiltration([N], 0), positive("half_width")),
    (
        lambda: pp.JointFiltration([POISSON], 1),
        "a joint filtration needs empirical processes with equal law and n",
    ),
    (
        lambda: pp.JointFiltration([FAR, N], 2.01),
        "the windows at (3/5,) and (1/5,) overlap; use a smaller half_width or scale, "
        "or a larger n",
    ),
    (lambda: pp.PointPath([1], at=(0, 0)), dimension("the centre", 2, 1)),
    (lambda: PATH(np.nan), "corners contains NaN"),
    (lambda: PATH.nearest_distances(0), whole("k", 1, 0)),
    (lambda: PATH.nearest_distances(3), "k = 3 is more than the n = 2 points of the path"),
    (
        lambda: PATH.integrate("x"),
        "expected a formula, a set, or a function of an (m, d) array of points, not 'x'",
    ),
    (lambda: PATH.integrate(lambda z: np.nan), "the function's result contains NaN"),
    (lambda: PATH.integrate(lambda z: [1, 2, 3]), "f must give one value per row, not shape (3,)"),
    (lambda: N.sample(A)(2), "Box((2.0,)) reaches outside the observed region, Box((1.0,))"),
    (lambda: N.sample(pp.Box(0)).plot(), "there is nothing to draw: Box((0.0,)) has no volume"),
    (
        lambda: N.sample(pp.Box(2) - A).plot(),
        "the picture shows boxes [0, t], and none lies in (Box((2.0,)) - Box((1.0,)))",
    ),
    (lambda: pp.superpose(), "superpose needs at least one process"),
    (lambda: pp.superpose(N, PLANE), dimension("a part", 2, 1)),
    (lambda: pp.superpose(3), "expected a point process, not 3"),
    (lambda: pp.thin(N, np.nan), "keep contains NaN"),
    (lambda: pp.thin(N, 1.5), "a probability of keeping a point must lie in [0, 1], not 1.5"),
    (lambda: pp.integral(N, 3), "integral takes a function and then a process, not 3"),
    (
        lambda: pp.transform(N, {x: x + 1}),
        "each map must keep 0 in place, which {x: x + 1} does not",
    ),
    (lambda: pp.PoissonLimit(LAW, 2), "as_law(uniform()) has no mass near (2,)"),
    (
        lambda: pp.PoissonLimit(LAW, 0, normalisation="n"),
        "normalisation is 'mass' or 'index', not 'n'",
    ),
    (
        lambda: pp.PoissonLimit(
            pp.DensityLaw(-sp.log(x * y) / 2, SQUARE), (0, 0), normalisation="index"
        ),
        "the rate has a logarithmic factor, so n**(-1/index) gives no limit",
    ),
    (lambda: LIMIT.rate, TWO_SIDES + "rates[orthant]"),
    (lambda: LIMIT.scale(9), TWO_SIDES + "scale(n, orthant)"),
    (lambda: LIMIT.asymptotic_scale(9), TWO_SIDES + "asymptotic_scale(n, orthant)"),
    (lambda: EDGE.scale(9, -1), "the orthant (-1,) has no mass next to (0,), and so no scale"),
    (lambda: EDGE.scale(0), whole("n", 1, 0)),
    (lambda: INDEX.scale(0), whole("n", 1, 0)),
    (lambda: EDGE.asymptotic_scale(1), whole("n", 2, 1)),
    (
        lambda: LIMIT.scale(1, 1),
        "n = 1 is too small for a scale: the whole orthant (1,) at (0,) holds only 0.5 "
        "points on average",
    ),
    (lambda: STEEP.scale(10**9), f"the scale at (0,) is {RANGE}"),
    (lambda: STEEP.asymptotic_scale(10**9), f"the scale is {RANGE}"),
    (
        lambda: pp.JointLimit(LAW, []),
        "a joint limit needs distinct centres, and at least one, not []",
    ),
    (lambda: EDGE.convergence(A, [0]), whole("n", 1, 0)),
    (lambda: EDGE.convergence(A, [9], size=1), whole("size", 2, 1)),
    (lambda: pp.poisson_distance(0, 0.5), whole("n", 1, 0)),
    (lambda: pp.poisson_distance(1, np.nan), "p contains NaN"),
    (lambda: pp.poisson_distance(1, 1.5), "p must be a probability, not 1.5"),
    (
        lambda: pp.poisson_distance(10**14, 0.5),
        "the expected count 5e+13 is past the limit of 1e+13",
    ),
    (lambda: study(n=[0]), whole("n", 1, 0)),
    (lambda: study(n=[]), "a study needs at least one set and one n"),
    (lambda: study(n=[9, 9]), "the sample sizes must increase, and (9, 9) do not"),
    (lambda: study(sets=[pp.Box(0)]), "every set of a study must have volume"),
    (lambda: study(limit=lambda A: np.nan), "the limit's mean contains NaN"),
    (lambda: study(limit=lambda A: -1), ONE_LIMIT),
    (lambda: study(limit=[EDGE, EDGE]), ONE_LIMIT),
]


@pytest.mark.parametrize(("attempt", "message"), REFUSALS, ids=range(len(REFUSALS)))
def test_refusal(attempt, message):
    with pytest.raises((ValueError, TypeError)) as refusal:
        attempt()
    assert str(refusal.value) == message


def test_processes_say_what_they_are():
    assert repr(N - POISSON / 2) == f"1 * {N_TEXT} + -0.5 * {POISSON_TEXT}"
    assert repr(pp.superpose(N, POISSON)) == f"superpose({N_TEXT}, {POISSON_TEXT})"
    assert repr(pp.thin(N, 0.5)) == f"thin({N_TEXT}, 0.5)"
    assert repr(pp.transform(N, {x: 2 * x})) == f"transform({N_TEXT}, {{z1: 2*z1}})"
    assert repr(PATH) == "<PointPath with 2 points on Cube(half_width=inf, dim=1)>"
    assert repr(EDGE) == "PoissonLimit(as_law(uniform()), at=(0,))"
    assert repr(INDEX) == "PoissonLimit(as_law(uniform()), at=(0,), normalisation='index')"
    assert repr(pp.JointLimit(LAW, [0, 1])) == "JointLimit(as_law(uniform()), at=[(0,), (1,)])"
    right, left = (rate.latex() for rate in LIMIT.rates.values())
    rows = rf"(+):\quad & {right} \\ (-):\quad & {left}"
    assert LIMIT._repr_latex_() == rf"$\begin{{aligned}}{rows}\end{{aligned}}$"
    assert r"(+,+):\quad" in pp.PoissonLimit(pp.copulas.FGM(0), (0, 0))._repr_latex_()
