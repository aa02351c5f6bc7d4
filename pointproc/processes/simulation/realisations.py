"""The points of one or many realisations, with their marks."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from pointproc._util.checks import Floats, Integers
from pointproc._util.frozen import cached_property
from pointproc.normalisation import Normalisation
from pointproc.numerics.symbolic.exact import Centre


@dataclass(frozen=True, eq=False)
class Realisations:
    """The points of several independent replications, as the rows of one array.

    Where only a cell's count matters, its points are not drawn. The first rows are then
    placeholders, one for each such cell, which lie somewhere in it. A placeholder at NaN is for
    all that fell outside every cell. Each later row is one point. A user's sample has no
    placeholders.

    Attributes
    ----------
    blocks : sequence of (Centre, ndarray)
        The rows, in blocks of offsets from various centres.
    cell_counts : ndarray of shape (replications, placeholders)
        How many points each placeholder stands for.
    replication : ndarray of int
        For each later row, the replication that it belongs to.
    is_observed : bool
        Whether the points are a user's, and not simulated.
    marks : mapping
        Further values, by name, each with a row for every row of the points.

    Examples
    --------
    >>> two = Realisations.of(np.array([[1.0], [2.0]]), np.array([[5.0]]))
    >>> two.total(two.points)
    array([[3.],
           [5.]])
    """

    blocks: Sequence[tuple[Centre, Floats]]
    cell_counts: Floats
    replication: Integers
    is_observed: bool = False
    marks: Mapping[Hashable, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, *samples: Floats) -> "Realisations":
        """Return one replication for each sample of shape ``(n, d)``.

        Parameters
        ----------
        *samples : ndarray of shape (n, d)
            The samples.

        Returns
        -------
        Realisations
            With no placeholders.
        """
        blocks = [(Centre.origin(samples[0].shape[1]), np.concatenate(samples))]
        replication = np.arange(len(samples)).repeat([len(sample) for sample in samples])
        return cls(blocks, np.empty((len(samples), 0)), replication, is_observed=True)

    @classmethod
    def merge(cls, parts: Sequence["Realisations"]) -> "Realisations":
        """Return the points of several together, with the marks that they all have."""

        def placeholders_first(arrays: Sequence[Floats]) -> Floats:
            pairs = list(zip(arrays, parts, strict=True))
            heads = [rows[: part.placeholders] for rows, part in pairs]
            tails = [rows[part.placeholders :] for rows, part in pairs]
            return np.concatenate(heads + tails)

        rows = placeholders_first([part.points for part in parts])
        widths = ({(name, x.shape[1]) for name, x in part.marks.items()} for part in parts)
        names = [name for name, _ in set.intersection(*widths)]
        return cls(
            [(Centre.origin(rows.shape[1]), rows)],
            np.hstack([part.cell_counts for part in parts]),
            np.hstack([part.replication for part in parts]),
            marks={name: placeholders_first([x.marks[name] for x in parts]) for name in names},
        )

    def moved_to(self, rows: Floats) -> "Realisations":
        """Return the same with new coordinates for every row; NaN removes one.

        Parameters
        ----------
        rows : ndarray of shape (len(self), d)
            The new coordinates.

        Returns
        -------
        Realisations
            With the same counts and marks.
        """
        return replace(self, blocks=[(Centre.origin(rows.shape[1]), rows)])

    def marked(self, name: Hashable, values: Floats) -> "Realisations":
        """Return the same with one more mark.

        Parameters
        ----------
        name : hashable
            The mark's name.
        values : ndarray of shape (len(self), q)
            A row for each row of the points.

        Returns
        -------
        Realisations
            With the same points.
        """
        return replace(self, marks={**self.marks, name: values})

    def __len__(self) -> int:
        return self.placeholders + len(self.replication)

    @property
    def size(self) -> int:
        """The number of replications."""
        return len(self.cell_counts)

    @property
    def placeholders(self) -> int:
        """The number of rows that stand for a cell's count."""
        return self.cell_counts.shape[1]

    @property
    def points(self) -> Floats:
        """Every row, in original coordinates."""
        return self.offsets(Centre.origin(self.blocks[0][1].shape[1]))

    def located_rows(self) -> list[Integers]:
        """Return the rows of each replication's own points."""
        rows = self.placeholders + np.argsort(self.replication, kind="stable")
        return np.split(rows, np.bincount(self.replication, minlength=self.size).cumsum()[:-1])

    def replications(self) -> list[tuple[Integers, Floats]]:
        """Return each replication's rows, and how many points each of them stands for."""
        first = np.arange(self.placeholders)
        pairs = zip(self.located_rows(), self.cell_counts, strict=True)
        return [(np.r_[first, rows], np.r_[counts, np.ones(len(rows))]) for rows, counts in pairs]

    def offsets(self, at: Centre) -> Floats:
        """Return every row, as an offset from a centre."""
        return np.concatenate([rows + centre.offset_from(at) for centre, rows in self.blocks])

    def local(self, local_map: Normalisation) -> Floats:
        """Return every row, in the local coordinates of a process's ``local_map``."""
        return local_map.to_local(local_map.from_original(self.offsets(local_map.origin)))

    def total(self, values: np.ndarray) -> Floats:
        """Sum each column of ``values``, one entry per row, over each replication's points.

        Parameters
        ----------
        values : ndarray of shape (len(self), m)
            The values.

        Returns
        -------
        ndarray of shape (replications, m)
            A placeholder's entry counts once for each point that it stands for.
        """
        totals = self.cell_counts @ values[: self.placeholders]
        if len(self.replication):
            totals = totals + self._membership @ values[self.placeholders :]
        return totals

    @cached_property
    def _membership(self) -> sparse.csc_array:
        count = len(self.replication)
        entries = np.ones(count), self.replication, np.arange(count + 1)
        return sparse.csc_array(entries, shape=(self.size, count))
