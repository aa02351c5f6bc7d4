"""The commonest limit measure: a product of powers."""

from collections.abc import Sequence

import numpy as np
from scipy.special import xlogy

from pointproc._util.checks import Floats
from pointproc._util.frozen import Frozen
from pointproc.geometry import Rectangles
from pointproc.measures.measure import Measure, Support
from pointproc.numerics.evaluation.logspace import log_log1p, log_one_minus_exp
from pointproc.numerics.quadrature.breaks import NO_BREAKS, Breaks
from pointproc.numerics.symbolic.exact import Centre


class PowerMeasure(Frozen, Measure):
    """The measure on the positive orthant that gives [0, t] the mass ``prod(t**powers)``.

    Parameters
    ----------
    powers : sequence of float
        One positive power for each axis.
    """

    def __init__(self, powers: Sequence[float]) -> None:
        self.powers = tuple(map(float, powers))

    @property
    def support(self) -> Support:
        return [(0, np.inf)] * len(self.powers)

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        powers = np.array(self.powers)
        return (np.log(powers) + xlogy(powers - 1, np.add(at, offset))).sum(axis=1)

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]:
        return [NO_BREAKS] * self.dim

    def _log_shares(self, at: Centre, low: Floats, high: Floats) -> Floats:
        """Return ``log(1 - (low / high)**power)``, also for a narrow side."""
        with np.errstate(all="ignore"):
            growth = log_log1p(np.log(high - low) - np.log(np.add(at, low)))
            return log_one_minus_exp(np.log(self.powers) + growth)

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        tops = np.log(np.add(at, high)) * self.powers
        return (tops + self._log_shares(at, low, high)).sum(axis=1)

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        above = np.exp(self._log_shares(at, low, high)) * rng.random((size, self.dim))
        return np.add(at, high) * np.exp(np.log1p(-above) / self.powers) - np.asarray(at)
