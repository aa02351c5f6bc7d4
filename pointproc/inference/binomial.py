"""The probability of a set that holds enough points to be counted."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from pointproc._util.checks import Floats
from pointproc.intervals import ConfidenceInterval, each_tail


@dataclass(frozen=True)
class Counted:
    """A probability ``exp(log_given) * hits / trials``, with binomial hits.

    Ties may keep the counted box from matching the wanted one, by a mismatch in the logarithm.
    """

    hits: int
    trials: int
    log_given: float = 0.0
    tie_mismatch: float = 0.0
    inflation: float = 1.0

    @property
    def log_estimate(self) -> float:
        return self.log_given + math.log(self.hits / self.trials) if self.hits else -math.inf

    def log_interval(self, confidence_level: float) -> Floats:
        effective = self.hits / self.inflation, self.trials / self.inflation
        with np.errstate(divide="ignore"):
            ends = np.log(binomial_interval(*effective, confidence_level, self.tie_mismatch))
        return self.log_given + ends


def binomial_interval(
    hits: Any, trials: Any, confidence_level: float, tie_mismatch: Any = 0.0
) -> ConfidenceInterval:
    """Return Clopper and Pearson's bounds on a chance, widened in the logarithm by a mismatch."""
    tail, misses = each_tail(confidence_level), np.subtract(trials, hits)
    low = np.where(np.greater(hits, 0), special.betaincinv(hits, misses + 1, tail), 0.0)
    high = np.where(misses > 0, special.betainccinv(np.add(hits, 1), misses, tail), 1.0)
    return ConfidenceInterval(
        low / np.exp(tie_mismatch), np.minimum(high * np.exp(tie_mismatch), 1)
    )
