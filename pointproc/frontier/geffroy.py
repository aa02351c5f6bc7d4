"""Frontiers from the largest output in each cell of a grid."""

import math

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, Integers, as_count, as_floats
from pointproc.errors import TooLarge
from pointproc.frontier.base import Frontier
from pointproc.frontier.smoothing import Smoother, bandwidths, varying
from pointproc.geometry.kernels import as_kernel

MAX_CELLS = 10**7


class GeffroyFrontier(Frontier):
    """The step function that is the largest y in each of some equal cells.

    An empty cell has the lowest observed y. Beyond the grid, the nearest cell counts.

    Parameters
    ----------
    cells : int, optional
        How many along each input. By default ``ceil(n**(1 / (d + 1)))``, or fewer if that would
        leave under two points a cell.
    support : array_like of shape (d, 2), optional
        The ``(low, high)`` of each input; by default those of the data.

    Attributes
    ----------
    edges_ : list of ndarray
        The cells' edges along each input. A cell includes its lower edge.
    maxima_ : ndarray
        One value for each cell, the last input running fastest.

    References
    ----------
    Geffroy (1964), Sur un problème d'estimation géométrique.

    Examples
    --------
    >>> GeffroyFrontier(cells=2).fit([[0], [1], [3], [4]], [2, 5, 7, 1]).predict([[0], [4]])
    array([5., 7.])
    """

    def __init__(self, cells: int | None = None, *, support: ArrayLike | None = None) -> None:
        self.cells = cells
        self.support = support

    def _fit(self, X: Floats, y: Floats) -> None:
        ends = self._ends(X)
        is_split = varying(ends.T)
        n, dim = len(y), max(int(is_split.sum()), 1)
        usual = min(math.ceil(n ** (1 / (dim + 1)) - 1e-9), int((n / 2) ** (1 / dim) + 1e-9))
        count = as_count(max(usual, 1) if self.cells is None else self.cells, "cells", least=1)
        if count**dim > MAX_CELLS:
            raise TooLarge(f"{count}^{dim} cells are past the limit of {MAX_CELLS:.0e}")
        self.edges_ = [
            np.linspace(low, high, count + 1 if split else 2)
            for (low, high), split in zip(ends, is_split, strict=True)
        ]
        self.maxima_ = np.full(math.prod(len(edges) - 1 for edges in self.edges_), y.min())
        np.maximum.at(self.maxima_, self._cell(X), y)

    def _predict(self, X: Floats) -> Floats:
        return self.maxima_[self._cell(X)]

    def _ends(self, X: Floats) -> Floats:
        observed = np.c_[X.min(axis=0), X.max(axis=0)]
        if self.support is None:
            return observed
        ends = np.atleast_2d(as_floats(self.support, "support"))
        if ends.shape != observed.shape or ((observed - ends) * [1, -1] < 0).any():
            raise ValueError(
                f"support must give a (low, high) that holds the data for each of the "
                f"{X.shape[1]} inputs, not {self.support!r}"
            )
        return ends

    def _cell(self, X: Floats) -> Integers:
        cell = np.zeros(len(X), dtype=np.int64)
        for edges, column in zip(self.edges_, X.T, strict=True):
            # A point on an edge must stay in its cell when a change of units rounds it.
            inner = edges[1:-1] - 8 * np.spacing(np.abs(edges).max())
            cell = cell * (len(edges) - 1) + np.searchsorted(inner, column)
        return cell


class KernelGeffroyFrontier(GeffroyFrontier):
    """Geffroy's cell maxima M, smoothed and corrected for their bias::

        g(x) = sum(K((x - centres) / h) * M) / sum(K((x - centres) / h)) + sum(M) / (n - len(M))

    K is the squared cosine, and the correction is that of a y uniform below the frontier.

    Parameters
    ----------
    cells : int, optional
        As for :class:`GeffroyFrontier`.
    bandwidth : float or array_like of shape (d,), optional
        h, in the units of X; by default ``10 sd(X_j) n**(-1 / (d + 1))`` for input j.
    support : array_like of shape (d, 2), optional
        As for :class:`GeffroyFrontier`.

    References
    ----------
    Girard and Jacob (2008), Frontier estimation via kernel regression on high power-transformed
    data, *Journal of Multivariate Analysis* 99.

    Examples
    --------
    >>> KernelGeffroyFrontier(cells=2).fit([[0], [1], [3], [4]], [2, 5, 7, 1]).predict([[2]])
    array([12.])
    """

    _least_samples = 2
    _needs_positive_y = True

    def __init__(
        self,
        cells: int | None = None,
        bandwidth: ArrayLike | None = None,
        *,
        support: ArrayLike | None = None,
    ) -> None:
        super().__init__(cells, support=support)
        self.bandwidth = bandwidth

    def _fit(self, X: Floats, y: Floats) -> None:
        super()._fit(X, y)
        n, cells = len(y), len(self.maxima_)
        if cells >= n:
            raise ValueError(f"the bias correction needs fewer cells than points: {cells} >= {n}")
        width = n ** (-1 / (max(varying(X).sum(), 1) + 1))
        self.bandwidth_ = bandwidths(self.bandwidth, X, 10 * width)
        centres, rest = np.empty((cells, X.shape[1])), np.arange(cells)
        for axis, edges in reversed(list(enumerate(self.edges_))):
            rest, rank = np.divmod(rest, len(edges) - 1)
            centres[:, axis] = edges[rank] / 2 + edges[rank + 1] / 2
        logs = np.log(self.maxima_ + (self.maxima_ / (n - cells)).sum())
        self._smoother = Smoother(centres, logs, self.bandwidth_, as_kernel("cosine"))

    def _predict(self, X: Floats) -> Floats:
        return np.exp(self._smoother.log_mean(X))
