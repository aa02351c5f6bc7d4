"""Fits against closed forms, SciPy's optimiser and the jackknife."""

import numpy as np
import pytest
import sympy as sp
from scipy import optimize, signal, stats

import pointproc as pp
from pointproc.copulas.pairs import PAIRS, Column
from pointproc.errors import NoDensity, NoFit
from pointproc.inference import fit, select
from tests.helpers import close, x

C = pp.copulas
m, (k, s) = sp.Symbol("m", real=True), sp.symbols("k s", positive=True)


def pseudo(sample):
    return stats.rankdata(sample, axis=0) / (len(sample) + 1)


@pytest.mark.parametrize("family", PAIRS)
@pytest.mark.parametrize("tau", [0.25, 0.8])
@np.errstate(all="ignore")
def test_plain_formulas_agree_with_the_copulas(family, tau):
    pair, u = PAIRS[family], np.random.default_rng(0).beta(0.5, 0.5, (300, 2))
    theta = [*pair.near_tau(tau)[:1], 0.5] if family is C.Student else pair.near_tau(tau)
    copula, columns = family(*theta), [Column(z, 1 - z) for z in u.T]
    assert pair.log_pdf(*columns, *theta) == pytest.approx(copula.logpdf(u), rel=1e-7, abs=1e-7)
    if pair.log_given:
        given = pair.log_given(*(Column.at_logits(np.array([z])) for z in (0.0, -0.5)), *theta)
        strip = copula.mass((0.5, 0), (1e-9, 1 / (1 + np.exp(0.5)))) / 1e-9
        assert np.exp(given[0]) == close(strip, 1e-6)


@pytest.mark.parametrize(
    ("copula", "rotation", "ends"),
    [
        (C.Clayton(2), 90, (0.1, 9)),
        (C.Joe(2), 270, (1, 9)),
        (C.Frank(-4), 0, (-9, -1)),
        (C.Galambos(1), 180, (0.1, 9)),
        (C.Gumbel(2, dim=3), 0, (1, 9)),
    ],
)
def test_the_maximum_is_that_of_the_copulas_own_density(copula, rotation, ends):
    sample = copula.rotated(rotation).sample(400, rng=0).round(2)
    family, options = type(copula), {"dim": 3} if copula.dim == 3 else {}
    best = optimize.minimize_scalar(
        lambda z: -family(z, **options).rotated(rotation).logpdf(pseudo(sample)).sum(),
        bounds=ends,
        options={"xatol": 1e-7},
    )
    found = fit(family, sample, rotation=rotation)
    assert found.parameters["theta"] == close(best.x, 1e-5)
    assert found.aic == close(2 + 2 * best.fun) == 2 - 2 * found.law.logpdf(pseudo(sample)).sum()


def test_a_correlation_matrix_and_df_are_at_a_peak():
    rho = [[1, 0.6, -0.2], [0.6, 1, 0.1], [-0.2, 0.1, 1]]
    u = pseudo(C.Student(rho, 4).sample(500, rng=0))

    def loss(z):
        shape = [[1, z[0], z[1]], [z[0], 1, z[2]], [z[1], z[2], 1]]
        t = stats.t.ppf(u, z[3])
        return (
            stats.t.logpdf(t, z[3]).sum() - stats.multivariate_t.logpdf(t, None, shape, z[3]).sum()
        )

    found = fit(C.Student, u)
    theta = np.array(list(found.parameters.values()))
    assert found.log_likelihood == close(-loss(theta), 1e-7)
    assert np.abs(optimize.approx_fprime(theta, loss, 1e-6)).max() < 0.02


def test_the_error_allows_for_ranks():
    """The normal scores' correlation has the error (1 - ρ²) / √n; with known margins, 22% less."""
    found = fit(C.Gaussian, C.Gaussian(0.8).sample(20_000, rng=0))
    assert found.standard_errors["rho"] == close(0.36 / np.sqrt(20_000), 0.06)


def test_the_error_allows_for_dependent_rows():
    sample = C.Gaussian(0.5).sample(2000, rng=0)
    alone = fit(C.Gaussian, sample).standard_errors["rho"]
    copies = np.repeat(sample, 4, axis=0)
    for options in {}, {"groups": np.arange(8000) // 4}:
        assert fit(C.Gaussian, copies, **options).standard_errors["rho"] == close(alone, 0.15)
    series = signal.lfilter([1], [1, -0.8], stats.norm.ppf(sample), axis=0)
    assert fit(C.Gaussian, series).effective_rows < 1000


def test_a_law_with_symbols_in_any_units():
    sample = np.random.default_rng(0).normal(1e6, 1e-2, 300)
    density = sp.exp(-(((x - m) / s) ** 2) / 2) / sp.sqrt(2 * sp.pi) / s
    found = fit(pp.DensityLaw(density, {x: (-sp.oo, sp.oo)}), sample)
    assert found.parameters["m"] == pytest.approx(sample.mean(), abs=1e-6, rel=0)
    assert found.parameters["s"] == close(sample.std(), 1e-4)
    assert found.standard_errors["m"] == close(sample.std() / np.sqrt(300), 0.01)


def test_a_family_of_ones_own():
    class Tilted(C.Copula):
        def __init__(self, a):
            self.a = a

        def formula(self, u, v):
            return u * v * (1 + self.a * (1 - u) * (1 - v))

    sample = C.FGM(0.5).sample(300, rng=0)
    with pytest.raises(ValueError, match="declares no range for a"):
        fit(Tilted, sample)
    Tilted.ranges = {"a": (-1, 1)}
    assert fit(Tilted, sample).parameters["a"] == close(
        fit(C.FGM, sample).parameters["theta"], 1e-4
    )


def test_edges_are_named():
    found = fit(C.Gumbel, C.Gaussian(-0.5).sample(300, rng=0))
    assert (found.parameters, found.at_edge) == ({"theta": 1}, ("theta",))
    assert "at_edge" in repr(found)
    assert np.isnan(found.standard_errors["theta"])
    sample = np.random.default_rng(0).uniform(0, 7, 100)
    found = fit(pp.DensityLaw(1 / s, {x: (0, s)}), sample)
    assert found.at_edge == ("s",)
    assert found.confidence_interval()["s"] == close((sample.max(), sample.max() * 20**0.01), 1e-5)


def test_refusals():
    sample = C.Gumbel(2).sample(100, rng=0)
    with pytest.raises(NoFit, match="did not converge"):
        fit(C.Gumbel, sample[:, [0, 0]])
    with pytest.raises(NoFit, match="too tied"):
        fit(C.Gumbel, sample.clip(0.5))
    with pytest.raises(NoFit, match="cannot tell its parameters apart"):
        fit(pp.DensityLaw(k * s * sp.exp(-k * s * x), {x: (0, sp.oo)}), sample[:, 0])
    with pytest.raises(NoDensity):
        fit(C.MarshallOlkin, sample)
    with pytest.raises(ValueError, match="3 columns"):
        fit(C.Plackett, sample[:, [0, 1, 0]])
    with pytest.raises(ValueError, match="cannot be compared"):
        select(sample, [C.Gumbel, stats.multivariate_normal([0, 0])])


def test_selection_finds_the_family_and_its_rotation():
    found = select(C.Clayton(3).rotated(270).sample(2000, rng=0), [C.Clayton, C.Gumbel, C.Frank])
    assert found[0].name == "Clayton 270°"
    assert [z.aic for z in found] == sorted(z.aic for z in found)
    assert repr(found).splitlines()[1].split()[:2] == ["Clayton", "270°"]


@pytest.mark.parametrize("unit", [1e-6, 1e7, 1e8])
def test_a_location_in_any_units(unit):
    t, m, s = sp.Symbol("t"), sp.Symbol("m", real=True), sp.Symbol("s", positive=True)
    family = pp.CdfLaw(sp.exp(-sp.exp(-(t - m) / s)), {t: (-sp.oo, sp.oo)})
    for seed in range(8):
        sample = stats.gumbel_r(5, 2).rvs(80, random_state=seed)
        found = pp.inference.fit(family, unit * sample).parameters
        expected = unit * np.array(stats.gumbel_r.fit(sample))
        assert [found["m"], found["s"]] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("seed", [2, 11, 12, 14])
def test_a_likelihood_with_kinks_has_its_maximum_and_its_errors(seed):
    """Laplace's law is fitted by the median and the mean deviation, whose errors are b / √n."""
    t, centre, b = *sp.symbols("t centre", real=True), sp.Symbol("b", positive=True)
    law = pp.DensityLaw(sp.exp(-abs(t - centre) / b) / (2 * b), {t: (-sp.oo, sp.oo)})
    sample = np.random.default_rng(seed).laplace(3, 2, 200)
    found, deviation = fit(law, sample), np.abs(sample - np.median(sample)).mean()
    assert found.log_likelihood == pytest.approx(-200 * (np.log(2 * deviation) + 1), abs=1e-4)
    assert 0.7 < found.standard_errors["centre"] / (2 / np.sqrt(200)) < 1.6


def burr():
    c, d, scale, w = sp.symbols("c d scale w", positive=True)
    return pp.CdfLaw(1 - (1 + (w / scale) ** c) ** -d, {w: (0, sp.oo)})


@pytest.mark.parametrize("unit", [1e-7, 4.1e5])
def test_two_shapes_are_found_in_any_units(unit):
    sample = stats.burr12(23, 1.4).rvs(600, random_state=2)
    c, d, _, scale = stats.burr12.fit(sample, 23, 1.4, floc=0, scale=1)
    expected = {"c": c, "d": d, "scale": unit * scale}
    assert fit(burr(), unit * sample).parameters == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("n", [600, 5000])
def test_a_maximum_where_the_law_tends_to_a_sharp_edge_is_refused(n):
    with pytest.raises(pp.NoFit, match="lies at infinity"):
        fit(burr(), stats.pareto(3).rvs(n, random_state=1))


def test_a_location_that_is_a_time_stamp():
    noise = 600 * np.random.default_rng(0).standard_cauchy(300)
    location, scale = stats.cauchy.fit(noise)
    found = fit(
        pp.DensityLaw(s / sp.pi / (s**2 + (x - m) ** 2), {x: (-sp.oo, sp.oo)}), 1.7e9 + noise
    )
    assert found.parameters["m"] - 1.7e9 == pytest.approx(location, abs=0.01)
    assert found.parameters["s"] == pytest.approx(scale, abs=0.01)
    expanded = s / sp.pi / sp.expand(s**2 + (x - m) ** 2)
    with pytest.raises(pp.NoFit, match="cancels in floats"):
        fit(pp.DensityLaw(expanded, {x: (-sp.oo, sp.oo)}), 1.7e9 + noise)


@pytest.mark.parametrize("unit", [1e-9, 1e3, 1e12])
def test_errors_of_parameters_that_nearly_stand_in_for_one_another(unit):
    sample = unit * np.random.default_rng(0).weibull(1.7, 200)
    found = fit(pp.CdfLaw(1 - sp.exp(-s * x**k), {x: (0, sp.oo)}), sample)
    # The sandwich in closed form, for k and log s.
    shape, rate = found.parameters.values()
    hazards, slopes = rate * sample**shape, np.c_[np.log(sample), np.ones(200)]
    scores = slopes * (1 - hazards)[:, None] + [1 / shape, 0]
    information = slopes.T * hazards @ slopes + np.diag([200 / shape**2, 0])
    errors = np.linalg.solve(information, scores.T).std(axis=1) * np.sqrt(200)
    assert found.standard_errors["k"] == pytest.approx(errors[0], rel=0.01)
    bounds = np.log(found.confidence_interval()["s"]) - np.log(rate)
    assert bounds == pytest.approx(1.96 * errors[1] * np.array([-1, 1]), rel=0.01)


@pytest.mark.parametrize("shape", [5e3, 1e5])
def test_the_error_of_a_vast_gamma_shape(shape):
    law = pp.DensityLaw(s**k * x ** (k - 1) * sp.exp(-s * x) / sp.gamma(k), {x: (0, sp.oo)})
    sample = np.random.default_rng(0).gamma(shape, 0.01, 300)
    found = fit(law, sample, rows="independent")
    # The shape is then the squared mean over the variance, whose error is the variance's.
    expected = found.parameters["k"] * np.sqrt((stats.kurtosis(sample) + 2) / 300)
    assert found.standard_errors["k"] == pytest.approx(expected, rel=0.03)


def test_the_error_of_a_median_regression_does_not_depend_on_the_origin():
    y, slope = sp.symbols("y slope", real=True)
    rng = np.random.default_rng(0)
    u, noise = rng.random(400), rng.laplace(size=400)
    for start in 0, 100:
        density = sp.exp(-abs(y - m - slope * x) / s) / (2 * s)
        law = pp.DensityLaw(density, {x: (start, start + 1), y: (-sp.oo, sp.oo)})
        found = fit(law, np.c_[start + u, 2 * u + noise], rows="independent")
        # The density at the median is estimated, so this holds only roughly.
        assert found.standard_errors["slope"] == pytest.approx(np.sqrt(12 / 400), rel=0.3)


@pytest.mark.parametrize("start", [0, 1e6])
def test_a_shifted_exponential_law(start):
    sample = start + np.random.default_rng(0).exponential(size=200)
    found = fit(pp.DensityLaw(s * sp.exp(-s * (x - m)), {x: (m, sp.oo)}), sample)
    reach = np.log(20) / 200 * (sample.mean() - sample.min())
    assert found.at_edge == ("m",)
    bounds = np.subtract(found.confidence_interval()["m"], sample.min())
    assert bounds == pytest.approx([-reach, 0], abs=1e-4)


def weibull_beyond_m():
    return pp.CdfLaw(1 - sp.exp(-(((x - m) / s) ** k)), {x: (m, sp.oo)})


@pytest.mark.parametrize("ranges", [None, {"k": (1, 10)}])
def test_a_threshold_far_from_zero(ranges):
    sample = 100 * np.random.default_rng(0).weibull(3, 300)
    expected = stats.weibull_min(*stats.weibull_min.fit(sample, 3, loc=0, scale=100)).logpdf(sample)
    found = fit(weibull_beyond_m(), 5000 + sample, ranges=ranges)
    assert found.log_likelihood == pytest.approx(expected.sum(), abs=1e-3)


def test_a_threshold_near_a_row_follows_the_profile_likelihood():
    sample = 50 + 100 * np.random.default_rng(0).weibull(1.5, 300)
    found = fit(weibull_beyond_m(), sample, rows="independent")
    for bound in found.confidence_interval()["m"]:
        held = stats.weibull_min(*stats.weibull_min.fit(sample, floc=bound))
        fall = found.log_likelihood - held.logpdf(sample).sum()
        assert fall == pytest.approx(np.log(20), abs=0.1)


@pytest.mark.parametrize("unit", [3e-9, 1, 1e9])
def test_the_end_of_a_uniform_law_in_any_units(unit):
    sample = unit * np.random.default_rng(0).random(200)
    high = fit(pp.DensityLaw(1 / s, {x: (0, s)}), sample).confidence_interval()["s"].high
    assert high / sample.max() == pytest.approx(20 ** (1 / 200), rel=1e-5)


def test_parameters_that_move_a_jump_or_both_ends_are_refused():
    rng = np.random.default_rng(0)
    step = sp.Piecewise((0.7 / s, x < s), (0.3 / (1 - s), True))
    sample = rng.permutation(np.r_[rng.uniform(0, 0.3, 210), rng.uniform(0.3, 1, 90)])
    with pytest.raises(NoFit, match="moves a jump"):
        fit(pp.DensityLaw(step, {x: (0, 1)}), sample, ranges={"s": (0, 1)})
    with pytest.raises(NoFit, match="density is infinite"):
        fit(weibull_beyond_m(), 50 + 3 * np.random.default_rng(0).weibull(0.8, 300))
    with pytest.raises(NoFit, match="both ends"):
        fit(pp.DensityLaw(1 / s, {x: (m, m + s)}), sample).confidence_interval()


def test_a_likelihood_that_levels_off_has_no_upper_bound():
    kernel = (1 + ((x - m) / s) ** 2 / k) ** (-(k + 1) / 2)
    law = pp.DensityLaw(kernel / s / sp.sqrt(k) / sp.beta(k / 2, sp.S.Half), {x: (-sp.oo, sp.oo)})
    sample = 100 + 3 * stats.t(12).ppf((np.arange(150) + 0.5) / 150)
    found = fit(law, sample, rows="independent")
    normal = stats.norm(sample.mean(), sample.std()).logpdf(sample).sum()
    assert 0 < found.log_likelihood - normal < 1.9  # so the limit cannot be rejected
    assert found.confidence_interval()["k"].high == np.inf


def test_a_bessel_function_beyond_the_range_of_floats():
    density = x / s**2 * sp.exp(-(x**2 + k**2) / 2 / s**2) * sp.besseli(0, x * k / s**2)
    sample = stats.rice.rvs(230 / 4, 0, 4, size=200, random_state=0)
    shape, _, scale = stats.rice.fit(sample, 57, floc=0, scale=4)
    found = fit(pp.DensityLaw(density, {x: (0, sp.oo)}), sample)
    assert found.parameters == pytest.approx({"k": shape * scale, "s": scale}, rel=1e-3)


def test_a_search_that_ends_where_floats_do_is_refused():
    density = 2 * k * sp.exp(k**2 * x**2) / sp.sqrt(sp.pi) / sp.erfi(k)
    sample = 1 - np.random.default_rng(0).exponential(1 / (2 * 40**2), 200)
    with pytest.raises(NoFit, match="overflows"):
        fit(pp.DensityLaw(density, {x: (0, 1)}), sample)


@pytest.mark.parametrize(("unit", "shape", "n"), [(3e8, 10, 30), (400, 20, 30), (5e3, 2, 10)])
def test_the_profile_of_a_shape_whose_rate_is_tiny(unit, shape, n):
    strengths = np.random.default_rng(0).weibull(shape, n)
    found = fit(pp.CdfLaw(1 - sp.exp(-s * x**k), {x: (0, sp.oo)}), unit * strengths)

    def profile(a):
        return n * np.log(a / np.sum(strengths**a)) + a * np.log(strengths).sum()

    for bound in found.confidence_interval()["k"]:
        assert profile(found.parameters["k"]) - profile(bound) == pytest.approx(
            np.log(20), abs=0.01
        )


def test_a_shape_that_would_make_the_formula_complex_far_from_its_estimate():
    sample = stats.genpareto(0.25, scale=3e4).rvs(200, random_state=0)
    found = fit(pp.CdfLaw(1 - (1 + m * x / s) ** (-1 / m), {x: (0, sp.oo)}), sample)
    assert found.parameters["m"] == pytest.approx(stats.genpareto.fit(sample, floc=0)[0], abs=1e-3)
