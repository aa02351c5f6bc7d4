"""Normal and Student quantiles and tails at ordinary points, from tables that check themselves.

SciPy's Student functions take some hundreds of nanoseconds a point, and a table takes under ten.
Callers silence NumPy's warnings.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np
from numpy.polynomial import chebyshev, polynomial
from scipy import special
from scipy.special import cython_special

from pointproc._util.checks import Floats
from pointproc._util.frozen import cached_property
from pointproc.laws.elliptical.arithmetic import ARRAYS, Values
from pointproc.laws.elliptical.line import Line

_PANELS, _NODES, _CELLS = 24, chebyshev.chebpts1(14), 384  # the last two are per panel
_TOLERANCE = 5e-14
_LEAST_LEVEL = 1e-9
_FEWEST_NORMAL = 2000  # below this many values, SciPy's normal functions are faster


@cache
def _to_cubics() -> Floats:
    """Return the linear map from values at a panel's nodes to the coefficients in its cells."""
    shares, degree = (chebyshev.chebpts1(4) + 1) / 2, len(_NODES) - 1
    places = 2 * (np.arange(_CELLS)[:, None] + shares) / _CELLS - 1
    to_series = np.linalg.inv(chebyshev.chebvander(_NODES, degree))
    to_values = chebyshev.chebvander(places, degree) @ to_series
    return (np.linalg.inv(polynomial.polyvander(shares, 3)) @ to_values).reshape(-1, len(_NODES))


class Table:
    """A smooth function on an interval, as a cubic in each of many equal cells.

    The function is interpolated in a few panels, and the cubics follow those interpolants. Both
    err most at a panel's ends. A panel gives NaN unless the error there is within the tolerance,
    relative to the value or to ``floor``. So does any point past ``stop``.
    """

    def __init__(
        self, function: Callable[[Floats], Floats], start: float, stop: float, floor: float
    ) -> None:
        shares = np.r_[0, (_NODES + 1) / 2, 1]
        values = function(start + (stop - start) / _PANELS * (np.arange(_PANELS)[:, None] + shares))
        ends, first = values[:, [0, -1]], values[:, :1]
        cubics = ((values[:, 1:-1] - first) @ _to_cubics().T).reshape(_PANELS, _CELLS, 4)
        cubics[..., 0] += first
        errors = np.column_stack([cubics[:, 0, 0], cubics[:, -1].sum(axis=1)]) - ends
        cubics[~(np.abs(errors) < _TOLERANCE * (floor + np.abs(ends))).all(axis=1)] = np.nan
        self._cubics = np.r_[cubics.reshape(-1, 4), np.full((1, 4), np.nan)]
        self._start, self._last = start, _PANELS * _CELLS
        self._scale = self._last / (stop - start)

    def __call__(self, x: Floats) -> Floats:
        """Return the values at points from ``start`` on."""
        x = np.fmin((x - self._start) * self._scale, self._last)
        cells = x.astype(np.intp)
        x -= cells
        cubics = self._cubics.take(cells, axis=0, mode="clip")
        values = cubics[..., 3] * x
        for power in (2, 1):  # Horner's rule, in place
            values += cubics[..., power]
            values *= x
        values += cubics[..., 0]
        return values

    def at(self, x: float) -> float:
        """Return the value at one such point."""
        x = (x - self._start) * self._scale
        if not x < self._last:
            return math.nan
        cell = int(x)
        x -= cell
        a, b, c, d = self._cubics[cell].tolist()
        return float(a + x * (b + x * (c + x * d)))


class Tabulated:
    """The standard Student law, or the normal, for floats that are not logarithms."""

    def __init__(self, df: float) -> None:
        self._line, self._is_normal = Line(df), df == np.inf

    @cached_property
    @np.errstate(all="ignore")
    def _quantiles(self) -> Table:
        """The size of a quantile, against the root of minus the log of its tail."""
        start, stop = np.sqrt(-np.log([0.5, _LEAST_LEVEL])).tolist()
        return Table(lambda x: self._line.quantile(np.log(np.expm1(x**2))), start, stop, floor=1)

    @cached_property
    @np.errstate(all="ignore")
    def _tails(self) -> Table:
        """The tail beyond z, against log(1 + z)."""
        stop = math.log1p(self._line.quantile(np.array([10.0]))[0])
        return Table(lambda x: self._line.cdf(-np.expm1(x)), 0, stop, floor=0)

    def quantile(self, u: Values) -> Values:
        """Return the quantiles, to 1e-13 of their size or of 1. A single far one may be NaN."""
        if type(u) is float:
            if self._is_normal:
                return cython_special.ndtri(u)
            if u < 0.5:
                return -self._quantiles.at(math.sqrt(-math.log(u)))
            return self._quantiles.at(math.sqrt(-math.log(1 - u)))
        if self._is_normal and u.size < _FEWEST_NORMAL:
            return special.ndtri(u)
        z = np.copysign(self._quantiles(np.sqrt(-np.log(np.minimum(u, 1 - u)))), u - 0.5)
        return ARRAYS.mend(z, z == z, self._far_quantile, u)

    def _far_quantile(self, u: Floats) -> Floats:
        logits = special.logit(u)
        # Past this depth a quantile's square could overflow.
        return self._line.quantile(np.where(np.abs(logits) < 200 * self._line.df, logits, np.nan))

    def cdf(self, z: Values) -> Values:
        """Return the distribution function, to 1e-13 relative."""
        if type(z) is float or z.size < (_FEWEST_NORMAL if self._is_normal else 50):
            return self._line.cdf(z)
        tails = self._tails(np.log(1 + np.abs(z)))
        levels = (z > 0) - np.copysign(tails, z)
        return ARRAYS.mend(np.abs(levels), levels == levels, self._line.cdf, z)


@lru_cache(maxsize=32)
def tabulated(df: float) -> Tabulated:
    """Return the tables for some degrees of freedom, which are filled when first read."""
    return Tabulated(df)
