"""The *-compensator of any point process that knows its own."""

from pointproc._util.frozen import Frozen
from pointproc.processes.compensators.filtrations import Filtration
from pointproc.processes.point_process import PointProcess
from pointproc.processes.process import SetIndexedProcess, Wrapper


class StarCompensator(Frozen, Wrapper):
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

    References
    ----------
    Dabrowski, Ivanoff and Kulik, *Poisson limits for empirical point processes*, equation 1.
    Ivanoff and Merzbach (2000), *Set-Indexed Martingales*.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> N = pp.EmpiricalPointProcess(stats.expon(scale=2), n=4, scale=0.5)
    >>> round(StarCompensator(N).observe([0.2, 0.7, 1.3, 3.1])(pp.Box(2)), 10)
    1.45
    """

    process: PointProcess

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
        self._formula = process.compensator_under(filtration)

    @property
    def inner(self) -> SetIndexedProcess:
        return self._formula
