"""A measure as it looks at one small scale."""

from collections.abc import Sequence

import numpy as np

from pointproc._util.checks import Floats
from pointproc._util.frozen import Frozen
from pointproc.errors import AccuracyError
from pointproc.geometry import Orthant, Rectangles
from pointproc.measures.linear_image import LinearImage
from pointproc.measures.measure import Measure, Support
from pointproc.numerics.quadrature.breaks import Breaks
from pointproc.numerics.symbolic.exact import Centre

_MOST_CHANGE = 2e-4  # a correction in 1/log h has three times its last step still to go
_LOG_NEGLIGIBLE = -14.0


class Magnified(Frozen, LinearImage):
    """One orthant at a centre, reflected and magnified so that a cube of ``side`` has mass one.

    It stands for the limit as the side shrinks, so it refuses a mass that differs from the one in a
    ``coarser`` view.
    """

    def __init__(
        self,
        measure: Measure,
        at: Centre,
        orthant: Orthant,
        side: float,
        coarser: "Magnified | None" = None,
    ) -> None:
        self.measure, self.at, self.orthant, self.side = measure, at, orthant, side
        self.coarser = coarser
        self._step = side * np.array(orthant)
        self._log_unit = measure.log_masses(at, Rectangles.between(self._step[None]))[0]

    @property
    def support(self) -> Support:
        return [(0, np.inf)] * len(self.at)

    @property
    def original(self) -> Measure:
        return self.measure

    def source(self, at: Centre) -> Centre:
        return self.at

    def back(self, at: Centre, offsets: Floats) -> Floats:
        return np.add(at, offsets) * self._step

    def forth(self, at: Centre, offsets: Floats) -> Floats:
        return offsets / self._step - np.asarray(at)

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        logs = super().log_box(at, low, high) - self._log_unit
        logs = np.where(np.isinf(high).any(axis=1), np.inf, logs)
        self._require_settled(at, low, high, logs)
        return logs

    def _require_settled(self, at: Centre, low: Floats, high: Floats, logs: Floats) -> None:
        if self.coarser is None:
            return
        before = self.coarser.log_box(at, low, high)
        if (moving := ~np.isclose(logs, before, rtol=0, atol=_MOST_CHANGE)).any():
            # A mass on its way to zero never settles, but it soon ceases to matter.
            corners = np.add(at, high[moving])
            around = self.coarser.log_box(Centre.origin(self.dim), 0 * corners, corners)
            if (np.maximum(logs, before)[moving] > around + _LOG_NEGLIGIBLE).any():
                raise AccuracyError(
                    "W has no formula, and on this set the masses still change at the smallest "
                    f"scale, h = {self.side:.0e}. Use the process at a finite n"
                )

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        return super().log_density(at, offset) + self.dim * np.log(self.side) - self._log_unit

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]:
        found = self.measure.breaks(self.at, self.preimages(at, boxes.low, boxes.high), effort)
        axes = zip(found, self._step, at, strict=True)
        return [axis.mapped(lambda x, a=step, b=start: x / a - b) for axis, step, start in axes]  # type: ignore[misc]
