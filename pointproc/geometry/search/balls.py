"""The volume of a Euclidean ball, and of its part inside a box, in any dimension.

Both methods invert a Laplace transform. As a function of the squared radius, the share of the
unit ball in a box has the transform ``Γ(d/2 + 1) p**(-d/2 - 1) Π (erf(a √p) + erf(b √p)) / 2``,
where a and b are the distances to the two faces on each axis.
"""

import numpy as np
from scipy import special

from pointproc._util.checks import Floats
from pointproc.errors import AccuracyError

_MOST_CORNERS = 64
_SMALLEST_SAFE_SHARE = 1e-4  # below this, inclusion and exclusion lose too many digits
_MOST_TERMS = 2**14
_CONTOUR = 0.42 * (np.arange(15) + 0.5)


def log_ball_volume(dim: int) -> float:
    """Return the log volume of the unit ball, ``π**(d/2) / Γ(d/2 + 1)``.

    Examples
    --------
    >>> round(log_ball_volume(400), 9)
    -634.286010023
    """
    return float(dim / 2 * np.log(np.pi) - special.gammaln(dim / 2 + 1))


def log_volume_in_box(radii: Floats, below: Floats, above: Floats) -> Floats:
    """Return the log volume of each ball's part in a box that holds its centre.

    Parameters
    ----------
    radii : ndarray of shape (m,)
    below, above : ndarray of shape (m, d)
        The distances from each centre to the two faces on each axis; they may be infinite.

    Examples
    --------
    A quarter of a disc, and a disc that holds all of a square:

    >>> below, above = np.array([[[0, 0], [1, 1]], [[9, 9], [1, 1]]])
    >>> np.exp(log_volume_in_box(np.array([2, 2]), below, above)).round(9)
    array([3.14159265, 4.        ])
    """
    dim, reach = below.shape[1], radii[:, None]
    if dim == 1:
        return np.log(np.minimum(below, reach) + np.minimum(above, reach))[:, 0]
    logs = log_ball_volume(dim) + dim * np.log(radii)
    cut = np.flatnonzero((np.minimum(below, above) < reach) @ np.ones(dim))
    if len(cut):
        faces = np.stack([below[cut], above[cut]], axis=-1) / reach[cut, None]
        logs[cut] += _log_share(np.minimum(faces, 1))
    return logs


def _log_share(faces: Floats) -> Floats:
    """Return the log share of the unit ball within faces of shape ``(m, d, 2)``."""
    few = np.log1p((faces < 1).sum(axis=2)).sum(axis=1) <= np.log(_MOST_CORNERS + 0.5)
    shares = np.zeros(len(faces))
    shares[few] = _share_by_corners(faces[few])
    logs = np.log(np.maximum(shares, _SMALLEST_SAFE_SHARE))
    for row in np.flatnonzero(shares < _SMALLEST_SAFE_SHARE):
        logs[row] = _log_share_by_series(faces[row])
    return logs


def _share_by_corners(faces: Floats) -> Floats:
    """Take away the caps, put back where two overlap, take away where three do, and so on."""
    size, dim, _ = faces.shape
    heights, axes = faces.reshape(size, 2 * dim), np.arange(2 * dim) // 2
    rows, last = np.nonzero(heights < 1)
    corners = heights[rows, last, None]
    caps = special.betainc((dim + 1) / 2, 0.5, 1 - corners[:, 0] ** 2) / 2
    shares = np.ones(size, dtype=np.float64) - np.bincount(rows, caps, size)
    while True:
        spare = 1 - (corners**2).sum(axis=1, keepdims=True)
        kept, last = np.nonzero((heights[rows] ** 2 < spare - 1e-12) & (axes > axes[last, None]))
        if not len(kept):
            return shares
        rows = rows[kept]
        corners = np.column_stack([corners[kept], heights[rows, last]])
        shares += (-1) ** corners.shape[1] * np.bincount(rows, _beyond(corners, dim), size)


def _beyond(corners: Floats, dim: int) -> Floats:
    """Return the share of the unit ball that is beyond all the faces in each row.

    The inversion is a trapezoid rule in √p, on a vertical line near the saddle point.
    """
    faces = corners.shape[1]
    spare = 1 - (corners**2).sum(axis=1)
    root = np.sqrt(dim / 2 + 4) + 1j * _CONTOUR
    weights = np.exp(root**2 - (dim + 1) * np.log(root) + special.gammaln(dim / 2 + 1))
    tails = special.erfcx((corners / np.sqrt(spare)[:, None]).T[..., None] * root).prod(axis=0)
    step = _CONTOUR[1] - _CONTOUR[0]
    return (tails @ weights).real * spare ** (dim / 2) * 2 ** (1 - faces) * step / np.pi


def _log_share_by_series(faces: Floats) -> float:
    """Invert the whole transform by a Fourier series, which settles fast if many faces cut."""
    dim = len(faces)
    faces = np.where(faces < 1, faces, 30.0)  # out of reach, and no kink at the radius
    faces = faces[faces.min(axis=1) < 1]

    def log_terms(p: np.ndarray) -> np.ndarray:
        slabs = special.erf(faces[..., None] * np.sqrt(p)).mean(axis=1)
        return p - (dim / 2 + 1) * np.log(p) + np.log(slabs).sum(axis=0)

    trials = np.linspace(1, np.sqrt(dim / 2 + 1), 16) ** 2
    damping = trials[log_terms(trials).argmin()] + 12  # aliases are exp(-24) of the answer
    first = log_terms(np.array([damping]))[0]
    terms, total = np.empty(0), np.inf
    while len(terms) < _MOST_TERMS:
        orders = np.arange(len(terms), max(2 * len(terms), 64)) + 0.5
        terms = np.append(terms, np.exp(log_terms(damping + 1j * np.pi * orders) - first).real)
        taper = special.erfc(np.linspace(-6, 6, len(terms) // 2)) / 2
        previous, total = total, terms[: len(taper)].sum() + terms[len(taper) :] @ taper
        if abs(total - previous) < 1e-9 * total:
            break
    if not abs(total - previous) < 1e-4 * total:
        raise AccuracyError("the volume of a ball within the support's faces is out of reach")
    return float(first + np.log(total) + special.gammaln(dim / 2 + 1))
