"""The costliest compensators and counts: across curved seams, and in many dimensions.

``python -m examples.benchmarks.slow_compensators WORD`` times each job with that word in its name
once, with no cache filled. It uses public names alone, so it can time an earlier release too.
"""

import sys
import time

import numpy as np
import sympy as sp

import pointproc as pp
from examples.benchmarks.jobs import JOBS, job
from examples.benchmarks.timing import header, row, seconds

x, y = sp.symbols("x y")
SQUARE = {x: (0, 1), y: (0, 1)}
SEAMS = {
    "y < x": (2, y < x, SQUARE),
    "x + y < 1": (2, x + y < 1, SQUARE),
    "y < x**2": (3, y < x**2, SQUARE),
    "a disc": (1 / sp.pi, x**2 + y**2 < 1, {x: (-1, 1), y: (-1, 1)}),
}
ON_THE_SEAM = {"y < x": (0, 0), "x + y < 1": (0, 1), "y < x**2": (1, 1), "a disc": (-1, 0)}
CORRELATION = [[1, 0.5, 0.3], [0.5, 1, 0.4], [0.3, 0.4, 1]]
COPULAS = {
    "Gaussian": lambda: pp.copulas.Gaussian(CORRELATION),
    "Student": lambda: pp.copulas.Student(CORRELATION, 4),
    "Clayton": lambda: pp.copulas.Clayton(2, dim=3),
    "Gumbel": lambda: pp.copulas.Gumbel(2, dim=3),
}


def uniform_on(name):
    height, inside, support = SEAMS[name]
    return pp.DensityLaw(sp.Piecewise((height, inside), (0, True)), support)


def observed(law, n):
    sample = law.sample(n, rng=0)
    return sample, pp.StarCompensator(pp.EmpiricalPointProcess(law, n))


for seam in SEAMS:

    @job(f"`convergence` at the seam of {seam}")
    def _(size, seam=seam):
        limit = pp.PoissonLimit(uniform_on(seam), ON_THE_SEAM[seam])
        corner = {"x + y < 1": (1, -2), "y < x**2": (-1, -2)}.get(seam, (2, 1))
        return (lambda: limit.convergence(pp.Box(corner), [10**2, 10**4, 10**6], rng=0),)

    @job(f"minimal compensator at 200 points, within the seam of {seam}")
    def _(size, seam=seam):
        sample, compensator = observed(uniform_on(seam), 200)
        return (lambda: compensator.observe(sample)(pp.Cube(1, 2)),)

    @job(f"picture of a compensator, within the seam of {seam}")
    def _(size, seam=seam):
        sample, compensator = observed(uniform_on(seam), 50)
        return (lambda: compensator.observe(sample).plot(),)


for family in COPULAS:

    @job(f"`study` in 3-D, {family} corner")
    def _(size, family=family):
        corner = int(family == "Gumbel")
        limit = pp.PoissonLimit(COPULAS[family](), (corner,) * 3)
        sets = [pp.Box(np.array([1, 2, 1.5]) * (-1) ** corner)]
        return (lambda: pp.study(limit.empirical, limit, sets, [10**3, 10**6], rng=0),)

    @job(f"minimal compensator in 3-D at 100 points, {family}")
    def _(size, family=family):
        sample, compensator = observed(COPULAS[family](), 100)
        return (lambda: compensator.observe(sample)(pp.Box((0.8, 0.7, 0.9))),)


EIGHT = {
    "independent": lambda: pp.copulas.Independence(dim=8),
    "Clayton": lambda: pp.copulas.Clayton(2, dim=8),
}
for family in EIGHT:

    @job(f"counts on 20 boxes in 8-D, {family}")
    def _(size, family=family):
        limit = pp.PoissonLimit(EIGHT[family](), (0,) * 8)
        sets = [pp.Box(t) for t in np.random.default_rng(0).uniform(0.5, 2, (20, 8))]
        return (lambda: limit.empirical(10**6).simulate(sets, 1000, rng=0),)


@job("counts on 20 boxes in 8-D that hold millions of points, independent")
def _(size):
    N = pp.EmpiricalPointProcess(pp.copulas.Independence(dim=8), 10**7)
    sets = [pp.Box(t) for t in np.random.default_rng(0).uniform(0.5, 1, (20, 8))]
    return (lambda: N.simulate(sets, 1000, rng=0),)


def main(word=""):
    header("Job", "Processor time")
    for chosen in (one for one in JOBS if word in one.name):
        (work,) = chosen.setup(1)
        start = time.process_time()
        try:
            work()
        except (pp.AccuracyError, pp.TooLarge):
            row(chosen.name, f"refused after {seconds(time.process_time() - start)}")
        else:
            row(chosen.name, seconds(time.process_time() - start))


if __name__ == "__main__":
    main(*sys.argv[1:])
