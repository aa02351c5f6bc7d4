"""Smooth ridges on a background, such as ``1 + exp(-1e8 * (x - y)**2)``, that nodes would miss.

Such a ridge lies where a function's argument is of order one, while it is huge all around.
"""

from functools import lru_cache

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc.errors import AccuracyError
from pointproc.geometry import Rectangles
from pointproc.measures.measure import Bounds
from pointproc.numerics.evaluation.offsets import around
from pointproc.numerics.grids import probes, spread
from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.exact import Centre, difference
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.variables import symbols

_STEEP = 300  # an argument's typical size, above which the zone where it is small is thin
_FLANK = 36  # an argument beyond which an exponential or a sigmoid has no digits left to change
_GRID_POINTS = 2**12


@np.errstate(all="ignore")
def _values(argument: sp.Expr, at: Centre, columns: list[Floats]) -> Floats:
    value = around(argument, at).roughly(columns)
    return value.sign * np.exp(value.log.clip(max=600))


@lru_cache(maxsize=1024)
@locked
def _steep_arguments(expr: sp.Expr, bounds: Bounds) -> list[sp.Expr]:
    """Return the arguments that are huge over most of the support, and that cuts can follow."""
    alone = [
        x.exp for x in sp.Mul.make_args(expr) if isinstance(x, sp.exp) and len(x.free_symbols) > 1
    ]
    if not (
        arguments := [*branches.joint_arguments(expr), *(x for x in alone if x.is_polynomial())]
    ):
        return []
    x, at = (
        symbols("x", len(bounds)),
        Centre(tuple(a if a.is_finite else sp.S.Zero for a, _ in bounds)),
    )
    low, high = np.array(
        [[difference(end, c) for end in ends] for ends, c in zip(bounds, at.exact, strict=True)]
    ).T
    points = list(spread(probes(len(bounds))[1:257], low, high).T)
    return [
        argument
        for argument in arguments
        # A sum of terms in one variable each has a peak, which knots find, and no ridge.
        if not _is_a_peak(argument)
        and np.median(np.abs(_values(argument, at, points))) > _STEEP
        and branches.roots(argument + 1, max(argument.free_symbols, key=x.index))
    ]


def _is_a_peak(argument: sp.Expr) -> bool:
    terms = [x for x in sp.Add.make_args(sp.expand_mul(argument)) if x.free_symbols]
    signs = {sp.sign(term.as_coeff_Mul()[0]) for term in terms}
    return len(signs) == 1 and all(
        len(x.free_symbols) == 1 and x.has(sp.Pow, sp.Abs) for x in terms
    )


def steep_ridges(expr: sp.Expr, bounds: Bounds) -> frozenset[sp.Expr]:
    """Return expressions that vanish along the flanks of each thin ridge."""
    arguments = _steep_arguments(expr, bounds)
    return frozenset(
        case + k for x in arguments for case in branches.cases(x) for k in (-_FLANK, _FLANK)
    )


def require_visible_ridges(expr: sp.Expr, bounds: Bounds, at: Centre, boxes: Rectangles) -> None:
    """Refuse boxes so large that a ridge which no cut follows is thin beside them."""
    low, high = boxes.low.min(axis=0), boxes.high.max(axis=0)
    if not np.isfinite(high - low).all():  # a background that lasts would have infinite mass
        return
    count = int(_GRID_POINTS ** (1 / len(low)))
    grid = list(
        np.ix_(*(np.linspace(a, b, count + 2)[1:-1] for a, b in zip(low, high, strict=True)))
    )
    for call in expr.atoms(sp.floor):
        # A sum of floors, as in a checkerboard, jumps only where they do.
        free = call.args[0].xreplace(dict.fromkeys(call.args[0].atoms(sp.floor), sp.S.One))
        if len(free.free_symbols) > 1 and np.ptp(np.floor(_values(call.args[0], at, grid))) > 0:
            raise AccuracyError(
                "the formula has steps along slanted lines or curves, which can be followed only "
                "if they are straight and there are at most 12 on the support"
            )
    followed = {x for crest in branches.crests(expr) for x in crest.free_symbols}
    for argument in set(branches.joint_arguments(expr)) - set(_steep_arguments(expr, bounds)):
        if _is_a_peak(argument) or (
            argument.free_symbols <= followed and argument.as_numer_denom()[1].free_symbols
        ):
            continue
        values = _values(argument, at, grid)
        for axis in range(len(low)):
            steps = np.abs(np.diff(values, axis=axis))
            least = np.minimum(
                np.abs(np.delete(values, 0, axis)), np.abs(np.delete(values, -1, axis))
            )
            # The argument leaps over the zone where it is small, on more lines than a peak spans.
            if ((steps > 100) & (least < steps / 7)).any(axis=axis).sum() > max(8, count / 6):
                raise AccuracyError(
                    "the formula has a ridge that is too thin for a set this large; use a smaller "
                    "set, or write the ridge's edges with Piecewise"
                )
