"""From a sample to the posterior of its frontier: a rough start, then rounds of propagation."""

import numpy as np
from scipy import spatial

from pointproc._util.checks import Floats, Integers
from pointproc.frontier import calibration
from pointproc.frontier.posterior.basis import Basis
from pointproc.frontier.posterior.curve import Curve
from pointproc.frontier.posterior.initial_fit import InitialFit
from pointproc.frontier.posterior.propagation import Propagation
from pointproc.frontier.posterior.residuals import Depths
from pointproc.frontier.posterior.sites import Sites, evenly, spread_out

_FIRST_SAMPLE = 3000
_GROWTH = 8.0
_MOST_ROUNDS = 8
_ANCHORS = 1500
_TIE_WIDTH = 1e-3


def fit_curve(inputs: Floats, heights: Floats) -> tuple[Curve, Depths, Integers]:
    """Return the heights' upper boundary, the fitted law of depths, and the rows set aside.

    A large sample is fitted through growing subsamples, each of which tells the next which points
    are near enough to the frontier to matter singly.
    """
    (level, unit), basis = _standard(heights), Basis.of(inputs, fineness=1)
    places, scaled = basis.place(inputs), (heights - level) / unit
    order = _spatial_order(places, heights)
    scaled[order] = _untied(scaled[order])
    stages = max(int(np.ceil(np.log(len(order) / _FIRST_SAMPLE) / np.log(_GROWTH))), 0)
    samples = [order[spread_out(np.full(len(order), _GROWTH**-k))] for k in range(stages, -1, -1)]
    first = places[samples[0]], scaled[samples[0]]
    if (start := InitialFit(basis, *first)).is_cramped:
        start = InitialFit(basis := Basis.of(inputs, fineness=3), *first)

    def sites_for(state: InitialFit | Propagation, rows: Integers) -> Sites:
        covariates = start.covariates(places[rows])
        stretches = state.stretches(covariates)
        return Sites.under(state.curve, basis, places[rows], scaled[rows], covariates, stretches)

    state = Propagation.first(sites_for(start, samples[0]), start.curve)
    is_outlier = np.zeros(len(heights), dtype=bool)
    for sample in samples:
        for rounds_left in reversed(range(_MOST_ROUNDS)):
            rows = sample[~is_outlier[sample]]
            state = state.continued(sites_for(state, rows), is_final=sample is samples[-1])
            rows = rows[state.sites.rows]
            allowance = max(int(calibration.MOST_OUTLIERS * len(sample)) - is_outlier.sum(), 0)
            outliers = rows[state.outliers()[:allowance]]
            # A curve that has moved far leaves the sites badly chosen.
            if not rounds_left or not (len(outliers) or state.has_moved_far):
                break
            is_outlier[outliers] = True

    root, with_gamma, gamma_deviation = state.uncertainty()
    curve = Curve(
        basis=basis,
        level=level,
        unit=unit,
        mean=state.curve.mean,
        root=root,
        with_gamma=with_gamma,
        gamma=float(state.model.exponents[0]),
        gamma_deviation=gamma_deviation,
        amplitude=start.amplitude,
        anchors=_anchors(places[order]),
    )
    curve = _enveloping(curve, places[rows], heights[rows])
    return curve, Depths.of(state, rows, start.covariates, unit), np.flatnonzero(is_outlier)


def _standard(heights: Floats) -> tuple[float, float]:
    """Return a level and a unit for the upper part of the heights."""
    low, level, high = np.quantile(heights, [0.4, 0.75, 0.95])
    size = np.abs(heights).max()
    unit = max(high - low, 1e-3 * (heights.max() - low)) or np.ptp(heights)
    return float(level), float(max(unit, 1e-9 * size) or 1e-9)


def _spatial_order(places: Floats, heights: Floats) -> Integers:
    """Return an order in which neighbours are close, and which the rows' own order cannot sway."""
    order = np.lexsort([heights, *places.T])
    return order if places.shape[1] == 1 else order[spatial.cKDTree(places[order]).indices]


def _untied(heights: Floats) -> Floats:
    """Spread tied heights a little way down: a crowd at one depth has an unbounded likelihood."""
    _, kinds, counts = np.unique(heights, return_inverse=True, return_counts=True)
    return heights - _TIE_WIDTH * (1 - 1 / counts[kinds]) * evenly(len(heights))


def _anchors(places: Floats) -> Floats:
    if places.shape[1] == 1:
        return np.linspace(places[0], places[-1], 400)
    count = min(_ANCHORS, 30_000 / places.shape[1])
    return places[spread_out(np.full(len(places), count / len(places)))]


def _enveloping(curve: Curve, places: Floats, heights: Floats) -> Curve:
    """Return the curve above every point. The exact posterior mean is, and ours very nearly."""
    heights = heights + curve.clearance
    held = np.zeros(len(heights), dtype=bool)
    moved = curve
    while (exposed := (moved.at(places) < heights) & ~held).any():
        held |= exposed
        moved, _ = curve.nearest_with(*curve.above(places[held], heights[held]))
    return moved
