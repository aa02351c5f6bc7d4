import itertools

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointproc.copulas import FGM, Clayton
from tests.helpers import assert_fills_box, close, close_log, reference

FAMILIES = {"fgm": FGM, "clayton": Clayton}
TAILS = [case for case in reference("joint_tails") if case["family"] in FAMILIES]


def build(case):
    extra = {"dim": case["dim"]} if case["dim"] > 2 else {}
    return FAMILIES[case["family"]](**case["params"], **extra)


def clayton(theta):
    return lambda *u: np.maximum(sum(x**-theta for x in u) - len(u) + 1, 0) ** (-1 / theta)


@pytest.mark.parametrize("case", TAILS, ids=lambda case: f"{case['family']}{case['corner']}")
def test_reference_corners(case):
    offset = np.where(case["corner"], -1, 1) * np.array(case["x"])
    assert build(case).log_mass(case["corner"], offset) == close_log(case["log_p"])


@given(
    theta=st.sampled_from([1e-9, 0.3, 2, 40]),
    at=st.tuples(*[st.sampled_from([0.125, 0.5, 0.9375])] * 2),
    sides=st.tuples(*[st.floats(-100, -1.3)] * 2),
    signs=st.tuples(*[st.sampled_from([1, -1])] * 2),
)
def test_clayton_boxes_agree_with_inclusion_exclusion(theta, at, sides, signs):
    offset = signs * 10 ** np.array(sides)
    with mpmath.workdps(400):
        mass = sum(
            (-1) ** (i + j)
            * clayton(mpmath.mpf(theta))(
                at[0] + i * mpmath.mpf(offset[0]), at[1] + j * mpmath.mpf(offset[1])
            )
            for i, j in itertools.product((0, 1), repeat=2)
        )
        assert Clayton(theta).log_mass(at, offset) == close_log(mpmath.log(abs(mass)))


@pytest.mark.parametrize(
    ("copula", "corner", "cdf"),
    [
        (FGM(-1), (1, 1), lambda u, v: u * v * (1 - (1 - u) * (1 - v))),
        (Clayton(2), (1, 1), clayton(2.0)),
        (Clayton(2), (1e-30, 3e-30), lambda u, v: 1e30 * clayton(2.0)(u, v)),
        (Clayton(60), (0.7, 0.9), clayton(60.0)),
        (Clayton(0.5, dim=3), (0.2, 0.6, 1), clayton(0.5)),
        (Clayton(-0.6), (1, 1), clayton(-0.6)),
        (Clayton(0), (1, 1), np.multiply),
    ],
)
def test_draws_below_a_point(copula, corner, cdf):
    draws = copula.sample_box(np.zeros(len(corner)), corner, 8000, rng=0)
    assert_fills_box(draws, cdf, corner)


def test_clayton_draws_at_its_other_corners():
    upper = Clayton(3).sample_box((1, 1), (-1e-100, -1e-100), 8000, rng=0)
    assert_fills_box(upper / -1e-100, np.multiply, (1, 1))
    mixed = Clayton(3).sample_box((0, 1), (1e-100, -1e-100), 8000, rng=0)
    assert_fills_box(np.abs(mixed) / 1e-100, lambda s, t: s**4 * t, (1, 1))


def test_strong_and_weak_dependence():
    assert Clayton(200).cdf((0.01, 0.01)) == close(0.00996540262828, 1e-11)
    assert Clayton(1e-13).cdf((0.2, 0.6)) == close(0.12, 1e-12)


@pytest.mark.parametrize("copula", [FGM(1), Clayton(5), Clayton(-0.5), Clayton(0)], ids=str)
def test_margins_are_uniform(copula):
    assert copula.cdf([(0.3, 0), (0.3, 1), (1, 0.8), (1, 1)]) == close([0, 0.3, 0.8, 1])


def test_densities():
    assert FGM(0.5).pdf([(0.2, 0.9), (0, 0)]) == close([1 - 0.5 * 0.6 * 0.8, 1.5])
    assert Clayton(1).pdf([(0.5, 0.25), (0, 0.5)]) == close([2 * 0.125 / 0.625**3, 0])


@pytest.mark.parametrize(
    "attempt", [lambda: FGM(1.1), lambda: Clayton(-0.6, dim=3), lambda: FGM(0).cdf((2, 0.5))]
)
def test_values_out_of_range(attempt):
    with pytest.raises(ValueError, match="must"):
        attempt()
