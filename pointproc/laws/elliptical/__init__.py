"""Normal and Student laws, and the masses of their boxes with relative accuracy."""

from pointproc.laws.elliptical.elliptical_law import EllipticalLaw

__all__ = ["EllipticalLaw"]
