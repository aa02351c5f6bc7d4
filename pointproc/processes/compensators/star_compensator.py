"""The *-compensator of any point process that knows its own."""

from collections.abc import Mapping, Sequence

import sympy as sp

from pointproc._util.frozen import Frozen
from pointproc.geometry import Region
from pointproc.measures.integration.weights import Weight
from pointproc.processes.compensators.filtrations import Filtration
from pointproc.processes.paths.path import Path
from pointproc.processes.point_process import PointProcess
from pointproc.processes.process import Needs, SetIndexedProcess
from pointproc.processes.simulation.cloud import Cloud
from pointproc.processes.simulation.sources import Source


class StarCompensator(Frozen, SetIndexedProcess):
    """The increasing Λ for which N - Λ has mean zero on every increment, given its strong past.

    With F the law and R(u) the probability of being at risk at u::

        Λ(A) = ∫_A (number at risk at u) dF(u) / R(u)

    Parameters
    ----------
    process : PointProcess
        The process N: empirical, Poisson, a :class:`SampleProcess`, or made from those by
        :func:`superpose`, :func:`thin` and :func:`transform`.
    filtration : Filtration, optional
        By default the process's own: minimal, or Poisson. For a process made from others, it
        is their filtration.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> N = pp.EmpiricalPointProcess(stats.expon(scale=2), n=4, scale=0.5)
    >>> round(StarCompensator(N).observe([0.2, 0.7, 1.3, 3.1])(pp.Box(2)), 10)
    1.45
    """

    def __init__(self, process: PointProcess, filtration: Filtration | None = None) -> None:
        if not isinstance(process, PointProcess):
            raise TypeError(
                f"a compensator belongs to a point process, and {process} is none. For a sum, "
                "use superpose, or add the terms' compensators under one filtration"
            )
        if not isinstance(filtration, Filtration | None):
            raise TypeError(
                f"expected a Filtration, such as MinimalFiltration(), not {filtration!r}"
            )
        self.process = process
        self.filtration = getattr(process, "filtration", None) if filtration is None else filtration
        self._formula = process._compensator(filtration)

    @property
    def dim(self) -> int:
        return self.process.dim

    @property
    def _domain(self) -> Region:
        return self._formula._domain

    @property
    def _coordinates(self) -> tuple[sp.Symbol, ...]:
        return self.process._coordinates

    def mean(self, region: Region) -> float:
        return self._formula.mean(region)

    def _expected(self, f: Weight, region: Region) -> float:
        return self._formula._expected(f, region)

    def _needs(self, regions: Sequence[Region], *, within: bool) -> Needs:
        return self._formula._needs(regions, within=within)

    def _path(self, clouds: Mapping[Source, Cloud], region: Region | None) -> Path:
        return self._formula._path(clouds, region)
