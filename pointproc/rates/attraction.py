"""Domains of attraction and closed-form norming constants, from a density at its upper end.

Everything is read from q = -f / f'. By l'Hôpital's rule it behaves like the reciprocal hazard
(1 - F) / f, and it needs no integral. What is derived here is a candidate, for masses to confirm.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import sympy as sp

from pointproc.errors import NotRegularlyVarying, OutOfTime, RateUndecided
from pointproc.numerics.symbolic.exact import power, rational
from pointproc.rates.derivation import FAILURES
from pointproc.rates.symbolic.cones import Cone
from pointproc.rates.symbolic.expansion import L, S, Term, leading_power, leading_term, resolve

UNKNOWN = sp.nan
_MOST_TERMS = 8
_Y = sp.Symbol("<y>", real=True)


class Attraction(NamedTuple):
    """The extreme value index, and the second-order parameter: None for an exact Pareto tail."""

    xi: sp.Expr
    rho: sp.Expr | None


class EndDensity:
    """A density next to its upper end, as a function of S: the distance to it, or 1 / y."""

    def __init__(self, density: sp.Expr, variable: sp.Symbol, end: sp.Expr) -> None:
        self.end, self._cone = end, Cone.whole(1)
        self._y = 1 / S if end == sp.oo else end - S
        near = resolve(density.xreplace({variable: self._y}), self._cone)
        near = near.xreplace({x: rational(x) for x in near.atoms(sp.Float)})
        self._near, self.log_density = near, _log_of_positive(near)
        self.log_slope = self._derivative(self.log_density)

    def _derivative(self, expr: sp.Expr) -> sp.Expr:
        """Differentiate with respect to y."""
        return sp.Add(*(term.diff(S) / self._y.diff(S) for term in sp.Add.make_args(expr)))

    def _leading(self, expr: sp.Expr) -> Term:
        return leading_power(expr, self._cone)

    def _limit(self, expr: sp.Expr) -> sp.Expr:
        """Return the finite limit at the end."""
        term = self._leading(expr)
        if term.order == 0:
            term = self._leading(term.coefficient.xreplace({L: 1 / S}))
        if term.coefficient == 0 or term.order.is_extended_positive:
            return sp.S.Zero
        if term.order != 0 or term.coefficient.has(L):
            raise RateUndecided("the density's logarithmic slope has no limit that can be found")
        return sp.simplify(term.coefficient)

    @property
    def _slope_of_q(self) -> sp.Expr:
        return self._derivative(self.log_slope) / self.log_slope**2

    def xi(self) -> sp.Expr:
        """Return ξ by von Mises' condition: q' tends to ξ / (1 + ξ)."""
        slope = self._limit(self._slope_of_q)
        if slope == 1:
            raise NotRegularlyVarying("the tail varies slowly, so it is in no domain of attraction")
        return sp.cancel(slope / (1 - slope))

    def rho(self, xi: sp.Expr) -> sp.Expr | None:
        """Return the index in n of ξ_n - ξ. It raises if the density does not have this ξ."""
        if xi == 0:
            if self._is_zero(curvature := self._derivative(self.log_slope)):
                return None
            # The limit of log |q'| / log n, by l'Hôpital's rule.
            ratio = self._derivative(curvature) / (curvature * self.log_slope)
            return 2 * self._limit(self._slope_of_q) - self._limit(ratio)
        # At infinity q' is used, since a shift of y must not count as a second-order term.
        gap = self._slope_of_q - xi / (1 + xi) if self.end == sp.oo else S * self.log_slope
        gap = gap if self.end == sp.oo else gap - 1 - 1 / xi
        if self._is_zero(gap):
            return None
        if self._limit(gap) != 0:
            raise RateUndecided("the density does not vary regularly, though the tail does")
        size = xi if self.end == sp.oo else -xi
        return -sp.oo if (order := self._leading(gap).order) == sp.oo else sp.cancel(-order * size)

    def varies_regularly(self) -> bool:
        """Return whether the density has a leading term, as von Mises' condition asks."""
        try:
            leading_term(self._near, self._cone)
        except OutOfTime:
            raise
        except FAILURES:
            return False
        return True

    def _is_zero(self, expr: sp.Expr) -> bool:
        if expr.is_rational_function(S):
            masks = {x: sp.Dummy() for x in expr.atoms(sp.Function) if not x.has(S)}
            return bool(sp.cancel(expr.xreplace(masks)) == 0)
        return bool(sp.expand_mul(expr) == 0)

    def light_normings(self, log_n: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr]]:
        """Yield candidates for (a_n, b_n) in the Gumbel domain, where 1 - F is about f q.

        One term of -log(f q) is inverted exactly, and the others correct the result.
        """
        for main in self._main_terms():
            for inverse in _inverses(main, _Y):
                try:
                    a, b = self._norming(main, inverse)
                except OutOfTime:
                    raise
                except FAILURES:
                    continue
                yield _in_terms_of(log_n, a), _in_terms_of(log_n, b)

    def _main_terms(self) -> Iterator[sp.Expr]:
        """Yield the parts of -log f that may dominate it: its own terms, and its leading power."""
        terms = [x for x in sp.Add.make_args(-self.log_density) if x.has(S)]
        for term in terms:
            with suppress(RateUndecided):
                if self._limit(self._derivative(term) / self.log_slope) == -1:
                    yield term
        with suppress(RateUndecided):
            lead = leading_term(-self.log_density, self._cone)
            yield lead.coefficient * S**lead.order * (-sp.log(S)) ** lead.log_power

    def _norming(self, main: sp.Expr, inverse: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """From here on S stands for 1 / log n, and L for log log n."""
        rest = -self.log_density - main + sp.log(-self.log_slope)
        correction = sp.S.Zero
        for _ in range(_MOST_TERMS):
            place = inverse.xreplace({_Y: 1 / S - correction})
            found = self._lasting(_tidy(rest.xreplace({S: place})))
            if sp.expand(found - correction) == 0:
                break
            correction = found
        else:
            raise RateUndecided("the corrections to the closed form do not settle")
        a, b = _tidy((-1 / self.log_slope).xreplace({S: place})), self._y.xreplace({S: place})
        for unit in (sp.S.One, 1 / place, place):  # the log-normal's a_n is b_n times a power
            with suppress(RateUndecided):
                if (lead := self._leading(a / unit)).order != sp.oo:
                    return unit * lead.coefficient * S**lead.order, b
        return a, b

    def _lasting(self, expr: sp.Expr) -> sp.Expr:
        """Return the terms of an expansion that do not tend to zero."""
        kept = sp.S.Zero
        for _ in range(_MOST_TERMS):
            term = self._leading(expr - kept.xreplace({L: -sp.log(S)}))
            if term.coefficient == 0 or term.order.is_extended_positive:
                return kept.xreplace({L: -sp.log(S)})
            kept += term.coefficient * S**term.order
            if term.order == 0:
                return kept.xreplace({L: -sp.log(S)})
        raise RateUndecided("too many terms of the expansion grow")


def _in_terms_of(log_n: sp.Expr, expr: sp.Expr) -> sp.Expr:
    """Replace S by 1 / log n, as the textbooks would write the result."""
    size = sp.Dummy(positive=True)  # SymPy does not know that log n is
    plain = expr.xreplace({S: 1 / size, L: sp.log(size)})
    tidy = plain.replace(lambda x: x.is_Add, lambda x: sp.expand_mul(sp.expand_log(x)))
    return tidy.xreplace({size: log_n})


def _log_of_positive(expr: sp.Expr) -> sp.Expr:
    """Return the logarithm as a sum. Only its derivative matters for a factor that is negative."""
    if expr.is_Mul:
        return sp.Add(*map(_log_of_positive, expr.args))
    if isinstance(expr, sp.exp):
        return expr.exp
    return expr.exp * _log_of_positive(expr.base) if expr.is_Pow else sp.log(expr)


def _tidy(expr: sp.Expr) -> sp.Expr:
    """Undo exponentials under logarithms, and roots under powers, which are all positive here."""
    expr = expr.replace(lambda x: isinstance(x, sp.log), lambda x: _log_of_exp(x.args[0]))
    return expr.replace(
        lambda x: x.is_Pow and x.base.is_Pow, lambda x: x.base.base ** (x.base.exp * x.exp)
    )


def _log_of_exp(argument: sp.Expr) -> sp.Expr:
    calls = [x for x in sp.Mul.make_args(argument) if isinstance(x, sp.exp)]
    return sp.Add(*(x.exp for x in calls)) + sp.log(argument / sp.Mul(*calls))


def _inverses(expr: sp.Expr, target: sp.Expr) -> Iterator[sp.Expr]:
    """Solve a chain of operations on a single S, with both signs of an even root."""
    if expr == S:
        yield target
    elif expr.count(S) == 1:
        (inner,) = (x for x in expr.args if x.has(S))
        values = []
        if expr.is_Add or expr.is_Mul:
            rest = expr.func(*(x for x in expr.args if x != inner))
            values = [target - rest if expr.is_Add else target / rest]
        elif expr.is_Pow and inner == expr.base:
            values = [power(target, 1 / expr.exp)]
            values += [-values[0]] if expr.exp.is_even else []
        elif isinstance(expr, sp.exp | sp.log):
            values = [expr.inverse()(target)]
        for value in values:
            yield from _inverses(inner, value)
