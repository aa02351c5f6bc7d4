"""From a sample to the posterior of its frontier: a rough start, then rounds of propagation."""

from typing import NamedTuple

import numpy as np
from scipy import spatial, special

from pointproc._util.checks import Floats, Integers
from pointproc.errors import AccuracyError
from pointproc.frontier import calibration
from pointproc.frontier.posterior.basis import Basis
from pointproc.frontier.posterior.component import Component
from pointproc.frontier.posterior.curve import Curve
from pointproc.frontier.posterior.frame import Frame, grid_step
from pointproc.frontier.posterior.hyperpriors import frontier_prior, noisy_edge, sharp_edge
from pointproc.frontier.posterior.initial_fit import InitialFit, standard
from pointproc.frontier.posterior.leverage import carriers
from pointproc.frontier.posterior.mixture import Mixture
from pointproc.frontier.posterior.propagation import Propagation
from pointproc.frontier.posterior.sites import Points, Sites, spread_out
from pointproc.numerics.grids import evenly

_FIRST_SAMPLE = 3000
_GROWTH = 8.0
_MOST_ROUNDS = 8
_ANCHORS = 1500
_TIE_WIDTH = 1e-3
_NEGLIGIBLE = 1e-4  # the weight of a hypothesis that moves no interval
_MOST_NOISY_SITES = 10_000  # past these, the sample grows no further under noise


class Fit(NamedTuple):
    """A posterior, all the rows in its coordinates, and those that carry its curve on their own."""

    frame: Frame
    posterior: Mixture
    points: Points
    carriers: Integers


def fit_mixture(
    inputs: Floats, heights: Floats, noise: Floats, folds: Integers, *, learns_noise: bool
) -> Fit:
    """Return the posterior of the heights' upper boundary.

    The heights have known ``noise`` of the given deviations. Each fold of rows, numbered from 0,
    is fitted alone, and has an equal weight. The rows of fold -1 are left out.
    """
    (level, unit), basis = standard(heights), Basis.of(inputs, fineness=1)
    places = basis.place(inputs)
    order = _spatial_order(places, heights)
    heights = heights.copy()
    heights[order] = level + unit * _untied((heights[order] - level) / unit)
    samples = [_growing(order[folds[order] == fold]) for fold in range(folds.max() + 1)]

    def initial_fit(rows: Integers) -> InitialFit:
        return InitialFit(basis, places[rows], (heights[rows] - level) / unit)

    if (start := initial_fit(samples[0][0])).is_cramped:
        basis = Basis.of(inputs, fineness=3)
        start = initial_fit(samples[0][0])
    steps = np.array([learns_noise * grid_step(column) for column in inputs.T])
    frame = Frame(basis, level, unit, start, steps)
    points, fitted = frame.points(inputs, heights, noise), order[folds[order] >= 0]
    anchors = _anchors(places[fitted])
    ends = np.c_[inputs[fitted].min(axis=0), inputs[fitted].max(axis=0)]

    components: list[Component] = []
    weights: list[float] = []
    carrying: list[int] = []
    for fold, stages in enumerate(samples):
        guess = initial_fit(stages[0]) if fold else start
        states, chances, rows = _propagate(guess, basis, points, stages, learns_noise)
        for state in states:
            curve = _curve(state, frame, anchors, ends)
            components.append(Component.of(state, curve, rows[state.sites.rows]))
        weights.extend(chances)
        lead = states[chances.argmax()]
        sites = carriers(lead, frontier_prior(basis, guess.amplitude))
        carrying.extend(rows[lead.sites.rows[sites]])
    posterior = Mixture(components, np.array(weights) / np.sum(weights))
    return Fit(frame, posterior, points, np.array(carrying, dtype=np.int64))


def _propagate(
    start: InitialFit, basis: Basis, points: Points, stages: list[Integers], learns_noise: bool
) -> tuple[list[Propagation], Floats, Integers]:
    """Return the fit under each hypothesis that matters, their chances, and the rows fitted.

    A large sample is fitted through growing subsamples, each of which tells the next which points
    are near enough to the frontier to matter singly.
    """
    first, covariates = points.take(stages[0]), points.covariates.shape[1]
    sites = Sites.under(start.curve, basis, first, np.ones(len(first.heights)), 0)
    lead = Propagation.first(sites, start.curve, sharp_edge(covariates))
    states = [lead]
    if learns_noise or points.known.any():
        noises = learns_noise * (2 if points.blur.any() else 1)
        states.append(lead.under(noisy_edge(covariates, noises)))
    for rows in stages:
        sample = points.take(rows)
        for _ in range(_MOST_ROUNDS):
            # Evidences can be compared only on the same sites.
            noise = float(np.sqrt(np.median(lead.noise_variances)))
            sites = Sites.under(lead.curve, basis, sample, lead.stretches(sample.covariates), noise)
            is_final = rows is stages[-1] or (noise > 0 and sites.seen.sum() > _MOST_NOISY_SITES)
            states = [state.continued(sites, is_final=is_final) for state in states]
            chances = _chances(states)
            lead = states[chances.argmax()]
            # A curve that has moved far leaves the sites badly chosen.
            if not lead.has_moved_far:
                break
        if is_final:
            break
        if chances[0] < _NEGLIGIBLE**2:  # more rows can reveal faint noise, but never remove it
            states = states[1:]
    # The odds on a smooth frontier are found under the likeliest edge, whose chance they share out.
    smooth = lead.with_prior(frontier_prior(basis, start.amplitude, is_smooth=True))
    if smooth is not None and smooth.has_converged:
        log_odds = calibration.SMOOTH_LOG_ODDS + smooth.log_evidence() - lead.log_evidence()
        moved = chances.max() * special.expit(log_odds)
        chances[chances.argmax()] -= moved
        states, chances = [*states, smooth], np.append(chances, moved)
    states = [state for state, chance in zip(states, chances, strict=True) if chance > _NEGLIGIBLE]
    if not states or not all(state.has_converged for state in states):
        raise AccuracyError(
            "the fit of the frontier did not converge. Look for heaps of equal rows, a mix of "
            "units, or many gross errors; DataEnvelopment and FreeDisposalHull need no iteration"
        )
    return states, chances[chances > _NEGLIGIBLE], rows


def _chances(states: list[Propagation]) -> Floats:
    if len(states) == 1:
        return np.ones(1)
    odds = [calibration.SHARP_LOG_ODDS * state.hypothesis.is_sharp for state in states]
    return special.softmax(np.add(odds, [state.log_evidence() for state in states]))


def _curve(state: Propagation, frame: Frame, anchors: Floats, ends: Floats) -> Curve:
    root, with_gamma, gamma_deviation = state.uncertainty()
    return Curve(
        basis=frame.basis,
        level=frame.level,
        unit=frame.unit,
        mean=state.curve.mean,
        root=root,
        with_gamma=with_gamma,
        gamma=float(state.model.exponents[0]),
        gamma_deviation=gamma_deviation,
        thinning=float(np.log(state.model.exponents[0] / state.model.exponents[-1] ** 2)),
        amplitude=frame.start.amplitude,
        anchors=anchors,
        ends=ends,
    )


def _growing(rows: Integers) -> list[Integers]:
    """Return even subsamples that grow until the last is all the rows."""
    stages = max(int(np.ceil(np.log(len(rows) / _FIRST_SAMPLE) / np.log(_GROWTH))), 0)
    return [rows[spread_out(np.full(len(rows), _GROWTH**-k))] for k in range(stages, -1, -1)]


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
