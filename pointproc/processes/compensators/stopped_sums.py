"""Add up H(t ∧ e) over many exits e, for many corners t, without forming the pairs."""

import copy
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pointproc._util.checks import Booleans, Floats
from pointproc._util.chunks import chunks
from pointproc.geometry import Rectangles, sum_below
from pointproc.numerics.quadrature import runs
from pointproc.numerics.quadrature.breaks import repeated
from pointproc.numerics.quadrature.contractions import contract
from pointproc.numerics.quadrature.table import Separable
from pointproc.processes.compensators.hazard_measures import Hazard
from pointproc.processes.simulation.realisations import Realisations

_CHUNK = 2**23
_VALUES_AT_ONCE = 2**19


def sum_along_line(between: runs.Between, exits: Floats, drawn: Realisations, t: Floats) -> Floats:
    """Return each replication's sum at each t on a line. All are distances from the centre."""
    order = np.argsort(t)
    t = np.minimum(t[order], exits.max(initial=0))
    # An exit beyond the last t counts as one there, and needs no H of its own.
    counted, exits = np.minimum(exits[: drawn.placeholders], t[-1]), exits[drawn.placeholders :]
    is_early = (exits > 0) & (exits < t[-1])
    at_risk = np.bincount(drawn.replication[exits > 0], minlength=drawn.size)
    if drawn.size == 1:
        early, replication = np.sort(exits[is_early]), None
    else:
        rows = np.flatnonzero(is_early)[runs.rough_order(exits[is_early])]
        early, replication = exits[rows], drawn.replication[rows]
    hazards = runs.from_zero(between, np.concatenate([counted, early, t]))
    of_counted, of_early, of_t = np.split(hazards, [len(counted), len(counted) + len(early)])
    if replication is None:
        gone = np.searchsorted(early, t, "right")[None]
        totals = np.append(0, of_early.cumsum())[gone]
    else:  # each exit is booked at the first t that it does not outlast
        slots, size = np.searchsorted(t, early) + len(t) * replication, drawn.size * len(t)
        gone = np.bincount(slots, minlength=size).reshape(-1, len(t)).cumsum(axis=1)
        totals = np.bincount(slots, of_early, size).reshape(-1, len(t)).cumsum(axis=1, dtype=float)
    totals += (at_risk[:, None] - gone) * of_t
    for counts, hazard in zip(drawn.cell_counts.T, of_counted, strict=True):
        totals += counts[:, None] * np.minimum(hazard, of_t)
    values = np.empty_like(totals)
    values[:, order] = totals
    return values


def is_plane_grid(corners: Floats) -> bool:
    """Return whether corners in the plane fill much of a grid."""
    ticks = math.prod(len(np.unique(column)) for column in corners.T)
    return corners.shape[1] == 2 and ticks <= 4 * len(corners)


def sum_on_grid(hazard: Hazard, groups: Sequence[tuple[Floats, Floats]], corners: Floats) -> Floats:
    """Return :func:`sum_stopped` on a grid in the plane, from H on the lines through the exits."""
    (x, row), (y, column) = (np.unique(t, return_inverse=True) for t in np.abs(corners).T)
    exits, weights = map(np.concatenate, zip(*groups, strict=True))
    exits, group = np.abs(exits), np.arange(len(groups)).repeat([len(e) for e, _ in groups])
    a, b = np.searchsorted(x, exits[:, 0], "right"), np.searchsorted(y, exits[:, 1], "right")

    def hazards(first: Floats, second: Floats) -> Floats:
        far = np.column_stack([first, second]) * np.sign(corners[0])
        return np.exp(hazard.log_on(Rectangles.between(far)))

    # An exit outlasts the first a ticks of x and the first b of y, and adds to the other ticks.
    on_both, on_x, on_y, on_none = np.zeros((4, len(groups), len(x) + 1, len(y) + 1))
    np.add.at(on_both, (group, a, b), weights)
    for some in chunks(len(exits), _VALUES_AT_ONCE // max(len(x), len(y))):
        k, i = repeated(a[some] * (b[some] < len(y)))
        k += some.start
        np.add.at(on_x, (group[k], i, b[k]), weights[k] * hazards(x[i], exits[k, 1]))
        k, j = repeated(b[some] * (a[some] < len(x)))
        k += some.start
        np.add.at(on_y, (group[k], a[k], j), weights[k] * hazards(exits[k, 0], y[j]))
    k = np.flatnonzero((a < len(x)) & (b < len(y)))
    np.add.at(on_none, (group[k], a[k], b[k]), weights[k] * hazards(*exits[k].T))
    totals = (on_x + on_none.cumsum(axis=1)).cumsum(axis=2) + on_y.cumsum(axis=1)
    outlasting = on_both[:, :0:-1, :0:-1].cumsum(axis=1).cumsum(axis=2)[:, ::-1, ::-1]
    i, j = np.nonzero(outlasting.any(axis=0))
    totals[:, i, j] += outlasting[:, i, j] * hazards(x[i], y[j])
    return totals[:, row, column]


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
