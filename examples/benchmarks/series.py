"""Pairs of time series whose stationary law is known, for the coverage of dependent rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy import optimize, signal, special

import pointproc as pp

BURN_IN = 500
GAUSSIAN, GUMBEL = pp.copulas.Gaussian(0.5), pp.copulas.Gumbel(1.5)
SEASONS = 1 + 0.5 * np.sin(2 * np.pi * np.arange(365) / 365)


@dataclass(frozen=True)
class Series:
    """Each column passes ``level(p)`` with chance p, and both do with chance ``joint(p)``."""

    draw: Callable
    level: Callable
    joint: Callable
    eta: float


def frechet_level(p):
    return -1 / np.log1p(-p)


def corner(copula, p):
    return copula.mass((1, 1), (-p, -p))


def gaussian_rows(lag_one, n, rng):
    shocks = special.ndtri(GAUSSIAN.sample(n + BURN_IN, rng=rng))
    return signal.lfilter([np.sqrt(1 - lag_one**2)], [1, -lag_one], shocks, axis=0)[BURN_IN:]


def max_autoregression(a, shocks):
    """X_t = max(a X_(t-1), (1 - a) Z_t), as a running maximum of logarithms."""
    decay = np.log(a) * np.arange(len(shocks))
    return np.exp(np.maximum.accumulate(np.log((1 - a) * shocks).T - decay, axis=-1) + decay).T


def moving_maxima(weights, shocks):
    return np.max([w * np.roll(shocks, lag, axis=0) for lag, w in enumerate(weights)], axis=0)


def max_stable_rows(smooth, n, rng):
    return smooth(-1 / np.log(GUMBEL.sample(n + BURN_IN, rng=rng)))[BURN_IN:]


def garch(n, rng, columns=2):
    """Independent GARCH(1, 1) columns with coefficients 0.1 and 0.85; and their volatilities."""
    shocks, variances = rng.normal(size=(n + BURN_IN, columns)), np.ones((n + BURN_IN, columns))
    growth = 0.1 * shocks**2 + 0.85
    for t in range(1, len(shocks)):
        variances[t] = 0.05 + growth[t - 1] * variances[t - 1]
    return (shocks * np.sqrt(variances))[BURN_IN:], np.sqrt(variances)[BURN_IN:]


def mixture_level(scales, p):
    """The level that a normal variable with one of these scales passes with chance p."""
    return optimize.brentq(lambda x: special.ndtr(-x / scales).mean() - p, 0, 1e3, rtol=1e-5)


@cache
def garch_level(p):
    return mixture_level(garch(20_000, np.random.default_rng(0), 1000)[1][::10], p)


@cache
def seasonal_joint(p):
    sides = special.ndtr(-mixture_level(SEASONS, p) / SEASONS)
    return GAUSSIAN.mass((1, 1), -np.c_[sides, sides]).mean()


def seasonal_rows(n, rng):
    return gaussian_rows(0, n, rng) * SEASONS[(np.arange(n) + rng.integers(365)) % 365, None]


def autoregression(lag_one):
    return Series(
        partial(gaussian_rows, lag_one),
        lambda p: -special.ndtri(p),
        partial(corner, GAUSSIAN),
        0.75,
    )


def max_stable(smooth):
    return Series(partial(max_stable_rows, smooth), frechet_level, partial(corner, GUMBEL), 1)


SERIES = {
    "Gaussian AR(1), 0.5": autoregression(0.5),
    "Gaussian AR(1), 0.83": autoregression(0.83),
    "Gaussian AR(1), 0.95": autoregression(0.95),
    "Max-autoregression, 0.8": max_stable(partial(max_autoregression, 0.8)),
    "Moving maxima of 4": max_stable(partial(moving_maxima, [0.4, 0.3, 0.2, 0.1])),
    "GARCH": Series(lambda n, rng: garch(n, rng)[0], garch_level, np.square, 0.5),
    "Seasonal scale": Series(seasonal_rows, partial(mixture_level, SEASONS), seasonal_joint, 0.75),
}
