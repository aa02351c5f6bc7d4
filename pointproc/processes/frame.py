"""Local coordinates: a centre, and a scale for each orthant."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from pointproc.checks import Floats, as_positive
from pointproc.frozen import Frozen
from pointproc.geometry import Box, Cube, Orthant, Rectangles, Region, as_orthant, orthants
from pointproc.numerics.exact import Centre

Scale: TypeAlias = float | Mapping[Any, float]


class Frame(Frozen):
    """The coordinates ``z = (y - at) / scale``. An orthant without a scale holds no points."""

    def __init__(self, at: Centre, scale: Scale = 1.0) -> None:
        self.at = at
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
    def scale(self) -> float | dict[Orthant, float]:
        """The scale: one number, or one for each orthant."""
        return self.scales if isinstance(self.scales, float) else dict(self.scales)

    def scale_in(self, orthant: Orthant) -> float:
        """Return one orthant's scale, or zero."""
        return self.scale if isinstance(self.scale, float) else self.scale.get(orthant, 0.0)

    def _scales_of(self, points: Floats) -> Floats | float:
        """Return each point's scale, or NaN. A point on an axis takes its first orthant's."""
        if isinstance(self.scales, float):
            return self.scales
        found = np.full((len(points), 1), np.nan)
        for orthant, scale in reversed(self.scales):
            found[(points * orthant >= 0).all(axis=1)] = scale
        return found

    def to_local(self, offsets: Floats) -> Floats:
        """Return the local coordinates of offsets from the centre; NaN where there are none."""
        with np.errstate(over="ignore"):
            return offsets / self._scales_of(offsets)

    def to_offsets(self, rectangles: Rectangles) -> Rectangles:
        """Return local rectangles, each in one orthant, as offsets from the centre."""
        scales = self._scales_of(rectangles.far)
        low, high = (np.where(np.isnan(scales), 0, x * scales) for x in vars(rectangles).values())
        return Rectangles(low, high)

    def domain(self, is_occupied: Callable[[Orthant], bool]) -> Region:
        """Return where counts are defined: everywhere but in occupied orthants with no scale."""
        dim = len(self.at)
        unscaled = [] if isinstance(self.scale, float) else set(orthants(dim)) - set(self.scale)
        holes = (Box(np.inf * np.array(x)) for x in sorted(unscaled) if is_occupied(x))
        everywhere: Region = Cube(np.inf, dim)
        return reduce(lambda region, hole: region - hole, holes, everywhere)
