"""Measure return levels, the extremal index, and the intervals of dependent rows.

python -m examples.benchmarks.tails_coverage [samples per cell] [table ...]
"""

import sys
from functools import cache, partial

import numpy as np
from scipy import signal, stats

import pointproc as pp
from examples.benchmarks.extremes_coverage import SIZES, cell, judge
from examples.benchmarks.series import SERIES, max_autoregression, moving_maxima
from examples.benchmarks.timing import header, row
from pointproc import extremes
from pointproc._util.replication import run_tasks

LAWS = {
    "normal": stats.norm(),
    "gamma(3)": stats.gamma(3),
    "Weibull(0.7)": stats.weibull_min(0.7),
    "log-normal": stats.lognorm(1),
    "Student(4)": stats.t(4),
    "Burr(1, 2)": stats.burr12(1, 2),
    "Cauchy": stats.cauchy(),
    "beta(2, 5)": stats.beta(2, 5),
    "beta(2, 2)": stats.beta(2, 2),
    "uniform": stats.uniform(),
}
# From unit Fréchet shocks to a sequence, and its extremal index.
SEQUENCES = {
    "independent": (lambda z: z, 1),
    "the larger of two": (partial(moving_maxima, [1, 1]), 0.5),
    "moving maxima, 1 : 3 : 2": (partial(moving_maxima, [1, 3, 2]), 0.5),
    "max-autoregression, 0.3": (partial(max_autoregression, 0.3), 0.7),
    "max-autoregression, 0.8": (partial(max_autoregression, 0.8), 0.2),
    "Cauchy AR(1), 0.7": (
        lambda z: signal.lfilter([1], [1, -0.7], stats.cauchy.ppf(np.exp(-1 / z))),
        0.3,
    ),
}


def refusable(measure):
    try:
        return measure()
    except pp.NoFit:
        return np.nan, np.nan


def ratio(result, truth):
    """Whether the interval covers, and its upper end over its lower."""
    low, high = result.confidence_interval()
    return low <= truth <= high, high / low if low > 0 else np.inf


@np.errstate(invalid="ignore")
def decades(result, truth):
    return judge(np.divide(result.log_confidence_interval(), np.log(10)), np.log10(truth))


def one_column(law, n, rng):
    fit, level = extremes.fit_tail(law.rvs(n, random_state=rng)), law.isf(0.1 / n)
    return [
        ratio(fit.return_level(10 * n), level),
        ratio(fit.return_level(n / 10), law.isf(10 / n)),
        (decades(fit.probability(level), 0.1 / n)[0], np.nan),
    ]


@cache
def truth(name, p):
    return SERIES[name].level(p), SERIES[name].joint(p)


def dependent(name, n, rng):
    sample, (level, joint) = SERIES[name].draw(n, rng), truth(name, 0.005)
    measures = [
        lambda: judge(extremes.tail_dependence(sample).confidence_interval(), SERIES[name].eta),
        lambda: decades(extremes.joint_probability(sample, 1 / n), truth(name, 1 / n)[1]),
        lambda: decades(extremes.joint_probability(sample, levels=level), joint),
        lambda: (
            ratio(extremes.fit_tail(sample[:, 0]).return_level(10 * n), truth(name, 0.1 / n)[0])[0],
            np.nan,
        ),
        lambda: (
            judge(extremes.chi(sample, 0.95).confidence_interval(), truth(name, 0.05)[1] / 0.05)[0],
            np.nan,
        ),
        lambda: (
            judge(extremes.exceedances(sample, level).confidence_interval(), n * joint)[0],
            np.nan,
        ),
    ]
    return [refusable(measure) for measure in measures]


def clustered(name, n, rng):
    smooth, index = SEQUENCES[name]
    found = extremes.extremal_index(smooth(1 / rng.exponential(size=n)))
    return [judge(found.confidence_interval(), index), (abs(found.estimate - index) < 0.1, np.nan)]


def table(trial, cases, columns, size):
    header(*columns)
    for name, case in cases.items():
        by_size = []
        for n in SIZES:
            rng = np.random.default_rng([n, *name.encode()])
            outcomes = np.array(run_tasks([partial(trial, case, n)] * size, rng), dtype=float)
            by_size.append([cell(column, True) for column in outcomes.swapaxes(0, 1)])
        row(name, *map(" / ".join, zip(*by_size, strict=True)))


TABLES = {
    "levels": partial(
        table, one_column, LAWS, ["Law", "Level at 10 n", "Level at n / 10", "P at 10 n"]
    ),
    "series": partial(
        table,
        dependent,
        {name: name for name in SERIES},
        ["Rows", "η", "P at 1/n", "P at 99.5% levels", "Level at 10 n", "χ(0.95)", "Count"],
    ),
    "index": partial(
        table, clustered, {x: x for x in SEQUENCES}, ["Sequence", "θ covered", "Within 0.1"]
    ),
}


def main(size=400, *names):
    for name in names or TABLES:
        TABLES[name](int(size))


if __name__ == "__main__":
    main(*sys.argv[1:])
