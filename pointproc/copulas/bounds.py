"""Independence, and the two extremes of dependence."""

from collections.abc import Sequence

import numpy as np
import sympy as sp

from pointproc.checks import Floats
from pointproc.copulas.family import Family, as_dimension
from pointproc.copulas.rotated import Rotated
from pointproc.copulas.shocks import CommonShock
from pointproc.errors import NoMass
from pointproc.geometry import Orthant
from pointproc.numerics.exact import Centre, difference
from pointproc.rates import Rate, rate_of
from pointproc.rates.cones import directions


class Independence(Family):
    """The copula ``C(u) = prod(u_i)``, in ``dim`` dimensions.

    Examples
    --------
    >>> Independence(dim=3).tail_dependence()
    TailCoefficients(chi=0, chi_bar=0, eta=1/3, order=3)
    """

    def __init__(self, dim: int = 2) -> None:
        self._dim = as_dimension(dim)

    def formula(self, *u: sp.Symbol) -> sp.Expr:
        return sp.prod(u)

    @property
    def _is_product(self) -> bool:
        return True


class Comonotone(CommonShock):
    """The copula ``C(u) = min(u_i)`` of equal coordinates, in ``dim`` dimensions.

    Examples
    --------
    >>> Comonotone().mass(at=(1 / 3, 1 / 3), offset=(2e-20, -1e-20))
    0.0
    """

    def __init__(self, dim: int = 2) -> None:
        self._dim = as_dimension(dim)

    def formula(self, *u: sp.Symbol) -> sp.Expr:
        return sp.Min(*u)

    @property
    def _shares(self) -> Sequence[sp.Expr]:
        return [sp.S.One] * self.dim

    def _pair_cdf(self, u: Floats, v: Floats) -> Floats:
        return np.minimum(u, v)

    def derive_rate(self, at: Centre, orthant: Orthant) -> Rate:
        if not all(x.is_number for x in at.exact):
            return super().derive_rate(at, orthant)
        if len(set(orthant)) > 1 or any(difference(x, at.exact[0]) for x in at.exact):
            raise NoMass(f"the diagonal does not enter the orthant {orthant} at {at}")
        return rate_of(1, 1, sp.Min(*directions(self.dim)), self.dim)


class Countermonotone(Rotated):
    """The copula ``C(u, v) = max(u + v - 1, 0)``, of V = 1 - U.

    Examples
    --------
    >>> Countermonotone().tail_dependence(corner=(0, 1)).chi
    1
    """

    def __init__(self) -> None:
        super().__init__(Comonotone(), [1])

    def __repr__(self) -> str:
        return "Countermonotone()"
