"""Between outputs and heights, in which every boundary is an upper one with additive depth."""

from dataclasses import dataclass

import numpy as np

from pointproc._util.checks import Booleans, Floats, Integers


@dataclass(frozen=True)
class Link:
    """Heights are ``sign`` times the output, or times its logarithm."""

    sign: int
    is_log: bool

    @classmethod
    def of(cls, y: Floats, depth: str, *, is_upper: bool) -> "Link":
        """Return the link for a kind of depth; by default, logarithms wherever y has them."""
        has_logs = y.min() > 0 or (is_upper and y.min() == 0 < y.max())
        if depth == "multiplicative" and not has_logs:
            raise ValueError(
                f'multiplicative depth needs positive y, not {y.min():g}; use depth="additive"'
            )
        return cls(1 if is_upper else -1, bool(has_logs) and depth != "additive")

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


def require_no_lone_zero(outputs: Floats, rows: Integers, is_outlier: Booleans) -> None:
    """Raise if only outliers kept the outputs from being logged, and so chose the model."""
    if (is_low := outputs <= 0).any() and is_outlier[is_low].all():
        raise ValueError(
            f"y is positive but for the outliers in rows {rows[is_low][:10].tolist()}, which may "
            'be codes for "missing". Drop them or, if they are right, pass depth="additive"'
        )
