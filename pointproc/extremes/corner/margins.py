"""The probability that one column passes a level, within the data or beyond them."""

from dataclasses import dataclass

import numpy as np

from pointproc._util.checks import Floats
from pointproc.errors import NoFit
from pointproc.extremes import calibration
from pointproc.extremes.corner.tied_ranks import describe_ties, require_fittable
from pointproc.inference.binomial import Counted
from pointproc.inference.pareto import FEWEST_EXCESSES, ParetoFit
from pointproc.inference.thresholds import usual_count
from pointproc.normalisation.ranks import tied_span


@dataclass(frozen=True)
class FittedMargin:
    """The chance of passing a threshold, times the fitted chance of a further ``excess``."""

    threshold: Counted
    fit: ParetoFit
    excess: float

    @property
    def log_estimate(self) -> float:
        return self.threshold.log_estimate + self.fit.log_survival(self.excess)

    def log_interval(self, confidence_level: float) -> Floats:
        further = np.array(self.fit.log_survival_interval(self.excess, confidence_level))
        return in_quadrature(
            self.log_estimate,
            self.threshold.log_interval(confidence_level) - self.threshold.log_estimate,
            further - self.fit.log_survival(self.excess),
        )


def in_quadrature(estimate: float, one: Floats, other: Floats) -> Floats:
    """Return the bounds around an estimate, given how far two independent errors reach."""
    return estimate + np.array([-1, 1]) * np.hypot(one, other)


def margin(ordered: Floats, level: float, column: int) -> Counted | FittedMargin:
    """Return the probability of lying strictly below a level: a count, or a fit to 4√n values."""
    n = len(ordered)
    usual = usual_count(n, calibration.MARGIN_ROWS)
    if (hits := int(np.searchsorted(ordered, level))) >= usual:
        return Counted(hits, n + 1)
    count = min(int(np.searchsorted(ordered, ordered[usual - 1], side="right")), n - 1)
    ties = describe_ties(*tied_span(ordered, ordered[:count, None]), n + 1)
    require_fittable(ties, FEWEST_EXCESSES, f"the {n} values of column {column}")
    threshold = ordered[count - 1] / 2 + ordered[count] / 2
    fit = ParetoFit(threshold - ordered[:count])
    fitted = FittedMargin(Counted(count, n + 1), fit, threshold - level)
    if not fit.is_interior or fitted.log_estimate == -np.inf:
        raise NoFit(
            f"the tail fitted to column {column} ends abruptly, or before its level; "
            "state the event by its marginal probabilities instead"
        )
    return fitted
