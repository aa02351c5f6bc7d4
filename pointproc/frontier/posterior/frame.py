"""The coordinates that all fits to one sample share, and the noise that its rounding implies."""

import numpy as np

from pointproc._util.checks import Floats
from pointproc.frontier.posterior.basis import Basis
from pointproc.frontier.posterior.initial_fit import InitialFit
from pointproc.frontier.posterior.sites import Points

_MOST_STEPS = 1e5  # a grid with more steps across the data is too fine to matter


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


def rounding_step(values: Floats) -> float:
    """Return the step of the grid on which some tied values lie, or 0 if there is none.

    Two values are a dummy variable, which nobody has rounded.
    """
    distinct = np.unique(values)
    if not 2 < len(distinct) < len(values):
        return 0.0
    gaps = np.diff(distinct)
    step = gaps.min()
    if np.median(gaps) > _MOST_STEPS * step:
        return 0.0
    # Single precision blurs a grid a little, and more so over a long gap.
    counts = gaps / step
    is_on_grid = np.abs(counts - counts.round()) < 1e-3 * np.minimum(counts, 20)
    return float(step) if is_on_grid.mean() > 0.9 else 0.0
