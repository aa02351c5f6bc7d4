"""A measure whose density is a formula."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc._util.chunks import chunks
from pointproc.geometry import Orthant, Rectangles
from pointproc.measures.crossings import MOST_BOXES, crossings, unsolved_seams
from pointproc.measures.draws.fitted_grid import MANY_DRAWS, squeeze_of
from pointproc.measures.formula_measure import SymbolicMeasure
from pointproc.measures.integration.rays import Ray, on_knots, sides_of
from pointproc.measures.integration.thin_ridges import require_visible_ridges, steep_ridges
from pointproc.measures.measure import LOG_SMALLEST
from pointproc.numerics.evaluation.formula import Formula
from pointproc.numerics.evaluation.logspace import Signed
from pointproc.numerics.evaluation.offsets import around, shift_to
from pointproc.numerics.grids import probes
from pointproc.numerics.quadrature.breaks import NO_BREAKS, Breaks, at_extreme_lengths, merged
from pointproc.numerics.quadrature.cubature import Cubature
from pointproc.numerics.quadrature.integrand import LOG_NEGLIGIBLE, NO_HINTS, Cut, Hints, Integrand
from pointproc.numerics.quadrature.landmarks import contrast_of, landmarks_of, scanner
from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.exact import Centre, difference
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.variables import symbols

_DEEPEST_CUT = 1500  # a cut whose terms cancel to this logarithm is taken to be at zero


class DensityMeasure(SymbolicMeasure):
    """The measure with a given density on a rectangle. Its total mass may be infinite.

    Parameters
    ----------
    expr : sympy.Expr
        The density.
    support : mapping
        From each coordinate's symbol, in order, to ``(low, high)``.

    Examples
    --------
    >>> import pointproc as pp
    >>> x = sp.Symbol("x")
    >>> pp.PoissonProcess(DensityMeasure(2 * x, {x: (0, sp.oo)})).mean(pp.Box(3))
    9.0
    """

    @property
    def _kind(self) -> type[SymbolicMeasure]:
        return DensityMeasure

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        logs = np.empty(len(offset))
        for anchor, rows, steps in on_knots(self.knots(at), at, offset):
            value = around(self.expr, anchor).at_floats(list(steps.T))
            if (is_singular := value.sign == 0).any():
                value = value._replace(log=value.log.copy())
                value.log[is_singular] = self._log_limits(anchor, steps[is_singular])
            logs[rows] = _checked(value, list(steps.T), anchor)
        return logs

    def _log_limits(self, at: Centre, offset: Floats) -> Floats:
        """Return the log density's limit from within, where the formula is 0/0 or 1/0."""
        inwards = np.where(self.extent(at)[1] > 0, 1.0, -1.0) * (offset == 0)
        near, nearer = (
            around(self.expr, at).at_floats(list((offset + step * inwards).T)).log
            for step in (1e-150, 1e-300)
        )
        with np.errstate(invalid="ignore"):
            change = np.where(nearer == near, 0.0, nearer - near)
            is_settled = (np.abs(change) < 1e-9) & (
                self.dim == 1
            )  # else it may hang on the direction
            return np.select([is_settled, np.abs(change) > 0.1], [nearer, change * np.inf], np.nan)

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        log_box = super().log_box
        if unsolved_seams(self.expr, self.dim) and branches.may_blow_up_on_a_curve(self.expr):
            groups = chunks(len(low), MOST_BOXES)  # beside a pole, the crossings must be known
            return np.concatenate([np.empty(0), *(log_box(at, low[k], high[k]) for k in groups)])
        return log_box(at, low, high)

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        if size >= MANY_DRAWS and (squeeze := squeeze_of(self, at, tuple(low), tuple(high))):
            return squeeze.draw(size, rng)
        return super().draw(at, low, high, size, rng)

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> list[Breaks]:
        found = [NO_BREAKS] * self.dim
        for axis, variable in enumerate(self.variables):
            low, high = boxes.low[:, axis].min(), boxes.high[:, axis].max()
            if contrast := contrast_of(self.expr, variable):
                found[axis] = at_extreme_lengths(low, high, 1 / contrast, contrast)
            if (marks := landmarks_of(self.expr, variable)) is not None:
                for sign, near, far in sides_of(low, high):
                    room = sign * difference(self.bounds[axis][sign > 0], at.exact[axis])
                    on_side = scanner(marks, variable, at.exact[axis], sign)
                    found[axis] |= on_side.breaks(near, far, room, effort).mapped(
                        partial(np.multiply, sign)
                    )
        for seam in unsolved_seams(self.expr, self.dim) if len(boxes) <= MOST_BOXES else ():
            found[0] |= Breaks(crossings(seam, at, boxes))
        if self.dim > 1 and branches.hides_curves(self.expr, self.variables):
            require_visible_ridges(self.expr, self.bounds, at, boxes)
            return merged([found, super().breaks(at, boxes, effort)])
        return found

    def probed_values(self, at: Centre, offset: Floats) -> Floats:
        value = around(self.expr, at).roughly(list(offset.T))
        return np.where(value.error < 1e-9, value.sign * np.exp(value.log.clip(max=690)), 0.0)

    def log_corner(self, at: Centre, orthant: Orthant, log_sides: Floats) -> Floats:
        if log_sides.min() > LOG_SMALLEST:
            return super().log_corner(at, orthant, log_sides)
        integrand = self.integrand(Ray(at, orthant))
        return Cubature(integrand, np.full(log_sides.shape, -np.inf), log_sides).log_integrals

    def require_non_negative(self) -> None:
        """Evaluate the density all over the support; a negative value raises."""
        origin, points = Centre.origin(self.dim), self._spread(probes(self.dim))
        with np.errstate(all="ignore"):
            rough = around(self.expr, origin).roughly(list(points.T))
        is_sure = (rough.error < 0.1) & ~np.isnan(rough.log)
        # High precision is slow, so only some of the places that need it are looked at.
        rows = np.r_[
            np.flatnonzero(is_sure & (rough.sign < 0) & (rough.log > -np.inf))[:1],
            np.flatnonzero(~is_sure)[:200],
        ]
        if len(rows):
            self.log_density(origin, points[rows])

    def integrand(self, ray: Ray) -> Integrand:
        return _on_ray(self.expr, ray, steep_ridges(self.expr, self.bounds))


def _checked(value: Signed, offsets: Sequence[Floats], at: Centre) -> Floats:
    negative = (value.sign < 0) & (value.log > -np.inf) & (value.error < 0.5)
    for fault, where in [("negative", negative), ("not a real number", np.isnan(value.log))]:
        if where.any():
            offset = [np.broadcast_to(x, where.shape)[where][0] for x in offsets]
            raise ValueError(f"the density is {fault} at {tuple(np.add(at, offset).tolist())}")
    return value.log


class _RayIntegrand(Integrand):
    def __init__(self, expr: sp.Expr, ray: Ray, ridges: frozenset[sp.Expr]) -> None:
        self._ray, self._formula = ray, around(expr, ray.anchor)
        x, near, far = (symbols(letter, len(ray.signs)) for letter in "xab")
        shift = shift_to(ray.anchor) | shift_to(ray.anchor, "a") | shift_to(ray.anchor, "b")
        has_poles = branches.may_blow_up_on_a_curve(expr)
        self._is_periodic = expr.has(sp.floor, sp.sin, sp.cos)
        self._seams: dict[Cut, tuple[int, sp.Expr]] = {}
        self.cuts: list[list[Cut]] = []
        surfaces = branches.curves(expr) | ridges
        if len(x) > 1 and any(ray.anchor.exact):
            # Powers that balance at the anchor show only in its own coordinates.
            back = {z: z - centre for z, centre in zip(x, ray.anchor.exact, strict=True)}
            crests = branches.crests(self._formula.expr)
            surfaces |= {z.xreplace(back) for z in crests if len(z.free_symbols) > 1}
        for k, places in enumerate(branches.cuts(surfaces, x, tuple(zip(near, far, strict=True)))):
            self.cuts.append([])
            for place in places:
                local = place.xreplace(shift) - ray.anchor.exact[k]
                formula = Formula(local, x[:k] + near + far)
                locate = partial(self._cut, formula, k)
                estimate = partial(self._rough_cut, formula, k)
                is_seam = not place.has(*near, *far)
                self.cuts[k].append(cut := Cut(locate, is_seam, is_seam and has_poles, estimate))
                self._seams[cut] = k, local

    def __call__(self, log_r: Sequence[Floats], hints: Hints = NO_HINTS) -> Floats:
        formula, offsets = self._formula, self._offsets(log_r)
        inputs, floats = offsets, []
        if hints.cut in self._seams:
            axis, place = self._seams[hints.cut]
            formula = _beside(formula, axis, place, hints.side * self._ray.signs[axis])
            inputs = [*offsets, Signed(1.0, hints.log_distance)]
        elif self._is_periodic and all(np.abs(x).max() < 600 for x in log_r):
            floats = [x.sign * np.exp(x.log) for x in offsets]  # a late phase needs their digits
        rough = formula.estimate(inputs, floats)
        if hints.is_search:
            return np.where((rough.error < 0.5) & (rough.sign > 0), rough.log, -np.inf)
        floor: Floats | float = -np.inf
        if (weight := hints.log_weight) is not None:
            known = np.where(rough.error < 0.1, rough.log + weight, -np.inf)
            largest = known.max(axis=tuple(range(1, known.ndim)), keepdims=True)
            matters = np.maximum(largest, hints.log_total) + LOG_NEGLIGIBLE
            floor = matters - weight
            rough = Signed(*map(partial(np.where, weight > -np.inf), rough, Signed(1.0, -np.inf)))
        value = formula.refine(rough, inputs, floor, floats)
        # A node that rounding has put on a pole stands for a set of no volume.
        value = value._replace(log=np.where(value.sign == 0, -np.inf, value.log))
        return _checked(value, [x.sign * np.exp(x.log) for x in offsets], self._ray.anchor)

    def _cut(
        self,
        formula: Formula,
        axis: int,
        log_r: Sequence[Floats],
        log_start: Sequence[Floats],
        log_width: Sequence[Floats],
    ) -> Floats:
        inputs = self._cut_inputs(log_r, log_start, log_width)
        rough = formula.estimate(inputs)
        real = rough.log < np.inf  # a seam need not meet every line
        rough = rough._replace(error=np.where(real, rough.error, 0.0))
        cut = formula.refine(rough, inputs, np.minimum(log_width[axis], 0) - _DEEPEST_CUT)
        return np.where(real & (cut.sign == self._ray.signs[axis]), cut.log, -np.inf)

    def _rough_cut(
        self, formula: Formula, axis: int, *where: Sequence[Floats]
    ) -> tuple[Floats, Floats]:
        cut = formula.estimate(self._cut_inputs(*where))
        real = cut.log < np.inf
        is_ahead = real & (cut.sign == self._ray.signs[axis])
        return np.where(is_ahead, cut.log, -np.inf), np.where(real, cut.error, 0.0)

    def _cut_inputs(
        self, log_r: Sequence[Floats], log_start: Sequence[Floats], log_width: Sequence[Floats]
    ) -> list[Signed]:
        log_stop = list(map(np.logaddexp, log_start, log_width))
        return [x for logs in (log_r, log_start, log_stop) for x in self._offsets(logs)]

    def _offsets(self, logs: Sequence[Floats]) -> list[Signed]:
        return [Signed(float(sign), log) for sign, log in zip(self._ray.signs, logs, strict=False)]


@lru_cache(maxsize=1024)
@locked
def _beside(formula: Formula, axis: int, place: sp.Expr, side: int) -> Formula:
    """Return the formula in one more variable, the distance from a seam along an axis."""
    distance = sp.Dummy("distance", positive=True)
    moved = formula.expr.xreplace({formula.variables[axis]: place + side * distance})
    cancelled = moved.replace(
        lambda node: node.is_Add and node.has(distance) and node.is_polynomial(distance),
        lambda node: sp.expand(node) if sp.expand(node.xreplace({distance: 0})) == 0 else node,
    )
    return Formula(cancelled, (*formula.variables, distance))


_on_ray = lru_cache(maxsize=1024)(locked(_RayIntegrand))
