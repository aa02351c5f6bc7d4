"""Dependent models with known answers, for tests and benchmarks. None uses the code under test."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import linalg, signal

import pointproc as pp


def frechet(n, rng):
    return 1 / rng.standard_exponential(n)


@dataclass(frozen=True)
class MovingMaximum:
    """Unit Fréchet terms, if the weights add up to 1."""

    weights: tuple

    def __call__(self, n, rng):
        z = frechet(n + len(self.weights) - 1, rng)
        return np.max([c * z[j : j + n] for j, c in enumerate(self.weights)], axis=0)

    @property
    def index(self):
        return max(self.weights)

    def chance(self, k):
        """A shock z makes a cluster of k if just k of the products c z pass the level."""
        c = np.r_[np.sort(self.weights)[::-1], np.zeros(k + 1)]
        return (c[k - 1] - c[k]) / c[0]


@dataclass(frozen=True)
class MaxAutoregression:
    """X[t] = max(a X[t - 1], (1 - a) Z[t]), with a = 1 - index. Its terms are unit Fréchet."""

    index: float

    def __call__(self, n, rng):
        z = frechet(n, rng)
        if self.index == 1:
            return z
        z[1:] *= self.index
        decay = np.arange(n) * np.log1p(-self.index)
        return np.exp(np.maximum.accumulate(np.log(z) - decay) + decay)

    def chance(self, k):
        return self.index * (1 - self.index) ** (k - 1)


class Autoregression(MaxAutoregression):
    """X[t] = a X[t - 1] + Z[t] with Cauchy Z, scaled so that P(X > x) is about 1 / x."""

    def __call__(self, n, rng):
        z = np.tan(np.pi * (rng.random(n) - 0.5))
        z[1:] *= self.index
        return np.pi * signal.lfilter([1], [1, self.index - 1], z)


SEQUENCES = {
    "maximum of two": MovingMaximum((0.5, 0.5)),
    "moving maximum": MovingMaximum((0.2, 0.5, 0.3)),
    "max-autoregression": MaxAutoregression(0.6),
    "Cauchy autoregression": Autoregression(0.5),
}


def exceedances(sequence):
    """Return n -> the process whose mean on Box(-t) tends to t."""
    return lambda n: pp.SequenceProcess(sequence, n, at=np.inf, scale=1 / n)


class Yule(pp.IntensityProcess):
    """N(t) + 1 is geometric with mean exp(t)."""

    def intensity(self, t, past):
        return 1 + len(past)

    def bound(self, start, stop, past):
        return 1 + len(past)


class SelfCorrecting(pp.IntensityProcess):
    def intensity(self, t, past):
        return math.exp(t - len(past))

    def bound(self, start, stop, past):
        return self.intensity(stop, past)


@dataclass(frozen=True)
class MixedPoisson(pp.PointProcess):
    """A Poisson process whose rate is gamma, with mean 1 and variance 1 / shape."""

    shape: float
    dim = 1

    def mean(self, region):
        return (region & pp.Box(np.inf)).volume

    def draw(self, low, high, rng):
        end = max(high[0], 0)
        return rng.uniform(0, end, rng.poisson(rng.gamma(self.shape) / self.shape * end))

    def compensator(self, sample, t):
        """Integrate the rate's posterior mean, (shape + N) / (shape + t)."""
        times, end = sample[sample[:, 0] < t[0], 0], self.shape + t[0]
        return self.shape * np.log(end / self.shape) + np.log(end / (self.shape + times)).sum()


def hawkes_moments(baseline, branching, rate, t):
    """Return the mean and variance of N(t) for exponential delays, from the moment equations.

    With y = λ - baseline, those of (1, y, N, y², y N, N²) are linear, so a matrix exponential
    solves them.
    """
    m, a, b = baseline, branching * rate, rate
    generator = [
        [0, 0, 0, 0, 0, 0],
        [a * m, a - b, 0, 0, 0, 0],
        [m, 1, 0, 0, 0, 0],
        [a * a * m, 2 * a * m + a * a, 0, 2 * (a - b), 0, 0],
        [a * m, m + a, a * m, 1, a - b, 0],
        [m, 1, 2 * m, 0, 2, 0],
    ]
    *_, mean, _, _, square = linalg.expm(t * np.array(generator, dtype=float))[:, 0]
    return mean, square - mean**2
