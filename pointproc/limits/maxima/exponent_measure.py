"""The mean measure of a limit of maxima, in the textbook's coordinates x = (y - b_n) / a_n."""

from collections.abc import Iterator, Sequence

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc._util.frozen import Frozen, cached_property
from pointproc.errors import InfiniteMass
from pointproc.geometry import Rectangles
from pointproc.laws import Law
from pointproc.limits.maxima.blocks import Block, blocks_of
from pointproc.measures import Measure, Support
from pointproc.measures.integration.boxes_on_rays import draw_from_parts
from pointproc.numerics.quadrature.breaks import NO_BREAKS, Breaks
from pointproc.numerics.symbolic.exact import Centre
from pointproc.numerics.symbolic.locking import locked


class ExponentMeasure(Frozen, Measure):
    """The blocks' measure, seen through s = (1 + ξ x)^(-1/ξ) on each axis.

    A point that is not large in some coordinate lies at the lower end of that axis.
    """

    def __init__(self, law: Law, side: int, xi: tuple[sp.Expr, ...]) -> None:
        self.law, self.side, self.xi = law, side, xi

    @property
    @locked
    def support(self) -> Support:
        return [
            (-1 / xi if xi.is_positive else -sp.oo, -1 / xi if xi.is_negative else sp.oo)
            for xi in self.xi
        ]

    @property
    def parameters(self) -> frozenset[sp.Symbol]:
        return frozenset(sp.Tuple(*self.xi).free_symbols)

    @property
    def has_density(self) -> bool:
        return self.dim == 1

    @cached_property
    @locked
    def _xi(self) -> Floats:
        self.extent(Centre.origin(self.dim))  # refuses free symbols
        return np.array(self.xi, dtype=float)

    @property
    def blocks(self) -> list[Block]:
        """The groups of coordinates that are large together."""
        return blocks_of(self.law, self.side)

    @np.errstate(all="ignore")
    def log_tail_masses(self, x: Floats) -> Floats:
        """Return log s at some points, also beyond the support."""
        low, high = self.extent(Centre.origin(self.dim))
        logs = np.where(self._xi == 0, -x, -np.log1p(self._xi * x) / self._xi)
        return np.select([x <= low, x >= high], [np.inf, -np.inf], logs)

    @np.errstate(all="ignore")
    def points_at(self, s: Floats) -> Floats:
        """Return the points with given tail masses."""
        return np.where(self._xi == 0, -np.log(s), np.expm1(-self._xi * np.log(s)) / self._xi)

    @np.errstate(over="ignore")
    def _sides(self, at: Centre, low: Floats, high: Floats) -> Rectangles:
        first, last = self.extent(at)
        ends = np.where(high >= last, np.inf, high), np.where(low <= first, -np.inf, low)
        return Rectangles(*(np.exp(self.log_tail_masses(np.add(at, x))) for x in ends))

    def _log_parts(self, sides: Rectangles) -> Iterator[Floats]:
        for block in self.blocks:
            logs = np.full(len(sides), -np.inf)
            rows = np.isinf(np.delete(sides.high, block.axes, axis=1)).all(axis=1) & sides.solid
            if rows.any():
                logs[rows] = block.log_means(sides[rows].on_axes(block.axes))
            yield logs

    @np.errstate(all="ignore")
    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        if self.dim > 1:
            return np.logaddexp.reduce(list(self._log_parts(self._sides(at, low, high))))
        # The ratio of the two ends' tail masses is formed from the width, which may be tiny.
        x, xi = np.add(at, low), self._xi
        if (low <= self.extent(at)[0]).any():
            raise InfiniteMass("the limit has infinitely many points next to its lower end")
        growth = (high - low) / (1 + xi * x)
        log_ratio = np.where(xi == 0, growth, np.log1p(np.maximum(xi * growth, -1)) / xi)
        log_ratio = np.where(high >= self.extent(at)[1], np.inf, log_ratio)
        return (self.log_tail_masses(x) + np.log(-np.expm1(-log_ratio)))[:, 0]

    @np.errstate(all="ignore")
    def log_density(self, at: Centre, offset: Floats) -> Floats:
        self.require_density()
        logs = self.log_tail_masses(np.add(at, offset))[:, 0]
        return np.zeros(len(logs)) if self._xi[0] == -1 else (1 + self._xi[0]) * logs

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]:
        return [NO_BREAKS] * self.dim

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        sides = self._sides(at, low[None], high[None])

        def from_block(index: int, count: int) -> Floats:
            s, axes = np.full((count, self.dim), np.inf), (block := self.blocks[index]).axes
            if count:
                s[:, axes] = block.draw(sides.low[0, axes], sides.high[0, axes], count, rng)
            return self.points_at(s) - np.asarray(at)

        logs = np.concatenate(list(self._log_parts(sides)))
        return draw_from_parts(logs, from_block, size, self.dim, rng)

    def __repr__(self) -> str:
        return "the exponent measure"
