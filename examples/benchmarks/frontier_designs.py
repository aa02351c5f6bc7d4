"""The held-out designs on which frontiers are judged. No constant of an estimator is tuned here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import qmc

SHAPES = {
    "constant": lambda x: np.full_like(x, 2.0),
    "line": lambda x: 1 + 2 * x,
    "root": lambda x: 0.1 + np.sqrt(x),
    "parabola": lambda x: 1 + 4 * x * (1 - x),
    "growth": lambda x: np.exp(2 * x),
    "logistic": lambda x: 1 + 2 / (1 + np.exp(-15 * (x - 0.5))),
    "wave": lambda x: 2 + 0.6 * np.sin(2 * np.pi * x),
    "ripples": lambda x: 2 + 0.4 * np.sin(8 * np.pi * x),
    "tent": lambda x: 2 - 2 * np.abs(x - 0.4),
    "peak": lambda x: 1 + np.exp(-200 * (x - 0.6) ** 2),
    "step": lambda x: 1 + 0.3 * x + 0.5 * (x > 0.55),
    "plateau": lambda x: np.minimum(0.5 + 3 * x, 2),
    "Cobb-Douglas": lambda *x: np.prod([(0.1 + u) ** (0.8 / len(x)) for u in x], axis=0),
    "dome": lambda *x: 1 + np.exp(-4 * sum((u - 0.5) ** 2 for u in x)),
    "saddle": lambda x, y: 2 + 0.7 * np.sin(3 * x + 1) * np.cos(4 * y),
    "Leontief": lambda x, y: 0.5 + np.minimum(x, 1.5 * y),
    "CES": lambda *x: np.mean([(0.2 + u) ** -2.0 for u in x], axis=0) ** -0.45,
}

# Each draws Y / g(X), given the first input.
RATIOS = {
    "uniform": lambda rng, x: rng.random(len(x)),
    "uniform on [0.6, 1]": lambda rng, x: rng.uniform(0.6, 1, len(x)),
    "Beta(2, 2)": lambda rng, x: rng.beta(2, 2, len(x)),
    "Beta(4, 1.5)": lambda rng, x: rng.beta(4, 1.5, len(x)),
    "Beta(0.5, 0.5)": lambda rng, x: rng.beta(0.5, 0.5, len(x)),
    "Beta(3, 3)": lambda rng, x: rng.beta(3, 3, len(x)),
    "exponential depth": lambda rng, x: np.exp(-rng.exponential(1 / 3, len(x))),
    "half-normal depth": lambda rng, x: np.exp(-np.abs(rng.normal(0, 0.4, len(x)))),
    "Weibull(2) depth": lambda rng, x: np.exp(-0.5 * rng.weibull(2, len(x))),
    "Lomax depth": lambda rng, x: np.exp(-rng.pareto(2, len(x)) / 2),
    "triangular": lambda rng, x: rng.triangular(0.2, 0.7, 1, len(x)),
    "two groups": lambda rng, x: np.where(
        rng.random(len(x)) < 0.4, rng.uniform(0.8, 1, len(x)), rng.uniform(0.1, 0.7, len(x))
    ),
    "a fifth are zero": lambda rng, x: rng.beta(2, 1, len(x)) * (rng.random(len(x)) > 0.2),
    "spread grows with x": lambda rng, x: np.exp(-rng.gamma(1.5, 0.1 + 0.2 * x)),
    "gamma grows with x": lambda rng, x: rng.beta(1, 1 + x),
}

INPUTS = {
    "uniform": lambda rng, shape: rng.random(shape),
    "central": lambda rng, shape: rng.beta(2, 2, shape),
    "skewed": lambda rng, shape: rng.beta(1, 2, shape),
}


@dataclass(frozen=True)
class Design:
    """A frontier on the unit cube, the laws of X and of Y / g(X), and a sample size."""

    name: str
    frontier: Callable
    ratio: Callable
    inputs: Callable
    n: int
    dim: int = 1

    def sample(self, rng):
        X = self.inputs(rng, (self.n, self.dim))
        return X, self.frontier(*X.T) * self.ratio(rng, X[:, 0])

    def grid(self):
        if self.dim == 1:
            return (np.arange(200)[:, None] + 0.5) / 200
        return qmc.Sobol(self.dim, rng=0).random(512)


def design(shape, ratio, inputs, n, dim=1):
    name = f"{shape}; {ratio}; {inputs} X"
    return Design(name, SHAPES[shape], RATIOS[ratio], INPUTS[inputs], n, dim)


ONE_INPUT = [
    design("constant", "Beta(2, 2)", "uniform", 300),
    design("constant", "uniform", "central", 1000),
    design("line", "half-normal depth", "uniform", 200),
    design("line", "spread grows with x", "uniform", 1000),
    design("root", "exponential depth", "uniform", 500),
    design("root", "Beta(3, 3)", "skewed", 1000),
    design("parabola", "uniform on [0.6, 1]", "central", 300),
    design("parabola", "gamma grows with x", "uniform", 500),
    design("growth", "Weibull(2) depth", "uniform", 500),
    design("growth", "two groups", "central", 1000),
    design("logistic", "Beta(4, 1.5)", "uniform", 300),
    design("logistic", "Lomax depth", "skewed", 500),
    design("wave", "triangular", "uniform", 1000),
    design("wave", "Beta(0.5, 0.5)", "central", 200),
    design("ripples", "half-normal depth", "uniform", 1000),
    design("ripples", "Beta(2, 2)", "uniform", 2000),
    design("tent", "a fifth are zero", "uniform", 500),
    design("tent", "Weibull(2) depth", "central", 200),
    design("peak", "uniform", "uniform", 500),
    design("peak", "Beta(4, 1.5)", "central", 2000),
    design("step", "exponential depth", "uniform", 1000),
    design("step", "Beta(2, 2)", "central", 500),
    design("plateau", "uniform on [0.6, 1]", "skewed", 1000),
    design("plateau", "two groups", "uniform", 300),
]
TWO_INPUTS = [
    design("Cobb-Douglas", "half-normal depth", "uniform", 500, 2),
    design("dome", "uniform", "uniform", 1000, 2),
    design("saddle", "Beta(2, 2)", "uniform", 1000, 2),
    design("saddle", "uniform on [0.6, 1]", "central", 500, 2),
    design("Leontief", "exponential depth", "uniform", 1000, 2),
    design("CES", "spread grows with x", "skewed", 500, 2),
]
MORE_INPUTS = [
    design("CES", "half-normal depth", "uniform", 1000, 3),
    design("dome", "Beta(4, 1.5)", "uniform", 1000, 3),
    design("Cobb-Douglas", "uniform", "uniform", 1000, 4),
    design("dome", "exponential depth", "central", 2000, 4),
]
