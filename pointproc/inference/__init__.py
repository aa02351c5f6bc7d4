"""What a sample says about its Poisson limit: the choice of points, pivots and likelihoods."""

from pointproc.inference.limit_fit import LimitFit, fit_limit
from pointproc.inference.pivots import GammaPivot

__all__ = ["GammaPivot", "LimitFit", "fit_limit"]
