"""Integrals against the density, from its estimates at the nodes of a quadrature rule."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, as_floats
from pointproc._util.results import Result
from pointproc.geometry.search.nearest import nearest
from pointproc.inference.pivots import GammaPivot
from pointproc.intervals import ConfidenceInterval
from pointproc.neighbours.estimates import exp
from pointproc.neighbours.neighbourhoods.query import Neighbourhoods, Query


@dataclass(frozen=True, eq=False, repr=False)
class NeighbourIntegral(Result):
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
) -> NeighbourIntegral:
    """Estimate the integral of φ f by ``sum(w * φ(x) * f̂(x))`` over the nodes x of a rule.

    For disjoint neighbourhoods of m points each, the variance is the sum of the squared terms
    over m - 1. In general each term is shared among its neighbours, and the variance is the
    sum of squares of what each point of the sample receives, about the mean.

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
    k, support, scale, method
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
    query = Query(sample, at, k, support, scale, method)
    if query.count < 3:
        raise ValueError(f"with k = {query.k} the estimate has infinite variance; use a larger k")
    nodes = query.at[:, 0] if query.sample.dim == 1 else query.at
    values = _one_each(function(nodes.copy()), len(nodes), "the function's value")
    weights = _trapezoid(nodes) if weights is None else _one_each(weights, len(nodes), "weights")
    balls = query.measure()
    terms = weights * values * exp(balls.pivot.log_estimate)
    unit = float(np.abs(terms).max(initial=0)) or 1.0
    signed = np.maximum(np.array([terms, -terms]) / unit, 0.0)
    covariance = _covariance(query, balls, signed)
    falls, rises = -np.expm1(-balls.allowance[0]), np.expm1(balls.allowance[1])
    return NeighbourIntegral(
        float(terms.sum()),
        unit * float(np.sqrt(np.maximum(covariance.trace() - 2 * covariance[0, 1], 0))),
        query.k,
        _unit=unit,
        _parts=signed.sum(axis=1),
        _covariance=covariance,
        _allowance=signed[0] @ np.c_[falls, rises] + signed[1] @ np.c_[rises, falls],
    )


def _covariance(query: Query, balls: Neighbourhoods, signed: Floats) -> Floats:
    """Return the covariance of the sums of two rows of terms."""
    count, n = query.count, query.sample.size
    received = np.zeros((2, n))
    for found in nearest(query.metric.points, balls.centres, count):
        for total, terms in zip(received, signed, strict=True):
            np.add.at(total, found.rows, terms[found.centres, None] / count)
    return np.cov(received) * (n - 1) * count / (count - 1)


def _one_each(values: ArrayLike, size: int, name: str) -> Floats:
    array = as_floats(values, name)
    if array.shape not in ((), (size,), (size, 1)):
        raise ValueError(f"{name} has shape {array.shape}, but there are {size} nodes")
    return np.broadcast_to(array.ravel(), size)


def _trapezoid(nodes: Floats) -> Floats:
    if nodes.ndim > 1 or len(nodes) < 2 or (np.diff(nodes) <= 0).any():
        raise ValueError("give weights, unless the nodes are two or more, increasing along a line")
    return np.convolve(np.diff(nodes), [0.5, 0.5])
