"""The bivariate normal distribution function, by Owen's T and a quadrature for its tails."""

import numpy as np
from scipy import special

from pointproc.checks import Floats
from pointproc.numerics.logspace import EPSILON

_NODES, _WEIGHTS = special.roots_laguerre(16)
_FAR = 2.8  # past this many deviations, Laguerre's rule is accurate to 1e-13
_TOLERANCE = 1e-10


def log_quadrant(h: Floats, k: Floats, rho: Floats | float) -> Floats:
    """Return ``log P(X < h, Y < k)`` for standard normals, or NaN where digits would be lost.

    The ray from the origin through (h, k) cuts the quadrant into two wedges, which count as
    negative where their bound is positive.
    """
    h, k = (np.where(x == 0, 1e-150, x) for x in (h, k))
    root = np.sqrt((1 - rho) * (1 + rho))
    # As rho nears ±1, k - rho h would round.
    sign = np.copysign(1, rho)
    gaps = ((y - sign * x + (sign - rho) * x) / root for x, y in ((h, k), (k, h)))
    (log_h, size_h), (log_k, size_k) = map(_wedge, (h, k), gaps)
    whole = (h > 0) & (k > 0)
    top = np.where(whole, 0, np.maximum(log_h, log_k))
    part_h, part_k = np.exp(log_h - top), np.exp(log_k - top)
    total = whole - np.copysign(part_h * size_h[0], h) - np.copysign(part_k * size_k[0], k)
    error = EPSILON * (4 - top) * (whole + part_h * size_h[1] + part_k * size_k[1])
    return np.where(error < total * (_TOLERANCE - 1e-14 * top), top + np.log(total), np.nan)


def _wedge(h: Floats, gap: Floats) -> tuple[Floats, Floats]:
    """Return ``Φ(-|h|)/2 - T(h, a)``, with ``a = gap / h``.

    It comes as a log unit and, in that unit, its value and the terms that cancelled in it.
    """
    size, start = np.abs(h), gap * np.sign(h)
    log_unit, sizes = np.zeros(len(h)), np.empty((2, len(h)))
    near = ~(start > _FAR)
    x = size[near]
    half = special.ndtr(-x) / 2
    half[half < 1e-290] = np.nan
    sizes[:, near] = half - special.owens_t(x, start[near] / x), 4 * half
    x, start = size[~near], start[~near]
    log_unit[~near] = -(x**2 + start**2) / 2
    squares = start**2 + 2 * _NODES[:, None]
    sizes[:, ~near] = _WEIGHTS @ (1 / (np.sqrt(squares) * (x**2 + squares))) * x / (2 * np.pi)
    log_size = np.log(sizes[1])
    return log_unit + log_size, sizes / sizes[1]
