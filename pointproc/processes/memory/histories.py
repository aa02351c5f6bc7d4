"""The event times of many replications, in order, and the recursions that run along them."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas

from pointproc._util.checks import Floats, Integers
from pointproc._util.frozen import cached_property
from pointproc.processes.simulation.realisations import Realisations


@dataclass(frozen=True, eq=False)
class Histories:
    """One row for each event, by replication and then by time.

    Each replication begins with a row at time 0 that is no event. So every time has a latest row
    before it, and that row stands for the whole past.
    """

    times: Floats
    replication: Integers
    starts: Integers  # the first row of each replication

    @classmethod
    def of(cls, drawn: Realisations) -> "Histories":
        times = np.r_[np.zeros(drawn.size), require_after_start(drawn.points[:, 0])]
        replication = np.r_[np.arange(drawn.size), drawn.replication]
        if drawn.size == 1:
            return cls(np.sort(times), replication, np.zeros(1, dtype=np.int64))
        counts = np.bincount(replication)
        starts = counts.cumsum() - counts
        # Many short sorts are much faster than one long one, and small integers sort by radix.
        labels = replication.astype(np.min_scalar_type(drawn.size))
        times = times[np.argsort(labels, kind="stable")]
        for start, count in zip(starts[counts > 2], counts[counts > 2], strict=True):
            times[start : start + count].sort()
        return cls(times, np.arange(drawn.size).repeat(counts), starts)

    @cached_property
    def is_event(self) -> Floats:
        """One for an event, and zero for the row that begins a replication."""
        ones = np.ones(len(self.times))
        ones[self.starts] = 0
        return ones

    @cached_property
    def events(self) -> Integers:
        """The rows that are events."""
        return np.flatnonzero(self.is_event)

    def latest(self, replication: Integers, t: Floats) -> Integers:
        """Return the last row strictly before each time, or else the replication's first."""
        if len(self.starts) == 1:
            return np.maximum(np.searchsorted(self.times, t) - 1, 0)
        found = np.searchsorted(self._keys, replication + 1j * t) - 1
        return np.maximum(found, self.starts[replication])

    @cached_property
    def _keys(self) -> np.ndarray:
        """Complex numbers are ordered by their real parts, and then by their imaginary parts."""
        return self.replication + 1j * self.times

    def first_event(self, rows: Integers) -> Integers:
        """Return the row at which the events of each row's replication begin."""
        return self.starts[self.replication[rows]] + 1

    def running_sums(self, rises: Floats) -> Floats:
        """Return at each row the sum, so far in its replication, of one value for each event."""
        terms = np.zeros(len(self.times))
        terms[self.events] = rises
        return recurrence(self.is_event, terms)


def recurrence(factors: Floats, terms: Floats) -> Floats:
    """Return x with ``x[i] = factors[i] * x[i - 1] + terms[i]`` and ``x[0] = terms[0]``.

    That is a bidiagonal system, which BLAS solves in one pass.
    """
    bands = np.empty((2, len(terms)), order="F")
    np.negative(factors[1:], out=bands[1, :-1])
    return blas.dtbsv(1, bands, terms, lower=1, diag=1)


def require_after_start(times: Floats) -> Floats:
    """Return event times, unless one is negative."""
    if (first := times.min(initial=0)) < 0:
        raise ValueError(
            f"the process starts at time 0, but there is an event at {first:g}; "
            "measure the times from the start of the record"
        )
    return times
