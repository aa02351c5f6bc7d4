"""Work on many rows a part at a time, so that memory stays bounded."""

from collections.abc import Iterator

import numpy as np

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc._util.progress import counted

_MANY = 32  # runs, from which a loop may be long enough to show its progress


def chunks(count: int, size: int = 2**13) -> Iterator[slice]:
    """Cut rows into runs of ``size``, or of one row if that is less.

    The default is short enough for temporary arrays to stay in the cache.
    """
    size = max(size, 1)
    firsts = range(0, count, size)
    runs = (slice(first, min(first + size, count)) for first in firsts)
    return counted(runs, len(firsts), "computing") if len(firsts) >= _MANY else runs


def even_shares(total: int, parts: int) -> list[int]:
    """Return the sizes of nearly equal parts of a total."""
    return [len(range(first, total, parts)) for first in range(parts)]


def alike(marks: Booleans | Integers | Floats) -> Iterator[tuple[np.ndarray, Integers]]:
    """Yield each distinct row of a table, with the indices of the rows that equal it."""
    if (marks == marks[:1]).all():
        yield from ((row, np.arange(len(marks))) for row in marks[:1])
        return
    order = np.lexsort(marks.T)
    starts = np.flatnonzero((marks[order[1:]] != marks[order[:-1]]).any(axis=1)) + 1
    yield from ((marks[rows[0]], rows) for rows in np.split(order, starts))
