"""The coefficient of tail dependence η: one over the index of the mass at a corner."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util import drawing
from pointproc._util.checks import Floats
from pointproc.errors import NoFit
from pointproc.extremes import calibration
from pointproc.extremes.corner.tail import FEWEST_FOR_PIVOT, Tail, frechet, nearest_rows
from pointproc.extremes.ranked_sample import RankedSample
from pointproc.extremes.tied_ranks import require_small_heaps
from pointproc.inference.dependence import FromRows
from pointproc.inference.pareto import FEWEST_EXCESSES, ParetoFit
from pointproc.inference.thresholds import usual_count
from pointproc.intervals import ConfidenceInterval

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class TailDependence(FromRows):
    """An estimate of η, from :func:`tail_dependence`.

    Attributes
    ----------
    eta : float
        The estimate. Sampling error can take it outside (0, 1], and it is not clipped.
    standard_error : float
        From the observed information; for ``"pivot"`` that is ``eta / √exceedances``.
        It allows for dependent rows, except that of the published recipe, ``"gpd"``.
    method : str
        The estimator that was used.
    quantile : float
        Where the threshold lies among the rows.
    exceedances : int
        The number of rows beyond it.
    """

    eta: float
    standard_error: float
    method: str
    quantile: float
    exceedances: int
    _tail: Tail
    _fit: ParetoFit | None

    _shown = ("eta", "standard_error", "method", "quantile", "exceedances")

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return the profile-likelihood interval, or the pivot's equal-tailed one.

        ``"gpd"`` has none where rounding would take its level away.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            Bounds on η.
        """
        if self.method == "gpd":
            require_small_heaps(self._tail.ties)
        if self._fit is not None:
            allowance = 0.0 if self.method == "gpd" else calibration.ETA_ALLOWANCE
            return self._fit.shape_interval(confidence_level, allowance)
        low, high = self._tail.index_interval(confidence_level)
        return ConfidenceInterval(1 / high, 1 / low)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the count in the corner's cube against its side, as observed and as fitted.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        ax = drawing.axes(ax, "side of the cube at the corner", "rows in the cube")
        fitted = self.exceedances * np.exp(self._log_shares(np.unique(self._tail.distances)))
        return self._tail.plot_counts(ax, fitted, rf"fitted, $\eta$ = {self.eta:.2f}")

    def _log_shares(self, sides: Floats) -> Floats | list[float]:
        if self._fit is None:
            return np.log(sides / self._tail.radius) / self.eta
        return [self._fit.log_survival(x) for x in frechet(sides) - frechet(self._tail.radius)]


def tail_dependence(
    sample: ArrayLike,
    quantile: float | None = None,
    method: str | None = None,
    *,
    at: ArrayLike = 1,
    rows: str = "auto",
    groups: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> TailDependence:
    """Estimate η, where all columns are in their most extreme share h with chance ~ h**(1/η).

    Asymptotic dependence has η = 1, and d independent columns have η = 1/d. Each row is reduced
    to its distance r from the corner, the largest of its coordinates in :func:`corner_path`.

    Parameters
    ----------
    sample : array_like of shape (n, d)
        One row per observation, in any units.
    quantile : float, optional
        The threshold, as a quantile of the rows: at 0.8, the nearest fifth is used. By default
        the pivot takes √n rows. A Pareto fit takes 4√n, or down to 2√n where those would lie
        farther out than they do for two independent columns.
    method : {"gpd-spread", "gpd", "pivot"}, optional
        ``"gpd"`` is the published recipe: the shape of a generalised Pareto law, fitted by
        maximum likelihood to the excesses of ``-1 / log(1 - r)``, with ties at their average
        rank. ``"gpd-spread"`` first spaces tied rows evenly over the ranks that they share, so
        that rounding does not bias it. ``"pivot"`` spreads them too, and is Hill's estimator:
        for the k distances below a threshold h, ``sum(log(h / r)) / η`` is Gamma(k) in the
        Poisson limit. It is more precise, and more biased. The default is ``"gpd-spread"``,
        or ``"pivot"`` below 250 rows.
    at : 0, 1 or a sequence of them
        The corner: 1 for a column's upper tail, 0 for its lower.
    rows, groups, nan_policy
        How the rows depend, and what to do with missing values; see :func:`fit_tail`.

    Returns
    -------
    TailDependence
        The estimate, with its interval and a plot.

    Raises
    ------
    ValueError
        If too few rows lie beyond the threshold, or too many of them tie.

    References
    ----------
    Ledford and Tawn (1996), Statistics for near independence in multivariate extreme values,
    *Biometrika* 83.

    Examples
    --------
    >>> sample = np.random.default_rng(0).normal(size=(5000, 2))  # η = 1/2
    >>> result = tail_dependence(sample)
    >>> low, high = result.confidence_interval()
    >>> result.method, low < 0.5 < high < 1
    ('gpd-spread', True)
    """
    ranks = RankedSample.joint(sample, at, rows, groups, nan_policy)
    method = as_method(method, ranks.n)
    if method == "pivot":
        return estimate_eta(
            ranks,
            Tail.choose(ranks, quantile, usual_count(ranks.n, calibration.PIVOT_ROWS)),
            method,
        )
    return estimate_eta(ranks, pareto_tail(ranks, quantile, spread=method != "gpd"), method)


def as_method(method: str | None, n: int) -> str:
    """Return the method's name, or the default one for n rows."""
    if method is None:
        return "gpd-spread" if n >= calibration.FEWEST_ROWS_FOR_GPD else "pivot"
    if method not in ("gpd-spread", "gpd", "pivot"):
        raise ValueError(f"method must be 'gpd-spread', 'gpd' or 'pivot', not {method!r}")
    return method


def pareto_tail(ranks: RankedSample, quantile: float | None, *, spread: bool = True) -> Tail:
    """Return the tail at a quantile, or 2√n to 4√n rows: fewer in a wide cube, for its bias."""
    least, most = (ranks.usable(usual_count(ranks.n, x)) for x in calibration.PARETO_ROWS)
    if quantile is not None:
        return Tail.choose(ranks, quantile, most, spread=spread)
    nearest = nearest_rows(ranks, most + 1, spread=spread)
    near = np.searchsorted(nearest.distances, math.sqrt(most / ranks.n))
    return Tail.holding(int(np.clip(near, least, most)), nearest)


def estimate_eta(ranks: RankedSample, tail: Tail, method: str) -> TailDependence:
    """Return one method's estimate from the rows of a tail."""
    tail = tail.inflated(ranks)
    if method == "pivot":
        eta = 1 / tail.checked(FEWEST_FOR_PIVOT).index
        error, fit = eta / math.sqrt(len(tail) / tail.inflation), None
    else:
        fit = ParetoFit(tail.checked(FEWEST_EXCESSES).excesses, tail.inflation)
        if not fit.is_interior:
            raise NoFit(
                f"the Pareto likelihood of the {len(tail)} excesses has no maximum: they are "
                "too few, or the sample keeps away from this corner. Try a lower quantile, "
                "another corner or method='pivot'"
            )
        eta, error = fit.shape, fit.standard_errors[0]
        if method == "gpd":  # the published recipe's own figure
            error /= math.sqrt(tail.inflation)
    return TailDependence(
        eta, error, method, tail.quantile, len(tail), tail, fit, n=ranks.n, inflation=tail.inflation
    )
