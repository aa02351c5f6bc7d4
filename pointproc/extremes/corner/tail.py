"""The rows beyond a threshold: those whose farthest coordinate is still near the corner."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pointproc._util.checks import Floats, as_probability
from pointproc.extremes.ranked_sample import RankedSample
from pointproc.extremes.tied_ranks import describe_ties, require_fittable, spread_evenly
from pointproc.inference.nearest_points import NearestPoints

FEWEST_FOR_PIVOT = 3


def frechet(distances: Floats | float) -> Floats:
    """Return ``-1 / log(1 - distance)``, the unit Fréchet value at a distance from the corner."""
    return -1 / np.log1p(-np.asarray(distances))


class Nearest(NamedTuple):
    """The smallest ``distances`` among n rows, in order, with each row's ``ties``."""

    distances: Floats
    ties: Floats
    n: int


def nearest_rows(
    ranks: RankedSample, k: int, powers: Floats | float = 1.0, *, spread: bool = True
) -> Nearest:
    """Return at least the k smallest of the rows' ``max(distances**powers)``, or all n.

    With ``spread``, tied rows are spaced evenly over the ranks that they share. Otherwise they
    form heaps, and a fit depends on where its threshold falls between two of them.
    """
    side, roots, size = k / ranks.n, np.ones(ranks.dim) / powers, ranks.n + 1

    def distance(rank: np.ndarray) -> Floats:
        return ((rank / size) ** powers).max(axis=1)

    while True:
        side = min(1.5 * side, 1.0)
        counts = ranks.marginal_counts(side**roots)
        if len(rows := ranks.rows_within(counts)) < k and side < 1:
            continue
        before, through = ranks.spans(rows)
        distances = distance((before + through + 1) / 2)
        ties = describe_ties(before, through, size, powers)
        ties = ties[np.lexsort([*ties.T, distances])]
        if spread:  # past the box's nearest edge, rows outside it would have a share
            edge = (np.where(counts < ranks.n, (counts + 0.5) / size, 1) ** powers).min()
            # Within a tie, rows thin out towards the corner as they do in the whole box.
            index = np.log(len(rows) / size) / np.log(edge) if edge < 1 and ties.any() else 1
            ends = distance(before + 0.5) ** index, distance(through + 0.5) ** index
            distances = spread_evenly(*ends) ** (1 / index)
            distances = distances[distances < edge]
        if len(distances) >= k or side == 1:
            return Nearest(np.sort(distances), ties, ranks.n)


@dataclass(frozen=True, eq=False)
class Tail(NearestPoints):
    """The rows strictly inside a cube at the corner, whose side is the ``radius``.

    That is where the rows' smallest Fréchet value has its ``quantile``.
    """

    quantile: float
    ties: Floats

    @classmethod
    def choose(
        cls,
        ranks: RankedSample,
        quantile: float | None,
        count: int,
        powers: Floats | float = 1.0,
        *,
        spread: bool = True,
    ) -> "Tail":
        """Return the tail at a quantile, or else that of ``count`` rows."""
        if quantile is None:
            count = ranks.usable(count, powers)
            return cls.holding(count, nearest_rows(ranks, count + 1, powers, spread=spread))
        quantile = as_probability(quantile, "quantile")
        count = math.ceil(ranks.n * (1 - quantile))
        return cls.beyond(quantile, nearest_rows(ranks, count + 1, powers, spread=spread))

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
        return cls(distances[:count], side, n, float(1 - position / (n - 1)), ties[:count])

    @property
    def excesses(self) -> Floats:
        """The rows' excesses over the threshold, on unit Fréchet margins."""
        return frechet(self.distances) - frechet(self.radius)

    def inflated(self, ranks: RankedSample, powers: Floats | float = 1.0) -> "Tail":
        """Return the tail, with the inflation that its rows show."""
        return replace(self, inflation=ranks.index_inflation(len(self), powers))

    def checked(self, least: int) -> "Tail":
        """Return the tail, if a law can be fitted to it."""
        require_fittable(self.ties, least, f"the sample's {self.n} rows")
        return self
