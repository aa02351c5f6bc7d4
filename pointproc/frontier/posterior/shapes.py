"""Monotone and concave frontiers.

The posterior mean is first moved to the likeliest curve that envelops the data and has the shape
at many points. It is then put in a form that has the shape everywhere, exactly.
"""

import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special
from scipy.interpolate import RegularGridInterpolator

from pointproc._util.checks import Floats, Integers
from pointproc._util.chunks import chunks
from pointproc.errors import TooLarge
from pointproc.frontier.posterior.curve import Curve
from pointproc.frontier.posterior.link import Link

MAX_MONOTONE_INPUTS = 10
_NODES = 20_000
_ROUNDS = 40
_CUTS = 150  # of each kind, in a round
_TOLERANCE = 1e-5  # in the curve's units
_RIPPLE = 4.0  # the steepest fall left for the table to remove, in deviations per axis
_BATCH = 512
_PROBES = 1000
# Shares of the move towards a bend, and the deviations by which the anchors give way.
_CHOICES = list(itertools.product((1, 0.3, 0), (0, 0.5, 1, 2)))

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


def bent(
    curve: Curve, link: Link, X: Floats, y: Floats, directions: Floats, bend: int
) -> "TangentPlanes":
    """Return the concave envelope, or with a ``bend`` of -1 the convex one, nearest the curve.

    Splines in logarithms follow a straight line only with ripples, and to ban those can take the
    whole curve far away. So the move towards the shape may stop short, and planes do the rest.
    """
    anchors = _Anchors(curve, X)
    violations = partial(anchors.violations, link=link, bend=bend, directions=directions)
    move = _projected(curve, X, link.heights(y), violations).mean - curve.mean
    probes = X[np.lexsort(X.T)[:: 1 + len(X) // _PROBES]]
    heights, deviations = curve(probes), np.hypot(*curve.deviations(probes))
    errors = np.hypot(*curve.deviations(curve.basis.inputs(curve.anchors)))

    def planes(choice: tuple[float, float], rows: Integers | slice) -> TangentPlanes:
        moved = replace(curve, mean=curve.mean + choice[0] * move)
        frame = link, bend, anchors.shares
        tangents = anchors.tangents(moved, link, bend, directions, choice[1] * errors)
        return TangentPlanes(*frame, *tangents, X[rows], y[rows], curve.clearance)

    def misfit(choice: tuple[float, float]) -> float:
        return np.abs((planes(choice, nearest)(probes) - heights) / deviations).sum()

    nearest = np.argsort(curve(X) - link.heights(y))[:_PROBES]
    return planes(min(_CHOICES, key=misfit), np.s_[:])


class TangentPlanes:
    """The least of some planes, which is concave; with a ``bend`` of -1, the largest.

    The planes have the given ``tilts``, and clear the ``values`` at the ``points``, which are
    both multiplied by the bend. The result then moves until it envelops the data.
    """

    def __init__(
        self,
        link: Link,
        bend: int,
        shares: Callable[[Floats], Floats],
        points: Floats,
        values: Floats,
        tilts: Floats,
        X: Floats,
        y: Floats,
        clearance: float,
    ) -> None:
        self._link, self._bend, self._shares = link, bend, shares
        # Far from the data a plane may cross zero, which has no logarithm.
        self._floor = y.min() if link.is_log and link.sign > 0 else np.finfo(float).tiny
        if link.is_log:
            tilts = np.r_[tilts, tilts * _stretches(points, values, tilts, bend)]
        if bend == link.sign:  # then a plane that clears the data keeps the frontier clear of them
            points, values = np.r_[points, shares(X)], np.r_[values, bend * y]
        batches = zip(_cut(values), _cut(points), strict=True)
        offsets = [(tops - tilts @ some.T).max(axis=1) for tops, some in batches]
        self._planes, self._lift = np.c_[tilts, np.max(offsets, axis=0)], 0.0
        self._lift = max((link.heights(y) - self(X)).max(), 0) + clearance

    def __call__(self, X: Floats) -> Floats:
        """Return the frontier's heights."""
        points = np.c_[self._shares(X), np.ones(len(X))]
        least = np.concatenate([(part @ self._planes.T).min(axis=1) for part in _cut(points)])
        outputs = self._bend * least
        if self._link.is_log:
            outputs = np.maximum(outputs, self._floor)
        return self._link.heights(outputs) + self._lift


class _Anchors:
    """The basis and its gradient at the points where a curve's bend is checked."""

    def __init__(self, curve: Curve, X: Floats) -> None:
        basis, places = curve.basis, curve.anchors
        self.shares = shares = partial(_shares, X.min(axis=0), np.ptp(X, axis=0))
        self.points, self.rows = shares(basis.inputs(places)), basis.dense(places)
        slopes = []
        for step in 1e-5 * np.eye(places.shape[1]):
            run = shares(basis.inputs(places + step)) - shares(basis.inputs(places - step))
            rise = basis.dense(places + step) - basis.dense(places - step)
            slopes.append(rise / run.sum(axis=1, keepdims=True))
        self.gradients = np.array(slopes)

    def tangents(
        self, curve: Curve, link: Link, bend: int, directions: Floats, give: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Return the points, and the bend times outputs and slopes; each output gives way a little.

        Otherwise one doubtful anchor would hold up every plane.
        """
        heights = curve.at(curve.anchors) - bend * link.sign * give
        tilts = (bend * curve.unit * link.slopes(heights) * (self.gradients @ curve.mean)).T
        tilts = np.where(bend * directions * tilts < 0, 0, tilts)
        return self.points, bend * link.outputs(heights), tilts

    def violations(self, curve: Curve, link: Link, bend: int, directions: Floats) -> Constraints:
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


def _stretches(points: Floats, values: Floats, tilts: Floats, bend: int) -> Floats:
    """Return the factors by which tangents clear all values. A shift would swamp the small ones."""
    tangents = tilts @ points.T + (values - (tilts * points).sum(axis=1))[:, None]
    ratios = np.divide(values, tangents, out=np.ones_like(tangents), where=bend * tangents > 0)
    return (bend * (bend * ratios).max(axis=1, keepdims=True)).clip(0.2, 5)


def _shares(low: Floats, span: Floats, X: Floats) -> Floats:
    return (X - low) / span


def _cut(rows: Floats) -> list[Floats]:
    return [rows[part] for part in chunks(max(len(rows), 1), _BATCH)]


def _worst(violations: Floats) -> Integers:
    """Return the largest violation and an even selection of the others."""
    found = np.flatnonzero(violations > _TOLERANCE)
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
