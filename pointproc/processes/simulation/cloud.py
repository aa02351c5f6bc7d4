"""The points of one or many realisations, some of which may stand for a crowd."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from pointproc._util.checks import Floats, Integers
from pointproc._util.frozen import cached_property
from pointproc.normalisation import Normalisation
from pointproc.numerics.symbolic.exact import Centre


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
    def of(cls, *samples: Floats) -> "Cloud":
        """Return one replication for each sample."""
        blocks = [(Centre.origin(samples[0].shape[1]), np.concatenate(samples))]
        owners = np.arange(len(samples)).repeat([len(sample) for sample in samples])
        return cls(blocks, np.empty((len(samples), 0)), owners, is_observed=True)

    @classmethod
    def merge(cls, clouds: Sequence["Cloud"]) -> "Cloud":
        """Return the points of several clouds together."""
        parts = [np.split(cloud.points, [cloud.crowds.shape[1]]) for cloud in clouds]
        rows = np.concatenate([part[kind] for kind in (0, 1) for part in parts])
        crowds, owners = (
            np.hstack(x) for x in zip(*((c.crowds, c.owners) for c in clouds), strict=True)
        )
        return cls([(Centre.origin(rows.shape[1]), rows)], crowds, owners)

    def moved_to(self, rows: Floats) -> "Cloud":
        """Return the cloud with new coordinates for every row; NaN removes one."""
        return replace(self, blocks=[(Centre.origin(rows.shape[1]), rows)])

    @property
    def size(self) -> int:
        """The number of replications."""
        return len(self.crowds)

    @property
    def points(self) -> Floats:
        """Every row, in original coordinates."""
        return self.offsets(Centre.origin(self.blocks[0][1].shape[1]))

    def located_rows(self) -> list[Integers]:
        """Return the rows of each replication's own points."""
        rows = self.crowds.shape[1] + np.argsort(self.owners, kind="stable")
        return np.split(rows, np.bincount(self.owners, minlength=self.size).cumsum()[:-1])

    def replications(self) -> list[tuple[Integers, Floats]]:
        """Return each replication's rows, and how many points each of them stands for."""
        stand_ins = np.arange(self.crowds.shape[1])
        pairs = zip(self.located_rows(), self.crowds, strict=True)
        return [(np.r_[stand_ins, rows], np.r_[crowd, np.ones(len(rows))]) for rows, crowd in pairs]

    def offsets(self, at: Centre) -> Floats:
        """Return every row, as an offset from a centre."""
        return np.concatenate([rows + centre.offset_from(at) for centre, rows in self.blocks])

    def local(self, local_map: Normalisation) -> Floats:
        """Return every row, in the local coordinates of a process's ``local_map``."""
        return local_map.to_local(local_map.from_original(self.offsets(local_map.at)))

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
