"""Split boxes so that every coordinate is a distance from the nearest special point.

Floats are dense only near zero. Measuring from each knot is what lets a pole at 1 be resolved
as well as a pole at 0.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import sympy as sp

from pointproc.checks import Booleans, Floats
from pointproc.geometry import Orthant, Rectangles
from pointproc.geometry.order import require_few_orthants
from pointproc.numerics.exact import Centre, difference


@dataclass(frozen=True)
class Ray:
    """The coordinates ``x = anchor + signs * r``, for r >= 0."""

    anchor: Centre
    signs: Orthant

    def offsets(self, at: Centre, r: Floats) -> Floats:
        """Return ``x - at``."""
        return self.anchor.offset_from(at) + self.signs * r


@dataclass(frozen=True)
class _Stretch:
    """The part of one axis that one anchor serves, in offsets from the centre."""

    anchor: sp.Expr
    sign: int
    position: float
    low: float
    high: float


@lru_cache(maxsize=1024)
def _stretches(knots: tuple[sp.Expr, ...], at: sp.Expr) -> list[_Stretch]:
    anchors = {difference(knot, at): knot for knot in (*knots, at)}
    positions = sorted(anchors)
    borders = [-np.inf, *((a + b) / 2 for a, b in itertools.pairwise(positions)), np.inf]
    return [
        _Stretch(anchors[position], sign, position, *sorted((position, border)))
        for position, pair in zip(positions, itertools.pairwise(borders), strict=True)
        for sign, border in zip((-1, 1), pair, strict=True)
    ]


def split(
    knots: Sequence[Sequence[sp.Expr]], at: Centre, boxes: Rectangles
) -> Iterator[tuple[Ray, Booleans, Floats, Floats]]:
    """Yield each ray, which boxes meet it, and where their parts start and how wide they are."""
    axes = []
    for axis, (points, centre) in enumerate(zip(knots, at.exact, strict=True)):
        parts = []
        for stretch in _stretches(tuple(points), centre):
            low = np.maximum(boxes.low[:, axis], stretch.low)
            high = np.minimum(boxes.high[:, axis], stretch.high)
            if (met := low < high).any():
                start = low - stretch.position if stretch.sign > 0 else stretch.position - high
                parts.append((stretch.anchor, stretch.sign, met, start, high - low))
        axes.append(parts)
    require_few_orthants(sum(len(parts) > 1 for parts in axes))
    for choice in itertools.product(*axes):
        anchor, signs, met, start, width = zip(*choice, strict=True)
        if (rows := np.logical_and.reduce(met)).any():
            ray = Ray(Centre(anchor), signs)
            yield ray, rows, np.column_stack(start)[rows], np.column_stack(width)[rows]


def radii(log_r: Sequence[Floats]) -> tuple[Floats, tuple[int, ...]]:
    """Return an integrand's arguments as rows of r, and the shape that its result needs."""
    stacked = np.stack(np.broadcast_arrays(*map(np.exp, log_r)), axis=-1)
    return stacked.reshape(-1, len(log_r)), stacked.shape[:-1]
