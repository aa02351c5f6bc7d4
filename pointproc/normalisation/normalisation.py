"""Local coordinates: each axis is brought to its centre, and then divided by its scale."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from pointproc._util.checks import Floats, as_floats
from pointproc._util.frozen import Frozen, cached_property
from pointproc.geometry import Box, Cube, Orthant, Rectangles, Region, as_orthant, by_orthant
from pointproc.numerics.maps import from_reciprocal, to_reciprocal
from pointproc.numerics.symbolic.exact import Centre

Lengths: TypeAlias = float | tuple[float, ...]  # one for all axes, or one for each
Scale: TypeAlias = float | Sequence[float] | Floats | Mapping[Any, Any]


class Normalisation(Frozen):
    """The map from a sample's own coordinates y to local ones z, which is monotone on each axis.

    An axis with a finite centre has ``z = (y - at) / scale``. One with an infinite centre has
    ``z = -1 / (scale * y)``, and its other half-line lies at the far end, where z is infinite.
    Either way, boxes go to boxes.

    Parameters
    ----------
    at : number or sequence of numbers
        The centre.
    scale : float, sequence of floats, or mapping from orthant to either
        One length for all axes, or one for each. An orthant that a mapping leaves out holds no
        points.

    Examples
    --------
    >>> Normalisation(at=(2, np.inf), scale=(0.5, 0.01)).local(np.array([[3, 50], [1, -4]]))
    array([[  2.,  -2.],
           [ -2., -inf]])
    """

    def __init__(self, at: Any, scale: Scale = 1.0) -> None:
        self.centre = Centre.of(at)
        dim = len(self.centre)
        self.scales: Lengths | frozenset[tuple[Orthant, Lengths]]
        if not isinstance(scale, Mapping):
            self.scales = _as_lengths(scale, dim)
        elif scale:
            pairs = {as_orthant(key, dim): _as_lengths(x, dim) for key, x in scale.items()}
            self.scales = frozenset(pairs.items())
        else:
            raise ValueError("scale must name at least one orthant")

    @property
    def at(self) -> Centre:
        """The finite centre, from which offsets are measured: zero where the centre is infinite."""
        return self.centre.finite

    @cached_property
    def scale(self) -> Lengths | dict[Orthant, Lengths]:
        """The scale, in the form that it was given."""
        is_shared = not isinstance(self.scales, frozenset)
        return self.scales if is_shared else dict(sorted(self.scales, reverse=True))  # type: ignore[arg-type, return-value]

    def local(self, points: Floats) -> Floats:
        """Return the local coordinates of points of shape ``(m, d)``; NaN where they have none."""
        return self.to_local(self.from_original(points - np.asarray(self.at)))

    def from_original(self, offsets: Floats) -> Floats:
        """Apply y → -1/y on the axes whose centre is infinite; the others are left as they are."""
        return self._on_tails(to_reciprocal, offsets)

    def to_original(self, boxes: Rectangles) -> Rectangles:
        """Undo :meth:`from_original` on rectangles. An infinite side takes in the far end."""
        return Rectangles(*(self._on_tails(from_reciprocal, x) for x in (boxes.low, boxes.high)))

    def _on_tails(self, function: Callable[[Floats, int], Floats], points: Floats) -> Floats:
        if not any(tails := self.centre.tails):
            return points
        axes = zip(points.T, tails, strict=True)
        return np.column_stack([function(x, tail) if tail else x for x, tail in axes])

    def has_scale(self, orthant: Orthant) -> bool:
        """Return whether an orthant has local coordinates."""
        return not isinstance(self.scale, dict) or orthant in self.scale

    def scale_in(self, orthant: Orthant) -> Floats:
        """Return the scale of each axis in one orthant; zeros, if it has none."""
        lengths = self.scale.get(orthant, 0.0) if isinstance(self.scale, dict) else self.scale
        return np.full(len(self.centre), lengths)

    def scales_of(self, points: Floats) -> Floats:
        """Return each point's scales, or NaN. A point on an axis takes its first orthant's."""
        if not isinstance(self.scale, dict):
            return np.asarray(self.scale)
        found = np.full(points.shape, np.nan)
        for orthant, rows in by_orthant(points):
            found[rows] = self.scale.get(orthant, np.nan)
        for row in np.flatnonzero(np.isnan(found[:, 0]) & (points == 0).any(axis=1)):
            touching = (x for signs, x in self.scale.items() if (points[row] * signs >= 0).all())
            found[row] = next(touching, np.nan)
        return found

    def to_local(self, offsets: Floats) -> Floats:
        """Return the local coordinates of offsets from the centre; NaN where there are none."""
        with np.errstate(over="ignore"):
            return offsets / self.scales_of(offsets)

    def to_offsets(self, rectangles: Rectangles) -> Rectangles:
        """Return local rectangles, each in one orthant, as offsets from the centre."""
        scales = self.scales_of(rectangles.far)
        ends = rectangles.low, rectangles.high
        return Rectangles(*(np.where(np.isnan(scales), 0, x * scales) for x in ends))

    def domain(
        self, candidates: Callable[[], Iterable[Orthant]], is_occupied: Callable[[Orthant], bool]
    ) -> Region:
        """Return where counts are defined: everywhere but in occupied orthants with no scale."""
        region: Region = Cube(np.inf, len(self.at))
        for orthant in candidates() if isinstance(self.scale, dict) else []:
            if not self.has_scale(orthant) and is_occupied(orthant):
                region -= Box(np.inf * np.array(orthant))
        return region


def _as_lengths(scale: Any, dim: int) -> Lengths:
    lengths = as_floats(scale, "scale")
    if lengths.shape not in ((), (dim,)) or (lengths <= 0).any():
        others = f", or one for each of the {dim} axes" if dim > 1 else ""
        raise ValueError(f"scale must be one positive number{others}, not {scale!r}")
    return float(lengths.flat[0]) if (lengths == lengths.flat[0]).all() else tuple(lengths.tolist())
