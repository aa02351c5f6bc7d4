"""A measure whose distribution function is a formula. It may be singular."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache, partial

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc._util.frozen import cached_property
from pointproc.errors import AccuracyError, InfiniteMass, TooLarge
from pointproc.geometry import Orthant, Rectangles
from pointproc.measures.density import DensityMeasure
from pointproc.measures.float_residues import cancelled, from_zero, joined
from pointproc.measures.formula_measure import SymbolicMeasure
from pointproc.measures.integration import rays
from pointproc.measures.integration.rays import Ray
from pointproc.measures.inversion import draw_by_inversion
from pointproc.measures.measure import LOG_SMALLEST, Bounds, Measure
from pointproc.numerics.evaluation.formula import Formula
from pointproc.numerics.evaluation.logspace import Signed
from pointproc.numerics.grids import probes
from pointproc.numerics.quadrature.breaks import Breaks
from pointproc.numerics.quadrature.integrand import Integrand
from pointproc.numerics.symbolic.branches import (
    derivative,
    has_branches,
    independent_factors,
    roots,
    seams,
)
from pointproc.numerics.symbolic.exact import Centre, with_held_exponents
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.one_sided import limit
from pointproc.numerics.symbolic.variables import symbols

MAX_DIMENSION = 8


class _Side(IntEnum):
    """How a box sits on one axis of a ray. Each kind has its own formula."""

    INNER = 0
    FROM_ANCHOR = 1
    TO_INFINITY = 2
    WHOLE = 3
    SECTION = 4


class CdfMeasure(SymbolicMeasure):
    """The measure that gives ``expr`` to all that lies below a point of the support.

    Parameters
    ----------
    expr : sympy.Expr
        The distribution function.
    support : mapping
        From each coordinate's symbol, in order, to ``(low, high)``.

    Examples
    --------
    >>> import pointproc as pp
    >>> s, t = sp.symbols("s t")
    >>> diagonal = CdfMeasure(sp.Min(s, t), {s: (0, sp.oo), t: (0, sp.oo)})
    >>> pp.PoissonProcess(diagonal).mean(pp.Box((2, 5)))
    2.0
    """

    def _mended(self, expr: sp.Expr) -> sp.Expr:
        if self.dim == 1:  # at the upper end it is the derivatives that vanish
            orders = {x: order for order, x in enumerate(self.bounds[0]) if x.is_finite}
            expr = cancelled(expr, self.variables[0], orders)
        middle = map(sp.Rational, self._spread(np.full((1, self.dim), 0.5))[0])
        inside = dict(zip(self.variables, middle, strict=True))
        if self.dim == 1 and expr.has(sp.Piecewise):
            (x,) = self.variables
            knots = {root for seam in seams(expr) for root in roots(seam, x) if root.is_real}
            for knot in sorted(knots - set(self.bounds[0])):
                expr = joined(expr, x, knot)
        for x, (low, _) in zip(self.variables, self.bounds, strict=True):
            expr = from_zero(expr, x, low, inside) if low.is_finite else expr
        return expr

    @property
    def _kind(self) -> type[SymbolicMeasure]:
        return CdfMeasure

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        return self.log_box_to(at, low, high, np.full(len(low), -np.inf))

    def log_box_to(self, at: Centre, low: Floats, high: Floats, log_floor: Floats) -> Floats:
        """Return log masses that may err by ``exp(log_floor)``, which is cheaper near zero.

        A box of no width on the first axis gives the derivative of its mass along that axis.
        """
        if self.dim > MAX_DIMENSION:
            raise TooLarge(f"a box has 2^{self.dim} corners; the limit is 2^{MAX_DIMENSION}")
        logs = np.full(len(low), -np.inf)
        sections = np.zeros(low.shape, dtype=bool)
        sections[:, 0] = low[:, 0] == high[:, 0]
        boxes = Rectangles(np.where(sections, np.nextafter(low, -np.inf), low), high)
        for ray, rows, start, width in rays.split(self.knots(at), self.bounds, at, boxes):
            sides = np.where(sections[rows], _Side.SECTION, (start == 0) + 2 * (width == np.inf))
            codes = sides @ len(_Side) ** np.arange(self.dim)
            for code in np.unique(codes):
                alike = codes == code
                index = np.flatnonzero(rows)[alike]
                formula = _mass_formula(self.expr, self.bounds, ray, tuple(sides[alike][0]))
                lengths = np.hstack([start[alike], width[alike]])
                mass = formula.at_floats(list(lengths.T), log_floor[index])
                self._require_mass(mass, at, boxes[index])
                logs[index] = np.logaddexp(logs[index], mass.log)
        return logs

    def require_non_negative(self) -> None:
        """Ask for the mass of boxes of many sizes; a negative one raises."""
        corners = probes(self.dim)[:: 2 ** max(0, self.dim - 2)]
        shares = np.geomspace(1e-3, 0.99, len(corners))[:, None]
        low, high = map(self._spread, (corners, corners + shares * (1 - corners)))
        self.log_box_to(Centre.origin(self.dim), low, high, np.full(len(low), np.log(1e-11)))

    def _require_mass(self, mass: Signed, at: Centre, boxes: Rectangles) -> None:
        negative = (mass.sign < 0) & (mass.log > -np.inf) & (mass.error < 0.1)
        if (wrong := negative | np.isnan(mass.log)).any():
            low, high = (np.add(at, end[wrong][0]).tolist() for end in (boxes.low, boxes.high))
            raise ValueError(
                f"{self} is not a distribution function: it gives the box from {low} to {high} "
                f"{'negative' if negative.any() else 'no real'} mass"
            )

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        waves = self.expr.atoms(sp.sin, sp.cos)  # sin(1/x) would need endless panels
        smooth = (self.dim == 1 or not has_branches(self.expr)) and self.has_density
        if self.dim <= 3 and smooth and all(x.args[0].is_polynomial() for x in waves):
            with suppress(AccuracyError, InfiniteMass):  # 1/(x log(x)**2) is past quadrature
                return self._density.draw(at, low, high, size, rng)
        log_mass = partial(self.log_box_to, at)
        return draw_by_inversion(log_mass, low, high, size, rng, has_sections=True)

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        pairs = zip(super().knots(at), Measure.knots(self, at), strict=True)
        return [[*inner, *ends] for inner, ends in pairs]

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        if not self.has_density:
            raise self._no_density()
        return self._density.log_density(at, offset)

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]:
        return self._density.breaks(at, boxes, effort)

    def log_corner(self, at: Centre, orthant: Orthant, log_sides: Floats) -> Floats:
        if log_sides.min() > LOG_SMALLEST:
            return super().log_corner(at, orthant, log_sides)
        sides = (_Side.FROM_ANCHOR,) * self.dim
        formula = _mass_formula(self.expr, self.bounds, Ray(at, orthant), sides)
        starts = [Signed(1.0, np.full(len(log_sides), -np.inf))] * self.dim
        mass = formula([*starts, *(Signed(1.0, side) for side in log_sides.T)])
        return np.where(mass.sign > 0, mass.log, np.nan)

    def integrand(self, ray: Ray) -> Integrand:
        return self._density.integrand(ray)

    @cached_property
    def _density(self) -> DensityMeasure:
        density = mixed_derivative(self.expr, self.variables)
        return DensityMeasure(density, dict(zip(self.variables, self.bounds, strict=True)))

    @cached_property
    def has_density(self) -> bool:
        """Whether the mixed derivative carries all the mass."""
        if self._density.expr == 0:
            return False
        if not self.expr.has(sp.floor) and (self.dim == 1 or not has_branches(self.expr)):
            return True
        origin = Centre.origin(self.dim)
        whole = Rectangles.whole(self.dim)
        try:
            smooth_part = self._density.log_masses(origin, whole)
        except AccuracyError:
            return False
        return bool(abs(smooth_part - self.log_masses(origin, whole))[0] < 1e-8)


@locked
def mixed_derivative(expr: sp.Expr, variables: Sequence[sp.Symbol]) -> sp.Expr:
    """Return the derivative in each variable once, away from the seams between branches."""
    expr = expr.rewrite([sp.Min, sp.Max, sp.Abs, sp.sign, sp.Heaviside], sp.Piecewise)
    for variable in variables:
        expr = derivative(expr, variable)
    return expr


@locked
def mass_between(cdf: sp.Expr, bounds: Bounds, sides: Sequence[Sequence[sp.Expr]]) -> sp.Expr:
    """Return inclusion-exclusion over sides ``(low, high)``. A side of one point is not summed."""
    mass = sp.S.One  # far less cancels in each factor than in their product
    for factor, axes in independent_factors(cdf, symbols("x", len(bounds))):
        ends = [
            zip(side[::-1], (1, -1), strict=False) if axis in axes else [(variable, 1)]
            for axis, (side, variable) in enumerate(
                zip(sides, symbols("x", len(sides)), strict=True)
            )
        ]
        corners = (zip(*corner, strict=True) for corner in itertools.product(*ends))
        mass *= sp.Add(*(sp.prod(signs) * value_at(factor, bounds, x) for x, signs in corners))
    return mass


@lru_cache(maxsize=256)
def _signed_like(bounds: Bounds) -> list[sp.Dummy]:
    """Return symbols with the support's signs: the same ones each time, for SymPy's cache."""
    return [
        sp.Dummy(positive=True) if low.is_nonnegative else sp.Dummy(real=True) for low, _ in bounds
    ]


@lru_cache(maxsize=1024)
@locked
def value_at(cdf: sp.Expr, bounds: Bounds, point: tuple[sp.Expr, ...]) -> sp.Expr:
    """Return a distribution function at a symbolic point, with limits on the support's edges."""
    variables = symbols("x", len(bounds))
    if any(x == low for x, (low, _) in zip(point, bounds, strict=True)):
        return sp.S.Zero
    # Coordinates that stay free keep the sign that the support gives them, for the limits.
    free = _signed_like(bounds)
    value = cdf.xreplace(dict(zip(variables, free, strict=True)))
    for variable, x, (_, high) in zip(free, point, bounds, strict=True):
        if x.is_number or x == high:
            value = limit(value, variable, x, -1)
            if value == sp.oo:
                raise InfiniteMass(f"the mass is infinite: the formula has no bound at {x}")
            if value.has(sp.nan, sp.oo, -sp.oo):
                raise ValueError(
                    f"the formula has no finite limit at {x} that SymPy can find, so the mass "
                    "there is infinite or it is not a distribution function"
                )
    return value.xreplace(dict(zip(free, point, strict=True)))


@lru_cache(maxsize=1024)
@locked
def _mass_formula(cdf: sp.Expr, bounds: Bounds, ray: Ray, sides: tuple[int, ...]) -> Formula:
    """Return inclusion-exclusion over a box, in the start and width of each side."""
    starts, widths = symbols("a", len(bounds)), symbols("b", len(bounds))
    if any(len(seam.free_symbols) > 1 for seam in seams(cdf)):
        # Signs let SymPy settle Min(a, -b), though they make all its work slower.
        starts, widths = (tuple(sp.Dummy(positive=True) for _ in bounds) for _ in range(2))
    corners = []
    for anchor, sign, side, start, width in zip(
        ray.anchor.exact, ray.signs, sides, starts, widths, strict=True
    ):
        near = anchor if side in (_Side.FROM_ANCHOR, _Side.WHOLE) else anchor + sign * start
        far = sign * sp.oo if side in (_Side.TO_INFINITY, _Side.WHOLE) else near + sign * width
        corners.append((near,) if side == _Side.SECTION else (near, far)[::sign])
    mass = mass_between(with_held_exponents(cdf), bounds, corners)
    if sides[0] == _Side.SECTION:
        mass = ray.signs[0] * mixed_derivative(mass, starts[:1])
    return Formula(mass, starts + widths)
