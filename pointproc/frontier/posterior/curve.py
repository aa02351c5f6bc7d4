"""The posterior of a frontier's height, as a function of the inputs."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, special

from pointproc._util.checks import Booleans, Floats
from pointproc.frontier import calibration
from pointproc.frontier.posterior.basis import MARGIN, Basis
from pointproc.frontier.posterior.projection import least_move

_DRAWS = 4000


@dataclass(frozen=True, eq=False, kw_only=True)
class Curve:
    """Heights ``level + unit * basis @ w``, for nearly normal coefficients w.

    Attributes
    ----------
    mean, root : ndarray
        The mean of w, and a root of its covariance given gamma.
    with_gamma : ndarray
        How w moves when log gamma rises by its standard deviation, ``gamma_deviation``.
    thinning : float
        ``log(gamma / e**2)``, for the compensator's exponent e at great depths. It is large for a
        thin edge with a long tail. The exponent then rises towards the edge, and may go on rising
        in a gap that no point has reached.
    amplitude : float
        How much the frontier may change over the range of an input, in units.
    anchors : ndarray
        Positions on the axes that stand for where the data lie.
    ends : ndarray of shape (d, 2)
        The least and the largest of each input, among the rows that were fitted.
    """

    basis: Basis
    level: float
    unit: float
    mean: Floats
    root: Floats
    with_gamma: Floats
    gamma: float
    gamma_deviation: float
    thinning: float
    amplitude: float
    anchors: Floats
    ends: Floats

    @property
    def clearance(self) -> float:
        """A height that keeps a point under the curve through any rounding."""
        return 1e-9 * self.unit + 2e-15 * abs(self.level)

    def __call__(self, inputs: Floats) -> Floats:
        """Return the estimate."""
        return self.at(self.basis.place(inputs))

    def at(self, places: Floats) -> Floats:
        """Return the estimate at positions on the axes."""
        return self.level + self.unit * self.basis.apply(lambda rows: rows @ self.mean, places)

    def deviations(self, inputs: Floats) -> Floats:
        """Return the standard deviation given gamma, and that which gamma adds."""
        own, by_gamma = self.deviations_at(self.basis.place(inputs))
        columns = zip(self.basis.axes, inputs.T, self.ends, strict=True)
        beyond = sum(axis.overshoot(x, ends) for axis, x, ends in columns)
        # Past the margin the curve levels off, so two deviations must hold a trend that goes on.
        trend = np.ptp(self.at(self.anchors)) / 2 * np.maximum(beyond - MARGIN, 0)
        unseen = np.hypot(self.unit * self.amplitude * beyond, trend)
        return np.array([np.hypot(own, unseen), by_gamma])

    def deviations_at(self, places: Floats) -> Floats:
        """Return the same at positions on the axes."""
        root = np.c_[self.root, calibration.UNRESOLVED * self.basis.unresolved(self.mean)]

        def both(rows: Floats) -> Floats:
            return np.c_[np.linalg.norm(rows @ root, axis=1), np.abs(rows @ self.with_gamma)]

        return self.unit * self.basis.apply(both, places).T

    def margins(self, inputs: Floats, quantile: float) -> Floats:
        """Return what takes the estimate to bounds that are ``quantile`` normal deviations off.

        The level is close to linear in gamma, whose logarithm is close to normal.
        """
        own, by_gamma = self.deviations(inputs)
        steps = quantile * np.array(
            [[-calibration.WIDENING_INWARDS], [calibration.WIDENING_OUTWARDS]]
        )
        least, most = calibration.THINNING
        thin_edge = calibration.THIN_EDGE_WIDENING * (np.clip(self.thinning, least, most) - least)
        stretch = np.array([[1], [1 + thin_edge]])
        by_gamma = by_gamma * stretch * special.exprel(stretch * steps * self.gamma_deviation)
        return steps * np.hypot(own, by_gamma)

    def simultaneous(self, risk: float) -> float:
        """Return the quantile that the largest standardised error exceeds with chance ``risk``."""
        errors = self.basis(self.anchors) @ np.c_[self.root, self.with_gamma]
        errors /= np.linalg.norm(errors, axis=1, keepdims=True)
        # A draw is a direction times an independent chi length, whose tail is known exactly.
        draws = np.random.default_rng(0).standard_normal((errors.shape[1], _DRAWS))
        peaks = np.abs(errors @ draws).max(axis=0) / np.linalg.norm(draws, axis=0)
        return (1 + calibration.BAND_WIDENING / self.gamma**2) * optimize.brentq(
            lambda q: special.chdtrc(len(draws), (q / peaks) ** 2).mean() - risk, 0, 50
        )

    def nearest_with(self, rows: Floats, least: Floats) -> tuple["Curve", Booleans]:
        """Return the likeliest curve with ``rows @ w >= least``, and which of those bind."""
        # The ridge leaves no direction so certain that the constraints cannot be met in floats.
        ridge = 1e-4 * np.abs(self.root).max() * np.eye(len(self.mean))
        root = np.c_[self.root, self.with_gamma, ridge]
        move, is_binding = least_move(rows @ root, least - rows @ self.mean)
        return replace(self, mean=self.mean + root @ move), is_binding

    def enveloping(self, places: Floats, heights: Floats) -> "Curve":
        """Return the curve above every point. A sharp edge's exact mean is, and ours nearly."""
        heights = heights + self.clearance
        held = np.zeros(len(heights), dtype=bool)
        moved = self
        while (exposed := (moved.at(places) < heights) & ~held).any():
            held |= exposed
            moved, _ = self.nearest_with(*self.above(places[held], heights[held]))
        return moved

    def above(self, places: Floats, heights: Floats) -> tuple[Floats, Floats]:
        """Return the constraints that keep the curve above some points."""
        return self.basis.dense(places), (heights - self.level) / self.unit
