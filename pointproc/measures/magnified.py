"""A measure as it looks at one small scale."""

from collections.abc import Sequence

import numpy as np

from pointproc._util.checks import Floats
from pointproc._util.frozen import Frozen
from pointproc.geometry import Orthant, Rectangles
from pointproc.measures.measure import Measure, Support
from pointproc.numerics.quadrature.breaks import Breaks
from pointproc.numerics.symbolic.exact import Centre


class Magnified(Frozen, Measure):
    """One orthant at a centre, reflected and magnified so that a cube of ``side`` has mass one."""

    def __init__(self, measure: Measure, at: Centre, orthant: Orthant, side: float) -> None:
        self.measure, self.at, self.orthant, self.side = measure, at, orthant, side
        self._step = side * np.array(orthant)
        self._log_unit = measure.log_masses(at, Rectangles.between(self._step[None]))[0]

    @property
    def support(self) -> Support:
        return [(0, np.inf)] * len(self.at)

    @property
    def has_density(self) -> bool:
        return self.measure.has_density

    def _boxes(self, at: Centre, low: Floats, high: Floats) -> Rectangles:
        return Rectangles.between(np.add(at, low) * self._step, np.add(at, high) * self._step)

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        logs = self.measure.log_masses(self.at, self._boxes(at, low, high)) - self._log_unit
        return np.where(np.isinf(high).any(axis=1), np.inf, logs)

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        logs = self.measure.log_density(self.at, np.add(at, offset) * self._step)
        return logs + self.dim * np.log(self.side) - self._log_unit

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]:
        found = self.measure.breaks(self.at, self._boxes(at, boxes.low, boxes.high), effort)
        axes = zip(found, self._step, at, strict=True)
        return [axis.mapped(lambda x, a=step, b=start: x / a - b) for axis, step, start in axes]  # type: ignore[misc]

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        box = self._boxes(at, low, high)
        return self.measure.draw_in(
            self.at, box.low, box.high, size, rng
        ) / self._step - np.asarray(at)
