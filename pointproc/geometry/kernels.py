"""Radial kernels, and their weighted sums over a point set, in logarithms."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import integrate, special

from pointproc._util.checks import Floats
from pointproc.geometry.search.windows import Windows

_WORST_CANCELLATION = 1e-5
_LEAST = -1e308  # stands for a log of zero, where infinities would cancel
_STRETCH = 8192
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
            _sweep(points, centres, log_weights, out=logs)
            rest = np.flatnonzero(np.isnan(logs).any(axis=0))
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


def _sweep(points: Floats, centres: Floats, log_weights: Floats, out: Floats) -> None:
    """Fill in the sums along a line, in stretches short enough to stay in cache."""
    order, by_centre = np.argsort(points), np.argsort(centres)
    points, centres = points[order], centres[by_centre]
    cuts = np.searchsorted(centres, np.unique(2 * np.floor(points[_STRETCH::_STRETCH] / 2)))
    for rows, some in zip(np.split(by_centre, cuts), np.split(centres, cuts), strict=True):
        near = slice(*np.searchsorted(points, [some[0] - 1, some[-1] + 1]) if len(rows) else [0])
        stretch = _Stretch(points[near], some) if len(points[near]) else None
        for sums, logs in zip(out, log_weights, strict=True):
            sums[rows] = stretch(logs[order[near]]) if stretch else -np.inf


class _Stretch:
    """Cosine sums of radius 1 over sorted points at sorted centres, in linear time.

    The kernel is (1 + cos(pi x) cos(pi X) + sin(pi x) sin(pi X)) / 2. With the line cut into cells
    of a window's width, a window is the end of one cell and the start of the next. So its three
    sums are running sums within cells, and no two of those are ever subtracted.
    """

    def __init__(self, points: Floats, centres: Floats) -> None:
        centres = np.clip(centres, points[0] - 2, points[-1] + 2)
        self._point_waves, self._centre_waves = _waves(points), _waves(centres)
        cells, next_cell = np.floor(points / 2), np.floor((centres + 1) / 2)
        self._starts = np.r_[0, np.flatnonzero(cells[1:] != cells[:-1]) + 1]
        self._sizes = np.diff(self._starts, append=len(points))
        first = np.searchsorted(points, centres - 1, side="right")
        last = np.searchsorted(points, centres + 1, side="left") - 1
        self._is_empty = first > last
        # A half that holds no point reads one past the last, where sums are 0.
        self._ends = [
            np.where((cells.take(end, mode="clip") == cell) & ~self._is_empty, end, len(points))
            for end, cell in [(first, next_cell - 1), (last, next_cell)]
        ]

    def __call__(self, logs: Floats) -> Floats:
        """Return the logs of the sums; NaN where rounding or underflow has spoilt them."""
        tops = np.maximum(np.maximum.reduceat(logs, self._starts), _LEAST)
        tops = np.append(tops, _LEAST).repeat(np.append(self._sizes, 1))
        weights = np.exp(logs - tops[:-1])
        own_tops = [tops[end] for end in self._ends]
        top = np.maximum(*own_tops)
        total, plain = np.zeros((2, len(top)))
        for end, own_top, step in zip(self._ends, own_tops, (-1, 1), strict=True):
            sums, share = self._running_sums(weights, step).take(end, axis=1), np.exp(own_top - top)
            total += share * np.einsum("jm,jm->m", sums, self._centre_waves)
            plain += share * sums[0]
        total[total <= _WORST_CANCELLATION * plain + _NEAR_UNDERFLOW] = np.nan
        return np.where(self._is_empty, -np.inf, top + np.log(total / 2))

    def _running_sums(self, weights: Floats, step: int) -> Floats:
        """Return sums of weights times waves, forwards or backwards, that restart in each cell."""
        sums, crowded = np.zeros((3, len(weights) + 1)), self._sizes > 1
        np.multiply(weights, self._point_waves, out=sums[:, :-1])
        for start, size in zip(self._starts[crowded], self._sizes[crowded], strict=True):
            cell = sums[:, start : start + size][:, ::step]
            np.add.accumulate(cell, axis=1, out=cell)
        return sums


def _waves(x: Floats) -> Floats:
    """Return 1, cos(pi x) and sin(pi x), from one tangent."""
    tangent = np.tan(np.pi / 2 * x)
    factor = 2 / (1 + tangent**2)
    return np.array([np.ones_like(x), factor - 1, factor * tangent])
