"""What the built-in families share: checked parameters, and the constants of their rates."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from pointproc._util.checks import as_count
from pointproc._util.frozen import cached_property
from pointproc.copulas.copula import Copula
from pointproc.errors import TooLarge
from pointproc.geometry import Orthant
from pointproc.numerics.evaluation.precise import evaluate_at
from pointproc.numerics.symbolic.exact import Centre, as_values, exact
from pointproc.numerics.symbolic.locking import locked
from pointproc.rates import Rate
from pointproc.rates.rate import ParameterCheck, undecided

MAX_DIMENSION = 1000
# Floats show masses down to about this depth, -log h; a slower correction makes a rate remote.
DEPTH = 300


class Family(Copula):
    """A copula whose public attributes are its parameters."""

    _is_proven = True

    @cached_property
    def parameters(self) -> frozenset[sp.Symbol]:
        values = (x for x in vars(self).get("_fields", {}).values() if isinstance(x, sp.Basic))
        return frozenset().union(*(x.free_symbols for x in values))

    @cached_property
    def _theta(self) -> float:
        """The one parameter of most families. SymPy is slow to turn it into a float."""
        return float(self._fields["theta"])

    @cached_property
    def _beside_one(self) -> tuple[float, float]:
        """θ - 1 and θ + 1, which would lose digits in floats."""
        return float(self._fields["theta"] - 1), float(self._fields["theta"] + 1)

    def subs(self, values: Mapping[sp.Symbol, Any]) -> "Family":
        """Return the copula with values for some of its free symbols.

        Parameters
        ----------
        values : mapping
            From symbols to numbers or formulas.

        Returns
        -------
        Copula
            Of the same family, whose range the values must respect.
        """
        numbers = as_values(values)
        fields = {
            k: x.xreplace(numbers) if isinstance(x, sp.Basic) else x
            for k, x in self._fields.items()
        }
        takes_dim = "dim" in inspect.signature(type(self)).parameters
        return type(self)(**fields, **({"dim": self.dim} if takes_dim else {}))

    def derive_rate(self, at: Centre, orthant: Orthant) -> Rate:
        rate = super().derive_rate(at, orthant)
        return replace(rate, checks=ParameterCheck.of(self.parameters, self.subs) + rate.checks)


@locked
def as_parameter(value: Any, name: str, low: Any = -sp.oo, high: Any = sp.oo) -> sp.Expr:
    """Return a finite parameter exactly. A symbol passes unless it is known to be out of range."""
    number = exact(value, name)
    if number.is_infinite or (number - low).is_negative or (high - number).is_negative:
        above = "" if low == -sp.oo else f" and at least {low}"
        below = "" if high == sp.oo else f" and at most {high}"
        raise ValueError(f"{name} must be finite{above}{below}, not {value}")
    return number


def as_dimension(dim: Any) -> int:
    """Return a copula's dimension."""
    if (count := as_count(dim, "dim", least=2)) > MAX_DIMENSION:
        raise TooLarge(f"dim is {count}; the limit is {MAX_DIMENSION}")
    return count


def is_below(value: sp.Expr, bound: float) -> bool:
    """Return whether a parameter is a number below a bound."""
    return bool(value.is_number and value < bound)


def in_symbols(at: Centre) -> tuple[sp.Expr, ...]:
    """Return a centre with symbols for its inner coordinates, which :func:`at_centre` fills in."""
    return tuple(x if x in (0, 1) else sp.Dummy() for x in at.exact)


def at_centre(rate: Rate, symbols: Sequence[sp.Expr], at: Centre, theta: sp.Expr) -> Rate:
    """Return the rate with the centre in place of its symbols.

    Long numbers make an exact constant vast, and ``float`` would lose what cancels in it.
    """
    values = {x: value for x, value in zip(symbols, at.exact, strict=True) if x != value}
    known = all(x.is_number for x in (theta, *at.exact)) and not rate.drifts
    short = all(not x.is_Rational or x.q <= 100 for x in (theta, *at.exact))
    if (
        known
        and not rate.constant.is_Rational
        and not (short and abs(theta) <= 20 and theta.as_numer_denom()[1] <= 10)
    ):
        return replace(rate, constant=evaluate_at(rate.constant, values))
    conditions = undecided([*rate.conditions, *within_cube(at)])
    return replace(rate, constant=rate.constant.xreplace(values), conditions=conditions)


def within_cube(at: Centre) -> list[sp.Basic]:
    """Return the conditions under which the symbols of a centre are inner coordinates."""
    return [test for x in at.exact if not x.is_number for test in (x > 0, x < 1)]
