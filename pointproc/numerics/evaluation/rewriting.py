"""Rewrite a formula, exactly, into a form that floats can evaluate with less cancellation."""

from collections.abc import Sequence

import sympy as sp

from pointproc.numerics.evaluation.special_functions import PERIODS
from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.exact import evaluate
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.one_sided import substituted


def _from_zero(a: sp.Expr, b: sp.Expr, start: sp.Expr, stop: sp.Expr) -> sp.Expr:
    """Write an incomplete beta integral as a difference, so that its cancellation is seen."""
    return sp.betainc(a, b, 0, stop) - (sp.betainc(a, b, 0, start) if start != 0 else 0)


def _sinc(x: sp.Expr) -> sp.Expr:
    return sp.Piecewise((1, sp.Eq(x, 0)), (sp.sin(x) / x, True))


def _without_whole_periods(call: sp.Expr) -> sp.Expr:
    """Take a large constant, such as a time stamp, out of a periodic function's argument."""
    argument, period = sp.expand_mul(call.args[0]), PERIODS[call.func]
    constant = argument.as_independent(*argument.free_symbols, as_Add=True)[0]
    if not constant.is_finite or abs(turns := int(evaluate(constant / period))) < 2:
        return call
    rest = call.func(argument - turns * period)
    return rest + turns if call.func is sp.floor else rest


def _as_normal_tail(total: sp.Expr) -> sp.Expr:
    """Write a multiple of ``1 ± erf(z)`` or ``2 - erfc(z)`` as one erfc, which does not cancel.

    SymPy turns ``erfc(-z)`` into ``2 - erfc(z)``, which needs z**2 bits in the lower tail.
    """
    constant, rest = total.as_coeff_Add()
    factor, call = rest.as_coeff_Mul()
    if call.func is sp.erf and abs(constant) == abs(factor):
        return constant * sp.erfc(-factor / constant * call.args[0], evaluate=False)
    if call.func is sp.erfc and constant == -2 * factor:
        return -factor * sp.erfc(-call.args[0], evaluate=False)
    return total


@locked
def rewritten(expr: sp.Expr, variables: Sequence[sp.Symbol], anywhere: bool) -> sp.Expr:
    """Cancel what can be cancelled exactly at the origin, as in 1 - (1 - z)**2."""
    origin = dict.fromkeys(variables, sp.S.Zero)

    def without_level(node: sp.Expr) -> sp.Expr:
        levels = {arg.as_independent(*variables, as_Add=True)[0] for arg in node.args}
        level = levels.pop()
        return node if levels or not level else level + node.func(*(x - level for x in node.args))

    def cancels(node: sp.Basic) -> bool:
        return (
            node.is_Add
            and node.count_ops() < 80
            and node.xreplace(dict.fromkeys(node.atoms(sp.Min, sp.Max), sp.Dummy())).is_polynomial()
            and all(power.exp <= 8 for power in node.atoms(sp.Pow) if power.exp.is_Integer)
            and substituted(node, origin) == 0
        )

    def as_one_fraction(node: sp.Expr) -> sp.Expr:
        above, below = node.as_numer_denom()
        is_ratio = below.has(*variables) and substituted(below, origin).is_nonzero
        return above.expand() / below if is_ratio and cancels(above) else node

    expr = branches.in_floors(expr)
    if expr.has(sp.sign, sp.Heaviside):
        expr = expr.rewrite([sp.sign, sp.Heaviside], sp.Piecewise)
    expr = expr.replace(lambda node: isinstance(node, sp.Min | sp.Max), without_level)
    # lambdify forgets the word "regularized".
    expr = expr.replace(sp.betainc_regularized, lambda *x: sp.betainc(*x) / sp.beta(*x[:2]))
    expr = expr.replace(sp.betainc, _from_zero).replace(sp.sinc, _sinc)
    expr = expr.replace(
        lambda x: x.func is sp.beta and x.free_symbols, lambda x: x.rewrite(sp.gamma)
    )
    expr = expr.replace(sp.factorial, lambda x: sp.gamma(x + 1))
    if expr.has(sp.floor, sp.sin, sp.cos):
        expr = expr.replace(lambda node: node.func in PERIODS, _without_whole_periods)
    if expr.has(sp.cosh, sp.sech):
        expr = expr.rewrite([sp.cosh, sp.sech], sp.exp)
    if not anywhere:
        expr = expr.replace(cancels, lambda node: node.expand(power_exp=False, log=False))
        expr = expr.replace(lambda node: node.is_Add and node.count_ops() < 12, as_one_fraction)
    if expr.has(sp.erf, sp.erfc):
        expr = expr.replace(lambda node: node.is_Add, _as_normal_tail)
    return expr
