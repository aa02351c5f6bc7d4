"""Normal and Student quantiles and tails at ordinary points, from tables that check themselves.

SciPy's Student functions take some hundreds of nanoseconds a point, and a table about ten.
Callers silence NumPy's warnings.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import special
from scipy.special import cython_special

from pointproc._util.checks import Floats
from pointproc._util.frozen import cached_property
from pointproc.laws.elliptical.line import Line
from pointproc.numerics.evaluation.arithmetic import ARRAYS, Values
from pointproc.numerics.interpolation import Table

_MOST_LOGIT, _MOST_LOGIT_OF_CDF = 16.0, 11.0
_FEWEST_NORMAL = 1000  # below this many values, SciPy's normal functions are faster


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
