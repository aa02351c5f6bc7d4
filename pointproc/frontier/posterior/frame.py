"""The coordinates that all fits to one sample share, and the noise that its rounding implies."""

import numpy as np

from pointproc._util.checks import Floats
from pointproc.frontier.posterior.basis import Basis
from pointproc.frontier.posterior.initial_fit import InitialFit
from pointproc.frontier.posterior.sites import Points
from pointproc.inference.samples.rounding import rounding_step


class Frame:
    """Takes inputs and heights to :class:`Points`.

    Attributes
    ----------
    start : InitialFit
    steps : ndarray
        The step to which each input may have been rounded, or 0.
    """

    def __init__(self, basis: Basis, level: float, unit: float, start: InitialFit, steps: Floats):
        self.basis, self.level, self.unit, self.start, self.steps = basis, level, unit, start, steps

    def points(self, inputs: Floats, heights: Floats, noise: Floats) -> Points:
        """Return points whose heights have known noise of the given standard deviations."""
        places, blur = self.basis.place(inputs), np.zeros(len(heights))
        for column in np.flatnonzero(self.steps):
            half = self.steps[column] / 2 * (np.arange(len(self.steps)) == column)
            blur += (self._guess(inputs + half) - self._guess(inputs - half)) ** 2 / 12
        scaled, known = (heights - self.level) / self.unit, (noise / self.unit) ** 2
        return Points(places, scaled, self.start.covariates(places), known, blur)

    def _guess(self, inputs: Floats) -> Floats:
        places = self.basis.place(inputs).clip(0, 1)
        return self.basis.apply(lambda rows: rows @ self.start.curve.mean, places)


def grid_step(values: Floats) -> float:
    """Return the step to which some values were rounded, or 0.

    A grid of only a few values is too coarse for ``rounding_step``, whose users must undo it. Here
    it is just large noise. Two values are a dummy variable, which nobody has rounded.
    """
    if step := rounding_step(np.sort(values)):
        return step
    gaps = np.diff(np.unique(values))
    if not 2 <= len(gaps) < len(values) - 1:
        return 0.0
    single_steps = np.count_nonzero(gaps < 1.001 * gaps.min())
    return float(gaps.min()) if single_steps >= max(2, len(gaps) / 4) else 0.0
