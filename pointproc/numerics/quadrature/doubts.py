"""Errors in a cell that the decay of its interpolant's coefficients cannot show.

Each function takes the log integrand at the nodes, with one row for each cell.
"""

from collections.abc import Callable

import numpy as np

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc.numerics.evaluation.logspace import EPSILON, log_expm1

_STEEP = 3  # a fall in the logarithm over two nodes, beyond which a peak can hide
_MOST_RISE = 20  # of such falls: a power's flank rises no more within the digits of a float
_MOST_ZOOMS = 12

OnLines = Callable[[Integers, list[Floats]], Floats]  # of cells, and fractions of their sides


def log_rounding(logs: Floats, log_jacobian: Floats) -> Floats:
    """Return the log error where a vast density on a vastly thin strip has lost its digits."""
    if log_jacobian.min(initial=0, where=log_jacobian > -np.inf) > -1e5:
        return np.full(len(logs), -np.inf)
    doubt = 2 * EPSILON * np.maximum(np.minimum(logs, 0) - log_jacobian, 0)
    errors = np.where(logs > -np.inf, logs + log_expm1(np.log(doubt)), -np.inf)
    return errors.reshape(len(logs), -1).max(axis=1)


def log_hidden_peaks(
    logs: Floats,
    nodes: Floats,
    graded: Integers,
    on_lines: OnLines,
    log_least: Floats,
    *,
    at_ends: bool,
) -> Floats:
    """Return, per cell and axis, the log height of a peak that lies between two nodes.

    A thin ridge can cross a cell whose nodes are all negligible. Its flanks still show in the
    logarithm, so each line of nodes is searched around its highest one, while a peak above
    ``log_least`` could lie there. A line that falls from an end is an ordinary tail, unless it
    bends as if past a peak, or ``at_ends`` says that a ridge is near. ``graded`` is -1 or 1 on the
    axes where a cell reaches zero or infinity, and so has many decades between two nodes.
    """
    dim = logs.ndim - 1
    heights = np.full((len(logs), dim), -np.inf)
    top = logs.reshape(len(logs), -1).max(axis=1)
    least = np.maximum(top + 1 + 1e-9 * np.abs(top), log_least)
    lines, cell, axis, fractions = _lines(logs, nodes)
    places = np.broadcast_to(nodes, lines.shape)
    is_open = np.ones(len(lines), dtype=bool)
    gaps = _open_gaps(lines, nodes, graded[cell, axis], least[cell])
    for zoom in range(_MOST_ZOOMS):
        best, highest = lines.argmax(axis=1), lines.max(axis=1)
        fall = _fall(lines, best)
        is_open &= (fall > _STEEP) & (highest + _MOST_RISE * fall > least[cell])
        if zoom or not at_ends:
            is_open &= ((best > 0) & (best < len(nodes) - 1)) | _turns_at_end(lines, nodes, best)
        window = np.take_along_axis(places, (best[:, None] + [-1, 1]).clip(0, len(nodes) - 1), 1)
        places = window[:, :1] + np.diff(window) * nodes
        if zoom == 0 and gaps.any():
            places[gaps < 0] = np.geomspace(nodes[0], nodes[3], len(nodes))
            places[gaps > 0] = 1 - np.geomspace(nodes[3], 1e-15, len(nodes))
            is_open |= gaps != 0
        if not is_open.any():
            break
        cell, axis = cell[is_open], axis[is_open]
        fractions, places = fractions[is_open], places[is_open]
        u = [np.where(axis[:, None] == k, places, fractions[:, [k]]) for k in range(dim)]
        lines = on_lines(cell, u)
        np.maximum.at(heights, (cell, axis), lines.max(axis=1))
        is_open = lines.max(axis=1) < least[cell]  # one sight of a peak is enough
    return np.where(heights >= least[:, None], heights, -np.inf)


def _open_gaps(lines: Floats, nodes: Floats, graded: Integers, least: Floats) -> Integers:
    """Return ``graded`` for the lines whose mass per decade still rises towards that end, or 0."""
    near, far = np.where(graded > 0, lines[:, [-2, -3]].T, lines[:, [1, 2]].T)
    is_rising = near - far > np.log(nodes[2] / nodes[1])
    # An endless cell may end, as far as its nodes can tell, before the integrand begins to change.
    could_matter = (graded > 0) | (near + _MOST_RISE * (near - far) > least)
    return np.where(is_rising & could_matter, graded, 0)


def _lines(logs: Floats, nodes: Floats) -> tuple[Floats, Integers, Integers, Floats]:
    """Return lines of nodes along each axis: their logs, cells, axes, and where they lie."""
    dim = logs.ndim - 1
    stride = 1 if dim < 3 else 4 if dim < 5 else len(nodes) - 1  # a ridge crosses many lines
    some = [slice(None, None, stride)] * (dim - 1)
    lines = np.stack([np.moveaxis(logs, k + 1, -1)[(slice(None), *some)] for k in range(dim)])
    axis, cell, *others = np.indices(lines.shape[:-1]).reshape(dim + 1, -1)
    # The other axes keep their order, and the line's own takes any value.
    columns = np.arange(dim) - (np.arange(dim) > axis[:, None])
    indices = np.take_along_axis(np.column_stack([*others, 0 * cell]), columns, axis=1)
    return lines.reshape(-1, len(nodes)), cell, axis, nodes[stride * indices]


def _fall(lines: Floats, best: Integers) -> Floats:
    """Return the lesser fall over two nodes to either side of the highest; 0 if none is known."""
    sides = best[:, None] + [-2, 2]
    inside = sides.clip(0, lines.shape[1] - 1)
    falls = lines.max(axis=1, keepdims=True) - np.take_along_axis(lines, inside, axis=1)
    lesser = np.where(sides == inside, falls, np.inf).min(axis=1)
    return np.where(np.isfinite(lesser), lesser, 0.0)


def _turns_at_end(lines: Floats, nodes: Floats, best: Integers) -> Booleans:
    """Return whether a parabola through the three nodes at the higher end peaks inside."""
    end, next_, third = np.where(best > 0, lines[:, :-4:-1].T, lines[:, :3].T)
    slope = (next_ - end) / (nodes[1] - nodes[0])
    bend = ((third - next_) / (nodes[2] - nodes[1]) - slope) / (nodes[2] - nodes[0])
    return np.asarray(slope - bend * (nodes[1] - nodes[0]) > 0)
