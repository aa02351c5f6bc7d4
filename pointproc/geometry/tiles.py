"""Sets that are given by their rectangles, as the layers above build them."""

from dataclasses import dataclass

import numpy as np

from pointproc._util.checks import Booleans, Floats
from pointproc._util.frozen import cached_property
from pointproc.geometry.rectangles import Rectangles
from pointproc.geometry.sets import Cube, Region


@dataclass(frozen=True, repr=False)
class Tiles(Region):
    """Some closed rectangles that each lie in one orthant, and share no volume."""

    corners: tuple[float, ...]
    dim: int = 1

    @classmethod
    def of(cls, boxes: Rectangles) -> "Tiles":
        """Return the set that the rectangles make up."""
        boxes = boxes[boxes.solid]
        return cls(tuple(np.ravel([boxes.low, boxes.high]).tolist()), boxes.low.shape[1])

    @cached_property
    def rectangles(self) -> Rectangles:
        return Rectangles(*np.reshape(self.corners, (2, -1, self.dim)))

    def holds(self, points: Floats) -> Booleans:
        inside = np.zeros(len(points), dtype=bool)
        for low, high in zip(self.rectangles.low, self.rectangles.high, strict=True):
            inside |= ((low <= points) & (points <= high)).all(axis=1)
        return inside

    def __repr__(self) -> str:
        return f"<{len(self.rectangles)} rectangles that reach {list(self.reach.values())}>"


@dataclass(frozen=True)
class Span(Region):
    """The closed rectangle between two corners, wherever they lie."""

    low: tuple[float, ...]
    high: tuple[float, ...]

    @property
    def dim(self) -> int:
        return len(self.low)

    @cached_property
    def rectangles(self) -> Rectangles:
        parts = Cube(np.inf, self.dim).rectangles.clip(np.array(self.low), np.array(self.high))
        return parts[parts.solid]

    def holds(self, points: Floats) -> Booleans:
        return np.asarray(((self.low <= points) & (points <= self.high)).all(axis=1))
