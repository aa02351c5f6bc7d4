"""Whether a column's excesses contradict their Pareto fit, as a second mode would."""

import numpy as np
from scipy import special, stats

from pointproc._util.checks import Floats
from pointproc.errors import NoFit
from pointproc.extremes import calibration
from pointproc.inference.pareto import ParetoFit
from pointproc.normalisation.ranks import tied_span

_TOP = 60  # values


def is_in_doubt(excesses: Floats, fit: ParetoFit, inflation: float, name: str) -> bool:
    """Return whether the excesses, largest first, hint at a misfit. Raise if they prove one."""
    pvalue = 1.0 if fit.has_pole else _pvalue_of_the_top(excesses, fit, inflation)
    if pvalue < calibration.TOP_MISFIT_LEVEL or (fit.shape < -0.7 and _top_thins_out(excesses)):
        raise NoFit(
            f"the {len(excesses)} most extreme values of {name} are far from any Pareto law, as if "
            "they had a second mode. fit_tail and fit_joint take a threshold beyond it"
        )
    return pvalue < calibration.TOP_DOUBT_LEVEL


def _top_thins_out(excesses: Floats) -> bool:
    """Return whether the largest have a tail of their own, though all together end abruptly."""
    top = excesses[: min(_TOP, len(excesses) // 3) + 1]
    return len(np.unique(top)) > _TOP / 3 and ParetoFit(top[:-1] - top[-1]).shape > -0.3


def _pvalue_of_the_top(excesses: Floats, fit: ParetoFit, inflation: float) -> float:
    """Return the least chance, over some j, that the j largest lie as close together as they do.

    On the scale of the fitted cumulative hazard, their heights above the next sum to a Gamma(j).
    A few values in a far mode make the fit heavy, and then lie too close for it.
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
