"""The rates of Archimedean copulas with φ(0) infinite, at every point of the cube.

The mass of a small box is a derivative of ψ at the sum of the φ(u_i), times the rise of φ along
each side that does not start at 0. Sides that do start at 0 send that sum to infinity.
"""

import itertools
import math
from abc import abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import sympy as sp

from pointproc.copulas.archimedean.generator import Archimedean
from pointproc.copulas.copula import Ranges
from pointproc.copulas.family import Family, as_parameter, at_centre, in_symbols
from pointproc.errors import TooLarge
from pointproc.numerics.symbolic.exact import Centre, power
from pointproc.rates import Rate, rate_of
from pointproc.rates.rate import undecided
from pointproc.rates.symbolic.cones import directions

_MOST_JOINT_AXES = 12


class Far(NamedTuple):
    """A derivative of ψ, as some sides at 0 shrink: ``factor h**index L**log_power shape(t)``."""

    index: sp.Expr
    factor: sp.Expr
    shape: sp.Expr
    log_power: sp.Expr = sp.S.Zero
    intensity: sp.Expr | None = None
    remote: bool = False


class StrictFamily(Family, Archimedean):
    """A built-in Archimedean family with one parameter."""

    theta: sp.Expr
    _assumes_condition = False  # whether a symbol may be taken to meet it

    @property
    @abstractmethod
    def _condition(self) -> sp.Basic:
        """What the parameter must meet for the rates below to hold."""

    @property
    def _upper_power(self) -> sp.Expr:
        """The β for which φ(1 - x) is of order x**β. Unless it is 1, the constant is 1."""
        return sp.S.One

    def _slope(self, u: sp.Expr) -> sp.Expr:
        x = sp.Dummy()
        return -self.generator(x).diff(x).xreplace({x: u})

    def _derivative(self, order: int, level: sp.Expr) -> sp.Expr:
        """Return the size of a derivative of ψ."""
        t = sp.Dummy()
        return (-1) ** order * self.inverse(t).diff(t, order).xreplace({t: level})

    @abstractmethod
    def _far(self, order: int, level: sp.Expr, t: list[sp.Symbol]) -> Far:
        """Return a derivative of ψ at ``level + Σ φ(h t)``."""

    def _declared_rate(self, at: Centre) -> Rate | None:
        conditions = undecided([self._condition])
        if sp.false in conditions or (conditions and not self._assumes_condition):
            return None
        point = in_symbols(at)
        return at_centre(
            replace(self._rate_at(point), conditions=conditions), point, at, self.theta
        )

    def _rate_at(self, point: tuple[sp.Expr, ...]) -> Rate:
        axes = list(zip(point, directions(self.dim), strict=True))
        rising = [(x, t, self._upper_power if x == 1 else sp.S.One) for x, t in axes if x != 0]
        level = sp.Add(*(self.generator(x) for x, _, _ in rising if x != 1))
        if lower := [t for x, t in axes if x == 0]:
            far = self._far(len(rising), level, lower)
        else:
            far = Far(sp.S.Zero, self._derivative(self.dim, level), sp.S.One)
        rises = sp.Mul(*(power(t, beta) for _, t, beta in rising))
        slopes = sp.Mul(*(beta * power(t, beta - 1) for _, t, beta in rising))
        far_intensity = far.shape.diff(*lower) if lower and far.intensity is None else far.intensity
        return rate_of(
            far.index + sum(beta for _, _, beta in rising),
            far.factor * sp.Mul(*(self._slope(x) for x, _, beta in rising if beta == 1)),
            far.shape * rises,
            self.dim,
            log_power=far.log_power,
            intensity=(far_intensity or 1) * slopes,
            remote=far.remote,
        )


class LogisticFamily(StrictFamily):
    """A family in which φ(1 - x) is near x**θ, for θ from 1, which is independence."""

    _assumes_condition = True
    ranges: ClassVar[Ranges] = {"theta": (1, math.inf)}

    def __init__(self, theta: Any, dim: int = 2) -> None:
        super().__init__(dim)
        self.theta = as_parameter(theta, "theta", 1)

    @property
    def _is_product(self) -> bool:
        return bool(self.theta == 1)

    @property
    def _condition(self) -> sp.Basic:
        return self.theta > 1

    @property
    def _upper_power(self) -> sp.Expr:
        return self.theta

    def _rate_at(self, point: tuple[sp.Expr, ...]) -> Rate:
        is_upper = all(x == 1 for x in point)
        return _logistic_rate(self.theta, self.dim) if is_upper else super()._rate_at(point)


def _logistic_rate(theta: sp.Expr, dim: int) -> Rate:
    """Return the rate at an upper corner whose margins have the tail ``(Σ t**θ)**(1/θ)``."""
    if dim > _MOST_JOINT_AXES:
        raise TooLarge(f"W would have 2^{dim} terms; the limit is 2^{_MOST_JOINT_AXES}")
    t = directions(dim)
    subsets = (itertools.combinations(t, size) for size in range(2, dim + 1))
    unions = (
        (-1) ** (len(axes) + 1) * power(sp.Add(*(power(x, theta) for x in axes)), 1 / theta)
        for axes in itertools.chain(*subsets)
    )
    intensity = sp.prod(k * theta - 1 for k in range(1, dim)) * power(sp.prod(t), theta - 1)
    intensity *= power(sum(power(x, theta) for x in t), 1 / theta - dim)
    return rate_of(1, 1, sp.Add(*t, *unions), dim, intensity=intensity)
