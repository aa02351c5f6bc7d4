"""Find where a formula changes branch or may be singular, so that quadrature can split there."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, reduce

import sympy as sp

from pointproc.numerics import worker

_MOST_KNOTS = 200
_ENTIRE = (sp.exp, sp.sin, sp.cos, sp.sinh, sp.cosh, sp.erf, sp.erfc, sp.Piecewise)
_PIECED = (sp.Abs, sp.sign, sp.Heaviside)


def has_branches(expr: sp.Expr) -> bool:
    """Return whether the formula is pieced together from several."""
    return bool(expr.has(sp.Piecewise, sp.Min, sp.Max, *_PIECED))


def choose(expr: sp.Expr, sign: Callable[[sp.Expr], int]) -> sp.Expr:
    """Replace each choice between branches by the branch that holds, given a judge of signs."""
    if not has_branches(expr):
        return expr
    if isinstance(expr, sp.Piecewise):
        branch = next((value for value, when in expr.args if _holds(when, sign)), sp.nan)
        return choose(branch, sign)
    args = [choose(arg, sign) for arg in expr.args]
    match expr:
        case sp.Abs():
            return sign(args[0]) * args[0]
        case sp.sign() | sp.Heaviside():
            return expr.func(sign(args[0]), *args[1:])
        case sp.Min() | sp.Max():
            better = -1 if isinstance(expr, sp.Min) else 1
            return reduce(lambda a, b: a if sign(a - b) == better else b, args)
    return expr.func(*args)


def _holds(condition: sp.Basic, sign: Callable[[sp.Expr], int]) -> bool:
    if condition in (sp.true, sp.false):
        return bool(condition)
    if isinstance(condition, sp.And | sp.Or):
        combine = all if isinstance(condition, sp.And) else any
        return combine(_holds(part, sign) for part in condition.args)
    if not condition.is_Relational:
        return _holds(condition.to_nnf(), sign)
    return bool(condition.func(sign(choose(condition.lhs - condition.rhs, sign)), 0))


@lru_cache(maxsize=1024)
def independent_factors(
    expr: sp.Expr, variables: tuple[sp.Symbol, ...]
) -> list[tuple[sp.Expr, list[int]]]:
    """Return factors that share no variable, each with the positions of its own."""
    groups = [(sp.S.One, [axis]) for axis in range(len(variables))]
    for factor in sp.Mul.make_args(expr):
        axes = {axis for axis, x in enumerate(variables) if factor.has(x)} or {0}
        joined = [group for group in groups if axes.intersection(group[1])]
        merged = factor * sp.prod(x for x, _ in joined), sorted(axes.union(*(x for _, x in joined)))
        groups = [group for group in groups if group not in joined] + [merged]
    return groups


def may_blow_up_on_a_curve(expr: sp.Expr) -> bool:
    """Return whether a root, denominator or logarithm involves several variables."""
    return bool(_singular_bases(expr))


def _singular_bases(expr: sp.Expr) -> list[sp.Expr]:
    bases = [x.base for x in expr.atoms(sp.Pow) if not (x.exp.is_Integer and x.exp > 0)]
    bases += [call.args[0] for call in expr.atoms(sp.log)]
    return [base for base in bases if len(base.free_symbols) > 1]


def seams(expr: sp.Expr) -> set[sp.Expr]:
    """Return expressions that vanish where the formula changes branch."""
    found = {relation.lhs - relation.rhs for relation in expr.atoms(sp.core.relational.Relational)}
    found |= {call.args[0] for call in expr.atoms(*_PIECED)}
    for call in expr.atoms(sp.Min, sp.Max):
        found |= {a - b for a, b in itertools.combinations(call.args, 2)}
    return {factor for seam in found for case in _cases(seam) for factor in _factors(case)}


def crests(expr: sp.Expr) -> set[sp.Expr]:
    """Return expressions that vanish at the width of a smooth ridge, which may be too thin to see.

    That is where unlike powers balance, as in ``1 / (x**4 + y**2)``, or where an exponent such as
    ``-y / x**2`` is of order one.
    """
    found = set()
    for call in expr.atoms(sp.exp):
        for term in sp.Add.make_args(call.exp):
            if len(term.free_symbols) > 1 and term.as_numer_denom()[1].free_symbols:
                found |= {term + 1, term - 1}
    for base in _singular_bases(expr):
        terms = sp.Add.make_args(base.as_numer_denom()[0])
        can_vanish = all(term.free_symbols for term in terms)
        for a, b in itertools.combinations(terms if can_vanish else (), 2):
            if not a.free_symbols & b.free_symbols and _degree(a) != _degree(b):
                found.add(a - b)
    return {case for crest in found for case in _cases(crest)}


def _degree(term: sp.Expr) -> sp.Expr:
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(term))
    return sp.Add(*(exponent for base, exponent in powers if base.free_symbols))


def _cases(expr: sp.Expr) -> set[sp.Expr]:
    """Return the smooth formulas that a pieced one chooses among."""
    for node in sp.preorder_traversal(expr):
        if isinstance(node, sp.Abs):
            options = [node.args[0], -node.args[0]]
        elif isinstance(node, sp.Min | sp.Max):
            options = list(node.args)
        elif isinstance(node, sp.Piecewise):
            options = [branch for branch, _ in node.args]
        else:
            continue
        return {case for option in options for case in _cases(expr.xreplace({node: option}))}
    return {expr}


def _factors(expr: sp.Expr) -> list[sp.Expr]:
    bases = [factor.base if factor.is_Pow else factor for factor in sp.Mul.make_args(expr)]
    return [base for base in bases if base.free_symbols]


def knots(expr: sp.Expr, variable: sp.Symbol, low: sp.Expr, high: sp.Expr) -> list[sp.Expr]:
    """Return the values of one variable at which the formula may jump, peak or have a pole."""
    suspects = seams(expr) | {power.base for power in expr.atoms(sp.Pow)}
    suspects |= {call.args[0] for call in expr.atoms(sp.log)}
    suspects |= {call.exp.diff(variable) for call in expr.atoms(sp.exp) if _is_quadratic(call.exp)}
    factors = {part for suspect in suspects for case in _cases(suspect) for part in _factors(case)}
    found = {
        root
        for factor in factors
        if factor.free_symbols == {variable}
        for root in _zeros(factor, variable, low, high)
    }
    # A feature as narrow as exp(-1e30 * x) would fall between any nodes.
    scales = [call.exp + 1 for call in expr.atoms(sp.exp)] + list(factors)
    for scale in scales:
        if scale.free_symbols == {variable} and not scale.has(sp.sin, sp.cos):
            widths = (abs(root.evalf()) for root in roots(scale, variable) if root not in found)
            narrowest = min((float(x) for x in widths if x.is_Float and x > 1e-300), default=1)
            tiny = [sp.S(10) ** -k for k in range(6, int(-math.log10(narrowest)) + 1, 6)]
            found |= {side * x for x in tiny for side in (1, -1) if low < side * x < high}
    if not _is_entire(expr, variable):
        found |= {end for end in (low, high) if end.is_finite}
    return sorted(found, key=lambda x: x.evalf(30))


def _is_quadratic(expr: sp.Expr) -> bool:
    return bool(expr.is_polynomial()) and sp.total_degree(expr, *expr.free_symbols) == 2


def _is_entire(expr: sp.Expr, variable: sp.Symbol) -> bool:
    powers = (power for power in expr.atoms(sp.Pow) if power.base.has(variable))
    calls = (call for call in expr.atoms(sp.Function) if call.has(variable))
    return all(power.exp.is_Integer and power.exp > 0 for power in powers) and all(
        isinstance(call, _ENTIRE + _PIECED) for call in calls
    )


def _zeros(expr: sp.Expr, variable: sp.Symbol, low: sp.Expr, high: sp.Expr) -> list[sp.Expr]:
    if expr.has(sp.sin, sp.cos) and (high - low).is_finite and not expr.is_Add:
        solutions = worker.run(sp.solveset, expr, variable, sp.Interval(low, high))
        found = list(solutions) if solutions.is_FiniteSet else []
    else:
        found = roots(expr, variable)
    real = [root for root in found if root.evalf().is_real]
    return [root for root in real if low <= root <= high][:_MOST_KNOTS]


def roots(expr: sp.Expr, variable: sp.Symbol) -> list[sp.Expr]:
    """Return candidate roots, by methods that cannot hang. False ones do no harm."""
    constant, rest = expr.as_independent(variable, as_Add=True)
    factor, rest = rest.as_independent(variable, as_Add=False)
    target = -constant / factor
    if rest == variable:
        return [target]
    if isinstance(rest, sp.exp):
        return roots(rest.exp - sp.log(target), variable) if target != 0 else []
    if isinstance(rest, sp.log):
        return roots(rest.args[0] - sp.exp(target), variable)
    if isinstance(rest, sp.sin | sp.cos):
        phase = 0 if isinstance(rest, sp.sin) else sp.pi / 2
        angles = (k * sp.pi + (-1) ** k * sp.asin(target) - phase for k in map(sp.S, range(-2, 4)))
        return [root for angle in angles for root in roots(rest.args[0] - angle, variable)]
    if rest.is_Pow and rest.exp.is_number:
        if target == 0:
            return roots(rest.base, variable)
        signs = (1, -1) if rest.exp.is_Integer else (1,)
        inverse = (sign * (flip * target) ** (1 / rest.exp) for sign in signs for flip in signs)
        values = [x for x in inverse if not rest.exp.is_Integer or x**rest.exp == target]
        return [root for value in values for root in roots(rest.base - value, variable)]
    numerator = expr.as_numer_denom()[0]
    if not numerator.is_polynomial(variable) or sp.degree(numerator, variable) > 8:
        return []
    return list(sp.roots(sp.Poly(numerator, variable), cubics=False, quartics=False))


@lru_cache(maxsize=256)
def cuts(
    expr: sp.Expr, variables: Sequence[sp.Symbol], sides: Sequence[tuple[sp.Symbol, sp.Symbol]]
) -> list[list[sp.Expr]]:
    """Return, per axis, where curved seams cut a box whose ends are the symbols in ``sides``.

    The cuts on an axis are formulas in the earlier variables. Between them the integral over the
    later axes is smooth, because every crossing of two seams, or of a seam and a side, is
    projected onto the earlier axes.
    """
    surfaces = {seam for seam in seams(expr) | crests(expr) if len(seam.free_symbols) > 1}
    found: list[list[sp.Expr]] = []
    for variable, ends in zip(reversed(variables), reversed(sides), strict=True):
        crossing = [surface for surface in surfaces if surface.has(variable)]
        places = _in_order(root for surface in crossing for root in roots(surface, variable))
        surfaces -= set(crossing)
        surfaces |= {surface.xreplace({variable: end}) for surface in crossing for end in ends}
        surfaces |= {one - other for one, other in itertools.combinations(places, 2)}
        surfaces |= {power.base for root in places for power in root.atoms(sp.Pow)}
        surfaces = {factor for surface in surfaces for factor in _factors(surface)}
        found.insert(0, places)
    return found if any(found) else []


def _in_order(places: Iterable[sp.Expr]) -> list[sp.Expr]:
    """Sort, so that seeded draws do not depend on the order of a set."""
    return sorted({root for root in places if not root.has(sp.I)}, key=sp.default_sort_key)
