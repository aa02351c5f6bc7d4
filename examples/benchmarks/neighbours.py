"""Time `pointproc.neighbours.density`, intervals included, against a bare neighbour search."""

import argparse
import tracemalloc

import numpy as np
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors

from examples.benchmarks.timing import best, header, row, seconds
from pointproc.neighbours import default_k, density


def compare(law, dim, n, m, k, peer, rng):
    sample, at = getattr(rng, law)(size=(n, dim)), getattr(rng, law)(size=(m, dim))
    k, repeats = k or default_k(n, dim), 3 if n * dim > 10**6 else 7
    searches = {
        "KDTree": lambda: KDTree(sample).query(at, k),
        "NearestNeighbors": lambda: NearestNeighbors(n_neighbors=k).fit(sample).kneighbors(at),
    }
    ours = best(lambda: density(sample, at, k).confidence_interval(), repeats)
    theirs = best(searches[peer], repeats)
    row(
        law,
        dim,
        f"{n:,}",
        f"{m:,}",
        k,
        seconds(ours),
        f"`{peer}`",
        seconds(theirs),
        f"{theirs / ours:.1f}",
    )


def memory(size, rng):
    header("d", "Points", "Queries", "Peak memory", "Times the input")
    for dim in (1, 3):
        for n in (size // 10, size):
            sample, at = rng.normal(size=(n, dim)), rng.normal(size=(n // 10, dim))
            tracemalloc.start()
            density(sample, at).confidence_interval()
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            ratio = peak / (sample.nbytes + at.nbytes)
            row(dim, f"{n:,}", f"{len(at):,}", f"{peak / 1e6:.0f} MB", f"{ratio:.1f}")


def main(size=10**6):
    rng = np.random.default_rng(0)
    header("Law", "d", "Points", "Queries", "k", "pointproc", "Peer", "Peer's time", "Ratio")
    for k in (5, None):
        compare("normal", 1, size, size // 10, k, "KDTree", rng)
    for dim in (2, 3, 4, 5):
        for law in ("normal", "uniform"):
            compare(law, dim, size, size // 10, None, "NearestNeighbors", rng)
    for n, m in [(size // 10, size // 100), (2000, 200), (2000, 1)]:
        for dim in (1, 2, 3, 5):
            compare("normal", dim, n, m, None, "KDTree" if dim == 1 else "NearestNeighbors", rng)
    memory(size, rng)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=10**6, help="points in the largest sample")
    main(parser.parse_args().size)
