"""The limit's mean measure: each orthant's W, reflected into place."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import reduce

import numpy as np
import sympy as sp

from pointproc.checks import Floats
from pointproc.frozen import Frozen
from pointproc.geometry import Orthant, Rectangles
from pointproc.measures import Measure, Support
from pointproc.measures.integrands import Sum
from pointproc.measures.integration import draw_from_parts
from pointproc.measures.rays import Ray
from pointproc.numerics.exact import Centre
from pointproc.numerics.integrand import Integrand
from pointproc.rates import Rate


class LimitMeasure(Frozen, Measure):
    """W in every orthant. ``origin`` tells apart independent limits that have the same W.

    If ``weighted``, each W is multiplied by its constant.
    """

    def __init__(self, rates: Mapping[Orthant, Rate], origin: Hashable, weighted: bool) -> None:
        self.origin, self.weighted = origin, weighted
        self._rates = dict(rates)

    @property
    def support(self) -> Support:
        signs = np.array(list(self._rates))
        return [(-np.inf if -1 in axis else 0, np.inf if 1 in axis else 0) for axis in signs.T]

    @property
    def has_density(self) -> bool:
        return all(rate.measure.has_density for rate in self._rates.values())

    def _reflected(self, at: Centre) -> Iterator[tuple[Orthant, Measure, Centre]]:
        for orthant, rate in self._rates.items():
            mirror = tuple(sign * x for sign, x in zip(orthant, at.exact, strict=True))
            yield orthant, rate.measure, Centre(mirror)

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
