"""Run random tasks through joblib, so that one seed gives the same numbers on any cluster."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

T = TypeVar("T")


def run_tasks(
    tasks: Sequence[Callable[[np.random.Generator], T]], rng: np.random.Generator
) -> list[T]:
    """Call each task with its own spawned generator. A bar appears if they take a while."""
    from joblib import Parallel, delayed
    from tqdm import tqdm

    calls = (delayed(task)(child) for task, child in zip(tasks, rng.spawn(len(tasks)), strict=True))
    results = Parallel(return_as="generator")(calls)
    return list(tqdm(results, total=len(tasks), unit="batch", delay=2, leave=False))
