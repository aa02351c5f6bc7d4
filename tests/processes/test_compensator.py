import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import pointproc as pp
from tests.helpers import SQUARE, assert_mean, close, reference, x, y


def build(law):
    if law["family"] == "independent":
        return pp.ProductLaw([getattr(stats, m["name"])(**m["kwds"]) for m in law["margins"]])
    if law["family"] == "normal":
        return stats.multivariate_normal(law["mean"], law["cov"])
    return {"fgm": pp.copulas.FGM, "clayton": pp.copulas.Clayton}[law["family"]](law["theta"])


class NoShortcuts(pp.Filtration):
    """Another filtration's two defining methods, without its closed forms."""

    def __init__(self, inner):
        self.inner = inner

    def exits(self, process, drawn, orthant):
        return self.inner.exits(process, drawn, orthant)

    def log_risk(self, process, u):
        return self.inner.log_risk(process, u)


@pytest.mark.parametrize("case", reference("compensators"), ids=lambda case: case["id"])
def test_reference(case):
    law, sample, box = build(case["law"]), case["sample"], pp.Box(case["t"])
    frames = zip(case["centres"], case["scales"], strict=True)
    processes = [pp.EmpiricalPointProcess(law, len(sample), *frame) for frame in frames]
    N = processes[case["component"]]
    filtration = pp.JointFiltration(processes, case["K"]) if case["K"] else N.filtration
    compensator = pp.StarCompensator(N, filtration)
    assert N.observe(sample)(box) == case["N"]
    assert compensator.observe(sample)(box) == close(case["Lambda"])
    assert compensator.mean(box) == close(case["expected_Lambda"])
    assert (N - compensator).observe(sample)(case["t"]) == close(case["N"] - case["Lambda"])
    by_formula = pp.StarCompensator(N, NoShortcuts(filtration))
    assert by_formula.observe(sample)(box) == close(case["Lambda"])


def test_a_dependent_density_against_dblquad():
    def hazard(v, u):
        return (u + v) / ((1 - u) * (1 - v) * (2 + u + v) / 2)

    sample = np.array([(0.2, 0.7), (0.9, 0.1), (0.3, 0.25), (0.95, 0.8)])
    expected = sum(
        integrate.dblquad(hazard, 0, a, 0, b, epsrel=1e-11)[0] for a, b in np.minimum(sample, 0.5)
    )
    N = pp.EmpiricalPointProcess(pp.DensityLaw(x + y, SQUARE), 4)
    assert pp.StarCompensator(N).observe(sample)((0.5, 0.5)) == close(expected)


def test_a_density_with_a_curved_edge_against_dblquad():
    def hazard(v, u):
        return 2 / ((1 - v) ** 2 - (u - v) ** 2)

    expected = integrate.dblquad(hazard, 0, 0.5, 0, lambda u: min(u, 0.4), epsrel=1e-11)[0]
    N = pp.SingleJumpProcess(pp.DensityLaw(sp.Piecewise((2, y < x), (0, True)), SQUARE))
    path = pp.StarCompensator(N).observe([(0.7, 0.4)])
    assert path((0.5, 0.5)) == close(expected)


@pytest.mark.parametrize(
    ("law", "at"),
    [
        (stats.gamma(0.5), 1),
        (pp.ProductLaw([stats.beta(0.5, 0.5), stats.norm(), stats.expon()]), (0.5, 0, 0)),
        (pp.ProductLaw([stats.expon(), pp.copulas.FGM(1)]), (0, 0, 0)),
        (pp.copulas.Clayton(2), (0, 0)),
        (
            pp.MixtureLaw(
                [pp.copulas.FGM(1), pp.ProductLaw([stats.uniform(0, 0.5)] * 2)], [0.5] * 2
            ),
            (0.2, 0.6),
        ),
        (stats.multivariate_normal([0, 0, 0], 0.4 + 0.6 * np.eye(3)), (1, 1, 1)),
    ],
    ids=["line", "independent", "blocks", "pole", "mixture", "normal"],
)
def test_many_boxes_at_once_agree_with_one_at_a_time(law, at):
    law = pp.as_law(law)
    sample = law.sample(200, rng=0)
    path = pp.StarCompensator(pp.EmpiricalPointProcess(law, 200, at)).observe(sample)
    corners = np.r_[sample[:50], law.sample(150, rng=1)] - at
    corners = np.abs(corners) % 1 * 0.49 if law.dim == 3 else corners
    assert path(corners)[::20] == close([path(pp.Box(t)) for t in corners[::20]])


def test_a_narrow_increment_keeps_relative_accuracy():
    N = pp.SingleJumpProcess(pp.copulas.FGM(0))
    side = 2.0**-40
    narrow = pp.increment((0.5, 0.5), (0.5 + side, 0.5 + side))
    assert pp.StarCompensator(N).observe([(0.9, 0.9)])(narrow) == close(4 * side**2)


def test_integrals_against_the_compensator_and_the_martingale():
    N = pp.EmpiricalPointProcess(stats.expon(), 2)
    sample = np.array([0.5, 4.0])
    compensator = pp.StarCompensator(N)
    assert compensator.observe(sample).integrate(lambda u: -u) == close(-(sample**2).sum() / 2)
    martingale = (N - compensator).observe(sample)
    assert martingale.integrate(np.cos) == close((np.cos(sample) - np.sin(sample)).sum())
    assert martingale.integrate(lambda u: 1, pp.Box(1)) == close(1 - 1.5)


@pytest.mark.parametrize("filtration", ["minimal", "joint"])
def test_simulation_agrees_with_observing_whole_samples(filtration):
    """Strips and cell_counts must give the law that full samples give."""
    law, box = pp.copulas.FGM(1), pp.Box((-1, 1.5))
    N = pp.EmpiricalPointProcess(law, 4, at=(0.6, 0.3), scale=0.25)
    filtration = pp.JointFiltration([N], 1.5) if filtration == "joint" else N.filtration
    values = [
        (N - pp.StarCompensator(N, x)).simulate([box], 20_000, rng=seed)[:, 0]
        for seed, x in enumerate([filtration, NoShortcuts(filtration)])
    ]
    assert_mean(values[0], 0)
    assert_mean(values[0] ** 2 - values[1] ** 2, 0)


def test_the_poisson_compensator_is_the_mean():
    N = pp.PoissonProcess.from_intensity(x * y, {x: (0, sp.oo), y: (0, sp.oo)})
    assert pp.StarCompensator(N).simulate([pp.Box((2, 3))], 3, rng=0) == close(np.full((3, 1), 9))
    assert pp.StarCompensator(N).observe([(1, 1)])([(2, 2), (2, 1)]) == close([4, 1])


def test_the_strong_past():
    N, other = (pp.EmpiricalPointProcess(stats.norm(), 5, at) for at in (0, 5))
    sample, later = [-3, -0.5, 0.3, 0.7, 5.2], pp.Box(1) - pp.Box(0.5)
    joint = pp.JointFiltration([N, other], 1)
    assert list(N.filtration.strong_past(N, later, sample)) == [1, 1, 1, 0, 0]
    assert list(joint.strong_past(N, later, sample)) == [0, 1, 1, 0, 1]
    assert not joint.strong_past(N, pp.Box(1), sample).any()
    P = pp.PoissonProcess(stats.norm())
    assert list(P.filtration.strong_past(P, later, sample)) == [1, 1, 1, 0, 0]


NEAR, FAR = (pp.EmpiricalPointProcess(stats.uniform(), 3, at, 0.1) for at in (0.2, 0.6))
DIAGONAL = pp.SingleJumpProcess(pp.CdfLaw(sp.Min(x, y), SQUARE))


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: pp.JointFiltration([NEAR, FAR], 2.1), "overlap"),
        (lambda: pp.JointFiltration([NEAR, NEAR], 1), "overlap"),
        (lambda: pp.JointFiltration([NEAR, pp.SingleJumpProcess(stats.uniform())], 1), "equal law"),
        (lambda: pp.StarCompensator(FAR, pp.JointFiltration([NEAR], 1)), "not one of"),
        (lambda: pp.StarCompensator(FAR, pp.JointFiltration([FAR], 1)).sample(pp.Box(2)), "window"),
        (
            lambda: pp.StarCompensator(FAR, pp.JointFiltration([FAR], 1)).observe([0.5] * 3)(2),
            "outside",
        ),
        (lambda: pp.StarCompensator(NEAR, pp.PoissonFiltration()), "not a Poisson"),
        (
            lambda: pp.StarCompensator(pp.PoissonProcess(stats.norm()), pp.MinimalFiltration()),
            "deplete",
        ),
        (lambda: pp.StarCompensator(NEAR + FAR), "add the terms"),
        (lambda: pp.StarCompensator(NEAR).observe([0.5, 0.5, 1.5]), "outside the law's support"),
        (lambda: pp.StarCompensator(NEAR).observe([0.5, 0.5, 1])(9), "infinite"),
        (lambda: pp.StarCompensator(DIAGONAL).observe([(0.5, 0.5)])((1, 1)), "no density"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises((ValueError, TypeError), match=message):
        attempt()


def test_windows_may_touch():
    assert pp.JointFiltration([NEAR, FAR], 2).half_width == 2
