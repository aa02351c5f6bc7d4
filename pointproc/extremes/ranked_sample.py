"""A user's sample as the extremes read it: ranked towards a corner, with its order in time."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, Integers, column_names
from pointproc._util.frozen import cached_property
from pointproc.errors import NoFit
from pointproc.extremes import calibration
from pointproc.extremes.tied_ranks import require_no_code, values_before_heap
from pointproc.inference import calibration as inference_calibration
from pointproc.inference.dependence import Order, read_rows
from pointproc.inference.pareto import FEWEST_EXCESSES
from pointproc.inference.thresholds import usual_count
from pointproc.normalisation.ranks import Ranks


class RankedSample(Ranks):
    """Ranks, with what ties the rows together. No column may end in a code for "missing"."""

    def __init__(self, points: Floats, at: ArrayLike, order: Order, names: Any = ()) -> None:
        super().__init__(points, at)
        self.order = order
        labels = list(map(repr, names)) or range(self.dim)
        self.names = [f"column {x}" if self.dim > 1 else "the sample" for x in labels]
        for ordered, sign, name in zip(self.ordered, self.signs, self.names, strict=True):
            require_no_code(ordered, sign, name)

    @classmethod
    def joint(
        cls, sample: ArrayLike, at: ArrayLike, rows: str, groups: Any, nan_policy: str
    ) -> "RankedSample":
        """Read a sample of two or more columns."""
        points, order = read_rows(sample, rows, groups, nan_policy)
        n, dim = points.shape
        if n < 2 or dim < 2 or dim > max(n, 10):
            raise ValueError(
                "joint extremes need one row per observation and two or more columns, but the "
                f"sample has shape {np.shape(sample)}. For one column, use fit_tail"
            )
        return cls(points, at, order, column_names(sample))

    @classmethod
    def single(
        cls, sample: ArrayLike, at: ArrayLike, rows: str, groups: Any, nan_policy: str
    ) -> "RankedSample":
        """Read a sample of one column."""
        points, order = read_rows(sample, rows, groups, nan_policy)
        if points.shape[1] != 1 or len(points) < 2:
            raise ValueError(
                f"this needs one column of two or more values, not shape {np.shape(sample)}"
            )
        return cls(points, at, order)

    def column(self, axis: int) -> "RankedSample":
        """Return one column alone, in the whole table's order."""
        values = self.columns[axis, :, None] * self.signs[axis]
        found = RankedSample(values, (1 - self.signs[axis]) / 2, self.order)
        found.names = [self.names[axis]]
        return found

    @cached_property
    def before_heaps(self) -> Integers:
        """For each column, how many values come before a heap of ties, such as dry days."""
        return np.array([values_before_heap(ordered) for ordered in self.ordered])

    def _clear_of_heaps(self, powers: Floats | float) -> int:
        """Return the number of rows in the largest cube at the corner that reaches no heap."""
        if (self.before_heaps == self.n).all():
            return self.n
        side = ((self.before_heaps / (self.n + 1)) ** powers).min()
        return len(self.rows_within(self.marginal_counts(side ** (np.ones(self.dim) / powers))))

    def usable(self, count: int, powers: Floats | float = 1.0) -> int:
        """Return a number of rows nearest the corner, lowered if they would reach a heap."""
        if (clear := self._clear_of_heaps(powers)) == self.n:
            return count
        if clear - 2 < min(count, FEWEST_EXCESSES):
            axis = int(self.before_heaps.argmin())
            raise NoFit(
                f"only {clear} rows come before the heap of tied values in {self.names[axis]}, "
                "as if it were coarsely rounded or mostly zeros, and a fit needs more. "
                "chi and exceedances need no fit"
            )
        return min(count, clear - 2)

    def rows_near(self, count: float, powers: Floats | float = 1.0) -> Integers:
        """Return about so many rows nearest the corner, short of any heap. Ties go together."""
        count = max(min(round(count), self._clear_of_heaps(powers)), 1)
        side, roots = count / self.n, np.ones(self.dim) / powers
        while len(rows := self.rows_within(self.marginal_counts(side**roots))) < count and side < 1:
            side = min(1.5 * side, 1.0)
        before, through = self.spans(rows)
        distances = (((before + through + 1) / 2 / (self.n + 1)) ** powers).max(axis=1)
        return rows[distances <= np.sort(distances)[:count][-1]]

    @cached_property
    def _memory(self) -> int:
        """How long the extremes of any column, or of all together, cluster in time."""
        if self.order.kind == "independent":
            return 0
        counts = np.minimum(
            usual_count(self.n, inference_calibration.MEMORY_ROWS), self.before_heaps
        )
        axes = zip(self.columns, self.ordered, counts, strict=True)
        sets = [np.flatnonzero(column <= ordered[k - 1]) for column, ordered, k in axes]
        if self.dim > 1:  # a cube that holds about as many rows, if they are weakly dependent
            sides = (counts / self.n) ** (2 / (self.dim + 1))
            sets.append(self.rows_within(self.marginal_counts(sides)))
        return max(self.order.memory(sets), self.order.memory_of_spread(self.columns))

    @property
    def is_dependent(self) -> bool:
        """Whether there is any dependence to allow for."""
        return self.order.groups is not None or self._memory > 0

    def storms_at_end(self) -> int:
        """Return in how many separate spells, or groups, the first column takes its last value."""
        rows = np.flatnonzero(self.columns[0] == self.ordered[0, 0])
        if self.order.groups is not None:
            return len(np.unique(self.order.groups[rows]))
        return 1 + int((np.diff(rows) > self._memory).sum())

    def inflation(self, count: float, powers: Floats | float = 1.0) -> float:
        """Return the inflation of the count of so many rows nearest the corner.

        A few rows cannot show their own clustering, so a multiple of √n is the least looked at.
        """
        if not self.is_dependent:
            return 1.0
        least = usual_count(self.n, calibration.INFLATION_ROWS)
        return self.inflation_of(self.rows_near(max(count, least), powers))

    def index_inflation(self, count: float, powers: Floats | float = 1.0) -> float:
        """Return the inflation of a joint tail's index, which clusters sway less than its count."""
        return 1 + calibration.INDEX_SHARE * (self.inflation(count, powers) - 1)

    def inflation_of(self, rows: Integers) -> float:
        """Return the inflation of the count of these rows."""
        return float(self.order.count_inflation(rows, self._memory))
