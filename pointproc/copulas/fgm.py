"""The Farlie-Gumbel-Morgenstern copula."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy as sp

from pointproc.checks import Floats
from pointproc.copulas.copula import Copula, log_both_ways
from pointproc.numerics.exact import Centre, exact


class FGM(Copula):
    """The copula ``C(u, v) = u v (1 + theta (1 - u) (1 - v))``.

    Parameters
    ----------
    theta : number
        Between -1 and 1. At those ends the density vanishes at two corners.

    Examples
    --------
    >>> FGM(-1).rate(at=(0, 0), orthant=(1, 1)).W
    t1*t2*(t1 + t2)/2
    """

    def __init__(self, theta: Any) -> None:
        self.theta = exact(theta, "theta")
        if (abs(self.theta) - 1).is_extended_positive:
            raise ValueError(f"theta must lie between -1 and 1, not {theta}")

    def formula(self, *u: sp.Symbol) -> sp.Expr:
        return u[0] * u[1] * (1 + self.theta * (1 - u[0]) * (1 - u[1]))

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        return [[], []]

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        return self._log_density(*log_both_ways(at, offset))

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        # The density is bilinear, so its mean is its value at the middle.
        middle = np.logaddexp(log_both_ways(at, low), log_both_ways(at, high)) - np.log(2)
        return np.log(high - low).sum(axis=1) + self._log_density(*middle)

    def _log_density(self, log_u: Floats, log_rest: Floats) -> Floats:
        """Interpolate between the corners, where the density is 1 ± theta: nothing cancels."""
        alike = np.logaddexp(log_u.sum(axis=1), log_rest.sum(axis=1))
        unlike = np.logaddexp(*(log_u + log_rest[:, ::-1]).T)
        with np.errstate(divide="ignore"):
            plus, minus = np.log([float(1 + self.theta), float(1 - self.theta)])
        return np.logaddexp(plus + alike, minus + unlike)
