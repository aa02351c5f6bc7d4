"""The coefficients of tail dependence, read off the rate at a corner."""

from dataclasses import dataclass

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from pointproc._util.checks import as_floats
from pointproc.errors import NoMass, RateUndecided, VanishesRapidly
from pointproc.laws import Law
from pointproc.numerics.symbolic.exact import printed
from pointproc.numerics.symbolic.locking import locked


@dataclass(frozen=True, repr=False)
class TailCoefficients:
    """How fast the cube of side h at a corner of a copula empties: its mass is about h**order.

    Attributes
    ----------
    chi : sympy.Expr
        The limit of mass / h. It is positive under asymptotic dependence.
    chi_bar : sympy.Expr
        ``(d eta - 1) / (d - 1)``: 0 under independence, and 1 under asymptotic dependence.
    eta : sympy.Expr
        Ledford and Tawn's coefficient, ``1 / order``.
    order : sympy.Expr
        The rate's index; infinite if the corner is empty, or empties faster than every power.
    """

    chi: sp.Expr
    chi_bar: sp.Expr
    eta: sp.Expr
    order: sp.Expr

    def __repr__(self) -> str:
        return f"TailCoefficients({', '.join(f'{k}={printed(x)}' for k, x in vars(self).items())})"

    @classmethod
    @locked
    def of(cls, copula: Law, corner: ArrayLike) -> "TailCoefficients":
        """Return the coefficients at a corner of 0s and 1s."""
        ends = as_floats(corner, "the corner")
        if ends.shape != (copula.dim,) or not np.isin(ends, (0, 1)).all():
            raise ValueError(f"a corner is {copula.dim} numbers, each 0 or 1, not {corner!r}")
        try:
            rate = copula.rate(ends, 1 - 2 * ends.astype(int))
        except (NoMass, VanishesRapidly):
            order, chi = sp.oo, sp.S.Zero
        else:
            order = rate.index
            if order.is_number and 0 < abs(order - 1) < 1e-13:
                raise RateUndecided(
                    f"the tail order of {copula} is within rounding of 1. Give its parameters "
                    "as sympy.Rational, so that its exponents cancel exactly"
                )
            chi = rate.constant if order == 1 and rate.log_power == 0 else sp.S.Zero
        return cls(chi, sp.cancel((copula.dim / order - 1) / (copula.dim - 1)), 1 / order, order)
