"""One-sided limits of formulas at the ends of their domains."""

import sympy as sp

from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.timeouts import in_time

_UNDEFINED = (sp.nan, sp.zoo, sp.AccumBounds, sp.Limit)


@locked
def limit(expr: sp.Expr, variable: sp.Symbol, end: sp.Expr, side: int) -> sp.Expr:
    """Return the limit from above (+1) or below (-1), which is NaN if none is found."""
    value = substituted(expr, {variable: end})
    if _is_plain(value):
        return value
    step = sp.Dummy(positive=True)
    near = -side / step if end.is_infinite else end + side * step
    return in_time(_at_zero, _settled(expr.xreplace({variable: near}), step), step)


def substituted(expr: sp.Expr, values: dict[sp.Expr, sp.Expr]) -> sp.Expr:
    """Return ``expr.xreplace(values)``, or NaN where SymPy would raise."""
    try:
        return _complete_gammas(expr.xreplace(values))
    except (ValueError, TypeError, KeyError):  # NaN inside Min, a comparison or erfc
        return sp.nan


def _complete_gammas(expr: sp.Basic) -> sp.Basic:
    """SymPy leaves an incomplete gamma integral unevaluated at infinity."""
    calls = (call for call in expr.atoms(sp.lowergamma) if call.args[1] == sp.oo)
    return expr.xreplace({call: sp.gamma(call.args[0]) for call in calls})


def _is_plain(value: sp.Expr) -> bool:
    """Return whether it is a signed infinity, or has no infinity in it."""
    return value in (sp.oo, -sp.oo) or not value.has(sp.oo, -sp.oo, *_UNDEFINED)


def _settled(expr: sp.Expr, step: sp.Symbol) -> sp.Expr:
    """Choose the branches that hang on the step alone; SymPy's ``limit`` misjudges them."""

    def sign(margin: sp.Expr) -> int:
        return int(sp.sign(margin.evalf(30, subs={step: sp.S(10) ** -200}, maxn=900)))

    return expr.replace(
        lambda node: isinstance(node, sp.Expr) and node.free_symbols == {step},
        lambda node: branches.choose(node, sign),
    )


def _at_zero(expr: sp.Expr, step: sp.Symbol) -> sp.Expr:
    """Work from the inside out, so that SymPy's ``limit`` sees as little as it must."""
    if not expr.has(step) or expr == step:
        return expr.xreplace({step: sp.S.Zero})
    value = substituted(expr, {arg: _at_zero(arg, step) for arg in expr.args})
    if isinstance(expr, sp.Expr) and not _is_plain(value):
        try:
            value = sp.limit(expr, step, 0)
        except (NotImplementedError, ValueError, TypeError, sp.PoleError):
            return sp.nan
        return value if _is_plain(value) else sp.nan
    return value
