"""Sets given by inequalities. SymPy is imported only when one is built."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from pointproc._util.checks import Booleans, Floats, as_count, as_positive
from pointproc._util.frozen import Frozen, cached_property
from pointproc.geometry.rectangles import Rectangles
from pointproc.geometry.sets import Cube, CurvedRegion, Region
from pointproc.geometry.tiles import Tiles


class Where(Frozen, CurvedRegion):
    """The set of points at which a SymPy condition holds. It may be unbounded.

    It combines with boxes by ``|``, ``&`` and ``-``, and ``~`` is the complement. An
    inequality fails wherever one of its sides is not real.

    Parameters
    ----------
    condition : sympy.Rel
        An inequality, or several joined by ``&``, ``|`` and ``~``.
    variables : sympy.Symbol or sequence of them
        One for each coordinate, in order.

    Examples
    --------
    >>> import pointproc as pp, sympy as sp
    >>> x, y = sp.symbols("x y")
    >>> limit = pp.PoissonLimit(pp.copulas.Independence(), at=(0, 0))
    >>> round(limit.mean(Where(x + 2 * y < 3, (x, y))), 9)
    2.25
    """

    def __init__(self, condition: Any, variables: Any) -> None:
        import sympy as sp

        self.variables = as_variables(variables)
        if not isinstance(condition, sp.logic.boolalg.Boolean) or isinstance(condition, sp.Symbol):
            raise TypeError(f"expected a SymPy inequality, such as x + y < 1, not {condition!r}")
        if free := condition.free_symbols - set(self.variables):
            raise ValueError(f"the condition has the free symbols {free}; give them values")
        if condition.has(sp.Eq, sp.Ne):
            raise ValueError("an equation gives a set with no volume; use inequalities")
        if condition.atoms(sp.core.function.AppliedUndef):
            raise ValueError(f"the condition {condition} calls an undefined function")
        self.inequality = condition

    @property
    def dim(self) -> int:
        return len(self.variables)

    def condition(self, coordinates: Sequence[Any]) -> Any:
        return self._where_real.xreplace(dict(zip(self.variables, coordinates, strict=True)))

    @cached_property
    def _where_real(self) -> Any:
        from pointproc.geometry.enclosures import where_real

        return where_real(self.inequality.to_nnf(simplify=False))

    @cached_property
    def hull(self) -> Region:
        from pointproc.geometry.enclosures import Enclosure

        # In plain floats, (x - 1)**2 < 1 begins at 6e-17, and a pole at zero has mass below that.
        return Tiles.of(Enclosure(self._where_real, self.variables, rounding=1e-15).boxes())

    def holds(self, points: Floats) -> Booleans:
        # A point at the far end of an axis is tested far out, where 0 * inf cannot arise.
        with np.errstate(all="ignore"):
            inside = _test(self.inequality, self.variables)(
                *np.where(np.isinf(points), np.sign(points) * 1e150, points).T
            )
        return np.asarray(inside & ~np.isnan(points).any(axis=1), dtype=bool)

    def __repr__(self) -> str:
        return f"Where({self.inequality}, {self.variables})"


@lru_cache(maxsize=256)
def _test(condition: Any, variables: tuple[Any, ...]) -> Callable[..., Any]:
    import sympy as sp

    if isinstance(condition, sp.logic.boolalg.BooleanFunction):  # NumPy would not broadcast these
        plain = sp.to_nnf(condition, simplify=False)
        if isinstance(plain, sp.And | sp.Or):
            combine = np.logical_and if isinstance(plain, sp.And) else np.logical_or
            tests = [_test(x, variables) for x in plain.args]
            return lambda *columns: reduce(combine, (test(*columns) for test in tests))
        condition = plain
    return sp.lambdify(variables, condition, ["scipy", "numpy"], dummify=True)


def as_variables(variables: Any) -> tuple[Any, ...]:
    """Return one SymPy symbol, or a sequence of distinct ones, as a tuple."""
    import sympy as sp

    names = tuple(variables) if isinstance(variables, Sequence | sp.Tuple) else (variables,)
    if (
        not names
        or not all(isinstance(x, sp.Symbol) for x in names)
        or len(set(names)) < len(names)
    ):
        raise TypeError(f"the variables must be distinct SymPy symbols, not {variables!r}")
    return names


class Ball(Frozen, CurvedRegion):
    """The closed Euclidean ball around the origin, which covers all orthants.

    Parameters
    ----------
    radius : float
        Positive and finite.
    dim : int
        The dimension d.

    Examples
    --------
    >>> (0.6, 0.6) in Ball(1, dim=2), (0.8, 0.8) in ~Ball(1, dim=2)
    (True, True)
    """

    def __init__(self, radius: float, dim: int = 1) -> None:
        self.radius = as_positive(radius, "radius")
        self._dim = as_count(dim, "dim", least=1)

    def _key(self) -> tuple[float, int]:
        return self.radius, self._dim

    @property
    def dim(self) -> int:
        return self._dim

    @property
    def is_curved(self) -> bool:
        return self.dim > 1

    @property
    def rectangles(self) -> Rectangles:
        return super().rectangles if self.is_curved else self.hull.rectangles

    @cached_property
    def hull(self) -> Region:
        return Cube(self.radius, self.dim)

    @property
    def volume(self) -> float:
        return math.pi ** (self.dim / 2) / math.gamma(self.dim / 2 + 1) * self.radius**self.dim

    def condition(self, coordinates: Sequence[Any]) -> Any:
        return sum(x**2 for x in coordinates) <= self.radius**2

    def holds(self, points: Floats) -> Booleans:
        return np.asarray(np.hypot.reduce(np.abs(points), axis=1) <= self.radius) & ~np.isnan(
            points[:, 0]
        )

    def __repr__(self) -> str:
        return f"Ball({self.radius}, dim={self.dim})"
