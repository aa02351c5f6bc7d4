"""A radial frontier as a frontier of one output: a length, with its direction as more inputs."""

from dataclasses import dataclass

import numpy as np

from pointproc._util.checks import Floats


@dataclass(frozen=True, eq=False)
class Polar:
    """Lengths and directions of rows, once each column is divided by its ``sizes``."""

    sizes: Floats

    @classmethod
    def of(cls, columns: Floats) -> "Polar":
        """Return the coordinates in which each column's median positive value is 1."""
        return cls(np.array([np.median(x[x > 0]) if x.any() else 1.0 for x in columns.T]))

    def __call__(self, columns: Floats) -> tuple[Floats, Floats]:
        """Return the lengths, and directions that no order of the columns can sway."""
        if (count := columns.shape[1]) == 1:
            return columns[:, 0], columns[:, :0]
        scaled = columns / self.sizes
        totals = scaled.sum(axis=1, keepdims=True)
        shares = np.divide(scaled, totals, out=np.full_like(scaled, 1 / count), where=totals > 0)
        directions = shares - 1 / count
        return np.hypot.reduce(scaled, axis=1), directions[:, :1] if count == 2 else directions
