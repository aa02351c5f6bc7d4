"""The local index, the power at which mass grows around a point, and the gap test of it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import (
    as_count,
    as_floats,
    as_positive,
    as_probability,
    require_same_order,
)
from pointproc.inference import pivots
from pointproc.inference.dependence import FromRows
from pointproc.inference.nearest_points import NearestPoints
from pointproc.inference.samples.prepared import PreparedSample
from pointproc.inference.samples.selection import Surroundings
from pointproc.intervals import ConfidenceInterval
from pointproc.neighbours.estimates import exp


@dataclass(frozen=True, eq=False, repr=False)
class LocalIndex(FromRows):
    """An estimate of the index at one point.

    Attributes
    ----------
    estimate : float
        Unbiased in the Poisson limit.
    k : int
        The number of neighbours.
    """

    estimate: float
    k: int
    _points: NearestPoints = field(kw_only=True)

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return the quantiles of Gamma(k - 1), divided by T.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            Bounds on the index.
        """
        return self._points.index_interval(confidence_level)

    def __repr__(self) -> str:
        low, high = self.confidence_interval()
        return (
            f"LocalIndex(estimate={self.estimate:.4g}, 95% interval=({low:.4g}, {high:.4g}), "
            f"k={self.k}{self._dependence})"
        )


@dataclass(frozen=True, repr=False)
class GapTest(FromRows):
    """A test of the index at one point.

    Attributes
    ----------
    log_statistic : float
        The log of the statistic, -T.
    pvalue : float
        Small values speak against the null hypothesis.
    k : int
        The number of neighbours.
    index : float
        The index under the null hypothesis.
    alternative : str
        The alternative hypothesis.
    """

    log_statistic: float
    pvalue: float
    k: int
    index: float
    alternative: str

    @property
    def statistic(self) -> float:
        """The product of ``r_i / r_k``, which a gap makes large."""
        return exp(np.array([self.log_statistic])).item()

    def power(self, index: ArrayLike, size: float = 0.05) -> Any:
        """Return this test's chance of rejecting at a true index; see :func:`gap_power`.

        Parameters
        ----------
        index : float or array_like
            The true index.
        size : float
            The level of the test.

        Returns
        -------
        float or ndarray
            The power.
        """
        k = 1 + max(round((self.k - 1) / self.inflation), 1)
        return gap_power(k, index, self.index, size=size, alternative=self.alternative)

    def __repr__(self) -> str:
        is_plain = self.log_statistic > -700
        shown = "statistic" if is_plain else "log_statistic"
        return (
            f"GapTest({shown}={getattr(self, shown):.4g}, pvalue={self.pvalue:.4g}, k={self.k}, "
            f"index={self.index:g}, alternative={self.alternative!r}{self._dependence})"
        )


def local_index(
    sample: ArrayLike,
    at: Any,
    k: int,
    *,
    orthant: ArrayLike | None = None,
    scale: ArrayLike | None = None,
    rows: str = "auto",
    groups: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> LocalIndex:
    """Estimate the index alpha at a point; it is d wherever the density is positive.

    With the k smallest distances r and ``T = sum(log(r_k / r_i))``, ``alpha T`` tends to
    Gamma(k - 1), and the estimate ``(k - 2) / T`` is unbiased.

    Parameters
    ----------
    sample : array_like of shape (n, d) or (n,)
        One row for each observation.
    at : number or sequence of d numbers
        One point. If it is a point of the sample, that one is left out. It may be
        infinite: a tail ``y**-alpha`` has index alpha.
    k : int
        At least 3.
    orthant : +1, -1 or a tuple of them, optional
        Use only the neighbours on that side, or in that orthant.
    scale : float or array_like of shape (d,), optional
        The length that counts as 1 on each axis; by default, each column's typical spread.
    rows, groups, nan_policy
        As in :func:`density`.

    Returns
    -------
    LocalIndex
        The estimate, with its interval.

    References
    ----------
    Levina and Bickel (2004), Maximum likelihood estimation of intrinsic dimension, *NIPS* 17.

    Examples
    --------
    >>> sample = np.random.default_rng(0).beta(3, 1, size=2000)  # the mass below r is r**3
    >>> local_index(sample, at=0, k=200)
    LocalIndex(estimate=..., 95% interval=(2..., 3...), k=200)
    """
    require_same_order(sample, at, "at")
    k = as_count(k, "k", least=3)
    prepared = PreparedSample.of(sample, None, rows, groups, nan_policy)
    around = Surroundings.of(prepared, at, orthant, scale, is_cube=False)
    points, _ = around.nearest(k)
    return LocalIndex(
        float(np.exp(points.pivot().log_estimate)),
        k,
        _points=points,
        n=points.n,
        inflation=points.inflation,
    )


def gap_test(
    sample: ArrayLike,
    at: Any,
    k: int,
    index: float | None = None,
    *,
    alternative: str = "greater",
    orthant: ArrayLike | None = None,
    scale: ArrayLike | None = None,
    rows: str = "auto",
    groups: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> GapTest:
    """Test the index at a point; by default, a positive density against one that vanishes there.

    The statistic is the product of ``r_i / r_k``, or ``exp(-T)``. Against a greater index the
    p-value is the distribution function of Gamma(k - 1) at ``index * T``.

    Parameters
    ----------
    sample, at
        As in :func:`local_index`.
    k : int
        At least 2.
    index : float, optional
        The index under the null hypothesis; by default the number of columns that vary.
    alternative : {"greater", "less", "two-sided"}
        A greater index is a gap, and a smaller one a pole.
    orthant, scale, rows, groups, nan_policy
        As in :func:`local_index`.

    Returns
    -------
    GapTest
        The statistic and the p-value.

    References
    ----------
    Dabrowski, Ivanoff and Kulik, *Poisson limits for empirical point processes*, Corollary 4.4.

    Examples
    --------
    >>> gap_test([9, 10, 25], at=0, k=2)  # 1 - 9 / 10
    GapTest(statistic=0.9, pvalue=0.1, k=2, index=1, alternative='greater')
    """
    require_same_order(sample, at, "at")
    k, prepared = (
        as_count(k, "k", least=2),
        PreparedSample.of(sample, None, rows, groups, nan_policy),
    )
    around = Surroundings.of(prepared, at, orthant, scale, is_cube=False)
    dim = float(prepared.varies.sum())
    null = dim if index is None else as_positive(index, "index")
    points, _ = around.nearest(k, is_flat=null == dim)
    pivot = points.pivot()
    pvalue = float(pivot.inflated(points.inflation).pvalue(null, alternative))
    log_statistic = -float(np.exp(pivot.log_exposure))
    return GapTest(
        log_statistic, pvalue, k, null, alternative, n=points.n, inflation=points.inflation
    )


def gap_power(
    k: int, index: ArrayLike, null_index: float, *, size: float = 0.05, alternative: str = "greater"
) -> Any:
    """Return the chance that :func:`gap_test` rejects ``null_index`` when ``index`` is true.

    Against a greater index it is ``G(g(size) * index / null_index)``, where G and g are the
    distribution and quantile functions of Gamma(k - 1).

    Parameters
    ----------
    k : int
        The number of neighbours.
    index : float or array_like
        The true index.
    null_index : float
        The index under the null hypothesis.
    size : float
        The level of the test.
    alternative : {"greater", "less", "two-sided"}
        The alternative hypothesis.

    Returns
    -------
    float or ndarray
        The power.

    Examples
    --------
    >>> gap_power(k=2, index=[1, 2], null_index=1).round(4)  # 1 - 0.95**index
    array([0.05  , 0.0975])
    """
    if ((indices := as_floats(index, "index")) <= 0).any():
        raise ValueError(f"index must be positive, not {index!r}")
    ratios, count = indices / as_positive(null_index, "null_index"), as_count(k, "k", least=2) - 1
    chances = pivots.power(count, ratios, as_probability(size, "size"), alternative)
    return chances if chances.ndim else float(chances)
