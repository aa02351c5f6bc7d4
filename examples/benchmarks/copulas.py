"""Time the copulas beside pyvinecopulib, OpenTURNS and statsmodels, and measure their error.

It needs the ``bench`` extra. Name families to time those alone, as in ``Student Joe``.
"""

import json
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats
from statsmodels.distributions.copula import api as sm
from statsmodels.distributions.copula.depfunc_ev import HR
from threadpoolctl import threadpool_limits

import pointproc as pp
from examples.benchmarks.timing import header, row
from tests.copulas.textbook import build

try:
    import openturns as ot
    import pyvinecopulib as pv
except ImportError:
    ot = pv = None

POINTS, JOBS = 50_000, ("cdf", "pdf", "draws")
# The first parameters of the first six families make the headline table.
PARAMETERS = {
    "Gaussian": [(0.5,), (-0.95,), (-0.4,), (0.1,), (0.99,)],
    "Student": [
        *[(0.5, 4), (-0.8, 3), (0.1, 10), (0.95, 30), (0.3, 1), (-0.3, 2)],
        *[(0.5, 4.5), (-0.9, 2.5), (0.9, 17.3)],
    ],
    "Clayton": [(2,), (-0.4,), (0.2,), (15,)],
    "Gumbel": [(2,), (1.1,), (12,)],
    "Frank": [(5,), (-12,), (0.5,), (30,)],
    "Joe": [(2,), (1.1,), (12,)],
    "AMH": [(0.5,), (-0.9,)],
    "FGM": [(0.5,)],
    "Plackett": [(4,), (0.1,)],
    "Galambos": [(1,), (5,)],
    "HuslerReiss": [(1,), (5,)],
    "MarshallOlkin": [(0.3, 0.5)],
}
LAWS = (*PARAMETERS, "SklarLaw")
OPENTURNS = {  # its JoeCopula is another family than ours
    "Gaussian": "NormalCopula",
    "AMH": "AliMikhailHaqCopula",
    "FGM": "FarlieGumbelMorgensternCopula",
    **{
        name: f"{name}Copula"
        for name in (
            "Student",
            "Clayton",
            "Gumbel",
            "Frank",
            "Plackett",
            "Galambos",
            "MarshallOlkin",
        )
    },
}
STATSMODELS = {
    "Gaussian": sm.GaussianCopula,
    "Student": sm.StudentTCopula,
    "Clayton": sm.ClaytonCopula,
    "Gumbel": sm.GumbelCopula,
    "Frank": sm.FrankCopula,
    "HuslerReiss": lambda theta: sm.ExtremeValueCopula(HR(), args=(1 / theta,)),
}


def in_openturns(family, values):
    arguments = list(map(float, values))
    if family in ("Gaussian", "Student"):
        rho, *df = arguments
        arguments = [*df, ot.CorrelationMatrix(2, [1, rho, rho, 1])]
    return getattr(ot, OPENTURNS[family])(*arguments)


def peers(family, values):
    """Return each peer's cdf, pdf and sampler, with the form in which it likes its points."""
    found = []
    with suppress(AttributeError, RuntimeError):  # it lacks the family, or these parameters
        kind, column = getattr(pv.BicopFamily, family.lower()), np.array([values], dtype=float).T
        peer = pv.Bicop(kind, parameters=column)
        found.append((peer.cdf, peer.pdf, peer.sample, np.asfortranarray))
    if family in OPENTURNS:
        peer = in_openturns(family, values)
        found.append((peer.computeCDF, peer.computePDF, peer.getSample, ot.Sample))
    with suppress(KeyError, ValueError):
        peer = STATSMODELS[family](*map(float, values))
        found.append((peer.cdf, peer.pdf, peer.rvs, np.asarray))
    return found


def cpu_time(job, runs=2, least=0.001):
    """Return the least CPU time of a call, from runs that are long enough for the clock."""
    times = []
    while len(times) < runs and sum(times) < 0.05:
        start, calls = time.process_time(), 0
        while not calls or time.process_time() - start < least:
            for _ in range(1 + calls):
                job()
            calls += 1 + calls
        times.append((time.process_time() - start) / calls)
    return min(times)


def speed(ours, theirs, size):
    """Return our speed over the fastest peer's. Each is a function from a size to a call."""
    few, guesses = min(size, 200), []
    for peer in theirs:
        with suppress(NotImplementedError, TypeError, ValueError, RuntimeError):
            # The difference leaves out the fixed cost of a call.
            one, many = (cpu_time(peer(n)) for n in (min(few, 2), few))
            guesses.append((many + max(many - one, 0) * (size - few) / few, peer))
    if not guesses:
        return np.nan
    # A peer that is far behind on a few points is not run on all, nor one that would take seconds.
    least = min(guess for guess, _ in guesses)
    close = [peer(size) for guess, peer in guesses if guess < min(5 * least, 0.5)]
    # Taking turns keeps a change in the machine's load from favouring either side.
    turns = [[cpu_time(job) for job in (ours(size), *close)] for _ in range(3)]
    mine, *times = np.min(turns, axis=0)
    return min(times, default=least) / mine


def on_points(function, points, form=np.asarray):
    return lambda size: partial(function, form(points[:size]))


def drawing(function):
    return lambda size: partial(function, size)


@np.errstate(all="ignore")
def speeds(law, others, points, sizes):
    """Return the ratios for the cdf, the density and draws. A peer must agree with us to count."""
    ratios, few = [], points[:200]
    for k, ours in enumerate([law.cdf, law.pdf] if law.has_density else [law.cdf]):
        theirs = []
        for *functions, form in others:
            with suppress(NotImplementedError, TypeError, ValueError, RuntimeError):
                if np.allclose(np.ravel(functions[k](form(few))), ours(few), 0.02, 1e-3):
                    theirs.append(on_points(functions[k], points, form))
        ratios.append(speed(on_points(ours, points), theirs, sizes[k]))
    ours = drawing(partial(law.sample, rng=np.random.default_rng(0)))
    draws = speed(ours, [drawing(peer[2]) for peer in others], sizes[2])
    return [*ratios, *[np.nan] * (2 - len(ratios)), draws]


def shown(ratios):
    return ["" if np.isnan(x) else f"{float(f'{x:.2g}'):,g}" for x in ratios]


def with_margins(family, values, size):
    """Return a copula with a normal and an exponential margin, its peers, and points."""
    margins = [stats.norm(), stats.expon()]
    law = pp.SklarLaw(getattr(pp.copulas, family)(*values), margins)
    first = ot.JointDistribution([ot.Normal(), ot.Exponential()], in_openturns(family, values))
    second = sm.CopulaDistribution(STATSMODELS[family](*values), margins)
    others = [
        (first.computeCDF, first.computePDF, first.getSample, ot.Sample),
        (second.cdf, second.pdf, second.rvs, np.asarray),
    ]
    return law, others, law.sample(size, rng=0)


def table(cases):
    """Print a row for each case, and return the ratios."""
    header("Law", *JOBS, "cdf, 1 point", "pdf, 1 point", "100 draws")
    rows = []
    for name, *case in cases:
        rows.append([*speeds(*case, [len(case[-1])] * 3), *speeds(*case, [1, 1, 100])])
        row(name, *shown(rows[-1]))
    row("Geometric mean", *shown(stats.gmean(rows, nan_policy="omit")))
    return np.array(rows)


def compare(size, families):
    ot.Log.Show(ot.Log.NONE)
    ot.TBB.SetThreadsNumber(1)
    u = np.random.default_rng(0).random((size, 2))
    cases = [(name, x) for name in PARAMETERS if name in families for x in PARAMETERS[name]]
    if cases:
        ratios = table(
            (
                f"`{name}({', '.join(map(str, x))})`",
                getattr(pp.copulas, name)(*x),
                peers(name, x),
                u,
            )
            for name, x in cases
        )
    if set(families) >= set(names := list(PARAMETERS)[:6]):
        first = ratios[[cases.index((name, PARAMETERS[name][0])) for name in names], :3]
        header("", *names)
        for job, cells in zip(JOBS, first.T, strict=True):
            row(job, *shown(cells))
        print(f"\nGeometric mean: {stats.gmean(first, axis=None):.1f}")
    if "SklarLaw" in families:
        joined = [("Gaussian", (0.5,)), ("Clayton", (2.0,)), ("Gumbel", (2.0,))]
        table((f"`{name}` with margins", *with_margins(name, x, size)) for name, x in joined)


def main(size=POINTS, families=LAWS):
    if ot is None:
        print("The peers are missing, so nothing is timed: pip install 'pointproc[bench]'")
    else:
        with threadpool_limits(1):
            compare(size, families)
    cases = json.loads((Path(__file__).parents[2] / "tests/reference/joint_tails.json").read_text())
    errors = [
        build(x).log_mass(x["corner"], np.where(x["corner"], -1, 1) * x["x"]) - x["log_p"]
        for x in cases
    ]
    print(f"\nWorst relative error in {len(cases)} corners: {np.abs(errors).max():.1e}")


if __name__ == "__main__":
    main(families=sys.argv[1:] or LAWS)
