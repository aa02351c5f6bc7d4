"""Users' functions as integrands, for quadrature that takes only positive ones."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pointproc.checks import Floats, as_floats

Function: TypeAlias = Callable[[Floats], Floats]


def as_function(f: Callable[[Floats], ArrayLike]) -> Function:
    """Return a function that gives one finite float for each row, or raises."""
    if not callable(f):
        raise TypeError(f"expected a function of an (m, d) array of points, not {f!r}")
    return partial(_checked, f)


def _checked(f: Callable[[Floats], ArrayLike], points: Floats) -> Floats:
    if not len(points):
        return np.empty(0)
    values = as_floats(f(points), "the function's result")
    if values.shape not in [(), (len(points),), (len(points), 1)]:
        raise ValueError(f"f must give one value per row, not shape {values.shape}")
    return np.broadcast_to(values.ravel(), len(points))


def times(f: Function, g: Function | None) -> Function:
    """Return the product of two functions; None stands for 1."""
    return f if g is None else lambda points: f(points) * g(points)


def signed_integral(integrate: Callable[[Function], Any], f: Function) -> Any:
    """Return the integral of f, where ``integrate`` takes the logarithm of a positive function.

    An f of both signs is a difference of two positive functions that are as smooth as it is.
    """
    signs: set[float] = set()

    def log_size(points: Floats) -> Floats:
        values = f(points)
        signs.update(np.unique(np.sign(values)))
        if {-1, 1} <= signs:
            raise _ChangesSign(np.median(np.abs(values[values != 0])) if values.any() else 1.0)
        with np.errstate(divide="ignore"):
            return np.log(np.abs(values))

    def log_part(level: float, sign: int, points: Floats) -> Floats:
        values = f(points)
        return np.log(np.hypot(values, level) + sign * values / 2)

    try:
        return integrate(log_size) * (-1 if -1 in signs else 1)
    except _ChangesSign as change:
        (level,) = change.args
    plus = integrate(partial(log_part, level, 1))
    # A level far above f where the mass is would leave the difference no digits.
    while np.any((smaller := integrate(partial(log_part, level / 30, 1))) < plus / 10):
        level, plus = level / 30, smaller
    return plus - integrate(partial(log_part, level, -1))


class _ChangesSign(Exception):
    """The function takes both signs. The argument is its typical size."""
