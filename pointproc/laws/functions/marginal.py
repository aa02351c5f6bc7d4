"""The law of some of the coordinates."""

from collections.abc import Sequence
from functools import lru_cache, singledispatch

import numpy as np
import sympy as sp
from scipy import stats

from pointproc._util.checks import Floats
from pointproc._util.frozen import Frozen
from pointproc.geometry import Rectangles
from pointproc.laws.adapters.conversion import as_law
from pointproc.laws.composite import MixtureLaw, ProductLaw
from pointproc.laws.elliptical import EllipticalLaw
from pointproc.laws.formula_laws import CdfLaw, DensityLaw
from pointproc.laws.functions import closed_forms
from pointproc.laws.law import Law, MappedLaw
from pointproc.measures import CdfMeasure, Support
from pointproc.measures.cumulative import value_at
from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.exact import Centre
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.variables import symbols

Axes = tuple[int, ...]


def marginal(law: Law, axes: Axes) -> Law:
    """Return the law of the coordinates on some axes, which are in increasing order."""
    return law if len(axes) == law.dim else _marginal(law, axes)


@lru_cache(maxsize=256)
@locked
def _marginal(law: Law, axes: Axes) -> Law:
    return marginal_by_kind(law, axes)


@singledispatch
def marginal_by_kind(law: Law, axes: Axes) -> Law:
    """Return :func:`marginal`. A kind of law that knows its margins registers them here."""
    numerical = MarginalLaw(law, axes)
    if isinstance(formula := law.symbolic, CdfMeasure):
        x = formula.variables
        corner = tuple(x[k] if k in axes else high for k, (_, high) in enumerate(law.bounds))
        cdf = value_at(formula.expr, formula.bounds, corner)
        return CdfLaw(cdf, {x[k]: law.bounds[k] for k in axes})
    closed = None if formula is None else closed_forms.attempt(_integrated, law, axes)
    if closed is not None and len(axes) == 1 and not closed.parameters:
        return closed if closed_forms.agrees(closed, numerical) else numerical
    return closed or numerical


def _integrated(law: Law, axes: Axes) -> Law | None:
    x, formula = symbols("x", law.dim), law.symbolic
    assert formula is not None
    if formula.expr.is_polynomial(*x) and not branches.has_branches(formula.expr):
        others = [(x[k], *law.bounds[k]) for k in range(law.dim) if k not in axes]
        return DensityLaw(sp.integrate(formula.expr, *others), {x[k]: law.bounds[k] for k in axes})
    if law.dim > 2:
        return None
    return closed_forms.law_of_function(closed_forms.density_of(law, x), x[axes[0]], x)


@marginal_by_kind.register
def _of_product(law: ProductLaw, axes: Axes) -> Law:
    parts, start = [], 0
    for part in law.laws:
        if own := tuple(k - start for k in axes if start <= k < start + part.dim):
            parts.append(marginal(part, own))
        start += part.dim
    return parts[0] if len(parts) == 1 else ProductLaw(parts)


@marginal_by_kind.register
def _of_mixture(law: MixtureLaw, axes: Axes) -> Law:
    parts = [marginal(part, axes) for part in law.laws]
    return parts[0] if len(set(parts)) == 1 else MixtureLaw(parts, law.weights)


@marginal_by_kind.register
def _of_image(law: MappedLaw, axes: Axes) -> Law:
    return marginal(law.original, axes).image([law.maps[k] for k in axes])


@marginal_by_kind.register
def _of_elliptical(law: EllipticalLaw, axes: Axes) -> Law:
    location, shape = np.array(law.location)[list(axes)], np.array(law.shape)[np.ix_(axes, axes)]
    if law.df == np.inf:
        return as_law(stats.multivariate_normal(location, shape))
    return as_law(stats.multivariate_t(location, shape, law.df))


class MarginalLaw(Frozen, Law):
    """Some coordinates of a law, known through its boxes that are whole on the other axes."""

    def __init__(self, law: Law, axes: Axes) -> None:
        self.law, self.axes = law, axes

    @property
    def support(self) -> Support:
        return [self.law.bounds[k] for k in self.axes]

    @property
    def parameters(self) -> frozenset[sp.Symbol]:
        return self.law.parameters

    def _whole(self, at: Centre, low: Floats, high: Floats) -> tuple[Centre, Rectangles]:
        own = dict(zip(self.axes, at.exact, strict=True))
        starts, stops = (np.full((len(low), self.law.dim), end) for end in (-np.inf, np.inf))
        starts[:, self.axes], stops[:, self.axes] = low, high
        centre = Centre(tuple(own.get(k, sp.S.Zero) for k in range(self.law.dim)))
        return centre, Rectangles(starts, stops)

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        return self.law.log_masses(*self._whole(at, low, high))

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        nothing = np.empty((0, self.dim))
        knots = self.law.knots(self._whole(at, nothing, nothing)[0])
        return [knots[k] for k in self.axes]

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        centre, box = self._whole(at, low[None], high[None])
        return self.law.draw_in(centre, box.low[0], box.high[0], size, rng)[:, self.axes]

    def draw_anywhere(self, size: int, rng: np.random.Generator) -> Floats:
        return self.law.draw_anywhere(size, rng)[:, self.axes]

    def __repr__(self) -> str:
        return f"the margin {self.axes} of {self.law}"
