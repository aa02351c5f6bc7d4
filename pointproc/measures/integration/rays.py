"""Split boxes so that every coordinate is a distance from the nearest special point.

Floats are dense only near zero. Measuring from each knot is what lets a pole at 1 be resolved
as well as a pole at 0.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import sympy as sp

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc._util.chunks import alike
from pointproc.geometry import Orthant, Rectangles
from pointproc.geometry.order import require_few_orthants
from pointproc.numerics.symbolic.exact import Centre, as_two_floats, binary
from pointproc.numerics.symbolic.locking import locked


@dataclass(frozen=True)
class Ray:
    """The coordinates ``x = anchor + signs * r``, for r >= 0."""

    anchor: Centre
    signs: Orthant

    def offsets(self, at: Centre, r: Floats) -> Floats:
        """Return ``x - at``."""
        return self.anchor.offset_from(at) + self.signs * r

    def moved_by(self, r: Floats) -> "Ray":
        """Return the rest of the ray, from a point on it."""
        axes = zip(self.anchor.exact, self.signs, r.tolist(), strict=True)
        return Ray(Centre(tuple(x + sign * binary(step) for x, sign, step in axes)), self.signs)


@dataclass(frozen=True)
class _Stretch:
    """The part of one axis that one anchor serves, in offsets from the centre."""

    anchor: sp.Expr
    sign: int
    position: float
    rest: float  # of the anchor's offset, which ``position`` rounds
    border: float
    border_rest: float  # the same, where the next anchor is only one float away

    @np.errstate(invalid="ignore")
    def parts_of(self, low: Floats, high: Floats, is_end: bool) -> tuple[Booleans, Floats, Floats]:
        """Return which sides meet it, and their parts' distances from the anchor and widths.

        A side that ends at the float nearest to an end of the support ends at that end.
        """
        near, far = (low, high) if self.sign > 0 else (high, low)
        first, last = sorted([self.position, self.border])
        lower, upper = np.maximum(low, first), np.minimum(high, last)
        met, width = lower < upper, upper - lower
        start = lower - self.position if self.sign > 0 else self.position - upper
        if rest := self.sign * self.rest:
            from_anchor = start == 0
            if rest < 0 and not is_end:  # a sliver lies between the anchor and its float
                from_anchor &= near != self.position
                met |= (far == self.position) & (low < high)
            start, width = np.where(from_anchor, 0, start - rest), width - rest * from_anchor
        if rest := self.sign * self.border_rest:
            width = width + rest * ((upper if self.sign > 0 else lower) == self.border)
        return met, start, width


@lru_cache(maxsize=1024)
@locked
def _anchors(knots: tuple[sp.Expr, ...], at: sp.Expr) -> dict[float, tuple[sp.Expr, float]]:
    """Return the knots by their rounded offsets, each with what the rounding left."""
    offsets = [(as_two_floats(knot - at), knot) for knot in (*knots, at)]
    # Of knots that round alike, the last one stays: that which the float is nearest to.
    offsets.sort(key=lambda pair: (pair[0][0], -abs(pair[0][1])))
    return {x: (knot, rest) for (x, rest), knot in offsets if math.isfinite(x)}


@lru_cache(maxsize=1024)
def _stretches(knots: tuple[sp.Expr, ...], at: sp.Expr) -> list[_Stretch]:
    anchors = _anchors(knots, at)
    borders = [-np.inf, *(a / 2 + b / 2 for a, b in itertools.pairwise(anchors)), np.inf]
    return [
        _Stretch(knot, sign, position, rest, border, anchors.get(border, (knot, 0.0))[1])
        for (position, (knot, rest)), pair in zip(
            anchors.items(), itertools.pairwise(borders), strict=True
        )
        for sign, border in zip((-1, 1), pair, strict=True)
    ]


def on_knots(
    knots: Sequence[Sequence[sp.Expr]], at: Centre, offsets: Floats
) -> Iterator[tuple[Centre, Integers | slice, Floats]]:
    """Yield anchors, rows and offsets from the anchor. A point that rounds to a knot is on it."""
    anchors = [_anchors(tuple(points), x) for points, x in zip(knots, at.exact, strict=True)]
    hits = [np.isin(x, list(found)) & (x != 0) for found, x in zip(anchors, offsets.T, strict=True)]
    if not any(hit.any() for hit in hits):
        yield at, slice(None), offsets
        return
    for positions, rows in alike(np.where(np.column_stack(hits), offsets, 0.0)):
        anchor = tuple(found[x][0] for found, x in zip(anchors, positions, strict=True))
        yield Centre(anchor), rows, offsets[rows] - positions


def sides_of(low: float, high: float) -> list[tuple[int, float, float]]:
    """Return an interval's parts beside zero: each one's sign, and its ends' distances."""
    parts = [(1, max(low, 0.0), high), (-1, max(-high, 0.0), -low)]
    return [(sign, float(near), float(far)) for sign, near, far in parts if near < far]


def _hugged(
    support: tuple[sp.Expr, sp.Expr], at: sp.Expr, low: Floats, high: Floats
) -> list[sp.Expr]:
    """Return the ends of the support that a side lies so close to that they must be knots."""
    return [
        end
        for place, (end, _) in _anchors(tuple(support), at).items()
        if place and (np.maximum(high - place, place - low) < 1e-4 * abs(place)).any()
    ]


def split(
    knots: Sequence[Sequence[sp.Expr]],
    bounds: Sequence[tuple[sp.Expr, sp.Expr]],
    at: Centre,
    boxes: Rectangles,
) -> Iterator[tuple[Ray, Booleans, Floats, Floats]]:
    """Yield each ray, which boxes meet it, and where their parts start and how wide they are."""
    axes = []
    for axis, (points, centre) in enumerate(zip(knots, at.exact, strict=True)):
        parts, ends = [], (boxes.low[:, axis], boxes.high[:, axis])
        for stretch in _stretches((*points, *_hugged(bounds[axis], centre, *ends)), centre):
            met, start, width = stretch.parts_of(*ends, stretch.anchor in bounds[axis])
            if met.any():
                parts.append((stretch.anchor, stretch.sign, met, start, width))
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
