"""A user's sample, made ready for a search: checked, freed of rounding, and given a metric."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Booleans, Floats, as_floats, as_sample
from pointproc._util.frozen import cached_property
from pointproc.inference.samples.rounding import rounding_step, unround

_ROWS_PER_COLUMN = 20


@dataclass(frozen=True, eq=False)
class PreparedSample:
    """The columns of a sample, with what a search needs to know of each.

    Attributes
    ----------
    given, columns, ordered : ndarray of shape (d, n)
        As given; with rounding undone; and that with each column sorted.
    steps : ndarray of shape (d,)
        The step of each rounded column, and zero for the others.
    support : ndarray of shape (2, d), or None
    """

    given: Floats
    columns: Floats
    ordered: Floats
    steps: Floats
    support: Floats | None

    @classmethod
    def of(cls, sample: ArrayLike, support: ArrayLike | None = None) -> "PreparedSample":
        """Check a sample against its support, and undo its rounding."""
        given = np.ascontiguousarray(as_sample(sample).T)
        if (n := given.shape[1]) < 2:
            raise ValueError(f"the sample has n = {n} points, and any k needs at least 2")
        ordered = np.sort(given, axis=1)
        extent = ordered[:, [0, -1]].T
        box = None if support is None else _as_support(support, extent)
        steps = np.array([rounding_step(column) for column in ordered])
        if not steps.any():
            return cls(given, given, ordered, steps, box)
        columns = unround(given, steps, *(extent if box is None else box))
        return cls(given, columns, np.sort(columns, axis=1), steps, box)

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
        return self.dim > 1 and self.size < _ROWS_PER_COLUMN * self.dim

    @property
    def tied(self) -> Booleans:
        """Which columns still repeat a value, in a sample large enough for that to tell."""
        return (self.ordered[:, 1:] == self.ordered[:, :-1]).any(axis=1) & (not self.is_small)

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
        if not (spreads.any() if scale is not None and self.is_small else spreads.all()):
            raise ValueError(
                f"column {spreads.argmin()} of the sample is constant (all ties), so there is no "
                "density; drop it"
            )
        if scale is None and self.dim > 1:
            return spreads
        units = as_floats(1 if scale is None else scale, "scale")
        if units.shape not in ((), (self.dim,)) or (units <= 0).any():
            raise ValueError(
                f"scale must be one positive number, or one for each of the {self.dim} columns, "
                f"not {scale!r}"
            )
        units = np.broadcast_to(units, self.dim)
        # A power of two changes no digit.
        return np.ldexp(units, (np.frexp(spreads)[1] - np.frexp(units)[1])[spreads > 0].max())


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
