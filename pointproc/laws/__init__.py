"""Laws: the mass of a box, exact draws from it, and the rate at a point."""

from pointproc.laws.adapters import compound as compound  # registers its cases of as_law
from pointproc.laws.adapters.conversion import as_law
from pointproc.laws.composite import MixtureLaw, ProductLaw
from pointproc.laws.formula_laws import CdfLaw, DensityLaw
from pointproc.laws.functions import pushforward as pushforward  # registers its cases
from pointproc.laws.hazard import HazardLaw
from pointproc.laws.law import Law

__all__ = ["CdfLaw", "DensityLaw", "HazardLaw", "Law", "MixtureLaw", "ProductLaw", "as_law"]
