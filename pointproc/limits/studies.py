"""Test a conjectured Poisson limit against a sequence of processes."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from pointproc._util.checks import Floats, Seed, as_count, as_floats
from pointproc._util.chunks import even_shares
from pointproc._util.progress import progress
from pointproc._util.replication import run_tasks
from pointproc.errors import AccuracyError, NoCompensator
from pointproc.geometry import Box, Region, as_region
from pointproc.limits.approach import EXACT, Approach
from pointproc.limits.count_tests import (
    bonferroni,
    compound_pvalue,
    detectable_index,
    dispersion_pvalue,
    independence_pvalue,
    poisson_pvalue,
)
from pointproc.limits.decompounding import ClusterEstimate, estimate_clusters
from pointproc.limits.evidence import LEVEL, POWER, Study
from pointproc.processes import (
    ClusterProcess,
    EmpiricalPointProcess,
    JointFiltration,
    JointProcess,
    SetIndexedProcess,
    StarCompensator,
)
from pointproc.processes.memory.batches import has_memory
from pointproc.processes.point_process import as_point_process

_REPLICATIONS_PER_TASK = 5000


@progress("studying")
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
    The study measures that, and also tests the counts themselves. Where they are not Poisson, it
    estimates their clusters; a compound Poisson limit can then be conjectured in turn.

    Parameters
    ----------
    process : callable
        From n to a point process, or to a sequence of them for several centres. The law may
        change with n. It is also called at some sizes between the least and the largest, to see
        where the exact mean is heading.
    limit : PoissonProcess, callable or ClusterProcess, or a sequence of them
        The conjecture, for each centre: a Poisson process, a function from a set to its mean, or
        a compound Poisson process.
    sets : sequence of Region
        Where to compare. Include disjoint ones, to test independence.
    n : sequence of int
        Increasing sample sizes; at least two are needed to see an error fall.
    compensator : callable or False, optional
        From what ``process`` returns to its compensator or compensators. By default, empirical
        processes take their joint filtration, so that any n works, and others their own.
        A compound Poisson limit takes none. With False, the mean stands in, which is faster
        in three dimensions or more.
    size : int
        The number of replications for each n.
    rng : int or numpy.random.Generator, optional
        The seed or generator of the random numbers.

    Returns
    -------
    Study
        The errors, p-values and verdicts.

    References
    ----------
    Dabrowski, Ivanoff and Kulik, *Poisson limits for empirical point processes*, Theorem 2.1.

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
    if found.mean_standard_error is not None or found.mean_error[-1] < EXACT:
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
    if not all(len(as_region(region, families[0][0].dim).hull.rectangles) for region in sets):
        raise ValueError("every set of a study must have volume")
    means = [
        [getattr(guess, "mean", guess)(region) for region in sets] for guess in _several(limit)
    ]
    limit_mean = as_floats(means, "the limit's mean")
    if (limit_mean < 0).any() or any(len(family) != len(limit_mean) for family in families):
        raise ValueError("there must be one limit for each process, with a non-negative mean")
    rates = [_rates_of_clusters(guess, sets) for guess in _several(limit)]
    is_compound = any(x is not None for x in rates)
    if compensator is None:
        guesses = [[] if is_compound else _own_compensators(family, sets) for family in families]
    else:
        guesses = [_several(compensator(found)) if compensator else [] for found in built]
    values = _simulate([a + b for a, b in zip(families, guesses, strict=True)], sets, size, rng)
    counts, rest = zip(*(np.split(x, [len(limit_mean)], axis=1) for x in values), strict=True)
    is_known = all(guesses)
    exact = _exact_means(families, sets)
    errors = np.std(counts, axis=1, ddof=1) / np.sqrt(size)
    return Study(
        n=sizes,
        size=size,
        limit_mean=limit_mean,
        mean=np.mean(counts, axis=1) if exact is None else exact,
        mean_standard_error=errors if exact is None else None,
        compensator_mean=np.mean(rest, axis=1) if is_known else None,
        compensator_std=np.std([x - x[0] for x in rest], axis=1, ddof=1) if is_known else None,
        poisson_pvalue=np.array([_all_poisson(x, limit_mean, rates) for x in counts]),
        independence_pvalue=np.array([_all_independent(x, sets) for x in counts]),
        is_compound=is_compound,
        clusters=tuple(_clusters(counts[-1][:, k], sets) for k in range(len(limit_mean))),
        detectable_index=None if is_compound else _detectable_index(size, limit_mean),
    )


def _exact_means(families: list[list[Any]], sets: Sequence[Region]) -> Floats | None:
    try:
        return np.array([_means(family, sets) for family in families])
    except AccuracyError:
        if any(has_memory(process) for family in families for process in family):
            return None
        raise


def _rates_of_clusters(limit: Any, sets: Sequence[Region]) -> list[Floats] | None:
    """Return, for each set, a compound Poisson limit's mean number of clusters of each size."""
    if isinstance(limit, ClusterProcess):
        if limit.spread is None and limit.parents.independent_draws == np.inf:
            return [limit.parents.mean(region) * limit.size_chances for region in sets]
    elif not (isinstance(limit, SetIndexedProcess) and has_memory(limit)):
        return None
    raise ValueError(
        f"{limit} cannot be the limit of a study. That must be Poisson, or compound Poisson: a "
        "ClusterProcess with Poisson parents and no spread"
    )


def _clusters(counts: Floats, sets: Sequence[Region]) -> ClusterEstimate | None:
    """Return the clusters in the set that shows them best; a box, if there is one.

    A box at the centre holds all that exceeds a level, and so defines the extremal index. The
    estimates are best where a little under half of the counts are zero.
    """
    found = [estimate_clusters(column, x) for column, x in zip(counts.T, sets, strict=True)]
    ranks = [
        (not isinstance(region, Box), abs(np.mean(column == 0) - 0.45), k)
        for k, (column, region) in enumerate(zip(counts.T, sets, strict=True))
        if found[k] is not None
    ]
    return found[min(ranks)[-1]] if ranks else None


def _detectable_index(size: int, means: Floats) -> float:
    """Return the least, over the centres, of what the best set's test of dispersion can see."""
    level = LEVEL / (2 * means.size)
    return min(max(detectable_index(size, x, level, POWER) for x in row) for row in means)


def _several(things: Any) -> list[Any]:
    return list(things) if isinstance(things, Sequence) else [things]


def _own_compensators(family: list[Any], sets: Sequence[Region]) -> list[SetIndexedProcess]:
    if any(region.is_curved for region in sets):  # each replication would cost an integral
        return []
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


def _all_poisson(counts: Floats, means: Floats, rates: Sequence[list[Floats] | None]) -> float:
    pvalues = []
    for centre, k in np.ndindex(*means.shape):
        column = counts[:, centre, k].astype(np.int64)
        if (compound := rates[centre]) is None:
            pvalues += [poisson_pvalue(column, float(means[centre, k])), dispersion_pvalue(column)]
        else:
            pvalues.append(compound_pvalue(column, compound[k]))
    return bonferroni(pvalues)


def _all_independent(counts: Floats, sets: Sequence[Region]) -> float:
    pairs = itertools.combinations(np.ndindex(*counts.shape[1:]), 2)
    whole = counts.astype(np.int64)
    return bonferroni(
        [
            independence_pvalue(whole[:, i, a], whole[:, j, b])
            for (i, a), (j, b) in pairs
            if i != j or not len((sets[a] & sets[b]).hull.rectangles)
        ]
    )
