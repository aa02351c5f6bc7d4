"""The concave envelope of one output, as the facets of one convex hull."""

import numpy as np
from scipy import spatial

from pointproc._util.checks import Booleans, Floats
from pointproc.frontier.envelopment.dominance import batches

_ROUNDING = 1e-12  # of each variable's range
# A facet's error is about 1e-16 over the product of two shares of a range: the row's least input,
# and its output. Above this product, eight digits are left.
_RESOLVED = 1e-7
# The most undominated units for which the hull is quicker than linear programmes, by inputs.
_HULL_UNITS = {5: 5000, 6: 1000, 7: 200}


class Facets:
    """The hull of some undominated units, if it is worth having."""

    def __init__(self, inputs: Floats, outputs: Floats) -> None:
        # On the unit cube, with the output turned into a loss, tolerances know no units.
        columns = np.c_[inputs, -outputs]
        self._low, self._high = columns.min(axis=0), columns.max(axis=0)
        self._span = self._high - self._low
        self._used = np.flatnonzero(self._span[:-1])
        self._span[self._span == 0] = 1
        costs, dim = ((columns - self._low) / self._span)[:, [*self._used, -1]], len(self._used)
        self._finest = np.where(costs > 0, costs, 1).min(axis=0)[:-1]
        is_small = 0 < dim < min(_HULL_UNITS) or len(columns) <= _HULL_UNITS.get(dim, 0)
        self._facets = _facets(costs) if is_small else None

    def __call__(self, X: Floats, is_feasible: Booleans) -> tuple[Floats, Booleans]:
        """Return the envelope, NaN if infeasible, at rows that afford each input's least value.

        Also return where that can be trusted: not next to a unit that is many decades larger.
        The rows that are known to be feasible are not checked again.
        """
        if self._facets is None:
            return np.empty(len(X)), np.zeros(len(X), dtype=bool)
        capped = np.minimum(X, self._high[:-1])
        budgets = ((capped - self._low[:-1]) / self._span[:-1])[:, self._used]
        losses = _loss_on_facets(self._facets, budgets, is_feasible)
        values = -self._low[-1] - self._span[-1] * losses
        least_input = np.maximum(budgets, self._finest).min(axis=1)
        is_resolved = least_input * np.minimum(np.abs(values) / self._span[-1], 1) > _RESOLVED
        return np.where(np.isfinite(values), values, np.nan), is_resolved


def _facets(costs: Floats) -> Floats | None:
    """Return rows (w, b), with ``w @ p >= b`` for all of them just if a mixture costs at most p.

    That set is unbounded. The map p → p / (1 + sum(p)) keeps it convex and brings its infinite
    directions to the unit vectors, so it has a hull of full dimension even for coplanar data.
    """
    points = np.r_[costs / (1 + costs.sum(axis=1, keepdims=True)), np.eye(costs.shape[1])]
    try:
        planes = spatial.ConvexHull(points).equations
    except spatial.QhullError:  # it gives up on some nearly coplanar points
        return None
    return np.c_[-planes[:, :-1] - planes[:, -1:], planes[:, -1]]


def _loss_on_facets(facets: Floats, budgets: Floats, is_feasible: Booleans) -> Floats:
    is_roof = facets[:, -2] > _ROUNDING
    planes = np.c_[-facets[:, :-2], facets[:, -1]]
    roofs, walls = planes[is_roof] / facets[is_roof, -2:-1], planes[~is_roof]
    losses, budgets = np.empty(len(budgets)), np.c_[budgets, np.ones(len(budgets))]
    for rows in batches(len(budgets), len(facets)):
        losses[rows] = (budgets[rows] @ roofs.T).max(axis=1)
    unknown = np.flatnonzero(~is_feasible)
    for rows in batches(len(unknown), len(facets)):
        is_outside = (budgets[unknown[rows]] @ walls.T).max(axis=1) > _ROUNDING
        losses[unknown[rows][is_outside]] = np.inf
    return np.maximum(losses, 0)
