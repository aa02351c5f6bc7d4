"""Time `pointproc.neighbours.density`, intervals included, against a bare neighbour search."""

import argparse
import tracemalloc

import numpy as np
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors

from examples.benchmarks.timing import best, header, row, seconds
from pointproc.neighbours import default_k, density


def compare(law, dim, n, m, k, rng):
    """The first two ratios are on one thread. In the last, both sides use every core."""
    sample, at = getattr(rng, law)(size=(n, dim)), getattr(rng, law)(size=(m, dim))
    k, repeats = k or default_k(n, dim), 3 if n * dim > 10**6 else 7

    def ours(workers):
        return best(lambda: density(sample, at, k, workers=workers).confidence_interval(), repeats)

    def scikit(workers):
        search = NearestNeighbors(n_neighbors=k, n_jobs=workers)
        return best(lambda: search.fit(sample).kneighbors(at), repeats)

    alone, tree = ours(1), best(lambda: KDTree(sample).query(at, k), repeats)
    serial = scikit(1)
    ratios = tree / alone, serial / alone, min(serial, scikit(-1)) / ours(-1)
    row(law, dim, f"{n:,}", f"{m:,}", k, seconds(alone), *(f"{x:.1f}" for x in ratios))


def memory(size, rng):
    header("d", "Points", "Queries", "Peak memory", "Times the input")
    for dim in (1, 3):
        for n in (size // 10, size):
            sample, at = rng.normal(size=(n, dim)), rng.normal(size=(n // 10, dim))
            tracemalloc.start()
            density(sample, at, workers=1).confidence_interval()
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            ratio = peak / (sample.nbytes + at.nbytes)
            row(dim, f"{n:,}", f"{len(at):,}", f"{peak / 1e6:.0f} MB", f"{ratio:.1f}")


def main(size=10**6):
    rng = np.random.default_rng(0)
    peers = "`KDTree`", "`NearestNeighbors`", "The same, on all cores"
    header("Law", "d", "Points", "Queries", "k", "pointproc", *peers)
    for k in (5, None):
        compare("normal", 1, size, size // 10, k, rng)
    for law, dims in [("normal", (2, 3, 4, 5)), ("uniform", (2, 5))]:
        for dim in dims:
            compare(law, dim, size, size // 10, None, rng)
    for n, m in [(size // 10, size // 100), (2000, 200)]:
        for dim in (1, 2, 5):
            compare("normal", dim, n, m, None, rng)
    memory(size, rng)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=10**6, help="points in the largest sample")
    main(parser.parse_args().size)
