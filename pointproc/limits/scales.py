"""The scale a_n: the side of the cube at the centre that holds one point on average."""

import math
from functools import lru_cache

import numpy as np
from scipy.optimize import brentq

from pointproc.errors import AccuracyError
from pointproc.geometry import Orthant
from pointproc.laws import Law
from pointproc.numerics.evaluation.logspace import from_log
from pointproc.numerics.symbolic.exact import Centre
from pointproc.numerics.symbolic.locking import locked
from pointproc.rates import Rate

_LOG_RANGE = 690


@lru_cache(maxsize=1024)
@locked
def solve_scale(law: Law, at: Centre, orthant: Orthant, rate: Rate, n: int) -> float:
    """Return the root of ``n F(cube of side a) = 1``, starting from the rate's asymptote.

    With weights, the box has the sides ``a**weights``.
    """
    weights = np.array(rate.weights, dtype=float)
    log_range = _LOG_RANGE / weights.max()

    def excess(log_side: float) -> float:
        log_mass = law.log_mass(at, np.exp(log_side * weights) * orthant)
        misfit = max(log_mass, -1e300) + math.log(n)
        return misfit if abs(misfit) > 1e-14 + 4e-16 * math.log(n) else 0.0  # rounding

    log_constant = rate.log_constant_at(-1 - math.log(n)) if rate.drifts else rate.log_constant
    index = float(rate.index)
    near = far = min(max(-(math.log(n) + log_constant) / index, -log_range), log_range)
    if misfit := excess(near):
        step, direction = min(max(2 * abs(misfit) / index, 1e-9), 4.0), -np.sign(misfit)
        while direction * excess(far := far + direction * step) <= 0:
            if direction * far >= log_range:
                return _whole_support(law, at, orthant, n)
            step = min(2 * step, log_range + 1 - direction * far)
        near = brentq(excess, near, far, xtol=1e-14)
    return float(f"{math.exp(near):.13g}")  # the last digits are noise


@locked
def closed_scale(rate: Rate, n: int, *, constant: bool) -> float:
    """Return the value of ``rate.scale``, or of ``n**(-1/index)`` alone."""
    log_mass, log_constant = math.log(n), rate.log_constant
    if constant:
        slow = float(rate.log_power) * math.log(math.log(n) / float(rate.index))
        log_mass += log_constant + slow
    if abs(log_side := -log_mass / float(rate.index)) * max(rate.weights) > _LOG_RANGE:
        raise AccuracyError("the scale is outside the range of floats, 1e-300 to 1e300")
    return float(from_log(log_side))


def _whole_support(law: Law, at: Centre, orthant: Orthant, n: int) -> float:
    """Return the scale where no cube holds more than one point, or say why there is none."""
    log_expected = math.log(n) + law.log_mass(at, np.inf * np.array(orthant))
    seen, centre = law.seen_from(at)
    side = float((np.array(seen.extent(centre)) * orthant).max())
    if log_expected > 1e-9:
        raise AccuracyError(f"the scale at {at} is outside the range of floats, 1e-300 to 1e300")
    if log_expected < -1e-9 or side == np.inf:
        raise ValueError(
            f"n = {n} is too small for a scale: the whole orthant {orthant} at {at} holds only "
            f"{math.exp(log_expected):.3g} points on average"
        )
    return side
