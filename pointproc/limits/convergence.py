"""How close the empirical process is to its limit, for each of several sample sizes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pointproc._util import drawing
from pointproc._util.checks import Floats, Seed, as_count
from pointproc._util.frozen import cached_property
from pointproc._util.progress import progress
from pointproc._util.results import table
from pointproc.geometry import Region
from pointproc.limits.distance import count_distance, poisson_distance
from pointproc.limits.evidence import Study
from pointproc.limits.studies import simulate_study
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes import JointProcess, PointProcess, PoissonProcess

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROUNDING = 1e-11


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Convergence:
    """The approach to a Poisson limit on one set A. Arrays have one entry for each n.

    It is one centre's part of a :class:`Study` of a law's own limit.

    Attributes
    ----------
    at : Centre
        The centre.
    region : Region
        The set A.
    n : tuple of int
        The sample sizes, in the order that they were asked for.
    study : Study
        The whole study, with its tests of the counts.
    """

    at: Centre
    region: Region
    n: tuple[int, ...]
    study: Study
    _position: int  # among the study's centres

    def _own(self, values: Floats) -> Floats:
        return values[[self.study.n.index(n) for n in self.n], self._position, 0]

    @property
    def size(self) -> int:
        """The number of replications for each n."""
        return self.study.size

    @property
    def limit_mean(self) -> float:
        """W(A)."""
        return float(self.study.limit_mean[self._position, 0])

    @property
    def mean(self) -> Floats:
        """The exact expected count n F(A), in the local coordinates of each n."""
        return self._own(self.study.mean)

    @cached_property
    def distance(self) -> Floats:
        """The exact total variation between the count on A and the limit's."""
        pairs = zip(self.n, self.mean, strict=True)
        return np.array([count_distance(n, mean, self.limit_mean) for n, mean in pairs])

    @cached_property
    def total_variation(self) -> Floats:
        """The exact distance, on A, to the Poisson process with mean n F.

        That is only the part that is due to a finite sample; ``distance`` is to the limit.
        """
        pairs = zip(self.n, self.mean, strict=True)
        return np.array([poisson_distance(n, min(mean / n, 1.0)) for n, mean in pairs])

    @property
    def compensator_mean(self) -> Floats | None:
        """The mean of Λ(A) under the joint filtration.

        It is None for a law with no density in two or more dimensions, which has no such Λ.
        """
        means = self.study.compensator_mean
        return None if means is None else self._own(means)

    @property
    def compensator_std(self) -> Floats | None:
        """The standard deviation of Λ(A), or None."""
        deviations = self.study.compensator_std
        return None if deviations is None else self._own(deviations)

    @property
    def _bias(self) -> Floats:
        return self._above_rounding(self.mean - self.limit_mean)

    def _above_rounding(self, errors: Floats) -> Floats:
        return np.where(np.abs(errors) > _ROUNDING * self.limit_mean, errors, 0.0)

    def __repr__(self) -> str:
        columns = {
            "n": [f"{n:.6g}" for n in self.n],
            "n F(A)": [f"{x:.7g}" for x in self.mean],
            "n F(A) - W(A)": [f"{x:.2e}" for x in self._bias],
            "TV to the limit": [f"{x:.3e}" if x > 1e-9 else "< 1e-09" for x in self.distance],
            "TV to Poisson(n F)": [f"{x:.3e}" for x in self.total_variation],
        }
        note = "The law has no density, so the compensator is left out."
        if self.compensator_mean is not None and self.compensator_std is not None:
            columns["compensator mean"] = [f"{x:.7g}" for x in self.compensator_mean]
            columns["compensator sd"] = [f"{x:.2e}" for x in self.compensator_std]
            note = f"Compensator: joint filtration, {self.size} replications."
        title = (
            f"At {self.at}, on A = {self.region}, the limit's mean W(A) is {self.limit_mean:.7g}."
        )
        return "\n".join([title, table(columns), note])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each error against n, on logarithmic axes. Errors below rounding are left out.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        ax = drawing.axes(ax, "sample size $n$", "error")
        spread = self.compensator_std
        series = [
            ("$|nF(A) - W(A)|$", np.abs(self._bias), "o"),
            ("total variation to Poisson($nF$)", self.total_variation, "s"),
            (r"sd of $\Lambda(A)$", None if spread is None else self._above_rounding(spread), "^"),
            ("total variation to the limit", self.distance, "D"),
        ]
        drawing.against_n(ax, self.n, series, floor=0)
        return ax


@progress("studying")
def convergence_of(
    empirical: Callable[[int], JointProcess | PointProcess],
    limits: Mapping[Centre, PoissonProcess],
    region: Region,
    n: Sequence[int],
    size: int,
    rng: Seed,
) -> tuple[Convergence, ...]:
    """Return the study of a law's own limits on one set, centre by centre."""
    asked = tuple(as_count(x, "n", least=1) for x in ([n] if np.ndim(n) == 0 else n))
    found = simulate_study(
        empirical, list(limits.values()), [region], sorted(set(asked)), None, size, rng
    )
    return tuple(
        Convergence(at=at, region=region, n=asked, study=found, _position=k)
        for k, at in enumerate(limits)
    )
