"""A smooth function of one variable, looked up faster than it can be computed.

SciPy's ``PPoly`` searches for each point's piece, which costs as much as a special function, and
it keeps no errors. Here the cells are equal, so one multiplication finds them.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from pointproc._util.checks import Floats, Integers

CELLS = 2**10
_DEGREE = 6
# The ends are among the nodes, so a kink cannot hide beyond the last one.
_NODES = (1 + chebyshev.chebpts2(_DEGREE + 1)) / 2
_CHECKS = np.array([0.03, 0.37, 0.84])
_CAUTION = 8  # between the checks, the misfit is less than this many times theirs
EVALUATIONS = CELLS * (len(_NODES) + len(_CHECKS))


class Lookup:
    """A polynomial on each of many equal cells between ``low`` and ``high``.

    Attributes
    ----------
    errors : ndarray
        A cautious estimate of the absolute error in each cell.
    slopes : ndarray
        A bound on the size of the derivative in each cell.

    Both have one more entry at each end, which is NaN and serves all points beyond that end.
    """

    def __init__(self, function: Callable[[Floats], Floats], low: float, high: float) -> None:
        width = (high - low) / CELLS
        self._start, self._cells_per_unit = low - width, 1 / width
        places = low + width * (np.arange(CELLS) + np.r_[_NODES, _CHECKS][:, None])
        values, checks = np.split(function(places.ravel()).reshape(places.shape), [len(_NODES)])
        terms = np.linalg.solve(polynomial.polyvander(_NODES, _DEGREE), values - values[0])
        terms[0] += values[0]
        misfits = np.abs(polynomial.polyvander(_CHECKS, _DEGREE) @ terms - checks).max(axis=0)
        self._terms = np.pad(terms[::-1], [(0, 0), (1, 1)], constant_values=np.nan)
        self.errors = np.pad(_CAUTION * misfits, 1, constant_values=np.nan)
        slopes = np.arange(_DEGREE + 1) @ np.abs(terms) / width
        self.slopes = np.pad(slopes, 1, constant_values=np.nan)

    def __call__(self, x: Floats) -> tuple[Floats, Integers]:
        """Return the values, which are NaN beyond the ends, and the cells that they came from."""
        position = ((x - self._start) * self._cells_per_unit).clip(0, CELLS + 1)
        cells = position.astype(np.int64)
        position -= cells
        values = self._terms[0].take(cells, mode="clip")
        for term in self._terms[1:]:
            values *= position
            values += term.take(cells, mode="clip")
        return values, cells
