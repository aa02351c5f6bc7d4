"""What a sample says about its law, and about its Poisson limit: pivots and likelihoods."""

from pointproc.inference.family_choice import Selection, select
from pointproc.inference.law_fit import Fit, fit
from pointproc.inference.limit_fit import LimitFit, fit_limit
from pointproc.inference.pivots import GammaPivot

__all__ = ["Fit", "GammaPivot", "LimitFit", "Selection", "fit", "fit_limit", "select"]
