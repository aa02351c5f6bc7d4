"""A fitted joint tail, against its own law's exact masses and against known laws."""

import numpy as np
import pytest

import pointproc as pp
from pointproc.errors import AccuracyError, NoFit
from pointproc.extremes import fit_joint
from pointproc.extremes.joint.censored import FAMILIES, Corners
from tests.helpers import assert_mean, close, x, y

C, ENDLESS = pp.copulas, (np.inf, np.inf)


def where(condition):
    return pp.Where(condition, (x, y))


def exponential(copula, n=5000):
    return -np.log1p(-copula.sample(n, rng=0))


@pytest.fixture(scope="module")
def found():
    return fit_joint(exponential(C.Gumbel(2)))


@pytest.mark.parametrize(
    "family", [*FAMILIES[:4], FAMILIES[9], *FAMILIES[-4:]], ids=lambda family: family.name
)
@np.errstate(all="ignore")
def test_each_family_has_its_copulas_corner(family):
    s, t = np.array([[0.1, 0.1], [1e-6, 1e-4], [1e-3, 1e-9]]).T
    exact = family.copula(0.4).mass((1, 1), -np.c_[s, t])
    assert family.both(Corners(s, t), 0.4) == close(exact, 2e-3)


def test_probabilities_are_the_laws_masses(found):
    law, both = found.law, pp.increment((8, 7), ENDLESS)
    assert found.probability(both).estimate == close(law.mass((8, 7), ENDLESS), 0.005)
    assert found.probability(~pp.Box((8, 7))).estimate == close(1 - law.cdf((8, 7)), 0.005)
    small = pp.increment((6, 6), (6.001, 6.002))
    assert found.probability(small).estimate == close(law.mass((6, 6), (0.001, 0.002)), 0.005)
    left = np.arange(200) * 0.08
    low, high = np.c_[left, 15.96 - left], np.c_[left + 0.08, np.full(200, np.inf)]
    stairs = np.exp(law.log_masses(law.centre((0, 0)), pp.geometry.Rectangles(low, high))).sum()
    stairs += law.mass((16, 0), ENDLESS)
    assert found.probability(where(x + y > 16)).estimate == close(stairs, 0.01)


def test_intervals_hold_the_truth(found):
    """Each 99% interval misses with a chance of about 0.01."""
    truth = C.Gumbel(2).mass((1, 1), -np.exp([-8.0, -8.0]))
    low, high = found.probability(where((x > 8) & (y > 8))).confidence_interval(0.99)
    assert truth / 10 < low < truth < high < 10 * truth
    low, high = found.probability(where(y > 8), given=where(x > 8)).confidence_interval(0.99)
    assert low < truth * np.exp(8) < high


def test_the_body_is_counted(found):
    inside = (exponential(C.Gumbel(2)) <= 1).all(axis=1).mean()
    event = found.probability(pp.Box((1, 1)))
    assert event.estimate == close(inside)
    low, high = event.confidence_interval()
    assert high - low == close(2 * 1.96 * np.sqrt(inside * (1 - inside) / 5000), 0.15)


def test_conditions_and_their_draws(found):
    law, high = found.law, pp.increment((0, 7), ENDLESS)
    slab = law.mass((8, 7), (1e-6, np.inf)) / law.mass((8, 0), (1e-6, np.inf))
    assert found.probability(high, given=(8, None)).estimate == close(slab, 1e-4)
    assert_mean(found.sample(4000, given=(8, None), rng=0)[:, 1] > 7, slab)
    slab = law.mass((7, 8), (np.inf, 1e-6)) / law.mass((0, 8), (np.inf, 1e-6))
    assert_mean(found.sample(4000, given=(None, 8), rng=0)[:, 0] > 7, slab)
    beyond = law.mass((8, 7), ENDLESS) / law.mass((8, 0), ENDLESS)
    draws = found.sample(4000, given=pp.increment((8, 0), ENDLESS), rng=0)
    assert draws[:, 0].min() > 8
    assert_mean(draws[:, 1] > 7, beyond)


def test_a_return_curve_has_its_probability(found):
    curve = found.return_curve(100, per_year=1000)
    for point in curve.points[::8]:
        assert found.law.mass(point, ENDLESS) == close(1e-5, 2e-3)
    low, high = curve.confidence_interval()
    assert ((low <= curve.points + 1e-9) & (curve.points <= high + 1e-9)).all()
    assert low[20, 0] < np.log((2 - np.sqrt(2)) * 1e5) < high[20, 0]
    assert len(curve.plot().patches) == 1


def test_lower_tails_and_units(found):
    turned = fit_joint(exponential(C.Gumbel(2)) * [-1000, 1], at=(0, 1))
    expected = found.probability(pp.increment((8, 7), ENDLESS))
    event = turned.probability(pp.increment((-8000, 7), (-np.inf, np.inf)))
    assert event.confidence_interval() == close(expected.confidence_interval(), 1e-3)
    assert turned.law.mass((-8000, 7), (-np.inf, np.inf)) == close(expected.estimate, 0.005)


def test_dry_days_stay_atoms():
    rain = (exponential(C.Gumbel(2), 3650) - 3).clip(0)
    found = fit_joint(rain)
    assert found.law.margins[0].cdf(0) == pytest.approx((rain[:, 0] == 0).mean(), abs=1e-3)
    seen = ((rain[:, 0] <= 0) & (rain[:, 1] > 0)).mean()
    assert found.probability(where((x <= 0) & (y > 0))).estimate == close(seen, 0.2)
    assert found.probability(where(x < 0)).estimate == 0
    assert found.sample(200, given=where(y > 0.1), rng=0)[:, 0].min() == 0


def test_repeated_rows_widen_the_interval():
    copies, event = np.repeat(exponential(C.Gaussian(0.5), 1500), 4, axis=0), ~pp.Box((7, 7))
    plain, wide = (
        np.ptp(fit_joint(copies, rows=rows).probability(event).log_confidence_interval())
        for rows in ("independent", "auto")
    )
    assert wide > 1.5 * plain


def test_refusals(found):
    rng = np.random.default_rng(0)
    sample = rng.exponential(size=(20_000, 2))
    is_shared = sample[:, 0] > 6
    sample[:, 1] = np.where(is_shared, sample[:, 0], sample[:, 1] % 6)
    with pytest.raises(NoFit, match="no family describes"):
        fit_joint(sample)
    with pytest.raises(ValueError, match="two columns"):
        fit_joint(rng.random((100, 3)))
    with pytest.raises(ValueError, match="the model holds beyond"):
        found.sample(1, given=(0.5, None))
    with pytest.raises(ValueError, match="longer period"):
        found.return_curve(5)
    with pytest.raises(AccuracyError, match="too thin"):
        found.probability(where((abs(x - y) < 1e-3) & (x > 4)))


def test_a_likely_event_is_one_less_its_complement(found):
    solvent, ruined = (found.probability(where(c)).estimate for c in (x + y < 18, x + y > 18))
    assert 1 - solvent == close(ruined, 1e-3)
    assert found.probability(where(x > -1)).estimate == 1


def test_the_tail_that_was_not_fitted_is_not_certain(found):
    low, high = found.probability(where(x < -1)).confidence_interval()
    assert low < 1e-6 < 1e-4 < high
