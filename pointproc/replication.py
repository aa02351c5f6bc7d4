"""Run random tasks through joblib, so that one seed gives the same numbers on any cluster."""

import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

T = TypeVar("T")


def run_tasks(
    tasks: Sequence[Callable[[np.random.Generator], T]], rng: np.random.Generator
) -> list[T]:
    """Call each task with a generator of its own. A bar appears if they take a while."""
    from joblib import Parallel, delayed
    from tqdm import tqdm

    # Generator.spawn reads the first seed, and not the state that the generator has reached.
    seeds = np.random.SeedSequence(rng.integers(2**32, size=8).tolist()).spawn(len(tasks))
    pairs = zip(tasks, map(np.random.default_rng, seeds), strict=True)
    results = Parallel(return_as="generator")(delayed(task)(child) for task, child in pairs)
    is_silent = sys.stderr is None  # as in a program with no console
    return list(
        tqdm(results, total=len(tasks), unit="batch", delay=2, leave=False, disable=is_silent)
    )
