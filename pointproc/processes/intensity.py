"""Point processes on a line that are given by their conditional intensity."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, Integers, as_positive, as_sample
from pointproc._util.frozen import Frozen
from pointproc.errors import AccuracyError, TooLarge
from pointproc.geometry import Box, Region, as_region
from pointproc.measures.integration.weights import Weight
from pointproc.numerics.quadrature.breaks import repeated
from pointproc.processes.compensators.own_filtrations import MinimalFiltration
from pointproc.processes.memory.batches import Batch, BatchSource, require_few_points
from pointproc.processes.memory.between_events import integrate_stretches
from pointproc.processes.memory.histories import Histories, require_after_start
from pointproc.processes.memory.intensity_path import IntensityPath, RealisedIntensity
from pointproc.processes.memory.ogata import draw_by_thinning
from pointproc.processes.paths.path import Path
from pointproc.processes.paths.point_path import PointPath
from pointproc.processes.point_process import PointProcess
from pointproc.processes.process import SetIndexedProcess, Wrapper
from pointproc.processes.simulation.realisations import Realisations
from pointproc.processes.simulation.sources import Realised, Requests, Source

_MOST_PIECES = 64  # that a stretch is cut into, before quadrature adapts


class HistoryFiltration(MinimalFiltration):
    """The own filtration of an :class:`IntensityProcess`: by time t, its events up to t are seen.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> N = pp.RenewalProcess(stats.gamma(2))
    >>> N.filtration.strong_past(N, pp.increment(2, 3), [0.5, 2.5, 4.0])
    array([ True, False, False])
    """

    def check(self, process: PointProcess) -> None:
        if not isinstance(process, IntensityProcess):
            raise ValueError(f"{process} has no conditional intensity; use its own filtration")


class IntensityProcess(PointProcess):
    """A process of event times that starts at 0 with an empty past, and has a given intensity.

    Given the events before t, one comes in the next dt with probability λ(t) dt. A subclass gives
    λ as :meth:`intensity`, and a :meth:`bound` on it. Exact simulation, the compensator
    ``Λ(A) = ∫_A λ(t) dt``, the likelihood and the operations follow. The mean does not: it raises
    :class:`AccuracyError` unless the subclass defines it, and nothing else needs it.

    References
    ----------
    Ogata (1981), On Lewis' simulation method for point processes, *IEEE Transactions on
    Information Theory* 27.
    Daley and Vere-Jones (2003), *An Introduction to the Theory of Point Processes*, volume I,
    chapter 7.

    Examples
    --------
    >>> import pointproc as pp
    >>> class Births(IntensityProcess):
    ...     def intensity(self, t, past):
    ...         return 1 + len(past)
    ...     def bound(self, start, stop, past):
    ...         return 1 + len(past)
    >>> round(pp.StarCompensator(Births()).observe([1.0, 1.5])(pp.Box(2)), 9)
    3.5
    """

    filtration = HistoryFiltration()

    @abstractmethod
    def intensity(self, t: float, past: Floats) -> float:
        """Return the conditional intensity λ(t).

        Parameters
        ----------
        t : float
            One time.
        past : ndarray of shape (k,)
            All the events before t, in order. It may be empty.

        Returns
        -------
        float
            At least 0.
        """

    @abstractmethod
    def bound(self, start: float, stop: float, past: Floats) -> float:
        """Return a number that λ stays below from ``start`` to ``stop``, if no event comes.

        A closer bound is faster. One that is seen to fail is an error.

        Parameters
        ----------
        start, stop : float
            The ends of the stretch. If the bound is large or infinite, a shorter one is tried.
        past : ndarray of shape (k,)
            All the events up to ``start``, in order, with any at ``start`` itself.

        Returns
        -------
        float
            The bound.
        """

    @property
    def dim(self) -> int:
        return 1

    @property
    def signs_of_points(self) -> Floats:
        return np.ones(1)

    @property
    def point_source(self) -> Source:
        return BatchSource(self, self._draw_between, self._rough_count_between)

    def points_of(self, realised: Realised, region: Region | None) -> Realisations:
        return realised[self.point_source]  # times are their own local coordinates

    def mean(self, region: Region) -> float:
        if not (as_region(region, 1).rectangles.high > 0).any():
            return 0.0
        raise self._no_mean()

    def mean_of(self, f: Weight, region: Region) -> float:
        raise self._no_mean()

    def _no_mean(self) -> AccuracyError:
        return AccuracyError(
            f"this mean of {type(self).__name__} has no known formula; estimate it with simulate"
        )

    def draw(self, low: Floats, high: Floats, rng: np.random.Generator) -> Floats:
        return self.sample(Box(np.maximum(high, 0)), rng=rng).points

    def compensator_under(self, filtration: Any) -> SetIndexedProcess:
        if not isinstance(filtration, MinimalFiltration | None):
            raise ValueError(f"{self} has a compensator under its own history, not {filtration}")
        return _IntensityIntegral(self)

    def log_likelihood(self, path: PointPath | ArrayLike, *, until: float | None = None) -> float:
        """Return ``sum(log λ(t)) - Λ([0, until])``, the log density of the events up to a time.

        Parameters
        ----------
        path : PointPath or array_like of shape (k,)
            The event times, in any order and without ties. Any after ``until`` are left out.
        until : float, optional
            When the record ends. It is needed unless the path was simulated on a box.

        Returns
        -------
        float
            The log likelihood; minus infinity for events that the model cannot give.

        Examples
        --------
        >>> import pointproc as pp
        >>> from scipy import stats
        >>> round(pp.RenewalProcess(stats.uniform(0, 2)).log_likelihood([1.5], until=2.5), 6)
        -1.386294
        """
        if not isinstance(path, PointPath):
            times = as_sample(path, 1)[:, 0]
        else:
            times = path.points[:, 0]
            if until is None and (end := as_region(path.region, 1).reach.get((1,))) is not None:
                until = float(end[0]) if end[0] < np.inf else None
            if until is not None and not path.region.covers(Box(until).rectangles).all():
                raise ValueError(
                    f"the likelihood needs every event from 0 to {until:g}, but the path is known "
                    f"only on {path.region}"
                )
        if until is None:
            raise ValueError("the likelihood depends on when the record ends; give that as until=")
        end_time = as_positive(until, "until")
        if not (times[1:] > times[:-1]).all():
            times = np.sort(times)
            if len(tied := times[1:][(times[1:] == times[:-1]) & (times[1:] <= end_time)]):
                raise ValueError(
                    f"events are tied at time {tied[0]:g}, which no intensity allows. If the "
                    "times were rounded, spread them at random within the rounding"
                )
        require_after_start(times[:1])
        return self._log_likelihood(times[: np.searchsorted(times, end_time, "right")], end_time)

    def _log_likelihood(self, times: Floats, end: float) -> float:
        realised = self._along(Histories.of(Realisations.of(times[:, None])))
        with np.errstate(divide="ignore"):
            at_events = np.log(realised.at(np.arange(len(times)), times)).sum()
        return float(at_events - realised.cumulative(np.array([len(times)]), np.array([end]))[0])

    def _along(self, histories: Histories) -> RealisedIntensity:
        """Return the intensity along some histories. A model with closed forms has its own."""
        return _CalledIntensity(self, histories)

    def _rough_count_between(self, low: Floats, high: Floats) -> float:
        if high[0] == np.inf:
            raise TooLarge("a process with an intensity is simulated on a bounded set only")
        return self._rough_count(float(high[0])) if high[0] > 0 else 0.0

    def _rough_count(self, end: float) -> float:
        """Return about how many events come by a time, or 0 if only a simulation can tell."""
        return 0.0

    def _draw_between(
        self, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Batch:
        if high[0] <= 0:
            return np.empty(0), np.empty(0, dtype=np.int64)
        return self._draw_until(float(high[0]), size, rng)

    def _draw_until(self, end: float, size: int, rng: np.random.Generator) -> Batch:
        parts, total = [np.empty(0)], 0
        for _ in range(size):
            parts.append(draw_by_thinning(self._checked_intensity, self._checked_bound, end, rng))
            require_few_points(total := total + len(parts[-1]))
        return np.concatenate(parts), np.arange(size).repeat([len(x) for x in parts[1:]])

    def _checked_intensity(self, t: float, past: Floats) -> float:
        if not 0 <= (rate := float(self.intensity(t, past))) < math.inf:
            raise ValueError(
                f"an intensity must be finite and at least 0, not {rate} at time {t:g}"
            )
        return rate

    def _checked_bound(self, start: float, stop: float, past: Floats) -> float:
        try:
            with np.errstate(over="ignore"):
                ceiling = float(self.bound(start, stop, past))
        except OverflowError:
            return math.inf
        if not ceiling >= 0:
            raise ValueError(f"a bound must be at least 0, not {ceiling} at time {start:g}")
        return ceiling


class BuiltInIntensity(Frozen, IntensityProcess):
    """A model with a sampler and closed forms of its own, which do not call :meth:`intensity`."""

    def __init_subclass__(cls) -> None:
        if BuiltInIntensity not in cls.__bases__ and {"intensity", "bound"} & set(vars(cls)):
            raise TypeError(
                f"{cls.__name__} would be simulated without its new intensity; "
                "make it a subclass of IntensityProcess instead"
            )

    def bound(self, start: float, stop: float, past: Floats) -> float:
        return math.inf


class _CalledIntensity(RealisedIntensity):
    """A subclass's own intensity, called at one time after another and integrated numerically."""

    def __init__(self, process: IntensityProcess, histories: Histories) -> None:
        super().__init__(histories)
        self._process = process
        self._times = histories.times.view()
        self._times.flags.writeable = False

    def _pasts(self, rows: Integers) -> list[Floats]:
        ends = zip(self.histories.first_event(rows).tolist(), rows.tolist(), strict=True)
        return [self._times[first : last + 1] for first, last in ends]

    def at(self, rows: Integers, t: Floats) -> Floats:
        return np.array(list(map(self._process._checked_intensity, t.tolist(), self._pasts(rows))))

    def since(self, rows: Integers, t: Floats) -> Floats:
        starts = self._times[rows]
        # Where the bound leaves room for many events, a narrow pulse could hide between nodes.
        bounds = map(self._process._checked_bound, starts.tolist(), t.tolist(), self._pasts(rows))
        room = np.minimum(list(bounds), 1e100) * (t - starts)
        counts = np.ceil(room / 2).clip(1, _MOST_PIECES).astype(np.int64)
        stretch, rank = repeated(counts)
        low, high = (
            starts[stretch] + (t - starts)[stretch] * (k / counts[stretch])
            for k in (rank, rank + 1)
        )
        parts = integrate_stretches(lambda piece, u: self.at(rows[stretch[piece]], u), low, high)
        return np.bincount(stretch, parts, len(rows)).astype(float)


class _IntensityIntegral(Frozen, Wrapper):
    """The compensator."""

    process: IntensityProcess

    def __init__(self, process: IntensityProcess) -> None:
        self.process = process

    def requests(self, regions: Sequence[Region], *, within: bool) -> Requests:
        return self.process.requests(regions, within=True)

    def path_of(self, realised: Realised, region: Region | None) -> Path:
        histories = Histories.of(realised[self.process.point_source])
        return IntensityPath(self.process._along(histories), self.process.path_of(realised, region))
