"""Integrate over very many stretches between events, with few values on each."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.polynomial import chebyshev

from pointproc._util.checks import Floats, Integers
from pointproc._util.chunks import chunks
from pointproc.errors import AccuracyError

ByStretch: TypeAlias = Callable[[Integers, Floats], Floats]  # from stretches and times in them

# An intensity changes fastest just after an event, so the nodes reach the ends, as Gauss's don't.
_NODES = np.clip((1 + chebyshev.chebpts2(17)) / 2, 1e-14, 1 - 1e-14)
_TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(2 * _NODES - 1, 16)).T
_MEANS = np.array([0 if k % 2 else 1 / (1 - k**2) for k in range(17)])  # of each polynomial
_TOLERANCE, _MOST_HALVINGS, _MOST_PANELS = 1e-10, 400, 2**19


def integrate_stretches(
    function: ByStretch, starts: Floats, stops: Floats, known: Floats | float = 0.0
) -> Floats:
    """Return each stretch's integral by adaptive Clenshaw-Curtis quadrature.

    It is accurate relative to the integral of the absolute value, plus ``known``.
    """
    totals, sizes = np.zeros(len(starts)), np.zeros(len(starts)) + known
    for some in chunks(len(starts), 2**11):
        stretch = some.start + np.flatnonzero(starts[some] < stops[some])
        low, high = starts[stretch], stops[stretch]
        for _ in range(_MOST_HALVINGS):
            if not 0 < len(stretch) <= _MOST_PANELS:
                break
            values, errors, masses = _panels(function, stretch, low, high)
            own = stretch - some.start
            scale = sizes[stretch] + np.bincount(own, masses)[own]
            # Rounding a time moves the integral by about this share in any case.
            rounding = 4 * np.spacing(high) / (stops[stretch] - starts[stretch])
            is_done = errors <= (_TOLERANCE + rounding) * scale
            np.add.at(totals, stretch[is_done], values[is_done])
            np.add.at(sizes, stretch[is_done], masses[is_done])
            stretch, low, high = stretch[~is_done], low[~is_done], high[~is_done]
            middle = (low + high) / 2
            stretch, low, high = np.tile(stretch, 2), np.r_[low, middle], np.r_[middle, high]
            if (low == high).any():
                break
        if len(stretch):
            raise AccuracyError(
                f"the intensity, or the function against it, is too rough near time {low[0]:g} "
                "for an integral accurate to 1e-8"
            )
    return totals


def _panels(
    function: ByStretch, stretch: Integers, low: Floats, high: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return each panel's integral, its error, and the integral of the absolute value."""
    widths = high - low
    times = low[:, None] + widths[:, None] * _NODES
    times = np.maximum(times, np.nextafter(low, np.inf)[:, None])
    values = function(stretch.repeat(len(_NODES)), times.ravel()).reshape(times.shape)
    if not np.isfinite(values).all():
        raise AccuracyError(f"the integrand is not finite at time {times[~np.isfinite(values)][0]}")
    coefficients = values @ _TO_COEFFICIENTS
    errors = np.abs(coefficients[:, -3:]).max(axis=1)
    masses = np.abs(values) @ _TO_COEFFICIENTS @ _MEANS
    return widths * (coefficients @ _MEANS), widths * errors, widths * masses
