"""Expectation propagation for the frontier, with Newton steps for the law of depths.

Each point's likelihood is replaced by the normal factor that has the same effect on the first two
moments of the frontier there. The level of the frontier and gamma are strongly correlated, so the
Newton steps allow for how the whole curve follows the depth parameters.
"""

from dataclasses import replace

import numpy as np

from pointproc._util.checks import Floats, Integers
from pointproc.frontier import calibration
from pointproc.frontier.posterior.depth import DepthLaw
from pointproc.frontier.posterior.hyperpriors import USUAL_LOG_EXPONENTS, depth_prior
from pointproc.frontier.posterior.prior import Likelihood, Posterior, Prior
from pointproc.frontier.posterior.projection import least_move
from pointproc.frontier.posterior.sites import RESOLUTION, Sites
from pointproc.frontier.posterior.tilting import Tilted, tilt

_LEAST_EXPONENTS = np.array([0.25, 0.05, 0.05, 0.05])
_LARGEST_EXPONENTS = np.array([6, 6, 4.5, 4.5])
_DAMPING = 0.6
_LONGEST_STEP = 0.3  # in any depth parameter
_SETTLING = 2  # sweeps that pass before any parameter moves
_LEAST_SWEEPS = 8
_SHAPE = slice(1, 5)


class Propagation:
    """The state of the iteration on one set of sites.

    Attributes
    ----------
    curve : Posterior
        The frontier's coefficients, given the depth parameters.
    mean, variance : ndarray
        The frontier at the sites.
    model : DepthLaw
    """

    def __init__(self, sites: Sites, start: Posterior, parameters: Floats, prior: Prior) -> None:
        """The parameters are log c, the log exponents less the usual ones, and log c's slopes."""
        self.sites, self._parameters, self._depth_prior = sites, parameters.copy(), prior
        exponents = np.exp(USUAL_LOG_EXPONENTS + parameters[_SHAPE])
        self.model = DepthLaw(sites.scale, sites.reference, exponents)
        # The start's likelihood stands in for the sites, and fades as damping lets them in.
        self._start, self._fading = start.likelihood, 1.0
        self._precisions, self._shifts = np.zeros((2, len(sites.heights)))
        self._observe(start)
        self._first_mean = self.mean
        depths = np.maximum(self.mean - sites.heights, 1e-3 * sites.reference)
        exposure = np.exp(self._log_rates + self.model.log_cumulative_hazard(depths))
        self._parameters[0] += np.log(sites.seen.sum() / (exposure @ sites.design.weights))

    @classmethod
    def first(cls, sites: Sites, start: Posterior) -> "Propagation":
        """Return a rough fit. It starts from exponential depths, under which there is one mode."""
        count = sites.covariates.shape[1]
        exponential = np.r_[0, -USUAL_LOG_EXPONENTS, np.zeros(count)]
        state = cls(sites, start, exponential, depth_prior(count))
        # Were the bend freed this early, it would explain away a curve that is still too high.
        state._run(sweeps=20, tolerance=0.1, frees_bend=False)
        return state

    def continued(self, sites: Sites, *, is_final: bool) -> "Propagation":
        """Return the fit on other sites, starting from this one."""
        state = Propagation(sites, self.curve, self._parameters, self._depth_prior)
        state._run(*((50, 0.02) if is_final else (20, 0.1)), frees_bend=True)
        return state

    @property
    def has_moved_far(self) -> bool:
        """Whether the curve's shape has changed by much of a depth since the sites were chosen."""
        return bool(np.std(self.mean - self._first_mean) > 0.3 * self.sites.scale)

    @property
    def rates(self) -> Floats:
        """log c, and then its slopes in the covariates."""
        return np.delete(self._parameters, _SHAPE)

    def stretches(self, covariates: Floats) -> Floats:
        """Return the factor by which a typical depth at some points exceeds the usual one."""
        exponent = self.model.exponent(np.array([self.sites.reference]))
        return np.exp(np.clip(-covariates @ self.rates[1:] / exponent, -3, 3))

    def outliers(self) -> Integers:
        """Return the sites that lie too far out for the rest, worst first, if there is no edge.

        Data that thin out as fast as a high power are noisy, and a few of them
        would hold up the whole frontier. They are picked as in Benjamini and Hochberg's test.
        """
        if self.model.exponents[:3].max() < calibration.NO_EDGE:
            return np.empty(0, dtype=np.int64)
        seen, (mean, variance) = np.flatnonzero(self.sites.seen), self.cavities()
        depth = (mean - self.sites.heights)[seen], np.sqrt(variance[seen])
        residuals = self.model.residuals_of(*depth, self._log_rates[seen])
        order = np.argsort(residuals)
        expected = np.arange(1, len(seen) + 1) / self.sites.design.weights.sum()
        passing = np.flatnonzero(residuals[order] < calibration.FALSE_OUTLIERS * expected)
        return seen[order[: passing.max(initial=-1) + 1]]

    def cavities(self) -> tuple[Floats, Floats]:
        """Return the frontier's mean and variance at each site, with that site left out."""
        variance = self.variance / np.maximum(1 - self._precisions * self.variance, 1e-3)
        return self.mean + variance * (self._precisions * self.mean - self._shifts), variance

    def uncertainty(self) -> tuple[Floats, Floats, float]:
        """Return the ``root``, ``with_gamma`` and ``gamma_deviation`` of a :class:`Curve`."""
        of_gamma = self._depths.root[_SHAPE.start]
        deviation = float(np.linalg.norm(of_gamma))
        by_depths = self._response @ self._depths.root
        with_gamma = by_depths @ of_gamma / deviation
        by_others = by_depths - np.outer(with_gamma, of_gamma / deviation)
        root = np.c_[self.curve.root, by_others, self.curve.root_from_prior()]
        return np.linalg.qr(root.T).R.T, with_gamma, deviation

    @property
    def _log_rates(self) -> Floats:
        return self._parameters[0] + self.sites.covariates @ self._parameters[_SHAPE.stop :]

    def _observe(self, curve: Posterior) -> None:
        self.curve = curve
        self.mean = self.sites.design.values(curve.mean)
        self.variance = self.sites.design.variances(curve.root)

    def _run(self, sweeps: int, tolerance: float, *, frees_bend: bool) -> None:
        """Sweep until the curve twice moves by less than ``tolerance`` of its deviation."""
        calm = 0
        for count in range(sweeps):
            mean, deviation, prior = self.mean, np.sqrt(self.variance), self.curve.prior
            tilted, pull = self._update_sites()
            if count >= _SETTLING:
                self._step_depths(tilted, pull)
                if frees_bend:
                    self._depth_prior = self._depths.improved_prior()
                if count % 2 == 0:
                    prior = self.curve.improved_prior()
            self._observe(Posterior(prior, self._likelihood()))
            moves = np.hypot(self.mean - mean, np.sqrt(self.variance) - deviation) / deviation
            calm = calm + 1 if np.mean(moves**2) < tolerance**2 else 0
            if calm >= 2 and count + 1 >= _LEAST_SWEEPS:
                break

    def _update_sites(self) -> tuple[Tilted, Floats]:
        """Move the factors towards their targets; return the undamped pull on the curve too."""
        heights, (mean, variance) = self.sites.heights, self.cavities()
        variance += RESOLUTION**2  # a faint noise in the heights, which bounds every factor
        tilted = tilt(self.model, mean - heights, variance, self._log_rates, self.sites.seen)
        target = tilted.mean + heights
        # Below gamma = 1 a point may widen the posterior. Only its pull on the mean is kept.
        precisions = np.maximum(1 / tilted.variance - 1 / variance, 0)
        blur = 1 + RESOLUTION**2 * precisions
        sharpening = precisions / blur - self._precisions
        shifting = (target * precisions + (target - mean) / variance) / blur - self._shifts
        self._precisions += _DAMPING * sharpening
        self._shifts += _DAMPING * shifting
        self._fading *= 1 - _DAMPING
        return tilted._replace(
            score_slope=tilted.score_slope / blur
        ), shifting - sharpening * self.mean

    def _likelihood(self) -> Likelihood:
        own = self.sites.design.likelihood(self._precisions, self._shifts)
        return Likelihood(*(x + self._fading * y for x, y in zip(own, self._start, strict=True)))

    def _step_depths(self, tilted: Tilted, pull: Floats) -> None:
        """Take a damped Newton step, with the curve integrated out."""
        design, covariates, root = self.sites.design, self.sites.covariates, self.curve.root
        chain = np.r_[1, self.model.exponents, np.ones(covariates.shape[1])]
        slopes, scores = (
            chain[:, None] * np.concatenate([x, x[0] * covariates.T])
            for x in (tilted.score_slope, tilted.score)
        )
        each = tilted.information * design.weights
        mixed, spatial = each[0] @ covariates, covariates.T * each[0, 0] @ covariates
        own = np.block([[each.sum(axis=2), mixed], [mixed.T, spatial]]) * np.outer(chain, chain)
        coupling = design.gather(slopes) @ root
        values, vectors = np.linalg.eigh(own - coupling @ coupling.T)
        information = vectors * np.abs(values) @ vectors.T
        lag = self.mean - self.sites.heights - tilted.mean
        gradient = (scores + slopes * lag) @ design.weights
        gradient += coupling @ (design.gather(pull) @ root)

        likelihood = Likelihood(information, gradient + information @ self._parameters)
        self._depths, self._response = Posterior(self._depth_prior, likelihood), root @ coupling.T
        step = self._bounded(self._depths) - self._parameters
        step *= _DAMPING / max(1.0, np.abs(step[1:]).max() / _LONGEST_STEP)
        self._parameters += step
        self.model = replace(self.model, exponents=self.model.exponents * np.exp(step[_SHAPE]))
        self._shifts += step @ slopes

    def _bounded(self, depths: Posterior) -> Floats:
        """Return the likeliest parameters whose exponents lie within their bounds."""
        logs, root = USUAL_LOG_EXPONENTS + depths.mean[_SHAPE], depths.root[_SHAPE]
        low, high = np.log([_LEAST_EXPONENTS, _LARGEST_EXPONENTS])
        move, _ = least_move(np.r_[root, -root], np.r_[low - logs, logs - high])
        return depths.mean + depths.root @ move
