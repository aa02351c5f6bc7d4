"""The points of one or many realisations, some of which may stand for a crowd."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pointproc.checks import Floats, Integers
from pointproc.numerics.exact import Centre
from pointproc.processes.frame import Frame


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points, in blocks of offsets from various centres.

    The first rows are stand-ins: each lies somewhere in a cell whose points were only counted,
    and ``crowds[r, j]`` says for how many it stands in replication r. A stand-in at NaN is for
    all that fell outside every cell. Each later row is one point, of the replication that
    ``owners`` names.
    """

    blocks: Sequence[tuple[Centre, Floats]]
    crowds: Floats
    owners: Integers
    is_observed: bool = False

    @classmethod
    def of(cls, points: Floats) -> "Cloud":
        """Return one realisation with these points."""
        blocks = [(Centre.origin(points.shape[1]), points)]
        return cls(blocks, np.empty((1, 0)), np.zeros(len(points), np.int64), is_observed=True)

    @property
    def size(self) -> int:
        """The number of replications."""
        return len(self.crowds)

    @property
    def weights(self) -> Floats:
        """For a single replication, how many points each row stands for."""
        return np.r_[self.crowds[0], np.ones(len(self.owners))]

    def offsets(self, at: Centre) -> Floats:
        """Return every row, as an offset from a centre."""
        return np.concatenate([rows + centre.offset_from(at) for centre, rows in self.blocks])

    def local(self, frame: Frame) -> Floats:
        """Return every row, in the local coordinates of a process's ``frame``."""
        return frame.to_local(frame.from_original(self.offsets(frame.at)))

    def total(self, values: np.ndarray) -> Floats:
        """Sum each column of ``values``, one entry per row, over each replication's points."""
        stand_ins = self.crowds.shape[1]
        totals = self.crowds @ values[:stand_ins]
        return totals + self._ownership @ values[stand_ins:] if len(self.owners) else totals

    @cached_property
    def _ownership(self) -> sparse.csc_array:
        count = len(self.owners)
        entries = np.ones(count), self.owners, np.arange(count + 1)
        return sparse.csc_array(entries, shape=(self.size, count))
