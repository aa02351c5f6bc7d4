"""The log probability of a box at the corner: counted, or carried inwards by homogeneity."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from pointproc._util.checks import Floats
from pointproc.errors import NoFit
from pointproc.extremes import calibration
from pointproc.extremes.corner.tail import FEWEST_FOR_PIVOT, Tail
from pointproc.extremes.rank_path import path_within
from pointproc.extremes.ranked_sample import RankedSample
from pointproc.inference.binomial import Counted
from pointproc.inference.pareto import FEWEST_EXCESSES, ParetoFit
from pointproc.inference.thresholds import usual_count
from pointproc.intervals import each_tail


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
    repulsion: float  # from 0 at the index of independence, to 1 far above it

    @property
    def inflation(self) -> float:
        return self.tail.inflation

    @property
    def hits(self) -> int:
        return len(self.tail)

    @property
    def log_estimate(self) -> float:
        # No index is below 1, since a box is no likelier than one of its sides.
        return self._log_value(max(self.tail.index, 1))

    def log_interval(self, confidence_level: float) -> Floats:
        ends = [
            *self.tail.log_mass_interval(self.log_side, confidence_level),
            *self.tail.log_mass_interval(self.log_side, confidence_level, self.bend),
        ]
        down, up = self.log_estimate - min(ends), max(ends) - self.log_estimate
        score = -special.ndtri(each_tail(confidence_level))
        deepening = calibration.DEEPENING * self.repulsion**3
        ends = [
            self.log_estimate - max(down, 0) * (1 + deepening),
            self.log_estimate + max(up, 0) * (1 + calibration.PROBABILITY_ALLOWANCE / score),
        ]
        if self.settled_index is not None:
            ends.append(max(self._log_value(self.settled_index), self.log_estimate))
        return np.minimum([min(ends), max(ends)], self.log_side)

    def _log_value(self, index: float) -> float:
        return min(self.tail.log_mass(self.log_side, index), self.log_side)


def rows_wanted(ranks: RankedSample) -> int:
    """Return the default number of rows. More columns put them farther out, with more bias."""
    count = usual_count(ranks.n, calibration.PROBABILITY_ROWS / (ranks.dim - 1))
    return max(count, min(10, usual_count(ranks.n, 1)))


def box_probability(
    ranks: RankedSample, log_sides: Floats, quantile: float | None
) -> Counted | Extrapolated:
    """Return the probability of the corner's box, whose sides are marginal probabilities.

    Powers of the coordinates turn the box into a cube. Enlarging every side by one factor
    instead would push the longer sides out of the tail, or past 1.
    """
    log_side = float(log_sides.min())
    powers = log_side / log_sides
    tail = Tail.choose(ranks, quantile, rows_wanted(ranks), powers)
    if len(tail) >= FEWEST_FOR_PIVOT and math.log(tail.radius) <= log_side:
        sides = np.exp(log_sides)
        counts = ranks.marginal_counts(sides)
        tie_mismatch = np.abs(ranks.mismatch(sides)).sum()
        if not (hits := path_within(ranks, sides)(counts / (ranks.n + 1))):
            raise NoFit("the event cuts through tied values; state it by its levels instead")
        trials, inflation = int(counts[log_sides.argmin()]), ranks.inflation(hits, powers)
        return Counted(hits, trials, log_side, float(tie_mismatch), inflation)
    tail.checked(FEWEST_FOR_PIVOT)
    wide = Tail.choose(
        ranks, None, max(usual_count(ranks.n, calibration.BEND_ROWS), len(tail)), powers
    )
    # Negative dependence may fade at the corner, as Frank's does, and leave the index of
    # independence. A falling index hints at that, and from a wide cube it cannot be ruled out.
    bend, independent = _bend(wide), float((1 / powers).sum())
    width = tail.radius ** (independent / ranks.dim)
    may_fade = bend < 0 or width > calibration.WIDE_SIDE
    settled = independent if may_fade else None
    repulsion = max(1 - independent / tail.index, 0)
    return Extrapolated(tail.inflated(ranks, powers), log_side, bend, settled, repulsion)


def _bend(tail: Tail) -> float:
    """Return the shift of 1 / h under which a Pareto fit is a pure power, within bounds."""
    if len(tail) < FEWEST_EXCESSES:
        return 0.0
    fit = ParetoFit(tail.radius / tail.distances - 1)
    return (1 / float(np.clip(fit.shape / fit.scale, *calibration.BEND_RANGE)) - 1) / tail.radius
