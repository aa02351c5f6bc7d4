"""The tail of one column: its shape, the chance of a level, and return levels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, as_floats, as_number, as_positive
from pointproc.errors import NoFit
from pointproc.extremes.clusters import ExtremalIndex, storms_per_exceedance
from pointproc.extremes.column import tail_plots
from pointproc.extremes.column.fitted_end import FittedEnd
from pointproc.extremes.ranked_sample import RankedSample
from pointproc.extremes.return_periods import Probability, plain
from pointproc.inference.dependence import FromRows
from pointproc.intervals import ConfidenceInterval, in_quadrature

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ReturnLevel(FromRows):
    """The level that is passed once in a period, on average; arrays, for several periods.

    Attributes
    ----------
    estimate : float or ndarray
        In the sample's units.
    period : float or ndarray
        As it was asked for.
    """

    estimate: Any
    period: Any
    _bounds: Callable[[float], Floats]

    _shown = ("estimate", "period")

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return the profile-likelihood interval, widened for the error of the threshold's rate.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            Bounds on the level.
        """
        return ConfidenceInterval(*map(plain, self._bounds(confidence_level)))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TailFit(FromRows):
    """A generalised Pareto law for one column's excesses over a threshold; from :func:`fit_tail`.

    Attributes
    ----------
    shape, scale : float
        ξ and σ. A negative shape means that the law has an end.
    threshold : float
        In the sample's units.
    exceedances : int
        The number of values beyond it.
    """

    shape: float
    scale: float
    threshold: float
    exceedances: int
    _end: FittedEnd

    _shown = ("shape", "scale", "threshold", "exceedances")

    @property
    def standard_errors(self) -> dict[str, float]:
        """Those of ``"shape"`` and ``"scale"``, from the observed information."""
        if self.shape <= -0.5:
            raise NoFit("a shape of -1/2 or less has no standard error; use confidence_interval")
        return dict(zip(("shape", "scale"), self._end.fit.standard_errors, strict=True))

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return the profile-likelihood interval of the shape.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            The lower bound is minus infinity if it would reach -1, past which no likelihood tells.
        """
        low, high = self._end.fit.shape_interval(confidence_level, self._end.allowance)
        return ConfidenceInterval(low if low > -1 else -np.inf, high)

    def probability(self, level: ArrayLike) -> Probability:
        """Estimate the probability that one value lies strictly beyond a level.

        Parameters
        ----------
        level : float or array_like of shape (m,)
            In the sample's units. One within the threshold is counted, and needs no fit.

        Returns
        -------
        Probability
            With its interval and return period. Past the fitted end, the estimate is zero.
        """
        levels = as_floats(level, "level") * self._end.column.signs[0]
        parts = [self._end.probability(x) for x in levels.ravel()]
        return Probability(
            log_estimate=plain(np.reshape([x.log_estimate for x in parts], levels.shape)),
            n=self.n,
            inflation=plain(np.reshape([x.inflation for x in parts], levels.shape)),
            _log_bounds=partial(_each, [x.log_interval for x in parts], levels.shape),
            _ranks=self._end.column,
        )

    def return_level(
        self, period: ArrayLike, per_year: float = 1.0, *, storms: bool = False
    ) -> ReturnLevel:
        """Estimate the level that one row in ``period * per_year`` lies beyond.

        With k of n values beyond the threshold u, and m rows in the period, it is
        ``u + scale * ((m k / n)**shape - 1) / shape``.

        Parameters
        ----------
        period : float or array_like of shape (m,)
            In years.
        per_year : float
            The number of rows in a year. By default, periods are counted in rows.
        storms : bool
            Count a cluster of successive extreme rows as one event, by the extremal index.

        Returns
        -------
        ReturnLevel
            With its interval.
        """
        periods = as_floats(period, "period")
        index = storms_per_exceedance(self._end.column) if storms else None
        events = periods * as_positive(per_year, "per_year") * (index.estimate if index else 1)
        if (events <= 1).any():
            raise ValueError(f"a period must hold more than one {'storm' if storms else 'row'}")
        logs, sign = -np.log(events).ravel(), self._end.column.signs[0]
        bounds = [partial(_level_bounds, self._end, log, index) for log in logs]
        return ReturnLevel(
            estimate=plain(sign * np.reshape([self._end.level(x) for x in logs], periods.shape)),
            period=plain(periods),
            n=self.n,
            inflation=self.inflation,
            _bounds=partial(_each, bounds, periods.shape),
        )

    def plot(
        self, ax: "Axes | None" = None, *, per_year: float = 1.0, confidence_level: float = 0.95
    ) -> "Axes":
        """Draw the return level against the period, with its band and the data.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.
        per_year : float
            The number of rows in a year.
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        return tail_plots.return_levels(
            ax, self._end, as_positive(per_year, "per_year"), confidence_level
        )

    def plot_quantiles(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the values beyond the threshold against the fitted quantiles.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        return tail_plots.quantiles(ax, self._end)

    def plot_probabilities(self, ax: "Axes | None" = None) -> "Axes":
        """Draw their fitted probabilities against the observed shares.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        return tail_plots.probabilities(ax, self._end)

    def plot_density(self, ax: "Axes | None" = None) -> "Axes":
        """Draw their histogram with the fitted density.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        return tail_plots.density(ax, self._end)

    def plot_thresholds(
        self, ax: "Axes | None" = None, *, confidence_level: float = 0.95
    ) -> "Axes":
        """Draw the shape and its band against the threshold, to see where it settles.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        return tail_plots.thresholds(ax, self._end, confidence_level)


def fit_tail(
    sample: ArrayLike,
    threshold: float | None = None,
    *,
    at: int = 1,
    rows: str = "auto",
    groups: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> TailFit:
    """Fit the Poisson limit at one end of one column, by maximum likelihood.

    In any domain of attraction, the values beyond a high threshold u are nearly Poisson, with
    ``P(Y > u + x | Y > u) = (1 + shape * x / scale)**(-1 / shape)``.

    Parameters
    ----------
    sample : array_like of shape (n,)
        One value for each observation, in order of time if they have one.
    threshold : float, optional
        By default, 3√n values lie beyond it, or all those before a heap of ties such as dry days.
    at : {1, 0}
        1 for the upper tail, and 0 for the lower.
    rows : {"auto", "independent", "serial"}
        Whether the rows' order is one in time. By default, intervals widen if the extreme rows
        cluster significantly, unless the table is sorted by one of its columns.
    groups : array_like of shape (n,), optional
        A label for each row, where rows depend within groups and not in time.
    nan_policy : {"raise", "omit"}
        With "omit", incomplete rows are dropped, and the others keep their order.

    Returns
    -------
    TailFit
        With probabilities, return levels and plots.

    Raises
    ------
    NoFit
        If the values beyond the threshold are too few or too tied, or end in a code for "missing".

    References
    ----------
    Davison and Smith (1990), Models for exceedances over high thresholds, *JRSS B* 52. Fawcett and
    Walshaw (2007), Improved estimation for temporally clustered extremes, *Environmetrics* 18.

    Examples
    --------
    >>> sample = np.random.default_rng(0).exponential(size=10_000)
    >>> low, high = fit_tail(sample).return_level(100, per_year=365).confidence_interval()
    >>> bool(low < np.log(36_500) < high)
    True
    """
    column = RankedSample.single(sample, at, rows, groups, nan_policy)
    sign = float(column.signs[0])
    end = FittedEnd(column, None if threshold is None else sign * as_number(threshold, "threshold"))
    return TailFit(
        shape=end.fit.shape,
        scale=end.fit.scale,
        threshold=sign * end.threshold,
        exceedances=end.count,
        n=column.n,
        inflation=end.fit.inflation,
        _end=end,
    )


def _each(
    bounds: Sequence[Callable[[float], Floats]], shape: tuple[int, ...], level: float
) -> Floats:
    """Return several intervals as one array, of the lower ends and the upper ones."""
    return np.reshape([at(level) for at in bounds], (-1, 2)).T.reshape(2, *shape)


def _level_bounds(
    end: FittedEnd, log_chance: float, index: ExtremalIndex | None, confidence_level: float
) -> Floats:
    ends = end.level_interval(log_chance, confidence_level)
    if index is not None:
        moves = np.log(index.estimate) - np.log(index.confidence_interval(confidence_level))[::-1]
        ends = in_quadrature(
            end.level(log_chance), ends, [end.level(log_chance + x) for x in moves]
        )
        # Clusters may thin out above the threshold, until each row is a storm of its own.
        ends[0] = end.level_interval(log_chance + np.log(index.estimate), confidence_level)[0]
    return np.sort(ends * end.column.signs[0])
