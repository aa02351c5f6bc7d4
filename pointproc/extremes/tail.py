"""The rows beyond a threshold: those whose farthest coordinate is still near the corner."""

import math
from dataclasses import dataclass

import numpy as np

from pointproc._util.checks import Floats, as_probability
from pointproc.extremes.ranks import Nearest, Ranks
from pointproc.extremes.tied_ranks import require_fittable
from pointproc.inference.pivots import GammaPivot

FEWEST_FOR_PIVOT = 3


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
    ties: Floats

    @classmethod
    def choose(
        cls,
        ranks: Ranks,
        quantile: float | None,
        count: int,
        powers: Floats | float = 1.0,
        *,
        spread: bool = True,
    ) -> "Tail":
        """Return the tail at a quantile, or else that of ``count`` rows."""
        if quantile is None:
            return cls.holding(count, ranks.nearest(count + 1, powers, spread=spread))
        quantile = as_probability(quantile, "quantile")
        count = math.ceil(ranks.n * (1 - quantile))
        return cls.beyond(quantile, ranks.nearest(count + 1, powers, spread=spread))

    @classmethod
    def holding(cls, count: int, nearest: Nearest) -> "Tail":
        """Return ``count`` rows, with the threshold halfway to the next."""
        return cls._at(count - 0.5, nearest)

    @classmethod
    def beyond(cls, quantile: float, nearest: Nearest) -> "Tail":
        """Return the rows strictly beyond a linearly interpolated quantile."""
        return cls._at(round((nearest.n - 1) * (1 - quantile), 6), nearest)

    @classmethod
    def _at(cls, position: float, nearest: Nearest) -> "Tail":
        distances, ties, n = nearest
        inner, outer = around = distances[[math.floor(position), math.ceil(position)]]
        threshold = np.interp(position % 1, [0, 1], frechet(around))
        side = float(outer if inner == outer else -np.expm1(-1 / threshold))
        count = np.searchsorted(distances, outer)
        return cls(distances[:count], side, float(1 - position / (n - 1)), n, ties[:count])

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
        require_fittable(self.ties, least, f"the sample's {self.n} rows")
        return self
