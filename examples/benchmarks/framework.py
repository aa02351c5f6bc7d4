"""The jobs of the framework: starting up, laws, copulas, rates, processes and diagnostics."""

import io
import itertools
import subprocess
import sys
import warnings
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import sympy as sp
from scipy import integrate, optimize, stats
from scipy.stats import sampling
from statsmodels.distributions.copula import api as peers

import pointproc as pp
from examples.benchmarks.jobs import job
from examples.frontier_table import FRONTIERS
from pointproc.frontier import FrontierLaw

rng = np.random.default_rng(0)
x, y = sp.symbols("x y")
SQUARE = {x: (0, 1), y: (0, 1)}
SUM = pp.DensityLaw(x + y, SQUARE)
FRESH = itertools.count(2)  # a new parameter each time, so that no cache answers
IMPORTS = "import numpy, scipy.stats, sympy"
FIRST_RATE = (
    "from sympy.abc import x, y; import pointproc as pp; "
    "pp.DensityLaw(x + y, {x: (0, 1), y: (0, 1)}).rate((0, 0), (1, 1))"
)


def python(code):
    return lambda: subprocess.run([sys.executable, "-c", code], check=True)


def quietly(work):
    def run():
        with warnings.catch_warnings(action="ignore"):
            work()

    return run


def drawn(plot):
    def run():
        plot().figure.savefig(io.BytesIO())
        plt.close("all")

    return run


@job("`import pointproc`", f"`{IMPORTS}`")
def _(size):
    return python("import pointproc"), python(IMPORTS)


@job("the same, and loading `PoissonLimit`", f"`{IMPORTS}`")
def _(size):
    return python("from pointproc import PoissonLimit"), python(IMPORTS)


@job("the first derivation, in a new process", "`integrate`, `leadterm`")
def _(size):
    by_hand = "from sympy.abc import x, y, h; (x + y).integrate((x, 0, h), (y, 0, h)).leadterm(h)"
    return python(FIRST_RATE), python(by_hand)


@job("the same, beside the imports alone", f"`{IMPORTS}`")
def _(size):
    return python(FIRST_RATE), python(IMPORTS)


@job("building a `DensityLaw`", "`sympy.integrate` of its total")
def _(size):
    def formula(a):
        return (x + a * y**2) * 6 / (3 + 2 * a)

    return (
        lambda: pp.DensityLaw(formula(next(FRESH)), SQUARE),
        lambda: sp.integrate(formula(next(FRESH)), (x, 0, 1), (y, 0, 1)),
    )


@job("`as_law` of a SciPy law")
def _(size):
    return (lambda: pp.as_law(stats.gamma(1 + 1 / next(FRESH))),)


@job("a later derivation", "`integrate`, `leadterm`")
def _(size):
    h = sp.Symbol("h", positive=True)

    def formula(a):
        return a * sp.sin(a * x) * sp.sin(y) / (1 - sp.cos(a)) / (1 - sp.cos(1))

    return (
        lambda: pp.DensityLaw(formula(sp.S.One / next(FRESH)), SQUARE).rate((0, 0), (1, 1)),
        lambda: sp.integrate(formula(sp.S.One / next(FRESH)), (x, 0, h), (y, 0, h)).leadterm(h),
    )


@job("a copula's rate", "`leadterm` of the cdf")
def _(size):
    def cdf(theta, h=sp.Symbol("h", positive=True)):  # noqa: B008
        return (2 * h - 1 + (2 * (1 - h) ** -theta - 1) ** (-1 / theta)).leadterm(h)

    return (
        lambda: pp.copulas.Clayton(1 + sp.S.One / next(FRESH)).rate((1, 1), (-1, -1)),
        lambda: cdf(1 + sp.S.One / next(FRESH)),
    )


@job("a weighted rate", "`integrate`, `leadterm`, given the weights")
def _(size):
    h = sp.Symbol("h", positive=True)

    def formula(a):
        return (x + a * y**2) * 6 / (3 + 2 * a)

    return (
        lambda: pp.DensityLaw(formula(next(FRESH)), SQUARE).rate((0, 0), (1, 1), "auto"),
        lambda: sp.integrate(formula(next(FRESH)), (x, 0, h**2), (y, 0, h)).leadterm(h),
    )


for name, gamma in itertools.product(FRONTIERS, (2, 0.5)):

    @job(f"the limit of `FrontierLaw` on {name}, gamma = {gamma}")
    def _(size, frontier=FRONTIERS[name], gamma=gamma):
        def limit():
            at = sp.Rational(1, 5) + sp.Rational(1, 7 * next(FRESH))
            pp.PoissonLimit(FrontierLaw(frontier, {x: (0, 1)}, gamma), (at, frontier.subs(x, at)))

        return (limit,)


@job("`MaximaLimit` of a SciPy law, with its norming")
def _(size):
    return (lambda: pp.MaximaLimit(stats.t(2 + 1 / next(FRESH))).norming(10**6),)


@job("`MaximaLimit.cdf` at n = 10^6", "a power of `cdf`", (1, 10**5))
def _(size):
    limit, levels = pp.MaximaLimit(stats.norm()), rng.gumbel(size=size)

    def by_hand():
        shift = stats.norm.isf(1e-6)
        return np.exp(10**6 * stats.norm.logcdf(shift + levels * 1e-6 / stats.norm.pdf(shift)))

    return lambda: limit.cdf(levels, n=10**6), by_hand


@job("`pushforward`, in closed form", "`sympy.integrate` of the convolution")
def _(size):
    def ours():
        pp.ProductLaw([stats.expon(), stats.expon(scale=next(FRESH))]).pushforward(x + y, (x, y))

    def by_hand():
        scale = next(FRESH)
        sp.integrate(sp.exp(-x - (y - x) / scale) / scale, (x, 0, y))

    return ours, by_hand


@job("`cdf` of a `pushforward` with no formula", "`dblquad`", (1, 20))
def _(size):
    law = SUM.pushforward(y + sp.exp(x) + x, (x, y))

    def levels():  # new ones each time, since masses are remembered
        return rng.uniform(1.5, 4, size)

    def by_hand():
        for level in levels()[:3]:
            integrate.dblquad(np.add, 0, 1, 0, lambda u, t=level: np.clip(t - np.exp(u) - u, 0, 1))

    return lambda: law.cdf(levels()), quietly(by_hand), min(1, 3 / size)


@job("`mass` of a `Where`", "`dblquad`")
def _(size):
    def by_hand():
        power = 1 + 1 / next(FRESH)
        integrate.dblquad(np.add, 0, 1, 0, lambda u: u**power)

    return lambda: SUM.mass(pp.Where(y < x ** (1 + sp.S.One / next(FRESH)), (x, y))), by_hand


@job("`mass` of a `Ball` in the plane", "`dblquad`")
def _(size):
    return (
        lambda: SUM.mass(pp.Ball(0.8 + 0.01 / next(FRESH), dim=2)),
        lambda: integrate.dblquad(np.add, 0, 0.8, 0, lambda u: np.sqrt(0.64 - u**2)),
    )


@job("`limit.scale`", "`brentq` on `dblquad`")
def _(size):
    limit = pp.PoissonLimit(SUM, (0, 0))

    def excess(log_h):
        return np.log(1e15 * integrate.dblquad(np.add, 0, np.exp(log_h), 0, np.exp(log_h))[0])

    return lambda: limit.scale(10**15 + next(FRESH)), lambda: optimize.brentq(excess, -30, 0)


@job("`mass`, a SciPy law", "a difference of `cdf`", (1, 10**6))
def _(size):
    frozen, sides = stats.gamma(2.5), rng.uniform(0.1, 3, size)
    law = pp.as_law(frozen)
    return lambda: law.mass(1, sides), lambda: frozen.cdf(1 + sides) - frozen.cdf(1)


@job("`mass`, a density in the plane", "`dblquad`", (1, 10**5))
def _(size):
    law = pp.DensityLaw(sp.exp(-x * y) / sp.Float(0.7965995992970531), SQUARE)
    sides = rng.random((size, 2))

    def boxes():
        return [integrate.dblquad(lambda v, u: np.exp(-u * v), 0, s, 0, t) for s, t in sides[:100]]

    return lambda: law.mass((0, 0), sides), boxes, min(1, 100 / size)


@job("`mass`, a normal law in 3-D", "`multivariate_normal.cdf`, to 5 digits", (1, 10**4))
def _(size):
    frozen = stats.multivariate_normal(cov=[[1, 0.6, -0.3], [0.6, 1, 0.2], [-0.3, 0.2, 1]])
    law, sides = pp.as_law(frozen), rng.uniform(0.5, 2, (size, 3))
    return (
        lambda: law.mass((0, 0, 0), sides),
        lambda: frozen.cdf(sides[:20], lower_limit=np.zeros(3)),
        min(1, 20 / size),
    )


@job("`sample`, a density in the plane", "rejection in NumPy", (100, 10**6))
def _(size):
    def rejection():
        u, v, level = rng.random((3, int(2.1 * size) + 50))
        return np.column_stack([u, v])[2 * level < u + v][:size]

    return lambda: SUM.sample(size, rng=rng), rejection


@job("`sample`, a density with a tail and a pole", "inversion in NumPy", (100, 10**6))
def _(size):
    law = pp.DensityLaw(sp.exp(-x) / (2 * sp.sqrt(y)), {x: (0, sp.oo), y: (0, 1)})
    return lambda: law.sample(size, rng=rng), lambda: np.column_stack(
        [-np.log(rng.random(size)), rng.random(size) ** 2]
    )


@job("`sample_box`, a normal tail", "`truncnorm.rvs`", (100, 10**6))
def _(size):
    law = pp.as_law(stats.norm())
    return lambda: law.sample_box(8, 1, size, rng=rng), lambda: stats.truncnorm.rvs(8, 9, size=size)


@job("`sample`, a density on the line", "`NumericalInversePolynomial`, set up", (100, 10**6))
def _(size):
    law = pp.DensityLaw((1 + sp.sin(x) ** 2) / (3 * sp.pi), {x: (0, 2 * sp.pi)})
    density = SimpleNamespace(pdf=lambda u: 1 + np.sin(u) ** 2)
    sampler = sampling.NumericalInversePolynomial(density, domain=(0, 2 * np.pi), random_state=rng)
    return lambda: law.sample(size, rng=rng), lambda: sampler.rvs(size)


for family in pp.copulas.Gaussian(0.5), pp.copulas.Gumbel(2), pp.copulas.Galambos(1):

    @job(
        f"`sample_box`, {type(family).__name__} corner of 1e-3",
        "rejection from `sample`",
        (100, 10**5),
    )
    def _(size, copula=family):
        def rejection():
            return (copula.sample(10**5, rng=rng) > 1 - 1e-3).all(axis=1)

        share = 10**5 * copula.mass((1, 1), (-1e-3, -1e-3)) / size
        return lambda: copula.sample_box((1, 1), (-1e-3, -1e-3), size, rng=rng), rejection, share


for ours, theirs in [
    (pp.copulas.Gumbel(2), peers.GumbelCopula(2.0)),
    (pp.copulas.Gaussian(0.5), peers.GaussianCopula(0.5)),
]:
    name = type(ours).__name__
    for method in "cdf", "pdf":

        @job(f"{name} `{method}`", "statsmodels", (1, 10**5))
        def _(size, pair=(ours, theirs), method=method):
            ours, theirs = (getattr(copula, method) for copula in pair)
            u = rng.random((size, 2))
            return lambda: ours(u), lambda: theirs(u)

    @job(f"{name} `sample`", "statsmodels", (100, 10**6))
    def _(size, ours=ours, theirs=theirs):
        return lambda: ours.sample(size, rng=rng), lambda: theirs.rvs(size)


@job("`SklarLaw.sample`", "statsmodels", (100, 10**6))
def _(size):
    margins = [stats.norm(), stats.expon()]
    ours = pp.SklarLaw(pp.copulas.Clayton(2), margins)
    theirs = peers.CopulaDistribution(peers.ClaytonCopula(2.0), margins)
    return lambda: ours.sample(size, rng=rng), lambda: theirs.rvs(size)


@job("`simulate`, counts at n = 10^6", "a NumPy sample each", (1, 10**4))
def _(size):
    N, sets = pp.PoissonLimit(SUM, (0, 0)).empirical(10**6), [pp.Box((2, 1))]
    return lambda: N.simulate(sets, size, rng=rng), lambda: rng.random((10**6, 2)), 1 / size


@job("`sample`, a path's points at n = 10^6", "a NumPy sample")
def _(size):
    N = pp.PoissonLimit(SUM, (0, 0)).empirical(10**6)
    return lambda: N.sample(pp.Box((4, 4)), rng=rng).points, lambda: rng.random((10**6, 2))


@job("`PointPath` of a DataFrame, on as many boxes", "NumPy, box by box", (100, 10**5))
def _(size):
    points, corners = rng.random((2, size, 2))
    frame, (first, second) = pd.DataFrame(points), points.T.copy()

    def boxes():
        return [np.count_nonzero((first <= s) & (second <= t)) for s, t in corners[:500]]

    return lambda: pp.PointPath(frame)(corners), boxes, min(1, 500 / size)


@job("compensator on a line, at every point", "NumPy: sort, `logsf`, `cumsum`", (100, 10**6))
def _(size):
    frozen = stats.gamma(2.5)
    sample = frozen.rvs(size, random_state=rng)
    compensator = pp.StarCompensator(pp.EmpiricalPointProcess(frozen, size))

    def by_hand():
        order = np.argsort(sample)
        hazards, values = -frozen.logsf(sample[order]), np.empty(size)
        values[order] = np.cumsum(hazards) + hazards * np.arange(size)[::-1]

    return lambda: compensator.observe(sample)(sample), by_hand


@job("compensator in the plane, on 100 x 100 boxes", "`dblquad` of dF/R alone", (100, 10**4))
def _(size):
    ticks = np.linspace(0.009, 0.9, 100)
    grid = np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)
    sample, compensator = (
        SUM.sample(size, rng=rng),
        pp.StarCompensator(pp.EmpiricalPointProcess(SUM, size)),
    )

    def hazard(u, v):
        return 2 * (u + v) / ((1 - u) * (1 - v) * (2 + u + v))

    def boxes():
        return [integrate.dblquad(hazard, 0, s, 0, t, epsrel=1e-4) for s, t in grid[::97]]

    return lambda: compensator.observe(sample)(grid), quietly(boxes), len(grid[::97]) / len(grid)


@job("`study` at three n, replications", None, (100, 10**4))
def _(size):
    limit, sets = pp.PoissonLimit(SUM, (0, 0)), [pp.Box((1, 1)), pp.increment((1, 1), (2, 2))]
    return (
        lambda: pp.study(limit.empirical, limit, sets, [10**3, 10**6, 10**12], size=size, rng=rng),
    )


@job("`check_model` on a line", "`monte_carlo_test` of Anderson-Darling", (100, 10**4))
def _(size):
    frozen = stats.gamma(2.5)
    sample, weights = frozen.rvs(size, random_state=rng), 2 * np.arange(size) + 1

    def statistic(values, axis):
        u = frozen.cdf(np.sort(values, axis=axis))
        return -np.log(u * (1 - u[..., ::-1])) @ weights

    return (
        lambda: pp.diagnostics.check_model(sample, frozen, rng=rng),
        lambda: stats.monte_carlo_test(sample, frozen.rvs, statistic, n_resamples=199),
    )


@job("`time_change`", "`kstest`", (100, 10**6))
def _(size):
    frozen = stats.gamma(2.5)
    sample = frozen.rvs(size, random_state=rng)
    return lambda: pp.diagnostics.time_change(sample, frozen), lambda: stats.kstest(
        sample, frozen.cdf
    )


@job("`nelson_aalen`, at every point", "`stats.ecdf`", (100, 10**6))
def _(size):
    sample = rng.exponential(size=size)
    return lambda: pp.diagnostics.nelson_aalen(sample, 0)(sample), lambda: stats.ecdf(
        sample
    ).sf.evaluate(sample)


@job("`check_law`")
def _(size):
    return (lambda: pp.testing.check_law(pp.copulas.Gumbel(1 + 1 / next(FRESH))),)


@job("`check_compensator`")
def _(size):
    N = pp.EmpiricalPointProcess(SUM, 5)
    return (lambda: pp.testing.check_compensator(N, pp.StarCompensator(N)),)


@job("`plot` of points, saved", "`scatter`, saved", (100, 10**5))
def _(size):
    points = rng.random((size, 2))
    return drawn(lambda: pp.PointPath(points).plot()), drawn(
        lambda: plt.scatter(*points.T, s=2).axes
    )


@job("`plot` of a martingale, saved", None, (100, 10**4))
def _(size):
    N = pp.EmpiricalPointProcess(SUM, size)
    path = (N - pp.StarCompensator(N)).sample(pp.Box((0.9, 0.9)), rng=rng)
    return (drawn(path.plot),)
