"""Student's law on the line, in logarithms and to any depth. An infinite ``df`` is the normal.

SciPy's own tails underflow, and its far quantiles are wrong. Callers silence NumPy's warnings.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from pointproc._util.checks import Floats
from pointproc.errors import AccuracyError
from pointproc.numerics.evaluation.logspace import log_subtract, softplus
from pointproc.numerics.quadrature.rows import GAUSS_SHARES, log_gauss_mean

LARGEST = 1e300


class Intervals(NamedTuple):
    """Intervals that know their width, even where their ends are the same float."""

    low: Floats
    high: Floats
    log_width: Floats

    def take(self, index: Any) -> "Intervals":
        """Return some of them."""
        return Intervals(*(part[index] for part in self))

    def standardised(self, mean: Any, scale: Any) -> "Intervals":
        """Return their images under ``z → (z - mean) / scale``."""
        parts = (self.low - mean) / scale, (self.high - mean) / scale
        return Intervals(*np.broadcast_arrays(*parts, self.log_width - np.log(scale)))


class Places(NamedTuple):
    """Points in intervals: their values, and the shares of the width that lie below them.

    A value cannot resolve a narrow interval, nor a share a vast one.
    """

    value: Floats
    share: Floats


@dataclass(frozen=True)
class Line:
    """The standard Student law with ``df`` degrees of freedom."""

    df: float

    def log_kernel(self, radius: Floats, dim: int) -> Floats:
        """Return the log density of the spherical law in ``dim`` dimensions, at a radius."""
        level = -dim / 2 * np.log(2 * np.pi)
        if self.df == np.inf:
            return level - radius**2 / 2
        half = self.df / 2
        level += np.log(special.poch(half, dim % 2 / 2) / half ** (dim % 2 / 2))
        level += np.log1p((np.arange(dim // 2) + dim % 2 / 2) / half).sum()
        return level - (half + dim / 2) * softplus(2 * np.log(np.abs(radius) / np.sqrt(self.df)))

    def log_pdf(self, z: Floats) -> Floats:
        """Return the log density."""
        return self.log_kernel(z, 1)

    def cdf(self, z: Floats) -> Floats:
        """Return the distribution function, with absolute accuracy."""
        return special.ndtr(z) if self.df == np.inf else special.stdtr(self.df, z)

    def log_cdf(self, z: Floats) -> Floats:
        """Return the log distribution function."""
        if self.df == np.inf:
            return special.log_ndtr(z)
        size = np.abs(z)
        log_tail = np.log(special.stdtr(self.df, -size))
        if (far := ((log_tail < -550) | (size > 1e50)) & (size < np.inf)).any():
            log_tail[far] = self._log_far_tail(size[far])
        return np.where(z > 0, np.log1p(-np.exp(log_tail)), log_tail)

    def _log_far_tail(self, x: Floats) -> Floats:
        """Sum ``f(x) (x/df + 1/x) 2F1(1/2, 1; df/2 + 1; -df/x**2)``."""
        k = np.arange(12)[:, None]
        terms = np.cumprod((k + 0.5) / (self.df / 2 + 1 + k) * (-self.df / x / x), axis=0)
        return self.log_pdf(x) + np.log(x / self.df + 1 / x) + np.log1p(terms.sum(axis=0))

    def quantile(self, logit: Floats) -> Floats:
        """Return the points whose distribution function has these log odds."""
        return np.copysign(self._lower_quantile(-softplus(np.abs(logit))), logit)

    def _lower_quantile(self, log_p: Floats) -> Floats:
        if self.df == np.inf:
            return special.ndtri_exp(log_p)
        z = np.full(log_p.shape, -np.inf)
        near, far = log_p > -20 * min(self.df, 1), log_p > -np.inf
        z[near] = special.stdtrit(self.df, np.exp(log_p[near]))
        far &= ~near
        log_growth = log_subtract(-2 * log_p[far] / self.df, 0)
        z[far] = -np.exp((np.log(self.df) + log_growth) / 2)
        if (z[far] < -LARGEST).any():
            raise self.out_of_range()
        rough = log_p > -np.inf
        for _ in range(100):  # Newton's steps in asinh(z), where the log tail is nearly linear
            x, log_cdf = z[rough], self.log_cdf(z[rough])
            step = (log_p[rough] - log_cdf) * np.exp(log_cdf - self.log_pdf(x)) / np.hypot(1, x)
            z[rough] = x * np.cosh(step) + np.hypot(1, x) * np.sinh(step)
            rough[rough] = np.abs(step) > 1e-8
            if not rough.any():
                return z
        raise self.out_of_range()

    def out_of_range(self) -> AccuracyError:
        """Return the error for a tail that floats cannot follow."""
        return AccuracyError(
            f"with df = {self.df:g}, this box reaches quantiles beyond the range of floats"
        )

    def log_mass(self, sides: Intervals) -> Floats:
        """Return the log probability of each interval."""
        low, high = leftwards(sides)[1:]
        log_low, log_high = self.log_cdf(low), self.log_cdf(high)
        logs = log_subtract(log_high, log_low)
        if (narrow := log_high - log_low < 0.1 * min(self.df, 1)).any():
            log_width = sides.log_width[narrow]
            nodes = low[narrow] + GAUSS_SHARES * np.exp(log_width)
            logs[narrow] = log_width + log_gauss_mean(self.log_pdf(nodes))
        return logs

    def draw(self, sides: Intervals, rng: np.random.Generator) -> Places:
        """Return one draw from each interval."""
        sign, low, high = leftwards(sides)
        log_low, log_high = self.log_cdf(low), self.log_cdf(high)
        level = rng.random(low.shape)
        log_p = log_high + np.log1p(level * np.expm1(log_low - log_high))
        z = self.quantile(log_p - np.log(-np.expm1(log_p)))
        share = (z - low) / (high - low)
        # Across a narrow interval the density is linear, to 1e-10.
        narrow = log_high - log_low < 1e-5 * min(self.df, 1)
        tilt = self.log_pdf(high) - self.log_pdf(low)
        share = np.where(narrow, level + tilt * level * (1 - level) / 2, share)
        return Places(sign * z, np.where(sign > 0, share, 1 - share))


def leftwards(sides: Intervals) -> tuple[Floats, Floats, Floats]:
    """Reflect the intervals that lie mostly right of zero; return the signs and the new ends."""
    right = sides.high > -sides.low
    ends = np.where(right, -sides.high, sides.low), np.where(right, -sides.low, sides.high)
    return np.where(right, -1.0, 1.0), *ends
