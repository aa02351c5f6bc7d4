"""Dependent rows, as folds of rows that are nearly independent.

Widening an interval would not do. A firm that is seen six times looks like a sharp edge, and like
a bump in the frontier, so its rows are kept apart and the fits to the folds are averaged.
"""

import numpy as np
from scipy import stats

from pointproc._util.checks import Floats, Integers
from pointproc.errors import NoFit
from pointproc.frontier.posterior.basis import Basis
from pointproc.frontier.posterior.initial_fit import InitialFit, is_far_beyond, standard
from pointproc.frontier.posterior.sites import spread_out
from pointproc.inference.dependence import Order
from pointproc.inference.samples.prepared import own_order

LEAST_ROWS = 5
_MOST_FOLDS = 16
_PILOT_ROWS = 1000
_PILOT_FINENESS = 0.2  # too coarse to follow single units


def inflation(order: Order, inputs: Floats, heights: Floats) -> float:
    """Return how many rows count as one, from the ranks of their depths under a rough curve."""
    if order.is_independent:
        return 1.0
    level, unit = standard(heights)
    rows = np.lexsort([heights, *inputs.T])[spread_out(np.full(order.n, _PILOT_ROWS / order.n))]
    basis = Basis.of(inputs[rows], _PILOT_FINENESS)
    places, scaled = basis.place(inputs), (heights - level) / unit
    pilot = InitialFit(basis, places[rows], scaled[rows], rounds=4).curve.mean
    depths = basis.apply(lambda functions: functions @ pilot, places) - scaled
    scores = stats.rankdata(depths.round(4))
    # A run of typos is no dependence between the rows that will be fitted.
    scores[is_far_beyond(-depths)] = scores.mean()
    return order.inflation(scores)


def folds(order: Order, factor: float, inputs: Floats, heights: Floats) -> Integers:
    """Deal the rows out to about ``factor`` folds. Those beyond the first few get -1."""
    count = int(np.ceil(factor - 0.3))
    if order.n < LEAST_ROWS * count:
        raise NoFit(
            f"the {order.n} rows depend on one another so much that they say as little as "
            f"{order.n / factor:.1f} independent ones, and a frontier needs {LEAST_ROWS}. If "
            'their order means nothing, pass rows="independent" and no groups'
        )
    turns = np.arange(order.n)
    if order.groups is not None:
        # Each group's rows go round the folds, from a different start, so no fold is one year.
        # The rows' values set their turns, since neither their order nor their labels may matter.
        by_value = np.lexsort([heights, *inputs.T[own_order(np.sort(inputs.T))]])
        _, firsts = np.unique(order.groups[by_value], return_index=True)
        groups = firsts.argsort().argsort()[order.groups]
        sizes, by_group = np.bincount(groups), by_value[np.argsort(groups[by_value], kind="stable")]
        turns[by_group] = turns - np.repeat(sizes.cumsum() - sizes, sizes)
        turns += groups
    fitted, numbers = min(count, _MOST_FOLDS), np.full(count, -1)
    numbers[np.arange(fitted) * count // fitted] = np.arange(fitted)
    return numbers[turns % count]
