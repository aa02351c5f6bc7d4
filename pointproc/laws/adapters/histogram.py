"""SciPy's histogram law, whose density is constant between any number of edges."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc._util.frozen import Frozen
from pointproc.errors import NoMass
from pointproc.geometry import Orthant, Rectangles
from pointproc.laws.law import Law
from pointproc.measures import Support
from pointproc.numerics.evaluation.logspace import log_range_sums
from pointproc.numerics.quadrature.breaks import Breaks
from pointproc.numerics.symbolic.exact import Centre, as_two_floats, exact
from pointproc.rates import Rate, volume_rate


class HistogramLaw(Frozen, Law):
    """The law with given heights between the edges ``loc + edges``."""

    def __init__(self, heights: Floats, edges: Floats, loc: sp.Expr) -> None:
        widths = np.diff(edges)
        if not ((widths > 0).all() and (heights >= 0).all() and 0 < heights @ widths < np.inf):
            raise ValueError("a histogram needs rising edges, and counts that are not negative")
        self._edges, self._loc, self._heights = edges, loc, heights / (heights @ widths)
        with np.errstate(divide="ignore"):
            self._log_heights = np.log(self._heights)
        self._log_bins = self._log_heights + np.log(widths)

    @property
    def support(self) -> Support:
        return [(self._edge(0), self._edge(-1))]

    def _edge(self, index: Any) -> sp.Expr:
        return self._loc + exact(self._edges[index], "an edge")

    def _aligned(self, at: Centre) -> tuple[Floats, float]:
        """Return the edges, and what to add to an offset to compare it with them.

        Whichever of the two is moved, the sum must not round more than the result is worth.
        """
        shift, rest = as_two_floats(at.exact[0] - self._loc)
        if abs(shift) > 2 * np.abs(self._edges).max():
            return self._edges - rest, shift
        return self._edges - shift - rest, 0.0

    def _bins(self, edges: Floats, x: Floats, side: Any) -> np.ndarray:
        return (np.searchsorted(edges, x, side) - 1).clip(0, len(self._heights) - 1)

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        edges, shift = self._aligned(at)
        return self._log_heights[self._bins(edges, offset[:, 0] + shift, "right")]

    @np.errstate(divide="ignore")
    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        edges, shift = self._aligned(at)
        start, stop = ((x[:, 0] + shift).clip(edges[0], edges[-1]) for x in (low, high))
        first, last = self._bins(edges, start, "right"), self._bins(edges, stop, "left")
        is_inside_one = last <= first
        head = np.where(is_inside_one, (high - low)[:, 0], edges[first + 1] - start)
        tail = np.where(is_inside_one, 0.0, stop - edges[last])
        ends = np.logaddexp(
            *(self._log_heights[k] + np.log(x) for k, x in [(first, head), (last, tail)])
        )
        return np.logaddexp(ends, log_range_sums(self._log_bins, first + 1, last))

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        edges, shift = self._aligned(at)
        ends = (edges - shift).clip(low[0], high[0])
        masses = self._heights * (widths := np.diff(ends)) / (high[0] - low[0])
        bins = rng.choice(len(masses), size, p=masses / masses.sum())
        return (ends[bins] + widths[bins] * rng.random(size))[:, None]

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        edges, shift = self._aligned(at)
        return [[*self.bounds[0], self._edge(np.abs(edges - shift).argmin())]]

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]:
        edges, shift = self._aligned(at)
        return [Breaks(edges - shift)]

    def derive_rate(self, at: Centre, orthant: Orthant) -> Rate:
        edges, shift = self._aligned(at)
        side = "right" if orthant[0] > 0 else "left"
        if not (height := self._heights[self._bins(edges, np.array(shift), side)]):
            raise NoMass(f"{self} has an empty bin next to {at} in the orthant {orthant}")
        return volume_rate(exact(height, "a height"), 1)

    def _key(self) -> Hashable:
        return self._loc, self._edges.tobytes(), self._heights.tobytes()

    def __repr__(self) -> str:
        low, high = map(float, self.bounds[0])
        return f"as_law(a histogram of {len(self._heights)} bins from {low:g} to {high:g})"
