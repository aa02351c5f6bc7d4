"""A formula as a function of the offset from a centre, which is substituted exactly."""

from functools import lru_cache

import sympy as sp

from pointproc.numerics.evaluation.formula import Formula
from pointproc.numerics.symbolic.exact import Centre
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.variables import symbols


def shift_to(at: Centre, letter: str = "x") -> dict[sp.Symbol, sp.Expr]:
    """Return the substitution after which our symbols stand for offsets from a centre."""
    return {x: centre + x for x, centre in zip(symbols(letter, len(at)), at.exact, strict=True)}


@lru_cache(maxsize=1024)
@locked
def around(expr: sp.Expr, at: Centre) -> Formula:
    """Return a formula in ``symbols("x", d)`` as a function of the offset from a centre."""
    return Formula(expr.xreplace(shift_to(at)), symbols("x", len(at)))
