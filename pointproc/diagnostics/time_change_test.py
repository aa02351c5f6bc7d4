"""Time-change residuals: on a line, the compensator turns a sample into a unit Poisson process."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from pointproc._util import drawing
from pointproc._util.checks import Floats, require_dimension
from pointproc.diagnostics.setting import events_of, process_of
from pointproc.geometry import as_orthant
from pointproc.laws import as_law
from pointproc.numerics.quadrature import runs
from pointproc.processes import PointProcess, StarCompensator
from pointproc.processes.compensators.hazard_measures import along
from pointproc.processes.memory.intensity_path import IntensityPath

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POINTS_PER_BIN = 32
_MOST_TIED = 0.3  # over √n: a quarter of the Kolmogorov-Smirnov statistic's critical value


@dataclass(frozen=True, eq=False, repr=False)
class TimeChange:
    """The gaps in compensator time between successive points.

    Under the model, they are independent and standard exponential.

    Attributes
    ----------
    residuals : ndarray of shape (k,)
        In the order of the sweep.
    statistic, pvalue : float
        The Kolmogorov-Smirnov test that they are standard exponential. It sees ties, gaps and
        clusters; :func:`check_model` has more power against a smooth misfit.
    """

    residuals: Floats
    statistic: float
    pvalue: float

    def __repr__(self) -> str:
        return (
            f"TimeChange({len(self.residuals)} residuals with mean {self.residuals.mean():.3f}, "
            f"statistic={self.statistic:.4g}, pvalue={self.pvalue:.4g})"
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the ordered residuals against the exponential law's quantiles.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        ax = drawing.axes(ax, "exponential quantile", "time-change residual")
        expected = stats.expon.ppf((np.arange(len(self.residuals)) + 0.5) / len(self.residuals))
        ax.axline((0, 0), slope=1, color="0.6", linewidth=1)
        ax.scatter(expected, np.sort(self.residuals), s=8, color=drawing.COLOURS[0], zorder=3)
        return ax


def time_change(sample: ArrayLike, law: Any, *, at: Any = None, orthant: int = 1) -> TimeChange:
    """Return the increments of the compensator between the points of a sample on a line.

    Parameters
    ----------
    sample : array_like of shape (n,) or (n, 1)
        One row for each observation or, for a process, its event times since 0, in any order.
    law : Law or PointProcess
        The law of independent draws, or a process with a compensator, such as a Hawkes or a
        renewal process. Fully specified: a model fitted to this sample makes the p-value too
        large.
    at : number, optional
        Where the sweep starts; by default, behind all of the law. A process starts at 0.
    orthant : {1, -1}
        Its direction. Points behind the start are left out.

    Returns
    -------
    TimeChange
        The residuals, and a test that they are exponential.

    References
    ----------
    Ogata (1988), Statistical models for earthquake occurrences and residual analysis for point
    processes, *JASA* 83.

    Examples
    --------
    >>> time_change([0.5, 1.0, 4.0], stats.expon()).residuals.round(9)
    array([1.5, 1. , 3. ])
    >>> import pointproc as pp
    >>> time_change([1.0, 3.0], pp.RenewalProcess(stats.weibull_min(2))).residuals.round(9)
    array([1., 4.])
    """
    (sign,) = as_orthant(orthant, 1)
    if not isinstance(law, PointProcess):
        residuals = _residuals_of_draws(sample, law, at, sign)
    elif sign < 0:
        raise ValueError("a process runs forwards in time, so its orthant must be 1")
    else:
        times = events_of(sample, law, at)
        if (tied := np.count_nonzero(np.diff(times) == 0)) > _MOST_TIED * np.sqrt(len(times)):
            raise ValueError(
                f"{tied} of the {len(times)} times are tied, which alone would bias the test. If "
                "they were rounded, spread them at random within the rounding"
            )
        if isinstance(clock := StarCompensator(law).observe(times), IntensityPath):
            residuals = clock.between_events()
        else:
            residuals = np.diff(clock.on_boxes(times[:, None])[0], prepend=0)
    statistic = _distance_from_exponential(residuals)
    return TimeChange(residuals, statistic, float(stats.kstwo.sf(statistic, len(residuals))))


def _distance_from_exponential(residuals: Floats) -> float:
    """Return Kolmogorov and Smirnov's statistic, sorting only the stretches that may hold it."""
    count, levels = len(residuals), -np.expm1(-residuals.clip(0))
    bins = count // _POINTS_PER_BIN + 1
    slots = np.minimum(levels * bins, bins - 1).astype(np.intp)
    sizes = np.bincount(slots, minlength=bins)
    # Within a bin, the distance passes that at its ends by no more than the bin's width.
    at_edges = np.abs(np.append(0, sizes.cumsum()) / count - np.arange(bins + 1) / bins)
    may_hold = np.maximum(at_edges[:-1], at_edges[1:]) + 2 / bins >= at_edges[:-1].max()
    left_out_below = (sizes * ~may_hold).cumsum()[may_hold].repeat(sizes[may_hold])
    ordered = np.sort(levels[may_hold[slots]])
    excess = ordered - (left_out_below + np.arange(len(ordered))) / count
    return float(max(excess.max(), 1 / count - excess.min()))


def _residuals_of_draws(sample: ArrayLike, law: Any, at: Any, sign: int) -> Floats:
    require_dimension((law := as_law(law)).dim, 1, "the law of a time change")
    process, points = process_of(sample, law, at, sign)
    compensator = StarCompensator(process).observe(points)  # refuses points outside the support
    ahead = np.sort(sign * compensator.points[:, 0])
    if not len(ahead := ahead[np.searchsorted(ahead, 0) :]):
        raise ValueError(f"no point lies beyond {process.at} in the direction {sign}")
    # Between two points, everyone who is still at risk adds what a lone survivor would.
    between = along(process.filtration.hazard(process, (sign,)), sign)
    hazards = runs.of_intervals(between, np.append(0, ahead[:-1]), ahead)
    if at is None:  # the centre is finite, so an endless tail lies partly behind it
        hazards[0] -= np.log1p(-law.mass(process.at, -sign * np.inf))
    return hazards * np.arange(len(ahead), 0.0, -1)
