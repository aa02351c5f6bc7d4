"""Boxes of a partly singular copula: ``U_i = max(Z**(1/a_i), E_i**(1/(1 - a_i)))``.

Z and the E_i are independent uniforms. Z is a shock that all coordinates share; where a_i is 1,
it alone decides the coordinate.
"""

import itertools
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import sympy as sp

from pointproc._util.checks import Booleans, Floats
from pointproc._util.frozen import cached_property
from pointproc.copulas._backend.base import Columns
from pointproc.copulas._backend.sides import log_spans, offsets_below
from pointproc.copulas.family import Family
from pointproc.measures.integration.boxes_on_rays import draw_from_parts
from pointproc.numerics.evaluation.logspace import log_exponential_below, log_one_minus_exp
from pointproc.numerics.symbolic.exact import Centre, difference
from pointproc.numerics.symbolic.locking import locked


class CommonShock(Family):
    """Given Z, the coordinates are independent, and each depends only on the stretch that Z is in.

    Below ``low**a`` the coordinate needs its own shock to reach its side; between that and
    ``high**a`` it is there unless its own shock overshoots. Lengths are taken in -log Z.
    """

    @property
    @abstractmethod
    def _shares(self) -> Sequence[sp.Expr]:
        """The a_i."""

    @cached_property
    def _a(self) -> Floats:
        return np.array(self._shares, dtype=float)

    @cached_property
    def _own(self) -> Floats:
        return np.array([1 - a for a in self._shares], dtype=float)

    @property
    def has_density(self) -> bool:
        return self._is_product

    def _parts(
        self, at: Centre, low: Floats, high: Floats
    ) -> Iterator[tuple[Floats, Booleans, Floats, Floats]]:
        """Yield each way of reaching the box: its log mass, which axes the common shock brings
        there, the length of its stretch, and how far that starts below each axis's upper end."""
        (origin, gaps), centre = _origins(at, tuple(self._shares)), np.asarray(at)
        top, spans = _log_ratio(centre, high), log_spans(centre, low, high)
        starts, ends = gaps - self._a * top, gaps - self._a * _log_ratio(centre, low)
        log_high = top + np.log(np.where(centre > 0, centre, 1))
        for pattern in itertools.product(*([True, False][: 1 + bool(own)] for own in self._own)):
            common = np.array(pattern)
            first = np.where(common, starts, ends)
            lag = first.max(axis=1, keepdims=True) - first
            length = np.where(common, self._a * spans - lag, np.inf).min(axis=1)
            own = self._own * log_high + np.where(
                common, 0, log_one_minus_exp(np.log(self._own * spans))
            )
            logs = own.sum(axis=1) + origin - first.max(axis=1) + log_one_minus_exp(np.log(length))
            yield np.where(length > 0, logs, -np.inf), common, length, lag

    @np.errstate(all="ignore")
    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        if self._is_product:
            return super().log_box(at, low, high)
        return np.logaddexp.reduce([logs for logs, *_ in self._parts(at, low, high)])

    @np.errstate(all="ignore")
    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        if self._is_product:
            return super().draw(at, low, high, size, rng)
        parts, centre = list(self._parts(at, low[None], high[None])), np.asarray(at)
        spans = log_spans(centre, low, high)

        def drops(index: int, count: int) -> Floats:
            """Return draws of ``log(upper end / U)``."""
            _, common, length, lag = parts[index]
            shock = lag + np.exp(log_exponential_below(np.log(np.full((count, 1), length)), rng))
            limits = np.tile(np.where(common, np.inf, np.log(self._own * spans)), (count, 1))
            own = np.exp(log_exponential_below(limits, rng)) / self._own
            return np.where(common, np.minimum(own, shock / self._a), own)

        drop = draw_from_parts(
            np.concatenate([logs for logs, *_ in parts]), drops, size, self.dim, rng
        )
        return offsets_below(centre, high, drop)

    def _draw_columns(self, size: int, rng: np.random.Generator) -> Columns:
        shock = rng.random(size)
        for a, own in zip(self._a, self._own, strict=True):
            yield np.maximum(shock ** (1 / a), rng.random(size) ** (1 / own)) if own else shock


def _log_ratio(centre: Floats, offsets: Floats) -> Floats:
    """Return ``log(u / centre)``; where the centre is 0, log u."""
    far = np.log(centre + offsets) - np.log(np.where(centre > 0, centre, 1))
    return np.where(np.abs(offsets) < centre / 2, np.log1p(offsets / centre), far)


@lru_cache(maxsize=256)
@locked
def _origins(at: Centre, shares: tuple[sp.Expr, ...]) -> tuple[float, Floats]:
    """Return log Z at the first axis's centre, and how far below that the others lie.

    The gaps are exact, so that a centre on the singular curve is on it at every scale.
    """
    levels = [
        sp.expand_log(a * sp.log(x or 1), force=True, factor=True)
        for a, x in zip(shares, at.exact, strict=True)
    ]
    return float(levels[0]), np.array([difference(levels[0], x) for x in levels])
