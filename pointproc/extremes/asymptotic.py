"""A test of asymptotic dependence."""

import math
from dataclasses import dataclass

from numpy.typing import ArrayLike
from scipy import special

from pointproc.extremes import calibration
from pointproc.extremes.corner.tail import Tail
from pointproc.extremes.ranked_sample import RankedSample
from pointproc.extremes.tied_ranks import require_small_heaps
from pointproc.inference.dependence import FromRows
from pointproc.inference.pareto import FEWEST_EXCESSES, ParetoFit
from pointproc.inference.thresholds import usual_count


@dataclass(frozen=True, repr=False)
class DependenceTest(FromRows):
    """The result of :func:`dependence_test`.

    Attributes
    ----------
    statistic : float
        Twice the log likelihood ratio; zero if the fitted shape is not below the null's.
    pvalue : float
        Small values speak against asymptotic dependence.
    allowance, quantile : float
        How far below 1 the null's shape lies, and where the threshold lies among the rows.
    exceedances : int
        The number of rows beyond the threshold.
    """

    statistic: float
    pvalue: float
    allowance: float
    quantile: float
    exceedances: int

    _shown = ("statistic", "pvalue", "allowance", "quantile", "exceedances")


def dependence_test(
    sample: ArrayLike,
    quantile: float | None = None,
    method: str | None = None,
    *,
    at: ArrayLike = 1,
    rows: str = "auto",
    groups: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> DependenceTest:
    """Test asymptotic dependence, η = 1, against η < 1.

    This is the one-sided likelihood-ratio test that the Pareto shape of
    :func:`tail_dependence` is at least ``1 - allowance``. At any finite threshold, dependent laws
    such as Student's have a shape below 1, and a test with no allowance rejects them too often.

    Parameters
    ----------
    sample : array_like of shape (n, d)
        One row per observation, in any units.
    quantile : float, optional
        As for :func:`tail_dependence`. The default takes 9√n rows, and at most n / 4.
    method : {"gpd-spread", "gpd"}, optional
        The default spreads ties, and allows ``(1 - quantile)**(1/3) / 6``, which vanishes as the
        threshold rises. ``"gpd"`` is the textbook test: average ranks, and no allowance.
    at : 0, 1 or a sequence of them
        The corner: 1 for a column's upper tail, 0 for its lower.
    rows, groups, nan_policy
        How the rows depend, and what to do with missing values; see :func:`fit_tail`.

    Returns
    -------
    DependenceTest
        The statistic and the p-value.

    References
    ----------
    Ledford and Tawn (1996), Statistics for near independence in multivariate extreme values,
    *Biometrika* 83.

    Examples
    --------
    >>> import numpy as np
    >>> x, y, shock = np.random.default_rng(0).pareto(1, size=(3, 5000))
    >>> dependence_test(np.c_[x, y]).pvalue < 0.001
    True
    >>> dependence_test(np.c_[x + shock, y + shock]).pvalue > 0.05
    True
    """
    if method not in (None, "gpd-spread", "gpd"):
        raise ValueError(f"method must be 'gpd-spread' or 'gpd', not {method!r}")
    ranks, textbook = RankedSample.joint(sample, at, rows, groups, nan_policy), method == "gpd"
    tail = Tail.choose(
        ranks, quantile, usual_count(ranks.n, calibration.TEST_ROWS), spread=not textbook
    )
    tail.checked(FEWEST_EXCESSES)
    if textbook:
        require_small_heaps(tail.ties)
    allowance = 0.0 if textbook else calibration.TEST_ALLOWANCE * (1 - tail.quantile) ** (1 / 3)
    null = 1 - allowance
    fit = ParetoFit(tail.excesses, ranks.index_inflation(len(tail)))
    ratio = fit.likelihood_ratio(null)
    pvalue = float(special.ndtr(math.copysign(math.sqrt(ratio), fit.shape - null)))
    statistic = ratio if fit.shape < null else 0.0
    return DependenceTest(
        statistic, pvalue, allowance, tail.quantile, len(tail), n=ranks.n, inflation=fit.inflation
    )
