"""Measure what each tuned constant does: ``constants [consumer] [share of the usual samples]``.

Each constant in a ``calibration`` module is replaced in turn by a plainer value, and the same
seeded samples are analysed again. A row shows the design on which coverage falls most, the one on
which the intervals widen most, and for frontiers the one on which the error grows most.
"""

import sys
from functools import partial
from importlib import import_module
from unittest.mock import patch

import numpy as np
from scipy import special, stats

import pointproc as pp
from examples.benchmarks import dimension, frontier_constants, limit_coverage
from examples.benchmarks import extremes_coverage as joint
from examples.benchmarks import neighbours_coverage as near
from examples.benchmarks import tails_coverage as tails
from examples.benchmarks.timing import header, row

NEVER, NO_NOISE = (1e-200, 1e-300), (0, 1e-9)
ALTERNATIVES = {
    "inference": {
        "TREND": 0.8,
        "BIAS_TO_NOISE": 0.5,
        "FEWEST_CHOSEN": 5,
        "DEPENDENCE_LEVEL": 0,
        "MEMORY_ROWS": 0.3,
        "MOST_TIED": np.inf,
    },
    "neighbours": {
        "NEIGHBOURS": 1.5,
        "EXAMINED": 12,
        "EDGE": NEVER,
        "SLOPE": NEVER,
        "BEND": NEVER,
        "RIDGE": NEVER,
        "SLOPE_NOISE": NO_NOISE,
        "BEND_NOISE": NO_NOISE,
        "BIAS_TO_NOISE": (1e8, 1e9),
        "BLUR_NOISE": (1e8, 1e9),
        "DEPTH_ERROR": 0,
        "EMPTY_AT_AN_EDGE": 1e-7,
        "EMPTY": 0,
        "EXCURSION": 0,
        "ELONGATED": np.inf,
        "LOCALLY_ELONGATED": np.inf,
        "HALVING": 0,
        "DIMENSION_NEIGHBOURS": 8,
        "OVERLAP": 1,
        "EDGE_BIAS": 0,
        "CURVATURE_BIAS": 0,
        "MOST_SKEW": np.inf,
        "MOST_CROWDED": np.inf,
        "MOST_UNEVEN": 0,
        "LEAST_VARIANCE": 0,
        "MOST_JUMPS": np.inf,
        "THINNING_BIAS": 0,
        "FEWEST_ON_A_PATH": 0,
        "MOST_OBLIQUE": np.inf,
    },
    "extremes": {
        "PIVOT_ROWS": 4,
        "PARETO_ROWS": (10, 10),
        "PROBABILITY_ROWS": 4,
        "TAIL_ROWS": 12,
        "CLUSTER_ROWS": 16,
        "TEST_ROWS": 3,
        "BEND_ROWS": 2,
        "FEWEST_ROWS_FOR_GPD": 0,
        "TEST_ALLOWANCE": 0,
        "BEND_RANGE": (1, 1),
        "WIDE_SIDE": 1,
        "MOST_BLUR": np.inf,
        "MOST_CAPPED": np.inf,
        "MOST_HEAPED": np.inf,
        "COARSE_STEP": np.inf,
        "COARSEST_STEP": np.inf,
        "TOP_MISFIT_LEVEL": 0,
        "TOP_DOUBT_LEVEL": 0,
        "INFLATION_ROWS": 0.2,
        "FULL_INFLATION": 1,
        "INDEX_SHARE": 0,
        "ETA_ALLOWANCE": 0,
        "PROBABILITY_ALLOWANCE": 0,
        "TAIL_ALLOWANCE": 0,
        "DEEPENING": 0,
        "MARGIN_ROWS": 12,
        "COPULA_ROWS": 24,
        "TEMPERING": 1,
        "LIGHT_STRETCH": 0,
        "LIGHT_SHAPE": -10,
        "MISFIT_LEVEL": 0,
    },
    "frontier": frontier_constants.ALTERNATIVES,
}


# A trial gives a coverage, the log of a width, and the log of an error; NaN where it has none.
def limit_trial(name, rng):
    covered, _, _, width = limit_coverage.trial(name, 5000, rng)
    return covered, np.log(width), np.nan


def density_trial(case, k, rng):
    at = case.queries(near.QUERIES, rng)
    found = pp.neighbours.density(case.draw(case.n, rng), at, k, case.support)
    (low, high), truth = found.confidence_interval(), case.pdf(at)
    return (
        np.mean((low <= truth) & (truth <= high)),
        np.log(np.mean((high - low) / found.estimate)),
        np.nan,
    )


def extremes_trial(case, n, measure, rng):
    """A refusal misses nothing. For a test, coverage is the share of right verdicts."""
    try:
        found, width = measure(case, special.ndtri(case.copula.sample(n, rng=rng)))
    except pp.NoFit:
        return 1, np.nan, np.nan
    is_right = found == (case.eta < 1) if measure is joint.Case.rejects else found
    return is_right, np.log(width), np.nan


def integral_trial(rng):
    found = pp.neighbours.integral(rng.normal(size=300), np.ones_like, np.linspace(-4, 4, 81))
    low, high = found.confidence_interval()
    return low <= 1 <= high, np.log(high - low), np.nan


def dimension_trial(shape, dim, rng):
    try:
        covered, width, error = dimension.trial(shape, dim, rng)
    except pp.NoFit:  # a refusal misleads no one
        return True, np.nan, np.nan
    return covered, np.log(width), np.log(abs(error) + 0.01)


def tails_trial(trial, case, column, rng):
    """One column of a table of `tails_coverage`, at n = 2,000."""
    covered, width = trial(case, 2000, rng)[column]
    return covered, np.log(width), np.nan


def rounded_tail_trial(rng):
    fit = pp.extremes.fit_tail(rng.exponential(3, 20_000).round(), threshold=10)
    low, high = fit.confidence_interval()
    return low <= 0 <= high, np.log(high - low), np.nan


def return_level_trial(draw, level, rng, n=30_000, period=1e5):
    """The level that one row in a period passes, from n rows."""
    try:
        found = pp.extremes.fit_tail(draw(n, rng)).return_level(period)
    except pp.NoFit:
        return 1, np.nan, 0
    low, high = found.confidence_interval()
    return low <= level <= high, np.log(high - low), abs(np.log(found.estimate / level))


def second_mode(share):
    """Return draws of normal values, some of them 8 higher, and their 1-in-100,000 level."""

    def draw(n, rng):
        return rng.normal(size=n) + 8 * (rng.random(n) < share)

    return draw, 8 - special.ndtri(1e-5 / share)


def tied_copula_trial(rng):
    sample = pp.copulas.Gumbel(2).sample(2000, rng=rng).clip(0.6)
    try:
        low, high = pp.inference.fit(pp.copulas.Gumbel, sample).confidence_interval()["theta"]
    except pp.NoFit:
        return 1, np.nan, np.nan
    return low <= 2 <= high, np.log(high - low), np.nan


def joint_fit_trial(copulas, rng):
    """Both normal columns pass their 1-in-2,000 levels, under an even mixture of copulas."""
    law, level = pp.MixtureLaw(copulas, [1 / len(copulas)] * len(copulas)), -special.ndtri(5e-4)
    try:
        fit = pp.extremes.fit_joint(special.ndtri(law.sample(5000, rng=rng)))
    except pp.NoFit:
        return 1, np.nan, np.nan
    low, high = fit.probability(pp.increment([level] * 2, [np.inf] * 2)).log_confidence_interval()
    return low <= law.log_mass((1, 1), (-5e-4, -5e-4)) <= high, np.log(high - low), np.nan


def designs_of(consumer):
    """Return the usual number of samples, and a trial for each design."""
    if consumer == "inference":
        names = "Pareto(3) at ∞", "gamma(3) at 0", "Student(4) at ∞", "Frank(5) at (1, 1)"
        serial = partial(tails_trial, tails.dependent, "Gaussian AR(1), 0.5", 2)
        return 200, {name: partial(limit_trial, name) for name in names} | {
            "AR(1), P": serial,
            "a copula with a heap": tied_copula_trial,
        }
    if consumer == "neighbours":
        cases = {
            "normal, d = 3": (near.normal(3), None),
            "normal, d = 3, k = 400": (near.normal(3), 400),
            "normal, 99% contour": (near.normal(2, level=0.99), None),
            "normal, 99.9% contour": (near.normal(2, level=0.999).unknown, None),
            "normal, correlation 0.999": (near.normal(3, rho=0.999), None),
            "two thin ridges": (near.stripes(), None),
            "a curved ridge": (near.curved_ridge(2), None),
            "a slow series": (near.serial(1, 0.995), None),
            "a rounded ridge": (near.rounded(near.normal(2, rho=0.99), 0.25), None),
            "a disc's edge": (near.ball(2), None),
            "inside a ball's edge": (near.ball(3, depth=0.3), None),
            "outside a disc": (near.ball(2, depth=-0.3), None),
            "far outside a disc": (near.ball(2, depth=-1), None),
            "Cauchy margins": (near.product(stats.cauchy(), 2), None),
            "normal, d = 10, correlation 0.9": (near.normal(10, rho=0.9), None),
            "between two discs": (near.between_discs(), None),
        }
        return 100, {name: partial(density_trial, *case) for name, case in cases.items()} | {
            "a normal law's whole mass": integral_trial,
            "a sphere's dimension": partial(dimension_trial, dimension.sphere, 2),
            "a cube's dimension": partial(dimension_trial, dimension.cube, 4),
            "the dimension of skewed columns": partial(
                dimension_trial, lambda dim, rng: rng.lognormal(0, 1, (2000, dim)), 5
            ),
            **{
                f"the dimension of {shape.__name__}": partial(dimension_trial, shape, 2)
                for shape in (
                    dimension.torus,
                    dimension.shares,
                    dimension.lognormal,
                    dimension.seasons,
                    dimension.sobol,
                )
            },
            "the dimension of a yearly cycle": partial(dimension_trial, dimension.seasons, 1),
            "the dimension of a looped curve": partial(dimension_trial, dimension.loops, 1),
        }
    if consumer == "extremes":
        eta, pivot, test = joint.Case.eta_interval, joint.METHODS["Pivot"], joint.Case.rejects
        measures = [
            ("Frank(5)", "η", 2000, eta),
            ("Frank(5)", "η, n = 60", 60, eta),
            ("Frank(5)", "pivot", 2000, pivot),
            ("Frank(-5)", "η", 2000, eta),
            ("Student(0, 3)", "η", 2000, eta),
            ("Student(0, 3)", "P", 2000, joint.Case.probability),
            ("Gaussian(-0.7)", "P", 20_000, joint.Case.probability),
            ("Frank(10)", "P", 2000, joint.Case.probability),
            ("Frank(-5)", "P", 2000, joint.Case.probability),
            ("Gumbel(2)", "levels", 2000, joint.EVENTS["Levels at 1/n"]),
            ("Student(0.5, 4)", "size", 2000, test),
            ("Gaussian(0.5)", "power", 2000, test),
            ("Gumbel(2)", "η, rounded", 2000, partial(joint.rounded, 1.5, eta)),
            ("Gumbel(2)", "η, capped", 2000, partial(joint.capped, 0.03, eta)),
            ("Gumbel(2)", "heaps", 2000, partial(joint.rounded, 0.3, joint.METHODS['`"gpd"`'])),
        ]
        laws = joint.USUAL | joint.HARDER
        return 100, {
            f"{law}, {label}": partial(extremes_trial, joint.Case(*laws[law]), n, measure)
            for law, label, n, measure in measures
        } | {
            "a normal return level": partial(tails_trial, tails.one_column, stats.norm(), 0),
            "AR(1), η": partial(tails_trial, tails.dependent, "Gaussian AR(1), 0.95", 0),
            "AR(1), P": partial(tails_trial, tails.dependent, "Gaussian AR(1), 0.95", 1),
            "Student's joint fit": partial(joint_fit_trial, [pp.copulas.Student(0.5, 5)]),
            "a mixture's joint fit": partial(
                joint_fit_trial, [pp.copulas.Gaussian(x) for x in (0.95, -0.5)]
            ),
            "a threshold on the grid": rounded_tail_trial,
            "a rare second mode": partial(return_level_trial, *second_mode(0.001)),
            "a common second mode": partial(return_level_trial, *second_mode(0.012)),
            "small counts": partial(
                return_level_trial,
                lambda n, rng: rng.poisson(1, n),
                stats.poisson(1).isf(1e-4),
                n=3650,
                period=1e4,
            ),
            "storms, levels": partial(tails_trial, tails.dependent, "Max-autoregression, 0.8", 2),
            "extremal index": partial(tails_trial, tails.clustered, "max-autoregression, 0.8", 0),
        }
    return frontier_constants.designs()


def outcomes(trials, samples):
    """Return an array of shape (designs, samples, 3), always from the same seeds."""
    seeds = range(samples)
    return np.array(
        [[run(np.random.default_rng(k)) for k in seeds] for run in trials.values()], float
    )


def worst(changes, names, form):
    """Describe the largest mean of some paired changes, with its standard error."""
    changes = np.ma.masked_invalid(changes)
    if not changes.count():
        return ""
    k = changes.mean(axis=1).argmax()
    error = changes[k].std() / np.sqrt(changes[k].count())
    return f"{changes[k].mean():{form}} ± {error:{form}} ({names[k]})"


def main(only=None, share=1):
    for consumer in [only] if only else ALTERNATIVES:
        module, (samples, trials) = (
            import_module(f"pointproc.{consumer}.calibration"),
            designs_of(consumer),
        )
        samples = max(1, int(float(share) * samples))
        tuned = outcomes(trials, samples)
        header(f"`{consumer}`", "Instead", "Coverage lost", "Log width gained", "Log error gained")
        for name, value in ALTERNATIVES[consumer].items():
            with patch.object(module, name, value), np.errstate(invalid="ignore"):
                changes = (outcomes(trials, samples) - tuned) * [-1, 1, 1]
            row(name, value, *(worst(x, list(trials), ".3f") for x in np.moveaxis(changes, 2, 0)))


if __name__ == "__main__":
    main(*sys.argv[1:])
