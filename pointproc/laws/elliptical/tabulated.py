"""Normal and Student quantiles and tails at ordinary points, from tables that check themselves.

SciPy's Student functions take some hundreds of nanoseconds a point, and a table about ten.
Callers silence NumPy's warnings.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev, polynomial
from scipy import special
from scipy.special import cython_special

from pointproc._util.checks import Floats
from pointproc._util.frozen import cached_property
from pointproc.laws.elliptical.arithmetic import ARRAYS, Values
from pointproc.laws.elliptical.line import Line

_PANELS, _NODES, _CELLS = 32, chebyshev.chebpts1(16), 384  # the last two are per panel
_TOLERANCE = 5e-14
_MOST_LOGIT, _MOST_LOGIT_OF_CDF = 16.0, 11.0
_FEWEST_NORMAL = 1000  # below this many values, SciPy's normal functions are faster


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
        cubics[~(np.abs(errors) < _TOLERANCE * (floor + np.abs(ends))).all(axis=1)] = np.nan
        self._cubics = np.pad(cubics.reshape(-1, 4), [(1, 1), (0, 0)], constant_values=np.nan)
        self._middle, self._scale = len(self._cubics) // 2, _PANELS * _CELLS / (2 * reach)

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


class Tabulated:
    """The standard Student law, or the normal, for floats that are not logarithms."""

    def __init__(self, df: float) -> None:
        self._line, self._is_normal = Line(df), df == np.inf

    def __reduce__(self) -> tuple[Any, ...]:
        return tabulated, (self._line.df,)  # the tables are quicker to fill than to send

    @cached_property
    @np.errstate(all="ignore")
    def _quantiles(self) -> Table:
        """The quantile, against the logit of its level."""
        return Table(self._line.quantile, _MOST_LOGIT, floor=1)

    @cached_property
    @np.errstate(all="ignore")
    def _levels(self) -> Table:
        """The distribution function, against z for the normal law and else against asinh(z)."""
        (reach,) = self._line.quantile(np.array([_MOST_LOGIT_OF_CDF])).tolist()
        if self._is_normal:
            return Table(self._line.cdf, reach, floor=0)
        return Table(lambda x: self._line.cdf(np.sinh(x)), math.asinh(reach), floor=0)

    def quantile(self, u: Values) -> Values:
        """Return the quantiles, to 1e-13 of their size or of 1. A single far one may be NaN."""
        if type(u) is float:
            if self._is_normal:
                return cython_special.ndtri(u)
            return self._quantiles.at(math.log(u / (1 - u)))
        if self._is_normal and u.size < _FEWEST_NORMAL:
            return special.ndtri(u)
        z = self._quantiles(np.log(u / (1 - u)))
        return ARRAYS.mend(z, z == z, self._far_quantile, u)

    def _far_quantile(self, u: Floats) -> Floats:
        logits = special.logit(u)
        # Past this depth a quantile's square could overflow.
        return self._line.quantile(np.where(np.abs(logits) < 200 * self._line.df, logits, np.nan))

    def cdf(self, z: Values) -> Values:
        """Return the distribution function, to 1e-13 relative."""
        if type(z) is float or z.size < (_FEWEST_NORMAL if self._is_normal else 50):
            return self._line.cdf(z)
        levels = self._levels(z if self._is_normal else np.arcsinh(z))
        return ARRAYS.mend(levels, levels == levels, self._line.cdf, z)


@lru_cache(maxsize=32)
def tabulated(df: float) -> Tabulated:
    """Return the tables for some degrees of freedom, which are filled when first read."""
    return Tabulated(df)
