"""How close the empirical process is to its limit, for each of several sample sizes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pointproc._util import drawing
from pointproc._util.checks import Floats, Seed, as_count
from pointproc.geometry import Region
from pointproc.limits.distance import poisson_distance
from pointproc.limits.studies import simulate_study, table
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes import JointProcess

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from pointproc.limits.poisson_limit import PoissonLimit

_ROUNDING = 1e-11


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Convergence:
    """The approach to a Poisson limit on one set A. Arrays have one entry for each n.

    Attributes
    ----------
    at : Centre
    region : Region
    n : tuple of int
    limit_mean : float
        W(A).
    mean : ndarray
        n F(A), in the local coordinates of each n.
    total_variation : ndarray
        The exact distance, on A, to the Poisson process with mean n F. That is not the distance
        to the limit: compare ``mean`` with ``limit_mean`` for the rest.
    compensator_mean, compensator_std : ndarray or None
        Of Λ(A) under the joint filtration, over ``size`` replications. They are None for a law
        with no density in two or more dimensions, which has no such compensator.
    size : int
    """

    at: Centre
    region: Region
    n: tuple[int, ...]
    limit_mean: float
    mean: Floats
    total_variation: Floats
    compensator_mean: Floats | None
    compensator_std: Floats | None
    size: int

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
        """Draw each error against n, on logarithmic axes. Errors below rounding are left out."""
        ax = drawing.axes(ax, "sample size $n$", "error")
        spread = self.compensator_std
        series = [
            ("$|nF(A) - W(A)|$", np.abs(self._bias), "o"),
            ("total variation to Poisson($nF$)", self.total_variation, "s"),
            (r"sd of $\Lambda(A)$", None if spread is None else self._above_rounding(spread), "^"),
        ]
        drawing.against_n(ax, self.n, series, floor=0)
        return ax


def convergence_of(
    limits: Sequence["PoissonLimit"], region: Region, n: Sequence[int], size: int, rng: Seed
) -> tuple[Convergence, ...]:
    """Return the study of a law's own limits on one set, with the exact distance added."""
    asked = [as_count(x, "n", least=1) for x in ([n] if np.ndim(n) == 0 else n)]
    found = simulate_study(
        lambda count: JointProcess(limit.empirical(count) for limit in limits),
        JointProcess(limits),
        [region],
        sorted(set(asked)),
        compensator=None,
        size=size,
        rng=rng,
    )
    rows = [found.n.index(count) for count in asked]
    return tuple(
        Convergence(
            at=limit.at,
            region=region,
            n=tuple(asked),
            limit_mean=float(found.limit_mean[k, 0]),
            mean=(mean := found.mean[rows, k, 0]),
            total_variation=np.array(
                [poisson_distance(x, min(y / x, 1.0)) for x, y in zip(asked, mean, strict=True)]
            ),
            compensator_mean=None
            if found.compensator_mean is None
            else found.compensator_mean[rows, k, 0],
            compensator_std=None
            if found.compensator_std is None
            else found.compensator_std[rows, k, 0],
            size=found.size,
        )
        for k, limit in enumerate(limits)
    )
