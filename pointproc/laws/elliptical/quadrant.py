"""Bivariate normal and Student distribution functions, by rules with fixed nodes.

Each gives NaN where it would lose digits, and the caller then turns to a slower method.
"""

from functools import cache, lru_cache

import numpy as np
from scipy import special

from pointproc._util.checks import Floats
from pointproc.numerics.evaluation.logspace import EPSILON

_NODES, _WEIGHTS = special.roots_laguerre(16)
_FAR = 2.8  # past this many deviations, Laguerre's rule is accurate to 1e-13
_TOLERANCE = 1e-10
_STEPS = np.arange(-54, 60) / 16
_DROPS = np.exp(_STEPS - np.exp(-_STEPS))
_SLOPES = _DROPS * (1 + np.exp(-_STEPS)) / 16
_PHASES = 0.9 * np.pi * np.arange(len(_STEPS))
_WAVES = _SLOPES * np.array([np.cos(_PHASES), np.sin(_PHASES)])
_legendre = cache(special.roots_legendre)


def central_rise(h: Floats, k: Floats, rho: float) -> Floats:
    """Return ``P(X < h, Y < k) - Φ(h) Φ(k)`` for standard normals, or NaN beyond 5 deviations.

    It integrates the density over the correlation, from 0, in Fisher's ``z = artanh(rho)``.
    """
    exponents, weights = _central_rule(rho)
    terms = exponents @ np.square([h + k, h - k])
    rise = weights @ np.exp(np.maximum(terms, -700, out=terms), out=terms)
    return np.where(np.maximum(np.abs(h), np.abs(k)) < 5, rise, np.nan)


@lru_cache(maxsize=64)
def _central_rule(rho: float) -> tuple[Floats, Floats]:
    top = np.arctanh(rho)
    nodes, weights = _legendre(8 + int(14 * abs(top)))
    z = top * (nodes + 1) / 2
    exponents = np.column_stack([1 + np.exp(-2 * z), 1 + np.exp(2 * z)]) / -8
    return exponents, weights * top / (4 * np.pi * np.cosh(z))


def log_student_rise(h: Floats, k: Floats, rho: Floats, df: float) -> Floats:
    """Return the log of how far ``P(X < h, Y < k)`` exceeds its value at a correlation of -1.

    It integrates over Fisher's z again, by a double exponential rule whose error is bounded
    by the terms' Fourier transform near the highest frequency. Halving the rule would show only
    the real part of that, which can vanish by chance.
    """
    stretch = np.sqrt((1 + rho) / (1 - rho)) * np.exp(-_DROPS)[:, None]  # exp(z)
    growth = 1 + stretch**2
    squares = growth * ((h + k) ** 2 / stretch**2 + (h - k) ** 2) / (4 * df)
    logs = -df / 2 * np.log1p(squares)
    top = logs.max(axis=0)
    terms = np.exp((logs - top).clip(-700)) * stretch / growth
    total = _SLOPES @ terms
    is_sound = (np.hypot(*_WAVES @ terms) < 1e-7 * total) & (squares[-1] < np.inf)
    return np.where(is_sound, top + np.log(total / np.pi), np.nan)


def log_quadrant(h: Floats, k: Floats, rho: Floats | float) -> Floats:
    """Return ``log P(X < h, Y < k)`` for standard normals, by Owen's T or Laguerre's rule.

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
    """Return ``Φ(-|h|)/2 - T(h, a)``, with ``a |h| = -gap``.

    It comes as a log unit and, in that unit, its value and the terms that cancelled in it.
    """
    size, start = np.abs(h), -gap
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
