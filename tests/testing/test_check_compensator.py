import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import pointproc as pp
from pointproc import testing
from pointproc.testing import check_compensator, check_filtration
from tests.helpers import x

NORMAL = stats.norm()
LINE = pp.SingleJumpProcess(NORMAL, at=0.5)
FIVE = pp.EmpiricalPointProcess(NORMAL, 5, at=0.5)
PLANE = pp.SingleJumpProcess(pp.ProductLaw([stats.uniform()] * 2))
DEPENDENT = pp.SingleJumpProcess(pp.copulas.FGM(0.5), at=(0.4, 0.5))
POISSON = pp.PoissonProcess(stats.expon(), 6)
JOINT = pp.JointFiltration([LINE], 1)
THINNED = pp.thin(FIVE, lambda z: 1 / (1 + z**2))
BOTH = pp.superpose(LINE, LINE)
HUGE = pp.PoissonLimit(stats.beta(2, 3), 1).empirical(10**18)


def on_a_line(sample, t, factor=1.0):
    log_future = NORMAL.logsf if t[0] > 0 else NORMAL.logcdf
    return (log_future(0.5) - log_future(0.5 + pp.meet(sample - 0.5, factor * t))).sum()


def margins(sample, t):
    return -np.log1p(-np.minimum(sample, t))


def in_the_plane(sample, t):
    return margins(sample, t).prod(axis=1).sum()


def count(sample, t):
    return pp.precedes(sample, t).sum()


def blend(right, wrong, share):
    return lambda sample, t: (1 - share) * right(sample, t) + share * wrong(sample, t)


TRUE = {
    "line": (LINE, on_a_line, None),
    "five": (FIVE, on_a_line, None),
    "plane": (PLANE, in_the_plane, None),
    "poisson": (POISSON, lambda sample, t: 6 * stats.expon.cdf(t[0]), None),
    "superposed": (BOTH, on_a_line, None),
    "joint": (LINE, pp.StarCompensator(LINE, JOINT), JOINT),
    **{
        name: (process, pp.StarCompensator(process), None)
        for name, process in {
            "dependent": DEPENDENT,
            "pole": pp.SingleJumpProcess(pp.copulas.Clayton(2)),
            "normal": pp.EmpiricalPointProcess(
                stats.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]]), 3
            ),
            "outside": pp.EmpiricalPointProcess(stats.uniform(2), 3),
            "tail": pp.EmpiricalPointProcess(stats.t(3), 4, np.inf),
            "huge": HUGE,
            "limit": pp.PoissonLimit(pp.copulas.Clayton(1), (0, 0)),
            "thinned": THINNED,
            "mixed": pp.superpose(FIVE, POISSON, THINNED),
            "moved": pp.transform(FIVE, {x: -(x**3)}),
        }.items()
    },
}

WRONG = {
    "the mean": (LINE, lambda sample, t: LINE.mean(pp.Box(t)), None, "locality"),
    "the mean, for five": (FIVE, lambda sample, t: FIVE.mean(pp.Box(t)), None, "locality"),
    "N itself": (PLANE, PLANE, None, "predictability"),
    "N itself, for Poisson": (POISSON, POISSON, None, "predictability"),
    "zero": (PLANE, lambda sample, t: 0.0, None, "mean"),
    "wrong orthant": (LINE, lambda sample, t: on_a_line(sample, -t), None, "locality"),
    "joint for minimal": (LINE, pp.StarCompensator(LINE, JOINT), None, "locality"),
    "minimal for joint": (LINE, on_a_line, JOINT, "predictability"),
    "no denominator": (PLANE, lambda sample, t: np.minimum(sample, t).prod(), None, "mean"),
    "sum of margins": (PLANE, lambda sample, t: margins(sample, t).sum(), None, "locality|mean"),
    "1% too large": (DEPENDENT, 1.01 * pp.StarCompensator(DEPENDENT), None, "mean"),
    "1% too small, for five": (FIVE, 0.99 * pp.StarCompensator(FIVE), None, "mean"),
    "1% too large, for 10^18": (HUGE, 1.01 * pp.StarCompensator(HUGE), None, "mean"),
    "1% too large, for Poisson": (POISSON, 1.01 * pp.StarCompensator(POISSON), None, "mean"),
    "0.1% too large": (PLANE, lambda sample, t: 1.001 * in_the_plane(sample, t), None, "mean"),
    "1% in the scale": (LINE, lambda sample, t: on_a_line(sample, t, 1.01), None, "fails"),
    "2% of N": (PLANE, blend(in_the_plane, count, 0.02), None, "predictability"),
    "2% of the mean": (
        PLANE,
        blend(in_the_plane, lambda sample, t: t.prod(), 0.02),
        None,
        "locality",
    ),
    "another law": (
        DEPENDENT,
        pp.StarCompensator(pp.SingleJumpProcess(pp.copulas.FGM(0.4), at=(0.4, 0.5))),
        None,
        "mean",
    ),
    "no strips": (
        PLANE,
        lambda sample, t: in_the_plane(sample, t) * (len({*(sample[0] > t)}) == 1),
        None,
        "fails",
    ),
    "one point only": (FIVE, lambda sample, t: on_a_line(sample[:1], t), None, "fails"),
    "not thinned": (THINNED, pp.StarCompensator(FIVE), None, "mean"),
    "the mean, superposed": (BOTH, lambda sample, t: BOTH.mean(pp.Box(t)), None, "locality"),
    "looks ahead": (POISSON, lambda sample, t: stats.expon.cdf(t[0]) * len(sample), None, "fails"),
}


@pytest.mark.parametrize("name", TRUE)
def test_true_compensators_pass(name):
    assert check_compensator(*TRUE[name]) is None


@pytest.mark.parametrize("name", WRONG)
def test_wrong_compensators_fail(name):
    *arguments, broken = WRONG[name]
    with pytest.raises(AssertionError, match=broken) as failure:
        check_compensator(*arguments)
    assert "set: " in str(failure.value)
    assert "sample: [" in str(failure.value)


@pytest.mark.slow
@settings(max_examples=25)
@given(st.data())
def test_every_filtration_of_the_library_passes(data):
    process = data.draw(testing.processes(n=st.sampled_from([1, 3])))
    assert check_filtration(process, data.draw(testing.filtrations(process))) is None


class WrongRisk(pp.MinimalFiltration):
    def log_risk(self, process, u):
        return 1.1 * super().log_risk(process, u)


class Lingering(pp.MinimalFiltration):
    def exits(self, process, drawn, orthant):
        return 1.1 * super().exits(process, drawn, orthant)


class WrongShortcut(pp.MinimalFiltration):
    def hazard(self, process, orthant):
        return super().hazard(pp.SingleJumpProcess(stats.norm(0.01), 0.5), orthant)


@pytest.mark.parametrize(
    ("filtration", "broken"),
    [(WrongRisk(), "log_risk"), (Lingering(), "exits"), (WrongShortcut(), "hazard")],
)
def test_broken_filtrations_fail(filtration, broken):
    with pytest.raises(AssertionError, match=f"{broken} fails"):
        check_filtration(LINE, filtration)


def test_a_candidate_that_gives_nan_is_an_error():
    with pytest.raises(ValueError, match="NaN"):
        check_compensator(LINE, lambda sample, t: np.nan)
