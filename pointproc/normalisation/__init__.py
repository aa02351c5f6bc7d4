"""From a sample's own coordinates to local ones, by one monotone map for each axis."""

from pointproc.normalisation.normalisation import Normalisation, Scale

__all__ = ["Normalisation", "Scale"]
