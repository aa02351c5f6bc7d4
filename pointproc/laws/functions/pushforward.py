"""Choose how to hold the law of a function: by a kind that is closed under it, or by quadrature."""

from contextlib import suppress
from functools import lru_cache, reduce

import numpy as np
import sympy as sp
from scipy import stats

from pointproc.errors import AccuracyError
from pointproc.geometry import Where
from pointproc.laws.adapters.conversion import as_law
from pointproc.laws.composite import MixtureLaw, ProductLaw
from pointproc.laws.elliptical import EllipticalLaw
from pointproc.laws.formula_laws import CdfLaw
from pointproc.laws.functions import closed_forms
from pointproc.laws.functions.function_law import ExtremeLaw, FunctionLaw
from pointproc.laws.functions.marginal import marginal
from pointproc.laws.law import Law, law_of_formulas
from pointproc.measures import CdfMeasure
from pointproc.measures.cumulative import mass_between
from pointproc.numerics.maps import Map, X
from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.exact import exact
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.variables import symbols

Formulas = tuple[sp.Expr, ...]

_PROBES = 200


@law_of_formulas.register(Law)
@lru_cache(maxsize=256)
@locked
def _of_any_law(law: Law, formulas: Formulas) -> Law:
    x = symbols("x", law.dim)
    used = tuple(k for k, y in enumerate(x) if sp.Tuple(*formulas).has(y))
    if len(used) < law.dim and (len(used) == len(formulas) or len(law.factors) > 1):
        names = {x[k]: y for k, y in zip(used, x, strict=False)}
        return law_of_formulas(marginal(law, used), tuple(g.xreplace(names) for g in formulas))
    if formulas == x:
        return law
    if [g.free_symbols for g in formulas] == [{y} for y in x]:
        with suppress(ValueError):  # some map is not monotone
            axes = zip(formulas, x, law.bounds, strict=True)
            return law.image([Map.of(g.xreplace({y: X}), ends) for g, y, ends in axes])
    _require_continuous(law, formulas)
    if isinstance(law, MixtureLaw):
        return MixtureLaw([law_of_formulas(part, formulas) for part in law.laws], law.weights)
    if formulas in ((sp.Max(*x),), (sp.Min(*x),)):
        return _extreme(law, formulas[0])
    matrix = sp.Matrix(formulas).jacobian(x)
    is_affine = all(entry.is_number for entry in matrix)
    if is_affine and (closed := _affine(law, formulas, matrix)) is not None:
        return closed
    law.require_density()
    numerical = FunctionLaw(law, formulas)
    return (_in_steps(law, formulas[0]) if len(formulas) == 1 else None) or numerical


def _require_continuous(law: Law, formulas: Formulas) -> None:
    """Refuse a function that is not real, or that is constant where there is mass."""
    values = FunctionLaw(law, formulas).draw_anywhere(_PROBES, np.random.default_rng(0))
    if np.isnan(values).any():
        raise ValueError("the function is not a real number everywhere that there is mass")
    x = symbols("x", law.dim)
    for g, column in zip(formulas, values.T, strict=True):
        levels = [float(case) for case in branches.cases(g) if not case.has(*x)]
        if g.has(sp.floor, sp.ceiling) and len(set(column)) < _PROBES:
            levels = list(column)
        if levels and (np.isin(column, levels).any() or _has_flat_part(law, g)):
            raise ValueError(
                "the function is constant on a set with mass, and laws here have no atoms"
            )


def _has_flat_part(law: Law, g: sp.Expr) -> bool:
    x, pieced = symbols("x", law.dim), sp.piecewise_fold(g.rewrite(sp.Piecewise))
    pairs = pieced.args if isinstance(pieced, sp.Piecewise) else ()
    is_flat = sp.Piecewise(*((int(not value.has(*x)), when) for value, when in pairs), (0, True))
    return bool(law.log_mass(Where((is_flat > 0).to_nnf(), x)) > -np.inf)


def _extreme(law: Law, g: sp.Expr) -> Law:
    numerical, formula = ExtremeLaw(law, (g,)), law.symbolic
    if isinstance(formula, CdfMeasure) and len(set(law.bounds)) == 1:
        z, (low, high) = sp.Symbol("z", real=True), law.bounds[0]
        side = (low, z) if isinstance(g, sp.Max) else (z, high)
        mass = mass_between(formula.expr, formula.bounds, [side] * law.dim)
        closed = closed_forms.attempt(CdfLaw, mass if side[1] == z else 1 - mass, {z: (low, high)})
        return closed or numerical
    return _in_steps(law, g) or numerical


def _affine(law: Law, formulas: Formulas, matrix: sp.Matrix) -> Law | None:
    x = symbols("x", law.dim)
    if matrix.rank() < len(formulas):
        raise ValueError("the functions are linearly dependent, so their joint law has no density")
    if (elliptical := _as_elliptical(law)) is not None:
        location, shape, df = elliptical
        centre = [float(g.xreplace(dict(zip(x, location, strict=True)))) for g in formulas]
        linear = np.array(matrix, dtype=float)
        spread = linear @ shape @ linear.T
        normal = stats.multivariate_normal
        return as_law(
            normal(centre, spread) if df == np.inf else stats.multivariate_t(centre, spread, df)
        )
    if len(formulas) < law.dim:
        return None
    return closed_forms.attempt(
        lambda: closed_forms.linear_image(closed_forms.density_of(law, x), formulas, x, law)
    )


def _as_elliptical(law: Law) -> tuple[list[sp.Expr], np.ndarray, float] | None:
    if isinstance(law, EllipticalLaw):
        return list(law.location.exact), np.array(law.shape), law.df
    parts = [getattr(part, "frozen", None) for part in law.factors]
    if all(part is not None and part.dist.name == "norm" for part in parts):
        return [exact(x.mean(), "a mean") for x in parts], np.diag([x.var() for x in parts]), np.inf  # type: ignore[union-attr]
    return None


def _in_one_step(law: Law, g: sp.Expr) -> Law | None:
    """Return a closed form whose masses are those of the definition, if one is found."""
    x = symbols("x", law.dim)
    closed = closed_forms.attempt(
        lambda: closed_forms.law_of_function(closed_forms.density_of(law, x), g, x)
    )
    kind = ExtremeLaw if g in (sp.Max(*x), sp.Min(*x)) and law.dim > 1 else FunctionLaw
    with suppress(AccuracyError):
        if closed is not None and closed_forms.agrees(closed, kind(law, (g,))):
            return closed
    return None


@lru_cache(maxsize=256)
def _in_steps(law: Law, g: sp.Expr) -> Law | None:
    """Find a density in closed form, combining independent parts two at a time."""
    x = symbols("x", law.dim)
    if g == x[0] and law.dim == 1:
        return law
    inner = [part for part in g.args if part.has(*x)]
    groups = [tuple(k for k, y in enumerate(x) if part.has(y)) for part in inner]
    are_apart = len(law.factors) == law.dim and sum(map(len, groups)) == law.dim
    # Two variables go at once if one of them can be solved for without a root.
    is_direct = any(not case.diff(y).has(y) for case in branches.cases(g) for y in x if case.has(y))
    if law.dim == 1 or (law.dim == 2 and is_direct):
        return _in_one_step(law, g)
    if len(inner) == 1:
        found = _in_steps(law, inner[0])
        return found and _in_steps(found, g.xreplace({inner[0]: x[0]}))
    if not are_apart or not isinstance(g, sp.Add | sp.Mul | sp.Min | sp.Max):
        return None
    parts = [
        _in_steps(
            marginal(law, axes), part.xreplace({x[k]: y for k, y in zip(axes, x, strict=False)})
        )
        for part, axes in zip(inner, groups, strict=True)
    ]

    def combined(one: Law | None, other: Law | None) -> Law | None:
        return one and other and _in_steps(ProductLaw([one, other]), g.func(*x[:2]))

    found = reduce(combined, parts)
    return found and _in_steps(found, g.func(x[0], *(part for part in g.args if not part.has(*x))))
