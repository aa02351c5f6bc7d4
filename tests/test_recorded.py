"""Seeded outputs of the public calls, held still so that no change to them goes unnoticed.

The other tests say that these numbers are right; this one says that they have not moved. After a
change that is meant to move them, run ``python -m tests.test_recorded`` and read the difference.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import pointproc as pp
from pointproc import diagnostics, extremes, frontier, neighbours
from tests.helpers import SQUARE, reference, x, y

PAIRS = pp.copulas.Gumbel(1.5).sample(3000, rng=0)
POINTS = np.random.default_rng(0).normal(size=(1500, 2)) @ [[1, 0.5], [0, 20]]
QUERIES = [[0, 0], [1.5, 10], [-2.5, 30]]
SETS = [pp.Box((1, 2)), pp.Box((2, 2)) - pp.Box((1, 1))]
GRID = [[0.1], [0.5], [0.9]]


def with_interval(estimate, result):
    return [estimate, *result.confidence_interval()]


def limit():
    return pp.PoissonLimit(pp.DensityLaw(x + y, SQUARE), at=(0, 0))


def martingale():
    N = limit().empirical(1000)
    return (N - pp.StarCompensator(N)).simulate(SETS, 3, rng=0)


def operations():
    N = pp.EmpiricalPointProcess(stats.pareto(2), 100, at=np.inf, scale=0.1)
    moved = pp.transform(pp.superpose(N, N), {x: x**3})
    return pp.integral(sp.exp(x), moved - pp.StarCompensator(moved)).simulate(
        [pp.Box(-8)], 3, rng=0
    )


def convergence():
    found = limit().convergence(SETS[0], [10**3, 10**6], size=20, rng=0)
    return [found.mean, found.total_variation, found.compensator_mean, found.compensator_std]


def poisson_frontier(**options):
    rng = np.random.default_rng(0)
    X = rng.random((300, 1))
    model = frontier.PoissonFrontier(**options).fit(X, np.sqrt(1 + X[:, 0]) * rng.beta(1, 2, 300))
    ends = *model.predict_interval(GRID), *model.predict_band(GRID)
    return [model.predict(GRID), *ends, model.residuals()[:3]]


def comparators():
    kinds = frontier.DataEnvelopment, frontier.KernelGeffroyFrontier, frontier.PowerKernelFrontier
    return [kind().fit(PAIRS[:200, :1], PAIRS[:200, 1]).predict(GRID) for kind in kinds]


CALLS = {
    "limit": lambda: limit().sample(SETS[0], rng=0).points,
    "counts": lambda: limit().empirical(10**18).simulate(SETS, 10, rng=0),
    "martingale": martingale,
    "operations": operations,
    "convergence": convergence,
    "rotation": lambda: (
        pp.copulas.Clayton(2).reflected(0).sample_box((1, 0), (-1e-9, 1e-9), 3, rng=0)
    ),
    "check_model": lambda: diagnostics.check_model(PAIRS[:100, 0], stats.uniform(), rng=0).pvalue,
    "time_change": lambda: diagnostics.time_change(PAIRS[:100, 0], stats.uniform()).pvalue,
    "eta": lambda: with_interval((r := extremes.tail_dependence(PAIRS)).eta, r),
    "eta by pivot": lambda: with_interval(
        (r := extremes.tail_dependence(PAIRS, method="pivot")).eta, r
    ),
    "eta, rounded": lambda: with_interval((r := extremes.tail_dependence(POINTS.round(1))).eta, r),
    "chi": lambda: with_interval((r := extremes.chi(PAIRS, [0.9, 0.99])).estimate, r),
    "W": lambda: extremes.empirical_W(PAIRS).confidence_interval([0.5, 1]),
    "dependence": lambda: extremes.dependence_test(POINTS).pvalue,
    "probability": lambda: with_interval(
        (r := extremes.joint_probability(PAIRS, (1e-4, 1e-3))).estimate, r
    ),
    "levels": lambda: with_interval(
        (r := extremes.joint_probability(POINTS, levels=(2.5, 50))).estimate, r
    ),
    "density": lambda: with_interval((r := neighbours.density(POINTS, QUERIES)).estimate, r),
    "integral": lambda: with_interval(
        (r := neighbours.integral(PAIRS[:, 0], np.sin, [0.1, 0.5, 0.9])).estimate, r
    ),
    "equality": lambda: neighbours.equality_test(POINTS, QUERIES[:2]).pvalue,
    "index": lambda: with_interval((r := neighbours.local_index(POINTS, (0, 0), 50)).estimate, r),
    "gap": lambda: neighbours.gap_test(POINTS[:, 0], 0.5, 20).pvalue,
    "frontier": poisson_frontier,
    "concave frontier": lambda: poisson_frontier(monotone=True, concave=True),
    "ratio": lambda: neighbours.equality_test(POINTS, QUERIES[:2]).confidence_interval(),
    "limit fit": lambda: [
        (r := pp.inference.fit_limit(PAIRS, (1, 1))).k,
        *r.mass_interval([-1e-6] * 2),
    ],
    "envelope": lambda: (
        diagnostics.check_model(PAIRS[:100, 0], stats.uniform(), rng=0).envelope().high[::20]
    ),
    "normal limit": lambda: (
        frontier.PowerKernelFrontier().fit(PAIRS[:, :1], PAIRS[:, 1]).asymptotic_interval(GRID)
    ),
    "comparators": comparators,
}


@pytest.mark.parametrize("name", CALLS)
def test_the_output_has_not_moved(name):
    assert np.ravel(CALLS[name]()) == pytest.approx(reference("recorded")[name], rel=1e-5)


if __name__ == "__main__":
    rows = (f' "{name}": {json.dumps(np.ravel(call()).tolist())}' for name, call in CALLS.items())
    path = Path(__file__).parent / "reference" / "recorded.json"
    path.write_text("{\n" + ",\n".join(rows) + "\n}\n")
