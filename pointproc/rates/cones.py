"""Cones of directions t, on each of which a formula keeps to one branch."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
import sympy as sp

from pointproc.checks import Floats
from pointproc.errors import RateUndecided
from pointproc.rates.series import missing_order

_PROBES = 8192


@cache
def directions(dim: int) -> tuple[sp.Symbol, ...]:
    """Return the positive symbols t1, ..., td."""
    return tuple(sp.symbols(f"t1:{dim + 1}", positive=True))


class Split(Exception):
    """A sign depends on the direction: work on each of these cones in turn."""

    def __init__(self, cones: list["Cone"]) -> None:
        self.cones = cones


@dataclass(frozen=True, eq=False)
class Cone:
    """The directions that meet some conditions, with a cloud of probes that do.

    Signs and zeros are read off the probes. A cone too thin to hold one is lost, which the
    numerical guard then notices.
    """

    conditions: tuple[sp.Rel, ...]
    probes: Floats

    @staticmethod
    @cache
    def whole(dim: int) -> "Cone":
        """Return all directions."""
        rng = np.random.default_rng(0)
        spread = np.geomspace(0.3, 12, _PROBES)[:, None]
        return Cone((), np.exp(spread * rng.standard_normal((_PROBES, dim))))

    @property
    def variables(self) -> tuple[sp.Symbol, ...]:
        """The symbols of the direction."""
        return directions(self.probes.shape[1])

    def vanishes(self, expr: sp.Expr) -> bool:
        """Return whether an expression is zero all over the cone, for all its parameters."""
        return expr == 0 or (not expr.is_Atom and _vanishes_at(expr, tuple(self.probes[0])))

    def sign(self, expr: sp.Expr) -> int:
        """Return the sign that an expression has all over the cone, or split the cone."""
        if expr.is_positive or expr.is_negative:
            return 1 if expr.is_positive else -1
        scale, shape = sp.factor_terms(expr).as_independent(*self.variables, as_Add=False)
        if not shape.free_symbols <= set(self.variables) or not (
            scale.is_number or scale.is_positive or scale.is_negative
        ):
            raise missing_order(expr, sp.S.Zero)
        if not (scale.is_positive or scale.is_negative or scale.evalf().is_real):
            raise RateUndecided(f"the formula takes the value {scale}, which is not real")
        outer = 1 if scale.is_positive or (scale.is_number and scale.evalf() > 0) else -1
        with np.errstate(all="ignore"):
            values = sp.lambdify(self.variables, shape, "scipy")(*self.probes.T)
        above, below = np.greater(values, 0), np.less(values, 0)
        if above.any() and below.any():
            sides = [(shape > 0, above), (shape < 0, below)]
            raise Split([Cone((*self.conditions, side), self.probes[rows]) for side, rows in sides])
        return outer if above.any() else -outer


@lru_cache(maxsize=4096)
def _vanishes_at(expr: sp.Expr, probe: tuple[float, ...]) -> bool:
    """What is left of a true zero is rounding, which changes with the precision."""
    point = dict(zip(directions(len(probe)), probe, strict=True))
    for rank, symbol in enumerate(sorted(expr.free_symbols - set(point), key=str)):
        point[symbol] = (-1 if symbol.is_nonpositive else 1) * (rank + 17) ** 0.7 / 3
    coarse, fine = (
        expr.xreplace({symbol: sp.Float(x, digits) for symbol, x in point.items()}).evalf(digits)
        for digits in (40, 80)
    )
    return bool(fine == 0 or (fine.is_finite and abs(fine - coarse) > 1e-8 * abs(fine)))
