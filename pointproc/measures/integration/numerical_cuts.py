"""Locate the seams of a weight that no formula solves, so that quadrature can split along them."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc.measures.integration.rays import Ray
from pointproc.numerics.quadrature.integrand import Cut
from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.exact import Centre
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.variables import symbols

_CROSSINGS = 2  # of one seam by one line; quadrature meets any more as jumps, and may refuse
_SHARES = np.r_[0, np.geomspace(1e-12, 0.02, 6), np.linspace(0.05, 1, 20)]


def with_numerical_cuts(
    cuts: list[list[Cut]], formulas: Sequence[sp.Expr], at: Centre, ray: Ray
) -> list[list[Cut]]:
    """Return each axis's cuts, with the unsolved seams of formulas in offsets from ``at``."""
    found = [pair for formula in formulas for pair in _cuts_of(formula, at, ray)]
    if not found:
        return cuts
    axes = enumerate(cuts or [[]] * len(at))
    return [[*own, *(cut for k, cut in found if k == axis)] for axis, own in axes]


@lru_cache(maxsize=256)
@locked
def _cuts_of(formula: sp.Expr, at: Centre, ray: Ray) -> list[tuple[int, Cut]]:
    x, found = symbols("x", len(at)), []
    axes = zip(x, ray.anchor.exact, at.exact, ray.signs, strict=True)
    on_ray = {r: anchor - centre + sign * r for r, anchor, centre, sign in axes}
    for seam in (seam for seam in branches.seams(formula) if len(seam.free_symbols) > 1):
        axis = max(map(x.index, seam.free_symbols))
        if not branches.roots(seam, x[axis]) and not seam.has(sp.floor):
            level = seam.xreplace(on_ray)
            pair = (
                sp.lambdify(x[: axis + 1], y, dummify=True) for y in (level, level.diff(x[axis]))
            )
            crossing = partial(_crossing, *pair)
            found += [(axis, Cut(partial(crossing, k), False)) for k in range(_CROSSINGS)]
    return found


@np.errstate(all="ignore")
def _crossing(
    level: Callable[..., Floats],
    slope: Callable[..., Floats],
    rank: int,
    log_r: Sequence[Floats],
    log_start: Sequence[Floats],
    log_width: Sequence[Floats],
) -> Floats:
    """Return the log of a seam's zero of this rank on each line, or minus infinity."""
    axis = len(log_r)
    *earlier, start, width = (
        np.exp(x)[..., None] for x in np.broadcast_arrays(*log_r, log_start[axis], log_width[axis])
    )
    endless = np.maximum(start, 1) * _SHARES / (1 + 1e-12 - _SHARES)
    grid = start + np.where(np.isinf(width), endless, width * _SHARES)
    # Two zeros may share a step of the grid, but a turning point then lies between them.
    turns = [_zero(partial(slope, *earlier), grid, k) for k in range(_CROSSINGS)]
    grid = np.sort(np.concatenate([grid, *(np.fmax(x, start) for x in turns)], axis=-1))
    return np.log(np.nan_to_num(_zero(partial(level, *earlier), grid, rank)[..., 0]))


def _zero(function: Callable[[Floats], Floats], grid: Floats, rank: int) -> Floats:
    """Bisect the change of sign of this rank along the last axis; NaN where there is none."""
    is_above = np.broadcast_to(function(grid) > 0, grid.shape)
    is_past = np.diff(is_above, axis=-1).cumsum(axis=-1) > rank
    if not is_past.any():
        return np.full((*grid.shape[:-1], 1), np.nan)
    step = is_past.argmax(axis=-1, keepdims=True)
    low, high = (np.take_along_axis(x, step, -1) for x in (grid, grid[..., 1:]))
    side = np.take_along_axis(is_above, step, -1)
    for _ in range(56):
        is_before = (function(middle := (low + high) / 2) > 0) == side
        low, high = np.where(is_before, middle, low), np.where(is_before, high, middle)
    return np.where(is_past[..., -1:], high, np.nan)
