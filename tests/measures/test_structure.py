"""Quadrature must see every step, window and narrow peak. The right values are closed forms."""

from contextlib import suppress

import numpy as np
import pytest
import sympy as sp
from scipy import special, stats

import pointproc as pp
from tests.helpers import SQUARE, assert_uniform, close, x, y

R, INF = sp.Rational, np.inf
HOUR = sp.Mod(x, 24)
FLAT = pp.PoissonProcess.from_intensity(1, {x: (0, sp.oo)})
PLANE = pp.PoissonProcess.from_intensity(1, {x: (0, sp.oo), y: (0, sp.oo)})


def rush(hour):
    return sp.Piecewise((10, (hour >= 8) & (hour < 9)), (1, True))


def total(rate, stop, start=0):
    return pp.PoissonProcess.from_intensity(rate, {x: (start, stop)}).mean(pp.Box(stop))


@pytest.mark.parametrize("days", [1, 30, 365])
@pytest.mark.parametrize(
    "hour", [HOUR, x - 24 * sp.floor(x / 24), 24 * sp.frac(x / 24), sp.Mod(sp.floor(x), 24)]
)
def test_a_daily_rush_hour(hour, days):
    assert total(rush(hour), 24 * days) == close(33 * days)


def test_a_year_of_hourly_steps_in_time_stamps():
    start, year = 1_699_920_000, 365 * 86400
    rate = 1 + sp.floor(sp.Mod(x, 86400) / 3600)
    assert total(rate, start + year, start) == close(12.5 * year)


@pytest.mark.parametrize(
    ("rate", "stop", "expected"),
    [
        (sp.Piecewise((50, sp.sin(x) > sp.cos(R(1, 100))), (0, True)), 200 * np.pi, 100),
        (sp.Max(0, sp.sin(x)), 2000 * np.pi, 2000),
        (1 + sp.exp(-(10**4) * (HOUR - 8) ** 2), 2400, 2400 + np.sqrt(np.pi)),
        (1 + 10**3 / sp.cosh(10**4 * (x - R(33, 10))) ** 2, 10, 10.2),
        (1 + sp.tanh(10**4 * (x - 3)) - sp.tanh(10**4 * (x - R(301, 100))), 50, 50.02),
        (1 + x * sp.exp(-x), 10**6, 10**6 + 1),
        (1 + 10**15 * sp.exp(-(10**15) * abs(x - 5)), 9, 11),
        (
            sp.Piecewise((1, abs(x * sp.exp(x) - 3) < R(1, 1000)), (0, True)),
            20,
            float(sp.LambertW(3.001) - sp.LambertW(2.999)),
        ),
        (sp.floor(sp.sqrt(x)), 400, sum(k * (2 * k + 1) for k in range(20))),
        (2 ** -sp.floor(x), INF, 2),
        (sp.exp(-x) * (1 + sp.sin(x)), INF, 1.5),
        (
            sp.exp(-x / 24) * rush(HOUR),
            INF,
            24 + 216 * (np.exp(-1 / 3) - np.exp(-3 / 8)) / (1 - np.exp(-1)),
        ),
    ],
)
def test_features_that_fall_between_nodes(rate, stop, expected):
    assert total(rate, stop) == close(expected)


@pytest.mark.parametrize(
    "rate", [sp.sinc(x) ** 2, sp.Piecewise((1, sp.frac(x) < R(1, 1000)), (0, True)) / (1 + x) ** 2]
)
def test_endless_structure_that_matters_is_refused(rate):
    with pytest.raises(pp.AccuracyError):
        total(rate, INF)


def test_steps_in_draws_and_in_many_boxes():
    N = pp.PoissonProcess.from_intensity(rush(HOUR), {x: (0, 8760)})

    def cumulative(t):
        return t + 9 * (t // 24 + np.clip(t % 24 - 8, 0, 1))

    assert_uniform(cumulative(N.sample(pp.Box(8760), rng=0).points) % 33 / 33)
    t = np.r_[np.random.default_rng(0).uniform(0, 8760, 3000), 8, 9, 33, 8760]
    assert pp.StarCompensator(N).observe([1.0])(t) == close(cumulative(t))


def test_steps_in_the_plane():
    law = pp.DensityLaw(2 * sp.Mod(x + y, 1), SQUARE)
    assert law.mass((0, 0), (0.5, 0.5)) == close(0.25)
    stripes = sp.Piecewise((1, sp.frac(10 * x) < R(1, 100)), (0, True)) * (x + y)
    expected = sum(((k / 10 + 0.001) ** 2 - (k / 10) ** 2) / 2 + 0.0005 for k in range(10))
    assert pp.PoissonProcess.from_intensity(stripes, SQUARE).mean(pp.Box((1, 1))) == close(expected)


def test_a_histogram():
    H = stats.rv_histogram(
        np.histogram(np.random.default_rng(0).lognormal(size=1000), 100), density=False
    )
    law, t = pp.as_law(H), np.linspace(0.2, 15, 50)
    assert law.cdf(t) == close(H.cdf(t))
    assert law.mass(5, INF) == close(H.sf(5))
    assert float(law.rate(1, 1).constant) == close(H.pdf(1))
    assert_uniform(H.cdf(law.sample(5000, rng=0)))
    assert pp.integral(x, pp.PoissonProcess(H)).mean(pp.Box(INF)) == close(H.mean())


@pytest.mark.parametrize("start", np.random.default_rng(0).uniform(0, 9.99, 10))
def test_a_function_is_probed_for_a_thousandth_of_an_interval(start):
    def window(z):
        return 1 + 1.0 * ((z[:, 0] > start) & (z[:, 0] < start + 0.01))

    assert pp.integral(window, FLAT).mean(pp.Box(10)) == close(10.01)


@pytest.mark.parametrize("corner", [(1, 1), (200, 1), (3, 40)])
@pytest.mark.parametrize("seed", range(3))
def test_a_function_is_probed_for_a_thousandth_of_a_box(corner, seed):
    side = np.sqrt(np.prod(corner) / 1000)
    low = np.random.default_rng(seed).random(2) * (np.array(corner) - side)

    def square(z):
        return ((low < z) & (z < low + side)).all(axis=1)

    assert pp.thin(PLANE, square).mean(pp.Box(corner)) == close(side**2)


def test_a_function_with_more_steps_than_the_first_probes():
    def rush_hour(z):
        return np.where((z % 24 >= 8) & (z % 24 < 9), 10, 1)

    assert pp.integral(rush_hour, FLAT).mean(pp.Box(87600)) == close(120450)


@pytest.mark.parametrize(
    "window",
    [
        lambda z: 1.0 * ((z[:, 0] > 2) & (z[:, 0] < 2.1)),
        sp.Piecewise((1, (x > 2) & (x < 2.1)), (0, True)),
        (y > 2) & (y < 2.1),
        pp.Box(2.1) - pp.Box(2),
    ],
)
def test_a_window_in_every_form_and_use(window):
    N = pp.EmpiricalPointProcess(stats.expon(), 1000)
    A, expected = pp.Box(10), 1000 * (np.exp(-2) - np.exp(-2.1))
    assert pp.thin(N, window).mean(A) == close(expected)
    assert pp.integral(window, N).mean(A) == close(expected)
    sample = stats.expon.rvs(size=1000, random_state=0)
    assert N.observe(sample).integrate(window) == ((sample > 2) & (sample < 2.1)).sum()
    exposure = (sample.clip(2, 2.1) - 2).sum()
    assert pp.StarCompensator(pp.thin(N, window)).observe(sample)(A) == close(exposure)
    points = pp.thin(N, window).sample(A, rng=0).points
    assert 2 < points.min() < points.max() <= 2.1


def test_a_formula_is_exact_however_small_its_set():
    disc = (x - R(3, 10)) ** 2 + (y - R(6, 10)) ** 2 < R(1, 10**6)
    assert pp.integral(disc, PLANE).mean(pp.Box((5, 5))) == close(np.pi * 1e-6)
    scaled = pp.EmpiricalPointProcess(stats.uniform(), 10**9, at=0.5, scale=1e-9)
    assert pp.integral(abs(x + 3) < 1e-5, scaled).mean(pp.Cube(10)) == close(2e-5)


def test_the_symbols_of_a_formula_must_show_their_axes():
    s, t, t2, r = sp.symbols("s t t2 r")
    for second in y, t2, sp.Lambda((t, r), r), t + 0 * s + s / 10**30:
        assert pp.integral(second, PLANE).mean(pp.Box((1, 3))) == close(4.5)
    reverse = pp.PoissonProcess.from_intensity(1, {y: (0, 9), x: (0, 9)})
    assert pp.integral(x, reverse).mean(pp.Box((1, 3))) == close(4.5)
    with pytest.raises(ValueError, match=r"sympy\.Lambda"):
        pp.integral(r * t, PLANE)


@pytest.mark.parametrize(
    ("rate", "stop", "expected"),
    [
        (1 + sp.sin(x) ** 400, 20 * np.pi, 20 * (np.pi + special.beta(200.5, 0.5))),
        (1 + sp.exp(1000 * (sp.cos(2 * sp.pi * x) - 1)), 365, 365 * (1 + special.i0e(1000))),
        (sp.exp(10**6 * (sp.cos(x - 1) - 1)), 20 * np.pi, 20 * np.pi * special.i0e(1e6)),
    ],
)
def test_a_smooth_peak_in_every_period(rate, stop, expected):
    assert total(rate, stop) == close(expected)


@pytest.mark.parametrize("width", [1, R(1, 1000)])
def test_pulses_far_from_the_centre(width):
    pulse, start = sp.Mod(x, 60) < width, 1_700_000_000
    rate, A = 1 + sp.Piecewise((1000, pulse), (0, True)), pp.increment(start, start + 600)
    assert total(rate, start + 600, start) == close(600 + 10_000 * float(width))
    assert pp.PoissonProcess.from_intensity(rate, {x: (0, sp.oo)}).mean(A) == close(
        600 + 10_000 * float(width)
    )
    assert pp.integral(pulse, FLAT).mean(A) == close(10 * float(width))


def test_pulses_of_a_curved_phase_far_from_zero():
    pulse = sp.Piecewise((1, sp.frac(sp.sqrt(x)) < R(1, 100)), (0, True))
    k = np.arange(40_000, 40_020)
    assert total(pulse, 40_020**2, 40_000**2) == close((k / 50 + 1e-4).sum())


def test_waves_and_steps_at_a_time_stamp():
    wave = pp.PoissonProcess.from_intensity(1 + sp.cos(2 * sp.pi * x), {x: (0, sp.oo)})
    assert wave.mean(pp.increment(1.7e9, 1.7e9 + 0.25)) == close(0.25 + 0.5 / np.pi)
    assert pp.integral(sp.frac(x), FLAT).mean(pp.increment(1.7e12, 1.7e12 + 2.5)) == close(1.125)
    N = pp.SingleJumpProcess(stats.norm(1.7e9, 60))
    assert pp.integral(sp.Mod(x, 60) < 30, N).mean(pp.Box(1.7e9 + 1000)) == close(0.5)


def test_pulses_that_floats_cannot_place_are_refused():
    with pytest.raises(pp.AccuracyError, match="nearer centre"):
        pp.integral(sp.Mod(x, 10**8) < R(1, 1000), FLAT).mean(pp.Box(2e9))


@pytest.mark.slow
def test_thin_smooth_ridges_on_a_background():
    def mean(rate, side=1):
        return pp.PoissonProcess.from_intensity(1 + rate, {x: (0, side), y: (0, side)}).mean(
            pp.Box((1, 1))
        )

    root = np.sqrt(np.pi)
    assert mean(10**4 * sp.exp(-(10**8) * (x - y - R(3, 10)) ** 2)) == close(1 + 0.7 * root)
    ring = sp.sqrt(x**2 + y**2) - R(7, 10)
    with suppress(pp.AccuracyError):
        assert mean(10**4 * sp.exp(-(10**8) * ring**2)) == close(1 + 0.35 * np.pi * root)
    with pytest.raises(pp.AccuracyError, match="ridge"):
        pp.integral(sp.exp(-((x - y - 3) ** 2)), PLANE).mean(pp.Box((1e4, 1e4)))


def test_a_checkerboard():
    is_black = sp.Eq(sp.Mod(sp.floor(x) + sp.floor(y), 2), 0)
    assert pp.integral(is_black, PLANE).mean(pp.Box((9, 9))) == close(41)


def test_a_formula_that_outgrows_floats():
    N = pp.EmpiricalPointProcess(stats.expon(), 10)
    assert pp.integral(sp.exp(R(99, 100) * x), N).mean(pp.Box(INF)) == close(1000)


@pytest.mark.slow
@pytest.mark.parametrize(
    "rate",
    [
        sp.Piecewise((sp.exp(1 / x), y < sp.exp(-1 / x)), (0, True)),
        sp.exp(1 / x - y * sp.exp(1 / x)),
    ],
)
def test_a_strip_too_thin_for_logarithms_is_right_or_refused(rate):
    N = pp.PoissonProcess.from_intensity(rate, {x: (0, 1), y: (0, sp.oo)})
    assert N.mean(pp.increment((0.01, 0), (1, INF))) == close(0.99)
    with suppress(pp.AccuracyError, pp.InfiniteMass):
        assert N.mean(pp.Box((1, INF))) == close(1)


@pytest.mark.parametrize(
    ("variance", "slope"), [(R(1, 500), R(1, 2)), (R(1, 5000), R(3, 10)), (R(1, 50_000), R(7, 10))]
)
@pytest.mark.parametrize("background", [0, 1])
def test_a_road_across_a_region(variance, slope, background):
    road = 100 * sp.exp(-((y - slope * x - R(203, 10)) ** 2) / variance)
    N = pp.PoissonProcess.from_intensity(background + road, {x: (0, 100), y: (0, 100)})
    assert N.mean(pp.Box((100, 100))) == close(
        1e4 * (background + np.sqrt(np.pi * float(variance)))
    )


def test_a_ridge_that_only_its_logarithm_shows():
    class Road(pp.Law):
        support = ((0, 1), (0, 1))

        def logpdf(self, points):
            return stats.norm.logpdf(points[:, 1], 0.203 + points[:, 0] / 2, 3e-4)

    assert Road().mass((0, 0), (1, 1)) == close(1)


@pytest.mark.slow
def test_zones_and_hot_spots():
    def mean(rate):
        return pp.PoissonProcess.from_intensity(rate, {x: (0, 100), y: (0, 100)}).mean(
            pp.Box((100, 100))
        )

    u, v = x - 37, y - 61
    assert mean(sp.Piecewise((10, abs(u) + abs(v) < 5), (1, True))) == close(10450)
    assert mean(1 + 10 * sp.exp(-(u**2 + v**2 + u * v))) == close(1e4 + 20 * np.pi / np.sqrt(3))
    with pytest.raises(pp.AccuracyError, match="slanted"):
        mean(sp.Piecewise((3, sp.Mod(x + y, 10) < 1), (1, True)))


def test_knots_one_float_apart_from_a_far_centre():
    z = (x - 10**6) / 86400
    pulse = sp.Piecewise((10, (z > 0.5) & (z < 0.501)), (1, True))
    law = pp.DensityLaw(pulse / (86400 * sp.Rational(1509, 1000)), {x: (10**6, 10**6 + 129600)})
    assert law.mass(-(sp.Integer(2) ** 67), 3e20) == close(1)


def test_a_scipy_law_far_narrower_than_the_box():
    law = pp.as_law(stats.hypsecant(0, 2.0**-60))
    assert law.mass(-1, np.inf) == close(1)
    N = pp.EmpiricalPointProcess(law.mapped({x: -x}), 1, at=np.inf)
    assert N.mean(pp.Box(-np.inf) - pp.Box(-1)) == close(1)


def test_a_jump_between_two_floats_is_refused_where_its_place_matters():
    class Step(pp.Law):
        support = ((1.7e9, 1.7e9 + 1000),)

        def logpdf(self, points):
            return np.log(np.where(points[:, 0] < 1.7e9 + 500, 0.5e-3, 1.5e-3))

    assert Step().mass(1.7e9, 800) == close(0.7)
    with pytest.raises(pp.AccuracyError, match="known only at floats"):
        Step().mass(1.7e9 + 499, 1.25)


def test_an_odd_root_of_a_support_that_barely_passes_zero():
    law = pp.as_law(stats.uniform(-1, 10**5)).mapped({x: x**3})
    assert law.mass(-0.125, 8.125) == close(2.5e-5)


@pytest.mark.parametrize("operation", [pp.thin, lambda N, f: pp.integral(f, N)])
def test_a_plain_function_that_jumps_at_a_time_stamp(operation):
    start = 1_700_000_000
    N = pp.PoissonProcess.from_intensity(sp.Integer(2), {x: (start, start + 1000)})
    everything = pp.Box(start + 1000)
    assert operation(N, lambda z: z[:, 0] < start + 100).mean(everything) == close(200)
    assert operation(N, x < start + 1).mean(everything) == close(2)
    with pytest.raises(pp.AccuracyError, match="too far apart"):
        operation(N, lambda z: z[:, 0] < start + 1).mean(everything)


def test_a_factor_that_sympy_has_rounded_is_right_or_refused():
    start = 1_700_000_000
    N = pp.PoissonProcess.from_intensity(sp.exp(-(x - start) / 7.0), {x: (start, sp.oo)})
    assert N.mean(pp.Box(start + 100)) == close(-7 * np.expm1(-100 / 7))
    with pytest.raises(ValueError, match="costs digits"):
        pp.PoissonProcess.from_intensity(sp.exp(-(x - start - 0.3) / 7.0), {x: (start, sp.oo)})


@pytest.mark.parametrize("centre", [-(10**10), -(2**68), 2**68])
@pytest.mark.parametrize(
    ("density", "ends"),
    [
        (sp.exp(-x), (0, sp.oo)),
        (sp.exp(x + 1), (-sp.oo, -1)),
        (1 / (sp.pi * sp.cosh(x)), (-sp.oo, sp.oo)),
        (sp.exp(-x - sp.exp(-x)), (-sp.oo, sp.oo)),
    ],
)
def test_a_formula_near_zero_from_a_far_centre(density, ends, centre):
    law = pp.DensityLaw(density, {x: ends})
    assert law.mass(centre, -np.sign(float(centre)) * 2.0**70) == close(1)


@pytest.mark.parametrize("width", [1e15, 2.0**72, 1e200])
def test_a_light_tail_whose_logarithm_overflows_at_every_node(width):
    weibull = 40 * x**39 * sp.exp(-(x**40))
    assert pp.DensityLaw(weibull, {x: (0, sp.oo)}).mass(0, width) == close(1)
    assert pp.as_law(stats.weibull_min(40, 0, 60)).mass(-(2**40), 2.0**41 + width) == close(1)


def test_a_faint_tail_with_infinite_mass():
    faint = sp.exp(-x) + sp.Rational(1, 10**20) / (1 + x)
    with pytest.raises(pp.InfiniteMass):
        pp.PoissonProcess.from_intensity(faint, {x: (0, sp.oo)}).mean(pp.Box(np.inf))


def test_a_power_and_a_factorial_of_a_floor():
    steps = 3 ** sp.floor(x) / sp.factorial(sp.floor(x))
    assert pp.PoissonProcess.from_intensity(steps, {x: (0, sp.oo)}).mean(pp.Box(np.inf)) == close(
        np.exp(3)
    )


def test_a_box_next_to_underflow_at_a_pole():
    assert pp.as_law(stats.beta(0.5, 0.5)).mass(0, 1e-310) == close(2e-155 / np.pi)


@pytest.mark.parametrize("rate", [2 + sp.sin(x), sp.Piecewise((3, sp.Mod(x, 24) < 8), (0, True))])
def test_an_endless_schedule_has_infinite_mass(rate):
    with pytest.raises(pp.InfiniteMass, match="far out"):
        pp.PoissonProcess.from_intensity(rate, {x: (0, sp.oo)}).mean(pp.Box(np.inf))


WIDE = sp.Integer(10) ** 20
BELL_ON_A_PLAIN = {
    "a mixture": lambda: pp.MixtureLaw([stats.norm(), stats.laplace(0, 1e20)], [0.5, 0.5]),
    "a formula": lambda: pp.DensityLaw(
        sp.exp(-(x**2) / 2) / sp.sqrt(8 * sp.pi) + sp.exp(-abs(x) / WIDE) / (4 * WIDE),
        {x: (-sp.oo, sp.oo)},
    ),
}


@pytest.mark.parametrize("stated", BELL_ON_A_PLAIN)
@pytest.mark.parametrize("start", [0, 3])
def test_the_flank_of_a_narrow_term_beside_a_far_wider_one(stated, start):
    N = pp.PoissonProcess(BELL_ON_A_PLAIN[stated]())
    expected = stats.norm.sf(start) / 2 - np.expm1(-0.4) / 4
    assert pp.integral(x > start, N).mean(pp.Box(4e19)) == close(expected)


@pytest.mark.parametrize("wide", [10**35, 10**200])
def test_a_term_that_is_far_wider_than_the_nodes_reach(wide):
    axis = (0, sp.oo)
    line = pp.PoissonProcess.from_intensity(sp.exp(-x) + sp.exp(-x / wide) / wide, {x: axis})
    assert line.mean(pp.Box(np.inf)) == pytest.approx(2, rel=1e-8)
    terms = sp.exp(-x - y) + sp.exp(-x - y / wide) / wide
    plane = pp.PoissonProcess.from_intensity(terms, {x: axis, y: axis})
    assert plane.mean(pp.Box([np.inf] * 2)) == pytest.approx(2, rel=1e-8)
    mixture = pp.MixtureLaw([stats.expon(), stats.expon(scale=float(wide))], [0.999, 0.001])
    total = pp.integral(x, pp.PoissonProcess(mixture))
    assert total.mean(pp.Box(np.inf)) == pytest.approx(wide / 1000, rel=1e-8)


def test_a_jump_within_a_rounding_of_a_centre_that_is_no_float():
    class Step(pp.Law):
        support = ((-3.5, 475196.5),)

        def logpdf(self, points):
            return np.log(np.where(points[:, 0] < 367196.5, 50, 1) / 18_468_000)

    cubed, level = Step().mapped({x: x**3}), 367196.5**3
    with pytest.raises(pp.AccuracyError, match="known only at floats"):
        cubed.mass(level, -1245)
    assert cubed.mass(level, -(367196.5**3 - 1e15)) == close(50 * 267196.5 / 18_468_000)
