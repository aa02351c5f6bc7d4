"""The limit's mean measure: each orthant's W, reflected into place."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import reduce

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc._util.frozen import Frozen
from pointproc.geometry import Orthant, Rectangles
from pointproc.laws import Law
from pointproc.limits.far_ends import OrthantLimit
from pointproc.measures import Measure, Support
from pointproc.measures.integration.boxes_on_rays import draw_from_parts
from pointproc.measures.integration.integrands import Sum
from pointproc.measures.integration.rays import Ray
from pointproc.numerics.quadrature.breaks import NO_BREAKS, Breaks, merged, reflected
from pointproc.numerics.quadrature.integrand import Integrand
from pointproc.numerics.symbolic.exact import Centre
from pointproc.rates import Rate


class LimitMeasure(Frozen, Measure):
    """The limit of a law at a centre, in every orthant. Limits of unequal laws are independent.

    If ``weighted``, each W is multiplied by its constant.
    """

    def __init__(self, law: Law, at: Centre, rates: Mapping[Orthant, Rate], weighted: bool) -> None:
        self.law, self.at, self.weighted = law, at, weighted
        self._rates = dict(rates)
        seen, centre = law.seen_from(at)
        self._parts = {e: OrthantLimit(seen, centre, e, rate) for e, rate in rates.items()}

    def _key(self) -> Hashable:
        return self.law, self.at, self.weighted, tuple(x.weights for x in self._rates.values())

    @property
    def rates(self) -> Mapping[Orthant, Rate]:
        """The rate of each orthant that has mass."""
        return self._rates

    @property
    def coordinates(self) -> tuple[sp.Symbol, ...]:
        return self.law.coordinates

    @property
    def support(self) -> Support:
        signs = np.array(list(self._rates))
        return [(-np.inf if -1 in axis else 0, np.inf if 1 in axis else 0) for axis in signs.T]

    @property
    def has_density(self) -> bool:
        return all(rate.measure.has_density for rate in self._rates.values())

    def _reflected(self, at: Centre) -> Iterator[tuple[Orthant, Measure, Centre]]:
        for orthant, part in self._parts.items():
            mirror = tuple(sign * x for sign, x in zip(orthant, at.exact, strict=True))
            yield orthant, part, Centre(mirror)

    def _log_weight(self, orthant: Orthant) -> float:
        return self._rates[orthant].log_constant if self.weighted else 0.0

    def _log_parts(self, at: Centre, low: Floats, high: Floats) -> Iterator[Floats]:
        for orthant, measure, mirror in self._reflected(at):
            boxes = Rectangles.between(low * orthant, high * orthant)
            yield measure.log_masses(mirror, boxes) + self._log_weight(orthant)

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        return reduce(np.logaddexp, self._log_parts(at, low, high))

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        logs = np.concatenate(list(self._log_parts(at, low[None], high[None])))
        parts = list(self._reflected(at))

        def from_orthant(index: int, count: int) -> Floats:
            orthant, measure, mirror = parts[index]
            start, stop = np.sort([low * orthant, high * orthant], axis=0)
            return orthant * measure.draw_in(mirror, start, stop, count, rng)

        return draw_from_parts(logs, from_orthant, size, self.dim, rng)

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        logs = (
            measure.log_density_anywhere(mirror, offset * orthant) + self._log_weight(orthant)
            for orthant, measure, mirror in self._reflected(at)
        )
        return reduce(np.maximum, logs)

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        return [[sp.S.Zero]] * self.dim

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]:
        found = [[NO_BREAKS] * self.dim]
        for orthant, measure, mirror, inside in self._parts_of(at, boxes):
            found.append(reflected(measure.breaks(mirror, inside, effort), orthant))
        return merged(found)

    def has_mass_at_infinity(self, at: Centre, boxes: Rectangles) -> bool:
        parts = self._parts_of(at, boxes)
        return any(measure.has_mass_at_infinity(mirror, x) for _, measure, mirror, x in parts)

    def _parts_of(
        self, at: Centre, boxes: Rectangles
    ) -> Iterator[tuple[Orthant, Measure, Centre, Rectangles]]:
        """Yield each orthant that some boxes enter, with those parts of them, reflected."""
        for orthant, measure, mirror in self._reflected(at):
            inside = Rectangles.between(boxes.low * orthant, boxes.high * orthant)
            if (inside := inside.clip(*measure.extent(mirror))).solid.any():
                yield orthant, measure, mirror, inside[inside.solid]

    def integrand(self, ray: Ray) -> Integrand:
        return Sum(
            [
                (measure.integrand(Ray(mirror, signs)), self._log_weight(orthant))
                for orthant, measure, mirror in self._reflected(ray.anchor)
                if measure.enters(mirror, signs := tuple(np.multiply(ray.signs, orthant).tolist()))
            ]
        )

    def __repr__(self) -> str:
        return "the limit's mean measure"
