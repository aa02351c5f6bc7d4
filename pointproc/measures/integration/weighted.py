"""A measure times functions, as quadrature sees it: with the knots, cuts and breaks of them all."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc.errors import AccuracyError
from pointproc.geometry import Rectangles
from pointproc.measures.density import DensityMeasure
from pointproc.measures.integration.blurred_jumps import are_jumps_sharp
from pointproc.measures.integration.boxes_on_rays import tabulate
from pointproc.measures.integration.driver import finder, integrate, parts_of
from pointproc.measures.integration.integrands import all_cuts
from pointproc.measures.integration.numerical_cuts import with_numerical_cuts
from pointproc.measures.integration.rays import Ray, radii
from pointproc.measures.integration.weights import Function, PositiveWeight
from pointproc.measures.measure import Measure
from pointproc.numerics.quadrature.breaks import EFFORTS, NO_BREAKS, Breaks, merged, reflected
from pointproc.numerics.quadrature.integrand import NO_HINTS, Hints, Integrand
from pointproc.numerics.quadrature.probing import probe
from pointproc.numerics.quadrature.table import Separable
from pointproc.numerics.symbolic.exact import Centre
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.variables import symbols

_FEW_BOXES = 8  # these are probed one by one, and more of them all together


class WeightedMeasure:
    """A measure times ``exp(log_factor)`` and a weight, which both take offsets from ``at``.

    The factor is smooth wherever the density is. The weight may be any function.
    """

    def __init__(
        self,
        measure: Measure,
        at: Centre,
        log_factor: Callable[[Floats], Floats] | None,
        weight: PositiveWeight | None,
    ) -> None:
        measure.require_density()
        self.measure, self.at, self.log_factor, self.weight = measure, at, log_factor, weight
        self.bounds = measure.bounds
        formulas = [] if weight is None else weight.weight.formulas
        self._parts = [measure, *(_outline(formula, measure, at) for formula in formulas)]

    def log_integrals(self, boxes: Rectangles) -> Floats:
        """Return the log integral over each box."""
        if self._is_taken_apart():
            terms = (
                log_weight
                + WeightedMeasure(part, self.at, self.log_factor, self.weight).log_integrals(boxes)
                for log_weight, part in self.measure.components
            )
            return reduce(np.logaddexp, terms)
        boxes = self.measure.clipped(self.at, boxes)
        logs = integrate(self, self.at, boxes, self.integrand, unweighted=self.measure)
        self._require_sharp_jumps(boxes, logs)
        return logs

    def _is_taken_apart(self) -> bool:
        """In a sum, one component would hide the flanks that betray another's thin ridge."""
        components = self.measure.components
        if len(components) == 1 or self.measure.dim == 1:
            return False
        # A factor may have a kink wherever any support ends.
        return self.log_factor is None or all(x.bounds == self.bounds for _, x in components)

    def antiderivative(self, corners: Floats) -> list[Separable]:
        """Return terms that add up to the integral over [0, v].

        They are accurate for v among the ``corners``, which lie in one orthant, and in between.
        """
        boxes = self.measure.clipped(self.at, Rectangles.between(corners))
        return [
            tabulate(self.integrand(ray), ray, self.at, start, width, finder(self, ray))
            for ray, _, start, width in parts_of(self, self.at, boxes)
        ]

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        """Return the knots of the measure and of the weight's formulas."""
        axes = zip(*(part.knots(at) for part in self._parts), strict=True)
        return [list(itertools.chain(*axis)) for axis in axes]

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]:
        """Return the breaks of them all, for boxes in one orthant at ``at``."""
        found = [part.breaks(at, boxes, effort) for part in self._parts]
        return merged([*found, self._probed(at, boxes, effort)])

    def _require_sharp_jumps(self, boxes: Rectangles, log_integrals: Floats) -> None:
        """Raise if the integrals depend on where, between two floats, a plain function jumps."""
        if (weight := self.weight) is None:
            return

        def log_integrand(offsets: Floats) -> Floats:
            logs = self.measure.log_density_anywhere(self.at, offsets)
            live = logs > -np.inf
            if self.log_factor is not None:
                logs[live] += self.log_factor(offsets[live])
            logs[live] += weight.log_of(weight.weight.in_logs(offsets[live]))
            return logs

        suspects = {"density": (self.measure.resolution(self.at, boxes.near), self.measure.breaks)}
        if weight.weight.functions:
            suspects["function"] = np.spacing(np.abs(boxes.near)), self._probed
        for name, (gaps, breaks) in suspects.items():
            find_jumps = partial(breaks, self.at, effort=EFFORTS[0])
            if not are_jumps_sharp(boxes, log_integrals, gaps, find_jumps, log_integrand):
                raise AccuracyError(
                    f"the {name} jumps where floats are too far apart for an integral accurate to "
                    "1e-8. State it as a SymPy formula or a set, or use a nearer centre"
                )

    def _probed(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]:
        found: list[Sequence[Breaks]] = [[NO_BREAKS] * len(at)]
        for function in [] if self.weight is None else self.weight.weight.functions:
            ray = Ray(at, next(iter(boxes.reach)))
            near, far = np.abs(boxes.near), np.abs(boxes.far)
            if len(boxes) > _FEW_BOXES:
                near, far = near.min(axis=0, keepdims=True), far.max(axis=0, keepdims=True)
            on_ray = partial(self._on_ray, function, ray)
            for low, high in zip(near, far, strict=True):
                if (low < high).all():
                    found.append(reflected(probe(on_ray, low, high, effort), ray.signs))
        return merged(found)

    def _on_ray(self, function: Function, ray: Ray, r: Floats) -> Floats:
        return function(ray.offsets(self.at, r))

    def integrand(self, ray: Ray) -> Integrand:
        """Return the product in the coordinates of a ray."""
        return _Product(self, ray, [part.integrand(ray) for part in self._parts])


@locked
def _outline(formula: sp.Expr, measure: Measure, at: Centre) -> Measure:
    """Return a measure whose density jumps and peaks where a weight's formula does."""
    x = symbols("x", measure.dim)
    moved = formula.xreplace({z: z - centre for z, centre in zip(x, at.exact, strict=True)})
    # A weight is evaluated in floats, where a far peak is zero, as if beside another term.
    return DensityMeasure(moved + sp.E, dict(zip(x, measure.bounds, strict=True)))


class _Product(Integrand):
    """The functions are only evaluated where the density is positive."""

    def __init__(self, whole: WeightedMeasure, ray: Ray, parts: Sequence[Integrand]) -> None:
        self._whole, self._ray, self._density = whole, ray, parts[0]
        self.cuts = all_cuts(parts)
        if whole.weight is not None:
            self.cuts = with_numerical_cuts(self.cuts, whole.weight.weight.formulas, whole.at, ray)
        self._weight = whole.weight
        if whole.weight is not None:
            axes = zip(
                ray.anchor.exact,
                whole.at.exact,
                ray.signs,
                symbols("x", len(whole.at)),
                strict=True,
            )
            images = [anchor - centre + sign * r for anchor, centre, sign, r in axes]
            on_ray = whole.weight.weight.after(partial(ray.offsets, whole.at), images)
            self._weight = replace(whole.weight, weight=on_ray)

    def __call__(self, log_r: Sequence[Floats], hints: Hints = NO_HINTS) -> Floats:
        r, shape = radii(log_r)
        density = self._density(log_r, replace(hints, log_weight=None))
        logs = np.broadcast_to(density, shape).flatten()
        live = logs > -np.inf
        log_least = np.broadcast_to(hints.log_negligible, shape).ravel()
        live &= log_least < np.inf
        if self._whole.log_factor is not None:
            logs[live] += self._whole.log_factor(self._ray.offsets(self._whole.at, r[live]))
        if self._weight is not None:
            log_radii = np.stack(np.broadcast_arrays(*log_r), axis=-1).reshape(r.shape)[live]
            values = self._weight.weight.in_logs(r[live], log_radii, log_least[live] - logs[live])
            logs[live] += self._weight.log_of(values)
        return logs.reshape(shape)
