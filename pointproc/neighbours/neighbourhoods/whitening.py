"""Learn the ellipsoid in which a sample's neighbourhoods look round.

The whole sample's covariance is only a candidate: two distant clusters look like one thin ridge,
and whitening that ridge would flatten both.
"""

import numpy as np

from pointproc._util.checks import Booleans, Floats
from pointproc.geometry.search.nearest import nearest
from pointproc.inference.samples.prepared import PreparedSample
from pointproc.neighbours import calibration

_ROUNDS = 15


def local_shape(sample: PreparedSample) -> Floats | None:
    """Return a matrix that maps a ball to it, in units of the spreads; None if a ball will do."""
    if sample.dim == 1 or sample.is_small:
        return None
    size = min(sample.size, max(256, 40 * sample.dim), 2000)
    picks = ((np.arange(size) + 0.5) * sample.size / size).astype(int)
    if sample.size > 20_000 and _fit(sample.columns[:, picks].T / sample.spreads, 0.7) is None:
        return None  # this glance saves a sort
    rows = sample.evenly_picked(size)
    root = _fit(sample.columns[:, rows].T / sample.spreads, 1)
    return None if root is None else np.asarray(np.linalg.inv(root), dtype=float)


def _fit(pilot: Floats, strictness: float) -> Floats | None:
    """Return a matrix that whitens the offsets to near neighbours, if they need it."""
    pilot = pilot[_are_untied(pilot)] - np.median(pilot, axis=0)
    central, (size, dim) = pilot[np.abs(pilot).max(axis=1) < 4], pilot.shape
    if size < 10 * dim:
        return None
    chance = strictness * ((1 + np.sqrt(dim / size)) / (1 - np.sqrt(dim / size))) ** 2
    root = None
    scatter, log_radius = _neighbourhoods(pilot)
    if len(central) > 5 * dim:
        whole, elongation = _whiten(np.cov(central.T))
        if elongation > calibration.ELONGATED * chance:
            other, other_log_radius = _neighbourhoods(pilot @ whole)
            if other_log_radius < log_radius:
                root, scatter = whole, other
    step, elongation = _whiten(scatter)
    if elongation > calibration.LOCALLY_ELONGATED * chance:
        root = step if root is None else root @ step
        for _ in range(_ROUNDS):  # each round finds the neighbours anew
            root = root @ _whiten(_neighbourhoods(pilot @ root)[0])[0]
    return root


def _whiten(scatter: Floats) -> tuple[Floats, float]:
    """Return a map that whitens and keeps volumes, and the ratio of the extreme variances."""
    variances, axes = np.linalg.eigh(scatter)
    if variances[0] < 1e-14 * variances[-1]:
        raise ValueError(
            "a column of the sample is a linear function of the others, so there is no density; "
            "drop it"
        )
    logs = np.log(variances)
    return axes * np.exp((logs.mean() - logs) / 2), variances[-1] / variances[0]


def _are_untied(pilot: Floats) -> Booleans:
    """Which rows share no value; the ellipsoid would collapse onto an atom."""
    order = np.argsort(pilot, axis=0)
    gaps = np.diff(np.take_along_axis(pilot, order, axis=0), axis=0)
    kept = np.ones(len(pilot), dtype=bool)
    kept[order[1:][gaps == 0]] = kept[order[:-1][gaps == 0]] = False
    return kept


def _neighbourhoods(points: Floats) -> tuple[Floats, float]:
    """Return the scatter within some balls, each shrunk to radius 1, and their total log radius."""
    scatter, log_radius = np.zeros((points.shape[1],) * 2), 0.0
    for found in nearest(points, points[::3], max(len(points) // 12, 8)):
        offsets = (found.offsets / found.distances[:, -1:]).reshape(len(scatter), -1)
        scatter += offsets @ offsets.T
        log_radius += np.log(found.distances[:, -1]).sum()
    return scatter, log_radius
