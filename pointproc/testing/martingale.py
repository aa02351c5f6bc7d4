"""Check a compensator by simulation: its martingale must have no drift that the past foretells."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from scipy.optimize import brentq

from pointproc.checks import Floats
from pointproc.errors import InfiniteMass
from pointproc.geometry import Box, Region, increment, orthants
from pointproc.processes import Filtration, PointProcess, SetIndexedProcess, simulation
from pointproc.processes.points import MeasureProcess
from pointproc.testing.failures import fail, is_off_zero
from pointproc.testing.guess import samples_of

_ORTHANTS_SEARCHED, _MOST_ORTHANTS, _JUMPS = 64, 2, 5
_SHARES = (0.15, 0.5, 1.0)


def check_by_simulation(
    process: PointProcess,
    candidate: SetIndexedProcess,
    filtration: Filtration | None,
    size: int,
    rng: np.random.Generator,
) -> None:
    """Check three increments that follow one another along the diagonal of an orthant."""
    domain = (
        candidate._domain
        if filtration is None
        else candidate._domain & filtration.domain(process.dim)
    )
    chains = list(itertools.islice(_chains(process, domain, rng), _MOST_ORTHANTS))
    if not chains:
        raise ValueError("the process has no points anywhere that the candidate is defined")
    for corners in chains:
        _check_continuity(process, candidate, Box(corners[-1]), rng)
    for corners in chains:
        _check_drift(process, candidate, filtration, corners, size, rng)


def _chains(process: PointProcess, domain: Region, rng: np.random.Generator) -> Iterator[Floats]:
    """Yield growing corners, the last of whose boxes holds a few points on average."""
    options = [x for x in orthants(process.dim) if (process._sides * x >= 0).all()]
    reaches = [domain.reach[x] for x in options if x in domain.reach]
    totals = np.array([_total(process, reach) for reach in reaches[:_ORTHANTS_SEARCHED]])
    targets = np.minimum(0.7 * totals, 4)
    for k in rng.permutation(np.flatnonzero(targets > targets.max(initial=0) / 10)):
        yield np.array([_corner(process, reaches[k], share * targets[k]) for share in _SHARES])


def _total(process: PointProcess, reach: Floats) -> float:
    try:
        return process.mean(Box(reach))
    except InfiniteMass:
        return math.inf


def _corner(process: PointProcess, reach: Floats, mean: float) -> Floats:
    def corner(log_side: float) -> Floats:
        return np.sign(reach) * np.minimum(math.exp(log_side), np.abs(reach))

    def excess(log_side: float) -> float:
        return math.tanh(process.mean(Box(corner(log_side))) / mean - 1)

    direction = -np.sign(excess(0.0)) or 1
    far = next((x for x in direction * 2.0 ** np.arange(10) if direction * excess(x) > 0), None)
    if far is None:
        raise ValueError("no box of the process holds a few points within the range of floats")
    return corner(brentq(excess, far / 2 if abs(far) > 1 else 0, far, xtol=0.01))


def _check_continuity(
    process: PointProcess, candidate: SetIndexedProcess, box: Box, rng: np.random.Generator
) -> None:
    """A compensator that jumps with the process has seen the jump coming."""
    for _ in range(_JUMPS):
        clouds = simulation.realise([process, candidate], [box], 1, rng)
        for point in process._path(clouds, box).points[:1]:
            if (np.abs(point) > 1e-9 * np.abs(box.corner)).all():
                around = increment(point * (1 - 1e-9), point * (1 + 1e-9)) & box
                if abs(jump := candidate._path(clouds, box)(around)) > 1e-4:
                    finding = f"the candidate jumps by {jump:.6g} at a point of the process"
                    raise fail("predictability", finding, set=around, sample=samples_of(clouds)[0])


def _check_drift(
    process: PointProcess,
    candidate: SetIndexedProcess,
    filtration: Filtration | None,
    corners: Floats,
    size: int,
    rng: np.random.Generator,
) -> None:
    sets = [Box(corners[0]), *itertools.starmap(increment, itertools.pairwise(corners))]
    whole = Box(corners[-1])
    clouds = simulation.realise([process, candidate], [whole], size, rng)
    path = process._path(clouds, whole)
    counts, guesses = path._on_sets(sets), candidate._path(clouds, whole)._on_sets(sets)
    before = path._on_sets([Box(t) - region for t, region in zip(corners, sets, strict=True)])

    def require_no_drift(property_: str, values: Floats, step: float, k: int, finding: str) -> None:
        if is_off_zero(values, step, 1e-7 * np.abs(guesses[:, k]).mean()):
            worst = samples_of(clouds)[int((values * np.sign(values.mean())).argmax())]
            finding += f": {values.mean():.4g} on average, over {size} samples"
            raise fail(property_, finding, set=sets[k], sample=worst)

    for k in range(1, len(sets)):
        residuals = counts[:, k] - guesses[:, k]
        past = {"earlier points": before[:, k]}
        if isinstance(process, MeasureProcess) and filtration is not None and process._source.size:
            cloud, orthant = (
                clouds[process._source],
                tuple(np.sign(corners[0]).astype(int).tolist()),
            )
            exits = filtration.exits(process, cloud, orthant)
            past["number at risk"] = cloud.total((exits > np.abs(corners[k - 1])).all(axis=1))
        for name, seen in past.items():
            finding = f"N less the candidate is correlated with the {name}"
            require_no_drift("locality", residuals * (seen - seen.mean()), np.ptp(seen), k, finding)
        earlier = guesses[:, k - 1] - guesses[:, k - 1].mean()
        finding = "the candidate foretells the martingale's next step"
        require_no_drift("predictability", residuals * earlier, np.ptp(earlier), k - 1, finding)
    for k, region in enumerate(sets):
        excess = guesses[:, k] - process.mean(region)
        if guesses[:, k].all():  # one point that leaves early takes one share with it
            share = np.abs(guesses[:, k]).max() / (process._trials or 1)
            require_no_drift("mean", excess, share, k, "the candidate is not the expected count")
        require_no_drift("mean", counts[:, k] - guesses[:, k], 1, k, "N differs from the candidate")
