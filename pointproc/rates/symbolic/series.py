"""Truncated sums of powers of a small s, whose exponents may be irrational or symbolic."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import sympy as sp

from pointproc.errors import RateUndecided


class TooShort(Exception):
    """The terms that were kept have all cancelled: expand further."""


@lru_cache(maxsize=65536)
def less(a: sp.Expr, b: sp.Expr) -> bool:
    """Return whether a < b is certain."""
    if a == b or a == sp.oo or b == sp.oo:
        return a != b and b == sp.oo
    gap = b - a
    if gap.is_number:
        return bool(gap.evalf(50) > 1e-40)
    return bool(gap.is_positive or sp.factor(gap).is_positive)


def at_most(a: sp.Expr, b: sp.Expr) -> bool:
    """Return whether a <= b is certain."""
    return a == b or less(a, b) or (a != sp.oo and bool((b - a).is_nonnegative))


def least(exponents: Iterable[sp.Expr]) -> list[sp.Expr]:
    """Return the exponents that no other is known to undercut."""
    distinct = list(dict.fromkeys(exponents))
    return [a for a in distinct if not any(less(b, a) for b in distinct)]


def missing_order(a: sp.Expr, b: sp.Expr) -> RateUndecided:
    """Return the error that names the assumption which would decide an ordering."""
    return RateUndecided(
        f"the rate depends on whether {a} < {b}, {a} = {b} or {a} > {b}. Give the symbols "
        "assumptions that decide it, such as Symbol('a', positive=True), or write the larger "
        "as the smaller plus a positive symbol"
    )


@dataclass(frozen=True)
class Series:
    """The sum of ``coefficient * s**exponent`` over ``terms``, plus O(s**order) for each order.

    Coefficients and remainders may vary slowly, like powers of log s. With no orders the sum is
    exact. An infinite order is a remainder that is not zero, but below every power.
    """

    terms: dict[sp.Expr, sp.Expr] = field(default_factory=dict)
    orders: tuple[sp.Expr, ...] = ()

    @classmethod
    def constant(cls, value: sp.Expr) -> "Series":
        """Return the series of what does not depend on s."""
        return cls({sp.S.Zero: value} if value != 0 else {})

    @property
    def is_zero(self) -> bool:
        """Whether it vanishes identically."""
        return not self.terms and not self.orders

    @property
    def is_flat(self) -> bool:
        """Whether it is below every power, though not zero."""
        return not self.terms and self.orders == (sp.oo,)

    @property
    def sizes(self) -> list[sp.Expr]:
        """The exponents that may govern its size."""
        return least([*self.terms, *self.orders])

    def leading(self) -> tuple[sp.Expr, sp.Expr]:
        """Return the exponent and coefficient of the term that dominates."""
        if self.is_flat or self.is_zero:
            raise RateUndecided("a part of the formula vanishes faster than every power")
        sizes = self.sizes
        if len(sizes) > 1 and all(size in self.terms for size in sizes):
            raise missing_order(*sizes[:2])
        if len(sizes) > 1 or sizes[0] not in self.terms:
            raise TooShort
        return sizes[0], self.terms[sizes[0]]

    def without(self, exponent: sp.Expr) -> "Series":
        """Return the series less one term."""
        return Series({a: c for a, c in self.terms.items() if a != exponent}, self.orders)

    def scaled(self, factor: sp.Expr, shift: sp.Expr = sp.S.Zero) -> "Series":
        """Return the series times ``factor * s**shift``."""
        if factor == 0:
            return Series()
        return Series(
            {_tidy(a + shift): c * factor for a, c in self.terms.items()},
            tuple(_tidy(order + shift) for order in self.orders),
        )


@lru_cache(maxsize=4096)
def _tidy(exponent: sp.Expr) -> sp.Expr:
    if exponent.is_Atom:
        return exponent
    is_ratio = exponent.free_symbols and exponent.is_rational_function()
    return sp.cancel(exponent) if is_ratio else sp.expand(exponent)


@dataclass(frozen=True)
class Algebra:
    """Sums, products and compositions that keep ``length`` terms."""

    length: int
    vanishes: Callable[[sp.Expr], bool]

    def add(self, parts: Sequence[Series]) -> Series:
        """Return the sum."""
        orders = least(order for part in parts for order in part.orders)
        groups: dict[sp.Expr, list[sp.Expr]] = {}
        for part in parts:
            for exponent, coefficient in part.terms.items():
                if not any(at_most(order, exponent) for order in orders):
                    groups.setdefault(exponent, []).append(coefficient)
        terms: dict[sp.Expr, sp.Expr] = {}
        for exponent in sorted(groups, key=lambda a: sum(less(b, a) for b in groups)):
            if sum(less(kept, exponent) for kept in terms) >= self.length:
                orders.append(exponent)
            elif len(group := groups[exponent]) == 1:
                terms[exponent] = group[0]
            elif not self.vanishes(total := sp.expand_mul(sp.Add(*group), deep=False)):
                terms[exponent] = total
        return Series(terms, tuple(least(orders)))

    def multiply(self, a: Series, b: Series) -> Series:
        """Return the product."""
        rest = Series({}, tuple(_tidy(order + size) for order in a.orders for size in b.sizes))
        return self.add([rest, *(b.scaled(c, exponent) for exponent, c in a.terms.items())])

    def compose(self, coefficient: Callable[[int], sp.Expr], small: Series) -> Series:
        """Return the power series with these coefficients, at a series that tends to zero."""
        parts, power = [], Series.constant(sp.S.One)
        for k in range(self.length + 1):
            parts.append(power.scaled(coefficient(k)))
            power = self.multiply(power, small)
            if power.is_zero:
                break
        return self.add([*parts, Series({}, tuple(power.sizes))])
