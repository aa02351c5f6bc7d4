"""The cells of a cubature, and the pieces that cuts leave for them on an axis."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc.errors import AccuracyError
from pointproc.numerics.evaluation.logspace import log_subtract
from pointproc.numerics.quadrature import panels
from pointproc.numerics.quadrature.integrand import Cut


@dataclass(frozen=True)
class Cells:
    """One panel per axis, within one piece between cuts, within one box."""

    box: Integers
    piece: Integers
    start: Floats
    stop: Floats

    def __getitem__(self, rows: Booleans | Integers | slice) -> "Cells":
        return Cells(self.box[rows], self.piece[rows], self.start[rows], self.stop[rows])

    def __add__(self, other: "Cells") -> "Cells":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Cells(*(np.concatenate(pair) for pair in pairs))

    def split(self, axes: Booleans, at: float | None = None) -> "Cells":
        """Halve each cell along every axis that is marked for it."""
        cells = self
        for axis in np.flatnonzero(axes.any(axis=0)):
            marked = axes[:, axis]
            lower, upper = cells[marked], cells[marked]
            middle = panels.middle(lower.start[:, axis], lower.stop[:, axis]) if at is None else at
            lower.stop[:, axis] = upper.start[:, axis] = middle
            cells = cells[~marked] + lower + upper
            axes = np.concatenate([axes[~marked], axes[marked], axes[marked]])
        return cells


def in_whole_rows(mask: Booleans) -> Booleans:
    """Return which cells a mask holds in at every node."""
    return np.asarray(mask.reshape(len(mask), -1).all(axis=1))


def refuse_slivers(cuts: Sequence[Cut], places: list[Floats], end: Floats) -> None:
    """Raise if two seams run so close together that floats cannot find the gap between them."""
    seams = [place for cut, place in zip(cuts, places, strict=True) if cut.is_seam]
    for one, other in itertools.combinations(seams, 2):
        if in_whole_rows((np.abs(one - other) < 1e-5) & (one < end)).any():
            raise AccuracyError("two seams of the density run too close together in this box")


def piece_between(
    log_cuts: list[Floats], end: Floats, index: Floats, downwards: Floats, halves: int
) -> tuple[Floats, Floats]:
    """Return the logs of the base and the unit of a piece of w, among those the cuts leave."""
    inside = [np.where(cut == np.inf, -np.inf, np.minimum(cut, end)) for cut in log_cuts]
    edges = np.sort(np.stack(np.broadcast_arrays(-np.inf, *inside, end)), axis=0)
    lower, upper = (
        np.take_along_axis(edges, index[None].astype(int) + step, axis=0)[0] for step in (0, 1)
    )
    # An endless piece's unit is smooth in its start: a kink there would run along a curve.
    width = log_subtract(upper, lower) - np.log(halves)
    unit = np.where(width == np.inf, np.logaddexp(lower, 0), width)
    endless = (downwards > 0) & (upper == np.inf)  # the lower half covers all of such a piece
    return np.where(downwards & ~endless, upper, lower), np.where(endless, -np.inf, unit)
