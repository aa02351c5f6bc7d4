"""The loop of every rejection sampler."""

from collections.abc import Callable

import numpy as np

from pointproc._util.checks import Floats
from pointproc.errors import AccuracyError

_MOST_EMPTY_ROUNDS = 1000


def by_rejection(accepted: Callable[[int], Floats], size: int, dim: int) -> Floats:
    """Return ``size`` draws. ``accepted(missing)`` gives those kept in one round of tries."""
    found, empty_rounds = [np.empty((0, dim))], 0
    while size > 0:
        kept = accepted(size)[:size]
        empty_rounds = 0 if len(kept) else empty_rounds + 1
        if empty_rounds > _MOST_EMPTY_ROUNDS:
            raise AccuracyError("exact draws from this box are out of reach: no try is accepted")
        found.append(kept)
        size -= len(kept)
    return np.concatenate(found)
