"""Realise several processes together: ask what they need, draw each source once, evaluate."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointproc.checks import Seed, as_count, as_sample, require_few_points
from pointproc.errors import TooLarge
from pointproc.geometry import Region, as_region
from pointproc.processes.partition import Patch
from pointproc.processes.paths import Path
from pointproc.processes.sources import Plan, Source

if TYPE_CHECKING:
    from pointproc.processes.process import SetIndexedProcess

MAX_POINTS_PER_PATH = 2 * 10**7
MAX_POINTS_IN_ALL = 10**10
_BATCH = 10**6  # points and cells in memory at once


def observe(processes: Sequence["SetIndexedProcess"], sample: ArrayLike) -> tuple[Path, ...]:
    """Return the paths for a user's sample."""
    sources = _wanted(processes, [], within=True)
    if len(sources) > 1:
        raise ValueError(
            f"one sample cannot be observed by processes that read {len(sources)}: "
            "they differ in law or n, or are independent Poisson processes"
        )
    points = as_sample(sample, processes[0].dim)
    clouds = {source: source.observe(points) for source in sources}
    return tuple(process._path(clouds, None) for process in processes)


def sample(processes: Sequence["SetIndexedProcess"], region: Region, rng: Seed) -> tuple[Path, ...]:
    """Return the paths of one realisation on a region."""
    generator = np.random.default_rng(rng)
    plans = _plans(processes, [region], within=True)
    clouds = {source: plan.draw(1, generator) for source, plan in plans.items()}
    return tuple(process._path(clouds, region) for process in processes)


def simulate(
    processes: Sequence["SetIndexedProcess"], sets: Sequence[Region], size: int, rng: Seed
) -> NDArray[Any]:
    """Return values of shape ``(size, processes, sets)``, in batches if they need much memory."""
    sets, size = [sets] if isinstance(sets, Region) else list(sets), as_count(size, "size")
    if not sets:
        raise ValueError("simulate needs at least one set")
    require_few_points(size * len(sets) * len(processes))
    generator = np.random.default_rng(rng)
    plans = _plans(processes, sets, within=False)
    load = sum(plan.points + plan.cells for plan in plans.values())
    if load * size > MAX_POINTS_IN_ALL:
        raise TooLarge(
            f"{size} replications need {load * size:.3g} points in all; "
            f"the limit is {MAX_POINTS_IN_ALL:.0e}"
        )
    batches = min(size, int(load * size / _BATCH) + 1)
    if batches <= 1:
        return _replicate(processes, sets, plans, size, generator)

    from joblib import Parallel, delayed
    from tqdm import tqdm

    sizes = np.diff(np.linspace(0, size, batches + 1).astype(int))
    parts = Parallel(return_as="generator")(
        delayed(_replicate)(processes, sets, plans, int(part), child)
        for part, child in zip(sizes, generator.spawn(batches), strict=True)
    )
    return np.concatenate(list(tqdm(parts, total=batches, unit="batch", delay=2, leave=False)))


def _replicate(
    processes: Sequence["SetIndexedProcess"],
    sets: Sequence[Region],
    plans: Mapping[Source, Plan],
    size: int,
    rng: np.random.Generator,
) -> NDArray[Any]:
    clouds = {source: plan.draw(size, rng) for source, plan in plans.items()}
    return np.stack([process._path(clouds, None)._on_sets(sets) for process in processes], axis=1)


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
    processes: Sequence["SetIndexedProcess"], regions: Sequence[Region], *, within: bool
) -> dict[Source, Plan]:
    wanted = _wanted(processes, regions, within=within)
    plans = {source: source.plan(tuple(dict.fromkeys(x))) for source, x in wanted.items()}
    if (points := sum(plan.points for plan in plans.values())) > MAX_POINTS_PER_PATH:
        raise TooLarge(
            f"one path depends on about {points:.3g} points; the limit is "
            f"{MAX_POINTS_PER_PATH:.0e}. Use a smaller set or n. A minimal compensator in two or "
            "more dimensions needs the strips along the axes, and a JointFiltration does not"
        )
    return plans
