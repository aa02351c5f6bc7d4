"""A likelihood: some parameters in their ranges, and one term for each row."""

import itertools
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from pointproc._util.checks import Floats, Integers, as_floats
from pointproc.copulas.copula import Ranges
from pointproc.laws import Law


class Model(ABC):
    """A family of laws. It holds no data, so it serves a sample and its simulations alike.

    ``data`` is an ``(n, d)`` array or, for a ranked model, one ``Column`` per axis. Callers silence
    NumPy's warnings.
    """

    is_ranked = False  # whether the data enter by their ranks
    is_proven = False  # whether all parameters in the ranges give a law with a density

    def __init__(self, name: str, ranges: Ranges) -> None:
        self.name, self.names = name, tuple(ranges)
        ends = [as_floats(x, f"the range of {k}", infinite=True) for k, x in ranges.items()]
        if any(x.shape != (2,) or x[0] >= x[1] for x in ends):
            raise ValueError(f"each range is a pair (low, high) with low < high, not {ranges}")
        self.low, self.high = np.reshape(ends, (-1, 2)).T

    @abstractmethod
    def terms(self, theta: Floats, data: Any) -> Floats:
        """Return each row's log density."""

    @abstractmethod
    def law(self, theta: Floats) -> Law:
        """Return the member of the family."""

    def start(self, data: Any) -> Floats | None:
        """Return parameters near the maximum, if they can be told without a search."""
        return None

    def total(self, theta: Floats, data: Any) -> float:
        """Return the log likelihood; minus infinity where it is not a number."""
        value = float(self.terms(theta, data).sum())
        return value if np.isfinite(value) else -np.inf

    def scores(self, theta: Floats, data: Any, steps: Floats, free: Integers) -> Floats:
        """Return each row's gradient in the free parameters, with shape ``(n, len(free))``."""
        moves = np.diag(steps)[free]
        rises = [self.terms(theta + x, data) - self.terms(theta - x, data) for x in moves]
        return np.transpose(rises) / (2 * steps[free])

    def derivatives(
        self, theta: Floats, data: Any, steps: Floats, free: Integers, value: float
    ) -> tuple[Floats, Floats]:
        """Return the gradient and Hessian in the free parameters, given the ``value`` there."""
        moves, steps = np.diag(steps)[free], steps[free]
        up, down = (np.array([self.total(theta + k * x, data) for x in moves]) for k in (1, -1))
        bends = up + down - 2 * value
        hessian = np.diag(bends)
        for i, j in itertools.combinations(range(len(free)), 2):
            both = sum(self.total(theta + k * (moves[i] + moves[j]), data) for k in (1, -1))
            hessian[i, j] = hessian[j, i] = (both - 2 * value - bends[i] - bends[j]) / 2
        return (up - down) / (2 * steps), hessian / np.outer(steps, steps)

    def room(self, theta: Floats) -> Floats:
        """Return each parameter's distance from the nearer end of its range."""
        return np.minimum(theta - self.low, self.high - theta)
