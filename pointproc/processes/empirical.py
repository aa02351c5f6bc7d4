"""Point processes that count the draws of one sample."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, as_count, as_positive, require_memory
from pointproc._util.frozen import cached_property
from pointproc.errors import TooLarge
from pointproc.geometry import Orthant, Rectangles, Region
from pointproc.laws import as_law
from pointproc.measures import Measure
from pointproc.normalisation import Normalisation, Scale
from pointproc.normalisation.normalisation import without_marks
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes.compensators.at_risk import FilteredProcess
from pointproc.processes.compensators.filtrations import Filtration
from pointproc.processes.compensators.own_filtrations import MinimalFiltration
from pointproc.processes.simulation.partition import Patch, patches
from pointproc.processes.simulation.realisations import Realisations
from pointproc.processes.simulation.sources import IidSource, Source

MAX_N = 10**300


class EmpiricalPointProcess(FilteredProcess):
    """The count ``N(A) = sum(1{(Y_i - at) / scale in A})`` of n independent draws from a law.

    Parameters
    ----------
    law : Law
        Or anything that :func:`as_law` takes.
    n : int
        The sample size, up to 1e300. Simulation does not cost more for a larger one.
    at : number, sequence of numbers or Normalisation, optional
        The centre; by default the origin. An infinite coordinate is first mapped by y → -1/y.
        An axis whose entry is None keeps its own values.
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
        if not isinstance(at, Normalisation | None):
            at, marks = without_marks(at)
            at = [None if k in marks else x for k, x in enumerate(self.law.centre(at).exact)]
        self.local_map = Normalisation.of(at, scale, self.law.dim)
        # These two follow from the rest, so they take no part in equality.
        vars(self).update(measure=self.local_map.image_of(self.law), weight=float(self.n))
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
    def point_source(self) -> Source:
        return IidSource(self.law, self.n)

    @cached_property
    def defined_on(self) -> Region:
        return self.local_map.domain(
            lambda: self.measure.orthants_at(self.local_map.at),
            lambda signs: self._log_mass_next_to_centre(signs) > -np.inf,
        )

    def _log_mass_next_to_centre(self, orthant: Orthant) -> float:
        speck = Rectangles.between(1e-100 * np.array([orthant]))
        return float(self.measure.log_masses(self.local_map.at, speck)[0])

    def __repr__(self) -> str:
        is_usual = self.local_map == Normalisation(self.at, self.scale)
        view = f"{self.at}, scale={self.scale}" if is_usual else self.local_map
        return f"{type(self).__name__}({self.law}, n={self.n}, at={view})"


class SingleJumpProcess(EmpiricalPointProcess):
    """The indicator ``1{(Y - at) / scale in A}`` of one draw from a law.

    Parameters
    ----------
    law : Law
        Or anything that :func:`as_law` takes.
    at : number, sequence of numbers or Normalisation, optional
        The centre; by default the origin.
    scale : float, sequence of floats or mapping
        As for :class:`EmpiricalPointProcess`.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> SingleJumpProcess(stats.expon()).observe([0.7])([0.5, 1.0])
    array([0, 1])
    """

    def __init__(self, law: Any, at: Any = None, scale: Scale = 1.0) -> None:
        super().__init__(law, 1, at, scale)


class SampleProcess(FilteredProcess):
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
        """Return the point that each draw gives, of shape ``(n, d)``; NaN where it gives none.

        Parameters
        ----------
        sample : ndarray of shape (n, law.dim)
            The draws.

        Returns
        -------
        array_like of shape (n, d)
            The points, before they are scaled.
        """

    @property
    def scale(self) -> float:
        """The scale."""
        return float(self.local_map.scale_in((1,) * self.dim)[0])

    @property
    def point_source(self) -> Source:
        return IidSource(self.law, self.n)

    def local(self, drawn: Realisations) -> Floats:
        rows, first = np.full((len(drawn), self.dim), np.nan), drawn.placeholders
        rows[first:] = np.reshape(self.locate(drawn.points[first:]), (-1, self.dim))
        return self.local_map.to_local(rows)

    def patches_for(self, boxes: Rectangles, *, located: bool) -> list[Patch]:
        return patches(Centre.origin(self.law.dim), Rectangles.whole(self.law.dim), located=True)
