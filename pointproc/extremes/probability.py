"""The probability and the return period of a joint event."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, as_positive, require_same_order
from pointproc._util.results import Result
from pointproc.errors import AccuracyError
from pointproc.extremes.corner.box_probability import Extrapolated, box_probability
from pointproc.extremes.corner.margins import FittedMargin, in_quadrature, margin
from pointproc.inference.binomial import Counted
from pointproc.inference.thresholds import usual_count
from pointproc.intervals import ConfidenceInterval
from pointproc.normalisation.ranks import Ranks, per_column
from pointproc.numerics.evaluation.logspace import from_log

_LEAST_LOG = -700


@dataclass(frozen=True)
class _AtLevels:
    """A box whose sides are estimates too. Their errors are taken to point the same way."""

    ranks: Ranks
    margins: list[Counted | FittedMargin]
    quantile: float | None
    box: Counted | Extrapolated

    def log_interval(self, confidence_level: float) -> Floats:
        estimate = self.box.log_estimate
        bounds = np.transpose([side.log_interval(confidence_level) for side in self.margins])
        moved = np.array([self._log_estimate_at(log_sides) for log_sides in bounds])
        ends = in_quadrature(
            estimate, self.box.log_interval(confidence_level) - estimate, moved - estimate
        )
        return np.minimum(ends, bounds[1].max())

    def _log_estimate_at(self, log_sides: Floats) -> float:
        if log_sides.min() == -np.inf:
            return -np.inf
        log_sides = np.minimum(log_sides, -np.log1p(1 / self.ranks.n))
        return box_probability(self.ranks, log_sides, self.quantile).log_estimate


@dataclass(frozen=True, eq=False, repr=False)
class JointProbability(Result):
    """The probability that one observation lies in a joint event; from :func:`joint_probability`.

    Attributes
    ----------
    log_estimate : float
        The natural logarithm of ``estimate``, which serves where a float would underflow.
    marginal : ndarray
        Each column's own probability, as given or as estimated from its level.
    extrapolated : bool
        False if the event holds enough rows to be counted.
    exceedances : int
        The number of rows that the estimate rests on.
    """

    log_estimate: float
    marginal: Floats
    extrapolated: bool
    exceedances: int
    _source: Counted | Extrapolated | _AtLevels
    _log_floor: float

    @property
    def _shown(self) -> tuple[str, ...]:  # type: ignore[override]
        first = "estimate" if self.log_estimate > _LEAST_LOG else "log_estimate"
        return first, "marginal", "extrapolated", "exceedances"

    @property
    def estimate(self) -> float:
        """The probability."""
        return _as_float(self.log_estimate)

    def log_confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return bounds on the natural logarithm of the probability.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            The logarithms.
        """
        floors = self._log_floor, self.log_estimate
        return ConfidenceInterval(
            *np.maximum(self._source.log_interval(confidence_level), floors).tolist()
        )

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return bounds on the probability. A lower bound too small for a float is zero.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            The probabilities.
        """
        low, high = self.log_confidence_interval(confidence_level)
        return ConfidenceInterval(float(np.exp(low)), _as_float(high))

    def return_period(self, *, per_year: float = 1.0) -> float:
        """Return the mean wait ``1 / (per_year * probability)``: by default, in observations.

        Parameters
        ----------
        per_year : float
            The number of observations in a year.

        Returns
        -------
        float
            The mean wait.
        """
        return 1 / (as_positive(per_year, "per_year") * self.estimate)

    def return_period_interval(
        self, confidence_level: float = 0.95, *, per_year: float = 1.0
    ) -> ConfidenceInterval:
        """Return bounds on the return period, for ``per_year`` observations in a year.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.
        per_year : float
            The number of observations in a year.

        Returns
        -------
        ConfidenceInterval
            Bounds on the mean wait.
        """
        rates = as_positive(per_year, "per_year") * np.array(
            self.confidence_interval(confidence_level)
        )
        with np.errstate(divide="ignore", over="ignore"):
            return ConfidenceInterval(*(1 / rates[::-1]).tolist())


def joint_probability(
    sample: ArrayLike,
    marginal: ArrayLike | None = None,
    *,
    levels: ArrayLike | None = None,
    quantile: float | None = None,
    at: ArrayLike = 1,
) -> JointProbability:
    """Estimate the probability that all columns are extreme at once, even beyond the data.

    W is homogeneous, so if the corner's cube of side h holds k of the n rows, that of side p
    has probability ``(k / n) (p / h)**(1 / η)``. η comes from the pivot on the same rows, and is
    at most 1. Unequal sides are first made equal, by a power of each coordinate. An event that
    holds k rows itself is counted.

    Parameters
    ----------
    sample : array_like of shape (n, d)
        One row per independent observation, in any units.
    marginal : float or sequence of floats, optional
        The event, by each column's own probability of being that extreme: 0.001 is beyond its
        0.999 quantile.
    levels : float or sequence of floats, optional
        The event, by the level that each column passes, in its units. A level among a column's
        4√n most extreme values, or past them, takes a generalised Pareto fit to those. The
        interval includes the margins' errors.
    quantile : float, optional
        The threshold, as for :func:`tail_dependence`. The default takes 1.15√n / (d - 1) rows.
    at : 0, 1 or a sequence of them
        The corner: 1 for a column's upper tail, 0 for its lower.

    Returns
    -------
    JointProbability
        The estimate, with intervals and return periods.

    References
    ----------
    Ledford and Tawn (1997), Modelling dependence within joint tail regions, *JRSS B* 59. Wadsworth
    and Tawn (2013), A new representation for multivariate tail probabilities, *Bernoulli* 19.

    Examples
    --------
    >>> sample = np.random.default_rng(0).normal(size=(5000, 2))
    >>> low, high = joint_probability(sample, (1e-3, 1e-4)).confidence_interval()
    >>> low < 1e-7 < high
    True
    """
    ranks = Ranks(sample, at)
    require_same_order(sample, marginal if levels is None else levels, "the event")
    if marginal is not None and levels is None:
        sides = per_column(marginal, ranks.dim, "marginal")
        if not ((sides > 0) & (sides < 1)).all():
            raise ValueError(
                f"marginal must lie strictly between 0 and 1, not {marginal!r}; "
                "for values in the data's units, use levels="
            )
        box = box_probability(ranks, np.log(sides), quantile)
        return _result(box, sides, box, known=True)
    if levels is None or marginal is not None:
        raise TypeError("state the event by either marginal or levels")

    turned = per_column(levels, ranks.dim, "levels") * ranks.signs
    beyond = ranks.columns < turned[:, None]
    if (hits := int(beyond.all(axis=0).sum())) >= max(usual_count(ranks.n, 1), 10):
        box = Counted(hits, ranks.n)
        return _result(box, beyond.mean(axis=1), box)
    margins = [margin(ranks.ordered[j], turned[j], j) for j in range(ranks.dim)]
    log_sides = np.array([side.log_estimate for side in margins])
    box = box_probability(ranks, log_sides, quantile)
    return _result(box, from_log(log_sides), _AtLevels(ranks, margins, quantile, box))


def _as_float(log: float) -> float:
    if log <= _LEAST_LOG:
        raise AccuracyError(
            f"exp({log:.6g}) is too small for a float; use log_estimate and log_confidence_interval"
        )
    return float(from_log(log))


def _result(
    box: Counted | Extrapolated,
    sides: Floats,
    source: Counted | Extrapolated | _AtLevels,
    *,
    known: bool = False,
) -> JointProbability:
    extrapolated = isinstance(box, Extrapolated)
    # Fréchet's bound: the other columns can take no more from the rarest than they leave out.
    rarest, *others = np.sort(sides)
    least = rarest - (1 - np.array(others)).sum()
    floor = float(np.log(least)) if least > 0 else -np.inf
    estimate = max(box.log_estimate, floor)
    return JointProbability(
        estimate, sides, extrapolated, box.hits, source, floor if known else -np.inf
    )
