import numpy as np
import pytest
import sympy as sp
from hypothesis import Phase, find, given, settings
from scipy import stats

import pointproc as pp
from pointproc import testing
from pointproc.testing import check_law
from tests.helpers import SQUARE, x, y


@pytest.mark.slow
@given(testing.laws())
def test_every_generated_law_passes(law):
    assert check_law(law) is None


@pytest.mark.slow
@pytest.mark.parametrize(
    "law", [pp.CdfLaw(sp.Min(x, y), SQUARE), pp.copulas.Clayton(50), stats.rice(1)]
)
def test_awkward_laws_pass(law):
    assert check_law(law) is None


class Square(pp.Law):
    """The law with distribution function y**2, correctly."""

    support = ((0, 1),)

    def log_box(self, at, low, high):
        with np.errstate(divide="ignore"):
            return np.log((high - low) * (2 * np.asarray(at) + low + high))[:, 0]


class Subtracting(Square):
    def log_box(self, at, low, high):
        with np.errstate(divide="ignore"):
            return np.log((at + high) ** 2 - (at + low) ** 2)[:, 0]


class NotAdditive(Square):
    def log_box(self, at, low, high):
        return 1.001 * super().log_box(at, low, high)


class WrongDensity(Square):
    def logpdf(self, points):
        return np.log(3 * points[:, 0] ** 2)

    def draw(self, *arguments):
        return Square().draw(*arguments)


class WrongDraws(Square):
    def draw_anywhere(self, size, rng):
        return rng.beta(2.5, 1, (size, 1))


class WrongBoxDraws(Square):
    def draw(self, at, low, high, size, rng):
        return rng.uniform(low, high, (size, 1))

    def draw_anywhere(self, size, rng):
        return rng.beta(2, 1, (size, 1))


class WrongRate(Square):
    def derive_rate(self, at, orthant):
        return pp.as_law(stats.uniform()).rate(at, orthant)


def test_a_correct_subclass_passes():
    assert check_law(Square()) is None


@pytest.mark.parametrize(
    ("kind", "broken"),
    [
        (Subtracting, "relative accuracy"),
        (NotAdditive, "sample|additivity"),
        (WrongDensity, "density"),
        (WrongDraws, "sample"),
        (WrongBoxDraws, "draws from a box"),
        (WrongRate, "rate"),
    ],
)
def test_broken_laws_fail(kind, broken):
    with pytest.raises(AssertionError, match=f"({broken}) fails"):
        check_law(kind())


@given(testing.increments(max_side=3), testing.boxes(orthant=(1, -1)))
def test_generated_sets_have_volume_and_keep_their_bounds(region, box):
    assert 0 < region.volume <= 3**region.dim
    assert list(box.reach) == [(1, -1)]


def simplest(strategy):
    """Leave out the phase that explains a finding: it traces SymPy through hundreds of laws."""
    phases = [Phase.generate, Phase.shrink]
    return find(strategy, lambda _: True, settings=settings(phases=phases))


def test_strategies_shrink_to_plain_cases():
    assert simplest(testing.boxes()) == pp.Box(1)
    assert simplest(testing.laws()) == pp.as_law(stats.uniform())
    assert simplest(testing.copulas()) == pp.copulas.FGM(0)
