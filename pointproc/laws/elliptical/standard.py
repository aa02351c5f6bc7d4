"""The density and the draws of a standard normal or Student vector."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from scipy import linalg

from pointproc._util.checks import Floats
from pointproc.laws.elliptical.line import Intervals, Line


def norm(parts: Sequence[Any]) -> Floats:
    """Return the Euclidean length, from one array per axis."""
    length = np.sqrt(reduce(np.add, map(np.square, parts)))
    return reduce(np.hypot, parts, np.zeros(1)) if (length == np.inf).any() else length


class StandardVector(ABC):
    """Student's law, or the normal, with unit scales and a correlation matrix."""

    def __init__(self, correlation: Floats, df: float) -> None:
        self.correlation, self.line, self.dim = correlation, Line(df), len(correlation)
        try:
            self.root = linalg.cholesky(correlation, lower=True)
        except linalg.LinAlgError:
            raise ValueError(
                "the matrix is singular or not positive definite, so the law has no density"
            ) from None
        if self.dim > 2 and linalg.eigvalsh(correlation)[0] < 8 * self.dim * np.finfo(float).eps:
            raise ValueError("the matrix is singular within rounding, so the law has no density")
        if self.dim > 1:  # 1 - rho**2 would round as rho nears ±1
            self.root[1, 1] = np.sqrt((1 - correlation[0, 1]) * (1 + correlation[0, 1]))
        self._whiten = linalg.solve_triangular(self.root, np.eye(self.dim), lower=True)

    @abstractmethod
    def log_masses(self, boxes: Intervals) -> Floats:
        """Return the log probabilities of boxes, whose sides have shape ``(m, d)``."""

    def whitened(self, z: Sequence[Floats]) -> list[Floats]:
        """Return the uncorrelated parts of the first coordinates, from one array per axis."""
        rows = enumerate(self._whiten[: len(z)])
        return [reduce(np.add, map(np.multiply, row[: k + 1], z)) for k, row in rows]

    def log_pdf(self, z: Sequence[Floats]) -> Floats:
        """Return the log density of the first coordinates; on a grid, most work is on its edges."""
        log_root = np.log(np.diag(self.root)[: len(z)]).sum()
        return self.line.log_kernel(norm(self.whitened(z)), len(z)) - log_root

    def sample(self, size: int, rng: np.random.Generator) -> Floats:
        """Return draws from the whole law, with shape ``(d, size)``."""
        z = self.root @ rng.standard_normal((self.dim, size))
        return z if (df := self.line.df) == np.inf else z / np.sqrt(rng.chisquare(df, size) / df)
