"""A plain function ``candidate(sample, t)``, as a process that reads another's points."""

import itertools
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointproc._util.checks import Floats, as_floats
from pointproc.geometry import Box, Rectangles, Region
from pointproc.measures.integration.weights import Weight
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes import Path, PointProcess, Request
from pointproc.processes.process import Wrapper
from pointproc.processes.simulation.partition import patches
from pointproc.processes.simulation.sources import Realised, Requests


def samples_of(realised: Realised) -> list[Floats]:
    """Return each replication's sample, as ``observe`` would take it."""
    ordered = sorted(realised, key=lambda source: source.size is None)
    parts = [
        [points[rows] for rows in drawn.located_rows()]
        for drawn in map(realised.__getitem__, ordered)
        for points in [drawn.points]
        if len(drawn.replication) or drawn is realised[ordered[0]]
    ]
    return [np.concatenate(sample) for sample in zip(*parts, strict=True)]


class Guess(Wrapper):
    """The process that has the function's values on boxes.

    Of a process with no fixed size, it is shown the points near the boxes and in any ``bulk``.
    """

    def __init__(
        self,
        process: PointProcess,
        function: Callable[[Floats, Floats], Any],
        bulk: Sequence[Box] = (),
    ) -> None:
        self.process, self.function, self.bulk = process, function, tuple(bulk)

    def requests(self, regions: Sequence[Region], *, within: bool) -> Requests:
        boxes = [Box(corner) for region in regions for corner in region.reach.values()]
        for source, wanted, marks in self.process.requests([*boxes, *self.bulk], within=True):
            whole = patches(Centre.origin(source.dim), Rectangles.whole(source.dim), located=True)
            yield Request(source, wanted if source.size is None else whole, marks)

    def path_of(self, realised: Realised, region: Region | None) -> Path:
        return _GuessPath(self.function, samples_of(realised), region or self.defined_on)


class _GuessPath(Path):
    latex_name = r"\Lambda"

    def __init__(
        self, function: Callable[[Floats, Floats], Any], samples: list[Floats], region: Region
    ) -> None:
        self._function, self._samples, self.region = function, samples, region

    @property
    def points(self) -> Floats:
        return self._samples[0]

    def on_boxes(self, corners: Floats, f: Weight | None = None) -> NDArray[Any]:
        values = [[self._function(x.copy(), t.copy()) for t in corners] for x in self._samples]
        return as_floats(values, "the candidate's result").reshape(len(self._samples), len(corners))

    def on_sets(self, sets: Sequence[Region], f: Weight | None = None) -> NDArray[Any]:
        @cache
        def on_box(corner: tuple[float, ...]) -> Floats | float:
            return self.on_boxes(np.array([corner]))[:, 0] if all(corner) else 0.0

        values = np.zeros((len(self._samples), len(sets)))
        for column, region in zip(values.T, sets, strict=True):
            for near, far in zip(region.rectangles.near, region.rectangles.far, strict=True):
                for is_near in itertools.product((False, True), repeat=self.dim):
                    column += (-1) ** sum(is_near) * on_box(tuple(np.where(is_near, near, far)))
        return values
