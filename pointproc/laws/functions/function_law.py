"""The law of functions of the coordinates, by integrating over the preimages of its boxes."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import sympy as sp
from scipy.optimize import brentq

from pointproc._util.checks import Floats
from pointproc._util.frozen import Frozen, cached_property
from pointproc.errors import AccuracyError
from pointproc.geometry import Orthant, Rectangles, Where
from pointproc.geometry.enclosures import range_of
from pointproc.geometry.tiles import Span
from pointproc.laws.functions import structure
from pointproc.laws.law import Law, MappedLaw
from pointproc.measures import Support
from pointproc.measures.integration.boxes_on_rays import draw_from_parts
from pointproc.measures.integration.curved_sets import around, log_mass_of, restricted
from pointproc.measures.integration.driver import envelope
from pointproc.measures.integration.weights import Factor
from pointproc.numerics.maps import Map, usual_maps
from pointproc.numerics.symbolic.exact import Centre, exact
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.variables import symbols
from pointproc.rates import Rate, estimate


class FunctionLaw(Frozen, Law):
    """The law of some formulas in ``symbols("x", law.dim)``."""

    def __init__(self, law: Law, formulas: tuple[sp.Expr, ...]) -> None:
        self.law, self.formulas = law, formulas

    @property
    def _x(self) -> tuple[sp.Symbol, ...]:
        return symbols("x", self.law.dim)

    @property
    @locked
    def support(self) -> Support:
        """Bounds by interval arithmetic, which may be wider than the true ones."""
        sides = dict(zip(self._x, np.array(self.law.bounds, dtype=float), strict=True))
        with np.errstate(all="ignore"):
            return [tuple(map(float, range_of(g, sides))) for g in self.formulas]  # type: ignore[misc]

    @locked
    def _preimage(self, at: Centre, low: Floats, high: Floats) -> Where:
        """Return a box's preimage. A side that reaches an end of the support needs no condition."""
        conditions = []
        for g, x, *ends in zip(self.formulas, at.exact, low, high, *self.extent(at), strict=True):
            start, stop, first, last = ends
            conditions += [g > x + exact(start, "a side")] if start > first else []
            conditions += [g < x + exact(stop, "a side")] if stop < last else []
        return Where(sp.And(*map(_without_roots, conditions)), self._x)

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        return np.array(
            [_log_mass(self.law, self._preimage(at, *box)) for box in zip(low, high, strict=True)]
        )

    def _values(self, points: Floats) -> Floats:
        return np.column_stack([Factor(g).unchecked(points) for g in self.formulas])

    def draw_anywhere(self, size: int, rng: np.random.Generator) -> Floats:
        return self._values(self.law.draw_anywhere(size, rng))

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        origin, region = Centre.origin(self.law.dim), self._preimage(at, low, high)
        boxes = self.law.clipped(origin, around(region).rectangles)
        boxes, measure = boxes[boxes.solid], restricted(self.law, origin, region)

        def from_box(k: int, count: int) -> Floats:
            ends = tuple(boxes.low[k]), tuple(boxes.high[k])
            return envelope(measure, origin, *ends).draw(count, rng) if count else boxes.low[:0]

        points = draw_from_parts(measure.log_integrals(boxes), from_box, size, self.law.dim, rng)
        values = self._values(points)
        rounding = np.abs(
            self._values(np.nextafter(points, points * rng.choice([0, 2], points.shape))) - values
        )
        if (np.median(rounding + np.spacing(np.abs(values)), axis=0) > 1e-8 * (high - low)).any():
            raise AccuracyError(
                f"floats are too far apart to place the points of {self} in this box"
            )
        return values - np.asarray(at)

    def quantile(self, levels: Floats) -> Floats:
        """Each mass is an integral of its own, so a root finder starts from a sample's bracket."""
        low, high = self.extent(Centre.origin(1))
        draws = self.draw_anywhere(1000, np.random.default_rng(0))[:, 0]

        def solve(level: float) -> float:
            if not 0 < level < 1:
                return float(low[0] if level <= 0 else high[0])
            side, share = (-1, level) if level < 0.5 else (1, 1 - level)

            def excess(y: float) -> float:
                start, stop = sorted([y, side * np.inf])
                return float(side * (share - self.mass(Span((start,), (stop,)))))

            start, stop = np.quantile(draws, np.clip([level - 0.06, level + 0.06], 0, 1))
            while excess(start) > 0:
                start -= 4 * (stop - start)
            while excess(stop) < 0:
                stop += 4 * (stop - start)
            return float(brentq(excess, start, stop, xtol=1e-300, rtol=1e-10))

        return np.array([solve(level) for level in np.ravel(levels)]).reshape(np.shape(levels))

    def derive_rate(self, at: Centre, orthant: Orthant) -> Rate:
        found = None
        if self.dim == 1:
            found = structure.homogeneous_rate(self.law, self.formulas[0], at.exact[0], orthant[0])
        return structure.confirmed(found, self, at, orthant) or estimate(self, at, orthant)

    def image(self, maps: Sequence[Map]) -> Law:
        is_tail = self.dim == 1 and maps[0] in (*usual_maps((1,)), *usual_maps((-1,)))
        return _TailOfFunction(self, maps) if is_tail else super().image(maps)

    @locked
    def __repr__(self) -> str:
        names = dict(zip(self._x, sp.symbols(f"y1:{self.law.dim + 1}"), strict=True))
        shown = tuple(g.xreplace(names) for g in self.formulas)
        expr = shown if len(shown) > 1 else shown[0]
        return f"{self.law}.pushforward({expr}, {tuple(names.values())})"


@lru_cache(maxsize=4096)
def _log_mass(law: Law, region: Where) -> float:
    return log_mass_of(law, Centre.origin(law.dim), region)


def _without_roots(condition: sp.Basic) -> sp.Basic:
    """Compare a norm's power with the level's, since quadrature solves polynomials exactly."""
    if condition.is_Relational and condition.lhs.is_Pow and condition.rhs.is_positive:
        base, exponent = condition.lhs.args
        if exponent.is_Rational and exponent.p == 1:
            return condition.func(base, condition.rhs**exponent.q)
    return condition


class _TailOfFunction(MappedLaw):
    """A function's law seen from infinity, where one large variable may decide the rate."""

    original: FunctionLaw

    def derive_rate(self, at: Centre, orthant: Orthant) -> Rate:
        found, (g,), tail = None, self.original.formulas, self.maps[0].tail
        if at.exact[0] == 0:
            found = structure.one_large_variable(self.original.law, tail * g)
        return structure.confirmed(found, self, at, orthant) or estimate(self, at, orthant)


class ExtremeLaw(FunctionLaw):
    """The maximum or minimum of all the coordinates. Its preimages are boxes: any law will do."""

    @cached_property
    def _sign(self) -> int:
        return 1 if isinstance(self.formulas[0], sp.Max) else -1

    @property
    @locked
    def support(self) -> Support:
        return [tuple(self.formulas[0].func(*ends) for ends in zip(*self.law.bounds, strict=True))]

    def _boxes(self, low: Floats, high: Floats) -> Rectangles:
        """Return, for each interval, d boxes: by the first coordinate that reaches it."""
        dim, (inner, outer) = self.law.dim, (low[:, None], high[:, None])[:: self._sign]
        starts = np.where(np.eye(dim, dtype=bool), inner, -self._sign * np.inf)
        stops = np.where(np.tri(dim, k=-1, dtype=bool), inner, outer)
        return Rectangles.between(starts.reshape(-1, dim), stops.reshape(-1, dim))

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        logs = self.law.log_masses(Centre(at.exact * self.law.dim), self._boxes(low, high))
        return np.logaddexp.reduce(logs.reshape(len(low), -1), axis=1)

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        centre, boxes = Centre(at.exact * self.law.dim), self._boxes(low[None], high[None])

        def from_box(k: int, count: int) -> Floats:
            return self.law.draw_in(centre, boxes.low[k], boxes.high[k], count, rng)

        points = draw_from_parts(
            self.law.log_masses(centre, boxes), from_box, size, self.law.dim, rng
        )
        return self._sign * (self._sign * points).max(axis=1, keepdims=True)

    quantile = Law.quantile

    def derive_rate(self, at: Centre, orthant: Orthant) -> Rate:
        return estimate(self, at, orthant)
