"""Run random tasks through joblib, so that one seed gives the same numbers on any cluster."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from pointproc._util.progress import counted

T = TypeVar("T")


def run_tasks(
    tasks: Sequence[Callable[[np.random.Generator], T]], rng: np.random.Generator
) -> list[T]:
    """Call each task with a generator of its own. A bar appears if they take a while."""
    from joblib import Parallel, delayed

    pairs = zip(tasks, map(np.random.default_rng, _seeds(rng).spawn(len(tasks))), strict=True)
    results = Parallel(return_as="generator")(delayed(task)(child) for task, child in pairs)
    return list(counted(results, len(tasks), "simulating"))


def _seeds(rng: np.random.Generator) -> np.random.SeedSequence:
    """Return seeds that follow a generator's state, and move it on.

    ``Generator.spawn`` reads only the first seed, which says all there is of an unused generator
    and nothing of one that has been advanced or jumped.
    """
    first = rng.bit_generator.seed_seq
    entropy = rng.integers(2**32, size=8).tolist()
    if isinstance(first, np.random.SeedSequence):
        unused = np.random.Generator(type(rng.bit_generator)(first))
        if unused.integers(2**32, size=8).tolist() == entropy:
            return np.random.SeedSequence(first.entropy, spawn_key=first.spawn_key)
    return np.random.SeedSequence(entropy)
