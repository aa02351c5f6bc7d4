"""Realise several processes together: ask what they need, draw each source once, evaluate."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from pointproc._util.checks import Seed, as_count, as_sample, require_memory
from pointproc._util.chunks import even_shares
from pointproc._util.progress import progress
from pointproc._util.replication import run_tasks
from pointproc.errors import TooLarge
from pointproc.geometry import Region, as_region
from pointproc.geometry.sets import Union
from pointproc.processes.paths.path import Path
from pointproc.processes.simulation.measured_cells import MAX_POINTS_PER_PATH
from pointproc.processes.simulation.partition import Patch
from pointproc.processes.simulation.realisations import Realisations
from pointproc.processes.simulation.sources import (
    Copy,
    Mark,
    Plan,
    Realised,
    Request,
    Requests,
    Source,
)

MAX_POINTS_IN_ALL = 10**10
_BATCH = 10**6  # points and cells in memory at once, in up to four dimensions


class Realisable(Protocol):
    """What is asked of a process here; :class:`SetIndexedProcess` describes each member."""

    @property
    def dim(self) -> int: ...

    @property
    def stated_in(self) -> tuple[sp.Symbol, ...]: ...

    def requests(self, regions: Sequence[Region], *, within: bool) -> Requests: ...

    def path_of(self, realised: Realised, region: Region | None) -> Path: ...


def observe(processes: Sequence[Realisable], *samples: ArrayLike) -> tuple[Path, ...]:
    """Return the paths for a user's samples, with one replication for each."""
    requests = _merged(processes, [], within=True)
    sources = [request.source for request in requests]
    if any(request.marks for request in requests):
        raise ValueError(
            "a process that is thinned or marked is random given the sample; use sample or simulate"
        )
    if len(sources) > 1 and not all(isinstance(source, Copy) for source in sources):
        raise ValueError(
            f"one sample cannot be observed by processes that read {len(sources)}: they differ "
            "in law or n, or are independent"
        )
    unsized = [source for source in sources if source.size is None]
    if len(unsized) > 1 and any(source.has_memory for source in unsized):
        raise ValueError(
            "a sample does not say which part of a superposition each point came from, and a "
            "part with memory needs to know; observe the parts one by one"
        )
    if not samples:
        raise ValueError("there must be at least one sample")
    realised, left = {}, [as_sample(sample, sources[0].dim) for sample in samples]
    # Parts of a fixed size take their rows in turn, and the last part takes the rest.
    *first, last = sorted(sources, key=lambda source: source.size is None)
    for source in first:
        realised[source] = source.observe([points[: source.size] for points in left])
        left = [points[len(points) if source.size is None else source.size :] for points in left]
    realised[last] = last.observe(left)
    return _paths(processes, realised, None)


def sample(processes: Sequence[Realisable], region: Region, rng: Seed) -> tuple[Path, ...]:
    """Return the paths of one realisation on a region."""
    realised = realise(processes, [region], 1, np.random.default_rng(rng))
    paths = _paths(processes, realised, region.hull)
    for path in paths if region.is_curved else ():
        path.region = region
    return paths


def _paths(
    processes: Sequence[Realisable], realised: Realised, region: Region | None
) -> tuple[Path, ...]:
    paths = tuple(process.path_of(realised, region) for process in processes)
    for path, process in zip(paths, processes, strict=True):
        path.stated_in = process.stated_in
    return paths


@progress("simulating")
def simulate(
    processes: Sequence[Realisable], sets: Sequence[Region], size: int, rng: Seed
) -> NDArray[Any]:
    """Return values of shape ``(size, processes, sets)``, in batches if they need much memory."""
    sets, size = [sets] if isinstance(sets, Region) else list(sets), as_count(size, "size")
    if not sets:
        raise ValueError("simulate needs at least one set")
    require_memory(size * len(sets) * len(processes))
    generator = np.random.default_rng(rng)
    plans = _plans(processes, sets, size, within=False)
    load = sum(plan.points + plan.cells for plan in plans.values())
    width = max(1, *(source.dim / 4 for source in plans))
    if load * size > MAX_POINTS_IN_ALL:
        raise TooLarge(
            f"{size} replications need {load * size:.3g} points in all; "
            f"the limit is {MAX_POINTS_IN_ALL:.0e}"
        )
    batches = min(size, int(load * width * size / _BATCH) + 1)
    if batches <= 1:
        return _replicate(processes, sets, plans, size, generator)

    sizes = even_shares(size, batches)
    tasks = [partial(_replicate, processes, sets, plans, part) for part in sizes]
    return np.concatenate(run_tasks(tasks, generator))


def realise(
    processes: Sequence[Realisable],
    regions: Sequence[Region],
    size: int,
    rng: np.random.Generator,
) -> dict[Source, Realisations]:
    """Draw all that the processes' paths within the regions depend on."""
    plans = _plans(processes, regions, size, within=True)
    return {source: plan.draw(size, rng) for source, plan in plans.items()}


def _replicate(
    processes: Sequence[Realisable],
    sets: Sequence[Region],
    plans: Mapping[Source, Plan],
    size: int,
    rng: np.random.Generator,
) -> NDArray[Any]:
    realised = {source: plan.draw(size, rng) for source, plan in plans.items()}
    hull = Union(tuple(sets)).hull
    return np.stack([x.path_of(realised, hull).on_any_sets(sets) for x in processes], axis=1)


def _merged(
    processes: Sequence[Realisable], regions: Sequence[Region], *, within: bool
) -> list[Request]:
    """Return one request for each source that any of the processes reads."""
    patches: dict[Source, dict[Patch, None]] = {}  # dictionaries serve as ordered sets
    marks: dict[Source, dict[Mark, None]] = {}
    for process in processes:
        checked = [as_region(region, process.dim) for region in regions]
        hulls = [region.hull for region in checked if region.is_curved]
        requests = list(process.requests([x for x in checked if not x.is_curved], within=within))
        # Only their places can tell which of a hull's points lie in a curved set.
        for request in requests + list(process.requests(hulls, within=True) if hulls else []):
            patches.setdefault(request.source, {}).update(dict.fromkeys(request.patches))
            marks.setdefault(request.source, {}).update(dict.fromkeys(request.marks))
    return [Request(source, tuple(patches[source]), tuple(marks[source])) for source in patches]


def _plan(request: Request, size: int) -> Plan:
    plan = request.source.plan_many(tuple(request.patches), size)
    return replace(plan, draw=partial(_draw_marked, plan, request.marks))


def _draw_marked(
    plan: Plan, marks: Sequence[Mark], size: int, rng: np.random.Generator
) -> Realisations:
    drawn = plan.draw(size, rng)
    for mark in marks:
        drawn = drawn.marked(mark, mark.law.sample(len(drawn), rng=rng))
    return drawn


def _plans(
    processes: Sequence[Realisable], regions: Sequence[Region], size: int, *, within: bool
) -> dict[Source, Plan]:
    plans = {x.source: _plan(x, size) for x in _merged(processes, regions, within=within)}
    at_once = size if within else 1  # values on sets are drawn in batches, and paths are not
    if (points := at_once * sum(plan.points for plan in plans.values())) > MAX_POINTS_PER_PATH:
        raise TooLarge(
            f"this depends on about {points:.3g} points at once; the limit is "
            f"{MAX_POINTS_PER_PATH:.0e}. Use a smaller set or n. A minimal compensator in two or "
            "more dimensions needs the strips along the axes, and a JointFiltration does not"
        )
    floats = at_once * sum(plan.points * source.dim for source, plan in plans.items())
    require_memory(4 * floats)  # with copies
    return plans
