"""Normal and Student laws, and the masses of their boxes with relative accuracy."""

from pointproc.laws.elliptical.law import EllipticalLaw

__all__ = ["EllipticalLaw"]
