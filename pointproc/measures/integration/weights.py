"""Functions that are integrated against a measure, with what is known of where they jump."""

import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial, reduce
from typing import Any, TypeAlias

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats, as_floats, require_dimension
from pointproc.geometry import Rectangles
from pointproc.geometry.enclosures import where_real
from pointproc.numerics.evaluation.formula import Formula
from pointproc.numerics.evaluation.logspace import Signed, from_log, multiply
from pointproc.numerics.symbolic.exact import exact
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.variables import axes_of, symbols

Function: TypeAlias = Callable[[Floats], Any]


@dataclass(frozen=True)
class Factor:
    """A formula in ``symbols("x", d)``, or a plain function of the rows of an array."""

    rule: sp.Expr | Function
    is_probability: bool = False

    def __call__(self, points: Floats) -> Floats:
        values = as_floats(self.unchecked(points), "the function's result")
        return require_probabilities(values) if self.is_probability else values

    @np.errstate(all="ignore")
    def in_logs(
        self, points: Floats, log_points: Floats | None, log_floor: Floats | float
    ) -> Signed:
        """Return the values with their logarithms, which for a formula cannot overflow.

        ``log_points`` are the logarithms of positive points, for those that floats cannot hold.
        An absolute error below ``exp(log_floor)`` is tolerated.
        """
        if not isinstance(self.rule, sp.Expr) or self.is_probability:
            return Signed.of(self(points))
        formula = _formula(self.rule, points.shape[1])
        value = formula.at_floats(list(points.clip(-1e300, 1e300).T), log_floor)
        if log_points is not None and (is_far := (np.abs(log_points) > 690).any(axis=1)).any():
            far = formula.estimate([Signed(1.0, x) for x in log_points[is_far].T], quick=True)
            is_known = far.error < 1e-6
            rows = np.flatnonzero(is_far)[is_known]
            value = Signed(*(np.array(part, dtype=float) for part in value))
            value.sign[rows], value.log[rows] = far.sign[is_known], far.log[is_known]
        if np.isnan(value.log).any():
            raise ValueError(
                "the function is not a real number everywhere that there is mass. If it has a pole "
                "along a curve, make it a factor of an intensity instead"
            )
        return value

    def unchecked(self, points: Floats) -> Floats:
        """Return one value for each row. It may be NaN, where the measure has no mass."""
        if not len(points):
            return np.empty(0)
        if isinstance(self.rule, sp.Expr):
            return _formula_values(self.rule, points)
        values = np.asarray(self.rule(points))
        if values.shape not in [(), (len(points),), (len(points), 1)]:
            raise ValueError(f"f must give one value per row, not shape {values.shape}")
        return np.broadcast_to(values.ravel(), len(points))


def require_probabilities(values: Floats) -> Floats:
    """Return the chances of keeping points, unless one lies outside [0, 1]."""
    if len(wrong := values[(values < 0) | (values > 1 + 1e-12)]):
        raise ValueError(f"a probability of keeping a point must lie in [0, 1], not {wrong[0]}")
    return values


@lru_cache(maxsize=1024)
def _formula(expr: sp.Expr, dim: int) -> Formula:
    return Formula(expr, symbols("x", dim))


@np.errstate(all="ignore")
def _formula_values(expr: sp.Expr, points: Floats) -> Floats:
    """A point at infinity takes the value at 1e300, which is the limit unless it is vast."""
    value = _formula(expr, points.shape[1]).at_floats(list(points.clip(-1e300, 1e300).T))
    has_no_limit = np.isinf(points).any(axis=1) & (value.log > 5)
    if has_no_limit.any():
        nearer = _formula_values(expr, points[has_no_limit].clip(-1e150, 1e150))
        has_no_limit[has_no_limit] = ~np.isclose(np.log(np.abs(nearer)), value.log[has_no_limit])
    return value.sign * np.where(has_no_limit, np.inf, from_log(value.log))


@dataclass(frozen=True)
class Weight:
    """A product of factors. Quadrature reads the formulas, and probes the plain functions.

    Attributes
    ----------
    factors : tuple
        The formulas and functions that are multiplied.
    """

    factors: tuple[Factor, ...]

    def __call__(self, points: Floats) -> Floats:
        """Return the values at some points.

        Parameters
        ----------
        points : ndarray of shape (m, d)
            Local points.

        Returns
        -------
        ndarray of shape (m,)
            The values.
        """
        return reduce(np.multiply, (factor(points) for factor in self.factors))

    @np.errstate(all="ignore")
    def in_logs(
        self, points: Floats, log_points: Floats | None = None, log_floor: Floats | float = -np.inf
    ) -> Signed:
        """Return the values with their logarithms."""
        floor = log_floor if len(self.factors) == 1 else -np.inf  # another may magnify an error
        return multiply([factor.in_logs(points, log_points, floor) for factor in self.factors])

    def __mul__(self, other: "Weight | None") -> "Weight":
        return self if other is None else Weight(self.factors + other.factors)

    @property
    def formulas(self) -> list[sp.Expr]:
        """The factors that are formulas."""
        return [x.rule for x in self.factors if isinstance(x.rule, sp.Expr)]

    @property
    def functions(self) -> list[Function]:
        """The other factors, as functions that give a finite value everywhere."""
        return [partial(_finite, x) for x in self.factors if not isinstance(x.rule, sp.Expr)]

    def vanishes_far_out(self, boxes: Rectangles) -> bool:
        """Return whether it seems to be zero where boxes, each in one orthant, reach infinity."""
        shares = np.random.default_rng(0).random((256, 1, boxes.low.shape[1]))
        sides = np.where(np.isinf(boxes.far), 10 * np.sign(boxes.far), boxes.far - boxes.near)
        inner = boxes.near + shares * sides
        for axis, is_endless in enumerate(np.isinf(boxes.far).T):
            points = inner[:, is_endless].copy()
            points[..., axis] = 1e100 * np.sign(boxes.far[is_endless, axis])
            with np.errstate(all="ignore"):
                values = [x.unchecked(points.reshape(-1, points.shape[-1])) for x in self.factors]
                if not (np.abs(np.prod(values, axis=0)) < 1e-30).all():
                    return False
        return True

    @locked
    def after(self, move: Callable[[Floats], Floats], images: Sequence[sp.Expr]) -> "Weight":
        """Return ``x → self(move(x))``; ``images`` are that map's formulas, one for each axis."""
        substitution = dict(zip(symbols("x", len(images)), images, strict=True))

        def moved(factor: Factor) -> Factor:
            if isinstance(factor.rule, sp.Expr):
                return replace(factor, rule=factor.rule.xreplace(substitution))
            return replace(factor, rule=partial(_composed, factor.rule, move))

        return Weight(tuple(map(moved, self.factors)))

    def of_offsets(self, scales: Floats) -> "Weight":
        """Return ``x → self(x / scales)``, with one scale for each axis."""
        if (scales == 1).all():
            return self
        axes = zip(symbols("x", len(scales)), scales, strict=True)
        return self.after(
            lambda offsets: offsets / scales, [x / exact(a, "scale") for x, a in axes]
        )


@locked
def as_weight(
    f: Any, dim: int, stated: Sequence[sp.Symbol], *, is_probability: bool = False
) -> Weight:
    """Return a user's formula, condition or function. ``stated`` are the law's own symbols."""
    if isinstance(f, sp.Lambda):
        require_dimension(len(f.variables), dim, "the function")
        f, stated = f.expr, f.variables
        if free := f.free_symbols - set(stated):
            raise ValueError(f"the function has the free symbols {free}; give them values")
    if isinstance(f, sp.logic.boolalg.Boolean) and not isinstance(f, sp.Symbol):
        f = sp.Piecewise((1, f), (0, True))
    if isinstance(f, sp.Expr | numbers.Real):
        formula, x = where_real(exact(f, "the function")), symbols("x", dim)
        axes = axes_of(formula.free_symbols, stated, dim)
        return Weight(
            (Factor(formula.xreplace({z: x[k] for z, k in axes.items()}), is_probability),)
        )
    if not callable(f):
        raise TypeError(
            f"expected a formula, a set, or a function of an (m, d) array of points, not {f!r}"
        )
    return Weight((Factor(f, is_probability),))


def _composed(outer: Function, inner: Callable[[Floats], Floats], points: Floats) -> Any:
    return outer(inner(points))


def _finite(factor: Factor, points: Floats) -> Floats:
    values = factor.unchecked(points)
    if values.dtype.kind not in "biuf":
        return factor(points)  # which converts them, or says what is wrong
    return np.nan_to_num(values.astype(float), posinf=0, neginf=0)


@dataclass(frozen=True)
class PositiveWeight:
    """A positive function of a weight, for quadrature in logarithms."""

    weight: Weight
    log_of: Callable[[Signed], Floats]  # from the weight's values to the function's logarithm


def signed_integral(integrate: Callable[[Callable[[Signed], Floats]], Any]) -> Any:
    """Return the integral of a weight f, where ``integrate(log_of)`` is that of exp(log_of(f)).

    An f of both signs is a difference of two positive functions that are as smooth as it is.
    """
    signs: set[float] = set()

    def log_size(values: Signed) -> Floats:
        is_present = values.log > -np.inf
        signs.update(np.unique(np.broadcast_to(values.sign, is_present.shape)[is_present]))
        if {-1, 1} <= signs:
            typical = np.median(values.log[is_present]) if is_present.any() else 0.0
            raise _ChangesSign(np.exp(np.clip(typical, -600, 600)))
        return values.log

    def log_part(level: float, sign: int, values: Signed) -> Floats:
        log_length = np.logaddexp(2 * values.log, 2 * np.log(level)) / 2  # of (f, level)
        return log_length + np.log1p(sign * values.sign * np.exp(values.log - log_length) / 2)

    try:
        return integrate(log_size) * (-1 if -1 in signs else 1)
    except _ChangesSign as change:
        (level,) = change.args
    plus = integrate(partial(log_part, level, 1))
    # A level far above f where the mass is would leave the difference no digits.
    while level > 1e-290:
        if not np.any((smaller := integrate(partial(log_part, level / 30, 1))) < plus / 10):
            break
        level, plus = level / 30, smaller
    return plus - integrate(partial(log_part, level, -1))


class _ChangesSign(Exception):
    """The function takes both signs. The argument is its typical size."""
