"""Nearest-neighbour inference: densities, their integrals and local indices, with intervals."""

from pointproc.neighbours.comparison import EqualityTest, equality_test
from pointproc.neighbours.estimates import NeighbourDensity, density
from pointproc.neighbours.index import GapTest, LocalIndex, gap_power, gap_test, local_index
from pointproc.neighbours.integrals import NeighbourIntegral, integral
from pointproc.neighbours.intrinsic_dimension import Dimension, dimension
from pointproc.neighbours.neighbourhoods.query import default_k

__all__ = [
    "Dimension",
    "EqualityTest",
    "GapTest",
    "LocalIndex",
    "NeighbourDensity",
    "NeighbourIntegral",
    "default_k",
    "density",
    "dimension",
    "equality_test",
    "gap_power",
    "gap_test",
    "integral",
    "local_index",
]
