"""Copulas: laws on the unit cube with uniform margins."""

from pointproc.copulas.amh import AMH
from pointproc.copulas.archimedean import Archimedean
from pointproc.copulas.bounds import Comonotone, Countermonotone, Independence
from pointproc.copulas.clayton import Clayton
from pointproc.copulas.copula import Copula
from pointproc.copulas.extreme_value import ExtremeValue
from pointproc.copulas.fgm import FGM
from pointproc.copulas.frank import Frank
from pointproc.copulas.galambos import Galambos
from pointproc.copulas.gaussian import Gaussian
from pointproc.copulas.gumbel import Gumbel
from pointproc.copulas.husler_reiss import HuslerReiss
from pointproc.copulas.joe import Joe
from pointproc.copulas.marshall_olkin import MarshallOlkin
from pointproc.copulas.plackett import Plackett
from pointproc.copulas.sklar import SklarLaw
from pointproc.copulas.student import Student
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
