"""The set-indexed process: a model that can be observed, sampled and simulated."""

import numbers
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from pointproc._util.checks import Seed, as_floats, require_dimension
from pointproc._util.frozen import Frozen
from pointproc.errors import NoDensity
from pointproc.geometry import Cube, Region
from pointproc.measures.integration.weights import Weight
from pointproc.numerics.symbolic.variables import shared_names
from pointproc.processes.paths.path import CombinedPath, Path, common_region
from pointproc.processes.simulation import runner
from pointproc.processes.simulation.sources import Realised, Requests


class SetIndexedProcess(ABC):
    """A random additive function of sets. It holds no data and no random state.

    Processes add, subtract and scale. Within one expression, empirical processes with equal law
    and n read one sample, and equal Poisson processes read one set of points.
    :func:`independent` and :func:`sharing` say otherwise.

    A subclass gives :attr:`dim`, :meth:`mean`, :meth:`requests` and :meth:`path_of`. For a new
    point process, :class:`PointProcess` asks for less.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> N = pp.EmpiricalPointProcess(stats.expon(), n=3)
    >>> martingale = N - pp.StarCompensator(N)
    >>> round(martingale.observe([0.25, 0.5, 4.0])(pp.Box(1)), 10)
    0.25
    """

    @property
    @abstractmethod
    def dim(self) -> int:
        """The dimension of the sets."""

    @abstractmethod
    def mean(self, region: Region) -> float:
        """Return the expected value on a set.

        Parameters
        ----------
        region : Region
            A set, in local coordinates.

        Returns
        -------
        float
            The exact mean.
        """

    @abstractmethod
    def requests(self, regions: Sequence[Region], *, within: bool) -> Requests:
        """Say what must be drawn to know the values on the regions, or on all sets within.

        Parameters
        ----------
        regions : sequence of Region
            Sets, in local coordinates.
        within : bool
            Whether values are wanted on all subsets too, so that points must be located and not
            only counted.

        Returns
        -------
        iterable of Request
            One for each source that the process reads, even if there are no regions.
        """

    @abstractmethod
    def path_of(self, realised: Realised, region: Region | None) -> Path:
        """Return the path of what was drawn; with no region, of a sample that is known whole.

        Parameters
        ----------
        realised : mapping from Source to Realisations
            What was drawn for the requests.
        region : Region or None
            Where the path is wanted.

        Returns
        -------
        Path
            With one replication for each that was drawn.
        """

    @property
    def defined_on(self) -> Region:
        """Where its values are defined."""
        return Cube(np.inf, self.dim)

    @property
    def stated_in(self) -> tuple[sp.Symbol, ...]:
        """The symbols that its law was stated in, if any."""
        return ()

    def mean_of(self, f: Weight, region: Region) -> float:
        """Return the integral of f against the mean.

        Parameters
        ----------
        f : Weight
            A function of local points.
        region : Region
            A set, in local coordinates.

        Returns
        -------
        float
            The integral. By default :class:`NoDensity` is raised.
        """
        raise NoDensity(f"{self} gives its mean on sets, but no intensity to integrate against")

    def evaluate(
        self, samples: Sequence[ArrayLike], where: Sequence[Region] | ArrayLike
    ) -> NDArray[Any]:
        """Return the values for many samples at once, which share all the quadrature.

        Parameters
        ----------
        samples : sequence of array_like
            Each as for :meth:`observe`.
        where : sequence of Region, or array_like of shape (m, d)
            Sets, or the corners of boxes.

        Returns
        -------
        ndarray of shape (len(samples), m)
            One row for each sample.

        Examples
        --------
        >>> import pointproc as pp
        >>> from scipy import stats
        >>> pp.SingleJumpProcess(stats.expon()).evaluate([[0.5], [3.0]], [1, 5])
        array([[1, 1],
               [0, 1]])
        """
        return runner.observe([self], *samples)[0].by_replication(where)[0]

    def observe(self, sample: ArrayLike) -> Path:
        """Return the :class:`Path` for a sample of shape ``(n, d)``, in original coordinates.

        A Poisson process takes any number of points, in local coordinates. A superposition
        takes its parts' samples one after the other, with any Poisson points last.

        Parameters
        ----------
        sample : array_like of shape (n, d) or (n,)
            One row for each observation.

        Returns
        -------
        Path
            Callable on sets, in local coordinates.
        """
        return runner.observe([self], sample)[0]

    def sample(self, region: Region, *, rng: Seed = None) -> Path:
        """Return a :class:`Path`, simulated exactly on the region.

        The cost follows the number of points that the path depends on, and not n.

        Parameters
        ----------
        region : Region
            A set, in local coordinates.
        rng : int or numpy.random.Generator, optional
            The seed or generator of the random numbers.

        Returns
        -------
        Path
            Callable on the subsets of the region.
        """
        return runner.sample([self], region, rng)[0]

    def simulate(self, sets: Sequence[Region], size: int = 1, *, rng: Seed = None) -> NDArray[Any]:
        """Return independent replications of the values on some sets.

        Parameters
        ----------
        sets : sequence of Region
            The sets, in local coordinates.
        size : int
            The number of replications.
        rng : int or numpy.random.Generator, optional
            The seed or generator of the random numbers.

        Returns
        -------
        ndarray of shape (size, len(sets))
            Integers for a point process, and otherwise floats.

        Examples
        --------
        >>> import pointproc as pp
        >>> from scipy import stats
        >>> N = pp.EmpiricalPointProcess(stats.norm(), n=10**30, scale=1e-30)
        >>> N.simulate([pp.Box(5), pp.Box(-5)], size=1000, rng=0).mean(axis=0).round()
        array([2., 2.])
        """
        return runner.simulate([self], sets, size, rng)[:, 0]

    def __add__(self, other: "SetIndexedProcess") -> "Combination":
        if not isinstance(other, SetIndexedProcess):
            return NotImplemented
        return Combination([*_terms(self), *_terms(other)])

    def __radd__(self, other: object) -> "SetIndexedProcess":
        return self if other == 0 else NotImplemented  # lets sum() start

    def __mul__(self, factor: float) -> "Combination":
        if not isinstance(factor, numbers.Real):
            return NotImplemented
        number = float(as_floats(float(factor), "the factor"))
        return Combination([(number * weight, process) for weight, process in _terms(self)])

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> "Combination":
        return self * (1 / divisor)

    def __neg__(self) -> "Combination":
        return self * -1

    def __sub__(self, other: "SetIndexedProcess") -> "Combination":
        return self + -other if isinstance(other, SetIndexedProcess) else NotImplemented


class Wrapper(SetIndexedProcess):
    """A process that is like another, ``inner``, in whatever a subclass does not define."""

    process: SetIndexedProcess

    @property
    def inner(self) -> SetIndexedProcess:
        return self.process

    @property
    def dim(self) -> int:
        return self.inner.dim

    @property
    def defined_on(self) -> Region:
        return self.inner.defined_on

    @property
    def stated_in(self) -> tuple[sp.Symbol, ...]:
        return self.inner.stated_in

    def mean(self, region: Region) -> float:
        return self.inner.mean(region)

    def mean_of(self, f: Weight, region: Region) -> float:
        return self.inner.mean_of(f, region)

    def requests(self, regions: Sequence[Region], *, within: bool) -> Requests:
        return self.inner.requests(regions, within=within)

    def path_of(self, realised: Realised, region: Region | None) -> Path:
        return self.inner.path_of(realised, region)


class Combination(Frozen, SetIndexedProcess):
    """A linear combination of processes, all evaluated on one realisation."""

    def __init__(self, terms: Sequence[tuple[float, SetIndexedProcess]]) -> None:
        self.terms = tuple(terms)
        for _, process in self.terms:
            require_dimension(process.dim, self.dim, "a term of the sum")

    @property
    def dim(self) -> int:
        return self.terms[0][1].dim

    def mean(self, region: Region) -> float:
        return sum(weight * process.mean(region) for weight, process in self.terms)

    @property
    def defined_on(self) -> Region:
        return reduce(common_region, (process.defined_on for _, process in self.terms))

    @property
    def stated_in(self) -> tuple[sp.Symbol, ...]:
        return shared_names(process.stated_in for _, process in self.terms)

    def mean_of(self, f: Weight, region: Region) -> float:
        return sum(weight * process.mean_of(f, region) for weight, process in self.terms)

    def requests(self, regions: Sequence[Region], *, within: bool) -> Requests:
        for _, process in self.terms:
            yield from process.requests(regions, within=within)

    def path_of(self, realised: Realised, region: Region | None) -> Path:
        return CombinedPath([(weight, x.path_of(realised, region)) for weight, x in self.terms])

    def __repr__(self) -> str:
        return " + ".join(f"{weight:g} * {process}" for weight, process in self.terms)


def _terms(process: SetIndexedProcess) -> Sequence[tuple[float, SetIndexedProcess]]:
    return process.terms if isinstance(process, Combination) else [(1.0, process)]


class JointProcess(tuple[SetIndexedProcess, ...]):
    """A tuple of processes that are realised together.

    Parameters
    ----------
    iterable : iterable of SetIndexedProcess
        The processes.

    Examples
    --------
    >>> import pointproc as pp
    >>> N = pp.EmpiricalPointProcess(pp.copulas.FGM(0.5), n=100)
    >>> both = JointProcess([N, pp.StarCompensator(N)])
    >>> both.simulate([pp.Box((0.2, 0.2))], size=50, rng=0).shape
    (50, 2, 1)
    """

    def mean(self, region: Region) -> NDArray[np.float64]:
        """Return each process's expected value on a set.

        Parameters
        ----------
        region : Region
            A set, in local coordinates.

        Returns
        -------
        ndarray
            One mean for each process.
        """
        return np.array([process.mean(region) for process in self])

    def observe(self, sample: ArrayLike) -> tuple[Path, ...]:
        """Return each process's path for one sample.

        Parameters
        ----------
        sample : array_like of shape (n, d) or (n,)
            One row for each observation.

        Returns
        -------
        tuple of Path
            One for each process.
        """
        return runner.observe(self, sample)

    def sample(self, region: Region, *, rng: Seed = None) -> tuple[Path, ...]:
        """Return each process's path on the region, from one realisation.

        Parameters
        ----------
        region : Region
            A set, in local coordinates.
        rng : int or numpy.random.Generator, optional
            The seed or generator of the random numbers.

        Returns
        -------
        tuple of Path
            One for each process.
        """
        return runner.sample(self, region, rng)

    def simulate(self, sets: Sequence[Region], size: int = 1, *, rng: Seed = None) -> NDArray[Any]:
        """Return values of shape ``(size, len(self), len(sets))``.

        Parameters
        ----------
        sets : sequence of Region
            The sets, in local coordinates.
        size : int
            The number of replications.
        rng : int or numpy.random.Generator, optional
            The seed or generator of the random numbers.

        Returns
        -------
        ndarray
            By replication, process and set.
        """
        return runner.simulate(self, sets, size, rng)
