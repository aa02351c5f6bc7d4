"""Time fit plus predict, beside what scikit-learn, SciPy and NumPy offer for the same job.

python -m examples.benchmarks.frontier [share of the full sizes]
"""

import sys
from functools import partial

import numpy as np
from scipy import optimize
from sklearn.neighbors import RadiusNeighborsRegressor

from examples.benchmarks.timing import best, header, peak_memory, row, seconds
from pointproc.frontier import (
    DataEnvelopment,
    FreeDisposalHull,
    PoissonFrontier,
    PowerKernelFrontier,
)

_TIMED_UNITS = 200  # the peers' loops over units are timed on so many, and scaled up


def sample(n, dim):
    rng = np.random.default_rng(0)
    X = rng.random((n, dim))
    return X, np.sqrt(0.1 + X).mean(axis=1) * rng.random(n)


def ours(kind, X, y):
    return kind().fit(X, y).predict(X)


def radius_neighbours(X, y):
    n, dim = X.shape
    p, local = n ** (1 / (dim + 1)), X / (4 * X.std(axis=0, ddof=1) * n ** (-1 / (dim + 1)))

    def weights(distances):
        return [np.cos(np.pi / 2 * r) ** 2 for r in distances]

    model = RadiusNeighborsRegressor(1.0, weights=weights).fit(local, (y / y.max()) ** p)
    return y.max() * ((p + 1) * model.predict(local)) ** (1 / p)


def linear_programmes(X, y):
    return [-optimize.linprog(-y, X.T, x, np.ones((1, len(y))), 1).fun for x in X[:_TIMED_UNITS]]


def masks(X, y):
    return [y[(x >= X).all(axis=1)].max() for x in X[:_TIMED_UNITS]]


def compare(kind, peer, name, n, dim):
    data = sample(n, dim)
    expected, found = peer(*data), ours(kind, *data)
    gap = np.abs(found[: len(expected)] / expected - 1).max()
    mine, theirs = best(partial(ours, kind, *data)), best(partial(peer, *data), 2)
    theirs *= n / len(expected)
    times = seconds(mine), name, seconds(theirs), f"{float(f'{theirs / mine:.2g}'):g}"
    row(f"`{kind.__name__}`", dim, f"{n:,}", *times, f"{gap:.0e}")


def poisson(n, dim):
    job = partial(ours, PoissonFrontier, *sample(n, dim))
    time = best(job, 3 if n <= 10**4 else 1)
    row(dim, f"{n:,}", seconds(time), peak_memory(job))


def main(share=1.0):
    header("Estimator", "Inputs", "n = m", "Time", "Peer", "Peer's time", "Ratio", "Largest gap")
    for kind, peer, name, sizes in [
        (
            PowerKernelFrontier,
            radius_neighbours,
            "`RadiusNeighborsRegressor`",
            [(500, 1), (50_000, 1), (500, 2), (50_000, 2)],
        ),
        (
            DataEnvelopment,
            linear_programmes,
            "`linprog` by unit",
            [(100, 3), (2000, 3), (2000, 5), (500, 8)],
        ),
        (FreeDisposalHull, masks, "NumPy by unit", [(500, 3), (50_000, 3)]),
    ]:
        for n, dim in sizes:
            compare(kind, peer, name, max(int(share * n), 20), dim)
    header("Inputs", "n = m", "`PoissonFrontier`", "Peak memory")
    for n, dim in (1000, 1), (10**4, 1), (10**6, 1), (1000, 2), (10**5, 2), (1000, 4), (10**5, 4):
        poisson(max(int(share * n), 20), dim)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
