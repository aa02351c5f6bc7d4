"""The plainer values and the designs on which `constants` measures the frontier's calibration."""

from functools import partial

import numpy as np

import pointproc as pp
from examples.benchmarks import frontier_designs
from examples.benchmarks.frontier_accuracy import HARD

ABSENT = -30, 0.1
ALTERNATIVES = {
    "SLOPE": ABSENT,
    "BUMPS": {},
    "KINKS": ABSENT,
    "JUMPS": ABSENT,
    "INTERACTIONS": ABSENT,
    "DECAY": 0,
    "KINK_LENGTH": 0.03,
    "COMMON_SPREAD": 0.05,
    "REGIONAL_SPREAD": 0,
    "REGION_WIDTH": 0.5,
    "POINT_SPREAD": 0,
    "MODE_DEVIATIONS": (0.5, 0.5, 0.5, 0.5),
    "BEND_SPREADS": (0, 0),
    "RATE_DEVIATION": 1e-4,
    "RATE_SPREAD": 0,
    "PIECES": 1.5,
    "PRODUCTS": 0.3,
    "CRAMPED": 1,
    "MILD_SKEW": 0,
    "EXPECTILE": 0.5,
    "SEEN": 20,
    "MOST_SEEN": 0.999,
    "NO_EDGE": 0,
    "MOST_OUTLIERS": 0,
    "FALSE_OUTLIERS": 0.01,
    "WIDENING_INWARDS": 1,
    "WIDENING_OUTWARDS": 1,
    "HIGH_GAMMA_WIDENING": 0,
    "UNRESOLVED": 0,
    "BAND_WIDENING": 0,
}


def frontier_trial(design, method, rng):
    grid, model = design.grid(), pp.frontier.PoissonFrontier().fit(*design.sample(rng))
    inner = grid[(np.abs(grid - 0.5) < 0.4).all(axis=1)]
    (low, high), truth = getattr(model, method)(inner), design.frontier(*inner.T)
    hits = (low <= truth) & (truth <= high)
    error = np.abs(model.predict(grid) - design.frontier(*grid.T)).mean()
    covered = hits.all() if method == "predict_band" else hits.mean()
    return covered, np.log(np.mean(high - low)), np.log(error)


def designs():
    """Return the usual number of samples, and a trial for each design."""
    one, two = frontier_designs.ONE_INPUT, frontier_designs.TWO_INPUTS
    chosen = [one[k] for k in (2, 3, 5, 9, 14, 16, 20)] + [two[2], HARD[0], HARD[2]]
    trials = {x.name: partial(frontier_trial, x, "predict_interval") for x in chosen}
    return 12, trials | {"band": partial(frontier_trial, one[13], "predict_band")}
