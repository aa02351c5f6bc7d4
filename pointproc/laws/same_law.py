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
    require_same_masses(one, other, Centre.origin(one.dim), tails)


def require_same_masses(one: Law, other: Law, at: Centre, boxes: Rectangles) -> None:
    """Raise unless the laws agree on some boxes."""
    if not np.allclose(one.log_masses(at, boxes), other.log_masses(at, boxes), rtol=0, atol=1e-7):
        raise ValueError(f"{one} and {other} are different laws, so no sample comes from both")
