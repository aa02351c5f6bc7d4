"""Measure the coverage, width, size and power of everything in `pointproc.extremes`.

python -m examples.benchmarks.extremes_coverage [samples per law] [table ...]
"""

import sys
from functools import cache, partial

import numpy as np
from scipy import special

import pointproc as pp
from examples.benchmarks.timing import header, row
from pointproc import extremes
from pointproc._util.replication import run_tasks
from pointproc.errors import NoFit

SIZES = 2000, 20_000
# Each case has a family, its arguments, the corner and the true η.
USUAL = {
    "Gaussian(-0.3)": ("Gaussian", [-0.3], (1, 1), 0.35),
    "Gaussian(0.5)": ("Gaussian", [0.5], (1, 1), 0.75),
    "Gaussian(0.8)": ("Gaussian", [0.8], (1, 1), 0.9),
    "Gumbel(1.5)": ("Gumbel", [1.5], (1, 1), 1),
    "Gumbel(2)": ("Gumbel", [2], (1, 1), 1),
    "Gumbel(2), lower": ("Gumbel", [2], (0, 0), 2**-0.5),
    "Clayton(1), lower": ("Clayton", [1], (0, 0), 1),
    "Clayton(2)": ("Clayton", [2], (1, 1), 0.5),
    "Frank(2)": ("Frank", [2], (1, 1), 0.5),
    "Frank(5)": ("Frank", [5], (1, 1), 0.5),
}
HARDER = {
    "Independence": ("Independence", [], (1, 1), 0.5),
    "Gumbel(1.2)": ("Gumbel", [1.2], (1, 1), 1),
    "Student(0.5, 4)": ("Student", [0.5, 4], (1, 1), 1),
    "Frank(10)": ("Frank", [10], (1, 1), 0.5),
    "Clayton(1) at (0, 1)": ("Clayton", [1], (0, 1), 1 / 3),
    "Gaussian(0.5), d = 3": ("Gaussian", [0.5], (1, 1, 1), 2 / 3),
    "Gumbel(2), d = 3": ("Gumbel", [2], (1, 1, 1), 1),
    "Clayton(2), d = 3": ("Clayton", [2], (1, 1, 1), 1 / 3),
    "Student(0, 3)": ("Student", [0, 3], (1, 1), 1),
    "Gaussian(-0.7)": ("Gaussian", [-0.7], (1, 1), 0.15),
    "Frank(-5)": ("Frank", [-5], (1, 1), 0.5),
}
FEW = {name: USUAL[name] for name in ("Gaussian(-0.3)", "Gaussian(0.5)", "Gumbel(2)", "Frank(5)")}


class Case:
    """A copula at a corner. Each measurement maps a sample to (covered, width), or a verdict."""

    def __init__(self, family, arguments, at, eta):
        extra = {"dim": len(at)} if len(at) > 2 else {}
        self.copula, self.at, self.eta = getattr(pp.copulas, family)(*arguments, **extra), at, eta
        self.log_mass = cache(self._log_mass)

    def _log_mass(self, *sides):
        return self.copula.log_mass(self.at, np.multiply(sides, 1 - 2 * np.array(self.at)))

    def cube(self, side):
        return self.log_mass(*[side] * len(self.at))

    def eta_interval(self, sample, **options):
        result = extremes.tail_dependence(sample, at=self.at, **options)
        return judge(result.confidence_interval(), self.eta)

    def probability(self, sample, counts=(1,), *, by_levels=False):
        """The event in which each column is among its most extreme `counts`, on average."""
        sides = np.broadcast_to(counts, len(self.at)) / len(sample)
        levels = special.ndtri(np.abs(self.at - sides))
        event = {"levels": levels} if by_levels else {"marginal": sides}
        ends = extremes.joint_probability(sample, at=self.at, **event).log_confidence_interval()
        return judge(np.divide(ends, np.log(10)), self.log_mass(*sides) / np.log(10))

    def rejects(self, sample, **options):
        return extremes.dependence_test(sample, at=self.at, **options).pvalue <= 0.05, np.nan

    def chi(self, sample, quantile):
        ends = extremes.chi(sample, quantile, at=self.at).confidence_interval()
        return judge(ends, np.exp(self.cube(1 - quantile)) / (1 - quantile))

    def chi_bar(self, sample, quantile):
        ends = extremes.chi_bar(sample, quantile, at=self.at).confidence_interval()
        return judge(ends, 2 * np.log(1 - quantile) / self.cube(1 - quantile) - 1)

    def shape(self, sample, t):
        W = extremes.empirical_W(sample, at=self.at)
        scale = float(f"{W.scale:.3g}")  # so that few masses are needed
        truth = np.exp(self.log_mass(*np.multiply(scale, t)) - self.cube(scale))
        return judge(W.confidence_interval(t), truth)

    def count(self, sample, side):
        levels = special.ndtri(np.abs(np.subtract(self.at, side)))
        ends = extremes.exceedances(sample, levels, at=self.at).confidence_interval()
        return judge(ends, len(sample) * np.exp(self.cube(side)))


def judge(ends, truth):
    return ends[0] <= truth <= ends[1], ends[1] - ends[0]


def rounded(step, measure, case, sample):
    return measure(case, np.round(sample / step + sample[0]))


def capped(share, measure, case, sample):
    return measure(case, np.minimum(sample, [special.ndtri(1 - share), np.inf]))


def trial(case, n, measures, rng):
    sample, outcomes = special.ndtri(case.copula.sample(n, rng=rng)), []
    for measure in measures:
        try:
            outcomes.append(measure(case, sample))
        except NoFit:
            outcomes.append((np.nan, np.nan))
    return outcomes


def cell(outcomes, widths):
    """The share of successes among the answers, their median width, and the share refused."""
    answers = outcomes[~np.isnan(outcomes[:, 0])]
    if not len(answers):
        return "refused"
    text = f"{answers[:, 0].mean():.3f}"
    if widths and not np.isnan(width := np.median(answers[:, 1])):
        text += f" ({width:#.3g})"
    refused = 1 - len(answers) / len(outcomes)
    return text + (f", {refused:.1%} refused" if refused else "")


def table(cases, sizes, measures, size, *, widths=True):
    header("Law", "η", "n", *measures)
    for name, description in cases.items():
        case = Case(*description)
        for n in sizes:
            tasks = [partial(trial, case, n, list(measures.values()))] * size
            outcomes = np.array(run_tasks(tasks, np.random.default_rng([n, *name.encode()])))
            cells = (cell(column, widths) for column in outcomes.swapaxes(0, 1))
            row(name, f"{case.eta:.2g}", f"{n:,}", *cells)


DEFAULTS = {"η covered": Case.eta_interval, "P covered": Case.probability, "Rejected": Case.rejects}
METHODS = {
    "Pivot": partial(Case.eta_interval, method="pivot"),
    "Pivot at 0.9": partial(Case.eta_interval, method="pivot", quantile=0.9),
    '`"gpd"`': partial(Case.eta_interval, method="gpd"),
    '`"gpd"` at 0.8': partial(Case.eta_interval, method="gpd", quantile=0.8),
    "Textbook test rejects": partial(Case.rejects, method="gpd"),
}
EVENTS = {
    "(1/n, 20/n)": partial(Case.probability, counts=(1, 20)),
    "(0.01/n, 0.01/n)": partial(Case.probability, counts=(0.01, 0.01)),
    "(300/n, 600/n)": partial(Case.probability, counts=(300, 600)),
    "Levels at 10/n": partial(Case.probability, counts=(10, 10), by_levels=True),
    "Levels at 1/n": partial(Case.probability, by_levels=True),
}
BANDS = {
    "χ(0.9)": partial(Case.chi, quantile=0.9),
    "χ(0.99)": partial(Case.chi, quantile=0.99),
    "χ̄(0.95)": partial(Case.chi_bar, quantile=0.95),
    "W(0.3, 1)": partial(Case.shape, t=(0.3, 1)),
    "W(2, 0.5)": partial(Case.shape, t=(2, 0.5)),
    "Count at 0.95": partial(Case.count, side=0.05),
}
TIES = {
    "η, rounded": partial(rounded, 0.5, Case.eta_interval),
    '`"gpd"`, finely rounded': partial(rounded, 0.02, METHODS['`"gpd"`']),
    "P, rounded": partial(rounded, 0.5, Case.probability),
    "χ(0.9), rounded": partial(rounded, 0.5, BANDS["χ(0.9)"]),
    "W(0.3, 1), rounded": partial(rounded, 0.5, BANDS["W(0.3, 1)"]),
    "η, capped": partial(capped, 0.005, Case.eta_interval),
}
TABLES = {
    "usual": partial(table, USUAL, SIZES, DEFAULTS),
    "harder": partial(table, HARDER, SIZES, DEFAULTS),
    "small": partial(table, FEW, (50, 250), DEFAULTS),
    "methods": partial(
        table, FEW | {"Student(0.5, 4)": HARDER["Student(0.5, 4)"]}, SIZES, METHODS, widths=False
    ),
    "events": partial(table, FEW, SIZES, EVENTS, widths=False),
    "bands": partial(table, FEW, SIZES, BANDS, widths=False),
    "ties": partial(table, FEW, SIZES, TIES, widths=False),
}


def main(size=1000, *names):
    for name in names or TABLES:
        TABLES[name](int(size))


if __name__ == "__main__":
    main(*sys.argv[1:])
