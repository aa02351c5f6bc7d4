"""Monotone and concave frontiers.

The posterior mean is first moved to the likeliest curve that envelops the data and has the shape
at many points. It is then put in a form that has the shape everywhere, exactly.
"""

import itertools
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special
from scipy.interpolate import RegularGridInterpolator

from pointproc.checks import Floats, Integers
from pointproc.errors import TooLarge
from pointproc.frontier.posterior.curve import Curve
from pointproc.frontier.posterior.link import Link

MAX_MONOTONE_INPUTS = 10
_NODES = 20_000
_ROUNDS = 40
_CUTS = 150  # of each kind, in a round
_SLACK = 1e-5  # in the curve's units
_RIPPLE = 4.0  # the steepest fall left for the table to remove, in deviations per axis
_BATCH = 512

Constraints = tuple[Floats, Floats]  # rows and least values, for the curve's coefficients


class MonotoneTable:
    """Heights on a grid that are monotone along it, and so stay monotone when interpolated."""

    def __init__(self, curve: Curve, link: Link, X: Floats, y: Floats, directions: Floats) -> None:
        if (dim := X.shape[1]) > MAX_MONOTONE_INPUTS:
            raise TooLarge(
                f"a monotone frontier that is neither concave nor convex takes at most "
                f"{MAX_MONOTONE_INPUTS} inputs, not {dim}"
            )
        self._basis, heights = curve.basis, link.heights(y)
        ticks = [np.linspace(0, 1, int(np.clip(_NODES ** (1 / dim), 3, 2000)))] * dim
        nodes = np.stack(np.meshgrid(*ticks, indexing="ij"), axis=-1)
        rows = curve.basis.dense(nodes.reshape(-1, dim))
        numbers = np.arange(len(rows)).reshape(nodes.shape[:-1])
        # Each line lists nodes in the order in which heights must not fall.
        lines = [
            np.moveaxis(numbers, axis, 0)[:: int(sign)]
            for axis, sign in enumerate(link.sign * directions)
            if sign
        ]
        lower, upper = (np.ravel([x[part] for x in lines]) for part in (slice(-1), slice(1, None)))

        # A smooth basis is flat only with ripples, and banning those would push the whole curve up.
        deviation = np.median(np.linalg.norm(curve.basis(curve.anchors) @ curve.root, axis=1))
        ripple = _RIPPLE * deviation / len(numbers)

        def falls(current: Curve) -> Constraints:
            values = rows @ current.mean
            worst = _worst((values[lower] - values[upper] - ripple) * len(numbers))
            return rows[upper[worst]] - rows[lower[worst]], np.full(len(worst), -ripple)

        table = curve.level + curve.unit * (rows @ _projected(curve, X, heights, falls).mean)
        table = (_rising(table, lines) - _rising(-table, [line[::-1] for line in lines])) / 2
        places = curve.basis.place(X).clip(0, 1)
        deficits = heights - RegularGridInterpolator(ticks, table[numbers])(places)
        cells = (places[deficits > 0] * (len(numbers) - 1)).astype(int).clip(max=len(numbers) - 2)
        lifts = np.zeros_like(table)
        for corner in itertools.product((0, 1), repeat=dim):
            np.maximum.at(lifts, numbers[*(cells + corner).T], deficits[deficits > 0])
        table = _rising(table + lifts, lines) + curve.clearance
        self._table = RegularGridInterpolator(ticks, table[numbers])

    def __call__(self, X: Floats) -> Floats:
        """Return the frontier's heights."""
        return self._table(self._basis.place(X).clip(0, 1))


def _rising(table: Floats, lines: list[Integers]) -> Floats:
    """Return the least table above this one that falls along none of the lines."""
    table = table.copy()
    for line in lines:
        table[line] = np.maximum.accumulate(table[line])
    return table


class TangentPlanes:
    """The least of some planes, which is concave; with a ``bend`` of -1, the largest."""

    def __init__(
        self, curve: Curve, link: Link, X: Floats, y: Floats, directions: Floats, bend: int
    ) -> None:
        self._link, self._bend = link, bend
        self._low, self._span = X.min(axis=0), np.ptp(X, axis=0)
        # Far from the data a plane may cross zero, which has no logarithm.
        self._floor = y.min() if link.is_log and link.sign > 0 else np.finfo(float).tiny
        anchors = _Anchors(curve, self._shares)
        dents = partial(anchors.dents, link=link, bend=bend, directions=directions)
        curve = _projected(curve, X, link.heights(y), dents)
        points, heights = anchors.points, curve.at(curve.anchors)
        values = bend * link.outputs(heights)
        tilts = (bend * curve.unit * link.slopes(heights) * (anchors.gradients @ curve.mean)).T
        tilts = np.where(bend * directions * tilts < 0, 0, tilts)
        if bend == link.sign:  # then a plane that clears the data keeps the frontier clear of them
            points, values = np.r_[points, self._shares(X)], np.r_[values, bend * y]
        batches = zip(_cut(values), _cut(points), strict=True)
        offsets = [(tops - tilts @ some.T).max(axis=1) for tops, some in batches]
        self._planes, self._lift = np.c_[tilts, np.max(offsets, axis=0)], 0.0
        self._lift = max((link.heights(y) - self(X)).max(), 0) + curve.clearance

    def __call__(self, X: Floats) -> Floats:
        """Return the frontier's heights."""
        points = np.c_[self._shares(X), np.ones(len(X))]
        least = np.concatenate([(part @ self._planes.T).min(axis=1) for part in _cut(points)])
        outputs = self._bend * least
        if self._link.is_log:
            outputs = np.maximum(outputs, self._floor)
        return self._link.heights(outputs) + self._lift

    def _shares(self, X: Floats) -> Floats:
        return (X - self._low) / self._span


class _Anchors:
    """The basis and its gradient at the points where a curve's bend is checked."""

    def __init__(self, curve: Curve, shares: Callable[[Floats], Floats]) -> None:
        basis, places = curve.basis, curve.anchors
        self.points, self.rows = shares(basis.inputs(places)), basis.dense(places)
        slopes = []
        for step in 1e-5 * np.eye(places.shape[1]):
            run = shares(basis.inputs(places + step)) - shares(basis.inputs(places - step))
            rise = basis.dense(places + step) - basis.dense(places - step)
            slopes.append(rise / run.sum(axis=1, keepdims=True))
        self.gradients = np.array(slopes)

    def dents(self, curve: Curve, link: Link, bend: int, directions: Floats) -> Constraints:
        """Return cuts where an anchor pokes through another's tangent, or a slope is wrong.

        In logarithms, the rise D from one to the other counts as expm1(D). A concave frontier
        takes the tangent of that and a convex one its secant, so a constant meets every cut.
        """
        values, slopes = self.rows @ curve.mean, self.gradients @ curve.mean
        rises, tangents = values - values[:, None], slopes.T @ self.points.T
        logs = np.clip(link.is_log * link.sign * curve.unit * rises, -30, 30)
        secants, side = special.exprel(logs), bend * link.sign
        gaps = side * (secants * rises - tangents + tangents.diagonal()[:, None])
        own = _worst(gaps.max(axis=1))
        pairs = own, (other := gaps[own].argmax(axis=1))
        rates = np.exp(logs[pairs]) if bend > 0 else secants[pairs]
        steps = self.points[other] - self.points[own]
        along = np.einsum("kj,jkm->km", steps, self.gradients[:, own])
        bends = side * (along - rates[:, None] * (self.rows[other] - self.rows[own]))
        signs = link.sign * directions[:, None]
        axis, at = np.divmod(_worst(np.ravel(-signs * slopes)), len(values))
        least = np.r_[side * (secants[pairs] - rates) * rises[pairs], np.zeros(len(at))]
        return np.r_[bends, signs[axis] * self.gradients[axis, at]], least


def _cut(rows: Floats) -> list[Floats]:
    return np.array_split(rows, 1 + len(rows) // _BATCH)


def _worst(violations: Floats) -> Integers:
    """Return the largest violation and an even selection of the others."""
    found = np.flatnonzero(violations > _SLACK)
    found = found[np.argsort(-violations[found])]
    return found[:: 1 + len(found) // _CUTS]


def _projected(
    curve: Curve, X: Floats, heights: Floats, violated: Callable[[Curve], Constraints]
) -> Curve:
    """Return the likeliest envelope with a shape, by adding the violated constraints in rounds."""
    nearest = np.argsort(curve(X) - heights)[:_NODES]
    places, heights = curve.basis.place(X[nearest]), heights[nearest]
    current, kept = curve, (np.empty((0, len(curve.mean))), np.empty(0))
    for _ in range(_ROUNDS):
        cuts = [kept, violated(current)]
        if len(exposed := _worst((heights - current.at(places)) / curve.unit)):
            cuts.append(curve.above(places[exposed], heights[exposed]))
        rows, least = map(np.concatenate, zip(*cuts, strict=True))
        if len(least) == len(kept[1]):
            break
        current, is_binding = curve.nearest_with(rows, least)
        kept = rows[is_binding], least[is_binding]
    return current
