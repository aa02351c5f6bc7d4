"""How a check fails, and when a statistic is far enough out to fail it."""

from typing import Any

import numpy as np

from pointproc._util.checks import Floats

# A normal tail of 4e-8, which leaves room for many comparisons and for skewed statistics.
STANDARD_ERRORS = 5.5
PVALUE = 1e-6
_MISSED_EVENTS = 15  # none happen with probability 3e-7, when this many are expected


def fail(property_: str, finding: str, **counterexample: Any) -> AssertionError:
    """Return the error that names a broken property and its counterexample."""
    with np.printoptions(precision=6, threshold=40):
        lines = [
            f"  {name}: {np.array2string(x, separator=', ') if isinstance(x, np.ndarray) else x}"
            for name, x in counterexample.items()
        ]
    return AssertionError("\n".join([f"{property_} fails: {finding}", *lines]))


def is_off_zero(values: Floats, step: float, rounding: float) -> bool:
    """Return whether a mean is too far from zero for chance.

    A rare event moves a value by up to ``step``. The sample may have missed all such events, and
    its variance then knows nothing of them.
    """
    error = values.std(ddof=1) / np.sqrt(len(values))
    allowed = STANDARD_ERRORS * error + _MISSED_EVENTS * step / len(values) + rounding
    return bool(abs(values.mean()) > allowed)
