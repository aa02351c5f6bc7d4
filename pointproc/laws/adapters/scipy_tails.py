"""SciPy's own tail probabilities, where they have shown the relative accuracy of the density's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pointproc._util.checks import Floats
from pointproc._util.frozen import cached_property
from pointproc.errors import AccuracyError
from pointproc.geometry import Rectangles
from pointproc.measures import Measure
from pointproc.numerics.evaluation.logspace import EPSILON
from pointproc.numerics.symbolic.exact import Centre

ROUNDING = 8 * EPSILON  # adding an offset to the centre, and then standardising it, may each round


@dataclass(frozen=True, eq=False)
class ScipyTail:
    """A cdf or a survival function, between the first and the last of some ``quantiles``.

    Many are computed as one minus something, or by a rough quadrature, and fail the comparison.
    """

    function: Callable[[Floats], Floats]
    measure: Measure
    quantiles: Floats  # from the far end inwards
    median: float

    @np.errstate(all="ignore")
    def log_masses(self, at: Centre, offsets: Floats) -> Floats:
        """Return the log mass beyond each offset; NaN where SciPy cannot be trusted with it."""
        x, logs = at[0] + offsets, np.full(len(offsets), np.nan)
        is_within = (self.quantiles.min() <= x) & (x <= self.quantiles.max())
        if is_within.any() and self._agrees:
            x = x[is_within]
            slack = ROUNDING * (np.abs(x) + abs(at[0]) + abs(self.median))
            masses, moved = np.split(self.function(np.concatenate([x, x + slack])), 2)
            logs[is_within] = np.where(abs(moved - masses) < 1e-9 * masses, np.log(masses), np.nan)
        return logs

    @cached_property
    def _agrees(self) -> bool:
        # A quantile may be a float that SciPy standardises without rounding, so go between them.
        between = self.quantiles[:-1] + np.outer([1e-3, 0.3], np.diff(self.quantiles))
        places = between.reshape(-1, 1)
        beyond = np.full(places.shape, np.copysign(np.inf, self.quantiles[0] - self.median))
        try:
            logs = self.measure.log_masses(Centre.origin(1), Rectangles.between(places, beyond))
        except AccuracyError:
            return False
        return bool((np.abs(np.log(self.function(places[:, 0])) - logs) < 1e-10).all())
