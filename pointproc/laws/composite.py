"""Laws made of other laws: independent coordinates, and mixtures."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import sympy as sp
from scipy.special import logsumexp

from pointproc._util.checks import Floats, require_dimension
from pointproc._util.frozen import Frozen, cached_property
from pointproc.errors import NoMass, NotRegularlyVarying, RateUndecided, VanishesRapidly
from pointproc.geometry import Orthant, Rectangles
from pointproc.laws.adapters.conversion import as_law
from pointproc.laws.law import Law
from pointproc.measures import Measure, Support
from pointproc.measures.integration.boxes_on_rays import draw_from_parts
from pointproc.measures.integration.integrands import Product, Sum
from pointproc.measures.integration.rays import Ray
from pointproc.measures.measure import LOG_SMALLEST
from pointproc.numerics.maps import Map
from pointproc.numerics.quadrature.breaks import Breaks, at_extreme_lengths, merged
from pointproc.numerics.quadrature.integrand import Integrand
from pointproc.numerics.quadrature.table import distinct_rows
from pointproc.numerics.symbolic.exact import Centre, exact
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.variables import shared_names
from pointproc.rates import Rate, estimate, mixture_rate, product_rate
from pointproc.rates.axis_weights import Powers, leading_powers


class _Composite(Frozen, Law):
    @locked
    def __init__(self, laws: Sequence[Any]) -> None:
        self.laws = tuple(map(as_law, laws))
        if not self.laws:
            raise ValueError(f"{type(self).__name__} needs at least one law")

    @property
    def parameters(self) -> frozenset[sp.Symbol]:
        return frozenset().union(*(law.parameters for law in self.laws))

    @property
    def has_density(self) -> bool:
        return all(law.has_density for law in self.laws)


class ProductLaw(_Composite):
    """The law of independent coordinates, or independent groups of them.

    Parameters
    ----------
    laws : sequence
        Anything that :func:`as_law` takes, in the order of the coordinates.

    Examples
    --------
    >>> from scipy import stats
    >>> ProductLaw([stats.beta(2, 1), stats.expon()]).rate(at=(0, 0), orthant=(1, 1))
    Rate(index=3, log_power=0, constant=1, W=t1**2*t2)
    """

    @property
    @locked
    def support(self) -> Support:
        return [ends for law in self.laws for ends in law.bounds]

    @property
    def factors(self) -> Sequence[Measure]:
        return [factor for law in self.laws for factor in law.factors]

    def _parts(self, at: Centre) -> Iterator[tuple[Law, Centre, slice]]:
        stops = itertools.accumulate(law.dim for law in self.laws)
        for law, stop in zip(self.laws, stops, strict=True):
            axes = slice(stop - law.dim, stop)
            yield law, Centre(at.exact[axes]), axes

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        return reduce(np.add, self.log_parts(at, Rectangles(low, high)))

    def log_parts(self, at: Centre, boxes: Rectangles) -> Iterator[Floats]:
        """Yield, for each law, the log masses of the boxes' sides on its axes."""
        for law, centre, axes in self._parts(at):
            sides = boxes.on_axes(axes)
            first, rows = distinct_rows(*sides.low.T, *sides.high.T)
            yield law.log_masses(centre, sides[first])[rows]

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        return np.sum([law.log_density(x, offset[:, k]) for law, x, k in self._parts(at)], 0)

    def integrand(self, ray: Ray) -> Integrand:
        parts = self._parts(ray.anchor)
        return Product([(law.integrand(Ray(x, ray.signs[k])), k) for law, x, k in parts])

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        return [knots for law, x, _ in self._parts(at) for knots in law.knots(x)]

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]:
        parts = self._parts(at)
        return [axis for law, x, k in parts for axis in law.breaks(x, boxes.on_axes(k), effort)]

    def resolution(self, at: Centre, offset: Floats) -> Floats:
        return np.hstack([law.resolution(x, offset[:, k]) for law, x, k in self._parts(at)])

    def has_mass_at_infinity(self, at: Centre, boxes: Rectangles) -> bool:
        return any(law.has_mass_at_infinity(x, boxes.on_axes(k)) for law, x, k in self._parts(at))

    def log_corner(self, at: Centre, orthant: Orthant, log_sides: Floats) -> Floats:
        parts = self._parts(at)
        return np.sum([law.log_corner(x, orthant[k], log_sides[:, k]) for law, x, k in parts], 0)

    @property
    def coordinates(self) -> tuple[sp.Symbol, ...]:
        names = tuple(x for law in self.laws for x in law.coordinates)
        return names if len(set(names)) == self.dim else ()

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        parts = self._parts(at)
        return np.hstack([law.draw_in(x, low[k], high[k], size, rng) for law, x, k in parts])

    def draw_anywhere(self, size: int, rng: np.random.Generator) -> Floats:
        return np.hstack([law.draw_anywhere(size, rng) for law in self.laws])

    def derive_rate(self, at: Centre, orthant: Orthant) -> Rate:
        found = [_rate_or_error(law, x, orthant[k]) for law, x, k in self._parts(at)]
        for kind in (NoMass, RateUndecided, NotRegularlyVarying):
            for error in found:
                if isinstance(error, kind):
                    raise error
        rates = [rate for rate in found if isinstance(rate, Rate)]
        if len(rates) > 1 and any(rate.numerical for rate in rates):
            return estimate(self, at, orthant)
        return product_rate(rates) if len(rates) > 1 else rates[0]

    def image(self, maps: Sequence[Map]) -> Law:
        parts = self._parts(Centre.origin(self.dim))
        return ProductLaw([law.image(maps[axes]) for law, _, axes in parts])


class MixtureLaw(_Composite):
    """The law that picks one of several, each with a given probability.

    Parameters
    ----------
    laws : sequence
        Anything that :func:`as_law` takes, all of one dimension.
    weights : sequence of numbers
        Non-negative, with sum one.

    Examples
    --------
    >>> from scipy import stats
    >>> MixtureLaw([stats.beta(2, 1), stats.expon()], [0.75, 0.25]).rate(at=0, orthant=1)
    Rate(index=1, log_power=0, constant=1/4, W=t1)
    """

    @locked
    def __init__(self, laws: Sequence[Any], weights: Sequence[Any]) -> None:
        shares = [exact(weight, "a weight") for weight in weights]
        if len(shares) != len(laws):
            raise ValueError(f"there are {len(laws)} laws but {len(shares)} weights")
        if not all(x.is_number and x >= 0 for x in shares) or abs(sum(shares) - 1) > 1e-12:
            raise ValueError(
                f"the weights must be non-negative numbers with sum one, not {weights}"
            )
        super().__init__([law for law, share in zip(laws, shares, strict=True) if share])
        self.weights = tuple(share for share in shares if share)
        self._log_weights = np.array([[float(sp.log(share))] for share in self.weights])
        for law in self.laws:
            require_dimension(law.dim, self.laws[0].dim, f"the component {law}")

    @property
    @locked
    def support(self) -> Support:
        axes = zip(*(law.bounds for law in self.laws), strict=True)
        return [
            (sp.Min(*(low for low, _ in ends)), sp.Max(*(high for _, high in ends)))
            for ends in axes
        ]

    def _log_parts(self, at: Centre, low: Floats, high: Floats) -> Floats:
        return self._log_weights + [law.log_masses(at, Rectangles(low, high)) for law in self.laws]

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        return np.asarray(np.logaddexp.reduce(self._log_parts(at, low, high)))

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        logs = [law.log_density_anywhere(at, offset) for law in self.laws]
        return logsumexp(self._log_weights + logs, axis=0)

    def rival_powers(self, at: Centre, orthant: Orthant) -> list[list[Powers]]:
        # Beside each component's own rivals, the components' leading terms rival each other.
        found, shapes = [], []
        for law in self.laws:
            with suppress(NoMass, VanishesRapidly):
                shapes.append((rate := law.rate(at, orthant, "auto")).W)
                found += [] if len(law.factors) > 1 else law.rival_powers(at, orthant)
        return [*found, leading_powers(sp.Add(*shapes), rate.variables)] if shapes else []

    def image(self, maps: Sequence[Map]) -> Law:
        return MixtureLaw([law.image(maps) for law in self.laws], self.weights)

    @property
    def components(self) -> Sequence[tuple[float, Measure]]:
        return list(zip(self._log_weights.ravel().tolist(), self.laws, strict=True))

    def integrand(self, ray: Ray) -> Integrand:
        # The ends of every support are knots, so a ray lies inside a component or outside it.
        return Sum(
            [
                (law.integrand(ray), log_weight)
                for law, (log_weight,) in zip(self.laws, self._log_weights, strict=True)
                if law.enters(ray.anchor, ray.signs)
            ]
        )

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        lists = [knots for law in self.laws for knots in (law.knots(at), Law.knots(law, at))]
        return [list(itertools.chain(*axis)) for axis in zip(*lists, strict=True)]

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]:
        ends = boxes.low.min(axis=0), boxes.high.max(axis=0)
        found: list[Sequence[Breaks]] = [list(map(at_extreme_lengths, *ends, *self._lengths))]
        for law in self.laws:
            if (inside := law.clipped(at, boxes)).solid.any():
                found.append(law.breaks(at, inside[inside.solid], effort))
        return merged(found)

    @cached_property
    def _lengths(self) -> tuple[Floats, Floats]:
        """On each axis, the spread of the narrowest component, and that of them all."""
        draws = [law.draw_anywhere(32, np.random.default_rng(0)) for law in self.laws]
        low, high = np.quantile(draws, [0.25, 0.75], axis=1, method="nearest")
        spreads = np.maximum(high - low, np.spacing(np.abs(high)))
        return spreads.min(axis=0), high.max(axis=0) - low.min(axis=0)

    def resolution(self, at: Centre, offset: Floats) -> Floats:
        return reduce(np.fmax, (law.resolution(at, offset) for law in self.laws))

    def has_mass_at_infinity(self, at: Centre, boxes: Rectangles) -> bool:
        return any(law.has_mass_at_infinity(at, boxes) for law in self.laws)

    def log_corner(self, at: Centre, orthant: Orthant, log_sides: Floats) -> Floats:
        if log_sides.min() > LOG_SMALLEST:
            return super().log_corner(at, orthant, log_sides)
        pairs = zip(self.laws, self._log_weights, strict=True)
        logs = [
            w + law.log_corner(at, orthant, log_sides)
            for law, w in pairs
            if law.enters(at, orthant)
        ]
        return reduce(np.logaddexp, logs, np.full(len(log_sides), -np.inf))

    @property
    def coordinates(self) -> tuple[sp.Symbol, ...]:
        return shared_names(law.coordinates for law in self.laws)

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        logs = self._log_parts(at, low[None], high[None])[:, 0]
        return draw_from_parts(
            logs,
            lambda k, count: self.laws[k].draw_in(at, low, high, count, rng),
            size,
            self.dim,
            rng,
        )

    def draw_anywhere(self, size: int, rng: np.random.Generator) -> Floats:
        logs = self._log_weights[:, 0]
        return draw_from_parts(
            logs, lambda k, count: self.laws[k].draw_anywhere(count, rng), size, self.dim, rng
        )

    def derive_rate(self, at: Centre, orthant: Orthant) -> Rate:
        found = [_rate_or_error(law, at, orthant) for law in self.laws]
        errors = [error for error in found if not isinstance(error, Rate | NoMass)]
        for error in errors:
            if not isinstance(error, VanishesRapidly):
                raise error
        pairs = zip(found, self.weights, strict=True)
        parts = [(rate, weight) for rate, weight in pairs if isinstance(rate, Rate)]
        if not parts:
            raise errors[0] if errors else NoMass(f"{self} has no mass next to {at} in {orthant}")
        if not any(rate.numerical for rate, _ in parts):
            return mixture_rate(*zip(*parts, strict=True))
        # A faint component may lead only beyond the range of floats, so drop those that trail.
        rates = [rate for rate, _ in parts]
        least = min(float(rate.index) + getattr(rate, "error", 0) for rate in rates)
        leading = [x for x in parts if float(x[0].index) - getattr(x[0], "error", 0) <= least]
        if len(leading) == 1:
            return replace(leading[0][0], constant=leading[0][0].constant * leading[0][1])
        if not any(rate.numerical for rate, _ in leading):
            return mixture_rate(*zip(*leading, strict=True))
        return estimate(self, at, orthant)


def _rate_or_error(law: Law, at: Centre, orthant: Orthant) -> Rate | ValueError:
    try:
        return law.rate(at, orthant)
    except (NoMass, NotRegularlyVarying, RateUndecided) as error:
        return error
