"""Measure the coverage of `fit_limit` with its own k: ``limit_coverage [samples per law]``."""

import sys
from functools import cache, partial

import numpy as np
from scipy import stats

import pointproc as pp
from examples.benchmarks.timing import header, row
from pointproc._util.replication import run_tasks
from pointproc.inference import fit_limit

inf = np.inf
# A law, a centre, an orthant and the true index.
CASES = {
    "uniform, at an end": (stats.uniform(), 0, 1, 1),
    "beta(3, 1) at 0": (stats.beta(3, 1), 0, 1, 3),
    "beta(2, 5) at 0": (stats.beta(2, 5), 0, 1, 2),
    "beta(0.5, 2) at 0": (stats.beta(0.5, 2), 0, 1, 0.5),
    "gamma(3) at 0": (stats.gamma(3), 0, 1, 3),
    "normal, inside": (stats.norm(), 1, 1, 1),
    "Pareto(3) at ∞": (stats.pareto(3), inf, -1, 3),
    "Lomax(2) at ∞": (stats.lomax(2), inf, -1, 2),
    "Student(4) at ∞": (stats.t(4), inf, -1, 4),
    "Cauchy at ∞": (stats.cauchy(), inf, -1, 1),
    "FGM(0.5), inside": (pp.copulas.FGM(0.5), (0.3, 0.6), (1, 1), 2),
    "FGM(-1) at (0, 0)": (pp.copulas.FGM(-1), (0, 0), (1, 1), 3),
    "Clayton(2) at (0, 0)": (pp.copulas.Clayton(2), (0, 0), (1, 1), 1),
    "Gumbel(2) at (1, 1)": (pp.copulas.Gumbel(2), (1, 1), (-1, -1), 1),
    "Frank(5) at (1, 1)": (pp.copulas.Frank(5), (1, 1), (-1, -1), 2),
    "Clayton(1), d = 3, at (1, 1, 1)": (pp.copulas.Clayton(1, dim=3), (1,) * 3, (-1,) * 3, 3),
}


@cache
def setting(name, n):
    """The law, and the offset of a box that holds 0.1 of n points."""
    law, at, orthant, _ = CASES[name]
    limit = pp.PoissonLimit(law, at)
    return limit.law, limit.scale(10 * n, orthant) * np.atleast_1d(orthant)


def trial(name, n, rng):
    """Whether the index and the mass of a small box are covered; k; and the index's log width."""
    (law, offset), (_, at, orthant, index) = setting(name, n), CASES[name]
    fit = fit_limit(law.sample(n, rng=rng), at, orthant=orthant)
    low, high = fit.confidence_interval()
    least, most = fit.mass_interval(offset)
    return low <= index <= high, least <= 0.1 / n <= most, fit.k, np.log(high / low)


def main(samples=400):
    header("Law", *(f"n = {n:,}: index, mass (k)" for n in (2000, 20_000)))
    for name in CASES:
        cells = []
        for n in (2000, 20_000):
            found = np.array(
                run_tasks([partial(trial, name, n)] * samples, np.random.default_rng(n))
            )
            index, mass = found[:, :2].mean(axis=0)
            cells.append(f"{index:.2f}, {mass:.2f} ({np.median(found[:, 2]):.0f})")
        row(name, *cells)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
