"""The renewal process, whose gaps are independent draws from one law."""

from typing import Any

import numpy as np

from pointproc._util.checks import Floats, Integers, as_floats
from pointproc.errors import AccuracyError
from pointproc.geometry import Region
from pointproc.processes.intensity import BuiltInIntensity
from pointproc.processes.memory.batches import Batch, require_few_points
from pointproc.processes.memory.delays import Delay
from pointproc.processes.memory.histories import Histories
from pointproc.processes.memory.intensity_path import RealisedIntensity
from pointproc.processes.memory.renewal_equation import RenewalEquation, intervals_of

_CLOSE, _MOST_LOST = 1000, 1e-4  # steps of a float; a share of the compensator


class RenewalProcess(BuiltInIntensity):
    """The partial sums of independent draws from a law. There is no event at 0.

    With f the law's density, S its survival function and s the latest event before t, or 0::

        λ(t) = f(t - s) / S(t - s)

    Parameters
    ----------
    law : Law
        The law of the gaps, or anything that :func:`as_law` takes.

    References
    ----------
    Cox (1962), *Renewal Theory*.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> round(RenewalProcess(stats.uniform()).mean(pp.Box(1)), 7)  # e - 1
    1.7182818
    """

    def __init__(self, law: Any) -> None:
        self._gap = Delay.of(law, "the gap between events")
        self.law = self._gap.law

    def intensity(self, t: float, past: Floats) -> float:
        times = as_floats(past, "past")
        return float(_hazard(self._gap, np.array([t - times[times < t].max(initial=0)]))[0])

    def mean(self, region: Region) -> float:
        if (rate := self._gap.rate) is not None:
            return rate * sum(stop - start for start, stop in intervals_of(region))
        return RenewalEquation(self._gap).mean(region)

    def _along(self, histories: Histories) -> RealisedIntensity:
        return _HazardOfAge(histories, self._gap)

    def _log_likelihood(self, times: Floats, end: float) -> float:
        if len(times) and times[0] == 0:
            raise ValueError("a renewal process starts just after an event at 0; leave that out")
        gaps = np.diff(np.r_[0, times, end])
        completed = self._gap.log_density(gaps[:-1]).sum()
        return float(completed - self._gap.cumulative_hazard(gaps[-1:])[0])

    def _rough_count(self, end: float) -> float:
        return float(end / np.minimum(self._gap.pilot, end).mean())

    def _draw_until(self, end: float, size: int, rng: np.random.Generator) -> Batch:
        """Add a block of gaps to every replication that has not yet passed the end."""
        times, labels, total = [np.empty(0)], [np.empty(0, dtype=np.int64)], 0
        running, reached = np.arange(size), np.zeros(size)
        while len(running):
            block = int(self._rough_count(max(end - reached.mean(), np.spacing(end)))) + 1
            gaps = self._gap.draw(len(running) * block, rng).reshape(-1, block)
            sums = reached[:, None] + gaps.cumsum(axis=1)
            is_in_time = sums < end
            times.append(sums[is_in_time])
            labels.append(running.repeat(is_in_time.sum(axis=1)))
            require_few_points(total := total + len(times[-1]))
            running, reached = running[is_in_time[:, -1]], sums[is_in_time[:, -1], -1]
        return np.concatenate(times), np.concatenate(labels)


class _HazardOfAge(RealisedIntensity):
    def __init__(self, histories: Histories, gap: Delay) -> None:
        super().__init__(histories, gap)
        self._gap = gap
        _require_resolved(histories, gap)

    def at(self, rows: Integers, t: Floats) -> Floats:
        return _hazard(self._gap, t - self.histories.times[rows])

    def since(self, rows: Integers, t: Floats) -> Floats:
        return _survived(self._gap, t - self.histories.times[rows])


def _require_resolved(histories: Histories, gap: Delay) -> None:
    """Raise if rounding the times to floats moves the compensator, as it does next to a pole."""
    times = histories.times[histories.events]
    ages, rounding = times - histories.times[histories.events - 1], np.spacing(times)
    is_close = np.minimum(ages, np.abs(gap.reach - ages)) < _CLOSE * rounding
    if not is_close.any():
        return
    ages, rounding = ages[is_close], rounding[is_close]
    most, least = (gap.cumulative_hazard(np.maximum(ages + x, 0)) for x in (rounding, -rounding))
    if np.isinf(most).any() or (most - least).sum() > _MOST_LOST * max(len(times), 1000):
        raise AccuracyError(
            f"{len(ages)} gaps of {gap.law} are lost in the rounding of their times, or come "
            "within it of the longest gap. The counts are right, but they give no compensator"
        )


def _hazard(gap: Delay, ages: Floats) -> Floats:
    return np.exp(gap.log_density(ages) + _survived(gap, ages))


def _survived(gap: Delay, ages: Floats) -> Floats:
    """Return the cumulative hazard at ages that the law allows."""
    if np.isinf(hazards := gap.cumulative_hazard(ages)).any():
        raise ValueError(
            f"no event comes for {ages.max():g}, which is longer than {gap.law} allows"
        )
    return hazards
