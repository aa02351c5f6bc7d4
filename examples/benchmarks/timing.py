"""Time two ways of doing one job, within one run."""

import time
import tracemalloc
from collections.abc import Callable


def best(job: Callable[[], object], repeats: int = 5) -> float:
    """Return the shortest of several runs, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_memory(job: Callable[[], object]) -> str:
    """Return the most memory that one run allocates."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{float(f'{peak / 1e6:.2g}'):,g} MB"


def header(*columns: str) -> None:
    print("\n| " + " | ".join(columns) + " |\n|" + "---|" * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def seconds(value: float) -> str:
    return f"{1000 * value:.3g} ms" if value < 1 else f"{float(f'{value:.3g}'):,g} s"
