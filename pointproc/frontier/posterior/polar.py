"""A radial frontier as a frontier of one output: a length, with its direction as more inputs."""

from dataclasses import dataclass

import numpy as np

from pointproc._util.checks import Floats


@dataclass(frozen=True, eq=False)
class Polar:
    """Lengths and directions of rows, once each column is divided by its ``sizes``."""

    sizes: Floats
    least_shares: Floats  # of each column, among the rows that set the sizes

    @classmethod
    def of(cls, columns: Floats) -> "Polar":
        """Return the coordinates in which each column's median positive value is 1."""
        sizes = np.array([np.median(x[x > 0]) if x.any() else 1.0 for x in columns.T])
        return cls(sizes, _shares(columns / sizes).min(axis=0))

    def __call__(self, columns: Floats) -> tuple[Floats, Floats]:
        """Return the lengths, and directions that no order of the columns can sway."""
        if (count := columns.shape[1]) == 1:
            return columns[:, 0], columns[:, :0]
        directions = _shares(scaled := columns / self.sizes) - 1 / count
        return np.hypot.reduce(scaled, axis=1), directions[:, :1] if count == 2 else directions

    @np.errstate(all="ignore")
    def scarcity(self, columns: Floats) -> Floats:
        """Return by what factor each row's share of some column is below any seen, or else 1.

        Such a direction looks close to the data. But if that input has no substitute, the frontier
        lies farther out by as much.
        """
        return np.fmax(self.least_shares / _shares(columns / self.sizes), 1).max(axis=1)


def _shares(scaled: Floats) -> Floats:
    totals, even = scaled.sum(axis=1, keepdims=True), np.full_like(scaled, 1 / scaled.shape[1])
    return np.divide(scaled, totals, out=even, where=totals > 0)
