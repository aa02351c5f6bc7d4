"""What every frontier shares: input checks, a score, efficiencies and a picture."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import mean_pinball_loss
from sklearn.utils.validation import check_is_fitted, validate_data

from pointproc._util.checks import Floats, as_floats, as_table
from pointproc.frontier import frontier_plots

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SCORED_QUANTILE = 0.99


class Frontier(RegressorMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A scikit-learn regressor that estimates the boundary of y given X, and not its mean.

    Attributes
    ----------
    X_, y_ : ndarray
        Float copies of the training data.
    """

    _least_samples = 1
    _needs_positive_y = False

    @abstractmethod
    def _fit(self, X: Floats, y: Floats) -> None: ...

    @abstractmethod
    def _predict(self, X: Floats) -> Floats: ...

    @property
    def _sign(self) -> int:
        """1 for a boundary above the data, and -1 for one below."""
        return 1

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Estimate the frontier.

        Parameters
        ----------
        X : array_like of shape (n, d)
            The inputs.
        y : array_like of shape (n,)
            The output. If both are pandas objects, their indexes must be equal.

        Returns
        -------
        Frontier
            The estimator itself.
        """
        inputs, outputs = self._data(X, y, reset=True, ensure_min_samples=self._least_samples)
        if self._needs_positive_y and (outputs.min() < 0 or outputs.max() == 0):
            raise ValueError(
                f"{type(self).__name__} needs y >= 0, and not all zero, but y runs from "
                f"{outputs.min():g} to {outputs.max():g}. PoissonFrontier takes any y"
            )
        self._fit(inputs, outputs)
        self.X_, self.y_ = inputs, outputs
        self._output_name = str(getattr(y, "name", None) or "y")
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Return the frontier at each row of X.

        Parameters
        ----------
        X : array_like of shape (m, d)
            The inputs.

        Returns
        -------
        ndarray of shape (m,)
            The frontier.
        """
        return self._predict(self._inputs(X))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return minus the mean pinball loss at the 99% quantile, so that more is better.

        A point beyond the frontier costs 99 times as much as one equally far inside. R² would
        reward a curve through the middle of the data.

        Parameters
        ----------
        X : array_like of shape (m, d)
            The inputs.
        y : array_like of shape (m,)
            The outputs.
        sample_weight : array_like of shape (m,), optional
            Each row's weight.

        Returns
        -------
        float
            Minus the loss.
        """
        frontier, outputs = self._against(X, y)
        level = _SCORED_QUANTILE if self._sign > 0 else 1 - _SCORED_QUANTILE
        loss = mean_pinball_loss(outputs, frontier, sample_weight=sample_weight, alpha=level)
        return -float(loss)

    def efficiency(self, X: ArrayLike | None = None, y: ArrayLike | None = None) -> Floats:
        """Return y over the frontier, or for a lower boundary the frontier over y.

        It is 1 on the frontier, and above 1 for a unit beyond it. By default the units are
        those of the training data. For negative or logged outputs, use :meth:`shortfall`.

        Parameters
        ----------
        X : array_like of shape (m, d), optional
            The units' inputs.
        y : array_like of shape (m,), optional
            Their outputs.

        Returns
        -------
        ndarray of shape (m,)
            The ratios.
        """
        frontier, outputs = self._against(X, y)
        achieved, possible = (outputs, frontier)[:: self._sign]
        if (np.minimum(achieved, possible) < 0).any():
            raise ValueError(
                "an efficiency is a ratio, which needs y and the frontier >= 0; use shortfall"
            )
        with np.errstate(divide="ignore"):
            is_off = achieved != possible
            return np.divide(achieved, possible, out=np.ones_like(outputs), where=is_off)

    def shortfall(self, X: ArrayLike | None = None, y: ArrayLike | None = None) -> Floats:
        """Return how far each unit lies inside the frontier, in the units of y.

        For logged outputs, ``exp(-shortfall)`` is the efficiency.

        Parameters
        ----------
        X : array_like of shape (m, d), optional
            The units' inputs.
        y : array_like of shape (m,), optional
            Their outputs.

        Returns
        -------
        ndarray of shape (m,)
            The differences.
        """
        frontier, outputs = self._against(X, y)
        return self._sign * (frontier - outputs)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the data with the frontier: a curve for one input, or contours for two.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        check_is_fitted(self)
        return frontier_plots.frontier(ax, self.X_, self.y_, self._predict, self._names)

    @property
    def _names(self) -> list[str]:
        dim = self.n_features_in_
        plain = ["x"] if dim == 1 else [f"x{k + 1}" for k in range(dim)]
        return [*getattr(self, "feature_names_in_", plain), self._output_name]

    def _inputs(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        _refuse_unusable(X=X)
        return validate_data(self, X, reset=False, dtype=np.float64)

    def _data(self, X: Any, y: Any, **options: Any) -> tuple[Floats, Floats]:
        labels = [part.index for part in (X, y) if hasattr(part, "iloc")]
        if len(labels) == 2 and len(X) == len(y) and not labels[0].equals(labels[1]):
            raise ValueError(
                "X and y have different pandas indexes. Align them, as in y.loc[X.index], or "
                "pass y.to_numpy() to pair the rows by position"
            )
        _refuse_unusable(X=X, y=y)
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, copy=True, **options)
        return X, as_floats(y, "y")

    def _against(self, X: ArrayLike | None, y: ArrayLike | None) -> tuple[Floats, Floats]:
        """Return the frontier and the outputs of some units, by default the training data."""
        check_is_fitted(self)
        if (X is None) != (y is None):
            raise ValueError("give both X and y, or neither for the training data")
        inputs, outputs = (self.X_, self.y_) if X is None else self._data(X, y, reset=False)
        return self._predict(inputs), outputs

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "y_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # the checks expect an R², and the score is a loss
        tags.target_tags.positive_only = self._needs_positive_y
        return tags


def _refuse_unusable(**arrays: Any) -> None:
    """Say which column is at fault, where scikit-learn would not, or would convert it."""
    for name, values in arrays.items():
        if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
            raise ValueError("the data have masked entries; drop them first")
        if as_table(values) is not None:
            as_floats(values, name)
