"""A copula's masses, draws and rates: from its family's backend, or else from its formula."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, reduce
from typing import Any, TypeAlias, final

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike
from scipy import stats

from pointproc._util.checks import Floats, one_or_many
from pointproc._util.chunks import chunks
from pointproc._util.frozen import Frozen, cached_property
from pointproc.copulas._backend import plain
from pointproc.copulas._backend.densities import OnRay, log_pdf_on_cube
from pointproc.copulas._backend.interface import Backend, ByOffsets, Uniform
from pointproc.copulas._backend.own_formula import NamedCdf, inner_rate
from pointproc.copulas._backend.sides import Sides, offsets_at
from pointproc.copulas._backend.validity import require_copula
from pointproc.copulas.tails import TailCoefficients
from pointproc.geometry import Orthant, Rectangles
from pointproc.laws import Law, as_law
from pointproc.measures import CdfMeasure, Measure, Support
from pointproc.measures.integration.rays import Ray
from pointproc.numerics.evaluation.arithmetic import ARRAYS, Arithmetic, Values
from pointproc.numerics.evaluation.tolerance import FULL_ACCURACY, tolerance
from pointproc.numerics.quadrature.breaks import NO_BREAKS, Breaks
from pointproc.numerics.quadrature.integrand import Integrand
from pointproc.numerics.rejection import by_rejection
from pointproc.numerics.symbolic.exact import Centre, printed
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.variables import symbols
from pointproc.rates import Rate, volume_rate

Columns: TypeAlias = Iterable[Floats]

_LOG_COMMON = np.log(0.05)


def _product(u: Values, v: Values, xp: Arithmetic) -> Values:
    return u * v


def _uniform(u: Values, v: Values, xp: Arithmetic) -> Values:
    return 0 * u + 1


@cache
def uniform_margin() -> Law:
    """Return the law of each coordinate of a copula."""
    return as_law(stats.uniform())


class CopulaBase(Frozen, Law):
    """All of :class:`Copula` but its rotations, which are themselves copulas."""

    _dim = 2
    _is_proven = False  # a user's formula is checked on first use
    # What a family may offer in plain floats: its cdf at two columns, which is folded over more,
    # its density in the plane, and whole-law draws as one array per axis. A formula gives NaN where
    # it would lose digits, and the backend then takes those points.
    _pair_cdf: plain.PairFormula | None = None
    _pair_pdf: plain.PairFormula | None = None
    _draw_columns: Callable[[int, np.random.Generator], Columns] | None = None

    @abstractmethod
    def formula(self, *u: sp.Symbol) -> sp.Expr:
        """Return the distribution function, in one symbol per coordinate.

        Parameters
        ----------
        *u : sympy.Symbol
            The coordinates.

        Returns
        -------
        sympy.Expr
            C(u).
        """

    @property
    def _is_product(self) -> bool:
        """Whether the parameters are those of independence."""
        return False

    @property
    def factors(self) -> Sequence[Measure]:
        return [uniform_margin()] * self.dim if self._is_product else (self,)

    @cached_property
    def _is_plain(self) -> bool:
        """Whether the family's own formulas in floats apply."""
        return not (self._is_product or self.parameters)

    @cached_property
    def _has_plain_zeros(self) -> bool:
        """Whether a zero from those formulas means no mass, and never an underflow on the way."""
        return False

    @cached_property
    def _in_plane(self) -> tuple[plain.PairFormula | None, plain.PairFormula | None]:
        """The plain cdf and density, if the copula is in the plane and has them."""
        if self.dim == 2 and self._is_product:
            return _product, _uniform
        return (
            (self._pair_cdf, self._pair_pdf) if self.dim == 2 and self._is_plain else (None, None)
        )

    def _own_backend(self) -> Backend | None:
        """Return the family's numerical methods, if it does not leave them to its formula."""
        return None

    @cached_property
    def _backend(self) -> Backend | None:
        if self._is_product:
            return Uniform()
        return None if self.parameters else self._own_backend()

    @property
    def backend(self) -> Backend:
        """The copula's masses, draws and density, in logarithms and logits."""
        self.extent(Centre.origin(self.dim))  # refuses free symbols
        return self._backend or ByOffsets(self)

    @property
    def support(self) -> Support:
        declared = type(self).dim  # a user's family may set it in its class body
        return [(0, 1)] * (declared if isinstance(declared, int) else self._dim)

    @final
    def cdf(self, u: ArrayLike, *, rtol: float = FULL_ACCURACY) -> Any:
        """Return C(u), at one point of shape ``(d,)`` or at the rows of an ``(m, d)`` array.

        Its relative accuracy is that of :meth:`log_mass`, however small it is.

        Parameters
        ----------
        u : array_like of shape (d,) or (m, d)
            Points of the unit cube.
        rtol : float
            The relative error allowed, as for :meth:`log_mass`.

        Returns
        -------
        float or ndarray of shape (m,)
            The probabilities.
        """
        if rtol is not FULL_ACCURACY:
            with tolerance(rtol):  # refuse a bad one, even if no point will need it
                pass
        if (value := plain.at_one_point(self._in_plane[0], u)) is not None:
            return value
        points, single, _, greatest = plain.in_cube(u, self.dim)
        values = plain.by_chunks(self._plain_cdf, points)
        if len(again := plain.doubtful(values, self._has_plain_zeros)):
            values[again] = np.exp(self.log_mass(Centre.origin(self.dim), points[again], rtol=rtol))
        if greatest == 1:
            on_margin = (points < 1).sum(axis=1) < 2
            values[on_margin] = points[on_margin].min(axis=1)
        return one_or_many(values, single)

    def _plain_cdf(self, columns: Floats) -> Values:
        if not self._is_plain:
            return columns.prod(axis=0) if self._is_product else np.nan
        if (pair := self._pair_cdf) is None:
            return np.nan if self._is_proven else self._formula.plain(self._formula.expr, columns)
        return reduce(lambda u, v: pair(u, v, ARRAYS), columns)

    @final
    def pdf(self, u: ArrayLike) -> Any:
        """Return the density, at one point or at the rows of an array; on a face, its limit.

        Parameters
        ----------
        u : array_like of shape (d,) or (m, d)
            Points of the unit cube.

        Returns
        -------
        float or ndarray of shape (m,)
            The densities.
        """
        if (value := plain.at_one_point(self._in_plane[1], u)) is not None:
            return value
        points, single, least, greatest = plain.in_cube(u, self.dim)
        values = self._ordinary_pdf(points, least, greatest)
        if len(again := plain.doubtful(values, self._has_plain_zeros)):
            values[again] = np.exp(self._careful_log_pdf(Centre.origin(self.dim), points[again]))
        return one_or_many(values, single)

    def _ordinary_pdf(self, points: Floats, least: float = 0, greatest: float = 1) -> Floats:
        """Return the plain density, or NaN, at points whose coordinates lie between two bounds."""
        values = plain.by_chunks(self._plain_pdf, points)
        if least < plain.NEAR_FACE or greatest == 1:
            values[np.nonzero((points < plain.NEAR_FACE) | (points == 1))[0]] = np.nan
        return values

    def _plain_pdf(self, columns: Floats) -> Values:
        if (pair := self._in_plane[1]) is not None:
            return pair(columns[0], columns[1], ARRAYS)
        if self._is_proven or self.dim > 3:
            return np.nan
        return self._formula.plain(self._formula.smooth_density, columns)

    @final
    def tail_dependence(self, corner: ArrayLike | None = None) -> TailCoefficients:
        """Return χ, η and the tail order at a corner of 0s and 1s; by default, the upper one.

        Parameters
        ----------
        corner : array_like of shape (d,), optional
            1 for an axis's upper end, and 0 for its lower.

        Returns
        -------
        TailCoefficients
            Exact, from the rate at that corner.

        References
        ----------
        Ledford and Tawn (1996), Statistics for near independence in multivariate extreme values,
        *Biometrika* 83. Coles, Heffernan and Tawn (1999), Dependence measures for extreme value
        analyses, *Extremes* 2.

        Examples
        --------
        >>> import pointproc as pp
        >>> pp.copulas.Gaussian(0.5).tail_dependence()
        TailCoefficients(chi=0, chi_bar=1/2, eta=3/4, order=4/3)
        """
        return TailCoefficients.of(self, np.ones(self.dim) if corner is None else corner)

    @property
    def symbolic(self) -> CdfMeasure | None:
        return self._formula

    @cached_property
    @locked
    def _formula(self) -> NamedCdf:
        u = symbols("u", self.dim)
        try:
            expr = sp.prod(u) if self._is_product else self.formula(*u)
        except TypeError as error:
            error.add_note("A copula's formula takes symbols: write sympy.log, not numpy.log.")
            raise
        measure = NamedCdf(expr, u, str(self))
        if not (self._is_proven or measure.parameters):
            require_copula(measure)
        return measure

    @cached_property
    def _density(self) -> Measure:
        """The measure to ask for the density: the formula, unless less cancels in another."""
        return self._formula

    @cached_property
    def parameters(self) -> frozenset[sp.Symbol]:
        return self._formula.parameters

    @property
    def has_density(self) -> bool:
        return self._backend is not None or self._formula.has_density

    @np.errstate(all="ignore")
    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        if self._backend is None:
            return self._formula.log_masses(at, Rectangles(low, high))
        parts = (Sides.of(at, low[rows], high[rows]) for rows in chunks(len(low)))
        return np.minimum(np.concatenate(list(map(self._backend.log_mass, parts))), 0)

    def log_box_to(self, at: Centre, low: Floats, high: Floats, log_floor: Floats) -> Floats:
        if self._backend is None and type(self).log_box is CopulaBase.log_box:
            return self._formula.log_box_to(at, low, high, log_floor)
        return self.log_box(at, low, high)

    @np.errstate(all="ignore")
    def log_density(self, at: Centre, offset: Floats) -> Floats:
        if any(x != 0 for x in at.exact):
            return self._careful_log_pdf(at, offset)
        again = plain.doubtful(values := self._ordinary_pdf(offset))
        logs = np.log(values)
        if len(again):
            logs[again] = self._careful_log_pdf(at, offset[again])
        return logs

    @np.errstate(all="ignore")
    def _careful_log_pdf(self, at: Centre, offset: Floats) -> Floats:
        self.extent(at)  # refuses free symbols
        self.require_density()
        if self._backend is None:
            return self._density.log_density(at, offset)
        room, logs = Centre((sp.S.One,) * self.dim).offset_from(at), np.empty(len(offset))
        for rows in chunks(len(offset)):
            columns = offset[rows].T.copy()
            logits = np.log(np.asarray(at)[:, None] + columns) - np.log(room[:, None] - columns)
            logs[rows] = log_pdf_on_cube(self._backend, logits)
        return logs

    def integrand(self, ray: Ray) -> Integrand:
        return self._density.integrand(ray) if self._backend is None else OnRay(self._backend, ray)

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]:
        if self._backend is None and self.symbolic is not None:
            return self._density.breaks(at, boxes, effort)
        return [NO_BREAKS] * self.dim

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        ends = Measure.knots(self, at)
        if self._is_proven or self.symbolic is None:
            return ends
        return [[*x, *y] for x, y in zip(self.symbolic.knots(at), ends, strict=True)]

    @np.errstate(all="ignore")
    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        if (
            self._draw_columns
            and (log_mass := self.log_box(at, low[None], high[None])[0]) > _LOG_COMMON
        ):

            def accepted(missing: int) -> Floats:
                tries = min(int(1.1 * missing * np.exp(-log_mass)) + 20, 2**20)
                offsets = self.draw_anywhere(tries, rng) - np.asarray(at)
                return offsets[((low <= offsets) & (offsets <= high)).all(axis=1)]

            return by_rejection(accepted, size, self.dim)
        return self._draw_rare(at, low, high, size, rng)

    def _draw_rare(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        """Draw from a box that whole-law draws would seldom hit."""
        if self._backend is None:
            return self._formula.draw(at, low, high, size, rng)
        return offsets_at(
            self._backend.draw(Sides.of(at, low[None], high[None]), size, rng), low, high
        )

    @np.errstate(all="ignore")
    def draw_anywhere(self, size: int, rng: np.random.Generator) -> Floats:
        if self._draw_columns is None or not self._is_plain:
            if self._is_product:
                return rng.random((size, self.dim))
            return super().draw_anywhere(size, rng)
        points = np.empty((size, self.dim))
        for rows in chunks(size):
            for axis, column in enumerate(self._draw_columns(rows.stop - rows.start, rng)):
                points[rows, axis] = column
        return points

    def derive_rate(self, at: Centre, orthant: Orthant) -> Rate:
        if self._is_product:
            return volume_rate(sp.S.One, self.dim)
        rate = self._declared_rate(at)
        if rate is None and self.symbolic is not None:
            rate = inner_rate(self._formula, at, orthant)
        return rate or super().derive_rate(at, orthant)

    def _declared_rate(self, at: Centre) -> Rate | None:
        """Return the rate that all orthants at a point share, if the family knows it."""
        return None

    def _key(self) -> Hashable:
        # A user's family may keep a parameter in a private attribute, so its formula counts too.
        return super()._key(), self._dim, None if self._is_proven else self.symbolic

    def __repr__(self) -> str:
        fields = vars(self).get("_fields", {}).items()
        shown = [f"{k}={printed(x)}" for k, x in fields]
        if self.dim != 2:
            shown.append(f"dim={self.dim}")
        return f"{type(self).__name__}({', '.join(shown)})"
