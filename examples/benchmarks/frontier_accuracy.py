"""Measure the frontiers' errors, and how often their intervals and bands cover.

python -m examples.benchmarks.frontier_accuracy [replications]
"""

import sys
from functools import partial

import numpy as np
from scipy import optimize

from examples import frontier_table
from examples.benchmarks import frontier_designs as designs
from examples.benchmarks.timing import header, row
from pointproc._util.replication import run_tasks
from pointproc.frontier import PoissonFrontier, PowerKernelFrontier

SHAPED = [
    (designs.ONE_INPUT[4], {"monotone": True, "concave": True}),
    (designs.ONE_INPUT[6], {"concave": True}),
    (designs.ONE_INPUT[8], {"convex": True}),
    (designs.ONE_INPUT[10], {"monotone": True}),
    (designs.TWO_INPUTS[0], {"monotone": True, "concave": True}),
    (designs.TWO_INPUTS[4], {"monotone": True}),
]

# Where the estimator is known to be weak: few points come near the frontier, or there are few.
HARD = [
    designs.Design(name, designs.SHAPES["wave"], ratio, designs.INPUTS["uniform"], n)
    for name, ratio, n in [
        ("gamma = 4", lambda rng, x: rng.beta(1, 4, len(x)), 500),
        ("gamma = 5", lambda rng, x: rng.beta(2, 5, len(x)), 1000),
        ("log-normal depth", lambda rng, x: np.exp(-rng.lognormal(-1, 0.7, len(x))), 500),
        ("Fréchet(2) depth", lambda rng, x: np.exp(-0.2 / rng.weibull(2, len(x))), 500),
        ("inverse Gaussian depth", lambda rng, x: np.exp(-rng.wald(0.4, 0.5, len(x))), 500),
        ("a small sample", designs.RATIOS["uniform"], 50),
    ]
]


def scores(X, y, grid, truth, **shape):
    """Return two L1 errors, gamma, three coverages on the inner grid, and any outlier's mark."""
    inner = (np.abs(grid - 0.5) < 0.4).all(axis=1)
    ours, theirs = PoissonFrontier(**shape).fit(X, y), PowerKernelFrontier().fit(X, y)
    pointwise, band, asymptotic = (
        (low <= truth[inner]) & (truth[inner] <= high)
        for method in (ours.predict_interval, ours.predict_band, theirs.asymptotic_interval)
        for low, high in [method(grid[inner])]
    )
    errors = [np.abs(model.predict(grid) - truth).mean() for model in (theirs, ours)]
    is_marked = len(ours.outliers_) > 0
    return [*errors, ours.gamma_, pointwise.mean(), band.all(), asymptotic.mean(), is_marked]


def on_law(law, n, rng):
    sample, grid = law.sample(n, rng=rng), frontier_table.GRID
    return scores(sample[:, :1], sample[:, 1], grid, law.frontier(grid))


def on_design(design, rng, **shape):
    grid = design.grid()
    return scores(*design.sample(rng), grid, design.frontier(*grid.T), **shape)


def coverage(replications, rng):
    header("gamma", "n", "Mean `gamma_`", "Interval", "Band", "Asymptotic", "False outlier")
    for gamma in 0.5, 1, 2, 3:
        law = frontier_table.model("g1", "Beta(2, 2)", gamma)
        for n in 200, 1000:
            means = np.mean(run_tasks([partial(on_law, law, n)] * replications, rng), axis=0)
            row(gamma, n, *(f"{value:.2f}" for value in means[2:]))


def held_out(cases, replications, rng):
    header("Design", "Inputs", "n", "L1 error", "Gain", "Interval", "Band")
    gains = []
    for design, shape in cases:
        task = partial(on_design, design, noise=0, **shape)
        theirs, ours, _, pointwise, band, *_ = np.mean(run_tasks([task] * replications, rng), 0)
        gains.append(theirs / ours)
        figures = f"{ours:.4f}", f"{gains[-1]:.1f}", f"{pointwise:.2f}", f"{band:.2f}"
        row("; ".join([design.name, *shape]), design.dim, design.n, *figures)
    print(f"\nGain over the power kernel, in geometric mean: {np.exp(np.log(gains).mean()):.2f}")


def lowest_polynomial(x, y, grid):
    """Return the polynomial of least area above the points, with its degree chosen by BIC."""
    fits = []
    for degree in range(13):
        basis = np.polynomial.legendre.legvander(2 * x - 1, degree)
        result = optimize.linprog(np.eye(degree + 1)[0], -basis, -y, bounds=(None, None))
        if result.success:
            penalty = np.log(len(x)) * (degree + 1) / (2 * len(x))
            fits.append((np.log(np.sum(basis @ result.x - y)) + penalty, tuple(result.x)))
    return np.polynomial.legendre.legval(2 * grid - 1, min(fits)[1])


def beside_polynomial(design, rng):
    (X, y), grid = design.sample(rng), design.grid()
    theirs = lowest_polynomial(X[:, 0], y, grid[:, 0])
    model, truth = PoissonFrontier(noise=0).fit(X, y), design.frontier(grid[:, 0])
    low, high = model.predict_interval(grid)
    errors = np.abs(np.array([theirs, model.predict(grid)]) - truth).mean(axis=1)
    return [*errors, np.mean((low <= truth) & (truth <= high))]


def smooth(replications, rng):
    header("Frontier", "n", "Polynomial", "`noise=0`", "Gain", "Interval")
    gains = []
    for shape in "root", "growth", "logistic", "dome", "CES":
        for n in 200, 1000:
            task = partial(beside_polynomial, designs.design(shape, "uniform", "uniform", n))
            theirs, ours, covered = np.mean(run_tasks([task] * replications, rng), axis=0)
            gains.append(theirs / ours)
            row(shape, n, f"{theirs:.4f}", f"{ours:.4f}", f"{gains[-1]:.2f}", f"{covered:.2f}")
    print(f"\nGain over the polynomial, in geometric mean: {np.exp(np.log(gains).mean()):.2f}")


def main(replications=60):
    rng = np.random.default_rng(0)
    coverage(3 * replications, rng)
    smooth(1 + replications // 2, rng)
    held_out([(design, {}) for design in designs.ONE_INPUT], replications, rng)
    for group in designs.TWO_INPUTS, designs.MORE_INPUTS:
        held_out([(design, {}) for design in group], 1 + replications // 2, rng)
    held_out(SHAPED, 1 + replications // 2, rng)
    held_out([(design, {}) for design in HARD], 4 * replications, rng)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
