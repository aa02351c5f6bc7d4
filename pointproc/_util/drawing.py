"""Pictures from plain arrays. Matplotlib is imported only when one is drawn."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pointproc._util.checks import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
DASHES = ("-", "--", "-.", ":")


def axes(ax: "Axes | None", xlabel: str, ylabel: str) -> "Axes":
    """Return the given axes, or new ones, with their labels set."""
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=(4.8, 3.6), layout="constrained")
    ax.set(xlabel=xlabel, ylabel=ylabel)
    return ax


def mass_ratio_axes(ax: "Axes | None", dim: int) -> "Axes":
    """Return the axes on which W(t) is drawn against its first side."""
    return axes(ax, "$t$" if dim == 1 else "$t_1$, with the other sides at 1", "mass ratio")


def curve(ax: "Axes", x: Floats, y: Floats, label: str, marker: str = "") -> None:
    """Add a line in the next colour and dash pattern."""
    rank = len(ax.get_legend_handles_labels()[0])
    colour, dashes = COLOURS[rank % len(COLOURS)], DASHES[rank % len(DASHES)]
    ax.plot(x, y, color=colour, linestyle=dashes, marker=marker, markersize=4, label=label)


def band(ax: "Axes", x: Floats, low: Floats, high: Floats, label: str = "") -> None:
    """Shade between two curves, in the colour of the last line."""
    colour = ax.lines[-1].get_color() if ax.lines else COLOURS[0]
    ax.fill_between(x, low, high, color=colour, alpha=0.2, linewidth=0, label=label or None)


def against_n(
    ax: "Axes", n: Sequence[int], series: Sequence[tuple[str, Floats | None, str]], floor: float
) -> None:
    """Draw labelled series with their markers on logarithmic axes, leaving out what is tiny."""
    for label, values, marker in series:
        if values is not None and (values > floor).any():
            curve(
                ax,
                np.array(n, dtype=float),
                np.where(values > floor, values, np.nan),
                label,
                marker,
            )
    ax.set(xscale="log", yscale="log")
    ax.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), fontsize="small")


def rug(ax: "Axes", x: Floats) -> None:
    """Mark points along the horizontal axis."""
    ax.plot(x, np.full(len(x), 0.02), "k|", transform=ax.get_xaxis_transform())


def scatter(ax: "Axes", points: Floats) -> None:
    """Mark points in the plane, smaller when they are many."""
    area = float(np.clip(3000 / max(len(points), 1), 1, 28))
    ax.scatter(
        points[:, 0],
        points[:, 1],
        s=area,
        c="black",
        edgecolors="white",
        linewidths=area / 40 * (area > 5),
        zorder=3,
    )


def shade(ax: "Axes", low: Floats, high: Floats) -> None:
    """Shade rectangles in the plane."""
    for (left, bottom), (right, top) in zip(low, high, strict=True):
        ax.fill_between([left, right], bottom, top, color="#DCEAF4", linewidth=0, antialiased=False)


def surface(ax: "Axes", x: Floats, y: Floats, values: Floats, label: str, signed: bool) -> None:
    """Colour cells, given their edges or middles. NaN stays blank; signed values centre on 0."""
    top = float(np.nanmax(np.abs(values), initial=0)) or 1.0
    mesh = ax.pcolormesh(
        x,
        y,
        values.T,
        cmap="RdBu_r" if signed else "viridis",
        vmin=-top if signed else 0,
        vmax=top,
        rasterized=True,
    )
    ax.figure.colorbar(mesh, ax=ax, label=label)


def typeset(value: float, digits: int = 2) -> str:
    """Return a number for use between dollar signs, with any power of ten written as one."""
    mantissa, _, exponent = f"{value:.{digits}g}".partition("e")
    if not exponent:
        return mantissa
    power = f"10^{{{int(exponent)}}}"
    return power if mantissa == "1" else rf"{mantissa} \times {power}"
