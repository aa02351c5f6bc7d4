"""The density of a function of one or two variables, where it has a closed form."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy as sp

from pointproc.errors import RateUndecided
from pointproc.geometry import Rectangles
from pointproc.laws.formula_laws import DensityLaw
from pointproc.laws.law import Law
from pointproc.laws.tails.scipy_ends import with_formula
from pointproc.measures import CdfMeasure, DensityMeasure
from pointproc.measures.cumulative import mixed_derivative
from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.exact import Centre
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.timeouts import in_time, time_limit
from pointproc.rates.derivation import FAILURES
from pointproc.rates.symbolic.sections import integrated_out, sign_at

Z = sp.Symbol("<z>", real=True)
_SECONDS = 6  # masses can be had without a closed form, so it is not worth a long search


def attempt(search: Callable[..., Law | None], *arguments: Any) -> Law | None:
    """Return the law that a search for a closed form finds soon, or else None."""
    try:
        with time_limit(_SECONDS):
            return in_time(search, *arguments)
    except (*FAILURES, KeyError):
        return None


@locked
def density_of(law: Law, x: Sequence[sp.Symbol]) -> sp.Expr:
    """Return a law's density as one formula on all of space."""
    if len(law.factors) > 1:
        names = iter(x)
        parts = [(part, [next(names) for _ in range(part.dim)]) for part in law.factors]
        return sp.Mul(*(density_of(*part) for part in parts))  # type: ignore[arg-type]
    formula = with_formula(law).symbolic
    if formula is None or not law.has_density:
        raise RateUndecided(f"the density of {law} has no formula")
    expr = formula.expr
    if isinstance(formula, CdfMeasure):
        expr = mixed_derivative(expr, formula.variables)
    sides = zip(x, formula.bounds, strict=True)
    inside = sp.And(*(c for y, (low, high) in sides for c in (low < y, y < high)))
    moved = expr.xreplace(dict(zip(formula.variables, x, strict=True)))
    return sp.Piecewise((moved, inside), (0, True))


def law_of_function(density: sp.Expr, g: sp.Expr, x: Sequence[sp.Symbol]) -> Law:
    """Return the law of g, by making it a coordinate and integrating the other one out."""
    other, joint = sp.Dummy(real=True), sp.S.Zero
    for case in sorted(branches.cases(g), key=sp.default_sort_key):
        if not (used := [y for y in x if case.has(y)]):
            continue
        solved = min(used, key=lambda y: (case.count(y), not case.diff(y).is_number))
        rest = {y: other for y in x if y != solved}
        for root in _solutions(case, solved):
            term = density * _is_branch(g, case) * sp.Abs(root.diff(Z))
            is_real = sp.And(*(y.base > 0 for y in root.atoms(sp.Pow) if not y.exp.is_integer))
            is_real &= sp.And(*(y.args[0] > 0 for y in root.atoms(sp.log)))
            is_real &= Z > 0 if case.is_Pow and not case.exp.is_integer else sp.true
            joint += sp.Piecewise((term.xreplace({solved: root}), is_real), (0, True)).xreplace(
                rest
            )
    if len(x) == 1:
        joint *= sp.Piecewise((1, (other > 0) & (other < 1)), (0, True))
    return _on_its_support(integrated_out(joint, other, Z))


def _solutions(case: sp.Expr, y: sp.Symbol) -> list[sp.Expr]:
    free, target = sp.Dummy(), sp.Dummy()
    roots = sp.solve(case.xreplace({y: free}) - target, free, check=False)
    return [root.xreplace({target: Z}) for root in roots if not root.has(sp.I)]


def _is_branch(g: sp.Expr, case: sp.Expr) -> sp.Expr:
    """Return the indicator of where a pieced function follows one of its formulas."""
    if g == case:
        return sp.S.One
    pieced = sp.piecewise_fold(g.rewrite(sp.Piecewise))
    return sp.Piecewise(*((int(sp.expand(x - case) == 0), when) for x, when in pieced.args))


def _on_its_support(pieces: list[tuple[sp.Expr, sp.Expr]]) -> Law:
    ends = [-sp.oo, *(end for _, end in pieces)]
    kept = [k for k, (value, _) in enumerate(pieces) if value != 0]
    first, last = min(kept), max(kept)
    formula = sp.Piecewise(
        *((x, end > Z) for x, end in pieces[first:last]), (pieces[last][0], True)
    )
    z = sp.Symbol("z", real=True)
    return DensityLaw(formula.xreplace({Z: z}), {z: (ends[first], ends[last + 1])})


def linear_image(density: sp.Expr, g: Sequence[sp.Expr], x: Sequence[sp.Symbol], law: Law) -> Law:
    """Return the law of an invertible affine map of all the coordinates."""
    matrix, z = sp.Matrix(g).jacobian(x), sp.symbols(f"z1:{len(x) + 1}", real=True)
    shift = sp.Matrix(g).xreplace(dict.fromkeys(x, sp.S.Zero))
    source = matrix.inv() * (sp.Matrix(z) - shift)
    support = {}
    for axis, name in enumerate(z):
        rows = zip(matrix.row(axis), law.bounds, strict=True)
        sides = [[a * end for end in ends][:: sign_at(a, {})] for a, ends in rows if a]
        support[name] = tuple(shift[axis] + sum(side[k] for side in sides) for k in (0, 1))
    return DensityLaw(
        density.xreplace(dict(zip(x, source, strict=True))) / abs(matrix.det()), support
    )


def agrees(closed: Law, numerical: Law) -> bool:
    """Return whether a closed form on the line has the masses of its definition, on every piece."""
    formula, origin = closed.symbolic, Centre.origin(1)
    assert isinstance(formula, DensityMeasure)
    knots = [float(x) for x in formula.knots(origin)[0]]
    edges = np.unique([*knots, *closed.quantile(np.array([0.3])).round(3), -np.inf, np.inf])
    boxes = Rectangles(edges[:-1, None], edges[1:, None])
    found = closed.log_masses(origin, boxes)
    boxes, found = boxes[found > -30], found[found > -30]
    return bool(np.allclose(found, numerical.log_masses(origin, boxes), rtol=0, atol=1e-7))
