"""Point processes that count the draws of one sample."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, as_count, as_positive, require_memory
from pointproc._util.frozen import cached_property
from pointproc.errors import TooLarge
from pointproc.geometry import Rectangles, Region
from pointproc.laws import as_law
from pointproc.measures import Measure
from pointproc.normalisation import Normalisation, Scale
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes.compensators.filtrations import Filtration, MinimalFiltration
from pointproc.processes.point_process import MeasureProcess
from pointproc.processes.simulation.cloud import Cloud
from pointproc.processes.simulation.partition import Patch, patches
from pointproc.processes.simulation.sources import Sample, Source

MAX_N = 10**300


class EmpiricalPointProcess(MeasureProcess):
    """The count ``N(A) = sum(1{(Y_i - at) / scale in A})`` of n independent draws from a law.

    Parameters
    ----------
    law : Law
        Or anything that :func:`as_law` takes.
    n : int
        The sample size, up to 1e300. Simulation does not cost more for a larger one.
    at : number or sequence of numbers, optional
        The centre; by default the origin. An infinite coordinate is first mapped by y → -1/y.
    scale : float, sequence of floats, or mapping from orthant to either
        One for all axes, or one for each. An orthant that has no mass next to the centre may be
        left out of a mapping, and then has no points.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> EmpiricalPointProcess(stats.uniform(), n=10**18, at=1, scale=1e-18).mean(pp.Box(-3))
    3.0
    """

    filtration = MinimalFiltration()

    def __init__(self, law: Any, n: int, at: Any = None, scale: Scale = 1.0) -> None:
        self.law = as_law(law)
        self.n = as_count(n, "n", least=1)
        if self.n > MAX_N:
            raise TooLarge("n is past the limit of 1e300")
        self.local_map = Normalisation(
            Centre.origin(self.law.dim) if at is None else self.law.centre(at), scale
        )
        vars(self).update(measure=self.law.seen_from(self.at)[0], weight=float(self.n))
        self.measure.extent(self.local_map.at)  # refuses free symbols

    @property
    def at(self) -> Centre:
        """The centre."""
        return self.local_map.centre

    @property
    def scale(self) -> Scale:
        """The scale: one number, one for each axis, or a mapping from orthant to those."""
        return self.local_map.scale

    @property
    def _source(self) -> Source:
        return Sample(self.law, self.n)

    @cached_property
    def _domain(self) -> Region:
        return self.local_map.domain(
            lambda: self.measure.orthants_at(self.local_map.at),
            lambda signs: self.law.log_mass(self.at, 1e-100 * np.array(signs)) > -np.inf,
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.law}, n={self.n}, at={self.at}, scale={self.scale})"


class SingleJumpProcess(EmpiricalPointProcess):
    """The indicator ``1{(Y - at) / scale in A}`` of one draw from a law.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> SingleJumpProcess(stats.expon()).observe([0.7])([0.5, 1.0])
    array([0, 1])
    """

    def __init__(self, law: Any, at: Any = None, scale: Scale = 1.0) -> None:
        super().__init__(law, 1, at, scale)


class SampleProcess(MeasureProcess):
    """A process in which each of n independent draws gives at most one point.

    A subclass gives :meth:`locate`. With a :class:`Filtration`, the compensator follows. The whole
    sample is drawn in a simulation, so the cost grows with n.

    Parameters
    ----------
    law : Law
        The law of one draw, whose dimension need not be that of the points.
    n : int
        The sample size.
    measure : Measure
        The probability that one draw gives a point in a set. Its total may be below one.
    filtration : Filtration
        Who is still at risk.
    scale : float
        Local coordinates are points divided by this.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> class Smaller(SampleProcess):
    ...     def locate(self, sample):
    ...         return sample.min(axis=1, keepdims=True)
    >>> pairs = pp.ProductLaw([stats.expon(), stats.expon()])
    >>> N = Smaller(pairs, 2, stats.expon(scale=0.5), pp.MinimalFiltration())
    >>> N.observe([(3, 1), (2, 5)]).points.ravel()
    array([1., 2.])
    """

    def __init__(
        self, law: Any, n: int, measure: Any, filtration: Filtration, scale: float = 1.0
    ) -> None:
        self.law = as_law(law)
        self.n = as_count(n, "n", least=1)
        require_memory(self.n * self.law.dim)
        self.measure = measure if isinstance(measure, Measure) else as_law(measure)
        self.filtration = filtration
        self.local_map = Normalisation(Centre.origin(self.measure.dim), as_positive(scale, "scale"))
        vars(self).update(weight=float(self.n))

    @abstractmethod
    def locate(self, sample: Floats) -> ArrayLike:
        """Return the point that each draw gives, of shape ``(n, d)``; NaN where it gives none."""

    @property
    def scale(self) -> float:
        """The scale."""
        return float(self.local_map.scale_in((1,) * self.dim)[0])

    @property
    def _source(self) -> Source:
        return Sample(self.law, self.n)

    def local(self, cloud: Cloud) -> Floats:
        rows, drawn = (
            np.full((len(cloud.points), self.dim), np.nan),
            slice(cloud.crowds.shape[1], None),
        )
        rows[drawn] = np.reshape(self.locate(cloud.points[drawn]), (-1, self.dim))
        return self.local_map.to_local(rows)

    def _patches(self, boxes: Rectangles, *, located: bool) -> list[Patch]:
        return patches(Centre.origin(self.law.dim), Rectangles.whole(self.law.dim), located=True)
