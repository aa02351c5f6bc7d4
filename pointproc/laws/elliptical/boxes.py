"""Masses of, and draws from, boxes of a standard normal or Student vector."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from scipy import linalg

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc._util.frozen import cached_property
from pointproc.laws.elliptical.latent import Chain, ChainToQuadrant, Factor, Latent, norm
from pointproc.laws.elliptical.line import Intervals, Line, Places
from pointproc.laws.elliptical.quadrant import log_quadrant, log_student_rise
from pointproc.numerics.quadrature.rows import alike, blocks, log_integrals_by_row


class Standard:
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

    def margin(self, axes: Booleans | Integers) -> "Standard":
        """Return the law of some of the coordinates."""
        return Standard(self.correlation[np.ix_(axes, axes)], self.line.df)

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

    @np.errstate(all="ignore")
    def log_masses(self, boxes: Intervals) -> Floats:
        """Return the log probabilities of boxes, whose sides have shape ``(m, d)``."""
        logs = np.zeros(len(boxes.low))
        for bounded, rows in alike((boxes.low > -np.inf) | (boxes.high < np.inf)):
            if bounded.any():
                law = self if bounded.all() else self.margin(bounded)
                logs[rows] = law._log_bounded(boxes.take(np.ix_(rows, bounded)))
        return np.minimum(logs, 0)

    def _log_bounded(self, boxes: Intervals) -> Floats:
        if self.dim == 1:
            return self.line.log_mass(boxes.take(np.s_[:, 0]))
        logs = np.full(len(boxes.low), np.nan)
        if self.dim == 2:
            quadrants = np.flatnonzero((boxes.log_width == np.inf).all(axis=1))
            for block in blocks(len(quadrants), 2**13 if self.line.df == np.inf else 2**8):
                logs[quadrants[block]] = self._log_quadrants(boxes.take(quadrants[block]))
        if (left := np.isnan(logs)).any():
            rest = boxes.take(left)
            ends_in_quadrant = self.dim > 2 and (rest.log_width[:, -2:] == np.inf).all()
            latent = self._latent(rest, ChainToQuadrant if ends_in_quadrant else Chain)
            logs[left] = log_integrals_by_row(latent.log_function, len(rest.low), latent.width)
        return logs

    def _log_quadrants(self, boxes: Intervals) -> Floats:
        upper = boxes.high == np.inf
        h, k = np.where(upper, -boxes.low, boxes.high).T
        rho = self.correlation[0, 1] * np.where(upper[:, 0] == upper[:, 1], 1, -1)
        if self.line.df == np.inf:
            return log_quadrant(h, k, rho)
        logs, overlap = log_student_rise(h, k, rho, self.line.df), h + k > 0
        shared = Intervals(-k, h, np.log(h + k)).take(overlap)
        logs[overlap] = np.logaddexp(logs[overlap], self.line.log_mass(shared))
        return logs

    @np.errstate(all="ignore")
    def draw(self, box: Intervals, size: int, rng: np.random.Generator) -> Places:
        """Return draws, with shape ``(size, d)``, from one box with sides of shape ``(1, d)``."""
        return self._latent(box).draw(size, rng)

    @cached_property
    def _has_factor(self) -> bool:
        pairs = self.correlation[np.triu_indices(self.dim, 1)]
        latent = 1 + (self.line.df < np.inf)
        return bool(self.dim > latent + 1 and pairs[0] >= 0 and (pairs == pairs[0]).all())

    def _latent(self, boxes: Intervals, chain: type[Chain] = Chain) -> Latent:
        return (Factor if self._has_factor else chain)(self, boxes)
