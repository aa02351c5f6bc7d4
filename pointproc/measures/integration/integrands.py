"""Integrands made from plain functions, and from other integrands."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from pointproc._util.checks import Booleans, Floats
from pointproc.errors import AccuracyError
from pointproc.measures.integration.rays import Ray, radii
from pointproc.numerics.quadrature.integrand import NO_HINTS, Cut, Hints, Integrand


@dataclass(frozen=True)
class Pointwise(Integrand):
    """An integrand from a function of the rows of r."""

    log_function: Callable[[Floats], Floats]

    def __call__(self, log_r: Sequence[Floats], hints: Hints = NO_HINTS) -> Floats:
        r, shape = radii(log_r)
        return np.asarray(self.log_function(r), dtype=float).reshape(shape)


def between_floats(
    logpdf: Callable[[Floats], Floats], ray: Ray, is_end: Booleans, steps: int, r: Floats
) -> Floats:
    """Evaluate a density that takes floats, at distances r from an anchor that they cannot hold.

    Next to an end of the support, the density is continued as the power that it follows at the
    nearest floats. The result varies with ``steps`` by about its own error.
    """
    anchor = np.asarray(ray.anchor)
    is_near = is_end & (r < 1e-4 * np.abs(anchor))
    points = anchor + ray.signs * np.maximum(r, is_near * 16**steps * np.spacing(np.abs(anchor)))
    points += steps * np.spacing(np.abs(points)) * ray.signs
    if not np.isfinite(points).all():
        raise AccuracyError("the density, which takes floats, has mass beyond their range")
    logs = np.array(logpdf(points), dtype=float).reshape(len(r))
    base = logs.copy()
    for axis in np.flatnonzero(is_near.any(axis=0)):
        rows = is_near[:, axis] & np.isfinite(base)
        further, held = points[rows], np.abs(points[rows, axis] - anchor[axis])
        further[:, axis] += ray.signs[axis] * held
        ratio = np.abs(further[:, axis] - anchor[axis]) / held
        power = (np.ravel(logpdf(further)) - base[rows]) / np.log(ratio)
        power[~np.isfinite(power)] = 0  # the density has ended in between
        logs[rows] += power * np.log(np.maximum(r[rows, axis], 1e-323) / held)
    return logs


class Product(Integrand):
    """The product of integrands, each on its own run of axes."""

    def __init__(self, parts: Sequence[tuple[Integrand, slice]]) -> None:
        self._parts = parts
        if any(part.cuts for part, _ in parts):
            self.cuts = [
                [Cut(partial(_on_axes, cut, axes), cut.is_seam) for cut in cuts]
                for part, axes in parts
                for cuts in part.cuts or [()] * (axes.stop - axes.start)
            ]

    def __call__(self, log_r: Sequence[Floats], hints: Hints = NO_HINTS) -> Floats:
        return reduce(np.add, (part(log_r[axes]) for part, axes in self._parts))


def _on_axes(cut: Cut, axes: slice, *arguments: Sequence[Floats]) -> Floats:
    return cut.log_r(*(argument[axes] for argument in arguments))


def all_cuts(parts: Iterable[Integrand]) -> list[list[Cut]]:
    """Return, for each axis, the cuts of all the integrands."""
    axes = zip(*(part.cuts for part in parts if part.cuts), strict=True)
    return [[cut for cuts in axis for cut in cuts] for axis in axes]


class Sum(Integrand):
    """The sum of integrands, each with the logarithm of a weight."""

    def __init__(self, parts: Sequence[tuple[Integrand, float]]) -> None:
        self._parts = parts
        self.cuts = all_cuts(part for part, _ in parts)

    def __call__(self, log_r: Sequence[Floats], hints: Hints = NO_HINTS) -> Floats:
        nothing = np.full(np.broadcast_shapes(*(x.shape for x in log_r)), -np.inf)
        terms = (part(log_r, hints) + weight for part, weight in self._parts)
        return reduce(np.logaddexp, terms, nothing)
