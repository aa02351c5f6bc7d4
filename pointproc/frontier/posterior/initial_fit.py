"""A first guess at the frontier: a high expectile of the heights, lifted to the top of the data."""

from dataclasses import dataclass, replace

import numpy as np

from pointproc._util.checks import Booleans, Floats
from pointproc.frontier import calibration
from pointproc.frontier.posterior.basis import MOST_SPLINED, Basis
from pointproc.frontier.posterior.hyperpriors import frontier_prior
from pointproc.frontier.posterior.prior import Posterior
from pointproc.frontier.posterior.sites import RESOLUTION, Design

_FIRST_AMPLITUDE = 0.5


def standard(heights: Floats) -> tuple[float, float]:
    """Return a level and a unit for the upper part of the heights."""
    low, level, high = np.quantile(heights, [0.4, 0.75, 0.95])
    size = np.abs(heights).max()
    unit = max(high - low, 1e-3 * (heights.max() - low)) or np.ptp(heights)
    return float(level), float(max(unit, 1e-9 * size) or 1e-9)


def is_far_beyond(residuals: Floats) -> Booleans:
    """Return which residuals lie far above the bulk, and not just above a very close fit."""
    low, high = np.quantile(residuals, [0.25, 0.85])
    return residuals > high + 3 * max(high - low, 0.1)


class InitialFit:
    """The guess, and what it says about scales.

    Attributes
    ----------
    curve : Posterior
    is_cramped : bool
        Whether the guess uses so much of the basis that the frontier needs a finer one.
    amplitude : float
        By how much the frontier is believed to vary: as the guess does, or as the depths do.
    """

    def __init__(self, basis: Basis, places: Floats, heights: Floats, rounds: int = 8) -> None:
        design = Design(basis(places), np.ones(len(heights)))
        prior, fitted = frontier_prior(basis, _FIRST_AMPLITUDE), np.zeros(len(heights))
        unexplained = 1.0
        for count in range(rounds):
            residuals = heights - fitted
            low, high = np.quantile(residuals[~is_far_beyond(residuals)], [0.25, 0.95])
            spread = max((high - low) / unexplained, 10 * RESOLUTION)
            # Huber's weights bound the pull of a point that lies far out on either side.
            pulls = np.clip(residuals, low - spread, high + spread)
            # Gross errors show only once the trend is gone, and until then must not be favoured.
            share = calibration.EXPECTILE if count else 0.2
            sides = np.where(residuals > 0, share, 1 - share)
            weights = sides * np.abs(pulls).clip(RESOLUTION) / np.abs(residuals).clip(RESOLUTION)
            # Far beyond all the rest, even a bounded pull would raise a bump.
            is_near = residuals < high + 2 * spread
            weights *= is_near
            noise = np.mean((sides * pulls)[is_near] ** 2) / unexplained**2 + RESOLUTION**2
            precisions = weights * sides.mean() / noise
            curve = Posterior(prior, design.likelihood(precisions, precisions * heights))
            prior, fitted = curve.improved_prior(), design.values(curve.mean)
            unexplained = max(1 - curve.freedom / len(heights), 0.2)

        self.is_cramped = curve.freedom > calibration.CRAMPED * len(curve.mean)
        self.amplitude = float(np.hypot(fitted.std(), spread / 2))
        # The hyperprior moves to the new amplitude, while the variances stay as they were learnt.
        change, state = 2 * np.log(self.amplitude / _FIRST_AMPLITUDE), prior.state.copy()
        state[0] -= change / prior.loadings[0, 0]
        prior = replace(prior, base=prior.base + change, state=state)
        high, top = np.quantile((heights - fitted)[is_near], [0.95, 0.99])
        lift = min(top, high + 0.3 * spread) + 0.1 * spread  # the top may be gross errors
        self.curve = Posterior(prior, design.likelihood(precisions, precisions * (heights + lift)))

        raw = _trends(places, fitted)
        scales = np.r_[raw[:, :-1].std(axis=0) + 1e-3, np.hypot(fitted.std(), 0.3 * spread)]
        self.covariates = Covariates(basis, curve.mean, raw.mean(axis=0), scales)


@dataclass(frozen=True, eq=False)
class Covariates:
    """What the rate of depths may depend on: each input, its square, and the first guess.

    The guess lets multiplicative depth pass for additive, and the other way round.
    """

    basis: Basis
    guess: Floats
    centres: Floats
    scales: Floats

    def __call__(self, places: Floats) -> Floats:
        """Return them at some positions, bounded so that far points have no great lever."""
        guess = self.basis.apply(lambda rows: rows @ self.guess, places)
        return 2 * np.tanh((_trends(places, guess) - self.centres) / self.scales / 2)


def _trends(places: Floats, guess: Floats) -> Floats:
    if places.shape[1] > MOST_SPLINED:
        return guess[:, None]
    return np.c_[places, (places - 0.5) ** 2, guess]
