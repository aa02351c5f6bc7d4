"""The probability law: the rate at a point, and the laws of functions of its coordinates."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, singledispatch
from typing import Any, final

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from pointproc._util.checks import (
    Floats,
    require_dimension,
)
from pointproc._util.progress import progress
from pointproc.errors import NoMass, RateUndecided
from pointproc.geometry import Orthant, Rectangles, as_orthant
from pointproc.geometry.curved import as_variables
from pointproc.laws.probability_measure import ProbabilityMeasure
from pointproc.laws.weighted_rates import rate_at_corner, weighted_rate
from pointproc.measures import CdfMeasure, DensityMeasure, Measure
from pointproc.measures.mapped import MappedMeasure
from pointproc.measures.measure import LOG_SMALLEST
from pointproc.numerics.maps import Map, as_maps, usual_maps
from pointproc.numerics.symbolic.exact import Centre, exact, is_rounded
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.timeouts import in_time
from pointproc.numerics.symbolic.variables import symbols
from pointproc.rates import Rate, derive, estimate
from pointproc.rates.axis_weights import (
    Powers,
    as_weights,
    is_corner,
    rival_powers,
)

_FOR_USERS = {
    *("support", "dim", "parameters", "has_density"),
    *("mass", "log_mass", "cdf", "pdf", "logpdf", "quantile"),
    *("sample", "sample_box", "rate", "mapped", "pushforward", "subs"),
}


class Law(ProbabilityMeasure):
    """A continuous probability law on R^d.

    A subclass gives ``support``, and either a density (``logpdf``) or the mass of a box
    (``log_box``). The rest follows. Laws are immutable and hashable.

    Examples
    --------
    >>> class Triangle(Law):
    ...     support = [(0, 1)]
    ...     def logpdf(self, points):
    ...         return np.log(2 * points[:, 0])
    >>> Triangle().mass(at=0, offset=1e-4)
    1e-08
    """

    @progress("deriving")
    @final
    @locked
    def rate(self, at: Any, orthant: ArrayLike, weights: Any = None) -> Rate:
        """Return the rate at which the mass vanishes at a point, within one orthant.

        Parameters
        ----------
        at : number or sequence of numbers
            The centre, as for :meth:`log_mass`.
        orthant : +1, -1 or a tuple of them
            The side of the centre on each axis.
        weights : sequence of positive numbers or "auto", optional
            Axis j is scaled by ``h**weights[j]``; by default all alike. The index is piecewise
            linear in the weights, and "auto" takes its corner, where the most terms of the law
            survive. Equal weights win if they are a corner, or if there is none.

        Returns
        -------
        Rate
            The index, the constant and W.

        Raises
        ------
        NoMass, NotRegularlyVarying, RateUndecided
            Where there is no rate, or none that could be derived and confirmed.

        References
        ----------
        Dabrowski, Ivanoff and Kulik, *Poisson limits for empirical point processes*, section 3.

        Examples
        --------
        >>> import pointproc as pp
        >>> pp.copulas.Clayton(2).rate(at=(0, 1), orthant=(1, -1))
        Rate(index=4, log_power=0, constant=1, W=t1**3*t2)
        >>> x, y = sp.symbols("x y")
        >>> law = pp.DensityLaw(6 * (x + y**2) / 5, {x: (0, 1), y: (0, 1)})
        >>> law.rate(at=(0, 0), orthant=(1, 1), weights="auto").weights
        (2, 1)
        """
        (law, centre), signs = self.seen_from(at), as_orthant(orthant, self.dim)
        law._refuse_near_miss(centre, signs)
        if not law.enters(centre, signs):
            raise NoMass(f"{self} has no mass next to {self.centre(at)} in the orthant {signs}")
        if weights is None:
            return law.derive_rate(centre, signs)
        if isinstance(weights, str) and weights == "auto":
            return rate_at_corner(law, centre, signs)
        return weighted_rate(law, centre, signs, as_weights(weights, self.dim))

    def rival_powers(self, at: Centre, orthant: Orthant) -> list[list[Powers]]:
        """Return groups of monomials in the sides, whose ties may be corners of the index.

        Parameters
        ----------
        at : Centre
            A finite centre.
        orthant : tuple of +1 and -1
            The orthant.

        Returns
        -------
        list of lists of tuples
            Each monomial's powers. ``weights="auto"`` tries the weights at which they tie.
        """
        if self.symbolic is not None:
            return in_time(list, rival_powers(self.symbolic, at, orthant))
        rate = self.derive_rate(at, orthant)
        if rate.numerical and not is_corner(rate):
            raise RateUndecided(f"{self} has no formula to show its natural weights; give them")
        return []

    def derive_rate(self, at: Centre, orthant: Orthant) -> Rate:
        """Return the rate in an orthant that enters the support. Define this to declare rates.

        Parameters
        ----------
        at : Centre
            A finite centre.
        orthant : tuple of +1 and -1
            The orthant.

        Returns
        -------
        Rate
            A declared one is checked by :func:`~pointproc.testing.check_law`.
        """
        if self.symbolic is None:
            return estimate(self, at, orthant)
        return derive(self.symbolic, at, orthant)

    @property
    def symbolic(self) -> DensityMeasure | CdfMeasure | None:
        """The law as a formula, if it has one. Without it, rates are numerical."""
        return None

    def log_corner(self, at: Centre, orthant: Orthant, log_sides: Floats) -> Floats:
        formula: Measure | None = self.symbolic
        if log_sides.min() > LOG_SMALLEST or formula is None or formula is self:
            return super().log_corner(at, orthant, log_sides)
        return formula.log_corner(at, orthant, log_sides)

    @final
    def mapped(self, maps: Mapping[sp.Symbol, Any]) -> "Law":
        """Return the law of strictly monotone functions of the coordinates.

        Parameters
        ----------
        maps : mapping
            From a symbol for each coordinate to a formula in that symbol alone. Symbols that the
            law was stated in keep their axes; any others go by their order.

        Returns
        -------
        Law
            With masses, draws and rates of its own.

        Examples
        --------
        >>> import pointproc as pp
        >>> from scipy import stats
        >>> y = sp.Symbol("y")
        >>> pareto = pp.as_law(stats.expon()).mapped({y: sp.exp(y / 3)})
        >>> pareto.rate(at=np.inf, orthant=-1)
        Rate(index=3, log_power=0, constant=1, W=t1**3)
        """
        return self.image(as_maps(maps, self.bounds, self.coordinates))

    @final
    @locked
    def pushforward(self, expr: Any, variables: Any) -> "Law":
        """Return the law of a function of the coordinates.

        It is a formula where one can be found and confirmed. Otherwise its masses are integrals
        over their preimages, and a rate that the function's structure does not give is numerical.

        Parameters
        ----------
        expr : sympy.Expr, or a tuple of them
            The function; a tuple gives a vector.
        variables : sympy.Symbol or sequence of them
            One for each coordinate, in order.

        Returns
        -------
        Law
            With masses, draws and rates of its own.

        Examples
        --------
        >>> import pointproc as pp
        >>> x, y = sp.symbols("x y")
        >>> pp.copulas.Independence().pushforward(x * y, (x, y)).rate(at=0, orthant=1)
        Rate(index=1, log_power=1, constant=1, W=t1)
        """
        names = as_variables(variables)
        require_dimension(len(names), self.dim, "the list of variables")
        given = expr if isinstance(expr, tuple | list | sp.Tuple | sp.MatrixBase) else [expr]
        formulas = [exact(g, "the function") for g in given]
        if free := sp.Tuple(*formulas).free_symbols - set(names):
            raise ValueError(f"the function has the free symbols {free}; give them values")
        if not 0 < len(formulas) <= self.dim or not all(g.free_symbols for g in formulas):
            raise ValueError(f"give from 1 to {self.dim} functions, none of them constant")
        own = dict(zip(names, symbols("x", self.dim), strict=True))
        return law_of_formulas(self, tuple(g.xreplace(own) for g in formulas))

    def image(self, maps: Sequence[Map]) -> "Law":
        """Return :meth:`mapped`, for maps that have been checked and inverted."""
        return MappedLaw(self, maps)

    @final
    def seen_from(self, at: Any) -> tuple["Law", Centre]:
        """Return the law and a finite centre, with y → -1/y on any coordinate that is infinite."""
        centre = self.centre(at)
        law = _with_tails_at_zero(self, centre.tails) if any(centre.tails) else self
        return law, centre.finite

    def centre(self, at: Any) -> Centre:
        """Return a point of the law's space, held exactly."""
        centre = Centre.of(at)
        require_dimension(len(centre), self.dim, "the centre")
        if not any(map(is_rounded, centre.exact)):
            return centre
        return Centre(tuple(map(_snap, centre.exact, self.bounds)))

    def __dir__(self) -> list[str]:
        """Offer users what they call. The rest is for subclasses and for the layers above."""
        machinery = {*dir(Law), *dir(DensityMeasure), *dir(CdfMeasure)} - _FOR_USERS
        return [name for name in super().__dir__() if name.startswith("_") or name not in machinery]

    def _refuse_near_miss(self, at: Centre, orthant: Orthant) -> None:
        """Refuse a float such as ``math.pi``, when the mass next to it hangs on its last bit."""
        rounded = [
            axis
            for axis, x in enumerate(at.exact)
            if is_rounded(x) and x not in (*self.knots(at)[axis], *self.bounds[axis])
        ]
        if not rounded or self.parameters:
            return
        ulp = np.spacing(np.abs(at))[rounded].max()
        shift = np.where(np.isin(range(self.dim), rounded), 2 * np.spacing(np.abs(at)), 0)
        starts = np.array([-shift, 0 * shift, shift])
        sides = np.where(shift > 0, shift, ulp) * orthant
        logs = self.log_masses(at, Rectangles.between(starts, starts + sides))
        if not np.isclose(logs, logs[1], rtol=0, atol=5e-3).all():
            raise RateUndecided(
                f"{tuple(at)} is within rounding of a point where {self} changes. "
                "Give the centre exactly, as in sympy.pi or sympy.sqrt(2)"
            )


@singledispatch
def law_of_formulas(law: object, formulas: tuple[sp.Expr, ...]) -> Law:
    """Return the law of formulas in ``symbols("x", d)``. The cases are in ``functions``."""
    raise TypeError(f"expected a law, not {law!r}")


class MappedLaw(MappedMeasure, Law):
    """What :meth:`Law.mapped` returns."""

    original: Law

    @property
    def _original_formula(self) -> DensityMeasure | CdfMeasure | None:
        return self.original.symbolic

    def draw_anywhere(self, size: int, rng: np.random.Generator) -> Floats:
        origin = Centre.origin(self.dim)
        return self._forth(origin, self.original.draw_anywhere(size, rng), origin)


@lru_cache(maxsize=256)
@locked
def _with_tails_at_zero(law: Law, tails: tuple[int, ...]) -> Law:
    return law.image(usual_maps(tails))


@locked
def _snap(x: sp.Expr, ends: tuple[sp.Expr, sp.Expr]) -> sp.Expr:
    """Read ``0.1 + 0.2`` as the end 3/10 of a support, which no float can hit."""
    for end in ends:
        if x != end and end.is_Rational and is_rounded(x):
            nearest = end.p / end.q
            if Fraction(nearest) != end and abs(float(x) - nearest) <= np.spacing(abs(nearest)):
                return end
    return x
