"""The Hawkes process, in which each event begets later ones."""

from typing import Any

import numpy as np
import sympy as sp
from scipy import special

from pointproc._util.checks import Floats, as_floats, as_positive
from pointproc._util.frozen import cached_property
from pointproc.geometry import Region
from pointproc.measures.integration.weights import Weight
from pointproc.numerics.symbolic.locking import locked
from pointproc.processes.intensity import BuiltInIntensity
from pointproc.processes.memory.batches import Batch, require_few_points
from pointproc.processes.memory.delays import Delay
from pointproc.processes.memory.excitation import (
    DecayingExcitation,
    SummedExcitation,
    exponential_log_likelihood,
)
from pointproc.processes.memory.histories import Histories
from pointproc.processes.memory.intensity_path import RealisedIntensity
from pointproc.processes.memory.renewal_equation import RenewalEquation, intervals_of
from pointproc.processes.poisson_process import PoissonProcess


class HawkesProcess(BuiltInIntensity):
    """The self-exciting process that starts at 0 with an empty past.

    With g the density of the delays, its conditional intensity is::

        λ(t) = baseline + branching * sum(g(t - s) for each event s before t)

    Simulation takes linear time for any delay. So do the compensator and the likelihood for an
    exponential one; for any other, each time costs as many terms as there are events within reach.

    Parameters
    ----------
    baseline : float
        The rate of the events that have no parent.
    branching : float
        The mean number of children of an event, at least 0 and below 1.
    delay : Law
        The law of the time from parent to child, or anything that :func:`as_law` takes.

    References
    ----------
    Hawkes and Oakes (1974), A cluster process representation of a self-exciting process, *Journal
    of Applied Probability* 11.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> N = HawkesProcess(baseline=1, branching=0.5, delay=stats.expon())
    >>> round(N.mean(pp.Box(100)), 9)
    198.0
    """

    def __init__(self, baseline: float, branching: float, delay: Any) -> None:
        self.baseline = as_positive(baseline, "baseline")
        ratio = as_floats(branching, "branching")
        if ratio.ndim or not 0 <= ratio < 1:
            raise ValueError(
                f"branching must be at least 0 and below 1, not {branching!r}: from 1 on, an "
                "event has infinitely many descendants on average"
            )
        self.branching = float(ratio)
        self._delay = Delay.of(delay, "the delay")
        self.delay = self._delay.law

    def intensity(self, t: float, past: Floats) -> float:
        times = as_floats(past, "past")
        densities = np.exp(self._delay.log_density(t - times[times < t]))
        return self.baseline + self.branching * float(densities.sum())

    def mean(self, region: Region) -> float:
        if self._delay.rate is None and self.branching:
            return RenewalEquation(self._delay, self.branching, self.baseline).mean(region)
        # The mean intensity rises from the baseline to its limit like 1 - exp(-pace * t).
        pace, total = (self._delay.rate or 1) * (1 - self.branching), 0.0
        for start, stop in intervals_of(region):
            x = pace * (stop - start)
            # This is x - exp(-pace * start) * (1 - exp(-x)), in a form that does not cancel.
            risen = (x - np.expm1(-pace * start)) * -np.expm1(-x) - special.gammainc(2, x)
            total += stop - start + self.branching / (1 - self.branching) * risen / pace
        return float(self.baseline * total)

    def mean_of(self, f: Weight, region: Region) -> float:
        if self._delay.rate is None and self.branching:
            raise self._no_mean()
        return self._poisson_with_this_mean.mean_of(f, region)

    @cached_property
    @locked
    def _poisson_with_this_mean(self) -> PoissonProcess:
        t, a = sp.Symbol("t"), self.branching
        fading = sp.exp(-(self._delay.rate or 1) * (1 - a) * t)
        rate = self.baseline / (1 - a) * (1 - a * fading)
        return PoissonProcess.from_intensity(rate, {t: (0, sp.oo)})

    def _along(self, histories: Histories) -> RealisedIntensity:
        kind = SummedExcitation if self._delay.rate is None else DecayingExcitation
        return kind(histories, self.baseline, self.branching, self._delay)

    def _log_likelihood(self, times: Floats, end: float) -> float:
        if (rate := self._delay.rate) is None:
            return super()._log_likelihood(times, end)
        return exponential_log_likelihood(times, end, self.baseline, self.branching, rate)

    def _rough_count(self, end: float) -> float:
        # Generations that have no time to be born do not count.
        generations = end / np.minimum(self._delay.pilot, end).mean()
        return self.baseline * end * min(1 / (1 - self.branching), 1 + float(generations))

    def _draw_until(self, end: float, size: int, rng: np.random.Generator) -> Batch:
        """Draw one generation at a time. Its children are Poisson, and pick parents at random.

        Parents are picked in order. Each generation of one path is then nearly in order, and a
        merge sort has little left to do.
        """
        counts = rng.poisson(self.baseline * end, size)
        total = int(counts.sum())
        times = [_ordered_uniforms(total, end, rng) if size == 1 else rng.uniform(0, end, total)]
        labels = [np.arange(size).repeat(counts)] if size > 1 else []
        while births := rng.poisson(self.branching * len(times[-1])):
            parents = _ordered_uniforms(births, len(times[-1]), rng).astype(np.int64)
            born = self._delay.draw(births, rng) + times[-1].take(parents, mode="clip")
            is_in_time = born <= end
            times.append(born[is_in_time])
            if labels:
                labels.append(labels[-1].take(parents, mode="clip")[is_in_time])
            require_few_points(total := total + len(times[-1]))
        if labels:
            return np.concatenate(times), np.concatenate(labels)
        events = np.concatenate(times[::-1])
        events.view(np.int64).sort(kind="stable")  # positive floats order as their bits do
        return events, np.zeros(total, dtype=np.int64)


def _ordered_uniforms(count: int, end: float, rng: np.random.Generator) -> Floats:
    """Return ordered draws from (0, end), whose spacings are exponentials over their sum."""
    sums = rng.standard_exponential(count + 1)
    np.cumsum(sums, out=sums)
    sums *= end / sums[-1]
    return sums[:-1]
