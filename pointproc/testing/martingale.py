"""Check a compensator by simulation: its martingale must have no drift that the past foretells."""

import itertools

import numpy as np

from pointproc._util.checks import Floats
from pointproc.geometry import Box, Region, increment
from pointproc.limits.count_tests import poisson_pvalue
from pointproc.processes import Filtration, PointProcess, SetIndexedProcess
from pointproc.processes.measure_process import MeasureProcess
from pointproc.processes.simulation import runner
from pointproc.testing.clock import check_time_change
from pointproc.testing.failures import PVALUE, fail, is_off_zero
from pointproc.testing.guess import samples_of
from pointproc.testing.piloted import Piloted
from pointproc.testing.placement import (
    NEARLY_ALL,
    corner_with_mean,
    occupied_orthants,
    rounding_at,
    typical_corners,
)

_MOST_ORTHANTS, _JUMPS = 2, 5
_FEW_POINTS, _ENDLESS_WINDOW, _LONG_WINDOW = 4, 20, 250  # means of windows
_MOST_POINTS, _LEAST_SIZE = 3e5, 100
_NEAR_LEVELS = np.array([0.15, 0.5, 0.995])
_STEPS, _CLIPPED = 24, 2
_ALL_LEVELS = np.array([0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 1])


def check_by_simulation(
    process: PointProcess,
    candidate: SetIndexedProcess,
    filtration: Filtration | None,
    domain: Region,
    size: int,
    rng: np.random.Generator,
    *,
    everywhere: bool,
) -> None:
    """Check increments that follow one another along the diagonal of an orthant.

    They hold a few points in all or, ``everywhere``, as much of the mass as can be simulated.
    """
    occupied = occupied_orthants(process, domain, rng)
    for reach, total in itertools.islice(occupied, None if everywhere else _MOST_ORTHANTS):
        mean, levels = min(0.7 * total, _FEW_POINTS), _NEAR_LEVELS
        if everywhere:
            whole = NEARLY_ALL * total if total < np.inf else _ENDLESS_WINDOW
            mean, levels = min(whole, _MOST_POINTS / _LEAST_SIZE), _ALL_LEVELS
        window = corner_with_mean(process, reach, mean)
        corners = typical_corners(process, window, levels, rng)
        corners = corners[(np.abs(np.diff(corners, axis=0, prepend=0)) > 0).all(axis=1)]
        if not len(corners):
            continue
        _check_continuity(process, candidate, Box(corners[-1]), rng)
        _check_drift(
            process, candidate, filtration, corners, int(min(size, _MOST_POINTS / mean)), rng
        )
        if everywhere and process.dim == 1:
            check_time_change(process, candidate, corners[-1], rng)
            if total == np.inf:
                window = corner_with_mean(process, reach, _LONG_WINDOW)
            _check_momentum(process, candidate, window, size, rng)


def _check_momentum(
    process: PointProcess,
    candidate: SetIndexedProcess,
    window: Floats,
    size: int,
    rng: np.random.Generator,
) -> None:
    """Raise if M = N - Λ goes on the way it has gone, or turns back, over a long window.

    On a line ``M**2 - N = 2 ∫ M dM``, so this is the identity ``E M**2 = E Λ``. It sees a rate that
    is random but steady, as in a mixed Poisson process. The integrand is standardised and clipped,
    so that a heavy tail cannot raise a false alarm.
    """
    box = Box(window)
    corners = typical_corners(process, window, np.linspace(0, 1, _STEPS + 1)[1:], rng)
    size = int(min(size, _MOST_POINTS / process.mean(box)))
    if len(corners) < 2:
        return
    realised = runner.realise([process, candidate], [box], size, rng)
    counts, guesses = (x.path_of(realised, box).on_boxes(corners) for x in (process, candidate))
    scores = ((counts - guesses) / np.sqrt(1 + np.abs(guesses))).clip(-_CLIPPED, _CLIPPED)
    gains = (scores[:, :-1] * np.diff(counts - guesses, axis=1)).sum(axis=1)
    if is_off_zero(gains, _CLIPPED, 1e-7 * np.abs(guesses).mean()):
        way = "goes on the way it has gone" if gains.mean() > 0 else "turns back"
        finding = f"N less the candidate {way}, so its variance is not the expected count"
        worst = samples_of(realised)[int((gains * np.sign(gains.mean())).argmax())]
        raise fail("locality", finding, set=box, sample=worst)


def _check_continuity(
    process: PointProcess, candidate: SetIndexedProcess, box: Box, rng: np.random.Generator
) -> None:
    """A compensator that jumps with the process has seen the jump coming."""
    for _ in range(_JUMPS):
        realised = runner.realise([process, candidate], [box], 1, rng)
        points = process.path_of(realised, box).points
        if process.independent_draws is None and len(np.unique(points, axis=0)) < len(points):
            raise ValueError(f"{process} has tied points, and these checks need a simple process")
        for point in points[:1]:
            step = np.sign(point) * np.maximum(1e-12 * np.abs(point), rounding_at(process, point))
            if (np.abs(step) < np.abs(point)).all():
                around = increment(point - step, point + step) & box
                allowed, path = 1e-4 + 1e4 * process.mean(around), candidate.path_of(realised, box)
                if isinstance(process, Piloted):  # an intensity may have a pole just after a point
                    around = increment(point - step, point)
                if abs(jump := path(around)) > allowed:
                    finding = f"the candidate jumps by {jump:.6g} at a point of the process"
                    raise fail(
                        "predictability", finding, set=around, sample=samples_of(realised)[0]
                    )


def _check_drift(
    process: PointProcess,
    candidate: SetIndexedProcess,
    filtration: Filtration | None,
    corners: Floats,
    size: int,
    rng: np.random.Generator,
) -> None:
    sets = [Box(corners[0]), *itertools.starmap(increment, itertools.pairwise(corners))]
    chain = len(sets)
    whole = Box(corners[-1])
    # These serve for means and variances. In the plane, the chain alone leaves most places out.
    sets += [Box(t) - Box(s) for s, t in itertools.pairwise(corners) if process.dim > 1] + [whole]
    realised = runner.realise([process, candidate], [whole], size, rng)
    path = process.path_of(realised, whole)
    counts, guesses = path.on_sets(sets), candidate.path_of(realised, whole).on_sets(sets)
    before = path.on_sets([Box(t) - region for t, region in zip(corners, sets, strict=False)])

    def require_no_drift(property_: str, values: Floats, step: float, k: int, finding: str) -> None:
        if is_off_zero(values, step, 1e-7 * np.abs(guesses[:, k]).mean()):
            worst = samples_of(realised)[int((values * np.sign(values.mean())).argmax())]
            finding += f": {values.mean():.4g} on average, over {size} samples"
            raise fail(property_, finding, set=sets[k], sample=worst)

    for k in range(1, chain):
        residuals = counts[:, k] - guesses[:, k]
        past = {"earlier points": before[:, k]}
        if (
            isinstance(process, MeasureProcess)
            and filtration is not None
            and process.point_source.size
        ):
            drawn, orthant = (
                realised[process.point_source],
                tuple(np.sign(corners[0]).astype(int).tolist()),
            )
            exits = filtration.exits(process, drawn, orthant)
            past["number at risk"] = drawn.total((exits > np.abs(corners[k - 1])).all(axis=1))
        for name, seen in past.items():
            finding = f"N less the candidate is correlated with the {name}"
            require_no_drift("locality", residuals * (seen - seen.mean()), np.ptp(seen), k, finding)
        earlier = guesses[:, k - 1] - guesses[:, k - 1].mean()
        finding = "the candidate foretells the martingale's next step"
        require_no_drift("predictability", residuals * earlier, np.ptp(earlier), k - 1, finding)
    for k, region in enumerate(sets):
        excess = guesses[:, k] - process.mean(region)
        # A pilot's mean is too rough for this. One point that leaves early takes one share with it.
        if guesses[:, k].all() and not isinstance(process, Piloted):
            share = np.abs(guesses[:, k]).max() / (process.independent_draws or 1)
            if not np.ptp(guesses[:, k]):  # nothing has moved it, so it has no large share to lose
                share /= 10
            require_no_drift("mean", excess, share, k, "the candidate is not the expected count")
        require_no_drift("mean", counts[:, k] - guesses[:, k], 1, k, "N differs from the candidate")
    for k in range(len(sets)):
        # A compensator that is not random belongs to a Poisson process (Watanabe).
        if np.ptp(guesses[:, k]) <= 1e-9 * abs(mean := guesses[0, k]) and mean > 0:
            if poisson_pvalue(counts[:, k], mean) < PVALUE / 1000:
                finding = "the candidate is not random, yet the count is not Poisson"
                raise fail("locality", finding, set=sets[k], sample=samples_of(realised)[0])
            excess = (counts[:, k] - mean) ** 2 - counts[:, k]
            finding = "the candidate is not random, yet the count's variance is not its mean"
            require_no_drift("locality", excess, 5 + 15 * mean, k, finding)
