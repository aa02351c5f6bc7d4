"""Paths: single realisations, which are callable on sets."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from pointproc._util.checks import (
    Floats,
    as_rows,
    one_or_many,
)
from pointproc._util.progress import progress
from pointproc.geometry import Box, Cube, Rectangles, Region, as_region
from pointproc.measures.integration.curved_sets import indicator_of
from pointproc.measures.integration.weights import Weight, as_weight
from pointproc.processes.paths import path_plots

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Path(ABC):
    """One realisation of a process, in local coordinates.

    Attributes
    ----------
    region : Region
        Where it was observed. A set that reaches outside is an error.
    latex_name : str
        What its plots call it.
    stated_in : tuple of sympy.Symbol
        The symbols that the process's law was stated in, which :meth:`integrate` recognises.
    """

    region: Region
    latex_name: str
    stated_in: tuple[sp.Symbol, ...] = ()

    @abstractmethod
    def on_sets(self, sets: Sequence[Region], f: Weight | None = None) -> NDArray[Any]:
        """Return each replication's value on each set, or its integral of f there.

        Parameters
        ----------
        sets : sequence of Region
            The sets, in local coordinates.
        f : Weight, optional
            A function of local points; by default, 1.

        Returns
        -------
        ndarray of shape (replications, len(sets))
            The values.
        """

    @abstractmethod
    def on_boxes(self, corners: Floats, f: Weight | None = None) -> NDArray[Any]:
        """Return the same for many boxes.

        Parameters
        ----------
        corners : ndarray of shape (m, d)
            The far corner of each box.
        f : Weight, optional
            A function of local points; by default, 1.

        Returns
        -------
        ndarray of shape (replications, m)
            The values.
        """

    def on_any_sets(self, sets: Sequence[Region], f: Weight | None = None) -> NDArray[Any]:
        """Return :meth:`on_sets`, also for curved sets, which count through their indicators.

        Parameters
        ----------
        sets : sequence of Region
            The sets, in local coordinates.
        f : Weight, optional
            A function of local points; by default, 1.

        Returns
        -------
        ndarray of shape (replications, len(sets))
            The values.
        """
        if not any(region.is_curved for region in sets):
            return self.on_sets(sets, f)
        return np.hstack(
            [self._on_curved(x, f) if x.is_curved else self.on_sets([x], f) for x in sets]
        )

    def _on_curved(self, region: Region, f: Weight | None) -> NDArray[Any]:
        return self.on_sets([region.hull], indicator_of(region) * f)

    @property
    @abstractmethod
    def points(self) -> Floats:
        """The points in the region, in local coordinates, of shape ``(n, d)``."""

    @property
    def dim(self) -> int:
        """The dimension d."""
        return self.region.dim

    @progress("computing")
    def __call__(self, where: Region | Sequence[Region] | ArrayLike) -> Any:
        """Return the value on a set, on a list of sets, or on the boxes [0, t].

        Parameters
        ----------
        where : Region, sequence of Region, or array_like of shape (d,) or (m, d)
            An array holds the corners t.

        Returns
        -------
        float or ndarray of shape (m,)
            Whole numbers, for a count of points.
        """
        values, single = self.by_replication(where)
        return one_or_many(values[0], single)

    def by_replication(
        self, where: Region | Sequence[Region] | ArrayLike
    ) -> tuple[NDArray[Any], bool]:
        """Return every replication's values, and whether a single one was asked for."""
        if isinstance(where, Region):
            return self.on_any_sets([self._observed(where)]), True
        if isinstance(where, list | tuple) and any(isinstance(x, Region) for x in where):
            return self.on_any_sets([self._observed(region) for region in where]), False
        corners, single = as_rows(where, self.dim, "corners")  # type: ignore[arg-type]
        if not (inside := self._known.covers(Rectangles.between(corners))).all():
            self._observed(Box(corners[~inside][0]))
        return self.on_boxes(corners), single

    def integrate(self, f: Any, region: Region | None = None) -> float:
        """Return the integral of f against the path; for points, the sum of f over them.

        Parameters
        ----------
        f : sympy.Expr, Region or callable
            As for :func:`integral`.
        region : Region, optional
            Where to integrate; by default, wherever the path was observed.

        Returns
        -------
        float
            The integral.

        Examples
        --------
        >>> from pointproc import PointPath
        >>> PointPath([[1, 2], [3, 4]]).integrate(lambda z: z[:, 0] * z[:, 1])
        14.0
        """
        where = self.region if region is None else self._observed(region)
        if isinstance(f, Region):
            return float(self.on_any_sets([where & f])[0, 0])
        return float(self.on_any_sets([where], as_weight(f, self.dim, self.stated_in))[0, 0])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the value on [0, t] against t, with the points, in one or two dimensions.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        return path_plots.values(self, ax)

    @property
    def _known(self) -> Region:
        """Where its values are known. A curved set is simulated on all of its hull."""
        return self.region.hull

    def _observed(self, region: object) -> Region:
        checked = as_region(region, self.dim)
        if not self._known.covers(checked.hull.rectangles).all():
            raise ValueError(f"{checked} reaches outside the observed region, {self.region}")
        return checked

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with {len(self.points)} points on {self.region}>"


class CombinedPath(Path):
    """The path of a sum or difference.

    Attributes
    ----------
    terms : tuple of (float, Path)
        Each term's coefficient and path, all from one realisation.
    """

    def __init__(self, terms: Sequence[tuple[float, Path]]) -> None:
        self.terms = tuple(terms)
        self.region = reduce(common_region, (path.region for _, path in terms))
        names = [_coefficient(weight) + path.latex_name for weight, path in terms]
        self.latex_name = " ".join(names).removeprefix("+ ")

    @property
    def points(self) -> Floats:
        """The points of all the terms, each set of them once."""
        found: list[Floats] = []
        for _, path in self.terms:
            if not any(np.array_equal(path.points, points) for points in found):
                found.append(path.points)
        return np.concatenate(found)

    def _combine(self, value: Callable[[Path], Any]) -> Any:
        return sum(weight * value(path) for weight, path in self.terms)

    def on_sets(self, sets: Sequence[Region], f: Weight | None = None) -> NDArray[Any]:
        return self._combine(lambda path: path.on_sets(sets, f))

    def _on_curved(self, region: Region, f: Weight | None) -> NDArray[Any]:
        return self._combine(lambda path: path.on_any_sets([region], f))

    def on_boxes(self, corners: Floats, f: Weight | None = None) -> NDArray[Any]:
        return self._combine(lambda path: path.on_boxes(corners, f))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the value on [0, t] against t; on a line, with each term beside it."""
        return path_plots.values(self, ax, [path for _, path in self.terms])


class WeightedPath(Path):
    """The path whose value on a set is the integral of a function against another path."""

    def __init__(self, path: Path, weight: Weight, symbol: str) -> None:
        self._path, self._weight, self.latex_name, self.region = path, weight, symbol, path.region

    @property
    def points(self) -> Floats:
        return self._path.points

    def on_sets(self, sets: Sequence[Region], f: Weight | None = None) -> NDArray[Any]:
        return self._path.on_sets(sets, self._weight * f)

    def on_boxes(self, corners: Floats, f: Weight | None = None) -> NDArray[Any]:
        return self._path.on_boxes(corners, self._weight * f)


class RestrictedPath(Path):
    """The path whose value on a set is another's, on the part of it within a fixed set."""

    def __init__(self, path: Path, part: Region, region: Region) -> None:
        self._path, self._part, self.region, self.latex_name = path, part, region, path.latex_name

    @property
    def points(self) -> Floats:
        return self._path.points

    def on_sets(self, sets: Sequence[Region], f: Weight | None = None) -> NDArray[Any]:
        return self._path.on_sets([region & self._part for region in sets], f)

    def on_boxes(self, corners: Floats, f: Weight | None = None) -> NDArray[Any]:
        return self.on_sets([Box(corner) for corner in corners], f)


def common_region(one: Region, other: Region) -> Region:
    """Return the intersection, as one of the two if it is."""
    if other in (one, Cube(np.inf, one.dim)) or other.covers(one.rectangles).all():
        return one
    return other if one.covers(other.rectangles).all() else one & other


def _coefficient(weight: float) -> str:
    sign = "- " if weight < 0 else "+ "
    return sign if abs(weight) == 1 else f"{sign}{abs(weight):.3g}"
