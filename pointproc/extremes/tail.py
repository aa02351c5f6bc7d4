"""The rows beyond a threshold: those whose farthest coordinate is still near the corner."""

import math
from dataclasses import dataclass

import numpy as np

from pointproc.checks import Floats, as_probability
from pointproc.extremes.ranks import Ranks
from pointproc.limits.pivots import GammaPivot

FEWEST_FOR_PIVOT = 3

# The shares of a tail that may tie: anywhere, and at its far end, which a fit leans on most.
MOST_TIED, MOST_TIED_AT_END = 0.4, 0.1


class NoFit(ValueError):
    """The points beyond a threshold are too few, too tied or too bunched to fit a tail."""


def frechet(distances: Floats | float) -> Floats:
    """Return ``-1 / log(1 - distance)``, the unit Fréchet value at a distance from the corner."""
    return -1 / np.log1p(-np.asarray(distances))


def usual_count(n: int, multiple: float) -> int:
    """Return a multiple of √n, but at most a quarter of the sample."""
    return max(1, round(min(multiple * math.sqrt(n), n / 4)))


@dataclass(frozen=True, eq=False)
class Tail:
    """The ordered ``distances`` of the rows strictly inside the corner's cube of this ``side``.

    The side is where the rows' smallest Fréchet value has its ``quantile``.
    """

    distances: Floats
    side: float
    quantile: float
    n: int

    @classmethod
    def choose(
        cls, ranks: Ranks, quantile: float | None, count: int, powers: Floats | float = 1.0
    ) -> "Tail":
        """Return the tail at a quantile, or else that of about ``count`` rows."""
        if quantile is None:
            return cls.holding(count, ranks.nearest(count, powers), ranks.n)
        quantile = as_probability(quantile, "quantile")
        nearest = ranks.nearest(math.ceil(ranks.n * (1 - quantile)) + 1, powers)
        return cls.beyond(quantile, nearest, ranks.n)

    @classmethod
    def holding(cls, count: int, nearest: Floats, n: int) -> "Tail":
        """Return ``count`` rows and their ties, with the threshold halfway to the next row."""
        count = int(np.searchsorted(nearest, nearest[count - 1], side="right"))
        return cls._at(min(count - 0.5, n - 1), nearest, n)

    @classmethod
    def beyond(cls, quantile: float, nearest: Floats, n: int) -> "Tail":
        """Return the rows strictly beyond a linearly interpolated quantile."""
        return cls._at(round((n - 1) * (1 - quantile), 6), nearest, n)

    @classmethod
    def _at(cls, position: float, nearest: Floats, n: int) -> "Tail":
        inner, outer = nearest[math.floor(position)], nearest[math.ceil(position)]
        threshold = np.interp(position % 1, [0, 1], frechet(np.array([inner, outer])))
        side = outer if inner == outer else -np.expm1(-1 / threshold)
        return cls(nearest[nearest < outer], float(side), 1 - position / (n - 1), n)

    def __len__(self) -> int:
        return len(self.distances)

    @property
    def excesses(self) -> Floats:
        """The rows' excesses over the threshold, on unit Fréchet margins."""
        return frechet(self.distances) - frechet(self.side)

    def pivot(self, bend: float = 0.0) -> GammaPivot:
        """Return the pivot of the index, if mass is a power of ``h / (1 + bend * h)``."""
        return GammaPivot.for_index(-np.log(1 / np.r_[self.distances, self.side] + bend))

    def checked(self, least: int) -> "Tail":
        """Return the tail, if a law can be fitted to it."""
        require_fittable(self.distances, least, f"the sample's {self.n} rows")
        return self


def require_fittable(ordered: Floats, least: int, source: str) -> None:
    """Raise unless there are enough values, the most extreme first, and few of them tie."""
    if (count := len(ordered)) < least:
        raise NoFit(
            f"{count} of {source} lie beyond the threshold, but a tail fit needs at least "
            f"{least}; it takes more data or a lower quantile"
        )
    tied = np.unique(ordered, return_counts=True)[1]
    for size, share in (tied[0], MOST_TIED_AT_END), (tied.max(), MOST_TIED):
        if size > max(share * count, 3):
            raise NoFit(
                f"{size} of the {count} points beyond the threshold are tied, too many for a "
                "tail fit: a column is capped or coarsely rounded. Counts need no fit: see "
                "chi and exceedances"
            )
