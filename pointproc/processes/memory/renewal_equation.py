"""The mean count m of a renewal or a Hawkes process, which solves ``m = z + a (m * dF)``.

The equation is solved on ever finer lattices, and the solutions are extrapolated. Two unrelated
sequences of lattices must agree: one alone can seem to converge next to a jump of the density.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from scipy import signal

from pointproc._util.checks import Floats
from pointproc.errors import AccuracyError, InfiniteMass
from pointproc.geometry import Region, as_region
from pointproc.processes.memory.delays import Delay

_LADDERS = np.outer(2 ** np.arange(12), [128, 101])  # numbers of cells
_LEAST_LEVELS = 5
_TOLERANCE, _ROUNDING = 1e-9, 1e-14
_REACHES = 8  # from this many times the longest delay, the mean may be a straight line


@dataclass(frozen=True)
class RenewalEquation:
    """With ``z(t) = baseline * t`` or, where there is no baseline, ``z = F``."""

    delay: Delay
    branching: float = 1.0
    baseline: float | None = None

    def mean(self, region: Region) -> float:
        """Return the mean on a set, to a relative accuracy of 1e-8."""
        return sum((_rise(self, start, stop) for start, stop in intervals_of(region)), 0.0)

    def on_lattice(self, t: float, cells: int) -> float:
        """Return m(t) with each delay rounded to a lattice; NaN if that is too coarse for it."""
        levels = self.delay.cdf(np.linspace(0, t, 2 * cells + 1))
        if self.baseline is None and not levels[-1]:
            return 0.0
        chances = np.diff(np.r_[0, self._averages(levels[1::2], t / cells)])
        is_atom = levels[1] > 0.9 * levels[2] and levels[1] > 1e-9 * levels[-1]
        if chances.max() > 0.3 or is_atom:
            return np.nan
        forcing = (
            levels[::2] if self.baseline is None else np.linspace(0, self.baseline * t, cells + 1)
        )
        return float(_renewal_sequence(self.branching * chances) @ forcing[:0:-1])

    def _averages(self, at_middles: Floats, width: float) -> Floats:
        """Return F's average on each cell, by the midpoint rule on each side of any kink."""
        averages, kinks = at_middles.copy(), self.delay.kinks / width
        for cell in np.unique(kinks[(kinks > 0) & (kinks < len(averages))].astype(np.int64)):
            edges = np.unique(np.r_[cell, kinks.clip(cell, cell + 1), cell + 1])
            averages[cell] = np.diff(edges) @ self.delay.cdf((edges[1:] + edges[:-1]) / 2 * width)
        return averages


def intervals_of(region: Region) -> list[tuple[float, float]]:
    """Return the parts of a bounded set that lie after time 0."""
    parts = as_region(region, 1).rectangles
    if (parts.high == np.inf).any():
        raise InfiniteMass("the process never ends, so an unbounded set has an infinite mean")
    return [
        (a, b) for (a,), (b,) in zip(parts.low.tolist(), parts.high.tolist(), strict=True) if b > 0
    ]


def _renewal_sequence(chances: Floats) -> Floats:
    """Return the coefficients of ``1 / (1 - P(s))``; each step of Newton doubles their number."""
    series = np.r_[1 - chances[0], -chances[1:]]
    inverse = 1 / series[:1]
    while (known := len(inverse)) < len(series):
        residual = signal.fftconvolve(series[: 2 * known], inverse)[known : 2 * known]
        inverse = np.r_[inverse, -signal.fftconvolve(residual, inverse)[:known]]
    return inverse[: len(series)]


_on_lattice = lru_cache(maxsize=4096)(RenewalEquation.on_lattice)


@lru_cache(maxsize=1024)
def _rise(equation: RenewalEquation, start: float, stop: float) -> float:
    """Return m(stop) - m(start)."""
    settled = _REACHES * equation.delay.reach
    while 2 * settled < stop:
        if (slope := _slope_from(equation, settled)) is not None:
            before = _rise(equation, start, settled) if start < settled else 0.0
            return before + slope * (stop - max(start, settled))
        settled *= 16
    if (found := _limit(partial(_difference, equation, start, stop))) is None:
        raise AccuracyError(
            f"the mean from {start:g} to {stop:g} has no closed form for waiting times of "
            f"{equation.delay.law}, and the renewal equation cannot be solved there to 1e-8; "
            "estimate it with simulate"
        )
    return found


@lru_cache(maxsize=256)
def _slope_from(equation: RenewalEquation, start: float) -> float | None:
    """Return the slope of m, if it has stopped changing."""
    slopes = []
    for stretch in (1.37, 2):
        if (rise := _limit(partial(_difference, equation, start, stretch * start))) is None:
            return None
        slopes.append(rise / ((stretch - 1) * start))
    return slopes[1] if abs(slopes[0] / slopes[1] - 1) < 2 * _TOLERANCE else None


def _difference(equation: RenewalEquation, start: float, stop: float, cells: int) -> float:
    before = _on_lattice(equation, start, cells) if start else 0.0
    after = _on_lattice(equation, stop, cells)
    return after - before if _TOLERANCE * abs(after - before) >= _ROUNDING * after else np.nan


def _limit(on_lattice: Callable[[int], float]) -> float | None:
    """Return the limit as the lattices are refined, by Aitken's method repeated; or None."""
    found = []
    for sizes in _LADDERS.tolist():
        found.append([on_lattice(cells) for cells in sizes])
        table = np.array(found)
        while len(found) >= _LEAST_LEVELS and len(table) >= 2:
            if np.ptp(table[-2:]) <= _TOLERANCE * table[-1, 0]:
                return float(table[-1, 0])
            steps = np.diff(table, axis=0)
            with np.errstate(all="ignore"):
                table = table[2:] - steps[1:] ** 2 / np.diff(steps, axis=0)
            table[np.isinf(table)] = np.nan
    return None
