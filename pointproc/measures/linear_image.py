"""The image of a measure under a map that shifts, stretches, flips or swaps its axes."""

from abc import abstractmethod

import numpy as np

from pointproc._util.checks import Floats
from pointproc.geometry import Rectangles
from pointproc.measures.measure import Measure
from pointproc.numerics.symbolic.exact import Centre


class LinearImage(Measure):
    """A pushforward that takes boxes to boxes, and needs no formula for its map."""

    @property
    @abstractmethod
    def original(self) -> Measure:
        """The measure that is mapped."""

    @abstractmethod
    def source(self, at: Centre) -> Centre:
        """Return the point from which the original is measured, for offsets from ``at``."""

    @abstractmethod
    def back(self, at: Centre, offsets: Floats) -> Floats:
        """Return the preimages of offsets from ``at``, as offsets from its :meth:`source`."""

    @abstractmethod
    def forth(self, at: Centre, offsets: Floats) -> Floats:
        """Undo :meth:`back`."""

    @property
    def has_density(self) -> bool:
        return self.original.has_density

    def preimages(self, at: Centre, low: Floats, high: Floats) -> Rectangles:
        """Return some boxes in the original's coordinates."""
        return Rectangles.between(self.back(at, low), self.back(at, high))

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        return self.original.log_masses(self.source(at), self.preimages(at, low, high))

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        """Return the original's. A subclass whose map changes volumes adds the log Jacobian."""
        return self.original.log_density(self.source(at), self.back(at, offset))

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        box = self.preimages(at, low, high)
        return self.forth(at, self.original.draw_in(self.source(at), box.low, box.high, size, rng))
