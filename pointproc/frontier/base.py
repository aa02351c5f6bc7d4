"""What every frontier shares: input checks, a score, efficiencies and a picture."""

import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import mean_pinball_loss
from sklearn.utils.validation import check_is_fitted, validate_data

from pointproc._util.checks import Floats, as_floats, as_table, column_names, require_same_index
from pointproc._util.progress import progress
from pointproc.frontier import frontier_plots

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SCORED_QUANTILE = 0.99
_MOST_NAMED = 10
# Such as log_cost, ln(q), logY, lny and output_log, but not logins or catalog.
_NAME_OF_A_LOG = re.compile(r"^(np\.)?(?i:log|ln)([\W_\d]|[A-Z][a-z]|[yqcYQC]$)|[\W_](?i:log|ln)$")


class Frontier(RegressorMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A scikit-learn regressor that estimates the boundary of y given X, and not its mean.

    Attributes
    ----------
    X_, y_ : ndarray
        Float copies of the training data.
    """

    _least_samples = 1
    _needs_positive_y = False
    _takes_several_outputs = False
    _is_radial = False  # whether the fit has several outputs, or the input orientation

    @abstractmethod
    def _fit(self, X: Floats, y: Floats) -> None: ...

    @abstractmethod
    def _predict(self, X: Floats) -> Floats: ...

    @property
    def _sign(self) -> int:
        """1 for a boundary above the data, and -1 for one below."""
        return 1

    @progress("fitting")
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Estimate the frontier.

        Parameters
        ----------
        X : array_like of shape (n, d)
            The inputs.
        y : array_like of shape (n,) or (n, q)
            The output; ``PoissonFrontier`` and the two hulls take several. If X and y are pandas
            objects, their indexes must be equal.

        Returns
        -------
        Frontier
            The estimator itself.
        """
        return self._fit_checked(X, y, self._fit)

    def _fit_checked(self, X: Any, y: Any, fit: Callable[[Floats, Floats], None]) -> Self:
        self.__dict__.pop("y_", None)  # a fit that fails must not leave half of an earlier one
        inputs, outputs = self._data(X, y, reset=True, ensure_min_samples=self._least_samples)
        if self._needs_positive_y and (outputs.min() < 0 or outputs.max() == 0):
            raise ValueError(
                f"{type(self).__name__} needs y >= 0, and not all zero, but y runs from "
                f"{outputs.min():g} to {outputs.max():g}. PoissonFrontier takes any y"
            )
        fit(inputs, outputs)
        self.X_, self.y_, self._index = inputs, outputs, _index(X, y)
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
        return self._feasible(self._predict(self._inputs(X)), X)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return minus the mean pinball loss at the 99% quantile, so that more is better.

        A point beyond the frontier costs 99 times as much as one equally far inside. R² would
        reward a curve through the middle of the data. Rows that have no frontier are left out.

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
        self._require_function()
        inputs, outputs = self._units(X, y)
        frontier = self._feasible(self._predict(inputs), X)
        kept = ~np.isnan(frontier)
        weights = None if sample_weight is None else np.asarray(sample_weight)[kept]
        level = _SCORED_QUANTILE if self._sign > 0 else 1 - _SCORED_QUANTILE
        loss = mean_pinball_loss(outputs[kept], frontier[kept], sample_weight=weights, alpha=level)
        return -float(loss)

    def efficiency(self, X: ArrayLike | None = None, y: ArrayLike | None = None) -> Floats:
        """Return y over the frontier, or for a lower boundary the frontier over y.

        It is 1 on the frontier, and above 1 for a unit beyond it. By default the units are
        those of the training data. For negative or logged outputs, use :meth:`shortfall`; they
        are refused where their sign or their name shows it.
        With several outputs or the input orientation it is radial, and under noise it is the
        ratio's expectation given the unit.

        Parameters
        ----------
        X : array_like of shape (m, d), optional
            The units' inputs.
        y : array_like of shape (m,) or (m, q), optional
            Their outputs.

        Returns
        -------
        ndarray of shape (m,)
            The ratios.
        """
        return self._feasible(self._efficiency(*self._units(X, y)), X)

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
        self._require_function()
        frontier, outputs = self._against(*self._units(X, y))
        return self._feasible(self._sign * (frontier - outputs), X)

    def efficiency_table(
        self, X: ArrayLike | None = None, y: ArrayLike | None = None, confidence_level: float = 0.95
    ) -> Any:
        """Return a table of units for a report; by default those of the training data.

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
        pandas.DataFrame
            With the index of X, and the columns ``efficiency`` and ``rank``, which is 1 for the
            best. ``PoissonFrontier`` adds ``low``, ``high`` and ``outlier``. Outliers and
            infeasible units have no rank.
        """
        import pandas as pd  # type: ignore[import-untyped]  # only users of tables need it

        columns = self._report(X, y, confidence_level)
        return pd.DataFrame(columns, index=self._index if X is None else _index(X, y))

    def plot_efficiency(
        self, ax: "Axes | None" = None, *, confidence_level: float = 0.95
    ) -> "Axes":
        """Draw the training units from the best to the worst, with any intervals and outliers.

        An interval that reaches well past 1 is cut short.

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
        columns = self._report(None, None, confidence_level)
        return frontier_plots.ranking(ax, columns, self._index, confidence_level)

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
        self._require_function()
        return frontier_plots.frontier(ax, self.X_, self.y_, self._predict, self._names)

    @property
    def _names(self) -> list[str]:
        dim = self.n_features_in_
        plain = ["x"] if dim == 1 else [f"x{k + 1}" for k in range(dim)]
        return [*getattr(self, "feature_names_in_", plain), self._output_name]

    def _inputs(self, X: ArrayLike) -> Floats:
        self._require_function()
        _refuse_unusable(X=X)
        return validate_data(self, X, reset=False, dtype=np.float64, skip_check_array=_is_plain(X))

    def _data(self, X: Any, y: Any, **options: Any) -> tuple[Floats, Floats]:
        require_same_index(X, y, "y")
        _refuse_unusable(X=X, y=y)
        shape = np.shape(y) if hasattr(y, "shape") else np.asarray(y).shape
        options["multi_output"] = self._takes_several_outputs and len(shape) == 2 and shape[1] > 1
        names = column_names(y) if options["multi_output"] else []
        if options["reset"]:
            self._output_columns = names
        elif names and self._output_columns and names != self._output_columns:
            raise ValueError(f"y has the columns {names}, and the fit had {self._output_columns}")
        if _is_plain(X) and _is_plain(y, ndim=1) and len(X) == len(y) >= self._least_samples:
            validate_data(self, X, reset=options["reset"], skip_check_array=True)
            return X.copy(order="K"), y.copy()
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, copy=True, **options)
        return X, as_floats(y, "y")

    def _units(self, X: ArrayLike | None, y: ArrayLike | None) -> tuple[Floats, Floats]:
        """Return the inputs and the outputs of some units, by default the training data."""
        check_is_fitted(self)
        if (X is None) != (y is None):
            raise ValueError("give both X and y, or neither for the training data")
        inputs, outputs = (self.X_, self.y_) if X is None else self._data(X, y, reset=False)
        if outputs.shape[1:] != self.y_.shape[1:]:
            raise ValueError(f"y has {outputs[0].size} outputs, and the fit had {self.y_[0].size}")
        return inputs, outputs

    def _against(self, X: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Return the frontier, and the outputs that are held against it."""
        return self._predict(X), y

    def _efficiency(self, X: Floats, y: Floats) -> Floats:
        return self._ratio(*self._against(X, y))

    def _ratio(self, frontier: Floats, outputs: Floats) -> Floats:
        if not self._is_radial:
            self._require_ratio_scale()
        achieved, possible = (outputs, frontier) if self._sign > 0 else (frontier, outputs)
        if (np.minimum(achieved, possible) < 0).any():
            raise ValueError(
                "an efficiency is a ratio, which needs y and the frontier >= 0, unlike that of row "
                f"{np.minimum(achieved, possible).argmin()}; use shortfall, or look for a zero "
                "or a code for 'missing' in y"
            )
        with np.errstate(divide="ignore"):
            is_off = achieved != possible
            return np.divide(achieved, possible, out=np.ones_like(outputs), where=is_off)

    def _require_ratio_scale(self) -> None:
        """Refuse an output that looks logged: a ratio of logarithms depends on its unit."""
        if self.y_.min() < 0:
            sign = f"row {self.y_.argmin()} of the fit has {self.y_.min():g}"
            otherwise = "look for a code for 'missing' in y"
        elif _NAME_OF_A_LOG.search(self._output_name):
            sign, otherwise = f"y is named {self._output_name!r}", "rename it"
        else:
            return
        raise ValueError(
            f"an efficiency is a ratio, which needs y >= 0 and not logged, but {sign}. If y is a "
            f"logarithm, fit np.exp(y) under another name, or use exp(-shortfall); if not, "
            f"{otherwise} or use shortfall"
        )

    def _doubts(self, X: Floats, y: Floats, confidence_level: float) -> dict[str, Any]:
        """Return the table's columns ``low``, ``high`` and ``outlier``, where there are such."""
        return {}

    def _report(self, X: Any, y: Any, confidence_level: float) -> dict[str, Any]:
        units = self._units(X, y)
        scores = self._feasible(self._efficiency(*units), X)
        doubts = self._doubts(*units, confidence_level)
        ranked = np.where(doubts.get("outlier", False), np.nan, scores)
        ranks = stats.rankdata(-ranked.round(9), method="min", nan_policy="omit")
        return {"efficiency": scores, **doubts, "rank": ranks}

    def _require_function(self) -> None:
        check_is_fitted(self)
        if self._is_radial:
            raise ValueError(
                "with several outputs or the input orientation, the frontier is no function of X. "
                "Use project(X, y) for each unit's point on it, efficiency, or plot_efficiency"
            )

    def _feasible(self, values: Floats, X: Any) -> Floats:
        """Return one value for each row of X, and warn of those that are NaN."""
        if len(rows := np.flatnonzero(np.isnan(values))):
            names = (rows if _index(X) is None else X.index[rows])[:_MOST_NAMED].tolist()
            more = f" and {len(rows) - len(names)} more" if len(rows) > len(names) else ""
            warnings.warn(
                f"the programme is infeasible for the rows {names}{more}, so they get NaN: "
                "nothing in the reference set uses so little, or produces so much",
                RuntimeWarning,
                stacklevel=3,
            )
        return values

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "y_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # the checks expect an R², and the score is a loss
        tags.target_tags.positive_only = self._needs_positive_y
        return tags


def _index(*parts: Any) -> Any:
    """Return the index of the first pandas object, or None."""
    return next((part.index for part in parts if hasattr(part, "iloc")), None)


def _is_plain(values: Any, ndim: int = 2) -> bool:
    """Return whether scikit-learn's checks, which take longer than a small fit, can be skipped."""
    if type(values) is not np.ndarray or values.dtype != np.float64 or values.ndim != ndim:
        return False
    return values.size > 0 and bool(np.isfinite(values).all())


def _refuse_unusable(**arrays: Any) -> None:
    """Say which column is at fault, where scikit-learn would not, or would convert it."""
    for name, values in arrays.items():
        if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
            raise ValueError("the data have masked entries; drop them first")
        if as_table(values) is not None:
            as_floats(values, name)
