"""Measure the size and power of every test that the library offers."""

import time
from functools import partial

import numpy as np
from scipy import stats
from tqdm import trange

import pointproc as pp
from examples.benchmarks.timing import header, row, seconds
from pointproc.diagnostics import check_model, time_change
from tests.testing.test_check_compensator import TRUE, WRONG

rng = np.random.default_rng(0)
FGM, Clayton = pp.copulas.FGM, pp.copulas.Clayton


def share(most, name, trials, event):
    trials = min(trials, most)
    hits = sum(bool(event()) for _ in trange(trials, delay=2, leave=False))
    low, high = stats.binomtest(hits, trials).proportion_ci()
    row(name, f"{trials:,}", f"{hits / trials:.3f}", f"{low:.3f} to {high:.3f}")


def rejects(truth, model, n, simulations):
    truth, model = pp.as_law(truth), pp.as_law(model)
    return lambda: (
        check_model(truth.sample(n, rng=rng), model, simulations=simulations, rng=rng).pvalue
        <= 0.05
    )


def fails(check, *arguments):
    try:
        check(*arguments, rng=rng)
    except AssertionError:
        return True
    return False


def model_checks(share):
    header("Rejections at level 0.05", "Trials", "Rate", "95% interval")
    gamma = pp.as_law(stats.gamma(2))
    share(
        "size: `check_model`, gamma(2), n = 50, 19 simulations", 4000, rejects(gamma, gamma, 50, 19)
    )
    share(
        "size: `check_model`, FGM(0.5), n = 50, 19 simulations",
        4000,
        rejects(FGM(0.5), FGM(0.5), 50, 19),
    )
    share(
        "size: `time_change`, gamma(2), n = 50",
        4000,
        lambda: time_change(gamma.sample(50, rng=rng), gamma).pvalue <= 0.05,
    )
    share(
        "power: Clayton(1) against independence, n = 100",
        100,
        rejects(Clayton(1), FGM(0), 100, 199),
    )
    share("power: FGM(0.5) against independence, n = 500", 100, rejects(FGM(0.5), FGM(0), 500, 199))
    share(
        "power: Clayton(0.5) against FGM(0.9), n = 500",
        100,
        rejects(Clayton(0.5), FGM(0.9), 500, 199),
    )


def false_alarms(share):
    header("False alarms", "Trials", "Rate", "95% interval")
    limit, sets = pp.PoissonLimit(stats.beta(2, 1), 0), [pp.Box(1), pp.Box(2) - pp.Box(1)]
    share(
        "`study`", 1000, lambda: not pp.study(lambda n: limit, limit, sets, [10], rng=rng).confirmed
    )
    cases = [TRUE[name] for name in ("huge", "thinned", "mixed", "limit", "moved", "tail")]
    share(
        "`check_compensator`",
        600,
        lambda: fails(pp.testing.check_compensator, *cases[rng.integers(6)]),
    )
    share(
        "`check_filtration`", 200, lambda: fails(pp.testing.check_filtration, *TRUE["joint"][::2])
    )
    share("`check_law`", 200, lambda: fails(pp.testing.check_law, stats.beta(0.5, 2)))


def check_times(most):
    header("Checks of compensators", "Count", "Judged rightly", "Median time", "Longest")
    for name, cases in [("true", TRUE), ("planted wrong", WRONG)]:
        verdicts, times = [], []
        for case in list(cases.values())[:most]:
            start = time.perf_counter()
            verdicts.append(fails(pp.testing.check_compensator, *case[:3]) == (cases is WRONG))
            times.append(time.perf_counter() - start)
        row(name, len(times), sum(verdicts), seconds(np.median(times)), seconds(max(times)))


def main(most=4000):
    """No row takes more than ``most`` trials."""
    check_times(most)
    false_alarms(partial(share, most))
    model_checks(partial(share, most))


if __name__ == "__main__":
    main()
