"""The local points of a stationary sequence, whose terms may depend on one another."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, as_count, as_sample, require_memory
from pointproc._util.frozen import cached_property
from pointproc.errors import AccuracyError, NoCompensator
from pointproc.geometry import Region, orthants
from pointproc.measures.integration.weights import Weight
from pointproc.normalisation import Normalisation, Scale
from pointproc.processes.memory.batches import as_realisations, require_few_points
from pointproc.processes.point_process import BuiltInProcess
from pointproc.processes.process import SetIndexedProcess
from pointproc.processes.simulation.partition import Patch
from pointproc.processes.simulation.realisations import Realisations
from pointproc.processes.simulation.sources import Plan, Source

Simulator: TypeAlias = Callable[[int, np.random.Generator], ArrayLike]


class SequenceProcess(BuiltInProcess):
    """The count ``N(A) = sum(1{(X_t - at) / scale in A})`` of n terms of a stationary sequence.

    It has no compensator and no exact mean, since a simulator tells neither. Each replication
    simulates all n terms. Processes with one simulator and one n read the same terms.

    Parameters
    ----------
    sequence : callable
        ``sequence(n, rng)`` returns n successive terms, of shape ``(n,)`` or ``(n, d)``. It must
        take its random numbers from the generator ``rng``.
    n : int
        The number of terms.
    at : number, sequence of numbers or Normalisation, optional
        The centre; by default the origin. An infinite coordinate is first mapped by y → -1/y.
    scale : float, sequence of floats, or mapping from orthant to either
        One for all axes, or one for each.

    References
    ----------
    Hsing, Hüsler and Leadbetter (1988), On the exceedance point process for a stationary sequence,
    *Probability Theory and Related Fields* 78.

    Examples
    --------
    The large values of a moving maximum come in pairs:

    >>> import pointproc as pp
    >>> def moving_maximum(n, rng):
    ...     z = 0.5 / rng.exponential(size=n + 1)
    ...     return np.maximum(z[1:], z[:-1])
    >>> N = SequenceProcess(moving_maximum, 10**4, at=np.inf, scale=1e-4)
    >>> N.simulate([pp.Box(-1)], size=20, rng=0).ravel() % 2
    array([0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0])
    """

    def __init__(self, sequence: Simulator, n: int, at: Any = None, scale: Scale = 1.0) -> None:
        if not callable(sequence):
            raise TypeError(
                "sequence must be a function sequence(n, rng) that simulates n terms; "
                "for a series that you have observed, use PointPath"
            )
        self.sequence, self.n = sequence, as_count(n, "n", least=1)
        require_memory(self.n)
        first, again = (_terms(sequence, self.n, None, np.random.default_rng(0)) for _ in range(2))
        if not np.array_equal(first, again):
            raise ValueError(
                "the sequence gave different terms for one seed; take its random numbers from rng"
            )
        self.local_map = Normalisation.of(at, scale, first.shape[1])

    @property
    def dim(self) -> int:
        return len(self.local_map.centre)

    @property
    def point_source(self) -> Source:
        return _Terms(self.sequence, self.n, self.dim)

    @cached_property
    def defined_on(self) -> Region:
        return self.local_map.domain(lambda: orthants(self.dim), lambda _: True)

    def mean(self, region: Region) -> float:
        raise AccuracyError(
            "a simulator does not tell a sequence's mean. Estimate it with simulate or, if you "
            "know the law of one term, take the mean of that law's EmpiricalPointProcess"
        )

    def mean_of(self, f: Weight, region: Region) -> float:
        return self.mean(region)

    def compensator_under(self, filtration: Any) -> SetIndexedProcess:
        raise NoCompensator(
            "a SequenceProcess has no compensator: the at-risk formula needs independent terms. "
            "A study tests its counts, and estimates their clusters"
        )


@dataclass(frozen=True)
class _Terms(Source):
    """The n terms. Only those near what is wanted are kept."""

    sequence: Simulator
    n: int
    width: int

    @property
    def dim(self) -> int:
        return self.width

    @property
    def size(self) -> int:
        return self.n

    @property
    def has_memory(self) -> bool:
        return True

    def plan(self, wanted: tuple[Patch, ...]) -> Plan:
        hulls = []
        for at in dict.fromkeys(patch.at for patch in wanted):
            ends = np.array([(patch.low, patch.high) for patch in wanted if patch.at == at])
            low, high = ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)
            # Local coordinates decide on a term at the edge, and they round otherwise.
            slack = 1e-9 * (np.abs(np.nan_to_num([low, high], posinf=0, neginf=0)) + np.abs(at))
            hulls.append((np.add(at, low) - slack[0], np.add(at, high) + slack[1]))
        return Plan(partial(self._draw, hulls), 0.0, self.n)  # n terms are made, and few are held

    def _draw(
        self, hulls: list[tuple[Floats, Floats]], size: int, rng: np.random.Generator
    ) -> Realisations:
        parts, total = [np.empty((0, self.dim))], 0
        for _ in range(size):
            terms = _terms(self.sequence, self.n, self.dim, rng)
            is_near = np.zeros(self.n, dtype=bool)
            for low, high in hulls:
                is_near |= ((low <= terms) & (terms <= high)).all(axis=1)
            parts.append(terms[is_near])
            require_few_points(total := total + len(parts[-1]))
        labels = np.arange(size).repeat([len(part) for part in parts[1:]])
        return as_realisations((np.concatenate(parts), labels), size, self.dim)


def _terms(sequence: Simulator, n: int, dim: int | None, rng: np.random.Generator) -> Floats:
    if len(terms := as_sample(sequence(n, rng), dim)) != n:
        raise ValueError(f"the sequence was asked for {n} terms, and gave {len(terms)}")
    return terms
