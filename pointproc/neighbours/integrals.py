"""Integrals against the density, from its estimates at the nodes of a quadrature rule."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, as_floats, require_same_order
from pointproc._util.progress import progress
from pointproc.geometry.search.nearest import nearest
from pointproc.inference.dependence import FromRows
from pointproc.inference.pivots import GammaPivot
from pointproc.inference.samples.prepared import PreparedSample
from pointproc.intervals import ConfidenceInterval
from pointproc.neighbours import calibration
from pointproc.neighbours.estimates import exp
from pointproc.neighbours.neighbourhoods.query import Neighbourhoods, Query

_FEWEST_TO_HALVE = 8


@dataclass(frozen=True, eq=False, repr=False)
class NeighbourIntegral(FromRows):
    """An estimate of ``sum(w * φ(x) * f(x))`` over the nodes x. The rule's own error is extra.

    Attributes
    ----------
    estimate, standard_error : float
        The sum, and its standard error.
    k : int
        The number of neighbours.
    """

    estimate: float
    standard_error: float
    k: int
    _unit: float = field(kw_only=True)  # the largest term, in which the fields below are measured
    _parts: Floats = field(kw_only=True)  # the sums of the positive and of the negative terms
    _covariance: Floats = field(kw_only=True)
    _allowance: Floats = field(kw_only=True)

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return equal-tailed bounds.

        The positive and the negative terms each get the Gamma pivot that has their variance,
        and the distances to those bounds are combined as standard errors would be.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            Bounds on the sum.
        """
        errors = np.sqrt(self._covariance.diagonal())
        counts = np.divide(self._parts, errors, out=np.ones(2), where=errors > 0) ** 2
        bounds = GammaPivot(counts + 1, np.log(counts)).log_interval(confidence_level)
        (gain_down, loss_down), (gain_up, loss_up) = np.abs(np.expm1(bounds)) * self._parts
        gains, losses = np.array([gain_down, gain_up]), np.array([loss_up, loss_down])
        correlation = self._covariance[0, 1] / errors.prod() if errors.all() else 0.0
        reach = np.sqrt(np.maximum(gains**2 + losses**2 - 2 * correlation * gains * losses, 0))
        down, up = (self._unit * (reach + self._allowance)).tolist()
        return ConfidenceInterval(self.estimate - down, self.estimate + up)

    _shown = ("estimate", "standard_error", "k")


@progress("estimating")
def integral(
    sample: ArrayLike,
    function: Callable[[Floats], ArrayLike],
    at: ArrayLike,
    weights: ArrayLike | None = None,
    k: int | None = None,
    support: ArrayLike | None = None,
    scale: ArrayLike | None = None,
    *,
    method: str = "ball",
    rows: str = "auto",
    groups: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> NeighbourIntegral:
    """Estimate the integral of φ f by ``sum(w * φ(x) * f̂(x))`` over the nodes x of a rule.

    For disjoint neighbourhoods of m points each, the variance is the sum of the squared terms
    over m - 1. In general each term is shared among its neighbours, and the variance is the
    sum of squares of what each point of the sample receives, about the mean. Many nodes average
    the noise away but not the bias, so the interval also allows for what halving k changes.

    Parameters
    ----------
    sample : array_like of shape (n, d) or (n,)
        One row for each observation.
    function : callable
        φ, from nodes of shape ``(m, d)``, or ``(m,)`` on a line, to m values.
    at : array_like of shape (m, d) or (m,)
        The nodes.
    weights : array_like of shape (m,), or one number, optional
        The rule's weights. On a line the default is the trapezoid rule.
    k, support, scale, method, rows, groups, nan_policy
        As in :func:`density`. A neighbourhood needs three points to have a variance.

    Returns
    -------
    NeighbourIntegral
        The estimate, with its interval.

    Examples
    --------
    >>> sample = np.random.default_rng(0).random(5000)
    >>> mean = integral(sample, lambda x: x, at=np.linspace(0, 1, 21), support=[(0, 1)])
    >>> low, high = mean.confidence_interval()
    >>> 0.4 < low < 0.5 < high < 0.6
    True
    """
    require_same_order(sample, at, "at")
    prepared = PreparedSample.of(sample, support, rows, groups, nan_policy)
    query = Query(prepared, at, k, scale, method)
    if query.count < 3:
        raise ValueError(f"with k = {query.k} the estimate has infinite variance; use a larger k")
    nodes = query.at[:, 0] if prepared.dim == 1 else query.at
    values = _one_each(function(nodes.copy()), len(nodes), "the function's value")
    weights = _trapezoid(nodes) if weights is None else _one_each(weights, len(nodes), "weights")
    found = _sum_over(query, query.measure().answered(query.at), weights * values)
    if query.count < _FEWEST_TO_HALVE:
        return found
    halved = Query(prepared, at, query.k // 2, scale, method)
    if (balls := halved.measure()).is_tied.any():
        return found
    finer = _sum_over(halved, balls, weights * values)
    change = finer.estimate - found.estimate
    noise = np.sqrt(max(finer.standard_error**2 - found.standard_error**2, 0))
    bias = calibration.HALVING * max(abs(change) - 2 * noise, 0) / found._unit
    return replace(found, _allowance=found._allowance + bias * np.array([change < 0, change > 0]))


def _sum_over(query: Query, balls: Neighbourhoods, factors: Floats) -> NeighbourIntegral:
    terms = factors * exp(balls.pivot.log_estimate)
    unit = float(np.abs(terms).max(initial=0)) or 1.0
    signed = np.maximum(np.array([terms, -terms]) / unit, 0.0)
    received, count, n = _received(query, balls, signed), query.count, query.sample.size
    inflation = query.sample.order.inflation(received[0] - received[1])
    covariance = inflation * np.cov(received) * (n - 1) * count / (count - 1)
    falls, rises = -np.expm1(-balls.allowance[0]), np.expm1(balls.allowance[1])
    return NeighbourIntegral(
        float(terms.sum()),
        unit * float(np.sqrt(np.maximum(covariance.trace() - 2 * covariance[0, 1], 0))),
        query.k,
        n=n,
        inflation=inflation,
        _unit=unit,
        _parts=signed.sum(axis=1),
        _covariance=covariance,
        _allowance=signed[0] @ np.c_[falls, rises] + signed[1] @ np.c_[rises, falls],
    )


def _received(query: Query, balls: Neighbourhoods, signed: Floats) -> Floats:
    """Share two rows of terms among their neighbours; return what each row of the sample gets."""
    received = np.zeros((2, query.sample.size))
    for found in nearest(query.metric.points, balls.centres, query.count):
        for total, terms in zip(received, signed, strict=True):
            np.add.at(
                total, query.metric.rows[found.rows], terms[found.centres, None] / query.count
            )
    return received


def _one_each(values: ArrayLike, size: int, name: str) -> Floats:
    array = as_floats(values, name)
    if array.shape not in ((), (size,), (size, 1)):
        raise ValueError(f"{name} has shape {array.shape}, but there are {size} nodes")
    return np.broadcast_to(array.ravel(), size)


def _trapezoid(nodes: Floats) -> Floats:
    if nodes.ndim > 1 or len(nodes) < 2 or (np.diff(nodes) <= 0).any():
        raise ValueError("give weights, unless the nodes are two or more, increasing along a line")
    return np.convolve(np.diff(nodes), [0.5, 0.5])
