"""Laws: the mass of a box, exact draws from it, and the rate at a point."""

from pointproc.laws.adapters import as_law
from pointproc.laws.composite import MixtureLaw, ProductLaw
from pointproc.laws.law import Law
from pointproc.laws.symbolic import CdfLaw, DensityLaw

__all__ = ["CdfLaw", "DensityLaw", "Law", "MixtureLaw", "ProductLaw", "as_law"]
