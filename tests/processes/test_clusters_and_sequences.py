"""Cluster and sequence processes. Each statistical check errs with chance 1e-5."""

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import pointproc as pp
from pointproc import testing
from pointproc.errors import AccuracyError, NoCompensator
from tests.helpers import assert_counts_follow, assert_mean, close, x, y

LINE = pp.PoissonProcess.from_intensity(2, {x: (-sp.oo, sp.oo)})
seeds = st.integers(0, 2**16)


def test_logarithmic_sizes_give_a_negative_binomial_count():
    N = pp.ClusterProcess(LINE, stats.logser(0.6))
    law = stats.nbinom(-2 / np.log(0.4), 0.4)
    assert N.mean(pp.Box(-1)) == close(law.mean())
    assert_counts_follow(N.simulate([pp.Box(-1)], 20_000, rng=0)[:, 0], law)


@pytest.mark.parametrize(
    ("parents", "spread"),
    [(LINE, stats.cauchy()), (LINE, stats.norm(5, 3)), (pp.thin(LINE, 1), stats.norm(5, 3))],
)
def test_no_edge_effect_in_the_chance_of_no_point(parents, spread):
    def is_hit(place):
        return -np.expm1(-3 * (spread.cdf(1 - place) - spread.cdf(-place)))

    clusters = 2 * integrate.quad(is_hit, -np.inf, np.inf)[0]
    N = pp.ClusterProcess(parents, stats.poisson(3), spread)
    counts = N.simulate([pp.Box(1), pp.Box(0.25)], 10_000, rng=0)
    assert_mean(counts[:, 0], 6)
    assert_mean(counts[:, 0] == 0, np.exp(-clusters))
    assert_mean(counts[:, 1], 1.5)


def test_variance_of_a_thomas_process_in_the_plane():
    plane = pp.PoissonProcess.from_intensity(2, dict.fromkeys([x, y], (-sp.oo, sp.oo)))
    N = pp.ClusterProcess(plane, stats.poisson(3), stats.multivariate_normal([0, 0], 0.125))
    overlap = integrate.quad(lambda u: 2 * (1 - u) * stats.norm.pdf(u, 0, 0.5), 0, 1)[0]
    assert_mean((N.simulate([pp.Box((1, -1))], 20_000, rng=0) - 6) ** 2, 6 + 18 * overlap**2)


def test_parents_that_do_not_fill_the_line():
    N = pp.ClusterProcess(pp.PoissonProcess(stats.uniform(), 4), {0: 0.5, 3: 0.5}, stats.uniform())
    assert N.mean(pp.increment(1.5, 2)) == close(6 / 8)
    assert_mean(N.simulate([pp.increment(1.5, 2)], 5000, rng=0), 6 / 8)
    half_line = pp.PoissonProcess.from_intensity(2, {x: (0, sp.oo)})
    N = pp.ClusterProcess(half_line, 1, stats.expon())
    assert N.mean(pp.Box(1)) == close(2 / np.e)
    assert_counts_follow(N.simulate([pp.Box(1)], 5000, rng=0)[:, 0], stats.poisson(2 / np.e))


@settings(max_examples=15)
@given(st.data(), seeds)
def test_cluster_counts_have_their_mean(data, seed):
    N = data.draw(testing.cluster_processes())
    box = data.draw(testing.boxes(N.dim, max_side=2).filter(lambda box: box.volume > 0.2))
    assert_mean(N.simulate([box], 2000, rng=seed), N.mean(box))


@settings(max_examples=8)
@given(testing.sequence_processes(), seeds)
def test_the_maximum_of_a_sequence_has_its_extremal_index(N, seed):
    counts = N.simulate([pp.Box(-1)], 1500, rng=seed)
    assert_mean(counts, -N.n * np.expm1(-1 / N.n))
    assert_mean(counts == 0, np.exp(-max(N.sequence.weights)))


def normals(n, rng):
    return rng.normal(size=(n, 2))


def test_two_views_read_one_sequence():
    upper, lower = (pp.SequenceProcess(normals, 30, at=(at, 0), scale=0.5) for at in (1, -1))
    A, B = pp.Box((-4, np.inf)), pp.Box((4, np.inf))
    counts = pp.JointProcess([upper, lower]).simulate([A, B], 2000, rng=0)
    assert np.array_equal(counts[:, 0, 0], counts[:, 1, 1])
    assert_counts_follow(counts[:, 0, 0], stats.binom(30, stats.norm.cdf(1) - 0.5))


def test_a_sequence_under_a_map():
    gumbel = pp.Normalisation(np.inf, scale=0.01, maps={y: sp.exp(-y)})
    N = pp.SequenceProcess(lambda n, rng: rng.exponential(size=n), 100, gumbel)
    assert_counts_follow(N.simulate([pp.Box(2)], 2000, rng=0)[:, 0], stats.binom(100, 0.02))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: pp.StarCompensator(pp.SequenceProcess(normals, 5)), NoCompensator, "no compens"),
        (lambda: pp.SequenceProcess(normals, 5).mean(pp.Box((1, 1))), AccuracyError, "simulate"),
        (lambda: pp.SequenceProcess([1, 2], 2), TypeError, "PointPath"),
        (lambda: pp.SequenceProcess(lambda n, rng: rng.random(n + 1), 5), ValueError, "gave 6"),
        (lambda: pp.SequenceProcess(lambda n, _: stats.norm.rvs(size=n), 5), ValueError, "rng"),
        (lambda: pp.ClusterProcess(LINE, {1: 0.5}), ValueError, "add up"),
        (lambda: pp.ClusterProcess(LINE, 1.5), ValueError, "whole number"),
        (lambda: pp.ClusterProcess(LINE, stats.dlaplace(1)), ValueError, "whole numbers"),
        (lambda: pp.ClusterProcess(LINE, stats.expon()), TypeError, "discrete"),
        (lambda: pp.ClusterProcess(LINE, 2, pp.copulas.FGM(0)), ValueError, "dimension"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
