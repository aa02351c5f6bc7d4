"""Laws with free symbols: their members, and their density as one formula."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc.copulas import Copula, SklarLaw
from pointproc.copulas.copula import Rotated
from pointproc.laws import Law, MixtureLaw, ProductLaw
from pointproc.measures import CdfMeasure
from pointproc.numerics.evaluation.formula import Formula
from pointproc.numerics.symbolic.exact import exact
from pointproc.numerics.symbolic.locking import locked

LogDensity = Callable[[Floats, Floats], Floats]  # of the parameters, and an (n, d) array


def built(family: type[Copula], values: Mapping[str, Any], dim: int) -> Copula:
    """Return a family's member in a dimension."""
    takes_dim = "dim" in inspect.signature(family).parameters
    copula = family(**values, **({"dim": dim} if takes_dim else {}))
    if copula.dim != dim:
        raise ValueError(
            f"{family.__name__} has {copula.dim} dimensions, but the sample has {dim} columns"
        )
    return copula


@locked
def substituted(law: Any, values: Mapping[sp.Symbol, float]) -> Any:
    """Return a law with numbers for its free symbols."""

    def filled(x: Any) -> Any:
        return x.xreplace({k: exact(v, str(k)) for k, v in values.items()})

    if not law.parameters:
        return law
    if hasattr(law, "subs"):
        return law.subs(values)
    if isinstance(law, Rotated):
        return Rotated(substituted(law.copula, values), law.axes, law.swapped)
    if isinstance(law, Copula):
        fields = {k: filled(x) if isinstance(x, sp.Basic) else x for k, x in law._fields.items()}
        return built(type(law), fields, law.dim)
    if isinstance(law, SklarLaw):
        margins = [substituted(x, values) for x in law.margins]
        return SklarLaw(substituted(law.copula, values), margins)
    if isinstance(law, ProductLaw):
        return ProductLaw([substituted(x, values) for x in law.laws])
    if isinstance(law, MixtureLaw):
        return MixtureLaw([substituted(x, values) for x in law.laws], law.weights)
    raise TypeError(f"{law} cannot take values for its symbols; state it as a DensityLaw or CdfLaw")


@locked
def log_density_of(law: Law, symbols: Sequence[sp.Symbol]) -> LogDensity | None:
    """Return the log density for any parameters, if it is a formula. That saves building laws.

    It is NaN where floats cannot tell it.
    """
    if (measure := law.symbolic) is None:
        return None
    density = measure.expr
    if isinstance(measure, CdfMeasure):
        density = density.diff(*measure.variables).replace(sp.DiracDelta, lambda *_: sp.S.Zero)
    formula = Formula(density, [*measure.variables, *symbols], anywhere=True)
    ends = sp.lambdify(symbols, [list(x) for x in measure.bounds], dummify=True)

    def log_density(theta: Floats, points: Floats) -> Floats:
        low, high = np.array(ends(*theta), dtype=float).T
        if not ((low <= points) & (points <= high)).all():
            return np.full(len(points), -np.inf)
        value = formula.roughly([*points.T, *(np.full(len(points), x) for x in theta)])
        is_known = (value.error < 0.1) | (value.log == -np.inf)
        logs = np.where(value.sign > 0, value.log, -np.inf)
        return np.where(is_known, logs, np.nan) + 0 * points[:, 0]

    return log_density
