"""Add up H(t ∧ e) over many exits e, for many corners t, without forming the pairs."""

import copy
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pointproc._util.checks import Booleans, Floats
from pointproc._util.chunks import chunks
from pointproc.geometry import sum_below
from pointproc.numerics.quadrature.contractions import contract
from pointproc.numerics.quadrature.table import Separable

_CHUNK = 2**23


class _Side:
    """Points, with each axis's features computed once for each distinct coordinate."""

    def __init__(self, term: Separable, points: Floats) -> None:
        self.sizes = np.abs(points)
        distinct = [np.unique(column, return_inverse=True) for column in points.T]
        self._features = [term.features(axis, v) for axis, (v, _) in enumerate(distinct)]
        self._rows: list[Any] = [rows for _, rows in distinct]

    def part(self, rows: slice) -> "_Side":
        """Return some of the points."""
        part = copy.copy(self)
        part.sizes = self.sizes[rows]
        part._features = [x[k[rows]] for x, k in zip(self._features, self._rows, strict=True)]
        part._rows = [slice(None)] * len(self._rows)
        return part

    def contract(self, core: Floats, axes: Sequence[int]) -> Floats:
        """Return, for each point, the core contracted with its features on these axes."""
        if not len(axes):
            return core.reshape(1, -1)
        if len(axes) > 1:
            return contract(core, list(map(self._expanded, axes))).reshape(len(self.sizes), -1)
        return (self._features[axes[0]] @ core.reshape(len(core), -1))[self._rows[axes[0]]]

    def outer(self, axes: Sequence[int]) -> Floats:
        """Return, for each point, the flattened outer product of its features on these axes."""
        product = self._expanded(axes[0]) if len(axes) else np.ones((1, 1))
        for factor in map(self._expanded, axes[1:]):
            product = (product[:, :, None] * factor[:, None, :]).reshape(len(factor), -1)
        return product

    def _expanded(self, axis: int) -> Floats:
        return self._features[axis][self._rows[axis]]


def sum_stopped(
    term: Separable, groups: Sequence[tuple[Floats, Floats]], corners: Floats
) -> Floats:
    """Return ``sum(weights[i] * H(t ∧ exits[i]))``, for each group of those two and each corner t.

    All share one orthant.
    """
    dim = corners.shape[1]
    step = max(256, _CHUNK // max(term.core.shape) ** max(1, dim // 2))
    totals = np.zeros((len(groups), len(corners)))
    for rows in chunks(len(corners), step):
        t = _Side(term, corners[rows])
        for group, e, weights in _pieces(term, groups, step):
            scaled = np.exp(np.log(weights) + term.log_scale)[:, None]
            for stopped in itertools.product((False, True), repeat=dim):
                totals[group, rows] += _one_pattern(term.core, np.array(stopped), e, scaled, t)
    return totals


def _pieces(
    term: Separable, groups: Sequence[tuple[Floats, Floats]], step: int
) -> Iterator[tuple[int, _Side, Floats]]:
    """Yield runs of at most ``step`` exits of one group. Small groups share their features."""
    exits, weights = map(np.concatenate, zip(*groups, strict=True))
    replication = np.arange(len(groups)).repeat([len(x) for x, _ in groups])
    for rows in chunks(
        len(exits), min(step, max(step // 32, int(np.bincount(replication).max(initial=0))))
    ):
        side, starts = (
            _Side(term, exits[rows]),
            np.flatnonzero(np.diff(replication[rows], prepend=-1)),
        )
        for run in map(slice, starts, [*starts[1:], None]):
            yield (
                replication[rows][run][0],
                side.part(run) if len(starts) > 1 else side,
                weights[rows][run],
            )


def _one_pattern(core: Floats, stopped: Booleans, e: _Side, weights: Floats, t: _Side) -> Floats:
    """Sum over the points that exit before t on the ``stopped`` axes, and on no others.

    For those, H(t ∧ e) is a dot product of a vector of e with a vector of t.
    """
    own, other = np.flatnonzero(stopped).tolist(), np.flatnonzero(~stopped).tolist()
    if len(own) <= len(other):  # contract the core on the side that leaves shorter vectors
        of_e, of_t = e.outer(own), t.contract(core.transpose(*other, *own), other)
    else:
        of_e, of_t = e.contract(core.transpose(*own, *other), own), t.outer(other)
    sums = sum_below(
        np.where(stopped, np.nextafter(e.sizes, np.inf), -e.sizes),
        np.where(stopped, t.sizes, -t.sizes),
        weights * of_e,
    )
    return np.einsum("...a,...a->...", sums, of_t)
