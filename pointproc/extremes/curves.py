"""χ, χ̄ and η against the threshold, with pointwise bands."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util import drawing
from pointproc._util.checks import Floats, Integers, as_floats, one_or_many
from pointproc._util.progress import progress
from pointproc.errors import NoFit
from pointproc.extremes.corner.tail import Tail, nearest_rows
from pointproc.extremes.eta import TailDependence, as_method, estimate_eta
from pointproc.extremes.rank_path import path_within
from pointproc.extremes.ranked_sample import RankedSample
from pointproc.inference.binomial import binomial_interval
from pointproc.inference.dependence import FromRows
from pointproc.intervals import ConfidenceInterval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Band: TypeAlias = Callable[[float], ArrayLike]

_STEPS = 40
_TICKS = (0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999, 0.99999)
# Each coefficient's label, and its value under the hypothesis that its plot is read for.
_PLOTS = {"chi": (r"$\chi$", 0), "chi_bar": (r"$\bar\chi$", 1), "eta": (r"$\eta$", 1)}


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdCurve(FromRows):
    """A coefficient at several thresholds. For a single quantile, the arrays are numbers.

    Attributes
    ----------
    name : {"chi", "chi_bar", "eta"}
        The coefficient.
    quantile, estimate : ndarray
        The thresholds, and the coefficient at each.
    exceedances : ndarray
        The number of rows beyond each threshold.
    """

    name: str
    quantile: Any
    estimate: Any
    exceedances: Any
    _band: Band

    _shown = ("name", "quantile", "estimate")

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return a band that holds at each threshold, not at all of them at once.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            Of the shape of ``estimate``.
        """
        ends = np.asarray(self._band(confidence_level))
        return ConfidenceInterval(*(ends if np.ndim(self.quantile) else ends.ravel().tolist()))

    def plot(self, ax: "Axes | None" = None, *, confidence_level: float = 0.95) -> "Axes":
        """Draw the estimate and its band against the quantile.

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
        label, reference = _PLOTS[self.name]
        table = np.vstack([self.quantile, self.estimate, self._band(confidence_level)])
        x, y, low, high = table[:, np.argsort(table[0])]
        ax = drawing.axes(ax, "quantile", label)
        ax.axhline(reference, color="grey", linewidth=0.8)
        drawing.curve(ax, x, y, label, "o" if len(x) == 1 else "")
        drawing.band(ax, x, low, high)
        ax.set_xscale("logit")
        ticks = [tick for tick in _TICKS if x[0] <= tick <= x[-1]]
        if len(ticks) < 4:
            ticks = [tick for tick in (*_TICKS, 0.75, 0.97, 0.997) if x[0] <= tick <= x[-1]]
        ticks = sorted(ticks) if len(ticks) > 1 else [x[0], x[-1]]
        ax.set_xticks(ticks, [f"{tick:.5g}" for tick in ticks])
        ax.minorticks_off()
        return ax


def chi(
    sample: ArrayLike,
    quantile: ArrayLike | None = None,
    *,
    at: ArrayLike = 1,
    rows: str = "auto",
    groups: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> ThresholdCurve:
    """Estimate ``χ(q) = P(all columns are beyond their q-quantiles) / (1 - q)``.

    It tends to a positive limit under asymptotic dependence, and else to zero. The estimate is
    the number of such rows over the number m beyond the quantile in one column, and the band is
    the exact binomial one. Where ties make m differ by column, it is their geometric mean,
    and the band widens by as much as they move the threshold.

    Parameters
    ----------
    sample : array_like of shape (n, d)
        One row per observation, in any units.
    quantile : float or sequence of floats, optional
        Marginal quantiles, counted towards the corner. By default up to 40, from the median to
        where ten values are left.
    at : 0, 1 or a sequence of them
        The corner: 1 for a column's upper tail, 0 for its lower.
    rows, groups, nan_policy
        How the rows depend, and what to do with missing values; see :func:`fit_tail`.

    Returns
    -------
    ThresholdCurve
        The estimates, with their band.

    References
    ----------
    Coles, Heffernan and Tawn (1999), Dependence measures for extreme value analyses, *Extremes* 2.

    Examples
    --------
    >>> chi([[1, 1], [2, 3], [3, 2], [4, 4]], 0.5)
    ThresholdCurve(name='chi', quantile=0.5, estimate=0.5)
    """
    ranks = RankedSample.joint(sample, at, rows, groups, nan_policy)
    quantiles, joint, marginal, inflations, band = _counts(ranks, quantile)
    return _curve("chi", quantile, quantiles, joint / marginal, joint, band, ranks.n, inflations)


def chi_bar(
    sample: ArrayLike,
    quantile: ArrayLike | None = None,
    *,
    at: ArrayLike = 1,
    rows: str = "auto",
    groups: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> ThresholdCurve:
    """Estimate ``χ̄(q) = (d log(1 - q) / log P(all are beyond) - 1) / (d - 1)``.

    It is 0 for independent columns and tends to ``(d η - 1) / (d - 1)``, which is 1 under
    asymptotic dependence. With no row beyond the threshold it is at its least, -1 / (d - 1).
    The parameters are those of :func:`chi`, and the band is the image of its band.

    Parameters
    ----------
    sample : array_like of shape (n, d)
        One row per observation, in any units.
    quantile : float or sequence of floats, optional
        As for :func:`chi`.
    at : 0, 1 or a sequence of them
        The corner: 1 for a column's upper tail, 0 for its lower.
    rows, groups, nan_policy
        How the rows depend, and what to do with missing values; see :func:`fit_tail`.

    Returns
    -------
    ThresholdCurve
        The estimates, with their band.

    References
    ----------
    Coles, Heffernan and Tawn (1999), Dependence measures for extreme value analyses, *Extremes* 2.

    Examples
    --------
    >>> chi_bar([[1, 1], [2, 3], [3, 2], [4, 4]], 0.5)
    ThresholdCurve(name='chi_bar', quantile=0.5, estimate=0)
    """
    ranks = RankedSample.joint(sample, at, rows, groups, nan_policy)
    quantiles, joint, marginal, inflations, band = _counts(ranks, quantile)
    convert = partial(_chi_to_bar, marginal / ranks.n, ranks.dim)
    band = partial(_converted_band, convert, band)
    return _curve(
        "chi_bar", quantile, quantiles, convert(joint / marginal), joint, band, ranks.n, inflations
    )


@progress("fitting")
def eta_curve(
    sample: ArrayLike,
    quantile: ArrayLike | None = None,
    method: str | None = None,
    *,
    at: ArrayLike = 1,
    rows: str = "auto",
    groups: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> ThresholdCurve:
    """Estimate η at many thresholds, to see where it settles.

    The parameters are those of :func:`tail_dependence`, but ``quantile`` may be a sequence. By
    default there are up to 40, from 50√n rows (at most n / 2) to √n, less any with no fit.

    Parameters
    ----------
    sample : array_like of shape (n, d)
        One row per observation, in any units.
    quantile : float or sequence of floats, optional
        The thresholds.
    method : {"gpd-spread", "gpd", "pivot"}, optional
        As for :func:`tail_dependence`.
    at : 0, 1 or a sequence of them
        The corner: 1 for a column's upper tail, 0 for its lower.
    rows, groups, nan_policy
        How the rows depend, and what to do with missing values; see :func:`fit_tail`.

    Returns
    -------
    ThresholdCurve
        The estimates, with their band.

    Examples
    --------
    >>> sample = np.random.default_rng(0).normal(size=(5000, 2))
    >>> eta_curve(sample, [0.8, 0.9], "pivot").estimate.round(1)
    array([0.5, 0.5])
    """
    ranks = RankedSample.joint(sample, at, rows, groups, nan_policy)
    n, method = ranks.n, as_method(method, ranks.n)
    if quantile is None:
        fits = _fits_where_possible(ranks, method)
        quantiles = np.array([fit.quantile for fit in fits])
    else:
        quantiles = _as_quantiles(quantile)
        nearest = nearest_rows(ranks, int(n * (1 - quantiles.min())) + 2, spread=method != "gpd")
        fits = [estimate_eta(ranks, Tail.beyond(q, nearest), method) for q in quantiles]
    estimates, counts = np.array([x.eta for x in fits]), np.array([x.exceedances for x in fits])
    return _curve(
        "eta",
        quantile,
        quantiles,
        estimates,
        counts,
        partial(_eta_band, fits),
        n,
        np.array([x.inflation for x in fits]),
    )


def _fits_where_possible(ranks: RankedSample, method: str) -> list[TailDependence]:
    # A fit takes time and memory in step with its rows, and so low a threshold shows only bias.
    root = ranks.n**0.5
    most = ranks.usable(int(min(ranks.n / 2, 50 * root)))
    counts = np.geomspace(most, min(most, root), _STEPS).astype(int)
    nearest = nearest_rows(ranks, counts[0] + 1, spread=method != "gpd")
    lowest, *others = (Tail.holding(k, nearest) for k in np.unique(counts)[::-1])
    fits = [estimate_eta(ranks, lowest, method)]
    for tail in others:
        with suppress(NoFit):
            fits.append(estimate_eta(ranks, tail, method))
    return fits


def _eta_band(fits: list[TailDependence], confidence_level: float) -> Floats:
    return np.transpose([fit.confidence_interval(confidence_level) for fit in fits])


def _as_quantiles(quantile: ArrayLike) -> Floats:
    quantiles = np.atleast_1d(as_floats(quantile, "quantile"))
    if quantiles.ndim > 1 or not len(quantiles) or not ((quantiles > 0) & (quantiles < 1)).all():
        raise ValueError(f"quantile must hold numbers strictly between 0 and 1, not {quantile!r}")
    return quantiles


def _counts(
    ranks: RankedSample, quantile: ArrayLike | None
) -> tuple[Floats, Integers, Floats, Floats, Band]:
    """Return the quantiles, the rows and one column's values beyond each, inflations, a band."""
    if quantile is None:
        quantiles = np.unique(1 - np.geomspace(min(10 / ranks.n, 0.5), 0.5, _STEPS))
    else:
        quantiles = _as_quantiles(quantile)
    sides = np.outer(1 - quantiles, np.ones(ranks.dim))
    counts = ranks.marginal_counts(sides)
    splits = ((counts > 0) & (counts < ranks.n)).all(axis=1)
    if not splits.any() or (quantile is not None and not splits.all()):
        raise ValueError(
            f"the quantile {quantiles[~splits][0]:.6g} leaves all {ranks.n} values of a column "
            "on one side; choose one nearer the median"
        )
    counts = counts[splits]
    corners, least = counts / (ranks.n + 1), counts.min(axis=1, keepdims=True)
    marginal = least[:, 0] * np.exp(np.log(counts / least).mean(axis=1))
    joint = path_within(ranks, corners.max(axis=0))(corners)
    tie_mismatch = np.abs(ranks.mismatch(sides[splits])).sum(axis=1)
    inflations = np.array([ranks.inflation(count) for count in joint])
    effective = joint / inflations, marginal / inflations
    band = partial(binomial_interval, *effective, tie_mismatch=tie_mismatch)
    return quantiles[splits], joint, marginal, inflations, band


def _chi_to_bar(shares: Floats, dim: int, chis: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return (dim * np.log(shares) / np.log(shares * chis) - 1) / (dim - 1)


def _converted_band(convert: Callable[[Floats], Floats], band: Band, level: float) -> Floats:
    return convert(np.array(band(level)))


def _curve(
    name: str,
    asked: ArrayLike | None,
    quantiles: Floats,
    estimates: Floats,
    counts: Any,
    band: Band,
    n: int,
    inflations: Floats,
) -> ThresholdCurve:
    single = asked is not None and np.ndim(asked) == 0
    quantile, estimate, count = (one_or_many(x, single) for x in (quantiles, estimates, counts))
    return ThresholdCurve(
        name, quantile, estimate, count, band, n=n, inflation=one_or_many(inflations, single)
    )
