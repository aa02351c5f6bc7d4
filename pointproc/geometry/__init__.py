"""Orthants, index sets and counting. This layer knows no probability."""

from pointproc.geometry.counting import count_in_boxes, sum_below
from pointproc.geometry.order import Orthant, as_orthant, by_orthant, meet, orthants, precedes
from pointproc.geometry.rectangles import Rectangles
from pointproc.geometry.sets import Box, Cube, Region, as_region, increment

__all__ = [
    "Box",
    "Cube",
    "Orthant",
    "Rectangles",
    "Region",
    "as_orthant",
    "as_region",
    "by_orthant",
    "count_in_boxes",
    "increment",
    "meet",
    "orthants",
    "precedes",
    "sum_below",
]
