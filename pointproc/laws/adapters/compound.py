"""SciPy's mixtures and multivariate laws, whose parts go through :func:`as_law` in turn."""

from typing import Any

import numpy as np
import sympy as sp
from scipy import stats

from pointproc.laws.adapters.conversion import as_law, from_sympy
from pointproc.laws.composite import MixtureLaw, ProductLaw
from pointproc.laws.elliptical import EllipticalLaw
from pointproc.laws.law import Law
from pointproc.numerics.symbolic.locking import locked


@as_law.register(stats.Mixture)
def _from_mixture(obj: Any) -> Law:
    return MixtureLaw(obj.components, obj.weights)


@as_law.register(type(stats.multivariate_normal()))
def _from_normal(obj: Any) -> Law:
    return _elliptical(obj.mean, obj.cov, np.inf)


@as_law.register(type(stats.multivariate_t()))
def _from_student(obj: Any) -> Law:
    return _elliptical(obj.loc, obj.shape, obj.df)


@as_law.register(sp.Expr)
@locked
def _from_expression(expr: sp.Expr) -> Law:
    """SymPy's distinct random variables are independent, so this is a product's pushforward."""
    from sympy.stats.rv import random_symbols  # slow to import, and loaded already if it is used

    variables = sorted(random_symbols(expr), key=str)
    names = [sp.Dummy(real=True) for _ in variables]
    formula = expr.xreplace(dict(zip(variables, names, strict=True)))
    if not variables or (len(names) == 1 and not formula.diff(names[0]).has(*names)):
        return from_sympy(expr)
    if any(random_symbols(sp.Tuple(*x.pspace.distribution.args)) for x in variables):
        raise TypeError(f"a variable of {expr} has a random parameter; state the joint DensityLaw")
    return ProductLaw(list(map(from_sympy, variables))).pushforward(formula, names)


def _elliptical(location: np.ndarray, shape: np.ndarray, df: float) -> Law:
    shape = np.tril(shape) + np.tril(shape, -1).T  # SciPy reads only the lower triangle
    variances = np.diag(shape)
    if (variances > 0).all() and len(shape) == 1:
        spread = np.sqrt(variances[0])
        return as_law(
            stats.t(df, *location, spread) if df < np.inf else stats.norm(*location, spread)
        )
    if (variances > 0).all() and df == np.inf and (shape == np.diag(variances)).all():
        return ProductLaw(list(map(stats.norm, location, np.sqrt(variances))))
    return EllipticalLaw(location, shape, df)
