"""The bias of balls that are nearly as wide as the sample, judged by a normal law like it.

With a large k or many dimensions the neighbours lie near the sphere, and say little of the centre.
"""

import numpy as np
from scipy import special

from pointproc._util.checks import Floats
from pointproc.geometry.search.balls import log_ball_volume
from pointproc.neighbours import calibration

_QUARTILES_APART = 2 * special.ndtri(0.75)


def allowance_for_width(points: Floats, centres: Floats, radii: Floats, k: int) -> Floats:
    """Return how far to move each interval's log bounds down and up; zero unless k is too large."""
    n, dim = points.shape
    bias_at_mode = special.chdtri(dim, 1 - k / (n + 1)) * dim / (2 * dim + 4)
    weight = np.interp(bias_at_mode * np.sqrt(k), calibration.BIAS_TO_NOISE, (0, 1))
    if weight == 0:
        return np.zeros((2, 1))
    lower, middle, upper = np.quantile(points, [0.25, 0.5, 0.75], axis=0)
    deviation = np.sqrt(np.mean((upper - lower) ** 2)) / _QUARTILES_APART or 1.0
    # Farther out, a heavy tail would be nothing like the normal's, and the neighbours do tell.
    farthest = special.chdtri(dim, 0.001)
    away = np.minimum((((centres - middle) / deviation) ** 2).sum(axis=1), farthest)
    reach = np.clip((radii / deviation) ** 2, 1e-3, farthest)
    log_mass = np.log(np.maximum(special.chndtr(reach, dim, away), np.finfo(float).tiny))
    log_flat_mass = log_ball_volume(dim) + dim / 2 * np.log(reach / (2 * np.pi)) - away / 2
    bias = np.where(radii > 0, log_mass - log_flat_mass, 0)
    return weight * np.maximum([bias, -bias], 0)
