"""The economists' standards: the least monotone, and the least concave monotone, envelope."""

from collections.abc import Iterator

import numpy as np
from scipy import optimize, sparse, spatial

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc._util.chunks import chunks
from pointproc.errors import AccuracyError
from pointproc.frontier.base import Frontier

_BLOCK = 256
_CELLS_AT_ONCE = 2**18
_ROUNDING = 1e-12  # of each variable's range
# The most undominated units for which the hull is quicker than linear programmes, by inputs.
_HULL_UNITS = {5: 5000, 6: 1000, 7: 200}
_OPTIONS = {
    "presolve": False,
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
}
_INFEASIBLE = 2


class FreeDisposalHull(Frontier):
    """The largest y among the units that use no more of any input than x.

    Where there is no such unit, it is the lowest observed y.

    Attributes
    ----------
    undominated_ : ndarray of int
        The rows that make up the hull, by falling y. Of equal units, one is listed.

    References
    ----------
    Deprins, Simar and Tulkens (1984), Measuring labor-efficiency in post offices.

    Examples
    --------
    >>> FreeDisposalHull().fit([[1], [2], [4]], [1, 3, 4]).predict([[0], [3], [9]])
    array([1., 3., 4.])
    """

    def _fit(self, X: Floats, y: Floats) -> None:
        self.undominated_ = _undominated(X, y)
        self._units, self._outputs = X[self.undominated_], y[self.undominated_]
        self._lowest = y.min()

    def _predict(self, X: Floats) -> Floats:
        return np.append(self._outputs, self._lowest)[_first_within(self._units, X)]


class DataEnvelopment(FreeDisposalHull):
    """Data envelopment analysis, with variable returns to scale and output orientation::

        g(x) = max(w @ y)  subject to  w @ X <= x,  w >= 0,  sum(w) = 1

    Where no weights are feasible, it is the lowest observed y. Up to four inputs, and up to
    seven for fewer units, one convex hull answers every x. Otherwise each is a linear programme.

    References
    ----------
    Banker, Charnes and Cooper (1984), Some models for estimating technical and scale inefficiencies
    in data envelopment analysis, *Management Science* 30.

    Examples
    --------
    >>> DataEnvelopment().fit([[1], [2], [4]], [1, 3, 4]).predict([[0], [3], [9]]).round(9)
    array([1. , 3.5, 4. ])
    """

    def _fit(self, X: Floats, y: Floats) -> None:
        super()._fit(X, y)
        # On the unit cube, with the output turned into a loss, tolerances know no units.
        columns = np.c_[self._units, -self._outputs]
        self._low, self._span = columns.min(axis=0), np.ptp(columns, axis=0)
        self._used = np.flatnonzero(self._span[:-1])
        self._span[self._span == 0] = 1
        self._costs = ((columns - self._low) / self._span)[:, [*self._used, -1]]
        dim = len(self._used)
        is_small = 0 < dim < min(_HULL_UNITS) or len(columns) <= _HULL_UNITS.get(dim, 0)
        self._facets = _facets(self._costs) if is_small else None

    def _predict(self, X: Floats) -> Floats:
        frontier = super()._predict(X)
        rows = np.flatnonzero((self._low[:-1] <= X).all(axis=1) & (frontier < self._outputs[0]))
        capped = np.minimum(X[rows], self._units.max(axis=0))
        budgets = ((capped - self._low[:-1]) / self._span[:-1])[:, self._used]
        if self._facets is None:
            losses = np.empty(len(budgets))
            for some in _batches(len(budgets), 8 * self._costs.size):
                losses[some] = _least_losses(self._costs, budgets[some])
        else:
            losses = _loss_on_facets(self._facets, budgets)
        mixed = self._outputs[0] - self._span[-1] * losses
        # A unit on the hull keeps its own output, and so an efficiency of exactly 1.
        is_better = mixed > frontier[rows] + 1e-14 * self._span[-1]
        frontier[rows[is_better]] = mixed[is_better]
        return frontier


def _batches(count: int, width: int) -> Iterator[slice]:
    return chunks(count, _CELLS_AT_ONCE // max(width, 1))


def _within(units: Floats, X: Floats) -> Booleans:
    """Return, for each row of X and each unit, whether the unit uses no more of any input."""
    fits = np.ones((len(X), len(units)), dtype=bool)
    for own, limit in zip(np.ascontiguousarray(units.T), X.T, strict=True):
        fits &= own <= limit[:, None]
    return fits


def _first_within(units: Floats, X: Floats) -> Integers:
    """Return the first of some undominated units that each row affords, or else their number."""
    if units.shape[1] == 1:
        return np.searchsorted(-units[:, 0], -X[:, 0])
    first = np.empty(len(X), dtype=np.int64)
    for rows in _batches(len(X), len(units)):
        fits = _within(units, X[rows])
        first[rows] = np.where(fits.any(axis=1), fits.argmax(axis=1), len(units))
    return first


def _undominated(X: Floats, y: Floats) -> Integers:
    rest = np.lexsort([*X.T, -y])  # a unit can only be dominated by an earlier one
    if X.shape[1] == 1:
        return rest[X[rest, 0] < np.r_[np.inf, np.minimum.accumulate(X[rest[:-1], 0])]]
    kept = []
    while len(rest):
        block, rest = rest[:_BLOCK], rest[_BLOCK:]
        kept.append(block[~np.tril(_within(X[block], X[block]), -1).any(axis=1)])
        rest = rest[_first_within(X[kept[-1]], X[rest]) == len(kept[-1])]
    return np.concatenate(kept)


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


def _loss_on_facets(facets: Floats, budgets: Floats) -> Floats:
    is_roof = facets[:, -2] > _ROUNDING
    planes = np.c_[-facets[:, :-2], facets[:, -1]]
    roofs, walls = planes[is_roof] / facets[is_roof, -2:-1], planes[~is_roof]
    losses, budgets = np.empty(len(budgets)), np.c_[budgets, np.ones(len(budgets))]
    for rows in _batches(len(budgets), len(facets)):
        is_feasible = (budgets[rows] @ walls.T).max(axis=1) <= _ROUNDING
        losses[rows] = np.where(is_feasible, (budgets[rows] @ roofs.T).max(axis=1), np.inf)
    return np.maximum(losses, 0)


def _least_losses(costs: Floats, budgets: Floats) -> Floats:
    """Solve the programmes of several budgets as one, or singly if some are infeasible."""
    count, copies = len(budgets), sparse.eye_array(len(budgets))
    result = optimize.linprog(
        np.tile(costs[:, -1], count),
        sparse.kron(copies, costs[:, :-1].T),
        budgets.ravel(),
        sparse.kron(copies, np.ones((1, len(costs)))),
        np.ones(count),
        options=_OPTIONS,
    )
    if result.success:
        return result.x.reshape(count, -1) @ costs[:, -1]
    if count > 1:
        return np.concatenate([_least_losses(costs, budget[None]) for budget in budgets])
    if result.status != _INFEASIBLE:
        raise AccuracyError(f"a linear programme of the envelopment failed: {result.message}")
    return np.array([np.inf])
