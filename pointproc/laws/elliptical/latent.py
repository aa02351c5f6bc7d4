"""Latent variables, given which the other coordinates of an elliptical law are independent.

Those coordinates' intervals have closed masses. Adaptive quadrature integrates the latent
variables out, and doubles as their sampler.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from pointproc._util.checks import Floats, Integers
from pointproc.errors import AccuracyError
from pointproc.laws.elliptical.line import LARGEST, Intervals, Line, Places
from pointproc.laws.elliptical.standard import StandardVector, norm
from pointproc.numerics.evaluation.logspace import log_log1p
from pointproc.numerics.quadrature.rows import draw_under

MAX_WIDE_SIDES, MAX_SIDES = 5, 8


class _Given(NamedTuple):
    """The log density of the latent variables, and the law that they leave each other axis."""

    log_weight: Floats
    means: Sequence[Floats]
    scales: Sequence[Any]
    line: Line


class Latent(ABC):
    """Boxes, and latent variables on the unit cube that make the ``free`` axes independent."""

    width: list[float]
    free: range

    def __init__(self, law: StandardVector, boxes: Intervals) -> None:
        self.law, self.boxes, df = law, boxes, law.line.df
        self.radius = norm(law.whitened(list(np.clip(0, boxes.low, boxes.high).T)))
        # Beyond the reach, the law has 1e-17 of the mass that it has near that point of the box.
        depth = 40 + 2 * law.dim * (df > 10)
        if df == np.inf:
            self.reach = np.hypot(self.radius, np.sqrt(2 * depth))
        else:
            stretch = np.exp(depth / df)
            self.reach = stretch * np.hypot(self.radius, np.sqrt(-df * np.expm1(-2 * depth / df)))

    @abstractmethod
    def given(self, rows: Integers, log_r: Sequence[Floats]) -> _Given:
        """Return what the latent variables at these log coordinates imply."""

    def log_function(self, rows: Integers, log_r: Sequence[Floats]) -> Floats:
        """Return the log mass that the boxes get from these values of the latent variables."""
        given = self.given(rows, log_r)
        return reduce(np.add, map(given.line.log_mass, self._sides(rows, given)), given.log_weight)

    def _sides(self, rows: Integers, given: _Given) -> Iterator[Intervals]:
        for k, mean, scale in zip(self.free, given.means, given.scales, strict=True):
            yield self.boxes.take((rows, k)).standardised(mean, scale)

    def draw(self, size: int, rng: np.random.Generator) -> Places:
        log_r = list(draw_under(self.log_function, self.width, size, rng).T)
        given, places = self.given(first := np.zeros(1, dtype=int), log_r), self.places(log_r)
        for side, mean, scale in zip(
            self._sides(first, given), given.means, given.scales, strict=True
        ):
            z, share = given.line.draw(side, rng)
            places.append(Places(mean + scale * z, share))
        return Places(*map(np.column_stack, zip(*places, strict=True)))

    def places(self, log_r: Sequence[Floats]) -> list[Places]:
        """Return the coordinates that are themselves latent."""
        return []


class Chain(Latent):
    """All coordinates but the last are latent. Each runs evenly in asinh(z), outwards."""

    _closed = 1  # the number of axes that are not latent

    def __init__(self, law: StandardVector, boxes: Intervals) -> None:
        super().__init__(law, boxes)
        wide = (boxes.log_width > -3).sum(axis=1).max()
        if wide > MAX_WIDE_SIDES or law.dim > MAX_SIDES:
            raise AccuracyError(
                f"a box that bounds {law.dim} correlated coordinates has no mass accurate to 1e-8. "
                f"The limit is {MAX_WIDE_SIDES}, or {MAX_SIDES} if the box is small; one common "
                "correlation that is not negative has no limit. For up to 50, allow mass, log_mass "
                "or cdf a relative error from 1e-6 to 0.1, as in rtol=1e-3"
            )
        self.width, self.free = [1.0] * (law.dim - self._closed), range(law.dim)[-self._closed :]
        if self.reach.max() > LARGEST:
            raise law.line.out_of_range()
        low, high = np.clip([boxes.low, boxes.high], -self.reach[:, None], self.reach[:, None])
        self._is_cut = (low > boxes.low) | (high < boxes.high)
        log_width = np.where(self._is_cut, np.log(high - low), boxes.log_width)
        self._sign = np.where(high > -low, 1.0, -1.0)
        near, far = np.minimum(self._sign * low, self._sign * high), np.maximum(high, -low)
        self._start = np.arcsinh(near)
        lean = (near + far) / (np.hypot(1, near) + np.hypot(1, far))
        self._log_length = log_log1p(log_width + np.log1p(lean) - self._start)

    def _angles(self, rows: Integers, log_r: Sequence[Floats]) -> list[Floats]:
        return [
            self._start[rows, k] + np.exp(self._log_length[rows, k] + x)
            for k, x in enumerate(log_r)
        ]

    def given(self, rows: Integers, log_r: Sequence[Floats]) -> _Given:
        law, df, angles = self.law, self.law.line.df, self._angles(rows, log_r)
        z = [self._sign[rows, k] * np.sinh(x) for k, x in enumerate(angles)]
        slopes = (self._log_length[rows, k] + np.log(np.cosh(x)) for k, x in enumerate(angles))
        white = law.whitened(z)
        means = [reduce(np.add, map(np.multiply, law.root[k], white)) for k in self.free]
        spread = norm([*white, np.sqrt(df)]) / np.sqrt(df + len(z)) if df < np.inf else 1.0
        scales = [spread * np.linalg.norm(law.root[k, len(z) :]) for k in self.free]
        return _Given(law.log_pdf(z) + reduce(np.add, slopes), means, scales, Line(df + len(z)))

    def places(self, log_r: Sequence[Floats]) -> list[Places]:
        places = []
        for k, angle in enumerate(self._angles(np.zeros(1, dtype=int), log_r)):
            sign, share, length = self._sign[0, k], np.exp(log_r[k]), np.exp(self._log_length[0, k])
            z, (low, high, _) = sign * np.sinh(angle), self.boxes.take((0, k))
            if length < 1e-5 and not self._is_cut[0, k]:
                share -= np.tanh(angle) * length * share * (1 - share) / 2
                places.append(Places(z, share if sign > 0 else 1 - share))
            else:
                places.append(Places(z, (z - low) / (high - low)))
        return places


class ChainToQuadrant(Chain):
    """For masses alone, where the last two sides are half-lines: those have a fixed rule."""

    _closed = 2

    def log_function(self, rows: Integers, log_r: Sequence[Floats]) -> Floats:
        given, last = self.given(rows, log_r), self.law.root[-1, -2:]
        rho = last[0] / np.hypot(*last)
        pair = type(self.law)(np.array([[1, rho], [rho, 1]]), given.line.df)
        sides = np.stack(list(self._sides(rows, given)), axis=-1)
        logs = pair.log_masses(Intervals(*sides.reshape(3, -1, 2)))
        return given.log_weight + logs.reshape(sides.shape[1:-1])


class Factor(Latent):
    """With one correlation, ``z = (sqrt(rho) f + sqrt(1 - rho) e) / s``; f and s are latent."""

    def __init__(self, law: StandardVector, boxes: Intervals) -> None:
        super().__init__(law, boxes)
        self.free, df = range(law.dim), law.line.df
        self.width = [1.0] * (1 + (df < np.inf))
        if df < np.inf:  # the box tilts s towards 1 / radius, which leaves f near the origin
            self._log_mode = -np.log(np.hypot(1, self.radius / np.sqrt(df + law.dim)))
            depth = (45 + law.dim) / df
            self._spread = np.sqrt(depth) + np.array([depth, 0])
            if (self._log_mode - self._spread[0] < -np.log(LARGEST)).any():
                raise law.line.out_of_range()
            self._level = stats.gamma.logpdf(df / 2, df / 2) + np.log(df * self._spread.sum())
            self.reach = np.hypot(self.radius * np.exp(self._log_mode), 12 + np.sqrt(law.dim))

    def given(self, rows: Integers, log_r: Sequence[Floats]) -> _Given:
        rho, df, normal = self.law.correlation[0, 1], self.law.line.df, Line(np.inf)
        factor = self.reach[rows] * (2 * np.exp(log_r[0]) - 1)
        logs, s = normal.log_pdf(factor) + np.log(2 * self.reach[rows]), np.ones(1)
        if df < np.inf:
            log_s = self._log_mode[rows] + self._spread[1] - self._spread.sum() * np.exp(log_r[1])
            logs, s = logs + self._level + df * (log_s - np.expm1(2 * log_s) / 2), np.exp(log_s)
        mean, scale = np.sqrt(rho) * factor / s, np.sqrt(1 - rho) / s
        return _Given(logs, [mean] * self.law.dim, [scale] * self.law.dim, normal)
