"""A test that two densities are equal: at two points of one sample, or in two samples."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, require_same_order
from pointproc.inference.dependence import FromRows
from pointproc.inference.pivots import GammaPivot, RatioPivot, combine_tails
from pointproc.inference.samples.prepared import PreparedSample
from pointproc.intervals import ConfidenceInterval
from pointproc.neighbours.estimates import exp, require_disjoint
from pointproc.neighbours.neighbourhoods.query import Query


@dataclass(frozen=True, eq=False, repr=False)
class EqualityTest(FromRows):
    """A comparison of two densities.

    Attributes
    ----------
    statistic : float
        The ratio of the first estimate to the second.
    pvalue : float
        Small values speak against the null hypothesis.
    alternative : str
        The alternative hypothesis.
    """

    statistic: float
    pvalue: float
    alternative: str
    _least: RatioPivot = field(kw_only=True)
    _most: RatioPivot = field(kw_only=True)

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return equal-tailed bounds on the ratio of the first density to the second.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            Bounds on the ratio.
        """
        low = self._least.log_interval(confidence_level).low
        high = self._most.log_interval(confidence_level).high
        return ConfidenceInterval(*exp(np.array([low, high])).tolist())

    _shown = ("statistic", "pvalue", "alternative")


def equality_test(
    sample: ArrayLike,
    at: ArrayLike,
    k: int | None = None,
    support: ArrayLike | None = None,
    scale: ArrayLike | None = None,
    *,
    other: ArrayLike | None = None,
    alternative: str = "two-sided",
    method: str = "ball",
    rows: str = "auto",
    groups: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> EqualityTest:
    """Test that the density is the same at two points, or that two samples have it in common.

    If the densities are equal, ``n1 V1 / (n1 V1 + n2 V2)`` tends to Beta(k1, k2). The test allows
    for the same bias as the intervals of :func:`density`, whose arguments it shares.

    Parameters
    ----------
    sample : array_like of shape (n, d) or (n,)
        One row for each observation.
    at : array_like
        Two points whose neighbourhoods do not overlap, or one point if ``other`` is given.
    k : int, optional
        As in :func:`density`.
    support : sequence of (lo, hi), optional
        As in :func:`density`.
    scale : float or array_like of shape (d,), optional
        As in :func:`density`.
    other : array_like, optional
        A second sample, independent of the first.
    alternative : {"two-sided", "greater", "less"}
        How the first density may compare with the second.
    method : {"ball", "two-sided"}
        As in :func:`density`.
    rows, groups, nan_policy
        As in :func:`density`. With ``other``, groups is a pair: the labels of each sample.

    Returns
    -------
    EqualityTest
        The p-value, with an interval for the ratio.

    Examples
    --------
    >>> sample = np.random.default_rng(0).exponential(size=5000)
    >>> equality_test(sample, at=[0.5, 2.5]).pvalue < 1e-6
    True
    """
    require_same_order(sample, other, "other")
    require_same_order(sample, at, "at")
    samples = [sample] if other is None else [sample, other]
    labels: Any = [groups] * len(samples) if other is None or groups is None else groups
    if len(labels) != len(samples):
        raise ValueError("with other, groups must be a pair: the labels of each sample")
    sides: list[tuple[GammaPivot, float, Floats]] = []
    n = 0
    for points, own_groups in zip(samples, labels, strict=True):
        prepared = PreparedSample.of(points, support, rows, own_groups, nan_policy)
        query, n = Query(prepared, at, k, scale, method), n + prepared.size
        if len(query.at) * len(samples) != 2:
            raise ValueError(
                f"at must hold two points, or one if other is given, not {len(query.at)}"
            )
        balls = query.measure().answered(query.at)
        if np.isinf(balls.pivot.log_exposure).any():
            raise ValueError("a point is outside the support, where the density is zero")
        require_disjoint(balls, query.at)
        pivots = (GammaPivot(query.count, exposure) for exposure in balls.pivot.log_exposure)
        sides += zip(pivots, balls.inflation, balls.allowance.T, strict=True)
    (first, inflation, (down, up)), (second, other_inflation, (other_down, other_up)) = sides
    ratio = exp(np.array([first.log_estimate - second.log_estimate]))
    first, second = first.inflated(inflation), second.inflated(other_inflation)
    least = RatioPivot(_moved(first, -down - other_up), second)
    most = RatioPivot(_moved(first, up + other_down), second)
    pvalue = combine_tails(least.pvalue("greater"), most.pvalue("less"), alternative)
    return EqualityTest(
        ratio.item(),
        float(pvalue),
        alternative,
        n=n,
        inflation=float(inflation + other_inflation) / 2,
        _least=least,
        _most=most,
    )


def _moved(pivot: GammaPivot, log_factor: Floats) -> GammaPivot:
    return GammaPivot(pivot.count, pivot.log_exposure - log_factor)
