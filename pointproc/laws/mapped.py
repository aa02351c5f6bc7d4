"""The law of monotone functions of the coordinates."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import sympy as sp

from pointproc.checks import Floats
from pointproc.frozen import Frozen
from pointproc.geometry import Rectangles
from pointproc.laws.law import Law
from pointproc.laws.maps import Map, X, in_symbols
from pointproc.measures import CdfMeasure, DensityMeasure, Support
from pointproc.measures.cumulative import mass_between
from pointproc.measures.rays import Ray
from pointproc.numerics.exact import Centre
from pointproc.numerics.integrand import Integrand


class MappedLaw(Frozen, Law):
    """What :meth:`Law.mapped` returns. Mass outside the maps' domains is left out."""

    def __init__(self, law: Law, maps: Sequence[Map]) -> None:
        self.law, self.maps = law, tuple(maps)

    @property
    def support(self) -> Support:
        images = [
            tuple(map(g, ends))[:: g.sign]
            for g, ends in zip(self.maps, self.law.bounds, strict=True)
        ]
        # A tail that the law does not have is an interval without mass.
        pairs = zip(self.maps, images, strict=True)
        return [g.reversed.domain if low == high else (low, high) for g, (low, high) in pairs]

    @property
    def parameters(self) -> frozenset[sp.Symbol]:
        return self.law.parameters

    @property
    def has_density(self) -> bool:
        return self.law.has_density

    @cached_property
    def symbolic(self) -> DensityMeasure | CdfMeasure | None:
        base = self.law.symbolic
        if base is None or any(
            g(low) == g(high) for g, (low, high) in zip(self.maps, base.bounds, strict=True)
        ):
            return None
        x = base.variables
        sources = [g.inverse.xreplace({X: z}) for g, z in zip(self.maps, x, strict=True)]
        support = dict(zip(x, self.bounds, strict=True))
        if isinstance(base, DensityMeasure):
            slopes = (g.sign * y.diff(z) for g, y, z in zip(self.maps, sources, x, strict=True))
            moved = base.expr.xreplace(dict(zip(x, sources, strict=True)))
            return DensityMeasure(moved * sp.prod(slopes), support)
        starts = [g.reversed(low) for g, (low, _) in zip(self.maps, self.bounds, strict=True)]
        sides = [
            (start, y)[:: g.sign] for g, start, y in zip(self.maps, starts, sources, strict=True)
        ]
        return CdfMeasure(mass_between(base.expr, base.bounds, sides), support)

    def _source(self, at: Centre) -> Centre:
        """Return the centre's preimage; where that is infinite, any point will do."""
        points = (g.reversed(x) for g, x in zip(self.maps, at.exact, strict=True))
        return Centre(tuple(sp.S.Zero if x.is_infinite else x for x in points))

    def _back(self, at: Centre, offsets: Floats) -> Floats:
        axes = zip(self.maps, at.exact, offsets.T, self._source(at).exact, strict=True)
        return np.column_stack([g.reversed.of_offsets(*axis) for g, *axis in axes])

    def _forth(self, source: Centre, offsets: Floats, at: Centre) -> Floats:
        axes = zip(self.maps, source.exact, offsets.T, at.exact, strict=True)
        return np.column_stack([g.of_offsets(*axis) for g, *axis in axes])

    def _preimages(self, at: Centre, low: Floats, high: Floats) -> Rectangles:
        return Rectangles.between(self._back(at, low), self._back(at, high))

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        return self.law.log_masses(self._source(at), self._preimages(at, low, high))

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        source, box = self._source(at), self._preimages(at, low[None], high[None])
        return self._forth(source, self.law.draw_in(source, box.low[0], box.high[0], size, rng), at)

    def draw_anywhere(self, size: int, rng: np.random.Generator) -> Floats:
        origin = Centre.origin(self.dim)
        return self._forth(origin, self.law.draw_anywhere(size, rng), origin)

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        if self.symbolic is not None:
            return self.symbolic.log_density(at, offset)
        axes = zip(self.maps, at.exact, offset.T, strict=True)
        slopes = np.sum([g.reversed.log_slope(*axis) for g, *axis in axes], axis=0)
        return slopes + self.law.log_density_anywhere(self._source(at), self._back(at, offset))

    def integrand(self, ray: Ray) -> Integrand:
        return super().integrand(ray) if self.symbolic is None else self.symbolic.integrand(ray)

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        axes = zip(self.maps, self.law.knots(self._source(at)), super().knots(at), strict=True)
        return [[*(x for x in map(g, inner) if x.is_finite), *ends] for g, inner, ends in axes]

    def __repr__(self) -> str:
        return f"{self.law}.mapped({in_symbols(self.maps, 'y')})"
