"""A lifetime given by its hazard, with the likelihood and the residuals of a single jump."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pointproc._util.checks import Booleans, Floats
from pointproc.laws.law import Law
from pointproc.measures import Support
from pointproc.numerics.evaluation.logspace import log_one_minus_exp, log_subtract
from pointproc.numerics.symbolic.exact import Centre

_NODES, _WEIGHTS = special.roots_sh_legendre(48)
_NARROW = 1e-4  # a rise in log H below which the difference of two values of H loses digits
_CERTAIN = 6.0  # a log H past which the jump has happened, to 175 digits


class HazardLaw(Law):
    """The law on (0, ∞) with ``P(T > t) = exp(-H(t))``.

    H is the compensator of the single jump at T, until it happens. A subclass gives
    :meth:`log_cumulative_hazard` and :meth:`log_hazard`, both for arrays of any shape. Masses,
    draws, rates and compensators follow, and so do the likelihood and residuals of data.

    References
    ----------
    Andersen, Borgan, Gill and Keiding (1993), *Statistical Models Based on Counting Processes*,
    sections II.7 and III.2.

    Examples
    --------
    >>> class Rayleigh(HazardLaw):
    ...     def log_cumulative_hazard(self, t):
    ...         return 2 * np.log(t)
    ...     def log_hazard(self, t):
    ...         return np.log(2 * t)
    >>> round(Rayleigh().log_mass(at=30, offset=np.inf), 9)
    -900.0
    """

    @property
    def support(self) -> Support:
        return [(0, np.inf)]

    @abstractmethod
    def log_cumulative_hazard(self, t: Floats) -> Floats:
        """Return log H.

        Parameters
        ----------
        t : ndarray
            Positive and finite times.

        Returns
        -------
        ndarray
            Of the same shape.
        """

    @abstractmethod
    def log_hazard(self, t: Floats) -> Floats:
        """Return the log of the derivative of H.

        Parameters
        ----------
        t : ndarray
            Positive and finite times.

        Returns
        -------
        ndarray
            Of the same shape.
        """

    @np.errstate(all="ignore")
    def log_density(self, at: Centre, offset: Floats) -> Floats:
        t = np.maximum(at[0] + offset[:, 0], np.finfo(float).tiny)
        cumulative = np.exp(self.log_cumulative_hazard(t))
        logs = jump_log_likelihood(self.log_hazard(t), cumulative, True)
        return np.where(cumulative < np.inf, logs, -np.inf)

    @np.errstate(all="ignore")
    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        """Survive to the start, and then jump within the rise of H."""
        before, after = (self._log_cumulative(at[0] + end[:, 0]) for end in (low, high))
        log_jump = log_one_minus_exp(log_subtract(after, before))
        logs = np.where((after > -np.inf) & (before < np.inf), log_jump - np.exp(before), -np.inf)
        if (is_close := after - before < _NARROW).any():
            logs[is_close] = super().log_box(at, low[is_close], high[is_close])
        return logs

    def _log_cumulative(self, t: Floats) -> Floats:
        logs, inside = np.where(t > 0, np.inf, -np.inf), (t > 0) & (t < np.inf)
        logs[inside] = self.log_cumulative_hazard(t[inside])
        return logs

    def residuals(self, t: ArrayLike, spread: ArrayLike, log_risk: ArrayLike = 0.0) -> Floats:
        """Return the Cox-Snell residuals ``-log E[exp(-H(T))]`` of times that are known roughly.

        Under the law they are standard exponential. H is 0 below zero. The error of a time is
        taken to be logistic: beyond a sharp edge, a posterior's tail is exponential.

        Parameters
        ----------
        t : array_like of shape (n,)
            The estimates of the times.
        spread : array_like of shape (n,)
            The positive scale of each one's error.
        log_risk : array_like of shape (n,), optional
            The log of the factor by which each unit's hazard exceeds the law's.

        Returns
        -------
        ndarray of shape (n,)
            Accurate to about 1e-3.
        """
        mean, scale = np.asarray(t, dtype=float), np.asarray(spread, dtype=float)
        low = np.maximum(mean - 16 * scale, 0)
        width = np.maximum(mean, 0) + 16 * scale - low
        times = low + width * _NODES[:, None] ** 2  # crowded at zero, where H has a cusp
        odds = np.exp(-np.abs(times - mean) / scale)
        masses = 2 * (_WEIGHTS * _NODES)[:, None] * width / scale * odds / (1 + odds) ** 2
        cumulative = np.exp(
            np.minimum(np.add(log_risk, self.log_cumulative_hazard(times)), _CERTAIN)
        )
        earlier = (masses * -np.expm1(-cumulative)).sum(axis=0)
        later = (masses * np.exp(-cumulative)).sum(axis=0) + special.expit(-mean / scale)
        return np.log1p(earlier / later)


def jump_log_likelihood(log_hazard: Floats, cumulative: Floats, seen: Booleans | bool) -> Floats:
    """Return ``log h(t) - H(t)`` for a jump seen at t, and ``-H(t)`` for one censored there."""
    return seen * log_hazard - cumulative
