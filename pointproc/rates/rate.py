"""The rate at which a law's mass vanishes at a point."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from pointproc.checks import as_rows, one_or_many
from pointproc.geometry import Rectangles
from pointproc.measures import CdfMeasure, DensityMeasure, Measure, PowerMeasure
from pointproc.measures.cumulative import mixed_derivative
from pointproc.numerics.exact import Centre, evaluate
from pointproc.numerics.logspace import from_log
from pointproc.rates.cones import directions

_H = sp.Symbol("h", positive=True)


@dataclass(frozen=True)
class Rate:
    """How the mass of a small box at a centre depends on its size and shape.

    The box with sides ``h * t`` has mass asymptotic, as h falls to 0, to::

        constant * h**index * (-log h)**log_power * W(t)

    Attributes
    ----------
    index, log_power, constant : sympy.Expr
        As in the formula.
    W : sympy.Expr
        A function of the positive symbols ``t1, ..., td``, homogeneous of order ``index``, with
        W(1, ..., 1) = 1. It is an ``Integral`` where no closed form was found.
    dim : int
        The dimension d.
    density : sympy.Expr or None
        The density of W, where that was derived first.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> rate = pp.as_law(stats.beta(2, 3)).rate(at=1, orthant=-1)
    >>> rate
    Rate(index=3, log_power=0, constant=4, W=t1**3)
    >>> rate.intensity, rate(2.0)
    (3*t1**2, 8.0)
    """

    index: sp.Expr
    log_power: sp.Expr
    constant: sp.Expr
    W: sp.Expr
    dim: int = field(repr=False)
    density: sp.Expr | None = field(default=None, repr=False, compare=False)

    @property
    def variables(self) -> tuple[sp.Symbol, ...]:
        """The symbols ``t1, ..., td``."""
        return directions(self.dim)

    @cached_property
    def intensity(self) -> sp.Expr:
        """The mixed derivative of W. If W is singular, it carries only part of the mass."""
        if self.density is not None:
            return self.density
        return sp.factor_terms(mixed_derivative(self.W, self.variables))

    @cached_property
    def singular(self) -> bool:
        """Whether some of the mass of W lies on a set of no volume."""
        if self.density is not None or self.dim == 1:
            return False
        if any(self.W.xreplace({t: 0}) not in (0, sp.nan) for t in self.variables):
            return True  # mass on a face
        return not CdfMeasure(self.W, dict.fromkeys(self.variables, (0, 1))).has_density

    @cached_property
    def measure(self) -> Measure:
        """The measure on the positive orthant that gives [0, t] the mass W(t)."""
        powers = self.W.as_powers_dict()
        if set(powers) == set(self.variables) and all(x.is_number for x in powers.values()):
            return PowerMeasure([powers[t] for t in self.variables])
        orthant = dict.fromkeys(self.variables, (0, sp.oo))
        if self.W.has(sp.Integral):
            return DensityMeasure(self.intensity, orthant)
        return _LimitMeasure(self.W, orthant, self)

    @property
    def asymptote(self) -> sp.Expr:
        """The leading term of the mass of the cube with side ``h``."""
        return self.constant * _H**self.index * (-sp.log(_H)) ** self.log_power

    def __call__(self, t: ArrayLike) -> Any:
        """Return W at one point of shape ``(d,)``, or at the rows of an ``(m, d)`` array."""
        corners, single = as_rows(t, self.dim, "t", infinite=False)
        if (corners < 0).any():
            raise ValueError("W takes the lengths of the sides, which cannot be negative")
        return one_or_many(from_log(self.log_W(corners)), single)

    def log_W(self, corners: np.ndarray) -> np.ndarray:
        """Return the logarithm of W at the rows of an array."""
        return self.measure.log_masses(Centre.origin(self.dim), Rectangles.between(corners))

    @cached_property
    def log_constant(self) -> float:
        """The logarithm of the constant, which may itself be past the range of floats."""
        return float(sp.log(evaluate(self.constant)))

    def latex(self) -> str:
        """Return the rate as LaTeX, without dollar signs."""
        return rf"F(B_h) \sim {sp.latex(self.asymptote)},\quad W(t) = {sp.latex(self.W)}"

    def _repr_latex_(self) -> str:
        return f"${self.latex()}$"


class _LimitMeasure(CdfMeasure):
    """W as a distribution function. Its total mass is infinite, so the rate judges its density."""

    def __init__(self, W: sp.Expr, orthant: dict[sp.Symbol, Any], rate: Rate) -> None:
        super().__init__(W, orthant)
        self._rate = rate

    @cached_property
    def _density(self) -> DensityMeasure:
        return DensityMeasure(self._rate.intensity, dict.fromkeys(self._rate.variables, (0, sp.oo)))

    @cached_property
    def has_density(self) -> bool:
        return not self._rate.singular
