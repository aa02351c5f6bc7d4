"""The one-dimensional pieces of quadrature: a rule, and panels that grade towards 0 and infinity.

A panel is a range ``(start, stop)`` of log w. It is linear in w if it begins at w = 0, linear in
1/w if it ends at infinity, and linear in log w otherwise. Splitting an end panel doubles its
logarithm, so a pole or a heavy tail is resolved in a few steps, however many decades it spans.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial import legendre

from pointproc._util.checks import Floats
from pointproc.errors import AccuracyError

INSET = 1e-10
_NODES_BY_DIMENSION = {1: 17, 2: 17, 3: 17, 4: 13, 5: 9, 6: 7, 7: 5, 8: 5}


@dataclass(frozen=True)
class Rule:
    """Interpolation on [0, 1] at Lobatto's nodes, with the end nodes moved just inside.

    Nodes at the ends see a jump or a spike that an open rule would step over.
    """

    nodes: Floats
    weights: Floats
    coefficients: Floats  # maps values to Legendre coefficients
    _antiderivatives: Floats

    @property
    def tail(self) -> Floats:
        """The map to the two highest coefficients, which gauge the error."""
        return self.coefficients[-2:]

    def weights_up_to(self, u: Floats) -> Floats:
        """Return the weights that integrate over [0, u], with one row for each u."""
        return legendre.legvander(2 * u - 1, len(self.nodes)) @ self._antiderivatives


def rule_for(dim: int, inset: float = INSET) -> Rule:
    """Return the rule whose tensor product is affordable in this dimension."""
    if dim not in _NODES_BY_DIMENSION:
        raise AccuracyError(
            f"a density cannot be integrated in {dim} dimensions; the limit is "
            f"{max(_NODES_BY_DIMENSION)}. For independent coordinates use ProductLaw"
        )
    return rule_of(_NODES_BY_DIMENSION[dim], inset)


@cache
def rule_of(size: int, inset: float = INSET) -> Rule:
    """Return the rule with this many nodes, whose end nodes lie ``inset`` inside."""
    degree = size - 1
    edge = 1 - 2 * inset
    return _rule_at(np.r_[-edge, legendre.Legendre.basis(degree).deriv().roots().real, edge])


@cache
def gauss_rule(size: int) -> Rule:
    """Return the rule at Gauss's nodes, for a function that has no jump or spike to step over."""
    return _rule_at(legendre.leggauss(size)[0])


def _rule_at(x: Floats) -> Rule:
    coefficients = np.linalg.inv(legendre.legvander(x, len(x) - 1)).astype(float)
    antiderivatives = legendre.legint(coefficients, lbnd=-1, scl=0.5)
    return Rule((x + 1) / 2, coefficients[0], coefficients, antiderivatives)


def place(start: Floats, stop: Floats, u: Floats) -> tuple[Floats, Floats]:
    """Return log w and log(dw/du) at the fraction u of each panel."""
    first, last = start == -np.inf, stop == np.inf
    log_w = np.where(
        first, stop + np.log(u), np.where(last, start - np.log1p(-u), start + (stop - start) * u)
    )
    slope = np.where(first, stop, np.where(last, 2 * log_w - start, log_w + np.log(stop - start)))
    return log_w, slope


def locate(start: Floats, stop: Floats, log_w: Floats) -> Floats:
    """Return the fraction of each panel that lies below log w: the inverse of :func:`place`."""
    inner = np.where(stop == np.inf, -np.expm1(start - log_w), (log_w - start) / (stop - start))
    return np.clip(np.where(start == -np.inf, np.exp(log_w - stop), inner), 0, 1)


def middle(start: Floats, stop: Floats) -> Floats:
    """Return where to split each panel."""
    towards_zero = stop - np.maximum(2, np.abs(stop))
    towards_infinity = start + np.maximum(2, np.abs(start))
    inner = np.where(stop == np.inf, towards_infinity, (start + stop) / 2)
    return np.where(start == -np.inf, towards_zero, inner)


def log_unit(log_start: Floats, log_width: Floats) -> Floats:
    """Return log c, where r = start + c w covers an interval as w runs to 1 or to infinity."""
    return np.where(log_width == np.inf, np.maximum(log_start, 0), log_width)
