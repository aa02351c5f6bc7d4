"""Find where a seam y = g(x) leaves a box in the plane, when no formula solves g(x) = y.

The integral over y has a kink there, or beside a pole something worse. Quadrature would close in
on it unaided, but slowly.
"""

from functools import lru_cache

import numpy as np
import sympy as sp
from scipy.optimize.elementwise import find_root

from pointproc._util.checks import Floats
from pointproc.geometry import Rectangles
from pointproc.numerics.evaluation.offsets import around
from pointproc.numerics.grids import spread
from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.exact import Centre
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.variables import symbols

MOST_BOXES = 4  # boxes that are integrated together are all cut at each other's crossings
_NEAR_AN_END = np.geomspace(1e-12, 1e-3, 4)
_SHARES = np.r_[_NEAR_AN_END, np.linspace(0.005, 0.995, 200), 1 - _NEAR_AN_END[::-1]]


@lru_cache(maxsize=1024)
@locked
def unsolved_seams(expr: sp.Expr, dim: int) -> list[sp.Expr]:
    """Return ``g(x) - y`` for each seam in the plane that can be solved for y, but not for x."""
    if dim != 2:
        return []
    x, y = symbols("x", 2)
    seams = (seam for seam in branches.seams(expr) if seam.free_symbols == {x, y})
    curves = {g for seam in seams for g in branches.roots(seam, y) if not g.has(sp.I, sp.floor)}
    return [g - y for g in sorted(curves, key=sp.default_sort_key) if not branches.roots(g - y, x)]


@np.errstate(all="ignore")
def crossings(seam: sp.Expr, at: Centre, boxes: Rectangles) -> Floats:
    """Return the offsets in x at which a seam meets the bottom or the top of some box."""
    formula = around(seam, at)

    def gap(x: Floats, y: Floats) -> Floats:
        value = formula.roughly([x, y])
        return np.where(value.error < 0.5, value.sign * np.exp(value.log), 0.0)

    x = np.tile(spread(_SHARES, boxes.low[:, :1], boxes.high[:, :1]), (2, 1))
    y = np.r_[boxes.low[:, 1], boxes.high[:, 1]]
    signs = np.sign(gap(x, y[:, None]))
    line, step = np.nonzero(signs[:, :-1] * signs[:, 1:] < 0)
    if not len(line):
        return np.empty(0)
    bracket = x[line, step], x[line, step + 1]
    found = find_root(gap, bracket, args=(y[line],), tolerances={"xatol": 0, "fatol": 0}).x
    return found[np.isfinite(found)]
