"""Measure how often the density's nominal 95% intervals cover, and where they stop doing so."""

import argparse
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import signal, stats

from examples.benchmarks.timing import header, row
from pointproc._util.replication import run_tasks
from pointproc.geometry.search.balls import log_ball_volume
from pointproc.neighbours import density

QUERIES = 20  # for each sample
DIMS = (1, 2, 3, 5)
HIGH = dict(zip(DIMS, (8, 10, 15, 20), strict=True))


@dataclass(frozen=True)
class Case:
    """A law, and where its density is wanted. The first two functions take (size, rng)."""

    draw: Callable
    queries: Callable
    pdf: Callable
    support: list | None = None
    n: int = 2000

    @property
    def unknown(self):
        return replace(self, support=None)


def directions(size, dim, rng):
    vectors = rng.normal(size=(size, dim))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def normal(dim, level=None, rho=0.0, units=1.0):
    """Queries on the contour that holds ``level`` of the law, or drawn from its central 90%."""
    root = np.linalg.cholesky(rho + (1 - rho) * np.eye(dim)).T * units

    def queries(size, rng):
        levels = 0.9 * rng.random((size, 1)) if level is None else level
        return np.sqrt(stats.chi2.ppf(levels, dim)) * directions(size, dim, rng) @ root

    return Case(
        lambda size, rng: rng.normal(size=(size, dim)) @ root,
        queries,
        lambda x: stats.norm.pdf(x @ np.linalg.inv(root)).prod(axis=1) / np.linalg.det(root),
        [(-np.inf, np.inf)] * dim,
    )


def product(margin, dim, faces=0, depth=0.0):
    """Queries within ``depth`` of some lower faces, and elsewhere in the central 90%."""

    def queries(size, rng):
        points = margin.ppf(rng.uniform(0.05, 0.95, size=(size, dim)))
        points[:, :faces] = depth * rng.random((size, faces))
        return points

    return Case(
        lambda size, rng: margin.rvs((size, dim), random_state=rng),
        queries,
        lambda x: margin.pdf(x).prod(axis=1),
        [margin.support()] * dim,
    )


def ball(dim, depth=0.0):
    """A uniform ball. The queries' depth is in radii of a ball that holds 32 of 2,000 points."""
    radius = 1 - depth * (32 / 2000) ** (1 / dim)
    return Case(
        lambda size, rng: directions(size, dim, rng) * rng.random((size, 1)) ** (1 / dim),
        lambda size, rng: radius * directions(size, dim, rng),
        lambda x: np.exp(-log_ball_volume(dim)) * (depth >= 0),
    )


def simplex(dim, vertex=False):
    """A uniform simplex, with queries on its slanted face or at that face's sharp vertices."""
    return Case(
        lambda size, rng: rng.dirichlet(np.ones(dim + 1), size)[:, :dim],
        lambda size, rng: np.eye(dim) if vertex else rng.dirichlet(np.full(dim, 3), size),
        lambda x: math.factorial(dim),
    )


def clusters(dim, apart=100.0):
    """Two standard normal clusters, so far apart that neither adds to the other's density."""
    one = normal(dim)
    return replace(
        one,
        draw=lambda size, rng: one.draw(size, rng) + apart * rng.integers(2, size=(size, 1)),
        pdf=lambda x: one.pdf(x) / 2,
    )


def stripes():
    """Two thin ridges side by side, to which neither the spreads nor the covariance fit."""
    ridge = normal(2, rho=0.9999)
    return replace(
        ridge,
        draw=lambda size, rng: ridge.draw(size, rng) + rng.integers(2, size=(size, 1)) * [2, -2],
        pdf=lambda x: ridge.pdf(x) / 2,
    )


def curved_ridge(dim, width=0.1):
    """The last column is the square of the first, plus noise. Queries are on the crest."""
    flat = normal(dim)

    def bent(points, noise):
        return np.c_[points[:, :-1], points[:, 0] ** 2 + noise * points[:, -1]]

    return Case(
        lambda size, rng: bent(flat.draw(size, rng), width),
        lambda size, rng: bent(flat.queries(size, rng), 0),
        lambda x: stats.norm.pdf(x[:, :-1]).prod(axis=1) * stats.norm.pdf(0, scale=width),
    )


def serial(dim, lag):
    """Stationary Gaussian AR(1) columns, with queries on the contour that holds 95%."""

    def draw(size, rng):
        shocks = rng.normal(size=(size, dim))
        shocks[1:] *= np.sqrt(1 - lag**2)
        return signal.lfilter([1], [1, -lag], shocks, axis=0)

    return replace(normal(dim, level=0.95), draw=draw)


def between_discs():
    """Two uniform discs, and queries at the middle of the gap between them, where no point lies."""
    disc = ball(2)
    return replace(
        disc,
        draw=lambda size, rng: disc.draw(size, rng) + rng.choice([-1.3, 1.3], (size, 1)) * [1, 0],
        pdf=lambda at: np.zeros(len(at)),
        queries=lambda size, rng: rng.normal(0, 0.01, (size, 2)),
    )


def rounded(case, step):
    return replace(case, draw=lambda size, rng: step * np.round(case.draw(size, rng) / step))


def trial(case, options, rng):
    at = case.queries(QUERIES, rng)
    result = density(case.draw(case.n, rng), at, support=case.support, **options)
    truth = case.pdf(at)
    intervals = result.confidence_interval(), result.confidence_interval(widen=False)
    return [((low <= truth) & (truth <= high)).mean() for low, high in intervals]


def coverage(case, samples, rng, **options):
    """Return the coverage of the intervals as they come, and without their widening."""
    return np.mean(run_tasks([partial(trial, case, options)] * samples, rng), axis=0)


def promised(samples, rng):
    uniform, sloped = stats.uniform(), stats.truncexpon(1, scale=1)
    cases = {
        "normal, central 90%": normal,
        "normal, at the mode": partial(normal, level=0),
        "normal, on the 90% contour": partial(normal, level=0.9),
        "normal, correlation 0.95": partial(normal, rho=0.95),
        "normal, units from 1 to 10^6": lambda d: normal(d, units=np.geomspace(1e6, 1, d)),
        "normal, rounded to 0.2": lambda d: rounded(normal(d), 0.2),
        "two distant normal clusters": clusters,
        "uniform box, inside": partial(product, uniform),
        "uniform box, on a face": partial(product, uniform, faces=1),
        "uniform box, near a corner": lambda d: product(uniform, d, faces=d, depth=0.05),
        "sloped box, on a face": partial(product, sloped, faces=1),
    }
    edges = {"uniform ball, on its edge": ball, "uniform simplex, on its slanted face": simplex}
    for known in (True, False):
        header("Support " + ("given" if known else "not given"), *(f"d = {d}" for d in DIMS))
        for name, make in (cases if known else cases | edges).items():
            laws = [make(dim) if known else make(dim).unknown for dim in DIMS]
            shares = ([coverage(x, samples, rng, k=k)[0] for k in (5, None)] for x in laws)
            row(name, *("{:.3f}, {:.3f}".format(*pair) for pair in shares))


def limits(samples, rng):
    cases = {
        "ball, 0.15 inside its edge": (partial(ball, depth=0.15), None),
        "ball, 0.3 inside its edge": (partial(ball, depth=0.3), None),
        "ball, 0.6 inside its edge": (partial(ball, depth=0.6), None),
        "ball, 0.3 outside its edge": (partial(ball, depth=-0.3), None),
        "ball, 1 outside its edge": (partial(ball, depth=-1), None),
        "simplex, at a sharp vertex": (partial(simplex, vertex=True), None),
        "a curved ridge, 0.1 wide": (lambda d: curved_ridge(max(d, 2)), None),
        "AR(0.9) rows, on the 95% contour": (partial(serial, lag=0.9), None),
        "AR(0.995) rows, on the 95% contour": (partial(serial, lag=0.995), None),
        "normal, on the 99% contour": (partial(normal, level=0.99), None),
        "normal, on the 99.9% contour": (partial(normal, level=0.999), None),
        "the same, support not given": (lambda d: normal(d, level=0.999).unknown, None),
        "normal, on the 99.999% contour": (partial(normal, level=0.99999), None),
        "normal, central 90%, k = 100": (normal, 100),
        "normal, central 90%, k = 400": (normal, 400),
        "normal, central 90%, n = 200": (lambda d: replace(normal(d), n=200), None),
        "normal, central 90%, d = 8, 10, 15, 20": (lambda d: normal(HIGH[d]), None),
        "exponential margins, on a face": (partial(product, stats.expon(), faces=1), None),
        "lognormal margins": (partial(product, stats.lognorm(1)), None),
        "Cauchy margins": (partial(product, stats.cauchy()), None),
    }
    header("Widened (bare)", *(f"d = {d}" for d in DIMS))
    for name, (make, k) in cases.items():
        shares = (coverage(make(dim), samples, rng, k=k) for dim in DIMS)
        row(name, *("{:.2f} ({:.2f})".format(*pair) for pair in shares))


def main(samples=500):
    rng = np.random.default_rng(0)
    promised(samples, rng)
    limits(samples // 2, rng)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=500, help="samples for each figure")
    main(parser.parse_args().size)
