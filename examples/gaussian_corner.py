"""The Gaussian copula's corner: the scale n**(-(1 + rho)/2) drifts, and the solved one does not.

Run it as ``python -m examples.gaussian_corner``.
"""

import matplotlib.pyplot as plt

import pointproc as pp

SIZES = [10**2, 10**4, 10**8, 10**15, 10**30, 10**100]
CUBE = pp.Box((-1, -1))


def main(replications=100_000):
    figure, axes = plt.subplots(1, 2, figsize=(7, 3.2), layout="constrained")
    for ax, rho in zip(axes, (-0.5, 0.5), strict=True):
        copula = pp.copulas.Gaussian(rho)
        limit = pp.PoissonLimit(copula, at=(1, 1))
        print(f"\nrho = {rho}: {limit.rate}")
        print("Mean count in the unit cube, which should be 1:\n     n  power alone  solved scale")
        for n in SIZES:
            plain = pp.EmpiricalPointProcess(copula, n, at=(1, 1), scale=n ** (-(1 + rho) / 2))
            counts = (
                x.simulate([CUBE], size=replications, rng=0) for x in (plain, limit.empirical(n))
            )
            print(f"{n:6.0e}", *(f"{x.mean():12.3f}" for x in counts))
        side = 300 ** ((1 + rho) / 2)  # about 300 points
        limit.empirical(10**15).sample(pp.Box((-side, -side)), rng=0).plot(ax=ax)
        ax.set_title(rf"$\rho$ = {rho}, $n = 10^{{15}}$")
    return figure


if __name__ == "__main__":
    main()
    plt.show()
