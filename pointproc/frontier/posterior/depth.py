"""The depth of a point below the frontier, as a single jump with a regularly varying compensator.

With u = s / (s + scale) and v = 4 s / (4 s + scale), the compensator H of the depth s has a local
exponent, d log H / d log s, that is a mean of four exponents with the weights

    (1 - v)^2,   (1 - u)^2 - (1 - v)^2,   2 u (1 - u),   u^2.

The first is gamma. So H starts as c s^gamma, as regular variation demands, and may bend below.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from pointproc._util.checks import Booleans, Floats
from pointproc._util.frozen import Frozen, cached_property
from pointproc.laws import Law
from pointproc.measures import Support
from pointproc.numerics.symbolic.exact import Centre

_HERMITE = special.roots_hermitenorm(4)
_LEGENDRE = special.roots_sh_legendre(16)
_FINE_LEGENDRE = special.roots_sh_legendre(48)
_NEAR = 4.0
_CLEAR = 5.0  # a depth this many deviations above zero does not feel the frontier's edge
_LARGEST_LOG_COMPENSATOR = 30.0


class Tilted(NamedTuple):
    """Moments of each depth under a normal belief times its likelihood.

    The score is the gradient of the log likelihood in log c and the four exponents. Its slope is
    that of its regression on the depth, and the information is what that regression leaves.
    """

    mean: Floats
    variance: Floats
    score: Floats
    score_slope: Floats
    information: Floats


@dataclass(frozen=True, eq=False)
class DepthModel:
    """The compensator's shape, scaled to be 1 at the depth ``reference``."""

    scale: float
    reference: float
    exponents: Floats

    def terms(self, depth: Floats) -> tuple[Floats, Floats]:
        """Return what each exponent multiplies in log H, and in the local exponent."""
        logs, slopes = _terms(depth / self.scale)
        return logs - self._origin.reshape(-1, *[1] * depth.ndim), slopes

    @cached_property
    def _origin(self) -> Floats:
        return _terms(np.array([self.reference / self.scale]))[0]

    def log_compensator(self, depth: Floats) -> Floats:
        """Return log H at positive depths."""
        return np.tensordot(self.exponents, self.terms(depth)[0], 1)

    def exponent(self, depth: Floats) -> Floats:
        """Return d log H / d log s."""
        return np.tensordot(self.exponents, self.terms(depth)[1], 1)

    def tilt(self, mean: Floats, variance: Floats, log_rate: Floats, seen: Booleans) -> Tilted:
        """Weigh normal beliefs about depths by hazard times exp(-compensator).

        A jump that is not ``seen`` is only known to lie deeper, and has no hazard factor.
        """
        deviation = np.sqrt(variance)
        clear = mean > _CLEAR * deviation
        moments = Tilted(*(np.empty((*shape, len(mean))) for shape in [(), (), (5,), (5,), (5, 5)]))
        for rows, rule in (np.flatnonzero(clear), self._around), (np.flatnonzero(~clear), self._up):
            depth, log_weight = rule(mean[rows], deviation[rows], log_rate[rows])
            parts = self._moments(depth, log_weight, log_rate[rows], seen[rows])
            for whole, part in zip(moments, parts, strict=True):
                whole[..., rows] = part
        return moments

    def expected_compensator(self, mean: Floats, deviation: Floats, log_rate: Floats) -> Floats:
        """Return ``-log E[exp(-H(s))]`` for uncertain depths s, where H is 0 below zero.

        The doubt is logistic: above a sharp edge, a posterior's tail is exponential, and it is
        longer still for a gamma below 1.
        """
        (nodes, weights), scale = _FINE_LEGENDRE, deviation * np.sqrt(3) / np.pi
        scale = scale / min(self.exponents[0], 1)
        low = np.maximum(mean - 16 * scale, 0)
        width = np.maximum(mean, 0) + 16 * scale - low
        depth = low + width * nodes[:, None] ** 2
        odds = np.exp(-np.abs(depth - mean) / scale)
        masses = 2 * (weights * nodes)[:, None] * width / scale * odds / (1 + odds) ** 2
        compensator = np.exp(np.minimum(log_rate + self.log_compensator(depth), 6))
        shallower = (masses * -np.expm1(-compensator)).sum(axis=0)
        deeper = (masses * np.exp(-compensator)).sum(axis=0) + special.expit(-mean / scale)
        return np.log1p(shallower / deeper)

    def _around(self, mean: Floats, deviation: Floats, _: Floats) -> tuple[Floats, Floats]:
        nodes, weights = _HERMITE
        return mean + deviation * nodes[:, None], np.log(weights)[:, None]

    def _up(self, mean: Floats, deviation: Floats, log_rate: Floats) -> tuple[Floats, Floats]:
        """Return nodes from zero to where the belief or the likelihood has died out."""
        gamma = self.exponents[0]
        reach = np.sqrt(22 + 4 * gamma) * deviation
        end = np.where(mean > 0, mean + reach, reach**2 / (np.hypot(mean, reach) + np.abs(mean)))
        ladder = self.scale * 2.0 ** np.arange(-4, 12)
        end = np.minimum(end, np.interp(2.7 - log_rate, self.log_compensator(ladder), ladder))
        nodes, weights = _LEGENDRE
        power = max(1.3, 1 / gamma)  # crowds the nodes at the hazard's pole
        depth = end * nodes[:, None] ** power
        log_weight = np.log(weights * nodes ** (power - 1))[:, None]
        return depth, log_weight - depth * (depth / 2 - mean) / deviation**2

    def _moments(
        self, depth: Floats, log_weight: Floats, log_rate: Floats, seen: Booleans
    ) -> Tilted:
        logs, slopes = self.terms(depth)
        log_h = log_rate + np.einsum("k,kqn->qn", self.exponents, logs)
        compensator = np.exp(np.minimum(log_h, _LARGEST_LOG_COMPENSATOR))
        exponent = np.einsum("k,kqn->qn", self.exponents, slopes)
        log_weight = log_weight + seen * (log_h + np.log(exponent / depth)) - compensator
        weight = np.exp(np.maximum(log_weight - log_weight.max(axis=0), -30))
        weight /= weight.sum(axis=0)

        logs = np.concatenate([np.ones((1, *depth.shape)), logs])
        slopes *= seen / exponent
        scores = logs * (seen - compensator)
        scores[1:] += slopes
        mean = np.einsum("qn,qn->n", weight, depth)
        score = np.einsum("qn,kqn->kn", weight, scores)
        depth, scores = depth - mean, scores - score[:, None]
        variance = np.einsum("qn,qn->n", weight * depth, depth)
        slope = np.einsum("qn,kqn->kn", weight * depth, scores) / variance
        scores -= slope[:, None] * depth
        information = _outer(logs, weight * compensator) - _outer(scores, weight)
        information[1:, 1:] += _outer(slopes, weight)
        return Tilted(mean, variance, score, slope, information)


class DepthLaw(Frozen, Law):
    """The law of a depth whose compensator is ``exp(log_rate)`` times the model's."""

    def __init__(self, model: DepthModel, log_rate: float) -> None:
        self.model, self.log_rate = model, float(log_rate)

    @property
    def support(self) -> Support:
        return [(0, np.inf)]

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        depth = np.clip(at[0] + offset[:, 0], *self.model.scale * np.array([1e-250, 1e30]))
        log_h = self.log_rate + self.model.log_compensator(depth)
        exponent = self.model.exponent(depth)
        # Shallower than that, the density is the power that it starts as.
        log_ratio = np.minimum(np.log(np.maximum(at[0] + offset[:, 0], 1e-320) / depth), 0)
        log_hazard = log_h + np.log(exponent) - np.log(depth) + (exponent - 1) * log_ratio
        return log_hazard - np.exp(np.minimum(log_h, 600))

    def __repr__(self) -> str:
        return f"DepthLaw(gamma={self.model.exponents[0]:.3g}, scale={self.model.scale:.3g})"


def _outer(values: Floats, weight: Floats) -> Floats:
    return np.einsum("jqn,kqn->jkn", values * weight, values)


def _terms(ratio: Floats) -> tuple[Floats, Floats]:
    """Return four weights that add up to one, after their integrals against d log s."""
    rest, near_rest = 1 / (1 + ratio), 1 / (1 + _NEAR * ratio)
    u = ratio * rest
    first = np.log(ratio * near_rest) + near_rest
    logs = np.array([first, np.log(u) - u - first, 2 * u, np.log1p(ratio) - u])
    return logs, np.array([near_rest**2, rest**2 - near_rest**2, 2 * u * rest, u**2])
