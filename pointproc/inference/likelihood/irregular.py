"""Likelihoods that are no parabola, because a jump or an end of the support moves with a parameter.

See Smith (1985), *Biometrika* 72. Callers silence NumPy's warnings.
"""

import itertools
from typing import Any

import numpy as np

from pointproc._util.checks import Floats, Integers
from pointproc.errors import NoFit
from pointproc.inference.likelihood.model import Model
from pointproc.inference.likelihood.search import Maximum

_JUMP = 1e-2  # of a row's log density, the least that counts
_SLIGHT_FALL, _CLEAR_FALL = 0.1, 5  # of the log likelihood
_NEAR_WALL = 5  # standard errors


def require_no_moving_jump(model: Model, data: Floats, best: Maximum) -> None:
    """Raise if a parameter moves a jump of the density, which makes each row a local peak."""
    theta, at_best = best.theta, model.terms(best.theta, data)
    for axis in np.flatnonzero(~best.at_edge):
        for side in -1, 1:
            step = side * best.spreads[axis] * np.eye(len(theta))[axis]
            for _ in range(20):
                change = model.terms(theta + step, data) - at_best
                if not change.sum() > -_CLEAR_FALL or (model.room(theta + 4 * step) <= 0).any():
                    break
                step = 4 * step
            row = np.argmax(np.where(np.isfinite(change), np.abs(change), 0))
            if _jumps(model, data[[row]], theta, theta + step):
                raise NoFit(
                    f"{model.names[axis]} moves a jump of the density, so each row gives a peak. "
                    "Give it a grid of numbers, and compare the fits' log_likelihood"
                )


def _jumps(model: Model, row: Floats, one: Floats, other: Floats) -> bool:
    """Return whether a row's density changes at once, somewhere between two parameters."""
    here, there = model.total(one, row), model.total(other, row)
    changes = []
    for _ in range(20):
        changes.append(abs(there - here))
        if not _JUMP < changes[-1] < np.inf:
            return False
        between = model.total(middle := (one + other) / 2, row)
        if abs(between - here) > abs(there - between):
            other, there = middle, between
        else:
            one, here = middle, between
    return changes[-1] > changes[-5] / 2  # a smooth change halves with each step


def require_no_moving_pole(model: Model, data: Floats, best: Maximum) -> None:
    """Raise if an end of the support, where the density is infinite, has run up to a row.

    That row's density then falls far, in a step back that the others hardly feel.
    """
    theta, at_best = best.theta, model.terms(best.theta, data)
    for axis, side in itertools.product(range(len(theta)), (-1, 1)):
        step = side * best.spreads[axis] * np.eye(len(theta))[axis]
        if model.total(theta - step, data) > -np.inf and not best.at_edge[axis]:
            continue
        step *= 1e-9
        while 0 < abs(step[axis]) < model.room(theta)[axis]:
            changes = np.sort(model.terms(theta + step, data) - at_best)
            if not np.abs(changes[1:]).sum() < _SLIGHT_FALL:
                break
            if changes[0] < -_SLIGHT_FALL and model.total(theta - step, data) == -np.inf:
                raise NoFit(
                    f"{model.names[axis]} moves an end of the support at which the density is "
                    "infinite, so the likelihood has no maximum. Give it a number"
                )
            step = 4 * step


def count_walls(model: Model, data: Any, best: Maximum) -> Integers:
    """Return on how many sides each parameter on an edge soon leaves a row outside the support."""
    theta, counts = best.theta, np.zeros(len(best.theta), dtype=int)
    for axis in [] if model.is_proven else np.flatnonzero(best.at_edge):
        for side in -1, 1:
            step, value = side * max(best.spreads[axis], 1e-300), best.value
            while abs(step) < model.room(theta)[axis] and abs(value - best.value) < _SLIGHT_FALL:
                value = model.total(theta + step * np.eye(len(theta))[axis], data)
                step *= 4
            counts[axis] += value == -np.inf
    return counts


def is_near_a_wall(model: Model, data: Any, best: Maximum, errors: Floats) -> bool:
    """Return whether a few standard errors of some parameter leave a row outside the support."""
    return bool(
        (_totals_around(model, data, best, _NEAR_WALL * errors)[~best.at_edge] == -np.inf).any()
    )


def require_values_around(model: Model, data: Any, best: Maximum) -> None:
    """Raise if the search has stopped where floats give out, and not where the support does."""
    if np.isnan(
        _totals_around(model, data, best, best.spreads * np.where(best.at_edge, 5, 0.5))
    ).any():
        raise NoFit(
            f"the formula of {model.name} overflows or is not real next to its best parameters. "
            "Rescale the sample, or give ranges="
        )


def _totals_around(model: Model, data: Any, best: Maximum, lengths: Floats) -> Floats:
    """Return the log likelihood a step to either side, with a row for each parameter."""
    steps = np.diag(np.minimum(lengths, model.room(best.theta) / 2))
    return np.array([[model.terms(best.theta + k * x, data).sum() for k in (1, -1)] for x in steps])
