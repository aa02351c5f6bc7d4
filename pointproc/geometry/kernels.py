"""Radial kernels, and their weighted sums over a point set, in logarithms."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import integrate, linalg, special

from pointproc.checks import Booleans, Floats
from pointproc.geometry.windows import Windows

_WORST_CANCELLATION = 1e-5
_NEAR_UNDERFLOW = 1e-280
_FARTHEST_SWEEP = 1e6  # in radii: further out, rounding would blur the phases


@dataclass(frozen=True)
class Kernel:
    """A weight on the unit ball, as a function of the distance from its centre."""

    profile: Callable[[Floats], Floats]

    def log_integral(self, dim: int, power: int = 1) -> float:
        """Return the log of the integral of the profile's power over the ball.

        Examples
        --------
        >>> round(np.exp(as_kernel("cosine").log_integral(1, power=2)).item(), 12)
        0.75
        """
        radial, _ = integrate.quad(
            lambda r: self.profile(np.array([r]))[0] ** power * r ** (dim - 1), 0, 1, epsabs=0
        )
        return float(np.log(2 * radial) + dim / 2 * np.log(np.pi) - special.gammaln(dim / 2))


def _cosine(reach: Floats) -> Floats:
    return np.sin(np.pi / 2 * (1 - reach)) ** 2  # as a sine, it is exactly 0 at the edge


def _polynomial(inner: int, outer: int, reach: Floats) -> Floats:
    return (1 - reach**inner) ** outer


KERNELS = {
    "cosine": Kernel(_cosine),
    "uniform": Kernel(partial(_polynomial, 1, 0)),
    "triangular": Kernel(partial(_polynomial, 1, 1)),
    "epanechnikov": Kernel(partial(_polynomial, 2, 1)),
    "biweight": Kernel(partial(_polynomial, 2, 2)),
    "triweight": Kernel(partial(_polynomial, 2, 3)),
    "tricube": Kernel(partial(_polynomial, 3, 3)),
}
KernelLike = str | Kernel | Callable[[Floats], Floats]


def as_kernel(kernel: KernelLike) -> Kernel:
    """Return the kernel of a name, or of a function of distances between 0 and 1."""
    if isinstance(kernel, Kernel):
        return kernel
    if isinstance(kernel, str) and kernel in KERNELS:
        return KERNELS[kernel]
    if not callable(kernel):
        raise ValueError(f"kernel must be a function or one of {list(KERNELS)}, not {kernel!r}")
    values = np.asarray(kernel(np.linspace(0, 1, 101)[:-1]))
    if values.shape != (100,) or not (np.isfinite(values) & (values > 0)).all():
        raise ValueError("a kernel must map an array of distances in [0, 1) to positive weights")
    return Kernel(kernel)


def log_kernel_sums(
    windows: Windows, places: Floats, radius: float | Floats, kernel: Kernel, log_weights: Floats
) -> Floats:
    """Return ``log(sum(K(|place - point| / radius) * weight))`` for each place.

    ``log_weights`` has shape ``(k, n)`` and gives shape ``(k, m)``. Each sum keeps its relative
    accuracy, however the weights differ. An empty window gives -inf.
    """
    logs = np.empty((len(log_weights), len(places)))
    rest = np.arange(len(places))
    if places.shape[1] == 1 and np.ndim(radius) == 0 and kernel == KERNELS["cosine"]:
        points, centres = windows.points[:, 0] / radius, places[:, 0] / radius
        if len(points) and np.abs(points).max() < _FARTHEST_SWEEP:
            logs, is_accurate = _sweep(points, centres, log_weights)
            rest = np.flatnonzero(~is_accurate)
    radii = radius if np.ndim(radius) == 0 else np.asarray(radius)[rest]
    is_flat = [not row.any() for row in log_weights]
    with np.errstate(divide="ignore"):
        for pairs in windows.pairs(places[rest], radii):
            weights = np.maximum(kernel.profile(pairs.reach), 0)
            for k, row in enumerate(log_weights):
                top, shares = np.zeros(1), np.ones(1)
                if not is_flat[k]:
                    top, shares = pairs.relative(np.where(weights > 0, row[pairs.point], -np.inf))
                logs[k, rest[pairs.rows]] = top + np.log(pairs.total(weights * shares))
    return logs


def _sweep(points: Floats, centres: Floats, log_weights: Floats) -> tuple[Floats, Booleans]:
    """Return cosine sums on a line in linear time, and which of them can be trusted.

    The kernel is (1 + cos(pi x) cos(pi X) + sin(pi x) sin(pi X)) / 2. With the line cut into cells
    of a window's width, a window is the end of one cell and the start of the next. So its three
    sums are running sums within cells, and no two of those are ever subtracted.
    """
    order, by_centre = np.argsort(points), np.argsort(centres)
    points, log_weights = points[order], log_weights.take(order, axis=1)
    centres = np.clip(centres[by_centre], points[0] - 2, points[-1] + 2)
    cells = np.floor(points / 2)
    starts = np.r_[0, np.flatnonzero(np.diff(cells)) + 1]
    tops = np.maximum(np.maximum.reduceat(log_weights, starts, axis=1), -np.finfo(float).max)
    tops = tops.repeat(np.diff(starts, append=len(points)), axis=1)
    terms = np.exp(log_weights - tops)[:, None] * _waves(points)

    first = np.searchsorted(points, centres - 1, side="right")
    last = np.searchsorted(points, centres + 1, side="left") - 1
    next_cell, waves = np.floor((centres + 1) / 2), _waves(centres)
    halves = []
    for end, cell, backwards in (first, next_cell - 1, True), (last, next_cell, False):
        is_used = (cells.take(end, mode="clip") == cell) & (first <= last)
        sums = _running_sums(terms, cells, backwards).take(end, axis=2, mode="clip")
        top = np.where(is_used, tops.take(end, axis=1, mode="clip"), -np.inf)
        halves.append((top, np.einsum("kjm,jm->km", sums, waves) / 2, sums[:, 0]))
    top = np.maximum(np.maximum(halves[0][0], halves[1][0]), -np.finfo(float).max)
    total, plain = np.zeros((2, *top.shape))
    for own_top, weighted, unweighted in halves:
        share = np.exp(own_top - top)
        total += share * weighted
        plain += share * unweighted
    is_accurate = (total > _WORST_CANCELLATION * plain + _NEAR_UNDERFLOW).all(axis=0)
    with np.errstate(divide="ignore"):
        logs = top + np.log(np.maximum(total, 0))
    back = np.empty_like(by_centre)
    back[by_centre] = np.arange(len(centres))
    return logs.take(back, axis=1), (is_accurate | (first > last))[back]


def _waves(x: Floats) -> Floats:
    """Return 1, cos(pi x) and sin(pi x), from one tangent."""
    tangent = np.tan(np.pi / 2 * x)
    factor = 2 / (1 + tangent**2)
    return np.array([np.ones_like(x), factor - 1, factor * tangent])


def _running_sums(terms: Floats, cells: Floats, backwards: bool) -> Floats:
    """Return sums along the last axis that restart in each cell, as a bidiagonal solve."""
    bands = np.zeros((2, len(cells)), order="F")
    bands[1, :-1] = np.where(cells[1:] == cells[:-1], -1, 0)
    columns = terms.reshape(-1, len(cells)).T
    sums, _ = linalg.lapack.dtbtrs(bands, columns, "L", "T" if backwards else "N", "U")
    return sums.T.reshape(terms.shape)
