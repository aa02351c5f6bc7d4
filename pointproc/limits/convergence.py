"""How close the empirical process is to its limit, for each of several sample sizes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pointproc import drawing
from pointproc.checks import Floats, Seed, as_count
from pointproc.geometry import Region, as_region
from pointproc.limits.distance import poisson_distance
from pointproc.numerics.exact import Centre
from pointproc.processes import JointFiltration, JointProcess, StarCompensator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from pointproc.limits.poisson import PoissonLimit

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
        bias = self.mean - self.limit_mean
        return np.where(np.abs(bias) > _ROUNDING * self.limit_mean, bias, 0.0)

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
        padded = [
            [cell.rjust(max(map(len, [name, *cells]))) for cell in [name, *cells]]
            for name, cells in columns.items()
        ]
        title = (
            f"At {self.at}, on A = {self.region}, the limit's mean W(A) is {self.limit_mean:.7g}."
        )
        return "\n".join([title, *map("  ".join, zip(*padded, strict=True)), note])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each error against n, on logarithmic axes. Errors below rounding are left out."""
        ax = drawing.axes(ax, "sample size $n$", "error")
        errors = [
            ("$|nF(A) - W(A)|$", np.abs(self._bias), 0, "o"),
            ("total variation to Poisson($nF$)", self.total_variation, 0, "s"),
            (r"sd of $\Lambda(A)$", self.compensator_std, _ROUNDING * self.limit_mean, "^"),
        ]
        for label, values, floor, marker in errors:
            if values is not None and (values > floor).any():
                n = np.array(self.n, dtype=float)
                drawing.curve(ax, n, np.where(values > floor, values, np.nan), label, marker)
        ax.set(xscale="log", yscale="log")
        ax.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), fontsize="small")
        return ax


def study(
    limits: Sequence["PoissonLimit"], region: Region, n: Sequence[int], size: int, rng: Seed
) -> tuple[Convergence, ...]:
    """Return the convergence at each centre, under the filtration that they share."""
    sizes = tuple(as_count(x, "n", least=1) for x in ([n] if np.ndim(n) == 0 else n))
    size, law = as_count(size, "size", least=2), limits[0].law
    if not sizes or not len(as_region(region, law.dim).rectangles):
        raise ValueError("a convergence study needs a set with volume, and at least one n")
    limit_means = [limit.mean(region) for limit in limits]
    half_width = float(np.abs(region.rectangles.far).max())
    has_compensator = law.has_density or law.dim == len(limits) == 1
    means, moments = [], []
    for count, child in zip(sizes, np.random.default_rng(rng).spawn(len(sizes)), strict=True):
        processes = [limit.empirical(count) for limit in limits]
        filtration = JointFiltration(processes, half_width)
        means.append([process.mean(region) for process in processes])
        if has_compensator:
            compensators = JointProcess(StarCompensator(x, filtration) for x in processes)
            values = compensators.simulate([region], size, rng=child)[:, :, 0]
            moments.append([values.mean(axis=0), (values - values[0]).std(axis=0, ddof=1)])
    return tuple(
        Convergence(
            at=limit.at,
            region=region,
            n=sizes,
            limit_mean=limit_means[k],
            mean=(mean := np.array(means)[:, k]),
            total_variation=np.array(
                [poisson_distance(x, min(y / x, 1.0)) for x, y in zip(sizes, mean, strict=True)]
            ),
            compensator_mean=np.array(moments)[:, 0, k] if moments else None,
            compensator_std=np.array(moments)[:, 1, k] if moments else None,
            size=size,
        )
        for k, limit in enumerate(limits)
    )
