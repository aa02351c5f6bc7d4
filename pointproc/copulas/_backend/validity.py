"""Check that a user's formula is a copula, before it gives any number."""

import numpy as np

from pointproc.geometry import Rectangles
from pointproc.measures import CdfMeasure
from pointproc.numerics.symbolic.exact import Centre

_LEVELS = np.array([0.013, 0.31, 0.74, 0.987])


def require_copula(measure: CdfMeasure) -> None:
    """Raise unless the margins are uniform, and probes find no negative mass."""
    origin = Centre.origin(measure.dim)
    for axis, chosen in enumerate(np.eye(measure.dim, dtype=bool)):
        corners = Rectangles.between(np.where(chosen, _LEVELS[:, None], 1.0))
        values = np.exp(measure.log_masses(origin, corners))
        if (wrong := np.abs(values / _LEVELS - 1) > 1e-9).any():
            raise ValueError(
                f"{measure} is not a copula: margin {axis + 1} has {values[wrong][0]:.9g} below "
                f"{_LEVELS[wrong][0]}. An inverse must undo its generator, which is 0 at 1, and "
                "a Pickands function is 1 at both ends"
            )
    measure.require_non_negative()
