"""Time every public job beside the fastest thing that a Python user would run instead."""

import argparse
import time

from examples.benchmarks import applications, framework  # noqa: F401
from examples.benchmarks.jobs import JOBS
from examples.benchmarks.timing import best, header, peak_memory, row, seconds


def timed(work, budget):
    """Return the best time of as many runs as fit the budget, after one that fills caches."""
    start = time.perf_counter()
    work()
    first = time.perf_counter() - start
    return best(work, int(min(30, 1 + budget / first))) if budget else first


def compare(job, size, budget):
    ours, theirs, share = (*job.setup(size), *[None, 1][bool(job.peer) :])[:3]
    mine = timed(ours, budget)
    ratio = f"{float(f'{timed(theirs, budget) / share / mine:.2g}'):,.10g}" if theirs else ""
    return ours, mine, ratio


def main(pattern="", quick=False):
    budget = 0 if quick else 1.0
    header("Job", "Peer", "Size", "Time", "Ratio", "Peak memory", "Growth from a tenth")
    for job in (x for x in JOBS if pattern in x.name):
        for rank, size in enumerate(job.sizes[: 1 if quick else None]):
            ours, mine, ratio = compare(job, size, budget)
            labels = ("", "") if rank else (job.name, job.peer or "none")
            large = ("", "")
            if rank:
                large = peak_memory(ours), f"{mine / timed(job.setup(size // 10)[0], budget):.1f}"
            row(*labels, f"{size:,}" if len(job.sizes) > 1 else "", seconds(mine), ratio, *large)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "pattern", nargs="?", default="", help="run the jobs with this in their name"
    )
    parser.add_argument("--quick", action="store_true", help="run each once, at its small size")
    main(**vars(parser.parse_args()))
