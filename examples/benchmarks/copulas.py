"""Time the copulas beside statsmodels and SciPy, and measure their error in the corners."""

import json
from pathlib import Path

import numpy as np
from scipy import stats
from statsmodels.distributions.copula import api as peers
from statsmodels.distributions.copula.depfunc_ev import HR

import pointproc as pp
from examples.benchmarks.timing import best, header, row, seconds
from tests.copulas.textbook import build

C = pp.copulas
# statsmodels' Hüsler-Reiss parameter is 1 / theta.
PAIRS = [
    (C.Independence(), peers.IndependenceCopula()),
    (C.Clayton(2), peers.ClaytonCopula(2.0)),
    (C.Gumbel(2), peers.GumbelCopula(2.0)),
    (C.Frank(5), peers.FrankCopula(5.0)),
    (C.Gaussian(0.5), peers.GaussianCopula(0.5)),
    (C.Student(0.5, 4), peers.StudentTCopula(0.5, df=4)),
    (C.HuslerReiss(1), peers.ExtremeValueCopula(HR(), args=(1.0,))),
]
OTHERS = [C.Joe(2), C.AMH(0.5), C.FGM(0.5), C.Plackett(4), C.Galambos(1), C.MarshallOlkin(0.3, 0.5)]


def compared(ours, theirs, ratios):
    mine = best(ours, 5)
    try:
        ratios.append(best(theirs, 3) / mine)
    except (NotImplementedError, TypeError):
        return seconds(mine), "none"
    return seconds(mine), f"{ratios[-1]:.1f}"


def main(points=10**5):
    u = np.random.default_rng(0).random((points, 2))
    cdfs, draws = [], []
    header("Copula", f"cdf at {points:,} points", "Ratio", f"{10 * points:,} draws", "Ratio")
    for ours, peer in [*PAIRS, *((copula, None) for copula in OTHERS)]:
        row(
            f"`{ours}`",
            *compared(lambda c=ours: c.cdf(u), peer and (lambda c=peer: c.cdf(u)), cdfs),
            *compared(
                lambda c=ours: c.sample(10 * points),
                peer and (lambda c=peer: c.rvs(10 * points)),
                draws,
            ),
        )
    row("Geometric mean", "", f"{stats.gmean(cdfs):.1f}", "", f"{stats.gmean(draws):.1f}")

    z = stats.norm.ppf(u)
    header("Correlation", "`Gaussian.cdf`", "Ratio to SciPy's `multivariate_normal.cdf`")
    for rho in -0.95, -0.5, 0.3, 0.8, 0.99:
        joint = stats.multivariate_normal(cov=[[1, rho], [rho, 1]])
        row(rho, *compared(lambda r=rho: C.Gaussian(r).cdf(u), lambda j=joint: j.cdf(z), []))

    cases = json.loads((Path(__file__).parents[2] / "tests/reference/joint_tails.json").read_text())
    errors = [
        build(x).log_mass(x["corner"], np.where(x["corner"], -1, 1) * x["x"]) - x["log_p"]
        for x in cases
    ]
    print(f"\nWorst relative error in {len(cases)} corners: {np.abs(errors).max():.1e}")


if __name__ == "__main__":
    main()
