"""Exact draws from a density that is held between two step functions on a grid.

Nearly all the mass lies under the lower one, where a draw is a cell from a table and a uniform
point in that cell. The density is evaluated only for tries that land between the two.

References
----------
Marsaglia (1977), The squeeze method for generating gamma variates, *Computers and Mathematics
with Applications* 3.
"""

from collections.abc import Callable

import numpy as np

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc._util.chunks import chunks
from pointproc.geometry import Rectangles
from pointproc.numerics.rejection import by_rejection

_SLOTS = 2**18  # of equal chance; each stands for one cell, or for a try that is in doubt


class Squeeze:
    """Draws from some cells, and from a rest that has a sampler of its own.

    Parameters
    ----------
    cells : Rectangles
        Fewer than 2^16, with finite sides.
    lower, upper : ndarray of shape (m,)
        Finite bounds on the density in each cell.
    log_density : callable
        From points in the cells to the log density.
    log_rest : float
        The log mass outside the cells.
    draw_rest : callable
        From a count and a generator to draws from outside the cells.

    Attributes
    ----------
    sure_share : float
        The share of tries that are kept without a look at the density.
    """

    def __init__(
        self,
        cells: Rectangles,
        lower: Floats,
        upper: Floats,
        log_density: Callable[[Floats], Floats],
        log_rest: float,
        draw_rest: Callable[[int, np.random.Generator], Floats],
    ) -> None:
        self._start, self._width = cells.low, cells.high - cells.low
        self._upper, self._log_density, self._draw_rest = upper, log_density, draw_rest
        logs = np.append(np.log(self._width).sum(axis=1) + np.log(upper), log_rest)
        chances = np.exp(logs - logs.max())
        slots = _SLOTS * chances / chances.sum()
        sure = np.floor(slots * np.append(lower / upper, 0))
        self._table = np.arange(len(sure), dtype=np.uint16).repeat(sure.astype(np.int64))
        self._sure_height = np.divide(sure, slots, out=np.zeros(len(sure)), where=sure > 0)
        self._doubtful = slots - sure
        self.sure_share = len(self._table) / _SLOTS

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return independent draws, one in each row."""
        points, is_kept = self._tries(size, rng)
        gaps = np.flatnonzero(~is_kept)

        def accepted(missing: int) -> Floats:
            more, is_kept = self._tries(int(missing / self.sure_share) + 8, rng)
            return more[is_kept]

        points[gaps] = by_rejection(accepted, len(gaps), points.shape[1])
        return points

    def _tries(self, size: int, rng: np.random.Generator) -> tuple[Floats, Booleans]:
        points, is_kept = np.empty((size, self._start.shape[1])), np.empty(size, dtype=bool)
        for rows in chunks(size):
            slots = rng.integers(_SLOTS, size=rows.stop - rows.start)
            is_kept[rows] = slots < len(self._table)
            self._place(self._table.take(slots, mode="clip").astype(np.int64), points[rows], rng)
        doubtful = np.flatnonzero(~is_kept)
        for rows in chunks(len(doubtful), 2**16):
            points[doubtful[rows]], is_kept[doubtful[rows]] = self._judged(
                rows.stop - rows.start, rng
            )
        return points, is_kept

    def _judged(self, size: int, rng: np.random.Generator) -> tuple[Floats, Booleans]:
        """Return tries from above the sure heights, and which of them lie under the density."""
        counts = rng.multinomial(size, self._doubtful / self._doubtful.sum())
        cells = np.arange(len(counts) - 1).repeat(counts[:-1])
        points = self._place(cells, np.empty((len(cells), self._start.shape[1])), rng)
        floor = self._sure_height[cells]
        heights = self._upper[cells] * (floor + (1 - floor) * rng.random(len(cells)))
        is_kept = heights < np.exp(self._log_density(points)) if len(cells) else heights > 0
        if counts[-1]:
            points = np.concatenate([points, self._draw_rest(int(counts[-1]), rng)])
            is_kept = np.append(is_kept, np.ones(counts[-1], dtype=bool))
        order = rng.permutation(size)
        return points.take(order, axis=0), is_kept[order]

    def _place(self, cells: Integers, out: Floats, rng: np.random.Generator) -> Floats:
        rng.random(out=out)
        out *= self._width.take(cells, axis=0)
        out += self._start.take(cells, axis=0)
        return out
