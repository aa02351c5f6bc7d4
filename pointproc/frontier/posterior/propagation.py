"""Expectation propagation for the frontier, with Newton steps for the laws of depth and noise.

Each point's likelihood is replaced by the normal factor that has the same effect on the first two
moments of the frontier there. The level of the frontier is strongly correlated with gamma and with
the noise, so the Newton steps allow for how the whole curve follows the parameters.
"""

from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pointproc._util.checks import Booleans, Floats
from pointproc.frontier import calibration
from pointproc.frontier.posterior.depth import DepthLaw
from pointproc.frontier.posterior.gross_errors import gross_density, trust
from pointproc.frontier.posterior.hyperpriors import Hypothesis
from pointproc.frontier.posterior.prior import Likelihood, Posterior, Prior
from pointproc.frontier.posterior.projection import least_move
from pointproc.frontier.posterior.sites import RESOLUTION, Sites
from pointproc.frontier.posterior.tilting import tilt

_LEAST_EXPONENTS = np.array([0.25, 0.05, 0.05, 0.05])
_LARGEST_EXPONENTS = np.array([6, 6, 4.5, 4.5])
_DAMPING = 0.6
_LONGEST_STEP = 0.3  # in any parameter
_SETTLING = 2  # sweeps that pass before any parameter moves
_LEAST_SWEEPS = 8
_SCREENING = 4  # steps in which another prior learns its variances from the present factors
_HOPELESS = 6.0  # a loss of log evidence
_SHAPE = slice(1, 5)
# Sweeps, their damping, and the move of the curve, in deviations, that counts as rest.
_ROUGH = [(20, _DAMPING, 0.1)]
_FINAL = [(40, _DAMPING, 0.02), (40, 0.3, 0.02), (80, 0.15, 0.02)]


class _Factors(NamedTuple):
    """How each site's log factor depends on the six parameters of ``Tilted``, and its pull."""

    score: Floats
    slope: Floats
    information: Floats
    pull: Floats


class Propagation:
    """The state of the iteration on one set of sites, under one hypothesis.

    Attributes
    ----------
    curve : Posterior
        The frontier's coefficients, given the parameters.
    mean, variance : ndarray
        The frontier at the sites.
    model : DepthLaw
    gross_density : float
    has_converged : bool
    """

    def __init__(
        self, sites: Sites, start: Posterior, hypothesis: Hypothesis, parameters: Floats
    ) -> None:
        self.sites, self.hypothesis, self._parameters = sites, hypothesis, parameters.copy()
        self._slopes = slice(_SHAPE.stop, len(parameters) - hypothesis.noises)
        self._noises = slice(self._slopes.stop, None)
        exponents = np.exp(hypothesis.usual + parameters[_SHAPE])
        # Under noise c has a prior, so it is stated at a depth that the level does not move.
        reference = sites.reference if hypothesis.is_sharp else sites.scale
        self.model = DepthLaw(sites.scale, reference, exponents)
        # The start's likelihood stands in for the sites, and fades as damping lets them in.
        self._start, self._fading = start.likelihood, 1.0
        self._precisions, self._shifts = np.zeros((2, len(sites.heights)))
        self.has_converged = False
        self._observe(start)
        self._first_mean = self.mean
        if hypothesis.is_sharp:
            depths = np.maximum(self.mean - sites.heights, 1e-3 * reference)
            exposure = np.exp(self._log_rates + self.model.log_cumulative_hazard(depths))
            self._parameters[0] += np.log(sites.seen.sum() / (exposure @ sites.design.weights))

    @classmethod
    def first(cls, sites: Sites, start: Posterior, hypothesis: Hypothesis) -> "Propagation":
        """Return a rough fit. It starts from exponential depths, under which there is one mode."""
        exponential = np.zeros(len(hypothesis.prior.atoms))
        exponential[_SHAPE] = -hypothesis.usual
        state = cls(sites, start, hypothesis, exponential)
        # Were the bend freed this early, it would explain away a curve that is still too high.
        state._run(_ROUGH, frees_bend=False)
        return state

    def under(self, hypothesis: Hypothesis) -> "Propagation":
        """Return a start for a noisy edge: this curve, lowered until some points lie beyond it."""
        sites = self.sites
        heights = self.mean - np.quantile(self.mean - sites.heights, 0.1)
        precisions = np.full(len(heights), sites.scale**-2)
        likelihood = sites.design.likelihood(precisions, precisions * heights)
        parameters = np.zeros(len(hypothesis.prior.atoms))
        return Propagation(sites, Posterior(self.curve.prior, likelihood), hypothesis, parameters)

    def continued(self, sites: Sites, *, is_final: bool) -> "Propagation":
        """Return the fit on other sites, starting from this one."""
        state = Propagation(sites, self.curve, self.hypothesis, self._parameters)
        state._run(_FINAL if is_final else _ROUGH, frees_bend=True)
        return state

    def with_prior(self, prior: Prior) -> "Propagation | None":
        """Return the fit under another prior on the curve, or None if that is clearly too poor."""
        curve = Posterior(prior, self.curve.likelihood)
        for _ in range(_SCREENING):
            curve = Posterior(curve.improved_prior(), curve.likelihood)
        if curve.log_evidence < self.curve.log_evidence - _HOPELESS:
            return None
        state = copy(self)
        state._precisions, state._shifts = self._precisions.copy(), self._shifts.copy()
        state._parameters, state.has_converged = self._parameters.copy(), False
        state._observe(curve)
        state._run(_FINAL, frees_bend=True, least=_SETTLING + 2)
        return state

    @property
    def has_moved_far(self) -> bool:
        """Whether the curve's shape has changed by much of a depth since the sites were chosen."""
        return bool(np.std(self.mean - self._first_mean) > 0.3 * self.sites.scale)

    @property
    def rates(self) -> Floats:
        """log c, and then its slopes in the covariates."""
        return np.r_[self._parameters[0], self._parameters[self._slopes]]

    @property
    def noise_factors(self) -> Floats:
        """The variance of the learnt noise, and the factor on the blur of rounded inputs."""
        factors = np.zeros(2)
        factors[: self.hypothesis.noises] = np.exp(2 * self._parameters[self._noises])
        return factors * [(calibration.USUAL_NOISE * self.sites.scale) ** 2, 1]

    @property
    def noise_variances(self) -> Floats:
        """The variance of all the noise at each site."""
        return self.sites.points.known + self._noise_parts.sum(axis=0)

    def stretches(self, covariates: Floats) -> Floats:
        """Return the factor by which a typical depth at some points exceeds the usual one."""
        exponent = self.model.exponent(np.array([self.sites.reference]))
        return np.exp(np.clip(-covariates @ self.rates[1:] / exponent, -3, 3))

    def cavities(self) -> tuple[Floats, Floats]:
        """Return the frontier's mean and variance at each site, with that site left out."""
        variance = self.variance / np.maximum(1 - self._precisions * self.variance, 1e-3)
        return self.mean + variance * (self._precisions * self.mean - self._shifts), variance

    def likelihood_without(self, is_left_out: Booleans) -> Likelihood:
        """Return the product of the other sites' factors."""
        kept = ~is_left_out
        return self.sites.design.likelihood(kept * self._precisions, kept * self._shifts)

    def uncertainty(self) -> tuple[Floats, Floats, float]:
        """Return the ``root``, ``with_gamma`` and ``gamma_deviation`` of a :class:`Curve`."""
        of_gamma = self._depths.root[_SHAPE.start]
        deviation = float(np.linalg.norm(of_gamma))
        by_depths = self._response @ self._depths.root
        with_gamma = by_depths @ of_gamma / deviation
        by_others = by_depths - np.outer(with_gamma, of_gamma / deviation)
        root = np.c_[self.curve.root, by_others, self.curve.root_from_prior()]
        return np.linalg.qr(root.T).R.T, with_gamma, deviation

    def log_evidence(self) -> float:
        """Return the log chance of the sites, with Laplace's approximation for the parameters."""
        sites, (mean, variance) = self.sites, self.cavities()
        total = variance + self.noise_variances + RESOLUTION**2
        tilted = tilt(self.model, mean - sites.heights, total, self._log_rates, sites.seen)
        exact = np.logaddexp(tilted.log_mass, np.log(gross_density()))
        # The same average over the cavity, of the normal factor that is 1 at the posterior mean.
        pull, gap = self._shifts - self._precisions * self.mean, mean - self.mean
        gain = self._precisions * variance
        normal = (pull * gap + (pull**2 * variance - self._precisions * gap**2) / 2) / (1 + gain)
        fit = (exact - normal + np.log1p(gain) / 2) @ sites.design.weights
        return float(fit) + self.curve.log_occam_factor + self._depths.log_occam_factor

    @property
    def _log_rates(self) -> Floats:
        return self._parameters[0] + self.sites.points.covariates @ self._parameters[self._slopes]

    @property
    def _noise_parts(self) -> Floats:
        blur = self.sites.points.blur
        parts = self.noise_factors[:, None] * np.array([np.ones(len(blur)), blur])
        return parts[: self.hypothesis.noises]

    def _observe(self, curve: Posterior) -> None:
        self.curve = curve
        self.mean = self.sites.design.values(curve.mean)
        self.variance = self.sites.design.variances(curve.root)

    def _run(
        self,
        schedule: list[tuple[int, float, float]],
        *,
        frees_bend: bool,
        least: int = _LEAST_SWEEPS,
    ) -> None:
        """Sweep until the curve is twice at rest. More damping stops it from going in circles."""
        # Under noise the curve's deviation given the parameters is a small part of its error.
        calm, slack = 0, 1 if self.hypothesis.is_sharp else 2
        sweeps = [settings for count, *settings in schedule for _ in range(count)]
        for count, (damping, tolerance) in enumerate(sweeps):
            mean, deviation, prior = self.mean, np.sqrt(self.variance), self.curve.prior
            factors = self._update_sites(damping)
            if count >= _SETTLING:
                self._step_parameters(factors, damping)
                if frees_bend:
                    learnt = self._depths.improved_prior(damping / _DAMPING)
                    self.hypothesis = self.hypothesis._replace(prior=learnt)
                if count % 2 == 0:
                    prior = self.curve.improved_prior(damping / _DAMPING)
            self._observe(Posterior(prior, self._likelihood()))
            moves = np.hypot(self.mean - mean, np.sqrt(self.variance) - deviation) / deviation
            calm = calm + 1 if np.mean(moves**2) < (slack * tolerance) ** 2 else 0
            if calm >= 2 and count + 1 >= least:
                self.has_converged = True
                break

    def _update_sites(self, damping: float) -> _Factors:
        """Move the factors towards their targets, each weighed by the trust in its point."""
        sites, log_rates, (mean, variance) = self.sites, self._log_rates, self.cavities()
        noise = self.noise_variances + RESOLUTION**2  # the faint part bounds every factor
        depth, total = mean - sites.heights, variance + noise
        tilted = tilt(self.model, depth, total, log_rates, sites.seen)
        trusted = trust(self.model, depth, total, log_rates)

        # The frontier takes its share of what the point says about the sum of it and the noise.
        share = variance / total
        target = mean + share * (tilted.mean - depth)
        narrowing = noise / total + share * tilted.variance / total
        # Below gamma = 1 a point may widen the posterior. Only its pull on the mean is kept.
        precisions = np.maximum(1 - tilted.variance / total, 0) / (total * narrowing)
        shifts = target * precisions + (tilted.mean - depth) / total
        sharpening = trusted * precisions - self._precisions
        shifting = trusted * shifts - self._shifts
        self._precisions += damping * sharpening
        self._shifts += damping * shifting
        self._fading *= 1 - damping

        slope = tilted.score_slope / narrowing
        return _Factors(
            trusted * (tilted.score + slope * (self.mean - target)),
            trusted * slope,
            trusted * (tilted.information + slope * slope[:, None] * variance * narrowing),
            shifting - sharpening * self.mean,
        )

    def _likelihood(self) -> Likelihood:
        own = self.sites.design.likelihood(self._precisions, self._shifts)
        return Likelihood(*(x + self._fading * y for x, y in zip(own, self._start, strict=True)))

    def _step_parameters(self, factors: _Factors, damping: float) -> None:
        """Take a damped Newton step, with the curve integrated out."""
        design, covariates, root = self.sites.design, self.sites.points.covariates, self.curve.root
        # Each parameter acts on a site through one of that site's six, at the rate in the chain.
        through = np.r_[:5, [0] * covariates.shape[1], [5] * self.hypothesis.noises].astype(int)
        law = np.outer(np.r_[1, self.model.exponents], np.ones(len(covariates)))
        chain = np.vstack([law, covariates.T, 2 * self._noise_parts])
        slopes, weighted = chain * factors.slope[through], chain * design.weights
        own = np.array(
            [(factors.information[k, through] * chain) @ weighted[j] for j, k in enumerate(through)]
        )
        coupling = design.gather(slopes) @ root
        gradient = (weighted * factors.score[through]).sum(axis=1)
        gradient += coupling @ (design.gather(factors.pull) @ root)
        # Near no noise, the likelihood is linear in its variance, and so curved in its logarithm.
        noises = np.flatnonzero(through == 5)
        own[noises, noises] += np.maximum(-2 * gradient[noises], 0)
        values, vectors = np.linalg.eigh(own - coupling @ coupling.T)
        information = vectors * np.abs(values) @ vectors.T

        likelihood = Likelihood(information, gradient + information @ self._parameters)
        self._depths = Posterior(self.hypothesis.prior, likelihood)
        self._response = root @ coupling.T
        step = self._bounded(self._depths) - self._parameters
        step *= damping / max(1.0, np.abs(step[1:]).max() / _LONGEST_STEP, abs(step[0]))
        self._parameters += step
        self.model = replace(self.model, exponents=self.model.exponents * np.exp(step[_SHAPE]))
        self._shifts += step @ slopes

    def _bounded(self, depths: Posterior) -> Floats:
        """Return the likeliest parameters whose exponents lie within their bounds."""
        logs, root = self.hypothesis.usual + depths.mean[_SHAPE], depths.root[_SHAPE]
        low, high = np.log([_LEAST_EXPONENTS, _LARGEST_EXPONENTS])
        move, _ = least_move(np.r_[root, -root], np.r_[low - logs, logs - high])
        return depths.mean + depths.root @ move
