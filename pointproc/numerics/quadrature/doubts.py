"""Errors in a cell that the decay of its interpolant's coefficients cannot show.

Each function takes the log integrand at the nodes, with one row for each cell.
"""

import numpy as np

from pointproc._util.checks import Floats
from pointproc.numerics.evaluation.logspace import EPSILON, log_expm1

_STEEP = 30  # a fall in the logarithm between two nodes, beyond which a peak can hide there


def log_rounding(logs: Floats, log_jacobian: Floats) -> Floats:
    """Return the log error where a vast density on a vastly thin strip has lost its digits."""
    if log_jacobian.min(initial=0, where=log_jacobian > -np.inf) > -1e5:
        return np.full(len(logs), -np.inf)
    doubt = 2 * EPSILON * np.maximum(np.minimum(logs, 0) - log_jacobian, 0)
    errors = np.where(logs > -np.inf, logs + log_expm1(np.log(doubt)), -np.inf)
    return errors.reshape(len(logs), -1).max(axis=1)


def log_hidden_peaks(logs: Floats, nodes: Floats) -> Floats:
    """Return, per cell and axis, the log height of a peak that lies between two nodes.

    A thin ridge can cross a cell whose nodes are all negligible. Its flanks still show in the
    logarithm, where a parabola through three nodes gives its height.
    """
    heights = np.full((len(logs), logs.ndim - 1), -np.inf)
    flat = logs.reshape(len(logs), -1)
    top = flat.max(axis=1)
    rows = np.flatnonzero(top - flat.min(axis=1) > _STEEP)
    for axis in range(logs.ndim - 1) if len(rows) else ():
        lines = np.moveaxis(logs[rows], axis + 1, -1)
        slopes = np.diff(lines) / np.diff(nodes)
        bends = np.diff(slopes) / (nodes[2:] - nodes[:-2])
        tilts = slopes[..., :-1] + bends * np.diff(nodes)[:-1]  # at the middle node of each three
        places = nodes[1:-1] - tilts / (2 * bends)
        is_peak = (slopes[..., :-1] > 0) & (slopes[..., 1:] <= 0)
        # Next to an end no node lies beyond the peak, so the bend must be a steady one.
        for end, inner in (0, 1), (-1, -2):
            is_steady = np.abs(bends[..., end] / bends[..., inner] - 1) < 0.5
            is_peak[..., end] |= (
                is_steady
                & (np.abs(places[..., end] - nodes[end]) < nodes[1])
                & (np.abs(places[..., end] - 0.5) < 0.5)
            )
        vertices = lines[..., 1:-1] - tilts**2 / (4 * bends)
        vertices = np.where(is_peak & (bends < 0) & np.isfinite(vertices), vertices, -np.inf)
        heights[rows, axis] = vertices.reshape(len(rows), -1).max(axis=1)
    return np.where(heights > top[:, None] + 1 + 1e-9 * np.abs(top[:, None]), heights, -np.inf)
