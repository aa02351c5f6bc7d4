"""Pictures of paths."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from pointproc._util import drawing
from pointproc._util.checks import Floats
from pointproc.geometry import Rectangles, Region

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CURVE_STEPS, _SURFACE_STEPS = 400, 120


class Drawable(Protocol):
    """What a picture asks of a :class:`Path`."""

    region: Region
    latex_name: str

    @property
    def dim(self) -> int: ...

    @property
    def points(self) -> Floats: ...

    def __call__(self, where: Any) -> Any: ...


def window(path: Drawable, ax: "Axes | None") -> "Axes":
    """Draw the points of a path in the plane, on its shaded region."""
    low, high = _view(path)
    ax = drawing.axes(ax, "$t_1$", "$t_2$")
    margin = 0.03 * (high - low)
    visible = path.region.hull.rectangles.clip(low - margin, high + margin)
    drawing.shade(ax, visible.low, visible.high)
    drawing.scatter(ax, path.points)
    return ax


def values(path: Drawable, ax: "Axes | None", terms: Sequence[Drawable] = ()) -> "Axes":
    """Draw the value of a path on [0, t] against t."""
    if path.dim > 2:
        raise ValueError(f"a path can be drawn in one or two dimensions, not {path.dim}")
    low, high = _view(path)
    points = path.points[((low <= path.points) & (path.points <= high)).all(axis=1)]
    if path.dim == 1:
        jumps = points[:, 0] if len(points) < 10 * _CURVE_STEPS else np.empty(0)
        t = np.unique(np.r_[np.linspace(low, high, _CURVE_STEPS)[:, 0], jumps, jumps * (1 - 1e-9)])
        curves = [(x.latex_name, _where_observed(x, path, t[:, None])) for x in (path, *terms)]
        ax = drawing.axes(
            ax, "$t$", "value on $[0, t]$" if terms else f"${path.latex_name}$ on $[0, t]$"
        )
        for symbol, heights in curves:
            drawing.curve(ax, t, heights, f"${symbol}$")
        drawing.rug(ax, jumps)
        if len(ax.get_legend_handles_labels()[0]) > 1:
            ax.legend(frameon=False)
        return ax
    x, y = np.linspace(low, high, _SURFACE_STEPS + 1).T
    middles = np.meshgrid((x[1:] + x[:-1]) / 2, (y[1:] + y[:-1]) / 2, indexing="ij")
    heights = _where_observed(path, path, np.stack(middles, axis=-1).reshape(-1, 2))
    ax = drawing.axes(ax, "$t_1$", "$t_2$")
    label = f"${path.latex_name}$ on $[0, t]$"
    drawing.surface(
        ax, x, y, heights.reshape(middles[0].shape), label, signed="-" in path.latex_name
    )
    drawing.scatter(ax, points)
    return ax


def _view(path: Drawable) -> tuple[Floats, Floats]:
    """Return the corners of the region; where it has no end, the points set one."""
    rectangles = path.region.hull.rectangles
    if not len(rectangles):
        raise ValueError(f"there is nothing to draw: {path.region} has no volume")
    ends = np.array([rectangles.low.min(axis=0), rectangles.high.max(axis=0)])
    points = np.nan_to_num(path.points, posinf=0, neginf=0)  # the far end is out of any picture
    spread = np.array([points.min(axis=0, initial=0), points.max(axis=0, initial=0)])
    low, high = np.where(np.isinf(ends), 1.05 * spread, ends)
    return low, np.where(high > low, high, low + 1)


def _where_observed(term: Drawable, path: Drawable, corners: Floats) -> Floats:
    observed = path.region.covers(Rectangles.between(corners))
    if observed.sum() < 2:
        raise ValueError(f"the picture shows boxes [0, t], and none lies in {path.region}")
    heights = np.full(len(corners), np.nan)
    heights[observed] = term(corners[observed])
    return heights
