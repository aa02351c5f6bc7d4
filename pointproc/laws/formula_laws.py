"""Laws that a user states as a SymPy formula."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import sympy as sp

from pointproc.errors import AccuracyError
from pointproc.geometry import Rectangles
from pointproc.laws.law import Law
from pointproc.measures import CdfMeasure, DensityMeasure
from pointproc.measures.cumulative import value_at
from pointproc.numerics.symbolic.exact import Centre

_TOTAL_TOLERANCE = 1e-8


class DensityLaw(Law, DensityMeasure):
    """The law with a given density.

    Parameters
    ----------
    expr : sympy.Expr
        The density on the support. It may vanish, jump or have poles.
    support : mapping
        From each coordinate's symbol to ``(low, high)``, in the order of the coordinates.

    Raises
    ------
    ValueError
        If the density is negative somewhere, or does not integrate to one.

    Examples
    --------
    >>> x, y = sp.symbols("x y")
    >>> law = DensityLaw(x + y, {x: (0, 1), y: (0, 1)})
    >>> law.mass(at=(0, 0), offset=(1e-3, 1e-3))
    1e-09
    """

    def __init__(self, expr: Any, support: Mapping[sp.Symbol, tuple[Any, Any]]) -> None:
        super().__init__(expr, support)
        if not self.parameters:
            self.require_non_negative()
            require_total_of_one(self, "the density")

    @property
    def _stated_kind(self) -> type[DensityMeasure]:
        return DensityLaw

    @property
    def symbolic(self) -> DensityMeasure:
        return self


class CdfLaw(Law, CdfMeasure):
    """The law with a given distribution function. It may be singular, but has no atoms.

    Parameters
    ----------
    expr : sympy.Expr
        The distribution function inside the support.
    support : mapping
        From each coordinate's symbol to ``(low, high)``, in the order of the coordinates.

    Raises
    ------
    ValueError
        If the formula jumps, gives a box negative mass, or does not run from 0 to 1.

    Examples
    --------
    >>> x, y = sp.symbols("x y")
    >>> diagonal = CdfLaw(sp.Min(x, y), {x: (0, 1), y: (0, 1)})
    >>> diagonal.mass(at=(1, 1), offset=(-2e-9, -1e-9))
    1e-09
    """

    def __init__(self, expr: Any, support: Mapping[sp.Symbol, tuple[Any, Any]]) -> None:
        super().__init__(expr, support)
        if self.expr.has(sp.floor) and (self.parameters or not self.has_density):
            raise ValueError(f"{self} is a step function; discrete laws are not supported")
        if not self.parameters:
            require_total_of_one(self, "the distribution function")
            self.require_non_negative()
            for axis in range(self.dim):
                self._require_continuous_margin(axis)

    @property
    def _stated_kind(self) -> type[CdfMeasure]:
        return CdfLaw

    @property
    def symbolic(self) -> CdfMeasure:
        return self

    def _require_continuous_margin(self, axis: int) -> None:
        """Refuse mass that stays in ever thinner slabs, at a knot or out at infinity."""
        variable, ends = self.variables[axis], self.bounds[axis]
        corner = tuple(variable if k == axis else high for k, (_, high) in enumerate(self.bounds))
        margin = CdfMeasure(value_at(self.expr, self.bounds, corner), {variable: ends})
        thin = np.array([[1e-150], [1e-300]])
        slabs = [(knot, Rectangles(-thin, thin)) for knot in margin.knots(Centre.origin(1))[0]]
        if ends[0] == -sp.oo:
            slabs.append((sp.S.Zero, Rectangles(-np.inf * thin, -1 / thin)))
        for knot, slab in slabs:
            slab = slab.clip(*margin.extent(at := Centre((knot,))))
            logs = margin.log_box_to(at, slab.low, slab.high, np.full(2, np.log(1e-11)))
            if logs[1] > max(logs[0] - 0.01, np.log(1e-9)):
                where = knot if slab.low[0, 0] > -np.inf else "-oo"
                raise ValueError(
                    f"{self} is not a continuous distribution function: it jumps by "
                    f"{np.exp(logs[1]):.3g} at {where}. Discrete laws are not supported"
                )


def require_total_of_one(law: Law, what: str) -> None:
    """Raise unless the law's mass adds up to one."""
    origin = Centre.origin(law.dim)
    try:
        total = np.exp(law.log_masses(origin, Rectangles.whole(law.dim))[0])
    except AccuracyError as error:
        raise AccuracyError(
            f"the total mass of {law} is infinite or out of reach: {error}"
        ) from None
    if abs(total - 1) > _TOTAL_TOLERANCE:
        raise ValueError(f"{what} must integrate to one, but {law} has total mass {total:.10g}")
