"""Time simulation, counting and compensators beside plain NumPy and SciPy."""

import tracemalloc
import warnings

import numpy as np
import sympy as sp
from scipy import integrate, stats

import pointproc as pp
from examples.benchmarks.timing import best, header, row, seconds

rng = np.random.default_rng(0)
x, y = sp.symbols("x y")
SUM = pp.DensityLaw(x + y, {x: (0, 1), y: (0, 1)})


def compare(job, ours, peer, theirs):
    row(job, seconds(ours), peer, seconds(theirs), f"{float(f'{theirs / ours:.2g}'):,.10g}")


def replications():
    for name, law, at, draw in [
        ("uniform", stats.uniform(), 0, lambda: rng.random(10**6)),
        ("normal", stats.norm(), 1, lambda: rng.standard_normal(10**6)),
        ("x + y", SUM, (0, 0), lambda: rng.random((10**6, 2))),
    ]:
        N = pp.PoissonLimit(law, at).empirical(10**6)
        sets = [pp.Box([2] * N.dim)]
        ours = best(lambda N=N, sets=sets: N.simulate(sets, 10_000, rng=rng))
        compare(f"10,000 counts at n = 10^6, {name}", ours, "one NumPy sample", best(draw))


def counts(size):
    points, corners = rng.random((2, size, 2))
    first, second = points.T.copy()

    def some_boxes():
        return [np.count_nonzero((first <= s) & (second <= t)) for s, t in corners[:500]]

    ours = best(lambda: pp.PointPath(points)(corners), 3)
    theirs = best(some_boxes, 3) * size / 500
    compare(f"{size:,} boxes of {size:,} points", ours, "NumPy, box by box", theirs)


def compensators():
    ticks = np.linspace(0.009, 0.9, 100)
    grid = np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)
    for name, law, hazard in [
        (
            "FGM(1)",
            pp.copulas.FGM(1),
            lambda u, v: (1 + (1 - 2 * u) * (1 - 2 * v)) / ((1 - u) * (1 - v) * (1 + u * v)),
        ),
        ("x + y", SUM, lambda u, v: 2 * (u + v) / ((1 - u) * (1 - v) * (2 + u + v))),
        (
            "Clayton(1)",
            pp.copulas.Clayton(1),
            lambda u, v: 2 * u * v / (u + v - u * v) ** 2 / ((1 - u) * (1 - v) * (u + v)),
        ),
    ]:
        sample = law.sample(10**4, rng=rng)
        compensator = pp.StarCompensator(pp.EmpiricalPointProcess(law, 10**4))
        ours = best(lambda: compensator.observe(sample)(grid), 3)  # noqa: B023
        first, second = sample.T.copy()

        def integrand(v, u):
            return np.count_nonzero((first >= u) & (second >= v)) * hazard(u, v)  # noqa: B023

        for peer, function, corners in [
            ("`dblquad`, to 4 digits", integrand, grid[[1212, 5050]]),
            ("`dblquad` of dF/R alone", hazard, grid[::97]),
        ]:
            theirs = time_dblquad(function, corners) * len(grid) / len(corners)
            compare(f"compensator of 10^4 points on 100 x 100, {name}", ours, peer, theirs)


def time_dblquad(function, corners):
    with warnings.catch_warnings(action="ignore"):
        return best(
            lambda: [integrate.dblquad(function, 0, s, 0, t, epsrel=1e-4) for s, t in corners], 1
        )


def growth_with_n():
    """Sets have the same expected count at every n, because W is exact for these laws."""
    plane, line = pp.PoissonLimit(SUM, (0, 0)), pp.PoissonLimit(stats.beta(2, 1), 0)
    A, B = pp.Box((2, 1)), pp.Box(2)

    def joint(N):
        return pp.StarCompensator(N, pp.JointFiltration([N], 2))

    jobs = {
        "10,000 counts": (plane, lambda N: N.simulate([A], 10_000, rng=0)),
        "a path's points": (plane, lambda N: N.sample(pp.Box((8, 4)), rng=0).points),
        "1,000 joint compensators, d = 2": (plane, lambda N: joint(N).simulate([A], 1000, rng=0)),
        "1,000 minimal compensators, d = 1": (
            line,
            lambda N: pp.StarCompensator(N).simulate([B], 1000, rng=0),
        ),
    }
    header("Time and peak memory", "n = 10^3", "n = 10^18", "n = 10^30")
    for name, (limit, job) in jobs.items():
        cells = []
        for N in map(limit.empirical, (10**3, 10**18, 10**30)):
            time = best(lambda: job(N), 9)  # noqa: B023
            tracemalloc.start()
            job(N)
            cells.append(f"{seconds(time)}, {tracemalloc.get_traced_memory()[1] / 1e6:.2g} MB")
            tracemalloc.stop()
        row(name, *cells)


if __name__ == "__main__":
    header("Job", "pointproc", "Peer", "Peer's time", "Ratio")
    replications()
    counts(10**5)
    counts(10**6)
    compensators()
    growth_with_n()
