"""Counts on sets that cut space into very many cells."""

import itertools

import numpy as np
import pytest
from scipy import special

import pointproc as pp
from pointproc.processes.simulation import measured_cells, random_counts
from pointproc.processes.simulation.halving import halved
from tests.helpers import assert_frequencies, assert_mean


@pytest.mark.parametrize("seed", range(5))
def test_cells_tile_the_grid_and_know_their_boxes(seed):
    rng = np.random.default_rng(seed)
    low = rng.integers(0, 5, (9, 3))
    boxes = np.array([low, low + rng.integers(1, 4, (9, 3))])
    cells = halved(np.zeros(3, int), np.full(3, 8), boxes, np.zeros(9, bool))
    for point in np.array(list(itertools.product(range(8), repeat=3))) + 0.5:
        (cell,) = np.flatnonzero(((cells.low < point) & (point < cells.high)).all(axis=1))
        holders = np.flatnonzero(((boxes[0] < point) & (point < boxes[1])).all(axis=1))
        assert cells.box[cells.cell == cell].tolist() == holders.tolist()


@pytest.mark.parametrize("n", [10**5, 10**12])
def test_a_multinomial_over_many_cells(n):
    rng = np.random.default_rng(0)
    logs = np.r_[rng.normal(size=1500), -np.inf, -np.inf, -np.inf]
    logs -= special.logsumexp(logs)
    counts = random_counts.multinomial(n, logs, 200, rng)
    assert (counts.sum(axis=1) == n).all()
    assert_frequencies(counts[0], np.exp(logs))
    means = n * np.exp(logs[:1500])
    assert_mean(((counts[:, :1500] - means) ** 2 / means).sum(axis=1), 1499)  # Pearson's mean


@pytest.mark.parametrize(("n", "size"), [(40, 1000), (10**9, 1000)])
def test_located_points_and_counted_cells_give_one_law(n, size):
    rng = np.random.default_rng(0)
    low, high = rng.uniform(0, 0.2, (9, 4)), rng.uniform(0.85, 1, (9, 4))
    N = pp.EmpiricalPointProcess(pp.copulas.Independence(dim=4), n)
    counts = N.simulate(list(map(pp.increment, low, high)), size, rng=0)
    chances = (high - low).prod(axis=1)
    for column, chance in zip(counts.T, chances, strict=True):
        assert_mean(column, n * chance)
    shared = (high[:2].min(axis=0) - low[:2].max(axis=0)).prod()
    products = (counts[:, :2] - n * chances[:2]).prod(axis=1)
    assert_mean(products, n * (shared - chances[:2].prod()))


def test_too_many_cells_with_too_many_points_are_refused(monkeypatch):
    monkeypatch.setattr(measured_cells, "_MOST_CELLS", 1000)
    sets = [pp.Box(t) for t in np.random.default_rng(1).uniform(0.5, 1, (20, 8))]
    N = pp.EmpiricalPointProcess(pp.copulas.Independence(dim=8), 10**12)
    with pytest.raises(pp.TooLarge, match="fewer sets"):
        N.simulate(sets, 10, rng=0)


def test_counts_on_many_overlapping_boxes_in_eight_dimensions():
    corners = np.random.default_rng(0).uniform(0.7, 1.5, (20, 8))
    N = pp.EmpiricalPointProcess(pp.copulas.Independence(dim=8), 10**8, scale=0.1)
    counts = N.simulate([pp.Box(t) for t in corners], 2000, rng=0)
    means = corners.prod(axis=1)
    assert_mean(counts.sum(axis=1), means.sum())
    shared = np.minimum(corners[0], corners[1]).prod()
    assert_mean((counts[:, 0] - means[0]) * (counts[:, 1] - means[1]), shared)


def test_large_counts_on_boxes_that_cut_space_into_many_cells():
    corners = np.random.default_rng(0).uniform(0.3, 1.1, (12, 5))
    N = pp.EmpiricalPointProcess(pp.copulas.Independence(dim=5), 10**7)
    counts = N.simulate([pp.Box(t) for t in corners], 500, rng=0)
    for column, corner in zip(counts.T, corners, strict=True):
        assert_mean(column, 10**7 * corner.clip(max=1).prod())
