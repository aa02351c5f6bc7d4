"""The log probability of a box at the corner: counted, or carried inwards by homogeneity."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from pointproc._util.checks import Floats
from pointproc.extremes.counts import binomial_interval
from pointproc.extremes.ranks import Ranks
from pointproc.extremes.tail import FEWEST_FOR_PIVOT, Tail, usual_count
from pointproc.extremes.tied_ranks import NoFit
from pointproc.inference.pareto import FEWEST_EXCESSES, ParetoFit
from pointproc.intervals import each_tail

_WIDE_SIDE = 0.2
_SCORES, _WEIGHTS = special.roots_hermitenorm(32)


@dataclass(frozen=True)
class Counted:
    """A probability ``exp(log_given) * hits / trials``, with binomial hits.

    Ties may keep the counted box from matching the wanted one, by ``slack`` in the logarithm.
    """

    hits: int
    trials: int
    log_given: float = 0.0
    slack: float = 0.0

    @property
    def log_estimate(self) -> float:
        return self.log_given + math.log(self.hits / self.trials)

    def log_interval(self, confidence_level: float) -> Floats:
        ends = binomial_interval(self.hits, self.trials, confidence_level, self.slack)
        return self.log_given + np.log(ends)


@dataclass(frozen=True)
class Extrapolated:
    """The probability of the cube of side ``exp(log_side)``, which lies inside a tail's cube.

    The mass is a power of the side h only in the limit. To first order it is a power of
    ``h / (1 + bend h)``, so the interval spans those with and without the fitted bend. Where
    the index may yet fall, the upper bound also allows for a fall to ``settled_index``.
    """

    tail: Tail
    log_side: float
    bend: float
    settled_index: float | None

    @property
    def hits(self) -> int:
        return len(self.tail)

    @property
    def log_estimate(self) -> float:
        # No index is below 1, since a box is no likelier than one of its sides.
        return self._log_value(max(self.hits / math.exp(self.tail.pivot().log_exposure), 1))

    def log_interval(self, confidence_level: float) -> Floats:
        chance = each_tail(confidence_level)
        ends = [
            _pivotal_bound(self.hits, self._reach(bend), chance, upper) - math.log(self.tail.n)
            for bend in (0, self.bend)
            for upper in (False, True)
        ]
        ends.append(self.log_estimate)
        if self.settled_index is not None:
            ends.append(max(self._log_value(self.settled_index), self.log_estimate))
        return np.minimum([min(ends), max(ends)], self.log_side)

    def _log_value(self, index: float) -> float:
        drop = index * (math.log(self.tail.side) - self.log_side)
        return min(math.log(self.hits / self.tail.n) - drop, self.log_side)

    def _reach(self, bend: float) -> float:
        """Return the log ratio of the two sides, over the pivot's exposure."""
        inner = self.log_side - math.log1p(bend * math.exp(self.log_side))
        outer = -math.log(1 / self.tail.side + bend)
        return (outer - inner) / math.exp(self.tail.pivot(bend).log_exposure)


def box_probability(
    ranks: Ranks, log_sides: Floats, quantile: float | None
) -> Counted | Extrapolated:
    """Return the probability of the corner's box, whose sides are marginal probabilities.

    Powers of the coordinates turn the box into a cube. Enlarging every side by one factor
    instead would push the longer sides out of the tail, or past 1.
    """
    log_side = float(log_sides.min())
    powers = log_side / log_sides
    # More columns put the threshold farther from the corner, where the bias is larger.
    count = max(usual_count(ranks.n, 1.15 / (ranks.dim - 1)), min(10, usual_count(ranks.n, 1)))
    tail = Tail.choose(ranks, quantile, count, powers)
    if len(tail) >= FEWEST_FOR_PIVOT and math.log(tail.side) <= log_side:
        sides = np.exp(log_sides)
        counts = ranks.marginal_counts(sides)
        slack = np.abs(ranks.mismatch(sides)).sum()
        if not (hits := ranks.path(sides)(counts / (ranks.n + 1))):
            raise NoFit("the event cuts through tied values; state it by its levels instead")
        return Counted(hits, int(counts[log_sides.argmin()]), log_side, float(slack))
    tail.checked(FEWEST_FOR_PIVOT)
    wide = Tail.choose(ranks, None, max(usual_count(ranks.n, 10), len(tail)), powers)
    # Negative dependence may fade at the corner, as Frank's does, and leave the index of
    # independence. A falling index hints at that, and from a wide cube it cannot be ruled out.
    bend, independent = _bend(wide), float((1 / powers).sum())
    may_fade = bend < 0 or tail.side ** (independent / ranks.dim) > _WIDE_SIDE
    return Extrapolated(tail, log_side, bend, independent if may_fade else None)


def _bend(tail: Tail) -> float:
    """Return the shift of 1 / h under which a Pareto fit is a pure power, within bounds."""
    if len(tail) < FEWEST_EXCESSES:
        return 0.0
    fit = ParetoFit(tail.side / tail.distances - 1)
    return (1 / float(np.clip(fit.shape / fit.scale, 1 / 4, 3)) - 1) / tail.side


def _pivotal_bound(k: int, reach: float, chance: float, upper: bool) -> float:
    """Return the value that ``log(A) - reach * B`` is beyond with this chance.

    A is Gamma(k + 1/2), the mean count in a cube that ends between two points, and B is the
    index's pivot, Gamma(k). The narrower term is integrated out, so the integrand is smooth.
    """
    tails = special.gammainc, special.gammaincc
    reach_is_wider = reach * k > 1
    nodes = _gamma_at(k + 0.5 * reach_is_wider, _SCORES)

    def surplus(x: float) -> float:
        if reach_is_wider:
            chances = tails[not upper](k, np.maximum(np.log(nodes) - x, 0) / reach)
        else:
            chances = tails[upper](k + 0.5, np.exp(x + reach * nodes))
        return float(np.average(chances, weights=_WEIGHTS)) - chance

    scores = special.ndtri(chance / 4) * np.array([1, -1])
    bracket = np.log(_gamma_at(k + 0.5, scores)) - reach * _gamma_at(k, -scores)
    return optimize.brentq(surplus, *bracket)


def _gamma_at(shape: float, scores: Floats) -> Floats:
    """Return the Gamma quantiles that match normal scores."""
    chances = special.ndtr(-np.abs(scores))
    low, high = special.gammaincinv(shape, chances), special.gammainccinv(shape, chances)
    return np.where(scores < 0, low, high)
