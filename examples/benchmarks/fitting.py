"""Measure `fit`: its intervals' coverage, the fitted model check's size, and its speed.

The speed is beside pyvinecopulib's, which must be installed. Both sides rank the sample.
"""

import argparse
import time
from contextlib import suppress

import numpy as np
import sympy as sp
from scipy import special

import pointproc as pp
from examples.benchmarks.joint_coverage import drawn, serial
from examples.benchmarks.timing import header, row, seconds
from pointproc.diagnostics import check_model
from pointproc.inference import fit, select

C, x, (k, s) = pp.copulas, sp.Symbol("x"), sp.symbols("k s", positive=True)
m = sp.Symbol("m", real=True)
EXPONENTIAL = pp.CdfLaw(1 - sp.exp(-x / s), {x: (0, sp.oo)})
WEIBULL = pp.CdfLaw(1 - sp.exp(-((x / s) ** k)), {x: (0, sp.oo)})
BY_RATE = pp.CdfLaw(1 - sp.exp(-s * x**k), {x: (0, sp.oo)})
THRESHOLD = pp.CdfLaw(1 - sp.exp(-(((x - m) / s) ** k)), {x: (m, sp.oo)})
LAPLACE = pp.DensityLaw(sp.exp(-abs(x - m) / s) / 2 / s, {x: (-sp.oo, sp.oo)})


def laplace(n, rng):
    return rng.laplace(3, 2, n)


def weibull(n, rng):
    return 3 * rng.weibull(1.5, n)


def scaled(n, rng):
    return 1e6 * weibull(n, rng)


def shifted(n, rng):
    return 50 + weibull(n, rng)


def grouped(n, rng):
    shared = np.repeat(special.ndtri(C.Gaussian(0.5).sample(n // 5, rng=rng)), 5, axis=0)
    return shared + special.ndtri(C.Gaussian(0.5).sample(n, rng=rng))


def coverage(samples=1000, n=1000):
    header("Model", "Samples", "Coverage of each parameter")
    members = [C.Gumbel(2), C.Clayton(2), C.Frank(-5), C.Joe(2), C.Gaussian(0.7), C.Plackett(4)]
    designs = [
        (c, type(c), drawn(c), c._fields.values(), {}) for c in [*members, C.Student(0.5, 4)]
    ]
    designs += [
        ("Gumbel(2), d = 4", C.Gumbel, drawn(C.Gumbel(2, dim=4)), [2], {}),
        ("Gaussian(0.5), d = 3", C.Gaussian, drawn(C.Gaussian(0.5, dim=3)), [0.5] * 3, {}),
        ("Gaussian(0.5), AR(0.7) rows", C.Gaussian, serial, [0.5], {}),
        ("Gaussian(0.5), groups of 5", C.Gaussian, grouped, [0.5], {"groups": np.arange(n) // 5}),
        ("Weibull, by its formula", WEIBULL, weibull, [1.5, 3], {}),
        ("Laplace, by its formula", LAPLACE, laplace, [3, 2], {}),
        ("Weibull, by its rate, in units of 1e-6", BY_RATE, scaled, [1.5, 3e6**-1.5], {}),
        ("Weibull, beyond a threshold", THRESHOLD, shifted, [1.5, 50, 3], {}),
    ]
    for number, (name, family, draw, truth, options) in enumerate(designs):
        rng, hits = np.random.default_rng(number), []
        for _ in range(samples if isinstance(family, type) else samples // 2):
            with suppress(pp.NoFit):  # a refusal lowers the count of samples
                bounds = fit(family, draw(n, rng), **options).confidence_interval().values()
                hits.append([a <= float(z) <= b for (a, b), z in zip(bounds, truth, strict=True)])
        row(name, len(hits), ", ".join(f"{z:.3f}" for z in np.mean(hits, axis=0)))


def size(samples=400, n=200):
    header("Sample", "Family", "Samples", "Rejected at 0.05")
    designs = [
        ("Gumbel(2)", C.Gumbel, drawn(C.Gumbel(2))),
        ("Gaussian(0.5)", C.Gaussian, drawn(C.Gaussian(0.5))),
        (
            "Clayton(2), rounded",
            C.Clayton,
            lambda n, rng: np.ceil(30 * C.Clayton(2).sample(n, rng=rng)),
        ),
        ("Gaussian(0.5), AR(0.7) rows", C.Gaussian, serial),
        ("Gumbel(2)", C.Gaussian, drawn(C.Gumbel(2))),
        ("Exponential", EXPONENTIAL, lambda n, rng: rng.exponential(3, n)),
    ]
    for number, (name, family, draw) in enumerate(designs):
        rng = np.random.default_rng(number)
        checks = [
            check_model(draw(n, rng), family, simulations=19, rng=rng) for _ in range(samples)
        ]
        row(
            name,
            getattr(family, "__name__", "its formula"),
            samples,
            f"{np.mean([z.pvalue <= 0.05 for z in checks]):.3f}",
        )


def least_time(job, *arguments):
    times = []
    for _ in range(15):
        start = time.process_time()
        job(*arguments)
        times.append(time.process_time() - start)
        if sum(times) > 2:
            break
    return min(times)


def speed(n=5000):
    import pyvinecopulib as peer

    def theirs(families, sample):
        kinds = [getattr(peer.BicopFamily, z.__name__.lower()) for z in families]
        controls = peer.FitControlsBicop(family_set=kinds, selection_criterion="aic")
        copula = peer.Bicop(family=kinds[0])
        (copula.select if len(kinds) > 1 else copula.fit)(peer.to_pseudo_obs(sample), controls)

    header("Job", "Time", "Ratio")
    members = [C.Gumbel(2), C.Clayton(2), C.Frank(5), C.Joe(2), C.Gaussian(0.5), C.Student(0.5, 4)]
    families, ratios = [type(c) for c in members], []
    for copula in members:
        sample = copula.sample(n, rng=0)
        mine = least_time(fit, type(copula), sample)
        row(copula, seconds(mine), f"{least_time(theirs, [type(copula)], sample) / mine:.1f}")
        ratios.append(least_time(theirs, families, sample) / least_time(select, sample, families))
    row("`select` among those six", "", f"{min(ratios):.1f} to {max(ratios):.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["coverage", "size", "speed"])
    {"coverage": coverage, "size": size, "speed": speed}[parser.parse_args().job]()
