"""The Marshall-Olkin copula."""

from collections.abc import Sequence
from typing import Any

import sympy as sp

from pointproc.copulas.extreme_value.pickands import ExtremeValue
from pointproc.copulas.extreme_value.shocks import CommonShock
from pointproc.copulas.family import DEPTH, as_parameter
from pointproc.errors import NoMass
from pointproc.geometry import Orthant
from pointproc.numerics.evaluation.arithmetic import Arithmetic, Values
from pointproc.numerics.symbolic.exact import Centre, evaluate, power
from pointproc.rates import Rate, rate_of
from pointproc.rates.symbolic.cones import directions


class MarshallOlkin(CommonShock, ExtremeValue):
    """The copula ``C(u, v) = min(u**(1 - a) v, u v**(1 - b))``.

    Some of its mass lies on the curve ``u**a = v**b``, so it has no density.

    Parameters
    ----------
    a, b : number
        Between 0 and 1. If either is 0 it is independence, and if both are 1 it is comonotone.

    References
    ----------
    Nelsen (2006), *An Introduction to Copulas*, second edition.

    Examples
    --------
    >>> MarshallOlkin(1 / 3, 1 / 2).rate(at=(1, 1), orthant=(-1, -1))
    Rate(index=1, log_power=0, constant=1/3, W=3*Min(t1/3, t2/2))
    """

    def __init__(self, a: Any, b: Any) -> None:
        self.a, self.b = as_parameter(a, "a", 0, 1), as_parameter(b, "b", 0, 1)

    def pickands(self, w: sp.Expr) -> sp.Expr:
        return 1 - sp.Min(self.a * (1 - w), self.b * w)

    def formula(self, *u: sp.Symbol) -> sp.Expr:
        return sp.Min(power(u[0], 1 - self.a) * u[1], u[0] * power(u[1], 1 - self.b))

    @property
    def _shares(self) -> Sequence[sp.Expr]:
        return self.a, self.b

    @property
    def _is_product(self) -> bool:
        return bool(self.a * self.b == 0)

    def _pair_cdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        first, second = self._own.tolist()
        return xp.minimum(u**first * v, u * v**second)

    def derive_rate(self, at: Centre, orthant: Orthant) -> Rate:
        if self._is_product or self.parameters or not all(x.is_number for x in at.exact):
            return super().derive_rate(at, orthant)
        (u, v), (s, t), (a, b) = at.exact, directions(2), self._shares
        if u == v == 0:
            if a == b:
                return rate_of(2 - a, 1, self.formula(s, t), 2)
            shape = power(s, 1 - a) * t if a < b else s * power(t, 1 - b)
            remote = bool(abs(a - b) * DEPTH < 10)
            return rate_of(2 - min(a, b), 1, shape, 2, intensity=shape.diff(s, t), remote=remote)
        side = (
            v - u
            if u * v == 0
            else evaluate(sp.expand_log(b * sp.log(v) - a * sp.log(u), factor=True))
        )
        if side == 0 and orthant[0] == orthant[1]:
            return rate_of(1, power(u, 1 - a) * v, sp.Min(a * s / u, b * t / v), 2)
        # The box lies on one side of the curve, where C is a product of powers.
        x, own = (u, 1 - a) if (side or -orthant[0]) < 0 else (v, 1 - b)
        if own == 0:
            raise NoMass(f"{self} has no mass next to {at} in the orthant {orthant}")
        remote = bool(u * v == 0 and min(a, b) * DEPTH < 10)
        return rate_of(2, own * power(x, own - 1), s * t, 2, intensity=sp.S.One, remote=remote)
