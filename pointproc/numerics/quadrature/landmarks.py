"""Find the jumps and peaks of a formula that no algebra locates, or that are too many for knots.

The formula says what to look for: a floor jumps where its argument crosses an integer, a branch
ends where a seam crosses zero, and a term peaks where its derivative does. Inner parts are solved
first, so that each outer part is sampled on every piece where it is smooth.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import sympy as sp
from scipy.optimize.elementwise import find_root

from pointproc._util.checks import Floats, Integers
from pointproc.numerics.evaluation.floats import evaluate_linear, is_linear
from pointproc.numerics.evaluation.formula import Formula
from pointproc.numerics.quadrature.breaks import NO_BREAKS, Breaks, repeated
from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.exact import difference, evaluate
from pointproc.numerics.symbolic.locking import locked

MAX_STEPS = 400_000  # crossings of one floor, or quarter turns of one wave, in a bounded range
_WAVES = (sp.sin, sp.cos, sp.tan, sp.sinc, sp.besselj)
_WAVE_STEPS = 8  # quarter turns of a wave in each piece
_DECADES = np.concatenate(
    [np.arange(-300, -20, 4.0), np.arange(-20, 20, 0.05), np.arange(20, 301, 4.0)]
)


class Landmarks(NamedTuple):
    """What to look for along one variable; each list holds formulas in that variable alone."""

    steps: tuple[sp.Expr, ...]  # the formula jumps where these cross an integer
    waves: tuple[sp.Expr, ...]  # these cross an integer at each quarter turn
    zeros: tuple[sp.Expr, ...]  # it changes branch, or a term peaks, where these cross zero
    places: tuple[sp.Expr, ...]  # numbers at which a term's argument is -1, 0 or 1
    has_jumps: bool


@lru_cache(maxsize=1024)
@locked
def landmarks_of(expr: sp.Expr, variable: sp.Symbol) -> Landmarks | None:
    """Return what knots leave to be found in one variable of a formula, if anything."""

    def own(parts: Iterable[sp.Expr]) -> list[sp.Expr]:
        """Keep those in this variable alone, with inner parts before the parts around them."""
        chosen = {part for part in parts if part.free_symbols == {variable}}
        return sorted(chosen, key=lambda part: (part.count_ops(), sp.default_sort_key(part)))

    steps = own(call.args[0] for call in expr.atoms(sp.floor))
    waves = own(2 * call.args[-1] / sp.pi for call in expr.atoms(*_WAVES))
    seams = own(branches.seams(expr) - branches.solved_seams(expr, variable))
    # Alone, a peak shows from afar in the logarithm. Beside another term, it does not.
    terms = [term for node in expr.atoms(sp.Add) for term in node.args] + [expr] * bool(waves)
    factors = own(term.as_independent(*(expr.free_symbols - {variable}))[0] for term in terms)
    turning = [x for x in factors if x.count(variable) > 1 or x.has(*_WAVES)]
    calls = (call for term in terms for call in term.atoms(sp.Function))
    arguments = own(x.args[-1] for x in calls if not isinstance(x, (*branches.PIECES, *_WAVES)))
    bases = own(power.base for term in terms for power in term.atoms(sp.Pow))
    zeros = [*seams, *(slope for x in turning for slope in _slopes(x, variable))]
    zeros += [x for x in (*arguments, *bases) if x.count(variable) > 1 or x.has(sp.floor)]
    levels = (case + k for x in arguments for case in branches.cases(x) for k in (-1, 0, 1))
    places = {x for level in levels for x in branches.roots(level, variable) if x.evalf().is_real}
    if not (steps or waves or zeros or places):
        return None
    return Landmarks(
        tuple(steps), tuple(waves), tuple(own(zeros)), tuple(places), bool(steps or seams)
    )


@lru_cache(maxsize=1024)
@locked
def contrast_of(expr: sp.Expr, variable: sp.Symbol) -> float | None:
    """Return a bound on the lengths, and their inverses, on which a term of a sum can fall.

    There is none if the formula is no sum, or is a polynomial between its seams.
    """
    values = [x for node in expr.atoms(sp.Piecewise) for x, _ in node.args]
    sums = [x for whole in (expr, *values) for x in sp.Mul.make_args(whole) if x.is_Add]
    calls = (x for whole in sums for x in whole.atoms(sp.Function, sp.Pow) if x.has(variable))
    others = (*branches.PIECES, *_WAVES, sp.floor)
    if all(isinstance(x, others) or (x.is_Pow and x.exp.is_positive) for x in calls):
        return None
    sizes = [abs(x) for x in expr.atoms(sp.Rational, sp.Float) if x != 0]
    return float(min(max(1, *sizes, *(1 / x for x in sizes)), 1e280))


def _slopes(expr: sp.Expr, variable: sp.Symbol) -> list[sp.Expr]:
    """Return the derivative of each smooth formula that an expression chooses among."""
    slopes = (branches.derivative(case, variable) for case in branches.cases(expr))
    return [x for x in slopes if x.has(variable) and not x.has(sp.Derivative, sp.Subs)]


@lru_cache(maxsize=1024)
@locked
def scanner(marks: Landmarks, variable: sp.Symbol, anchor: sp.Expr, sign: int) -> "Scanner":
    """Return the search along ``anchor + sign * r``, for r > 0."""
    return Scanner(marks, variable, anchor, sign)


class Scanner:
    """The search for breaks on one side of an exact point."""

    def __init__(self, marks: Landmarks, variable: sp.Symbol, anchor: sp.Expr, sign: int) -> None:
        def on_side(expr: sp.Expr, period: int = 0) -> list[Formula]:
            """Return the formula, after its derivatives: its zeros lie between theirs."""
            *slopes, moved = (
                x.xreplace({variable: anchor + sign * variable})
                for x in (*_slopes(expr, variable), expr)
            )
            if period:  # a large level would take the digits that place a crossing
                moved = sp.expand_mul(moved)
                moved -= period * int(
                    evaluate(moved.as_independent(variable, as_Add=True)[0] / period)
                )
            return [Formula(x, [variable]) for x in (*slopes, moved)]

        counters = [(x, True) for x in marks.steps] + [(x, False) for x in marks.waves]
        counters.sort(key=lambda pair: pair[0].count_ops())
        self._counters = [(on_side(x, _WAVE_STEPS), is_step) for x, is_step in counters]
        self._zeros = [on_side(x) for x in marks.zeros]
        self._places = np.unique([0, *(sign * difference(x, anchor) for x in marks.places)])
        self._has_jumps = marks.has_jumps
        self._scan = lru_cache(maxsize=16)(self._scan_anew)

    def breaks(self, low: float, high: float, room: float, effort: int) -> Breaks:
        """Return the breaks between two distances, and maybe more up to the support's ``room``."""
        found = Breaks(self._narrow_places(low, high))
        if self._counters:
            return replace(
                found | self._scan(*_rounded_outwards(low, high), effort), is_periodic=True
            )
        return found | self._scan(0.0, max(room, high), 0) if self._zeros else found

    def _narrow_places(self, low: float, high: float) -> Floats:
        """Return the places that lie so close together that nodes could step over them."""
        places = self._places[np.isfinite(self._places)]
        reach = high - low if high < np.inf else 5 * np.maximum(np.abs(places[1:]), 1)
        is_narrow = np.diff(places) < 0.01 * reach
        ends = np.concatenate([places[:-1][is_narrow], places[1:][is_narrow]])
        return ends[(low < ends) & (ends < high)]

    @np.errstate(all="ignore")
    def _scan_anew(self, low: float, high: float, effort: int) -> Breaks:
        grid, points, is_complete = _first_grid(low, high), [np.empty(0)], True
        jumps = np.empty(0)
        for forms, is_step in self._counters:
            grid = _with_turning_points(forms, grid, jumps)
            levels = np.floor(_values(forms[-1], grid))
            counts = np.nan_to_num(np.abs(np.diff(levels)))
            if counts.sum() > MAX_STEPS:
                quiet, is_complete = _quiet_part(grid, counts, effort), False
                grid, levels = grid[quiet], levels[quiet]
                counts = np.nan_to_num(np.abs(np.diff(levels)))
            cells, rank = repeated(counts.astype(np.int64))
            targets = np.minimum(levels[cells], levels[cells + 1]) + 1 + rank
            crossings = _solve(partial(_values, forms[-1]), grid, cells, targets)
            if is_step:
                grid = np.union1d(grid, _straddling(forms[-1], grid, cells, crossings))
                jumps = np.union1d(jumps, crossings)
            else:
                grid = np.union1d(grid, crossings)
                points.append(crossings[targets % _WAVE_STEPS == _WAVE_STEPS // 2])
        if self._counters:
            grid = np.union1d(grid, grid[:-1] + np.outer([0.27, 0.52, 0.77], np.diff(grid)))
        points += [
            jumps,
            *(_zeros(x[-1], _with_turning_points(x, grid, jumps), jumps) for x in self._zeros),
        ]
        if is_complete:
            return Breaks(np.concatenate(points)) or NO_BREAKS
        sides = [(low, grid[0]), (grid[-1], high)] if self._has_jumps else []
        crowded = [(a, b) for a, b in sides if a < b and b > 1e-299 and a < 1e299]
        return Breaks(np.concatenate(points), False, np.reshape(crowded, (-1, 2)))


def _rounded_outwards(low: float, high: float) -> tuple[float, float]:
    """Widen a range a little, so that ranges that are alike share one scan."""
    if not low < high < 1e300:
        return low, high
    step = math.ldexp(1, max(math.frexp(high - low)[1] - 4, -1000))
    return math.floor(low / step) * step, math.ceil(high / step) * step


def _first_grid(low: float, high: float) -> Floats:
    even = np.linspace(low, high, 1025) if high < np.inf else np.empty(0)
    grid = np.unique(np.concatenate([even, [low], 10.0**_DECADES]))
    return grid[(low <= grid) & (grid <= high) & (grid > 0)]


def _quiet_part(grid: Floats, counts: Floats, effort: int) -> slice:
    """Return the run of grid points around the quietest cell that holds ``effort`` crossings."""
    start = int(np.argmin(counts / np.diff(np.log(grid))))
    below = np.searchsorted(counts[:start][::-1].cumsum(), effort, side="right")
    above = np.searchsorted(counts[start:].cumsum(), effort, side="right")
    return slice(start - below, start + above + 1)


def _values(formula: Formula, r: Floats) -> Floats:
    """Return the values, held within the range of floats; zero where rounding hides the sign."""
    if is_linear(formula.expr):
        plain, error = evaluate_linear(formula.expr, {formula.variables[0]: r})
        return np.where(np.abs(plain) > error, plain, 0.0)
    value = formula.roughly([r])
    is_zero = (value.log == -np.inf) | (value.error >= 0.5)
    return np.where(is_zero, 0.0, value.sign * np.exp(np.clip(value.log, -700, 700)))


def _straddling(formula: Formula, grid: Floats, cells: Integers, crossings: Floats) -> Floats:
    """Return a point on each side of each crossing, so far off that rounding cannot mistake it."""
    value = formula.roughly([crossings])
    slopes = np.abs(np.diff(_values(formula, grid)) / np.diff(grid))[cells]
    doubt = np.nan_to_num(value.to_floats()[1] / slopes).clip(max=1e-3 * crossings)
    return crossings + np.outer([-1, 1], np.maximum(8 * doubt, 1e-13 * crossings))


def _with_turning_points(forms: list[Formula], grid: Floats, jumps: Floats) -> Floats:
    turns = (_zeros(slope, grid, jumps) for slope in forms[:-1])
    return np.union1d(grid, np.concatenate([grid[:0], *turns]))


def _zeros(formula: Formula, grid: Floats, jumps: Floats) -> Floats:
    """Return where a formula changes sign, but for the ordered ``jumps``, which are known."""
    values = _values(formula, grid)
    has_sign = np.abs(values) > 0
    grid, signs = grid[has_sign], np.sign(values[has_sign])
    holds_a_jump = np.diff(np.searchsorted(jumps, grid)) > 0
    cells = np.flatnonzero((signs[:-1] != signs[1:]) & ~holds_a_jump)
    return _solve(partial(_values, formula), grid, cells, np.zeros(len(cells)))


def _solve(
    function: Callable[[Floats], Floats], grid: Floats, cells: Integers, targets: Floats
) -> Floats:
    """Return where the function meets each target within its cell of the grid."""
    if not len(cells):
        return np.empty(0)
    low, high = grid[cells], grid[cells + 1]
    found = find_root(
        lambda r, target: function(r) - target,
        (low, high),
        args=(targets,),
        tolerances={"xatol": 0, "xrtol": 3e-16, "fatol": 0},
        maxiter=100,
    )
    # A search that fails still leaves a break in the cell, and quadrature then finds the jump.
    return np.where(np.isfinite(found.x), found.x, (low + high) / 2)
