"""Independence, and the two extremes of dependence."""

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc.copulas.copula import Rotated
from pointproc.copulas.family import Family, as_dimension
from pointproc.errors import NoMass
from pointproc.geometry import Orthant
from pointproc.numerics.evaluation.arithmetic import Arithmetic, Values
from pointproc.numerics.symbolic.exact import Centre, difference
from pointproc.rates import Rate, rate_of
from pointproc.rates.symbolic.cones import directions


class Independence(Family):
    """The copula ``C(u) = prod(u_i)``, in ``dim`` dimensions.

    Parameters
    ----------
    dim : int
        The dimension d.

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


class Comonotone(Family):
    """The copula ``C(u) = min(u_i)`` of equal coordinates, in ``dim`` dimensions.

    Parameters
    ----------
    dim : int
        The dimension d.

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
    def has_density(self) -> bool:
        return False

    def _stretch(self, at: Centre, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Return the offsets at which the diagonal enters each box, and its length inside."""
        starts, lengths = low, np.full(len(low), np.inf)
        first, last = self.extent(at)
        for axis, (x, ends) in enumerate(zip(at.exact, low.T, strict=True)):
            shifts, entries = Centre((x,) * self.dim).offset_from(at), ends[:, None]
            starts = np.maximum(starts, shifts + entries)
            # The larger offset cancels the shift first, so that a tiny one keeps its digits.
            is_tiny = np.abs(entries) < np.abs(high)
            left = np.where(is_tiny, (high - shifts) - entries, high - (shifts + entries))
            # A side that reaches an end of the cube cuts nothing off another axis's stretch.
            is_idle = ((entries <= first[axis]) | (high >= last)) & (np.arange(self.dim) != axis)
            lengths = np.minimum(lengths, np.where(is_idle, np.inf, left).min(axis=1))
        return starts, lengths.clip(0)

    @np.errstate(divide="ignore")
    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        return np.log(self._stretch(at, low, high)[1])

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        starts, length = self._stretch(at, low[None], high[None])
        return starts + length * rng.random((size, 1))

    def _pair_cdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        return xp.minimum(u, v)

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
