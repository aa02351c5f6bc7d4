"""The probability of an extreme event, and the mean wait for it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pointproc._util.checks import Floats, as_positive
from pointproc.errors import AccuracyError
from pointproc.extremes.clusters import storms_per_exceedance
from pointproc.extremes.ranked_sample import RankedSample
from pointproc.inference.dependence import FromRows
from pointproc.intervals import ConfidenceInterval, in_quadrature
from pointproc.numerics.evaluation.logspace import from_log

_LEAST_LOG = -700


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Probability(FromRows):
    """The probability that one row lies in an extreme event; an array, for several events.

    Attributes
    ----------
    log_estimate : float or ndarray
        The natural logarithm of ``estimate``, which serves where a float would underflow.
    """

    log_estimate: Any
    _log_bounds: Callable[[float], Floats]
    _ranks: RankedSample

    _shown = ("estimate",)

    def _fields_shown(self) -> tuple[str, ...]:
        first, *others = super()._fields_shown()
        return "log_estimate" if _underflows(self.log_estimate).any() else first, *others

    @property
    def estimate(self) -> Any:
        """The probability."""
        return _from_log(self.log_estimate)

    def log_confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return bounds on the natural logarithm of the probability.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            The logarithms.
        """
        low, high = self._log_bounds(confidence_level)
        ends = np.minimum(low, self.log_estimate), np.clip(high, self.log_estimate, 0)
        return ConfidenceInterval(*map(plain, ends))

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return bounds on the probability. A lower bound too small for a float is zero.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            The probabilities.
        """
        low, high = self.log_confidence_interval(confidence_level)
        return ConfidenceInterval(plain(np.exp(low)), _from_log(high))

    @np.errstate(divide="ignore")
    def return_period(self, *, per_year: float = 1.0, storms: bool = False) -> Any:
        """Return the mean wait, ``1 / (per_year * probability)``, or for a storm that over θ.

        Parameters
        ----------
        per_year : float
            The number of rows in a year. By default, periods are counted in rows.
        storms : bool
            Count a cluster of successive extreme rows as one event, by the extremal index.

        Returns
        -------
        float or ndarray
            The mean wait.
        """
        share = storms_per_exceedance(self._ranks).estimate if storms else 1.0
        return plain(np.reciprocal(as_positive(per_year, "per_year") * share * self.estimate))

    @np.errstate(divide="ignore", over="ignore")
    def return_period_interval(
        self, confidence_level: float = 0.95, *, per_year: float = 1.0, storms: bool = False
    ) -> ConfidenceInterval:
        """Return bounds on :meth:`return_period`.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.
        per_year : float
            The number of rows in a year. By default, periods are counted in rows.
        storms : bool
            Count a cluster of successive extreme rows as one event, by the extremal index.

        Returns
        -------
        ConfidenceInterval
            Bounds on the mean wait.
        """
        logs = np.array(self.log_confidence_interval(confidence_level))
        if storms:
            index = storms_per_exceedance(self._ranks)
            shares, log_share = (
                np.log(index.confidence_interval(confidence_level)),
                np.log(index.estimate),
            )
            by_index = np.add.outer(shares, self.log_estimate)
            both = in_quadrature(self.log_estimate + log_share, logs + log_share, by_index)
            # Clusters may thin out above the threshold, until each row is a storm of its own.
            logs[0] = np.where(np.isfinite(self.log_estimate), both, logs + log_share)[0]
        waits = np.exp(-logs[::-1]) / as_positive(per_year, "per_year")
        return ConfidenceInterval(*map(plain, waits))


def plain(values: Any) -> Any:
    """Return a Python float for a single value, and otherwise the array."""
    return values if np.ndim(values) else float(values)


def _underflows(logs: Any) -> np.ndarray:
    return np.asarray((logs <= _LEAST_LOG) & (logs > -np.inf))


def _from_log(logs: Any) -> Any:
    if _underflows(logs).any():
        raise AccuracyError(
            f"exp({np.min(logs):.6g}) is too small for a float; use log_estimate and "
            "log_confidence_interval"
        )
    return plain(from_log(logs))
