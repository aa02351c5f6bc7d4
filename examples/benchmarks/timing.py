"""Time two ways of doing one job, within one run."""

import time
from collections.abc import Callable


def best(job: Callable[[], object], repeats: int = 5) -> float:
    """Return the shortest of several runs, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def header(*columns: str) -> None:
    print("\n| " + " | ".join(columns) + " |\n|" + "---|" * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def seconds(value: float) -> str:
    return f"{1000 * value:.3g} ms" if value < 1 else f"{float(f'{value:.3g}'):,g} s"
