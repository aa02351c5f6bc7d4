"""Copulas turned, or reflected, in the cube."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats, as_count
from pointproc._util.frozen import cached_property
from pointproc.copulas._backend.base import CopulaBase
from pointproc.copulas._backend.interface import Backend, Reflected
from pointproc.copulas._backend.plain import PairFormula
from pointproc.copulas._backend.sides import Sides
from pointproc.geometry import Orthant
from pointproc.measures import CdfMeasure
from pointproc.measures.cumulative import mass_between
from pointproc.measures.linear_image import LinearImage
from pointproc.numerics.evaluation.arithmetic import ARRAYS, Arithmetic, Values
from pointproc.numerics.symbolic.exact import Centre
from pointproc.rates import Rate

_LEAST_TURNED = 1e-4  # below it, 1 - u and differences of the cdf have lost too many digits


class Rotation(LinearImage, CopulaBase):
    """A copula whose axes are reversed in order, if ``swapped``; then those in ``axes`` flip."""

    _is_proven = True

    def __init__(self, copula: CopulaBase, axes: Sequence[int], swapped: bool = False) -> None:
        self.copula, self._dim = copula, copula.dim
        self.axes = tuple(sorted(as_count(axis, "an axis") for axis in axes))
        self.swapped = swapped
        if len(set(self.axes) & set(range(self._dim))) < len(self.axes):
            raise ValueError(f"the axes must be distinct, from 0 to {self._dim - 1}, not {axes}")
        self._flipped = np.isin(range(self._dim), self.axes)
        self._signs, self._order = np.where(self._flipped, -1, 1), np.s_[:: -1 if swapped else 1]

    def formula(self, *u: sp.Symbol) -> sp.Expr:
        sides = [
            (1 - x, sp.S.One) if k else (sp.S.Zero, x)
            for x, k in zip(u, self._flipped, strict=True)
        ]
        return mass_between(self.copula._formula.expr, self.bounds, sides[self._order])

    @property
    def symbolic(self) -> CdfMeasure | None:
        return self.copula.symbolic and self._formula

    @cached_property
    def parameters(self) -> frozenset[sp.Symbol]:
        return self.copula.parameters

    @property
    def original(self) -> CopulaBase:
        return self.copula

    def _own_backend(self) -> Backend | None:
        if (backend := self.copula._backend) is None:
            return None
        return Reflected(_Swapped(backend) if self.swapped else backend, self._flipped)

    @cached_property
    def _in_plane(self) -> tuple[PairFormula | None, PairFormula | None]:
        cdf, pdf = self.copula._in_plane
        return cdf and partial(self._turned_cdf, cdf), pdf and partial(self._turned_pdf, pdf)

    def _plain_cdf(self, columns: Floats) -> Values:
        pair = self._in_plane[0]
        return np.nan if pair is None else pair(columns[0], columns[1], ARRAYS)

    def _turned_cdf(self, cdf: PairFormula, u: Values, v: Values, xp: Arithmetic) -> Values:
        """Subtract from the margins, where that leaves enough digits."""
        x, y = 1 - u if 0 in self.axes else u, 1 - v if 1 in self.axes else v
        values = cdf(y, x, xp) if self.swapped else cdf(x, y, xp)
        if 0 in self.axes:
            values = y - values
        if 1 in self.axes:
            values = u - values
        return xp.where(values > _LEAST_TURNED, values, np.nan)

    def _turned_pdf(self, pdf: PairFormula, u: Values, v: Values, xp: Arithmetic) -> Values:
        x, y = 1 - u if 0 in self.axes else u, 1 - v if 1 in self.axes else v
        values = pdf(y, x, xp) if self.swapped else pdf(x, y, xp)
        return xp.where(xp.minimum(u, v) > _LEAST_TURNED, values, np.nan)

    def source(self, at: Centre) -> Centre:
        pairs = zip(at.exact, self._flipped, strict=True)
        return Centre(tuple(1 - x if flipped else x for x, flipped in pairs)[self._order])

    def back(self, at: Centre, offsets: Floats) -> Floats:
        return (self._signs * offsets)[..., self._order]

    def forth(self, at: Centre, offsets: Floats) -> Floats:
        return self._signs * offsets[:, self._order]

    def draw_anywhere(self, size: int, rng: np.random.Generator) -> Floats:
        return self._flipped + self._signs * self.copula.draw_anywhere(size, rng)[:, self._order]

    def derive_rate(self, at: Centre, orthant: Orthant) -> Rate:
        signs = tuple(self.back(at, np.array(orthant)).tolist())
        rate = self.copula.derive_rate(self.source(at), signs)
        if not self.swapped:
            return rate
        if rate.numerical:
            return super().derive_rate(at, orthant)
        swap = dict(zip(rate.variables, rate.variables[::-1], strict=True))
        density = None if rate.density is None else rate.density.xreplace(swap)
        return replace(rate, W=rate.W.xreplace(swap), density=density)

    def __repr__(self) -> str:
        if self.swapped:
            return f"{self.copula}.rotated({90 + 180 * self.axes[0]})"
        return f"{self.copula}.reflected({', '.join(map(str, self.axes))})"


@dataclass(frozen=True)
class _Swapped(Backend):
    backend: Backend

    def log_mass(self, sides: Sides) -> Floats:
        return self.backend.log_mass(sides.take(np.s_[:, ::-1]))

    def draw(self, sides: Sides, size: int, rng: np.random.Generator) -> Floats:
        return self.backend.draw(sides.take(np.s_[:, ::-1]), size, rng)[:, ::-1]

    def log_pdf(self, logits: Sequence[Floats]) -> Floats:
        return self.backend.log_pdf(logits[::-1])
