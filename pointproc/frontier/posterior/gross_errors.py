"""The small share of the likelihood that goes to points which follow no model, such as typos."""

import numpy as np

from pointproc._util.checks import Floats
from pointproc.frontier import calibration
from pointproc.frontier.posterior.depth import DepthLaw

_RANGE = 5.0  # over which gross errors spread, in units of the heights


def gross_density() -> float:
    """Return the density of gross errors among the heights."""
    return calibration.GROSS_SHARE / _RANGE


def trust(law: DepthLaw, depth: Floats, variance: Floats, log_rate: Floats) -> Floats:
    """Return the chance that each point follows the model, given a belief about its depth.

    Only points beyond the frontier are doubted, since those far inside are censored. Out there
    the model's density is an exponential tail, and so is its mass over its scale.
    """
    chances, beyond = np.ones(len(depth)), np.flatnonzero(depth < -np.sqrt(variance))
    if len(beyond):
        deviation = np.sqrt(variance[beyond])
        tail = law.residuals_of(depth[beyond], deviation, log_rate[beyond])
        chances[beyond] = tail / (tail + gross_density() * law.logistic_scale(deviation))
    return chances
