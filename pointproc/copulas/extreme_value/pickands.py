"""Extreme-value copulas in the plane: ``C(u, v) = exp(-ℓ(-log u, -log v))``, with ℓ homogeneous."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc._util.frozen import cached_property
from pointproc.copulas._backend.base import Columns
from pointproc.copulas._backend.conditional import Conditional
from pointproc.copulas._backend.sides import log_depth, log_of
from pointproc.copulas.copula import Copula, Ranges
from pointproc.copulas.family import Family, as_parameter, at_centre, in_symbols
from pointproc.measures import DensityMeasure, Measure
from pointproc.numerics.evaluation.logspace import log_add, log_expm1, log_log1p
from pointproc.numerics.symbolic.branches import has_branches
from pointproc.numerics.symbolic.exact import Centre, exact, power, rational, with_held_exponents
from pointproc.numerics.symbolic.locking import locked
from pointproc.rates import Rate, rate_of, volume_rate
from pointproc.rates.rate import undecided
from pointproc.rates.symbolic.cones import directions


class ExtremeValue(Copula):
    """The copula ``C(u, v) = (u v)**A(log v / log(u v))``, for a Pickands function A.

    A subclass gives ``pickands``, in SymPy.

    References
    ----------
    Joe (2014), *Dependence Modeling with Copulas*, chapter 4.

    Examples
    --------
    >>> class Mixed(ExtremeValue):
    ...     def pickands(self, w):
    ...         return 1 - w * (1 - w) / 2
    >>> Mixed().tail_dependence(corner=(1, 1)).chi
    1/4
    """

    @abstractmethod
    def pickands(self, w: sp.Expr) -> sp.Expr:
        """Return A(w), which is convex and lies between max(w, 1 - w) and 1.

        Parameters
        ----------
        w : sympy.Expr
            Between 0 and 1.

        Returns
        -------
        sympy.Expr
            Pickands's dependence function.
        """

    def exponent(self, p: sp.Expr, q: sp.Expr) -> sp.Expr:
        """Return the stable tail dependence function ``ℓ(p, q) = (p + q) A(q / (p + q))``.

        Parameters
        ----------
        p : sympy.Expr
            Minus the log of u.
        q : sympy.Expr
            Minus the log of v.

        Returns
        -------
        sympy.Expr
            Its value.
        """
        w, rest = sp.symbols("w rest", positive=True, cls=sp.Dummy)
        # Write a + b w in w and 1 - w, and take p + q out of each homogeneous term: less cancels.
        pickands = exact(self.pickands(w), "the Pickands function").replace(
            lambda node: node.is_Add and node.has(w) and node.diff(w).is_number,
            lambda line: line.xreplace({w: 0}) * rest + line.xreplace({w: 1}) * w,
        )
        shares = {w: q / (p + q), rest: p / (p + q)}
        return sp.Add(
            *(
                term.xreplace({w: q, rest: p})
                if _degree(term, (w, rest)) == 1
                else (p + q) * term.xreplace(shares)
                for term in sp.Add.make_args(pickands)
            )
        )

    def formula(self, *u: sp.Symbol) -> sp.Expr:
        p, q = sp.symbols("p q", positive=True, cls=sp.Dummy)
        exponent = self.exponent(p, q).xreplace({p: -sp.log(u[0]), q: -sp.log(u[1])})
        return sp.exp(-exponent)

    @cached_property
    @locked
    def _density(self) -> Measure:
        p, q = sp.symbols("p q", positive=True, cls=sp.Dummy)
        if has_branches(exponent := exact(self.exponent(p, q), "A")):
            return self._formula
        tidy = sp.factor if exponent.is_rational_function(p, q) else sp.factor_terms
        exponent = with_held_exponents(exponent)
        level = tidy(exponent.diff(p) * exponent.diff(q) - exponent.diff(p, q))
        density, u = sp.exp(tidy(p + q - exponent)) * level, self._formula.variables
        depths = {p: -sp.log(u[0]), q: -sp.log(u[1])}
        return DensityMeasure(density.xreplace(depths), dict.fromkeys(u, (0, 1)))


def _degree(expr: sp.Expr, variables: Sequence[sp.Symbol]) -> sp.Expr:
    """Return the order to which an expression is homogeneous by its form, or NaN."""
    if expr in variables or not expr.has(*variables):
        return sp.S(int(expr in variables))
    degrees = [_degree(x, variables) for x in expr.args if isinstance(x, sp.Expr)]
    if expr.is_Mul:
        return sp.Add(*degrees)
    if expr.is_Pow and not expr.exp.has(*variables):
        return degrees[0] * rational(expr.exp)
    is_sum = isinstance(expr, sp.Add | sp.Min | sp.Max)
    return degrees[0] if len(set(degrees)) == 1 and (is_sum or degrees[0] == 0) else sp.nan


class SmoothFamily(Family, ExtremeValue):
    """A built-in exchangeable family, given by its exponent. A parameter of 0 is independence."""

    ranges: ClassVar[Ranges] = {"theta": (0, np.inf)}

    def __init__(self, theta: Any) -> None:
        self.theta = as_parameter(theta, "theta", 0)

    def pickands(self, w: sp.Expr) -> sp.Expr:
        return self.exponent(1 - w, w)

    @property
    def _is_product(self) -> bool:
        return bool(self.theta == 0)

    @abstractmethod
    def _overlap(self, p: sp.Expr, q: sp.Expr) -> sp.Expr:
        """Return ``p + q - ℓ(p, q)``."""

    @abstractmethod
    def _slope(self, p: sp.Expr, q: sp.Expr) -> sp.Expr:
        """Return ∂ℓ/∂p."""

    @abstractmethod
    def _intensity(self, p: sp.Expr, q: sp.Expr) -> sp.Expr:
        """Return the mixed derivative of the overlap."""

    @abstractmethod
    def _log_ratios(self, size: int, rng: np.random.Generator) -> Floats:
        """Draw the log of a storm's size at the other site, over that where it was seen."""

    def _draw_columns(self, size: int, rng: np.random.Generator) -> Columns:
        """Each site's 1 / -log U is the largest of a Poisson stream of storms.

        The first site's largest sets a floor at the second, whose own storms then come in
        decreasing order, until one stays below that largest at the first site.
        """
        p, arrivals = rng.standard_exponential((2, size))
        q, rows = p * np.exp(-self._log_ratios(size, rng)), np.arange(size)
        while len(rows := rows[arrivals[rows] < q[rows]]):
            is_new = np.log(arrivals[rows] / p[rows]) > self._log_ratios(len(rows), rng)
            q[rows[is_new]] = arrivals[rows[is_new]]
            arrivals[rows] += rng.standard_exponential(len(rows))
        return np.exp([-p, -q])

    @abstractmethod
    def _edge_rate(self, x: sp.Expr, y: sp.Expr, s: sp.Symbol, t: sp.Symbol) -> Rate:
        """Return the rate at (0, y) or (x, 1), off the diagonal, where s and t are the sides."""

    def exponent(self, p: sp.Expr, q: sp.Expr) -> sp.Expr:
        return p + q - self._overlap(p, q)

    def _declared_rate(self, at: Centre) -> Rate:
        (x, y), (s, t) = in_symbols(at), directions(2)
        if x == y == 1:
            rate = rate_of(1, 1, self._overlap(s, t), 2, intensity=self._intensity(s, t))
        elif x == y == 0:
            share = self.exponent(sp.S.One, sp.S.One) / 2
            shape = power(s, share) * power(t, share)
            remote = bool(self.theta.is_number and self.theta > 10)
            rate = rate_of(2 * share, 1, shape, 2, intensity=shape.diff(s, t), remote=remote)
        elif x == 0 or y == 1:
            rate = self._edge_rate(x, y, s, t)
        elif y == 0 or x == 1:
            rate = self._edge_rate(y, x, t, s)
        else:
            p, q = -sp.log(x), -sp.log(y)
            slopes = self._slope(p, q) * self._slope(q, p)
            rate = volume_rate(sp.exp(self._overlap(p, q)) * (slopes + self._intensity(p, q)), 2)
        return at_centre(
            replace(rate, conditions=undecided([self.theta > 0])), (x, y), at, self.theta
        )


class Spectral(Conditional):
    """The backend of an exchangeable family, from functions of ``r = log(q / p)``."""

    @abstractmethod
    def slope(self, r: Floats) -> Floats:
        """Return the logit of ∂ℓ/∂p."""

    @abstractmethod
    def log_excess(self, r: Floats) -> Floats:
        """Return ``log(ℓ / p - 1)``."""

    @abstractmethod
    def log_bend(self, r: Floats) -> Floats:
        """Return ``log(-p ∂²ℓ/∂p∂q)``."""

    def log_odds(self, x: Floats, y: Floats) -> Floats:
        log_p = log_depth(x)
        r = log_depth(y) - log_p
        return -log_expm1(log_add(log_p + self.log_excess(r), log_log1p(-self.slope(r))))

    def log_pdf(self, logits: Sequence[Floats]) -> Floats:
        x, y = map(log_depth, logits)
        log_p, log_q = np.maximum(x, y), np.minimum(x, y)
        r = log_q - log_p
        slopes = log_of(self.slope(r)) + log_of(self.slope(-r))
        overlap = np.exp(log_q) - np.exp(log_p + self.log_excess(r))
        return overlap + log_add(slopes, self.log_bend(r) - log_p)
