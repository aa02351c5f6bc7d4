"""A user's sample, made ready for a search: checked, freed of rounding, and given a metric."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Booleans, Floats, Integers, as_floats
from pointproc._util.frozen import cached_property
from pointproc.inference.dependence import Order, read_rows
from pointproc.inference.samples.near_ties import merge_near_ties
from pointproc.inference.samples.rounding import on_coarsest_grid, rounding_step, unround

_ROWS_PER_COLUMN = 20
_COLUMNS_FOR_MEMORY = 10


@dataclass(frozen=True, eq=False)
class PreparedSample:
    """The columns of a sample, with what a search needs to know of each.

    Attributes
    ----------
    given, columns, ordered : ndarray of shape (d, n)
        As given, but with near ties merged; with rounding undone; and that with each column sorted.
    steps : ndarray of shape (d,)
        The step of each rounded column, and zero for the others.
    support : ndarray of shape (2, d), or None
    order : Order
        What may tie the rows together.
    """

    given: Floats
    columns: Floats
    ordered: Floats
    steps: Floats
    support: Floats | None
    order: Order

    @classmethod
    def of(
        cls, sample: ArrayLike, support: ArrayLike | None, rows: str, groups: Any, nan_policy: str
    ) -> "PreparedSample":
        """Check a sample against its support, and undo its rounding."""
        points, order = read_rows(sample, rows, groups, nan_policy)
        if len(points) < 2:
            raise ValueError(f"the sample has n = {len(points)} points, and any k needs at least 2")
        given = np.ascontiguousarray(points.T)
        ordered = np.sort(given, axis=1)
        for axis, column in enumerate(given):
            for tidy in merge_near_ties, on_coarsest_grid:
                if (tidied := tidy(column, ordered[axis])) is not column:
                    column[:], ordered[axis] = tidied, np.sort(tidied)
        extent = ordered[:, [0, -1]].T
        box = None if support is None else _as_support(support, extent)
        steps = np.array([rounding_step(column) for column in ordered])
        if not steps.any():
            return cls(given, given, ordered, steps, box, order)
        columns = unround(given, steps, own_order(ordered), *(extent if box is None else box))
        return cls(given, columns, np.sort(columns, axis=1), steps, box, order)

    @property
    def dim(self) -> int:
        return len(self.columns)

    @property
    def size(self) -> int:
        return self.columns.shape[1]

    @property
    def extent(self) -> Floats:
        """The corners of the bounding box, in shape ``(2, d)``."""
        return self.ordered[:, [0, -1]].T

    @property
    def is_small(self) -> bool:
        """Whether it has too few rows to say how its columns are related."""
        dim = int(self.varies.sum())
        return self.dim > 1 and self.size < _ROWS_PER_COLUMN * dim

    @property
    def tied(self) -> Booleans:
        """Which varying columns still repeat a value, if the sample is large enough to tell."""
        repeats = (self.ordered[:, 1:] == self.ordered[:, :-1]).any(axis=1)
        return repeats & self.varies & (not self.is_small)

    @property
    def varies(self) -> Booleans:
        """Which columns are not constant. Only those are dimensions."""
        return self.ordered[:, 0] < self.ordered[:, -1]

    def on_axes(self, kept: Booleans) -> "PreparedSample":
        """Return some of the columns."""
        arrays = (x[kept] for x in (self.given, self.columns, self.ordered, self.steps))
        given, columns, ordered, steps = arrays
        box = None if self.support is None else self.support[:, kept]
        return PreparedSample(given, columns, ordered, steps, box, self.order)

    def evenly_picked(self, count: int) -> Integers:
        """Return some rows, which depend on the order of neither the rows nor the columns."""
        axes = own_order(self.ordered)
        rows = np.lexsort(self.columns[axes if self.tied.any() else axes[-1:]])
        return rows[((np.arange(count) + 0.5) * self.size / count).astype(int)]

    def rows_equal_to(self, points: Floats) -> Integers:
        """Return a row that was given as each of some points, or -1 where none was."""
        both = np.vstack([self.given.T, points]) + 0.0  # which makes -0.0 and 0.0 alike
        _, first, which = np.unique(both, axis=0, return_index=True, return_inverse=True)
        rows = first[which[self.size :]]
        return np.where(rows < self.size, rows, -1)

    @cached_property
    def memory(self) -> int:
        """The lag up to which rows at a column's ends, or its middle, cluster in time."""
        if self.order.kind == "independent":
            return 0
        bands = (np.array([[0, 0.1], [0.45, 0.55], [0.9, 1]]) * (self.size - 1)).astype(int)
        axes = own_order(self.ordered)[-_COLUMNS_FOR_MEMORY:]
        return self.order.memory(
            [
                np.flatnonzero((low <= self.columns[axis]) & (self.columns[axis] <= high))
                for axis in axes
                for low, high in self.ordered[axis, bands]
            ]
        )

    @cached_property
    def spreads(self) -> Floats:
        """Each column's interquartile range, were it everywhere as dense as it typically is.

        That is 8 times the median gap between 16-quantiles, which ignores tails and the voids
        between clusters. Where it is zero, the range stands in.
        """
        knots = self.ordered[:, np.linspace(0, self.size - 1, 17).round().astype(int)]
        typical = np.sort(np.diff(knots), axis=1)[:, 8]
        return np.where(typical > 0, 8 * typical, knots[:, -1] - knots[:, 0])

    def units(self, scale: ArrayLike | None) -> Floats:
        """Return the length that counts as 1 on each axis, such that squares stay in range."""
        spreads = self.spreads
        if not spreads.any():
            raise ValueError("the sample is constant (all ties), so it has no density and no index")
        if scale is None and self.dim > 1:
            return np.where(spreads > 0, spreads, 1.0)
        units = as_floats(1 if scale is None else scale, "scale")
        if units.shape not in ((), (self.dim,)) or (units <= 0).any():
            raise ValueError(
                f"scale must be one positive number, or one for each of the {self.dim} columns, "
                f"not {scale!r}"
            )
        units = np.broadcast_to(units, self.dim)
        # A power of two changes no digit.
        return np.ldexp(units, (np.frexp(spreads)[1] - np.frexp(units)[1])[spreads > 0].max())


def own_order(ordered: Floats) -> Integers:
    """Return an order of some sorted columns that follows from their shapes, in any units."""
    knots = ordered[:, np.linspace(0, ordered.shape[1] - 1, 17).astype(int)]
    ranges = knots[:, -1:] - knots[:, :1]
    shapes = (knots - knots[:, :1]) / np.where(ranges > 0, ranges, 1)
    return np.lexsort(shapes.round(6).T)


def _as_support(support: ArrayLike, extent: Floats) -> Floats:
    box, dim = np.atleast_2d(as_floats(support, "support", infinite=True)), extent.shape[1]
    if box.shape != (dim, 2) or (box[:, 0] >= box[:, 1]).any():
        raise ValueError(
            f"support must hold a pair (lo, hi) with lo < hi for each of the {dim} columns, "
            f"not {support!r}"
        )
    if (outside := (extent[0] < box[:, 0]) | (extent[1] > box[:, 1])).any():
        axis = outside.argmax()
        raise ValueError(
            f"column {axis} of the sample runs from {extent[0, axis]} to {extent[1, axis]}, "
            f"outside its support {tuple(box[axis].tolist())}"
        )
    return box.T
