"""The filtration of a window at each of several centres, whose cost does not depend on n."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from pointproc._util.checks import Floats, as_positive
from pointproc._util.frozen import Frozen, cached_property
from pointproc.geometry import Cube, Orthant, Rectangles, Region
from pointproc.normalisation import Normalisation
from pointproc.processes.compensators.filtrations import Filtration, orthant_of, own_places
from pointproc.processes.compensators.hazard_measures import (
    Hazard,
    LineHazard,
)
from pointproc.processes.compensators.tabulated_hazard import Future, hazard_of_futures
from pointproc.processes.measure_process import MeasureProcess
from pointproc.processes.simulation.partition import Partition, Patch, patches
from pointproc.processes.simulation.realisations import Realisations
from pointproc.processes.simulation.sources import IidSource


class JointFiltration(Frozen, Filtration):
    """One index sweeps a window at each centre; a point is at risk until a window has seen it.

    With Q the cube, ``R(u) = 1 - F(U)``, where U is the union of every window's Q less ``E_u``.
    The compensator needs only the windows' points, so its cost does not depend on n.

    Parameters
    ----------
    processes : sequence of EmpiricalPointProcess
        They share a law and n. Their windows must not overlap.
    half_width : float
        Q is the cube of this half-width, in each process's local coordinates.

    References
    ----------
    Dabrowski, Ivanoff and Kulik, *Poisson limits for empirical point processes*, equation 10.

    Examples
    --------
    >>> import pointproc as pp
    >>> N = pp.PoissonLimit(pp.copulas.FGM(0.5), at=(0, 0)).empirical(n=10**18)
    >>> compensator = pp.StarCompensator(N, JointFiltration([N], half_width=2))
    >>> round(compensator.sample(pp.Box((2, 2)), rng=0)(pp.Box((2, 1))), 6)
    2.0
    """

    def __init__(self, processes: Iterable[MeasureProcess], half_width: float) -> None:
        self.processes = tuple(processes) if isinstance(processes, Iterable) else (processes,)
        self.half_width = as_positive(half_width, "half_width")
        sources = {x.point_source if hasattr(x, "at") else None for x in self.processes}
        if len(sources) != 1 or not isinstance(sample := sources.pop(), IidSource):
            raise ValueError(
                "a joint filtration needs empirical processes with equal law and n; for a process "
                "made from others, give it those"
            )
        self._sample = sample
        for one, other in itertools.combinations((x.local_map for x in self.processes), 2):
            if _overlap(
                self._window(one), self._window(other), other.origin.offset_from(one.origin)
            ):
                raise ValueError(
                    f"the windows at {one.centre} and {other.centre} overlap; "
                    "use a smaller half_width or scale, or a larger n"
                )

    def _window(self, local_map: Normalisation) -> Rectangles:
        """Return one window, in the sample's own space."""
        return local_map.to_original(
            local_map.to_offsets(self.domain(len(local_map.at)).rectangles)
        )

    def check(self, process: MeasureProcess) -> None:
        if not any(
            x.point_source == process.point_source and x.local_map == process.local_map
            for x in self.processes
        ):
            raise ValueError(f"{process} is not one of the joint filtration's processes")

    def domain(self, dim: int) -> Region:
        return Cube(self.half_width, dim)

    def exits(self, process: MeasureProcess, drawn: Realisations, orthant: Orthant) -> Floats:
        exits = np.array(np.inf)
        for member in self.processes:
            local = member.local(drawn)
            inside = self.domain(member.dim).holds(local)[:, None]
            exits = np.where(inside, own_places(local, orthant), exits)
        return exits

    def log_risk(self, process: MeasureProcess, u: Floats) -> Floats:
        logs = np.full(len(u), self._log_outside)
        orthant, floor = orthant_of(u), self._log_outside + np.log(1e-12)
        for member in self.processes:
            scale = member.local_map.scale_in(orthant)
            unseen = Rectangles.between(scale * u, scale * self.half_width * np.array(orthant))
            logs = np.logaddexp(logs, member.measure.log_masses(member.local_map.at, unseen, floor))
        return logs

    def reads(self, process: MeasureProcess, rectangles: Rectangles) -> Sequence[Patch]:
        windows = (
            patches(x.local_map.origin, self._window(x.local_map), located=True)
            for x in self.processes
        )
        return [patch for window in windows for patch in window]

    def hazard(self, process: MeasureProcess, orthant: Orthant) -> Hazard:
        hazard = self.quadrature(process, orthant)
        if process.dim == len(self.processes) == 1:
            return LineHazard(hazard.measure, hazard.at, hazard.log_risk)
        futures = []
        for member in self.processes:
            scale = member.local_map.scale_in(orthant)
            stretch = scale / process.local_map.scale_in(orthant)
            end = scale * self.half_width * np.array(orthant)
            futures.append(Future(member.measure, member.local_map.at, stretch, end))
        return hazard_of_futures(hazard, futures, self._log_outside)

    @cached_property
    def _log_outside(self) -> float:
        law = self._sample.law
        partition = Partition(self.reads(self.processes[0], Rectangles.whole(law.dim)), law.dim)
        return partition.log_outside(law, partition.log_masses(law))


def _overlap(boxes: Rectangles, others: Rectangles, shift: Floats) -> bool:
    """Return whether two windows share more than the rounding of a common edge."""
    boxes, others = boxes[boxes.solid], others[others.solid]
    shrink = 1 - 1e-14
    return any(
        (
            (shrink * boxes.low < shift + shrink * high)
            & (shift + shrink * low < shrink * boxes.high)
        )
        .all(axis=1)
        .any()
        for low, high in zip(others.low, others.high, strict=True)
    )
