"""The intensity of a Hawkes process along its histories."""

from collections.abc import Callable

import numpy as np

from pointproc._util.checks import Floats, Integers
from pointproc._util.chunks import chunks
from pointproc._util.frozen import cached_property
from pointproc.errors import TooLarge
from pointproc.numerics.quadrature.breaks import repeated
from pointproc.processes.memory.delays import Delay
from pointproc.processes.memory.histories import Histories, recurrence
from pointproc.processes.memory.intensity_path import RealisedIntensity

_MOST_PAIRS, _PAIRS_AT_ONCE = 1e9, 2**18
_FORGOTTEN = 40  # mean delays, after which exp(-t) is below rounding


class SummedExcitation(RealisedIntensity):
    """For any delay: a sum over the events within its reach."""

    def __init__(
        self, histories: Histories, baseline: float, branching: float, delay: Delay
    ) -> None:
        super().__init__(histories, delay)
        self._baseline, self._branching, self._delay = baseline, branching, delay

    def at(self, rows: Integers, t: Floats) -> Floats:
        sums = self._sums(lambda lags: np.exp(self._delay.log_density(lags)), rows, t, 0)
        return self._baseline + self._branching * sums

    def since(self, rows: Integers, t: Floats) -> Floats:
        return self.cumulative(rows, t) - self.cumulative(rows, self.histories.times[rows])

    def cumulative(self, rows: Integers, t: Floats) -> Floats:
        return self._baseline * t + self._branching * self._sums(self._delay.cdf, rows, t, 1)

    def _sums(
        self, kernel: Callable[[Floats], Floats], rows: Integers, t: Floats, beyond: float
    ) -> Floats:
        """Sum a kernel of the lags. An event that is out of reach adds ``beyond``."""
        histories = self.histories
        if not self._branching:
            return np.zeros(len(t))
        horizon = np.maximum(t - self._delay.reach, 0)
        first = histories.latest(histories.replication[rows], horizon) + 1
        counts = rows + 1 - first
        if (pairs := counts.sum()) > _MOST_PAIRS:
            raise TooLarge(
                f"{pairs:.3g} pairs of times lie within reach of the delay; the limit is "
                f"{_MOST_PAIRS:.0e}. An exponential delay needs no pairs"
            )
        sums = float(beyond) * (first - histories.first_event(rows))
        stops = np.searchsorted(counts.cumsum(), np.arange(_PAIRS_AT_ONCE, pairs, _PAIRS_AT_ONCE))
        for some in np.split(np.arange(len(t)), np.unique(stops)):
            owner, rank = repeated(counts[some])
            lags = t[some][owner] - histories.times[first[some][owner] + rank]
            sums[some] += np.bincount(owner, kernel(lags), len(some))
        return sums


class DecayingExcitation(RealisedIntensity):
    """For an exponential delay: all the past is one number, which decays and rises by one."""

    def __init__(
        self, histories: Histories, baseline: float, branching: float, delay: Delay
    ) -> None:
        super().__init__(histories, delay)
        self._baseline, self._branching, self._rate = baseline, branching, delay.rate or 0.0

    @cached_property
    def _children_due(self) -> Floats:
        """At each row, the mean number of children that the events so far have yet to beget."""
        is_event = self.histories.is_event
        gaps = np.diff(self.histories.times, prepend=0) * is_event
        return self._branching * recurrence(np.exp(-self._rate * gaps) * is_event, is_event)

    def at(self, rows: Integers, t: Floats) -> Floats:
        decay = np.exp(-self._rate * (t - self.histories.times[rows]))
        return self._baseline + self._rate * self._children_due[rows] * decay

    def since(self, rows: Integers, t: Floats) -> Floats:
        lags = t - self.histories.times[rows]
        return self._baseline * lags - self._children_due[rows] * np.expm1(-self._rate * lags)


def exponential_log_likelihood(
    times: Floats, end: float, baseline: float, branching: float, rate: float
) -> float:
    """Return the log likelihood of ordered times, by the recursion of Ozaki (1979)."""
    at_events, excitation = np.log(baseline) * min(len(times), 1), 0.0
    for some in chunks(len(times) - 1):
        decays = np.exp(rate * (times[some] - times[1:][some]))
        terms = branching * rate * decays
        terms[0] += excitation * decays[0]
        excitations = recurrence(decays, terms)
        excitation = excitations[-1]
        at_events += np.log(baseline + excitations).sum()
    old = int(np.searchsorted(times, end - _FORGOTTEN / rate))
    children = old - np.expm1(rate * (times[old:] - end)).sum()
    return float(at_events - baseline * end - branching * children)
