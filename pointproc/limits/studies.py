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
from pointproc._util.replication import run_tasks
from pointproc.errors import NoCompensator
from pointproc.geometry import Region, as_region
from pointproc.limits.approach import EXACT, Approach
from pointproc.limits.count_tests import bonferroni, independence_pvalue, poisson_pvalue
from pointproc.limits.evidence import Study
from pointproc.processes import (
    EmpiricalPointProcess,
    JointFiltration,
    JointProcess,
    SetIndexedProcess,
    StarCompensator,
)
from pointproc.processes.point_process import as_point_process

_REPLICATIONS_PER_TASK = 5000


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
    if compensator is None:
        guesses = [_own_compensators(family, sets) for family in families]
    else:
        guesses = [_several(compensator(found)) if compensator else [] for found in built]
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
