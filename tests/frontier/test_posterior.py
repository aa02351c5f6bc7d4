"""The numerical parts of PoissonFrontier, each against a slower way to the same number."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from pointproc.frontier.posterior.depth import DepthLaw
from pointproc.frontier.posterior.prior import Likelihood, Posterior, Prior
from pointproc.frontier.posterior.projection import least_move
from pointproc.frontier.posterior.tilting import tilt


def log_likelihood(depth, parameters, seen):
    """By differences of the compensator, and not from the model's own exponent."""
    model = DepthLaw(0.7, 0.4, parameters[1:])
    before, at, after = np.exp(
        parameters[0] + model.log_cumulative_hazard(np.outer([1 - 1e-5, 1, 1 + 1e-5], depth))
    )
    return seen * np.log((after - before) / (2e-5 * depth)) - at


@pytest.mark.parametrize("seen", [True, False])
@pytest.mark.parametrize("gamma", [0.5, 1, 3])
@pytest.mark.parametrize(("mean", "deviation"), [(-0.3, 0.1), (0.05, 0.1), (0.3, 0.1), (1, 0.1)])
def test_tilted_moments_and_scores(mean, deviation, gamma, seen):
    parameters = np.array([-0.5, gamma, 1.2 * gamma, 1.5, 0.8])
    logs = np.linspace(-40, 1, 20_001)
    depth = np.exp(logs)

    def masses(shift=0):
        belief = stats.norm.pdf(depth, mean, deviation)
        return depth * belief * np.exp(log_likelihood(depth, parameters + shift, seen))

    weights = masses() / masses().sum()
    scores = [np.log(masses(step).sum() / masses(-step).sum()) / 2e-4 for step in 1e-4 * np.eye(5)]
    sites = np.array([[mean], [deviation**2], [parameters[0]]])
    tilted = tilt(DepthLaw(0.7, 0.4, parameters[1:]), *sites, np.array([seen]))
    assert tilted.mean[0] == pytest.approx(weights @ depth, rel=2e-3)
    assert tilted.variance[0] == pytest.approx(np.cov(depth, aweights=weights, ddof=0), rel=1e-2)
    assert tilted.score[:, 0] == pytest.approx(scores, abs=2e-2)


def test_equal_exponents_give_a_weibull_compensator():
    depth = np.array([1e-9, 0.3, 50])
    found = DepthLaw(0.7, 0.4, np.full(4, 2.5)).log_cumulative_hazard(depth)
    assert found == pytest.approx(2.5 * np.log(depth / 0.4))


@pytest.mark.parametrize("mean", [-0.5, 0.1, 2])
def test_the_residuals_of(mean):
    belief = stats.logistic(mean, 0.1 * np.sqrt(3) / np.pi)
    chance, _ = integrate.quad(lambda s: -np.expm1(-s) * belief.pdf(s), 0, 5, epsabs=0)
    found = DepthLaw(1, 1, np.ones(4)).residuals_of(*np.array([[mean], [0.1], [0]]))
    assert found[0] == pytest.approx(-np.log1p(-chance), rel=1e-3)


def test_the_learnt_prior_maximises_the_evidence():
    rng = np.random.default_rng(0)
    atoms, loadings, data = rng.normal(size=(6, 9)), rng.normal(size=(9, 2)), rng.normal(0, 5, 6)

    def cost(state):
        covariance = atoms * np.exp(loadings @ state) @ atoms.T + np.eye(6)
        return state @ state / 2 - stats.multivariate_normal(cov=covariance).logpdf(data)

    prior = Prior.of(atoms, np.zeros(9), loadings)
    for _ in range(100):
        prior = (posterior := Posterior(prior, Likelihood(np.eye(6), data))).improved_prior()
    assert prior.state == pytest.approx(optimize.minimize(cost, [0, 0]).x, abs=1e-4)
    covariance = atoms * np.exp(loadings @ prior.state) @ atoms.T
    assert posterior.mean == pytest.approx(
        covariance @ np.linalg.solve(covariance + np.eye(6), data)
    )


def test_the_least_move_by_hand():
    move, is_binding = least_move(np.array([[1.0, 1], [2, 0], [0, 1]]), np.array([2.0, 3, -4]))
    assert move == pytest.approx([1.5, 0.5])
    assert is_binding.tolist() == [True, True, False]
