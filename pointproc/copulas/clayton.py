"""The Clayton copula."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from pointproc.checks import Floats, as_count
from pointproc.copulas.copula import Copula, log_both_ways
from pointproc.measures import Measure
from pointproc.measures.rays import Ray
from pointproc.numerics.exact import Centre, exact, power
from pointproc.numerics.integrand import Integrand
from pointproc.numerics.logspace import log_expm1, log_log1p, log_one_minus_exp


class Clayton(Copula):
    """The copula ``C(u) = max(sum(u_i**-theta) - d + 1, 0)**(-1/theta)``.

    Parameters
    ----------
    theta : number
        At least -1/(d - 1). Zero is independence; above it the lower corner is tail dependent.
    dim : int
        The dimension d.

    Examples
    --------
    >>> round(Clayton(200).cdf((0.01, 0.01)), 14)
    0.00996540262828
    """

    def __init__(self, theta: Any, dim: int = 2) -> None:
        self.theta = exact(theta, "theta")
        self._dim = as_count(dim, "dim", least=2)
        if self.theta.is_infinite or (self.theta * (self._dim - 1) + 1).is_negative:
            raise ValueError(f"theta must be finite and at least -1/{self._dim - 1}, not {theta}")

    def formula(self, *u: sp.Symbol) -> sp.Expr:
        if self.theta == 0:
            return sp.prod(u)
        total = sum(power(x, -self.theta) for x in u) - len(u) + 1
        return power(total if self.theta.is_positive else sp.Max(total, 0), -1 / self.theta)

    @cached_property
    def _is_frailty(self) -> bool:
        """Whether the coordinates are independent given a Gamma(1/theta) variable."""
        return bool(self.theta.is_number and self.theta > 0)

    @property
    def has_density(self) -> bool:
        return bool(self.theta * (self.dim - 1) + 1 != 0)

    def _log_total(self, log_u: Floats) -> Floats:
        """Return the logarithm of ``sum(u**-theta) - d + 1``, which is 1 + a sum of positives."""
        with np.errstate(divide="ignore"):
            excess = log_expm1(np.log(-float(self.theta) * log_u))
        return np.logaddexp(0, np.logaddexp.reduce(excess, axis=-1))

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        if not self._is_frailty:
            return super().log_density(at, offset)
        theta, (log_u, _) = float(self.theta), log_both_ways(at, offset)
        if ((zeros := (log_u == -np.inf).sum(axis=1)) == self.dim).any():
            raise ValueError("the Clayton density has no limit at the origin")
        log_u = np.where(zeros[:, None], 0.0, log_u)
        level = np.log1p(theta * np.arange(self.dim)).sum() - (1 + theta) * log_u.sum(axis=1)
        return np.where(zeros, -np.inf, level - (1 / theta + self.dim) * self._log_total(log_u))

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        return [[sp.S.Zero]] * self.dim if self._is_frailty else super().knots(at)

    def integrand(self, ray: Ray) -> Integrand:
        return Measure.integrand(self, ray) if self._is_frailty else super().integrand(ray)

    def _log_spans(self, at: Centre, low: Floats, high: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the logs of the top corner, of the total there, and of each side's share x.

        Given the frailty V, a side holds its coordinate with odds ``1 - exp(-V x)``.
        """
        theta = float(self.theta)
        (log_low, _), (log_high, _) = log_both_ways(at, low), log_both_ways(at, high)
        total = self._log_total(log_high)
        growth = np.log(theta) + log_log1p(np.log(high - low) - log_low)
        return log_high, total, log_expm1(growth) - theta * log_high - total[..., None]

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        if not self._is_frailty or self.dim > 2:
            return super().log_box(at, low, high)
        with np.errstate(all="ignore"):
            _, total, spans = self._log_spans(at, low, high)
            shape = 1 / float(self.theta)
            # With A = (1 + x)**-shape and B likewise, inclusion-exclusion is (1 - A)(1 - B) plus
            # (1 + x + y)**-shape - A B, and both parts are positive.
            apart = log_one_minus_exp(np.log(shape) + log_log1p(spans)).sum(axis=1)
            both = np.logaddexp(0, np.logaddexp(*spans.T))
            gain = np.log(shape) + log_log1p(spans.sum(axis=1) - both)
            together = np.where(both < np.inf, log_one_minus_exp(gain) - shape * both, -np.inf)
        return np.logaddexp(apart, together) - shape * total

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        if not self._is_frailty:
            return super().draw(at, low, high, size, rng)
        theta = float(self.theta)
        with np.errstate(all="ignore"):
            log_high, total, spans = self._log_spans(at, low, high)
            log_v = _log_frailties(1 / theta, spans, size, rng)[:, None]
            # Each coordinate's share is then exponential with rate V, cut off at x.
            log_p = log_one_minus_exp(log_v + spans) - rng.exponential(size=(size, self.dim))
            log_wait = np.where(log_p < -40, log_p, np.log(-np.log1p(-np.exp(log_p))))
            drop = np.logaddexp(0, log_wait - log_v + total + theta * log_high) / theta
        near_top = high + np.exp(log_high) * np.expm1(-drop)
        return np.where(drop < 0.5, near_top, np.exp(log_high - drop) - np.asarray(at))

    def _key(self) -> Any:
        return self.theta, self._dim

    def __repr__(self) -> str:
        return f"Clayton(theta={self.theta}, dim={self._dim})"


def _log_frailties(shape: float, spans: Floats, size: int, rng: np.random.Generator) -> Floats:
    """Draw log V from the Gamma density times ``prod(1 - exp(-V x))``, by rejection.

    A factor is at most 1 and at most V x. The bound V x, which adds one to the shape, is used on
    the narrow sides, for as long as it shrinks the envelope.
    """
    spans = np.sort(spans)
    narrow = int((spans + np.log(shape + np.arange(len(spans))) < 0).sum())
    found = np.empty(0)
    while len(found) < size:
        tries = min(2 * (size - len(found)) + 64, 2**18)
        # Boosting the shape by one keeps a tiny Gamma variable from underflowing.
        log_v = np.log(rng.gamma(shape + narrow + 1, size=tries))
        log_v -= rng.exponential(size=tries) / (shape + narrow)
        scaled = log_v[:, None] + spans
        log_odds = log_one_minus_exp(scaled).sum(axis=1) - scaled[:, :narrow].sum(axis=1)
        found = np.r_[found, log_v[log_odds > -rng.exponential(size=tries)]]
    return found[:size]
