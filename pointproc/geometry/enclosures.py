"""Interval arithmetic on SymPy conditions: which rectangles a set may meet, and boxes around it."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np
import sympy as sp
from scipy import special

from pointproc._util.checks import Booleans, Floats
from pointproc.geometry.order import orthants
from pointproc.geometry.rectangles import Rectangles

Range: TypeAlias = tuple[Any, Any]  # the least and the greatest value on each rectangle

_RISING = {sp.exp: np.exp, sp.log: np.log, sp.atan: np.arctan, sp.tanh: np.tanh, sp.sinh: np.sinh}
_RISING |= {sp.asinh: np.arcsinh, sp.floor: np.floor, sp.sign: np.sign, sp.erf: special.erf}
_LARGEST = 1e308
_RUNGS = 16  # places tried at once; a call costs far more than its rectangles
_STAIRS = np.r_[0, 2.0 ** np.arange(-4, 12), 2.0 ** np.arange(12, 1000, 4), np.inf]


def where_real(expr: Any) -> Any:
    """Return a formula or a condition whose inequalities fail wherever a side is not real."""

    def guarded(inequality: Any) -> Any:
        bases = [x.base for x in inequality.atoms(sp.Pow) if not x.exp.is_integer]
        positive = [*bases, *(x.args[0] for x in inequality.atoms(sp.log))]
        positive += [1 - x.args[0] ** 2 for x in inequality.atoms(sp.asin, sp.acos, sp.atanh)]
        positive += [x.args[0] - 1 for x in inequality.atoms(sp.acosh)]
        doubtful = [x for x in positive if x.free_symbols and not _is_plainly_positive(x)]
        return sp.And(*(x >= 0 for x in doubtful), inequality)

    return expr.xreplace({x: guarded(x) for x in expr.atoms(sp.Rel)})


def _is_plainly_positive(expr: sp.Expr) -> bool:
    with np.errstate(all="ignore"):
        everywhere = dict.fromkeys(expr.free_symbols, (np.float64(-np.inf), np.float64(np.inf)))
        return bool(range_of(expr, everywhere)[0] >= 0)


def range_of(
    expr: sp.Expr, sides: dict[sp.Symbol, Range], rounding: float = 0.0, underflow: float = 0.0
) -> Range:
    """Return bounds on a formula. Where nothing is known of a function, they are infinite.

    Each step's result is widened by ``rounding`` of its size, and by ``underflow``.
    """
    if expr in sides:
        return sides[expr]
    low, high = _last_step(expr, lambda part: range_of(part, sides, rounding, underflow))
    if rounding:
        low, high = np.minimum(low, _LARGEST), np.maximum(high, -_LARGEST)  # after an overflow
        low = low - rounding * np.abs(low) - underflow
        high = high + rounding * np.abs(high) + underflow
    return np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)


def _last_step(expr: sp.Expr, bounds: Callable[[sp.Expr], Range]) -> Range:
    if expr.is_number:
        value = np.float64(expr if expr.is_extended_real is not False else np.nan)
        return value, value
    parts = [bounds(x) for x in expr.args if isinstance(x, sp.Expr)]
    low: Any = -np.inf
    high: Any = np.inf
    if expr.is_Add:
        low, high = map(sum, zip(*parts, strict=True))
    elif expr.is_Mul:
        low, high = reduce(_product, parts)
    elif isinstance(expr, sp.Min | sp.Max):
        choose = np.minimum if isinstance(expr, sp.Min) else np.maximum
        low, high = (reduce(choose, ends) for ends in zip(*parts, strict=True))
    elif isinstance(expr, sp.Abs):
        low, high = _size(parts[0])
    elif expr.is_Pow and expr.exp.is_number:
        low, high = _power(parts[0], float(expr.exp))
    elif expr.is_Pow:
        low, high = bounds(sp.exp(expr.exp * sp.log(expr.base), evaluate=False))
    elif expr.func in _RISING:
        low, high = map(_RISING[expr.func], parts[0])
    elif isinstance(expr, sp.sin | sp.cos):
        low, high = _wave(np.sin if isinstance(expr, sp.sin) else np.cos, parts[0])
    elif isinstance(expr, sp.Piecewise):
        low, high = _branches(expr, bounds)
    return low, high


def _wave(function: Callable[[Any], Any], angle: Range) -> Range:
    """A wave bends by at most one, so it stays within width**2 / 8 of its chord."""
    first, last = map(function, angle)
    bulge = (angle[1] - angle[0]) ** 2 / 8
    return np.fmax(np.minimum(first, last) - bulge, -1), np.fmin(np.maximum(first, last) + bulge, 1)


def _branches(expr: sp.Piecewise, bounds: Callable[[sp.Expr], Range]) -> Range:
    """Return the range over the branches that may be taken."""

    def may_be_true(relation: Any) -> Any:
        is_inequality = relation.rel_op not in ("==", "!=")
        return bounds(relation.gts - relation.lts)[1] >= 0 if is_inequality else True

    low: Any = np.inf
    high: Any = -np.inf
    is_open = np.True_
    for branch, condition in expr.args:
        holds, fails = (sp.to_nnf(x, simplify=False) for x in (condition, ~condition))
        is_taken, (least, most) = is_open & _may_hold(holds, may_be_true), bounds(branch)
        low = np.where(is_taken, np.minimum(low, least), low)
        high = np.where(is_taken, np.maximum(high, most), high)
        is_open = is_open & _may_hold(fails, may_be_true)
    return np.where(is_open, -np.inf, low), np.where(is_open, np.inf, high)


def _may_hold(condition: Any, may_be_true: Callable[[Any], Any]) -> Any:
    """Return where a condition without negations may hold, given that for its relations."""
    if isinstance(condition, sp.And | sp.Or):
        combine = np.logical_and if isinstance(condition, sp.And) else np.logical_or
        return reduce(combine, (_may_hold(x, may_be_true) for x in condition.args))
    return may_be_true(condition) if condition.is_Relational else condition != sp.false


def _product(one: Range, other: Range) -> Range:
    corners = np.array(np.broadcast_arrays(*(a * b for a in one for b in other)))
    corners[np.isnan(corners)] = 0  # zero times infinity; the other corners hold the rest
    return corners.min(axis=0), corners.max(axis=0)


def _size(value: Range) -> Range:
    low, high = value
    return np.maximum(np.maximum(low, -high), 0) + 0.0, np.maximum(-low, high)


def _power(base: Range, exponent: float) -> Range:
    low, high = _size(base) if exponent % 2 == 0 else base
    if exponent % 1:
        low, high = np.maximum(low, 0) + 0.0, np.maximum(high, 0) + 0.0
    low, high = low ** abs(exponent), high ** abs(exponent)
    if exponent > 0:
        return low, high
    has_pole = (low < 0) & (high > 0)
    return (
        np.where(has_pole | ((high == 0) & (low < 0)), -np.inf, 1 / high),
        np.where(has_pole | (low == 0), np.inf, 1 / low),
    )


def _with_squares_completed(expr: sp.Expr, order: list[sp.Symbol]) -> sp.Expr:
    """Write a quadratic as a sum of squares, whose ranges add without overstating the whole."""
    total = sp.S.Zero
    for x in order:
        if (a := sp.expand(expr).coeff(x, 2)) != 0:
            square = a * (x + sp.expand(expr).coeff(x, 1) / (2 * a)) ** 2
            total, expr = total + square, sp.expand(expr - square)
    return total + expr


class Enclosure:
    """What interval arithmetic can say of a condition. Boundaries are ignored.

    With ``rounding``, a rectangle that only touches the set may seem to meet it.
    """

    def __init__(
        self, condition: Any, variables: tuple[sp.Symbol, ...], rounding: float = 0.0
    ) -> None:
        self._rounding = rounding
        self.condition, self.variables = sp.to_nnf(condition, simplify=False), variables
        self._forms = {x: self._forms_of(x.gts - x.lts) for x in self.condition.atoms(sp.Rel)}

    def _forms_of(self, margin: sp.Expr) -> list[sp.Expr]:
        x = list(self.variables)
        if not (margin.is_polynomial(*x) and sp.Poly(margin, *x).total_degree() == 2):
            return [margin]
        margin = margin.xreplace({y: sp.Rational(y) for y in margin.atoms(sp.Float)})
        squares = (_with_squares_completed(margin, x[k:] + x[:k]) for k in range(len(x)))
        return list(dict.fromkeys([margin, sp.expand(margin), *squares]))

    @np.errstate(all="ignore")
    def may_meet(self, boxes: Rectangles) -> Booleans:
        """Return False for the rectangles that surely share no volume with the set."""
        ends = zip(boxes.low.T, boxes.high.T, strict=True)
        sides = dict(zip(self.variables, ends, strict=True))
        return _may_hold(self.condition, partial(self._may_be_true, sides)) & boxes.solid

    def _may_be_true(self, sides: dict[sp.Symbol, Range], relation: Any) -> Any:
        # A margin that is zero throughout a rectangle holds on all of it, or on none.
        ranges = [range_of(x, sides, self._rounding) for x in self._forms[relation]]
        is_weak = relation.rel_op.endswith("=") and relation.has(
            sp.Min, sp.Max, sp.floor, sp.sign, sp.Piecewise
        )
        return reduce(np.logical_and, ((x > 0) | (is_weak & (x == 0)) for _, x in ranges))

    def boxes(self) -> Rectangles:
        """Return disjoint rectangles, each in one orthant, that hold the set."""
        whole = Rectangles.between(np.inf * np.array(orthants(len(self.variables))))
        found = self._shrunk(whole)
        return Rectangles.concatenate(
            [found[:0], *(self._stairs(found[[k]]) for k in range(len(found)))]
        )

    def _stairs(self, box: Rectangles) -> Rectangles:
        """Follow a set that narrows as it runs off, which may have finite mass as no strip has."""
        for axis in np.flatnonzero(np.isinf(box.far[0])):
            steps = np.sign(box.far[0, axis]) * _STAIRS
            is_axis = np.arange(len(self.variables)) == axis
            ends = Rectangles.between(steps[:-1, None], steps[1:, None])
            slabs = Rectangles(
                np.where(is_axis, ends.low, -np.inf), np.where(is_axis, ends.high, np.inf)
            )
            slabs = self._shrunk(slabs.clip(box.low[0], box.high[0]))
            if len(slabs) and np.isfinite(slabs.far).all():
                return slabs
        return box

    def _shrunk(self, boxes: Rectangles) -> Rectangles:
        """Move each face inwards for as long as it surely cuts nothing off; drop what is empty."""
        boxes = boxes[self.may_meet(boxes)]
        signs = np.sign(boxes.far)
        sizes = np.abs([boxes.near, boxes.far])
        for axis in 2 * list(range(len(self.variables))):
            for face in (1, 0):
                safe = self._deepest_cut(sizes, signs, face, axis)
                sizes[face, :, axis] = _widened(safe, sizes[face, :, axis], face)
        boxes = Rectangles.between(*(sizes * signs))
        return boxes[self.may_meet(boxes)]

    def _deepest_cut(self, sizes: Floats, signs: Floats, face: int, axis: int) -> Floats:
        """Search the floats in their order, between a cut that is safe and one that is not."""
        safe, unsafe = (sizes[k, :, axis].view(np.int64) for k in (face, 1 - face))
        cuts, signs = sizes.repeat(_RUNGS - 1, axis=1), signs.repeat(_RUNGS - 1, axis=0)
        rows = np.arange(len(safe))
        for _ in range(5):
            steps = np.trunc((unsafe - safe) / _RUNGS).astype(np.int64)
            ladder = np.c_[safe[:, None] + steps[:, None] * np.arange(_RUNGS), unsafe]
            cuts[1 - face, :, axis] = ladder[:, 1:-1].ravel().view(np.float64)
            is_met = self.may_meet(Rectangles.between(*(cuts * signs))).reshape(-1, _RUNGS - 1)
            rung = np.logical_and.accumulate(~is_met, axis=1).sum(axis=1)
            safe, unsafe = ladder[rows, rung], ladder[rows, rung + 1]
        return safe.view(np.float64)


def _widened(found: Floats, before: Floats, is_far: int) -> Floats:
    """Leave room for rounding. An end that only overflow or underflow has moved stays as it was."""
    if is_far:
        return np.where(found > 1e150, before, np.minimum(found * (1 + 1e-9), before))
    return np.where(found < 1e-100, before, np.maximum(found * (1 - 1e-9), before))
