"""Stand in for a process that may have no exact mean, so that the checks can still be placed."""

import math
from collections.abc import Sequence

import numpy as np

from pointproc._util.checks import Floats
from pointproc.errors import TooLarge
from pointproc.geometry import Box, Region, orthants
from pointproc.processes import PointProcess
from pointproc.processes.point_process import DerivedProcess
from pointproc.processes.simulation import runner

_ENOUGH = 60  # points in one replication's window
_SCOUTS, _REPLICATIONS = 8, 40
_FIRST_SIDE, _LAST_SIDE = 1e-30, 1e30
_DESERTED = 100  # times the farthest point: a window that long has seen the process end


class Piloted(DerivedProcess):
    """The same points, with a rough mean from a pilot sample. Past its windows it is infinite."""

    def __init__(self, process: PointProcess, domain: Region, rng: np.random.Generator) -> None:
        self.process, self._windows, found = process, [], []
        for orthant in orthants(process.dim):
            if (process.signs_of_points * orthant >= 0).all() and orthant in domain.reach:
                corner, has_ended = _scout(process, domain.reach[orthant], rng)
                self._windows.append(Box(domain.reach[orthant] if has_ended else corner))
                found.append(_points(process, corner, _REPLICATIONS, rng))
        self._pilot = np.concatenate([np.empty((0, process.dim)), *found])

    def mean(self, region: Region) -> float:
        if not _within(region, self._windows):
            return math.inf
        return float(region.holds(self._pilot).sum() / _REPLICATIONS)

    def __repr__(self) -> str:
        return repr(self.process)


def _within(region: Region, windows: Sequence[Box]) -> bool:
    return all(any(corner in window for window in windows) for corner in region.reach.values())


def _points(process: PointProcess, corner: Floats, size: int, rng: np.random.Generator) -> Floats:
    box = Box(corner)
    return process.path_of(runner.realise([process], [box], size, rng), box).points


def _scout(process: PointProcess, reach: Floats, rng: np.random.Generator) -> tuple[Floats, bool]:
    """Return a window with enough points, and whether it has all. It grows slowly, as they may."""
    side, corner = _FIRST_SIDE, np.sign(reach) * _FIRST_SIDE
    while side < _LAST_SIDE:
        wider = np.sign(reach) * np.minimum(side, np.abs(reach))
        try:
            points = np.abs(_points(process, wider, _SCOUTS, rng))
        except TooLarge:
            return corner, False
        corner = wider
        if len(points) >= _ENOUGH * _SCOUTS:
            return corner, False
        if (corner == reach).all() or (len(points) > 3 and _DESERTED * points.max() < side):
            break
        side *= 1.4 if len(points) else 4
    return corner, True
