"""The image of a measure under a monotone map of each coordinate."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import sympy as sp
from scipy import special

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc._util.chunks import alike
from pointproc._util.frozen import Frozen, cached_property
from pointproc.geometry import Rectangles
from pointproc.measures.cumulative import CdfMeasure, mass_between
from pointproc.measures.density import DensityMeasure
from pointproc.measures.integration.rays import Ray
from pointproc.measures.measure import Measure, Support
from pointproc.numerics.maps import Map, X, in_symbols
from pointproc.numerics.quadrature.breaks import Breaks, merged
from pointproc.numerics.quadrature.integrand import Integrand
from pointproc.numerics.symbolic.exact import Centre, difference
from pointproc.numerics.symbolic.locking import locked


class MappedMeasure(Frozen, Measure):
    """The pushforward of a measure. Under -1/y, it may have mass at the far end of an axis."""

    def __init__(self, original: Measure, maps: Sequence[Map]) -> None:
        self.original, self.maps = original, tuple(maps)

    @property
    @locked
    def support(self) -> Support:
        images = [
            tuple(map(g, ends))[:: g.sign]
            for g, ends in zip(self.maps, self.original.bounds, strict=True)
        ]
        # A tail that the original does not have is an interval without mass.
        pairs = zip(self.maps, images, strict=True)
        return [g.reversed.domain if low == high else (low, high) for g, (low, high) in pairs]

    @property
    def parameters(self) -> frozenset[sp.Symbol]:
        return self.original.parameters

    @property
    def has_density(self) -> bool:
        return self.original.has_density

    @property
    def _original_formula(self) -> DensityMeasure | CdfMeasure | None:
        return None

    @cached_property
    @locked
    def symbolic(self) -> DensityMeasure | CdfMeasure | None:
        """The image as a formula, if the original has one."""
        base = self._original_formula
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
            moved = moved.replace(lambda node: node.is_Relational, _multiplied_out)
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

    def _back(self, at: Centre, offsets: Floats, source: Centre) -> Floats:
        """Return the preimages, as offsets from ``source``. An infinite side has the far end."""
        axes = zip(self.maps, at.exact, offsets.T, source.exact, strict=True)
        found = np.column_stack([g.ends_of_preimages(*axis) for g, *axis in axes])
        # The map's domain may be far wider than the support, and its ends are no place to be near.
        return np.where(np.isinf(offsets), offsets * [g.sign for g in self.maps], found)

    def _forth(self, source: Centre, offsets: Floats, at: Centre) -> Floats:
        axes = zip(self.maps, source.exact, offsets.T, at.exact, strict=True)
        return np.column_stack([g.of_offsets(*axis) for g, *axis in axes])

    def _sides(
        self, at: Centre, low: Floats, high: Floats
    ) -> tuple[Floats, Floats, Rectangles, list[tuple[sp.Expr, ...]]]:
        """Return some boxes' ends, their preimages, and the places that these may be seen from."""
        source = self._source(at)
        # The support's ends are rounded, so a side that reaches one must take in all there is.
        (first, last), is_side = self.extent(at), low < high
        low = np.where(is_side & (low <= first), -np.inf, low)
        high = np.where(is_side & (high >= last), np.inf, high)
        boxes = Rectangles.between(self._back(at, low, source), self._back(at, high, source))
        places = [
            (x, sp.S.Zero, *knots)
            for x, knots in zip(source.exact, self.original.knots(source), strict=True)
        ]
        return low, high, boxes, places

    def _halved(self, at: Centre, low: Floats, high: Floats) -> tuple[Integers, Floats, Floats]:
        """Halve the sides whose ends no one place holds exactly. Return each piece's row too."""
        rows = np.arange(len(low))
        *_, boxes, places = self._sides(at, low, high)
        for axis, x in enumerate(places):
            is_torn = _is_torn(x, boxes.on_axes([axis]))[rows]
            is_torn &= np.isfinite(high - low)[:, axis]
            middles = (low / 2 + high / 2)[is_torn, axis]
            upper_low, lower_high = low[is_torn], high.copy()
            upper_low[:, axis] = lower_high[is_torn, axis] = middles
            low, high = np.vstack([low, upper_low]), np.vstack([lower_high, high[is_torn]])
            rows = np.concatenate([rows, rows[is_torn]])
        return rows, low, high

    def _preimages(
        self, at: Centre, low: Floats, high: Floats
    ) -> Iterator[tuple[Centre, Integers | slice, Rectangles]]:
        """Yield a centre of the original, some rows, and their boxes as offsets from there.

        That is the centre's preimage, or a knot that lies far nearer to a box, as after a shift.
        """
        low, high, boxes, places = self._sides(at, low, high)
        choices = np.column_stack([_nearest(x, boxes.on_axes([k])) for k, x in enumerate(places)])
        if not choices.any():
            yield self._source(at), slice(None), boxes
            return
        for choice, rows in alike(choices):
            nearer = Centre(tuple(x[k] for x, k in zip(places, choice, strict=True)))
            ends = (self._back(at, end[rows], nearer) for end in (low, high))
            yield nearer, rows, Rectangles.between(*ends)

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        rows, *pieces = self._halved(at, low, high)
        logs = np.full(len(low), -np.inf)
        np.logaddexp.at(logs, rows, self._log_pieces(at, *pieces))
        return logs

    @np.errstate(all="ignore")
    def _log_pieces(self, at: Centre, low: Floats, high: Floats) -> Floats:
        logs = np.empty(len(low))
        for source, rows, boxes in self._preimages(at, low, high):
            # Rounding its ends changes a narrow side's width, which the map's slope still knows.
            widths, middles = (high - low)[rows], (low / 2 + high / 2)[rows]
            is_narrow = (widths < 1e-5 * np.abs(middles)) & (
                boxes.high - boxes.low < 1e-5 * np.abs(boxes.low)
            )
            is_narrow &= widths < 1e-5 * np.minimum(
                *(np.abs(middles - end) for end in self.extent(at))
            )
            tops = np.where(
                is_narrow, np.maximum(boxes.high, np.nextafter(boxes.low, np.inf)), boxes.high
            )
            found = self.original.log_masses(source, Rectangles(boxes.low, tops))
            for axis in np.flatnonzero(is_narrow.any(axis=0)):
                k = is_narrow[:, axis]
                slope = self.maps[axis].reversed.log_slope(at.exact[axis], middles[k, axis])
                found[k] += slope + np.log(widths[k, axis] / (tops - boxes.low)[k, axis])
            logs[rows] = found
        return logs

    def has_mass_at_infinity(self, at: Centre, boxes: Rectangles) -> bool:
        for source, _, inner in self._preimages(at, boxes.low, boxes.high):
            for axis, g in enumerate(self.maps):
                low, high = np.full((2, self.dim), [[-np.inf], [np.inf]])
                (high if g.tail > 0 else low)[axis] = -source[axis]
                if (
                    g.tail
                    and (self.original.log_masses(source, inner.clip(low, high)) > -np.inf).any()
                ):
                    return True
        return False

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        _, lows, highs = self._halved(at, low[None], high[None])
        if len(lows) == 1:
            return self._draw_piece(at, low, high, size, rng)
        sizes = rng.multinomial(size, special.softmax(self._log_pieces(at, lows, highs)))
        draws = [
            self._draw_piece(at, *piece, rng) for piece in zip(lows, highs, sizes, strict=True)
        ]
        return rng.permutation(np.vstack(draws))

    def _draw_piece(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        ((source, _, box),) = self._preimages(at, low[None], high[None])
        return self._forth(
            source, self.original.draw_in(source, box.low[0], box.high[0], size, rng), at
        )

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        if self.symbolic is not None:
            return self.symbolic.log_density(at, offset)
        axes = zip(self.maps, at.exact, offset.T, strict=True)
        slopes = np.sum([g.reversed.log_slope(*axis) for g, *axis in axes], axis=0)
        for source, rows, points in self._preimages(at, offset, offset):
            slopes[rows] += self.original.log_density_anywhere(source, points.low)
        return slopes

    @np.errstate(all="ignore")
    def resolution(self, at: Centre, offset: Floats) -> Floats:
        source = self._source(at)
        gaps = np.nan_to_num(self.original.resolution(source, self._back(at, offset, source)))
        for axis in np.flatnonzero(gaps.any(axis=0)):
            rows = gaps[:, axis] > 0
            slopes = self.maps[axis].reversed.log_slope(at.exact[axis], offset[rows, axis])
            gaps[rows, axis] *= np.nan_to_num(np.exp(-slopes), posinf=0)
        return gaps

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]:
        found = []
        for source, _, inner in self._preimages(at, boxes.low, boxes.high):
            inner = inner.clip(*self.original.extent(source))
            axes = zip(
                self.original.breaks(source, inner, effort),
                self.maps,
                source.exact,
                at.exact,
                strict=True,
            )
            found.append(
                [x.mapped(partial(_image_of, g, start, origin)) for x, g, start, origin in axes]
            )
        return merged(found)

    @property
    def coordinates(self) -> tuple[sp.Symbol, ...]:
        return self.original.coordinates

    def integrand(self, ray: Ray) -> Integrand:
        return super().integrand(ray) if self.symbolic is None else self.symbolic.integrand(ray)

    @locked
    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        axes = zip(self.maps, self.original.knots(self._source(at)), super().knots(at), strict=True)
        return [[*(x for x in map(g, inner) if x.is_finite), *ends] for g, inner, ends in axes]

    def __repr__(self) -> str:
        return f"{self.original}.mapped({in_symbols(self.maps, 'y')})"


def _multiplied_out(condition: sp.Rel) -> sp.Basic:
    """Let the constant of a polynomial seam through the origin cancel once, not at each node."""
    margin = condition.lhs - condition.rhs
    x = margin.free_symbols
    if len(x) > 1 and margin.is_polynomial() and margin.xreplace(dict.fromkeys(x, sp.S.Zero)) == 0:
        return condition.func(sp.expand(margin), 0)
    return condition


def _nearest(places: Sequence[sp.Expr], sides: Rectangles) -> Integers:
    """Return which place to measure each side from: the first, unless another is far nearer."""
    offsets = np.array([difference(x, places[0]) for x in places])
    gaps = np.minimum(np.abs(sides.low - offsets), np.abs(sides.high - offsets))
    is_needed = gaps.min(axis=1) < 1e-4 * np.minimum(np.abs(sides.low), np.abs(sides.high))[:, 0]
    return np.where(is_needed, gaps.argmin(axis=1), 0)


@np.errstate(all="ignore")
def _is_torn(places: Sequence[sp.Expr], sides: Rectangles) -> Booleans:
    """Return whether an end lies next to one place, while its side is measured from another."""
    offsets = np.array([difference(x, places[0]) for x in places])
    chosen = offsets[_nearest(places, sides), None]
    low, high = (
        np.abs(end - offsets) < 1e-6 * np.abs(end - chosen) for end in (sides.low, sides.high)
    )
    return (low | high).any(axis=1)


def _image_of(g: Map, start: sp.Expr, origin: sp.Expr, offsets: Floats) -> Floats:
    return g.of_offsets(start, offsets, origin)
