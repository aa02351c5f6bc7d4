"""A smooth function of one variable, looked up faster than it can be computed.

SciPy's ``PPoly`` searches for each point's piece, which costs as much as a special function.
Here the cells are equal, so one multiplication finds them. Callers silence NumPy's warnings.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from pointproc._util.checks import Floats
from pointproc._util.frozen import cached_property

_PANELS, _NODES, _CELLS = 32, chebyshev.chebpts1(16), 384  # the last two are per panel
TOLERANCE = 5e-14


@cache
def _to_cubics() -> Floats:
    """Return the linear map from values at a panel's nodes to the coefficients in its cells."""
    shares, degree = (chebyshev.chebpts1(4) + 1) / 2, len(_NODES) - 1
    places = 2 * (np.arange(_CELLS)[:, None] + shares) / _CELLS - 1
    to_series = np.linalg.inv(chebyshev.chebvander(_NODES, degree))
    to_values = chebyshev.chebvander(places, degree) @ to_series
    return (np.linalg.inv(polynomial.polyvander(shares, 3)) @ to_values).reshape(-1, len(_NODES))


class Table:
    """A smooth function between ``-reach`` and ``reach``, as a cubic in each of many equal cells.

    The function is interpolated in a few panels, and the cubics follow those interpolants. Both
    err most at a panel's ends. A panel gives NaN unless the error there is within the tolerance,
    relative to the value or to ``floor``. So does any point out of reach.
    """

    def __init__(self, function: Callable[[Floats], Floats], reach: float, floor: float) -> None:
        shares = np.r_[0, (_NODES + 1) / 2, 1]
        values = function(reach * (2 * (np.arange(_PANELS)[:, None] + shares) / _PANELS - 1))
        ends, first = values[:, [0, -1]], values[:, :1]
        cubics = ((values[:, 1:-1] - first) @ _to_cubics().T).reshape(_PANELS, _CELLS, 4)
        cubics[..., 0] += first
        errors = np.column_stack([cubics[:, 0, 0], cubics[:, -1].sum(axis=1)]) - ends
        cubics[~(np.abs(errors) < TOLERANCE * (floor + np.abs(ends))).all(axis=1)] = np.nan
        self._cubics = np.pad(cubics.reshape(-1, 4), [(1, 1), (0, 0)], constant_values=np.nan)
        self._middle, self._scale = len(self._cubics) // 2, _PANELS * _CELLS / (2 * reach)

    @cached_property
    def steepest(self) -> float:
        """A bound on the slope, wherever the table has values."""
        rises = np.abs(self._cubics) @ np.arange(4)
        return float(np.nanmax(rises, initial=0) * self._scale)

    def __call__(self, x: Floats) -> Floats:
        """Return the values."""
        x = x * self._scale
        whole = np.floor(x)
        x -= whole
        # Whatever index a vast or infinite point is given, it is clipped to an end.
        cells = (whole + self._middle).astype(np.intp)
        cubics = self._cubics.take(cells, axis=0, mode="clip")
        values = cubics[..., 3] * x
        for power in (2, 1):  # Horner's rule, in place
            values += cubics[..., power]
            values *= x
        values += cubics[..., 0]
        return values

    def at(self, x: float) -> float:
        """Return the value at one point."""
        x *= self._scale
        whole = math.floor(x)
        if not -self._middle <= whole < self._middle:
            return math.nan
        x -= whole
        a, b, c, d = self._cubics[whole + self._middle].tolist()
        return float(a + x * (b + x * (c + x * d)))
