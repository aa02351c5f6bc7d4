"""Integrate many functions at once: over narrow intervals, and by adaptive quadrature."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from pointproc._util.checks import Floats, Integers
from pointproc._util.chunks import chunks
from pointproc.numerics.quadrature.cubature import Cubature
from pointproc.numerics.quadrature.integrand import NO_HINTS, Hints, Integrand

# From the rows meant, and one array of log r per axis, to the log of their functions.
LogFunctions: TypeAlias = Callable[[Integers, Sequence[Floats]], Floats]

_ROOTS, _WEIGHTS = np.polynomial.legendre.leggauss(4)
GAUSS_SHARES = (_ROOTS[:, None] + 1) / 2


def log_gauss_mean(logs: Floats) -> Floats:
    """Return the log mean of a function on narrow intervals, from its logs at ``GAUSS_SHARES``."""
    top = np.maximum(logs.max(axis=0), -1e308)
    return top + np.log(_WEIGHTS @ np.exp(logs - top) / 2)


def log_integrals_by_row(log_functions: LogFunctions, count: int, width: Sequence[float]) -> Floats:
    """Return the log integrals of ``count`` functions, each over the box from 0 to ``width``."""
    logs = np.empty(count)
    for rows in chunks(count, 2 ** max(0, 14 - 3 * len(width))):
        logs[rows] = _cubature(log_functions, rows, width).log_integrals
    return logs


def draw_under(
    log_functions: LogFunctions, width: Sequence[float], size: int, rng: np.random.Generator
) -> Floats:
    """Return the logs of draws from the density that is proportional to the first function."""
    return np.log(_cubature(log_functions, slice(0, 1), width).draw(size, rng))


def _cubature(log_functions: LogFunctions, rows: slice, width: Sequence[float]) -> Cubature:
    widths = np.tile(np.array(width, dtype=float), (rows.stop - rows.start, 1))
    return Cubature.of(_ByRow(log_functions, rows.start), np.zeros_like(widths), widths)


@dataclass(frozen=True)
class _ByRow(Integrand):
    log_functions: LogFunctions
    first: int

    def __call__(self, log_r: Sequence[Floats], hints: Hints = NO_HINTS) -> Floats:
        rows = self.first + np.asarray(hints.box)
        return self.log_functions(rows.reshape(-1, *[1] * (log_r[0].ndim - 1)), log_r)
