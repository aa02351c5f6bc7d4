"""Frontier estimation: the best output that given inputs allow, as scikit-learn regressors."""

from pointproc.frontier.base import Frontier
from pointproc.frontier.frontier_law import FrontierLaw
from pointproc.frontier.geffroy import GeffroyFrontier, KernelGeffroyFrontier
from pointproc.frontier.hulls import DataEnvelopment, FreeDisposalHull
from pointproc.frontier.poisson_frontier import PoissonFrontier
from pointproc.frontier.power_kernel import PowerKernelFrontier
from pointproc.frontier.radial import RadialFrontier, Units

__all__ = [
    "DataEnvelopment",
    "FreeDisposalHull",
    "Frontier",
    "FrontierLaw",
    "GeffroyFrontier",
    "KernelGeffroyFrontier",
    "PoissonFrontier",
    "PowerKernelFrontier",
    "RadialFrontier",
    "Units",
]
