"""Find the limit of a smooth sequence that approaches it slowly, as masses do their asymptote."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import minimize_scalar

from pointproc._util.checks import Floats

# From depths, scaled so that the last is 1, and a decay rate, to the terms that fade.
Corrections: TypeAlias = Callable[[Floats, float], Sequence[Floats]]


class Extrapolated(NamedTuple):
    """The coefficients of the terms that do not fade, and estimates of their errors."""

    values: Floats
    errors: Floats


class _Model(NamedTuple):
    corrections: Corrections
    rates: tuple[float, float] | None = None  # the range in which to fit the decay rate


_MODELS = (
    _Model(lambda x, _: [1 / x]),
    _Model(lambda x, _: [1 / x, x**-2, x**-3]),
    _Model(lambda x, _: [x ** (-k / 2) for k in range(1, 6)]),
    _Model(lambda x, _: [1 / x, np.log(x) / x, x**-2]),
    _Model(lambda x, _: [np.log(x) ** j / x**k for k in (1, 2) for j in range(k + 1)]),
    _Model(lambda x, p: [x**-p, x ** (-2 * p), x ** (-3 * p)], (0.05, 3)),
    _Model(lambda x, p: [x**-p, x ** (-2 * p), 1 / x, x ** (-p - 1)], (0.05, 0.95)),
    _Model(lambda x, k: [np.exp(-k * x)], (0.01, 60)),
    _Model(lambda x, k: [np.exp(-j * k * x) for j in (1, 2, 3)], (0.01, 60)),
)


def extrapolate(
    depths: Floats, values: Floats, noise: float, lasting: Sequence[Floats] = ()
) -> Extrapolated:
    """Fit ``values = constant + lasting terms + fading corrections``, for the first two.

    With L the depth, the corrections may be powers of 1/L, with or without logarithms, or fall like
    ``exp(-k L)``. Each kind is fitted to all the points, and again without those at either end.
    The kind whose result moves least is taken; its error also spans any rival that does nearly
    as well. ``noise`` is the error of a value.
    """
    kept = np.column_stack([np.ones(len(depths)), *lasting])
    fits = [_with_error(model, depths / depths[-1], kept, values, noise) for model in _MODELS]
    best = min(fits, key=lambda fit: fit.errors[0])
    rivals = [fit.values for fit in fits if fit.errors[0] <= 10 * best.errors[0]]
    return Extrapolated(best.values, best.errors + np.abs(rivals - best.values).max(axis=0))


def _with_error(model: _Model, x: Floats, kept: Floats, y: Floats, noise: float) -> Extrapolated:
    cut = len(x) // 4
    whole, *parts = (
        _fit(model, x[rows], kept[rows], y[rows], noise)
        for rows in (slice(None), slice(cut, None), slice(-cut))
    )
    moves = np.abs([part.values - whole.values for part in parts])
    # What is left to move can be far more than one step, if the model is wrong and fades slowly.
    return Extrapolated(parts[0].values, 8 * moves.max(axis=0) + parts[0].errors)


def _fit(model: _Model, x: Floats, kept: Floats, y: Floats, noise: float) -> Extrapolated:
    def design(log_rate: float) -> Floats:
        return np.column_stack([kept, *model.corrections(x, float(np.exp(log_rate)))])

    def misfit(log_rate: float) -> float:
        columns = design(log_rate)
        return float(np.linalg.norm(columns @ np.linalg.lstsq(columns, y)[0] - y))

    log_rate = 0.0
    if model.rates is not None:
        grid = np.log(np.geomspace(*model.rates, 25))
        k = int(np.argmin([misfit(z) for z in grid]))
        bounds = grid[max(k - 1, 0)], grid[min(k + 1, len(grid) - 1)]
        # A poor rate shows as a large error, so there is no flag to read.
        log_rate = minimize_scalar(misfit, bounds=bounds, options={"xatol": 1e-9}).x
    solver = np.linalg.pinv(design(log_rate), rcond=1e-15)[: kept.shape[1]]
    spread = max(noise, misfit(log_rate))
    return Extrapolated(solver @ y, spread * np.linalg.norm(solver, axis=1))


def limit_of_logs(depths: Floats, logs: Floats, noise: float) -> tuple[float, float]:
    """Return the limit of some logarithms and its error; corrections may add on either scale."""
    (limit,), (error,) = extrapolate(depths, logs, noise)
    if np.ptp(logs) < 30:
        (ratio,), (slack,) = extrapolate(depths, np.exp(logs - logs[-1]), noise)
        if 0 < slack < error * ratio:
            return float(logs[-1] + np.log(ratio)), float(slack / ratio)
    return float(limit), float(error)
