"""Copulas: laws on the unit cube with uniform margins."""

from pointproc.copulas.clayton import Clayton
from pointproc.copulas.copula import Copula
from pointproc.copulas.fgm import FGM

__all__ = ["FGM", "Clayton", "Copula"]
