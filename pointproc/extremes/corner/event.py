"""A joint event, stated by its columns' own probabilities or by their levels."""

import math
from dataclasses import dataclass

import numpy as np

from pointproc._util.checks import Floats
from pointproc.errors import NoFit
from pointproc.extremes import calibration
from pointproc.extremes.column.fitted_end import Beyond, FittedEnd
from pointproc.extremes.corner.box_probability import Extrapolated, box_probability, rows_wanted
from pointproc.extremes.corner.ordered_estimates import Fan
from pointproc.extremes.corner.tail import Tail
from pointproc.extremes.ranked_sample import RankedSample
from pointproc.inference.binomial import Counted
from pointproc.inference.pareto import FEWEST_EXCESSES
from pointproc.inference.thresholds import usual_count
from pointproc.intervals import in_quadrature
from pointproc.numerics.evaluation.logspace import from_log


@dataclass(frozen=True, eq=False)
class Event:
    """An event's estimate, and the ``box`` at the corner from which its interval comes.

    It has ``margins`` if the box's sides were themselves estimated from levels.
    """

    log_estimate: float
    sides: Floats
    box: Counted | Extrapolated
    ranks: RankedSample
    quantile: float | None = None
    margins: tuple[Counted | Beyond, ...] = ()
    log_floor: float = -np.inf

    @classmethod
    def by_chances(cls, ranks: RankedSample, sides: Floats, quantile: float | None) -> "Event":
        """Return the event in which each column is among its most extreme share."""
        box = box_probability(ranks, np.log(sides), quantile)
        floor = _log_frechet_bound(sides)
        estimate = max(_in_order(ranks, np.log(sides), box, quantile), floor)
        return cls(estimate, sides, box, ranks, log_floor=floor)

    @classmethod
    def by_levels(cls, ranks: RankedSample, levels: Floats, quantile: float | None) -> "Event":
        """Return the event in which each turned column lies strictly below its level."""
        beyond, enough = ranks.columns < levels[:, None], max(usual_count(ranks.n, 1), 10)
        rows = np.flatnonzero(beyond.all(axis=0))
        inflation = max(ranks.inflation_of(rows), ranks.inflation(len(rows)))
        counted = Counted(len(rows), ranks.n, inflation=inflation)
        by_count = cls(counted.log_estimate, beyond.mean(axis=1), counted, ranks)
        # A side that reaches nearly to a heap, such as dry days, leaves no room to extrapolate.
        is_cramped = (ranks.before_heaps < ranks.n) & (2 * beyond.sum(axis=1) > ranks.before_heaps)
        if len(rows) >= enough or is_cramped.any():
            return by_count
        try:
            margins = tuple(_margin(ranks.column(axis), x) for axis, x in enumerate(levels))
        except NoFit:
            if len(rows) < FEWEST_EXCESSES:
                raise
            return by_count
        log_sides = _within_cube(ranks, np.array([side.log_estimate for side in margins]))
        box, sides = box_probability(ranks, log_sides, quantile), from_log(log_sides)
        estimate = max(_in_order(ranks, log_sides, box, quantile), _log_frechet_bound(sides))
        if estimate < counted.log_interval(0.9999)[0]:  # the event's own rows contradict the fits
            return by_count
        return cls(min(estimate, math.log(enough / ranks.n)), sides, box, ranks, quantile, margins)

    @property
    def is_extrapolated(self) -> bool:
        """Whether it holds too few rows to be counted."""
        return isinstance(self.box, Extrapolated)

    def log_interval(self, confidence_level: float) -> Floats:
        """Return the box's bounds, widened for the margins' errors, which all point one way."""
        ends = self.box.log_interval(confidence_level)
        if not self.margins:
            return np.maximum(ends, self.log_floor)
        bounds = np.transpose([side.log_interval(confidence_level) for side in self.margins])
        by_margins = [self._log_box_at(log_sides) for log_sides in bounds]
        return np.minimum(in_quadrature(self.box.log_estimate, ends, by_margins), bounds[1].max())

    def _log_box_at(self, log_sides: Floats) -> float:
        if log_sides.min() == -np.inf:
            return -np.inf
        log_sides = _within_cube(self.ranks, log_sides)
        return box_probability(self.ranks, log_sides, self.quantile).log_estimate


def _margin(column: RankedSample, level: float) -> Counted | Beyond:
    """Return a level's probability as :func:`fit_tail` gives it, with no fit if none is needed."""
    hits = int(np.searchsorted(column.ordered[0], level))
    if hits >= min(usual_count(column.n, calibration.TAIL_ROWS), column.before_heaps[0]):
        return Counted(hits, column.n, inflation=column.inflation(hits))
    chance = FittedEnd(column).probability(level)
    if chance.log_estimate == -np.inf:
        raise NoFit(
            f"the tail fitted to {column.names[0]} ends before its level; state the event by its "
            "marginal probabilities instead"
        )
    return chance


def _within_cube(ranks: RankedSample, log_sides: Floats) -> Floats:
    return np.minimum(log_sides, -np.log1p(1 / ranks.n))


def _in_order(
    ranks: RankedSample, log_sides: Floats, box: Counted | Extrapolated, quantile: float | None
) -> float:
    """Return an estimate that falls whenever a side does."""
    is_cube = np.ptp(log_sides) == 0
    if is_cube and isinstance(box, Extrapolated):
        return box.log_estimate
    diagonal = Tail.choose(ranks, quantile, rows_wanted(ranks))
    hits = len(ranks.rows_within(ranks.marginal_counts(np.exp(log_sides))))
    if hits >= max(len(diagonal), 1):
        # Ties may put more or fewer values in a side than its share, and the count is scaled back.
        excess = ranks.mismatch(np.exp(log_sides))[log_sides.argmin()]
        return min(math.log(hits / ranks.n) - excess, log_sides.min())
    if not Fan.serves(ranks, diagonal):
        return box.log_estimate
    return Fan(ranks, diagonal).log_estimate(log_sides)


def _log_frechet_bound(sides: Floats) -> float:
    """The other columns can take no more from the rarest than they leave out."""
    rarest, *others = np.sort(sides)
    least = rarest - (1 - np.array(others)).sum()
    return math.log(least) if least > 0 else -np.inf
