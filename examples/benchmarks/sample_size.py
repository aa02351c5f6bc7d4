"""Show that time and memory do not depend on the sample size n."""

from scipy import stats

import pointproc as pp
from examples.benchmarks.framework import SUM
from examples.benchmarks.timing import best, header, peak_memory, row, seconds


def main():
    """Sets have the same expected count at every n, because W is exact for these laws."""
    plane, line = pp.PoissonLimit(SUM, (0, 0)), pp.PoissonLimit(stats.beta(2, 1), 0)
    A, B = pp.Box((2, 1)), pp.Box(2)

    def joint(N):
        return pp.StarCompensator(N, pp.JointFiltration([N], 2))

    jobs = {
        "10,000 counts": (plane, lambda N: N.simulate([A], 10_000, rng=0)),
        "a path's points": (plane, lambda N: N.sample(pp.Box((8, 4)), rng=0).points),
        "1,000 joint compensators, d = 2": (plane, lambda N: joint(N).simulate([A], 1000, rng=0)),
        "1,000 minimal compensators, d = 1": (
            line,
            lambda N: pp.StarCompensator(N).simulate([B], 1000, rng=0),
        ),
    }
    header("Time and peak memory", "n = 10^3", "n = 10^18", "n = 10^30")
    for name, (limit, job) in jobs.items():
        cells = []
        for N in map(limit.empirical, (10**3, 10**18, 10**30)):
            time = best(lambda: job(N), 9)  # noqa: B023
            cells.append(f"{seconds(time)}, {peak_memory(lambda: job(N))}")  # noqa: B023
        row(name, *cells)


if __name__ == "__main__":
    main()
