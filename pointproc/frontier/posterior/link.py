"""Between outputs and heights, in which every boundary is an upper one with additive depth."""

from dataclasses import dataclass

import numpy as np

from pointproc._util.checks import Floats


@dataclass(frozen=True)
class Link:
    """Heights are ``sign`` times the output, or times its logarithm."""

    sign: int
    is_log: bool

    def heights(self, outputs: Floats) -> Floats:
        """Return the heights of outputs."""
        return self.sign * (np.log(outputs) if self.is_log else outputs)

    def outputs(self, heights: Floats) -> Floats:
        """Undo :meth:`heights`."""
        with np.errstate(over="ignore"):
            return np.exp(self.sign * heights) if self.is_log else self.sign * heights

    def slopes(self, heights: Floats) -> Floats:
        """Return the derivative of :meth:`outputs`."""
        return self.sign * (self.outputs(heights) if self.is_log else np.ones_like(heights))
