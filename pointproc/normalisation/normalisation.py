"""Local coordinates: a centre, and a scale for each orthant."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from pointproc._util.checks import Floats, as_positive
from pointproc._util.frozen import Frozen, cached_property
from pointproc.geometry import Box, Cube, Orthant, Rectangles, Region, as_orthant, by_orthant
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes.simulation.partition import Patch, patches

Scale: TypeAlias = float | Mapping[Any, float]


class Frame(Frozen):
    """The coordinates ``z = (y - at) / scale``. An orthant without a scale holds no points.

    Where the ``centre`` is infinite, y is first mapped to -1/y, and ``at`` is zero.
    """

    def __init__(self, at: Centre, scale: Scale = 1.0) -> None:
        self.centre = at
        self.scales: float | tuple[tuple[Orthant, float], ...]
        if not isinstance(scale, Mapping):
            self.scales = as_positive(scale, "scale")
        elif scale:
            pairs = (
                (as_orthant(key, len(at)), as_positive(a, "scale")) for key, a in scale.items()
            )
            self.scales = tuple(sorted(pairs, reverse=True))
        else:
            raise ValueError("scale must name at least one orthant")

    @property
    def at(self) -> Centre:
        """The finite centre, from which offsets are measured."""
        return self.centre.finite

    def from_original(self, offsets: Floats) -> Floats:
        """Map offsets where the centre is infinite. The other half-line goes to the far end."""
        if not any(self.centre.tails):
            return offsets
        tails = np.array(self.centre.tails)
        with np.errstate(all="ignore"):
            mapped = np.where(offsets * tails <= 0, -tails * np.inf, -1 / offsets)
        return np.where(tails, mapped, offsets)

    def to_original(self, boxes: Rectangles) -> Rectangles:
        """Undo :meth:`from_original` on rectangles. An infinite side takes in the far end."""
        if not any(self.centre.tails):
            return boxes
        tails = np.array(self.centre.tails)

        @np.errstate(all="ignore")
        def back(x: Floats) -> Floats:
            inner = np.where(x * tails == -np.inf, x, tails / np.abs(np.minimum(x * tails, 0)))
            return np.where(tails, inner, x)

        return Rectangles(back(boxes.low), back(boxes.high))

    def patches(self, boxes: Rectangles, *, located: bool) -> list[Patch]:
        """Return the parts of the sample's space that these offsets cover."""
        return patches(self.at, self.to_original(boxes), located=located)

    @cached_property
    def _by_orthant(self) -> dict[Orthant, float]:
        return {} if isinstance(self.scales, float) else dict(self.scales)

    @property
    def scale(self) -> float | dict[Orthant, float]:
        """The scale: one number, or one for each orthant."""
        return self.scales if isinstance(self.scales, float) else dict(self.scales)

    def scale_in(self, orthant: Orthant) -> float:
        """Return one orthant's scale, or zero."""
        return self.scales if isinstance(self.scales, float) else self._by_orthant.get(orthant, 0.0)

    def scales_of(self, points: Floats) -> Floats | float:
        """Return each point's scale, or NaN. A point on an axis takes its first orthant's."""
        if isinstance(self.scales, float):
            return self.scales
        found = np.full((len(points), 1), np.nan)
        for orthant, rows in by_orthant(points):
            found[rows] = self.scale_in(orthant) or np.nan
        for row in np.flatnonzero(np.isnan(found[:, 0]) & (points == 0).any(axis=1)):
            touching = (scale for signs, scale in self.scales if (points[row] * signs >= 0).all())
            found[row] = next(touching, np.nan)
        return found

    def to_local(self, offsets: Floats) -> Floats:
        """Return the local coordinates of offsets from the centre; NaN where there are none."""
        with np.errstate(over="ignore"):
            return offsets / self.scales_of(offsets)

    def to_offsets(self, rectangles: Rectangles) -> Rectangles:
        """Return local rectangles, each in one orthant, as offsets from the centre."""
        scales = self.scales_of(rectangles.far)
        low, high = (np.where(np.isnan(scales), 0, x * scales) for x in vars(rectangles).values())
        return Rectangles(low, high)

    def domain(
        self, candidates: Callable[[], Iterable[Orthant]], is_occupied: Callable[[Orthant], bool]
    ) -> Region:
        """Return where counts are defined: everywhere but in occupied orthants with no scale."""
        region: Region = Cube(np.inf, len(self.at))
        for orthant in [] if isinstance(self.scales, float) else candidates():
            if not self.scale_in(orthant) and is_occupied(orthant):
                region -= Box(np.inf * np.array(orthant))
        return region
