"""The Gamma laws of the points nearest to a centre, on which inference from data rests."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from pointproc._util.checks import Floats
from pointproc.intervals import ConfidenceInterval, each_tail

_SCORES, _WEIGHTS = special.roots_hermitenorm(32)


@dataclass(frozen=True, eq=False)
class GammaPivot:
    """Inference on a parameter θ for which ``θ * exposure`` is Gamma(``count``).

    In a Poisson limit, the mean of the set that just holds m points is Gamma(m). So a density
    is such a θ, with n times the set's volume as exposure. The fields may be arrays.

    Attributes
    ----------
    count : array_like
        The shape of the Gamma law.
    log_exposure : ndarray
        The log of the exposure.

    Examples
    --------
    >>> np.exp(GammaPivot(count=1, log_exposure=np.log(2)).log_interval(0.95)).round(4)
    array([0.0127, 1.8444])
    """

    count: ArrayLike
    log_exposure: Floats

    @classmethod
    def for_index(cls, log_distances: Floats) -> "GammaPivot":
        """Return the pivot of a, from the k smallest distances where mass grows like r**a.

        The exposure is ``sum(log(r_k / r_i))``, along the last axis, and the count is k - 1.

        Parameters
        ----------
        log_distances : ndarray of shape (..., k)
            In any order.

        Returns
        -------
        GammaPivot
            Of the index.
        """
        gaps = log_distances.max(axis=-1, keepdims=True) - log_distances
        return cls(log_distances.shape[-1] - 1, np.log(gaps.sum(axis=-1)))

    def inflated(self, inflation: ArrayLike) -> "GammaPivot":
        """Return the pivot with this many times the relative variance, as for dependent rows.

        Parameters
        ----------
        inflation : array_like
            At least 1.

        Returns
        -------
        GammaPivot
            With the count and the exposure divided by it.
        """
        factor = np.asarray(inflation, dtype=float)
        return GammaPivot(np.asarray(self.count) / factor, self.log_exposure - np.log(factor))

    @property
    def log_estimate(self) -> Floats:
        """The log of ``(count - 1) / exposure``, which is unbiased for a count of 2 or more."""
        return np.log(np.asarray(self.count, dtype=float) - 1) - self.log_exposure

    def log_interval(self, confidence_level: float) -> ConfidenceInterval:
        """Return the logs of equal-tailed bounds, exact in the Poisson limit.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            The bounds on log θ.
        """
        tail = each_tail(confidence_level)
        ends = special.gammaincinv(self.count, tail), special.gammainccinv(self.count, tail)
        return ConfidenceInterval(*(np.log(end) - self.log_exposure for end in ends))

    def pvalue(self, null: float, alternative: str) -> Floats:
        """Test that θ is ``null``, against a θ that is "greater", "less" or either ("two-sided").

        Parameters
        ----------
        null : float
            θ under the null hypothesis.
        alternative : {"greater", "less", "two-sided"}
            The alternative hypothesis.

        Returns
        -------
        ndarray
            The p-values.

        Examples
        --------
        >>> GammaPivot(count=1, log_exposure=np.log(np.log(2))).pvalue(2, "greater").round(9)
        np.float64(0.75)
        """
        pivot = null * np.exp(self.log_exposure)
        lower, upper = special.gammainc(self.count, pivot), special.gammaincc(self.count, pivot)
        return combine_tails(lower, upper, alternative)


def power(count: int, ratio: ArrayLike, size: float, alternative: str) -> Floats:
    """Return how often :meth:`GammaPivot.pvalue` is below ``size``, if θ is ``ratio * null``."""
    lower, upper = size * _tails(alternative)
    return special.gammainc(count, ratio * special.gammaincinv(count, lower)) + special.gammaincc(
        count, ratio * special.gammainccinv(count, upper)
    )


@dataclass(frozen=True, eq=False)
class RatioPivot:
    """Inference on θ1 / θ2, from two independent pivots.

    With the true values, ``θ1 e1 / (θ1 e1 + θ2 e2)`` is Beta of the two counts.

    Examples
    --------
    >>> ratio = RatioPivot(GammaPivot(1, np.log(1)), GammaPivot(1, np.log(3)))
    >>> np.exp(ratio.log_interval(0.5)).round(9), ratio.pvalue("greater").round(9)
    (array([1., 9.]), np.float64(0.25))
    """

    first: GammaPivot
    second: GammaPivot

    @property
    def _log_odds(self) -> Floats:
        return self.first.log_exposure - self.second.log_exposure

    def log_interval(self, confidence_level: float) -> ConfidenceInterval:
        """Return the logs of equal-tailed bounds on the ratio."""
        tail, one, other = each_tail(confidence_level), self.first.count, self.second.count
        low = special.logit(special.betaincinv(one, other, tail))
        high = -special.logit(special.betaincinv(other, one, tail))
        return ConfidenceInterval(low - self._log_odds, high - self._log_odds)

    def pvalue(self, alternative: str) -> Floats:
        """Test that θ1 = θ2, against a θ1 that is "greater", "less" or either ("two-sided")."""
        one, other = self.first.count, self.second.count
        lower = special.betainc(one, other, special.expit(self._log_odds))
        upper = special.betainc(other, one, special.expit(-self._log_odds))
        return combine_tails(lower, upper, alternative)


def _tails(alternative: str) -> Floats:
    """Return the shares of a test's size that lie in its pivot's lower and upper tails."""
    shares = {"greater": (1, 0), "less": (0, 1), "two-sided": (0.5, 0.5)}
    if alternative not in list(shares):
        raise ValueError(f"alternative must be one of {list(shares)}, not {alternative!r}")
    return np.array(shares[alternative])


def combine_tails(lower: Floats, upper: Floats, alternative: str) -> Floats:
    """Return the p-value of an alternative, from those against "greater" and against "less"."""
    tails = zip((lower, upper), _tails(alternative), strict=True)
    return np.minimum(np.min([tail / share for tail, share in tails if share], axis=0), 1)


def extrapolation_bound(count: float, k: float, reach: float, chance: float, upper: bool) -> float:
    """Return the value that ``log(A) - reach * B`` is beyond with this chance.

    A is Gamma(count + 1/2), the mean of a set that ends between two points, and B is the
    index's pivot, Gamma(k). The narrower term is integrated out, so the integrand is smooth.
    """
    tails = special.gammainc, special.gammaincc
    reach_is_wider = abs(reach) * np.sqrt(k * count) > 1
    nodes = _gamma_at(count + 0.5 if reach_is_wider else k, _SCORES)

    def surplus(x: float) -> float:
        if reach_is_wider:
            chances = tails[not upper if reach > 0 else upper](
                k, np.maximum((np.log(nodes) - x) / reach, 0)
            )
        else:
            chances = tails[upper](count + 0.5, np.exp(x + reach * nodes))
        return float(np.average(chances, weights=_WEIGHTS)) - chance

    scores = special.ndtri(chance / 4) * np.array([1, -1])
    bracket = np.log(_gamma_at(count + 0.5, scores)) - reach * _gamma_at(
        k, scores if reach < 0 else -scores
    )
    return optimize.brentq(surplus, *bracket)


def _gamma_at(shape: float, scores: Floats) -> Floats:
    """Return the Gamma quantiles that match normal scores."""
    chances = special.ndtr(-np.abs(scores))
    low, high = special.gammaincinv(shape, chances), special.gammainccinv(shape, chances)
    return np.where(scores < 0, low, high)
