"""Frontiers of several outputs, and efficiency as a saving of inputs."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats
from pointproc.frontier.base import Frontier


class Units(NamedTuple):
    """The inputs and the outputs of some units, in the shapes of the training data."""

    X: Floats
    y: Floats


class RadialFrontier(Frontier):
    """A frontier that a unit reaches by scaling all its outputs up, or all its inputs down.

    References
    ----------
    Farrell (1957), The measurement of productive efficiency, *JRSS A* 120.
    """

    _takes_several_outputs = True
    orientation: str

    @abstractmethod
    def _ratios(self, X: Floats, y: Floats) -> Floats:
        """Return each unit's length over that of its point on the frontier, or the inverse."""

    def project(self, X: ArrayLike | None = None, y: ArrayLike | None = None) -> Units:
        """Return each unit's point on the frontier; by default for the training data.

        In the output orientation that is ``(x, t * y)``, and in the input orientation
        ``(t * x, y)``, for the t that reaches the frontier.

        Parameters
        ----------
        X : array_like of shape (m, d), optional
            The units' inputs.
        y : array_like of shape (m,) or (m, q), optional
            Their outputs.

        Returns
        -------
        Units
            The pair ``(X, y)``. Several outputs that are all zero have no direction, and give NaN.
        """
        inputs, outputs = self._units(X, y)
        if not self._is_radial:
            return Units(inputs.copy(), self._feasible(self._predict(inputs), X))
        ratios = self._feasible(self._ratios(inputs, outputs), X)[:, None]
        if self._saves_inputs:
            return Units(inputs * ratios, outputs.copy())
        return Units(inputs.copy(), outputs / np.where(ratios > 0, ratios, np.nan))

    def _orient(self, y: Floats) -> None:
        if self.orientation not in ("output", "input"):
            raise ValueError(f'orientation must be "output" or "input", not {self.orientation!r}')
        self._saves_inputs = self.orientation == "input"
        self._is_radial = self._saves_inputs or y.ndim > 1

    def _require_scalable(self, X: Floats, y: Floats) -> None:
        """Refuse a side that cannot be scaled towards the frontier."""
        name, side = ("X", X) if self._saves_inputs else ("y", y)
        if side.min() < 0:
            raise ValueError(
                f"radial efficiency scales {name}, so it needs {name} >= 0, not {side.min():g}. "
                "If you took logarithms, pass the data as they were"
            )
        if self._saves_inputs and not X.any(axis=1).all():
            raise ValueError(f"row {X.any(axis=1).argmin()} uses no input, so it can save none")


def as_columns(y: Floats) -> Floats:
    """Return one output or several as a table."""
    return y.reshape(len(y), -1)
