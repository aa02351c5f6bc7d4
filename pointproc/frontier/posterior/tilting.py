"""The moments that expectation propagation matches: a normal depth, times its likelihood."""

from typing import NamedTuple

import numpy as np
from scipy import special

from pointproc._util.checks import Booleans, Floats
from pointproc.frontier.posterior.depth import DepthLaw
from pointproc.laws.hazard import jump_log_likelihood

_HERMITE = special.roots_hermitenorm(4)
_LEGENDRE = special.roots_sh_legendre(18)
_CLEAR = 5.0  # a depth this many deviations above zero does not feel the frontier's edge
_LARGEST_LOG_COMPENSATOR = 30.0
_LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2


class Tilted(NamedTuple):
    """Each point's likelihood Z, averaged over a normal belief about its depth.

    The six parameters are log c, the four exponents, and the belief's variance.

    Attributes
    ----------
    log_mass : ndarray of shape (n,)
        log Z.
    mean, variance : ndarray of shape (n,)
        Of the depth, given the point.
    score, score_slope : ndarray of shape (6, n)
        The gradient of log Z in the parameters, and its derivative in the belief's mean.
    information : ndarray of shape (6, 6, n)
        Minus the Hessian of log Z in the parameters.
    """

    log_mass: Floats
    mean: Floats
    variance: Floats
    score: Floats
    score_slope: Floats
    information: Floats


def tilt(law: DepthLaw, mean: Floats, variance: Floats, log_rate: Floats, seen: Booleans) -> Tilted:
    """Weigh normal beliefs about depths by the likelihood of a jump there.

    A jump that is not ``seen`` is only known to lie deeper, and has no hazard factor.
    """
    deviation = np.sqrt(variance)
    clear = mean > _CLEAR * deviation
    shapes = [(), (), (), (6,), (6,), (6, 6)]
    moments = Tilted(*(np.empty((*shape, len(mean))) for shape in shapes))
    rules = (clear, _around), (~clear & seen, _upwards), (~clear & ~seen, _across)
    for rows, rule in ((np.flatnonzero(chosen), rule) for chosen, rule in rules if chosen.any()):
        belief = mean[rows], deviation[rows], log_rate[rows], seen[rows]
        depth, log_weight = rule(law, *belief[:3])
        parts = _moments(law, depth, log_weight, *belief)
        for whole, part in zip(moments, parts, strict=True):
            whole[..., rows] = part
    return moments


def _around(law: DepthLaw, mean: Floats, deviation: Floats, _: Floats) -> tuple[Floats, Floats]:
    """Return nodes and log weights around depths that are clear of the edge."""
    nodes, weights = _HERMITE
    return mean + deviation * nodes[:, None], np.log(weights)[:, None] - _LOG_ROOT_TWO_PI


def _upwards(
    law: DepthLaw, mean: Floats, deviation: Floats, log_rate: Floats
) -> tuple[Floats, Floats]:
    """Return nodes from zero to where the belief or the likelihood has died out."""
    gamma = law.exponents[0]
    reach = np.sqrt(22 + 4 * gamma) * deviation
    end = np.where(mean > 0, mean + reach, reach**2 / (np.hypot(mean, reach) + np.abs(mean)))
    ladder = law.scale * 2.0 ** np.arange(-4, 12)
    end = np.minimum(end, np.interp(2.7 - log_rate, law.log_cumulative_hazard(ladder), ladder))
    nodes, weights = _LEGENDRE
    power = max(1.3, 1 / gamma)  # crowds the nodes at the hazard's pole
    depth = end * nodes[:, None] ** power
    log_weight = np.log(power * weights * nodes ** (power - 1))[:, None] + np.log(end / deviation)
    return depth, log_weight - ((depth - mean) / deviation) ** 2 / 2 - _LOG_ROOT_TWO_PI


def _across(
    law: DepthLaw, mean: Floats, deviation: Floats, log_rate: Floats
) -> tuple[Floats, Floats]:
    """Return nodes on both sides of zero, since noise can put a censoring height above the edge."""
    depth, log_weight = _upwards(law, mean, deviation, log_rate)
    top = np.minimum(-mean / deviation, _CLEAR + 1)
    width = top + _CLEAR + 1
    z = top - width * _LEGENDRE[0][:, None]
    log_below = np.log(width * _LEGENDRE[1][:, None]) - z**2 / 2 - _LOG_ROOT_TWO_PI
    return np.vstack([depth, mean + deviation * z]), np.vstack([log_weight, log_below])


def _moments(
    law: DepthLaw,
    depth: Floats,
    log_weight: Floats,
    centre: Floats,
    deviation: Floats,
    log_rate: Floats,
    seen: Booleans,
) -> Tilted:
    positive = np.maximum(depth, 1e-60)
    logs, slopes = law.terms(positive)
    log_h = log_rate + np.einsum("k,kqn->qn", law.exponents, logs)
    compensator = np.exp(np.clip(log_h, -200, _LARGEST_LOG_COMPENSATOR))
    exponent = np.einsum("k,kqn->qn", law.exponents, slopes)
    log_hazard = log_h + np.log(exponent / positive)
    log_weight = log_weight + jump_log_likelihood(log_hazard, compensator, seen)
    top = log_weight.max(axis=0)
    weight = np.exp(np.maximum(log_weight - top, -60))
    total = weight.sum(axis=0)
    weight /= total

    logs = np.concatenate([np.ones((1, *depth.shape)), logs])
    slopes *= seen / exponent
    prior_variance = deviation**2
    squares = (depth - centre) ** 2 / prior_variance
    scores = np.empty((6, *depth.shape))
    scores[:5] = logs * (seen - compensator)
    scores[1:5] += slopes
    scores[5] = (squares - 1) / (2 * prior_variance)
    mean = np.einsum("qn,qn->n", weight, depth)
    score = np.einsum("qn,kqn->kn", weight, scores)
    depth, scores = depth - mean, scores - score[:, None]
    variance = np.einsum("qn,qn->n", weight * depth, depth)
    slope = np.einsum("qn,kqn->kn", weight * depth, scores) / prior_variance
    slope[5] -= (mean - centre) / prior_variance**2
    # Louis's identity: the information of a known depth, less the variance of its score.
    information = -_outer(scores, weight)
    information[:5, :5] += _outer(logs, weight * compensator)
    information[1:5, 1:5] += _outer(slopes, weight)
    information[5, 5] += (np.einsum("qn,qn->n", weight, squares) - 0.5) / prior_variance**2
    return Tilted(top + np.log(total), mean, variance, score, slope, information)


def _outer(values: Floats, weight: Floats) -> Floats:
    return np.einsum("jqn,kqn->jkn", values * weight, values)
