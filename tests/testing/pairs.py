"""Generated processes, each with its true compensator and one that is wrong on part of the mass.

The error is 5% to 20%, on a set that holds 5% to 30% of the mass. Most candidates are plain
functions, written from SciPy's survival functions and not from the library's formula.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import stats

import pointproc as pp


class Pair(NamedTuple):
    text: str
    process: Any
    true: Any
    planted: Any


def margin(rng):
    """A law on the positive half-line, wherever its mass lies."""
    shape = rng.choice([0.05, 0.3, 1, 2.5, 30])
    options = [
        stats.gamma(shape),
        stats.beta(max(shape, 0.1), rng.choice([0.1, 0.5, 3])),
        stats.norm(rng.choice([100, 1e6, 1.7e9]), rng.choice([1, 7])),
        stats.lognorm(rng.choice([0.5, 3]), scale=rng.choice([1e-9, 1e9])),
        stats.pareto(rng.choice([0.5, 3])),
        stats.weibull_min(shape + 0.3, loc=rng.choice([0, 50])),
    ]
    return options[rng.integers(len(options))]


def wrong_part(law, share, rng):
    """An interval with this share of the mass, short of any that rounds to the support's end."""
    top = min(0.995, law.cdf(law.support()[1] * (1 - 1e-6)))
    start = rng.uniform(0.005, max(top - share, 0.006))
    return law.ppf([start, start + share])


def describe(law):
    return f"{law.dist.name}{tuple(map(float, law.args))}{law.kwds}"


def independent(rng, error, share):
    laws = [margin(rng) for _ in range(rng.choice([1, 1, 2]))]
    n = int(rng.choice([1, 2, 20, 600, 20_000]))
    low, high = np.transpose([wrong_part(law, share ** (1 / len(laws)), rng) for law in laws])

    def hazard(start, stop):
        sides = zip(laws, start, np.maximum(stop, start).T, strict=True)
        return np.prod([law.logsf(a) - law.logsf(b) for law, a, b in sides], axis=0).sum()

    def true(sample, t):
        return hazard(0 * low, np.minimum(sample, t))

    def planted(sample, t):
        return true(sample, t) + error * hazard(low, np.minimum(sample, np.minimum(t, high)))

    N = pp.EmpiricalPointProcess(laws[0] if len(laws) == 1 else pp.ProductLaw(laws), n)
    return Pair(f"n = {n} of {list(map(describe, laws))}", N, true, planted)


def poisson(rng, error, share):
    law, mean = margin(rng), rng.choice([0.5, 6, 500])
    low, high = wrong_part(law, share, rng)

    class Drawn(pp.PointProcess):
        """The same process, with no compensator that the library knows."""

        dim = 1

        def mean(self, region):
            sides = region.rectangles
            return mean * (law.cdf(sides.high) - law.cdf(sides.low)).sum()

        def draw(self, low, high, rng):
            return law.rvs(rng.poisson(mean), random_state=rng)

    def true(sample, t):
        return mean * law.cdf(t[0])

    def planted(sample, t):
        return true(sample, t) + error * mean * (law.cdf(np.clip(t[0], low, high)) - law.cdf(low))

    N = Drawn() if rng.random() < 0.5 else pp.PoissonProcess(law, mean)
    return Pair(f"{type(N).__name__} with mean {mean} of {describe(law)}", N, true, planted)


def built_in(rng, error, share):
    """A dependent law or a derived process, whose true compensator is the library's."""
    n = int(rng.choice([1, 5, 50]))
    if rng.random() < 0.5:
        families = [pp.copulas.Clayton(1), pp.copulas.FGM(-0.5), pp.copulas.Frank(3)]
        N = pp.EmpiricalPointProcess(families[rng.integers(3)], n)
        start = rng.uniform(0.01, 0.4, 2)
        part = pp.increment(start, start + np.sqrt(share) + 0.04)
    else:
        law = stats.gamma(rng.choice([0.5, 3]))
        N = pp.EmpiricalPointProcess(law, n)
        N = pp.thin(N, 0.3) if rng.random() < 0.5 else pp.superpose(N, pp.PoissonProcess(law, 2))
        part = pp.increment(*wrong_part(law, share, rng))
    truth = pp.StarCompensator(N)
    return Pair(repr(N), N, 1 * truth, truth + error * pp.integral(part, truth))


def pair(seed):
    rng = np.random.default_rng(seed)
    error, share = rng.choice([0.05, -0.05, 0.2]), rng.choice([0.05, 0.05, 0.3])
    return rng.choice([independent, independent, poisson, built_in])(rng, error, share)


def is_accepted(process, candidate, seed):
    try:
        pp.testing.check_compensator(process, candidate, rng=seed)
    except AssertionError:
        return False
    return True
