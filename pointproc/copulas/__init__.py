"""Copulas: laws on the unit cube with uniform margins."""

from pointproc.copulas.archimedean.amh import AMH
from pointproc.copulas.archimedean.clayton import Clayton
from pointproc.copulas.archimedean.frank import Frank
from pointproc.copulas.archimedean.generator import Archimedean
from pointproc.copulas.archimedean.gumbel import Gumbel
from pointproc.copulas.archimedean.joe import Joe
from pointproc.copulas.bounds import Comonotone, Countermonotone, Independence
from pointproc.copulas.copula import Copula
from pointproc.copulas.elliptical.gaussian import Gaussian
from pointproc.copulas.elliptical.student import Student
from pointproc.copulas.extreme_value.galambos import Galambos
from pointproc.copulas.extreme_value.husler_reiss import HuslerReiss
from pointproc.copulas.extreme_value.marshall_olkin import MarshallOlkin
from pointproc.copulas.extreme_value.pickands import ExtremeValue
from pointproc.copulas.fgm import FGM
from pointproc.copulas.plackett import Plackett
from pointproc.copulas.sklar import SklarLaw
from pointproc.copulas.tails import TailCoefficients

__all__ = [
    "AMH",
    "FGM",
    "Archimedean",
    "Clayton",
    "Comonotone",
    "Copula",
    "Countermonotone",
    "ExtremeValue",
    "Frank",
    "Galambos",
    "Gaussian",
    "Gumbel",
    "HuslerReiss",
    "Independence",
    "Joe",
    "MarshallOlkin",
    "Plackett",
    "SklarLaw",
    "Student",
    "TailCoefficients",
]
