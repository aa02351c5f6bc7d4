"""Filtrations: who is still at risk at u, and the probability of that region."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Booleans, Floats, as_sample
from pointproc.geometry import Cube, Orthant, Rectangles, Region, as_region, by_orthant
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes.compensators.hazard_measures import (
    Hazard,
    IntegratedHazard,
)
from pointproc.processes.measure_process import MeasureProcess
from pointproc.processes.simulation.partition import Patch, patches
from pointproc.processes.simulation.realisations import Realisations
from pointproc.processes.simulation.sources import IidSource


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


def own_places(local: Floats, orthant: Orthant) -> Floats:
    """Return the exits of points that are at risk until the sweep meets them."""
    reflected = local * orthant
    return np.where((reflected > 0).all(axis=1, keepdims=True), reflected, 0.0)


def orthant_of(u: Floats) -> Orthant:
    """Return the orthant that some local points share."""
    return tuple(np.where((u < 0).any(axis=0), -1, 1).tolist())
