"""What the Gaussian and Student copulas share: a correlation matrix, and boxes in its space."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats, as_floats
from pointproc._util.frozen import cached_property
from pointproc.copulas._backend.interface import Backend
from pointproc.copulas._backend.plain import PairFormula
from pointproc.copulas._backend.sides import Sides
from pointproc.copulas.family import Family, as_dimension, as_parameter, within_cube
from pointproc.errors import RateUndecided, TooLarge
from pointproc.geometry import Rectangles
from pointproc.laws.elliptical import EllipticalLaw
from pointproc.laws.elliptical.boxes import Standard
from pointproc.laws.elliptical.line import Intervals, Line
from pointproc.laws.elliptical.tabulated import Tabulated, tabulated
from pointproc.laws.elliptical.wedges import Wedges
from pointproc.numerics.evaluation.arithmetic import Arithmetic, Values
from pointproc.numerics.symbolic.exact import Centre, evaluate, exact
from pointproc.rates import Rate
from pointproc.rates.rate import undecided
from pointproc.rates.symbolic.cones import directions

MAX_RATE_DIMENSION = 30


class Place(NamedTuple):
    """A centre's tail axes and inner axes, with the tails at 0 reflected to 1."""

    correlation: sp.Matrix
    tails: list[int]
    inner: list[int]
    quantiles: sp.Matrix  # of the inner coordinates

    def block(self, rows: list[int], columns: list[int]) -> sp.Matrix:
        """Return part of the correlation matrix."""
        return self.correlation.extract(rows, columns)

    @property
    def regression(self) -> sp.Matrix:
        """The coefficients of the tail coordinates on the inner ones."""
        return self.block(self.tails, self.inner) * self.block(self.inner, self.inner).inv()

    @property
    def residual(self) -> sp.Matrix:
        """The covariance of the tail coordinates, given the inner ones."""
        explained = self.regression * self.block(self.inner, self.tails)
        return (self.block(self.tails, self.tails) - explained).applyfunc(sp.factor)

    def sides(self, axes: Sequence[int]) -> list[sp.Symbol]:
        """Return the symbols of some sides."""
        return [directions(self.correlation.rows)[k] for k in axes]


class Elliptical(Family):
    """The copula of a normal or Student vector."""

    def __init__(self, rho: Any, dim: int | None) -> None:
        if np.ndim(rho) == 0:
            self._dim = as_dimension(2 if dim is None else dim)
            self.rho = as_parameter(rho, "rho", sp.Rational(-1, self._dim - 1), 1)
            if self.rho == 1 or self.rho * (self._dim - 1) == -1:
                raise ValueError(
                    f"rho = {rho} leaves no density; the limits at 1 and -1 are Comonotone() and "
                    "Countermonotone()"
                )
        else:
            matrix = _as_correlation(rho, dim)
            self._dim = as_dimension(len(matrix))
            self.rho = (
                exact(matrix[0, 1], "rho") if self._dim == 2 else tuple(map(tuple, matrix.tolist()))
            )

    @property
    @abstractmethod
    def _df(self) -> sp.Expr:
        """The degrees of freedom."""

    def _quantile(self, u: sp.Expr) -> sp.Expr:
        """Return the margin's quantile at an inner coordinate, exactly if that is short."""
        is_short = not u.is_number or (u.is_Rational and u.q <= 100)
        if u == sp.S.Half or (is_short and self._df == sp.oo):
            return sp.sqrt(2) * sp.erfinv(2 * u - 1)
        if not (u.is_number and self._df.is_number):
            raise RateUndecided("Student's quantile has no formula; give numbers for df and at")
        logit = float(sp.log(evaluate(u) / evaluate(1 - u)))
        with np.errstate(all="ignore"):
            return sp.Float(Line(float(self._df)).quantile(np.array([logit]))[0])

    @abstractmethod
    def _rate_at(self, place: Place) -> Rate:
        """Return the rate."""

    def formula(self, *u: sp.Symbol) -> sp.Expr:
        raise TypeError(f"the distribution function of {self} has no closed form")

    @property
    def symbolic(self) -> None:
        return None

    @property
    def has_density(self) -> bool:
        return True

    @cached_property
    def _standard(self) -> Standard:
        matrix = np.array(np.broadcast_to(np.array(self.rho, dtype=float), (self._dim,) * 2))
        np.fill_diagonal(matrix, 1)
        return Standard(matrix, float(self._df))

    def _own_backend(self) -> Backend:
        return _Quantiles(self._standard)

    def _draw_columns(self, size: int, rng: np.random.Generator) -> Floats:
        return self._margin.cdf(self._standard.sample(size, rng))

    @cached_property
    def _margin(self) -> Tabulated:
        return tabulated(float(self._df))

    @cached_property
    def _rho(self) -> float:
        return float(self._standard.correlation[0, 1])

    @property
    def _is_ordinary(self) -> bool:
        """Near a singular matrix, the tables' last digits would count."""
        return self._is_plain and bool(np.diag(self._standard.root).min() > 0.01)

    @cached_property
    def _in_plane(self) -> tuple[PairFormula | None, PairFormula | None]:
        return super()._in_plane if self._is_ordinary or self._is_product else (None, None)

    @cached_property
    def _wedges(self) -> Wedges:
        return Wedges(self._rho, float(self._df))

    def _pair_cdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        return self._wedges.cdf(self._margin.quantile(u), self._margin.quantile(v), u, v, xp)

    def _plain_cdf(self, columns: Floats) -> Values:
        return super()._plain_cdf(columns) if self._in_plane[0] or self._is_product else np.nan

    def _plain_pdf(self, columns: Floats) -> Values:
        if self.dim == 2 or not self._is_ordinary:
            return super()._plain_pdf(columns)
        return np.exp(_log_pdf_at(self._standard, list(map(self._margin.quantile, columns))))

    def _declared_rate(self, at: Centre) -> Rate:
        if self.dim > MAX_RATE_DIMENSION:
            raise TooLarge(
                f"an exact rate in {self.dim} dimensions is past the limit of {MAX_RATE_DIMENSION}"
            )
        signs = [-1 if x == 0 else 1 for x in at.exact]

        def entry(i: int, j: int) -> sp.Expr:
            rho = exact(self.rho[i][j], "rho") if isinstance(self.rho, tuple) else self.rho
            return sp.S.One if i == j else signs[i] * signs[j] * rho

        tails = [k for k, x in enumerate(at.exact) if x in (0, 1)]
        inner = [k for k in range(self.dim) if k not in tails]
        quantiles = sp.Matrix(len(inner), 1, [self._quantile(at.exact[k]) for k in inner])
        rate = self._rate_at(Place(sp.Matrix(self.dim, self.dim, entry), tails, inner, quantiles))
        conditions = [*rate.conditions, *within_cube(at)]
        if not isinstance(self.rho, tuple):
            conditions += [self.rho < 1, self.rho > sp.Rational(-1, self.dim - 1)]
        return replace(rate, conditions=undecided(conditions))


def _as_correlation(rho: Any, dim: int | None) -> Floats:
    matrix = as_floats(rho, "rho")
    if matrix.shape != (size := dim or len(matrix), size):
        raise ValueError(
            f"rho is one number or a {size} by {size} matrix, not of shape {matrix.shape}"
        )
    rounding = 1e-6 if (matrix == matrix.astype(np.float32)).all() else 1e-12
    if max(np.abs(matrix - matrix.T).max(), np.abs(np.diag(matrix) - 1).max()) > rounding:
        raise ValueError("rho must be a correlation matrix: symmetric, with ones on its diagonal")
    matrix = (matrix + matrix.T) / 2
    np.fill_diagonal(matrix, 1)
    return Standard(matrix, np.inf).correlation  # which refuses one that is not positive definite


@dataclass(frozen=True)
class _Quantiles(Backend):
    law: Standard

    @cached_property
    def _normal_or_student(self) -> EllipticalLaw:
        return EllipticalLaw([0] * self.law.dim, self.law.correlation, self.law.line.df)

    def _box(self, sides: Sides) -> Intervals:
        line = self.law.line
        low, high = line.quantile(sides.low), line.quantile(sides.high)
        log_width = np.log(high - low)
        if (narrow := sides.is_narrow & (high - low < 0.1 * np.hypot(1, low))).any():
            log_width[narrow] = sides.take(narrow).log_integral(
                lambda x: -line.log_pdf(line.quantile(x))
            )
        return Intervals(low, high, log_width)

    def log_mass(self, sides: Sides) -> Floats:
        box, logs = self._box(sides), np.empty(len(sides.width))
        # The law shares work among many boxes, but takes only those whose ends keep their width.
        wide = (
            box.high - box.low > 1e-3 * np.minimum(np.hypot(1, box.low), np.hypot(1, box.high))
        ).all(axis=1)
        wide &= wide.sum() > 16 and self.law.dim == 2
        if wide.any():
            origin, boxes = Centre.origin(self.law.dim), Rectangles(box.low, box.high)
            logs[wide] = self._normal_or_student.log_masses(origin, boxes[np.asarray(wide)])
        logs[~wide] = self.law.log_masses(box.take(~wide))
        return logs

    def draw(self, sides: Sides, size: int, rng: np.random.Generator) -> Floats:
        low, high, log_width = box = self._box(sides)
        z, share = self.law.draw(box, size, rng)
        z, short = z.clip(low, high), log_width < np.log(1e-3 * np.hypot(1, z))
        below = np.where(short, log_width + np.log(share.clip(0, 1)), np.log(z - low))
        above = np.where(short, log_width + np.log1p(-share.clip(0, 1)), np.log(high - z))
        parts = (np.broadcast_arrays(*part) for part in ((low, z, below), (z, high, above)))
        return np.subtract(*(self.law.line.log_mass(Intervals(*part)) for part in parts))

    def log_pdf(self, logits: Sequence[Floats]) -> Floats:
        return _log_pdf_at(self.law, [self.law.line.quantile(np.asarray(x)) for x in logits])


def _log_pdf_at(law: Standard, z: Sequence[Floats]) -> Floats:
    """Return the copula's log density, from the quantiles on each axis."""
    return law.log_pdf(z) - sum(map(law.line.log_pdf, z))
