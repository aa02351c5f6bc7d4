"""Exact numbers and points, so that an offset of 1e-200 from them means something."""

import math
import numbers
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc._util.frozen import cached_property
from pointproc.errors import AccuracyError
from pointproc.numerics.symbolic.locking import locked

# Past this product of numerator and denominator, a fraction fits a float by coincidence.
_SHORT_FRACTION = 10**14
# SymPy works out c**(p/q) in time that grows with q and with p/q.
_LARGEST_POWER = 1000
# Above this, as for a time stamp, a fraction may lie too far from the float that NumPy would use.
_LARGEST_FRACTION = 2**17

_LARGEST_SHIFT = 2e7  # of an exponent: beyond this, its rounding costs the eighth digit


def exact(value: Any, name: str) -> sp.Expr:
    """Return a number or a SymPy expression with its floats made exact.

    A float stands for the simplest fraction that rounds to it. Where that fraction is as long
    as the float itself, or the float is above 2^17, it stands for its own binary value.

    Examples
    --------
    >>> exact(1 / 3, "x"), exact(1e-13, "x"), exact(sp.pi / 2.0, "x")
    (1/3, 1/10000000000000, pi/2)
    """
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, sp.Expr):
        return value if value.is_Rational else _exact_expression(value, name)
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a real number or a SymPy expression, not {value!r}")
    if isinstance(value, numbers.Rational):
        return sp.Rational(int(value.numerator), int(value.denominator))
    if math.isnan(value):
        raise ValueError(f"{name} is NaN")
    return _simplest(float(value))


@locked
def as_values(values: Mapping[sp.Symbol, Any]) -> dict[sp.Symbol, sp.Expr]:
    """Return exact values for some symbols, whose assumptions they must meet."""
    numbers = {symbol: exact(value, str(symbol)) for symbol, value in values.items()}
    for symbol, number in numbers.items():
        if sp.check_assumptions(number, symbol) is False:
            raise ValueError(f"{number} does not meet the assumptions on {symbol}")
    return numbers


@locked
def _exact_expression(expr: sp.Expr, name: str) -> sp.Expr:
    if expr.has(sp.nan, sp.zoo):
        raise ValueError(f"{name} contains NaN")
    if expr.is_number and expr.is_extended_real is False:
        raise TypeError(f"{name} must be real, not {expr}")
    return _exact_floats(expr, _related_exponents(expr))


def _exact_floats(expr: sp.Basic, exponents: Mapping[sp.Expr, sp.Expr]) -> sp.Basic:
    if expr.is_Float:
        is_a_float = expr._prec <= 53 and 1e-307 < abs(expr) < 1e308
        return _simplest(float(expr)) if is_a_float or expr.is_zero else expr
    if not expr.has(sp.Float):
        return expr
    if expr.is_Mul and (rejoined := _rejoined(expr)) is not None:
        return _exact_floats(rejoined, exponents)
    arguments = [_exact_floats(argument, exponents) for argument in expr.args]
    if expr.is_Pow:
        return power(arguments[0], exponents.get(expr.exp, arguments[1]))
    return expr.func(*arguments)


def _rejoined(product: sp.Expr) -> sp.Expr | None:
    """Undo SymPy's habit of writing ``exp(1.7e9 - x)`` as a vast float times ``exp(-x)``."""
    weight, rest = product.as_coeff_Mul()
    calls = [x for x in sp.Mul.make_args(rest) if isinstance(x, sp.exp)]
    if not (weight.is_Float and calls) or 1e-100 < abs(weight) < 1e100:
        return None
    log = sp.log(sp.Float(abs(weight), 40))
    if abs(log) > _LARGEST_SHIFT and weight._prec <= 53:
        return sp.sign(weight) * (rest / calls[0]) * sp.exp(_from_its_root(calls[0].exp, log))
    shift = _simplest(float(log))
    if abs(shift - log) > 1e-15:  # the weight had another factor too
        shift = sp.Rational(log)
    return sp.sign(weight) * (rest / calls[0]) * sp.exp(calls[0].exp + shift)


def _from_its_root(exponent: sp.Expr, shift: sp.Expr) -> sp.Expr:
    """Return a * (x - b) from a * x and the rounded -a * b, if b is a whole number of eighths."""
    slope, x = exponent.as_coeff_Mul()
    root = -shift / slope
    nearest = sp.Rational(int((8 * root).round()), 8)
    if not x.is_Symbol or abs(root - nearest) > 5e-16 * abs(root):
        raise ValueError(
            f"SymPy has split off the factor exp({float(shift):.3g}) and rounded it, which costs "
            "digits. Write the numbers in that exponent as integers or Rationals"
        )
    return exact(slope, "the slope") * (x - nearest)


def _related_exponents(expr: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    """Read float exponents such as θ, 1/θ and 1 - θ as the relatives that they were written as.

    Rounded one by one, their powers would no longer cancel, which changes the tails.
    """
    floats = {x.exp for x in expr.atoms(sp.Pow) if x.exp.is_Float and x.exp._prec <= 53}
    read: dict[sp.Expr, sp.Expr] = {}
    for x in sorted(floats, key=lambda x: (_simplest(float(x)).q, -abs(x), x)):
        stems = [sp.S.Zero, *(y**k for y in read.values() if y for k in (-1, 1))]
        relatives = (
            m * y + k for k in (0, 1, -1, 2, -2, 3, -3) for m in (1, -1, 2, -2) for y in stems
        )
        near = (
            y for y in relatives if abs(float(y) - float(x)) <= 5e-16 * max(abs(float(x)), y.q > 1)
        )
        read[x] = next(near, _simplest(float(x)))
    return read


@locked
def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    """Return ``base**exponent``, with a long or large exponent as a 60-digit float."""
    if exponent.is_Rational and max(exponent.q, abs(exponent)) > _LARGEST_POWER:
        exponent = sp.Float(exponent, 60)
    return base**exponent


@locked
def with_values(expr: sp.Basic, numbers: Mapping[sp.Symbol, sp.Expr]) -> sp.Basic:
    """Return ``expr.xreplace(numbers)``, with each new power formed by :func:`power`."""
    if expr in numbers or not expr.has(*numbers):
        return numbers.get(expr, expr)
    arguments = [with_values(argument, numbers) for argument in expr.args]
    if expr.is_Pow:
        return power(*arguments)
    if isinstance(expr, sp.exp):  # SymPy turns exp(c log(x)) into x**c
        terms = (term.as_coeff_Mul() for term in sp.Add.make_args(arguments[0]))
        logs = [(c, x) for c, x in terms if isinstance(x, sp.log)]
        rest = arguments[0] - sum(c * x for c, x in logs)
        return sp.exp(rest) * sp.Mul(*(power(x.args[0], c) for c, x in logs))
    return expr.func(*arguments)


def rational(exponent: sp.Expr) -> sp.Expr:
    """Return an exponent with the floats of :func:`power` as fractions again."""
    floats = exponent.atoms(sp.Float)
    return exponent.xreplace({x: sp.Rational(x).limit_denominator(10**26) for x in floats})


class held(sp.Function):  # type: ignore[misc]
    """A number that SymPy does no arithmetic with, until it is evaluated."""

    _imp_ = staticmethod(lambda x: x)
    is_extended_real = is_finite = True

    @classmethod
    def _should_evalf(cls, arg: sp.Expr) -> int:
        return -1

    def _eval_evalf(self, prec: int) -> sp.Expr:
        return self.args[0]._evalf(prec)

    def _eval_is_extended_positive(self) -> bool:
        return bool(self.args[0] > 0)

    def _eval_is_extended_negative(self) -> bool:
        return bool(self.args[0] < 0)


def with_held_exponents(expr: sp.Expr) -> sp.Expr:
    """Keep the floats of :func:`power` from rounding ``x**p`` when x becomes a number."""
    return expr.replace(
        lambda node: node.is_Pow and node.exp.is_Float,
        lambda node: node.base ** held(rational(node.exp)),
    )


def brief(expr: sp.Basic) -> sp.Basic:
    """Return an expression for printing, with its long numbers as floats of 15 digits."""
    long = {x for x in expr.atoms(sp.Rational) if x.q > 10**4 and abs(x.p) > 10**4}
    return expr.xreplace({x: sp.Float(x, 15) for x in long | expr.atoms(sp.Float)})


@locked
def printed(value: object) -> str:
    """Return a value as text, with its long numbers made :func:`brief`."""
    if not isinstance(value, sp.Basic):
        return repr(value)
    is_long_number = value.is_number and brief(value) != value
    return sp.sstr(brief(evaluate(value) if is_long_number else value), full_prec=False)


@locked
def evaluate(number: sp.Expr) -> sp.Expr:
    """Return a number to 30 digits, however much cancels in it."""
    if number.is_Rational:
        return number.evalf(30)
    for digits in (100, 12_000):
        coarse, fine = number.evalf(30, maxn=digits), number.evalf(40, maxn=digits + 50)
        if not fine.is_finite or abs(fine - coarse) <= 1e-25 * abs(fine):
            return coarse
    if number.equals(0):
        return sp.S.Zero
    raise AccuracyError(f"{number} cannot be told from zero with {digits} digits")


def binary(value: float) -> sp.Rational:
    """Return a float's own value. SymPy would round it to mpmath's precision of the moment."""
    return sp.Rational(*float(value).as_integer_ratio())


@lru_cache(maxsize=4096)
def _simplest(value: float) -> sp.Expr:
    if math.isinf(value):
        return sp.oo if value > 0 else -sp.oo
    if abs(value) > _LARGEST_FRACTION and value % 1:
        return binary(value)
    rest = Fraction(value)
    previous, current = (0, 1), (1, 0)
    while abs(current[0] * current[1]) <= _SHORT_FRACTION:  # continued-fraction convergents
        if current[1] and current[0] / current[1] == value:
            return sp.Rational(*current)
        whole = math.trunc(rest)
        previous, current = (
            current,
            (whole * current[0] + previous[0], whole * current[1] + previous[1]),
        )
        rest = 1 / (rest - whole) if rest != whole else Fraction(0)
    return binary(value)


def is_rounded(number: sp.Expr) -> bool:
    """Return whether a number looks like a float's rounding of something else."""
    return bool(number.is_Rational) and number.q > 1 and abs(number.p) * number.q > 10**9


@lru_cache(maxsize=65536)
@locked
def difference(one: sp.Expr, other: sp.Expr) -> float:
    """Return ``one - other``, rounded once."""
    gap = one - other
    if gap.free_symbols:
        raise ValueError(f"{gap} has free symbols, so it gives no numbers")
    return gap.p / gap.q if gap.is_Rational else float(evaluate(gap))


@lru_cache(maxsize=4096)
@locked
def as_two_floats(number: sp.Expr) -> tuple[float, float]:
    """Return the nearest float and what it leaves; nothing, if the float stands for the number."""
    nearest = difference(number, sp.S.Zero)
    if _simplest(nearest) == number or math.isinf(nearest):
        return nearest, 0.0
    return nearest, difference(number, binary(nearest))


@dataclass(frozen=True, repr=False)
class Centre:
    """A point held exactly. It acts as an array of floats; ``exact`` has the SymPy numbers.

    Attributes
    ----------
    exact : tuple of sympy.Expr
        The coordinates.

    Examples
    --------
    >>> at = Centre.of((1 / 3, sp.pi))
    >>> at, at + np.ones(2)
    ((1/3, pi), array([1.33333333, 4.14159265]))
    """

    exact: tuple[sp.Expr, ...]

    @classmethod
    def of(cls, at: Any) -> "Centre":
        """Return the centre at a number, or at a sequence of numbers.

        Parameters
        ----------
        at : number or sequence of numbers
            The coordinates.

        Returns
        -------
        Centre
            The point, with each float read as the simplest number that it stands for.
        """
        if isinstance(at, Centre):
            return at
        plain = at if type(at) is tuple else (at,)
        if all(type(x) in (int, float) for x in plain):
            return _plain_centre(*plain)
        if np.ndim(at) > 1:
            raise ValueError(f"a centre is one point, but this has shape {np.shape(at)}")
        coordinates = tuple(exact(x, "the centre") for x in (at if np.ndim(at) else [at]))
        return cls(coordinates)

    @classmethod
    def origin(cls, dim: int) -> "Centre":
        """Return the point (0, ..., 0).

        Parameters
        ----------
        dim : int
            The dimension d.

        Returns
        -------
        Centre
            The origin.
        """
        return _plain_centre(*[0] * dim)

    @cached_property
    def tails(self) -> tuple[int, ...]:
        """The sign of each coordinate that is infinite, and zero for the others."""
        return tuple(int(sp.sign(x)) if x.is_infinite else 0 for x in self.exact)

    @property
    def finite(self) -> "Centre":
        """The centre after y → -1/y on each infinite coordinate."""
        if not any(self.tails):
            return self
        return Centre(tuple(sp.S.Zero if x.is_infinite else x for x in self.exact))

    def subs(self, values: Mapping[sp.Symbol, sp.Expr]) -> "Centre":
        """Return the centre with numbers for its symbols."""
        return Centre(tuple(x.xreplace(values) for x in self.exact))

    @cached_property
    def _floats(self) -> tuple[float, ...]:
        return tuple(difference(x, sp.S.Zero) for x in self.exact)

    def offset_from(self, other: "Centre") -> Floats:
        """Return ``self - other``, each coordinate rounded once."""
        return np.array([difference(*pair) for pair in zip(self.exact, other.exact, strict=True)])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self._floats, dtype=dtype)

    def __len__(self) -> int:
        return len(self.exact)

    def __iter__(self) -> Iterator[float]:
        return iter(self._floats)

    def __getitem__(self, axis: int) -> float:
        return self._floats[axis]

    def __repr__(self) -> str:
        return repr(self.exact)


@lru_cache(maxsize=1024, typed=True)
def _plain_centre(*coordinates: float) -> Centre:
    """Calls at the same Python numbers share one centre, and all that it has worked out."""
    return Centre(tuple(exact(x, "the centre") for x in coordinates))
