"""Find the rows that carry the curve on their own.

A typo in an input moves a row away from all the others. There it contradicts nobody: the curve
bends to meet it, and the prior learns from that bend that bends are usual. So the row's own cavity
is not enough. The prior must forget the row too, and so must the few rows that keep it company.
"""

import numpy as np

from pointproc._util.checks import Booleans, Integers
from pointproc.frontier import calibration
from pointproc.frontier.posterior.prior import Posterior, Prior
from pointproc.frontier.posterior.propagation import Propagation

_MOST_LONE = 8  # more rows than these are a part of the sample, and no accident
_ROWS_FOR_EACH = 10  # of the rest, so that a small sample keeps enough of them
_OVER_USUAL = 2.0  # the rule of thumb for a high leverage, which matters in a small sample
_DEVIATIONS = 2.0  # a smaller move stays within the interval
_LEARNING_STEPS = 4


def carriers(state: Propagation, unlearnt: Prior) -> Integers:
    """Return the sites without which the curve there would be far from where it is."""
    least_move = np.maximum(
        _DEVIATIONS * np.sqrt(state.variance), calibration.CARRIED_MOVE * state.sites.scale
    )
    is_lone = _lone_sites(state, unlearnt)
    if not is_lone.any():
        return np.flatnonzero(is_lone)
    curve = Posterior(unlearnt, state.likelihood_without(is_lone))
    for _ in range(_LEARNING_STEPS):
        curve = Posterior(curve.improved_prior(), curve.likelihood)
    moves = np.abs(state.sites.design.values(curve.mean) - state.mean)
    return np.flatnonzero(is_lone & (moves > least_move))


def _lone_sites(state: Propagation, unlearnt: Prior) -> Booleans:
    """Return the sites of the highest leverage, by their inputs alone or by their own cavity."""
    design, scale = state.sites.design, state.sites.scale
    precisions = np.full(len(design.weights), scale**-2)
    regression = Posterior(unlearnt, design.likelihood(precisions, np.zeros_like(precisions)))
    leverages = precisions * design.variances(regression.root)
    usual = np.average(leverages, weights=design.weights)
    leverages[np.abs(state.cavities()[0] - state.mean) > calibration.CARRIED_MOVE * scale] = 1
    count = min(_MOST_LONE, len(leverages) // _ROWS_FOR_EACH)
    highest = np.argsort(-leverages, kind="stable")[:count]
    is_lone = np.zeros(len(leverages), dtype=bool)
    is_lone[highest] = leverages[highest] > max(calibration.LONE_LEVERAGE, _OVER_USUAL * usual)
    return is_lone
