"""The compensator of a process on a line: the integral of its conditional intensity."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc._util.frozen import cached_property
from pointproc.errors import AccuracyError, InfiniteMass
from pointproc.geometry import Box, Rectangles, Region
from pointproc.measures.integration.weights import Factor, Weight
from pointproc.numerics.quadrature.breaks import EFFORTS
from pointproc.numerics.quadrature.probing import probe
from pointproc.processes.memory.between_events import integrate_stretches
from pointproc.processes.memory.delays import Delay
from pointproc.processes.memory.histories import Histories
from pointproc.processes.paths.path import Path
from pointproc.processes.paths.point_path import PointPath
from pointproc.processes.poisson_process import PoissonProcess

_LEAST_SHARE = 1e-6


class RealisedIntensity(ABC):
    """A conditional intensity along some histories. A row of them stands for the past up to it."""

    def __init__(self, histories: Histories, delay: Delay | None = None) -> None:
        self.histories = histories
        self.delay = delay  # the law that shapes it after each event, if there is one

    @abstractmethod
    def at(self, rows: Integers, t: Floats) -> Floats:
        """Return the intensity at each time, whose latest row is given."""

    @abstractmethod
    def since(self, rows: Integers, t: Floats) -> Floats:
        """Return its integral from the time of each row to a time before the next."""

    def cumulative(self, rows: Integers, t: Floats) -> Floats:
        """Return its integral from 0."""
        return self._until_rows[rows] + self.since(rows, t)

    @cached_property
    def between_events(self) -> Floats:
        """Its integral up to each event, from the row before."""
        events = self.histories.events
        return self.since(events - 1, self.histories.times[events])

    @cached_property
    def _until_rows(self) -> Floats:
        return self.histories.running_sums(self.between_events)


class IntensityPath(Path):
    """The path of the compensator."""

    latex_name = r"\Lambda"

    def __init__(self, intensity: RealisedIntensity, counts: PointPath) -> None:
        self._intensity, self._counts, self.region = intensity, counts, counts.region
        self._histories = intensity.histories

    @property
    def points(self) -> Floats:
        return self._counts.points

    def on_sets(self, sets: Sequence[Region], f: Weight | None = None) -> NDArray[Any]:
        parts = [region.rectangles for region in sets]
        intervals = Rectangles.concatenate(parts)
        values = self._between(intervals.low[:, 0], intervals.high[:, 0], f)
        stops = np.cumsum([len(part) for part in parts])
        return np.column_stack([part.sum(axis=1) for part in np.split(values, stops[:-1], axis=1)])

    def on_boxes(self, corners: Floats, f: Weight | None = None) -> NDArray[Any]:
        return self._between(np.zeros(len(corners)), corners[:, 0], f)

    def _between(self, starts: Floats, stops: Floats, f: Weight | None) -> Floats:
        ends, places = np.unique(np.r_[starts, stops].clip(min=0), return_inverse=True)
        if np.isinf(ends).any():
            raise InfiniteMass("the compensator of a process that never ends needs a bounded set")
        first, last = places.reshape(2, -1)
        if f is None:
            values = self._cumulative(*self._in_each_replication(ends))
            values = values.reshape(len(self._histories.starts), len(ends))
        else:
            opened, closed = (np.bincount(x, minlength=len(ends)).cumsum() for x in (first, last))
            values = self._weighted(ends, opened > closed, f)
        integrals = values[:, last] - values[:, first]
        # Late in a long record, a short interval is lost in the difference of two totals.
        is_lost = (integrals < _LEAST_SHARE * values[:, last]).any(axis=0) & (first < last)
        if f is None and is_lost.any():
            one = Weight((Factor(sp.S.One),))
            integrals[:, is_lost] = self._between(starts[is_lost], stops[is_lost], one)
        return integrals

    def between_events(self) -> Floats:
        """Return the rise from each event, or from 0, to the next."""
        return self._intensity.between_events

    def _in_each_replication(self, t: Floats) -> tuple[Integers, Floats]:
        size = len(self._histories.starts)
        return np.arange(size).repeat(len(t)), np.tile(t, size)

    def _cumulative(self, replication: Integers, t: Floats) -> Floats:
        return self._intensity.cumulative(self._histories.latest(replication, t), t)

    def _weighted(self, ends: Floats, is_wanted: Booleans, f: Weight) -> Floats:
        """Return the integral of f up to each end, over the wanted gaps between the ends."""
        size = len(self._histories.starts)
        if not is_wanted.any():
            return np.zeros((size, len(ends)))
        runs = ends[np.diff(is_wanted, prepend=False)].reshape(-1, 2)
        labels, knots = self._knots(np.concatenate([ends, *(_cuts_for(f, *run) for run in runs)]))
        gap = np.searchsorted(ends, knots[:-1], side="right") - 1
        pieces = np.flatnonzero((gap >= 0) & is_wanted[gap] & (np.diff(labels) == 0))
        values = self._on_pieces(f, labels[pieces], knots[pieces], knots[pieces + 1])
        totals = np.bincount(labels[pieces] * len(ends) + gap[pieces] + 1, values, size * len(ends))
        return totals.reshape(size, len(ends)).cumsum(axis=1)

    def _knots(self, cuts: Floats) -> tuple[Integers, Floats]:
        """Return, in order, some cuts and the times where each replication's intensity may jump."""
        histories, delay = self._histories, self._intensity.delay
        lags = np.zeros(1) if delay is None else np.r_[0, delay.landmarks]
        own = histories.replication[:, None] + 1j * (histories.times[:, None] + lags)
        replication, t = self._in_each_replication(cuts)
        knots = np.unique(np.r_[own.ravel(), replication + 1j * t])
        return knots.real.astype(np.int64), knots.imag

    def _on_pieces(self, f: Weight, replication: Integers, starts: Floats, stops: Floats) -> Floats:
        intensity, rows = self._intensity, self._histories.latest(replication, stops)
        level, held = np.zeros((2, len(rows)))
        if intensity.delay is not None and intensity.delay.has_pole:
            # Floats cannot come close enough to a pole after an event. So f's value there is
            # integrated in closed form, and the rest of f vanishes at the pole.
            fresh = np.flatnonzero((self._histories.times[rows] == starts) & (starts > 0))
            level[fresh] = f(np.nextafter(starts[fresh, None], np.inf))
            held[fresh] = level[fresh] * intensity.since(rows[fresh], stops[fresh])

        def rest(piece: Integers, t: Floats) -> Floats:
            return (f(t[:, None]) - level[piece]) * intensity.at(rows[piece], t)

        return held + integrate_stretches(rest, starts, stops, np.abs(held))


@lru_cache(maxsize=64)
def _cuts_for(f: Weight, start: float, stop: float) -> Floats:
    """Return times between which quadrature cannot step over a jump or a peak of f."""
    near, far = np.array([start]), np.array([stop])
    (breaks,) = probe(lambda z: np.nan_to_num(_unchecked(f, z)), near, far, EFFORTS[0])
    cuts = np.unique(np.r_[np.linspace(start, stop, 5), breaks.between(start, stop)])
    if f.formulas:  # whose narrowest features the library finds, and probes may not
        parts = integrate_stretches(lambda _, t: f(t[:, None]), cuts[:-1], cuts[1:])
        exact = _unit_poisson().mean_of(f, Box(stop) - Box(start))
        size = np.abs(parts).sum() + np.diff(cuts) @ np.abs(f((cuts[1:] + cuts[:-1])[:, None] / 2))
        if abs(parts.sum() - exact) > 1e-8 * size:
            raise AccuracyError(
                f"the function has a feature too narrow to be found between {start:g} and "
                f"{stop:g}; integrate over a smaller set around it"
            )
    return cuts


@np.errstate(all="ignore")
def _unchecked(f: Weight, points: Floats) -> Floats:
    return np.prod([factor.unchecked(points) for factor in f.factors], axis=0, dtype=float)


@lru_cache(maxsize=1)
def _unit_poisson() -> PoissonProcess:
    return PoissonProcess.from_intensity(1, {sp.Symbol("t"): (0, sp.oo)})
