"""Recognise the laws of SciPy and SymPy. Those made of parts are registered in ``compound``."""

import itertools
from functools import singledispatch
from typing import Any

import sympy as sp
from scipy import stats

from pointproc.errors import AccuracyError
from pointproc.geometry import Rectangles
from pointproc.laws.adapters.identity import is_new_style
from pointproc.laws.adapters.recognition import from_classic, from_new
from pointproc.laws.formula_laws import DensityLaw
from pointproc.laws.law import Law
from pointproc.measures import DensityMeasure
from pointproc.numerics.symbolic.exact import Centre
from pointproc.numerics.symbolic.locking import locked
from pointproc.rates.symbolic.parameters import trial_values


@singledispatch
def as_law(obj: Any) -> Law:
    """Return a :class:`Law` for a distribution of SciPy or SymPy.

    Parameters
    ----------
    obj : object
        A law; a frozen ``scipy.stats`` distribution; one of SciPy's newer ones, such as
        ``Normal()`` or a ``Mixture``; a frozen ``multivariate_normal`` or ``multivariate_t``;
        or a function of continuous ``sympy.stats`` random variables.

    Returns
    -------
    Law
        The same distribution.

    Raises
    ------
    ValueError
        For a discrete law.
    TypeError
        For anything else that is not listed.

    Examples
    --------
    >>> import numpy as np
    >>> round(as_law(stats.norm()).log_mass(at=40, offset=np.inf), 6)
    -804.608442
    """
    if isinstance(obj, Law):
        if type(obj).__hash__ is None:
            raise TypeError(f"a law must be hashable; use @dataclass(frozen=True) on {type(obj)}")
        return obj
    family = getattr(obj, "dist", obj)
    if isinstance(family, stats.rv_discrete) or is_new_style(obj, "DiscreteDistribution"):
        raise _discrete(getattr(family, "name", obj))
    if isinstance(family, stats.rv_continuous):
        if family is obj and obj.shapes:
            raise TypeError(f"give the parameters, as in stats.{obj.name}({obj.shapes})")
        return from_classic(obj) if family is obj else from_classic(family, *obj.args, **obj.kwds)
    if is_new_style(obj):
        return from_new(obj)
    if isinstance(obj, sp.Basic):
        return from_sympy(obj)
    raise TypeError(f"expected a Law, or a distribution of SciPy or sympy.stats, not {obj!r}")


def _discrete(name: object) -> ValueError:
    return ValueError(f"{name} is discrete, and only continuous laws are supported")


@locked
def from_sympy(expr: sp.Basic) -> Law:
    """Return the law of one random variable of SymPy, or of a linear function of it."""
    from sympy.stats.rv import random_symbols  # slow to import, and loaded already if it is used

    if len(variables := random_symbols(expr)) != 1:
        raise TypeError(
            f"{expr} is not one random variable; for a formula use DensityLaw or CdfLaw"
        )
    (variable,) = variables
    distribution = variable.pspace.distribution
    if variable.pspace.is_Finite or variable.pspace.is_Discrete:
        raise _discrete(variable)
    if expr == variable and isinstance(distribution.set, sp.ProductSet):
        x = [sp.Dummy(real=True) for _ in distribution.set.sets]
        if not all(isinstance(side, sp.Interval) for side in distribution.set.sets):
            raise _discrete(variable)
        sides = [(side.inf, side.sup) for side in distribution.set.sets]
        return DensityLaw(distribution(*x), dict(zip(x, sides, strict=True)))
    y = sp.Dummy("x", real=True)
    line = expr.xreplace({variable: y})
    slope, intercept = line.diff(y), line.xreplace({y: 0})
    if not (slope.is_positive or slope.is_negative) or slope.has(y):
        raise TypeError(f"{expr} is not a linear function of a random variable; use DensityLaw")
    ends = [intercept + slope * end for end in _true_support(distribution)]
    density = distribution.pdf((y - intercept) / slope).doit() / abs(slope)
    return DensityLaw(density, {y: tuple(ends if slope.is_positive else ends[::-1])})


def _true_support(distribution: Any) -> tuple[sp.Expr, sp.Expr]:
    """Return the interval on which the density has total one; SymPy may declare a wider one."""
    x, declared = sp.Dummy(real=True), (distribution.set.inf, distribution.set.sup)
    measure = DensityMeasure(distribution.pdf(x).doit(), {x: declared})
    trials = [measure.bare(values) for values in trial_values(measure, most=3)]
    if not trials or any(_has_total_one(trial, *trial.bounds[0]) is not False for trial in trials):
        return declared
    # An end that does not move with the parameters is among the knots of every trial.
    shared = set.intersection(*(set(trial.knots(Centre.origin(1))[0]) for trial in trials))
    for ends in itertools.combinations(sorted(shared), 2):
        if all(_has_total_one(trial, *ends) for trial in trials):
            return ends
    raise ValueError(
        f"SymPy's density of {distribution} does not integrate to one on the support that it "
        f"declares, {declared}; state the law as a DensityLaw"
    )


def _has_total_one(measure: DensityMeasure, low: sp.Expr, high: sp.Expr) -> bool | None:
    """Return None where the total is out of reach."""
    part = DensityMeasure(measure.expr, {measure.variables[0]: (low, high)})
    try:
        return bool(abs(part.log_masses(Centre.origin(1), Rectangles.whole(1))[0]) < 1e-8)
    except AccuracyError:
        return None
    except ValueError:
        return False
