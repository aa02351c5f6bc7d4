"""Cones of directions t, on each of which a formula keeps to one branch."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
import sympy as sp

from pointproc._util.checks import Booleans, Floats
from pointproc.errors import RateUndecided
from pointproc.rates.symbolic.series import missing_order

_PROBES, _SETTINGS = 8192, 32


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

    dim: int
    conditions: tuple[sp.Rel, ...]
    members: Booleans  # which of the probes

    @staticmethod
    def whole(dim: int) -> "Cone":
        """Return all directions."""
        return Cone(dim, (), np.ones(_PROBES, dtype=bool))

    @property
    def variables(self) -> tuple[sp.Symbol, ...]:
        """The symbols of the direction."""
        return directions(self.dim)

    def vanishes(self, expr: sp.Expr) -> bool:
        """Return whether an expression is zero all over the cone, for all its parameters."""
        probe = tuple(_probes(self.dim)[self.members.argmax()])
        return expr == 0 or (not expr.is_Atom and _vanishes_at(expr, probe))

    def sign(self, expr: sp.Expr) -> int:
        """Return the sign that an expression has all over the cone, or split the cone."""
        if expr.is_positive or expr.is_negative:
            return 1 if expr.is_positive else -1
        scale, shape = sp.factor_terms(expr).as_independent(*self.variables, as_Add=False)
        if not (scale.is_positive or scale.is_negative) and scale.free_symbols:
            raise missing_order(expr, sp.S.Zero)
        if not (scale.is_positive or scale.is_negative or scale.evalf().is_real):
            raise RateUndecided(f"the formula takes the value {scale}, which is not real")
        outer = 1 if scale.is_positive or (scale.is_number and scale.evalf() > 0) else -1
        signs = _signs_at_probes(shape, self.dim)
        above, below = self.members & (signs > 0), self.members & (signs < 0)
        if above.any() and below.any():
            sides = [(shape > 0, above), (shape < 0, below)]
            raise Split([Cone(self.dim, (*self.conditions, side), rows) for side, rows in sides])
        return outer if above.any() else -outer


@cache
def _probes(dim: int) -> Floats:
    rng = np.random.default_rng(0)
    return np.exp(np.geomspace(0.3, 12, _PROBES)[:, None] * rng.standard_normal((_PROBES, dim)))


@lru_cache(maxsize=1024)
def _signs_at_probes(expr: sp.Expr, dim: int) -> Floats:
    """A parameter may move the edge between two cones, but may not decide which one there is."""
    parameters = sorted(expr.free_symbols - set(directions(dim)), key=str)
    settings = [_settings(symbol)[np.arange(_PROBES) % _SETTINGS] for symbol in parameters]
    with np.errstate(all="ignore"):
        function = sp.lambdify([*directions(dim), *parameters], expr, "scipy", dummify=True)
        signs = np.sign(function(*_probes(dim).T, *settings)) * np.ones(_PROBES)
    if parameters and not (np.ptp(signs.reshape(-1, _SETTINGS), axis=0) == 2).all():
        raise missing_order(expr, sp.S.Zero)
    return signs


def _settings(symbol: sp.Symbol) -> Floats:
    """Return values for a parameter, small and large, that have the signs it may have."""
    rng = np.random.default_rng(list(symbol.name.encode()))
    signs = [1] if symbol.is_nonnegative else [-1] if symbol.is_nonpositive else [1, -1]
    return rng.choice(signs, _SETTINGS) * rng.lognormal(0, 1.2, _SETTINGS)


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
