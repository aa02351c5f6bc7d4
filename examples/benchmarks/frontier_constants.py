"""The plainer values and the designs on which `constants` measures the frontier's calibration."""

from dataclasses import replace
from functools import partial

import numpy as np

import pointproc as pp
from examples.benchmarks import frontier_designs, frontier_leverage, frontier_noise
from examples.benchmarks.frontier_accuracy import HARD

NOISY = [
    (1000, 0.03, "half-normal"),
    (200, 0.2, "slight"),
    (200, 0, "gamma(2)"),
    (200, 0, "half-normal"),
    (200, 0.1, "exponential"),
]
LONE = {
    "a typo in x": frontier_leverage.LoneRows("x", 10, "lower"),
    "three typos in x": frontier_leverage.LoneRows("x", 10, "lower", dim=1, count=3),
    "a lone row on a bend": frontier_leverage.LoneRows("bend", 15, dim=1, bend=0.7),
}
ABSENT = -30, 0.1
ALTERNATIVES = {
    "SLOPE": ABSENT,
    "BUMPS": {},
    "KINKS": ABSENT,
    "INTERACTIONS": ABSENT,
    "DECAY": 0,
    "KINK_LENGTH": 0.03,
    "COMMON_SPREAD": 0.05,
    "REGIONAL_SPREAD": 0,
    "REGION_WIDTH": 0.5,
    "SMOOTH_BUMPS": {},
    "SMOOTH_LOG_ODDS": 0,
    "MODE_DEVIATIONS": (0.5, 0.5, 0.5, 0.5),
    "BEND_SPREADS": (0, 0),
    "RATE_DEVIATION": 1e-4,
    "RATE_SPREAD": 0,
    "PIECES": 1.5,
    "PRODUCTS": 0.3,
    "CRAMPED": 1,
    "MILD_SKEW": 0,
    "SKEW_OF_SIZES": np.inf,
    "EXPECTILE": 0.5,
    "SEEN": 20,
    "MOST_SEEN": 0.999,
    "NOISY_EXPONENTS": (2, 2, 2, 2),
    "NOISY_DEVIATIONS": (0.3, 1, 1, 1, 1),
    "USUAL_NOISE": 0.03,
    "NOISE_DEVIATION": 0.1,
    "SHARP_LOG_ODDS": 0,
    "GROSS_SHARE": 1e-12,
    "LONE_LEVERAGE": 0.9,
    "CARRIED_MOVE": np.inf,
    "LONE_LEVEL": 0,
    "WIDENING_INWARDS": 1,
    "WIDENING_OUTWARDS": 1,
    "THIN_EDGE_WIDENING": 0,
    "THINNING": (-0.4, 2),
    "UNRESOLVED": 0,
    "BAND_WIDENING": 0,
}


def frontier_trial(design, method, rng):
    grid, model = design.grid(), pp.frontier.PoissonFrontier(noise=0).fit(*design.sample(rng))
    inner = grid[(np.abs(grid - 0.5) < 0.4).all(axis=1)]
    (low, high), truth = getattr(model, method)(inner), design.frontier(*inner.T)
    hits = (low <= truth) & (truth <= high)
    error = np.abs(model.predict(grid) - design.frontier(*grid.T)).mean()
    covered = hits.all() if method == "predict_band" else hits.mean()
    return covered, np.log(np.mean(high - low)), np.log(error)


def firms_trial(firms, rng):
    found = frontier_noise.outcome(firms, rng)
    return found["Coverage"], np.log(found["Width"]), np.log(found["Error"])


def lone_trial(design, rng):
    found = frontier_leverage.outcome(design, rng)
    return found["Covered"], np.log(found["Width"]), np.log(found["Error"])


def sizes_trial(rng):
    """Firms whose sizes span several decades."""
    X = rng.lognormal(0, 2.5, (200, 1))
    model = pp.frontier.PoissonFrontier(noise=0).fit(X, X[:, 0] * rng.beta(4, 1, 200))
    low, high = np.log(model.predict_interval(X) / X.T)
    error = np.abs(np.log(model.predict(X) / X.T)).mean()
    return np.mean((low <= 0) & (high >= 0)), np.log(np.mean(high - low)), np.log(error)


def close_below(rng, x):
    return np.exp(-rng.exponential(0.001, len(x)))


def with_typos(rng, x):
    return rng.random(len(x)) * np.where(rng.random(len(x)) < 0.015, 10, 1)


def designs():
    """Return the usual number of samples, and a trial for each design."""
    one, two = frontier_designs.ONE_INPUT, frontier_designs.TWO_INPUTS
    chosen = [one[k] for k in (2, 3, 5, 9, 14, 16, 20)] + [two[0], two[2], *HARD[:3]]
    chosen += [
        frontier_designs.design("dome", "uniform", "uniform", 1000),
        frontier_designs.design("ripples", "uniform", "uniform", 200),
        replace(one[14], name="ripples; almost no depth", ratio=close_below, n=300),
        replace(one[12], name="wave; typos", ratio=with_typos),
        replace(two[4], name="Leontief; almost no depth", ratio=close_below, n=300),
    ]
    trials = {x.name: partial(frontier_trial, x, "predict_interval") for x in chosen}
    for n, noise, depth in NOISY:
        firms = frontier_noise.Firms(n, noise, depth)
        trials[f"firms; {depth} depth; noise {noise}"] = partial(firms_trial, firms)
    trials |= {name: partial(lone_trial, design) for name, design in LONE.items()}
    trials["sizes"] = sizes_trial
    return 12, trials | {"band": partial(frontier_trial, one[13], "predict_band")}
