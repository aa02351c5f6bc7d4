"""Test a conjectured Poisson limit against a sequence of processes."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pointproc._util import drawing
from pointproc._util.checks import Floats, Seed, as_count, as_floats
from pointproc._util.chunks import even_shares
from pointproc._util.frozen import cached_property
from pointproc._util.replication import run_tasks
from pointproc.errors import NoCompensator
from pointproc.geometry import Region, as_region
from pointproc.limits.approach import EXACT, Approach
from pointproc.limits.count_tests import bonferroni, independence_pvalue, poisson_pvalue
from pointproc.processes import (
    EmpiricalPointProcess,
    JointFiltration,
    JointProcess,
    SetIndexedProcess,
    StarCompensator,
)
from pointproc.processes.point_process import as_point_process

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEVEL = 0.01
_SETTLED, _ROUNDING = 0.05, 1e-8
_REPLICATIONS_PER_TASK = 5000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study:
    """The evidence for a Poisson limit. The verdicts are those of the largest n.

    Attributes
    ----------
    n : tuple of int
    size : int
        The number of replications for each n.
    limit_mean : ndarray of shape (centres, sets)
    mean : ndarray of shape (len(n), centres, sets)
        The exact expected counts.
    compensator_mean, compensator_std : ndarray of that shape, or None
        None where no compensator is known.
    poisson_pvalue : ndarray of shape (len(n),)
        That every count is Poisson with the limit's mean; by Bonferroni over Pearson's tests.
    independence_pvalue : ndarray of shape (len(n),)
        That counts on disjoint sets, and at distinct centres, are independent in pairs; by
        Bonferroni over Fisher's tests. It is 1 where there is no such pair.
    """

    n: tuple[int, ...]
    size: int
    limit_mean: Floats
    mean: Floats
    compensator_mean: Floats | None
    compensator_std: Floats | None
    poisson_pvalue: Floats
    independence_pvalue: Floats
    _approach: Approach | None = None

    def _worst(self, errors: Floats) -> Floats:
        """Return, for each n, the largest error relative to the limit's mean."""
        return (errors / np.where(self.limit_mean > 0, self.limit_mean, 1)).max(axis=(1, 2))

    @property
    def mean_error(self) -> Floats:
        """For each n, the largest relative error of an expected count."""
        return self._worst(np.abs(self.mean - self.limit_mean))

    @property
    def compensator_error(self) -> Floats | None:
        """For each n, the largest relative root mean square of Λ(A) less the limit's mean."""
        if self.compensator_mean is None or self.compensator_std is None:
            return None
        return self._worst(np.hypot(self.compensator_mean - self.limit_mean, self.compensator_std))

    @property
    def error(self) -> Floats:
        """The compensator's error, or the mean's where there is no compensator."""
        return self.mean_error if self.compensator_error is None else self.compensator_error

    @property
    def order(self) -> float | None:
        """The p for which the error falls like n**-p, at the last two n that are above rounding."""
        n, error = (x[self.error > _ROUNDING][-2:] for x in (np.array(self.n, float), self.error))
        return float(np.log(error[0] / error[1]) / np.log(n[1] / n[0])) if len(n) == 2 else None

    @property
    def settles(self) -> bool:
        """Whether the error is rounding, or is below 5% and fell by a fifth in the last step.

        The exact mean must also tend to the limit's, as far as extrapolation in n can tell.
        """
        return _has_settled(self.error) and self.mean_converges

    @cached_property
    def mean_converges(self) -> bool:
        """Whether the exact expected counts tend to the limit's, and not merely come close."""
        if self._approach is None:
            return bool(self.mean_error[-1] < EXACT or _has_settled(self.mean_error))
        return self._approach.tends_to(self.limit_mean)

    @property
    def is_poisson(self) -> bool:
        """Whether the counts pass, at level 0.01."""
        return bool(self.poisson_pvalue[-1] > LEVEL)

    @property
    def is_independent(self) -> bool:
        """Whether the pairs of counts pass, at level 0.01."""
        return bool(self.independence_pvalue[-1] > LEVEL)

    @property
    def confirmed(self) -> bool:
        """Whether all three verdicts are for the limit. A true one fails about 2% of studies."""
        return self.settles and self.is_poisson and self.is_independent

    def __repr__(self) -> str:
        columns = {
            "n": [f"{n:.6g}" for n in self.n],
            "mean error": [f"{x:.2e}" for x in self.mean_error],
            "compensator error": [f"{x:.2e}" for x in self.error],
            "Poisson p": [f"{x:.3g}" for x in self.poisson_pvalue],
            "independence p": [f"{x:.3g}" for x in self.independence_pvalue],
        }
        subject = "compensator"
        if self.compensator_error is None:
            del columns["compensator error"]
            subject = "mean (no compensator is known)"
        verdicts = {
            f"The {subject} settles on the limit's mean": self.settles,
            "The counts are Poisson": self.is_poisson,
            "Disjoint sets and distinct centres are independent": self.is_independent,
        }
        lines = [f"{claim}: {'yes' if holds else 'NO'}" for claim, holds in verdicts.items()]
        pace = [] if self.order is None else [f"The error goes like n^{-self.order:.2f}."]
        return "\n".join([table(columns), *lines, *pace])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the errors and the p-values against n. Errors below rounding are left out."""
        ax = drawing.axes(ax, "sample size $n$", "relative error, or p-value")
        series = [
            ("error of the mean", self.mean_error, "o"),
            ("error of the compensator", self.compensator_error, "s"),
            ("p-value: Poisson", self.poisson_pvalue.clip(1e-12), "^"),
            ("p-value: independent", self.independence_pvalue.clip(1e-12), "v"),
        ]
        drawing.against_n(ax, self.n, series, floor=1e-13)
        return ax


def _has_settled(errors: Floats) -> bool:
    *earlier, last = errors
    return bool(last < _ROUNDING or (last < _SETTLED and earlier and last < 0.8 * earlier[-1]))


def table(columns: Mapping[str, Sequence[str]]) -> str:
    """Return columns of text, aligned to the right."""
    padded = [
        [cell.rjust(max(map(len, [name, *cells]))) for cell in [name, *cells]]
        for name, cells in columns.items()
    ]
    return "\n".join(map("  ".join, zip(*padded, strict=True)))


def study(
    process: Callable[[int], Any],
    limit: Any,
    sets: Sequence[Region],
    n: Sequence[int],
    *,
    compensator: Callable[[Any], Any] | Literal[False] | None = None,
    size: int = 2000,
    rng: Seed = None,
) -> Study:
    """Simulate a sequence of processes, and say whether it tends to a conjectured Poisson limit.

    Point processes converge if their compensators settle on a deterministic, continuous measure.
    The study measures that, and also tests the counts themselves.

    Parameters
    ----------
    process : callable
        From n to a point process, or to a sequence of them for several centres. The law may
        change with n. It is also called at some sizes between the least and the largest, to see
        where the exact mean is heading.
    limit : PoissonProcess or callable, or a sequence of them
        The conjecture, for each centre: a process, or a function from a set to its mean.
    sets : sequence of Region
        Where to compare. Include disjoint ones, to test independence.
    n : sequence of int
        Increasing sample sizes; at least two are needed to see an error fall.
    compensator : callable or False, optional
        From what ``process`` returns to its compensator or compensators. By default, empirical
        processes take their joint filtration, so that any n works, and others their own.
        With False, the exact mean stands in, which is much faster in three dimensions.
    size : int
        The number of replications for each n.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> def process(n):
    ...     return pp.EmpiricalPointProcess(stats.beta(2, 1), n, scale=n**-0.5)
    >>> sets = [pp.Box(1), pp.Box(2) - pp.Box(1)]
    >>> right = pp.PoissonLimit(stats.beta(2, 5), at=0)
    >>> study(process, right, sets, n=[10**2, 10**6], rng=0).confirmed
    True
    >>> study(process, lambda A: A.volume, sets, n=[10**2, 10**6], rng=0).confirmed
    False
    """
    found = simulate_study(process, limit, sets, n, compensator, size, rng)
    if found.mean_error[-1] < EXACT:
        return found
    regions = [sets] if isinstance(sets, Region) else list(sets)
    approach = Approach.of(lambda count: _means(_several(process(count)), regions), found.n)
    return replace(found, _approach=approach)


def _means(family: Sequence[SetIndexedProcess], sets: Sequence[Region]) -> Floats:
    return np.array([[process.mean(region) for region in sets] for process in family])


def simulate_study(
    process: Callable[[int], Any],
    limit: Any,
    sets: Sequence[Region],
    n: Sequence[int],
    compensator: Callable[[Any], Any] | Literal[False] | None,
    size: int,
    rng: Seed,
) -> Study:
    """Return a study that has looked at the given sample sizes alone."""
    sizes = tuple(as_count(x, "n", least=1) for x in ([n] if np.ndim(n) == 0 else n))
    sets, size = [sets] if isinstance(sets, Region) else list(sets), as_count(size, "size", least=2)
    if not sizes or not sets:
        raise ValueError("a study needs at least one set and one n")
    if any(a >= b for a, b in itertools.pairwise(sizes)):
        raise ValueError(f"the sample sizes must increase, and {sizes} do not")
    built = [process(count) for count in sizes]
    families = [[as_point_process(x) for x in _several(found)] for found in built]
    if not all(len(as_region(region, families[0][0].dim).rectangles) for region in sets):
        raise ValueError("every set of a study must have volume")
    means = [
        [getattr(guess, "mean", guess)(region) for region in sets] for guess in _several(limit)
    ]
    limit_mean = as_floats(means, "the limit's mean")
    if (limit_mean < 0).any() or any(len(family) != len(limit_mean) for family in families):
        raise ValueError("there must be one limit for each process, with a non-negative mean")
    guesses = [
        _own_compensators(family, sets)
        if compensator is None
        else _several(compensator(found) if compensator else [])
        for family, found in zip(families, built, strict=True)
    ]
    values = _simulate([a + b for a, b in zip(families, guesses, strict=True)], sets, size, rng)
    counts, rest = zip(*(np.split(x, [len(limit_mean)], axis=1) for x in values), strict=True)
    is_known = all(guesses)
    return Study(
        n=sizes,
        size=size,
        limit_mean=limit_mean,
        mean=np.array([_means(family, sets) for family in families]),
        compensator_mean=np.mean(rest, axis=1) if is_known else None,
        compensator_std=np.std([x - x[0] for x in rest], axis=1, ddof=1) if is_known else None,
        poisson_pvalue=np.array([_all_poisson(x, limit_mean) for x in counts]),
        independence_pvalue=np.array([_all_independent(x, sets) for x in counts]),
    )


def _several(things: Any) -> list[Any]:
    return list(things) if isinstance(things, Sequence) else [things]


def _own_compensators(family: list[Any], sets: Sequence[Region]) -> list[SetIndexedProcess]:
    filtration = None
    if all(isinstance(process, EmpiricalPointProcess) for process in family):
        if not (family[0].law.has_density or family[0].dim == len(family) == 1):
            return []
        reach = max(np.abs(region.rectangles.far).max() for region in sets)
        if reach == np.inf:  # no window holds such a set
            return []
        filtration = JointFiltration(family, reach)
    try:
        return [StarCompensator(process, filtration) for process in family]
    except NoCompensator:
        return []


def _simulate(
    groups: Sequence[list[SetIndexedProcess]], sets: Sequence[Region], size: int, rng: Seed
) -> list[Floats]:
    parts = even_shares(size, math.ceil(size / _REPLICATIONS_PER_TASK))
    tasks = [partial(_task, JointProcess(group), sets, part) for group in groups for part in parts]
    results = iter(run_tasks(tasks, np.random.default_rng(rng)))
    return [np.concatenate([next(results) for _ in parts]) for _ in groups]


def _task(
    group: JointProcess, sets: Sequence[Region], size: int, rng: np.random.Generator
) -> Floats:
    return group.simulate(sets, size, rng=rng)


def _all_poisson(counts: Floats, means: Floats) -> float:
    columns = counts.reshape(len(counts), -1).T.astype(np.int64)
    return bonferroni(list(map(poisson_pvalue, columns, means.ravel())))


def _all_independent(counts: Floats, sets: Sequence[Region]) -> float:
    pairs = itertools.combinations(np.ndindex(*counts.shape[1:]), 2)
    whole = counts.astype(np.int64)
    return bonferroni(
        [
            independence_pvalue(whole[:, i, a], whole[:, j, b])
            for (i, a), (j, b) in pairs
            if i != j or not len((sets[a] & sets[b]).rectangles)
        ]
    )
