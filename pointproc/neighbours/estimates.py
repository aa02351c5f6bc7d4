"""The density at one point or many, with intervals from the limit's pivot."""

import warnings
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from pointproc._util.checks import Floats, one_or_many, require_same_order
from pointproc._util.progress import progress
from pointproc.errors import AccuracyError
from pointproc.geometry.search.nearest import overlapping_pair
from pointproc.inference.dependence import FromRows
from pointproc.inference.samples.prepared import PreparedSample
from pointproc.intervals import ConfidenceInterval, each_tail
from pointproc.laws import Law, ProductLaw, as_law
from pointproc.neighbours import density_plots
from pointproc.neighbours.neighbourhoods.query import Neighbourhoods, Query

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LOG_RANGE = 708  # of a normal float


@dataclass(frozen=True, eq=False, repr=False)
class NeighbourDensity(FromRows):
    """Estimates of a density f: numbers for one point, and arrays of shape ``(m,)`` for several.

    Attributes
    ----------
    at : ndarray of shape (m, d)
        The queries.
    k, n : int
        The number of neighbours, and the size of the sample.
    method : str
        The estimator that was used.
    """

    at: Floats
    k: int
    method: str
    _balls: Neighbourhoods = field(kw_only=True)
    _is_single: bool = field(kw_only=True)

    @property
    def log_estimate(self) -> Any:
        """The log of the estimate, which is in range in any dimension and any units."""
        return one_or_many(self._balls.pivot.log_estimate, self._is_single)

    @property
    def estimate(self) -> Any:
        """``(count - 1) / (n V)``, for a neighbourhood of volume V that holds ``count`` points."""
        return one_or_many(exp(self._balls.pivot.log_estimate), self._is_single)

    @property
    def answered(self) -> Any:
        """Whether a point has an estimate. It is NaN where the neighbours are too tied for one."""
        return one_or_many(~self._balls.is_tied, self._is_single)

    @property
    def widened(self) -> Any:
        """Whether the neighbours show an edge, a slope or a bend, for which the interval allows."""
        return one_or_many(self._balls.allowance.max(axis=0), self._is_single) > 0

    def confidence_interval(
        self, confidence_level: float = 0.95, *, simultaneous: bool = False, widen: bool = True
    ) -> ConfidenceInterval:
        """Return the quantiles of Gamma(count), divided by n V.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.
        simultaneous : bool
            Cover at all the points at once. By Bonferroni's bound, overlaps do not matter.
        widen : bool
            Allow for bias and for dependent rows. False gives the bare formula.

        Returns
        -------
        ConfidenceInterval
            Numbers for one point, and arrays for several.
        """
        logs = self._log_bounds(confidence_level, simultaneous, widen)
        return ConfidenceInterval(*(one_or_many(exp(end), self._is_single) for end in logs))

    def log_confidence_interval(
        self, confidence_level: float = 0.95, *, simultaneous: bool = False, widen: bool = True
    ) -> ConfidenceInterval:
        """Return the logs of :meth:`confidence_interval`.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.
        simultaneous : bool
            As for :meth:`confidence_interval`.
        widen : bool
            Likewise.

        Returns
        -------
        ConfidenceInterval
            The logarithms.
        """
        logs = self._log_bounds(confidence_level, simultaneous, widen)
        return ConfidenceInterval(*(one_or_many(end, self._is_single) for end in logs))

    def _log_bounds(self, level: float, simultaneous: bool, widen: bool) -> ConfidenceInterval:
        if simultaneous:
            level = 1 - 2 * each_tail(level) / max(len(self.at), 1)
        pivot = self._balls.pivot
        if widen and np.any(self.inflation > 1):
            pivot = pivot.inflated(self._balls.inflation)
        low, high = pivot.log_interval(level)
        down, up = self._balls.allowance if widen else (0, 0)
        return ConfidenceInterval(low - down, high + up)

    def ratio_law(self) -> Law:
        """Return the joint limit law of the ratios of the estimates to the density.

        They are independent, and each is ``(count - 1) / Gamma(count)``: its mean is 1 and its
        variance ``1 / (count - 2)``. Neighbourhoods that overlap are refused.

        Returns
        -------
        Law
            With one coordinate for each point.

        References
        ----------
        Dabrowski, Ivanoff and Kulik, *Poisson limits for empirical point processes*, Corollary 4.2.

        Examples
        --------
        >>> law = density(np.sqrt(np.arange(100)), at=[5, 8], k=2).ratio_law()
        >>> round(law.mass(at=(0, 0), offset=(1, 1)), 4)  # both too low: (2 / e)**2
        0.5413
        """
        if np.isinf(self._balls.pivot.log_exposure).any():
            raise ValueError("a point is outside the support, where the ratio would be 0 / 0")
        if np.any(self.inflation > 1):
            raise ValueError("the law is that of independent rows, and these were found to depend")
        require_disjoint(self._balls.answered(self.at), self.at)
        count = np.asarray(self._balls.pivot.count)
        return ProductLaw([as_law(stats.invgamma(count, scale=count - 1))] * len(self.at))

    def plot(self, ax: "Axes | None" = None, *, confidence_level: float = 0.95) -> "Axes":
        """Draw the estimates with their pointwise band.

        Points that share all coordinates but one are drawn along that one. Those that share all
        but two make a map of the estimates, and others are drawn in order.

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
        logs = self._balls.pivot.log_estimate, *self._log_bounds(confidence_level, False, True)
        labels = f"estimate, k = {self.k}", f"{100 * confidence_level:g}% interval"
        return density_plots.draw(ax, self.at, exp(np.array(logs)), labels)

    def __repr__(self) -> str:
        shown = f"{len(self.at)} points, {self._balls.allowance.any(axis=0).sum()} widened"
        if unanswered := self._balls.is_tied.sum():
            shown += f", {unanswered} unanswered"
        if self._is_single:
            is_plain = abs(self.log_estimate) < _LOG_RANGE - 50 or self.log_estimate == -np.inf
            name, value = "log_estimate", self.log_estimate
            low, high = self.log_confidence_interval()
            if is_plain:
                name, (value, low, high) = "estimate", np.exp([value, low, high])
            shown = f"{name}={value:.4g}, 95% interval=({low:.4g}, {high:.4g})"
        shown += f", k={self.k}, n={self.n}, method={self.method!r}{self._dependence}"
        return f"NeighbourDensity({shown})"


def exp(logs: Floats) -> Floats:
    """Return the exponential, unless it would overflow or silently become zero."""
    if len(beyond := logs[(np.abs(logs) > _LOG_RANGE) & np.isfinite(logs)]):
        raise AccuracyError(
            f"exp({beyond[0]:.6g}) is beyond the range of a float; use the result's logarithms"
        )
    return np.exp(logs)


def require_disjoint(balls: Neighbourhoods, at: Floats) -> None:
    """Raise if two neighbourhoods overlap."""
    if pair := overlapping_pair(balls.centres, balls.radii):
        raise ValueError(
            f"the neighbourhoods of {at[pair[0]].tolist()} and {at[pair[1]].tolist()} overlap, so "
            "their estimates are not independent; move the points apart or lower k"
        )


@progress("estimating")
def density(
    sample: ArrayLike,
    at: ArrayLike,
    k: int | None = None,
    support: ArrayLike | None = None,
    scale: ArrayLike | None = None,
    *,
    method: str = "ball",
    workers: int = -1,
    rows: str = "auto",
    groups: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> NeighbourDensity:
    """Estimate a density from nearest neighbours, with intervals that hold at any fixed k.

    If V is the volume of the smallest ball that holds k of the n points, ``n f V`` tends to
    Gamma(k). The estimate ``(k - 1) / (n V)`` is unbiased in that limit.

    Parameters
    ----------
    sample : array_like of shape (n, d) or (n,)
        One row for each observation. Rounded columns are recognised, and spread over their cells.
        Constant columns are no dimensions: the density is that of the others.
    at : array_like of shape (d,) or (m, d); on a line, a number or shape (m,)
        A point of the sample is left out of its own neighbours.
    k : int, optional
        At least 2, or 1 for the two-sided method. By default, :func:`default_k` points in all.
    support : sequence of (lo, hi), optional
        A box; V is then the exact volume of the ball inside it. Infinite bounds say that there
        is no edge. If it is unknown, the bounding box stands in, and intervals widen at edges.
    scale : float or array_like of shape (d,), optional
        The length that counts as 1 on each axis; 1 is the Euclidean ball. By default it is each
        column's typical spread, and strongly correlated columns are whitened unless the
        support has a face. The result is in the sample's own units in every case.
    method : {"ball", "two-sided"}
        On a line, "two-sided" takes V from the kth neighbour below to the kth above, and so
        2k points in place of k. With k = 1 it is the naive estimator ``1 / (n V)``.
    workers : int
        Threads for a large search in two or more dimensions; -1 is one for each core.
    rows : {"auto", "independent", "serial"}
        Whether the rows' order is one in time. By default, intervals widen if the nearest points
        cluster significantly in it, unless the table is sorted by one of its columns.
    groups : array_like of shape (n,), optional
        A label for each row, where rows depend within groups and not in time.
    nan_policy : {"raise", "omit"}
        With "omit", incomplete rows are dropped, and the others keep their order.

    Returns
    -------
    NeighbourDensity
        The estimates, with intervals and a plot. If ties leave some of several points without an
        answer, a warning names them, and their values are NaN.

    References
    ----------
    Dabrowski, Ivanoff and Kulik, *Poisson limits for empirical point processes*, Corollary 4.2.
    Loftsgaarden and Quesenberry (1965), A nonparametric estimate of a multivariate density
    function, *Annals of Mathematical Statistics* 36.

    Examples
    --------
    >>> density([0, 1, 4], at=2, k=1, method="two-sided").estimate  # 1 / (3 * 3)
    0.111...
    >>> sample = np.random.default_rng(0).random((2000, 2))
    >>> density(sample, at=(0, 0.5), support=[(0, 1), (0, 1)])
    NeighbourDensity(estimate=..., 95% interval=(0..., 1...), k=23, n=2000, method='ball')
    """
    require_same_order(sample, at, "at")
    query = Query(
        PreparedSample.of(sample, support, rows, groups, nan_policy), at, k, scale, method
    )
    balls = query.measure(workers)
    if balls.is_tied.all():
        balls.answered(query.at)
    if len(tied := np.flatnonzero(balls.is_tied)):
        warnings.warn(
            f"{len(tied)} of the {len(query.at)} points, first those in rows {tied[:5].tolist()}, "
            "have neighbours with too many ties to come from a density. Their estimates are NaN, "
            "and `answered` is False there",
            RuntimeWarning,
            stacklevel=2,
        )
    query.at.flags.writeable = False
    return NeighbourDensity(
        query.at,
        query.k,
        method,
        n=query.sample.size,
        inflation=one_or_many(balls.inflation, query.is_single),
        _balls=balls,
        _is_single=query.is_single,
    )
