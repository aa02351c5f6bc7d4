"""The index sets: boxes, cubes, and what unions and differences make of them."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Booleans, Floats, as_count, as_floats, as_rows, require_dimension
from pointproc._util.frozen import cached_property
from pointproc.geometry.order import Orthant, orthants, precedes
from pointproc.geometry.rectangles import Rectangles


class Region(ABC):
    """A set built from boxes or inequalities with ``|``, ``&``, ``-`` and ``~``.

    Boxes are closed, so ``Box(2) - Box(1)`` is the interval (1, 2].

    Examples
    --------
    >>> increment = Box((2, 2)) - Box((1, 2)) - Box((2, 1))
    >>> increment.volume
    1.0
    >>> (1.5, 2) in increment, (1, 1.5) in increment
    (True, False)
    """

    @property
    @abstractmethod
    def dim(self) -> int:
        """The dimension d."""

    @property
    @abstractmethod
    def rectangles(self) -> Rectangles:
        """Disjoint rectangles, each in one orthant, that make up the set but for its boundary."""

    @abstractmethod
    def holds(self, points: Floats) -> Booleans:
        """Return which rows of an ``(m, d)`` array lie in the set."""

    @property
    def is_curved(self) -> bool:
        """Whether it involves an inequality. It then has a ``hull``, but no ``rectangles``."""
        return False

    @property
    def hull(self) -> "Region":
        """A set made of boxes that holds it: itself, unless it is curved."""
        return self

    def condition(self, coordinates: Sequence[Any]) -> Any:
        """Return the set as a SymPy condition, but for its boundary.

        Parameters
        ----------
        coordinates : sequence of sympy.Expr
            What stands for each coordinate.

        Returns
        -------
        sympy.logic.boolalg.Boolean
            True within the set.
        """
        import sympy as sp

        def inside(low: Floats, high: Floats) -> Any:
            above = (x > a for x, a in zip(coordinates, low, strict=True) if a > -np.inf)
            below = (x < b for x, b in zip(coordinates, high, strict=True) if b < np.inf)
            return sp.And(*above, *below)

        return sp.Or(*map(inside, self.rectangles.low, self.rectangles.high))

    def contains(self, points: ArrayLike) -> Booleans:
        """Return which of the points lie in the set, as an array of shape ``(m,)``.

        Parameters
        ----------
        points : array_like of shape (d,) or (m, d)
            One point, or m of them.

        Returns
        -------
        ndarray of bool
            One for each point.
        """
        return self.holds(as_rows(points, self.dim, "points")[0])

    def covers(self, rectangles: Rectangles) -> Booleans:
        """Return which of the rectangles lie in the set, boundaries aside."""
        if self.is_curved:
            from sympy import symbols

            from pointproc.geometry.enclosures import Enclosure

            x = symbols(f"x:{self.dim}", real=True)
            return ~Enclosure(~self.condition(x), x).may_meet(rectangles)
        inside = np.ones(len(rectangles), dtype=bool)
        for low, high in zip(self._complement.low, self._complement.high, strict=True):
            inside &= ~rectangles.clip(low, high).solid
        return inside

    @cached_property
    def _complement(self) -> Rectangles:
        return Rectangles.whole(self.dim).minus(self.rectangles)

    @property
    def volume(self) -> float:
        """The Lebesgue measure."""
        return float((self.rectangles.high - self.rectangles.low).prod(axis=1).sum())

    @property
    def reach(self) -> dict[Orthant, Floats]:
        """For each orthant that the set enters, the corner of a box around that part."""
        return self.hull.rectangles.reach

    def __contains__(self, point: ArrayLike) -> bool:
        return bool(self.contains(point).item())

    def __or__(self, other: "Region") -> "Region":
        return Union((*_members(self), *_members(as_region(other, self.dim))))

    def __sub__(self, other: "Region") -> "Region":
        return Difference(self, as_region(other, self.dim))

    def __and__(self, other: "Region") -> "Region":
        if self.is_curved or as_region(other, self.dim).is_curved:
            return Intersection(self, as_region(other, self.dim))
        return self - (self - other)

    def __invert__(self) -> "Region":
        return Cube(np.inf, self.dim) - self


class CurvedRegion(Region):
    """A set that is known by its ``condition``, within a ``hull``."""

    @property
    def is_curved(self) -> bool:
        return True

    @property
    def rectangles(self) -> Rectangles:
        raise TypeError(
            f"{self} is curved, and this takes only sets made of boxes. Its hull is one; "
            "for its volume, ask for the mean of a Poisson process of intensity 1"
        )


def as_region(region: object, dim: int) -> Region:
    """Return the region, if it is one and has the right dimension."""
    if not isinstance(region, Region):
        raise TypeError(f"expected a set such as Box(t) or Cube(half_width, dim), not {region!r}")
    require_dimension(region.dim, dim, "the set")
    return region


@dataclass(frozen=True, init=False, repr=False)
class Box(Region):
    """The closed rectangle [0, t], in the orthant of t.

    Parameters
    ----------
    corner : float or sequence of float
        The corner t. Coordinates are signed, and may be infinite.

    Examples
    --------
    >>> Box((2, -1)).volume
    2.0
    """

    corner: tuple[float, ...]

    def __init__(self, corner: ArrayLike) -> None:
        coordinates = np.atleast_1d(as_floats(corner, "the corner", infinite=True))
        if coordinates.ndim != 1 or not coordinates.size:
            raise ValueError(f"a box has one corner of shape (d,), not {coordinates.shape}")
        object.__setattr__(self, "corner", tuple(coordinates.tolist()))

    @property
    def dim(self) -> int:
        return len(self.corner)

    @cached_property
    def rectangles(self) -> Rectangles:
        box = Rectangles.between(np.array([self.corner]))
        return box[box.solid]

    def holds(self, points: Floats) -> Booleans:
        return precedes(points, self.corner)

    def __repr__(self) -> str:
        return f"Box({self.corner})"


@dataclass(frozen=True)
class Cube(Region):
    """The closed cube [-K, K]^d, which covers all orthants.

    Parameters
    ----------
    half_width : float
        K, positive and possibly infinite.
    dim : int
        The dimension d.

    Examples
    --------
    >>> (Cube(1, dim=2) - Box((1, 1))).volume
    3.0
    """

    half_width: float
    dim: int = 1

    def __post_init__(self) -> None:
        half_width = as_floats(self.half_width, "half_width", infinite=True)
        if half_width.ndim or half_width <= 0:
            raise ValueError(f"half_width must be one positive number, not {self.half_width!r}")
        object.__setattr__(self, "half_width", float(half_width))
        object.__setattr__(self, "dim", as_count(self.dim, "dim", least=1))

    @cached_property
    def rectangles(self) -> Rectangles:
        return Rectangles.between(self.half_width * np.array(orthants(self.dim), dtype=float))

    @cached_property
    def _complement(self) -> Rectangles:
        corner = np.full((1, self.dim), self.half_width)
        return Rectangles.whole(self.dim).minus(Rectangles(-corner, corner))

    def holds(self, points: Floats) -> Booleans:
        return np.asarray((np.abs(points) <= self.half_width).all(axis=1))

    def condition(self, coordinates: Sequence[Any]) -> Any:
        import sympy as sp

        sides = (sign * x < self.half_width for x in coordinates for sign in (1, -1))
        return sp.true if self.half_width == np.inf else sp.And(*sides)


@dataclass(frozen=True, repr=False)
class Union(Region):
    """The result of ``a | b``."""

    members: tuple[Region, ...]

    @property
    def dim(self) -> int:
        return self.members[0].dim

    @property
    def is_curved(self) -> bool:
        return any(member.is_curved for member in self.members)

    @cached_property
    def hull(self) -> Region:
        return Union(tuple(member.hull for member in self.members)) if self.is_curved else self

    def condition(self, coordinates: Sequence[Any]) -> Any:
        return reduce(operator.or_, (member.condition(coordinates) for member in self.members))

    @cached_property
    def rectangles(self) -> Rectangles:
        boxes = Rectangles.concatenate(member.rectangles for member in self.members)
        return Rectangles.concatenate(
            [boxes[:0], *(boxes[[k]].minus(boxes[:k]) for k in range(len(boxes)))]
        )

    def holds(self, points: Floats) -> Booleans:
        return reduce(np.logical_or, (member.holds(points) for member in self.members))

    def __repr__(self) -> str:
        return f"({' | '.join(map(repr, self.members))})"


def _members(region: Region) -> tuple[Region, ...]:
    return region.members if isinstance(region, Union) else (region,)


@dataclass(frozen=True, repr=False)
class Difference(Region):
    """The result of ``whole - hole``; an increment, when the whole is a box."""

    whole: Region
    hole: Region

    @property
    def dim(self) -> int:
        return self.whole.dim

    @property
    def is_curved(self) -> bool:
        return self.whole.is_curved or self.hole.is_curved

    @cached_property
    def hull(self) -> Region:
        if not self.is_curved:
            return self
        holes = [x for x in _members(self.hole) if not x.is_curved]
        return reduce(operator.sub, holes, self.whole.hull)

    def condition(self, coordinates: Sequence[Any]) -> Any:
        return self.whole.condition(coordinates) & ~self.hole.condition(coordinates)

    @cached_property
    def rectangles(self) -> Rectangles:
        return self.whole.rectangles.minus(self.hole.rectangles)

    def holds(self, points: Floats) -> Booleans:
        return self.whole.holds(points) & ~self.hole.holds(points)

    def __sub__(self, other: Region) -> Region:
        return Difference(self.whole, self.hole | other)

    def __repr__(self) -> str:
        return f"({self.whole} - {self.hole})"


@dataclass(frozen=True, repr=False)
class Intersection(CurvedRegion):
    """The result of ``one & other``, where either is curved."""

    one: Region
    other: Region

    @property
    def dim(self) -> int:
        return self.one.dim

    @cached_property
    def hull(self) -> Region:
        return self.one.hull & self.other.hull

    def condition(self, coordinates: Sequence[Any]) -> Any:
        return self.one.condition(coordinates) & self.other.condition(coordinates)

    def holds(self, points: Floats) -> Booleans:
        return self.one.holds(points) & self.other.holds(points)

    def __repr__(self) -> str:
        return f"({self.one} & {self.other})"


def increment(s: ArrayLike, t: ArrayLike) -> Region:
    """Return the rectangle (s, t], for s ⪯ t: the box at t less d boxes.

    Parameters
    ----------
    s : array_like of shape (d,)
        The corner nearer the origin.
    t : array_like of shape (d,)
        The far corner.

    Returns
    -------
    Region
        The rectangle.

    Examples
    --------
    >>> increment((1, -1), (2, -3))
    (Box((2.0, -3.0)) - (Box((1.0, -3.0)) | Box((2.0, -1.0))))
    """
    near, far = Box(s), Box(t)
    if near.dim != far.dim or near.corner not in far:
        raise ValueError(f"an increment (s, t] needs s inside Box(t), but s={s!r} and t={t!r}")
    sides = np.where(np.eye(far.dim, dtype=bool), near.corner, far.corner)
    return reduce(lambda region, side: region - Box(side), sides, as_region(far, far.dim))
