"""Local coordinates: each axis is brought to its centre, and then divided by its scale."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats, as_floats, require_dimension
from pointproc._util.frozen import Frozen, cached_property
from pointproc.geometry import Box, Cube, Orthant, Rectangles, Region, as_orthant, by_orthant
from pointproc.laws import Law
from pointproc.measures.measure import Support, as_bounds
from pointproc.numerics.maps import as_maps, in_symbols, usual_maps
from pointproc.numerics.symbolic.exact import Centre
from pointproc.numerics.symbolic.locking import locked

Lengths: TypeAlias = float | tuple[float, ...]  # one for all axes, or one for each
Scale: TypeAlias = float | Sequence[float] | Floats | Mapping[Any, Any]


class Normalisation(Frozen):
    """The map from a sample's own coordinates y to local ones z, which is monotone on each axis.

    On each axis, ``z = (g(y) - g(at)) / scale``. By default g is the identity where the centre is
    finite, and ``-1 / y`` where it is infinite; the other half-line then lies at the far end,
    where z is infinite. Monotone maps take boxes to boxes, so counts, simulation and compensators
    work alike under every normalisation. Pass one as the ``at`` of a process or a path.

    Parameters
    ----------
    at : number or sequence of numbers
        The centre. An axis whose entry is None has none, and keeps its own values whatever the
        scale: a time, a mark or a concomitant.
    scale : float, sequence of floats, or mapping from orthant to either
        One length for all axes, or one for each. An orthant that a mapping leaves out holds no
        points.
    maps : mapping, optional
        From a symbol for each axis, in order, to its g: a strictly monotone SymPy formula with a
        finite value, or limit, at the centre.
    support : sequence of (low, high), optional
        Where the maps are defined; by default, everywhere.

    Attributes
    ----------
    centre : Centre
        The centre, as it was given.
    maps : tuple
        Each axis's g, with its inverse.

    Examples
    --------
    >>> Normalisation(at=(2, np.inf), scale=(0.5, 0.01)).local(np.array([[3, 50], [1, -4]]))
    array([[  2.,  -2.],
           [ -2., -inf]])

    An exponential tail is no power of 1 / y, but it is one of ``exp(-y)``:

    >>> import pointproc as pp
    >>> from scipy import stats
    >>> y = sp.Symbol("y")
    >>> gumbel = Normalisation(np.inf, scale=1e-30, maps={y: sp.exp(-y)})
    >>> round(pp.EmpiricalPointProcess(stats.expon(), 10**30, gumbel).mean(pp.Box(2)), 9)
    2.0
    """

    def __init__(
        self,
        at: Any,
        scale: Scale = 1.0,
        *,
        maps: Mapping[sp.Symbol, Any] | None = None,
        support: Support | None = None,
    ) -> None:
        at, marks = without_marks(at)
        self.centre = Centre.of(at)
        dim = len(self.centre)
        self._is_usual = maps is None
        if maps is None:
            self.maps = usual_maps(self.centre.tails)
        else:
            domains = as_bounds([(-np.inf, np.inf)] * dim if support is None else support)
            require_dimension(len(domains), dim, "the support")
            self.maps = tuple(as_maps(maps, domains, ()))
            self._require_within_domains([(x, x) for x in self.centre.exact], "the centre")
            if any(self.at.tails):
                raise ValueError(f"the maps must be finite at the centre, but give {self.at}")
        self.scales: Lengths | frozenset[tuple[Orthant, Lengths]]
        if not isinstance(scale, Mapping):
            self.scales = _as_lengths(scale, dim, marks)
        elif scale:
            pairs = {as_orthant(key, dim): _as_lengths(x, dim, marks) for key, x in scale.items()}
            self.scales = frozenset(pairs.items())
        else:
            raise ValueError("scale must name at least one orthant")

    @classmethod
    def of(cls, at: Any, scale: Scale, dim: int) -> "Normalisation":
        """Return what a user means by the arguments ``at`` and ``scale``, in a dimension."""
        if not isinstance(at, Normalisation):
            found = cls(Centre.origin(dim) if at is None else at, scale)
        elif isinstance(scale, float) and scale == 1:
            found = at
        else:
            raise ValueError("a Normalisation has its own scale; give no other beside it")
        require_dimension(len(found.centre), dim, "the centre")
        return found

    @property
    def origin(self) -> Centre:
        """The point from which original offsets are measured: the centre, or 0 for an infinity."""
        return self.centre.finite

    @cached_property
    def at(self) -> Centre:
        """The image g(centre), from which mapped offsets are measured."""
        if self._is_usual:
            return self.origin
        return Centre(tuple(g(x) for g, x in zip(self.maps, self.centre.exact, strict=True)))

    def image_of(self, law: Law) -> Law:
        """Return the law of g(Y).

        Parameters
        ----------
        law : Law
            Its support must lie where the maps are defined.

        Returns
        -------
        Law
            Not yet centred or scaled.
        """
        if self._is_usual:
            return law.seen_from(self.centre)[0]
        self._require_within_domains(law.bounds, f"the support of {law}")
        return law.image(self.maps)

    @locked
    def _require_within_domains(self, ranges: Sequence[tuple[Any, Any]], name: str) -> None:
        for (low, high), g in zip(ranges, self.maps, strict=True):
            if low < g.domain[0] or high > g.domain[1]:
                raise ValueError(f"{name} reaches outside {g.domain}, where the map is defined")

    @cached_property
    def scale(self) -> Lengths | dict[Orthant, Lengths]:
        """The scale, in the form that it was given."""
        if isinstance(self.scales, frozenset):
            return dict(sorted(self.scales, reverse=True))
        return self.scales

    def local(self, points: Floats) -> Floats:
        """Return the local coordinates of points of shape ``(m, d)``; NaN where they have none.

        Parameters
        ----------
        points : ndarray of shape (m, d)
            In the sample's own coordinates.

        Returns
        -------
        ndarray of shape (m, d)
            The z of each point.
        """
        return self.to_local(self.from_original(points - np.asarray(self.origin)))

    def from_original(self, offsets: Floats) -> Floats:
        """Apply each axis's map: from offsets from ``origin``, to offsets from ``at``."""
        if self._is_usual and not any(self.centre.tails):
            return offsets
        if not self._is_usual and len(present := offsets[~np.isnan(offsets).any(axis=1)]):
            points = present + np.asarray(self.origin)
            ranges = zip(points.min(axis=0), points.max(axis=0), strict=True)
            self._require_within_domains(list(ranges), "a point")
        axes = zip(self.maps, self.origin.exact, offsets.T, self.at.exact, strict=True)
        mapped = np.column_stack([g.of_offsets(*axis) for g, *axis in axes])
        return np.where(np.isnan(offsets), np.nan, mapped)

    def to_original(self, boxes: Rectangles) -> Rectangles:
        """Undo :meth:`from_original` on rectangles. An infinite side takes in the far end."""
        if self._is_usual and not any(self.centre.tails):
            return boxes
        return Rectangles.between(self._preimages(boxes.low), self._preimages(boxes.high))

    def _preimages(self, ends: Floats) -> Floats:
        axes = zip(self.maps, self.at.exact, ends.T, self.origin.exact, strict=True)
        return np.column_stack([g.ends_of_preimages(*axis) for g, *axis in axes])

    def __repr__(self) -> str:
        maps = "" if self._is_usual else f", maps={in_symbols(self.maps, 'y')}"
        return f"Normalisation({self.centre}, scale={self.scale}{maps})"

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


def without_marks(at: Any) -> tuple[Any, list[int]]:
    """Return a centre with 0 in place of each None, and the axes where those stood."""
    if not isinstance(at, Sequence | np.ndarray) or np.ndim(at) != 1:
        return at, []
    return [0 if x is None else x for x in at], [k for k, x in enumerate(at) if x is None]


def _as_lengths(scale: Any, dim: int, marks: list[int]) -> Lengths:
    lengths = as_floats(scale, "scale")
    if lengths.shape not in ((), (dim,)) or (lengths <= 0).any():
        others = f", or one for each of the {dim} axes" if dim > 1 else ""
        raise ValueError(f"scale must be one positive number{others}, not {scale!r}")
    lengths = np.where(np.isin(range(dim), marks), 1.0, lengths)
    return float(lengths.flat[0]) if (lengths == lengths.flat[0]).all() else tuple(lengths.tolist())
