"""The economists' standards: the least monotone, and the least concave monotone, envelope."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from pointproc._util.checks import Floats
from pointproc.frontier.envelopment.dominance import best_dominating, first_within, undominated
from pointproc.frontier.envelopment.facets import Facets
from pointproc.frontier.envelopment.programmes import Programmes
from pointproc.frontier.radial import RadialFrontier, Units, as_columns

_TIE = 1e-11  # a unit this close to the hull is on it, and so has an efficiency of exactly 1


class FreeDisposalHull(RadialFrontier):
    """The largest y among the units that use no more of any input than x.

    In the input orientation, a unit is held against those that produce no less of any output.
    Where there is no such unit the result is NaN, with a warning that names the rows.

    Parameters
    ----------
    orientation : {"output", "input"}
        Whether a unit reaches the frontier by producing more, or by using less.

    Attributes
    ----------
    undominated_ : ndarray of int
        The rows that make up the hull, by falling (first) output. Of equal units, one is listed.

    References
    ----------
    Deprins, Simar and Tulkens (1984), Measuring labor-efficiency in post offices.

    Examples
    --------
    >>> FreeDisposalHull().fit([[1], [2], [4]], [1, 3, 4]).predict([[3], [9]])
    array([3., 4.])
    """

    def __init__(self, *, orientation: str = "output") -> None:
        self.orientation = orientation

    def peers(self, X: ArrayLike | None = None, y: ArrayLike | None = None) -> Any:
        """Return the weights of the training units in each unit's target.

        Parameters
        ----------
        X : array_like of shape (m, d), optional
            The units' inputs; by default those of the training data.
        y : array_like of shape (m,) or (m, q), optional
            Their outputs.

        Returns
        -------
        scipy.sparse.csr_array of shape (m, n)
            Use ``.toarray()`` to see it. An infeasible unit has no peers.
        """
        factors, weights = self._peers(*self._units(X, y))
        self._feasible(factors, X)
        return weights

    def targets(self, X: ArrayLike | None = None, y: ArrayLike | None = None) -> Units:
        """Return the mixture of each unit's :meth:`peers`.

        It is the point of :meth:`project` with any slack taken up, so that no input can fall and
        no output rise. Slacks are weighed relative to the unit, so their units do not matter.

        Parameters
        ----------
        X : array_like of shape (m, d), optional
            The units' inputs; by default those of the training data.
        y : array_like of shape (m,) or (m, q), optional
            Their outputs.

        Returns
        -------
        Units
            The pair ``(X, y)``.
        """
        factors, weights = self._peers(*self._units(X, y))
        targets = Units(weights @ self.X_, weights @ self.y_)
        is_infeasible = np.isnan(self._feasible(factors, X))
        targets.X[is_infeasible] = targets.y[is_infeasible] = np.nan
        return targets

    def _fit(self, X: Floats, y: Floats) -> None:
        self._orient(y)
        if self._is_radial:
            self._require_scalable(X, y)
        outputs = as_columns(y)
        self.undominated_ = undominated(np.c_[X, -outputs[:, 1:]], outputs[:, 0])
        self._reference = X[self.undominated_], outputs[self.undominated_]

    def _predict(self, X: Floats) -> Floats:
        inputs, outputs = self._reference
        return np.append(outputs, np.nan)[first_within(inputs, X)]

    def _efficiency(self, X: Floats, y: Floats) -> Floats:
        return self._ratios(X, y) if self._is_radial else super()._efficiency(X, y)

    def _ratios(self, X: Floats, y: Floats) -> Floats:
        self._require_scalable(X, y)
        factors = self._factors(X, as_columns(y))
        factors[np.abs(factors - 1) < _TIE] = 1
        with np.errstate(divide="ignore"):
            return factors if self._saves_inputs else 1 / factors

    def _factors(self, X: Floats, Y: Floats) -> Floats:
        """Return what multiplies each unit's inputs, or its outputs, to reach the frontier."""
        return best_dominating(*self._reference, X, Y, saves_inputs=self._saves_inputs)[0]

    def _peers(self, X: Floats, y: Floats) -> tuple[Floats, Any]:
        """Return factors that are NaN for infeasible units, and the weights of the peers."""
        if self._is_radial:
            self._require_scalable(X, y)
        factors, weights = self._mixtures(X, as_columns(y))
        places = weights.row, self.undominated_[weights.col]
        return factors, sparse.csr_array((weights.data, places), shape=(len(X), len(self.X_)))

    def _mixtures(self, X: Floats, Y: Floats) -> tuple[Floats, Any]:
        inputs, outputs = self._reference
        if self._is_radial:
            factors, peers = best_dominating(inputs, outputs, X, Y, saves_inputs=self._saves_inputs)
        else:
            factors, peers = self._predict(X), first_within(inputs, X)
        rows = np.flatnonzero(~np.isnan(factors))
        entries = np.ones(len(rows)), (rows, peers[rows])
        return factors, sparse.coo_array(entries, shape=(len(X), len(inputs)))


class DataEnvelopment(FreeDisposalHull):
    """Data envelopment analysis. With one output, the frontier is::

        g(x) = max(w @ y)  subject to  w @ X <= x,  w >= 0,  sum(w) = 1

    and constant returns drop ``sum(w) = 1``. With several outputs, or in the input orientation,
    a unit is scaled as far as such a mixture allows. Where no weights are feasible the result is
    NaN, with a warning that names the rows.

    Parameters
    ----------
    returns : {"variable", "constant"}
        The returns to scale. Constant returns need data that are at least zero.
    orientation : {"output", "input"}
        Whether a unit reaches the frontier by producing more, or by using less.

    References
    ----------
    Charnes, Cooper and Rhodes (1978), Measuring the efficiency of decision making units,
    *European Journal of Operational Research* 2.

    Banker, Charnes and Cooper (1984), Some models for estimating technical and scale inefficiencies
    in data envelopment analysis, *Management Science* 30.

    Examples
    --------
    >>> model = DataEnvelopment().fit([[1], [2], [4]], [1, 3, 4])
    >>> model.predict([[3], [9]]).round(9), model.peers([[3]], [2]).toarray().round(9)
    (array([3.5, 4. ]), array([[0. , 0.5, 0.5]]))
    """

    def __init__(self, *, returns: str = "variable", orientation: str = "output") -> None:
        self.returns = returns
        self.orientation = orientation

    def _fit(self, X: Floats, y: Floats) -> None:
        if self.returns not in ("variable", "constant"):
            raise ValueError(f'returns must be "variable" or "constant", not {self.returns!r}')
        is_convex = self.returns == "variable"
        if not is_convex and (min(X.min(), y.min()) < 0 or not X.any(axis=1).all()):
            raise ValueError("constant returns need X >= 0 and y >= 0, and some input in each row")
        super()._fit(X, y)
        inputs, outputs = self._reference
        # Weights that add up to 1 let any side that is not scaled start from its least value.
        scales_outputs = self._is_radial and not self._saves_inputs
        self._origin = (
            inputs.min(axis=0) * (is_convex and not self._saves_inputs),
            outputs.min(axis=0) * (is_convex and not scales_outputs),
        )
        moved = inputs - self._origin[0], outputs - self._origin[1]
        self._programmes = Programmes(*moved, is_convex, self._saves_inputs)
        self._facets = Facets(inputs, outputs[:, 0]) if is_convex and not self._is_radial else None

    def _predict(self, X: Floats) -> Floats:
        single, (inputs, outputs) = super()._predict(X), self._reference
        mixed, rows = single.copy(), np.arange(len(X))
        if self._facets is not None:
            rows = np.flatnonzero((inputs.min(axis=0) <= X).all(axis=1) & (single != outputs[0]))
            mixed[rows], is_resolved = self._facets(X[rows], ~np.isnan(single[rows]))
            rows = rows[~is_resolved]
        if len(rows):
            mixed[rows] = self._origin[1] + self._factors(X[rows], np.ones((len(rows), 1)))
        is_better = np.isnan(single) | (mixed > single + _TIE * np.abs(single))
        return np.where(is_better, mixed, single)

    def _factors(self, X: Floats, Y: Floats) -> Floats:
        return self._programmes.factors(*self._moved(X, Y))

    def _mixtures(self, X: Floats, Y: Floats) -> tuple[Floats, Any]:
        factors = self._factors(X, Y)
        return factors, self._programmes.weights(*self._moved(X, Y), factors)

    def _moved(self, X: Floats, Y: Floats) -> tuple[Floats, Floats]:
        """Return units from the origin. The frontier of one output is the factor on a 1."""
        if self._programmes.is_convex and not self._saves_inputs:
            X = np.minimum(X, self._reference[0].max(axis=0))
        outputs = np.maximum(Y - self._origin[1], 0) if self._is_radial else np.ones_like(Y)
        return X - self._origin[0], outputs
