"""Find where a formula changes branch or may be singular, so that quadrature can split there."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, reduce

import sympy as sp

from pointproc.numerics.symbolic.exact import power
from pointproc.numerics.symbolic.locking import locked

_MOST_KNOTS = 32  # of one kind on an axis; each costs a formula of its own, so more are breaks
FAR = 100  # this many widths from zero, a feature needs a knot to keep its digits
_FIRST_TURNS = range(-2, 4)
_ENTIRE = (sp.exp, sp.sin, sp.cos, sp.sinh, sp.cosh, sp.erf, sp.erfc, sp.Piecewise)
_PIECED = (sp.Abs, sp.sign, sp.Heaviside)
PIECES = (sp.Piecewise, sp.floor, *_PIECED)


def has_branches(expr: sp.Expr) -> bool:
    """Return whether the formula is pieced together from several."""
    return bool(expr.has(sp.Piecewise, sp.Min, sp.Max, *_PIECED))


def in_floors(expr: sp.Expr) -> sp.Expr:
    """Write every kind of step as a floor."""
    if not expr.has(sp.Mod, sp.frac, sp.ceiling, sp.floor):
        return expr
    expr = expr.replace(sp.Mod, lambda a, b: a - b * sp.floor(a / b))
    expr = expr.replace(sp.frac, lambda a: a - sp.floor(a))
    return expr.replace(sp.ceiling, lambda a: -sp.floor(-a)).replace(sp.floor, _single_floor)


def _single_floor(argument: sp.Expr) -> sp.Expr:
    """Use floor(floor(u) / n) = floor(u / n), since rounding would leave the first in doubt."""
    shift, rest = sp.expand_mul(argument).as_coeff_Add()
    share, inner = rest.as_coeff_Mul()
    if inner.func is sp.floor and share.is_Rational and share.p == 1 and (shift / share).is_Integer:
        return sp.floor(share * inner.args[0] + shift)
    return sp.floor(argument)


def derivative(expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """Return the derivative between the jumps of any floors."""
    masks = {call: sp.Dummy(real=True) for call in expr.atoms(sp.floor)}
    slope = sp.diff(expr.xreplace(masks), variable, simplify=False)
    return slope.xreplace({mask: call for call, mask in masks.items()})


def unrolled(expr: sp.Expr, support: Mapping[sp.Symbol, tuple[sp.Expr, sp.Expr]]) -> sp.Expr:
    """Write the floor of a linear form in several variables as branches, if it has only a few."""

    def as_branches(argument: sp.Expr) -> sp.Expr:
        used = [x for x in support if argument.has(x)]
        if len(used) > 1 and all(argument.diff(x).is_number for x in used):
            corners = itertools.product(*(support[x] for x in used))
            values = [argument.xreplace(dict(zip(used, x, strict=True))) for x in corners]
            if all(x.is_number and x.is_finite for x in values) and max(values) - min(values) <= 12:
                *lower, top = range(sp.floor(min(values)), sp.ceiling(max(values)))
                return sp.Piecewise(*((k, argument < k + 1) for k in lower), (top, True))
        return sp.floor(argument)

    return expr.replace(sp.floor, as_branches) if expr.has(sp.floor) else expr


def choose(expr: sp.Expr, sign: Callable[[sp.Expr], int]) -> sp.Expr:
    """Replace each choice between branches by the branch that holds, given a judge of signs."""
    if not has_branches(expr):
        return expr
    if isinstance(expr, sp.Piecewise):
        branch = next((value for value, when in expr.args if holds(when, sign)), sp.nan)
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


def holds(condition: sp.Basic, sign: Callable[[sp.Expr], int]) -> bool:
    if condition in (sp.true, sp.false):
        return bool(condition)
    if isinstance(condition, sp.And | sp.Or):
        combine = all if isinstance(condition, sp.And) else any
        return combine(holds(part, sign) for part in condition.args)
    if not condition.is_Relational:
        return holds(in_and_or(condition), sign)
    return bool(condition.func(sign(choose(condition.lhs - condition.rhs, sign)), 0))


@lru_cache(maxsize=1024)
@locked
def in_and_or(condition: sp.Basic) -> sp.Basic:
    """Return a condition without negations and if-then-else."""
    return condition.to_nnf()


@lru_cache(maxsize=1024)
@locked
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


@lru_cache(maxsize=1024)
def may_blow_up_on_a_curve(expr: sp.Expr) -> bool:
    """Return whether a root, denominator or logarithm involves several variables."""
    return bool(_singular_bases(expr))


def _singular_bases(expr: sp.Expr) -> list[sp.Expr]:
    bases = [x.base for x in expr.atoms(sp.Pow) if not (x.exp.is_Integer and x.exp > 0)]
    bases += [call.args[0] for call in expr.atoms(sp.log)]
    return [base for base in bases if len(base.free_symbols) > 1]


@lru_cache(maxsize=1024)
def seams(expr: sp.Expr) -> frozenset[sp.Expr]:
    """Return expressions that vanish where the formula changes branch."""
    found = {relation.lhs - relation.rhs for relation in expr.atoms(sp.core.relational.Relational)}
    found |= {call.args[0] for call in expr.atoms(*_PIECED)}
    for call in expr.atoms(sp.Min, sp.Max):
        found |= {a - b for a, b in itertools.combinations(call.args, 2)}
    return frozenset(x for seam in found for case in cases(seam) for x in _factors(case))


def solved_seams(expr: sp.Expr, variable: sp.Symbol) -> set[sp.Expr]:
    """Return the seams in one variable whose every zero is among the :func:`knots`."""
    own = (x for x in seams(expr) if x.free_symbols == {variable})
    solved = {x for x in own if x.is_polynomial(variable) and sp.degree(x, variable) <= 2}
    return (
        solved
        if len({x for seam in solved for x in roots(seam, variable)}) <= _MOST_KNOTS
        else set()
    )


def crests(expr: sp.Expr) -> set[sp.Expr]:
    """Return expressions that vanish at the width of a smooth ridge, which may be too thin to see.

    That is where unlike powers balance, as in ``1 / (x**4 + y**2)``, or where a function's argument
    such as ``-y / x**2`` is of order one.
    """
    found = set()
    for call in expr.atoms(sp.Function):
        is_smooth = not isinstance(call, (sp.log, *PIECES))
        for term in sp.Add.make_args(call.args[-1]) if is_smooth else ():
            is_ratio = term.as_numer_denom()[1].free_symbols or term.has(sp.exp)
            is_ratio = is_ratio and len(term.free_symbols) > 1
            if is_ratio and (isinstance(call, sp.exp) or _degree(term) != 0):
                found |= {term + 1, term - 1}
    for base in _singular_bases(expr):
        terms = sp.Add.make_args(base.as_numer_denom()[0])
        can_vanish = all(term.free_symbols for term in terms)
        for a, b in itertools.combinations(terms if can_vanish else (), 2):
            above, below = (a / b).as_numer_denom()
            are_rivals = above.free_symbols and below.free_symbols
            if are_rivals and not above.free_symbols & below.free_symbols and _degree(a / b) != 0:
                found.add(above - below)
    return {case for crest in found for case in cases(crest)}


@lru_cache(maxsize=1024)
@locked
def hides_curves(expr: sp.Expr, variables: tuple[sp.Symbol, ...]) -> bool:
    """Return whether it has a feature in several variables that :func:`cuts` cannot locate."""
    curved = (seam for seam in seams(expr) if len(seam.free_symbols) > 1)
    unsolved = any(not roots(x, max(x.free_symbols, key=variables.index)) for x in curved)
    has_steps = any(len(call.free_symbols) > 1 for call in expr.atoms(sp.floor))
    return unsolved or has_steps or bool(joint_arguments(expr))


@lru_cache(maxsize=1024)
@locked
def joint_arguments(expr: sp.Expr) -> list[sp.Expr]:
    """Return the arguments, in several variables, of smooth functions that stand beside a term."""
    terms = (term for node in expr.atoms(sp.Add) for term in node.args)
    calls = {call for term in terms for call in term.atoms(sp.Function)}
    smooth = (x.args[-1] for x in calls if not isinstance(x, (sp.log, sp.sin, sp.cos, *PIECES)))
    return sorted({x for x in smooth if len(x.free_symbols) > 1}, key=sp.default_sort_key)


def _degree(term: sp.Expr) -> sp.Expr:
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(term))
    return sp.Add(*(exponent for base, exponent in powers if base.free_symbols))


def cases(expr: sp.Expr) -> set[sp.Expr]:
    """Return the smooth formulas that a pieced one chooses among."""
    for node in sp.preorder_traversal(expr):
        if isinstance(node, sp.Abs):
            options = [node.args[0], -node.args[0]]
        elif isinstance(node, sp.sign | sp.Heaviside):
            options = [node.func(sp.S.One), node.func(sp.S.NegativeOne)]
        elif isinstance(node, sp.Min | sp.Max):
            options = list(node.args)
        elif isinstance(node, sp.Piecewise):
            options = [branch for branch, _ in node.args]
        else:
            continue
        return {case for option in options for case in cases(expr.xreplace({node: option}))}
    return {expr}


def _factors(expr: sp.Expr) -> list[sp.Expr]:
    bases = [factor.base if factor.is_Pow else factor for factor in sp.Mul.make_args(expr)]
    return [base for base in bases if base.free_symbols]


@locked
def knots(expr: sp.Expr, variable: sp.Symbol, low: sp.Expr, high: sp.Expr) -> list[sp.Expr]:
    """Return the values of one variable at which the formula may jump, peak or have a pole."""

    def own_factors(suspects: Iterable[sp.Expr]) -> set[sp.Expr]:
        parts = (part for suspect in suspects for case in cases(suspect) for part in _factors(case))
        return {part for part in parts if part.free_symbols == {variable}}

    poles = {x.base for x in expr.atoms(sp.Pow)}
    poles |= {call.args[0] for call in expr.atoms(sp.log)}
    peaks = {call.exp.diff(variable) for call in expr.atoms(sp.exp) if _is_quadratic(call.exp)}
    found: set[sp.Expr] = set()
    for suspects in (seams(expr), poles | peaks):
        zeros = {x for part in own_factors(suspects) for x in _zeros(part, variable, low, high)}
        found |= zeros if len(zeros) <= _MOST_KNOTS else set()
    far = {x for x in _far_features(expr, variable) if low < x < high}
    found |= far if len(far) <= _MOST_KNOTS else set()
    # A feature as narrow as exp(-1e30 * x) would fall between any nodes.
    scales = [call.exp + 1 for call in expr.atoms(sp.exp)] + list(own_factors(poles | peaks))
    for scale in scales:
        if scale.free_symbols == {variable} and not scale.has(sp.sin, sp.cos):
            widths = (abs(root.evalf()) for root in roots(scale, variable) if root not in found)
            narrowest = min([1.0, *(float(x) for x in widths if x.is_Float and x > 1e-300)])
            tiny = [sp.S(10) ** -k for k in range(6, int(-math.log10(narrowest)) + 1, 6)]
            found |= {side * x for x in tiny for side in (1, -1) if low < side * x < high}
    for end in (low, high):
        # Near zero, floats resolve an end of an entire formula without a knot's help.
        if end.is_finite and (not _is_entire(expr, variable) or _is_far(end, low, high)):
            found.add(end)
    return sorted(found, key=lambda x: x.evalf(30))


def _far_features(expr: sp.Expr, variable: sp.Symbol) -> set[sp.Expr]:
    """Return the zeros of linear arguments, as in ``exp(1.7e9 - x)``, that lie far from zero."""
    calls = (x for x in expr.atoms(sp.Function) if not isinstance(x, (sp.sin, sp.cos, *PIECES)))
    sums = (part for call in calls for part in call.args[-1].atoms(sp.Add))
    found = set()
    for part in (x for x in sums if x.free_symbols == {variable} and x.is_polynomial(variable)):
        if (slope := part.diff(variable)).is_number and abs(level := part.subs(variable, 0)) > FAR:
            found.add(-level / slope)
    return found


def _is_far(end: sp.Expr, low: sp.Expr, high: sp.Expr) -> bool:
    return bool(end.is_number and (high - low).is_number and abs(end) > FAR * min(high - low, 1))


def _is_quadratic(expr: sp.Expr) -> bool:
    return bool(expr.is_polynomial()) and sp.total_degree(expr, *expr.free_symbols) == 2


def _is_entire(expr: sp.Expr, variable: sp.Symbol) -> bool:
    powers = (x for x in expr.atoms(sp.Pow) if x.base.has(variable))
    calls = (call for call in expr.atoms(sp.Function) if call.has(variable))
    return all(x.exp.is_Integer and x.exp > 0 for x in powers) and all(
        isinstance(call, _ENTIRE + _PIECED) for call in calls
    )


def _zeros(expr: sp.Expr, variable: sp.Symbol, low: sp.Expr, high: sp.Expr) -> list[sp.Expr]:
    turns = _FIRST_TURNS
    if len(waves := expr.atoms(sp.sin, sp.cos)) == 1 and (high - low).is_finite:
        angle = next(iter(waves)).args[0]
        angles = [angle.subs(variable, end) / sp.pi for end in (low, high)]
        if all(x.is_real for x in angles):
            first, last = int(min(angles)) - 1, int(max(angles)) + 2
            turns = range(first, last + 1) if last - first <= _MOST_KNOTS else range(0)
    real = [root for root in roots(expr, variable, turns) if root.evalf().is_real]
    return [root for root in real if low <= root <= high]


def roots(expr: sp.Expr, variable: sp.Symbol, turns: range = _FIRST_TURNS) -> list[sp.Expr]:
    """Return candidate roots, by methods that cannot hang. False ones do no harm.

    A sine or cosine is solved on the half turns that are listed.
    """
    constant, rest = expr.as_independent(variable, as_Add=True)
    factor, rest = rest.as_independent(variable, as_Add=False)
    target = -constant / factor
    if rest == variable:
        return [target]
    if isinstance(rest, sp.exp):
        return roots(rest.exp - sp.log(target), variable, turns) if target != 0 else []
    if isinstance(rest, sp.log):
        return roots(rest.args[0] - sp.exp(target), variable, turns)
    if isinstance(rest, sp.sin | sp.cos):
        phase = 0 if isinstance(rest, sp.sin) else sp.pi / 2
        angles = (k * sp.pi + (-1) ** k * sp.asin(target) - phase for k in map(sp.S, turns))
        return [root for angle in angles for root in roots(rest.args[0] - angle, variable)]
    if rest.is_Pow and rest.exp.is_number:
        if target == 0:
            return roots(rest.base, variable, turns)
        signs = (1, -1) if rest.exp.is_Integer else (1,)
        inverse = (sign * power(flip * target, 1 / rest.exp) for sign in signs for flip in signs)
        values = [x for x in inverse if not rest.exp.is_Integer or _is_root(x, rest.exp, target)]
        return [root for value in values for root in roots(rest.base - value, variable, turns)]
    numerator = expr.as_numer_denom()[0]
    if not numerator.is_polynomial(variable) or sp.degree(numerator, variable) > 8:
        return []
    # With float coefficients, SymPy would turn to an iteration that can fail.
    numerator = numerator.xreplace(
        {x: sp.Rational(x) for x in numerator.atoms(sp.Float) if not _is_exponent(x, numerator)}
    )
    polynomial = sp.Poly(numerator, variable)
    if polynomial.domain in (sp.ZZ, sp.QQ) and polynomial.degree() > 2:
        # A root with no short formula is still a number, to more digits than any offset has.
        found = polynomial.real_roots()
        return [sp.Rational(x.evalf(40)) if x.has(sp.CRootOf) else x for x in dict.fromkeys(found)]
    return list(sp.roots(polynomial, cubics=False, quartics=False))


def _is_exponent(number: sp.Expr, expr: sp.Expr) -> bool:
    return any(x.exp.has(number) for x in expr.atoms(sp.Pow))


def _is_root(x: sp.Expr, exponent: sp.Expr, target: sp.Expr) -> bool:
    return bool(x.has(sp.Float) or x**exponent == target)


@lru_cache(maxsize=256)
@locked
def cuts(
    surfaces: frozenset[sp.Expr],
    variables: Sequence[sp.Symbol],
    sides: Sequence[tuple[sp.Symbol, sp.Symbol]],
) -> list[list[sp.Expr]]:
    """Return, per axis, where some surfaces cut a box whose ends are the symbols in ``sides``.

    The cuts on an axis are formulas in the earlier variables. Between them the integral over the
    later axes is smooth, because every crossing of two seams, or of a seam and a side, is
    projected onto the earlier axes.
    """
    found: list[list[sp.Expr]] = []
    for variable, ends in zip(reversed(variables), reversed(sides), strict=True):
        crossing = [surface for surface in surfaces if surface.has(variable)]
        places = _in_order(root for surface in crossing for root in roots(surface, variable))
        surfaces -= set(crossing)
        surfaces |= {surface.xreplace({variable: end}) for surface in crossing for end in ends}
        surfaces |= {one - other for one, other in itertools.combinations(places, 2)}
        surfaces |= {x.base for root in places for x in root.atoms(sp.Pow)}
        surfaces = frozenset(x for surface in surfaces for x in _factors(surface))
        found.insert(0, places)
    return found if any(found) else []


@lru_cache(maxsize=1024)
@locked
def curves(expr: sp.Expr) -> frozenset[sp.Expr]:
    """Return the seams and crests that involve several variables."""
    return frozenset(x for x in seams(expr) | crests(expr) if len(x.free_symbols) > 1)


def _in_order(places: Iterable[sp.Expr]) -> list[sp.Expr]:
    """Sort, so that seeded draws do not depend on the order of a set."""
    return sorted({root for root in places if not root.has(sp.I)}, key=sp.default_sort_key)
