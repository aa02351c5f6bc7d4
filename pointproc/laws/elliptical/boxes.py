"""Masses of, and draws from, boxes of a standard normal or Student vector."""

import numpy as np

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc._util.chunks import alike, chunks
from pointproc._util.frozen import cached_property
from pointproc.laws.elliptical.latent import Chain, ChainToQuadrant, Factor, Latent
from pointproc.laws.elliptical.line import Intervals, Places
from pointproc.laws.elliptical.minimax_tilting import log_tilted_mass
from pointproc.laws.elliptical.quadrant import log_quadrant, log_student_rise
from pointproc.laws.elliptical.standard import StandardVector
from pointproc.laws.elliptical.wedges import MOST_DF, Wedges
from pointproc.numerics.evaluation.arithmetic import ARRAYS
from pointproc.numerics.evaluation.tolerance import allowed_error
from pointproc.numerics.quadrature.rows import log_integrals_by_row


class Standard(StandardVector):
    """A standard vector, with the masses of its boxes and draws from them."""

    def margin(self, axes: Booleans | Integers) -> "Standard":
        """Return the law of some of the coordinates."""
        return Standard(self.correlation[np.ix_(axes, axes)], self.line.df)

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
        if self._is_simulated(rtol := allowed_error()):
            each = map(boxes.take, range(len(boxes.low)))
            return np.array(
                [log_tilted_mass(self.correlation, self.line.df, x, rtol) for x in each]
            )
        logs = np.full(len(boxes.low), np.nan)
        if self.dim == 2:
            quadrants = np.flatnonzero((boxes.log_width == np.inf).all(axis=1))
            for block in chunks(len(quadrants)):
                logs[quadrants[block]] = self._log_quadrants(boxes.take(quadrants[block]))
        if (left := np.isnan(logs)).any():
            rest = boxes.take(left)
            ends_in_quadrant = self.dim > 2 and (rest.log_width[:, -2:] == np.inf).all()
            latent = self._latent(rest, ChainToQuadrant if ends_in_quadrant else Chain)
            logs[left] = log_integrals_by_row(latent.log_function, len(rest.low), latent.width)
        return logs

    def _is_simulated(self, rtol: float) -> bool:
        """Return whether tilting reaches a relative error sooner than quadrature would."""
        least = {4: 1e-4, 5: 1e-5}.get(self.dim, 1e-6)
        return self.dim > 3 and rtol >= least and not self._has_factor

    def _log_quadrants(self, boxes: Intervals) -> Floats:
        upper = boxes.high == np.inf
        h, k = np.where(upper, -boxes.low, boxes.high).T
        rho = self.correlation[0, 1] * np.where(upper[:, 0] == upper[:, 1], 1, -1)
        if self.line.df == np.inf:
            return log_quadrant(h, k, rho)
        logs = np.full(len(h), np.nan)
        if self.line.df <= MOST_DF and abs(rho[0]) < 0.9999:
            for (shared,), rows in alike(rho[:, None]):
                tails = self.line.cdf(-np.abs([h[rows], k[rows]]))
                wedges = Wedges(shared, self.line.df)
                logs[rows] = np.log(
                    wedges.by_quadrature(h[rows], k[rows], tails[0], tails[1], ARRAYS)
                )
        left = np.flatnonzero(np.isnan(logs))
        for block in chunks(len(left), 2**8):
            rows = left[block]
            logs[rows] = self._log_by_rise(h[rows], k[rows], rho[rows])
        return logs

    def _log_by_rise(self, h: Floats, k: Floats, rho: Floats) -> Floats:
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
