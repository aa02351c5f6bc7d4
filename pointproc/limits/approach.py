"""Tell an exact mean that tends to a limit from one that settles next to it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pointproc._util.checks import Floats
from pointproc.numerics.extrapolation import extrapolate

EXACT = 1e-6  # a relative error that a limit's own numerical rate may have
_RUNGS = 12


@dataclass(frozen=True, eq=False)
class Approach:
    """Exact means, with one row for each of a ladder of log sample sizes."""

    log_n: Floats
    means: Floats

    @classmethod
    def of(cls, means: Callable[[int], Floats], sizes: Sequence[int]) -> "Approach | None":
        """Return the means between the first and last size; None if they cannot be had there."""
        last = math.log(sizes[-1])
        first = max(math.log(max(sizes[0], 2)), last / 4)
        if last - first < 1:
            return None
        between = (round(math.exp(x)) for x in np.geomspace(first, last, _RUNGS)[:-1])
        ladder = sorted({*between, sizes[-1]})
        try:
            found = np.array([means(n) for n in ladder])
        except (ArithmeticError, LookupError, TypeError, ValueError):  # only some n may be meant
            return None
        return (
            cls(np.array([math.log(n) for n in ladder]), found) if len(ladder) == _RUNGS else None
        )

    def tends_to(self, limits: Floats) -> bool:
        """Return whether every mean is seen to tend to its limit, and not only to pass it."""
        errors = (self.means - limits) / np.where(limits > 0, limits, 1)
        for column in errors.reshape(len(errors), -1).T:
            if abs(column[-1]) >= EXACT:
                (remaining,), (doubt,) = extrapolate(self.log_n, column, 1e-11)
                if abs(remaining) > EXACT + 3 * doubt + 0.02 * abs(column[-1]):
                    return False
                # A mean that moves in steps defeats extrapolation, but its error must still shrink.
                _, middle, last = np.abs(column).reshape(3, -1).max(axis=1)
                is_doubtful = doubt > abs(column[-1]) and not self._falls_as_a_power(column)
                if is_doubtful and last > 0.3 * middle:
                    return False
        return True

    @np.errstate(all="ignore")
    def _falls_as_a_power(self, errors: Floats) -> bool:
        slopes = (np.diff(np.log(np.abs(errors))) / np.diff(self.log_n))[_RUNGS // 2 :]
        return bool(slopes.max() < -0.1 and np.ptp(slopes) < -0.05 * slopes.max())
