"""Filtrations: who is still at risk at u, and the probability of that region."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Booleans, Floats, as_positive, as_sample
from pointproc._util.frozen import Frozen, cached_property
from pointproc.geometry import Cube, Orthant, Rectangles, Region, as_region, by_orthant
from pointproc.measures import Measure
from pointproc.normalisation import Normalisation
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes.compensators.hazard_measures import (
    ConstantHazard,
    Hazard,
    IntegratedHazard,
    LineHazard,
    ProductHazard,
)
from pointproc.processes.measure_process import MeasureProcess
from pointproc.processes.simulation.partition import Partition, Patch, log_masses, patches
from pointproc.processes.simulation.realisations import Realisations
from pointproc.processes.simulation.sources import IidSource, PoissonSource


class Filtration(ABC):
    """What has been seen, as the index u sweeps away from the centre.

    Every compensator is ``∫ (number at risk at u) dF(u) / R(u)``. A subclass says how long each
    point stays at risk (:meth:`exits`) and how probable it is to be at risk (:meth:`log_risk`).

    Examples
    --------
    Watch the positive half-line only, so that a point left of the centre is never seen:

    >>> import pointproc as pp
    >>> from scipy import stats
    >>> class RightOnly(Filtration):
    ...     def exits(self, process, drawn, orthant):
    ...         z = process.local(drawn)
    ...         return np.where(z > 0, z, np.inf)
    ...     def log_risk(self, process, u):
    ...         return np.log1p(-process.law.mass(process.at, process.scale * u))
    >>> N = pp.SingleJumpProcess(stats.uniform(-1, 2))
    >>> round(pp.StarCompensator(N, RightOnly()).observe([-0.3])(pp.Box(1)), 9)  # log 2
    0.693147181
    """

    @abstractmethod
    def exits(self, process: MeasureProcess, drawn: Realisations, orthant: Orthant) -> Floats:
        """Return, for each point, the corner e: it is at risk at u just when ``abs(u) <= e``.

        The result has shape ``(n, d)``, in local units. It is zero for a point that is never at
        risk in this orthant, and infinite for one that always is. ``drawn.points`` is the
        sample, and ``process.local(drawn)`` its local coordinates.

        Parameters
        ----------
        process : MeasureProcess
            The process whose compensator is wanted.
        drawn : Realisations
            The points that were drawn or observed.
        orthant : tuple of +1 and -1
            The orthant.

        Returns
        -------
        ndarray of shape (len(drawn), d)
            The exits.
        """

    @abstractmethod
    def log_risk(self, process: MeasureProcess, u: Floats) -> Floats:
        """Return log R, at local points of shape ``(m, d)`` that share an orthant.

        Parameters
        ----------
        process : MeasureProcess
            The process whose compensator is wanted.
        u : ndarray of shape (m, d)
            Local points.

        Returns
        -------
        ndarray of shape (m,)
            The log probability that one draw is at risk at each u.
        """

    def check(self, process: MeasureProcess) -> None:
        """Raise unless this is a filtration of the process.

        Parameters
        ----------
        process : MeasureProcess
            The process whose compensator is wanted.
        """
        if not isinstance(process.point_source, IidSource):
            raise ValueError(f"{self} depletes a sample; a Poisson process has PoissonFiltration")

    def domain(self, dim: int) -> Region:
        """Return the region that the index sweeps.

        Parameters
        ----------
        dim : int
            The dimension d.

        Returns
        -------
        Region
            By default, all of space.
        """
        return Cube(np.inf, dim)

    def reads(self, process: MeasureProcess, rectangles: Rectangles) -> Iterable[Patch]:
        """Say what the compensator on local rectangles depends on: by default, every point.

        Parameters
        ----------
        process : MeasureProcess
            The process whose compensator is wanted.
        rectangles : Rectangles
            Local rectangles, each in one orthant.

        Returns
        -------
        iterable of Patch
            Parts of the sample's own space, whose points are to be located or counted.
        """
        return patches(
            Centre.origin(process.point_source.dim),
            Rectangles.whole(process.point_source.dim),
            located=True,
        )

    def population(self, drawn: Realisations) -> Realisations:
        """Return those who can be at risk."""
        return drawn

    def hazard(self, process: MeasureProcess, orthant: Orthant) -> Hazard:
        """Return dF / R in one orthant. A closed form here must agree with the quadrature.

        Parameters
        ----------
        process : MeasureProcess
            The process whose compensator is wanted.
        orthant : tuple of +1 and -1
            The orthant.

        Returns
        -------
        Hazard
            By default, by quadrature.
        """
        return self.quadrature(process, orthant)

    def quadrature(self, process: MeasureProcess, orthant: Orthant) -> IntegratedHazard:
        """Return dF / R in one orthant, straight from the formula."""
        scale = process.local_map.scale_in(orthant)
        return IntegratedHazard(
            process.measure, process.local_map.at, lambda x: self.log_risk(process, x / scale)
        )

    def strong_past(self, process: MeasureProcess, region: Region, sample: ArrayLike) -> Booleans:
        """Return which points of a sample the strong past of an increment has seen.

        They are the points that are at risk nowhere in the increment. A set that holds the
        centre, as every box does, has a trivial past.

        Parameters
        ----------
        process : MeasureProcess
            The process whose compensator is wanted.
        region : Region
            A set, in local coordinates.
        sample : array_like of shape (n, d) or (n,)
            One row for each observation.

        Returns
        -------
        ndarray of bool
            One for each point of the sample.

        References
        ----------
        Dabrowski, Ivanoff and Kulik, *Poisson limits for empirical point processes*, section 2.

        Examples
        --------
        >>> import pointproc as pp
        >>> N = pp.EmpiricalPointProcess(pp.copulas.FGM(0), n=3)
        >>> C = pp.increment((0.4, 0.4), (0.6, 0.6))
        >>> N.filtration.strong_past(N, C, [(0.1, 0.9), (0.5, 0.5), (0.9, 0.9)])
        array([ True, False, False])
        """
        self.check(process)
        rectangles = self.swept(as_region(region, process.dim))
        drawn = Realisations.of(as_sample(sample, process.point_source.dim))
        seen = np.full(len(drawn.replication), np.zeros(process.dim) not in region)
        for orthant, rows in by_orthant(rectangles.far):
            exits = self._seen_at(process, drawn, orthant)
            for near in np.abs(rectangles.near[rows]):
                seen &= ~(exits > near).all(axis=1)
        return seen

    def _seen_at(self, process: MeasureProcess, drawn: Realisations, orthant: Orthant) -> Floats:
        return self.exits(process, drawn, orthant)

    def swept(self, region: Region) -> Rectangles:
        """Return the rectangles of a set, which must lie where the index sweeps."""
        if not (domain := self.domain(region.dim)).covers(region.rectangles).all():
            raise ValueError(f"{region} reaches outside the filtration's window, {domain}")
        return region.rectangles


def _own_places(local: Floats, orthant: Orthant) -> Floats:
    """Return the exits of points that are at risk until the sweep meets them."""
    reflected = local * orthant
    return np.where((reflected > 0).all(axis=1, keepdims=True), reflected, 0.0)


def _log_future(measure: Measure, at: Centre, orthant: Orthant, offsets: Floats) -> Floats:
    return measure.log_masses(at, Rectangles.between(offsets, np.inf * np.array(orthant)))


def _orthant_of(u: Floats) -> Orthant:
    return tuple(np.where((u < 0).any(axis=0), -1, 1).tolist())


class MinimalFiltration(Frozen, Filtration):
    """An empirical process's own filtration: a point is at risk while it lies in the future.

    Then ``R(u) = F(E_u)``, where ``E_u`` holds all that lies beyond u in every coordinate.

    References
    ----------
    Dabrowski, Ivanoff and Kulik, *Poisson limits for empirical point processes*, Examples 2.2 to
    2.4.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> N = pp.SingleJumpProcess(stats.expon())
    >>> pp.StarCompensator(N, MinimalFiltration()).observe([2.0])([1, 5]).round(9)
    array([1., 2.])
    """

    def exits(self, process: MeasureProcess, drawn: Realisations, orthant: Orthant) -> Floats:
        return _own_places(process.local(drawn), orthant)

    def log_risk(self, process: MeasureProcess, u: Floats) -> Floats:
        orthant, local_map = _orthant_of(u), process.local_map
        return _log_future(process.measure, local_map.at, orthant, u * local_map.scale_in(orthant))

    def reads(self, process: MeasureProcess, rectangles: Rectangles) -> Iterable[Patch]:
        """Points beyond the sets in every coordinate are only counted."""
        offsets = process.local_map.to_offsets(rectangles)
        offsets = offsets[offsets.solid]
        for orthant, rows in by_orthant(offsets.far):
            first, last = np.abs(offsets.near[rows]).min(0), np.abs(offsets.far[rows]).max(0)
            future, beyond = (
                Rectangles.between(corner[None] * orthant, np.inf * np.array(orthant))
                for corner in (first, last)
            )
            yield from process.patches_for(future.minus(beyond), located=True)
            yield from process.patches_for(beyond, located=False)

    def hazard(self, process: MeasureProcess, orthant: Orthant) -> Hazard:
        factors: list[tuple[Hazard, slice]] = []
        for factor in process.measure.factors:
            start = factors[-1][1].stop if factors else 0
            axes = slice(start, start + factor.dim)
            at = Centre(process.local_map.at.exact[axes])
            kind = LineHazard if factor.dim == 1 else IntegratedHazard
            factors.append(
                (kind(factor, at, partial(_log_future, factor, at, orthant[axes])), axes)
            )
        return ProductHazard(factors)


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
            exits = np.where(inside, _own_places(local, orthant), exits)
        return exits

    def log_risk(self, process: MeasureProcess, u: Floats) -> Floats:
        logs = np.full(len(u), self._log_outside)
        orthant, floor = _orthant_of(u), self._log_outside + np.log(1e-12)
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
        return hazard

    @cached_property
    def _log_outside(self) -> float:
        law = self._sample.law
        partition = Partition(self.reads(self.processes[0], Rectangles.whole(law.dim)), law.dim)
        return partition.log_outside(law, log_masses(law, partition.cells))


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


class PoissonFiltration(Frozen, Filtration):
    """A Poisson process's own filtration. Nothing is depleted, so the compensator is the mean.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> N = pp.PoissonProcess(stats.uniform(), weight=8)
    >>> round(pp.StarCompensator(N, PoissonFiltration()).observe([0.1])(pp.Box(0.5)), 9)
    4.0
    """

    def check(self, process: MeasureProcess) -> None:
        if not isinstance(process.point_source, PoissonSource):
            raise ValueError(f"{process} is not a Poisson process: its points deplete its sample")

    def population(self, drawn: Realisations) -> Realisations:
        """A Poisson process depletes nothing, so the number at risk is constant: it counts as 1."""
        at, rows = drawn.blocks[0]
        nobody = np.empty(0, dtype=np.int64)
        return Realisations(
            [(at, np.full((1, rows.shape[1]), np.nan))], np.ones((drawn.size, 1)), nobody
        )

    def exits(self, process: MeasureProcess, drawn: Realisations, orthant: Orthant) -> Floats:
        return np.full_like(process.local(drawn), np.inf)

    def log_risk(self, process: MeasureProcess, u: Floats) -> Floats:
        return np.full(len(u), -np.log(process.weight))

    def reads(self, process: MeasureProcess, rectangles: Rectangles) -> Sequence[Patch]:
        return []

    def hazard(self, process: MeasureProcess, orthant: Orthant) -> Hazard:
        return ConstantHazard(process.measure, process.local_map.at, np.log(process.weight))

    def _seen_at(self, process: MeasureProcess, drawn: Realisations, orthant: Orthant) -> Floats:
        return _own_places(process.local(drawn), orthant)
