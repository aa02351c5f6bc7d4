"""Check a guess at a compensator, or a new filtration."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import stats

from pointproc._util.checks import Floats, Seed, as_count, require_dimension
from pointproc._util.progress import progress
from pointproc.errors import AccuracyError, NoCompensator, NoDensity
from pointproc.geometry import Rectangles, Region, by_orthant
from pointproc.processes import (
    EmpiricalPointProcess,
    Filtration,
    IntensityProcess,
    PointProcess,
    SetIndexedProcess,
    StarCompensator,
)
from pointproc.processes.compensators.at_risk import FilteredProcess
from pointproc.processes.memory.batches import has_memory
from pointproc.processes.point_process import as_point_process
from pointproc.processes.simulation.realisations import Realisations
from pointproc.processes.simulation.sources import IidSource
from pointproc.testing.failures import PVALUE, fail
from pointproc.testing.guess import Guess
from pointproc.testing.martingale import check_by_simulation
from pointproc.testing.piloted import Piloted
from pointproc.testing.placement import bulk_of
from pointproc.testing.single_jump import check_by_quadrature
from pointproc.testing.uniqueness import check_against

_MOST_N_BY_QUADRATURE = 500
_MOST_DRAWS = 3e6
_DRAWS, _PLACES = 40_000, 8


@progress("checking")
def check_compensator(
    process: PointProcess,
    candidate: SetIndexedProcess | Callable[[Floats, Floats], Any],
    filtration: Filtration | None = None,
    rng: Seed = 0,
    *,
    size: int = 1000,
) -> None:
    """Raise an ``AssertionError`` unless the candidate is the process's star compensator.

    For an increment C = (s, t], three properties are checked:

    locality
        Λ(C) is zero where no point is at risk at s, and N - Λ on C owes nothing to the past.
    predictability
        Λ(C) is the same wherever a point lies that is still at risk at t, and Λ does not jump.
    mean
        Λ(C) averages the expected count.

    An empirical process with n up to 500 is checked by quadrature over one point, and any process
    by simulation. Where the library knows the compensator, the candidate must also equal it, path
    by path, all over the mass and far into the tail; that shows an error of a part in ten thousand.
    Where it does not, the simulation covers all the mass and, on a line, tests that the points are
    unit Poisson in the time Λ, and that N - Λ does not go on the way it has gone. A process with
    memory needs no exact mean. The false-alarm rate is below 1 in 1,000.

    Parameters
    ----------
    process : PointProcess
        The process N.
    candidate : SetIndexedProcess or callable
        A process, or a function ``candidate(sample, t)`` of an ``(n, d)`` sample in original
        coordinates and one signed local corner of shape ``(d,)``. It must keep 8 digits. Of a
        Poisson process, or one with over 100,000 points, the sample covers only a box beyond t.
    filtration : Filtration, optional
        By default the process's own, whatever the candidate was built with.
    rng : int or Generator
        Chooses the sets and the samples.
    size : int
        The number of replications in a simulation.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> N = pp.SingleJumpProcess(stats.expon())
    >>> check_compensator(N, lambda sample, t: min(sample[0, 0], t[0]))
    >>> check_compensator(N, lambda sample, t: 1 - np.exp(-t[0]))
    Traceback (most recent call last):
    AssertionError: locality fails: no point is at risk in the set, yet the candidate gives it ...
    """
    process, generator = as_point_process(process), np.random.default_rng(rng)
    size = as_count(size, "size", least=500)  # fewer would break the stated false-alarm rate
    if not (isinstance(candidate, SetIndexedProcess) or callable(candidate)):
        raise TypeError(f"the candidate must be a process or a function, not {candidate!r}")
    if has_memory(process):
        process = Piloted(process, process.defined_on, generator)
    if not isinstance(candidate, SetIndexedProcess):
        candidate = Guess(process, candidate, bulk_of(process, generator))
    require_dimension(candidate.dim, process.dim, "the candidate")
    if isinstance(process, FilteredProcess):
        filtration = filtration or process.filtration
        filtration.check(process)
    domain = candidate.defined_on & process.defined_on
    if filtration is not None:
        domain &= filtration.domain(process.dim)
    if isinstance(process, EmpiricalPointProcess) and process.n <= _MOST_N_BY_QUADRATURE:
        check_by_quadrature(process, candidate, filtration or process.filtration, generator)
    simulate = partial(check_by_simulation, process, candidate, filtration, domain, size, generator)
    draws = process.independent_draws or 0
    # A function is handed a whole sample for each replication.
    is_affordable = not (isinstance(candidate, Guess) and _MOST_DRAWS < draws * size < np.inf)
    if draws != 1 and is_affordable:
        simulate(everywhere=False)
    if not _is_the_known_one(process, candidate, filtration, domain, generator):
        simulate(everywhere=True)


def _is_the_known_one(
    process: PointProcess,
    candidate: SetIndexedProcess,
    filtration: Filtration | None,
    domain: Region,
    rng: np.random.Generator,
) -> bool:
    """Raise if it differs from the library's own compensator; return False if there is none."""
    try:
        own = process.process if isinstance(process, Piloted) else process
        if candidate != (truth := StarCompensator(own, filtration)):
            check_against(truth, process, candidate, domain, rng)
    except (NoCompensator, NoDensity, AccuracyError):
        return False
    return True


@progress("checking")
def check_filtration(
    process: FilteredProcess | IntensityProcess, filtration: Filtration | None = None, rng: Seed = 0
) -> None:
    """Raise an ``AssertionError`` unless a filtration's methods agree with one another.

    Exits must be lengths, a counted point must exit at its own place, R must be the probability of
    being at risk, any closed form must equal the quadrature, and the compensator must pass
    :func:`check_compensator`. The false-alarm rate is below 1 in 1,000.

    Parameters
    ----------
    process : PointProcess
        An empirical, a Poisson, a sample or an intensity process.
    filtration : Filtration, optional
        By default, the process's own.
    rng : int or numpy.random.Generator, optional
        The seed or generator of the random numbers.

    Examples
    --------
    >>> import pointproc as pp
    >>> N = pp.EmpiricalPointProcess(pp.copulas.FGM(0.5), n=5, at=(0.5, 0.5), scale=0.2)
    >>> check_filtration(N, pp.JointFiltration([N], half_width=1))
    """
    if not isinstance(process, FilteredProcess | IntensityProcess):
        raise TypeError(
            f"check_filtration takes a process and then its filtration, not {process!r}"
        )
    filtration, generator = filtration or process.filtration, np.random.default_rng(rng)
    compensator = StarCompensator(process, filtration)
    if isinstance(process, FilteredProcess) and isinstance(
        source := process.point_source, IidSource
    ):
        _check_risk(process, filtration, Realisations.of(source.law.sample(_DRAWS, rng=generator)))
    check_compensator(process, compensator, filtration, generator)


def _check_risk(process: FilteredProcess, filtration: Filtration, drawn: Realisations) -> None:
    local = process.local(drawn)
    counted = np.flatnonzero(filtration.domain(process.dim).holds(local))
    for orthant, rows in by_orthant(local[counted]):
        exits, own = np.asarray(filtration.exits(process, drawn, orthant)), counted[rows]
        if exits.shape != local.shape or not (exits >= 0).all():
            finding = f"they must be non-negative and of shape {local.shape}"
            raise fail("exits", finding, orthant=orthant, shape=exits.shape)
        for row in own[~np.isclose(exits[own], np.abs(local[own]), 1e-9, 0).all(axis=1)]:
            finding = f"a point that is counted at {local[row]} exits at {exits[row]}"
            raise fail("exits", finding, sample=drawn.points[[row]])
        places = local[own[:_PLACES]]
        for u, risk in zip(places, np.exp(filtration.log_risk(process, places)), strict=True):
            at_risk = int((exits > np.abs(u)).all(axis=1).sum())
            if (
                not 0 <= risk <= 1 + 1e-9
                or stats.binomtest(at_risk, _DRAWS, min(risk, 1)).pvalue < PVALUE
            ):
                finding = f"it gives R = {risk:.6g}, but {at_risk} of {_DRAWS} draws are at risk"
                raise fail("log_risk", finding, u=u)
        if process.measure.has_density:
            boxes = process.local_map.to_offsets(Rectangles.between(places[:2] / 2, places[:2]))
            closed = filtration.hazard(process, orthant).log_on(boxes)
            if not np.allclose(
                closed, filtration.quadrature(process, orthant).log_on(boxes), 0, 1e-6
            ):
                raise fail("hazard", "the closed form differs from the quadrature", u=places[:2])
