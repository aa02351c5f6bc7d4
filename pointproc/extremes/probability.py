"""The probability and the return period of a joint event."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, require_same_order
from pointproc.extremes.corner.event import Event
from pointproc.extremes.ranked_sample import RankedSample
from pointproc.extremes.return_periods import Probability
from pointproc.normalisation.ranks import per_column


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class JointProbability(Probability):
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

    marginal: Floats
    extrapolated: bool
    exceedances: int

    _shown = ("estimate", "marginal", "extrapolated", "exceedances")  # type: ignore[assignment]


def joint_probability(
    sample: ArrayLike,
    marginal: ArrayLike | None = None,
    *,
    levels: ArrayLike | None = None,
    quantile: float | None = None,
    at: ArrayLike = 1,
    rows: str = "auto",
    groups: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> JointProbability:
    """Estimate the probability that all columns are extreme at once, even beyond the data.

    W is homogeneous, so if the corner's cube of side h holds k of the n rows, that of side p
    has probability ``(k / n) (p / h)**(1 / η)``. η comes from the pivot on the same rows, and is
    at most 1. Unequal sides are first made equal, by a power of each coordinate. An event that
    holds k rows itself is counted. In up to four columns, nested events get estimates in order.

    Parameters
    ----------
    sample : array_like of shape (n, d)
        One row per observation, in any units.
    marginal : float or sequence of floats, optional
        The event, by each column's own probability of being that extreme: 0.001 is beyond its
        0.999 quantile.
    levels : float or sequence of floats, optional
        The event, by the level that each column passes, in its units. Each level's own probability
        is that of :func:`fit_tail`, and the interval includes those errors.
    quantile : float, optional
        The threshold, as for :func:`tail_dependence`. The default takes 1.15√n / (d - 1) rows.
    at : 0, 1 or a sequence of them
        The corner: 1 for a column's upper tail, 0 for its lower.
    rows, groups, nan_policy
        How the rows depend, and what to do with missing values; see :func:`fit_tail`.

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
    >>> import numpy as np
    >>> sample = np.random.default_rng(0).normal(size=(5000, 2))
    >>> low, high = joint_probability(sample, (1e-3, 1e-4)).confidence_interval()
    >>> low < 1e-7 < high
    True
    """
    ranks = RankedSample.joint(sample, at, rows, groups, nan_policy)
    require_same_order(sample, marginal if levels is None else levels, "the event")
    if marginal is not None and levels is None:
        sides = per_column(marginal, ranks.dim, "marginal")
        if not ((sides > 0) & (sides < 1)).all():
            raise ValueError(
                f"marginal must lie strictly between 0 and 1, not {marginal!r}; "
                "for values in the data's units, use levels="
            )
        event = Event.by_chances(ranks, sides, quantile)
    elif levels is not None and marginal is None:
        event = Event.by_levels(
            ranks, per_column(levels, ranks.dim, "levels") * ranks.signs, quantile
        )
    else:
        raise TypeError("state the event by either marginal or levels")
    return JointProbability(
        log_estimate=event.log_estimate,
        marginal=event.sides,
        extrapolated=event.is_extrapolated,
        exceedances=event.box.hits,
        n=ranks.n,
        inflation=event.box.inflation,
        _log_bounds=event.log_interval,
        _ranks=ranks,
    )
