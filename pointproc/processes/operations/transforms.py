"""Move a process's points by monotone maps of the local coordinates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from pointproc._util.checks import Booleans, Floats, as_rows
from pointproc._util.frozen import Frozen, cached_property
from pointproc.geometry import Cube, Rectangles, Region, as_region
from pointproc.measures.integration.curved_sets import indicator_of
from pointproc.measures.integration.weights import Weight
from pointproc.numerics.maps import Map, X, as_maps, in_symbols
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.variables import symbols
from pointproc.processes.compensators.filtrations import Filtration
from pointproc.processes.paths.path import Path
from pointproc.processes.point_process import DerivedProcess, PointProcess, as_point_process
from pointproc.processes.process import SetIndexedProcess, Wrapper
from pointproc.processes.simulation.realisations import Realisations
from pointproc.processes.simulation.sources import Realised, Requests

_ZERO = sp.S.Zero


@locked
def transform(process: PointProcess, maps: Mapping[sp.Symbol, Any]) -> PointProcess:
    """Return the process whose points are monotone functions of another's local coordinates.

    Its compensator on a set is the process's on the set's preimage.

    Parameters
    ----------
    process : PointProcess
        The points to move.
    maps : mapping
        From a symbol for each coordinate to a formula in it. Each must keep 0 in place, and be
        strictly monotone on the half-lines that hold points. To move the centre as well, map
        the law with :meth:`Law.mapped`.

    Returns
    -------
    PointProcess
        The moved points, from the same sample.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> t = sp.Symbol("t")
    >>> standard = transform(pp.PoissonLimit(stats.beta(2, 1), at=0), {t: t**2})
    >>> standard.mean(pp.Box(7))
    7.0
    """
    sides = as_point_process(process).signs_of_points
    domains = [(_ZERO if side > 0 else -sp.oo, _ZERO if side < 0 else sp.oo) for side in sides]
    found = as_maps(maps, domains, process.stated_in)
    if any(g(_ZERO) != 0 for g in found):
        raise ValueError(f"each map must keep 0 in place, which {maps} does not")
    return _Transformed(process, _Maps(tuple(found)))


@dataclass(frozen=True)
class _Maps:
    maps: tuple[Map, ...]

    @property
    def inverse(self) -> "_Maps":
        return _Maps(tuple(g.reversed for g in self.maps))

    def __call__(self, points: Floats) -> Floats:
        columns = [g.of_offsets(_ZERO, x, _ZERO) for g, x in zip(self.maps, points.T, strict=True)]
        return np.where(np.isnan(points), np.nan, np.column_stack(columns))

    @locked
    def before(self, f: Weight | None) -> Any:
        x = symbols("x", len(self.maps))
        images = [g.forward.xreplace({X: z}) for g, z in zip(self.maps, x, strict=True)]
        return None if f is None else f.after(self, images)


@dataclass(frozen=True)
class _Preimage(Region):
    region: Region
    maps: _Maps

    @property
    def dim(self) -> int:
        return self.region.dim

    @cached_property
    def rectangles(self) -> Rectangles:
        boxes = self.region.rectangles
        boxes = Rectangles.between(self.maps.inverse(boxes.low), self.maps.inverse(boxes.high))
        return boxes[boxes.solid]

    def holds(self, points: Floats) -> Booleans:
        return self.region.holds(self.maps(points))


def _image(region: Region, maps: _Maps) -> Region:
    """Return where the moved process is defined: also wherever no point can land."""
    everywhere = Cube(np.inf, region.dim)
    return (
        region
        if region == everywhere
        else everywhere - _Preimage(everywhere - region, maps.inverse)
    )


class _MovedPath(Path):
    def __init__(self, path: Path, maps: _Maps, region: Region) -> None:
        self._path, self._maps, self.region, self.latex_name = path, maps, region, path.latex_name

    @property
    def points(self) -> Floats:
        return self._maps(self._path.points)

    def on_sets(self, sets: Sequence[Region], f: Weight | None = None) -> NDArray[Any]:
        return self._path.on_sets([_Preimage(x, self._maps) for x in sets], self._maps.before(f))

    def on_boxes(self, corners: Floats, f: Weight | None = None) -> NDArray[Any]:
        return self._path.on_boxes(self._maps.inverse(corners), self._maps.before(f))


class _Moved(Frozen, Wrapper):
    def __init__(self, process: SetIndexedProcess, maps: _Maps) -> None:
        self.process, self.maps = process, maps

    def back(self, region: Region) -> Region:
        return _Preimage(as_region(region, self.dim), self.maps)

    @cached_property
    def defined_on(self) -> Region:
        return _image(self.process.defined_on, self.maps)

    def mean(self, region: Region) -> float:
        if as_region(region, self.dim).is_curved:
            return self.mean_of(indicator_of(region), region.hull)
        return self.process.mean(self.back(region))

    def mean_of(self, f: Weight, region: Region) -> float:
        if region.is_curved:
            return self.mean_of(indicator_of(region) * f, region.hull)
        return self.process.mean_of(self.maps.before(f), self.back(region))

    def requests(self, regions: Sequence[Region], *, within: bool) -> Requests:
        return self.process.requests(list(map(self.back, regions)), within=within)

    def path_of(self, realised: Realised, region: Region | None) -> Path:
        path = self.process.path_of(realised, region and self.back(region))
        return _MovedPath(path, self.maps, region or self.defined_on)


class _Transformed(DerivedProcess):
    def __init__(self, process: PointProcess, maps: _Maps) -> None:
        self.process, self.maps = process, maps

    @cached_property
    def inner(self) -> _Moved:
        return _Moved(self.process, self.maps)

    @property
    def signs_of_points(self) -> Floats:
        return self.process.signs_of_points * [g.sign for g in self.maps.maps]

    def log_intensity(self, points: ArrayLike) -> Floats:
        local = as_rows(points, self.dim, "points", infinite=False)[0]
        back = self.maps.inverse
        ends = np.array([[float(end) for end in g.domain] for g in back.maps]).T
        inside = ((ends[0] < local) & (local < ends[1])).all(axis=1)
        slopes = sum(g.log_slope(_ZERO, x) for g, x in zip(back.maps, local[inside].T, strict=True))
        logs = np.full(len(local), -np.inf)
        logs[inside] = self.process.log_intensity(back(local[inside])) + slopes
        return logs

    def points_of(self, realised: Realised, region: Region | None) -> Realisations:
        drawn = self.process.points_of(realised, region and self.inner.back(region))
        return drawn.moved_to(self.maps(drawn.points))

    def compensator_under(self, filtration: Filtration | None) -> SetIndexedProcess:
        return _Moved(self.process.compensator_under(filtration), self.maps)

    def __repr__(self) -> str:
        return f"transform({self.process}, {in_symbols(self.maps.maps, 'z')})"
