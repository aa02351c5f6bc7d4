"""Orthants, index sets and counting. This layer knows no probability."""

from pointproc.geometry.curved import Ball, Where
from pointproc.geometry.order import Orthant, as_orthant, by_orthant, meet, orthants, precedes
from pointproc.geometry.rectangles import Rectangles
from pointproc.geometry.search.counting import sum_below, sum_in_boxes
from pointproc.geometry.sets import Box, Cube, Region, as_region, increment

__all__ = [
    "Ball",
    "Box",
    "Cube",
    "Orthant",
    "Rectangles",
    "Region",
    "Where",
    "as_orthant",
    "as_region",
    "by_orthant",
    "increment",
    "meet",
    "orthants",
    "precedes",
    "sum_below",
    "sum_in_boxes",
]
