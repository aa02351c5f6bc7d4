"""Evaluate the linear parts of a formula in plain floats, with a bound on the error.

A logarithm keeps fewer digits than the float that it came from, and ``x - 1.7e9`` or
``x - 24 * floor(x / 24)`` needs them all.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from pointproc.numerics.evaluation.logspace import EPSILON
from pointproc.numerics.symbolic.exact import as_two_floats
from pointproc.numerics.symbolic.locking import locked


class Rounded(NamedTuple):
    """Floats, and a bound on their absolute error."""

    value: Any
    error: Any = 0.0


class _Linear(NamedTuple):
    """The form ``slope * (first + shift + sum(weight * term))``; the shift has two floats."""

    slope: float
    first: sp.Expr
    shift: tuple[float, float]
    others: list[tuple[float, sp.Expr]]
    is_whole: bool  # whether its values are integers


def floor(x: Rounded) -> Rounded:
    """Return the floor, which is in doubt where rounding could have crossed an integer."""
    value = np.floor(x.value)
    return Rounded(value, np.floor(x.value + x.error) - np.floor(x.value - x.error))


def is_linear(expr: sp.Expr) -> bool:
    """Return whether a formula is linear in its symbols, and in the floors of such formulas."""
    return _as_linear(expr) is not None


def evaluate_linear(expr: sp.Expr, inputs: Mapping[sp.Expr, Any]) -> Rounded:
    """Return the values of a formula that :func:`is_linear`, at exact floats."""
    if expr.is_Symbol:
        return Rounded(inputs[expr])
    if isinstance(expr, sp.floor):
        whole, divisor = _as_ratio(expr.args[0])
        if divisor == 1:
            return floor(evaluate_linear(whole, inputs))
        value, doubt = evaluate_linear(whole, inputs)  # integers divide exactly
        return Rounded(value // divisor, np.ceil(doubt / divisor))
    form = _as_linear(expr)
    assert form is not None
    total, error = evaluate_linear(form.first, inputs)
    total = total + form.shift[0] + form.shift[1]
    for weight, term in form.others:
        part = evaluate_linear(term, inputs)
        error = error + abs(weight) * part.error + EPSILON * (abs(total) + abs(weight * part.value))
        total = total + weight * part.value
    value = form.slope * total
    error = abs(form.slope) * error + 2 * EPSILON * np.abs(value)
    return Rounded(np.rint(value), np.rint(error)) if form.is_whole else Rounded(value, error)


@lru_cache(maxsize=4096)
@locked
def _as_ratio(expr: sp.Expr) -> tuple[sp.Expr, int]:
    """Return a formula with integer values and an integer, whose ratio it is; else itself and 1."""
    whole, divisor = expr.as_numer_denom()
    form = _as_linear(whole) if divisor.is_Integer else None
    return (whole, int(divisor)) if form is not None and form.is_whole else (expr, 1)


@lru_cache(maxsize=4096)
@locked
def _as_linear(expr: sp.Expr) -> _Linear | None:
    symbols = expr.free_symbols
    if not symbols or not (expr.is_Add or expr.is_Mul or expr.is_Symbol or expr.func is sp.floor):
        return None
    constant, rest = expr.as_independent(*symbols, as_Add=True)
    terms = [term.as_independent(*symbols, as_Add=False) for term in sp.Add.make_args(rest)]
    for _, term in terms:
        is_step = term.func is sp.floor and is_linear(term.args[0])
        if not (term.is_Symbol or is_step or (term.is_Add and is_linear(term))):
            return None
    (slope, first), *others = sorted(terms, key=lambda pair: not pair[1].is_Symbol)
    numbers = [slope, constant / slope, *(weight / slope for weight, _ in others)]
    if not all(x == 0 or (x.is_finite and x.is_real and 1e-100 < abs(x) < 1e100) for x in numbers):
        return None
    is_whole = constant.is_Integer and all(w.is_Integer and x.func is sp.floor for w, x in terms)
    weighted = [(float(weight / slope), term) for weight, term in others]
    return _Linear(float(slope), first, as_two_floats(constant / slope), weighted, is_whole)
