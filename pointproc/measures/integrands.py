"""Integrands made from plain functions, and from other integrands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from pointproc.checks import Floats
from pointproc.measures.rays import Ray, radii
from pointproc.numerics.exact import Centre
from pointproc.numerics.integrand import NO_HINTS, Cut, Hints, Integrand


@dataclass(frozen=True)
class Pointwise(Integrand):
    """An integrand from a function of the rows of r."""

    log_function: Callable[[Floats], Floats]

    def __call__(self, log_r: Sequence[Floats], hints: Hints = NO_HINTS) -> Floats:
        r, shape = radii(log_r)
        return np.asarray(self.log_function(r), dtype=float).reshape(shape)


class Weighted(Integrand):
    """A density times a factor, which is only evaluated where the density is positive."""

    def __init__(
        self, density: Integrand, ray: Ray, at: Centre, log_factor: Callable[[Floats], Floats]
    ) -> None:
        self._density, self._ray, self._at, self._log_factor = density, ray, at, log_factor
        self.cuts = density.cuts

    def __call__(self, log_r: Sequence[Floats], hints: Hints = NO_HINTS) -> Floats:
        r, shape = radii(log_r)
        logs = np.broadcast_to(
            self._density(log_r, replace(hints, log_weight=None)), shape
        ).flatten()
        live = logs > -np.inf
        logs[live] += self._log_factor(self._ray.offsets(self._at, r[live]))
        return logs.reshape(shape)


class Product(Integrand):
    """The product of integrands, each on its own run of axes."""

    def __init__(self, parts: Sequence[tuple[Integrand, slice]]) -> None:
        self._parts = parts
        if any(part.cuts for part, _ in parts):
            self.cuts = [
                [Cut(partial(_on_axes, cut, axes)) for cut in cuts]
                for part, axes in parts
                for cuts in part.cuts or [()] * (axes.stop - axes.start)
            ]

    def __call__(self, log_r: Sequence[Floats], hints: Hints = NO_HINTS) -> Floats:
        return reduce(np.add, (part(log_r[axes]) for part, axes in self._parts))


def _on_axes(cut: Cut, axes: slice, *arguments: Sequence[Floats]) -> Floats:
    return cut.log_r(*(argument[axes] for argument in arguments))


class Sum(Integrand):
    """The sum of integrands, each with the logarithm of a weight."""

    def __init__(self, parts: Sequence[tuple[Integrand, float]]) -> None:
        self._parts = parts
        axes = zip(*(part.cuts for part, _ in parts if part.cuts), strict=True)
        self.cuts = [[cut for cuts in axis for cut in cuts] for axis in axes]

    def __call__(self, log_r: Sequence[Floats], hints: Hints = NO_HINTS) -> Floats:
        nothing = np.full(np.broadcast_shapes(*(x.shape for x in log_r)), -np.inf)
        terms = (part(log_r, hints) + weight for part, weight in self._parts)
        return reduce(np.logaddexp, terms, nothing)
