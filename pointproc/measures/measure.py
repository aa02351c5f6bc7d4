"""The interface of a measure, and what follows from a density or from box masses alone."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, TypeAlias, final

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats, as_rows, one_or_many
from pointproc._util.frozen import cached_property
from pointproc.errors import AccuracyError, InfiniteMass, NoDensity
from pointproc.geometry import Orthant, Rectangles
from pointproc.geometry.order import require_few_orthants
from pointproc.measures.integration import rays
from pointproc.measures.integration.blurred_jumps import are_jumps_sharp, unseen_at
from pointproc.measures.integration.driver import (
    envelope,
    integrate,
)
from pointproc.measures.integration.integrands import Pointwise, between_floats
from pointproc.measures.integration.rays import Ray
from pointproc.measures.inversion import draw_by_inversion
from pointproc.numerics.quadrature.breaks import EFFORTS, NO_BREAKS, Breaks, merged, reflected
from pointproc.numerics.quadrature.integrand import Integrand
from pointproc.numerics.quadrature.probing import probe
from pointproc.numerics.symbolic.exact import Centre, difference, exact
from pointproc.numerics.symbolic.locking import locked

Support: TypeAlias = Sequence[tuple[Any, Any]]
Bounds: TypeAlias = tuple[tuple[sp.Expr, sp.Expr], ...]

LOG_SMALLEST = -700.0  # of a side that floats can hold


@locked
def as_bounds(support: Support) -> Bounds:
    """Return a support with exact ends, each pair in increasing order."""
    if not len(support) or any(np.shape(pair) != (2,) for pair in support):
        raise ValueError(f"a support has one pair (low, high) per coordinate, not {support!r}")
    bounds = tuple((exact(low, "a bound"), exact(high, "a bound")) for low, high in support)
    for low, high in bounds:
        if low == high or (high - low).is_extended_negative:
            raise ValueError(f"a support needs low < high, not ({low}, {high})")
    return bounds


class Measure(ABC):
    """A measure without atoms, carried by a rectangle.

    A subclass gives ``support`` and one of :meth:`logpdf`, :meth:`log_density` and
    :meth:`log_box`. Points are passed as a centre ``at`` and offsets from it, which are never
    added up, so a box of side 1e-200 next to 1 is still a box.
    """

    @property
    @abstractmethod
    def support(self) -> Support:
        """One pair ``(low, high)`` per coordinate. The ends may be infinite."""

    def logpdf(self, points: Any) -> Any:
        """Return the log density at one point, or at the rows of an ``(m, d)`` array.

        A subclass's own is called only with such an array, inside the support.

        Parameters
        ----------
        points : array_like of shape (d,) or (m, d)
            One point, or m of them.

        Returns
        -------
        float or ndarray of shape (m,)
            Minus infinity outside the support.
        """
        rows, single = as_rows(points, self.dim, "points", infinite=False)
        return one_or_many(self.log_density_anywhere(Centre.origin(self.dim), rows), single)

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        """Return the log density at ``at + offset``, for an ``(m, d)`` array of offsets.

        Define this in place of :meth:`logpdf` where forming the sum would lose a zero or a pole.

        Parameters
        ----------
        at : Centre
            The point from which offsets are measured.
        offset : ndarray of shape (m, d)
            Offsets that lie in the support.

        Returns
        -------
        ndarray of shape (m,)
            The log densities.
        """
        if not self._defines("logpdf"):
            raise self._no_density()
        return np.asarray(self.logpdf(np.asarray(at) + offset), dtype=float).reshape(len(offset))

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        """Return the log mass of each box from ``at + low[i]`` to ``at + high[i]``.

        The boxes have volume and lie in the support. By default the density is integrated.

        Parameters
        ----------
        at : Centre
            The point from which offsets are measured.
        low : ndarray of shape (m, d)
            The lower corners, as offsets.
        high : ndarray of shape (m, d)
            The upper corners, as offsets.

        Returns
        -------
        ndarray of shape (m,)
            The log masses, accurate to 1e-8.
        """
        boxes = Rectangles(low, high)
        logs = self.log_integrals(at, boxes)
        if self._rounds_points:
            shifted = integrate(self, at, boxes, lambda ray: self._at_floats(ray, steps=2))
            is_sharp = are_jumps_sharp(
                boxes,
                logs,
                self.resolution(at, low),
                lambda some: merged(
                    [self.breaks(at, some, EFFORTS[0]), unseen_at(at, self.bounds)]
                ),
                partial(self.log_density_anywhere, at),
            )
            if not (is_sharp and np.allclose(logs, shifted, rtol=1e-13, atol=1e-9)):
                raise AccuracyError(
                    f"the density of {self} is known only at floats, which are too far apart "
                    f"near {at} or an end of the support for a mass accurate to 1e-8. "
                    "State it as a DensityLaw, or define log_density(at, offset)"
                )
        return logs

    def log_box_to(self, at: Centre, low: Floats, high: Floats, log_floor: Floats) -> Floats:
        """Return :meth:`log_box`, which may now err by ``exp(log_floor)`` if that is cheaper."""
        return self.log_box(at, low, high)

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        """Return ``size`` offsets from one box of positive mass inside the support.

        By default: rejection from the density, or inversion of the masses if there is none.

        Parameters
        ----------
        at : Centre
            The point from which offsets are measured.
        low : ndarray of shape (d,)
            The lower corner, as an offset.
        high : ndarray of shape (d,)
            The upper corner, as an offset.
        size : int
            The number of draws.
        rng : numpy.random.Generator
            The source of randomness.

        Returns
        -------
        ndarray of shape (size, d)
            Offsets from ``at``.
        """
        if self.has_density:
            return envelope(self, at, tuple(low), tuple(high)).draw(size, rng)
        return draw_by_inversion(
            lambda low, high, _: self.log_masses(at, Rectangles(low, high)), low, high, size, rng
        )

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        """Return, per axis, the exact coordinates where the density may jump or have a pole.

        Parameters
        ----------
        at : Centre
            The point from which offsets are measured.

        Returns
        -------
        sequence of sequences of sympy.Expr
            The coordinates themselves, and not offsets.
        """
        return [[end for end in ends if not end.is_infinite] for ends in self.bounds]

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]:
        """Return, per axis, the offsets at which the density jumps or peaks, beside the knots.

        They need only be right within the boxes. By default the density is probed, finely enough
        to find any interval, or square in the plane, that covers a thousandth of the support.
        """
        hull = map(rays.sides_of, boxes.low.min(axis=0), boxes.high.max(axis=0))
        orthants = itertools.product(*([sign for sign, *_ in sides] for sides in hull))
        found = (_probed(self, at, orthant, effort) for orthant in orthants)
        return merged([[NO_BREAKS] * self.dim, *found])

    def resolution(self, at: Centre, offset: Floats) -> Floats:
        """Return how far a jump of the density may be misplaced, on each axis at some offsets.

        That is the gap between floats for a density that is known only there, and else zero.
        """
        return np.spacing(np.abs(np.add(at, offset))) * self._rounds_points

    def probed_values(self, at: Centre, offset: Floats) -> Floats:
        """Return the density as finite floats, for :meth:`breaks` to probe."""
        return np.nan_to_num(np.exp(np.minimum(self.log_density(at, offset), 690)))

    def log_corner(self, at: Centre, orthant: Orthant, log_sides: Floats) -> Floats:
        """Return the log masses of boxes at the centre, from the logs of their sides.

        A formula has them far below the range of floats, where a slow limit is reached.
        """
        if log_sides.min() < LOG_SMALLEST:
            raise AccuracyError(f"{self} has no masses for boxes below the range of floats")
        return self.log_masses(at, Rectangles.between(np.exp(log_sides) * orthant))

    def has_mass_at_infinity(self, at: Centre, boxes: Rectangles) -> bool:
        """Return whether the boxes hold mass at the far end of an axis, which no density shows."""
        return False

    def integrand(self, ray: Ray) -> Integrand:
        """Return the density in the coordinates of a ray."""
        if self._rounds_points:
            return self._at_floats(ray, steps=1)
        return Pointwise(lambda r: self.log_density(ray.anchor, ray.signs * r))

    @property
    def has_density(self) -> bool:
        """Whether the measure has a known density."""
        return self._defines("logpdf") or self._defines("log_density")

    @property
    def has_curved_seams(self) -> bool:
        """Whether the density changes branch along a curve, which rules out shared tables."""
        origin = Centre.origin(self.dim)
        parts = rays.split(
            self.knots(origin),
            self.bounds,
            origin,
            Rectangles.whole(self.dim).clip(*self.extent(origin)),
        )
        return self.has_density and any(self.integrand(ray).cuts for ray, *_ in parts)

    @property
    def parameters(self) -> frozenset[sp.Symbol]:
        """The free symbols. A measure that has any gives no numbers."""
        return frozenset()

    @property
    def coordinates(self) -> tuple[sp.Symbol, ...]:
        """The symbols that a user stated the coordinates in; empty, if there are none."""
        return ()

    @property
    def factors(self) -> Sequence["Measure"]:
        """Measures on successive groups of coordinates, whose product this one is."""
        return (self,)

    @property
    def components(self) -> Sequence[tuple[float, "Measure"]]:
        """Measures whose weighted sum this one is, each after the logarithm of its weight."""
        return ((0.0, self),)

    @cached_property
    def bounds(self) -> Bounds:
        """The support, as SymPy numbers."""
        return as_bounds(self.support)

    @property
    def dim(self) -> int:
        """The dimension d."""
        return len(self.bounds)

    def extent(self, at: Centre) -> tuple[Floats, Floats]:
        """Return the support's two corners, as offsets from a centre."""
        if self.parameters:
            raise ValueError(
                f"{self} has the free symbols {sorted(map(str, self.parameters))}, so it gives "
                "no numbers; substitute values for them, or list them in the support"
            )
        corners = _extent(self.bounds, at.exact).copy()
        return corners[0], corners[1]

    def clipped(self, at: Centre, boxes: Rectangles) -> Rectangles:
        """Return the parts of some boxes that lie in the support."""
        low, high = self.extent(at)
        if (low == high).any() and ((boxes.low <= high) & (low <= boxes.high)).all(axis=1).any():
            raise AccuracyError(
                f"from {at}, floats cannot tell the ends of the support of {self} apart; "
                "use a centre next to it"
            )
        return boxes.clip(low, high)

    def enters(self, at: Centre, orthant: Orthant) -> bool:
        """Return whether the small boxes at a centre, in one orthant, may lie in the support."""
        return all(map(_leads_inside, at.exact, orthant, self.bounds))

    def orthants_at(self, at: Centre) -> list[Orthant]:
        """Return the orthants at a centre that enter the support."""
        signs = [
            [sign for sign in (1, -1) if _leads_inside(x, sign, ends)]
            for x, ends in zip(at.exact, self.bounds, strict=True)
        ]
        require_few_orthants(sum(len(options) > 1 for options in signs))
        return list(itertools.product(*signs))

    @final
    def log_masses(self, at: Centre, boxes: Rectangles, log_floor: float = -np.inf) -> Floats:
        """Return the log mass of any boxes, given as offsets from a centre.

        An absolute error below ``exp(log_floor)`` is tolerated.
        """
        boxes = self.clipped(at, boxes)
        solid = boxes.solid
        count = np.count_nonzero(solid)
        logs = np.full(len(boxes), -np.inf)
        if count:
            rows = slice(None) if count == len(boxes) else solid  # a slice copies nothing
            ends = at, boxes.low[rows], boxes.high[rows]
            if log_floor > -np.inf:
                logs[rows] = self.log_box_to(*ends, np.full(count, log_floor))
            else:
                logs[rows] = self.log_box(*ends)
        if not (logs < np.inf).all():
            if np.isnan(logs).any():
                raise ValueError(f"{self} gave a box a mass that is negative or NaN")
            raise InfiniteMass(f"{self} gives the set infinite mass")
        return logs

    @final
    def log_density_anywhere(self, at: Centre, offset: Floats) -> Floats:
        """Return :meth:`log_density`, also for points outside the support."""
        low, high = self.extent(at)
        inside = ((low <= offset) & (offset <= high)).all(axis=1)
        if inside.all():
            return self.log_density(at, offset)
        logs = np.full(len(offset), -np.inf)
        logs[inside] = self.log_density(at, offset[inside])
        return logs

    @final
    def log_integrals(self, at: Centre, boxes: Rectangles) -> Floats:
        """Return the log integral of the density over each box, whatever :meth:`log_box` says."""
        self.require_density()
        return integrate(self, at, self.clipped(at, boxes), self.integrand)

    @final
    def draw_in(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        """Return ``size`` offsets from any one box of positive mass."""
        if size == 0:
            return np.empty((0, self.dim))
        low, high = np.clip([low, high], *self.extent(at))
        points = np.asarray(self.draw(at, low, high, size, rng))
        if size > 1000 and all(map(_are_between, points.T, low, high)):  # a look costs less
            return points
        return points.clip(low, high)

    @final
    def require_density(self) -> None:
        """Raise unless the measure has a density."""
        if not self.has_density:
            raise self._no_density()

    @property
    def _rounds_points(self) -> bool:
        return not self._defines("log_density")

    def _at_floats(self, ray: Ray, steps: int) -> Integrand:
        is_end = [x in ends for x, ends in zip(ray.anchor.exact, self.bounds, strict=True)]
        return Pointwise(partial(between_floats, self.logpdf, ray, np.array(is_end), steps))

    def _defines(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Measure, method)

    def _no_density(self) -> NoDensity:
        return NoDensity(
            f"{self} has no density, and this needs one. If it is a subclass of yours, "
            "define logpdf(points); counts and limits need only log_box(at, low, high)"
        )


def _are_between(values: Floats, low: float, high: float) -> bool:
    return bool(low <= values.min() and values.max() <= high)


@lru_cache(maxsize=4096)
def _extent(bounds: Bounds, at: tuple[sp.Expr, ...]) -> Floats:
    axes = zip(bounds, at, strict=True)
    return np.array([[difference(end, x) for end in ends] for ends, x in axes]).T


@lru_cache(maxsize=4096)
@locked
def _leads_inside(x: sp.Expr, sign: int, ends: tuple[sp.Expr, sp.Expr]) -> bool:
    behind, ahead = ends[::sign]
    return not (
        (sign * (x - ahead)).is_extended_nonnegative or (sign * (behind - x)).is_extended_positive
    )


@lru_cache(maxsize=256)
def _probed(measure: Measure, at: Centre, orthant: Orthant, effort: int) -> list[Breaks]:
    """Return the breaks that probes find in all of the support within one orthant."""
    near, far = np.sort(np.array(measure.extent(at)) * orthant, axis=0).clip(min=0)
    if not (near < far).all():
        return [NO_BREAKS] * measure.dim
    found = probe(lambda r: measure.probed_values(at, r * orthant), near, far, effort)
    return reflected(found, orthant)
