"""Realise several processes together: ask what they need, draw each source once, evaluate."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointproc._util.checks import Seed, as_count, as_sample, require_memory
from pointproc._util.replication import run_tasks
from pointproc.errors import TooLarge
from pointproc.geometry import Region, as_region
from pointproc.geometry.sets import Union
from pointproc.processes.paths.path import Path
from pointproc.processes.simulation.cloud import Cloud
from pointproc.processes.simulation.partition import Patch
from pointproc.processes.simulation.sources import Plan, Source

if TYPE_CHECKING:
    from pointproc.processes.process import SetIndexedProcess

MAX_POINTS_PER_PATH = 2 * 10**7
MAX_POINTS_IN_ALL = 10**10
_BATCH = 10**6  # points and cells in memory at once, in up to four dimensions


def observe(processes: Sequence["SetIndexedProcess"], *samples: ArrayLike) -> tuple[Path, ...]:
    """Return the paths for a user's samples, with one replication for each."""
    sources = list(_wanted(processes, [], within=True))
    if len(sources) > 1 and not all(source.is_part for source in sources):
        raise ValueError(
            f"one sample cannot be observed by processes that read {len(sources)}: they differ "
            "in law or n, are independent Poisson processes, or are thinned at random"
        )
    if not samples:
        raise ValueError("there must be at least one sample")
    clouds, left = {}, [as_sample(sample, sources[0].dim) for sample in samples]
    *first, last = sorted(sources, key=lambda source: source.size is None)
    for source in first:
        clouds[source] = source.observe([points[: source.size] for points in left])
        left = [points[len(points) if source.size is None else source.size :] for points in left]
    clouds[last] = last.observe(left)
    return _paths(processes, clouds, None)


def sample(processes: Sequence["SetIndexedProcess"], region: Region, rng: Seed) -> tuple[Path, ...]:
    """Return the paths of one realisation on a region."""
    clouds = realise(processes, [region], 1, np.random.default_rng(rng))
    return _paths(processes, clouds, region)


def _paths(
    processes: Sequence["SetIndexedProcess"], clouds: Mapping[Source, Cloud], region: Region | None
) -> tuple[Path, ...]:
    paths = tuple(process._path(clouds, region) for process in processes)
    for path, process in zip(paths, processes, strict=True):
        path._coordinates = process._coordinates
    return paths


def simulate(
    processes: Sequence["SetIndexedProcess"], sets: Sequence[Region], size: int, rng: Seed
) -> NDArray[Any]:
    """Return values of shape ``(size, processes, sets)``, in batches if they need much memory."""
    sets, size = [sets] if isinstance(sets, Region) else list(sets), as_count(size, "size")
    if not sets:
        raise ValueError("simulate needs at least one set")
    require_memory(size * len(sets) * len(processes))
    generator = np.random.default_rng(rng)
    plans = _plans(processes, sets, within=False)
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

    sizes = np.diff(np.linspace(0, size, batches + 1).astype(int)).tolist()
    tasks = [partial(_replicate, processes, sets, plans, part) for part in sizes]
    return np.concatenate(run_tasks(tasks, generator))


def realise(
    processes: Sequence["SetIndexedProcess"],
    regions: Sequence[Region],
    size: int,
    rng: np.random.Generator,
) -> dict[Source, Cloud]:
    """Draw all that the processes' paths within the regions depend on."""
    plans = _plans(processes, regions, within=True, size=size)
    return {source: plan.draw(size, rng) for source, plan in plans.items()}


def _replicate(
    processes: Sequence["SetIndexedProcess"],
    sets: Sequence[Region],
    plans: Mapping[Source, Plan],
    size: int,
    rng: np.random.Generator,
) -> NDArray[Any]:
    clouds = {source: plan.draw(size, rng) for source, plan in plans.items()}
    return np.stack(
        [process._path(clouds, Union(tuple(sets)))._on_sets(sets) for process in processes], axis=1
    )


def _wanted(
    processes: Sequence["SetIndexedProcess"], regions: Sequence[Region], *, within: bool
) -> dict[Source, list[Patch]]:
    wanted: dict[Source, list[Patch]] = {}
    for process in processes:
        checked = [as_region(region, process.dim) for region in regions]
        for source, patches in process._needs(checked, within=within):
            wanted.setdefault(source, []).extend(patches)
    return wanted


def _plans(
    processes: Sequence["SetIndexedProcess"],
    regions: Sequence[Region],
    *,
    within: bool,
    size: int = 1,
) -> dict[Source, Plan]:
    wanted = _wanted(processes, regions, within=within)
    plans = {source: source.plan(tuple(dict.fromkeys(x))) for source, x in wanted.items()}
    if (points := size * sum(plan.points for plan in plans.values())) > MAX_POINTS_PER_PATH:
        raise TooLarge(
            f"this depends on about {points:.3g} points at once; the limit is "
            f"{MAX_POINTS_PER_PATH:.0e}. Use a smaller set or n. A minimal compensator in two or "
            "more dimensions needs the strips along the axes, and a JointFiltration does not"
        )
    require_memory(
        4 * size * sum(plan.points * source.dim for source, plan in plans.items())
    )  # with copies
    return plans
