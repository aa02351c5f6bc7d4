"""Curved sets for quadrature: an indicator to integrate, and the rectangles to integrate it on."""

from functools import lru_cache

import numpy as np
import sympy as sp

from pointproc.errors import NoDensity
from pointproc.geometry import Rectangles, Region
from pointproc.geometry.tiles import Tiles
from pointproc.measures.integration.weighted import WeightedMeasure
from pointproc.measures.integration.weights import PositiveWeight, Weight, as_weight
from pointproc.measures.measure import Measure
from pointproc.numerics.evaluation.logspace import Signed
from pointproc.numerics.symbolic.exact import Centre
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.variables import symbols


@lru_cache(maxsize=256)
@locked
def indicator_of(region: Region) -> Weight:
    """Return a set's indicator as a formula, whose seams quadrature follows exactly."""
    x = symbols("x", region.dim)
    return as_weight(
        sp.Lambda(x, sp.Piecewise((1, region.condition(x)), (0, True))), region.dim, ()
    )


def around(region: Region) -> Region:
    """Return a few rectangles around a set: its hull, or else one box in each orthant."""
    if len(region.hull.rectangles) <= 2 ** (region.dim + 1):
        return region.hull
    corners = np.reshape(list(region.reach.values()), (-1, region.dim))
    return Tiles.of(Rectangles.between(corners))


def restricted(measure: Measure, at: Centre, region: Region) -> WeightedMeasure:
    """Return a measure on a curved set alone, which is given in offsets from a centre."""
    if not measure.has_density:
        raise NoDensity(f"{measure} has no density, which the mass of a curved set needs")
    return WeightedMeasure(measure, at, None, PositiveWeight(indicator_of(region), _log_of))


def _log_of(values: Signed) -> np.ndarray:
    return values.log


def log_mass_of(measure: Measure, at: Centre, region: Region) -> float:
    """Return the log mass of any set, which is given in offsets from a centre."""
    if not region.is_curved:
        return float(np.logaddexp.reduce(measure.log_masses(at, region.rectangles)))
    boxes = measure.clipped(at, around(region).rectangles)
    if not len(boxes := boxes[boxes.solid]):
        return -np.inf
    if measure.has_mass_at_infinity(at, boxes) and not indicator_of(region).vanishes_far_out(boxes):
        raise NoDensity(
            "this curved set holds mass at the far end of an axis, which has no density"
        )
    return float(np.logaddexp.reduce(restricted(measure, at, region).log_integrals(boxes)))
