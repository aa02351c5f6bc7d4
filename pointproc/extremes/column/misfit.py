"""Whether a column's excesses contradict their Pareto fit, as a second mode would."""

import math

import numpy as np
from scipy import special, stats

from pointproc._util.checks import Floats
from pointproc.errors import NoFit
from pointproc.extremes import calibration
from pointproc.inference.pareto import ParetoFit
from pointproc.normalisation.ranks import tied_span


def is_in_doubt(excesses: Floats, fit: ParetoFit, inflation: float, name: str) -> bool:
    """Return whether the excesses, largest first, hint at a misfit. Raise if they prove one."""
    pvalue = _pvalue_of_the_top(excesses, fit, inflation)
    is_far = _kolmogorov(excesses, fit) / math.sqrt(inflation) > calibration.MOST_MISFIT
    if is_far or pvalue < calibration.TOP_MISFIT_LEVEL:
        raise NoFit(
            f"the {len(excesses)} most extreme values of {name} are far from any Pareto law, as if "
            "they had a second mode. fit_tail and fit_joint take a threshold beyond it"
        )
    return pvalue < calibration.TOP_DOUBT_LEVEL


def _kolmogorov(excesses: Floats, fit: ParetoFit) -> float:
    """Return √k times the largest distance from the fitted cdf to the shares that ties allow."""
    k = len(excesses)
    fitted = stats.genpareto.sf(excesses, fit.shape, scale=fit.scale)
    before, through = tied_span(-excesses, -excesses)
    return math.sqrt(k) * np.maximum(before / k - fitted, fitted - through / k).max()


def _pvalue_of_the_top(excesses: Floats, fit: ParetoFit, inflation: float) -> float:
    """Return the least chance, over some j, that the j largest lie as close together as they do.

    On the scale of the fitted cumulative hazard, their heights above the next sum to a Gamma(j).
    A few values in a far mode make the fit heavy, and hardly move Kolmogorov's distance.
    """
    k = len(excesses)
    places = np.geomspace(8, max(k / 3, 8), 8).astype(int)
    _, counts = tied_span(-excesses, -excesses[places - 1])  # tied values go together
    counts = counts[counts < k]
    hazards = -stats.genpareto.logsf(excesses, fit.shape, scale=fit.scale)
    is_tied = excesses[counts - 1] == excesses[counts - 2]
    floors = np.where(is_tied, (hazards[counts - 1] + hazards[counts]) / 2, hazards[counts])
    heights = hazards.cumsum()[counts - 1] - counts * floors
    return float(special.gammainc(counts / inflation, heights / inflation).min(initial=1))
