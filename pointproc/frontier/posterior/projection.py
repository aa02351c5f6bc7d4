"""The nearest point that meets some linear constraints."""

import numpy as np
from scipy import optimize

from pointproc._util.checks import Booleans, Floats


def least_move(normals: Floats, deficits: Floats) -> tuple[Floats, Booleans]:
    """Return the shortest v with ``normals @ v >= deficits``, and which constraints bind.

    This is Lawson and Hanson's reduction to non-negative least squares.
    """
    lengths = np.linalg.norm(normals, axis=1).clip(1e-100)
    if (worst := (deficits / lengths).max(initial=0)) <= 0:
        return np.zeros(normals.shape[1]), np.zeros(len(normals), dtype=bool)
    system = np.c_[normals, np.maximum(deficits, -1e6 * worst * lengths) / worst].T / lengths
    target = np.eye(len(system))[-1]
    multipliers, _ = optimize.nnls(system, target, maxiter=50 * sum(system.shape))
    residual = system @ multipliers - target
    return worst * residual[:-1] / max(-residual[-1], 1e-14), multipliers > 0
