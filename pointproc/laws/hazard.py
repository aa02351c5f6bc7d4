"""A lifetime given by its hazard, with the likelihood and the residuals of a single jump."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pointproc._util.checks import Booleans, Floats, as_rows, one_or_many
from pointproc._util.frozen import cached_property
from pointproc.laws.law import Law
from pointproc.measures import Support
from pointproc.numerics.evaluation.logspace import log_one_minus_exp, log_subtract
from pointproc.numerics.symbolic.exact import Centre

_NODES, _WEIGHTS = special.roots_sh_legendre(48)
_NARROW = 1e-4  # a rise in log H below which the difference of two values of H loses digits
_TINY, _HUGE = np.finfo(float).tiny, np.finfo(float).max
_GRID = np.geomspace(1e-300, 1e300, 6001)


class HazardLaw(Law):
    """The law on (0, ∞) with ``P(T > t) = exp(-H(t))``.

    H is the compensator of the single jump at T, until it happens. A subclass gives
    :meth:`log_cumulative_hazard` and :meth:`log_hazard`, both for arrays of any shape. Masses,
    draws, rates and compensators follow, and so do the likelihood and residuals of data.

    The two are checked against each other. Write them in logarithms throughout, as
    ``3 * log(t)`` for ``log(t**3)``: a value that overflows or underflows is taken at its word.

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
    def logpdf(self, points: ArrayLike) -> Any:
        """Return ``log h(t) - H(t)``.

        Parameters
        ----------
        points : array_like of shape (m,) or (m, 1)
            Times.

        Returns
        -------
        float or ndarray of shape (m,)
            The log densities.
        """
        self._require_consistent()
        rows, single = as_rows(points, 1, "points")
        t = np.clip(rows[:, 0], _TINY, _HUGE)
        cumulative = np.exp(self.log_cumulative_hazard(t))
        logs = jump_log_likelihood(self.log_hazard(t), cumulative, True)
        return one_or_many(
            np.where((rows[:, 0] >= 0) & (cumulative < np.inf), logs, -np.inf), single
        )

    @np.errstate(all="ignore")
    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        """Survive to the start, and then jump within the rise of H."""
        self._require_consistent()
        start, stop = at[0] + low[:, 0], at[0] + high[:, 0]
        before, after = self._log_cumulative(start), self._log_cumulative(stop)
        log_jump = log_one_minus_exp(log_subtract(after, before))
        logs = np.where((after > -np.inf) & (before < np.inf), log_jump - np.exp(before), -np.inf)
        is_rounded = np.spacing(stop) * (at[0] != 0) > 1e-10 * (high - low)[:, 0]
        # A formula such as exp(t) - 1 loses the digits of a small H, and the hazard keeps them.
        if (is_small := (after < np.log(1e-6)) & (stop > 1e-290)).any():
            is_rounded[is_small] |= self._mismatch(stop[is_small], 1e-4) > 1e-5
        if (is_close := (after - before < _NARROW) | is_rounded).any():
            logs[is_close] = super().log_box(at, low[is_close], high[is_close])
        return logs

    def _require_consistent(self) -> None:
        if self._fault:
            raise ValueError(self._fault)

    @cached_property
    @np.errstate(all="ignore")
    def _fault(self) -> str:
        """What is wrong, unless H runs from 0 to infinity and the hazard is its derivative."""
        logs = self.log_cumulative_hazard(_GRID)
        known = logs[~np.isnan(logs)]
        if known[0] > np.log(1e-9) and known[1] - known[0] < 1e-9:
            return f"H must start from 0, but it starts from {np.exp(known[0]):.6g}"
        if known[-1] < np.log(25) and known[-1] - known[-2] < 1e-9:
            return (
                f"H must grow without bound, but it stops at {np.exp(known[-1]):.6g}. To model "
                "units that never fail, thin the process of those that do"
            )
        # A jump of the hazard may spoil one of these differences.
        levels, reached = np.linspace(-3, 3.5, 41), np.fmax.accumulate(logs).clip(-9, 9)
        t = np.unique(np.exp(np.interp(levels, reached, np.log(_GRID))))
        if np.count_nonzero((errors := self._mismatch(t, 1e-6)) > 1e-3) > 1:
            return f"the hazard is not the derivative of H, as at t = {t[np.nanargmax(errors)]:.6g}"
        return self._jump_between(t[:-1], t[1:])

    def _jump_between(self, start: Floats, stop: Floats) -> str:
        """Halve each stretch towards its larger rise of H. Only at a jump does the rise stay."""
        rises = []
        for _ in range(40):
            middle = (start + stop) / 2
            left, right = np.diff(
                np.exp(self._log_cumulative(np.array([start, middle, stop]))), axis=0
            )
            start, stop = np.where(left > right, [start, middle], [middle, stop])
            rises.append(np.maximum(left, right))
        is_jump = (rises[-1] > np.maximum(0.99 * rises[-10], 1e-8)) & np.isfinite(rises[-1])
        if is_jump.any():
            return f"H jumps at t = {stop[is_jump][0]:.6g}; laws with atoms are not supported"
        return ""

    def _mismatch(self, t: Floats, step: float) -> Floats:
        """Return the log ratio, in size, of a central difference of H to the hazard."""
        before, after = (self._log_cumulative(t * (1 + x)) for x in (-step, step))
        return np.abs(log_subtract(after, before) - np.log(2 * step * t) - self.log_hazard(t))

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
        if not (scale > 0).all():
            raise ValueError("each spread must be positive; the residual of an exact time is H(t)")
        low = np.maximum(mean - 16 * scale, 0)
        width = np.maximum(mean, 0) + 16 * scale - low
        times = low + width * _NODES[:, None] ** 2  # crowded at zero, where H has a cusp
        odds = np.exp(-np.abs(times - mean) / scale)
        masses = 2 * (_WEIGHTS * _NODES)[:, None] * width / scale * odds / (1 + odds) ** 2
        cumulative = np.exp(np.minimum(np.add(log_risk, self.log_cumulative_hazard(times)), 700))
        earlier = (masses * -np.expm1(-cumulative)).sum(axis=0)
        later = special.logsumexp(-cumulative, b=masses, axis=0)
        with np.errstate(divide="ignore"):
            log_odds = np.log(earlier) - np.logaddexp(later, special.log_expit(-mean / scale))
        return np.logaddexp(0, log_odds)


def jump_log_likelihood(log_hazard: Floats, cumulative: Floats, seen: Booleans | bool) -> Floats:
    """Return ``log h(t) - H(t)`` for a jump seen at t, and ``-H(t)`` for one censored there."""
    return seen * log_hazard - cumulative
