"""The errors of a maximum, from each row's influence on it. Callers silence NumPy's warnings."""

from typing import Any, NamedTuple

import numpy as np

from pointproc._util.checks import Booleans, Floats
from pointproc.copulas.pairs import Column
from pointproc.errors import NoFit
from pointproc.inference.likelihood.model import Model
from pointproc.inference.likelihood.ridges import Frame, along_ridge, frame_of_ridge
from pointproc.inference.likelihood.search import Coordinates, Maximum

_SHIFT = 1e-3  # of a column's log odds
_SHORT = 0.02  # a step, in standard errors
_MISFIT = 1.8  # the factor by which a fall may differ from a parabola's
_ROUGH = 0.1  # a standard error, over the distance to an end, above which the scale matters


class Curvature(NamedTuple):
    """The shape of a likelihood at its maximum, in the parameters that are not on an edge."""

    hessian: Floats
    steps: Floats  # short enough for the rows' scores
    frame: Frame | None = None  # the coordinates of both, unless they are the parameters


def curvature(model: Model, data: Any, best: Maximum) -> Curvature:
    """Return the shape at a maximum, or raise :class:`NoFit` if it is no peak."""
    free, theta = np.flatnonzero(~best.at_edge), best.theta
    spreads, lengths = best.spreads.copy(), np.full(len(theta), _SHORT)
    for axis in [] if model.is_ranked else free.tolist():
        spreads[axis] = _half_drop(model, data, best, axis)
        # Only a step across many rows sees the mean curvature of a likelihood that has kinks.
        lengths[axis] = 4 if _has_kinks(model, data, best, axis, spreads[axis]) else 0.7
    has_kinks = lengths > 1
    if not model.is_ranked and (frame := frame_of_ridge(model, data, best, spreads, has_kinks)):
        frame, hessian, steps = along_ridge(frame, data, int(has_kinks.sum()))
        return Curvature(hessian, np.minimum(steps, _SHORT), frame)
    for length in lengths, _SHORT, 1e-3:
        steps = np.minimum(length * spreads, 0.1 * model.room(theta))
        if np.isfinite(hessian := model.derivatives(theta, data, steps, free, best.value)[1]).all():
            break
    if not np.isfinite(hessian).all() or (np.diag(np.linalg.inv(-hessian)) <= 0).any():
        raise NoFit(f"the likelihood of {model.name} has no peak that could give standard errors")
    return Curvature(hessian, np.minimum(steps, _SHORT * spreads))


def are_logarithmic(model: Model, data: Any, best: Maximum, shape: Curvature) -> Booleans:
    """Return which parameters' profiles are nearer a parabola in `Coordinates` than as they are.

    One standard error along a profile, away from the nearer end, a parabola has fallen by 1/2.
    """
    theta, found = best.theta, np.zeros(len(best.theta), dtype=bool)
    if model.is_ranked:
        return found
    steps = along_profiles(best, shape)
    is_rough = np.diag(steps) > _ROUGH * model.room(theta)
    inwards = np.where(theta - model.low < model.high - theta, 1, -1)
    for axis in np.flatnonzero(is_rough):
        step = inwards[axis] * steps[axis]
        falls = [_fall(model, data, best, step, x) for x in (np.zeros_like(found), is_rough)]
        as_is, logged = np.abs(np.log(2 * np.nan_to_num(falls, nan=np.inf).clip(1e-9)))
        found[axis] = logged < as_is
    return found


def is_a_parabola(
    model: Model, data: Any, best: Maximum, shape: Curvature, logged: Booleans
) -> bool:
    """Return whether the likelihood falls by about 2, two standard errors along each profile.

    It does not where it levels off towards a limiting family, as Student's law does in its df.
    """
    steps = along_profiles(best, shape)[~best.at_edge]
    falls = np.array([_fall(model, data, best, k * x, logged) for x in steps for k in (2, -2)])
    return bool(((falls > 2 / _MISFIT) & (falls < 2 * _MISFIT)).all())


def along_profiles(best: Maximum, shape: Curvature) -> Floats:
    """Return, in each row, how all the parameters follow one standard error of one of them."""
    basis = np.eye(len(best.theta))[:, ~best.at_edge] if shape.frame is None else shape.frame.basis
    root = basis @ np.linalg.inv(np.linalg.cholesky(-shape.hessian)).T  # of the covariance
    return np.nan_to_num(root / np.hypot.reduce(np.abs(root), axis=1)[:, None]) @ root.T


def _fall(model: Model, data: Any, best: Maximum, step: Floats, logged: Booleans) -> float:
    """Return the fall of the log likelihood over a step; NaN if that leaves the ranges."""
    theta = Coordinates(model).moved(best.theta, step, logged)
    return best.value - model.total(theta, data) if (model.room(theta) >= 0).all() else np.nan


def influences(model: Model, data: Any, best: Maximum, shape: Curvature) -> Floats:
    """Return what each row adds to the error of each parameter that is not on an edge.

    A row also moves the ranks of those above it, and so their scores: Genest, Ghoudi and Rivest
    (1995), *Biometrika* 82.
    """
    free, theta, steps = np.flatnonzero(~best.at_edge), best.theta, shape.steps
    basis = np.eye(len(free))
    if frame := shape.frame:
        model, theta, free, basis = frame, frame.origin, frame.axes, frame.basis[free]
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
    return (basis @ np.linalg.solve(-shape.hessian, (scores - scores.mean(axis=0)).T)).T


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
