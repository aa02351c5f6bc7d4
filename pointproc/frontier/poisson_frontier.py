"""The frontier from the likelihood of the points near it."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from pointproc._util.checks import Floats, as_floats
from pointproc.errors import TooLarge
from pointproc.frontier import frontier_plots
from pointproc.frontier.base import Frontier
from pointproc.frontier.posterior.fitting import fit_curve
from pointproc.frontier.posterior.link import Link
from pointproc.frontier.posterior.shapes import MonotoneTable, bent
from pointproc.frontier.smoothing import varying
from pointproc.intervals import ConfidenceInterval, each_tail

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_INPUTS = 1000
# A fit is thousands of small matrix products, which competing BLAS threads slow down many times.
_THREADS = ThreadpoolController()


class PoissonFrontier(Frontier):
    """A frontier that needs no tuning, learns how the data thin out near it, and has intervals.

    Seen from the frontier g, each point is a single jump at the depth ``s = log g(X) - log y``.
    Its likelihood is ``H'(s) exp(-H(s))``, where the compensator H starts as ``c s**gamma``. The
    estimate is the posterior's centre, under a prior on log g whose roughness is learnt from
    place to place. The deepest points are censored and zeros are left out, so they do no harm.

    The estimate envelops the data, and so rises to meet a lone point that is far too high, which
    :meth:`plot_residuals` then shows. Only where the data thin out as noise does, with no edge,
    are up to 0.8% of them left beyond it.

    Parameters
    ----------
    boundary : {"upper", "lower"}
        Whether the frontier lies above the data, as output does, or below, as cost does.
    depth : {"auto", "multiplicative", "additive"}
        Additive depth is ``s = g(X) - y``, which suits logged outputs. "auto" is multiplicative
        unless y is negative somewhere or, for a lower boundary, zero.
    monotone : bool, -1, or sequence of -1, 0 and 1
        True makes the frontier non-decreasing in every input, and -1 non-increasing. A sequence
        has one entry for each input, where 0 leaves it free.
    concave, convex : bool
        Makes the frontier so, in all inputs together.

    Attributes
    ----------
    gamma_ : float
        The estimate of gamma, between 0.25 and 6.
    outliers_ : ndarray of int
        The rows that were left beyond the frontier; usually none.
    depth_ : str
        The kind of depth that was used.
    depth_law_ : Law
        The fitted law of s at the average inputs.

    References
    ----------
    Minka (2001), Expectation propagation for approximate Bayesian inference, *UAI* 17.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.random((1000, 1))
    >>> y = (1 + X[:, 0]) * rng.random(1000)
    >>> model = PoissonFrontier().fit(X, y)
    >>> model.predict([[0.2], [0.8]]).round(1), round(model.gamma_)
    (array([1.2, 1.8]), 1)
    >>> low, high = model.predict_interval([[0.5]])
    >>> low < 1.5, 1.5 < high
    (array([ True]), array([ True]))
    """

    _least_samples = 5

    def __init__(
        self,
        *,
        boundary: str = "upper",
        depth: str = "auto",
        monotone: bool | ArrayLike = False,
        concave: bool = False,
        convex: bool = False,
    ) -> None:
        self.boundary = boundary
        self.depth = depth
        self.monotone = monotone
        self.concave = concave
        self.convex = convex

    @property
    def _sign(self) -> int:
        return self._link.sign

    def _fit(self, X: Floats, y: Floats) -> None:
        link, (directions, bend) = self._checked_link(y), self._checked_shape(X.shape[1])
        if X.shape[1] > MAX_INPUTS:
            raise TooLarge(f"{X.shape[1]} inputs are past the limit of {MAX_INPUTS}")
        # A zero lies infinitely deep under any frontier, and so says nothing about it.
        rows = np.flatnonzero(y > 0) if link.is_log else np.arange(len(y))
        if len(rows) < self._least_samples:
            raise ValueError(f"only {len(rows)} outputs are above zero, and a frontier needs 5")
        self._link, self._rows, self._used = link, rows, varying(X[rows])
        inputs, outputs = self._columns(X[rows]), y[rows]
        heights = link.heights(outputs)
        with _THREADS.limit(limits=1, user_api="blas"):
            self._curve, self._depths, outliers = fit_curve(inputs, heights)
            self._heights: Callable[[Floats], Floats] = self._curve
            if bend * self._used.any() or directions[self._used].any():
                kind = partial(bent, bend=bend) if bend else MonotoneTable
                kept = np.delete(inputs, outliers, axis=0), np.delete(outputs, outliers)
                self._heights = kind(self._curve, link, *kept, directions[self._used])
        if len(outliers):
            outliers = outliers[heights[outliers] > self._heights(inputs[outliers])]
        self.outliers_ = rows[outliers]
        self.gamma_, self.depth_law_ = self._curve.gamma, self._depths.law
        self.depth_ = "multiplicative" if link.is_log else "additive"

    def _predict(self, X: Floats) -> Floats:
        return self._link.outputs(self._heights(self._columns(X)))

    def predict_interval(self, X: ArrayLike, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return ``(low, high)`` for the frontier at each row of X.

        The intervals allow for the doubt about gamma, and so reach further away from the data
        than towards them. Their coverage holds on average along the frontier; at a jump or a
        sharp kink it is lower.

        Parameters
        ----------
        X : array_like of shape (m, d)
            The inputs.
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            Arrays of shape ``(m,)``.
        """
        return self._interval(self._inputs(X), confidence_level)

    def predict_band(self, X: ArrayLike, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return ``(low, high)`` at the rows of X, for a band that holds the whole frontier.

        The band is simultaneous over where the data lie, and does not depend on X. It is meant
        for continuous frontiers, and often misses at a jump or a cusp.

        Parameters
        ----------
        X : array_like of shape (m, d)
            The inputs.
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            Arrays of shape ``(m,)``.
        """
        inputs, risk = self._inputs(X), 2 * each_tail(confidence_level)
        return self._bounds(inputs, self._curve.simultaneous(risk))

    def residuals(self) -> Floats:
        """Return the compensator at each training point's depth, with that point left out.

        Under the model they are standard exponential, so the least of n is near 1 / n. A far
        smaller one marks a point too far out for the others to explain. The model is fitted only
        to the shallower points, so large residuals say little; that of a zero is infinite.

        Returns
        -------
        ndarray of shape (n,)
            In the order of the training rows.
        """
        check_is_fitted(self)
        inputs = self._columns(self.X_[self._rows])
        heights = self._link.heights(self.y_[self._rows])
        residuals = np.full(len(self.y_), np.inf)
        residuals[self._rows] = self._depths.residuals(self._curve, inputs, heights)
        return residuals

    def plot(self, ax: "Axes | None" = None, *, confidence_level: float = 0.95) -> "Axes":
        """Draw the data with the frontier and its intervals, or contours for two inputs.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        check_is_fitted(self)
        label = f"{100 - 200 * each_tail(confidence_level):g}% pointwise"
        interval = label, partial(self._interval, confidence_level=confidence_level)
        return frontier_plots.frontier(ax, self.X_, self.y_, self._predict, self._names, interval)

    def plot_residuals(self, ax: "Axes | None" = None, *, against: Any = None) -> "Axes":
        """Draw the ordered :meth:`residuals` against what the model expects.

        Outliers fall below the line at the left, and a wrong law of depths bends away from it.
        With ``against``, an input's name or position, they are drawn along that input.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.
        against : str or int, optional
            An input.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        residuals, names = self.residuals()[self._rows], self._names[:-1]
        if against is None:
            return frontier_plots.residual_quantiles(ax, residuals, self._depths.seen)
        if against not in [*names, *range(len(names))]:
            raise ValueError(f"against must be one of {names} or its position, not {against!r}")
        column = names.index(against) if against in names else int(against)
        return frontier_plots.residuals_by_input(
            ax, self.X_[self._rows, column], residuals, names[column]
        )

    def _interval(self, X: Floats, confidence_level: float) -> ConfidenceInterval:
        return self._bounds(X, -special.ndtri(each_tail(confidence_level)))

    def _bounds(self, X: Floats, quantile: float) -> ConfidenceInterval:
        inputs = self._columns(X)
        # A shape moves the estimate by what may be a bias, so the bounds allow for both places.
        centres = np.sort([self._heights(inputs), self._curve(inputs)], axis=0)
        heights = centres + self._curve.margins(inputs, quantile)
        return ConfidenceInterval(*self._link.outputs(heights)[:: self._sign])

    def _columns(self, X: Floats) -> Floats:
        return X[:, self._used] if self._used.any() else np.zeros((len(X), 1))

    def _checked_link(self, y: Floats) -> Link:
        if self.boundary not in ("upper", "lower"):
            raise ValueError(f'boundary must be "upper" or "lower", not {self.boundary!r}')
        if self.depth not in (kinds := ("auto", "multiplicative", "additive")):
            raise ValueError(f"depth must be one of {kinds}, not {self.depth!r}")
        is_upper = self.boundary == "upper"
        has_logs = y.min() > 0 or (is_upper and y.min() == 0 < y.max())
        if self.depth == "multiplicative" and not has_logs:
            raise ValueError(
                f'multiplicative depth needs positive y, not {y.min():g}; use depth="additive"'
            )
        return Link(1 if is_upper else -1, bool(has_logs) and self.depth != "additive")

    def _checked_shape(self, dim: int) -> tuple[Floats, int]:
        """Return the direction in each input, and 1 for a concave frontier or -1 for a convex."""
        rule = f"monotone must be True, False, -1, or one of -1, 0 and 1 for each of {dim} inputs"
        directions = as_floats(self.monotone, rule + ", and so")
        if directions.shape not in ((), (dim,)) or not np.isin(directions, (-1, 0, 1)).all():
            raise ValueError(f"{rule}, not {self.monotone!r}")
        if (self.concave, self.convex) not in ((False, False), (True, False), (False, True)):
            raise ValueError("concave and convex must be True or False, and not both True")
        return np.full(dim, directions), int(self.concave) - int(self.convex)
