"""How far the neighbours themselves show that the density is not flat across a ball.

Where it is flat, they are uniform in the ball. Each departure from that is fitted by a model
with one parameter, and the interval is widened by the bias that the model implies.

=================  =====================  ==========================================
Departure          Model                  The density at the centre may be
=================  =====================  ==========================================
lopsided           an edge or a corner    higher, if the support is unknown
lopsided           ``exp(slope * x)``     lower
hollow or peaked   ``exp(bend * r**2)``   lower or higher
flattened          ``exp(-x**2 / w**2)``  higher: a ridge is thinner than the ball
empty at its core  no support here        zero
=================  =====================  ==========================================
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from pointproc._util.checks import Floats, Integers
from pointproc.geometry.search.nearest import Neighbours
from pointproc.neighbours import calibration
from pointproc.neighbours.neighbourhoods.profiles import profiles

_CLOSEST = 10  # neighbours, for a second look at a peak
_MOST_FOR_RIDGES = 5  # dimensions; in more, a few dozen points do not show their thinnest axis


class _Shape(NamedTuple):
    """How the neighbours of each centre lie in their ball, whose radius is taken as 1."""

    examined: Integers
    shrinkage: Floats  # the radius of the estimate's own ball
    log_boxed: Floats  # roughly, the share of that ball in the box
    first: Floats  # the distance to the nearest
    square: Floats  # the mean squared distance
    lean: Floats  # the distance from the centre to their centroid
    surplus: Floats  # the distance to their centroid from where the box would put it

    @classmethod
    def of(cls, found: Neighbours, own: Integers, k: int, below: Floats, above: Floats) -> "_Shape":
        dim, size, width = found.offsets.shape
        rows, reach, count = np.arange(size), found.distances[:, -1], width - own
        shrinkage, first = found.distances[rows, [k - 1 + own, own]] / reach
        centroids = np.einsum("dmk->md", found.offsets) / (count * reach)[:, None]
        squares = np.einsum("mk,mk->m", found.distances, found.distances) / reach**2
        lean, log_boxed = _length(centroids), np.zeros(size)
        cut = np.flatnonzero((np.minimum(below, above) < reach[:, None]).any(axis=1))
        if len(cut):
            ball = profiles(dim)
            faces = np.minimum(np.array([below[cut], above[cut]]) / reach[cut, None], 1)
            log_boxed[cut] = np.log(ball.share(*faces / shrinkage[cut, None])).sum(axis=1)
            deviations = np.maximum(ball.share(*faces), 0.5) ** 0.75  # a face narrows its axis
            centroids[cut] = (centroids[cut] - ball.centroid(*faces)) / deviations
            gauges = _squared_gauges(found.offsets[:, cut] / reach[cut, None], *faces)
            squares[cut] = gauges.sum(axis=1)
            first[cut] = np.sqrt(np.where(gauges > 0, gauges, 1).min(axis=1))
        square = (squares - 1) / (count - 1)  # the farthest is on the sphere by definition
        return cls(count, shrinkage, log_boxed, first, square, lean, _length(centroids))


def bias_allowance(
    found: Neighbours, own: Integers, k: int, below: Floats, above: Floats, *, may_end: bool
) -> Floats:
    """Return how far to move each interval's log bounds down and up, in shape ``(2, m)``.

    Parameters
    ----------
    found : Neighbours
        At least ``calibration.EXAMINED`` for each centre.
    own : ndarray of shape (m,)
        1 where the nearest is the centre itself, and 0 elsewhere.
    k : int
        How many of them the estimate used.
    below, above : ndarray of shape (m, d)
        The distances to the faces of the box.
    may_end : bool
        Whether the support may end inside the box.
    """
    size, dim = below.shape
    ball, shape = profiles(dim), _Shape.of(found, own, k, below, above)
    lopsidedness = shape.surplus * np.sqrt(shape.examined * (dim + 2))
    bulge = (shape.square * (dim + 2) - dim) * np.sqrt((shape.examined - 1) * (dim + 4) / (4 * dim))
    steep, bent = (
        _widening_weight(lopsidedness, dim, calibration.SLOPE),
        _widening_weight(np.abs(bulge), 1, calibration.BEND),
    )
    edge = _widening_weight(lopsidedness, dim, calibration.EDGE) * may_end
    at_edge = (steep > 0) | (shape.log_boxed < np.log(0.51))
    chance = np.where(at_edge, calibration.EMPTY_AT_AN_EDGE, calibration.EMPTY)
    is_empty = shape.first**dim > 1 - chance ** (1 / (shape.examined - 1))

    rows = np.flatnonzero(steep + bent + edge)
    whole, shape, is_hollow = shape, _Shape._make(field[rows] for field in shape), bulge[rows] > 0
    steep, bent, edge = steep[rows], bent[rows], edge[rows]
    # Where the density climbs away from a face, the face hardly matters to the mass.
    slope = np.where(
        is_hollow,
        ball.slope.log_bias(shape.lean, shape.shrinkage) - shape.log_boxed,
        ball.slope.log_bias(np.minimum(shape.lean, shape.surplus), shape.shrinkage),
    )
    slope = np.maximum(steep, bent * is_hollow) * beyond_noise(slope, k, calibration.SLOPE_NOISE)
    bend = ball.bend.log_bias(shape.square, shape.shrinkage**2)
    # Hollowness lengthens the centroid without narrowing the directions.
    directions = shape.lean / np.sqrt(np.maximum(shape.square * (dim + 2) / dim, 1))
    lost = np.maximum(shape.log_boxed - ball.log_share_in_support(directions, shape.shrinkage), 0)

    moves = np.zeros((2, size))
    moves[0, rows] = np.maximum(slope, bent * beyond_noise(bend, k, calibration.BEND_NOISE))
    moves[1, rows] = edge * lost + bent * beyond_noise(-bend, k, calibration.BEND_NOISE)
    if 1 < dim <= _MOST_FOR_RIDGES:
        moves[1] = np.maximum(moves[1], _lost_beside_ridge(found, whole, k))
    # A peak may be a cluster of fewer points than are examined, and have a shape of its own.
    peaked = bulge < -1
    if k + 1 < _CLOSEST < found.distances.shape[1] and peaked.any():
        closest, faces = _closest(found.of_centres(peaked)), (below[peaked], above[peaked])
        within = bias_allowance(closest, own[peaked], k, *faces, may_end=False)
        moves[1, peaked] = np.maximum(moves[1, peaked], within[1])
    moves[0, is_empty], moves[1, is_empty] = np.inf, 0
    return moves


def _closest(found: Neighbours) -> Neighbours:
    kept = np.argsort(np.linalg.norm(found.offsets, axis=0))[:, :_CLOSEST]
    offsets = np.take_along_axis(found.offsets, kept[None], axis=2)
    rows = np.take_along_axis(found.rows, kept, axis=1)
    return replace(found, rows=rows, offsets=offsets, distances=found.distances[:, :_CLOSEST])


def _lost_beside_ridge(found: Neighbours, shape: _Shape, k: int) -> Floats:
    """Return the log share of each ball that a ridge through it leaves empty."""
    dim, size, _ = found.offsets.shape
    moments = np.einsum("amk,bmk->mab", found.offsets, found.offsets)
    moments /= np.einsum("maa->m", moments)[:, None, None]
    # Mauchly's test of sphericity, with Bartlett's correction and a ball's kurtosis.
    count = (shape.examined - (2 * dim**2 + dim + 2) / (6 * dim)) * (dim + 4) / (dim + 2)
    flattening = np.sqrt(-count * np.log(np.linalg.det(dim * moments).clip(1e-300, 1)))
    weight = _widening_weight(flattening, (dim - 1) * (dim + 2) // 2, calibration.RIDGE)
    rows, lost = np.flatnonzero(weight), np.zeros(size)
    across = np.linalg.eigvalsh(moments[rows])[:, 0] * shape.square[rows]
    ridge = profiles(dim).ridge
    bias = -ridge.log_bias(across, shape.shrinkage[rows] ** 2)
    bias += np.log(ridge.means[0] / across.clip(1e-300, ridge.means[0])) / 2  # past the table's end
    bias += shape.log_boxed[rows]  # what the box's faces take is already left out of the volume
    lost[rows] = weight[rows] * beyond_noise(bias, k, calibration.BEND_NOISE)
    return lost


def _length(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("md,md->m", vectors, vectors))


def _squared_gauges(offsets: Floats, below: Floats, above: Floats) -> Floats:
    """Return how far each point is towards the rim of the cut unit ball, along its own ray.

    Under a flat density that has the same law as the radius in a whole ball.
    """
    gauges = np.einsum("dmk,dmk->mk", offsets, offsets)
    for offset, *faces in zip(offsets, -below.T, above.T, strict=True):
        for face in faces:
            rows = np.flatnonzero((np.abs(face) < 1) & (face != 0))
            towards = np.maximum(offset[rows] / face[rows, None], 0)
            gauges[rows] = np.maximum(gauges[rows], towards**2)
    return gauges


def _widening_weight(lengths: Floats, dim: int, pvalues: tuple[float, float]) -> Floats:
    """Ramp from 0 to 1 as the chi-squared p-value of some lengths falls between two levels."""
    start, whole = np.sqrt(special.chdtri(dim, pvalues))
    return np.clip((lengths - start) / (whole - start), 0, 1)


def beyond_noise(log_bias: Floats, k: int, errors: tuple[float, float]) -> Floats:
    """Return a bias, ramped up from nothing as it passes between two multiples of the noise."""
    return log_bias * np.interp(np.sqrt(k) * log_bias, errors, (0, 1))
