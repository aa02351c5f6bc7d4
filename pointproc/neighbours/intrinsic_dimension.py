"""The intrinsic dimension of a sample: its local index, pooled over its own points."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pointproc._util.checks import Booleans, Floats, Integers, as_count
from pointproc._util.progress import progress
from pointproc.errors import NoFit
from pointproc.geometry.search.nearest import nearest
from pointproc.inference.dependence import FromRows
from pointproc.inference.samples.near_ties import stand_apart
from pointproc.inference.samples.prepared import PreparedSample
from pointproc.intervals import ConfidenceInterval, each_tail
from pointproc.neighbours import calibration
from pointproc.neighbours.neighbourhoods.evening import more_even
from pointproc.normalisation import Normalisation

_MOST_CENTRES = 2500  # more would cost time, and leave only the bias
_FEWEST_SPACINGS = 4
_GLANCE_AT = 64  # neighbours, to see whether the nearest are copies
_SAME_ROW = 1e-10  # of a column's spread: what sin(0) and sin(100 pi) differ by, and more
_BY_CHANCE = 5e-4  # the share of distinct points that are taken for copies
_MANY_COPIES = 0.05  # the share of rows, above which their clumps' width is known
_SHORT_REACH = 0.2  # the most of a log correction that is trusted
_CLEAR = 3  # steps of a rounded column, within which a sample looks solid
_VARIANCE_NOISE = 7  # about 3.5 standard errors of a log variance, at one centre
_CLUMPED = 1.5  # the first spacings over the later ones; in a Poisson process it is 1
_THINNED_TO = 0.1
_FEWEST_THINNED = 30


@dataclass(frozen=True, eq=False, repr=False)
class Dimension(FromRows):
    """An estimate of the intrinsic dimension; from :func:`dimension`.

    Attributes
    ----------
    estimate : float
        Not rounded to a whole number, and at most the number of columns that vary.
    k : int
        The number of neighbours of each point.
    """

    estimate: float
    _most: float
    k: int
    _relative_error: float
    _relative_bias: float

    _shown = ("estimate", "k")

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return bounds that allow for the noise, and for the bias that edges may leave.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            Bounds on the dimension.
        """
        noise = -special.ndtri(each_tail(confidence_level)) * self._relative_error
        factor = float(np.exp(noise + self._relative_bias))
        return ConfidenceInterval(self.estimate / factor, min(self.estimate * factor, self._most))


@progress("estimating")
def dimension(
    sample: ArrayLike,
    k: int | None = None,
    *,
    scale: ArrayLike | None = None,
    rows: str = "auto",
    groups: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> Dimension:
    """Estimate the dimension of the set that a sample lies on, from the growth of its distances.

    Around each point, the scaled spacings ``i log(r[i + 1] / r[i])`` of its neighbours' distances
    are exponential with mean 1 / d in the Poisson limit. They are averaged over the points for each
    i. Edges and curvature bias that mean more as r grows, so it is extrapolated to r = 0.
    Points that are spread more evenly than at random, such as a grid or a Sobol design, are first
    thinned to a tenth, which brings them close to a Poisson process.

    Parameters
    ----------
    sample : array_like of shape (n, p) or (n,)
        One row for each observation. Repeated rows count once, and constant columns not at all.
    k : int, optional
        The number of neighbours, at least 5. By default 30, or a fifth of a small sample.
    scale : float or array_like of shape (p,), optional
        The length that counts as 1 on each axis. By default it is each column's spread, which
        magnifies a column of faint noise; 1 is the Euclidean distance.
    rows, groups, nan_policy
        As in :func:`density`. Rows that are close in time trace a path, which has dimension 1. So
        where they depend, rows far apart are used, or one of each group.

    Returns
    -------
    Dimension
        The estimate, with its interval.

    References
    ----------
    Levina and Bickel (2004), Maximum likelihood estimation of intrinsic dimension, *NIPS* 17.
    Theiler (1986), Spurious dimension from correlation algorithms applied to limited time-series
    data, *Physical Review A* 34.

    Examples
    --------
    >>> points = np.random.default_rng(0).normal(size=(2000, 3))
    >>> round(dimension(points / np.linalg.norm(points, axis=1, keepdims=True)).estimate, 1)
    2.0
    """
    prepared = PreparedSample.of(sample, None, rows, groups, nan_policy)
    local_map = Normalisation.of(None, prepared.units(scale), prepared.dim)
    points = local_map.to_local(prepared.columns.T)
    if scale is None:
        points = more_even(points, prepared)
    points = points[:, prepared.varies]
    used = _apart(prepared, points)
    if prepared.memory and len(used) < calibration.FEWEST_ON_A_PATH and _is_smooth(points):
        raise NoFit(
            f"the rows trace a smooth path, and only {len(used)} are far apart in time: too few to "
            "tell what it fills. For the dimension of a curve or a mesh, pass rows='independent'"
        )
    inflation = prepared.size / len(used) if _is_dependent(prepared) else 1.0
    step = float(np.linalg.norm(local_map.to_local(prepared.steps[None])))
    ranks, spacings, radii = _spacings(points[used], k, step)
    bias = 0.0
    if _is_regular(ranks, spacings):
        used = _thinned(used)
        ranks, spacings, radii = _spacings(points[used], k, step)
        bias += calibration.THINNING_BIAS
        _refuse_clumps(spacings)
    by_centre = _at_radius_zero(spacings, radii)
    overlap = 1 + (calibration.OVERLAP - 1) * len(spacings) / len(used)
    error, mean = by_centre.std(ddof=1) * np.sqrt(overlap / len(spacings)), by_centre.mean()
    if not mean > 2 * error:
        raise NoFit(
            f"the {len(used)} rows that are distinct and far apart in time are too few for a "
            "dimension this high, or are too tied"
        )
    extent = np.median(np.linalg.norm(points - np.median(points, axis=0), axis=1)) * np.sqrt(mean)
    bias += calibration.EDGE_BIAS * float(radii[0] / extent)
    bias += calibration.CURVATURE_BIAS * float(radii[-1] / extent) ** 2
    # Rounding thickens a set, by a share of the squared distance to the first neighbours used.
    bias += float(step / radii[0]) ** 2
    # The extrapolation may overshoot, most of all in many dimensions, where it is long.
    reach = np.log(spacings[:, :_FEWEST_SPACINGS].mean() / mean)
    bias += max(float(reach) - _SHORT_REACH, float(reach) / 2, 0)
    most = float(points.shape[1])
    return Dimension(
        min(float(1 / mean), most),
        most,
        int(ranks[-1]) + 1,
        error / mean,
        bias,
        n=prepared.size,
        inflation=inflation,
    )


def _spacings(points: Floats, k: int | None, step: float) -> tuple[Integers, Floats, Floats]:
    """Return the neighbours' ranks, scaled spacings and typical radii, clear of any rounding."""
    wanted = min(calibration.DIMENSION_NEIGHBOURS, max(len(points) // 5, _FEWEST_SPACINGS + 1))
    k = as_count(wanted if k is None else k, "k", least=_FEWEST_SPACINGS + 1)
    if k >= len(points):
        raise NoFit(f"k = {k} neighbours need more than the {len(points)} distinct, separate rows")
    logs = _log_distances(points, k)
    ranks, radii = np.arange(1, k), np.exp(logs.mean(axis=0))[1:]
    is_clear = radii > _CLEAR * step
    if is_clear.sum() < _FEWEST_SPACINGS:
        raise NoFit(
            f"the sample is rounded so coarsely that {k} neighbours lie within {_CLEAR} steps, "
            f"which hides its dimension; try k={8 * k}"
        )
    return ranks[is_clear], (ranks * np.diff(logs))[:, is_clear], radii[is_clear]


def _is_regular(ranks: Integers, spacings: Floats) -> bool:
    """Return whether the points are spread more evenly than at random, as on a grid.

    The log ratio of the farthest distance to the nearest then varies less than a sum of
    exponentials would. On a lattice, the spacings' means also jump from one rank to the next.
    """
    centres, log_ratio = len(spacings), spacings @ (1 / ranks)
    at_random = np.sum(1.0 / ranks**2) / np.sum(1 / ranks) ** 2 * log_ratio.mean() ** 2
    least = min(calibration.LEAST_VARIANCE, np.exp(-_VARIANCE_NOISE / np.sqrt(centres)))
    jumps = np.mean(np.diff(spacings.mean(axis=0)) ** 2)
    noise = 2 * spacings.var(axis=0).mean() / centres
    return bool(log_ratio.var() < least * at_random or jumps > calibration.MOST_JUMPS * noise)


def _refuse_clumps(spacings: Floats) -> None:
    """Raise if the first spacings of a thinned sample are far wider than the later ones."""
    first, later = spacings[:, :2].mean(axis=1), spacings[:, 2:].mean(axis=1)
    excess = first - _CLUMPED * later
    if excess.mean() > 2 * excess.std() / np.sqrt(len(excess)):
        raise NoFit(
            "the rows lie in small, tight clumps, so their distances follow no one dimension. "
            "Pass one row of each clump, or name the clumps with groups="
        )


def _thinned(rows: Integers) -> Integers:
    """Return a fixed random share of the rows. Thinning brings any pattern close to Poisson."""
    count = int(_THINNED_TO * len(rows))
    if count < _FEWEST_THINNED:
        raise NoFit(
            f"the {len(rows)} rows that are distinct and far apart in time are spread more evenly "
            f"than at random, as on a grid; that needs {_FEWEST_THINNED / _THINNED_TO:.0f}. "
            "If the rows' order is not one in time, pass rows='independent'"
        )
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), count, replace=False))]


def _at_radius_zero(spacings: Floats, radii: Floats) -> Floats:
    """Return each centre's term of 1 / d: extrapolated in r², or else its nearest spacings' mean.

    Edges and curvature make the spacings grow with r. If they shrink instead, farther neighbours
    lie on another fold of the set, and say nothing of its dimension.
    """
    line = np.linalg.pinv(np.c_[np.ones(len(radii)), (radii / radii[-1]) ** 2])
    extrapolated, nearest_only = spacings @ line[0], spacings[:, :_FEWEST_SPACINGS].mean(axis=1)
    return min(extrapolated, nearest_only, key=np.mean)


def _is_dependent(sample: PreparedSample) -> bool:
    return sample.order.groups is not None or sample.memory > 0


def _is_smooth(path: Floats) -> bool:
    """Return whether a step hardly differs from the last. In a random walk it differs by more."""
    steps, turns = (np.linalg.norm(np.diff(path, order, axis=0), axis=1) for order in (1, 2))
    return bool(np.median(turns) < 0.7 * np.median(steps))


def _apart(sample: PreparedSample, points: Floats) -> Integers:
    """Return the distinct rows, in an order of their own; of dependent rows, a few far apart."""
    rows = np.arange(0, sample.size, 1 + sample.memory // 4)
    if sample.order.groups is not None:
        rows = np.unique(sample.order.groups, return_index=True)[1]
    cells = np.round(points[rows] / _SAME_ROW) + 0.0  # which makes -0.0 and 0.0 alike
    rows = rows[np.unique(cells, axis=0, return_index=True)[1]]
    if points.shape[1] > 1:  # a line stays sorted; otherwise the columns' order must not matter
        from_centre = np.abs(points[rows] - np.median(points, axis=0)).sum(axis=1)
        rows = rows[np.argsort(from_centre, kind="stable")]
    # A glance at some rows saves a search around all of them.
    if len(rows) > 5 and _are_copies(points[rows], 1 + len(rows) // 500).mean() > 0.005:
        return rows[~_are_copies(points[rows], 1)]
    return rows


def _are_copies(points: Floats, step: int) -> Booleans:
    """Return whether every step-th of some distinct points is a rough copy of an earlier one."""
    centres = points[::step]
    flags = np.empty(len(centres), dtype=bool)
    for found in nearest(points, centres, min(max(len(points) // 20, 5), _GLANCE_AT)):
        # In d dimensions, the i-th neighbour is within a ratio r of the next with chance r**(i d).
        spacing = np.median(3 * np.log(found.distances[:, 4] / found.distances[:, 3])) / np.log(2)
        ranks = np.arange(1, found.distances.shape[1] - 1)
        ratio = np.minimum(_BY_CHANCE ** (2 * min(spacing, 1) / (ranks + 1)), 0.1)
        copies = stand_apart(found.distances[:, 1:], ratio)
        reach = np.take_along_axis(found.distances, copies[:, None], axis=1)
        if np.mean(copies > 0) > _MANY_COPIES:  # clumps that lie close together show no gap
            reach = np.maximum(reach, np.quantile(reach[copies > 0], 0.95))
        is_copy = np.linalg.norm(found.offsets, axis=0) <= reach * (1 + 1e-6)
        flags[found.centres] = (is_copy & (found.rows < step * found.centres[:, None])).any(axis=1)
    return flags


def _log_distances(points: Floats, k: int) -> Floats:
    """Return those from some of the points to their k nearest others."""
    centres = points[:: 1 + (len(points) - 1) // _MOST_CENTRES]
    logs = np.empty((len(centres), k))
    for found in nearest(points, centres, k + 1):
        logs[found.centres] = np.log(found.distances[:, 1:])
    return logs
