"""The frontier from the likelihood of the points near it."""

from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from pointproc._util.checks import Floats, as_floats, as_labels, require_same_index
from pointproc._util.progress import progress
from pointproc.errors import TooLarge
from pointproc.frontier import frontier_plots
from pointproc.frontier.posterior import folds
from pointproc.frontier.posterior.estimate import Estimate
from pointproc.frontier.posterior.link import Link, require_no_lone_zero
from pointproc.frontier.posterior.polar import Polar
from pointproc.frontier.radial import RadialFrontier, as_columns
from pointproc.frontier.smoothing import varying
from pointproc.inference.dependence import Order
from pointproc.intervals import ConfidenceInterval, each_tail

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_INPUTS = 1000
# A fit is thousands of small matrix products, which competing BLAS threads slow down many times.
_THREADS = ThreadpoolController()


class PoissonFrontier(RadialFrontier):
    """A frontier that needs no tuning, learns if its edge is sharp or noisy, and has intervals.

    Each point is a single jump at the depth s in ``log y = log g(X) - s + noise``. Its likelihood
    is ``H'(s) exp(-H(s))``, where the compensator H starts as ``c s**gamma``, averaged over normal
    noise. The estimate is the posterior's median, under a prior on log g whose roughness is learnt
    from place to place. The deepest points are censored and zeros are left out, so they do no harm.

    Few points near a sharp edge look like noise around a lower one. Both are fitted and weighed by
    their evidence, so the intervals span both where the data cannot tell. Points too far beyond
    the frontier for either, such as typos, are set aside. A row that carries the curve on its own,
    as one with a mistyped input does, is judged by a fit without it, and the intervals span both.

    Parameters
    ----------
    noise : "auto" or float
        The noise's standard deviation in the depth's units, by default log y. 0 is a sharp edge,
        which envelops the data. Otherwise, any rounding of y adds to it.
    orientation : {"output", "input"}
        Whether a unit reaches the frontier by producing more, or by using less.
    rows : {"auto", "independent", "serial"}
        Whether to allow for dependence between nearby rows: if it is significant, never, or always.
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
    noise_ : float
        The noise's standard deviation, with any rounding; 0 if a sharp edge is the likelier.
    inflation_ : float
        How many of the rows say as much as one independent row.
    gamma_ : float
        The estimate of gamma, between 0.25 and 6.
    outliers_ : ndarray of int
        The rows that were set aside as gross errors; usually none.
    depth_ : str
        The kind of depth that was used.
    depth_law_ : Law
        The fitted law of s at the average inputs.

    References
    ----------
    Aigner, Lovell and Schmidt (1977), Formulation and estimation of stochastic frontier production
    function models, *Journal of Econometrics* 6.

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

    _least_samples = folds.LEAST_ROWS

    def __init__(
        self,
        *,
        noise: float | str = "auto",
        orientation: str = "output",
        rows: str = "auto",
        boundary: str = "upper",
        depth: str = "auto",
        monotone: bool | ArrayLike = False,
        concave: bool = False,
        convex: bool = False,
    ) -> None:
        self.noise = noise
        self.orientation = orientation
        self.rows = rows
        self.boundary = boundary
        self.depth = depth
        self.monotone = monotone
        self.concave = concave
        self.convex = convex

    @property
    def _sign(self) -> int:
        return self._estimate.link.sign

    @progress("fitting")
    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Estimate the frontier.

        Parameters
        ----------
        X : array_like of shape (n, d)
            The inputs.
        y : array_like of shape (n,) or (n, q)
            The outputs. If both are pandas objects, their indexes must be equal.
        groups : array_like of shape (n,), optional
            The unit that each row belongs to, in a panel. Its rows may depend on one another.

        Returns
        -------
        PoissonFrontier
            The estimator itself.

        Raises
        ------
        AccuracyError
            If the fit does not converge.
        """
        if groups is not None:
            require_same_index(X, groups, "groups")
        return self._fit_checked(X, y, partial(self._fit, groups=groups))

    def _fit(self, X: Floats, y: Floats, groups: Any = None) -> None:
        self._orient(y)
        if self._is_radial:
            self._polar = Polar.of(X if self._saves_inputs else y)
        inputs, outputs = self._reduced(X, y)
        link, noise = self._checked_link(outputs), self._checked_noise()
        directions, bend = self._checked_shape(X.shape[1], as_columns(y).shape[1])
        if inputs.shape[1] > MAX_INPUTS:
            raise TooLarge(f"{inputs.shape[1]} inputs are past the limit of {MAX_INPUTS}")
        # A zero lies infinitely deep under any frontier, and so says nothing about it.
        rows = np.flatnonzero(outputs > 0) if link.is_log else np.arange(len(y))
        if len(rows) < self._least_samples:
            raise ValueError(f"only {len(rows)} outputs are above zero, and a frontier needs 5")
        labels = None if groups is None else as_labels(groups, len(y), "groups")[rows]
        order = Order.of(np.c_[X, y][rows], self.rows, labels)

        self._rows, self._used = rows, varying(inputs[rows])
        directions = np.pad(directions, (0, inputs.shape[1] - len(directions)))
        shape = directions[self._used], bend * self._used.any()
        inputs, outputs = self._columns(inputs[rows]), outputs[rows]
        with _THREADS.limit(limits=1, user_api="blas"):
            heights = link.heights(outputs)
            self.inflation_ = folds.inflation(order, inputs, heights)
            dealt = folds.folds(order, self.inflation_, inputs, heights)
            self._estimate = Estimate(inputs, outputs, link, noise, dealt, shape)
        if self.depth == "auto":
            require_no_lone_zero(outputs, rows, self._estimate.is_outlier)
        likeliest = self._estimate.posterior.likeliest
        self.noise_, self.outliers_ = self._estimate.noise, rows[self._estimate.is_outlier]
        self.gamma_, self.depth_law_ = likeliest.curve.gamma, likeliest.law
        self.depth_ = "multiplicative" if link.is_log else "additive"

    def _predict(self, X: Floats) -> Floats:
        return self._estimate.link.outputs(self._estimate.heights(self._columns(X)))

    def predict_interval(self, X: ArrayLike, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return ``(low, high)`` for the frontier at each row of X.

        The intervals allow for the doubt about gamma and about noise, and so are not symmetric.
        Their coverage holds on average along the frontier; at a jump or a sharp kink it is lower.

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
        return self._interval(self._inputs(X), confidence_level, simultaneous=True)

    def efficiency_interval(
        self, X: ArrayLike | None = None, y: ArrayLike | None = None, confidence_level: float = 0.95
    ) -> ConfidenceInterval:
        """Return ``(low, high)`` for each unit's efficiency; by default for the training data.

        The intervals allow for the unit's own noise and for the error of the frontier. They cover
        on average over the units.

        Parameters
        ----------
        X : array_like of shape (m, d), optional
            The units' inputs.
        y : array_like of shape (m,) or (m, q), optional
            Their outputs.
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            Arrays of shape ``(m,)``.
        """
        doubts = self._doubts(*self._units(X, y), confidence_level)
        return ConfidenceInterval(doubts["low"], doubts["high"])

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
        inputs, outputs = self._reduced(self.X_[self._rows], self.y_[self._rows])
        points = self._estimate.points(self._columns(inputs), outputs)
        residuals = np.full(len(self.y_), np.inf)
        residuals[self._rows] = self._estimate.posterior.likeliest.residuals(points)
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
        self._require_function()
        label = f"{100 - 200 * each_tail(confidence_level):g}% pointwise"
        interval = label, partial(self._interval, confidence_level=confidence_level)
        data = self.X_, self.y_, self._predict, self._names
        return frontier_plots.frontier(ax, *data, interval, self.outliers_)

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
        is_outlier = self._estimate.is_outlier
        if against is None:
            seen = round(self._estimate.posterior.likeliest.seen_share * len(residuals))
            return frontier_plots.residual_quantiles(ax, residuals, is_outlier, seen)
        if against not in [*names, *range(len(names))]:
            raise ValueError(f"against must be one of {names} or its position, not {against!r}")
        column = names.index(against) if against in names else int(against)
        return frontier_plots.residuals_by_input(
            ax, self.X_[self._rows, column], residuals, is_outlier, names[column]
        )

    def _interval(
        self, X: Floats, confidence_level: float, simultaneous: bool = False
    ) -> ConfidenceInterval:
        risk = 2 * each_tail(confidence_level)
        heights = self._estimate.bounds(self._columns(X), risk, simultaneous=simultaneous)
        return ConfidenceInterval(*np.sort(self._estimate.link.outputs(heights), axis=0))

    def _against(self, X: Floats, y: Floats) -> tuple[Floats, Floats]:
        inputs, outputs = self._reduced(X, y)
        if self.noise_:
            outputs = self._estimate.noiseless(self._columns(inputs), outputs)
        return self._predict(inputs), outputs

    def _doubts(self, X: Floats, y: Floats, confidence_level: float) -> dict[str, Any]:
        (inputs, outputs), risk = self._reduced(X, y), 2 * each_tail(confidence_level)
        frontier, columns = self._predict(inputs), self._columns(inputs)
        deep, shallow, is_outlier = self._estimate.noiseless_bounds(columns, outputs, risk)
        low, high = self._ratio(frontier, np.maximum(deep, 0)), self._ratio(frontier, shallow)
        high = high * self._polar.scarcity(X) if self._saves_inputs else high
        return {"low": low, "high": high, "outlier": is_outlier}

    def _ratios(self, X: Floats, y: Floats) -> Floats:
        inputs, outputs = self._reduced(X, y)
        return self._ratio(self._predict(inputs), outputs)

    def _reduced(self, X: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Return the inputs and the one output of the frontier that is fitted."""
        if not self._is_radial:
            return X, y
        self._require_scalable(X, y)
        given, scaled = (as_columns(y), X) if self._saves_inputs else (X, y)
        lengths, directions = self._polar(scaled)
        return np.c_[given, directions], lengths

    def _columns(self, X: Floats) -> Floats:
        return X[:, self._used] if self._used.any() else np.zeros((len(X), 1))

    def _checked_link(self, y: Floats) -> Link:
        if self.boundary not in ("upper", "lower"):
            raise ValueError(f'boundary must be "upper" or "lower", not {self.boundary!r}')
        if self.depth not in (kinds := ("auto", "multiplicative", "additive")):
            raise ValueError(f"depth must be one of {kinds}, not {self.depth!r}")
        if self._is_radial and (self.boundary == "lower" or self.depth == "additive"):
            raise ValueError(
                "with several outputs or the input orientation, efficiency is a ratio and the "
                'orientation sets the side, so boundary="lower" and depth="additive" do not apply'
            )
        return Link.of(y, self.depth, is_upper=self.boundary == "upper" and not self._saves_inputs)

    def _checked_noise(self) -> float | None:
        if isinstance(self.noise, str) and self.noise == "auto":
            return None
        is_number = isinstance(self.noise, Real) and not isinstance(self.noise, bool)
        if not (is_number and 0 <= float(self.noise) < np.inf):
            raise ValueError(f'noise must be "auto" or a number >= 0, not {self.noise!r}')
        return float(self.noise)

    def _checked_shape(self, dim: int, outputs: int) -> tuple[Floats, int]:
        """Return the direction in each input, and 1 for a concave frontier or -1 for a convex."""
        rule = f"monotone must be True, False, -1, or one of -1, 0 and 1 for each of {dim} inputs"
        directions = as_floats(self.monotone, rule + ", and so")
        if directions.shape not in ((), (dim,)) or not np.isin(directions, (-1, 0, 1)).all():
            raise ValueError(f"{rule}, not {self.monotone!r}")
        if (self.concave, self.convex) not in ((False, False), (True, False), (False, True)):
            raise ValueError("concave and convex must be True or False, and not both True")
        bend = int(self.concave) - int(self.convex)
        if self._is_radial and (bend or (self._saves_inputs and directions.ndim)):
            raise ValueError(
                "with several outputs or the input orientation the only shape is monotone, which "
                "in the input orientation is one value; DataEnvelopment is convex"
            )
        return np.full(outputs if self._saves_inputs else dim, directions), bend
