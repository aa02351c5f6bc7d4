"""Pictures of frontiers and of their residuals."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import spatial, special, stats

from pointproc._util import drawing
from pointproc._util.checks import Booleans, Floats, Integers
from pointproc.intervals import ConfidenceInterval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DOTS = 20_000
_MOST_LABELS = 40


def frontier(
    ax: "Axes | None",
    X: Floats,
    y: Floats,
    predict: Callable[[Floats], Floats],
    names: Sequence[str],
    interval: tuple[str, Callable[[Floats], ConfidenceInterval]] | None = None,
    outliers: Integers | None = None,
) -> "Axes":
    """Draw a curve and perhaps a labelled interval over the data, or contours for two inputs."""
    if X.shape[1] > 2:
        raise ValueError(f"a frontier can be drawn for one or two inputs, not {X.shape[1]}")
    labels = [_as_text(name) for name in names]
    ax = drawing.axes(ax, *labels[:2])
    marked = np.c_[X, y][[] if outliers is None else outliers]
    if X.shape[1] == 2:
        _contours(ax, X, predict, labels[2])
        if len(marked):
            _mark_outliers(ax, marked[:, 0], marked[:, 1])
            _legend(ax)
        return ax
    grid = np.linspace(X.min(), X.max(), 600)
    if len(X) <= _MOST_DOTS:
        grid = np.union1d(grid, X)
    _dots(ax, np.c_[X, y])
    drawing.curve(ax, grid, predict(grid[:, None]), "frontier")
    ax.lines[-1].set_zorder(4)
    if interval is not None:
        bottom, top = ax.get_ylim()
        drawing.band(ax, grid, *interval[1](grid[:, None]), interval[0])
        # Where the data say little, the interval must not squash the rest of the picture.
        limits = np.clip(ax.get_ylim(), 1.5 * bottom - top / 2, 1.5 * top - bottom / 2)
        if (limits != ax.get_ylim()).any():
            ax.dataLim.intervaly = np.clip(ax.dataLim.intervaly, *limits)
            ax.autoscale_view()
    _mark_outliers(ax, marked[:, 0], marked[:, 1])
    _legend(ax)
    return ax


def ranking(ax: "Axes | None", table: Mapping[str, Any], names: Any, level: float) -> "Axes":
    """Draw a table's efficiencies from the best down. Outliers sit at 1, above the rest."""
    order = np.argsort(-table["efficiency"], kind="stable")
    scores, places = table["efficiency"][order], np.arange(1, len(order) + 1)
    is_outlier = table.get("outlier", np.zeros(len(order), dtype=bool))[order]
    ax, shown = drawing.axes(ax, "efficiency", "units, from the best"), ~is_outlier
    # Marks and bars thin out with the number of units, so that neighbours do not run together.
    size, is_crowded = float(np.clip(250 / len(order), 1.8, 5)), len(order) > _MOST_DOTS
    dots = scores[shown], places[shown], "ko"
    ax.plot(*dots, markersize=size, label="estimate", zorder=3, rasterized=is_crowded)
    if "low" in table:
        # A unit that may be an outlier has a bar far past 1, which must not squash the rest.
        top = 1.05 * scores[shown].max(initial=1)
        ends = table["low"][order][shown], np.minimum(table["high"][order][shown], top)
        label = f"{100 * level:g}% interval"
        bars = ax.hlines(places[shown], *ends, color=drawing.COLOURS[0], alpha=0.4, label=label)
        bars.set(linewidth=size / 2.5, snap=False, rasterized=is_crowded)
        _mark_outliers(ax, np.ones(is_outlier.sum()), places[is_outlier])
        _legend(ax)
    if len(order) <= _MOST_LABELS:
        labels = [_as_text(str(row if names is None else names[row])) for row in order]
        ax.set_yticks(places, labels, fontsize="xx-small" if len(order) > 20 else "small")
    ax.yaxis.set_inverted(True)
    return ax


def residual_quantiles(
    ax: "Axes | None", residuals: Floats, is_outlier: Booleans, shown: int
) -> "Axes":
    """Draw the smallest residuals against the means of exponential order statistics."""
    ax, n = drawing.axes(ax, "expected residual", "compensator residual"), len(residuals)
    ranks = np.unique(np.geomspace(1, shown, 2000).round().astype(int))
    expected = special.digamma(n + 1) - special.digamma(n + 1 - ranks)
    drawing.curve(ax, expected, expected, "model")
    low, high = -np.log1p(-stats.beta.ppf([[0.025], [0.975]], ranks, n + 1 - ranks))
    drawing.band(ax, expected, low, high, "95% pointwise")
    rows = np.argsort(residuals)[ranks - 1]
    return _mark_residuals(ax, expected, residuals[rows], is_outlier[rows], n, xscale="log")


def residuals_by_input(
    ax: "Axes | None", x: Floats, residuals: Floats, is_outlier: Booleans, name: str
) -> "Axes":
    """Draw residuals against an input, with the quantiles that should hold all along it."""
    ax = drawing.axes(ax, _as_text(name), "compensator residual")
    for share in (0.5, 0.1):
        drawing.curve(ax, np.r_[x.min(), x.max()], np.full(2, -np.log1p(-share)), f"{share:.0%}")
    return _mark_residuals(ax, x, residuals, is_outlier, len(x), xscale="linear")


def _mark_residuals(
    ax: "Axes", x: Floats, residuals: Floats, is_outlier: Booleans, n: int, xscale: str
) -> "Axes":
    # The least of n residuals is exponential with rate n. Far smaller ones are drawn at a floor.
    residuals = np.maximum(residuals, 1e-4 / n)
    _dots(ax, np.c_[x, residuals][~is_outlier])
    _mark_outliers(ax, x[is_outlier], residuals[is_outlier])
    ax.set(xscale=xscale, yscale="log")
    _legend(ax)
    return ax


def _mark_outliers(ax: "Axes", x: Floats, y: Floats) -> None:
    if len(x):
        ax.plot(x, y, "v", color=drawing.COLOURS[1], label="outlier", zorder=5)


def _contours(ax: "Axes", X: Floats, predict: Callable[[Floats], Floats], label: str) -> None:
    low, span = X.min(axis=0), np.ptp(X, axis=0)
    if not span.all():
        raise ValueError("an input is constant, so there is no surface to draw")
    shares = np.stack(np.meshgrid(*[np.linspace(0, 1, 80)] * 2), axis=-1)
    grid = low + span * shares
    values = predict(grid.reshape(-1, 2)).reshape(80, 80)
    distances, _ = spatial.cKDTree((X - low) / span).query(shares)
    near_data = np.ma.masked_where((distances > 0.15) | np.isnan(values), values)
    least, most = near_data.min(), near_data.max()
    spans_decades = 0 < 100 * least < most
    style = (
        {"levels": np.geomspace(least, most, 13), "norm": "log"}
        if spans_decades
        else {"levels": 12}
    )
    filled = ax.contourf(grid[..., 0], grid[..., 1], near_data, cmap="viridis", **style)
    ticks = "%.2g" if spans_decades else None
    ax.figure.colorbar(filled, ax=ax, label=f"frontier of {label}", format=ticks)
    _dots(ax, X)


def _dots(ax: "Axes", points: Floats) -> None:
    drawing.scatter(ax, points)
    ax.collections[-1].set_rasterized(len(points) > _MOST_DOTS)


def _legend(ax: "Axes") -> None:
    ax.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, fontsize="small")


def _as_text(name: str) -> str:
    return name.replace("$", r"\$")
