"""The Farlie-Gumbel-Morgenstern copula."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import sympy as sp
from scipy import special

from pointproc._util.checks import Floats
from pointproc.copulas._backend.base import Columns
from pointproc.copulas._backend.interface import Backend
from pointproc.copulas._backend.sides import Sides, log_of
from pointproc.copulas.copula import Ranges
from pointproc.copulas.family import Family, as_parameter
from pointproc.numerics.evaluation.arithmetic import Arithmetic, Values
from pointproc.numerics.evaluation.logspace import log_add
from pointproc.numerics.symbolic.exact import Centre


class FGM(Family):
    """The Farlie-Gumbel-Morgenstern copula ``C(u, v) = u v (1 + theta (1 - u) (1 - v))``.

    Parameters
    ----------
    theta : number
        Between -1 and 1. At those ends the density vanishes at two corners.

    References
    ----------
    Nelsen (2006), *An Introduction to Copulas*, second edition.

    Examples
    --------
    >>> FGM(-1).rate(at=(0, 0), orthant=(1, 1)).W
    t1*t2*(t1 + t2)/2
    """

    ranges: ClassVar[Ranges] = {"theta": (-1, 1)}

    def __init__(self, theta: Any) -> None:
        self.theta = as_parameter(theta, "theta", -1, 1)

    def formula(self, *u: sp.Symbol) -> sp.Expr:
        return u[0] * u[1] * (1 + self.theta * (1 - u[0]) * (1 - u[1]))

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        return [[], []]

    def _own_backend(self) -> Backend:
        return _Bilinear(self.theta)

    def _pair_cdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        return u * v * (self._beside_one[1] - self._theta * (u + v * (1 - u)))

    def _pair_pdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        (below, above), not_u, not_v = self._beside_one, 1 - u, 1 - v
        return above * (u * v + not_u * not_v) - below * (u * not_v + not_u * v)

    def _draw_columns(self, size: int, rng: np.random.Generator) -> Columns:
        u, level = rng.random((2, size))
        tilt = self._theta * (1 - 2 * u)
        return [u, 2 * level / (1 + tilt + np.sqrt((1 + tilt) ** 2 - 4 * tilt * level))]


class _Bilinear(Backend):
    def __init__(self, theta: sp.Expr) -> None:
        with np.errstate(divide="ignore"):
            self._alike, self._unlike = np.log([float(1 + theta), float(1 - theta)])

    def log_pdf(self, logits: Sequence[Floats]) -> Floats:
        """Interpolate between the corners, where the density is 1 ± theta: nothing cancels."""
        (u, not_u), (v, not_v) = ((log_of(x), log_of(-x)) for x in logits)
        alike, unlike = log_add(u + v, not_u + not_v), log_add(u + not_v, not_u + v)
        return log_add(self._alike + alike, self._unlike + unlike)

    def log_mass(self, sides: Sides) -> Floats:
        """The mean of the density is its value at the middle."""
        return sides.width.sum(axis=1) + self.log_pdf(list(sides.lower_part(np.zeros(1)).high.T))

    def draw(self, sides: Sides, size: int, rng: np.random.Generator) -> Floats:
        """The density is a mixture of four products of triangles, which peak at the corners."""
        ends = np.concatenate([sides.low, sides.high])
        logs = self.log_pdf([ends[:, :1], ends[:, 1]]).ravel()
        corners = rng.choice(4, size, p=special.softmax(logs))
        towards = np.sqrt(rng.random((size, 2)))
        return np.where(np.column_stack(np.divmod(corners, 2)), 1, -1) * special.logit(towards)
