"""The path of a point process: counts, nearest distances and kernel sums over its points."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointproc._util.checks import (
    Booleans,
    Floats,
    as_count,
    as_floats,
    as_rows,
    as_sample,
)
from pointproc._util.chunks import chunks
from pointproc._util.frozen import cached_property
from pointproc.errors import TooLarge
from pointproc.geometry import Box, Cube, Rectangles, Region, by_orthant, sum_in_boxes
from pointproc.geometry.kernels import KernelLike, as_kernel, log_kernel_sums
from pointproc.geometry.search.windows import Pairs, Windows
from pointproc.measures.integration.weights import Weight
from pointproc.normalisation import Normalisation, Scale
from pointproc.processes.paths import path_plots
from pointproc.processes.paths.path import Path
from pointproc.processes.simulation.realisations import Realisations

if TYPE_CHECKING:
    from matplotlib.axes import Axes


SHOWN = "marks"  # the name, among a realisation's marks, of those that a path shows


class PointPath(Path):
    """A sample, seen from a centre at a scale. It needs no law.

    Parameters
    ----------
    sample : array_like of shape (n, d) or (n,)
        The points y, in original coordinates.
    at : number, sequence of numbers or Normalisation, optional
        The centre; by default the origin.
    scale : float, sequence of floats, or mapping from orthant to either
        The local coordinates are ``(y - at) / scale``.
    marks : array_like of shape (n, q) or (n,), optional
        Further values of each point, which no map changes.

    Examples
    --------
    >>> path = PointPath([0, 1, 4], at=2, scale=0.5)
    >>> path.points.ravel(), path(Box(-3)), path([-5, 1, 5])
    (array([-4., -2.,  4.]), 1, array([2, 0, 1]))
    """

    latex_name = "N"

    def __init__(
        self,
        sample: ArrayLike,
        at: Any = None,
        scale: Scale = 1.0,
        *,
        marks: ArrayLike | None = None,
    ) -> None:
        points = as_sample(sample)
        local_map, drawn = Normalisation.of(at, scale, points.shape[1]), Realisations.of(points)
        if marks is not None:
            if len(values := as_sample(marks)) != len(points):
                raise ValueError(f"there are {len(points)} points, but {len(values)} marks")
            drawn = drawn.marked(SHOWN, values)
        offsets = local_map.from_original(drawn.offsets(local_map.origin))
        self._drawn = drawn.moved_to(local_map.to_local(offsets))
        self.region = local_map.domain(
            lambda: [signs for signs, _ in by_orthant(offsets)],
            lambda signs: bool((offsets * signs > 0).all(axis=1).any()),
        )
        self._is_whole = True

    @classmethod
    def of(cls, drawn: Realisations, region: Region, *, is_whole: bool) -> "PointPath":
        """Return the path of local points, which are known on a region or, if whole, everywhere."""
        path = cls.__new__(cls)
        path._drawn, path.region, path._is_whole = drawn, region, is_whole
        return path

    @cached_property
    def _local(self) -> Floats:
        return self._drawn.points

    @cached_property
    def points(self) -> Floats:
        """The points in the region, in local coordinates, of shape ``(n, d)``. Read-only."""
        located = self._local[self._drawn.placeholders :]
        keeps = self._keeps(located)
        points = located[:] if keeps.all() else located.compress(keeps, axis=0)
        points.flags.writeable = False
        return points

    @property
    def marks(self) -> Floats:
        """The marks of ``points``, of shape ``(n, q)``; q is 0 unless the path was given some."""
        marks = self._drawn.marks.get(SHOWN, np.empty((len(self._drawn), 0)))
        first = self._drawn.placeholders
        return marks[first:][self._keeps(self._local[first:])]

    def on_sets(self, sets: Sequence[Region], f: Weight | None = None) -> NDArray[Any]:
        def shares(region: Region) -> NDArray[Any]:
            inside = region.holds(self._local)
            if f is None:
                return inside
            values = np.zeros(len(inside))
            values[inside] = f(self._local[inside])
            return values

        parts = []
        for some in chunks(len(sets), 2**22 // max(1, len(self._local))):
            by_point = np.array([shares(region) for region in sets[some]]).T
            parts.append(self._drawn.total(by_point))
        totals = np.hstack(parts)
        if f is None and totals.max(initial=0) >= 2.0**63:
            raise TooLarge("a count is past the limit of 2^63; use a smaller set")
        return totals.astype(np.int64) if f is None else totals

    def _on_curved(self, region: Region, f: Weight | None) -> NDArray[Any]:
        return self.on_sets([region], f)

    def on_boxes(self, corners: Floats, f: Weight | None = None) -> NDArray[Any]:
        keeps = self._known.holds if self.region.is_curved else self._keeps
        if self.dim == 1 and self._drawn.size > 1 and f is None:
            located = self._local[self._drawn.placeholders :]
            return self._counts_on_line(
                np.where(keeps(located), located[:, 0], np.nan), corners[:, 0]
            )
        parts = (self._local[rows] for rows in self._drawn.located_rows())
        present = (points[keeps(points)] for points in parts)
        return np.array([sum_in_boxes(x, corners, None if f is None else f(x)) for x in present])

    def _counts_on_line(self, points: Floats, t: Floats) -> NDArray[Any]:
        """Count for all the replications at once. A point at NaN lies in no interval."""
        counts = np.empty((self._drawn.size, len(t)), dtype=np.int64)
        for (sign,), columns in by_orthant(t[:, None]):
            ticks, ranks = np.unique(sign * t[columns], return_inverse=True)
            slots = np.where(sign * points >= 0, np.searchsorted(ticks, sign * points), len(ticks))
            slots += (len(ticks) + 1) * self._drawn.replication
            found = np.bincount(slots, minlength=len(counts) * (len(ticks) + 1))
            counts[:, columns] = found.reshape(len(counts), -1).cumsum(axis=1)[:, ranks]
        return counts

    def _keeps(self, points: Floats) -> Booleans:
        return ~np.isnan(points[:, 0]) if self._is_whole else self.region.holds(points)

    def nearest_distances(self, k: int) -> Floats:
        """Return the k smallest Euclidean distances from the centre, in local coordinates.

        A simulated path must reach that far in every orthant that its region enters.

        Parameters
        ----------
        k : int
            How many.

        Returns
        -------
        ndarray of shape (k,)
            In increasing order.

        Examples
        --------
        >>> PointPath([0, 1, 4], at=2).nearest_distances(3)
        array([1., 2., 2.])
        """
        if (k := as_count(k, "k", least=1)) > len(self.points):
            raise ValueError(f"k = {k} is more than the n = {len(self.points)} points of the path")
        distances = np.hypot.reduce(np.abs(self.points), axis=1)
        nearest = np.sort(np.partition(distances, k - 1)[:k])
        for orthant in [] if self._is_whole else self.region.reach:
            self._observed(Box(nearest[-1] * np.array(orthant)))
        if (
            self.region.is_curved
            and (np.hypot.reduce(np.abs(self._local), axis=1) < nearest[-1]).sum() >= k
        ):
            raise ValueError(f"some of the nearest points lie outside {self.region}")
        return nearest

    def log_kernel_sums(
        self,
        places: ArrayLike,
        radius: ArrayLike = 1.0,
        *,
        kernel: KernelLike = "cosine",
        log_weights: ArrayLike | None = None,
    ) -> Floats:
        """Return the log of ``∫ K(|z - x| / radius) w(z) dN(z)`` at each place x.

        Parameters
        ----------
        places : array_like of shape (m, d)
            In local coordinates.
        radius : float or array_like of shape (m,)
            The kernel's reach, for all places or for each.
        kernel : str or callable
            A name in ``pointproc.geometry.kernels.KERNELS``, where K(0) = 1, or a function of
            distances between 0 and 1.
        log_weights : array_like of shape (n,) or (k, n), optional
            The log of w at each of ``points``. By default w is 1.

        Returns
        -------
        ndarray of shape (m,) or (k, m)
            Minus infinity where a window is empty.

        Examples
        --------
        >>> np.exp(PointPath([0, 1, 4]).log_kernel_sums([0, 0.5, 9], radius=2)).round(4)
        array([1.5   , 1.7071, 0.    ])
        """
        n = len(self.points)
        logs = np.zeros(n) if log_weights is None else log_weights
        logs = as_floats(logs, "log_weights", infinite=True)
        if logs.ndim not in (1, 2) or logs.shape[-1] != n or (logs == np.inf).any():
            raise ValueError(f"log_weights must have shape ({n},) or (k, {n}), and be below +inf")
        balls = self._balls(places, radius)
        sums = log_kernel_sums(self._windows, *balls, as_kernel(kernel), np.atleast_2d(logs))
        return sums if logs.ndim == 2 else sums[0]

    def pairs_within(self, places: ArrayLike, radius: ArrayLike = 1.0) -> Iterator[Pairs]:
        """Yield, in batches, the ``points`` within a radius of each place, for other local fits."""
        return self._windows.pairs(*self._balls(places, radius))

    @cached_property
    def _windows(self) -> Windows:
        return Windows(self.points)

    def _balls(self, places: ArrayLike, radius: ArrayLike) -> tuple[Floats, Floats]:
        """Return checked centres and radii, whose enclosing cubes were observed."""
        centres, _ = as_rows(places, self.dim, "places", infinite=False)
        radii = as_floats(radius, "radius")
        if radii.shape not in ((), (len(centres),)) or (radii <= 0).any():
            raise ValueError("radius must be one positive number, or one for each place")
        cubes = Rectangles(centres - radii[..., None], centres + radii[..., None])
        if self.region != Cube(np.inf, self.dim) and not self.region.covers(cubes).all():
            raise ValueError(f"a window reaches outside the observed region, {self.region}")
        return centres, radii

    def plot(self, ax: "Axes | None" = None, *, counts: bool = False) -> "Axes":
        """Draw the points in their window; with ``counts``, or on a line, the count on [0, t].

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.
        counts : bool
            Whether to draw the count in the plane too.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        return super().plot(ax) if counts or self.dim != 2 else path_plots.window(self, ax)
