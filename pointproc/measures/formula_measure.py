"""What measures given by a SymPy formula share: reading the formula and its support."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import sympy as sp

from pointproc._util.checks import Floats
from pointproc._util.frozen import Frozen
from pointproc.measures.float_residues import cancelled, has_rounded_constants
from pointproc.measures.measure import Bounds, Measure, as_bounds
from pointproc.numerics.grids import spread
from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.exact import Centre, as_values, exact, with_values
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.variables import symbols


class SymbolicMeasure(Frozen, Measure):
    """A measure given by a formula on a rectangle.

    Attributes
    ----------
    expr : sympy.Expr
        The formula, in the real symbols ``variables``.
    """

    @locked
    def __init__(self, expr: Any, support: Mapping[sp.Symbol, tuple[Any, Any]]) -> None:
        if not isinstance(support, Mapping) or not all(isinstance(x, sp.Symbol) for x in support):
            raise TypeError(f"the support maps SymPy symbols to (low, high), not {support!r}")
        formula = exact(expr, "the formula")
        if formula.atoms(sp.core.function.AppliedUndef):
            raise ValueError(f"the formula {formula} calls an undefined function")
        if formula.has(sp.DiracDelta):
            raise ValueError(f"the formula {formula} has atoms; discrete laws are not supported")
        self._support = as_bounds(list(support.values()))
        self._names = tuple(support)
        self._stated = formula
        renamed = formula.xreplace(dict(zip(support, self.variables, strict=True)))
        own_support = dict(zip(self.variables, self._support, strict=True))
        self._parameters = sp.Tuple(formula, *self._support).free_symbols - set(support)
        if sp.Tuple(*self._support).has(*support):
            raise ValueError(
                "the support must be a rectangle; for another shape, make the formula "
                "zero outside it with sympy.Piecewise"
            )
        plain = branches.unrolled(branches.in_floors(renamed), own_support)
        is_rounded = not self._parameters and has_rounded_constants(plain)
        self.expr = self._mended(plain) if is_rounded else plain

    def _mended(self, expr: sp.Expr) -> sp.Expr:
        """Return the formula without what only the rounding of its constants has put there."""
        if self.dim > 1:
            return expr
        return cancelled(expr, self.variables[0], {x: 0 for x in self.bounds[0] if x.is_finite})

    @property
    def support(self) -> Bounds:
        return self._support

    @property
    def variables(self) -> tuple[sp.Symbol, ...]:
        """The symbols that stand for the coordinates in ``expr``."""
        return symbols("x", len(self._support))

    @property
    def parameters(self) -> frozenset[sp.Symbol]:
        return frozenset(self._parameters)

    @property
    def coordinates(self) -> tuple[sp.Symbol, ...]:
        return self._names

    def subs(self, values: Mapping[sp.Symbol, Any]) -> Any:
        """Return the same kind of law or measure, with values for some of its parameters.

        Parameters
        ----------
        values : mapping
            From symbols to numbers or formulas.

        Returns
        -------
        Law or Measure
            Checked like any that is newly built.
        """
        return self._substituted(self._stated_kind, values)

    def bare(self, values: Mapping[sp.Symbol, Any]) -> Any:
        """Return the measure alone, with values for some parameters and without a law's checks."""
        if not values and type(self) is self._kind:
            return self
        return self._substituted(self._kind, values)

    @locked
    def _substituted(self, kind: type["SymbolicMeasure"], values: Mapping[sp.Symbol, Any]) -> Any:
        numbers = as_values({x: value for x, value in values.items() if x in self.parameters})
        support = with_values(sp.Tuple(*self._support), numbers)
        formula = with_values(self._stated, numbers)
        return kind(formula, dict(zip(self._names, support, strict=True)))

    @property
    def _stated_kind(self) -> type["SymbolicMeasure"]:
        """The class that reads the formula and checks it."""
        return self._kind

    @property
    @abstractmethod
    def _kind(self) -> type["SymbolicMeasure"]:
        """The class that reads the formula, without any checks of a subclass."""

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        return _knots(self.expr, self._support, tuple(abs(x) > branches.FAR for x in at))

    def _spread(self, u: Floats) -> Floats:
        return spread(u, *self.extent(Centre.origin(self.dim)))

    def _key(self) -> Any:
        return self.expr, self._support

    @locked
    def __repr__(self) -> str:
        support = dict(zip(self._names, self._support, strict=True))
        return f"{type(self).__name__}({self._stated}, {support})"


@lru_cache(maxsize=256)
@locked
def _knots(expr: sp.Expr, bounds: Bounds, is_far: tuple[bool, ...]) -> list[list[sp.Expr]]:
    """What lies near zero has no knots of its own, so it needs one if the centre is far away."""
    found = []
    for variable, (low, high), far in zip(symbols("x", len(bounds)), bounds, is_far, strict=True):
        knots = branches.knots(expr, variable, low, high)
        found.append([*knots, sp.Max(low, sp.Min(0, high))] if far else knots)
    return found
