"""The fitted law of depths, and the residuals of the training points under it."""

from dataclasses import dataclass

import numpy as np

from pointproc._util.checks import Floats, Integers
from pointproc._util.chunks import chunks
from pointproc.frontier.posterior.curve import Curve
from pointproc.frontier.posterior.depth import DepthLaw
from pointproc.frontier.posterior.initial_fit import Covariates
from pointproc.frontier.posterior.propagation import Propagation


@dataclass(frozen=True, eq=False)
class Depths:
    """The law of depths, in the curve's units, and what each seen point did to the curve.

    Attributes
    ----------
    rates : ndarray
        log c, and then its slopes in the covariates.
    rows, shifts, variances : ndarray
        For the points that had sites: how the curve's mean and variance there change if the
        point is left out.
    """

    model: DepthLaw
    rates: Floats
    covariates: Covariates
    unit: float
    seen: int
    rows: Integers
    shifts: Floats
    variances: Floats

    @classmethod
    def of(
        cls, state: Propagation, rows: Integers, covariates: Covariates, unit: float
    ) -> "Depths":
        """Return what is worth keeping of a finished propagation."""
        mean, variance = state.cavities()
        changes = mean - state.mean, np.maximum(variance - state.variance, 0)
        seen = int(state.sites.seen.sum())
        return cls(state.model, state.rates, covariates, unit, seen, rows, *changes)

    @property
    def law(self) -> DepthLaw:
        """The law at the average covariates, in the units of the heights."""
        scale, reference = self.unit * self.model.scale, self.unit * self.model.reference
        return DepthLaw(scale, reference, self.model.exponents, float(self.rates[0]))

    def residuals(self, curve: Curve, inputs: Floats, heights: Floats) -> Floats:
        """Return minus the log chance of lying deeper than each point, given all the others."""
        depths = (curve(inputs) - heights) / self.unit
        variances = np.square(curve.deviations(inputs)[0] / self.unit)
        depths[self.rows] += self.shifts
        variances[self.rows] += self.variances
        log_rates = self.rates[0] + self.covariates(curve.basis.place(inputs)) @ self.rates[1:]
        residuals = np.empty(len(depths))
        for rows in chunks(len(depths)):
            depth = depths[rows], np.sqrt(variances[rows])
            residuals[rows] = self.model.residuals_of(*depth, log_rates[rows])
        return residuals
