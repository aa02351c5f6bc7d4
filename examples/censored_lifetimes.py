"""A new process and filtration: the failures that are seen before censoring."""

import numpy as np
import sympy as sp
from scipy import stats

import pointproc as pp

LIFETIME, CENSORING = stats.weibull_min(2), stats.expon()
x = sp.Symbol("x")
# A failure is seen at x if it happens there, and censoring has not yet come.
SEEN = pp.measures.DensityMeasure(2 * x * sp.exp(-(x**2)) * sp.exp(-x), {x: (0, sp.oo)})


class UnderObservation(pp.Filtration):
    """A unit is at risk until it fails or is censored."""

    def exits(self, process, drawn, orthant):
        return drawn.points.min(axis=1, keepdims=True) / process.scale

    def log_risk(self, process, u):
        time = process.scale * u[:, 0]
        return LIFETIME.logsf(time) + CENSORING.logsf(time)


class Failures(pp.SampleProcess):
    """The sample has n rows of (lifetime, censoring time). Time is in units of n**-0.5."""

    def __init__(self, n):
        units = pp.ProductLaw([LIFETIME, CENSORING])
        super().__init__(units, n, SEEN, UnderObservation(), scale=n**-0.5)

    def locate(self, sample):
        lifetime, censoring = sample.T
        return np.where(lifetime <= censoring, lifetime, np.nan)


N = Failures(n=16)
pp.testing.check_filtration(N)


def cumulative_hazard(sample, t):
    return (np.minimum(sample.min(axis=1), N.scale * t[0]) ** 2).sum()


pp.testing.check_compensator(N, cumulative_hazard)

try:  # forget the censoring
    pp.testing.check_compensator(N, lambda sample, t: cumulative_hazard(sample[:, :1], t))
except AssertionError as error:
    print(error, end="\n\n")

# Censoring is too slow to matter for the first failures.
limit, sets = pp.PoissonLimit(LIFETIME, at=0), [pp.Box(1), pp.Box(1.5) - pp.Box(1)]
report = pp.study(Failures, limit, sets, n=[100, 1000, 10_000], size=500, rng=0)
print(report)
