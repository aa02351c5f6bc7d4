"""Measure `fit_joint` on events of probability 1e-4 at n = 5,000, beside `joint_probability`.

The events' levels come from ten million draws, so their probabilities are right to about 3%.
Errors and widths are medians, in decades.
"""

import argparse

import numpy as np
import sympy as sp
from scipy import signal, special

import pointproc as pp
from examples.benchmarks.timing import header, row
from pointproc import extremes
from pointproc.errors import NoFit

C, (x, y), CHANCE, ROWS = pp.copulas, sp.symbols("x y"), 1e-4, 5000


def drawn(copula):
    return lambda n, rng: copula.sample(n, rng=rng)


def asymmetric(n, rng):
    """Khoudraji's device makes the asymmetric logistic copula of Gumbel's."""
    shares = np.array([0.9, 0.4])
    dependent, free = C.Gumbel(2.5).sample(n, rng=rng), rng.random((n, 2))
    return np.maximum(dependent ** (1 / shares), free ** (1 / (1 - shares)))


def mixed(n, rng):
    parts = C.Gaussian(0.8).sample(n, rng=rng), C.Gaussian(0.1).sample(n, rng=rng)
    return np.where(rng.random((n, 1)) < 0.5, *parts)


def serial(n, rng, lag=0.7):
    shocks = special.ndtri(C.Gaussian(0.5).sample(n + 100, rng=rng))
    return special.ndtr(signal.lfilter([np.sqrt(1 - lag**2)], [1, -lag], shocks, axis=0)[100:])


MARGINS = {
    "exponential": lambda u: -np.log1p(-u),
    "Pareto": lambda u: (1 - u) ** -0.25,
    "normal": special.ndtri,
    "log-normal": lambda u: np.exp(0.5 * special.ndtri(u)),
}
DESIGNS = [
    ("Gumbel(2)", drawn(C.Gumbel(2)), "Pareto"),
    ("Gaussian(0.5)", drawn(C.Gaussian(0.5)), "exponential"),
    ("Student(0.5, 5)", drawn(C.Student(0.5, 5)), "normal"),
    ("Independence", drawn(C.Independence()), "log-normal"),
    ("Plackett(6), outside", drawn(C.Plackett(6)), "normal"),
    ("Asymmetric logistic, outside", asymmetric, "exponential"),
    ("Two Gaussians, outside", mixed, "Pareto"),
    ("Gaussian(0.5), AR(0.7) rows", serial, "log-normal"),
    ("Gaussian(0.5), AR(0.9) rows", lambda n, rng: serial(n, rng, 0.9), "exponential"),
]


def events(draw, margin, rng, millions=10):
    """Return the levels that the sum, the larger and the smaller column pass with the chance."""
    kept = []
    for _ in range(millions):
        a, b = margin(draw(10**6, rng)).T
        kept.append(np.partition([a + b, np.maximum(a, b), np.minimum(a, b)], -400)[:, -400:])
    return np.sort(np.hstack(kept))[:, -round(millions * 1e6 * CHANCE)]


def band_holds(curve, level):
    """Whether the band holds the true curve's point on the diagonal."""
    inner, outer = (
        np.interp(0, *(z[:, 1] - z[:, 0], z[:, 0])) for z in curve.confidence_interval()
    )
    return inner <= level <= outer, np.nan, np.nan


def judged(found, truth=CHANCE):
    low, high = np.maximum(found.log_confidence_interval(), -700) - np.log(truth)
    error = abs(found.log_estimate - np.log(truth))
    return low <= 0 <= high, error / np.log(10), (high - low) / np.log(10)


def main(samples, only, seed):
    coverages = "Sum", "Either", "Both", "Given", "Curve"
    header("Dependence", "Margins", "Refused", *coverages, "Error", "Width")
    for number, (name, draw, margin) in enumerate(DESIGNS):
        if only and number not in only:
            continue
        rng = np.random.default_rng([seed, number])
        total, larger, smaller = events(draw, MARGINS[margin], rng)
        conditions = x + y > total, (x > larger) | (y > larger), (x > smaller) & (y > smaller)
        regions, results = [pp.Where(condition, (x, y)) for condition in conditions], []
        # Both columns pass the joint level, given that the first does.
        condition = pp.Where(x > smaller, (x, y))
        given = CHANCE / np.mean(MARGINS[margin](draw(2 * 10**6, rng)) > smaller)
        for _ in range(samples):
            sample = MARGINS[margin](draw(ROWS, rng))
            try:
                found = extremes.fit_joint(sample)
            except NoFit:
                continue
            try:
                other = judged(extremes.joint_probability(sample, levels=smaller))
            except NoFit:
                other = (np.nan,) * 3
            conditional = judged(found.probability(regions[2], given=condition), given)
            band = band_holds(found.return_curve(1 / CHANCE), smaller)
            of_sum, either, both = (judged(found.probability(z)) for z in regions)
            results.append([of_sum, either, both, conditional, band, other])
        covered, errors, widths = np.array(results).transpose(2, 1, 0)
        pairs = (
            "{:.2f} / {:.2f}".format(*np.nanmedian(z[[2, 5]], axis=1)) for z in (errors, widths)
        )
        row(name, margin, samples - len(results), *(f"{z.mean():.2f}" for z in covered[:5]), *pairs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=60)
    parser.add_argument("--only", type=int, nargs="*", help="the designs' numbers, from 0")
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
