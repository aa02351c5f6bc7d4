"""One column's law near its end: counted up to a threshold, and generalised Pareto beyond it."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from pointproc._util.checks import Floats
from pointproc.errors import NoFit
from pointproc.extremes import calibration
from pointproc.extremes.column import cells
from pointproc.extremes.column.misfit import is_in_doubt
from pointproc.extremes.ranked_sample import RankedSample
from pointproc.extremes.tied_ranks import (
    describe_ties,
    require_fittable,
    require_no_cap,
    require_no_stray,
)
from pointproc.inference.binomial import Counted, binomial_interval
from pointproc.inference.pareto import FEWEST_EXCESSES, ParetoFit
from pointproc.inference.thresholds import usual_count
from pointproc.intervals import in_quadrature
from pointproc.normalisation.ranks import tied_span


class FittedEnd:
    """The fit to a column's values below a ``threshold``; small is extreme, as in its ranks.

    By default ``rows`` times √n values lie below it, and they must agree with their fit.
    """

    def __init__(
        self, column: RankedSample, threshold: float | None = None, rows: float | None = None
    ) -> None:
        self.column, self.n, (self.ordered,) = column, column.n, column.ordered
        is_default = threshold is None
        if threshold is None:
            threshold = cells.threshold_for(
                column, usual_count(self.n, rows or calibration.TAIL_ROWS)
            )
        threshold, heap_step = cells.clear_of_heaps(column, threshold)
        self.count = int(np.searchsorted(self.ordered, threshold))
        beyond = self.ordered[: self.count]
        _require_sound_values(column, beyond)
        self.step = cells.coarse_step(self.ordered, self.count)
        self.threshold = float(beyond[-1] + self.step / 2) if self.step else threshold
        self.excesses = self.threshold - beyond
        if self.step > calibration.COARSEST_STEP * self.excesses.mean():
            raise NoFit(
                f"{column.names[0]} moves in steps of {self.step:g}, and its tail spans too few of "
                "them for a Pareto fit. For small counts, use a discrete model"
            )
        if step := heap_step or self.step:
            self.excesses = cells.unrounded(self.excesses, step)
        self.rate = Counted(self.count, self.n, inflation=column.inflation(self.count))
        self.fit = ParetoFit(self.excesses)
        if self.rate.inflation > 1:
            self.fit.inflation = self._excess_inflation()
        # A record that lacks a great storm shows too light a tail, and too little dependence too.
        self.allowance = calibration.TAIL_ALLOWANCE * min(math.sqrt(self.rate.inflation), 2)
        self.is_in_doubt = is_default and is_in_doubt(
            self.excesses, self.fit, self.rate.inflation, column.names[0]
        )

    def scores(self) -> Floats:
        """Return what each row says of the rate, of τ = shape / scale, and of the shape given τ."""
        excess = (self.threshold - self.column.columns[0]) / self.fit.scale
        is_beyond, shape = excess > 0, max(self.fit.shape, -0.4) or 1e-6
        depths = np.log1p(np.maximum(shape * excess[is_beyond], -0.999)) / shape
        of_tau = depths * (1 / (1 + shape) - (1 + shape) * special.exprel(-shape * depths)) / shape
        scores = np.zeros((3, len(excess)))
        scores[0] = is_beyond - self.count / self.n
        scores[1:, is_beyond] = of_tau - of_tau.mean(), depths - depths.mean()
        return scores

    def _excess_inflation(self) -> float:
        """Return that of the excesses' scores. Few clusters understate it, hence the floor."""
        order = self.column.order
        order = replace(order, kind="serial") if order.groups is None else order
        of_count = self.rate.inflation
        floor = max(math.sqrt(of_count), min(of_count, calibration.FULL_INFLATION))
        return max(floor, *map(order.inflation, self.scores()[1:]))

    def probability(self, level: float) -> "Counted | Beyond":
        """Return the probability of lying strictly below a level."""
        hits = int(np.searchsorted(self.ordered, level))
        is_fitted = level < self.threshold and not self.fit.has_pole
        if is_fitted and (excess := self._excess_to_pass(level)) > 0:
            return Beyond(self, excess, self._counted(hits) if self.is_in_doubt else None)
        return self._counted(hits)

    def _counted(self, hits: int) -> Counted:
        return Counted(hits, self.n, inflation=self.column.inflation(hits))

    def _excess_to_pass(self, level: float) -> float:
        """Return the excess from which a value is recorded beyond a level: the edge of a cell."""
        if (edge := cells.edge_between_heaps(self.ordered[: 2 * self.count], level)) is not None:
            return self.threshold - edge
        excess = self.threshold - level
        if self.step and excess < np.inf:
            return self.step * math.floor(excess / self.step + 0.5 + 1e-3)
        return excess

    def level(self, log_chance: float) -> float:
        """Return the level that has a probability of this logarithm below it."""
        if log_chance < self.rate.log_estimate:
            if self.fit.has_pole:
                return float(cells.quantiles(self.column, math.exp(log_chance)))
            return self.threshold - float(self.fit.excess_at(log_chance - self.rate.log_estimate))
        return max(float(cells.quantiles(self.column, math.exp(log_chance))), self.threshold)

    def _shares_around(self, log_chance: float, confidence_level: float) -> Floats:
        """Return the shares of the sample between which the level of this chance lies."""
        trials = self.n / self.column.inflation(self.n * math.exp(log_chance))
        return np.array(binomial_interval(trials * math.exp(log_chance), trials, confidence_level))

    def level_interval(self, log_chance: float, confidence_level: float) -> Floats:
        """Return bounds on :meth:`level`, for the errors of the count and of the Pareto fit."""
        if log_chance >= self.rate.log_estimate:
            shares = self._shares_around(log_chance, confidence_level)
            low, high = cells.outer_quantiles(self.column, shares)
            if (log_least := math.log(max(shares[0], 1e-300))) < self.rate.log_estimate:
                low = self.level(log_least)
            return np.array([low, max(high, self.threshold)])
        log_rate = self.rate.log_estimate
        by_count = [
            self.level(log_chance + log_rate - bound)
            for bound in self.rate.log_interval(confidence_level)[::-1]
        ]
        least, most = self.fit.excess_interval(
            log_chance - log_rate, confidence_level, self.allowance
        )
        by_fit = self.threshold - most, self.threshold - least
        ends = in_quadrature(self.level(log_chance), by_count, by_fit)
        if self.fit.has_pole:
            ends = np.r_[self.level(log_chance), by_fit]
        # Next to a sharp end the likelihood ratio is not chi-squared, and among dependent rows the
        # two errors go together. Within the data, counts still hold.
        if (self.fit.shape < -0.5 or self.rate.inflation > 1) and math.log(self.n) >= -log_chance:
            shares = self._shares_around(log_chance, confidence_level)
            counted = cells.outer_quantiles(self.column, shares)
            # No level within the record lies beyond the bound for the record's own length.
            _, most = self.fit.excess_interval(-math.log(self.count), confidence_level)
            ends = np.r_[ends, np.maximum(counted, self.threshold - most)]
        if self.is_in_doubt:
            shares = self._shares_around(log_chance, confidence_level)
            ends = np.r_[ends, cells.outer_quantiles(self.column, shares)]
        return np.array([ends.min(), ends.max()])


def _require_sound_values(column: RankedSample, beyond: Floats) -> None:
    """Raise if the values beyond the threshold are too few or too tied, stray or capped."""
    (ordered,), (sign,), (name,) = column.ordered, column.signs, column.names
    ties = describe_ties(*tied_span(ordered, beyond[:, None]), column.n + 1)
    require_fittable(ties, FEWEST_EXCESSES, f"the {column.n} values of {name}")
    require_no_stray(beyond, sign, name)
    require_no_cap(beyond, column.storms_at_end(), sign, name)


@dataclass(frozen=True)
class Beyond:
    """The chance of passing the threshold, times the fitted chance of a further ``excess``.

    Where the fit is in doubt, the bounds reach to those of the rows that are ``counted``.
    """

    end: FittedEnd
    excess: float
    counted: Counted | None = None

    @property
    def inflation(self) -> float:
        return self.end.rate.inflation

    @property
    def log_estimate(self) -> float:
        return self.end.rate.log_estimate + self.end.fit.log_survival(self.excess)

    def log_interval(self, confidence_level: float) -> Floats:
        rate, fit = self.end.rate, self.end.fit
        further = fit.log_survival_interval(self.excess, confidence_level, self.end.allowance)
        by_fit = rate.log_estimate + np.array(further)
        if self.log_estimate == -np.inf:
            return by_fit
        by_count = rate.log_interval(confidence_level) + fit.log_survival(self.excess)
        low, high = in_quadrature(self.log_estimate, by_count, by_fit)
        if self.counted is not None:
            least, most = self.counted.log_interval(confidence_level)
            low, high = min(low, least), max(high, most if least > -np.inf else high)
        return np.array([low, high])
