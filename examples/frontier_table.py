"""Reproduce Girard and Jacob's Table 1, and set PoissonFrontier beside it.

    python -m examples.frontier_table [replications [replications of the other designs]]

The published figures belong to the frontier g1 with Beta(2, 2) inputs, although their caption
names g2, and they score an empty window as 0. Their p = 1 column lacks the estimator's
denominator; the one here has it.
"""

import sys
from functools import partial

import numpy as np
import sympy as sp

import pointproc as pp
from examples.benchmarks.timing import header, row
from pointproc._util.replication import run_tasks
from pointproc.frontier import (
    FrontierLaw,
    GeffroyFrontier,
    KernelGeffroyFrontier,
    PoissonFrontier,
    PowerKernelFrontier,
)

x = sp.Symbol("x")
_SHELF = sp.exp(-sp.Rational(5, 12))
FRONTIERS = {
    "g1": sp.Piecewise(
        (1 + sp.exp(-60 * (x - 0.25) ** 2), x <= sp.Rational(1, 3)),
        (1 + _SHELF, x <= sp.Rational(2, 3)),
        (1 + _SHELF * (5 - 6 * x), x <= sp.Rational(5, 6)),
        (6 * x - 4, True),
    ),
    "g2": (0.1 + sp.sin(sp.pi * x)) * (1.1 - sp.exp(-64 * (x - 0.5) ** 2) / 2),
}
DENSITIES = {"Beta(2, 2)": 6 * x * (1 - x), "uniform": 1}
OURS = "`noise=0`", "Default", "Gain", "Gain by default"
SIZES = (200, 300, 500, 1000)
GRID = (np.arange(200)[:, None] + 0.5) / 200

# By gamma: the power kernel, kernel Geffroy and Geffroy, at each size.
PUBLISHED = {
    1: [(0.121, 0.134, 0.183), (0.100, 0.111, 0.157), (0.078, 0.087, 0.128), (0.057, 0.062, 0.093)],
    2: [(0.321, 0.337, 0.426), (0.297, 0.311, 0.393), (0.262, 0.275, 0.347), (0.226, 0.240, 0.293)],
    3: [(0.526, 0.550, 0.624), (0.496, 0.523, 0.591), (0.457, 0.486, 0.545), (0.410, 0.442, 0.486)],
}


def model(frontier, density, gamma):
    return FrontierLaw(FRONTIERS[frontier], {x: (0, 1)}, gamma, DENSITIES[density])


def with_empty_windows_at_zero(estimator):
    is_empty = pp.PointPath(estimator.X_).log_kernel_sums(GRID, estimator.bandwidth_[0]) == -np.inf
    return np.where(is_empty, 0, estimator.predict(GRID))


def l1_errors(law, n, rng):
    X, y = np.hsplit(law.sample(n, rng=rng), 2)
    data = X, y.ravel()
    estimates = [
        with_empty_windows_at_zero(PowerKernelFrontier().fit(*data)),
        KernelGeffroyFrontier(support=(0, 1)).fit(*data).predict(GRID),
        GeffroyFrontier(support=(0, 1)).fit(*data).predict(GRID),
        with_empty_windows_at_zero(PowerKernelFrontier(power=1).fit(*data)),
        PoissonFrontier(noise=0).fit(*data).predict(GRID),
        PoissonFrontier().fit(*data).predict(GRID),
    ]
    return np.abs(estimates - law.frontier(GRID)).mean(axis=1)


def table(frontier, density, replications, rng):
    """Print the mean errors, with the published ones in brackets, and return them by cell."""
    is_published = (frontier, density) == ("g1", "Beta(2, 2)")
    print(f"\nFrontier {frontier}, {density} inputs, {replications} replications")
    header("gamma", "n", "Power kernel", "Kernel Geffroy", "Geffroy", "p = 1", *OURS)
    cells, gains = {}, []
    for gamma, published in PUBLISHED.items():
        law = model(frontier, density, gamma)
        for n, theirs in zip(SIZES, published, strict=True):
            errors = np.mean(run_tasks([partial(l1_errors, law, n)] * replications, rng), axis=0)
            texts = [f"{error:.3f}" for error in errors]
            for k, value in enumerate(theirs if is_published else []):
                texts[k] += f" ({value:.3f})"
            gains.append((theirs if is_published else errors)[0] / errors[-2:])
            row(gamma, n, *texts, *(f"{gain:.2f}" for gain in gains[-1]))
            cells[gamma, n] = errors
    sharp, default = np.exp(np.log(gains).mean(axis=0))
    print(f"\nGain over the power kernel, in geometric mean: {sharp:.2f}; by default {default:.2f}")
    return cells


def main(replications=500, others=None):
    rng = np.random.default_rng(2008)
    table("g1", "Beta(2, 2)", replications, rng)
    for frontier, density in ("g1", "uniform"), ("g2", "Beta(2, 2)"), ("g2", "uniform"):
        table(frontier, density, others or replications, rng)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
