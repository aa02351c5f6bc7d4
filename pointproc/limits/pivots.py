"""The Gamma laws of the points nearest to a centre, on which inference from data rests."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pointproc.checks import Floats
from pointproc.intervals import ConfidenceInterval, each_tail


@dataclass(frozen=True, eq=False)
class GammaPivot:
    """Inference on a parameter θ for which ``θ * exposure`` is Gamma(``count``).

    In a Poisson limit, the mean of the set that just holds m points is Gamma(m). So a density
    is such a θ, with n times the set's volume as exposure. The fields may be arrays.

    Examples
    --------
    >>> np.exp(GammaPivot(count=1, log_exposure=np.log(2)).log_interval(0.95)).round(4)
    array([0.0127, 1.8444])
    """

    count: ArrayLike
    log_exposure: Floats

    @classmethod
    def for_index(cls, log_distances: Floats) -> "GammaPivot":
        """Return the pivot of α, from the k smallest distances where mass grows like r**α.

        The exposure is ``sum(log(r_k / r_i))``, along the last axis, and the count is k - 1.
        """
        gaps = log_distances.max(axis=-1, keepdims=True) - log_distances
        return cls(log_distances.shape[-1] - 1, np.log(gaps.sum(axis=-1)))

    @property
    def log_estimate(self) -> Floats:
        """The log of ``(count - 1) / exposure``, which is unbiased for a count of 2 or more."""
        return np.log(np.subtract(self.count, 1)) - self.log_exposure

    def log_interval(self, confidence_level: float) -> ConfidenceInterval:
        """Return the logs of equal-tailed bounds, exact in the Poisson limit."""
        tail = each_tail(confidence_level)
        ends = special.gammaincinv(self.count, tail), special.gammainccinv(self.count, tail)
        return ConfidenceInterval(*(np.log(end) - self.log_exposure for end in ends))
