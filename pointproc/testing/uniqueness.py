"""Compare a candidate with a known compensator. Under one filtration there is only one."""

from contextlib import suppress

import numpy as np

from pointproc._util.checks import Floats
from pointproc.errors import AccuracyError, InfiniteMass, TooLarge
from pointproc.geometry import Box, Rectangles, Region
from pointproc.processes import EmpiricalPointProcess, PointProcess, SetIndexedProcess
from pointproc.processes.measure_process import MeasureProcess
from pointproc.processes.simulation import runner
from pointproc.testing.failures import fail
from pointproc.testing.guess import Guess, samples_of
from pointproc.testing.placement import (
    NEARLY_ALL,
    ROUGHLY,
    corner_with_mean,
    is_resolved,
    occupied_orthants,
    typical_corners,
)

_TOLERANCE = 5e-5
_LEVELS = np.array([0.02, 0.07, 0.15, 0.25, 0.4, 0.55, 0.7, 0.8, 0.88, 0.94, 0.98, 1])
_POINTS, _MOST_SAMPLES = 1000, 200
_ENDLESS_WINDOW = 50  # the mean of the window, where the whole has none
_FAR_WINDOWS = (1000, 20_000)  # and of those on a line, where an intensity may change only later


def check_against(
    truth: SetIndexedProcess,
    process: PointProcess,
    candidate: SetIndexedProcess,
    domain: Region,
    rng: np.random.Generator,
) -> None:
    """Raise unless the two agree, path by path, on boxes all over the process's mass."""
    # Across a curved seam, each point and corner costs a nested integral.
    is_slow = isinstance(process, MeasureProcess) and process.measure.has_curved_seams
    # A function is handed the whole sample in any case.
    most = 20 if is_slow else 4e6 if isinstance(candidate, Guess) else 1e6 / 10 ** (process.dim > 1)
    for reach, total in occupied_orthants(process, domain, rng):
        mean = min(NEARLY_ALL * total, most if total < np.inf else _ENDLESS_WINDOW)
        if mean < total / 1000:  # the bulk is out of reach, and a large window shows no more
            mean = min(mean, _ENDLESS_WINDOW)
        window = corner_with_mean(process, reach, mean, 1e-4 if total < np.inf else ROUGHLY)
        levels = np.column_stack(
            [_LEVELS, *(rng.permutation(_LEVELS) for _ in range(1, process.dim))]
        )
        levels = np.concatenate([levels, np.outer(_LEVELS[-3:], np.ones(process.dim))])
        corners = typical_corners(process, window, levels[-3:] if is_slow else levels, rng)
        points = max(process.independent_draws or 0, mean) if isinstance(candidate, Guess) else mean
        size = int(
            np.clip((10 if is_slow else _POINTS) / min(points, max(mean, 1e6)), 2, _MOST_SAMPLES)
        )
        if len(corners):
            _compare_simulated(truth, process, candidate, corners, size, rng)
        if total == np.inf and process.dim == 1 and isinstance(process, MeasureProcess):
            with suppress(AccuracyError, TooLarge):
                for far in _FAR_WINDOWS:
                    window = corner_with_mean(process, reach, far, ROUGHLY)
                    corners = _LEVELS[:, None] * window
                    _compare_simulated(truth, process, candidate, corners, 1, rng)
        if isinstance(process, EmpiricalPointProcess) and process.n <= 1e5 and not is_slow:
            with suppress(AccuracyError, InfiniteMass, TooLarge):
                _compare_in_the_tail(truth, process, candidate, reach, total, rng)


def _compare_simulated(
    truth: SetIndexedProcess,
    process: PointProcess,
    candidate: SetIndexedProcess,
    corners: Floats,
    size: int,
    rng: np.random.Generator,
) -> None:
    box = Box(np.sign(corners[0]) * np.abs(corners).max(axis=0))
    realised = runner.realise([process, truth, candidate], [box], size, rng)
    right, given = (x.path_of(realised, box).on_boxes(corners) for x in (truth, candidate))
    _require_equal(right, given, corners, samples_of(realised))


def _compare_in_the_tail(
    truth: SetIndexedProcess,
    process: EmpiricalPointProcess,
    candidate: SetIndexedProcess,
    reach: Floats,
    total: float,
    rng: np.random.Generator,
) -> None:
    """Put one point where a simulation would seldom have any, and look up to it."""
    local_map, signs = process.local_map, np.sign(reach)
    for share in (1e-3, 1e-5):
        start = corner_with_mean(process, reach, (1 - share) * total)
        rest = local_map.to_offsets((Box(reach) - Box(start)).rectangles)
        if (
            not len(rest)
            or (logs := process.measure.log_masses(local_map.at, rest)).max() == -np.inf
        ):
            return
        k = logs.argmax()
        offset = process.measure.draw_in(local_map.at, rest.low[k], rest.high[k], 1, rng)
        corner = local_map.to_local(offset)
        if not (
            np.isfinite(corner).all()
            and (corner * signs > 0).all()
            and is_resolved(process, corner[0])
        ):
            return
        sample = process.law.sample(process.n, rng=rng)
        sample[0] = np.add(
            local_map.origin, local_map.to_original(Rectangles(offset, offset)).low[0]
        )
        right = truth.evaluate([sample], corner)
        # A formula such as -log(1 - F) loses digits here, and may.
        _require_equal(
            right, candidate.evaluate([sample], corner), corner, [sample], 20 * _TOLERANCE
        )


def _require_equal(
    right: Floats,
    given: Floats,
    corners: Floats,
    samples: list[Floats],
    tolerance: float = _TOLERANCE,
) -> None:
    excess = np.abs(given - right) - tolerance * np.abs(right) - 1e-7 * np.abs(right).max()
    if excess.max() > 0:
        row, k = np.unravel_index(excess.argmax(), excess.shape)
        finding = (
            f"the candidate gives {given[row, k]:.6g}, but the known compensator gives "
            f"{right[row, k]:.6g}. Under one filtration no two compensators differ"
        )
        raise fail("uniqueness", finding, set=Box(corners[k]), sample=samples[row])
