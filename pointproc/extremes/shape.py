"""The empirical W: how the mass at a corner depends on the box's shape."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pointproc._util import drawing
from pointproc._util.checks import Floats, as_rows, one_or_many
from pointproc._util.frozen import cached_property
from pointproc.errors import NoFit
from pointproc.extremes.corner.tail import FEWEST_FOR_PIVOT
from pointproc.extremes.eta import pareto_tail
from pointproc.extremes.rank_path import path_within
from pointproc.extremes.ranked_sample import RankedSample
from pointproc.inference.dependence import FromRows
from pointproc.intervals import ConfidenceInterval, each_tail
from pointproc.processes import PointPath

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class EmpiricalW(FromRows):
    """The function ``t ↦ N(Box(t)) / N(Box(1, …, 1))``, from :func:`empirical_W`.

    Attributes
    ----------
    scale : float
        The side of the unit box, as a marginal probability.
    quantile : float
        Where the threshold lies among the rows.
    exceedances : int
        The number of rows in the unit box.
    """

    scale: float
    quantile: float
    exceedances: int
    _ranks: RankedSample

    _shown = ("scale", "quantile", "exceedances")

    @property
    def path(self) -> PointPath:
        """N: the ranks, seen from the corner at the scale."""
        return self._path

    @cached_property
    def _path(self) -> PointPath:
        return path_within(self._ranks, np.ones(self._ranks.dim), self.scale)

    def __call__(self, t: ArrayLike) -> Any:
        """Return the estimate at one t of shape ``(d,)``, or at each row of ``(m, d)``.

        Parameters
        ----------
        t : array_like of shape (d,) or (m, d)
            Sides, measured inwards from the corner in units of ``scale``.

        Returns
        -------
        float or ndarray of shape (m,)
            The ratios of counts.
        """
        corners, single = self._corners(t)
        return one_or_many(_counts(self._ranks, self.scale, corners) / self.exceedances, single)

    def confidence_interval(
        self, t: ArrayLike, confidence_level: float = 0.95
    ) -> ConfidenceInterval:
        """Return pointwise bounds on the ratio of the two boxes' probabilities.

        They solve ``(N(t) - W N(1))² = z² W (D + 1)``, where D rows lie in one box only: for
        Poisson counts, W D estimates the left side's mean. The 1 keeps a width where D is zero.
        Where ties make the boxes' sides inexact, the bounds widen by as much.

        Parameters
        ----------
        t : array_like of shape (d,) or (m, d)
            Sides, measured inwards from the corner in units of ``scale``.
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            Numbers for one t, and arrays for several.
        """
        corners, single = self._corners(t)
        counts, shared = (
            _counts(self._ranks, self.scale, x) for x in (corners, corners.clip(max=1))
        )
        apart = counts + self.exceedances - 2 * shared
        spread = special.ndtri(each_tail(confidence_level)) ** 2 * (apart + 1) / self.exceedances
        spread *= self.inflation
        high = (counts + spread / 2 + np.sqrt(spread * (counts + spread / 4))) / self.exceedances
        low = (counts / self.exceedances) ** 2 / high
        misses = self._ranks.mismatch(self.scale * np.vstack([np.ones(self._ranks.dim), corners]))
        tie_mismatch = np.exp((np.abs(misses[1:]) + np.abs(misses[0])).sum(axis=1))
        low, high = low / tie_mismatch, high * tie_mismatch
        # W rises along each axis, from zero, and is 1 at (1, ..., 1).
        low = np.where((corners >= 1).all(axis=1), np.maximum(low, 1), low)
        high = np.where((corners <= 1).all(axis=1), np.minimum(high, 1), high)
        high = np.where(corners.all(axis=1), high, 0)
        return ConfidenceInterval(one_or_many(low, single), one_or_many(high, single))

    def plot(self, ax: "Axes | None" = None, *, confidence_level: float = 0.95) -> "Axes":
        """Draw W and its band along each axis, with the other coordinates at 1.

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
        ax = drawing.axes(ax, "$t$", "$W$")
        t = np.linspace(0, min(2, 1 / self.scale), 101)
        for column in range(self._ranks.dim):
            corners = np.ones((len(t), self._ranks.dim))
            corners[:, column] = t
            drawing.curve(ax, t, self(corners), f"$t_{{{column + 1}}} = t$")
            drawing.band(ax, t, *self.confidence_interval(corners, confidence_level))
        ax.legend(frameon=False)
        return ax

    def _corners(self, t: ArrayLike) -> tuple[Floats, bool]:
        corners, single = as_rows(t, self._ranks.dim, "t")
        if ((corners < 0) | (corners > 1 / self.scale)).any():
            raise ValueError(
                f"t is measured inwards from the corner, and must lie between 0 and "
                f"{1 / self.scale:.4g}, where the box spans a whole column"
            )
        return corners, single


def empirical_W(
    sample: ArrayLike,
    quantile: float | None = None,
    *,
    at: ArrayLike = 1,
    rows: str = "auto",
    groups: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> EmpiricalW:
    """Estimate ``W(t) = lim P(Box(h t)) / P(Box(h, …, h))``, the mean of the Poisson limit.

    Parameters
    ----------
    sample : array_like of shape (n, d)
        One row per observation, in any units.
    quantile : float, optional
        Sets h, as in :func:`tail_dependence` and with the default of its Pareto fit.
    at : 0, 1 or a sequence of them
        The corner: 1 for a column's upper tail, 0 for its lower.
    rows, groups, nan_policy
        How the rows depend, and what to do with missing values; see :func:`fit_tail`.

    Returns
    -------
    EmpiricalW
        Callable on sides, with intervals.

    Examples
    --------
    >>> W = empirical_W(np.random.default_rng(0).normal(size=(10**5, 2)))  # t1 * t2
    >>> W([[1, 1], [0.5, 1], [2, 0.5]]).round(1)
    array([1. , 0.5, 1. ])
    """
    ranks = RankedSample.joint(sample, at, rows, groups, nan_policy)
    tail = pareto_tail(ranks, quantile).checked(FEWEST_FOR_PIVOT)
    if not (count := int(_counts(ranks, tail.radius, np.ones((1, ranks.dim)))[0])):
        raise NoFit("ties leave no row in the unit box; choose a lower quantile")
    return EmpiricalW(
        tail.radius, tail.quantile, count, ranks, n=ranks.n, inflation=ranks.inflation(count)
    )


def _counts(ranks: RankedSample, scale: float, corners: Floats) -> Floats:
    """Return N on some boxes. Only the rows near them need be ranked."""
    sides = 1.001 * scale * corners.max(axis=0, initial=1)
    return path_within(ranks, sides.clip(max=1), scale)(corners)
