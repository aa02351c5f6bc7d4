"""The Poisson limit at a point, estimated from a sample."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pointproc._util import drawing
from pointproc._util.checks import Floats, as_count, as_rows, one_or_many, require_same_order
from pointproc._util.frozen import cached_property
from pointproc.errors import NoFit
from pointproc.inference.dependence import FromRows
from pointproc.inference.nearest_points import NearestPoints
from pointproc.inference.ray_measure import RayMeasure
from pointproc.inference.samples.prepared import PreparedSample
from pointproc.inference.samples.selection import Surroundings
from pointproc.inference.thresholds import count_before_bend
from pointproc.intervals import ConfidenceInterval
from pointproc.numerics.evaluation.logspace import from_log
from pointproc.processes import PoissonProcess

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FEWEST_IN_SHAPE = 3  # points in the largest box of a shape that the window holds


@dataclass(frozen=True, eq=False, repr=False)
class LimitFit(FromRows):
    """A Poisson limit that was fitted by :func:`fit_limit`: the data's :class:`PoissonLimit`.

    Attributes
    ----------
    at : ndarray of shape (d,)
        The centre.
    window : ndarray of shape (d,)
        The half-sides of the box around it that the kth point bounds.
    offsets : ndarray of shape (k - 1, d)
        The points inside that box, nearest first, after y → -1/y on each infinite axis.
    """

    at: Floats
    window: Floats
    offsets: Floats
    _points: NearestPoints

    _shown = ("index", "k", "n")

    @property
    def k(self) -> int:
        """The number of points that the fit rests on."""
        return len(self._points) + 1

    @cached_property
    def index(self) -> float:
        """The estimate ``(k - 2) / sum(log(r_k / r_i))``, which is unbiased in the limit."""
        return float(np.exp(self._points.pivot().log_estimate))

    @property
    def constant(self) -> float:
        """The c for which the cube of half-side h has mass ``c h**index``, in the orthants used."""
        return float(from_log(self._log_constant))

    @cached_property
    def _log_constant(self) -> float:
        cube = np.ones(len(self.at))
        return float(special.logsumexp(self._log_by_point(-cube, cube)))

    @cached_property
    def _rays(self) -> RayMeasure:
        """The fitted law, over the window's mass, as offsets from the centre."""
        shares = self._points.distances / self._points.radius
        return RayMeasure(self.offsets / shares[:, None], self.index)

    def _log_by_point(self, low: Floats, high: Floats) -> Floats:
        """Return what each point adds to a box's mass, if enough of them lie in its direction."""
        if np.isinf(extents := np.maximum(-low, high) / self.window).any():
            raise ValueError("the limit gives the masses of bounded boxes only")
        fits = extents.max()
        inside = ((low / fits <= self.offsets) & (self.offsets <= high / fits)).all(axis=1).sum()
        if inside < min(_FEWEST_IN_SHAPE, len(self.offsets)):
            raise NoFit(
                f"only {inside} of the k = {self.k} points lie in a box of the shape from {low} to "
                f"{high}, since the window's half-sides are {self.window}. Use a larger k, "
                "another orthant, or columns in like units"
            )
        log_window = math.log(len(self._points) / self.n)
        return self._rays.log_by_ray(low[None], high[None])[0] + log_window

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return equal-tailed bounds on the index, which are exact in the Poisson limit.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            The quantiles of Gamma(k - 1), over ``sum(log(r_k / r_i))``.
        """
        return self._points.index_interval(confidence_level)

    def log_mass(self, offset: ArrayLike) -> Any:
        """Return the log probability of the box from the centre to an offset, however small.

        Parameters
        ----------
        offset : array_like of shape (d,) or (m, d)
            The signed sides, as for :meth:`Law.log_mass`. The box must lie in the ``window``.

        Returns
        -------
        float or ndarray of shape (m,)
            The estimate.
        """
        boxes, single = self._boxes(offset)
        logs = [special.logsumexp(self._log_by_point(*box)) for box in boxes]
        return one_or_many(np.array(logs), single)

    def mass(self, offset: ArrayLike) -> Any:
        """Return the exponential of :meth:`log_mass`.

        Parameters
        ----------
        offset : array_like of shape (d,) or (m, d)
            The signed sides.

        Returns
        -------
        float or ndarray of shape (m,)
            The estimated probability.
        """
        logs = self.log_mass(offset)
        return one_or_many(from_log(np.atleast_1d(logs)), np.ndim(logs) == 0)

    def mass_interval(
        self, offset: ArrayLike, confidence_level: float = 0.95
    ) -> ConfidenceInterval:
        """Return bounds on :meth:`mass`, which allow for the count, the directions and the index.

        Parameters
        ----------
        offset : array_like of shape (d,) or (m, d)
            The signed sides.
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            Numbers for one box, and arrays for several.
        """
        boxes, single = self._boxes(offset)
        ends = np.array([self._log_bounds(*box, confidence_level) for box in boxes]).reshape(-1, 2)
        return ConfidenceInterval(*(one_or_many(np.exp(end), single) for end in ends.T))

    def _log_bounds(self, low: Floats, high: Floats, confidence_level: float) -> Floats:
        """Treat the weighted points as a count, carried inwards by their mean fall in log mass."""
        logs = self._log_by_point(low, high)
        weights = special.softmax(logs)
        count, used = 1 / (weights @ weights), weights > 0
        fall = -weights[used] @ (logs[used] + math.log(self.n))
        ends = self._points.log_bounds(count, fall / (self.k - 2), confidence_level)
        shift = special.logsumexp(logs) - (math.log(count / self.n) - fall)
        return np.minimum(np.add(ends, shift), 0)

    def _boxes(self, offset: ArrayLike) -> tuple[list[tuple[Floats, Floats]], bool]:
        corners, single = as_rows(offset, len(self.at), "offset")
        if (corners * np.sign(self.at) * np.isinf(self.at) > 0).any():
            raise ValueError("from +inf, y > 1 / h is the offset -h; from -inf, y < -1 / h is +h")
        if (np.abs(corners) > self.window * (1 + 1e-9)).any() or not corners.all():
            raise ValueError(
                f"the fit holds for boxes with volume within {self.window} of the centre; for a "
                "larger box, count its points"
            )
        return [(np.minimum(x, 0), np.maximum(x, 0)) for x in corners], single

    def scale(self, n: int) -> float:
        """Return the half-side of the cube that holds one of n points on average.

        Parameters
        ----------
        n : int
            A sample size.

        Returns
        -------
        float
            ``(n constant)**(-1 / index)``.
        """
        log_expected = math.log(as_count(n, "n", least=1)) + self._log_constant
        return math.exp(-log_expected / self.index)

    @cached_property
    def process(self) -> PoissonProcess:
        """The fitted limit, in local coordinates, with one point in the unit cube on average."""
        unit = math.exp((math.log(len(self._points) / self.n) - self._log_constant) / self.index)
        return PoissonProcess(RayMeasure(self._rays.points / unit, self.index))

    def residuals(self) -> Floats:
        """Return the fitted compensator's gaps between successive points, nearest first.

        Returns
        -------
        ndarray of shape (k - 1,)
            Under the limit they are nearly independent and standard exponential.
        """
        counts = self.k * (self._points.distances / self._points.radius) ** self.index
        return np.diff(counts, prepend=0)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the fitted W(t) as :meth:`PoissonLimit.plot` draws the true one.

        The first side of the box runs from 0 to 3, and the others stay at 1, in the orthant that
        holds the most points.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; pass that of ``limit.plot()`` to compare the two.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        orthants, counts = np.unique(np.where(self.offsets < 0, -1, 1), axis=0, return_counts=True)
        t = np.ones((121, len(self.at)))
        t[:, 0] = np.linspace(0, 3, len(t))
        corners = np.vstack([t, np.ones(len(self.at))]) * orthants[counts.argmax()]
        self._log_by_point(*np.sort([0 * corners[-1], corners[-1]], axis=0))  # may refuse the cube
        by_ray = self._rays.log_by_ray(np.minimum(corners, 0), np.maximum(corners, 0))
        *logs, log_unit = special.logsumexp(by_ray, axis=1)
        ax = drawing.mass_ratio_axes(ax, len(self.at))
        drawing.curve(ax, t[:, 0], np.exp(np.array(logs) - log_unit), f"fitted, $k$ = {self.k}")
        ax.legend(frameon=False)
        return ax

    def plot_counts(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the count in a box against its size, as observed and as fitted.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes, which are logarithmic, so that a power law is a line.
        """
        shares = self._points.distances / self._points.radius
        ax = drawing.axes(ax, "share of the window's sides", "points in the box")
        fitted = len(shares) * np.unique(shares) ** self.index
        within_one = replace(self._points, distances=shares, radius=1.0)
        return within_one.plot_counts(ax, fitted, f"fitted, index {self.index:.2f}")


def fit_limit(
    sample: ArrayLike,
    at: ArrayLike,
    k: int | None = None,
    *,
    orthant: ArrayLike | None = None,
    scale: ArrayLike | None = None,
    rows: str = "auto",
    groups: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> LimitFit:
    """Estimate the Poisson limit at a centre, from the k points that are nearest to it.

    If the box of sides h t has a mass near ``constant * h**index * W(t)``, the points' distances
    r give the index, their number the constant, and their directions W. A distance is the
    largest coordinate, in units of each column's spread.

    Parameters
    ----------
    sample : array_like of shape (n, d) or (n,)
        One row for each observation. Rounded columns are recognised, and spread over their cells.
    at : number or sequence of d numbers
        The centre. An infinite coordinate is first mapped by y → -1/y, so a tail ``y**-a`` has
        index a. A point of the sample that lies at the centre is left out.
    k : int, optional
        At least 3. By default it is well short of where the distances stop following a power.
    orthant : +1, -1 or a tuple of them, optional
        Use only the points on that side, as :meth:`Law.rate` does. By default, all of them.
    scale : float or array_like of shape (d,), optional
        The length that counts as 1 on each axis, in place of its spread.
    rows : {"auto", "independent", "serial"}
        Whether the rows' order is one in time. By default, intervals widen if the nearest points
        cluster significantly in it, unless the table is sorted by one of its columns.
    groups : array_like of shape (n,), optional
        A label for each row, where rows depend within groups and not in time.
    nan_policy : {"raise", "omit"}
        With "omit", incomplete rows are dropped, and the others keep their order.

    Returns
    -------
    LimitFit
        With the index and its interval, the constant, masses beyond the data, and the process.

    Raises
    ------
    NoFit
        If the points are too few, or too tied.

    References
    ----------
    Hill (1975), A simple general approach to inference about the tail of a distribution,
    *Annals of Statistics* 3. Weissman (1978), Estimation of parameters and large quantiles based
    on the k largest observations, *JASA* 73.

    Examples
    --------
    >>> sample = np.random.default_rng(0).beta(3, 1, size=20_000)  # the mass below h is h**3
    >>> fit = fit_limit(sample, at=0)
    >>> low, high = fit.mass_interval(0.001)
    >>> round(fit.index), low < 1e-9 < high
    (3, True)
    """
    require_same_order(sample, at, "at")
    prepared = PreparedSample.of(sample, None, rows, groups, nan_policy)
    around = Surroundings.of(prepared, at, orthant, scale, is_cube=True)
    if k is None:
        nearer_half = np.sort(around.distances)[: len(around.distances) // 2]
        k = count_before_bend(nearer_half) if len(nearer_half) > 3 else 3
    points, offsets = around.nearest(as_count(k, "k", least=3))
    return LimitFit(
        around.centre,
        points.radius * around.units,
        offsets,
        points,
        n=points.n,
        inflation=points.inflation,
    )
