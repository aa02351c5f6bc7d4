"""Expand any formula as s falls to 0, in powers of s with coefficients in t and L = -log s.

SymPy's ``limit``, ``series`` and ``leadterm`` are silently wrong on some such formulas and hang
on others. Here SymPy only differentiates, and expands single special functions at their poles.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import TypeVar

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from pointproc.errors import RateUndecided
from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.exact import power, rational
from pointproc.numerics.symbolic.one_sided import substituted
from pointproc.rates.symbolic.cones import Cone, Split
from pointproc.rates.symbolic.series import Algebra, Series, TooShort, less, missing_order

S = sp.Symbol("<s>", positive=True)
L = sp.Symbol("<L>", positive=True)
_Z = sp.Symbol("<z>", positive=True)

_LENGTHS = (1, 2, 3, 5, 8, 12)
_MOST_CONES = 200
_UNDEFINED = (sp.nan, sp.zoo, sp.oo, -sp.oo, sp.Derivative, sp.Subs, sp.AccumBounds)
_FLAT = Series({}, (sp.oo,))
_ONE = Series.constant(sp.S.One)
_ZERO = sp.S.Zero

T = TypeVar("T")


class Oscillates(RateUndecided):
    """The leading term oscillates, on a logarithmic scale."""


class _Explodes(RateUndecided):
    """An exponential grows faster than every power."""


@dataclass(frozen=True)
class Term:
    """``coefficient * s**order * L**log_power``.

    A zero coefficient is an exact zero, and an infinite order is decay faster than every power.
    """

    coefficient: sp.Expr
    order: sp.Expr = _ZERO
    log_power: sp.Expr = _ZERO


def on_cones(dim: int, work: Callable[[Cone], T]) -> list[tuple[Cone, T]]:
    """Do the work on all directions, splitting them wherever it meets a sign that varies."""
    done: list[tuple[Cone, T]] = []
    waiting = [Cone.whole(dim)]
    while waiting:
        cone = waiting.pop(0)
        try:
            done.append((cone, work(cone)))
        except Split as split:
            waiting += split.cones
        if len(done) + len(waiting) > _MOST_CONES:
            raise RateUndecided(f"the formula has more than {_MOST_CONES} branches at the centre")
    return done


def leading_term(expr: sp.Expr, cone: Cone) -> Term:
    """Return the term that dominates as s falls to 0, for directions in the cone.

    Examples
    --------
    >>> leading_term(sp.log(S) * (sp.sin(S) - S), Cone.whole(1))
    Term(coefficient=1/6, order=3, log_power=1)
    """
    try:
        term = leading_power(resolve(expr, cone), cone)
    except Oscillates as error:  # this fast, it may well average out
        raise RateUndecided(str(error)) from None
    if not term.coefficient.has(L):
        return term
    with suppress(_Explodes):
        slow = leading_power(term.coefficient.xreplace({L: 1 / S}), cone)
        if not slow.coefficient.has(L) and slow.order != sp.oo:
            return Term(slow.coefficient, term.order, -slow.order)
    raise RateUndecided("the slowly varying factor is not a power of the logarithm")


def leading_power(expr: sp.Expr, cone: Cone) -> Term:
    """Return the lowest power of s in a formula without branches; its coefficient may hold L."""
    for length in _LENGTHS:
        expansion = _Expansion(cone, length)
        try:
            series = expansion.of(expr)
            if series.is_zero or series.is_flat:
                return Term(_ZERO) if series.is_zero else Term(sp.S.One, sp.oo)
            order, coefficient = series.leading()
            return Term(coefficient, order)
        except TooShort:
            if expansion.oscillates and length >= 3:
                raise Oscillates("the formula oscillates at its leading order") from None
    raise RateUndecided(f"the first {_LENGTHS[-1]} terms of the expansion cancel or tie")


def sign(expr: sp.Expr, cone: Cone) -> int:
    """Return the sign that an expression has for all small s."""
    term = leading_term(expr, cone)
    if term.order == sp.oo:
        return cone.sign(expr)
    return 0 if cone.vanishes(term.coefficient) else cone.sign(term.coefficient)


def resolve(expr: sp.Expr, cone: Cone) -> sp.Expr:
    """Replace each choice between branches by the branch that holds for all small s."""

    def floor(argument: sp.Expr) -> sp.Expr:
        level = resolve(argument, cone).xreplace({S: 0})
        if not (level.is_real and level.is_number):
            raise RateUndecided("the formula has endless steps at the centre")
        return sp.floor(level) - int(level.is_integer and sign(argument - level, cone) < 0)

    smooth = branches.choose(expr.replace(sp.floor, floor), lambda x: sign(x, cone))
    if smooth.has(sp.LambertW):
        smooth = smooth.replace(sp.exp, _exp_of_lambert)
    if smooth.has(sp.nan):
        raise RateUndecided("the formula is not defined next to the centre")
    return smooth


def _exp_of_lambert(exponent: sp.Expr) -> sp.Expr:
    """Return an exponential, using exp(W(z)) = z / W(z) to show the power that it hides."""
    factors = []
    for term in sp.Add.make_args(exponent):
        weight, call = term.as_independent(S, as_Add=False)
        is_lambert = isinstance(call, sp.LambertW) and len(call.args) == 1
        factors.append((call.args[0] / call) ** weight if is_lambert else sp.exp(term))
    return sp.Mul(*factors)


class _Expansion:
    """One walk over a formula without branches, keeping a fixed number of terms."""

    def __init__(self, cone: Cone, length: int) -> None:
        self.cone, self.algebra = cone, Algebra(length, cone.vanishes)
        self.known: dict[sp.Expr, Series] = {S: Series({sp.S.One: sp.S.One})}
        self.oscillates = False

    def of(self, expr: sp.Expr) -> Series:
        if expr not in self.known:
            self.known[expr] = self._expand(expr) if expr.has(S) else Series.constant(expr)
        return self.known[expr]

    def _expand(self, expr: sp.Expr) -> Series:
        match expr:
            case sp.Add():
                return self.algebra.add([self.of(term) for term in expr.args])
            case sp.Mul():
                exponent, rest = self._growth(expr)
                factors = map(self.of, sp.Mul.make_args(rest))
                return reduce(self.algebra.multiply, factors, self._exp(exponent))
            case sp.Pow() if expr.exp.has(S, *self.cone.variables):
                return self._exp(expr.exp * sp.log(expr.base))
            case sp.Pow():
                exponent, base = self._growth(expr.base)
                powered = self._power(self.of(base), rational(expr.exp))
                return self.algebra.multiply(powered, self._exp(exponent * expr.exp))
            case sp.exp():
                return self._exp(expr.exp)
            case sp.log():
                exponent, rest = self._growth(expr.args[0])
                return self.algebra.add([self.of(exponent), self._log(self.of(rest))])
            case sp.LambertW() if len(expr.args) == 1 and (far := self._lambert(expr.args[0])):
                return far
            case sp.asinh() | sp.acosh() | sp.atanh():
                return self.of(expr.rewrite(sp.log))
        moving = [arg for arg in expr.args if arg.has(S)]
        if not isinstance(expr, sp.Function) or len(moving) > 1:
            raise RateUndecided(f"{expr.func} cannot be expanded in this position")
        return self._call(expr.func(*(_Z if x.has(S) else x for x in expr.args)), moving[0])

    def _lambert(self, z: sp.Expr) -> Series | None:
        """Expand Lambert's W where z grows without bound, as a function of u = log z."""
        if self._outgrows(self._growth(z)[0]):  # u is then a power of 1/s
            u = self.of(sp.log(z))
            log_u = self._log(u)
            rest = Series({}, tuple(-size for size in u.sizes))
            return self.algebra.add([u, log_u.scaled(-sp.S.One), rest])
        order, coefficient, small = self._factor(self.of(z))
        if not less(order, _ZERO):
            return None
        w = sp.Dummy()
        slopes = [w]  # in u, for which dW/du = W / (1 + W)
        for _ in range(self.algebra.length):
            slopes.append(sp.factor(slopes[-1].diff(w) * w / (1 + w)))
        level = {w: sp.LambertW(coefficient * sp.exp(-order * L))}
        shift = self._log(self.algebra.add([_ONE, small]))
        return self.algebra.compose(lambda k: slopes[k].xreplace(level) / sp.factorial(k), shift)

    def _growth(self, expr: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """Write an expression as ``exp(exponent) * rest``, so that exponentials can cancel."""
        if isinstance(expr, sp.exp) and expr.has(S):
            return expr.exp, sp.S.One
        if not any(call.has(S) for call in expr.atoms(sp.exp)):
            return _ZERO, expr
        if expr.is_Mul:
            exponents, rests = zip(*map(self._growth, expr.args), strict=True)
            return sp.Add(*exponents), sp.Mul(*rests)
        if expr.is_Pow and not expr.exp.has(S):
            exponent, base = self._growth(expr.base)
            return exponent * expr.exp, base**expr.exp
        if not expr.is_Add:
            return _ZERO, expr
        parts = [self._growth(term) for term in expr.args]
        top = reduce(lambda a, b: b if self._outgrows(b - a) else a, (x for x, _ in parts))
        if not (self._outgrows(top) or self._outgrows(-top)):
            return _ZERO, expr
        return top, sp.Add(*(sp.exp(sp.expand_mul(x - top)) * rest for x, rest in parts))

    def _outgrows(self, exponent: sp.Expr) -> bool:
        """Return whether ``exp(exponent)`` grows faster than every power."""
        try:
            self._exp(exponent)
        except _Explodes:
            return True
        return False

    def _factor(self, series: Series) -> tuple[sp.Expr, sp.Expr, Series]:
        """Write the series as ``coefficient * s**order * (1 + small)``."""
        order, coefficient = series.leading()
        return order, coefficient, series.without(order).scaled(1 / coefficient, -order)

    def _power(self, base: Series, exponent: sp.Expr) -> Series:
        if (base.is_zero or base.is_flat) and exponent.is_positive:
            return base
        if not base.terms and exponent.is_positive:
            return Series({}, tuple(sp.expand(order * exponent) for order in base.orders))
        order, coefficient, small = self._factor(base)
        if exponent.is_Integer and 0 < exponent <= 8:  # the binomial series would not end
            return reduce(self.algebra.multiply, [base] * int(exponent))
        scale = sp.expand_power_base(power(sp.factor_terms(coefficient), exponent))
        scale = branches.choose(scale, lambda x: sign(x.xreplace({L: 1 / S}), self.cone))
        binomial = self.algebra.compose(lambda k: sp.ff(exponent, k) / sp.factorial(k), small)
        return binomial.scaled(scale, order * exponent)

    def _log(self, series: Series) -> Series:
        order, coefficient, small = self._factor(series)
        level = sp.expand_log(sp.log(coefficient)) - order * L
        rest = self.algebra.compose(lambda k: -(sp.S.NegativeOne**k) / k if k else _ZERO, small)
        return self.algebra.add(
            [Series.constant(_ZERO if self.cone.vanishes(level) else level), rest]
        )

    def _limit(self, series: Series) -> tuple[sp.Expr, Series]:
        """Return the series' term of order zero, or a signed infinity; and the rest."""
        if any(less(size, _ZERO) for size in series.sizes):
            return sign(series.leading()[1].xreplace({L: 1 / S}), self.cone) * sp.oo, series
        rest = series.without(_ZERO)
        for size in rest.sizes:
            if not less(_ZERO, size):
                raise missing_order(size, _ZERO) if size in rest.terms else TooShort
        return series.terms.get(_ZERO, _ZERO), rest

    def _exp(self, argument: sp.Expr) -> Series:
        try:
            level, small = self._limit(self.of(argument))
        except _Explodes:
            if sign(self._growth(argument)[1], self.cone) < 0:
                return _FLAT
            raise
        order = _ZERO
        if level.has(L):  # exp(-k L) is s**k
            slope = leading_power(level.xreplace({L: 1 / S}) * S, self.cone)
            if less(slope.order, _ZERO):
                level = sign(slope.coefficient.xreplace({L: 1 / S}), self.cone) * sp.oo
            elif slope.order == 0:
                order = -slope.coefficient
                level = sp.expand_mul(level + order * L)
            elif not less(_ZERO, slope.order):
                raise missing_order(slope.order, _ZERO)
        if level == -sp.oo:
            return _FLAT
        if level == sp.oo:
            raise _Explodes("a part of the formula grows faster than every power")
        if order.has(L, *self.cone.variables):
            raise RateUndecided("a part of the formula varies unlike any fixed power")
        series = self.algebra.compose(lambda k: 1 / sp.factorial(k), small)
        return series.scaled(sp.exp(level), order)

    def _call(self, function: sp.Expr, argument: sp.Expr) -> Series:
        """Expand any other function of z: by Taylor's formula, where it is analytic."""
        level, small = self._limit(self.of(argument))
        if level.is_infinite:
            if isinstance(function, HyperbolicFunction):
                return self.of(function.rewrite(sp.exp).xreplace({_Z: argument}))
            if isinstance(function, sp.sin | sp.cos):
                self.oscillates = True
                return Series({}, (_ZERO,))
            return self._singular(function, sp.sign(level) / _Z, sp.sign(level) / argument, level)
        taylor = [_derivative(function, k, level) for k in range(self.algebra.length + 2)]
        if not any(value.has(*_UNDEFINED) for value in taylor):
            taylor = [_ZERO if self.cone.vanishes(value) else value for value in taylor]
            return self.algebra.compose(lambda k: taylor[k] / sp.factorial(k), small)
        side = sign(small.leading()[1].xreplace({L: 1 / S}), self.cone)
        return self._singular(function, level + side * _Z, side * (argument - level), level)

    def _singular(
        self, function: sp.Expr, near: sp.Expr, distance: sp.Expr, level: sp.Expr
    ) -> Series:
        """Expand a function at ``near``, a formula in a small z that equals ``distance``."""
        value, slope = _derivative(function, 0, level), _derivative(function, 1, near)
        elementary = all(isinstance(x, sp.exp | sp.log) for x in _calls_of(slope, _Z))
        rise = None
        if elementary and not sp.Tuple(value, slope).has(*_UNDEFINED):
            rise = _integral(self.of((slope * near.diff(_Z)).xreplace({_Z: S})))
        if rise is None:
            local = self._from_sympy(function.xreplace({_Z: near}))
        else:
            start = _ZERO if self.cone.vanishes(value) else value
            local = self.algebra.add([Series.constant(start), rise])
        inner = self.of(distance)
        body = sp.Add(*(c.xreplace({L: -sp.log(_Z)}) * _Z**a for a, c in local.terms.items()))
        rest = Series({}, tuple(order * size for order in local.orders for size in inner.sizes))
        return self.algebra.add([self.of(body.xreplace({_Z: distance})), rest])

    def _from_sympy(self, function: sp.Expr) -> Series:
        terms = _sympy_series(function, self.algebra.length + 1)
        remainders = terms.atoms(sp.Order)
        if not remainders or any(call.has(_Z) for call in terms.atoms(function.func)):
            raise RateUndecided(f"{function.func} cannot be expanded at its singular point")
        for place, remainder in enumerate(remainders):
            unknown = sp.Symbol(f"<O{place}>") * S
            sizes = self.of(remainder.expr.xreplace({_Z: S})).sizes
            self.known[stand_in := sp.Function("O")(unknown, function)] = Series({}, tuple(sizes))
            self.known[stand_in.xreplace({_Z: S})] = self.known[stand_in]
            terms = terms.xreplace({remainder: stand_in})
        return self.of(terms.xreplace({_Z: S}))


def _calls_of(expr: sp.Expr, symbol: sp.Symbol) -> list[sp.Expr]:
    return [call for call in expr.atoms(sp.Function) if call.has(symbol)]


@lru_cache(maxsize=4096)
def _derivative(function: sp.Expr, order: int, at: sp.Expr) -> sp.Expr:
    free = sp.Dummy(real=True)
    value = substituted(function.xreplace({_Z: free}).diff(free, order), {free: at})
    # SymPy leaves 0**a alone when the sign of a is unknown.
    return sp.nan if any(x.base == 0 for x in value.atoms(sp.Pow)) else value


@lru_cache(maxsize=256)
def _sympy_series(function: sp.Expr, length: int) -> sp.Expr:
    try:
        return sp.series(function, _Z, 0, length)
    except (NotImplementedError, sp.PoleError, ValueError, TypeError) as error:
        raise RateUndecided(f"SymPy cannot expand {function.func} at its singular point") from error


def _integral(series: Series) -> Series | None:
    """Integrate from 0 to s, term by term, if that converges and has no logarithms."""
    if any(c.has(L) for c in series.terms.values()) or not all(
        less(-sp.S.One, size) for size in series.sizes
    ):
        return None
    terms = {a: c / (a + 1) for a, c in series.terms.items()}
    return Series(terms, series.orders).scaled(sp.S.One, sp.S.One)
