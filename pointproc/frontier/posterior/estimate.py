"""A fitted frontier of one output, with its bounds and the depths of units under it."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc.frontier.posterior.fitting import fit_mixture
from pointproc.frontier.posterior.frame import grid_step
from pointproc.frontier.posterior.link import Link
from pointproc.frontier.posterior.readings import Readings
from pointproc.frontier.posterior.shapes import MonotoneTable, bent
from pointproc.frontier.posterior.sites import Points

_BLUNT = 2.5  # from this gamma on, a sharp edge looks like the tail of normal noise
_CURVE_TERMS = 6  # about as many parameters as a smooth regression spends
_FAINT = 1e-3  # rounding below this share of the heights' spread is ignored


class Estimate:
    """The posterior's centre, with any shape imposed. A ``noise`` of None is learnt.

    Attributes
    ----------
    posterior : Mixture
    noise : float
        The root mean square of the noise, or 0 if a sharp edge is the likelier.
    is_outlier : ndarray of bool
    heights : callable
        The estimate at some inputs.
    """

    def __init__(
        self,
        inputs: Floats,
        outputs: Floats,
        link: Link,
        noise: float | None,
        folds: Integers,
        shape: tuple[Floats, int],
    ) -> None:
        self.link, self._given_noise, heights = link, noise or 0.0, link.heights(outputs)
        self._step = 0.0 if noise == 0 else grid_step(outputs)
        if self._step and np.median(self._rounding(outputs)) < _FAINT * heights.std():
            self._step = 0.0
        known = self._known_noise(outputs)
        fit = partial(fit_mixture, inputs, heights, known, learns_noise=noise is None)
        readings = Readings.of(fit, folds)
        self._frame, self.posterior = readings.chosen.frame, readings.chosen.posterior
        self._rivals = [(rival.frame, rival.posterior) for rival in readings.rivals]
        # These are kept by value, so that they are known again among units that are passed in.
        self._doubted, self._set_aside = (
            np.c_[inputs[rows], outputs[rows]] for rows in (readings.doubted, readings.set_aside)
        )
        points = self.points(inputs, outputs)
        self.noise = self._frame.unit * self.posterior.noise(points)
        self.is_outlier = self.posterior.is_gross(points)
        self.is_outlier[readings.set_aside] = True

        kept = ~self.is_outlier
        self._centre = curve = self.posterior.centre()
        if not self.noise:
            curve = curve.enveloping(points.places[kept], heights[kept])
        self.heights: Callable[[Floats], Floats] = curve
        directions, bend = shape
        if bend or directions.any():
            if self.noise:  # a shape envelops its points, so they must first lose their noise
                depths = self.posterior.expected_depths(points, is_log=False)
                outputs = link.outputs(curve(inputs) - depths)
            kind = partial(bent, bend=bend) if bend else MonotoneTable
            self.heights = kind(curve, link, inputs[kept], outputs[kept], directions)
        self.is_outlier[~kept] = heights[~kept] > self.heights(inputs[~kept])
        is_blunt = self.noise > 0 or self.posterior.likeliest.curve.gamma > _BLUNT
        depths = (self.heights(inputs) - heights)[kept]
        self._all_noise = _as_noise_alone(depths) if noise is None and is_blunt else None

    def points(self, inputs: Floats, outputs: Floats, shifts: Floats | float = 0.0) -> Points:
        """Return units in the coordinates of the fit."""
        heights = self.link.heights(outputs) - shifts
        return self._frame.points(inputs, heights, self._known_noise(outputs))

    def bounds(self, inputs: Floats, risk: float, *, simultaneous: bool = False) -> Floats:
        """Return low and high heights of the frontier."""
        # A shape moves the estimate by what may be a bias, so the bounds allow for both places.
        heights = self.heights(inputs)
        moves = np.sort([heights - self._centre(inputs), np.zeros(len(inputs))], axis=0)
        low, high = self.posterior.bounds(inputs, risk, simultaneous=simultaneous) + moves
        for _, rival in self._rivals:
            low, high = _spanning(
                [low, high], rival.bounds(inputs, risk, simultaneous=simultaneous)
            )
        if self._all_noise is not None:
            mean, error = self._all_noise
            low = np.minimum(low, heights - mean + special.ndtri(risk / 2) * error)
        return np.array([np.minimum(low, heights), np.maximum(high, heights)])

    def noiseless(self, inputs: Floats, outputs: Floats) -> Floats:
        """Return what each output is expected to be without its noise. A gross error stays."""
        result, rows = outputs.copy(), self._with_heights(outputs)
        inputs, outputs = inputs[rows], outputs[rows]
        depths = self._depths(inputs, outputs, self._is_gross(inputs, outputs))
        result[rows] = self.link.outputs(self.heights(inputs) - depths)
        return result

    def noiseless_bounds(
        self, inputs: Floats, outputs: Floats, risk: float
    ) -> tuple[Floats, Floats, Booleans]:
        """Return the outputs at each unit's largest and least depth, and whether it is gross."""
        ends, is_gross = np.array([outputs, outputs]), np.zeros(len(outputs), dtype=bool)
        rows = self._with_heights(outputs)
        inputs, outputs = inputs[rows], outputs[rows]
        is_gross[rows] = self._is_gross(inputs, outputs)
        depths = self._depths(inputs, outputs, is_gross[rows])
        bounds = self.posterior.depth_bounds(inputs, self._under_shape(inputs, outputs), risk)
        heights = self.link.heights(outputs)
        for frame, rival in self._rivals:
            points = frame.points(inputs, heights, self._known_noise(outputs))
            bounds = _spanning(bounds, rival.depth_bounds(inputs, points, risk))
        if (beyond := depths < 0).any():
            bounds[:, beyond] = self.bounds(inputs[beyond], risk) - heights[beyond]
        if (lone := _is_among(inputs, outputs, self._doubted)).any():  # it too may lie beyond
            measured = self.bounds(inputs[lone], risk) - heights[lone]
            bounds[:, lone] = _spanning(bounds[:, lone], measured)
        deep, shallow = np.maximum(bounds[1], depths), np.minimum(bounds[0], depths)
        if self._all_noise is not None:
            shallow = np.minimum(shallow, 0)
        ends[:, rows] = self.link.outputs(self.heights(inputs) - np.array([deep, shallow]))
        return ends[0], ends[1], is_gross

    def _with_heights(self, outputs: Floats) -> Booleans:
        return outputs > 0 if self.link.is_log else np.ones(len(outputs), dtype=bool)

    def _depths(self, inputs: Floats, outputs: Floats, is_gross: Booleans) -> Floats:
        measured = self.heights(inputs) - self.link.heights(outputs)
        if not self.noise:
            return measured
        points = self._under_shape(inputs, outputs)
        expected = self.posterior.expected_depths(points, is_log=self.link.is_log)
        return np.where(is_gross, measured, expected)

    def _is_gross(self, inputs: Floats, outputs: Floats) -> Booleans:
        is_above = self.link.heights(outputs) > self.heights(inputs)
        is_gross = self.posterior.is_gross(self.points(inputs, outputs))
        return is_above & (is_gross | _is_among(inputs, outputs, self._set_aside))

    def _under_shape(self, inputs: Floats, outputs: Floats) -> Points:
        """Return points that lie as deep under the free curve as the units do under the shape."""
        return self.points(inputs, outputs, self.heights(inputs) - self._centre(inputs))

    def _known_noise(self, outputs: Floats) -> Floats:
        return np.hypot(self._given_noise, self._rounding(outputs))

    def _rounding(self, outputs: Floats) -> Floats:
        """Return the standard deviation that rounding gives each height."""
        if self.link.is_log:
            return self._step / np.maximum(outputs, self._step) / np.sqrt(12)
        return np.full(len(outputs), self._step / np.sqrt(12))


def _spanning(first: ArrayLike, second: ArrayLike) -> Floats:
    """Return the least intervals that hold two others."""
    return np.array([np.minimum(first, second)[0], np.maximum(first, second)[1]])


def _is_among(inputs: Floats, outputs: Floats, units: Floats) -> Booleans:
    """Return which rows equal one of a few units, whose last column is the output."""
    found = np.zeros(len(outputs), dtype=bool)
    for unit in units:
        found |= (outputs == unit[-1]) & (inputs == unit[:-1]).all(axis=1)
    return found


def _as_noise_alone(depths: Floats) -> tuple[float, float] | None:
    """Return the mean depth and its local error, unless skewness shows some inefficiency.

    Without that, all units may be efficient, and the frontier is then the regression curve.
    """
    centred, n = depths - depths.mean(), len(depths)
    if (centred**3).mean() > special.ndtri(0.95) * np.sqrt(6 / n) * centred.std() ** 3:
        return None
    return float(depths.mean()), float(centred.std() * np.sqrt(_CURVE_TERMS / n))
