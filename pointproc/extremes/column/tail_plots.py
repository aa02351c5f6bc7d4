"""Pictures of a fitted tail, in the sample's own units."""

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
from scipy import stats

from pointproc._util import drawing
from pointproc._util.checks import Floats
from pointproc.errors import NoFit
from pointproc.extremes.column.cells import threshold_for
from pointproc.extremes.column.fitted_end import FittedEnd
from pointproc.inference.pareto import FEWEST_EXCESSES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STEPS = 25


def return_levels(ax: "Axes | None", end: FittedEnd, per_year: float, level: float) -> "Axes":
    """Draw the levels from the threshold's period to ten times the sample's length."""
    ax = drawing.axes(
        ax, f"return period, in {'rows' if per_year == 1 else 'years'}", "return level"
    )
    waits, sign = np.geomspace(1.01 * end.n / end.count, 10 * end.n, _STEPS), end.column.signs[0]
    logs = -np.log(waits)
    drawing.curve(ax, waits / per_year, sign * np.array([end.level(x) for x in logs]), "fitted")
    low, high = sign * np.transpose([end.level_interval(x, level) for x in logs])
    drawing.band(ax, waits / per_year, low, high, f"{100 * level:g}% pointwise")
    observed = end.n / (end.count * _shares(end)) / per_year
    drawing.scatter(ax, np.c_[observed, _values(end, end.excesses)])
    ax.set_xscale("log")
    ax.legend(frameon=False)
    return ax


def quantiles(ax: "Axes | None", end: FittedEnd) -> "Axes":
    """Draw the exceedances against the fitted quantiles."""
    fitted = _values(end, end.fit.excess_at(np.log(_shares(end))))
    ax = drawing.axes(ax, "fitted quantile", "observed value")
    return _on_diagonal(ax, fitted, _values(end, end.excesses))


def probabilities(ax: "Axes | None", end: FittedEnd) -> "Axes":
    """Draw the fitted distribution function at the exceedances, against their own."""
    fitted = -np.expm1([end.fit.log_survival(x) for x in end.excesses])
    ax = drawing.axes(ax, "observed share", "fitted probability")
    return _on_diagonal(ax, 1 - _shares(end), fitted)


def density(ax: "Axes | None", end: FittedEnd) -> "Axes":
    """Draw a histogram of the exceedances, with the fitted density."""
    ax = drawing.axes(ax, "value", "density, given an exceedance")
    edges = np.linspace(0, end.excesses.max(), int(np.sqrt(end.count)) + 3)
    ax.hist(_values(end, end.excesses), sorted(_values(end, edges)), density=True, color="0.85")
    x = np.linspace(0, edges[-1], 200)
    fitted = stats.genpareto.pdf(x, end.fit.shape, scale=end.fit.scale)
    drawing.curve(ax, _values(end, x), fitted, "fitted")
    return ax


def thresholds(ax: "Axes | None", end: FittedEnd, level: float) -> "Axes":
    """Draw the shape at thresholds with from a sixth to six times as many exceedances."""
    least, most = max(end.count / 6, 2 * FEWEST_EXCESSES), min(6 * end.count, end.n / 2)
    counts = np.geomspace(least, most, _STEPS).astype(int)
    rows = []
    for threshold in {end.threshold, *(threshold_for(end.column, k) for k in counts)}:
        with suppress(NoFit):
            other = FittedEnd(end.column, threshold)
            bounds = other.fit.shape_interval(level, other.allowance)
            rows.append((threshold * end.column.signs[0], other.fit.shape, *bounds))
    x, shapes, low, high = np.transpose(sorted(rows))
    ax = drawing.axes(ax, "threshold", r"shape $\xi$")
    drawing.curve(ax, x, shapes, "shape")
    drawing.band(ax, x, low, high)
    ax.axvline(end.threshold * end.column.signs[0], color="grey", linewidth=0.8)
    return ax


def _values(end: FittedEnd, excesses: Floats) -> Floats:
    return (end.threshold - excesses) * end.column.signs[0]


def _shares(end: FittedEnd) -> Floats:
    """Return the plotting position of each excess, largest first."""
    return np.arange(1, end.count + 1) / (end.count + 1)


def _on_diagonal(ax: "Axes", x: Floats, y: Floats) -> "Axes":
    ax.axline((x[0], x[0]), slope=1, color="0.6", linewidth=1)
    drawing.scatter(ax, np.c_[x, y])
    return ax
