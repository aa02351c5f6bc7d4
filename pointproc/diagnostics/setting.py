"""The process that a sample and a law make together, or that a user gives with its events."""

from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, as_sample, require_dimension
from pointproc.geometry import Rectangles
from pointproc.laws import Law, as_law
from pointproc.numerics.symbolic.exact import Centre
from pointproc.processes import EmpiricalPointProcess, PointProcess
from pointproc.processes.memory.histories import require_after_start

_LOG_NEGLIGIBLE = np.log(1e-7)  # the expected number of points behind the default centre


def process_of(
    sample: ArrayLike, law: Any, at: Any, sign: int
) -> tuple[EmpiricalPointProcess, Floats]:
    """Return the empirical process of a sample, and the sample as floats.

    By default the centre lies behind everything, seen in the direction ``sign`` on every axis.
    """
    law = as_law(law)
    if not len(points := as_sample(sample, law.dim)):
        raise ValueError("the sample is empty")
    if at is None:
        at = [_behind(law, axis, points[:, axis], sign) for axis in range(law.dim)]
    if any(law.centre(at).tails):
        raise ValueError("the centre of a diagnostic must be finite")
    return EmpiricalPointProcess(law, len(points), at), points


def events_of(sample: ArrayLike, process: PointProcess, at: Any) -> Floats:
    """Return event times in order, if they are the points of a process on the half-line."""
    require_dimension(process.dim, 1, "a process that is given as the model")
    if at is not None:
        raise ValueError("a process starts at 0, so it takes no centre; shift the times instead")
    if not len(times := np.sort(as_sample(sample, 1)[:, 0])):
        raise ValueError("the sample is empty")
    require_after_start(times)
    if not np.array_equal(process.observe(times).points[:, 0], times):
        raise ValueError(
            f"{process} moves the points that it observes. Give the law or the process that it "
            "was made from, and the sample in that one's coordinates"
        )
    return times


def _behind(law: Law, axis: int, values: Floats, sign: int) -> sp.Expr | float:
    if (end := law.bounds[axis][::sign][0]).is_finite:
        return end
    first = sign * (sign * values).min()
    spread = float(np.ptp(law.sample(8, rng=0)[:, axis]))
    # A heavy tail is cut short: from further away, floats could not tell the points apart.
    for step in spread * 2.0 ** np.arange(-2, 14):
        tail = Rectangles.whole(law.dim)
        (tail.high if sign > 0 else tail.low)[0, axis] = start = first - sign * step
        if law.log_masses(Centre.origin(law.dim), tail)[0] + np.log(len(values)) < _LOG_NEGLIGIBLE:
            break
    return float(start)
