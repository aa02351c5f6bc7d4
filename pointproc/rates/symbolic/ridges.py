"""Densities whose mass lies on a ridge, such as y < x**2, which every ray from the centre leaves.

Taking the limit under the integral then gives the wrong rate. So one variable is integrated
exactly, between the seams, and only the result is expanded.
"""

import itertools
from collections.abc import Sequence
from functools import lru_cache

import sympy as sp

from pointproc.errors import RateUndecided
from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.one_sided import limit, substituted
from pointproc.rates.symbolic.cones import Cone, directions
from pointproc.rates.symbolic.expansion import S, Term, leading_term, on_cones, resolve, sign
from pointproc.rates.symbolic.leading import dominant_term
from pointproc.rates.symbolic.primitives import antiderivative

_R = sp.Symbol("<r>", positive=True)


def has_curved_seam(density: sp.Expr, dim: int) -> bool:
    """Return whether a branch condition of a density in ``S * t`` compares unlike orders."""
    t = directions(dim)

    def is_curved(seam: sp.Expr, cone: Cone) -> bool:
        term = leading_term(seam, cone)
        return term.order != 0 and not cone.vanishes(seam - term.coefficient * S**term.order)

    seams = [seam for seam in branches.seams(density) if len(seam.free_symbols & set(t)) > 1]
    return any(x for _, x in on_cones(dim, lambda cone: any(is_curved(s, cone) for s in seams)))


def curved_terms(density: sp.Expr, at: dict[sp.Expr, sp.Expr]) -> list[sp.Expr]:
    """Return the terms of a density that have a curve, each without its weight."""
    terms = _terms(density, at)
    bare = (x.as_independent(*x.free_symbols, as_Add=False)[1] for x in terms if x.free_symbols)
    return [term for term in dict.fromkeys(bare) if branches.curves(term)] if len(terms) > 1 else []


def _terms(expr: sp.Expr, at: dict[sp.Expr, sp.Expr]) -> list[sp.Expr]:
    """Return terms that add up to a formula, with the weights taken out of its branches."""
    if isinstance(expr, sp.Piecewise):
        terms = []
        for k, (branch, _) in enumerate(expr.args):
            only = sp.Piecewise(*((int(j == k), when) for j, (_, when) in enumerate(expr.args)))
            terms += [term * only for term in _terms(branch, at)]
        return terms
    if expr.is_Mul and len(sums := [x for x in expr.args if x.is_Add or x.is_Piecewise]) == 1:
        others = sp.Mul(*(x for x in expr.args if x != sums[0]))
        return [term * others for term in _terms(sums[0], at)]
    if not expr.is_Add:
        return [expr]
    # Terms that cancel at the centre, as in the depth g(x) - y, would each outweigh their sum.
    large = [x for x in expr.args if not branches.curves(x) and substituted(x, at).is_nonzero]
    together = large if sp.expand_mul(substituted(sp.Add(*large), at)) == 0 else []
    apart = [term for part in expr.args if part not in together for term in _terms(part, at)]
    return [sp.Add(*together), *apart] if together else apart


def section_term(density: sp.Expr, dim: int, axis: int) -> Term:
    """Return the leading term of a density in ``S * t``, integrated over one side of the box."""
    side = directions(dim)[axis]
    integrand = density.xreplace({side: _R / S})
    return dominant_term(lambda cone: _integral(integrand, S * side, cone), dim)


def _integral(integrand: sp.Expr, top: sp.Expr, cone: Cone) -> sp.Expr:
    """Return the integral over 0 < r < top, for all small S and the directions of one cone."""
    roots = {root for seam in branches.seams(integrand) for root in branches.roots(seam, _R)}
    real = sorted((root for root in roots if _is_real(root, cone)), key=sp.default_sort_key)
    inner = [root for root in real if sign(root, cone) > 0 and sign(top - root, cone) > 0]
    rising = sorted(inner, key=lambda root: sum(sign(root - other, cone) for other in inner))
    ends = [sp.S.Zero, *rising, top]
    total = sp.S.Zero
    for low, high in itertools.pairwise(ends):
        branch = _branch_at(integrand, (low + high) / 2, cone)
        primitive = _antiderivative(_without_smooth_factors(branch, cone.variables))
        total += _value(primitive, high, -1, cone) - _value(primitive, low, 1, cone)
    return total


def _branch_at(integrand: sp.Expr, r: sp.Expr, cone: Cone) -> sp.Expr:
    return branches.choose(integrand, lambda margin: sign(margin.xreplace({_R: r}), cone))


def _is_real(root: sp.Expr, cone: Cone) -> bool:
    radicands = (x.base for x in root.atoms(sp.Pow) if not x.exp.is_Integer)
    return not root.has(sp.I) and all(sign(base, cone) >= 0 for base in radicands)


def _without_smooth_factors(expr: sp.Expr, t: Sequence[sp.Symbol]) -> sp.Expr:
    """Replace each factor that is continuous and not zero at the centre by its value there."""

    def simplest(factor: sp.Expr) -> sp.Expr:
        parts = [x.xreplace({S: 0, _R: 0}) for x in sp.preorder_traversal(factor) if x.args]
        unbounded = sp.Tuple(*parts).has(sp.nan, sp.zoo, sp.oo, -sp.oo)
        return factor if not parts or unbounded or parts[0] == 0 else parts[0]

    if expr.is_Add:
        return sp.Add(*(_without_smooth_factors(x, t) if _has_pole(x) else x for x in expr.args))
    return sp.Mul(*map(simplest, sp.Mul.make_args(expr)))


def _has_pole(expr: sp.Expr) -> bool:
    return bool(expr.xreplace({S: 0, _R: 0}).has(sp.nan, sp.zoo))


@lru_cache(maxsize=256)
def _antiderivative(expr: sp.Expr) -> sp.Expr:
    found = antiderivative(expr, _R)
    found = sp.integrate(expr, _R, conds="none") if found is None else found
    if found.has(sp.Integral):
        raise RateUndecided("the density has a ridge, across which it has no closed-form integral")
    return found


def _value(antiderivative: sp.Expr, at: sp.Expr, side: int, cone: Cone) -> sp.Expr:
    value = limit(antiderivative, _R, at, side)
    if value.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
        raise RateUndecided("the density is not integrable across its ridge")
    return resolve(value, cone)
