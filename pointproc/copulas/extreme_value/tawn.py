"""The asymmetric logistic copula, which fits of a joint tail use."""

import sympy as sp

from pointproc.copulas.extreme_value.pickands import ExtremeValue


class Tawn(ExtremeValue):
    """The copula ``C(u, v) = u**(1 - a) v**(1 - b) G(u**a, v**b)``, where G is Gumbel's.

    Parameters
    ----------
    theta : number
        That of G; above 1.
    a, b : number
        The share of each coordinate that G joins, in (0, 1].

    References
    ----------
    Tawn (1988), Bivariate extreme value theory: models and estimation, *Biometrika* 75.
    """

    def __init__(self, theta: float, a: float, b: float) -> None:
        self.theta, self.a, self.b = theta, a, b

    def pickands(self, w: sp.Expr) -> sp.Expr:
        first, second = self.a * (1 - w), self.b * w
        joined = (first**self.theta + second**self.theta) ** (1 / self.theta)
        return (1 - self.a) * (1 - w) + (1 - self.b) * w + joined
