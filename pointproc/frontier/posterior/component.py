"""The fit under one hypothesis: a curve, with the laws of depth and noise around it."""

from dataclasses import dataclass

import numpy as np

from pointproc._util.checks import Floats, Integers
from pointproc._util.chunks import chunks
from pointproc.frontier.posterior.curve import Curve
from pointproc.frontier.posterior.depth import DepthLaw
from pointproc.frontier.posterior.gross_errors import trust
from pointproc.frontier.posterior.propagation import Propagation
from pointproc.frontier.posterior.sites import Points


@dataclass(frozen=True, eq=False)
class Component:
    """What is worth keeping of a finished propagation. Lengths are in the curve's units.

    Attributes
    ----------
    rates : ndarray
        log c, and then its slopes in the covariates.
    noise_factors : ndarray
        The variance of the learnt noise, and the factor on the blur of rounded inputs.
    seen_share : float
        The share of the points that were not censored.
    rows, shifts, variances : ndarray
        For the points that had sites: how the curve's mean and variance there change if the
        point is left out.
    """

    curve: Curve
    model: DepthLaw
    rates: Floats
    noise_factors: Floats
    seen_share: float
    rows: Integers
    shifts: Floats
    variances: Floats

    @classmethod
    def of(cls, state: Propagation, curve: Curve, rows: Integers) -> "Component":
        """Return the component of a propagation, whose sites are the given rows."""
        mean, variance = state.cavities()
        changes = mean - state.mean, np.maximum(variance - state.variance, 0)
        seen = state.sites.seen.sum() / state.sites.design.weights.sum()
        laws = state.model, state.rates, state.noise_factors
        return cls(curve, *laws, float(seen), rows, *changes)

    @property
    def law(self) -> DepthLaw:
        """The law at the average covariates, in the units of the heights."""
        unit, model = self.curve.unit, self.model
        scale, reference = unit * model.scale, unit * model.reference
        return DepthLaw(scale, reference, model.exponents, float(self.rates[0]))

    def noise_variances(self, points: Points) -> Floats:
        """Return the variance of all the noise at some points."""
        return points.known + self.noise_factors[0] + self.noise_factors[1] * points.blur

    def residuals(self, points: Points) -> Floats:
        """Return minus the log chance of lying deeper than each training point, given the rest."""
        depths, variances = self._measured(points), self._variances(points)
        depths[self.rows] += self.shifts
        variances[self.rows] += self.variances
        log_rates, residuals = self._log_rates(points), np.empty(len(depths))
        for rows in chunks(len(depths)):
            depth = depths[rows], np.sqrt(variances[rows])
            residuals[rows] = self.model.residuals_of(*depth, log_rates[rows])
        return residuals

    def chances_deeper(self, points: Points) -> Floats:
        """Return the chance of lying deeper than each of some points that were not fitted."""
        depth = self._measured(points), np.sqrt(self._variances(points))
        return np.exp(-self.model.residuals_of(*depth, self._log_rates(points)))

    def trust(self, points: Points) -> Floats:
        """Return the chance that each point is no gross error."""
        depths = self._measured(points)
        chances, rows = np.ones(len(depths)), np.flatnonzero(depths < 0)
        if len(rows):
            beyond = points.take(rows)
            belief = depths[rows], self._variances(beyond), self._log_rates(beyond)
            chances[rows] = trust(self.model, *belief)
        return chances

    def depths(self, points: Points) -> tuple[Floats, Floats]:
        """Return rising depths for each point, and their chances were the curve exact."""
        measured, noise = self._measured(points), np.sqrt(self.noise_variances(points))
        if not noise.any():
            return np.maximum(measured, 0)[None], np.ones((1, len(measured)))
        return self.model.given(measured, np.maximum(noise, 1e-9), self._log_rates(points))

    def _measured(self, points: Points) -> Floats:
        curve = self.curve
        return (curve.at(points.places) - curve.level) / curve.unit - points.heights

    def _variances(self, points: Points) -> Floats:
        own = self.curve.deviations_at(points.places)[0] / self.curve.unit
        return own**2 + self.noise_variances(points)

    def _log_rates(self, points: Points) -> Floats:
        return self.rates[0] + points.covariates @ self.rates[1:]
