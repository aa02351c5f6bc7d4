"""The law of the number of points in a cluster, as a table of chances."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from pointproc._util.checks import Floats, as_count, as_floats
from pointproc.errors import TooLarge

_LARGEST = 2**22


def chances_of_sizes(sizes: Any) -> Floats:
    """Return the chances of 0, 1, 2, ... points, from any of the forms that users give."""
    if isinstance(sizes, numbers.Real):
        sizes = {sizes: 1.0}
    if isinstance(sizes, Mapping):
        counts = [as_count(k, "the size of a cluster") for k in sizes]
        if max(counts, default=0) > _LARGEST:
            raise TooLarge(f"a cluster may have at most {_LARGEST} points, not {max(counts)}")
        chances = np.zeros(max(counts, default=0) + 1)
        chances[counts] = as_floats(list(sizes.values()), "the sizes' chances")
    elif hasattr(sizes, "pmf") and hasattr(sizes, "support"):
        chances = _tabulated(sizes)
    else:
        raise TypeError(
            "sizes must be a whole number, a mapping from sizes to their chances, or a discrete "
            f"distribution of SciPy, not {sizes!r}"
        )
    if (chances < 0).any() or not abs(chances.sum() - 1) < 1e-9:
        raise ValueError(
            "the chances of the sizes 0, 1, 2, ... must be at least 0 and add up to 1, "
            f"but they add up to {chances.sum():.10g}"
        )
    if not chances[1:].any():
        raise ValueError("every cluster is empty")
    return np.trim_zeros(chances, "b") / chances.sum()


def _tabulated(law: Any) -> Floats:
    """Return a table that is long enough to give the law's mean."""
    first, mean = law.support()[0], float(law.mean())
    if not (first >= 0 and first % 1 == 0 and law.pmf(np.floor(law.median())) > 0):
        raise ValueError("sizes must be a law on the whole numbers 0, 1, 2, ...")
    for top in 2 ** np.arange(6, _LARGEST.bit_length()):
        chances = np.asarray(law.pmf(np.arange(top)), dtype=float)
        if np.arange(top) @ chances >= mean * (1 - 1e-10):
            return chances
    raise TooLarge(f"clusters of more than {_LARGEST} points are too likely under this law")
