"""A copula joined to margins."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from pointproc._util.checks import Booleans, Floats, as_rows, one_or_many, require_dimension
from pointproc._util.frozen import Frozen
from pointproc.copulas._backend import plain
from pointproc.copulas._backend.base import uniform_margin
from pointproc.copulas._backend.densities import log_pdf_on_cube
from pointproc.copulas._backend.sides import Sides, shares_at
from pointproc.copulas.copula import Copula
from pointproc.errors import RateUndecided
from pointproc.geometry import Orthant, Rectangles
from pointproc.laws import Law, ProductLaw
from pointproc.laws.functions.marginal import Axes, MarginalLaw, marginal_by_kind
from pointproc.laws.law import MappedLaw
from pointproc.measures import Measure, PowerMeasure, Support
from pointproc.numerics.evaluation.logspace import from_log
from pointproc.numerics.evaluation.tolerance import tolerance
from pointproc.numerics.maps import Map
from pointproc.numerics.quadrature.breaks import Breaks
from pointproc.numerics.symbolic.exact import Centre, exact, power
from pointproc.numerics.symbolic.locking import locked
from pointproc.rates import Rate, estimate, product_rate, rate_of
from pointproc.rates.axis_weights import Powers
from pointproc.rates.numerical import require_no_near_tie

_NEAR_ONE = 1 - 1e-4  # past this level, 1 - u has lost too many digits


class SklarLaw(Frozen, Law):
    """The law with distribution function ``C(F_1(y_1), ..., F_d(y_d))``.

    Parameters
    ----------
    copula : Copula
        The dependence C.
    margins : sequence
        The laws F_i, on the line: anything that :func:`as_law` takes.

    References
    ----------
    Nelsen (2006), *An Introduction to Copulas*, second edition, section 2.3.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> law = SklarLaw(pp.copulas.Galambos(1), [stats.pareto(2), stats.pareto(2, scale=3)])
    >>> rate = law.rate(at=(np.inf, np.inf), orthant=(-1, -1))
    >>> rate.index, rate.constant
    (2, 9/10)
    """

    def __init__(self, copula: Copula, margins: Sequence[Any]) -> None:
        if not isinstance(copula, Copula):
            raise TypeError(f"expected one of pointproc.copulas, not {copula!r}")
        self._product = ProductLaw(margins)
        self.copula, self.margins = copula, self._product.laws
        for margin in self.margins:
            require_dimension(margin.dim, 1, f"the margin {margin}")
        require_dimension(len(self.margins), copula.dim, "the list of margins")

    @property
    def support(self) -> Support:
        return self._product.support

    @property
    def parameters(self) -> frozenset[sp.Symbol]:
        return self.copula.parameters | self._product.parameters

    @property
    def has_density(self) -> bool:
        return self.copula.has_density and self._product.has_density

    @property
    def factors(self) -> Sequence[Measure]:
        return self.margins if len(self.copula.factors) == self.dim else (self,)

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        axes = zip(self._product.knots(at), super().knots(at), strict=True)
        return [[*inner, *ends] for inner, ends in axes]

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]:
        return self._product.breaks(at, boxes, effort)

    @property
    def coordinates(self) -> tuple[sp.Symbol, ...]:
        return self._product.coordinates

    def _sides(self, at: Centre, low: Floats, high: Floats) -> Sides:
        """Return the images of boxes in the unit cube."""
        endless = np.full(low.shape, np.inf)
        stretches = Rectangles(np.r_[-endless, low, high], np.r_[low, high, endless])
        logs = np.column_stack(list(self._product.log_parts(at, stretches)))
        return Sides(*np.split(logs, 3))

    def _about_centre(
        self, at: Centre, low: Floats, high: Floats, sides: Sides
    ) -> tuple[Centre, Rectangles, Booleans]:
        """Return the images as offsets from the centre's image, and where those keep their digits.

        A singular copula needs them: ends that round apart would cross its curve.
        """
        ends = np.r_[low, high]
        logs = np.column_stack(list(self._product.log_parts(at, Rectangles.between(ends))))
        first, last = np.split(np.sign(ends) * np.exp(logs), 2)
        reach = np.maximum(*np.split(logs, 2))
        usable = np.all(
            [(x == -np.inf) | (x > np.maximum(reach - 5, -700)) for x in sides], axis=(0, 2)
        )
        boxes = Rectangles(
            np.where(sides.below > -np.inf, first, -1), np.where(sides.above > -np.inf, last, 1)
        )
        return Centre(tuple(map(_level, self.margins, at.exact))), boxes, usable

    @np.errstate(all="ignore")
    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        sides, logs = self._sides(at, low, high), np.full(len(low), -np.inf)
        left = (sides.width > -np.inf).all(axis=1)
        if self.copula._backend is None:
            centre, boxes, usable = self._about_centre(at, low, high, sides)
            logs[left & usable] = self.copula.log_masses(centre, boxes[left & usable])
            left &= ~usable
        if left.any():
            logs[left] = self.copula.backend.log_mass(sides.take(left))
        return np.minimum(logs, 0)

    def _log_tails(self, at: Centre, offsets: Floats, side: int) -> Floats:
        """Return each margin's log mass below (-1) or above (+1) some points, a row per axis."""
        logs = []
        for margin, centre, x in zip(self.margins, at.exact, offsets.T, strict=True):
            rows: Any = slice(None)
            if len(first := x[:500]) > 1 and len(np.unique(first)) < len(first):  # as on a grid
                x, rows = np.unique(x, return_inverse=True)
            ends = np.full((len(x), 1), side * np.inf), x[:, None]
            logs.append(margin.log_masses(Centre((centre,)), Rectangles(*ends[::-side]))[rows])
        return np.array(logs)

    @np.errstate(all="ignore")
    def cdf(self, points: ArrayLike, *, rtol: float = 1e-8) -> Any:
        rows, single = as_rows(points, self.dim, "points")
        with tolerance(rtol):
            u = np.exp(self._log_tails(Centre.origin(self.dim), rows, -1)).clip(max=1)
        values = plain.by_chunks(self.copula._plain_cdf, u.T)
        # The rounding of a level next to 1 moves the value by no more than itself.
        values[(values < 1e-3) & (u.max(axis=0) > _NEAR_ONE)] = np.nan
        if len(again := plain.doubtful(values)):
            values[again] = super().cdf(rows[again], rtol=rtol)
        return one_or_many(from_log(np.log(values)), single)

    @np.errstate(all="ignore")
    def log_density(self, at: Centre, offset: Floats) -> Floats:
        logs = self._product.log_density(at, offset)
        if not (positive := logs > -np.inf).all():
            offset = offset[positive]
        u = np.exp(below := self._log_tails(at, offset, -1))
        u[u > _NEAR_ONE] = 1  # which is a face, and so not ordinary
        values = self.copula._ordinary_pdf(u.T)
        again, shared = plain.doubtful(values), np.log(values)
        if len(again):
            logits = below[:, again] - self._log_tails(at, offset[again], 1)
            shared[again] = log_pdf_on_cube(self.copula.backend, logits)
        logs[positive] += shared
        return logs

    @np.errstate(all="ignore")
    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        shares = self._draw_shares(at, low[None], high[None], size, rng)
        axes = zip(self.margins, at.exact, low, high, shares.T, strict=True)
        return np.column_stack([law.at_shares(Centre((x,)), *side) for law, x, *side in axes])

    def _draw_shares(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        """Draw from the image of one box, as logits of shares of its sides."""
        sides = self._sides(at, low, high)
        if self.copula._backend is None:
            centre, box, usable = self._about_centre(at, low, high, sides)
            if usable[0]:
                box = box.clip(*self.copula.extent(centre))
                offsets = self.copula.draw_in(centre, box.low[0], box.high[0], size, rng)
                return shares_at(offsets, box.low, box.high)
        return self.copula.backend.draw(sides, size, rng)

    @np.errstate(all="ignore")
    def draw_anywhere(self, size: int, rng: np.random.Generator) -> Floats:
        u = self.copula.draw_anywhere(size, rng).clip(2.0**-1000, 1 - 2.0**-53)
        return np.column_stack([law.quantile(x) for law, x in zip(self.margins, u.T, strict=True)])

    def derive_rate(self, at: Centre, orthant: Orthant) -> Rate:
        return self.rate_of_image(self, self.margins, at, orthant, at, orthant)

    def rate_of_image(
        self,
        law: Law,
        margins: Sequence[Law],
        at: Centre,
        orthant: Orthant,
        source: Centre,
        signs: Orthant,
    ) -> Rate:
        """Return the rate of a monotone image of this law, whose margins are given.

        Each side's image in the cube has its margin's mass, which goes into the copula's rate.
        """
        parts = [
            margin.rate(x, sign) for margin, x, sign in zip(margins, at.exact, orthant, strict=True)
        ]
        levels = Centre(tuple(map(_level, self.margins, source.exact)))
        outer = self.copula.derive_rate(levels, signs)
        is_exact = not any(rate.numerical for rate in (outer, *parts))
        if is_exact and (rate := _composed(outer, parts)) is not None:
            return rate
        if not isinstance(outer.measure, PowerMeasure):  # W then turns on which side leads
            require_no_near_tie(parts)
        return estimate(law, at, orthant)

    def rival_powers(self, at: Centre, orthant: Orthant) -> list[list[Powers]]:
        return _rivals(self.margins, at, orthant)

    def image(self, maps: Sequence[Map]) -> Law:
        return _Image(self, maps)


def _rivals(margins: Sequence[Law], at: Centre, orthant: Orthant) -> list[list[Powers]]:
    """A copula's corner is where the margins vanish at one pace."""
    rates = [x.rate(*place) for x, *place in zip(margins, at.exact, orthant, strict=True)]
    if any(rate.numerical for rate in rates):
        raise RateUndecided("a margin has no formula to show the natural weights; give them")
    return [list(map(tuple, sp.diag(*(rate.index for rate in rates)).tolist()))]


class _Image(MappedLaw):
    """Monotone maps change the margins alone, so the rate keeps its closed form."""

    original: "SklarLaw | _Image"

    @property
    def margins(self) -> list[Law]:
        return [x.image([g]) for x, g in zip(self.original.margins, self.maps, strict=True)]

    def derive_rate(self, at: Centre, orthant: Orthant) -> Rate:
        return self.rate_of_image(self, self.margins, at, orthant, at, orthant)

    def rival_powers(self, at: Centre, orthant: Orthant) -> list[list[Powers]]:
        return _rivals(self.margins, at, orthant)

    def rate_of_image(
        self,
        law: Law,
        margins: Sequence[Law],
        at: Centre,
        orthant: Orthant,
        source: Centre,
        signs: Orthant,
    ) -> Rate:
        source = Centre(tuple(g.reversed(x) for g, x in zip(self.maps, source.exact, strict=True)))
        signs = tuple(g.sign * sign for g, sign in zip(self.maps, signs, strict=True))
        return self.original.rate_of_image(law, margins, at, orthant, source, signs)

    def image(self, maps: Sequence[Map]) -> Law:
        return _Image(self, maps)


@marginal_by_kind.register
def _marginal_of_copula(law: Copula, axes: Axes) -> Law:
    if len(axes) == 1:
        return uniform_margin()
    return marginal_by_kind.dispatch(Law)(law, axes)


@marginal_by_kind.register
def _marginal_of_sklar(law: SklarLaw, axes: Axes) -> Law:
    return law.margins[axes[0]] if len(axes) == 1 else MarginalLaw(law, axes)


@lru_cache(maxsize=1024)
@locked
def _level(margin: Law, x: sp.Expr) -> sp.Expr:
    """Return a margin's distribution function, keeping its distance from 1."""
    if x in margin.bounds[0]:
        return sp.S(margin.bounds[0].index(x))
    logs = margin.log_mass(x, [-np.inf, np.inf])
    smaller = exact(float(from_log(logs.min())), "a level") or sp.exp(logs.min())
    return smaller if logs[0] < logs[1] else 1 - smaller


def _composed(outer: Rate, parts: Sequence[Rate]) -> Rate | None:
    """Return the rate of ``outer`` at sides that shrink at the rates ``parts``, if that follows."""
    t, joint = outer.variables, product_rate(parts)
    conditions = (*outer.conditions, *joint.conditions)
    if len({(x.index, x.log_power) for x in parts}) > 1 or outer.drifts or joint.drifts:
        # Sides that shrink at different paces are safe only where the density is continuous.
        if (outer.W, outer.log_power) != (sp.prod(t), 0) or outer.drifts:
            return None
        return replace(
            joint,
            constant=outer.constant * joint.constant,
            conditions=conditions,
            checks=outer.checks + joint.checks,
            remote=outer.remote or joint.remote,
        )
    index, log_power = parts[0].index, parts[0].log_power
    sides = {x: part.constant * power(x, index) for x, part in zip(t, parts, strict=True)}
    slopes = sp.prod(side.diff(x) for x, side in sides.items())
    rate = rate_of(
        outer.index * index,
        outer.constant * power(index, outer.log_power),
        outer.W.xreplace(sides),
        outer.dim,
        log_power=outer.log_power + outer.index * log_power,
        intensity=None if outer.density is None else outer.density.xreplace(sides) * slopes,
        remote=outer.remote or joint.remote,
    )
    return replace(rate, conditions=conditions, checks=outer.checks + joint.checks)
