"""Measure PoissonFrontier on noisy, rounded, mistyped and dependent rows.

python -m examples.benchmarks.frontier_noise [replications [study ...]]

The priors under noise were chosen on the frontier of `firms`. The others are held out.
"""

import sys
import time
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import optimize, special
from scipy.stats import qmc

from examples.benchmarks.frontier_designs import SHAPES
from examples.benchmarks.timing import header, row
from pointproc._util.replication import run_tasks
from pointproc.frontier import PoissonFrontier

DEPTHS = {
    "half-normal": lambda rng, n: np.abs(rng.normal(0, 0.3, n)),
    "exponential": lambda rng, n: rng.exponential(0.25, n),
    "slight": lambda rng, n: np.abs(rng.normal(0, 0.1, n)),
    "gamma(2)": lambda rng, n: rng.gamma(2, 0.15, n),
}
NOISES = 0, 0.03, 0.1, 0.2
HELD_OUT = ("logistic", 1), ("CES", 2), ("Cobb-Douglas", 3)


@dataclass(frozen=True)
class Firms:
    """Inputs between 1 and 10, and log y = log g - depth + noise."""

    n: int
    noise: float = 0.0
    depth: str = "half-normal"
    shape: str = "firms"
    dim: int = 1
    fault: str = ""

    def frontier(self, X):
        if self.shape == "firms":
            return 2 * X[:, 0] ** 0.7
        return 5 * SHAPES[self.shape](*((X - 1) / 9).T)

    def grid(self):
        return 1.5 + 8 * qmc.Sobol(self.dim, rng=0).random(64)

    def sample(self, rng):
        """Return X, y, each row's efficiency, and the groups if they are to be passed."""
        X, depths = rng.uniform(1, 10, (self.n, self.dim)), DEPTHS[self.depth](rng, self.n)
        groups = np.arange(self.n) // 6
        if "panel" in self.fault:
            depths = depths[groups]
        if "lasting inputs" in self.fault:
            X = 0.9 * X[groups] + 0.1 * X
        y = self.frontier(X) * np.exp(rng.normal(0, self.noise, self.n) - depths)
        if self.fault == "typos":
            y[self.typos] *= 10
        X, y = (
            X.round() if self.fault == "x rounded" else X,
            y.round() if self.fault == "y rounded" else y,
        )
        return X, y, np.exp(-depths), groups if "groups" in self.fault else None

    @property
    def typos(self):
        return np.arange(round(0.015 * self.n)) * 61 if self.fault == "typos" else np.arange(0)


def stochastic_frontier(X, y, places):
    """Return the log of a Cobb-Douglas frontier with normal noise and half-normal depths."""
    X, y = X[y > 0], y[y > 0]
    design, heights = np.c_[np.ones(len(X)), np.log(X)], np.log(y)

    def cost(parameters):
        z = (heights - design @ parameters[2:]) / np.exp(parameters[0])
        return np.mean(parameters[0] + z**2 / 2 - special.log_ndtr(-z * np.exp(parameters[1])))

    slopes = np.linalg.lstsq(design, heights)[0]
    spread = np.std(heights - design @ slopes)
    slopes[0] += spread
    best = optimize.minimize(cost, np.r_[np.log(1.4 * spread), 0.7, slopes]).x
    return np.c_[np.ones(len(places)), np.log(places)] @ best[2:]


def outcome(firms, rng, **options):
    X, y, efficiency, groups = firms.sample(rng)
    grid, clean = firms.grid(), np.delete(np.arange(firms.n), firms.typos)
    started = time.process_time()
    model = PoissonFrontier(**options).fit(X, y, groups=groups)
    seconds, truth = time.process_time() - started, np.log(firms.frontier(grid))
    (low, high), table = np.log(model.predict_interval(grid)), model.efficiency_table().iloc[clean]
    listed = np.isin(model.outliers_, firms.typos)
    return {
        "Coverage": np.mean((low <= truth) & (truth <= high)),
        "Width": np.mean(high - low),
        "Error": np.abs(np.log(model.predict(grid)) - truth).mean(),
        "Parametric": np.abs(stochastic_frontier(X, y, grid) - truth).mean(),
        "Error of mean efficiency": abs(table.efficiency.mean() - efficiency[clean].mean()),
        "Units covered": np.mean(
            (table.low <= efficiency[clean]) & (efficiency[clean] <= table.high)
        ),
        "`noise_`": model.noise_,
        "Typos listed": listed.sum() / len(firms.typos) if len(firms.typos) else np.nan,
        "Others listed": (~listed).sum(),
        "Top": model.predict(X).max() / y[clean].max(),
        "Seconds": seconds,
    }


STUDIES = {
    "firms": [
        Firms(n, noise, depth)
        for depth in list(DEPTHS)[:2]
        for n in (200, 1000)
        for noise in NOISES
    ],
    "held-out": [
        Firms(n, noise, list(DEPTHS)[(j + k + (n > 200)) % 2], shape, dim)
        for j, (shape, dim) in enumerate(HELD_OUT)
        for n in (200, 1000)
        for k, noise in enumerate(NOISES)
    ],
    "faults": [
        Firms(n, noise, fault=fault)
        for fault in ("typos", "y rounded", "x rounded")
        for n in (200, 1000)
        for noise in (0, 0.1)
    ],
    "held-out-faults": [
        Firms(300, 0.05, "exponential", "CES", 2, fault)
        for fault in ("", "typos", "y rounded", "x rounded", "panel, groups")
    ],
    "panels": [
        Firms(180, noise, fault=fault)
        for fault in ("panel, groups", "panel", "panel, lasting inputs, groups")
        for noise in (0, 0.1)
    ],
    "other-depths": [
        Firms(n, 0.1, depth, "logistic") for depth in ("gamma(2)", "slight") for n in (200, 1000)
    ],
}


def study(designs, replications):
    """Print the means over samples; "Top" is the largest of fit over clean y, in any sample."""
    for number, firms in enumerate(designs):
        # The same seed for each, so that a fault is the only difference from its clean design.
        results = run_tasks([partial(outcome, firms)] * replications, np.random.default_rng(15))
        means = {name: np.mean([x[name] for x in results]) for name in results[0]}
        means["Top"] = max(x["Top"] for x in results)
        if not number:
            header("Frontier", "Inputs", "Depth", "Fault", "n", "Noise", *means)
        about = firms.shape, firms.dim, firms.depth, firms.fault, firms.n, firms.noise
        row(*about, *(f"{value:.3f}" for value in means.values()))


def main(replications=40, *names):
    for name in names or STUDIES:
        study(STUDIES[name], int(replications))


if __name__ == "__main__":
    main(*sys.argv[1:])
