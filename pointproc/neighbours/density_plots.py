"""Pictures of density estimates: a curve, a map, or a row of intervals."""

from typing import TYPE_CHECKING

import numpy as np

from pointproc._util import drawing
from pointproc._util.checks import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw(ax: "Axes | None", at: Floats, values: Floats, labels: tuple[str, str]) -> "Axes":
    """Draw the estimates and their bounds, the rows of ``values``, along the axes that vary."""
    varying = np.flatnonzero((at != at[:1]).any(axis=0))
    names = ["x"] if at.shape[1] == 1 else [f"x[{axis}]" for axis in range(at.shape[1])]
    if len(varying) == 2:
        ax = drawing.axes(ax, *(names[axis] for axis in varying))
        return _map(ax, at[:, varying], values[0])
    axis, is_line = varying[0] if len(varying) else 0, len(varying) <= 1
    x = at[:, axis] if is_line else np.arange(len(at), dtype=float)
    order = np.argsort(x)
    x, (middle, low, high) = x[order], values[:, order]
    ax = drawing.axes(ax, names[axis] if is_line else "point", "density")
    if len(varying) == 1:
        drawing.curve(ax, x, middle, labels[0])
        drawing.band(ax, x, low, high, labels[1])
    else:
        ax.plot(x, middle, "o", color=drawing.COLOURS[0], label=labels[0])
        ax.vlines(x, low, high, color=drawing.COLOURS[0], alpha=0.5, label=labels[1])
        ax.locator_params(axis="x", integer=not is_line)
    ax.set_ylim(bottom=0)
    ax.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, fontsize="small")
    return ax


def _map(ax: "Axes", at: Floats, estimates: Floats) -> "Axes":
    """Colour the cells of a whole grid, or else the points themselves."""
    (x, column), (y, row) = (np.unique(values, return_inverse=True) for values in at.T)
    if len(x) * len(y) == len(at):
        grid = np.full((len(x), len(y)), np.nan)
        grid[column, row] = estimates
        drawing.surface(ax, x, y, grid, "density", signed=False)
    else:
        area = float(np.clip(8000 / len(at), 2, 60))
        dots = ax.scatter(at[:, 0], at[:, 1], s=area, c=estimates, vmin=0, linewidths=0)
        ax.figure.colorbar(dots, ax=ax, label="density")
    return ax
