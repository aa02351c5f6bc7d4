"""The k points nearest to a centre, and the power law that they estimate."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from pointproc._util import drawing
from pointproc._util.checks import Floats
from pointproc.inference.pivots import GammaPivot, extrapolation_bound
from pointproc.intervals import ConfidenceInterval, each_tail

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class NearestPoints:
    """The ordered ``distances`` of those of n points that lie strictly within a ``radius``.

    Where the mass within r is ``constant * r**index``, their number is nearly Poisson, and
    ``log(radius / r)`` is exponential with the index as its rate. The distance may be any
    function that is homogeneous of degree 1. Dependent rows multiply variances by ``inflation``.
    """

    distances: Floats
    radius: float
    n: int
    inflation: float = field(default=1.0, kw_only=True)

    def __len__(self) -> int:
        return len(self.distances)

    def pivot(self, bend: float = 0.0) -> GammaPivot:
        """Return the pivot of the index for independent rows.

        The mass is taken to be a power of ``r / (1 + bend * r)``.
        """
        radii = np.r_[self.distances, self.radius]
        return GammaPivot.for_index(np.log(radii) - np.log1p(bend * radii))

    @property
    def index(self) -> float:
        """Hill's estimate of the index, which maximises the likelihood."""
        return len(self) / math.exp(self.pivot().log_exposure)

    def index_interval(self, confidence_level: float) -> ConfidenceInterval:
        """Return equal-tailed bounds on the index, which are exact in the Poisson limit."""
        logs = self.pivot().inflated(self.inflation).log_interval(confidence_level)
        return ConfidenceInterval(*np.exp(logs).tolist())

    def log_mass(self, log_radius: float, index: float) -> float:
        """Return the log probability within another radius, for a given index."""
        return math.log(len(self) / self.n) + index * (log_radius - math.log(self.radius))

    def log_mass_interval(
        self, log_radius: float, confidence_level: float, bend: float = 0.0
    ) -> ConfidenceInterval:
        """Return bounds on :meth:`log_mass`, which allow for the errors of count and index."""
        inner = log_radius - math.log1p(bend * math.exp(log_radius))
        outer = math.log(self.radius) - math.log1p(bend * self.radius)
        reach = (outer - inner) / math.exp(self.pivot(bend).log_exposure)
        return self.log_bounds(len(self), reach, confidence_level)

    def log_bounds(self, count: float, reach: float, confidence_level: float) -> ConfidenceInterval:
        """Return bounds on ``log(mean of a count / n) - reach * (the index's pivot)``."""
        chance, factor = each_tail(confidence_level), self.inflation
        terms = count / factor, len(self) / factor, reach * factor
        ends = (extrapolation_bound(*terms, chance, upper) for upper in (False, True))
        return ConfidenceInterval(*(end + math.log(factor / self.n) for end in ends))

    def plot_counts(self, ax: "Axes", fitted: Floats, label: str) -> "Axes":
        """Draw the count within each distinct distance, beside the ``fitted`` ones."""
        radii, tied = np.unique(self.distances, return_counts=True)
        drawing.curve(ax, radii, tied.cumsum() - (tied - 1) / 2, "observed", ".")
        ax.lines[-1].set_linestyle("")
        drawing.curve(ax, radii, fitted, label)
        ax.set(xscale="log", yscale="log")
        ax.xaxis.set_minor_formatter("")  # within a decade or two, they would overprint
        if np.ptp(np.log10(radii)) < 1.5:
            ticks = [float(f"{x:.1g}") for x in np.geomspace(radii[0], radii[-1], 4)]
            ax.set_xticks(ticks, [f"{x:g}" for x in ticks])
        ax.legend(frameon=False)
        return ax
