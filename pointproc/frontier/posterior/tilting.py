"""The moments that expectation propagation matches: a normal depth, times its likelihood."""

from typing import NamedTuple

import numpy as np
from scipy import special

from pointproc._util.checks import Booleans, Floats
from pointproc.frontier.posterior.depth import DepthLaw
from pointproc.laws.hazard import jump_log_likelihood

_HERMITE = special.roots_hermitenorm(4)
_LEGENDRE = special.roots_sh_legendre(16)
_CLEAR = 5.0  # a depth this many deviations above zero does not feel the frontier's edge
_LARGEST_LOG_COMPENSATOR = 30.0


class Tilted(NamedTuple):
    """Moments of each depth under a normal prior times its likelihood.

    The score is the gradient of the log likelihood in log c and the four exponents. Its slope is
    that of its regression on the depth, and the information is what that regression leaves.
    """

    mean: Floats
    variance: Floats
    score: Floats
    score_slope: Floats
    information: Floats


def tilt(law: DepthLaw, mean: Floats, variance: Floats, log_rate: Floats, seen: Booleans) -> Tilted:
    """Weigh normal priors on depths by the likelihood of a jump there.

    A jump that is not ``seen`` is only known to lie deeper, and has no hazard factor.
    """
    deviation = np.sqrt(variance)
    clear = mean > _CLEAR * deviation
    moments = Tilted(*(np.empty((*shape, len(mean))) for shape in [(), (), (5,), (5,), (5, 5)]))
    for rows, rule in (np.flatnonzero(clear), _around), (np.flatnonzero(~clear), _up):
        depth, log_weight = rule(law, mean[rows], deviation[rows], log_rate[rows])
        parts = _moments(law, depth, log_weight, log_rate[rows], seen[rows])
        for whole, part in zip(moments, parts, strict=True):
            whole[..., rows] = part
    return moments


def _around(law: DepthLaw, mean: Floats, deviation: Floats, _: Floats) -> tuple[Floats, Floats]:
    """Return nodes and log weights around depths that are clear of the edge."""
    nodes, weights = _HERMITE
    return mean + deviation * nodes[:, None], np.log(weights)[:, None]


def _up(law: DepthLaw, mean: Floats, deviation: Floats, log_rate: Floats) -> tuple[Floats, Floats]:
    """Return nodes from zero to where the prior or the likelihood has died out."""
    gamma = law.exponents[0]
    reach = np.sqrt(22 + 4 * gamma) * deviation
    end = np.where(mean > 0, mean + reach, reach**2 / (np.hypot(mean, reach) + np.abs(mean)))
    ladder = law.scale * 2.0 ** np.arange(-4, 12)
    end = np.minimum(end, np.interp(2.7 - log_rate, law.log_cumulative_hazard(ladder), ladder))
    nodes, weights = _LEGENDRE
    power = max(1.3, 1 / gamma)  # crowds the nodes at the hazard's pole
    depth = end * nodes[:, None] ** power
    log_weight = np.log(weights * nodes ** (power - 1))[:, None]
    return depth, log_weight - depth * (depth / 2 - mean) / deviation**2


def _moments(
    law: DepthLaw, depth: Floats, log_weight: Floats, log_rate: Floats, seen: Booleans
) -> Tilted:
    logs, slopes = law.terms(depth)
    log_h = log_rate + np.einsum("k,kqn->qn", law.exponents, logs)
    compensator = np.exp(np.minimum(log_h, _LARGEST_LOG_COMPENSATOR))
    exponent = np.einsum("k,kqn->qn", law.exponents, slopes)
    log_weight = log_weight + jump_log_likelihood(
        log_h + np.log(exponent / depth), compensator, seen
    )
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


def _outer(values: Floats, weight: Floats) -> Floats:
    return np.einsum("jqn,kqn->jkn", values * weight, values)
