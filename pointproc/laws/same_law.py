"""Tell whether two laws that are stated differently give the same masses."""

import numpy as np

from pointproc._util.checks import require_dimension
from pointproc.geometry import Rectangles
from pointproc.laws.law import Law
from pointproc.numerics.symbolic.exact import Centre

_PROBES = 24


def require_same_law(one: Law, other: Law) -> None:
    """Raise unless the laws agree below and above points that are drawn from each."""
    require_dimension(one.dim, other.dim, "the first law")
    if one == other:
        return
    points = np.vstack([law.sample(_PROBES, rng=0) for law in (one, other)])
    tails = Rectangles.concatenate(Rectangles.between(points, end) for end in (-np.inf, np.inf))
    logs = [law.log_masses(Centre.origin(law.dim), tails) for law in (one, other)]
    if not np.allclose(logs[0], logs[1], rtol=0, atol=1e-7):
        raise ValueError(f"{one} and {other} are different laws, so no sample comes from both")
