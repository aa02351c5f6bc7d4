"""Lists of axis-parallel rectangles, with set operations that ignore their boundaries."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pointproc._util.checks import Booleans, Floats
from pointproc.geometry.order import Orthant, by_orthant


@dataclass(frozen=True, eq=False)
class Rectangles:
    """The rectangles from ``low[i]`` to ``high[i]``; both arrays have shape ``(m, d)``.

    Attributes
    ----------
    low : ndarray of shape (m, d)
        The lower corners.
    high : ndarray of shape (m, d)
        The upper corners.
    """

    low: Floats
    high: Floats

    @classmethod
    def between(cls, one: Floats, other: Floats | float = 0.0) -> "Rectangles":
        """Return the rectangles with these opposite corners.

        Parameters
        ----------
        one : ndarray of shape (m, d)
            One corner of each.
        other : ndarray or float
            The opposite corner; by default, the origin.

        Returns
        -------
        Rectangles
            With their corners in order.
        """
        return cls(np.minimum(one, other), np.maximum(one, other))

    @classmethod
    def whole(cls, dim: int) -> "Rectangles":
        """Return all of R^d, as one rectangle."""
        return cls(np.full((1, dim), -np.inf), np.full((1, dim), np.inf))

    @classmethod
    def concatenate(cls, parts: Iterable["Rectangles"]) -> "Rectangles":
        """Return all the rectangles of the parts, in order."""
        lows, highs = zip(*((part.low, part.high) for part in parts), strict=True)
        return cls(np.concatenate(lows), np.concatenate(highs))

    def __len__(self) -> int:
        return len(self.low)

    def __getitem__(self, rows: Booleans | slice | list[int] | np.ndarray) -> "Rectangles":
        return Rectangles(self.low[rows], self.high[rows])

    @property
    def solid(self) -> Booleans:
        """Which rectangles have volume."""
        return np.asarray((self.low < self.high).all(axis=1))

    @property
    def near(self) -> Floats:
        """The corners next to the origin, for rectangles that each lie in one orthant."""
        return np.where(self.low < 0, self.high, self.low)

    @property
    def far(self) -> Floats:
        """The corners away from the origin, for rectangles that each lie in one orthant."""
        return np.where(self.low < 0, self.low, self.high)

    @property
    def reach(self) -> dict[Orthant, Floats]:
        """For each orthant that holds some, the corner of the least box around them."""
        far = self.far
        return {signs: signs * np.abs(far[rows]).max(axis=0) for signs, rows in by_orthant(far)}

    def on_axes(self, axes: slice | list[int]) -> "Rectangles":
        """Return their sides on some of the axes."""
        return Rectangles(self.low[:, axes], self.high[:, axes])

    def clip(self, low: Floats, high: Floats) -> "Rectangles":
        """Return each rectangle's intersection with one more; some may be left without volume."""
        return Rectangles(self.low.clip(low, high), self.high.clip(low, high))

    def minus(self, other: "Rectangles") -> "Rectangles":
        """Return what lies outside all of ``other``. Disjoint rectangles stay disjoint."""
        left = self[self.solid]
        while len(left):
            meets = (other.low < left.high.max(axis=0)) & (left.low.min(axis=0) < other.high)
            if not len(other := other[meets.all(axis=1)]):
                break
            low, high, other = other.low[-1], other.high[-1], other[:-1]
            hit = left.clip(low, high).solid
            left = Rectangles.concatenate([left[~hit], *left[hit]._peel(low, high)])
            left = left[left.solid]
        return left

    def _peel(self, low: Floats, high: Floats) -> Iterable["Rectangles"]:
        """Yield the slabs below and above a rectangle, one axis at a time."""
        core = self
        for axis in np.eye(len(low), dtype=bool):
            floor, ceiling = np.where(axis, low, -np.inf), np.where(axis, high, np.inf)
            yield core.clip(np.full(len(low), -np.inf), np.where(axis, low, np.inf))
            yield core.clip(np.where(axis, high, -np.inf), np.full(len(low), np.inf))
            core = core.clip(floor, ceiling)
