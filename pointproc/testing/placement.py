"""Choose where to check a process: wherever its points lie, whatever their origin and units."""

import math
from collections.abc import Iterator

import numpy as np

from pointproc._util.checks import Floats
from pointproc.errors import AccuracyError, InfiniteMass
from pointproc.geometry import Box, Region, orthants
from pointproc.processes import PointProcess
from pointproc.processes.simulation import runner

NEARLY_ALL = 0.999
ROUGHLY = 0.2  # the shortfall of a window whose exact mean does not matter
_ORTHANTS_SEARCHED = 64
_PILOT_POINTS, _MOST_IN_BULK = 400, 1e5


def occupied_orthants(
    process: PointProcess, domain: Region, rng: np.random.Generator
) -> Iterator[tuple[Floats, float]]:
    """Yield the domain's far corner, and the mean up to it, in each well-filled orthant."""
    options = [x for x in orthants(process.dim) if (process.signs_of_points * x >= 0).all()]
    reaches = [domain.reach[x] for x in options if x in domain.reach][:_ORTHANTS_SEARCHED]
    totals = np.array([_total(process, reach) for reach in reaches])
    sizes = np.minimum(totals, 1e300)
    if not sizes.any():
        raise ValueError("the process has no points anywhere that the candidate is defined")
    for k in rng.permutation(np.flatnonzero(sizes > min(sizes.max(), 6) / 100)):
        yield reaches[k], float(totals[k])


def bulk_of(process: PointProcess, rng: np.random.Generator) -> list[Box]:
    """Return boxes that hold all of a small process, whose points may all bear on one another."""
    if process.independent_draws is not None:
        return []
    return [
        Box(corner_with_mean(process, reach, total, shortfall=1e-9))
        for reach, total in occupied_orthants(process, process.defined_on, rng)
        if total < _MOST_IN_BULK
    ]


def _total(process: PointProcess, reach: Floats) -> float:
    try:
        return process.mean(Box(reach))
    except (InfiniteMass, AccuracyError):
        return math.inf


def corner_with_mean(
    process: PointProcess, reach: Floats, mean: float, shortfall: float = 1e-4
) -> Floats:
    """Return a corner on the diagonal, within reach, whose box has nearly this mean and no more."""

    def corner(side: float) -> Floats:
        return np.sign(reach) * np.minimum(side, np.abs(reach))

    # The mean may rise anywhere, and within a tiny share of that distance, so search by halving.
    low, high, step = 0.0, math.inf, 2.0
    side = 1.0
    for _ in range(200):
        found = _total(process, corner(side))
        low, high = (side, high) if found <= mean else (low, side)
        if 0 <= mean - found < shortfall * mean or high - low <= 2e-16 * low or low > 1e300:
            break
        if low == 0 or high == math.inf:
            side, step = min(max(high / step if low == 0 else low * step, 1e-301), 1e301), step**2
            step = min(step, 1e30)
        else:
            side = math.sqrt(low) * math.sqrt(high) if high > 2 * low else (low + high) / 2
    if low == 0:
        raise ValueError("no box of the process holds a few points within the range of floats")
    return corner(low)


def typical_corners(
    process: PointProcess, window: Floats, levels: Floats, rng: np.random.Generator
) -> Floats:
    """Return corners within a window, whose sides are quantiles of a pilot sample of the points.

    Corners that floats cannot place well, such as those at a pole of the density, are left out.
    """
    box = Box(window)
    size = int(np.clip(_PILOT_POINTS / process.mean(box), 1, 20 * _PILOT_POINTS))
    points = np.abs(process.path_of(runner.realise([process], [box], size, rng), box).points)
    if not len(points):
        return window[None]
    levels = np.broadcast_to(np.reshape(levels, (len(levels), -1)), (len(levels), process.dim))
    sides = [np.quantile(x, shares) for x, shares in zip(points.T, levels.T, strict=True)]
    corners = np.sign(window) * np.column_stack(sides)
    return corners[[is_resolved(process, corner) for corner in corners]]


def rounding_at(process: PointProcess, corner: Floats) -> Floats:
    """Return how far a local corner can move when it is rounded in the sample's own coordinates."""
    local_map = process.local_map
    scale = local_map.scale_in(tuple(np.sign(corner).astype(int).tolist()))
    return 2 * np.spacing(np.abs(local_map.at) + np.abs(corner) * scale) / scale


def is_resolved(process: PointProcess, corner: Floats) -> bool:
    """Return whether rounding a corner leaves the mean of its box as good as unchanged."""
    nearer = np.sign(corner) * np.maximum(np.abs(corner) - 2 * rounding_at(process, corner), 0)
    mean = process.mean(Box(corner))
    return bool(mean - process.mean(Box(nearer)) < 1e-5 * mean)
