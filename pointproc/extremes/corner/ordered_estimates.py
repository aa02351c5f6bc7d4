"""Extrapolated probabilities that never rank an event below one that it contains.

Write a box by the depths ``x = -log(sides)``. Along one ray of such x, Hill's extrapolation falls
steadily, but each ray has its own noise. So a fixed fan of rays is fitted. The likeliest box on any
ray that lies inside the event, and the rarest that holds it, both fall as the event shrinks; the
estimate is their geometric mean.
"""

import itertools
from functools import cache

import numpy as np

from pointproc._util.checks import Floats
from pointproc.extremes.corner.tail import FEWEST_FOR_PIVOT, Tail
from pointproc.extremes.ranked_sample import RankedSample
from pointproc.numerics.grids import evenly

# Of a ray's coordinates, by the number of columns. With more columns, a fan would be too coarse.
_STEPS = {2: 32, 3: 10, 4: 5}


@cache
def _fan(dim: int) -> Floats:
    """Return directions whose largest coordinate is 1, with the diagonal first."""
    lattice = np.array(list(itertools.product(range(_STEPS[dim], 0, -1), repeat=dim))) / _STEPS[dim]
    return lattice[lattice.max(axis=1) == 1]


class Fan:
    """The threshold and the mean excess of k rows, along each ray."""

    def __init__(self, ranks: RankedSample, diagonal: Tail) -> None:
        self._diagonal, k = diagonal, len(diagonal)
        self._log_share = np.log(k / ranks.n)
        depths, rays = _depths(ranks, k), _fan(ranks.dim)
        fits = np.empty((len(rays), 2))
        for row in np.argsort(evenly(len(rays))):  # far-flung rays first, which prune the most
            along = np.min([x / step for x, step in zip(depths, rays[row], strict=True)], axis=0)
            next_one, last, *_ = top = np.partition(along, [-k - 1, -k])[-k - 1 :]
            threshold = next_one / 2 + last / 2
            fits[row] = threshold, top[1:].mean() - threshold
            if depths.shape[1] > 20 * k:  # a row that k + 1 others pass everywhere is never used
                depths = depths[:, (depths >= next_one * rays[row, :, None]).any(axis=0)]
        heaps = -np.log((ranks.before_heaps + 1) / (ranks.n + 1))
        is_clear = (fits[:, :1] * rays >= heaps).all(axis=1)
        is_clear[0] = True
        self._rays, (self._thresholds, excesses) = rays[is_clear], fits[is_clear].T
        # No box is likelier than one of its sides, so no index is below 1.
        self._indices = 1 / excesses.clip(1e-9, 1)

    @staticmethod
    def serves(ranks: RankedSample, diagonal: Tail) -> bool:
        """Return whether a fan can be fitted."""
        return ranks.dim in _STEPS and len(diagonal) >= FEWEST_FOR_PIVOT

    def log_estimate(self, log_sides: Floats) -> float:
        """Return the log probability of a box that holds fewer than k rows."""
        ratios = -log_sides / self._rays
        inside, around = self._log_at(ratios.max(axis=1)), self._log_at(ratios.min(axis=1))
        # The cubes inside and around the event bound it, so a cube keeps its own estimate.
        index = max(self._diagonal.index, 1)
        least, most = (self._diagonal.log_mass(x, index) for x in np.sort(log_sides)[[0, -1]])
        log = np.clip((inside.max() + around.min()) / 2, least, most)
        return float(min(log, self._log_share, log_sides.min()))

    def _log_at(self, depths: Floats) -> Floats:
        return np.minimum(self._log_share - self._indices * (depths - self._thresholds), -depths)


def _depths(ranks: RankedSample, k: int) -> Floats:
    """Return minus the log ranks, in shape ``(d, m)``, of the rows that some ray may use."""
    before, through = ranks.spans(ranks.rows_near(k + 1))
    limits = ranks.ordered[np.arange(ranks.dim), through.max() - 1]
    before, through = ranks.spans(np.flatnonzero((ranks.columns <= limits[:, None]).any(axis=0)))
    # Tied rows are spread over the ranks that they share, in a way that their order cannot sway.
    order = np.lexsort(np.sort(before, axis=1).T)
    places = (evenly(len(order))[:, None] + 0.5) % 1
    before, through = before[order], through[order]
    spread = np.where(through - before > 1, before + 0.5 + places * (through - before), through)
    return -np.log(spread.T / (ranks.n + 1))
