"""The ordinary path: a family's formula in plain floats, and the careful path where it fails."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, Integers, as_rows
from pointproc._util.chunks import chunks
from pointproc.numerics.evaluation.arithmetic import FLOATS, OUT_OF_RANGE, Arithmetic, Values

PairFormula: TypeAlias = Callable[[Values, Values, Arithmetic], Values]

# Outside this range of results, a plain formula may have left the range of floats on the way.
_SMALLEST, _LARGEST = 1e-200, 1e200
NEAR_FACE = 1e-30  # and so may a density, nearer a face than this


def at_one_point(formula: PairFormula | None, u: Any) -> Any:
    """Return a formula's value if ``u`` is one ordinary point in the square, and else None."""
    is_row = False
    if type(u) is np.ndarray:
        if u.size != 2:
            return None
        u = u.tolist()
        if is_row := len(u) == 1:
            (u,) = u
    elif type(u) not in (tuple, list):
        return None
    try:
        x, y = u
        if not (formula and isinstance(x, float) and isinstance(y, float)):
            return None
        if not (NEAR_FACE < x < 1.0 and NEAR_FACE < y < 1.0):
            return None
        value = formula(float(x), float(y), FLOATS)
    except OUT_OF_RANGE:
        return None
    if not _SMALLEST < value < _LARGEST:
        return None
    return np.array([value]) if is_row else float(value)


def in_cube(u: ArrayLike, dim: int) -> tuple[Floats, bool, float, float]:
    """Return rows of points, whether one alone was given, and the least and greatest coordinate."""
    if type(u) is np.ndarray and u.dtype == float and u.shape[1:] == (dim,):
        points, single = u, False  # they are only read, so they need no copy
    else:
        points, single = as_rows(u, dim, "u")
    least, greatest = points.min(initial=0.5), points.max(initial=0.5)
    if not 0 <= least <= greatest <= 1:
        raise ValueError("u contains NaN" if np.isnan(least) else "u must lie in the unit cube")
    return points, single, least, greatest


@np.errstate(all="ignore")
def by_chunks(formula: Callable[[Floats], Values], points: Floats) -> Floats:
    """Return the values of a formula that takes one row per axis."""
    values = np.empty(len(points))
    for rows in chunks(len(points)):
        values[rows] = formula(points[rows].T.copy())
    return values


def in_unit(draws: Floats) -> Floats:
    """Undo any rounding of draws past 0 or 1."""
    return np.minimum(np.abs(draws), 1.0)


def doubtful(values: Floats, zeros_are_exact: bool = False) -> Integers:
    """Return the indices of the plain values that must be computed again."""
    if values.min(initial=1) > _SMALLEST and values.max(initial=1) < _LARGEST:
        return np.empty(0, dtype=int)
    is_sound = (values > _SMALLEST) & (values < _LARGEST)
    return np.flatnonzero(~(is_sound | (values == 0) if zeros_are_exact else is_sound))
