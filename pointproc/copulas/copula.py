"""What every copula family shares."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from pointproc.checks import Floats, as_rows, one_or_many
from pointproc.frozen import Frozen
from pointproc.geometry import Rectangles
from pointproc.laws import Law
from pointproc.measures import CdfMeasure, Support
from pointproc.measures.rays import Ray
from pointproc.measures.symbolic import symbols
from pointproc.numerics.exact import Centre
from pointproc.numerics.integrand import Integrand


class Copula(Frozen, Law):
    """A law on the unit cube with uniform margins.

    A family gives its distribution function as a SymPy ``formula``. Masses, draws and rates
    follow from it; closed forms may replace them for speed.

    Examples
    --------
    >>> class AliMikhailHaq(Copula):
    ...     def formula(self, u, v):
    ...         return u * v / (1 - (1 - u) * (1 - v))
    >>> AliMikhailHaq().rate(at=(0, 0), orthant=(1, 1)).W
    2*t1*t2/(t1 + t2)
    """

    _dim = 2

    @abstractmethod
    def formula(self, *u: sp.Symbol) -> sp.Expr:
        """Return the distribution function, in one symbol per coordinate."""

    @property
    def support(self) -> Support:
        return [(0, 1)] * self._dim

    def cdf(self, u: ArrayLike) -> Any:
        """Return C(u), at one point of shape ``(d,)`` or at the rows of an ``(m, d)`` array."""
        points, single = self._in_cube(u)
        return one_or_many(self.mass(Centre.origin(self.dim), points), single)

    def pdf(self, u: ArrayLike) -> Any:
        """Return the density, at one point or at the rows of an array."""
        points, single = self._in_cube(u)
        return one_or_many(np.exp(self.logpdf(points)), single)

    def _in_cube(self, u: ArrayLike) -> tuple[Floats, bool]:
        points, single = as_rows(u, self.dim, "u")
        if ((points < 0) | (points > 1)).any():
            raise ValueError("u must lie in the unit cube")
        return points, single

    @cached_property
    def symbolic(self) -> CdfMeasure:
        u = symbols("u", self.dim)
        return CdfMeasure(self.formula(*u), dict.fromkeys(u, (0, 1)))

    @property
    def has_density(self) -> bool:
        return self.symbolic.has_density

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        return self.symbolic.log_masses(at, Rectangles(low, high))

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        return self.symbolic.log_density(at, offset)

    def integrand(self, ray: Ray) -> Integrand:
        return self.symbolic.integrand(ray)

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        return self.symbolic.draw(at, low, high, size, rng)

    @property
    def parameters(self) -> frozenset[sp.Symbol]:
        return self.symbolic.parameters


def log_both_ways(at: Centre, offset: Floats) -> tuple[Floats, Floats]:
    """Return log u and log(1 - u) at ``u = at + offset``, each with relative accuracy."""
    u = np.asarray(at) + offset
    rest = Centre((sp.S.One,) * len(at)).offset_from(at) - offset
    with np.errstate(divide="ignore", invalid="ignore"):
        return (
            np.where(u < 0.5, np.log(u), np.log1p(-rest)),
            np.where(rest < 0.5, np.log(rest), np.log1p(-u)),
        )
