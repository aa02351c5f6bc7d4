"""Measure the error and the coverage of `neighbours.dimension`: ``dimension [samples]``."""

import sys

import numpy as np
from scipy import signal
from scipy.stats import qmc

from examples.benchmarks.timing import header, row
from pointproc.neighbours import dimension

N = 5000


def sphere(dim, rng):
    points = rng.normal(size=(N, dim + 1))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def cube(dim, rng):
    return rng.random((N, dim))


def swiss_roll(dim, rng):
    angle = 1.5 * np.pi * (1 + 2 * rng.random(N))
    return np.c_[angle * np.cos(angle), angle * np.sin(angle), 21 * rng.random((N, dim - 1))]


def torus(dim, rng):
    angles = 2 * np.pi * rng.random((N, dim))
    return np.c_[np.cos(angles), np.sin(angles)]


def shares(dim, rng):
    return rng.dirichlet([0.7] * (dim + 1), N)


def lognormal(dim, rng):
    return rng.lognormal(0, 2, (N, dim))


def seasons(dim, rng):
    """A yearly cycle, beside columns that are AR(0.9)."""
    angle = 2 * np.pi * np.arange(N) / 365.2422
    weather = signal.lfilter([0.2], [1, -0.9], rng.normal(size=(N, dim - 1)), axis=0)
    return np.c_[np.cos(angle), np.sin(angle), weather]


def turned(points, rng):
    """Return the points in a random order, on a random plane with two more dimensions."""
    axes = np.linalg.qr(rng.normal(size=(points.shape[1] + 2, points.shape[1])))[0]
    return rng.permutation(points) @ axes.T


def sobol(dim, rng):
    return turned(qmc.Sobol(dim, seed=rng).random(4096), rng)


def grid(dim, rng):
    side = round(4096 ** (1 / dim))
    return turned(np.indices([side] * dim).reshape(dim, -1).T, rng)


def loops(dim, rng):
    """A Lissajous curve, in the order of its parameter."""
    angles = np.linspace(0, 2 * np.pi, rng.integers(1000, N))
    return np.c_[np.sin(3 * angles), np.sin(2 * angles)]


def trial(shape, dim, rng):
    """Whether the interval covers, its log width, and the relative error."""
    found = dimension(shape(dim, rng))
    low, high = found.confidence_interval()
    return low <= dim <= high, np.log(high / low), found.estimate / dim - 1


def main(samples=20):
    rng = np.random.default_rng(0)
    header("Mean error, worst error, coverage", *(f"d = {dim}" for dim in range(1, 7)))
    for shape in sphere, cube, swiss_roll, torus, shares, lognormal, seasons, sobol, grid:
        cells = []
        for dim in range(1, 7):
            covered, _, errors = np.transpose([trial(shape, dim, rng) for _ in range(samples)])
            cells.append(f"{errors.mean():+.1%}, {np.abs(errors).max():.1%}, {covered.mean():.2f}")
        row(shape.__name__.replace("_", " "), *cells)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
