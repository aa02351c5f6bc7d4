"""The errors of a maximum, from each row's influence on it. Callers silence NumPy's warnings."""

from typing import Any

import numpy as np

from pointproc._util.checks import Floats
from pointproc.copulas.pairs import Column
from pointproc.errors import NoFit
from pointproc.inference.likelihood.model import Model
from pointproc.inference.likelihood.search import Maximum

_SHIFT = 1e-3  # of a column's log odds


def influences(model: Model, data: Any, best: Maximum) -> Floats:
    """Return what each row adds to the error of each parameter that is not on an edge.

    A row also moves the ranks of those above it, and so their scores: Genest, Ghoudi and Rivest
    (1995), *Biometrika* 82.
    """
    free, theta = np.flatnonzero(~best.at_edge), best.theta
    spreads, lengths = best.spreads.copy(), np.full(len(theta), 0.02)
    for axis in [] if model.is_ranked else free.tolist():
        spreads[axis] = _half_drop(model, data, best, axis)
        # Only a step across many rows sees the mean curvature of a likelihood that has kinks.
        lengths[axis] = 4 if _has_kinks(model, data, best, axis, spreads[axis]) else 0.7
    for length in lengths, 0.02, 1e-3:
        steps = np.minimum(length * spreads, 0.1 * model.room(theta))
        if np.isfinite(hessian := model.derivatives(theta, data, steps, free, best.value)[1]).all():
            break
    if not np.isfinite(hessian).all() or (np.diag(np.linalg.inv(-hessian)) <= 0).any():
        raise NoFit(f"the likelihood of {model.name} has no peak that could give standard errors")
    steps = np.minimum(steps, 0.02 * spreads)
    scores = model.scores(theta, data, steps, free)
    for axis, column in enumerate(data if model.is_ranked else ()):
        logits = column.log - column.flipped.log
        up, down = (
            model.scores(theta, [*data[:axis], moved, *data[axis + 1 :]], steps, free)
            for moved in (Column.at_logits(logits + _SHIFT), Column.at_logits(logits - _SHIFT))
        )
        slopes = (up - down) / (2 * _SHIFT * column.u * column.rest)[:, None]
        order = np.argsort(column.u)
        above = np.cumsum(slopes[order[::-1]], axis=0)[::-1] / len(order)
        scores += above[np.searchsorted(column.u[order], column.u)]
    return np.linalg.solve(-hessian, (scores - scores.mean(axis=0)).T).T


def _half_drop(model: Model, data: Any, best: Maximum, axis: int) -> float:
    """Return how far a parameter moves before the log likelihood has fallen by about 1/2."""
    length = best.spreads[axis]
    for _ in range(8):
        length = min(length, 0.9 * model.room(best.theta)[axis])
        length /= np.sqrt(np.clip(_drop(model, data, best, axis, length), 0.01, 100))
    return float(length)


def _has_kinks(model: Model, data: Any, best: Maximum, axis: int, spread: float) -> bool:
    """Return whether the curvature changes with the step, as around the median of Laplace's law."""
    step = min(0.05 * spread, 0.05 * model.room(best.theta)[axis])
    short, long = (_drop(model, data, best, axis, step * k) / k**2 for k in (0.1, 4))
    return not (0.9 * long < short < 1.1 * long) and bool(np.isfinite(long))


def _drop(model: Model, data: Any, best: Maximum, axis: int, length: float) -> float:
    """Return the fall of the log likelihood, summed over a step to either side."""
    step = length * np.eye(len(best.theta))[axis]
    return 2 * best.value - sum(model.total(best.theta + k * step, data) for k in (1, -1))
