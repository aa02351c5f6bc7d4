"""Measure PoissonFrontier at rows that stand alone: mistyped ones, and clean ones on a real bend.

python -m examples.benchmarks.frontier_leverage [replications [study ...]]
"""

import sys
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from examples.benchmarks.timing import header, row
from pointproc._util.replication import run_tasks
from pointproc.frontier import PoissonFrontier


@dataclass(frozen=True)
class LoneRows:
    """Log-normal firms under a Cobb-Douglas frontier. The first ``count`` have a ``fault``.

    "x" multiplies their first input by ``factor``, and "y" the output of those whose first input
    is largest. "bend" is no error: their first input really is that far out, where the frontier's
    elasticity has changed by ``bend``. With two outputs, "mix" multiplies the first.
    """

    fault: str
    factor: float
    boundary: str = "upper"
    dim: int = 2
    noise: float = 0.07
    count: int = 1
    bend: float = 0.0
    outputs: int = 1
    n: int = 240

    def frontier(self, X):
        logs = np.log(X) - 9
        beyond = np.maximum(np.sign(np.log(self.factor)) * logs[:, 0] - 1.4, 0)
        elasticities = np.r_[0.7, np.full(self.dim - 1, 0.3 / max(self.dim - 1, 1))]
        return 3e3 * np.exp(logs @ elasticities + self.bend * beyond)

    def sample(self, rng):
        X, rows = rng.lognormal(9, 0.7, (self.n, self.dim)), slice(self.count)
        if self.fault == "y":
            X = X[np.argsort(-X[:, 0])]
        if self.fault == "bend":
            X[rows, 0] = self.factor * rng.lognormal(9, 0.2, self.count)
        depths = np.abs(rng.normal(0, 0.3, self.n)) + rng.normal(0, self.noise, self.n)
        y = self.frontier(X) * np.exp(-depths if self.boundary == "upper" else depths)
        if self.outputs == 2:  # the frontier is a circle in the outputs
            angles = rng.uniform(0.3, 1.2, self.n)
            y = y[:, None] * np.c_[np.cos(angles), np.sin(angles)]
        if self.fault == "x":
            X[rows, 0] *= self.factor
        if self.fault == "y":
            y[rows] *= self.factor
        if self.fault == "mix":
            y[rows, 0] *= self.factor
        return X, y


def outcome(design, rng):
    """Judge the frontier at the first rows; with two outputs, their radial efficiency."""
    (X, y), rows = design.sample(rng), np.arange(design.count)
    model = PoissonFrontier(boundary=design.boundary, rows="independent").fit(X, y)
    truth = design.frontier(X[rows])
    if design.outputs == 1:
        estimate, (low, high) = model.predict(X[rows]), model.predict_interval(X[rows])
    else:
        truth = np.hypot(*y[rows].T) / truth
        units = X[rows], y[rows]
        estimate, (low, high) = model.efficiency(*units), model.efficiency_interval(*units)
    is_covered, is_listed = (low <= truth) & (truth <= high), np.isin(rows, model.outliers_)
    return {
        "Listed": is_listed.mean(),
        "Covered": is_covered.mean(),
        "Either": np.mean(is_listed | is_covered),
        "Error": np.abs(np.log(estimate / truth)).mean(),
        "Width": np.log(high / np.maximum(low, 1e-3 * high)).mean(),
        "Others listed": len(model.outliers_) - is_listed.sum(),
    }


def varied(fault, factor, boundary="upper", **options):
    """Return a design in one to three inputs, with and without noise."""
    settings = product((1, 2, 3), (0.07, 0))
    return [LoneRows(fault, factor, boundary, dim, noise, **options) for dim, noise in settings]


BOTH_WAYS = list(product((10, 0.1), ("upper", "lower")))
STUDIES = {
    "typos": {
        **{f"{v} times {k:g}, {side}": varied(v, k, side) for v in "xy" for k, side in BOTH_WAYS},
        "x times 1000, lower": varied("x", 1000, "lower"),
        "x times 10, lower, n = 40": varied("x", 10, "lower", n=40),
        "x times 10 in three rows, upper": varied("x", 10, count=3),
        "x times 10 in three rows, lower": varied("x", 10, "lower", count=3),
        "two outputs, x times 0.1": varied("x", 0.1, outputs=2),
        "two outputs, one times 10": varied("mix", 10, outputs=2),
    },
    "bends": {
        f"clean, x times {k:g}, bend {bend:g}": varied("bend", k, bend=bend)
        for k, bend in [(15, 0), (15, -0.7), (15, 0.7), (1 / 15, -0.7), (1 / 15, 0.7)]
    },
}


def main(replications=10, *names):
    """Print means over the samples of six designs; errors and widths are in logarithms."""
    for name in names or STUDIES:
        for number, (label, designs) in enumerate(STUDIES[name].items()):
            tasks = [partial(outcome, design) for design in designs] * int(replications)
            results = run_tasks(tasks, np.random.default_rng(number))
            if not number:
                header("Rows", *results[0])
            row(label, *(f"{np.mean([x[key] for x in results]):.2f}" for key in results[0]))


if __name__ == "__main__":
    main(*sys.argv[1:])
